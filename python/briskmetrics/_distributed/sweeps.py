"""The fields of each range and bucket, and their sums by slot."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._inputs.keys import Keys, end_to_end
from .._statistics.protocol import Columns
from .._types import Array, Slots
from .cells import regrouped
from .job import Job, Ordering
from .shuffle import Bundle, Scored, Slice


class Table(NamedTuple):
    """`fields` has a [field, cell or slot] for each part."""

    keys: Keys
    fields: list[Array]


class Swept(NamedTuple):
    rows: int
    # By ordering: the condensed cells of buckets.
    whole: dict[int, Table]
    # By address: the fields of each part in one range.
    ranges: dict[int, list[Array]]


def _fields(
    ordering: Ordering, pieces: Sequence[Scored], slots: Slots, position: list[float] | None
) -> list[Array]:
    classes, scores, weights = zip(*pieces, strict=True)
    filled = [
        np.ones(len(s), np.uint8) if w is None else w for s, w in zip(scores, weights, strict=True)
    ]
    joined = None if all(w is None for w in weights) else np.concatenate(filled, dtype=np.float64)
    rows = Columns(np.concatenate(classes), np.concatenate(scores), joined, slots)
    return [shuffle.sweep(rows, position) for shuffle in ordering.shuffles]


def swept(job: Job, address: int, contents: Iterator[Slice | Bundle]) -> Swept:
    orderings, received = job.orderings, list(contents)
    ordering = orderings[number := address % len(orderings)]
    if slices := [each for each in received if isinstance(each, Slice)]:
        pieces = [
            Scored(
                np.full(len(each.scores[side]), side, np.uint8),
                each.scores[side],
                each.weights[side],
            )
            for each in slices
            for side in (0, 1)
        ]
        masses = [each.above for each in slices], [each.total for each in slices]
        position = [math.fsum(mass[side] for mass in own) for own in masses for side in (1, 0)]
        position += min(each.lightest for each in slices), max(each.below for each in slices)
        fields = _fields(ordering, pieces, None, position)
        return Swept(sum(each.rows for each in slices), {}, {address: fields})
    bundles = [each for each in received if isinstance(each, Bundle)]
    ends = np.cumsum([len(bundle.keys[0]) for bundle in bundles])
    places, keys = regrouped(end_to_end([bundle.keys for bundle in bundles]), ends[-1])
    lookups = zip(np.split(places, ends[:-1]), bundles, strict=True)
    cells = np.concatenate([lookup[bundle.cells] for lookup, bundle in lookups])
    fields = _fields(ordering, [bundle.rows for bundle in bundles], (cells, len(keys[0])), None)
    return Swept(len(cells), {number: condensed(ordering, Table(keys, fields))}, {})


def condensed(ordering: Ordering, table: Table) -> Table:
    """From cells to slots, of which each has a cell for every value of `groups`."""
    slots, keys = regrouped(table.keys[: -ordering.uses_groups or None], table.fields[0].shape[-1])
    pairs, count = zip(ordering.shuffles, table.fields, strict=True), len(keys[0]) if keys else 1
    return Table(keys, [each.condense(own, (slots, count)) for each, own in pairs])


def added(first: Table, second: Table) -> Table:
    own, other = first.fields[0].shape[-1], second.fields[0].shape[-1]
    slots, keys = regrouped(end_to_end([first.keys, second.keys]), own + other)
    totals = [np.zeros((len(fields), len(keys[0]) if keys else 1)) for fields in first.fields]
    for total, mine, theirs in zip(totals, first.fields, second.fields, strict=True):
        total[:, slots[:own]] = mine
        total[:, slots[own:]] += theirs
    return Table(keys, totals)


def merged(first: Swept, second: Swept) -> Swept:
    whole = first.whole | second.whole
    for number in first.whole.keys() & second.whole.keys():
        whole[number] = added(first.whole[number], second.whole[number])
    return Swept(first.rows + second.rows, whole, first.ranges | second.ranges)
