"""Slots of one summary merged with each other, by nothing but its `take` and `merge`."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol, Self

import numpy as np

from .._inputs.placement import Placement
from .._types import Array

_NONE = np.zeros(0, np.intp)


class Mergeable(Protocol):
    def merge(self, other: Self, placement: Placement | None) -> Self: ...
    def take(self, slots: Array) -> Self: ...


class _Pairing(NamedTuple):
    """Neighbours with the same target make one slot of the next level."""

    left: Array
    right: Array
    parents: Array


def _pairings(targets: Array) -> Iterator[_Pairing]:
    """The levels of a tree over sorted targets."""
    while not (is_first := np.diff(targets, prepend=-1) != 0).all():
        places = np.arange(len(targets))
        is_left = (places - np.maximum.accumulate(places * is_first)) % 2 == 0
        yield _Pairing(places[is_left], places[~is_left], np.cumsum(is_left) - 1)
        targets = targets[is_left]


def _paired[S: Mergeable](level: S, pairing: _Pairing) -> S:
    left, right, parents = pairing
    return level.take(left).merge(level.take(right), Placement(parents[right], len(left)))


def regrouped[S: Mergeable](summary: S, targets: Array, count: int) -> S:
    order = np.argsort(targets, kind="stable")
    level = summary.take(order)
    for pairing in _pairings(targets[order]):
        level = _paired(level, pairing)
    return summary.take(_NONE).merge(level, Placement(np.unique(targets), count))


def without_each[S: Mergeable](summary: S, targets: Array, count: int) -> S:
    """Merges up a tree, and then hands each branch all that lies outside it."""
    order = np.argsort(targets, kind="stable")
    levels, pairings = [summary.take(order)], list(_pairings(targets[order]))
    for pairing in pairings[:-1]:
        levels.append(_paired(levels[-1], pairing))
    nothing = summary.take(_NONE)
    outside = nothing.merge(nothing, Placement(_NONE, count))
    for level, (_, right, parents) in reversed(list(zip(levels, pairings, strict=False))):
        siblings = level.take(np.concatenate([right, right - 1]))
        places = np.concatenate([right - 1, right])
        outside = outside.take(parents).merge(siblings, Placement(places, len(parents)))
    return outside.take(np.argsort(order))


def summing(targets: Array, count: int) -> Callable[[Array], Array]:
    """What adds up the last axis of a table by target."""
    is_sorted = bool((targets[1:] >= targets[:-1]).all())
    order = slice(None) if is_sorted else np.argsort(targets, kind="stable")
    bounds = np.searchsorted(targets[order], np.arange(count + 1))
    used = np.flatnonzero(np.diff(bounds))

    def summed(table: Array) -> Array:
        totals = np.zeros((*table.shape[:-1], count), table.dtype)
        totals[..., used] = np.add.reduceat(table[..., order], bounds[used], axis=-1)
        return totals

    return summed


def summed(table: Array, targets: Array, count: int) -> Array:
    return summing(targets, count)(table)


def summed_without_each(table: Array, targets: Array, count: int) -> Array:
    totals = summed(table, targets, count).take(targets, axis=-1)
    totals -= table
    return totals
