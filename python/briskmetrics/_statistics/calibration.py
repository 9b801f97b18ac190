"""Sums in bins of predicted probability."""

from collections.abc import Sequence

import numpy as np

from .. import _core
from .._errors import check_table_size
from .._inputs.forms import Numbers
from .._inputs.labels import Labels, shown
from .._types import Array, Label, Names, Value
from .class_scores import ClassScores, ClassSums, Kernel
from .protocol import Columns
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


class EqualBins(ClassScores):
    """`count` equal parts of [0, 1]."""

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
        raise ValueError(not_binary(labels or [], scores.shape))

    def layout_for(self, width: int) -> str:
        return self.layout

    def field_count(self, layout: str) -> int:
        return 2 + 4 * self.count
