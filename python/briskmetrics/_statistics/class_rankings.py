"""Areas for more than two classes or for multilabel rows, as means over binary problems."""

from collections.abc import Callable, Sequence

import numpy as np

from .. import _core
from .._errors import InputError, TooFewClasses, require
from .._inputs.forms import NUMERIC_DTYPES, Ragged
from .._inputs.labels import distinct, in_order, positions, target_type, targets, unsupported
from .._inputs.numbers import check_values, not_a_vector, numbers
from .._inputs.positive import GREATER, Positive
from .._types import Array, Label, Value
from .arithmetic import plain, ratio, weighted_mean
from .counts import label_totals, row_totals
from .protocol import Columns, Draws, Replicates, Shuffle
from .ranking import (
    AREA_FIELDS,
    PAIRS,
    POSITIVE,
    WINS,
    Areas,
    Ranking,
    Wanted,
    binary_fields,
    left_out_fields,
    resampled_fields,
)
from .score_columns import SUM_TOLERANCE, check_declared, distance_from_one, misfit
from .terms import SCORED, check_same_shape, clipping
from .units import Units

NO_OVO_WEIGHTS = (
    "sample_weight is not supported for multiclass one-vs-one ROC AUC, 'sample_weight' must be "
    "None in this case."
)


def needs_class_columns(shape: tuple[int, ...]) -> str:
    return (
        "`y_score` needs to be of shape `(n_samples, n_classes)`, since `y_true` contains "
        f"multiple classes. Got `y_score.shape={shape}`."
    )


def check_ordered(labels: Sequence[Label] | None) -> None:
    """For `labels` that name the columns of scores."""
    if labels is not None and list(labels) != in_order(set(labels)):
        lacking = "ordered" if len(set(labels)) == len(labels) else "unique"
        raise ValueError(f"Parameter 'labels' must be {lacking}.")


class ClassAreas(Areas):
    """Fields are [field, class, slot]."""

    is_whole = False

    def __init__(self, fields: Array, average: str | None) -> None:
        self.fields, self.average = fields, average

    @property
    def weight(self) -> Value:
        return super().weight[0]

    def class_weights(self) -> Value:
        """Each problem has an equal say, so the rarest classes decide how sure their mean is."""
        return len(self.fields[0]) ** 2 / (1 / super().class_weights()).sum(axis=1)

    def averaged(self, formula: Callable[[Areas], Value]) -> Value:
        positives = self.fields[POSITIVE]
        if self.average == "weighted" and positives.ndim == 1 and not positives.any():
            return 0.0
        values = formula(self)
        if self.average is None:
            return values
        return plain(
            values.mean(0) if self.average == "macro" else weighted_mean(values, positives)
        )


class RowAreas(Areas):
    """Fields are [field, row]."""

    is_whole = False

    def __init__(self, fields: Array, rows: Columns) -> None:
        self.fields, self.weights, self.slots = fields, rows.weights, rows.slots

    @property
    def weight(self) -> Value:
        return row_totals(self.fields.shape[1], self.weights, self.slots)[0]

    def averaged(self, formula: Callable[[Areas], Value]) -> Value:
        values = formula(self)
        weights = np.ones(len(values)) if self.weights is None else np.asarray(self.weights)
        if self.slots is None:
            return plain(weighted_mean(values, weights))
        return ratio(_by_slot(np.where(weights != 0, values, 0) * weights, self.slots), self.weight)

    def slots_of(self, where: Value) -> Value:
        return where if self.slots is None else _by_slot(where, self.slots)[None] > 0


def _by_slot(values: Array, slots: tuple[Array, int]) -> Array:
    return np.bincount(slots[0], values, slots[1])


