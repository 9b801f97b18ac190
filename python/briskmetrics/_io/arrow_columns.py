"""The column operations of `columns.py`, for Arrow arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrow import (
    any_true,
    decoded,
    from_numpy,
    is_list,
    is_text,
    matches,
    one_chunk,
    pa,
    pc,
    to_numpy,
    value_type,
)


def _chunks(column: Any) -> list[Any]:
    return column.chunks if isinstance(column, pa.ChunkedArray) else [column]


def _may_be_missing(array: Any, nan: bool) -> bool:
    if array.null_count:
        return True
    if pa.types.is_dictionary(array.type):
        return _may_be_missing(array.dictionary, nan)
    if is_list(array.type):
        return _may_be_missing(array.values, nan)
    return nan and pa.types.is_floating(array.type)


def _missing(array: Any, nan: bool) -> NDArray[Any]:
    array = decoded(array)
    mask = to_numpy(array.is_null(nan_is_null=nan), bool).copy()
    if is_list(array.type):
        lengths = pc.list_value_length(array).fill_null(from_numpy(np.zeros(1, np.int32))[0])
        inner = np.flatnonzero(_missing(array.flatten(), nan))
        mask[np.searchsorted(np.cumsum(to_numpy(lengths, np.int64)), inner, side="right")] = True
    return mask


class ArrowColumns:
    def missing(self, column: Any, nan: bool) -> NDArray[Any] | None:
        if not any(_may_be_missing(chunk, nan) for chunk in _chunks(column)):
            return None
        return np.concatenate([_missing(chunk, nan) for chunk in _chunks(column)])

    def keep(self, column: Any, mask: NDArray[Any]) -> Any:
        if column.type == pa.string_view():  # Arrow cannot filter views.
            column = column.cast(pa.large_string())
        return column.filter(from_numpy(mask))

    def as_numbers(self, column: Any) -> Any:
        if not pa.types.is_decimal(value_type(column.type)):
            return column
        # Arrow's direct cast is not correctly rounded, which would move scores across thresholds.
        return decoded(column).cast(pa.string()).cast(pa.float64())

    def as_items(self, column: Any) -> Any:
        if not is_text(column.type):
            return column
        if pa.types.is_dictionary(column.type):
            column = one_chunk(column)
            return self.as_items(column.dictionary).take(column.indices)
        if column.type == pa.string_view():
            column = column.cast(pa.large_string())
        column = pc.ascii_trim_whitespace(column)
        items = pc.ascii_split_whitespace(column)
        is_empty = matches(column, "^$")
        if not any_true(is_empty):
            return items
        # Splitting an empty cell gives one empty item.
        offsets = from_numpy(np.zeros(2, np.int32))
        no_items = pa.ListArray.from_arrays(offsets, pa.nulls(0, column.type))[0]
        return pc.if_else(is_empty, no_items, items)
