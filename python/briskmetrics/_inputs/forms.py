"""The forms that data takes besides a plain NumPy array. Each can stand in for one."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._errors import InputError
from .._types import Array

NUMERIC_DTYPES = frozenset(np.dtype(code) for code in "?bBhHiIlLqQefd")


class Chunked:
    """Numeric arrays end to end. Kernels read them where they lie."""

    __slots__ = ("chunks", "ndim", "shape")

    def __init__(self, chunks: Sequence[Array]) -> None:
        self.chunks = tuple(chunks)
        self.shape = (sum(map(len, chunks)), *chunks[0].shape[1:])
        self.ndim = len(self.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.result_type(*{chunk.dtype for chunk in self.chunks})

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.concatenate(self.chunks, dtype=dtype)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, tuple) and isinstance(index[0], slice) and index[0] == slice(None):
            return Chunked([chunk[index] for chunk in self.chunks])
        return np.asarray(self)[index]


Numbers: TypeAlias = Array | Chunked


class Coded:
    """Labels as positions in `names`, which are distinct, in any order, and may go unused."""

    __slots__ = ("codes", "names")
    ndim = 1

    def __init__(self, codes: Numbers, names: list[Any]) -> None:
        self.codes, self.names = codes, names

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape

    def __len__(self) -> int:
        return len(self.codes)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.names, dtype)[np.asarray(self.codes)]

    def __getitem__(self, rows: Any) -> "Coded":
        return Coded(self.codes[rows], self.names)

    def renamed(self, codes_by_name: dict[Any, int]) -> Numbers:
        """The codes under another dictionary, which gains any names that it lacks."""
        lookup = [codes_by_name.setdefault(name, len(codes_by_name)) for name in self.names]
        if lookup == list(range(len(lookup))):
            return self.codes
        return _core.looked_up(np.array(lookup, np.min_scalar_type(len(codes_by_name))), self.codes)


class Ragged:
    """One list per row: row i is `items[bounds[i]:bounds[i + 1]]`.

    With a `width`, it is a sparse indicator matrix and the items are the columns that are set.
    """

    __slots__ = ("bounds", "items", "width")
    ndim = 2

    def __init__(self, items: Any, bounds: Array, width: int | None = None) -> None:
        self.items, self.bounds, self.width = items, bounds, width

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self), self.width or 0)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, rows: Array) -> "Ragged":
        starts, lengths = self.bounds[rows], np.diff(self.bounds)[rows]
        bounds = bounds_of(lengths)
        places = np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], lengths)
        return Ragged(self.items[places], bounds, self.width)

    def row_of(self, item: int) -> int:
        return int(np.searchsorted(self.bounds, item, side="right")) - 1


# Data as it is loaded, whichever library it came from.
Column: TypeAlias = Array | Chunked | Coded | Ragged


def bounds_of(lengths: Any) -> Array:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def chunks_of(values: Numbers) -> tuple[Array, ...]:
    return values.chunks if isinstance(values, Chunked) else (values,)


def joined(chunks: Sequence[Array]) -> Numbers:
    return chunks[0] if len(chunks) == 1 else Chunked(chunks)


def value_at(values: Numbers, row: int, column: int = 0) -> Any:
    for chunk in chunks_of(values):
        if row < len(chunk):
            return chunk[row] if chunk.ndim == 1 else chunk[row, column]
        row -= len(chunk)
    raise IndexError(row)


def refuse_missing(missing: Any, name: str, what: str = "a missing value (null or NaN)") -> None:
    """Raises at the first true entry of a mask, if it has one."""
    missing = np.atleast_1d(missing)
    if missing.any():
        place = np.unravel_index(missing.argmax(), missing.shape)
        raise InputError(f"Input {name} contains {what}", name, *map(int, place[:2]))


def ragged_from(load_items: Any, bounds: Array) -> Ragged:
    """A `Ragged` of `load_items()`, whose errors name the list rather than the item."""
    lists = Ragged(None, bounds)
    try:
        lists.items = load_items()
    except InputError as error:
        raise InputError(error.problem, error.argument, lists.row_of(error.row)) from None
    return lists
