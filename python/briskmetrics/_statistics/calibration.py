"""Sums in bins of predicted probability."""

from collections.abc import Sequence

import numpy as np

from .. import _core
from .._errors import check_table_size, require
from .._inputs.forms import Numbers
from .._inputs.labels import Labels, distinct, positions, shown
from .._inputs.positive import GREATER, Positive
from .._types import Array, Label, Names, Value
from .class_scores import ClassScores, ClassSums, Kernel
from .protocol import Columns
from .score_columns import check_declared, misfit
from .sums import SUM
from .terms import Terms

BINNED = Terms("truth", "probability")
# Each bin is an output with these fields.
ROWS, WEIGHT, POSITIVES, PROBABILITY = range(4)


def not_binary(classes: Sequence[Label], shape: tuple[int, ...], given: bool = False) -> str:
    return (
        "Only binary classification is supported, with one probability per row. Provided labels "
        f"{shown(list(classes))} and shape {shape}."
    )


def bins_of(sums: ClassSums) -> Array:
    """[field, bin], then slots if there are any."""
    table = np.asarray(sums.fields[2:])
    return table.reshape(-1, 4, *table.shape[1:]).swapaxes(0, 1)


def as_fields(table: Array, count: int, has_slots: bool) -> Value:
    """The fields of `Sums`, from a kernel's flat [field, bin, slot]."""
    table = table.reshape(4, count, -1).swapaxes(0, 1)
    table = np.concatenate([table[:, :2].sum(axis=0), table.reshape(-1, table.shape[2])])
    return table if has_slots else table[:, 0].tolist()


def top_class(rows: Columns, positive: Positive) -> tuple[Array, Array, Sequence[Label]]:
    """Whether each row's likeliest class is its true one, that probability, and the classes."""
    truth, scores, seen = rows.truth, rows.prediction, distinct(rows.truth, "y_true")
    require(scores.shape[1] > 2, not_binary(rows.classes or seen, scores.shape))
    require(positive is GREATER, "Leave out pos_label: of many classes, the likeliest one counts.")
    check_declared(truth, seen, classes := rows.classes or seen)
    if len(classes) != scores.shape[1]:
        error = misfit(classes, scores.shape[1])
        raise ValueError(str(error)) if rows.classes else error
    likeliest, probabilities = _core.top_class(scores, "probability")
    places = np.asarray(positions(truth, list(classes), "y_true"))
    return places == likeliest, probabilities, classes


class BinaryScores(ClassScores):
    """Sums of terms of the outcome and the score of the positive class."""

    def __init__(self, terms: Terms, names: Names) -> None:
        super().__init__(terms, ("none", 0), names, not_binary, takes_two=False)

    def read_matrix(
        self, truth: Labels, scores: Numbers, columns: Columns, labels: Sequence[Label] | None
    ) -> ClassSums:
        raise ValueError(not_binary(labels or distinct(truth, "y_true"), scores.shape))


class EqualBins(ClassScores):
    """`count` equal parts of [0, 1]. Of more than two classes, each row's likeliest one counts."""

    symmetric = True

    def __init__(self, count: int, names: Names) -> None:
        super().__init__(BINNED, ("bins", count), names, not_binary, takes_two=False)
        self.count, self.layout = count, SUM * 4

    def binary_kernel(self, scores: Numbers, columns: Columns) -> Kernel:
        count, weights, slots = self.count, columns.weights, columns.slots
        check_table_size(8, count, slots[1] if slots else 1)
        return lambda codes, classes: as_fields(
            _core.calibration_sums(codes, scores, classes, weights, slots, count),
            count,
            bool(slots),
        )

    def read_matrix(
        self, truth: Labels, scores: Numbers, columns: Columns, labels: Sequence[Label] | None
    ) -> ClassSums:
        hits, tops, classes = top_class(Columns(truth, scores, classes=labels), self.positive)
        fields = self.binary_kernel(tops, columns)(hits, (1, 0))
        return ClassSums(fields, self.layout, classes, len(classes))

    def layout_for(self, width: int) -> str:
        return self.layout

    def field_count(self, layout: str) -> int:
        return 2 + 4 * self.count
