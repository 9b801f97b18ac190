"""Counts of labels, of pairs of labels, and of the rows of indicator matrices."""

from collections.abc import Callable, Sequence
from typing import Self, cast

import numpy as np

from .. import _core
from .._errors import check_table_size, require
from .._inputs.forms import NUMERIC_DTYPES, Coded, Column, Numbers, Ragged, bounds_of
from .._inputs.labels import (
    Labels,
    check_same_targets,
    coded,
    in_order,
    indicator_lists,
    targets,
    typed,
)
from .._inputs.numbers import are_ready, check_rows, explain
from .._inputs.placement import Placement, aligned
from .._types import Array, Label, Slots, Value
from .cell_draws import drawn_cells
from .protocol import Columns, Draws, Replicates, Saved, Statistic, Summary, Tree
from .regrouping import summed, summed_without_each

_NAMES = ("y_true", "y_pred")
HITS, ACTUAL, PREDICTED, TRUE_ROWS, PREDICTED_ROWS = range(5)


class Tally(Summary):
    """`table` is [field, label, slot] over sorted `classes`; `pairs` is [label, label, slot].

    `width` is the number of columns of a multilabel input, and otherwise 0.
    """

    __slots__ = ("_table", "classes", "pairs", "width")
    classes: list[Label]
    kind = ""

    def __init__(
        self, classes: list[Label], table: Value, pairs: Array | None = None, width: int = 0
    ) -> None:
        # A tiny table arrives as a flat list, and stays one until an array is needed.
        self.classes, self._table, self.pairs, self.width = classes, table, pairs, width

    @property
    def table(self) -> Array:
        if type(self._table) is list:
            self._table = np.array(self._table).reshape(-1, len(self.classes))
        return self._table

    @property
    def cells(self) -> float:
        return len(self.classes) ** (1 if self.pairs is None else 2)

    def of_label(self, place: int) -> Value:
        """Every field of one label."""
        if type(self._table) is list:
            return self._table[place :: len(self.classes)]
        return self._table[:, place].tolist() if self._table.ndim == 2 else self._table[:, place]

    def over(self, labels: list[Label]) -> Self:
        """The same counts for other labels, in their order, with zeros for unknown ones."""
        if labels == self.classes:
            return self
        in_order([self.classes[0], *labels[:1], *labels[-1:]])
        known = {label: place for place, label in enumerate(self.classes)}
        places = np.array([known.get(label, -1) for label in labels], np.intp)
        table, pairs = self.table.take(places, axis=1), self.pairs
        table[:, places < 0] = 0
        if pairs is not None:
            check_table_size(len(labels), len(labels), *pairs.shape[2:])
            pairs = pairs[places[:, None], places]
            pairs[places < 0] = pairs[:, places < 0] = 0
        return type(self)(labels, table, pairs, self.width)

    def merge(self, other: Self, placement: Placement | None) -> Self:
        if self.width != other.width or type(self) is not type(other):
            raise ValueError(
                "The number of columns in the labels or scores changed between batches."
            )
        labels = self.classes
        labels = labels if labels == other.classes else in_order({*labels, *other.classes})
        left, right = self.over(labels), other.over(labels)
        table = np.add(*aligned(left.table, right.table, placement))
        pairs = None if left.pairs is None else np.add(*aligned(left.pairs, right.pairs, placement))
        return type(self)(labels, table, pairs, self.width)

    @classmethod
    def total(cls, summaries: Sequence[Self]) -> Self:
        first = summaries[0]
        if any(each.classes != first.classes for each in summaries):
            labels = in_order({label for each in summaries for label in each.classes})
            summaries = [each.over(labels) for each in summaries]
        elif all(type(each._table) is list for each in summaries) and first.pairs is None:
            return cls(first.classes, np.sum([each._table for each in summaries], 0).tolist())
        table = np.sum([each.table for each in summaries], axis=0)
        pairs = [each.pairs for each in summaries if each.pairs is not None]
        return cls(summaries[0].classes, table, np.sum(pairs, 0) if pairs else None, first.width)

    def _mapped(self, change: Callable[[Array], Array]) -> Self:
        pairs = None if self.pairs is None else change(self.pairs)
        return type(self)(self.classes, change(self.table), pairs, self.width)

    def pool(self) -> Self:
        return self._mapped(lambda table: table.sum(axis=-1))

    def take(self, slots: Array) -> Self:
        return self._mapped(lambda table: table[..., slots])

    def regroup(self, targets: Array, count: int) -> Self:
        return self._mapped(lambda table: summed(table, targets, count))

    def without_each(self, targets: Array, count: int) -> Self:
        return self._mapped(lambda table: summed_without_each(table, targets, count))

    def to_state(self) -> Tree:
        tables = {"table": self.table, "pairs": self.pairs}
        return {"kind": self.kind, "labels": self.classes, "width": self.width} | tables

    @classmethod
    def restored(
        cls, tree: Tree, saved: Saved, labels: list[Label], fields: int, pairs: bool = False
    ) -> Self:
        width, count = tree["width"], len(labels)
        require(type(width) is int and 0 <= width < 2**31, "a table has an impossible width")
        require(tree["kind"] == cls.kind and labels, "a table does not fit its metric")
        table = saved.table(tree["table"].astype(np.float64), fields, count)
        cells = saved.table(tree["pairs"], count, count) if pairs else None
        require(
            not np.isnan(table).any() and not np.isnan(0 if cells is None else cells).any(),
            "a count is NaN",
        )
        return cls(labels, table, cells, width)


