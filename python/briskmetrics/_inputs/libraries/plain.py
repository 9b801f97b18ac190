"""Lists, NumPy arrays and our own forms."""

import itertools
import re
import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ..._errors import InputError
from ..._types import Array
from ..forms import (
    Chunked,
    Coded,
    Decimals,
    Nested,
    Ragged,
    Unwrapped,
    bounds_of,
    either,
    refuse_missing,
    rows_with,
)
from ..scalars import Compound, is_missing

WORD = r"[^ \t\n\v\f\r]+"
_NEVER_MISSING = frozenset([str, int, bool, bytes, Compound])


def read(column: Any, name: str) -> Unwrapped:
    if not isinstance(column, np.ndarray):
        return column
    if hasattr(column, "mask"):
        refuse_missing(sys.modules["numpy.ma"].getmask(column), name, "a masked value")
    return np.asarray(column)


def side_by_side[C](
    read: Callable[[C, str], Unwrapped], columns: Iterable[C], name: str
) -> Unwrapped:
    """A frame's columns as a matrix, or its only column if NumPy has no type for that."""
    parts, faults = [], []
    for place, column in enumerate(columns):
        try:
            parts.append(read(column, name))
        except InputError as error:
            faults.append(InputError(error.problem, name, error.row, place))
    if faults:
        raise min(faults, key=lambda fault: fault.row)
    if len(parts) == 1 and isinstance(parts[0], Coded | Decimals):
        return parts[0]
    return np.stack([np.asarray(part) for part in parts]).T if parts else np.empty((0, 0))


def _holds_missing(value: object) -> bool:
    if type(value) in _NEVER_MISSING:
        return False
    if isinstance(value, np.ndarray):
        return (mask := missing(np.atleast_1d(value), True)) is not None and bool(mask.any())
    if isinstance(value, list | tuple | set | frozenset):
        return any(map(_holds_missing, value))
    return value is None or is_missing(value)


def _any_in_row(mask: Array) -> Array:
    return mask if mask.ndim == 1 else np.asarray(mask.any(axis=tuple(range(1, mask.ndim))))


def missing(column: Any, nan: bool) -> Array | None:
    if isinstance(column, Ragged):
        return rows_with(missing(column.items, nan), column.bounds)
    if isinstance(column, Coded):
        names = missing(column.names, nan)
        return None if names is None else names[np.asarray(column.codes)]
    if isinstance(column, list):
        if set(map(type, column)) <= _NEVER_MISSING:
            return None
        return np.fromiter(map(_holds_missing, column), bool, len(column))
    values, mask = np.asarray(column), None
    if values.dtype.kind == "O" or hasattr(values.dtype, "na_object"):
        mask = missing(values.tolist(), nan)
    elif values.dtype.kind in "mM" or (nan and values.dtype.kind == "f"):
        mask = _any_in_row(np.isnan(values))
    return (
        either(mask, _any_in_row(np.ma.getmaskarray(column))) if hasattr(column, "mask") else mask
    )


def keep(column: Any, mask: Array) -> object:
    return list(itertools.compress(column, mask)) if isinstance(column, list) else column[mask]


def words(column: Any) -> object:
    if isinstance(column, Chunked | Ragged | Decimals):
        return None
    if isinstance(column, np.ndarray) and (column.ndim > 1 or column.dtype.kind not in "OUT"):
        return None
    cells = column if isinstance(column, list) else column.tolist()
    if not any(isinstance(cell, str) for cell in cells):
        return None
    split = re.compile(WORD).findall
    return [split(cell) if isinstance(cell, str) else cell for cell in cells]


def nested(column: Any) -> Nested | None:
    if isinstance(column, np.ndarray) and column.dtype.names:
        return Nested({name: column[name] for name in column.dtype.names}, None, None)
    if not isinstance(column, list | np.ndarray) or getattr(column, "ndim", 1) != 1:
        return None
    nulls = np.fromiter(map(is_missing, column), bool, len(column))
    present = list(itertools.compress(column, ~nulls))
    if not present or not all(isinstance(row, dict | tuple | list | np.ndarray) for row in present):
        return None
    # The names of a row's fields. A list has none.
    shapes = {
        tuple(row) if isinstance(row, dict) else isinstance(row, tuple) and range(len(row))
        for row in present
    }
    if len(shapes) == 1 and (names := shapes.pop()):
        rows = [None if is_null else row for row, is_null in zip(column, nulls, strict=True)]
        return Nested({name: [row and row[name] for row in rows] for name in names}, None, nulls)
    if any(isinstance(row, dict) for row in present):
        return None
    lengths = np.zeros(len(column), np.int64)
    lengths[~nulls] = list(map(len, present))
    return Nested({"": [item for row in present for item in row]}, bounds_of(lengths), nulls)
