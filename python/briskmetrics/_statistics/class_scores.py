"""Sums over a true class and its scores: one per row for two classes, else one per class."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from .. import _core
from .._errors import InputError, check_table_size
from .._inputs.forms import Coded, Numbers, Ragged
from .._inputs.labels import (
    Labels,
    coded,
    distinct,
    in_order,
    label_list,
    positions,
    refusal,
    shown,
    target_type,
    targets,
    unsupported,
)
from .._inputs.numbers import check_rows, explain, numbers
from .._inputs.placement import Placement
from .._inputs.positive import GREATER, scan_binary
from .._types import Names, Slots, Value
from .counts import label_totals
from .sums import MAX, SUM, Sums
from .terms import SCORED, Terms, cached_terms, clipping

BINNED = Terms("truth", "probability")


class ClassSums(Sums):
    """Sums that depend on which class is which.

    `classes` are those seen, or those declared. With one score per row, `columns` is 1 and the
    greater class is positive. While only one has been seen that is not settled, so `as_negative`
    holds the sums for the other case.
    """

    __slots__ = ("as_negative", "classes", "columns")

    def __init__(
        self, fields: Any, layout: str, classes: list[Any], columns: int, as_negative: Any = None
    ) -> None:
        self.fields, self.layout, self.classes = fields, layout, classes
        self.columns, self.as_negative = columns, as_negative

    def replaced(self, fields: Any) -> Self:
        return type(self)(fields, self.layout, self.classes, self.columns)

    def given_positive(self, label: Any) -> Self:
        if self.as_negative is None or label == self.classes[0]:
            return self
        return self.replaced(self.as_negative)

    def merged(self, other: Self, placement: Placement | None) -> Self:
        if self.classes == other.classes and self.as_negative is None:
            return Sums.merged(self, other, placement)
        classes = in_order({*self.classes, *other.classes})
        if len(classes) > max(self.columns, 2):
            raise ValueError(
                f"y_true has had {len(classes)} classes, {shown(classes)}, which is too many for "
                f"{self.columns} column(s) of scores."
            )
        total = Sums.merged(
            self.given_positive(classes[-1]), other.given_positive(classes[-1]), placement
        )
        total.classes = classes
        if len(classes) == 1 and self.as_negative is not None:
            total.as_negative = Sums.merged(
                self.given_positive(None), other.given_positive(None), placement
            ).fields
        return total


class ClassCountError(ValueError):
    """The number of classes does not match the columns of scores."""

    def __init__(self, message: str, too_few: bool = False) -> None:
        super().__init__(message)
        self.too_few = too_few


class Scoring(NamedTuple):
    # Terms for one score per row. "log_loss" gets its parameter from the dtype.
    binary: Terms
    # The term for one score per class, and its parameter.
    matrix: tuple[str, float] | None
    names: Names
    # Words a mismatch from the classes, the shape of the scores, and whether labels were given.
    mismatch: Callable[[list[Any], tuple[int, ...], bool], str]
    # Whether each class's weight follows the other fields.
    class_weights: bool = False
    labels: tuple[Any, ...] | None = None
    pos_label: Any = GREATER
    # If set, binary terms are summed in this many bins of probability.
    bins: int = 0


def probability_rule(name: str, value: float) -> str:
    if value > 1:
        return f"y_prob contains values greater than 1: {value}"
    return f"y_prob contains values lower than 0: {value} (y_prob contains values less than 0)"


def declared(labels: Any) -> tuple[Any, ...] | None:
    return None if labels is None else tuple(label_list(labels))


def read_class_scores(
    truth: Any, scores: Any, weights: Any, slots: Slots, scoring: Scoring
) -> ClassSums:
    names = scoring.names
    truth, scores = targets(truth, "y_true"), numbers(scores, names[1])
    check_rows(names, truth, scores, weights)
    labels = None if scoring.labels is None else in_order(set(scoring.labels))
    if truth.ndim != 1:
        return _read_indicator(truth, scores, weights, slots, scoring)
    try:
        if scores.ndim == 1:
            return _read_binary(truth, scores, weights, slots, scoring, labels)
        return _read_matrix(truth, scores, weights, slots, scoring, labels)
    except _core.Fault as fault:
        raise explain(fault, names, truth, scores, weights, probability_rule) from None


def _read_indicator(
    truth: Any, scores: Numbers, weights: Any, slots: Slots, scoring: Scoring
) -> ClassSums:
    """For a `y_true` of zeros and ones, with a column for each class."""
    kind = target_type(truth, "y_true")
    term = {"log_loss": "surprise", "brier": "brier"}.get(
        scoring.matrix[0] if scoring.matrix else ""
    )
    if kind.endswith("multioutput"):
        raise refusal(
            f"Multioutput target data is not supported: y_true is {kind}", (truth, "y_true")
        )
    if term is None or kind != "multilabel-indicator" or isinstance(truth, Ragged):
        raise unsupported(truth, "y_true")
    classes = list(range(truth.shape[1]))
    if scores.ndim == 1 and len(classes) == 2:
        return _read_binary(truth[:, 1], scores, weights, slots, scoring, classes)
    if scores.shape != truth.shape:
        raise ClassCountError(scoring.mismatch(classes, scores.shape, False))
    try:
        kernel = cached_terms(term, "truth", parameter=clipping(scores)).kernel
        table = np.asarray(kernel(truth, scores, (1, 0), weights, slots, False))
    except _core.Fault as fault:
        raise explain(fault, scoring.names, truth, scores, weights, probability_rule) from None
    excess = distance_from_one(scores, weights, slots) / _tolerance(scores)
    fields = np.array(
        [
            *table[:2],
            table[2::2].sum(axis=0),
            excess,
            *table[3::2][: len(classes) * scoring.class_weights],
        ]
    )
    return ClassSums(
        fields if slots else fields.tolist(),
        SUM + MAX + SUM * (len(fields) - 4),
        classes,
        len(classes),
    )


def distance_from_one(scores: Numbers, weights: Any = None, slots: Slots = None) -> Value:
    """The most by which a row of scores misses a sum of 1."""
    zeros = np.broadcast_to(np.int8(0), len(scores))
    try:
        return _core.class_score_sums(("nothing", 0), zeros, scores, (0, [0]), weights, slots)[3]
    except _core.Fault as fault:
        raise explain(fault, SCORED, zeros, scores, weights) from None


def _tolerance(scores: Numbers) -> float:
    return clipping(scores) ** 0.5 + 1e-8


def check_declared(truth: Labels, classes: list[Any], labels: list[Any]) -> None:
    if undeclared := set(classes) - set(labels):
        problem = (
            f"y_true contains values {undeclared} not belonging to the passed labels {labels}. "
            "'y_true' contains labels not in parameter 'labels'"
        )
        row = np.argmax(np.asarray(positions(truth, labels, "y_true")) >= len(labels))
        raise InputError(problem, "y_true", int(row))


def _read_binary(
    truth: Labels,
    scores: Numbers,
    weights: Any,
    slots: Slots,
    scoring: Scoring,
    labels: list[Any] | None,
) -> ClassSums:
    terms, pos_label = scoring.binary, scoring.pos_label
    if scores.dtype.itemsize < 8 and "log_loss" in terms.key[0]:
        terms = cached_terms(*terms.key[0], parameter=clipping(scores))
    if labels is not None and pos_label is GREATER:
        if len(labels) != 2:
            raise ClassCountError(scoring.mismatch(labels, scores.shape, True))
        pos_label = labels[1]
    layout = terms.layout

    def kernel(codes: Numbers, classes: tuple[int, int | None]) -> Any:
        return terms.kernel(codes, scores, classes, weights, slots, False)

    if scoring.bins:
        kernel = binned(scores, weights, slots, scoring.bins)
        layout = SUM * (2 + len(layout))
    fields, classes = scan_binary(kernel, truth, pos_label)
    if labels is not None:
        check_declared(truth, classes, labels)
    if fields is None:
        raise ClassCountError(scoring.mismatch(classes, scores.shape, False))
    if len(classes) == 2 or pos_label is not GREATER:
        return ClassSums(fields, layout, labels or classes, 1)
    return ClassSums(fields, layout, classes, 1, scan_binary(kernel, truth, None)[0])


def binned(scores: Numbers, weights: Any, slots: Slots, count: int, bins: Any = None) -> Any:
    """A kernel whose outputs are bins, each with its rows, its weight and then `BINNED`.

    The bins are equal, unless `bins` gives each row's, in place of `slots`.
    """
    check_table_size(2 * (2 + len(BINNED.layout)), count, slots[1] if slots else 1)

    def kernel(codes: Numbers, classes: tuple[int, int | None]) -> Any:
        if bins is None:
            table = _core.calibration_sums(codes, scores, classes, weights, slots, count)
        else:
            table = BINNED.kernel(codes, scores, classes, weights, (bins, count), False)
        table = table.reshape(2 + len(BINNED.layout), count, -1).swapaxes(0, 1)
        table = np.concatenate([table[:, :2].sum(axis=0), table.reshape(-1, table.shape[2])])
        return table if slots else table[:, 0].tolist()

    return kernel


def score_columns(truth: Labels, classes: list[Any]) -> tuple[Numbers, tuple[int, list[int]]]:
    """The labels as the kernel takes them, with the first code and each code's score column."""
    columns = {label: column for column, label in enumerate(classes)}
    if not isinstance(truth, Coded):
        first, last = classes[0], classes[-1]
        if last - first <= 4 * len(classes) + 64 and abs(first) < 2**29:
            return truth, (
                int(first),
                [columns.get(label, 0) for label in range(int(first), int(last) + 1)],
            )
    truth = coded(truth, "y_true")
    return truth.codes, (0, [columns.get(name, 0) for name in truth.names])


