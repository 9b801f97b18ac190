"""The rows themselves, for formulas that go over them more than once."""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from .. import _core
from .._errors import InputError, require
from .._inputs.forms import Chunked, Column, Numbers
from .._inputs.loading import load
from .._inputs.numbers import check_rows, check_values, explain
from .._inputs.placement import Placement
from .._types import Array, Label, Slots, Value
from .counts import row_totals
from .protocol import Columns, Statistic, Summary, Tree, Unloaded, Weighed
from .score_columns import misfit, united
from .terms import PREDICTED, SCORED, Terms, paired_numbers


class Shape(Summary):
    """What a stream knows of the rows that it keeps, so that a misfit is refused on arrival."""

    def __init__(self, width: int, classes: Sequence[Label] = ()) -> None:
        self.width, self.classes = width, classes

    @classmethod
    def of(cls, prediction: Column, classes: Sequence[Label] = ()) -> Self:
        width = prediction.shape[1] if prediction.ndim == 2 else 1
        if len(classes) > 2 and len(classes) > width:
            raise misfit(classes, width)
        return cls(width, classes)

    def merge(self, other: Self, placement: Placement | None) -> Self:
        if self.covers(other):
            return self
        require(self.width == other.width, "The number of columns changed between batches.")
        return type(self)(self.width, united(self.classes, other.classes, self.width))

    @classmethod
    def total(cls, summaries: Sequence[Self]) -> Self:
        return functools.reduce(lambda first, second: first.merge(second, None), summaries)

    def to_state(self) -> Tree:
        return {}


class KeepsRows[S: Weighed](Statistic[S]):
    """A statistic that needs all rows at once. Its `accumulate` checks them and gives a `Shape`."""

    keeps_rows = True


class Rows(NamedTuple):
    truth: Unloaded
    prediction: Unloaded
    weights: Numbers | None
    slots: Slots

    @property
    def weight(self) -> Value:
        return row_totals(len(self.truth), self.weights, self.slots)[0]

    def spread(self, values: Value) -> Array:
        """For each row, on the first axis, the value that its slot has."""
        if self.slots is None:
            return np.broadcast_to(values, (len(self.truth), *np.shape(values)))
        return np.moveaxis(values, -1, 0)[np.asarray(self.slots[0])]

    def each_slot(self) -> Iterator["Rows"]:
        if self.slots is None:
            yield self
            return
        slots, weights = np.asarray(self.slots[0]), self.weights
        ends = np.cumsum(np.bincount(slots, minlength=self.slots[1]))
        order = np.argsort(slots, kind="stable")
        truth, prediction = (np.asarray(side)[order] for side in self[:2])
        weights = None if weights is None else np.asarray(weights)[order]
        for rows in map(slice, [0, *ends[:-1]], ends, strict=True):
            yield Rows(
                truth[rows], prediction[rows], None if weights is None else weights[rows], None
            )


class AnyRows(KeepsRows[Rows]):
    """Rows of any type. `unweighted` names a metric that cannot take weights."""

    def __init__(self, unweighted: str | None) -> None:
        self.unweighted, self.key = unweighted, ("rows", unweighted)

    def read(self, columns: Columns) -> Rows:
        truth, prediction = load(columns.truth, "y_true"), load(columns.prediction, "y_pred")
        check_rows(PREDICTED, truth, prediction, weights := columns.weights)
        if weights is not None and self.unweighted:
            raise ValueError(f"{self.unweighted} takes no sample_weight, so it would ignore it.")
        for column, name in ((truth, "y_true"), (prediction, "y_pred"), (weights, "sample_weight")):
            if isinstance(column, np.ndarray | Chunked) and column.dtype.kind == "f":
                check_values(column, name)
        return Rows(truth, prediction, weights, columns.slots)

    def accumulate(self, columns: Columns) -> Summary:
        return Shape.of(self.read(columns).prediction)


class Values(KeepsRows[Rows]):
    """True and predicted numbers, which suit these terms, and weights in this domain."""

    def __init__(self, terms: Terms, weights: str = "non_negative") -> None:
        self.terms, self.weights, self.key = terms, weights, ("values", terms.key, weights)

    def read(self, columns: Columns) -> Rows:
        return Rows(*paired_numbers(columns), columns.weights, columns.slots)

    def accumulate(self, columns: Columns) -> Summary:
        truth, prediction = paired_numbers(columns)
        self.terms.read(Columns(truth, prediction))
        if columns.weights is not None:
            check_values(columns.weights, "sample_weight", self.weights)
        return Shape.of(prediction)


def quantile(values: Numbers, level: float, weights: Numbers | None, slots: Slots) -> Value:
    """Of each column. Where the level falls exactly between two values, their mean."""
    if values.ndim == 2:
        columns = range(values.shape[1])
        return np.array([quantile(values[:, at], level, weights, slots) for at in columns])
    if weights is not None:
        check_values(weights, "sample_weight", "non_negative")
    try:
        sides = _core.quantile((None, values, weights, slots), level)
    except _core.Fault as fault:
        if fault.args[0] == "value":
            problem = "Input y_true contains a value too large to compute with"
            raise InputError(problem, "y_true", fault.args[2]) from None
        raise explain(fault, SCORED, None, values, weights) from None
    lower, upper = sides.tolist() if slots is None else (sides[::2], sides[1::2])
    return lower / 2 + upper / 2
