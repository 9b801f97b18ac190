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
    """`fields` are [part, field, cell or slot]."""

    keys: Keys
    fields: Array


class Swept(NamedTuple):
    rows: int
    # By ordering: the condensed cells of buckets.
    whole: dict[int, Table]
    # By address: the [part, field] of one range.
    ranges: dict[int, Array]


def _fields(
    ordering: Ordering, pieces: Sequence[Scored], slots: Slots, position: list[float] | None
) -> Array:
    classes, scores, weights = zip(*pieces, strict=True)
    filled = [
        np.ones(len(s), np.uint8) if w is None else w for s, w in zip(scores, weights, strict=True)
    ]
    joined = None if all(w is None for w in weights) else np.concatenate(filled, dtype=np.float64)
    rows = Columns(np.concatenate(classes), np.concatenate(scores), joined, slots)
    found = [shuffle.sweep(rows, position) for shuffle in ordering.shuffles]
    padded = np.zeros((len(found), max(map(len, found)), *found[0].shape[1:]))
    for place, fields in zip(padded, found, strict=True):
        place[: len(fields)] = fields
    return padded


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
    slots, keys = regrouped(table.keys[: -ordering.uses_groups or None], table.fields.shape[-1])
    pairs, count = zip(ordering.shuffles, table.fields, strict=True), len(keys[0]) if keys else 1
    return Table(keys, np.array([each.condense(own, (slots, count)) for each, own in pairs]))


def added(first: Table, second: Table) -> Table:
    fields = np.concatenate([first.fields, second.fields], axis=-1)
    slots, keys = regrouped(end_to_end([first.keys, second.keys]), fields.shape[-1])
    total = np.zeros((*fields.shape[:2], len(keys[0]) if keys else 1))
    total[..., slots[: first.fields.shape[-1]]] = first.fields
    total[..., slots[first.fields.shape[-1] :]] += second.fields
    return Table(keys, total)


def merged(first: Swept, second: Swept) -> Swept:
    whole = first.whole | second.whole
    for number in first.whole.keys() & second.whole.keys():
        whole[number] = added(first.whole[number], second.whole[number])
    return Swept(first.rows + second.rows, whole, first.ranges | second.ranges)
