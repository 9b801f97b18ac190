"""A state from a saved tree, of which nothing is trusted."""

from typing import Any

import numpy as np

from .._inputs.forms import Coded, Ragged
from .._inputs.keys import checked_groups, restored_keys
from .._inputs.labels import in_order, is_label
from .._inputs.positive import GREATER
from .._metrics.registry import from_data
from .._statistics.class_scores import ClassSums, read_class_scores
from .._statistics.counts import read_counts
from .._statistics.ranked import read_groups
from .._statistics.sums import MAX, SUM, Sums
from .._statistics.terms import read_column_log_losses, read_lists, read_pointwise
from .batch import Batch
from .container import require
from .held import Held
from .parts import check_held, column_name, waiting_classes
from .plan import Layout, Need, Plan
from .saving import TALLIES
from .state import State


def _plain(values: Any) -> list[Any]:
    require(type(values) is list and all(map(is_label, values)), "a label is malformed")
    in_order(values)
    return values


def _values(values: Any) -> list[Any]:
    require(len(set(_plain(values))) == len(values), "a label is repeated")
    return values


def _labels(labels: Any) -> list[Any]:
    require(labels and _values(labels) == in_order(labels), "labels are absent or out of order")
    return labels


def _indices(indices: Any, limit: int) -> Any:
    require(indices.ndim == 1 and indices.dtype.kind in "iu", "an index column is malformed")
    require(
        not len(indices) or 0 <= indices.min() <= indices.max() < limit, "an index is out of range"
    )
    return indices


def _batch_of(held: Held, need: Need) -> Batch:
    """Held rows as the arguments of an update, to go through the same checks."""
    argument, model = need.source
    models = {"y_pred": None, "y_score": None, argument: {model: held.columns[column_name(need)]}}
    weights = held.columns.get("weight")
    return Batch(held.columns["y_true"], models["y_pred"], models["y_score"], weights, None, None)


def _expected_sums(need: Need, columns: int) -> tuple[str, int | None]:
    """The layout of a need's sums, and their number of outputs if only one is possible."""
    reader, options = need.request
    if reader is read_pointwise:
        return options.layout, None
    if reader is not read_class_scores:
        return SUM * (1 + (reader is read_lists)), None if reader is read_column_log_losses else 1
    if columns > 1:
        require(options.matrix, "a summary has too many columns")
        return SUM + MAX + SUM * (columns * options.class_weights), 1
    return SUM * 2 * bool(options.bins) + options.binary.layout, options.bins or 1


