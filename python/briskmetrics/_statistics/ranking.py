"""Areas read off the rows in order of their scores, for two classes."""

import math
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from .. import _core
from .._inputs.forms import Numbers
from .._inputs.labels import distinct, positions, targets, unsupported
from .._inputs.logits import Form
from .._inputs.numbers import are_ready, check_rows, check_values, explain, not_a_vector, numbers
from .._inputs.positive import GREATER, Positive, Rule, positive_among, scan_binary
from .._types import Array, Value
from .influence import Influence
from .protocol import Columns, Draws, Replicates, Shuffle, Statistic, Summary, Weighed
from .rows import KeepsRows, Shape
from .score_columns import positive_column
from .terms import SCORED
from .units import LeftOut, Units

POSITIVE, NEGATIVE, WINS, PAIRS, PRECISION, PARTIAL, KS, TURNS_BACK, OPERATING = range(9)
AREA_FIELDS = 9


class Wanted(NamedTuple):
    """What to compute besides the whole area under the ROC curve."""

    precision: bool = False
    ks: bool = False
    max_fpr: float | None = None
    # The best "sensitivity" at this specificity, or the best "precision" at this recall.
    operating_point: tuple[Literal["sensitivity", "precision"], float] | None = None


class Areas:
    """The fields of `src/ranking/sweeps/areas.rs`."""

    __slots__ = ("fields",)
    # False if the fields are those of several problems, whose values are averaged.
    is_whole = True

    def __init__(self, fields: Value) -> None:
        self.fields = fields

    @property
    def weight(self) -> Value:
        return self.fields[POSITIVE] + self.fields[NEGATIVE]

    def class_weights(self) -> Value:
        """Those of the positive and of the negative rows, on which the areas rest."""
        return np.array([self.fields[POSITIVE], self.fields[NEGATIVE]])

    def averaged(self, formula: Callable[["Areas"], Value]) -> Value:
        """The formula's value or, where fields have an axis of problems, its mean over them."""
        return formula(self)

    def slots_of(self, where: Value) -> Value:
        """A mask over the fields as one for a warning."""
        return where


def binary_fields(rows: Columns, wanted: Wanted, positive: Positive) -> Value | None:
    """Of loaded rows. None if there are more than two classes."""
    truth, scores, weights, slots = rows[:4]
    try:
        fields, classes = scan_binary(
            lambda codes, sides: _core.areas(
                ((codes, sides), scores, weights, slots), wanted, None
            ),
            truth,
            positive,
        )
    except _core.Fault as fault:
        raise explain(fault, SCORED, truth, scores, weights) from None
    if fields is not None and positive is not GREATER and type(positive) is not Rule:
        positive_among(positive, classes)
    return fields


def left_out_fields(
    rows: Columns, wanted: Wanted, positive: Positive, units: Units
) -> tuple[Array, Array]:
    """Of loaded rows of two classes: for each slot, and for each cell's slot without that cell."""
    influence = Influence(rows, positive, units)
    whole, rest = (np.zeros((AREA_FIELDS, len(each))) for each in influence.area)
    whole[POSITIVE], rest[POSITIVE] = influence.positives
    whole[NEGATIVE], rest[NEGATIVE] = influence.negatives
    whole[WINS], rest[WINS] = influence.area
    whole[PRECISION], rest[PRECISION] = influence.precision
    if wanted.ks:
        whole[KS], rest[KS] = influence.distance()
    for fields in (whole, rest):
        fields[PAIRS] = (fields[POSITIVE] > 0) & (fields[NEGATIVE] > 0)
    return whole, rest


def resampled_fields(
    rows: Columns, positive: Positive, wanted: Wanted, design: _core.Design, units: Array
) -> Array:
    """Of loaded rows of two classes, with a slot for each replicate."""

    def kernel(codes: Numbers, sides: tuple[int, int | None]) -> Array:
        return design.areas(((codes, sides), *rows[1:3], None), units, wanted)

    return np.asarray(scan_binary(kernel, rows.truth, positive)[0]).reshape(-1, AREA_FIELDS).T


