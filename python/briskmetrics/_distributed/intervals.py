"""Intervals on a cluster.

Those of counts and sums come from the survey. For metrics that keep rows, another reading sends
each group's rows to one worker, or a large group's in *sections* of whole units. The worker then
does what one machine would.
"""

from collections.abc import Iterator
from functools import partial
from operator import add, attrgetter
from typing import NamedTuple

import numpy as np

from .._engine.state import State
from .._inputs.hashes import cluster_ids
from .._inputs.keys import Keys, united
from .._inputs.labels import factorize
from .._inputs.store import by_halves
from .._intervals.estimates import Estimates, Settings
from .._intervals.reports import Estimate, Evidence, Family, families, with_intervals
from .._intervals.sections import Section, joined
from .._io.batch import SourceBatch
from .._report.results import Results
from .._statistics.row_store import RowStore
from .._statistics.units import BUCKET_BITS, unit_hashes
from .._types import Array
from .cells import buckets_of, picked, places_in, runs
from .engine import Engine, receiving, reduced, sending
from .job import Job, changed, first_row_of


class Addresses(NamedTuple):
    """First the sections of all rows, then the buckets of whole groups, then the sections of each
    large group."""

    overall: int
    buckets: int
    large: Keys
    sections: Array

    @classmethod
    def of(cls, state: State, limit: int) -> Addresses:
        overall = -(-int(np.sum(state.rows)) // limit)
        if state.keys is None:
            return cls(overall, 0, (), np.zeros(0, np.int64))
        is_large = state.rows > limit
        buckets = int(state.rows[~is_large].sum()) // limit + 1
        return cls(
            overall, buckets, picked(state.keys, is_large), -(-state.rows[is_large] // limit)
        )

    def by_group(self, keys: Keys, slots: Array, hashes: Array) -> Array:
        """The address of each row."""
        places = np.minimum(places_in(self.large, keys), len(self.sections))
        starts = np.cumsum([self.overall + self.buckets, *self.sections])[places]
        is_large = places < len(self.sections)
        first = np.where(is_large, starts, self.overall + buckets_of(keys, self.buckets))
        return np.asarray(first[slots] + hashes % np.append(self.sections, 1)[places][slots])


class Piece(NamedTuple):
    """What one chunk has for an address."""

    first_row: int
    keys: Keys | None
    rows: RowStore


class Found(NamedTuple):
    address: int
    keys: Keys | None
    rows: Array
    # By the metric's name, for each contrast.
    estimates: dict[str, list[Estimates]]


def with_cluster_intervals[Frame](
    plain: Results, engine: Engine[Frame], job: Job, state: State
) -> Results:
    request = job.plan.request
    assert request.confidence is not None
    settings = Settings(confidence=request.confidence, seed=request.seed)
    found = _from_sections(engine, job, state, settings) if job.plan.kept else []

    def estimate(by_group: bool) -> Estimate:
        own = state if by_group else state.pool()
        evidence = Evidence(job.plan, own, settings)
        replies = [each for each in found if (each.keys is not None) == by_group]
        slots = [
            places_in(own.keys, e.keys) if own.keys and e.keys else np.zeros(1, int)
            for e in replies
        ]

        def of_family(family: Family, values: list[Array]) -> list[Estimates]:
            if not family.keeps_rows():
                return evidence.estimates(family)
            name = family.entries[0].metric.name
            return [
                joined(
                    [
                        Section(s, e.rows, e.estimates[name][at])
                        for s, e in zip(slots, replies, strict=True)
                    ],
                    each,
                    settings,
                )
                for at, each in enumerate(values)
            ]

        return of_family

    return with_intervals(plain, job.plan, settings.confidence, estimate)


def _from_sections[Frame](
    engine: Engine[Frame], job: Job, state: State, settings: Settings
) -> list[Found]:
    addresses = Addresses.of(state, job.limits.rows)
    count = addresses.overall + addresses.buckets + int(addresses.sections.sum())
    messages = engine.read(sending(partial(_dealt, job, addresses)))
    # Of its summaries, workers need only the classes.
    known = state._replace(units=None).pool()
    replies = engine.shuffle(messages, count, receiving(partial(_estimated, job, known, settings)))
    found: list[Found] = reduced(engine, replies, add) or []
    if sum(each.rows.sum() for each in found) != known.rows * (1 + (state.keys is not None)):
        raise changed()
    return sorted(found, key=attrgetter("address"))


def _section_hashes(rows: RowStore, first_row: int, seed: int) -> Array:
    """Bits of each unit's hash that do not decide its bucket."""
    columns = rows.columns
    if (hashes := columns.get("unit")) is None:
        ids = cluster_ids(columns["groups"])[0] if "groups" in columns else None
        hashes = unit_hashes(ids, len(columns["y_true"]), seed, first_row)
    return np.asarray(hashes) >> BUCKET_BITS


def _dealt(
    job: Job, addresses: Addresses, partition: int, batches: Iterator[SourceBatch]
) -> Iterator[tuple[int, Piece]]:
    first_row = first_row_of(partition)
    for state, _ in job.chunks(partition, batches, only_kept=True):
        if state is None or state.kept is None:
            continue
        hashes = _section_hashes(state.kept, first_row, job.plan.request.seed)
        columns = dict(state.kept.columns)
        slots = np.asarray(columns.pop("slot", 0))

        for address, rows in runs(hashes % addresses.overall):
            yield (
                address,
                Piece(first_row, None, RowStore({n: c[rows] for n, c in columns.items()})),
            )
        for address, rows in (
            runs(addresses.by_group(state.keys, slots, hashes)) if state.keys else ()
        ):
            codes, used = factorize(slots[rows], "slots")
            own = {name: column[rows] for name, column in columns.items()} | {"slot": codes}
            yield address, Piece(first_row, picked(state.keys or (), used), RowStore(own))
        first_row += len(hashes)


def _estimated(
    job: Job, known: State, settings: Settings, address: int, pieces: Iterator[Piece]
) -> list[Found]:
    def merged(first: Piece, second: Piece) -> Piece:
        keys, placement = None, None
        if first.keys and second.keys:
            keys, placement = united(job.plan.layout.by, first.keys, second.keys)
        return Piece(first.first_row, keys, first.rows.merge(second.rows, placement))

    # In order, so that the same rows draw the same numbers however they arrived.
    _, keys, rows = by_halves(merged, sorted(pieces, key=attrgetter("first_row")))
    sizes = np.bincount(rows.columns["slot"]) if keys else np.array([len(rows.columns["y_true"])])
    evidence = Evidence(job.plan, known._replace(keys=keys, kept=rows), settings)
    estimates = {
        family.entries[0].metric.name: evidence.estimates(family)
        for family in families(job.plan)
        if family.keeps_rows()
    }
    return [Found(address, keys, sizes, estimates)]
