"""The first reading: every summary that is small, and a sample of the scores to be ranked."""

import copy
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._engine.held import Held
from .._engine.parts import Classes, _with_classes, column_name, read_held
from .._engine.plan import Need
from .._engine.state import State
from .._inputs.labels import distinct
from .._io.batch import SourceBatch
from .._statistics.class_scores import ClassCountError, ClassSums
from .._statistics.counts import Tally
from .._statistics.sums import Sums
from .._types import Array
from .cells import buckets_of, picked, runs
from .engine import Engine, merging, reduced, sending
from .job import Job, changed, several_scores
from .ranges import Ranges, Sample, ranges_from, sample_of

_BUCKETS = 64


class Survey(NamedTuple):
    # None without rows. It never holds any.
    state: State | None
    dropped: int
    # One for each ordering, or none at all. The root of the tree turns them into `ranges`.
    samples: list[Sample]
    ranges: list[Ranges]


def survey(engine: Engine, job: Job) -> Survey:
    found = _survey(engine, job, None)
    if found.state is not None and (waiting := _waiting(job, found)):
        # Some partition lacked a class, and so could not tell which column of scores is whose.
        need, (classes, columns) = waiting[0]
        if len(classes) < columns:
            shape = (int(np.sum(found.state.rows)), columns)
            raise ClassCountError(need.request.options.mismatch(classes, shape, False))
        found = _survey(engine, job, classes)
        if _waiting(job, found):
            raise changed()
    return found


def _waiting(job: Job, found: Survey) -> list[tuple[Need, Classes]]:
    parts = zip(job.request.plan.needs, found.state.parts if found.state else (), strict=False)
    return [(need, part) for need, part in parts if type(part) is Classes and not need.holds_rows]


def _survey(engine: Engine, job: Job, classes: list[Any] | None) -> Survey:
    merge = partial(_merged, job)
    mail = engine.read(sending(partial(_surveyed, job, classes)))
    if job.request.by:
        mail = engine.shuffle(mail, 1, merging(merge))
    return reduced(engine, mail, merge, partial(_with_ranges, job)) or Survey(None, 0, [], [])


def _surveyed(
    job: Job, classes: list[Any] | None, partition: int, batches: Iterator[SourceBatch]
) -> Iterator[tuple[int, Survey]]:
    address = partition % _BUCKETS
    for state, dropped in job.chunks(partition, batches):
        if state is None:
            yield address, Survey(None, dropped, [], [])
            continue
        _check_one_score(job, state)
        samples = [sample_of(each, state, partition, job.limits) for each in job.orderings]
        needs = zip(job.request.plan.needs, state.parts, strict=True)
        parts = [_without_rows(need, part, state.slot_count, classes) for need, part in needs]
        state = state._replace(parts=parts, held=None)
        if state.keys is None or len(state.keys[0]) <= job.limits.groups:
            yield address, Survey(state, dropped, samples, [])
            continue
        # Each group then meets its like on one worker, and climbs the tree only once.
        yield address, Survey(None, dropped, samples, [])
        for bucket, slots in runs(buckets_of(state.keys, _BUCKETS)):
            yield bucket, Survey(_of_slots(state, slots), 0, [], [])


def _check_one_score(job: Job, state: State) -> None:
    """For what the schema did not tell."""
    for entry in job.request.plan.entries:
        if entry.need.holds_rows and state.held is not None:
            columns = state.held.columns
            if max(columns["y_true"].ndim, columns[column_name(entry.need)].ndim) > 1:
                raise several_scores(entry)


def _without_rows(need: Need, part: Any, slots: int | None, classes: list[Any] | None) -> Any:
    if type(part) is not Held:
        return part
    if classes is not None:
        return read_held(_with_classes(need, classes), need, part, slots)
    columns = part.columns
    return Classes(distinct(columns["y_true"], "y_true"), columns[column_name(need)].shape[1])


def _of_slots(state: State, slots: Array) -> State:
    def narrowed(part: Any) -> Any:
        if isinstance(part, Tally):
            pairs = None if part.pairs is None else part.pairs[..., slots]
            return type(part)(part.labels, part.table[..., slots], pairs, part.width)
        part = copy.copy(part)
        if isinstance(part, Sums):
            part.fields = part.fields[..., slots]
        if isinstance(part, ClassSums) and part.as_negative is not None:
            part.as_negative = part.as_negative[..., slots]
        return part

    return state._replace(
        keys=picked(state.keys or (), slots),
        rows=np.asarray(state.rows)[slots],
        parts=list(map(narrowed, state.parts)),
    )


def _waiting_like(state: State, other: State) -> State:
    """Sums are of no use once some partition has had to wait for the classes."""
    parts = [
        Classes(part.classes, part.columns)
        if isinstance(part, ClassSums) and type(theirs) is Classes
        else part
        for part, theirs in zip(state.parts, other.parts, strict=True)
    ]
    return state._replace(parts=parts)


def _merged(job: Job, first: Survey, second: Survey) -> Survey:
    a, b = first.state, second.state
    state = _waiting_like(a, b).merged(_waiting_like(b, a), job.request.plan) if a and b else a or b
    pairs = zip(first.samples, second.samples, strict=False)
    samples = [mine.merged(theirs, job.limits.sample) for mine, theirs in pairs]
    samples = samples or first.samples or second.samples
    return Survey(state, first.dropped + second.dropped, samples, [])


def _with_ranges(job: Job, found: Survey) -> Survey:
    ranges = [ranges_from(sample, job.limits) for sample in found.samples]
    return found._replace(samples=[], ranges=ranges)
