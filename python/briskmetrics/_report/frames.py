"""A report's columns as a data frame. `keys` has the `by` columns again, as arrays."""

from datetime import datetime, time
from typing import TYPE_CHECKING, Any

import numpy as np

from .._inputs.forms import exact_array
from .._inputs.scalars import kind_of
from .._inputs.times import Temporal, nanoseconds, standard_class, zone_name
from .._types import Array

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

type Columns = dict[str, list[Any]]


def _typed(columns: Columns) -> Columns:
    """A typed column cannot mix numbers and matrices, so the latter get their own."""
    values = columns["value"]
    if not any(isinstance(value, list) for value in values):
        return columns
    return columns | {
        "value": [None if isinstance(value, list) else value for value in values],
        "matrix": [
            np.atleast_2d(value).astype(float).tolist() if isinstance(value, list) else None
            for value in values
        ],
    }


class _Key:
    """A `by` column, with what the libraries would get wrong if they guessed its type."""

    def __init__(self, key: Array) -> None:
        self.values = key.tolist()
        present = [value for value in self.values if value is not None]
        first = present[:1]
        self.kind = kind_of(first[0]) if first else "null"
        # The type of numbers, which is "object" for decimals and for integers beyond 64 bits.
        self.dtype = exact_array(present).dtype if key.dtype == object else key.dtype
        self.is_wide = self.kind == "number" and self.dtype == object
        self.is_whole = self.is_wide and all(isinstance(value, int) for value in present)
        if self.is_wide and not self.is_whole and len(set(map(type, present))) > 1:
            from decimal import Decimal

            self.values = [value if value is None else Decimal(value) for value in self.values]
        # Datetimes, times and durations, as counts of their unit.
        self.counts: list[int | None] = []
        if first and isinstance(first[0], Temporal) and self.kind != "time with a time zone":
            self.standard, self.zone = standard_class(first[0]), zone_name(first[0])
            counts = [None if value is None else nanoseconds(value) for value in self.values]
            self.unit = "ns" if any(count % 1000 for count in counts if count) else "us"
            self.counts = counts if self.unit == "ns" else [c and c // 1000 for c in counts]

    def _texts(self) -> list[str | None]:
        return [None if value is None else str(value) for value in self.values]

    def for_pandas(self) -> object:
        import pandas

        if self.kind == "interval":  # A null among plain intervals would make their ends floats.
            return pandas.Categorical(self.values, ordered=True)
        if self.kind != "number":
            return pandas.Series(self.values)
        if None in self.values and self.dtype.kind in "biu":
            nullable = {"b": "boolean", "i": "Int64", "u": "UInt64"}[self.dtype.kind]
            return pandas.array(self.values, nullable)
        return pandas.Series(self.values, dtype=self.dtype)

    def for_arrow(self) -> object:
        import pyarrow as pa

        if self.counts:
            kinds = {datetime: pa.timestamp(self.unit, self.zone), time: pa.time64(self.unit)}
            return pa.array(self.counts, kinds.get(self.standard, pa.duration(self.unit)))
        if self.kind in ("period", "interval"):
            return pa.array(self.for_pandas())
        if self.kind == "compound":
            return pa.array(self._texts())
        if self.kind == "UUID":
            return pa.array([value and value.bytes for value in self.values], pa.uuid())
        if self.is_whole:
            is_narrow = all(abs(value or 0) < 10**38 for value in self.values)
            return pa.array(self.values, pa.decimal128(38) if is_narrow else pa.decimal256(76))
        is_numpy = self.kind == "number" and not self.is_wide
        return pa.array(self.values, pa.from_numpy_dtype(self.dtype) if is_numpy else None)

    def for_polars(self) -> object:
        """Polars has no type for UUIDs, periods, intervals and tuples, so they become text."""
        import polars as pl

        if self.counts:
            counts = pl.Series(self.counts, dtype=pl.Int64)
            if self.standard is time:
                return (counts * (1000 if self.unit == "us" else 1)).cast(pl.Time)
            if self.standard is not datetime:
                return counts.cast(pl.Duration(self.unit))
            # Polars takes no offset for a zone, and shows such datetimes in UTC.
            zone = "UTC" if self.zone and self.zone[0] in "+-" else self.zone
            return counts.cast(pl.Datetime(self.unit, zone))
        if self.is_whole or self.kind in ("UUID", "period", "interval", "compound"):
            text = pl.Series(self._texts())
            if not self.is_whole:
                return text
            wide = text.cast(getattr(pl, "Int128", pl.Decimal(38, 0)), strict=False)
            return wide if wide.null_count() == text.null_count() else text
        is_numpy = self.kind == "number" and not self.is_wide
        dtype = pl.Series(np.empty(0, self.dtype)).dtype if is_numpy else None
        return pl.Series(self.values, dtype=dtype, strict=False)


def to_pandas(columns: Columns, keys: dict[str, Array]) -> "pandas.DataFrame":
    import pandas

    return pandas.DataFrame(columns | {name: _Key(key).for_pandas() for name, key in keys.items()})


def to_polars(columns: Columns, keys: dict[str, Array]) -> "polars.DataFrame":
    import polars

    return polars.DataFrame(_typed(columns) | {n: _Key(k).for_polars() for n, k in keys.items()})


def to_arrow(columns: Columns, keys: dict[str, Array]) -> "pyarrow.Table":
    import pyarrow

    return pyarrow.table(_typed(columns) | {n: _Key(k).for_arrow() for n, k in keys.items()})
