"""Columns of Arrow, pandas, Polars and SciPy, without a copy where their layout allows.

Each function is reached only with an object of its library, which is therefore imported already.
Nulls are refused here, since NumPy would turn them into NaN or into objects.
"""

import functools
import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .. import _core
from .._errors import InputError
from .._types import Array
from .forms import NUMERIC_DTYPES, Coded, Ragged, bounds_of, joined, ragged_from, refuse_missing

# Shorter string columns are quicker to factorize as a Python list than through their library.
_SHORT = 500
# Shorter chunks are quicker to copy into one than to view.
_SHORT_CHUNK = 2048


def _side_by_side(read: Callable[[Any, str], Any], columns: Iterable[Any], name: str) -> Array:
    arrays, faults = [], []
    for place, column in enumerate(columns):
        try:
            arrays.append(np.asarray(read(column, name)))
        except InputError as error:
            faults.append(InputError(error.problem, name, error.row, place))
    if faults:
        raise min(faults, key=lambda fault: fault.row)
    return np.stack(arrays).T if arrays else np.empty((0, 0))


def _arrow_numbers(chunk: Any, dtype: Any) -> Array:
    # Not `to_numpy`, which imports pandas.
    data, start, stop = chunk.buffers()[1], chunk.offset, chunk.offset + len(chunk)
    if dtype.kind == "b":
        bits = np.unpackbits(
            np.frombuffer(data, np.uint8)[start // 8 : stop // 8 + 1], bitorder="little"
        )
        return bits[start % 8 :][: len(chunk)].view(dtype)
    return np.frombuffer(data, dtype, stop)[start:]


def _arrow_texts(chunk: Any) -> Coded:
    _, offsets, data = chunk.buffers()
    width = np.int64 if chunk.type == sys.modules["pyarrow"].large_string() else np.int32
    bounds = np.frombuffer(offsets, width, chunk.offset + len(chunk) + 1)[chunk.offset :]
    text = np.frombuffer(data or b"", np.uint8)
    codes, first_rows = _core.factorize_texts(text, np.require(bounds, np.int64, "A"))
    ends = zip(bounds[first_rows].tolist(), bounds[first_rows + 1].tolist(), strict=True)
    return Coded(codes, [str(text.data[start:stop], "utf-8") for start, stop in ends])


@functools.cache
def _arrow_dtypes() -> dict[int, np.dtype[Any]]:
    """By the id of each numeric Arrow type."""
    return {sys.modules["pyarrow"].from_numpy_dtype(dtype).id: dtype for dtype in NUMERIC_DTYPES}


def from_arrow(column: Any, name: str) -> Any:
    if not hasattr(column, "null_count"):  # A table or a record batch.
        return _side_by_side(from_arrow, column.columns, name)
    if not (rows := len(column)):
        return np.empty(0)
    if column.null_count:
        refuse_missing(from_arrow(column.is_null(), name), name)
    kind = column.type
    dtype = _arrow_dtypes().get(kind.id)
    if dtype and rows < _SHORT_CHUNK * (getattr(column, "num_chunks", 1) - 1):
        if "pandas" in sys.modules:  # Eight times as quick, if it has nothing to import.
            return column.to_numpy()
        column = column.combine_chunks()
    chunks = [chunk for chunk in getattr(column, "chunks", [column]) if len(chunk)]
    if dtype:
        return joined([_arrow_numbers(chunk, dtype) for chunk in chunks])
    pa = sys.modules["pyarrow"]
    if len(chunks) == 1 and (pa.types.is_string(kind) or pa.types.is_large_string(kind)):
        return _arrow_texts(chunks[0])
    if pa.types.is_decimal(kind):
        return from_arrow(column.cast(pa.float64()), name)
    if hasattr(kind, "value_field"):
        return _arrow_lists(chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks), name)
    if not pa.types.is_dictionary(kind):
        return (
            column.to_pylist()
            if len(column) < _SHORT
            else from_arrow(column.dictionary_encode(), name)
        )
    chunks = pa.chunked_array(chunks).unify_dictionaries().chunks if len(chunks) > 1 else chunks
    names = chunks[0].dictionary.to_pylist()
    if None in names or len(set(names)) < len(names):
        return column.to_pylist()
    return Coded(from_arrow(pa.chunked_array([chunk.indices for chunk in chunks]), name), names)


