"""The areas of each range and bucket, and their combination into what the formulas take."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._engine.plan import Entry
from .._engine.results import over_slots
from .._inputs.keys import Keys
from .._inputs.numbers import explain
from .._inputs.positive import GREATER, not_a_label
from .._statistics.ranked import (
    KS,
    NEGATIVE,
    PAIRS,
    PARTIAL,
    POSITIVE,
    PRECISION,
    TURNS_BACK,
    WINS,
    Areas,
    GroupAreas,
    Ranking,
)
from .._statistics.terms import SCORED
from .._types import Array, Slots
from .cells import end_to_end, regrouped
from .job import Job, Ordering
from .shuffle import Bundle, Scored, Slice


class Table(NamedTuple):
    """`fields` are [entry, field of `Areas`, cell]."""

    keys: Keys
    fields: Array


class Swept(NamedTuple):
    rows: int
    # By ordering: the finished cells of buckets.
    whole: dict[int, Table]
    # By address: the [entry, field] of one range.
    ranges: dict[int, Array]


def ranking_of(entry: Entry) -> Ranking:
    return entry.need.request.options or Ranking()


def positive_side(entry: Entry, classes: list[Any]) -> int:
    """If the only class is not the positive one, that is side 1, which has no rows."""
    label = ranking_of(entry).pos_label
    if label is GREATER or label in classes:
        return classes.index(classes[-1] if label is GREATER else label)
    if len(classes) > 1:
        raise not_a_label(label, classes)
    return 1


def _areas(
    entries: list[Entry], classes: list[Any], rows: Scored, slots: Slots, standing: Any = None
) -> Array:
    """`standing` is the weight of each side above these rows, then in all."""
    fields: dict[Any, Any] = {}
    sweeps = [(positive_side(entry, classes), ranking_of(entry).wanted) for entry in entries]
    for side, wanted in dict.fromkeys(sweeps):
        scored = (rows.classes, (side, 1 - side)), rows.scores, rows.weights, slots
        position = standing and [[mass[each] for mass in standing for each in (side, 1 - side)]]
        try:
            fields[side, wanted] = _core.areas(scored, wanted, position)
        except _core.Fault as fault:
            raise explain(fault, SCORED, *rows) from None
    return np.array([fields[sweep] for sweep in sweeps])


def _joined(classes: list[Array], scores: list[Array], weights: list[Array | None]) -> Scored:
    filled = [
        np.broadcast_to(np.uint8(1), len(part)) if given is None else given
        for part, given in zip(scores, weights, strict=True)
    ]
    is_weighted = any(given is not None for given in weights)
    return Scored(
        np.concatenate(classes),
        np.concatenate(scores),
        np.concatenate(filled, dtype=np.float64) if is_weighted else None,
    )


def swept(job: Job, classes: list[Any], address: int, contents: Iterator[Any]) -> Swept:
    orderings, parcels = job.orderings, list(contents)
    number = address % len(orderings)
    entries = job.entries(orderings[number])
    if isinstance(parcels[0], Slice):
        fields = _swept_range(entries, classes, parcels)
        return Swept(sum(parcel.rows for parcel in parcels), {}, {address: fields})
    table = finished(job, orderings[number], _swept_bucket(entries, classes, parcels))
    return Swept(sum(len(parcel.cells) for parcel in parcels), {number: table}, {})


def _swept_range(entries: list[Entry], classes: list[Any], slices: list[Slice]) -> Array:
    scores = [part for each in slices for part in each.scores]
    if not any(map(len, scores)):
        return np.zeros((len(entries), TURNS_BACK + 2))
    sides = [np.full(len(part), place % 2, np.uint8) for place, part in enumerate(scores)]
    rows = _joined(sides, scores, [part for each in slices for part in each.weights])
    standing = [
        [math.fsum(mass[side] for mass in masses) for side in (0, 1)]
        for masses in ([each.above for each in slices], [each.total for each in slices])
    ]
    return _areas(entries, classes, rows, None, standing)


def _swept_bucket(entries: list[Entry], classes: list[Any], bundles: list[Bundle]) -> Table:
    ends = np.cumsum([len(bundle.keys[0]) for bundle in bundles])
    places, keys = regrouped(end_to_end([bundle.keys for bundle in bundles]), ends[-1])
    lookups = zip(np.split(places, ends[:-1]), bundles, strict=True)
    cells = np.concatenate([lookup[bundle.cells] for lookup, bundle in lookups])
    rows = _joined(*map(list, zip(*(bundle.rows for bundle in bundles), strict=True)))
    return Table(keys, _areas(entries, classes, rows, (cells, len(keys[0]))))


def combined(ranges: list[Array]) -> Array:
    """The [entry, field] of one cell, from those of its ranges."""
    parts = np.array(ranges)
    # A range without weight knows no totals.
    total = parts[abs(parts[:, 0, [POSITIVE, NEGATIVE]]).sum(axis=1).argmax()].copy()
    # Wins are in units that follow the totals, whose last bit a retried task could change.
    pairs = parts[..., PAIRS]
    parts[..., WINS] *= np.divide(total[:, PAIRS], pairs, np.ones_like(pairs), where=pairs != 0)
    for field in (WINS, PRECISION, PARTIAL):
        total[:, field] = list(map(math.fsum, parts[..., field].T))
    total[:, [KS, TURNS_BACK]] = parts[..., [KS, TURNS_BACK]].max(axis=0)
    return total


def finished(job: Job, ordering: Ordering, table: Table) -> Table:
    """For group AUC, the groups of each slot become one stand-in with their mean AUC.

    Its pairs are the weight behind that mean, so stand-ins merge by adding their fields.
    """
    if not ordering.uses_groups:
        return table
    slots, keys = regrouped(table.keys[:-1], len(table.keys[-1]))
    count = len(keys[0]) if keys else 1
    stand_ins = np.zeros((*table.fields.shape[:2], count))
    for entry, fields, out in zip(job.entries(ordering), table.fields, stand_ins, strict=True):
        means = over_slots(entry.metric, GroupAreas(Areas(fields), (slots, count)))[0]
        both = fields[POSITIVE] + fields[NEGATIVE]
        sizes = {"rows": both, "positives": fields[POSITIVE], "uniform": 1.0}
        used = (fields[PAIRS] > 0) * sizes[entry.metric.options.get("average", "rows")]
        out[POSITIVE] = np.bincount(slots, abs(both), count)
        out[PAIRS] = np.bincount(slots, used, count)
        out[WINS] = np.nan_to_num(means) * out[PAIRS]
    return Table(keys, stand_ins)


def added(first: Table, second: Table) -> Table:
    """Only the stand-ins of group AUC can have a cell in both."""
    fields = np.concatenate([first.fields, second.fields], axis=-1)
    cells, keys = regrouped(end_to_end([first.keys, second.keys]), fields.shape[-1])
    total = np.zeros((*fields.shape[:2], len(keys[0]) if keys else 1))
    total[..., cells[: first.fields.shape[-1]]] = first.fields
    total[..., cells[first.fields.shape[-1] :]] += second.fields
    return Table(keys, total)


def merged(first: Swept, second: Swept) -> Swept:
    whole = first.whole | second.whole
    for number in first.whole.keys() & second.whole.keys():
        whole[number] = added(first.whole[number], second.whole[number])
    return Swept(first.rows + second.rows, whole, first.ranges | second.ranges)
