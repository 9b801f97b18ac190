"""Correlations of ranks, which need all rows at once."""

from typing import Literal, NamedTuple

from .. import _core
from .._inputs.forms import Numbers
from .._inputs.numbers import check_values, explain, not_a_vector
from .._types import Value
from .protocol import Columns, Summary
from .rows import KeepsRows, Shape
from .terms import PREDICTED, paired_numbers

_KERNELS = {"spearman": _core.spearman, "kendall": _core.kendall}


class Correlation(NamedTuple):
    rows: Value
    weight: Value
    # NaN where either column is constant.
    coefficient: Value


def _vectors(columns: Columns) -> tuple[Numbers, Numbers]:
    truth, prediction = paired_numbers(columns)
    if truth.ndim != 1:
        raise not_a_vector("y_true", truth.shape)
    if columns.weights is not None:
        check_values(columns.weights, "sample_weight", "non_negative")
    return truth, prediction


class RankCorrelation(KeepsRows[Correlation]):
    def __init__(self, name: Literal["spearman", "kendall"]) -> None:
        self.name, self.key = name, ("rank_correlation", name)

    def read(self, columns: Columns) -> Correlation:
        (truth, prediction), weights = _vectors(columns), columns.weights
        try:
            return Correlation(*_KERNELS[self.name](truth, prediction, weights, columns.slots))
        except _core.Fault as fault:
            raise explain(fault, PREDICTED, truth, prediction, weights) from None

    def accumulate(self, columns: Columns) -> Summary:
        truth, prediction = _vectors(columns)
        check_values(truth, "y_true")
        check_values(prediction, "y_pred")
        return Shape.of(prediction)
