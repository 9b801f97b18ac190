"""The occupied cells of the table of two labelings, which need have no label in common."""

import functools
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from .. import _core
from .._errors import require
from .._inputs.forms import Coded, Ragged, exact_array
from .._inputs.keys import end_to_end, grouped, restored_keys, same_kinds, saved_keys, united
from .._inputs.labels import Labels, factorize
from .._inputs.loading import load
from .._inputs.numbers import check_values, unequal_lengths
from .._inputs.placement import Placement
from .._types import Array, Label, Names, Slots, Value
from .protocol import Columns, Saved, Statistic, Summary, Tree

SLOT, TRUTH, PREDICTION, COUNT = range(4)
_ARGUMENTS = ("labels_true", "labels_pred")


class Information(NamedTuple):
    """In nats, with the number of clusters on each side."""

    mutual: Value
    true_entropy: Value
    predicted_entropy: Value
    true_clusters: Value
    predicted_clusters: Value


class Contingency(Summary):
    """Each row of `table` is a cell: its slot, its places in both `labels`, and its count.

    Cells are ordered by slot. The labels are keys, in any order.
    """

    def __init__(self, labels: Sequence[Array], table: Array, slot_count: int | None) -> None:
        self.labels, self.table, self.slot_count = labels, table, slot_count

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.slot_count or 1, len(self.labels[0]), len(self.labels[1])

    @functools.cached_property
    def weight(self) -> Value:
        if self.slot_count is None:
            return float(self.table[:, COUNT].sum())
        return np.bincount(self.table[:, SLOT], self.table[:, COUNT], self.slot_count)

    @property
    def cells(self) -> float:
        return len(self.table) / (self.slot_count or 1)

    def _fields(self, flat: Array) -> Value:
        return flat.tolist() if self.slot_count is None else flat.reshape(self.slot_count, -1).T

    @functools.cached_property
    def pairs(self) -> Value:
        """Ordered pairs of rows that are together in neither labeling, in the predicted one alone,
        in the true one alone, and in both. Without slots they are exact integers."""
        if self.slot_count is None:
            return _core.pair_counts(self.table, self.shape[1:])
        return self._fields(_core.pair_counts_by_slot(self.table, self.shape))

    @functools.cached_property
    def information(self) -> Information:
        return Information(*self._fields(_core.information(self.table, self.shape)))

    @functools.cached_property
    def expected_information(self) -> Value:
        """The mean of the mutual information over all orders of one labeling."""
        return self._fields(_core.expected_information(self.table, self.shape))[0]

    @classmethod
    def of_cells(cls, labels: Sequence[Array], table: Array, slot_count: int | None) -> Self:
        """From cells in any order, which may repeat. Labels without a cell are dropped."""
        if not len(table):
            return cls([each[:0] for each in labels], table, slot_count)
        *used, cells = _core.contingency(
            (table[:, TRUTH], len(labels[0])),
            (table[:, PREDICTION], len(labels[1])),
            (table[:, SLOT], slot_count) if slot_count else None,
            table[:, COUNT],
        )
        return cls([labels[0][used[0]], labels[1][used[1]]], cells.reshape(-1, 4), slot_count)

    def covers(self, other: Self) -> bool:
        return same_kinds(tuple(self.labels), tuple(other.labels))

    def merge(self, other: Self, placement: Placement | None) -> Self:
        labels, theirs = [], other.table.copy()
        for side, name in enumerate(("y_true", "y_pred")):
            (both,), moved = united([name], (self.labels[side],), (other.labels[side],))
            theirs[:, TRUTH + side] = moved.places[theirs[:, TRUTH + side]]
            labels.append(both)
        if placement is not None:
            theirs[:, SLOT] = placement.places[theirs[:, SLOT]]
        table = np.concatenate([self.table, theirs])
        return self.of_cells(labels, table, None if placement is None else placement.count)

    @classmethod
    def total(cls, summaries: Sequence[Self]) -> Self:
        labels, table = [], np.concatenate([each.table for each in summaries])
        sizes = [len(each.table) for each in summaries]
        for side, name in enumerate(("y_true", "y_pred")):
            own = [each.labels[side] for each in summaries]
            places, (distinct,) = grouped({name: end_to_end([(each,) for each in own])[0]})
            starts = np.cumsum([0, *map(len, own[:-1])]).repeat(sizes)
            table[:, TRUTH + side] = places[starts + table[:, TRUTH + side]]
            labels.append(distinct)
        return cls.of_cells(labels, table, None)

    def pool(self) -> Self:
        return self.of_cells(self.labels, self.table, None)

    def take(self, slots: Array) -> Self:
        first, last = (
            np.searchsorted(self.table[:, SLOT], slots, end) for end in ("left", "right")
        )
        sizes = last - first
        table = self.table[np.arange(sizes.sum()) + (last - sizes.cumsum()).repeat(sizes)]
        table[:, SLOT] = np.arange(len(slots)).repeat(sizes)
        return self.of_cells(self.labels, table, len(slots))

    def to_state(self) -> Tree:
        return {"labels": saved_keys(tuple(self.labels)), "table": self.table}