def _read_matrix(
    truth: Labels,
    scores: Numbers,
    weights: Any,
    slots: Slots,
    scoring: Scoring,
    labels: list[Any] | None,
) -> ClassSums:
    totals = label_totals(truth, weights, slots) if scoring.class_weights else None
    seen = totals.labels if totals else distinct(truth, "y_true")
    classes, width = labels or seen, scores.shape[1]
    if labels is not None:
        check_declared(truth, seen, labels)
    if len(classes) != width or scoring.matrix is None:
        too_few = labels is None and len(classes) < width and scoring.matrix is not None
        raise ClassCountError(scoring.mismatch(classes, scores.shape, labels is not None), too_few)
    term = scoring.matrix
    term = (term[0], clipping(scores)) if term[0] == "log_loss" else term
    codes, columns = score_columns(truth, classes)
    fields = _core.class_score_sums(term, codes, scores, columns, weights, slots)
    # From here on the field says by how much a row misses a sum of 1, in tolerances.
    fields[3] /= _tolerance(scores)
    if totals is None:
        return ClassSums(fields, SUM + MAX, classes, width)
    class_weights = totals.over(classes).table[0]
    fields = np.concatenate([fields, class_weights]) if slots else fields + class_weights.tolist()
    return ClassSums(fields, SUM + MAX + SUM * width, classes, width)