class LabelCounts(Tally):
    """Weights of hits, true and predicted labels, then the rows with each true and predicted one.

    For multilabel input the last two fields are the weight and the number of all rows instead.
    """

    __slots__ = ()
    kind = "label_counts"

    @property
    def weight(self) -> Value:
        return self.table[TRUE_ROWS, 0] if self.width else self.sum(ACTUAL)

    def sum(self, field: int) -> Value:
        if type(self._table) is list:
            return sum(self._table[field * len(self.classes) : (field + 1) * len(self.classes)])
        return np.add.reduce(self._table[field])

    def exactly_right(self) -> Value:
        """The weight of the rows without a mistake."""
        return self.sum(HITS)

    def present(self) -> Array | None:
        """Which labels occur in each slot, or None without slots, where all do."""
        if self.table.ndim == 2 or self.width:
            return None
        return self.table[TRUE_ROWS] + self.table[PREDICTED_ROWS] > 0


class RowPatterns(LabelCounts):
    """Weight and rows of multilabel rows that are alike: labels are (hits, true, predicted)."""

    __slots__ = ()
    kind = "row_patterns"

    @property
    def weight(self) -> Value:
        return self.table[0].sum(axis=0)

    def exactly_right(self) -> Value:
        hits, true, predicted = np.array(self.classes).T
        return np.add.reduce(self.table[0][(hits == true) & (hits == predicted)])


def _shaped(table: Value, labels: int, slots: Slots) -> Value:
    if type(table) is list:
        return table
    return table.reshape(-1, labels) if slots is None else table.reshape(-1, labels, slots[1])


def _count(
    truth: Numbers, prediction: Numbers, size: int | None, columns: Columns, pairs: bool
) -> LabelCounts:
    weights, slots = columns.weights, columns.slots
    if not pairs:
        labels, table = _core.class_counts(truth, prediction, size, weights, slots)
        return LabelCounts([*labels], _shaped(table, len(labels), slots))
    (labels, table), cells = _core.confusion(truth, prediction, size, weights, slots)
    return LabelCounts(
        [*labels], _shaped(table, len(labels), slots), _shaped(cells, len(labels), slots)
    )


def _all_are_true(counts: LabelCounts) -> bool:
    return bool(counts.table[TRUE_ROWS].reshape(len(counts.classes), -1).any(axis=1).all())


def _named[T: Tally](tally: T, names: list[Label]) -> T:
    tally.classes = [names[code] for code in cast("list[int]", tally.classes)]
    return tally.over(in_order(tally.classes))


