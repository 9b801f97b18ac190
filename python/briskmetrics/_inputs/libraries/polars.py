"""Polars' columns and frames, which are read without pyarrow."""

import numpy as np
import polars as pl

from ... import _core
from ..._types import Array
from ..forms import (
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
from ..times import coded_times
from . import plain

# Shorter columns are quicker to factorize as a Python list.
_SHORT = 500
_TEXT = (pl.String, pl.Categorical, pl.Enum)


def read(column: pl.Series | pl.DataFrame, name: str) -> Unwrapped:
    if isinstance(column, pl.DataFrame):
        return plain.side_by_side(read, column.get_columns(), name)
    if column.null_count():
        refuse_missing(column.is_null().to_numpy(), name)
    dtype = column.dtype
    kind = type(dtype)
    if kind is pl.Float64 or kind is pl.Int64 or kind is pl.Float32:
        return _numbers(column)
    if not len(column):
        return np.empty(0)
    if kind in (pl.List, pl.Array):
        items, bounds = _lists(column)
        return ragged_from(lambda: read(items, name), bounds)
    if kind is pl.Struct:
        return column.to_list()
    if kind in _TEXT:
        return column.to_list() if len(column) < _SHORT else _coded(column)
    if kind is pl.Datetime:
        return coded_times(column.to_numpy(), name, dtype.time_zone)
    if kind is pl.Time:
        return coded_times(column.to_physical().to_numpy().view("m8[ns]"), name, of_day=True)
    # By name, since older releases lack these types.
    if kind.__name__ in ("Int128", "UInt128") or (kind is pl.Decimal and not dtype.scale):
        narrow = column.cast(pl.Int64, strict=False)
        if not narrow.null_count():
            return _numbers(narrow)
        texts = _coded(column.cast(pl.String))
        return Coded(texts.codes, list(map(int, texts.names)))
    if kind is pl.Decimal:
        return _decimals(column)
    return column.to_numpy() if kind in (pl.Date, pl.Duration, pl.Object) else _numbers(column)


def _numbers(column: pl.Series) -> Numbers:
    if column.n_chunks() == 1:
        return column.to_numpy()
    chunks = [chunk.to_numpy() for chunk in column.get_chunks()]
    return np.concatenate(chunks) if chunks[0].dtype == object else joined(chunks)


def _coded(column: pl.Series, shown: pl.Series | None = None) -> Coded:
    """A column of text, or the values of `shown` that it spells."""
    coded = column.cast(pl.Enum(column.unique())) if column.dtype == pl.String else column
    codes, first_rows = _core.factorize_numbers(coded.to_physical().to_numpy())
    return Coded(codes, (column if shown is None else shown).gather(first_rows).to_list())


def _decimals(column: pl.Series) -> Decimals:
    def floats(as_text: bool) -> Numbers:
        return _numbers((column.cast(pl.String) if as_text else column).cast(pl.Float64))

    return Decimals(
        len(column), column.dtype.scale, floats, lambda: _coded(column.cast(pl.String), column)
    )


def _lists(column: pl.Series) -> tuple[pl.Series, Array]:
    """The items end to end, and each row's bounds."""
    if column.dtype == pl.Array:
        lengths = column.is_not_null().to_numpy() * column.dtype.size
    else:
        lengths = column.list.len().fill_null(0).to_numpy()
    # Some versions explode an empty list into a null.
    filled = column if lengths.all() else column.filter(pl.Series(lengths > 0))
    return filled.explode(), bounds_of(lengths)


def missing(column: pl.Series, nan: bool) -> Array | None:
    if nan and column.dtype.is_float():
        return column.is_nan().fill_null(True).to_numpy()
    mask = column.is_null().to_numpy() if column.null_count() else None
    if type(column.dtype) not in (pl.List, pl.Array):
        return mask
    items, bounds = _lists(column)
    return either(mask, rows_with(missing(items, nan), bounds))


def keep(column: pl.Series, mask: Array) -> object:
    return column.filter(pl.Series(mask))


def words(column: pl.Series) -> object:
    is_text = type(column.dtype) in _TEXT
    return column.cast(pl.String).str.extract_all(plain.WORD) if is_text else None


def nested(column: pl.Series) -> Nested | None:
    nulls = column.is_null().to_numpy() if column.null_count() else None
    if column.dtype == pl.Struct:
        return Nested({part.name: part for part in column.struct.unnest()}, None, nulls)
    if type(column.dtype) not in (pl.List, pl.Array):
        return None
    items, bounds = _lists(column)
    return Nested({"": items}, bounds, nulls)
