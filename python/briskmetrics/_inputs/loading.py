"""Any array-like as an array of numbers, `Chunked`, `Coded` or `Ragged`."""

import datetime
import functools
import sys
from collections.abc import Sequence
from numbers import Number
from typing import Any

import numpy as np

from .. import _core
from .._errors import InputError
from .._options import bad_option
from .._types import Array
from .forms import NUMERIC_DTYPES, Chunked, Coded, Ragged, refuse_missing
from .libraries import from_arrow, from_pandas, from_polars, from_scipy

_BARE = frozenset([np.ndarray, list, Chunked, Coded, Ragged])
_READERS = {
    "pandas": from_pandas,
    "polars": from_polars,
    "pyarrow": from_arrow,
    "scipy": from_scipy,
}


@functools.lru_cache(maxsize=64)
def _reader_of(kind: type) -> Any:
    if issubclass(kind, np.ndarray) or not (hasattr(kind, "shape") or hasattr(kind, "null_count")):
        return None
    readers = (_READERS.get(base.__module__.partition(".")[0]) for base in kind.__mro__)
    return next(filter(None, readers), None)


def unwrap(data: Any, name: str) -> Any:
    """Strips a library's container, leaving a list, an array or one of our forms."""
    if type(data) in _BARE:
        return data
    if reader := _reader_of(type(data)):  # type: ignore[arg-type]
        return reader(data, name)
    if isinstance(data, np.ndarray):
        if hasattr(data, "mask"):
            refuse_missing(sys.modules["numpy.ma"].getmask(data), name, "a masked value")
        return np.asarray(data)
    if hasattr(data, "__array__") and not isinstance(data, np.generic):
        return np.asarray(data)
    if isinstance(data, Sequence) and not isinstance(data, str | bytes):
        return list(data)
    raise bad_option(name, "an array-like", data)


def load(data: Any, name: str) -> Any:
    """Strings come back `Coded`, unless they have more than one column."""
    data = unwrap(data, name)
    if type(data) is np.ndarray:
        return data if data.ndim and data.dtype in NUMERIC_DTYPES else _from_array(data, name)
    if type(data) is list:
        return _from_list(data, name)
    if type(data) is Ragged and data.width is None:
        return _as_matrix(data, name)
    return data


def _from_array(array: Array, name: str) -> Any:
    kind = array.dtype.kind
    if array.ndim == 0:
        raise bad_option(name, "an array-like with at least one dimension", array)
    if array.dtype in NUMERIC_DTYPES:
        return array
    if kind in "iuf":
        return array.astype(f"{kind}{min(array.itemsize, 8)}")
    if kind == "c":
        raise ValueError(f"Complex data not supported, but {name} has dtype {array.dtype}.")
    if array.size == 0:
        return np.empty(array.shape)
    if array.ndim == 2 and array.shape[1] == 1 and kind != "O":
        array = array[:, 0]
    if array.ndim == 1 and kind in "US" and array.itemsize:
        codes, first_rows = _core.factorize_records(np.ascontiguousarray(array))
        return Coded(codes, array[first_rows].tolist())
    if array.ndim == 1 and kind == "M":
        refuse_missing(np.isnat(array), name)
        codes, first_rows = _core.factorize_numbers(array.astype(np.int64))
        unit = "D" if np.datetime_data(array.dtype)[0] in ("Y", "M", "W", "D") else "us"
        return Coded(codes, array[first_rows].astype(f"M8[{unit}]").tolist())
    return _from_list(array.tolist(), name) if kind == "O" or array.ndim == 1 else array


def _from_list(values: list[Any], name: str) -> Any:
    if not values:
        return np.empty(0)
    if (numbers := _core.numbers_from_list(values)) is not None:
        return numbers
    if (strings := _core.factorize_strings(values)) is not None:
        return Coded(strings[0], [str(values[row]) for row in strings[1].tolist()])
    if not isinstance(values[0], str | bytes):
        try:
            array = np.asarray(values)
        except ValueError:
            array = None
        if array is not None and array.dtype.kind == "f" and all(type(v) is int for v in values):
            # NumPy rounds a mix of small and very large integers to floats.
            array = None
        if array is not None and (
            array.dtype.kind in "biufcM" or (array.ndim > 1 and array.dtype != object)
        ):
            return _from_array(array, name)
    return _from_objects(values, name)


def is_missing(value: Any) -> bool:
    return (
        value is None
        or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant")
        or (isinstance(value, float | np.floating) and value != value)
    )


def _kind_of(value: Any) -> str:
    for kind, types in (
        ("number", (Number, np.bool_)),
        ("string", str),
        ("bytes", bytes),
        ("date", datetime.date),
    ):
        if isinstance(value, types):
            return kind
    return f"list of {len(value)}" if hasattr(value, "__len__") else type(value).__name__


def as_floats(values: Any, name: str) -> Array:
    """Numbers of any Python type as float64."""
    try:
        return np.array(values, np.float64)
    except OverflowError:
        row = next(row for row, value in enumerate(values) if abs(value) >= 2**1023)
        raise InputError(
            f"Input {name} contains a value too large for float64", name, row
        ) from None


def _from_objects(values: list[Any], name: str) -> Any:
    """The slow way, for unusual items and to find out what is wrong with a list."""
    first = _kind_of(values[0])
    for row, value in enumerate(values):
        kind = _kind_of(value)
        if any(map(is_missing, value if kind.startswith("list") else [value])):
            raise InputError(f"Input {name} contains a missing value (null or NaN)", name, row)
        if kind != first:
            problem = f"Input {name} contains a {kind} after a {first}"
            if {kind, first} == {"number", "string"}:
                problem = f"Mix of label input types (string and number) in {name}"
            elif kind.startswith("list") and first.startswith("list"):
                problem = _RAGGED.format(name)
            raise InputError(problem, name, row)
    if first == "number" and not all(isinstance(value, int) for value in values):
        return as_floats(values, name)
    if first not in ("number", "bytes", "date"):
        raise InputError(f"Input {name} contains a {first}, which is of unknown type,", name, 0)
    codes: dict[Any, int] = {}
    return Coded(np.array([codes.setdefault(value, len(codes)) for value in values]), list(codes))


_RAGGED = (
    "The rows of {} differ in length. You appear to be using a legacy multi-label data "
    "representation. Sequence of sequences are no longer supported; use a binary array or sparse "
    "matrix instead"
)


def _as_matrix(lists: Ragged, name: str) -> Any:
    lengths = np.diff(lists.bounds)
    if not len(lengths):
        return np.empty(0)
    if (differs := lengths != lengths[0]).any():
        raise InputError(_RAGGED.format(name), name, int(differs.argmax()))
    return np.asarray(load(lists.items, name)).reshape(len(lengths), -1)