class ClassRanking(Ranking):
    """Each class or label against the rest. `average` combines them as scikit-learn does."""

    def __init__(
        self, wanted: Wanted, positive: Positive, average: str | None, *more: object
    ) -> None:
        super().__init__(wanted, positive, average, *more)
        self.average = average

    def classes_of(self, rows: Columns) -> Sequence[Label]:
        """The class of each column, once all else about rows with one class each is checked."""
        seen, shape = distinct(rows.truth, "y_true"), rows.prediction.shape
        if len(seen) <= 2 and shape[1:] == (2,):
            raise not_a_vector("y_score", shape)
        self.check_positive(rows)
        if shape[1:] != (len(classes := rows.classes or seen),):
            raise misfit(classes, max(shape[1:], default=1), needs_class_columns(shape))
        check_declared(rows.truth, seen, classes)
        check_values(rows.prediction, "y_score")
        return classes

    def check_positive(self, rows: Columns) -> None:
        if self.positive not in (GREATER, 1):
            if (kind := target_type(rows.truth, "y_true")).endswith("multioutput"):
                raise unsupported(rows.truth, "y_true")
            raise ValueError(
                f"Parameter pos_label is fixed to 1 for {kind} y_true. Do not set pos_label or set "
                "pos_label to 1."
            )

    def check_several(self, rows: Columns) -> None:
        try:
            (self.classes_of if rows.truth.ndim == 1 else self._indicator)(rows)
        except TooFewClasses:
            if rows.classes is not None:
                raise

    def read_several(self, rows: Columns) -> Areas:
        if rows.truth.ndim != 1:
            return self._against_rest(rows, self._indicator(rows))
        classes = self.classes_of(rows)
        places = np.asarray(positions(rows.truth, list(classes), "y_true"))
        return self.of_classes(rows, places.astype(np.min_scalar_type(len(classes))))

    def of_classes(self, rows: Columns, places: Array) -> Areas:
        return self._against_rest(rows, lambda at: places == at)

    def _problems(self, rows: Columns) -> list[Columns] | None:
        """The binary problems whose areas are averaged, if they keep the rows as they are."""
        if self.average in ("micro", "samples"):
            return None
        if rows.truth.ndim != 1:
            column = self._indicator(rows)
        else:
            places = np.asarray(positions(rows.truth, list(self.classes_of(rows)), "y_true"))
            column = places.__eq__
        scores = rows.prediction
        return [Columns(column(at), scores[:, at], *rows[2:4]) for at in range(scores.shape[1])]

    def areas_left_out(
        self, rows: Columns, positive: Positive, units: Units
    ) -> tuple[Areas, Areas] | None:
        if rows.truth.ndim == 1 == rows.prediction.ndim:
            return super().areas_left_out(rows, positive, units)
        if (problems := self._problems(rows)) is None:
            return None
        found = [left_out_fields(each, self.wanted, 1, units) for each in problems]
        whole, rest = (
            ClassAreas(np.stack(own, 1), self.average) for own in zip(*found, strict=True)
        )
        return whole, rest

    def resample(
        self, models: Sequence[Columns], observed: Areas, draws: Draws
    ) -> Replicates | None:
        """Each class's scores are sorted once, and each replicate reweights them."""
        if (binary := super().resample(models, observed, draws)) is not None:
            return binary
        each_model = [self._problems(self.loaded(each)[0]) or [] for each in models]

        def of(block: range) -> list[ClassAreas]:
            drawn = 1, self.wanted, draws.design(block), draws.unit_of_row
            fields = ([resampled_fields(rows, *drawn) for rows in own] for own in each_model)
            return [ClassAreas(np.stack(own, 1), self.average) for own in fields]

        return Replicates(of, AREA_FIELDS * len(each_model[0])) if each_model[0] else None

    def _indicator(self, rows: Columns) -> Callable[[int], Array]:
        """What gives each column's truth."""
        truth = rows.truth
        self.check_positive(rows)
        if type(truth) is not Ragged and (truth.ndim != 2 or truth.dtype not in NUMERIC_DTYPES):
            raise unsupported(truth, "y_true")
        check_same_shape(SCORED, truth, rows.prediction)
        check_values(rows.prediction, "y_score")
        if type(truth) is not Ragged:
            is_set = (cells := np.asarray(truth)) == 1
            if not ((is_set | (cells == 0)).all() or (is_set | (cells == -1)).all()):
                raise unsupported(truth, "y_true")
            return lambda at: is_set[:, at]
        # One dense column at a time.
        order = np.argsort(truth.items, kind="stable")
        by_label = np.repeat(np.arange(len(truth)), np.diff(truth.bounds))[order]
        bounds = np.searchsorted(truth.items[order], np.arange(truth.shape[1] + 1))
        return lambda at: np.bincount(by_label[bounds[at] : bounds[at + 1]], None, len(truth)) > 0

    def _against_rest(self, rows: Columns, column: Callable[[int], Array]) -> Areas:
        scores, weights, slots = rows[1:4]
        count, width = scores.shape

        def fields(*problem: Value) -> Value:
            return binary_fields(Columns(*problem), self.wanted, 1)

        if self.average not in ("micro", "samples"):
            each = [fields(column(at), scores[:, at], weights, slots) for at in range(width)]
            return ClassAreas(np.array(each).swapaxes(0, 1), self.average)
        if weights is not None:
            row_totals(count, weights, None)  # Names a bad weight by its own row.
        truth = np.stack([column(at) for at in range(width)], axis=1).reshape(-1)
        scores = np.asarray(scores).reshape(-1)
        if self.average == "samples":
            own = np.arange(count, dtype=np.int32).repeat(width), count
            return RowAreas(fields(truth, scores, None, own), rows)
        weights = None if weights is None else np.repeat(weights, width)
        return Areas(
            fields(truth, scores, weights, slots and (np.repeat(slots[0], width), slots[1]))
        )


