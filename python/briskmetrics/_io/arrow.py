"""The one place that imports pyarrow, with conversions that leave pandas unloaded.

`pa.array`, `pa.scalar` and `to_numpy` import pandas when it is installed, which takes longer than
reading most files. So does passing a Python value to a compute function.
"""

import importlib
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

try:
    import pyarrow as pa
except ImportError as error:
    raise ImportError(
        "reading files and Arrow streams needs pyarrow, which is in the extra 'files': "
        "pip install 'briskmetrics[files]'"
    ) from error

__all__ = ["Array", "DataType", "pa", "pc"]

# pyarrow has no type hints, so these names inform the reader and not the checker.
Array: TypeAlias = pa.Array
DataType: TypeAlias = pa.DataType


class _LazyCompute:
    """`pyarrow.compute`, loaded on first use: tidy files of numbers never need it."""

    def __getattr__(self, name: str) -> Any:
        function = getattr(importlib.import_module("pyarrow.compute"), name)
        setattr(self, name, function)
        return function


pc = _LazyCompute()


def from_numpy(values: NDArray[Any]) -> Any:
    data = np.packbits(values, bitorder="little") if values.dtype == bool else values
    buffers = [None, pa.py_buffer(np.ascontiguousarray(data))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def to_numpy(array: Any, dtype: type) -> NDArray[Any]:
    """The values of an array without nulls."""
    if len(array) == 0:
        return np.empty(0, dtype)
    storage = np.dtype(np.uint8 if dtype is bool else dtype)
    kind = pa.from_numpy_dtype(storage)
    array = one_chunk(array if array.type == kind else array.cast(kind))
    start = array.offset * storage.itemsize
    return np.frombuffer(array.buffers()[1], storage, len(array), start).view(dtype)


def from_strings(values: Sequence[str | None]) -> Any:
    encoded = [(value or "").encode() for value in values]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    valid = np.packbits([value is not None for value in values] or [False], bitorder="little")
    buffers = [pa.py_buffer(part) for part in (valid, offsets, b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(values), buffers)


def few_values(column: Any) -> list[Any] | None:
    """A short dictionary's values, for Python to handle without loading `pyarrow.compute`."""
    values = column.dictionary
    return None if len(values) > 100 or values.null_count else values.to_pylist()


def own_buffer(data: bytes) -> Any:
    """A copy in Arrow's memory, which Arrow's threads can free while Python is shutting down."""
    buffer = pa.allocate_buffer(len(data))
    memoryview(buffer).cast("B")[:] = data
    return buffer


def one_chunk(column: Any) -> Any:
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.num_chunks == 0:
        return pa.nulls(0, column.type)
    return column.chunk(0) if column.num_chunks == 1 else pa.concat_arrays(column.chunks)


def value_type(kind: Any) -> Any:
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def is_text(kind: Any) -> bool:
    return value_type(kind) in (pa.string(), pa.large_string(), pa.string_view())


def is_list(kind: Any) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def decoded(column: Any) -> Any:
    return column.cast(value_type(column.type)) if pa.types.is_dictionary(column.type) else column


def matches(text: Any, pattern: str) -> Any:
    return pc.match_substring_regex(text, pattern)


def any_true(mask: Any) -> bool:
    return bool(pc.any(mask).as_py())


def first_true(mask: Any) -> int | None:
    return pc.indices_nonzero(mask)[0].as_py() if any_true(mask) else None


def null_where(mask: Any, values: Any) -> Any:
    return pc.if_else(mask, pa.nulls(1, values.type)[0], values) if any_true(mask) else values
