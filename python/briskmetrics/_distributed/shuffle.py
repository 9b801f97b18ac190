"""The second reading: kept rows, packed small and addressed to their range or bucket."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._engine.state import State
from .._inputs.keys import Keys
from .._inputs.labels import factorize
from .._io.batch import SourceBatch
from .._types import Array, Label
from .cells import buckets_of, cells_of, picked, places_in, runs
from .job import Job, Ordering, changed
from .ranges import Ranges


class Scored(NamedTuple):
    # 1 for a positive row, and else 0. For ranking metrics, the grade.
    classes: Array
    scores: Array
    weights: Array | None

    def at(self, rows: Array) -> "Scored":
        weights = None if self.weights is None else self.weights[rows]
        return Scored(self.classes[rows], self.scores[rows], weights)


class Bundle(NamedTuple):
    """What one chunk has of the cells in a bucket."""

    rows: Scored
    cells: Array
    keys: Keys


class Slice(NamedTuple):
    """What one chunk has of a range of scores. Every list has an item for each class.

    The weights `above` the range and in `total` are the chunk's own. Adding them up tells a range
    where it stands, without another round of the cluster.
    """

    rows: int
    scores: list[Array]
    weights: list[Array | None]
    above: list[float]
    total: list[float]
    # For quantiles: the chunk's least weight above 0, and its highest score with weight in lower
    # ranges.
    lightest: float
    below: float


def dealt(
    job: Job,
    classes: Sequence[Label],
    ranges: list[Ranges],
    partition: int,
    batches: Iterator[SourceBatch],
) -> Iterator[tuple[int, Bundle | Slice]]:
    """The addresses of the orderings are interleaved."""
    orderings = job.orderings
    for state, _ in job.chunks(partition, batches, only_kept=True):
        if state is None:
            continue
        if not {label for each in state.summaries for label in each.classes} <= set(classes):
            raise changed()
        for number, ordering in enumerate(orderings):
            for address, content in _dealt(
                ordering, ranges[number], state, _scored(ordering, state, classes)
            ):
                yield address * len(orderings) + number, content


def _scored(ordering: Ordering, state: State, classes: Sequence[Label]) -> Scored:
    columns = state.columns(ordering.parts[0])
    if columns.prediction.ndim == 2 and columns.positive is not None:
        classes = columns.classes or columns.positive.both(classes)
    # Statistics agree on the positive class, but some cannot do without one if it is unclear.
    for shuffle in ordering.shuffles[: 1 if len(classes) == 2 else None]:
        truth, scores = shuffle.sides(columns._replace(classes=classes))
    weights = None if columns.weights is None else np.asarray(columns.weights)
    return Scored(
        truth.view(np.uint8) if truth.dtype == bool else truth, np.asarray(scores), weights
    )


def _dealt(
    ordering: Ordering, ranges: Ranges, state: State, rows: Scored
) -> Iterator[tuple[int, Bundle | Slice]]:
    if not ranges.buckets:
        yield from enumerate(_slices(rows, ranges.boundaries[0]))
        return
    cells, keys = cells_of(ordering, state)
    places, starts = places_in(ranges.large, keys), ranges.starts().tolist()
    is_large = places < len(ranges.boundaries)
    targets = np.where(is_large, ranges.buckets + places, buckets_of(keys, ranges.buckets))
    for target, members in runs(targets[cells]):
        if (large := target - ranges.buckets) >= 0:
            yield from enumerate(_slices(rows.at(members), ranges.boundaries[large]), starts[large])
        else:
            codes, used = factorize(cells[members], "cells")
            codes = codes.astype(np.min_scalar_type(len(used)))
            yield target, Bundle(rows.at(members), codes, picked(keys, used))


def _slices(rows: Scored, boundaries: Array) -> Iterator[Slice]:
    """One for every range, since even one without rows here must learn what lies above it."""
    sides = [_cut(rows, side, boundaries) for side in (0, 1)]
    masses = np.array([[_mass(*piece) for piece in pieces] for pieces in sides])
    from_top = np.cumsum(masses[:, ::-1], axis=1)[:, ::-1].T.tolist()
    lightest, below = 1.0, 0.0
    if rows.weights is not None:
        lightest = float(np.min(rows.weights, where=rows.weights > 0, initial=1))
    for above, *pieces in zip([*from_top[1:], [0.0, 0.0]], *sides, strict=True):
        scores, weights = map(list, zip(*itertools.starmap(_compacted, pieces), strict=True))
        count = sum(len(piece[0]) for piece in pieces)
        yield Slice(count, scores, weights, above, from_top[0], lightest, below)
        for own, own_weights in zip(scores, weights, strict=True):
            highest = (own if own_weights is None else own[own_weights > 0])[-1:]
            below = max([below, *highest.tolist()])


def _cut(rows: Scored, side: int, boundaries: Array) -> list[tuple[Array, Array | None]]:
    """One class's sorted scores and their weights, by range. Equal scores get the same range."""
    members = np.flatnonzero(rows.classes == side)
    scores, weights = rows.scores[members], None
    if rows.weights is None:
        scores.sort()
    else:
        order = np.argsort(scores)
        scores, weights = scores[order], rows.weights[members[order]]
    ends = [0, *np.searchsorted(scores, boundaries).tolist(), len(scores)]
    return [
        (scores[start:stop], None if weights is None else weights[start:stop])
        for start, stop in itertools.pairwise(ends)
    ]


def _mass(scores: Array, weights: Array | None) -> float:
    return len(scores) if weights is None else float(weights.sum(dtype=np.float64))


def _compacted(scores: Array, weights: Array | None) -> tuple[Array, Array | None]:
    """Ties as one score and their weight, unless so few tie that the counts would cost more."""
    is_first = np.ones(len(scores), bool)
    np.not_equal(scores[1:], scores[:-1], out=is_first[1:])
    if 2 * np.count_nonzero(is_first) >= len(scores):
        return scores, weights
    firsts = np.flatnonzero(is_first)
    if weights is not None:
        return scores[firsts], np.add.reduceat(weights.astype(np.float64), firsts)
    counts = np.diff(firsts, append=len(scores))
    return scores[firsts], counts.astype(np.min_scalar_type(counts.max()))
