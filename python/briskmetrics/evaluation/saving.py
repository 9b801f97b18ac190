"""An evaluator's state as a tree of plain data, and back with every size checked."""

import contextlib
import datetime
from typing import Any

import numpy as np

from ..catalog import Metric, described
from ..inputs.forms import Coded, Ragged
from ..inputs.labels import in_order
from ..inputs.numbers import check_values
from ..summaries.class_scores import ClassSums, read_class_scores
from ..summaries.counts import LabelCounts, RowPatterns, read_counts
from ..summaries.ranked import read_groups
from ..summaries.sums import MAX, SPREAD, SUM, Sums
from .container import pack, require, unpack
from .decisions import Decisions
from .held import Held
from .keys import grouped
from .parts import Classes, column_name
from .plan import Layout, Need, Plan
from .results import result_of
from .state import State

_TALLIES = {"label_counts": LabelCounts, "row_patterns": RowPatterns, "decisions": Decisions}


def encode(
    metrics: list[Metric], threshold: float | None, snapshot: tuple[Plan, State] | None
) -> list[Any]:
    tree: dict[str, Any] = {
        "metrics": [each.description() for each in metrics],
        "threshold": threshold,
    }
    if snapshot is not None:
        plan, state = snapshot
        keys = state.keys and [key.tolist() if key.dtype == object else key for key in state.keys]
        tree |= {
            "sources": plan.layout.sources,
            "by": plan.layout.by,
            "keys": keys,
            "rows": state.rows,
            "weighted": state.weighted,
        }
        tree |= {
            "parts": list(map(_part_tree, state.parts)),
            "held": None if state.held is None else _part_tree(state.held),
        }
    return pack(tree)


def _column_tree(column: Any) -> Any:
    if type(column) is Ragged:
        return {"items": column.items, "bounds": column.bounds, "width": column.width}
    return {"codes": column.codes, "names": column.names} if type(column) is Coded else column


def _part_tree(part: Any) -> dict[str, Any]:
    if type(part) is Held:
        return {
            "kind": "rows",
            "columns": [[name, _column_tree(column)] for name, column in part.columns.items()],
        }
    if type(part) is Classes:
        return {"kind": "classes", "labels": part.labels, "columns": part.columns}
    if not isinstance(part, Sums):
        kind = next(kind for kind, tally in _TALLIES.items() if type(part) is tally)
        return {
            "kind": kind,
            "labels": part.labels,
            "table": part.table,
            "pairs": part.pairs,
            "width": part.width,
        }
    tree = {"kind": "sums", "fields": np.asarray(part.fields), "layout": part.layout}
    if isinstance(part, ClassSums):
        as_negative = None if part.as_negative is None else np.asarray(part.as_negative)
        tree |= {
            "kind": "class_sums",
            "labels": part.classes,
            "columns": part.columns,
            "as_negative": as_negative,
        }
    return tree


def _values(values: Any) -> list[Any]:
    allowed = str | int | float | bytes | datetime.date
    require(
        type(values) is list and all(isinstance(value, allowed) for value in values),
        "a label is malformed",
    )
    require(len(set(values)) == len(in_order(values)), "a label is repeated")
    return values


def _labels(labels: Any) -> list[Any]:
    require(_values(labels) == in_order(labels), "labels are out of order")
    return labels


def _indices(indices: Any, limit: int) -> Any:
    require(indices.ndim == 1 and indices.dtype.kind in "iu", "an index column is malformed")
    require(
        not len(indices) or 0 <= indices.min() <= indices.max() < limit, "an index is out of range"
    )
    return indices


