"""Turn the values that the caller names as missing into nulls, in a column of any source."""

import contextlib
from dataclasses import replace

from .arrow import Array, decoded, from_strings, is_text, null_where, one_chunk, pa, pc
from .batch import SourceBatch


def with_nulls(batch: SourceBatch, words: frozenset[str]) -> SourceBatch:
    columns = {name: _column_with_nulls(column, words) for name, column in batch.columns.items()}
    return replace(batch, columns=columns)


def _column_with_nulls(column: object, words: frozenset[str]) -> object:
    try:
        is_stream = hasattr(column, "__arrow_c_stream__")
        values = decoded(one_chunk(pa.chunked_array(column if is_stream else [column])))
    except (pa.ArrowException, TypeError, OverflowError):
        if getattr(column, "ndim", 1) > 1 or not hasattr(column, "__iter__"):
            return column
        return [None if str(value).strip() in words else value for value in column]
    blanked = null_where_named(values, words)
    return column if blanked.null_count == values.null_count else blanked


def null_where_named(values: Array, words: frozenset[str]) -> Array:
    """Text is matched as spelled, and numbers by value, so that `-999` also names -999.0."""
    if is_text(values.type):
        values = values.cast(pa.large_string()) if values.type == pa.string_view() else values
        named = from_strings(list(words)).cast(values.type)
        return null_where(pc.is_in(pc.utf8_trim_whitespace(values), named), values)
    if pa.types.is_integer(values.type) or values.type in (pa.float32(), pa.float64()):
        for word in words:
            with contextlib.suppress(pa.ArrowInvalid):  # The word is no number of this type.
                number = from_strings([word.removesuffix(".0")]).cast(values.type)
                values = null_where(pc.is_in(values, number), values)
    return values
