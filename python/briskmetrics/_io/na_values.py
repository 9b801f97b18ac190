"""Turn the values that the caller names as missing into nulls, in a column of any source."""

import contextlib
from collections.abc import Iterable
from dataclasses import replace

from .arrow import Array, from_strings, is_text, null_where, one_chunk, pa, pc, recode
from .batch import SourceBatch


def with_nulls(batch: SourceBatch, words: frozenset[str]) -> SourceBatch:
    columns = {name: _column_with_nulls(column, words) for name, column in batch.columns.items()}
    return replace(batch, columns=columns)


def _column_with_nulls(column: object, words: frozenset[str]) -> object:
    if getattr(column, "ndim", 1) > 1:
        return column
    try:
        if isinstance(column, pa.Array):
            values = column
        elif hasattr(column, "__arrow_c_stream__"):
            values = one_chunk(pa.chunked_array(column))
        else:
            values = one_chunk(pa.array(column, from_pandas=True))
    except pa.ArrowException, TypeError, OverflowError:  # As for numbers mixed with words.
        assert isinstance(column, Iterable)
        return [None if str(value).strip() in words else value for value in column]
    blanked = null_where_named(values, words)
    return column if blanked is values else blanked


def null_where_named(values: Array, words: frozenset[str]) -> Array:
    """The same array if it has none of them. `-999` names the number however it is stored."""
    if pa.types.is_dictionary(values.type):
        dictionary = values.dictionary
        blanked = null_where_named(dictionary, words)
        return values if blanked is dictionary else recode(blanked, values.indices)
    if is_text(values.type):
        text = values.cast(pa.large_string()) if values.type == pa.string_view() else values
        as_floats = [f"{word}.0" for word in words if word.lstrip("-").isdecimal()]
        named = from_strings([*words, *as_floats]).cast(text.type)
        blanked = null_where(pc.is_in(pc.utf8_trim_whitespace(text), named), text)
        return values if blanked is text else blanked
    if pa.types.is_integer(values.type) or values.type in (pa.float32(), pa.float64()):
        for word in words:
            with contextlib.suppress(pa.ArrowInvalid):  # The word is no number of this type.
                number = from_strings([word.removesuffix(".0")]).cast(values.type)
                values = null_where(pc.is_in(values, number), values)
    return values