def label_totals(
    labels: Labels, weights: Numbers | None, slots: Slots, name: str = "y_true"
) -> Tally:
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
    return _named(Tally([*found], _shaped(table, len(found), slots)), labels.names)


def row_totals(rows: int, weights: Numbers | None, slots: Slots) -> Array:
    """The weight and the number of rows in each slot."""
    return label_totals(np.broadcast_to(np.int8(0), rows), weights, slots).table[:, 0]


def check_columns(columns: Sequence[Label], width: int) -> None:
    for column in columns:
        if column not in range(width):
            bound = "< 0" if isinstance(column, int) and column < 0 else f"> {width - 1}"
            raise ValueError(
                f"All labels must be in [0, n labels) for multilabel targets. Got {column} {bound}"
            )


def _select(indicator: Column, columns: list[int]) -> Column:
    if not isinstance(indicator, Ragged):
        return np.asarray(indicator)[:, columns]
    renumbered = np.full(indicator.shape[1], -1)
    renumbered[columns] = np.arange(len(columns))
    items = renumbered[indicator.items]
    return Ragged(items[items >= 0], bounds_of(items >= 0)[indicator.bounds], len(columns))


def _on_indicators(
    kernel: Callable[..., Array], truth: Column, prediction: Column, *rows: Numbers | Slots
) -> Array:
    numeric = all(
        isinstance(side, Ragged) or (side.ndim == 2 and getattr(side, "dtype", 0) in NUMERIC_DTYPES)
        for side in (truth, prediction)
    )
    if not numeric or truth.shape != prediction.shape or not truth.shape[1]:
        check_same_targets(_NAMES, truth, prediction)
    try:
        return kernel(indicator_lists(truth), indicator_lists(prediction), truth.shape[1], *rows)
    except _core.Fault as fault:
        check_same_targets(_NAMES, truth, prediction)
        raise explain(fault, _NAMES, truth, prediction, rows[0] if rows else None) from None


def row_counts(truth: Column, prediction: Column, only: Sequence[Label] | None = None) -> Array:
    """For each row of two indicator matrices: how many labels are hits, true and predicted."""
    counts = _on_indicators(_core.multilabel_row_counts, truth, prediction)
    if only is None:
        return counts.reshape(-1, 3).T
    check_columns(only, truth.shape[1])
    columns = [int(column) for column in cast("list[int]", only)]
    return row_counts(_select(truth, columns), _select(prediction, columns))


