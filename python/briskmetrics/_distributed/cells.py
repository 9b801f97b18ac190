"""Groups of rows by their keys' values, which unlike codes mean the same in every partition."""

import datetime
import zlib
from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any

import numpy as np

from .._engine.state import State
from .._inputs.keys import Keys, grouped, united
from .._types import Array
from .job import Ordering


def cells_of(ordering: Ordering, state: State, rows: Any = slice(None)) -> tuple[Array, Keys]:
    """The cell of some held rows, and each cell's keys. The ordering must have keys."""
    assert state.held is not None
    columns, by = state.held.columns, state.keys or ()
    if not ordering.uses_groups:
        return columns["slot"][rows], by
    if not ordering.uses_by:
        return grouped({"groups": columns["groups"][rows]})
    cells, (slots, groups) = grouped({name: columns[name][rows] for name in ("slot", "groups")})
    return cells, (*picked(by, slots), groups)


def picked(keys: Keys, places: Any) -> Keys:
    return tuple(key[places] for key in keys)


def end_to_end(tables: Sequence[Keys]) -> Keys:
    """Columns whose types differ are joined as objects, which rounds nothing."""
    return tuple(
        np.concatenate(parts, dtype=object if len({p.dtype.kind for p in parts}) > 1 else None)
        for parts in zip(*tables, strict=True)
    )


def _names(keys: Keys) -> list[str]:
    return [f"key {number}" for number in range(1, len(keys) + 1)]


def regrouped(keys: Keys, count: int) -> tuple[Array, Keys]:
    """A number for each of `count` keys, the same for equal ones, and the distinct keys."""
    if not keys:
        return np.zeros(count, np.intp), ()
    return grouped(dict(zip(_names(keys), keys, strict=True)))


def places_in(known: Keys, keys: Keys) -> Array:
    """Where each of `keys` is among the distinct `known` ones. Others get later places."""
    if not len(known[0]):
        return np.arange(len(keys[0]))
    return np.asarray(united(_names(keys), known, keys)[1].places)


def _as_float(value: Any) -> float:
    if isinstance(value, str):
        return zlib.crc32(value.encode(errors="surrogatepass"))
    if isinstance(value, Real):
        return float(value)
    if isinstance(value, datetime.datetime) and value.tzinfo is not None:
        return value.timestamp()
    return zlib.crc32(value if isinstance(value, bytes) else str(value).encode())


def buckets_of(keys: Keys, count: int) -> Array:
    """Equal keys get one bucket, in any process and any dtype. `hash` promises neither."""
    mixed = np.zeros(len(keys[0]), np.uint64)
    for key in keys:
        values = np.fromiter(map(_as_float, key), np.float64) if key.dtype == object else key
        mixed ^= (values.astype(np.float64) + 0.0).view(np.uint64)
        for _ in range(2):
            mixed ^= mixed >> np.uint64(32)
            mixed *= np.uint64(0x9E3779B97F4A7C15)
    return ((mixed >> np.uint64(32)) % np.uint64(count)).astype(np.intp)


def runs(numbers: Array) -> Iterator[tuple[int, Array]]:
    """Each distinct one of some small whole numbers, with the places where it occurs."""
    # NumPy's stable sort of narrow integers takes linear time.
    order = np.argsort(numbers.astype(np.min_scalar_type(numbers.max())), kind="stable")
    sizes = np.bincount(numbers)
    ends = np.cumsum(sizes)
    for number in np.flatnonzero(sizes).tolist():
        yield number, order[ends[number] - sizes[number] : ends[number]]
