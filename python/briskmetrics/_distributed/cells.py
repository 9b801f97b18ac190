"""Groups of rows by their keys' values, which unlike codes mean the same in every partition."""

from collections.abc import Iterator

import numpy as np

from .._engine.state import State
from .._inputs.hashes import stable_hashes
from .._inputs.keys import Keys, grouped, united
from .._types import Array
from .job import Ordering


def cells_of(
    ordering: Ordering, state: State, rows: Array | slice = slice(None)
) -> tuple[Array, Keys]:
    """The cell of some kept rows, and each cell's keys. The ordering must have keys."""
    assert state.kept is not None
    columns, by = state.kept.columns, state.keys or ()
    if not ordering.uses_groups:
        return columns["slot"][rows], by
    if not ordering.uses_by:
        return grouped({"groups": columns["groups"][rows]})
    cells, (slots, groups) = grouped({name: columns[name][rows] for name in ("slot", "groups")})
    return cells, (*picked(by, slots), groups)


def picked(keys: Keys, places: Array) -> Keys:
    return tuple(key[places] for key in keys)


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


def buckets_of(keys: Keys, count: int) -> Array:
    """Equal keys get one bucket, in any process and any dtype."""
    mixed = np.zeros(len(keys[0]), np.uint64)
    for key in keys:
        mixed ^= stable_hashes(key).view(np.uint64)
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