class Counts(Statistic[LabelCounts]):
    """The counts of each label and, with `pairs`, of each true and predicted pair."""

    def __init__(self, pairs: bool) -> None:
        self.pairs, self.key = pairs, ("counts", pairs)

    def read(self, columns: Columns) -> LabelCounts:
        truth, prediction = columns.truth, columns.prediction
        if not are_ready(truth, prediction, columns.weights):
            truth, prediction = targets(truth, "y_true"), targets(prediction, "y_pred")
            check_rows(_NAMES, truth, prediction, columns.weights)
            if truth.ndim != 1 or prediction.ndim != 1:
                return self.read_indicators(truth, prediction, columns)
        try:
            if type(truth) is not Coded and type(prediction) is not Coded:
                try:
                    counts, dtype = (
                        _count(truth, prediction, None, columns, self.pairs),
                        truth.dtype,
                    )
                    # Labels look as the true ones do, unless some are only ever predicted.
                    if dtype is not prediction.dtype and not _all_are_true(counts):
                        dtype = np.result_type(dtype, prediction.dtype)
                    counts.classes = typed(cast("list[int]", counts.classes), dtype)
                    return counts
                except _core.Fault as fault:
                    if fault.args[1] == 2:
                        raise
            try:
                truth, prediction = coded(truth, "y_true"), coded(prediction, "y_pred")
            except ValueError:
                check_same_targets(_NAMES, truth, prediction)
                raise
            codes = {name: code for code, name in enumerate(truth.names)}
            predicted = prediction.renamed(codes)
            return _named(_count(truth.codes, predicted, len(codes), columns, self.pairs), [*codes])
        except _core.Fault as fault:
            raise explain(fault, _NAMES, truth, prediction, columns.weights) from None

    def read_counted(self, columns: Columns, rows: Array) -> LabelCounts:
        counts = of_rows = self.read(columns._replace(weights=rows))
        if columns.weights is not None:
            counts = self.read(columns)
        elif counts.pairs is not None:
            counts.pairs = counts.pairs.astype(np.int64)
        counts.table[[TRUE_ROWS, PREDICTED_ROWS]] = of_rows.table[[ACTUAL, PREDICTED]]
        return counts

    def read_indicators(self, truth: Column, prediction: Column, columns: Columns) -> LabelCounts:
        if self.pairs:
            check_same_targets(_NAMES, truth, prediction)
            raise ValueError("multilabel-indicator is not supported")
        weights, slots = columns.weights, columns.slots
        counts = _on_indicators(_core.multilabel_counts, truth, prediction, weights, slots)
        counts = _shaped(counts, width := truth.shape[1], slots)
        table = np.empty((5, *counts.shape[1:]))
        table[:3], table[3:] = counts, row_totals(len(truth), weights, slots)[:, None]
        return LabelCounts(list(range(width)), table, width=width)

    def restore(self, tree: Tree, saved: Saved) -> Summary:
        labels, width = saved.labels(tree["labels"]), tree["width"]
        is_fit = not width or (
            not self.pairs and len(labels) == width and labels == [*range(width)]
        )
        require(is_fit, "a table does not fit its metric")
        return LabelCounts.restored(tree, saved, labels, 5, self.pairs)

    def resample(
        self, models: Sequence[Columns], observed: LabelCounts, draws: Draws
    ) -> Replicates | None:
        """Rows with the same labels are one cell, and a replicate is a weight for each cell."""
        if observed.width:
            return None
        cells, draw = drawn_cells(models, len(observed.classes), PAIRS.read, draws)
        labels = [self.read(Columns(cells[0], predicted)).classes for predicted in cells[1:]]

        def of(block: range) -> list[LabelCounts]:
            weights, drawn = draw(block)
            slots, kept = np.nonzero(drawn)
            truth, rows = cells[0][kept], (weights[drawn], (slots, len(block)))
            return [
                self.read(Columns(truth, predicted[kept], *rows)).over(own)
                for predicted, own in zip(cells[1:], labels, strict=True)
            ]

        most = max(map(len, labels))
        return Replicates(of, len(cells[0]) + 5 * most + most**2 * self.pairs, is_joint=True)


PER_LABEL, PAIRS = Counts(pairs=False), Counts(pairs=True)


class RowCounts(Counts):
    """As `Counts`, but multilabel rows are counted by their pattern over `only` these labels."""

    def __init__(self, only: tuple[Label, ...] | None) -> None:
        self.pairs, self.only, self.key = False, only, ("row_counts", only)

    def read_indicators(self, truth: Column, prediction: Column, columns: Columns) -> LabelCounts:
        counts = row_counts(truth, prediction, self.only)
        shape = (int(counts.max()) + 1,) * 3
        packed = np.asarray(np.ravel_multi_index(tuple(counts), shape))
        totals = label_totals(packed, columns.weights, columns.slots)
        patterns = np.transpose(np.unravel_index(np.array(totals.classes), shape)).tolist()
        return RowPatterns(list(map(tuple, patterns)), totals.table, width=truth.shape[1])

    def restore(self, tree: Tree, saved: Saved) -> Summary:
        if not tree["width"]:
            return super().restore(tree, saved)
        patterns = [(int(hits), int(true), int(given)) for hits, true, given in tree["labels"]]
        require(all(0 <= min(p) <= max(p) <= tree["width"] for p in patterns), "a bad pattern")
        return RowPatterns.restored(tree, saved, [*patterns], 2)
