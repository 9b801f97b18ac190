"""pandas' columns and frames. Those that NumPy or Arrow holds are left to their adapters."""

import numpy as np
import pandas as pd

from ... import _core
from ..._types import Array
from ..forms import Nested, Unwrapped, refuse_missing
from ..scalars import categorical
from . import plain


def backing(column: pd.Series, name: str) -> object:
    """The NumPy, Arrow or extension array that holds a column's values."""
    if column.ndim > 1 or isinstance(column.dtype, np.dtype):
        return np.asarray(column)
    values = getattr(column, "array", column)
    is_arrow = isinstance(values, pd.arrays.ArrowExtensionArray)
    return values.__arrow_array__() if is_arrow else values


def read(column: pd.Series | pd.DataFrame, name: str) -> Unwrapped:
    # A column's own array. The public ways to it take half as long as a whole small metric.
    if column.ndim == 1 and type(own := getattr(column, "_values", None)) is np.ndarray:
        return own
    if isinstance(column, pd.DataFrame):
        matrix = column.to_numpy()
        if matrix.dtype != object:
            return matrix
        return plain.side_by_side(read, (part for _, part in column.items()), name)
    values: pd.Series = backing(column, name)
    if isinstance(values, np.ndarray):
        return values
    if not isinstance(values, pd.api.extensions.ExtensionArray):
        from . import pyarrow

        return pyarrow.read(values, name)
    refuse_missing(values.isna(), name)
    dtype = values.dtype
    if hasattr(dtype, "numpy_dtype"):
        return np.asarray(values, dtype.numpy_dtype)
    if not len(values):
        return np.empty(0)
    if isinstance(dtype, pd.CategoricalDtype):
        codes, categories = values.codes, dtype.categories
        if len(categories) > len(codes):
            codes, first_rows = _core.factorize_numbers(codes)
            categories = categories[values.codes[first_rows]]
        return categorical(codes, categories.tolist())
    if isinstance(dtype, pd.DatetimeTZDtype | pd.PeriodDtype | pd.IntervalDtype):
        codes, distinct = values.factorize()
        return categorical(codes, list(distinct))
    return np.asarray(values)


def missing(column: pd.api.extensions.ExtensionArray, nan: bool) -> Array | None:
    mask = np.asarray(column.isna())
    if nan and column.dtype.kind == "f":  # Nullable floats may hold NaN as well as NA.
        return mask | np.isnan(column.to_numpy(np.float64, na_value=0.0))
    return mask


def keep(column: pd.api.extensions.ExtensionArray, mask: Array) -> object:
    return column[mask]


def words(column: pd.api.extensions.ExtensionArray) -> object:
    return plain.words(np.asarray(column))


def nested(column: pd.api.extensions.ExtensionArray) -> Nested | None:
    return plain.nested(np.asarray(column))