class Decoded:
    """A file's request. `state` needs the plan that follows from it."""

    def __init__(self, tree: dict[str, Any]) -> None:
        self._tree = tree
        self.metrics, self.threshold = list(map(described, tree["metrics"])), tree["threshold"]
        self.layout = None
        if "sources" in tree:
            sources = tuple((str(argument), str(model)) for argument, model in tree["sources"])
            self.layout = Layout(sources, tuple(map(str, tree["by"])))

    def state(self, plan: Plan) -> State:
        tree, keys = self._tree, None
        rows = tree["rows"]
        if plan.layout.by:
            columns = [
                np.fromiter(key, object) if type(key) is list else key for key in tree["keys"]
            ]
            slots, keys = grouped(dict(zip(plan.layout.by, columns, strict=True)))
            require(
                rows.shape == slots.shape == keys[0].shape and rows.dtype == np.int64,
                "the groups are malformed",
            )
        require(
            (keys or type(rows) is int) and 0 < np.min(rows) <= np.max(rows) < 2**62,
            "a row count is impossible",
        )
        self._slots: tuple[int, ...] = () if keys is None else rows.shape
        self._rows = int(np.sum(rows))
        parts = [
            self._part(part, need) for part, need in zip(tree["parts"], plan.needs, strict=True)
        ]
        held = self._held(tree["held"], plan.held) if plan.held else None
        state = State(keys, rows, bool(tree["weighted"]), parts, held)
        for entry in plan.entries:
            part = parts[plan.needs.index(entry.need)]
            # A formula that trips over its summary shows a wrong layout. It may refuse, as when
            # a class is still to come.
            if isinstance(part, Sums | LabelCounts | RowPatterns):
                with contextlib.suppress(ValueError):
                    result_of(entry.model, entry.metric, part, state.slot_count)
        return state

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

    def _part(self, tree: dict[str, Any], need: Need) -> Any:
        kind, reader = tree["kind"], need.request.reader
        expected = (
            ["decisions"] if need.decision
            else ["classes"] if need.holds_rows
            else ["label_counts", "row_patterns"][: 1 + need.request.options.by_row] if reader is read_counts
            else ["class_sums", "rows"] if reader is read_class_scores
            else ["sums"]
        )  # fmt: skip
        require(kind in expected, "a summary is of the wrong kind")
        if kind == "rows":
            held = self._held(tree, [need])
            require(held.columns[column_name(need)].ndim == 2, "waiting rows have no class columns")
            return held
        if kind == "classes":
            return Classes(_labels(tree["labels"]), int(tree["columns"])).checked()
        return self._tally(tree, need) if kind in _TALLIES else self._sums(tree, need)

    def _tally(self, tree: dict[str, Any], need: Need) -> Any:
        kind, labels, width = tree["kind"], tree["labels"], int(tree["width"])
        labels = (
            [(int(a), int(b), int(c)) for a, b, c in labels]
            if kind == "row_patterns"
            else _labels(labels)
        )
        fields = {"label_counts": 5, "row_patterns": 2, "decisions": 2 * max(width, 2)}[kind]
        require(labels and width >= 0, "a table is empty")
        table = self._table(tree["table"].astype(np.float64), fields, len(labels))
        check_values(table.reshape(-1), "a table")
        has_pairs = kind == "label_counts" and need.request.options.pairs
        return _TALLIES[kind](
            labels,
            table,
            self._table(tree["pairs"], len(labels), len(labels)) if has_pairs else None,
            width,
        )

    def _sums(self, tree: dict[str, Any], need: Need) -> Sums:
        layout, count = tree["layout"], len(tree["fields"])
        require(
            layout == getattr(need.request.options, "layout", layout),
            "a summary has the wrong layout",
        )
        well_formed = layout and not layout.replace(SPREAD, "").strip(SUM + MAX)
        require(
            well_formed and count > 2 and (count - 2) % len(layout) == 0,
            "a summary has the wrong layout",
        )
        fields = self._fields(tree["fields"], count)
        if tree["kind"] == "sums":
            return Sums(fields, layout)
        as_negative = (
            None if tree["as_negative"] is None else self._fields(tree["as_negative"], count)
        )
        require(tree["labels"], "a summary has no classes")
        return ClassSums(fields, layout, _labels(tree["labels"]), int(tree["columns"]), as_negative)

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
            check_values(columns[name], name)
        if self._slots:
            _indices(columns["slot"], self._slots[0])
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
        return Ragged(items, bounds, int(tree["width"]))


def decode(data: bytes) -> Decoded:
    return Decoded(unpack(data))
