"""Counts of labels, of pairs of labels, and of the rows of indicator matrices."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from .. import _core
from .._errors import check_table_size
from .._inputs.forms import NUMERIC_DTYPES, Coded, Ragged, bounds_of
from .._inputs.labels import (
    Labels,
    check_same_targets,
    coded,
    in_order,
    indicator_lists,
    targets,
    typed,
)
from .._inputs.numbers import check_rows, explain
from .._inputs.placement import Placement, aligned
from .._types import Array, Names, Slots, Value

_NAMES = ("y_true", "y_pred")
HITS, ACTUAL, PREDICTED, TRUE_ROWS, PREDICTED_ROWS = range(5)


class Tally:
    """`table` is [field, label, slot] over sorted `labels`; `pairs` is [label, label, slot].

    `width` is the number of columns of a multilabel input, and otherwise 0.
    """

    __slots__ = ("_table", "labels", "pairs", "width")

    def __init__(
        self, labels: list[Any], table: Any, pairs: Array | None = None, width: int = 0
    ) -> None:
        # A tiny table arrives as a flat list, and stays one until an array is needed.
        self.labels, self._table, self.pairs, self.width = labels, table, pairs, width

    @property
    def table(self) -> Array:
        if type(self._table) is list:
            self._table = np.array(self._table).reshape(-1, len(self.labels))
        return self._table

    def of_label(self, place: int) -> Any:
        """Every field of one label."""
        if type(self._table) is list:
            return self._table[place :: len(self.labels)]
        return self._table[:, place].tolist() if self._table.ndim == 2 else self._table[:, place]

    def places(self, labels: list[Any]) -> list[int]:
        """Where each of `labels` is in the table, or -1 if it never occurs."""
        in_order([self.labels[0], *labels[:1], *labels[-1:]])
        known = {label: place for place, label in enumerate(self.labels)}
        return [known.get(label, -1) for label in labels]

    def over(self, labels: list[Any]) -> Self:
        """The same counts for other labels, in their order, with zeros for unknown ones."""
        if labels == self.labels:
            return self
        places = np.array(self.places(labels), np.intp)
        table, pairs = self.table.take(places, axis=1), self.pairs
        table[:, places < 0] = 0
        if pairs is not None:
            check_table_size(len(labels), len(labels), *pairs.shape[2:])
            pairs = pairs[places[:, None], places]
            pairs[places < 0] = pairs[:, places < 0] = 0
        return type(self)(labels, table, pairs, self.width)

    def merged(self, other: Self, placement: Placement | None) -> Self:
        if self.width != other.width or type(self) is not type(other):
            raise ValueError(
                "The number of columns in the labels or scores changed between batches."
            )
        labels = (
            self.labels if self.labels == other.labels else in_order({*self.labels, *other.labels})
        )
        left, right = self.over(labels), other.over(labels)
        table = np.add(*aligned(left.table, right.table, placement))
        pairs = None if left.pairs is None else np.add(*aligned(left.pairs, right.pairs, placement))
        return type(self)(labels, table, pairs, self.width)

    @classmethod
    def total(cls, tallies: Sequence[Self]) -> Self:
        """Many tallies of one width and without slots, merged at once."""
        first = tallies[0]
        if any(tally.labels != first.labels for tally in tallies):
            labels = in_order({label for tally in tallies for label in tally.labels})
            tallies = [tally.over(labels) for tally in tallies]
        elif all(type(tally._table) is list for tally in tallies) and first.pairs is None:
            return cls(first.labels, np.sum([t._table for t in tallies], axis=0).tolist())
        table = np.sum([tally.table for tally in tallies], axis=0)
        pairs = [tally.pairs for tally in tallies if tally.pairs is not None]
        return cls(tallies[0].labels, table, np.sum(pairs, axis=0) if pairs else None, first.width)


class LabelCounts(Tally):
    """Weights of hits, true and predicted labels, then the rows with each true and predicted one.

    For multilabel input the last two fields are the weight and the number of all rows instead.
    """

    __slots__ = ()

    @property
    def weight(self) -> Value:
        return self.table[TRUE_ROWS, 0] if self.width else self.sum(ACTUAL)

    def sum(self, field: int) -> Value:
        if type(self._table) is list:
            return sum(self._table[field * len(self.labels) : (field + 1) * len(self.labels)])
        return np.add.reduce(self._table[field])

    def present(self) -> Array | None:
        """Which labels occur in each slot, or None without slots, where all do."""
        if self.table.ndim == 2 or self.width:
            return None
        return self.table[TRUE_ROWS] + self.table[PREDICTED_ROWS] > 0


class RowPatterns(Tally):
    """Weight and rows of multilabel rows that are alike: labels are (hits, true, predicted)."""

    __slots__ = ()

    @property
    def weight(self) -> Value:
        return self.table[0].sum(axis=0)

    def counts(self) -> Array:
        """[hits, true or predicted, pattern], shaped to broadcast against slots."""
        return np.array(self.labels, np.float64).T.reshape(3, -1, *[1] * (self.table.ndim - 2))


class Counting(NamedTuple):
    pairs: bool = False
    # For multilabel input: count rows by pattern, over `columns` or all of them.
    by_row: bool = False
    columns: tuple[int, ...] | None = None


def _shaped(table: Any, labels: int, slots: Slots) -> Any:
    if type(table) is list:
        return table
    return table.reshape(-1, labels) if slots is None else table.reshape(-1, labels, slots[1])


def _count(
    truth: Any, prediction: Any, size: int | None, weights: Any, slots: Slots, pairs: bool
) -> LabelCounts:
    if not pairs:
        labels, table = _core.class_counts(truth, prediction, size, weights, slots)
        return LabelCounts(labels, _shaped(table, len(labels), slots))
    (labels, table), cells = _core.confusion(truth, prediction, size, weights, slots)
    return LabelCounts(
        labels, _shaped(table, len(labels), slots), _shaped(cells, len(labels), slots)
    )


def _all_are_true(counts: LabelCounts) -> bool:
    return bool(counts.table[TRUE_ROWS].reshape(len(counts.labels), -1).any(axis=1).all())


def _named(tally: Any, names: list[Any]) -> Any:
    tally.labels = [names[code] for code in tally.labels]
    return tally.over(in_order(tally.labels))


def read_counts(truth: Any, prediction: Any, weights: Any, slots: Slots, counting: Counting) -> Any:
    """`LabelCounts`, or `RowPatterns` for multilabel input counted `by_row`."""
    pairs, names = counting.pairs, _NAMES
    truth, prediction = targets(truth, names[0]), targets(prediction, names[1])
    check_rows(names, truth, prediction, weights)
    if truth.ndim != 1 or prediction.ndim != 1:
        return _read_indicators(truth, prediction, weights, slots, counting)
    try:
        if type(truth) is not Coded and type(prediction) is not Coded:
            try:
                counts = _count(truth, prediction, None, weights, slots, pairs)
                dtype = truth.dtype
                # Labels look as the true ones do, unless some are only ever predicted.
                if dtype is not prediction.dtype and not _all_are_true(counts):
                    dtype = np.result_type(dtype, prediction.dtype)
                counts.labels = typed(counts.labels, dtype)
                return counts
            except _core.Fault as fault:
                if fault.args[1] == 2:
                    raise
        try:
            truth, prediction = coded(truth, names[0]), coded(prediction, names[1])
        except ValueError:
            check_same_targets(names, truth, prediction)
            raise
        dictionary = {name: code for code, name in enumerate(truth.names)}
        predicted = prediction.renamed(dictionary)
        return _named(
            _count(truth.codes, predicted, len(dictionary), weights, slots, pairs), list(dictionary)
        )
    except _core.Fault as fault:
        raise explain(fault, names, truth, prediction, weights) from None


def label_totals(labels: Labels, weights: Any, slots: Slots, name: str = "y_true") -> Tally:
    """The weight and the number of rows of each label."""
    try:
        if not isinstance(labels, Coded):
            try:
                found, table = _core.label_totals(labels, None, weights, slots)
                return Tally(typed(found, labels.dtype), _shaped(table, len(found), slots))
            except _core.Fault as fault:
                if fault.args[1] == 2:
                    raise
        labels = coded(labels, name)
        found, table = _core.label_totals(labels.codes, len(labels.names), weights, slots)
    except _core.Fault as fault:
        raise explain(fault, (name, name), labels, None, weights) from None
    return _named(Tally(found, _shaped(table, len(found), slots)), labels.names)


def row_totals(rows: int, weights: Any, slots: Slots) -> Array:
    """The weight and the number of rows in each slot."""
    return label_totals(np.broadcast_to(np.int8(0), rows), weights, slots).table[:, 0]


def check_columns(columns: Any, width: int) -> None:
    for column in columns:
        if column not in range(width):
            bound = "< 0" if isinstance(column, int) and column < 0 else f"> {width - 1}"
            raise ValueError(
                f"All labels must be in [0, n labels) for multilabel targets. Got {column} {bound}"
            )


def _select(indicator: Any, columns: list[int]) -> Any:
    if type(indicator) is not Ragged:
        return indicator[:, columns]
    renumbered = np.full(indicator.shape[1], -1)
    renumbered[columns] = np.arange(len(columns))
    items = renumbered[indicator.items]
    return Ragged(items[items >= 0], bounds_of(items >= 0)[indicator.bounds], len(columns))


def _on_indicators(kernel: Any, truth: Any, prediction: Any, names: Names, *more: Any) -> Array:
    numeric = all(
        type(side) is Ragged or (side.ndim == 2 and side.dtype in NUMERIC_DTYPES)
        for side in (truth, prediction)
    )
    if not numeric or truth.shape != prediction.shape or not truth.shape[1]:
        check_same_targets(names, truth, prediction)
    try:
        return kernel(indicator_lists(truth), indicator_lists(prediction), truth.shape[1], *more)
    except _core.Fault as fault:
        check_same_targets(names, truth, prediction)
        raise explain(fault, names, truth, prediction, more[0] if more else None) from None


def row_counts(truth: Any, prediction: Any, counting: Counting) -> Array:
    """For each row of two indicator matrices: how many labels are hits, true and predicted."""
    counts = _on_indicators(_core.multilabel_row_counts, truth, prediction, _NAMES)
    if counting.columns is None:
        return counts.reshape(-1, 3).T
    check_columns(counting.columns, truth.shape[1])
    columns = [int(column) for column in counting.columns]
    return row_counts(_select(truth, columns), _select(prediction, columns), Counting())


def _read_indicators(
    truth: Any, prediction: Any, weights: Any, slots: Slots, counting: Counting
) -> Tally:
    if counting.pairs:
        check_same_targets(_NAMES, truth, prediction)
        raise ValueError("multilabel-indicator is not supported")
    if counting.by_row:
        counts = row_counts(truth, prediction, counting)
        base = int(counts.max()) + 1
        packed: Any = np.ravel_multi_index(tuple(counts), (base,) * 3)
        totals = label_totals(packed, weights, slots)
        patterns = [(*divmod(code // base, base), code % base) for code in totals.labels]
        return RowPatterns(patterns, totals.table, width=truth.shape[1])
    counts = _on_indicators(_core.multilabel_counts, truth, prediction, _NAMES, weights, slots)
    width = truth.shape[1]
    counts = _shaped(counts, width, slots)
    table = np.empty((5, *counts.shape[1:]))
    table[:3], table[3:] = counts, row_totals(len(truth), weights, slots)[:, None]
    return LabelCounts(list(range(width)), table, width=width)
