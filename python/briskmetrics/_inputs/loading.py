"""Any array-like as an array of numbers, `Chunked`, `Coded` or `Ragged`."""

from numbers import Integral, Number
from typing import Any

import numpy as np

from .. import _core
from .._errors import InputError
from .._options import bad_option
from .._types import Array
from . import libraries
from .forms import NUMERIC_DTYPES, Coded, Column, Decimals, Ragged, refuse_missing
from .libraries import BARE, plain
from .scalars import coded_objects, coded_strings, kind_of, kind_of_class
from .times import coded_times
from .vectors import dense_rows, is_vector

# Up to here, every integer is a float64.
EXACT_FLOATS = 2**53
_RAGGED = (
    "The rows of {} differ in length. You appear to be using a legacy multi-label data "
    "representation. Sequence of sequences are no longer supported; use a binary array or sparse "
    "matrix instead"
)


def unwrap(data: object, name: str) -> Any:
    """Strips a library's container and loses nothing. What is left has a length, for `load`."""
    return data if type(data) in BARE else libraries.read(data, name)


def load(data: object, name: str, *, exact: bool = False) -> Any:
    """A `Column`. Labels other than numbers come back `Coded`, unless they form a matrix.

    Whole numbers are never rounded. Other decimals become the nearest floats, unless `exact`.
    """
    values = unwrap(data, name)
    if type(values) is np.ndarray:
        is_ready = values.ndim and values.dtype in NUMERIC_DTYPES
        return values if is_ready else _from_array(values, name, exact)
    if type(values) is list:
        return _from_list(values, name, exact)
    if type(values) is Decimals:
        return values.exact() if exact else _rounded(np.asarray(values), values)
    if type(values) is Ragged and values.width is None:
        return _as_matrix(values, name)
    if type(values) is Ragged and values.grades is not None:
        _refuse_counts(values, np.asarray(values.grades), name)
    return values


def _refuse_counts(matrix: Ragged, counts: Array, name: str) -> None:
    if (others := counts != 1).any():
        at = int(others.argmax())
        problem = f"Input {name} contains {counts[at]}, where a multilabel indicator holds 0 or 1,"
        raise InputError(problem, name, matrix.row_of(at), int(matrix.items[at]))


def _rounded(floats: Array, numbers: Decimals | list[Any]) -> Column:
    """The floats nearest to `numbers`, or if all are whole, the integers that they are."""
    if not (
        floats[0].is_integer() and np.isfinite(floats).all() and (floats == np.floor(floats)).all()
    ):
        return floats
    if np.abs(floats).max() < EXACT_FLOATS:
        return floats.astype(np.int64)
    coded = coded_objects(numbers) if isinstance(numbers, list) else numbers.exact()
    integers = list(map(int, coded.names))
    return Coded(coded.codes, integers) if integers == coded.names else floats


def _from_array(array: Array, name: str, exact: bool) -> Column:
    kind = array.dtype.kind
    if array.ndim == 0:
        raise bad_option(name, "an array-like with at least one dimension", array)
    if array.dtype in NUMERIC_DTYPES:
        return array
    if exact and kind == "f" and array.ndim == 1 and (array.astype(np.float64) != array).any():
        from decimal import Decimal

        return _from_objects([Decimal(str(value)) for value in array], name, exact)
    if kind in "iuf":
        return array.astype(f"{kind}{min(array.itemsize, 8)}")
    if kind == "c":
        raise ValueError(f"Complex data not supported, but {name} has dtype {array.dtype}.")
    if array.size == 0:
        return np.empty(array.shape)
    if array.shape[1:] == (1,) and (kind != "O" or exact or kind_of(array[0, 0]) != "number"):
        array = array[:, 0]
    if array.ndim == 1 and kind in "US" and array.itemsize:
        codes, first_rows = _core.factorize_records(np.ascontiguousarray(array))
        return Coded(codes, array[first_rows].tolist())
    if array.ndim == 1 and kind in "mM":
        return coded_times(array, name)
    return _from_list(array.tolist(), name, exact) if kind == "O" or array.ndim == 1 else array


def _from_list(values: list[Any], name: str, exact: bool) -> Column:
    if not values:
        return np.empty(0)
    if (numbers := _core.numbers_from_list(values)) is not None:
        return numbers
    if (strings := coded_strings(values)) is not None:
        return strings
    if is_vector(values[0]):
        values = dense_rows(values, name)
    first: type = type(values[0])
    if kind_of_class(first) not in (None, "number"):
        return _from_objects(values, name, exact)
    try:
        array = np.asarray(values)
    except ValueError:
        return _from_objects(values, name, exact)
    if array.dtype.kind == "f" and array.ndim == 1:
        # NumPy rounds large integers that come with floats, or with integers of another type.
        large = np.flatnonzero(np.abs(array, dtype=np.float64) >= EXACT_FLOATS).tolist()
        if any(isinstance(values[row], Integral) for row in large):
            return _from_objects(values, name, exact)
    if array.dtype.kind in "biufc" or (array.ndim > 1 and array.dtype != object):
        return _from_array(array, name, exact)
    if array.ndim > 1 and all(isinstance(cell, Number) for cell in array.flat):
        return as_floats(array, name)
    return _from_objects(values, name, exact)


def as_floats(values: list[Any] | Array, name: str) -> Array:
    """Numbers of any Python type as the nearest float64."""
    try:
        return np.array(values, np.float64)
    except OverflowError:
        row = next(row for row, value in enumerate(values) if np.max(np.abs(value)) >= 2**1023)
        raise InputError(
            f"Input {name} contains a value too large for float64", name, row
        ) from None


def _from_objects(values: list[Any], name: str, exact: bool) -> Column:
    classes = set(map(type, values))
    kinds = set(map(kind_of_class, classes))
    if None in kinds or len(kinds) > 1:
        raise _fault(values, name)
    if kinds == {"number"} and not exact and not classes <= {int, bool}:
        floats = as_floats(values, name)
        refuse_missing(np.isnan(floats), name)
        return _rounded(floats, values)
    if any(value != value for value in values):
        raise _fault(values, name)
    coded = coded_objects(values)
    if kinds & {"datetime", "time"} and len(set(map(kind_of, coded.names))) > 1:
        raise _fault(values, name)
    return coded


def _fault(values: list[Any], name: str) -> InputError:
    """The first thing that is wrong with a list."""
    missing = plain.missing(values, True)
    end = int(missing.argmax()) if missing is not None and missing.any() else len(values)
    first = kind_of(values[0])
    for row, kind in enumerate(map(kind_of, values[:end])):
        if kind != first:
            problem = f"Input {name} contains a {kind} after a {first}"
            if {kind, first} == {"number", "string"}:
                problem = f"Mix of label input types (string and number) in {name}"
            elif kind.startswith("list") and first.startswith("list"):
                problem = _RAGGED.format(name)
            return InputError(problem, name, row)
    if end < len(values):
        return InputError(f"Input {name} contains a missing value (null or NaN)", name, end)
    return InputError(f"Input {name} contains a {first}, which is of unknown type,", name, 0)


def _as_matrix(lists: Ragged, name: str) -> Array:
    lengths = np.diff(lists.bounds)
    if not len(lengths):
        return np.empty(0)
    if (differs := lengths != lengths[0]).any():
        raise InputError(_RAGGED.format(name), name, int(differs.argmax()))
    return np.asarray(load(lists.items, name)).reshape(len(lengths), -1)
