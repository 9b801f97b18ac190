"""The forms that data takes besides a plain NumPy array. Each can stand in for one."""

import contextlib
import itertools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .. import _core
from .._errors import InputError
from .._types import Array, Data, Label

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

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

    def __array__(self, dtype: "DTypeLike | None" = None, copy: bool | None = None) -> Array:
        return np.concatenate(self.chunks, dtype=dtype)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, tuple) and isinstance(index[0], slice) and index[0] == slice(None):
            return Chunked([chunk[index] for chunk in self.chunks])
        if type(index) is np.ndarray and index.dtype.kind == "i" and _are_rising(index, len(self)):
            starts = bounds_of(list(map(len, self.chunks)))
            own = np.split(index, np.searchsorted(index, starts[1:-1]))
            parts = zip(self.chunks, own, starts, strict=False)
            return np.concatenate([chunk[rows - start] for chunk, rows, start in parts])
        return np.asarray(self)[index]

    def tolist(self) -> list[Any]:
        return [value for chunk in self.chunks for value in chunk.tolist()]


def _are_rising(rows: Array, count: int) -> bool:
    """Whether these are a few rows in order, which are quicker to pick than all are to join."""
    is_few = rows.ndim == 1 and 0 < 4 * len(rows) < count
    return is_few and bool(rows[0] >= 0 and (rows[:-1] <= rows[1:]).all())


type Numbers = Array | Chunked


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

    def __array__(self, dtype: "DTypeLike | None" = None, copy: bool | None = None) -> Array:
        is_text = all(isinstance(name, str) for name in self.names[:1])
        names = np.array(self.names) if is_text else exact_array(self.names)
        return np.asarray(names, dtype)[np.asarray(self.codes)]

    def tolist(self) -> list[Label]:
        return [self.names[code] for code in self.codes.tolist()]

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
    `grades` has a number for each item, such as its count. Without them, all have grade 1.
    """

    __slots__ = ("bounds", "grades", "items", "width")
    ndim = 2

    def __init__(
        self, items: Any, bounds: Array, width: int | None = None, grades: Numbers | None = None
    ) -> None:
        self.items, self.bounds, self.width, self.grades = items, bounds, width, grades

    @classmethod
    def of_matrix(cls, matrix: Numbers) -> "Ragged":
        return cls(np.asarray(matrix).reshape(-1), np.arange(len(matrix) + 1) * matrix.shape[1])

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self), self.width or 0)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, rows: Array) -> "Ragged":
        starts, lengths = self.bounds[:-1][rows], np.diff(self.bounds)[rows]
        bounds = bounds_of(lengths)
        places = np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], lengths)
        grades = None if self.grades is None else self.grades[places]
        return Ragged(self.items[places], bounds, self.width, grades)

    def tolist(self) -> list[list[Label]]:
        items, bounds = self.items.tolist(), self.bounds.tolist()
        return [items[start:stop] for start, stop in itertools.pairwise(bounds)]

    def row_of(self, item: int) -> int:
        return int(np.searchsorted(self.bounds, item, side="right")) - 1


class Decimals:
    """A column of decimals, before it is known whether they are scores or keys.

    `floats(as_text)` is its library's cast, directly or by way of text. `exact()` gives `Decimal`s.
    """

    def __init__(
        self, rows: int, scale: int, floats: Callable[[bool], Numbers], exact: Callable[[], Coded]
    ) -> None:
        self._rows, self._scale, self._floats, self.exact = rows, scale, floats, exact

    def __len__(self) -> int:
        return self._rows

    def __array__(self, dtype: "DTypeLike | None" = None, copy: bool | None = None) -> Array:
        """The nearest floats. A direct cast can miss them, and move a score across a threshold."""
        if 0 <= self._scale <= 22:  # Then the power of ten is a float.
            power = float(10**self._scale)
            digits = np.asarray(self._floats(False)) * power
            # So few digits survive the cast's error, and one division rounds correctly.
            if max(digits.max(), -digits.min()) < 2**48:
                return np.asarray(np.divide(np.rint(digits, digits), power, digits), dtype)
        return np.asarray(self._floats(True), dtype)


class Nested(NamedTuple):
    """A column of structs, by field, or of lists, whose one field has the items end to end."""

    fields: dict[object, Data]
    # Where each list starts and ends. None for structs.
    bounds: Array | None
    # Which rows are null themselves, whatever they hold. None if none are.
    nulls: Array | None


# Data as it is loaded, whichever library it came from.
type Column = Array | Chunked | Coded | Ragged
# Data out of its library's container, and not yet checked.
type Unwrapped = Column | Decimals | list[Any]


def exact_array(values: list[Any]) -> Array:
    """An array of numbers if one holds all the values as they are, and else one of objects."""
    if set(map(type, values)) <= {bool, int, float}:
        for dtype in (None, np.int64, np.uint64):
            with contextlib.suppress(OverflowError, ValueError):
                if dtype is not np.uint64 or min(values) >= 0:
                    array = np.array(values, dtype)
                    if array.tolist() == values:
                        return array
    return np.fromiter(values, object, len(values))


def bounds_of(lengths: Array | Sequence[int]) -> Array:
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


def either(first: Array | None, second: Array | None) -> Array | None:
    """The union of two masks, where None is an empty one."""
    return second if first is None else first if second is None else first | second


def rows_with(items: Array | None, bounds: Array) -> Array | None:
    """A mask of the lists that hold an item of the mask `items`."""
    if items is None:
        return None
    found = np.zeros(len(bounds) - 1, bool)
    found[np.searchsorted(bounds, np.flatnonzero(items), side="right") - 1] = True
    return found


def refuse_missing(
    missing: Array | None, name: str, what: str = "a missing value (null or NaN)"
) -> None:
    """Raises at the first true entry of a mask, if it has one."""
    if missing is not None and (missing := np.atleast_1d(missing)).any():
        place = np.unravel_index(missing.argmax(), missing.shape)
        raise InputError(f"Input {name} contains {what}", name, *map(int, place[:2]))


def ragged_from(load_items: Callable[[], object], bounds: Array) -> Ragged:
    """A `Ragged` of `load_items()`, whose errors name the list rather than the item."""
    lists = Ragged(None, bounds)
    try:
        lists.items = load_items()
    except InputError as error:
        raise InputError(error.problem, error.argument, lists.row_of(error.row)) from None
    return lists
