"""The one place that imports pyarrow, with conversions that leave pandas unloaded.

`pa.array`, `pa.scalar` and `to_numpy` import pandas when it is installed, which takes longer than
reading most files. So does passing a Python value to a compute function.
"""

import importlib
import re
from collections.abc import Callable, Sequence

import numpy as np

from .._types import Array as NumpyArray

try:
    import pyarrow as pa
except ImportError as error:
    raise ImportError(
        "reading files and Arrow streams needs pyarrow, which is in the extra 'files': "
        "pip install 'briskmetrics[files]'"
    ) from error

from .._inputs.libraries.pyarrow import from_numpy

__all__ = ["Array", "DataType", "from_numpy", "pa", "pc"]

# pyarrow has no type hints, so these names inform the reader and not the checker.
type Array = pa.Array
type DataType = pa.DataType


class _LazyCompute:
    """`pyarrow.compute`, loaded on first use: tidy files of numbers never need it."""

    def __getattr__(self, name: str) -> Callable[..., Array]:
        function = getattr(importlib.import_module("pyarrow.compute"), name)
        setattr(self, name, function)
        return function


pc = _LazyCompute()


def to_numpy(array: Array, dtype: type) -> NumpyArray:
    """The values of an array without nulls."""
    if len(array) == 0:
        return np.empty(0, dtype)
    storage: np.dtype[np.generic] = np.dtype(np.uint8 if dtype is bool else dtype)
    kind = pa.from_numpy_dtype(storage)
    array = one_chunk(array if array.type == kind else array.cast(kind))
    start = array.offset * storage.itemsize
    return np.frombuffer(array.buffers()[1], storage, len(array), start).view(dtype)


def from_strings(values: Sequence[str | None]) -> Array:
    encoded = [(value or "").encode() for value in values]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    valid = np.packbits([value is not None for value in values] or [False], bitorder="little")
    buffers = [pa.py_buffer(part) for part in (valid, offsets, b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(values), buffers)


def few_values(values: Array) -> list[str] | None:
    """A short array of text as a list, for Python to handle without loading `pyarrow.compute`."""
    return None if len(values) > 100 or values.null_count else values.to_pylist()


def own_buffer(data: bytes) -> pa.Buffer:
    """A copy in Arrow's memory, which Arrow's threads can free while Python is shutting down."""
    buffer = pa.allocate_buffer(len(data))
    memoryview(buffer).cast("B")[:] = data
    return buffer


def one_chunk(column: Array) -> Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.num_chunks == 0:
        return pa.nulls(0, column.type)
    return column.chunk(0) if column.num_chunks == 1 else pa.concat_arrays(column.chunks)


def value_type(kind: DataType) -> DataType:
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def is_text(kind: DataType) -> bool:
    return value_type(kind) in (pa.string(), pa.large_string(), pa.string_view())


def is_list(kind: DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def decoded(column: Array) -> Array:
    return column.cast(value_type(column.type)) if pa.types.is_dictionary(column.type) else column


def matches(text: Array, pattern: str) -> Array:
    return pc.match_substring_regex(text, pattern)


def count_matches(text: Array, pattern: str) -> int:
    """How many values match in full."""
    if (few := few_values(text)) is not None:
        return sum(re.fullmatch(pattern, value) is not None for value in few)
    return matches(text, f"^({pattern})$").true_count


def is_utf8(data: bytes) -> bool:
    """Unlike `bytes.decode`, this copies nothing and lets other threads run."""
    buffers = [None, pa.py_buffer(np.array([0, len(data)], np.int64)), pa.py_buffer(data)]
    try:
        pa.Array.from_buffers(pa.large_string(), 1, buffers).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def recode(values: Array, indices: Array) -> Array:
    """`values[indices]` as a dictionary array whose dictionary has no repeats and no nulls."""
    distinct = values.dictionary_encode()
    if len(distinct.dictionary) < len(values):
        indices = distinct.indices.take(indices)
    return pa.DictionaryArray.from_arrays(indices, distinct.dictionary, safe=False)


def any_true(mask: Array) -> bool:
    return bool(pc.any(mask).as_py())


def first_true(mask: Array) -> int | None:
    return pc.indices_nonzero(mask)[0].as_py() if any_true(mask) else None


def null_where(mask: Array, values: Array) -> Array:
    return pc.if_else(mask, pa.nulls(1, values.type)[0], values) if any_true(mask) else values