class Ranking(KeepsRows[Areas]):
    """`name` tells apart those that differ only in what they do with more than two classes."""

    reads_classes = True

    def __init__(self, wanted: Wanted, positive: Positive = GREATER, *name: object) -> None:
        self.wanted, self.positive = wanted, positive
        self.key = ("ranking", wanted, None if positive is GREATER else positive, *name)

    @property
    def symmetric(self) -> bool:
        """Whether the other class would give the same value, if the scores were reversed too."""
        return not self.wanted.precision and self.wanted[2:] == Wanted()[2:]

    @property
    def shares_sweep(self) -> bool:
        """Whether the `Areas` of another ranking can serve for it."""
        return self.wanted[2:] == Wanted()[2:]

    def for_logits(self) -> tuple[Statistic[Weighed], Form]:
        return self, "order"

    def loaded(self, columns: Columns) -> tuple[Columns, Positive]:
        """The rows with one score each, if they are of two classes, and the positive class."""
        truth, scores = targets(columns.truth, "y_true"), numbers(columns.prediction, "y_score")
        check_rows(SCORED, truth, scores, columns.weights)
        if (rule := columns.positive) is None:
            return Columns(truth, scores, *columns[2:]), self.positive
        positive: Positive = rule
        if truth.ndim == 1 and scores.shape[1:] == (2,):
            scores, rule = positive_column(truth, scores, rule, columns.classes, self.symmetric)
            positive = rule.label
        elif scores.ndim == 1 and 0 < len(columns.classes or ()) <= 2:
            positive = self.positive_by(rule, columns.classes or ())
        return Columns(truth, scores, *columns[2:]), positive

    def positive_by(self, rule: Rule, classes: Sequence[object]) -> Positive:
        # KS is a distance, and with one class no area but that of precision is defined.
        is_moot = not self.wanted.precision and (len(classes) == 1 or self.wanted.ks)
        return (rule._replace(by_order=True) if is_moot else rule).among(classes)

    def read(self, columns: Columns) -> Areas:
        if columns.positive is None and are_ready(
            columns.truth, columns.prediction, columns.weights
        ):
            rows, positive = columns, self.positive
        else:
            rows, positive = self.loaded(columns)
        is_single = rows.truth.ndim == 1 == rows.prediction.ndim
        fields = binary_fields(rows, self.wanted, positive) if is_single else None
        return self.read_several(rows) if fields is None else Areas(fields)

    def read_several(self, rows: Columns) -> Areas:
        """For more than two classes, or multilabel rows."""
        if rows.prediction.ndim == 1:
            raise unsupported(rows.truth, "y_true")
        raise not_a_vector("y_score", rows.prediction.shape)

    def accumulate(self, columns: Columns) -> Summary:
        truth, scores = targets(columns.truth, "y_true"), numbers(columns.prediction, "y_score")
        check_values(scores, "y_score")
        if columns.weights is not None:
            check_values(columns.weights, "sample_weight")
        if truth.ndim != 1 or (scores.ndim == 2 and scores.shape[1] > 2):
            self.check_several(Columns(truth, scores, *columns[2:]))
        return Shape.of(scores, distinct(truth, "y_true") if truth.ndim == 1 else ())

    def check_several(self, rows: Columns) -> None:
        """Refuses a batch that `read_several` would refuse, whatever other rows came."""
        Ranking.read_several(self, rows)

    def check(self, summary: Shape, columns: Columns) -> None:
        if len(classes := summary.classes) == 2 >= summary.width:
            if columns.positive is None:
                positive_among(self.positive, classes)
            elif summary.width == 1 or not self.symmetric:
                self.positive_by(columns.positive, classes)

    def complete(self, summary: Shape, columns: Columns) -> Areas:
        if summary.width == 1 and len(summary.classes) > (columns.classes is not None):
            columns = columns._replace(classes=summary.classes)
        return self.read(columns)

    def widest(self, summary: Shape, others: Sequence[Statistic[Weighed]]) -> Statistic[Weighed]:
        """One sweep gives every area of two classes."""
        if summary.width > 1 or len(summary.classes) != 2:
            return self
        peers = [other for other in others if isinstance(other, Ranking) and other.shares_sweep]
        if self not in peers or len(peers) == 1:
            return self
        precision, ks, *_ = map(any, zip(*(other.wanted for other in peers), strict=True))
        positive = self.positive if self.positive != summary.classes[1] else GREATER
        return Ranking(Wanted(precision, ks), positive, "shared")

    def simplified(self, columns: Columns) -> tuple[Statistic[Weighed], Columns]:
        rows, positive = self.loaded(columns)
        if columns.positive is None or type(positive) is Rule:
            return self, rows
        return self, rows._replace(positive=Rule(positive))

    def leave_out(self, columns: Columns, units: Units) -> LeftOut[Weighed] | None:
        if not self.shares_sweep:
            return None
        rows, positive = self.loaded(columns)
        if (found := self.areas_left_out(rows, positive, units)) is None:
            return None

        def regrouped(targets: Array, count: int) -> Weighed:
            return self.read(columns._replace(slots=(targets[units.of_row], count)))

        return LeftOut(*found, regrouped)

    def areas_left_out(
        self, rows: Columns, positive: Positive, units: Units
    ) -> tuple[Areas, Areas] | None:
        whole, rest = left_out_fields(rows, self.wanted, positive, units)
        return Areas(whole), Areas(rest)

    def resample(
        self, models: Sequence[Columns], observed: Areas, draws: Draws
    ) -> Replicates | None:
        """The scores are sorted once, and each replicate reweights them."""
        loaded = [self.loaded(each) for each in models]
        if any(rows.truth.ndim != 1 or rows.prediction.ndim != 1 for rows, _ in loaded):
            return None

        def of(block: range) -> list[Areas]:
            design, units = draws.design(block), draws.unit_of_row

            return [Areas(resampled_fields(*each, self.wanted, design, units)) for each in loaded]

        return Replicates(of, AREA_FIELDS)

    def shuffle(self) -> Shuffle | None:
        return self

    def sides(self, columns: Columns) -> tuple[Array, Numbers]:
        rows, positive = self.loaded(columns)
        label = positive_among(positive, columns.classes or ())
        return np.asarray(positions(rows.truth, [label], "y_true")) == 0, rows.prediction

    def sweep(self, rows: Columns, position: list[float] | None) -> Array:
        if not len(rows.truth):
            return np.zeros(AREA_FIELDS)
        scored = (rows.truth, (1, 0)), rows.prediction, rows.weights, rows.slots
        try:
            return np.asarray(
                _core.areas(scored, self.wanted, [position[:4]] if position else None)
            )
        except _core.Fault as fault:
            raise explain(fault, SCORED, *rows[:3]) from None

    def combine(self, ranges: Array) -> Array:
        # A range without weight knows no totals.
        total = ranges[abs(ranges[:, [POSITIVE, NEGATIVE]]).sum(axis=1).argmax()].copy()
        # Wins are in units that follow the totals, whose last bit a retried task could change.
        pairs = ranges[:, PAIRS]
        scales = np.divide(total[PAIRS], pairs, np.ones_like(pairs), where=pairs != 0)
        total[WINS] = math.fsum(ranges[:, WINS] * scales)
        total[[PRECISION, PARTIAL]] = list(map(math.fsum, ranges[:, [PRECISION, PARTIAL]].T))
        total[KS:] = ranges[:, KS:].max(axis=0)
        return total

    def condense(self, fields: Array, slots: tuple[Array, int]) -> Array:
        return np.array([np.bincount(slots[0], field, slots[1]) for field in fields])

    def from_fields(self, fields: Value) -> Weighed:
        return Areas(fields)