class RocRanking(ClassRanking):
    """With the options of `roc_auc_score`."""

    def __init__(
        self, wanted: Wanted, average: str | None, scheme: str, labels: tuple[Label, ...] | None
    ) -> None:
        super().__init__(wanted, GREATER, average, scheme, labels)
        self.scheme, self.labels, self.names_columns = scheme, labels, labels is not None

    def read(self, columns: Columns) -> Areas:
        if self.scheme == "ovo" and columns.weights is not None:
            truth, scores = targets(columns.truth, "y_true"), numbers(columns.prediction, "y_score")
            # scikit-learn says so before it looks at the weights.
            require(truth.ndim != 1 or max(scores.shape[1:], default=1) <= 2, NO_OVO_WEIGHTS)
            columns = columns._replace(truth=truth, prediction=scores)
        return Ranking.read(self, columns)

    def classes_of(self, rows: Columns) -> Sequence[Label]:
        truth, scores, average = rows.truth, rows.prediction, self.average
        if self.wanted.max_fpr is not None:
            raise ValueError(
                "Partial AUC computation not available in multiclass setting, 'max_fpr' must be "
                f"set to `None`, received `max_fpr={self.wanted.max_fpr}` instead"
            )
        seen = distinct(truth, "y_true")
        if len(seen) <= 2 and scores.shape[1:] == (2,):
            raise not_a_vector("y_score", scores.shape)
        if self.scheme == "raise":
            raise ValueError("multi_class must be in ('ovo', 'ovr') for more than two classes")
        if scores.ndim != 2:
            raise ValueError(needs_class_columns(scores.shape))
        if distance_from_one(scores) > (tolerance := max(SUM_TOLERANCE, clipping(scores))):
            misses = abs(np.asarray(scores).sum(axis=1, dtype=np.float64) - 1)
            raise InputError(
                "Target scores need to be probabilities for multiclass roc_auc, i.e. they should "
                "sum up to 1.0 over classes",
                "y_score",
                int(np.argmax(misses > tolerance)),
            )
        allowed = ("micro",) * (self.scheme == "ovr") + ("macro", "weighted", None)
        if average not in allowed:
            raise ValueError(f"average must be one of {allowed} for multiclass problems")
        if average is None and self.scheme == "ovo":
            raise NotImplementedError("average=None is not implemented for multi_class='ovo'.")
        if self.scheme == "ovo" and rows.weights is not None:
            raise ValueError(NO_OVO_WEIGHTS)
        check_ordered(labels := rows.classes if self.labels is None else self.labels)
        if labels is not None and len(labels) != scores.shape[1]:
            raise ValueError(
                f"Number of given labels, {len(labels)}, not equal to the number of columns in "
                f"'y_score', {scores.shape[1]}"
            )
        if len(classes := labels or seen) != scores.shape[1]:
            message = (
                "Number of classes in y_true not equal to the number of columns in 'y_score': "
                f"{len(classes)} and {scores.shape[1]}"
            )
            raise misfit(classes, scores.shape[1], message)
        check_declared(truth, seen, classes)
        return classes

    def _problems(self, rows: Columns) -> list[Columns] | None:
        return None if self.scheme == "ovo" and rows.truth.ndim == 1 else super()._problems(rows)

    def of_classes(self, rows: Columns, places: Array) -> Areas:
        if self.scheme == "ovr":
            return super().of_classes(rows, places)
        # Hand and Till's mean over pairs of classes, from one ranking for each class.
        everyone = list(range(rows.prediction.shape[1]))
        sizes = label_totals(places, None, rows.slots).over([*everyone]).table[0]
        fields = np.zeros((AREA_FIELDS, *sizes.shape[1:]))
        fields[POSITIVE] = sizes.sum(axis=0)
        for own in everyone:
            # A row of another class is placed against the rows of this one.
            scored = (places, (own, None)), rows.prediction[:, own], None, rows.slots
            wins = label_totals(places, _core.placements(scored), rows.slots).over([*everyone])
            pairs = 2 * sizes[own] * sizes
            pairs[own] = 0
            weights = (pairs > 0) * (sizes[own] + sizes if self.average == "weighted" else 1.0)
            fields[WINS] += (ratio(wins.table[0], pairs, 0.0) * weights).sum(axis=0)
            fields[PAIRS] += weights.sum(axis=0)
        return Areas(fields if rows.slots else fields.tolist())

    def shuffle(self) -> Shuffle | None:
        return self if self.scheme == "raise" else None
