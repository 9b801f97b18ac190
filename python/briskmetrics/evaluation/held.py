"""Rows kept between batches, for the metrics that no small summary can serve."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .. import _core
from .._types import Array, Slots
from ..inputs.forms import Coded, Numbers, Ragged, chunks_of, joined
from ..inputs.labels import in_order
from ..summaries.placement import Placement

# Chunks shorter than this cost more to track than to copy.
_SHORT_CHUNK = 1024


def _are_plain_numbers(names: list[Any]) -> bool:
    if not names or not isinstance(names[0], int | float):
        return False
    array = np.array(names)
    return array.dtype != object and array.tolist() == names


class Store:
    """Copies arrays into large slabs, which the system maps far more cheaply than small ones."""

    def __init__(self) -> None:
        self._free, self._total = np.empty(0, np.uint8), 0

    def copy(self, values: Array, dtype: Any = None) -> Array:
        dtype = values.dtype if dtype is None else np.dtype(dtype)
        size = values.size * dtype.itemsize
        if len(values) < _SHORT_CHUNK:
            return values.astype(dtype)
        if size > len(self._free):
            self._free = np.empty(max(size, min(4 * self._total, 64 << 20)), np.uint8)
        out = self._free[:size].view(dtype).reshape(values.shape)
        self._free, self._total = self._free[-(-size // 64) * 64 :], self._total + size
        np.copyto(out, values, "unsafe")
        return out

    def keep(self, values: Any, ends: tuple[Any, Any] | None = None) -> Any:
        """A copy that the caller cannot change. Whole numbers within `ends` are narrowed."""
        if type(values) is Ragged:
            return Ragged(self.keep(values.items), values.bounds.astype(np.int64), values.width)
        if type(values) is Coded:
            if _are_plain_numbers(values.names):
                return self.keep(np.asarray(values))
            return Coded(self.keep(values.codes, (0, len(values.names))), list(values.names))
        dtype = None
        if ends is not None and values.dtype.kind != "b" and -(2**31) <= ends[0] <= ends[1] < 2**31:
            dtype = np.min_scalar_type(min(int(ends[0]), -1 - int(ends[1]), -1))
        return joined([self.copy(chunk, dtype) for chunk in chunks_of(values)])


def _as_ragged(lists: Any, like: Ragged) -> Ragged:
    if type(lists) is Ragged:
        return lists
    cells = np.asarray(lists)
    if like.width is None:
        return Ragged(cells.reshape(-1), np.arange(len(cells) + 1) * cells.shape[1])
    raise ValueError("y_true must be sparse in every batch, or in none.")


def concatenated(first: Any, second: Any) -> Any:
    """Two columns end to end, sharing their memory."""
    if not len(first) or not len(second):
        return first if len(first) else second
    if type(first) is Ragged or type(second) is Ragged:
        first, second = _as_ragged(first, second), _as_ragged(second, first)
        if first.width == second.width:
            bounds = np.concatenate([first.bounds, second.bounds[1:] + first.bounds[-1]])
            return Ragged(concatenated(first.items, second.items), bounds, first.width)
    if first.shape[1:] != second.shape[1:]:
        raise ValueError("The number of columns in the labels or scores changed between batches.")
    if type(first) is Coded or type(second) is Coded:
        first, second = _as_coded(first), _as_coded(second)
        in_order([first.names[0], second.names[0]])
        dictionary = {name: code for code, name in enumerate(first.names)}
        return Coded(concatenated(first.codes, second.renamed(dictionary)), list(dictionary))
    left, right = chunks_of(first), chunks_of(second)
    if max(len(left[-1]), len(right[0])) < _SHORT_CHUNK and _join_exactly(left[-1], right[0]):
        return joined([*left[:-1], np.concatenate([left[-1], right[0]]), *right[1:]])
    return joined(left + right)


def _join_exactly(first: Array, second: Array) -> bool:
    """NumPy rounds 64-bit integers to floats beside floats or integers of the other sign."""
    wide = any(side.dtype.kind in "iu" and side.itemsize == 8 for side in (first, second))
    return not wide or np.result_type(first, second).kind != "f"


def _as_coded(values: Any) -> Coded:
    if type(values) is Coded:
        return values
    names, codes = np.unique(values, return_inverse=True)
    return Coded(codes, names.tolist())


@dataclass(frozen=True)
class Held:
    """Columns by name: "y_true", the models', and any of "weight", "slot" and "groups"."""

    columns: dict[str, Any]
    # The classes seen, if the rows are only waiting for one for each column of scores.
    classes: frozenset[Any] = frozenset()

    def __len__(self) -> int:
        return len(self.columns["y_true"])

    def slots(self, count: int | None) -> Slots:
        return None if count is None else (self.columns["slot"], count)

    def weights(self) -> Numbers:
        return (
            self.columns["weight"] if "weight" in self.columns else np.broadcast_to(1.0, len(self))
        )

    def kinds(self) -> dict[str, Any]:
        """What must stay the same between batches."""
        return {
            name: (
                type(column.names[0]) if type(column) is Coded else type(column) is Ragged,
                column.shape[1:],
            )
            for name, column in self.columns.items()
            if name != "weight"
        }

    def merged(self, other: Self, placement: Placement | None) -> "Held":
        mine, theirs = dict(self.columns), dict(other.columns)
        if ("weight" in mine) != ("weight" in theirs):
            mine["weight"], theirs["weight"] = self.weights(), other.weights()
        if placement is not None and (placement.places != np.arange(len(placement.places))).any():
            places = placement.places.astype(np.min_scalar_type(placement.count))
            theirs["slot"] = _core.looked_up(places, theirs["slot"])
        columns = {name: concatenated(column, theirs[name]) for name, column in mine.items()}
        return Held(columns, self.classes | other.classes)
