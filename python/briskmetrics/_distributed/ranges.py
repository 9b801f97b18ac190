"""Where the rows of an ordering go, decided once from a sample.

A large cell is cut into ranges of scores. The others stay whole, and are hashed into buckets.
The sample only balances the load: any boundaries give the same answer.
"""

import math
from typing import NamedTuple

import numpy as np

from .._engine.state import State
from .._inputs.keys import Keys, end_to_end
from .._types import Array
from .cells import cells_of, picked, regrouped, runs
from .job import Limits, Ordering

_DRAWS_PER_RANGE = 1024
_FEWEST_DRAWS = 32


class Sample(NamedTuple):
    # How many rows each draw stands for.
    shares: Array
    scores: Array
    keys: Keys

    def merged(self, other: "Sample", limit: int) -> "Sample":
        shares = np.concatenate([self.shares, other.shares])
        scores = np.concatenate([self.scores, other.scores])
        keys = end_to_end([self.keys, other.keys])
        if len(shares) <= limit:
            return Sample(shares, scores, keys)
        kept = _evenly_spaced(shares, limit + 1)
        return Sample(np.full(limit, shares.sum() / limit), scores[kept], picked(keys, kept))


class Ranges(NamedTuple):
    """Addresses count the buckets first, then the ranges of each large cell from low to high."""

    buckets: int
    large: Keys
    # For each large cell, the lowest score of every range but the first.
    boundaries: list[Array]

    def starts(self) -> Array:
        """The first address of each large cell, then the number of addresses."""
        return np.cumsum([self.buckets, *(len(cuts) + 1 for cuts in self.boundaries)])


def sample_of(ordering: Ordering, state: State, seed: int, limits: Limits) -> Sample:
    scores = np.asarray(state.columns(ordering.parts[0]).prediction)
    count = len(scores)
    draws = min(count, max(_FEWEST_DRAWS, count * _DRAWS_PER_RANGE // limits.rows))
    rows = np.random.default_rng(seed).choice(count, draws, replace=False)
    keys: Keys = ()
    if ordering.uses_by or ordering.uses_groups:
        cells, keys = cells_of(ordering, state, rows)
        keys = picked(keys, cells)
    drawn = scores[rows]
    if drawn.ndim == 2:  # Which column is the positive one is not known yet, so both are drawn.
        drawn = drawn[np.arange(draws), np.arange(draws) % 2]
    return Sample(np.full(draws, count / draws), drawn.astype(np.float64), keys)


def _evenly_spaced(shares: Array, parts: int) -> Array:
    """The places that cut the total of `shares` into equal parts."""
    running = np.cumsum(shares)
    return np.searchsorted(running, running[-1] * np.arange(1, parts) / parts)


def ranges_from(sample: Sample, limits: Limits, cuts_cells: bool = True) -> Ranges:
    cells, keys = regrouped(sample.keys, len(sample.scores))
    sizes = np.bincount(cells, sample.shares)
    is_large = (sizes > (limits.rows / 2 if keys else 0)) & cuts_cells
    draws, boundaries = np.flatnonzero(is_large[cells]), []
    for cell, places in runs(cells[draws]) if len(draws) else ():
        ordered = draws[places][np.argsort(sample.scores[draws[places]])]
        cuts = _evenly_spaced(sample.shares[ordered], math.ceil(sizes[cell] / limits.rows))
        boundaries.append(np.unique(sample.scores[ordered[cuts]]))
    # A cell that the sample missed needs a bucket too.
    buckets = int(sizes[~is_large].sum() // limits.rows) + 1 if keys else 0
    return Ranges(buckets, picked(keys, is_large), boundaries)