def _arrow_lists(lists: Any, name: str) -> Ragged:
    types = sys.modules["pyarrow"].types
    if types.is_list(lists.type) or types.is_large_list(lists.type):
        bounds = from_arrow(lists.offsets, name)
        bounds = bounds - bounds[0] if bounds[0] else bounds
        items = lists.values.slice(lists.offsets[0].as_py(), int(bounds[-1]))
    else:
        bounds, items = bounds_of(from_arrow(lists.value_lengths(), name)), lists.flatten()
    return ragged_from(lambda: from_arrow(items, name), bounds)


def from_pandas(column: Any, name: str) -> Any:
    # A column's own array. The public ways to it take half as long as a whole small metric.
    if column.ndim == 1 and type(values := getattr(column, "_values", None)) is np.ndarray:
        return values
    pd = sys.modules["pandas"]
    if isinstance(column, pd.DataFrame):
        values = column.to_numpy()
        if values.dtype != object:
            return values
        return _side_by_side(from_pandas, (part for _, part in column.items()), name)
    dtype = column.dtype
    if isinstance(dtype, np.dtype):
        return np.asarray(column)
    values = getattr(column, "array", column)
    if isinstance(values, pd.arrays.ArrowExtensionArray):
        return from_arrow(values.__arrow_array__(), name)
    refuse_missing(values.isna(), name)
    if isinstance(dtype, pd.CategoricalDtype):
        return Coded(values.codes, dtype.categories.tolist())
    return np.asarray(values, getattr(dtype, "numpy_dtype", None))


def from_polars(column: Any, name: str) -> Any:
    pl = sys.modules["polars"]
    if isinstance(column, pl.DataFrame):
        return _side_by_side(from_polars, column.get_columns(), name)
    if column.null_count():
        refuse_missing(column.is_null().to_numpy(), name)
    kind = type(column.dtype)
    if kind is pl.Float64 or kind is pl.Int64 or kind is pl.Float32:
        return _polars_numbers(column)
    if kind in (pl.List, pl.Array):
        if kind is pl.Array:
            lengths = np.full(len(column), column.dtype.size)
        else:
            lengths = column.list.len().to_numpy()
        # Some versions explode an empty list into a null.
        filled = column if lengths.all() else column.filter(lengths > 0)
        return ragged_from(lambda: from_polars(filled.explode(), name), bounds_of(lengths))
    if kind in (pl.String, pl.Categorical, pl.Enum):
        if len(column) < _SHORT:
            return column.to_list()
        if kind is pl.String:
            column = column.cast(pl.Enum(column.unique()))
        codes, first_rows = _core.factorize_numbers(column.to_physical().to_numpy())
        return Coded(codes, column.gather(first_rows).to_list())
    if kind in (pl.Decimal, pl.Int128):
        column = column.cast(pl.Float64 if kind is pl.Decimal else pl.Int64)
    return column.to_numpy() if kind in (pl.Date, pl.Datetime) else _polars_numbers(column)


def _polars_numbers(column: Any) -> Any:
    if column.n_chunks() == 1:
        return column.to_numpy()
    return joined([chunk.to_numpy() for chunk in column.get_chunks()])


def from_scipy(matrix: Any, name: str) -> Ragged:
    if matrix.ndim != 2 or matrix.shape[1] < 2:
        raise TypeError(
            f"Sparse input is only supported when targets are of multilabel type, but {name} has "
            f"shape {matrix.shape}."
        )
    matrix = matrix.tocsr()
    if not (matrix.has_canonical_format and matrix.data.all()):
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    indicator = Ragged(matrix.indices, matrix.indptr, matrix.shape[1])
    if (others := matrix.data != 1).any():
        at = int(others.argmax())
        problem = (
            f"Input {name} contains {matrix.data[at]}, where a multilabel indicator holds 0 or 1,"
        )
        raise InputError(problem, name, indicator.row_of(at), int(matrix.indices[at]))
    return indicator
