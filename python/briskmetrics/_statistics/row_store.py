"""Rows kept between batches, for the statistics that no small summary can serve."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Self

import numpy as np

from .. import _core
from .._errors import require
from .._inputs.forms import Coded, Column, Ragged, joined
from .._inputs.placement import Placement
from .._inputs.scalars import restored_label
from .._inputs.store import SHORT_CHUNK, Store, by_halves, concatenated
from .._types import Array, Label
from .protocol import Columns, Saved, Tree, Unloaded


def _kind(column: Column) -> object:
    return type(column.names[0]) if isinstance(column, Coded) else type(column) is Ragged


def _ends(column: Column) -> tuple[int, int] | None:
    """Of a long column of wide integers, which is quicker to keep and to read when narrowed."""
    if type(column) is not np.ndarray or column.dtype != np.int64 or len(column) < 1 << 16:
        return None
    return int(column.min()), int(column.max())


class RowStore(NamedTuple):
    """Columns by name: "y_true", the models', and any of "weight", "slot" and "groups"."""

    columns: dict[str, Unloaded]

    @classmethod
    def of(
        cls, rows: Columns, models: dict[str, Column], classes: Sequence[Label], store: Store
    ) -> Self:
        """Copies of loaded columns. The `classes` of the truth, if it has any, make it smaller."""
        columns = {name: store.keep(column) for name, column in models.items()}
        ends = (classes[0], classes[-1]) if classes else None
        if ends is None and rows.groups is not None:
            ends = _ends(rows.truth)  # Grades.
        columns["y_true"] = store.keep(rows.truth, ends)
        if rows.weights is not None:
            columns["weight"] = store.keep(rows.weights)
        if rows.slots is not None:
            columns["slot"] = store.keep(rows.slots[0], (0, rows.slots[1]))
        if rows.groups is not None:
            columns["groups"] = store.keep(rows.groups, _ends(rows.groups))
        return cls(columns)

    def filled(self, known: Columns, model: str, slot_count: int | None) -> Columns:
        """One model's rows, with what is `known` of their classes."""
        columns = self.columns
        slots = None if slot_count is None else (columns["slot"], slot_count)
        weights, groups = columns.get("weight"), columns.get("groups")
        return Columns(columns["y_true"], columns[model], weights, slots, groups, *known[-2:])

    def covers(self, other: Self) -> bool:
        """Whether all is the same that must stay so between batches."""
        for name, mine in self.columns.items():
            theirs: Unloaded = other.columns.get(name, mine)
            is_plain = type(theirs) is np.ndarray and type(mine) is not Coded
            if is_plain and mine.ndim == 1 == theirs.ndim:
                continue
            if _kind(mine) != _kind(theirs) or mine.shape[1:] != theirs.shape[1:]:
                return False
        return True

    def merge(self, other: Self, placement: Placement | None) -> Self:
        mine, theirs = dict(self.columns), dict(other.columns)
        if ("weight" in mine) != ("weight" in theirs):
            for columns in (mine, theirs):
                columns.setdefault("weight", np.broadcast_to(1.0, len(columns["y_true"])))
        if placement is not None and (placement.places != np.arange(len(placement.places))).any():
            places = placement.places.astype(np.min_scalar_type(placement.count))
            theirs["slot"] = _core.looked_up(places, theirs["slot"])
        return type(self)({name: concatenated(each, theirs[name]) for name, each in mine.items()})

    @classmethod
    def total(cls, stores: Sequence[Self]) -> Self:
        """Many without slots. Plain columns of one type are joined in one step."""
        columns: dict[str, Column] = {}
        for name in dict.fromkeys(name for store in stores for name in store.columns):
            found = [store.columns.get(name) for store in stores]
            chunks = [chunk for chunk in found if type(chunk) is np.ndarray]
            if len(chunks) < len(found) or len({chunk.dtype for chunk in chunks}) > 1:
                return by_halves(lambda first, second: first.merge(second, None), stores)
            are_short = sum(map(len, chunks)) < SHORT_CHUNK * len(chunks)
            columns[name] = np.concatenate(chunks) if are_short else joined(chunks)
        return cls(columns)

    def to_state(self) -> Tree:
        return {"columns": [[name, _saved(column)] for name, column in self.columns.items()]}

    @classmethod
    def restored(cls, tree: Tree, saved: Saved, names: Collection[str]) -> Self:
        """`names` are those of the models' columns, and "groups" if it is needed."""
        columns = {str(name): _restored(column) for name, column in tree["columns"]}
        expected = {"y_true", *names, *["slot"] * len(saved.slots)}
        require(columns.keys() - {"weight"} == expected, "kept rows have the wrong columns")
        for name, column in columns.items():
            require(len(column) == saved.rows and 0 not in column.shape, "kept rows are miscounted")
            is_plain = type(column) is np.ndarray and (column.ndim == 1 or name in names)
            require(is_plain or name in ("y_true", "groups"), "kept rows are malformed")
        if saved.slots:
            _indices(np.asarray(columns["slot"]), saved.slots[0])
        return cls(columns)


def _saved(column: Column) -> Tree | Column:
    if isinstance(column, Ragged):
        return {"items": column.items, "bounds": column.bounds, "width": column.width}
    return {"codes": column.codes, "names": column.names} if isinstance(column, Coded) else column


def _indices(indices: Array, limit: int) -> Array:
    require(indices.ndim == 1 and indices.dtype.kind in "iu", "an index column is malformed")
    require(not len(indices) or 0 <= indices.min() <= indices.max() < limit, "a bad index")
    return indices


def _restored(tree: Tree | Array) -> Column:
    if isinstance(tree, np.ndarray):
        require(tree.ndim in (1, 2), "kept rows are malformed")
        return tree
    if "codes" in tree:
        names = Saved.labels(list(map(restored_label, tree["names"])), ordered=False)
        return Coded(_indices(tree["codes"], len(names)), names)
    items = _indices(tree["items"], int(tree["width"]))
    bounds = _indices(tree["bounds"], len(items) + 1).astype(np.int64)
    is_whole = bounds[0] == 0 and bounds[-1] == len(items)
    require(is_whole and (np.diff(bounds) >= 0).all(), "lists overlap")
    rises = np.diff(items.astype(np.int64), prepend=-1, append=-1) > 0
    rises[bounds] = True
    require(rises.all(), "a row's labels repeat or are out of order")
    return Ragged(items, bounds, int(tree["width"]))
