"""Copies of columns that outlive their batch, and their joining end to end."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._types import Array, Label
from .forms import Coded, Column, Numbers, Ragged, chunks_of, exact_array, joined
from .loading import EXACT_FLOATS
from .scalars import check_one_kind, coded_objects, example
from .times import has_zone

# Chunks shorter than this cost more to track than to copy.
SHORT_CHUNK = 1024
_SLAB_BYTES = 64 << 20


def _are_plain_numbers(names: list[Label]) -> bool:
    return bool(names) and isinstance(names[0], int | float) and exact_array(names).dtype != object


class Store:
    """Copies arrays into large slabs, which the system maps far more cheaply than small ones."""

    def __init__(self) -> None:
        # For each dtype: the current slab, how much of it is used, and the size of all so far.
        self._slabs: dict[np.dtype, tuple[Array, int, int]] = {}

    def copy(self, values: Array, dtype: np.dtype) -> Array:
        if len(values) < SHORT_CHUNK:
            return values.astype(dtype)
        slab, used, total = self._slabs.get(dtype) or (np.empty(0, dtype), 0, 0)
        if (end := used + values.size) > len(slab):
            used, end = 0, values.size
            slab = np.empty(max(end, min(4 * total, _SLAB_BYTES // slab.itemsize)), dtype)
        self._slabs[dtype] = slab, end, total + end - used
        out = slab[used:end] if values.ndim == 1 else slab[used:end].reshape(values.shape)
        out[...] = values
        return out

    def keep(self, values: Any, ends: tuple[Any, Any] | None = None) -> Any:
        """A copy that the caller cannot change. Whole numbers within `ends` are narrowed."""
        if type(values) is Ragged:
            grades = None if values.grades is None else self.keep(values.grades)
            bounds = values.bounds.astype(np.int64)
            return Ragged(self.keep(values.items), bounds, values.width, grades)
        if type(values) is Coded:
            if _are_plain_numbers(values.names):
                return self.keep(np.asarray(values))
            return Coded(self.keep(values.codes, (0, len(values.names))), list(values.names))
        dtype = None if ends is None or values.dtype.kind == "b" else _narrowest(*ends)
        if type(values) is np.ndarray:
            return self.copy(values, dtype or values.dtype)
        return joined([self.copy(chunk, dtype or chunk.dtype) for chunk in chunks_of(values)])


@functools.lru_cache(maxsize=64)
def _narrowest(low: float, high: float) -> np.dtype | None:
    fits = -(2**31) <= low <= high < 2**31
    return np.min_scalar_type(min(int(low), -1 - int(high), -1)) if fits else None


def _as_ragged(lists: Column, like: Ragged) -> Ragged:
    if type(lists) is Ragged:
        return lists
    if like.width is None:
        return Ragged.of_matrix(np.asarray(lists))
    raise ValueError("y_true must be sparse in every batch, or in none.")


def _grades_of_both(first: Ragged, second: Ragged) -> Numbers | None:
    if first.grades is None and second.grades is None:
        return None
    sides = [np.ones(len(s.items)) if s.grades is None else s.grades for s in (first, second)]
    return joined([chunk for grades in sides for chunk in chunks_of(grades)])


def concatenated(first: Any, second: Any) -> Any:
    """Two columns end to end, sharing their memory."""
    if not len(first) or not len(second):
        return first if len(first) else second
    if type(first) is Ragged or type(second) is Ragged:
        first, second = _as_ragged(first, second), _as_ragged(second, first)
        if first.width == second.width:
            bounds = np.concatenate([first.bounds, second.bounds[1:] + first.bounds[-1]])
            items = concatenated(first.items, second.items)
            return Ragged(items, bounds, first.width, _grades_of_both(first, second))
    if first.shape[1:] != second.shape[1:]:
        raise ValueError("The number of columns in the labels or scores changed between batches.")
    if type(first) is Coded or type(second) is Coded:
        return _coded_together(_as_coded(first), _as_coded(second))
    left, right = chunks_of(first), chunks_of(second)
    dtypes = {chunk.dtype for chunk in left + right}
    is_mixed = len(dtypes) > 1 and np.result_type(*dtypes).kind == "f"
    if is_mixed and any(map(_exceeds_floats, left + right)):
        # NumPy would round them to floats beside floats, or integers of the other sign.
        for dtype in (np.int64, np.uint64):
            if all(_fits(chunk, np.iinfo(dtype)) for chunk in left + right):
                return joined([chunk.astype(dtype, copy=False) for chunk in left + right])
        if first.ndim == 1:
            return _coded_together(_as_coded(first), _as_coded(second))
    elif max(len(left[-1]), len(right[0])) < SHORT_CHUNK:
        return joined([*left[:-1], np.concatenate([left[-1], right[0]]), *right[1:]])
    return joined(left + right)


def _coded_together(first: Coded, second: Coded) -> Coded:
    check_one_kind(examples := example(first.names) + example(second.names))
    if any(map(has_zone, examples)):  # One instant may come in two zones.
        names = coded_objects(first.names + second.names)
        second = Coded(second.codes, names.tolist()[len(first.names) :])
    dictionary = {name: code for code, name in enumerate(first.names)}
    return Coded(concatenated(first.codes, second.renamed(dictionary)), list(dictionary))


def _exceeds_floats(chunk: Array) -> bool:
    is_wide = chunk.dtype.kind in "iu" and chunk.itemsize == 8 and chunk.size > 0
    return is_wide and max(int(chunk.max()), -int(chunk.min())) > EXACT_FLOATS


def exactly_ordered(scores: Numbers) -> Numbers:
    """The scores, or their ranks if they are integers that floats would not tell apart."""
    if not any(map(_exceeds_floats, chunks_of(scores))):
        return scores
    return np.unique(scores, return_inverse=True)[1].reshape(scores.shape)


def _fits(chunk: Array, limits: "np.iinfo[np.integer]") -> bool:
    low, high = chunk.min(initial=0).item(), chunk.max(initial=0).item()
    is_whole = chunk.dtype.kind != "f" or (chunk == np.floor(chunk)).all()
    return bool(is_whole and limits.min <= low and high <= limits.max)


def by_halves[T](join: Callable[[T, T], T], pieces: Sequence[T]) -> T:
    """Joins halves, because joining lists or dictionaries one by one would be quadratic."""
    half = len(pieces) // 2
    if not half:
        return pieces[0]
    return join(by_halves(join, pieces[:half]), by_halves(join, pieces[half:]))


def _as_coded(values: Numbers | Coded) -> Coded:
    if isinstance(values, Coded):
        return values
    names, codes = np.unique(values, return_inverse=True)
    return Coded(codes, names.tolist())