def cluster_labels(data: object, name: str) -> Labels:
    """Any value can name a cluster."""
    labels = load(data, name, exact=True)
    if labels.ndim == 1:
        return labels
    if type(labels) is Ragged or labels.shape[1:] != (1,):
        raise ValueError(f"{name} must be 1D: shape is {labels.shape}")
    return labels[:, 0]


def coded_clusters(labels: Labels, name: str) -> tuple[Array, Array]:
    """Each row's cluster, and the distinct values behind the codes. No cluster is empty."""
    if isinstance(labels, Coded):
        return factorize(labels.codes, name)
    if labels.dtype.kind == "f":
        check_values(labels, name)
    return factorize(labels, name)


def _tabulated(columns: Columns, names: Names) -> Contingency:
    if columns.weights is not None:
        raise ValueError("Scores of clusterings take no sample_weight, so they would ignore it.")
    sides = [cluster_labels(columns.truth, names[0]), cluster_labels(columns.prediction, names[1])]
    if len(sides[0]) != len(sides[1]):
        raise unequal_lengths(dict(zip(names, sides, strict=True)))
    if not len(sides[0]):
        return Contingency([np.empty(0)] * 2, np.empty((0, 4), np.int64), None)
    values: list[list[Label] | Array | None] = [
        each.names if isinstance(each, Coded) else None for each in sides
    ]
    try:
        return _counted(sides, values, columns.slots)
    except _core.Fault:  # Numbers that are not whole, or lie too far apart to index a table.
        for side in (side for side in (0, 1) if values[side] is None):
            sides[side], values[side] = coded_clusters(sides[side], names[side])
    return _counted(sides, values, columns.slots)


def _counted(
    sides: Sequence[Labels], values: Sequence[list[Label] | Array | None], slots: Slots
) -> Contingency:
    """A side that has `values` holds codes for them."""
    truth, prediction = (
        (each.codes if isinstance(each, Coded) else each, None if known is None else len(known))
        for each, known in zip(sides, values, strict=True)
    )
    *labels, cells = _core.contingency(truth, prediction, slots, None)
    for side, known in enumerate(values):
        if isinstance(known, list):
            labels[side] = exact_array([known[code] for code in labels[side].tolist()])
        elif known is not None:
            labels[side] = known[labels[side]]
    return Contingency(labels, cells.reshape(-1, 4), slots[1] if slots else None)


class Contingencies(Statistic[Contingency]):
    key = ("contingency",)

    def read(self, columns: Columns) -> Contingency:
        return _tabulated(columns, _ARGUMENTS)

    def accumulate(self, columns: Columns) -> Summary:
        return _tabulated(columns, ("y_true", "y_pred"))

    def restore(self, tree: Tree, saved: Saved) -> Summary:
        labels = [restored_keys(["labels"], [each])[0] for each in tree["labels"]]
        table, slot_count = tree["table"], saved.slots[0] if saved.slots else None
        is_fit = len(labels) == 2 and table.shape[1:] == (4,) and table.dtype == np.int64
        require(is_fit, "a table has the wrong shape")
        ends = slot_count or 1, len(labels[0]), len(labels[1]), saved.rows + 1
        require(((table >= (0, 0, 0, 1)) & (table < ends)).all(), "a cell is impossible")
        require(table[:, COUNT].sum(dtype=float) == saved.rows, "cells are miscounted")
        return Contingency.of_cells(labels, table, slot_count)


CONTINGENCIES = Contingencies()
