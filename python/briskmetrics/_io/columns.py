"""The few operations that scanning needs on a column, in whichever library holds it."""

import decimal
import itertools
import re
import sys
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

_ITEM = r"[^ \t\n\v\f\r]+"


class ColumnOperations(Protocol):
    def missing(self, column: Any, nan: bool) -> NDArray[Any] | None:
        """Which rows are or hold a null, or None if none do. NaN must count only if `nan`."""

    def keep(self, column: Any, mask: NDArray[Any]) -> Any:
        """The rows where `mask` is true."""

    def as_numbers(self, column: Any) -> Any:
        """Decimals as floats; any other column as it is."""

    def as_items(self, column: Any) -> Any:
        """Text as lists of its space-separated items; any other column as it is."""


def is_instance(value: object, library: str, *classes: str) -> bool:
    """`isinstance` that never imports the library."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, c) for c in classes))


def _is_missing(value: Any, nan: bool) -> bool:
    if isinstance(value, str | int):
        return False
    if isinstance(value, float | np.floating):
        return bool(value != value)
    if isinstance(value, np.ndarray) and value.dtype != object:
        return nan and value.dtype.kind == "f" and bool(np.isnan(value).any())
    if isinstance(value, list | tuple | np.ndarray):
        return any(_is_missing(item, nan) for item in value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _any_in_row(mask: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(mask.any(axis=tuple(range(1, mask.ndim))))


class _SequenceColumns:
    def missing(self, column: Any, nan: bool) -> NDArray[Any] | None:
        if set(map(type, column)) <= {str, int, bool}:
            return None
        return np.fromiter((_is_missing(value, nan) for value in column), bool, len(column))

    def keep(self, column: Any, mask: NDArray[Any]) -> Any:
        return list(itertools.compress(column, mask))

    def as_numbers(self, column: Any) -> Any:
        if len(column) and isinstance(next(iter(column)), decimal.Decimal):
            return np.fromiter(column, np.float64, len(column))
        return column

    def as_items(self, column: Any) -> Any:
        if not any(isinstance(value, str) for value in column):
            return column
        split = re.compile(_ITEM).findall
        return [split(value) if isinstance(value, str) else value for value in column]


class _NumpyColumns(_SequenceColumns):
    def missing(self, column: Any, nan: bool) -> NDArray[Any] | None:
        values, kind = np.asarray(column), column.dtype.kind
        if kind == "O" or hasattr(column.dtype, "na_object"):
            mask = super().missing(values, nan)
        elif kind in "mM" or (nan and kind == "f"):
            mask = _any_in_row(np.isnan(values))
        else:
            mask = None
        if type(column) is np.ndarray or not np.ma.is_masked(column):
            return mask
        masked = _any_in_row(np.ma.getmaskarray(column))
        return masked if mask is None else masked | mask

    def keep(self, column: Any, mask: NDArray[Any]) -> Any:
        return column[mask]

    def as_items(self, column: Any) -> Any:
        return super().as_items(column) if column.dtype.kind in "OUT" else column


class _PandasColumns(_NumpyColumns):
    def missing(self, column: Any, nan: bool) -> NDArray[Any] | None:
        if isinstance(column.dtype, np.dtype):
            return super().missing(column.to_numpy(), nan)
        if hasattr(column.dtype, "pyarrow_dtype"):
            arrow = column.array.__arrow_array__()
            return operations_for(arrow).missing(arrow, nan)
        mask = np.asarray(column.isna())
        if nan and column.dtype.kind == "f":  # Nullable floats may hold NaN as well as NA.
            mask = mask | np.isnan(column.to_numpy(np.float64, na_value=0.0))
        return mask


class _PolarsColumns:
    def missing(self, column: Any, nan: bool) -> NDArray[Any] | None:
        polars = sys.modules["polars"]
        if column.dtype == polars.Array:
            column = column.arr.to_list()
        if column.dtype == polars.List:
            item = polars.element()
            with_nan = nan and column.dtype.inner.is_float()
            absent = item.is_nan().fill_null(True) if with_nan else item.is_null()
            return column.list.eval(absent).list.any().fill_null(True).to_numpy()
        if nan and column.dtype.is_float():
            return column.is_nan().fill_null(True).to_numpy()
        return column.is_null().to_numpy() if column.null_count() else None

    def keep(self, column: Any, mask: NDArray[Any]) -> Any:
        return column.filter(sys.modules["polars"].Series(mask))

    def as_numbers(self, column: Any) -> Any:
        return column.cast(str).cast(float) if column.dtype.is_decimal() else column

    def as_items(self, column: Any) -> Any:
        polars = sys.modules["polars"]
        if column.dtype in (polars.String, polars.Categorical, polars.Enum):
            return column.cast(str).str.extract_all(_ITEM)
        return column


def operations_for(column: Any) -> ColumnOperations:
    if is_instance(column, "pyarrow", "Array", "ChunkedArray"):
        from .arrow_columns import ArrowColumns

        return ArrowColumns()
    if is_instance(column, "polars", "Series"):
        return _PolarsColumns()
    if is_instance(column, "pandas", "Series"):
        return _PandasColumns()
    return _NumpyColumns() if isinstance(column, np.ndarray) else _SequenceColumns()
