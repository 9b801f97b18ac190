"""Arrow's arrays and tables.

Values are taken from the buffers, since `to_numpy` and `pa.array` import pandas, which takes longer
than reading most files.
"""

import contextlib
import functools
import sys
from datetime import timedelta
from typing import Any

import numpy as np
import pyarrow as pa

from ... import _core
from ..._types import Array, Label
from ..forms import (
    NUMERIC_DTYPES,
    Coded,
    Decimals,
    Nested,
    Numbers,
    Unwrapped,
    bounds_of,
    either,
    joined,
    ragged_from,
    refuse_missing,
    rows_with,
)
from ..scalars import categorical
from ..times import coded_times, from_nanoseconds
from ..vectors import VECTOR_FIELDS
from . import plain

type Column = pa.Array | pa.ChunkedArray

# Shorter columns of text are quicker to factorize as a Python list.
_SHORT = 500
# Shorter chunks are quicker to copy into one than to view.
_SHORT_CHUNK = 2048
_DTYPES = {pa.from_numpy_dtype(dtype).id: dtype for dtype in NUMERIC_DTYPES}
_TEXT = (pa.string().id, pa.large_string().id)
# Arrow can neither filter nor split views.
_WITHOUT_VIEWS = {pa.string_view().id: pa.large_string(), pa.binary_view().id: pa.large_binary()}