class Decoded:
    """A file's request. `state` needs the plan that follows from it."""

    def __init__(self, tree: dict[str, Any]) -> None:
        self._tree = tree
        self.metrics, self.threshold = list(map(from_data, tree["metrics"])), tree["threshold"]
        self.layout = None
        if "sources" in tree:
            sources = tuple((str(argument), str(model)) for argument, model in tree["sources"])
            self.layout = Layout(sources, tuple(map(str, tree["by"])))
            require(all(len(set(names)) == len(names) for names in self.layout), "a name repeats")

    def state(self, plan: Plan) -> State:
        tree, keys = self._tree, None
        rows = tree["rows"]
        if plan.layout.by:
            keys = restored_keys(plan.layout.by, tree["keys"])
            require(rows.shape == keys[0].shape and rows.dtype == np.int64, "groups are miscounted")
        require(
            (keys or type(rows) is int) and np.min(rows) > 0 and np.sum(rows, dtype=float) < 2**53,
            "a row count is impossible",
        )
        self._slots: tuple[int, ...] = () if keys is None else rows.shape
        self._rows = int(np.sum(rows))
        held = self._held(tree["held"], plan.held) if plan.held else None
        parts = [
            self._part(part, need, held)
            for part, need in zip(tree["parts"], plan.needs, strict=True)
        ]
        return State(keys, rows, bool(tree["weighted"]), parts, held)

    def _table(self, table: Any, *shape: int) -> Any:
        require(
            table.shape == (*shape, *self._slots) and table.dtype in (np.float64, np.int64),
            "a table has the wrong shape",
        )
        return table

    def _fields(self, fields: Any, count: int) -> Any:
        fields = self._table(fields.astype(np.float64), count)
        require(fields[0].sum() == self._rows, "a summary has the wrong number of rows")
        return fields if self._slots else fields.tolist()

    def _part(self, tree: dict[str, Any], need: Need, held: Held | None) -> Any:
        kind, reader = tree["kind"], need.request.reader
        if need.holds_rows and held is not None:
            require(kind == "classes", "a summary is of the wrong kind")
            return check_held(need, _batch_of(held, need))
        if reader is read_counts:
            return self._tally(tree, need)
        if reader is read_class_scores and kind == "rows":
            waiting = self._held(tree, [need])
            classes = waiting_classes(need, _batch_of(waiting, need))
            shape = waiting.columns[column_name(need)].shape
            require(waiting.columns["y_true"].ndim == 1, "waiting rows have no classes")
            require(len(classes) < shape[1], "waiting rows have all their classes")
            return Held(waiting.columns, classes)
        return self._sums(tree, need)

    def _tally(self, tree: dict[str, Any], need: Need) -> Any:
        kind, labels, width = tree["kind"], tree["labels"], tree["width"]
        counting = need.request.options
        require(type(width) is int and 0 <= width < 2**31, "a table has an impossible width")
        if kind == "decisions":
            fields, fits = 2 * max(width, 2), need.decision and 0 < len(labels) <= max(width, 2)
        elif kind == "row_patterns":
            labels = [(int(hits), int(true), int(predicted)) for hits, true, predicted in labels]
            fields, fits = (
                2,
                counting.by_row and all(0 <= min(p) <= max(p) <= width for p in labels),
            )
        elif width:
            fields, fits = 5, not counting.pairs and len(labels) == width
            fits = fits and labels == list(range(width))
        else:
            fields, fits = 5, need.decision is None
        require(fits and labels, "a table does not fit its metric")
        labels = labels if kind == "row_patterns" else _labels(labels)
        table = self._table(tree["table"].astype(np.float64), fields, len(labels))
        has_pairs = kind == "label_counts" and counting.pairs
        pairs = self._table(tree["pairs"], len(labels), len(labels)) if has_pairs else None
        for cells in (table, pairs)[: 1 + has_pairs]:
            require(not np.isnan(np.asarray(cells)).any(), "a count is NaN")
        return TALLIES[kind](labels, table, pairs, width)

    def _sums(self, tree: dict[str, Any], need: Need) -> Sums:
        of_classes, count = need.request.reader is read_class_scores, len(tree["fields"])
        kind = "class_sums" if of_classes else "sums"
        require(tree["kind"] == kind, "a summary is of the wrong kind")
        columns = tree["columns"] if of_classes else 1
        classes = _labels(tree["labels"]) if of_classes else [0]
        fits = len(classes) <= 2 if columns == 1 else len(classes) == columns
        require(type(columns) is int and fits, "the classes do not fit the columns of scores")
        layout, outputs = _expected_sums(need, columns)
        outputs = outputs or max(1, (count - 2) // len(layout))
        require(
            tree["layout"] == layout and count == 2 + outputs * len(layout),
            "a summary has the wrong layout",
        )
        fields = self._fields(tree["fields"], count)
        if not of_classes:
            return Sums(fields, layout)
        is_unsettled = len(classes) == 1 and need.request.options.pos_label is GREATER
        as_negative = self._fields(tree["as_negative"], count) if is_unsettled else None
        return ClassSums(fields, layout, classes, columns, as_negative)

    def _held(self, tree: dict[str, Any], needs: list[Need]) -> Held:
        columns = {str(name): self._column(column) for name, column in tree["columns"]}
        expected = {"y_true", *map(column_name, needs), *["slot"] * len(self._slots)}
        expected |= {"groups" for need in needs if need.request.reader is read_groups}
        require(columns.keys() - {"weight"} == expected, "held rows have the wrong columns")
        require(
            all(len(column) == self._rows and 0 not in column.shape for column in columns.values()),
            "held rows are miscounted",
        )
        for name in columns.keys() - {"y_true", "groups"}:
            require(
                type(columns[name]) is np.ndarray and (columns[name].ndim == 1 or ":" in name),
                "held rows are malformed",
            )
        if self._slots:
            _indices(columns["slot"], self._slots[0])
        if "groups" in columns:
            checked_groups(columns["groups"])
        return Held(columns)

    def _column(self, tree: Any) -> Any:
        if type(tree) is np.ndarray:
            require(tree.ndim in (1, 2), "held rows are malformed")
            return tree
        if "codes" in tree:
            return Coded(_indices(tree["codes"], len(tree["names"])), _values(tree["names"]))
        items = _indices(tree["items"], int(tree["width"]))
        bounds = _indices(tree["bounds"], len(items) + 1).astype(np.int64)
        require(
            bounds[0] == 0 and bounds[-1] == len(items) and (np.diff(bounds) >= 0).all(),
            "lists overlap",
        )
        rises = np.diff(items.astype(np.int64), prepend=-1, append=-1) > 0
        rises[bounds] = True
        require(rises.all(), "a row's labels repeat or are out of order")
        return Ragged(items, bounds, int(tree["width"]))