def from_numpy(values: Array) -> pa.Array:
    data = np.packbits(values, bitorder="little") if values.dtype == bool else values
    buffers = [None, pa.py_buffer(np.ascontiguousarray(data))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def _chunks(column: Column) -> list[pa.Array]:
    return [chunk for chunk in getattr(column, "chunks", [column]) if len(chunk)]


def _view(chunk: pa.Array, dtype: np.dtype[Any]) -> Array:
    data, start, stop = chunk.buffers()[1], chunk.offset, chunk.offset + len(chunk)
    if dtype.kind == "b":
        bits = np.unpackbits(
            np.frombuffer(data, np.uint8)[start // 8 : stop // 8 + 1], bitorder="little"
        )
        return bits[start % 8 :][: len(chunk)].view(dtype)
    return np.frombuffer(data, dtype, stop)[start:]


def _numbers(column: Column, dtype: np.dtype[Any] | None = None) -> Numbers:
    """Rows that are null hold any value."""
    dtype = _DTYPES[column.type.id] if dtype is None else dtype
    if not hasattr(column, "chunks"):
        return _view(column, dtype)
    return joined([_view(chunk, dtype) for chunk in _chunks(column)])


def _unpacked(column: Column) -> Column:
    """The same values in a layout that Arrow's own functions take."""
    kind = column.type
    if kind.id in _TEXT:
        return column
    if kind.id in _WITHOUT_VIEWS:
        return column.cast(_WITHOUT_VIEWS[kind.id])
    if hasattr(kind, "value_field") and kind.value_type.id in _WITHOUT_VIEWS:
        return column.cast(pa.large_list(_WITHOUT_VIEWS[kind.value_type.id]))
    if not pa.types.is_run_end_encoded(kind) or not len(column):
        return column

    def as_dictionary(runs: pa.Array) -> pa.Array:
        rows = np.arange(runs.offset, runs.offset + len(runs))
        codes = np.searchsorted(_numbers(runs.run_ends), rows, side="right")
        return pa.DictionaryArray.from_arrays(from_numpy(codes), runs.values)

    return pa.chunked_array(list(map(as_dictionary, _chunks(column))))


def read(column: Column, name: str) -> Unwrapped:
    if not hasattr(column, "null_count"):  # A table or a record batch.
        return plain.side_by_side(read, column.columns, name)
    if not (rows := len(column)):
        return np.empty(0)
    if column.null_count:
        refuse_missing(missing(column, False), name)
    if dtype := _DTYPES.get(column.type.id):
        if rows < _SHORT_CHUNK * (getattr(column, "num_chunks", 1) - 1):
            if "pandas" in sys.modules:  # Eight times as quick, if it has nothing to import.
                return column.to_numpy()
            column = column.combine_chunks()
        return _numbers(column, dtype)
    column = _unpacked(column)
    kind, chunks = column.type, _chunks(column)
    if kind.id in _TEXT and len(chunks) == 1:
        return _texts(chunks[0])
    if pa.types.is_dictionary(kind):
        if any(chunk.dictionary.null_count for chunk in chunks):
            refuse_missing(missing(column, False), name)
        return _dictionaries(chunks, name)
    if hasattr(kind, "value_field"):
        items, bounds = _lists(chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks))
        return ragged_from(lambda: read(items, name), bounds)
    if isinstance(kind, pa.BaseExtensionType):
        return _extension(column, name)
    if pa.types.is_decimal(kind):
        return _decimals(column)
    if pa.types.is_temporal(kind):
        return _times(column, name)
    if pa.types.is_struct(kind) and {field.name for field in kind} == VECTOR_FIELDS:
        fields = dict(zip(kind.names, pa.concat_arrays(chunks).flatten(), strict=True))
        if np.all(_numbers(fields["type"])):
            return read(fields["values"], name)
    if rows < _SHORT or pa.types.is_nested(kind):
        return column.to_pylist()
    return _encoded(column)


def _texts(chunk: pa.Array) -> Coded:
    _, offsets, data = chunk.buffers()
    width = np.int64 if chunk.type == pa.large_string() else np.int32
    bounds = np.frombuffer(offsets, width, chunk.offset + len(chunk) + 1)[chunk.offset :]
    text = np.frombuffer(data or b"", np.uint8)
    codes, first_rows = _core.factorize_texts(text, np.require(bounds, np.int64, "A"))
    ends = zip(bounds[first_rows].tolist(), bounds[first_rows + 1].tolist(), strict=True)
    return Coded(codes, [str(text.data[start:stop], "utf-8") for start, stop in ends])


def _indices(chunks: list[pa.Array]) -> Numbers:
    dtype = _DTYPES[chunks[0].type.index_type.id]
    views = [_view(chunk, dtype) for chunk in chunks]
    are_short = sum(map(len, views)) < _SHORT_CHUNK * (len(views) - 1)
    return np.concatenate(views) if are_short else joined(views)


def _encoded(column: Column) -> Coded:
    chunks = _chunks(column.dictionary_encode())
    return Coded(_indices(chunks), chunks[-1].dictionary.to_pylist())


def _dictionaries(chunks: list[pa.Array], name: str) -> Unwrapped:
    if pa.types.is_floating(chunks[0].type.value_type):
        return read(pa.chunked_array([chunk.dictionary_decode() for chunk in chunks]), name)
    try:
        chunks = pa.chunked_array(chunks).unify_dictionaries().chunks if chunks[1:] else chunks
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:
        # They hold nulls, or together outgrow the type of their indices.
        names: dict[Label, int] = {}
        parts = [_dictionary([chunk], name).renamed(names) for chunk in chunks]
        return Coded(joined([np.asarray(part) for part in parts]), list(names))
    return _dictionary(chunks, name)


def _dictionary(chunks: list[pa.Array], name: str) -> Coded:
    """Chunks that share their dictionary."""
    codes = _indices(chunks)
    values = _unpacked(chunks[0].dictionary)
    if values.null_count or len(values) > len(codes):
        used, first_rows = _core.factorize_numbers(codes)
        codes, values = used, values.take(from_numpy(codes[first_rows]))
    names = values.to_pylist() if values.type.id in _TEXT else read(values, name)
    names = names.exact() if isinstance(names, Decimals) else names
    return categorical(codes, names if isinstance(names, list) else names.tolist())


def _lists(lists: pa.Array) -> tuple[pa.Array, Array]:
    """The items end to end, and each row's bounds."""
    if isinstance(lists, pa.ListArray | pa.LargeListArray):
        bounds = np.asarray(_numbers(lists.offsets))
        first, last = int(bounds[0]), int(bounds[-1])
        return lists.values.slice(first, last - first), bounds - first if first else bounds
    lengths = np.asarray(_numbers(lists.value_lengths()))
    if lists.null_count:
        lengths = lengths * _numbers(lists.is_valid())
    return lists.flatten(), bounds_of(lengths)


def _decimals(column: Column) -> Unwrapped:
    def floats(as_text: bool) -> Numbers:
        return _numbers((column.cast(pa.string()) if as_text else column).cast(pa.float64()))

    if column.type.bit_width < 128:
        column = column.cast(pa.decimal128(38, column.type.scale))
    if column.type.scale:
        return Decimals(len(column), column.type.scale, floats, functools.partial(_encoded, column))
    with contextlib.suppress(pa.ArrowInvalid):
        return _numbers(column.cast(pa.int64()))
    wide = _encoded(column)
    return Coded(wide.codes, list(map(int, wide.names)))


def _times(column: Column, name: str) -> Coded:
    kind = column.type
    if pa.types.is_interval(kind):
        # As in SQL, a month equals 30 days.
        spans = np.asarray(_numbers(column, np.dtype("i4,i4,i8")))
        codes, first_rows = _core.factorize_records(spans)
        totals = [(30 * m + d) * 86_400 * 10**9 + ns for m, d, ns in spans[first_rows].tolist()]
        return categorical(codes, [from_nanoseconds(timedelta, total) for total in totals])
    counts = np.asarray(_numbers(column, np.dtype(f"i{kind.bit_width // 8}")), np.int64)
    if pa.types.is_date(kind):
        days = counts if kind == pa.date32() else counts // 86_400_000
        return coded_times(days.view("M8[D]"), name)
    if pa.types.is_timestamp(kind):
        return coded_times(counts.view(f"M8[{kind.unit}]"), name, kind.tz)
    return coded_times(counts.view(f"m8[{kind.unit}]"), name, of_day=pa.types.is_time(kind))


def _big_integer(raw: bytes) -> int:
    """Three bytes of sign and length, then the magnitude, which is inverted if negative."""
    magnitude = int.from_bytes(raw[3:])
    return magnitude if raw[0] & 0x80 else magnitude + 1 - 256 ** len(raw[3:])


def _extension(column: Column, name: str) -> Unwrapped:
    kind = column.type
    if kind.extension_name.startswith("pandas."):
        codes, values = kind.to_pandas_dtype().__from_arrow__(column).factorize()
        return categorical(codes, list(values))
    storage = pa.chunked_array([chunk.storage for chunk in _chunks(column)])
    label = getattr(kind, "type_name", kind.extension_name)
    if label == "arrow.bool8":
        return np.asarray(_numbers(storage)) != 0
    if label in ("bignum", "varint"):  # DuckDB's integers of any size.
        ids = _encoded(storage)
        return Coded(ids.codes, list(map(_big_integer, ids.names)))
    if label not in ("arrow.uuid", "hugeint", "uhugeint"):  # The last two are DuckDB's.
        return read(storage, name)
    from uuid import UUID

    ids = _encoded(storage)
    as_int = functools.partial(int.from_bytes, byteorder="little", signed=label == "hugeint")
    return Coded(
        ids.codes, [UUID(bytes=raw) if "uuid" in label else as_int(raw) for raw in ids.names]
    )


def _missing(array: pa.Array, nan: bool) -> Array | None:
    array = getattr(array, "storage", array)
    if not len(array):
        return None
    if pa.types.is_run_end_encoded(array.type):
        return missing(_unpacked(array), nan)
    if pa.types.is_dictionary(array.type):
        mask, values = _missing(array.indices, nan), _missing(array.dictionary, nan)
        codes = _numbers(array.indices)
        return mask if values is None else either(mask, values.take(codes, mode="clip"))
    mask = np.asarray(_numbers(array.is_null())) if array.null_count else None
    if nan and pa.types.is_floating(array.type):
        return either(mask, np.isnan(np.asarray(_numbers(array))))
    if hasattr(array.type, "value_field"):
        items, bounds = _lists(array)
        return either(mask, rows_with(_missing(items, nan), bounds))
    return mask


def missing(column: Column, nan: bool) -> Array | None:
    chunks = _chunks(column)
    masks = [_missing(chunk, nan) for chunk in chunks]
    if len(masks) == 1 or all(mask is None for mask in masks):
        return masks[0] if masks else None
    pairs = zip(chunks, masks, strict=True)
    return np.concatenate([np.zeros(len(c), bool) if mask is None else mask for c, mask in pairs])


def keep(column: Column, mask: Array) -> object:
    return _unpacked(column).filter(from_numpy(mask))


def words(column: Column) -> object:
    column = _unpacked(column)
    kind = column.type
    if pa.types.is_dictionary(kind) and kind.value_type.id in (*_TEXT, pa.string_view().id):
        parts = [_unpacked(chunk.dictionary).take(chunk.indices) for chunk in _chunks(column)]
        column = pa.chunked_array(parts) if parts else column
    if column.type.id not in _TEXT or not len(column):
        return None
    import pyarrow.compute as pc

    column = pc.ascii_trim_whitespace(column)
    lists, is_empty = pc.ascii_split_whitespace(column), pc.match_substring_regex(column, "^$")
    if not pc.any(is_empty).as_py():
        return lists
    # Splitting an empty cell gives one empty word.
    no_words = pa.ListArray.from_arrays(from_numpy(np.zeros(2, np.int32)), pa.nulls(0, column.type))
    return pc.if_else(is_empty, no_words[0], lists)


def nested(column: Column) -> Nested | None:
    kind = column.type
    is_list = hasattr(kind, "value_field") or pa.types.is_map(kind)
    if not len(column) or not (is_list or pa.types.is_struct(kind)):
        return None
    array = pa.concat_arrays(_chunks(column))
    nulls = np.asarray(_numbers(array.is_null())) if array.null_count else None
    if pa.types.is_struct(kind):
        return Nested(dict(zip([f.name for f in kind], array.flatten(), strict=True)), None, nulls)
    items, bounds = _lists(array)
    return Nested({"": items}, bounds, nulls)
