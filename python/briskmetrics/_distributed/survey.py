"""The first reading: every summary that is small, and a sample of the scores to be ranked."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from .._engine.plan import Part
from .._engine.state import State
from .._io.batch import SourceBatch
from .._statistics import waiting
from .._statistics.protocol import Summary
from .._statistics.score_columns import misfit
from .._types import Label
from .cells import buckets_of, runs
from .engine import Engine, merging, reduced, sending
from .job import Job, changed, several_scores
from .ranges import Ranges, Sample, ranges_from, sample_of

_BUCKETS = 64


class Survey(NamedTuple):
    # None without rows. It never keeps any.
    state: State | None
    dropped: int
    # One for each ordering, or none at all. The root of the tree turns them into `ranges`.
    samples: list[Sample]
    ranges: list[Ranges]


def survey[Frame](engine: Engine[Frame], job: Job) -> Survey:
    found = _survey(engine, job, None)
    for summary in _waiting(found)[:1]:
        # Some partition lacked a class, and so could not tell which column of scores is whose.
        classes, rule = summary.classes, job.plan.rule
        if len(classes := rule.both(classes) if rule else classes) < summary.width:
            raise misfit(classes, summary.width)
        if _waiting(found := _survey(engine, job, classes)):
            raise changed()
    return found


def _waiting(found: Survey) -> list[Summary]:
    summaries = found.state.summaries if found.state else []
    return [summary for summary in summaries if isinstance(summary, waiting.Waiting)]


def _survey[Frame](engine: Engine[Frame], job: Job, classes: Sequence[Label] | None) -> Survey:
    merge = partial(_merged, job)
    messages = engine.read(sending(partial(_surveyed, job, classes)))
    if job.selection.by:
        messages = engine.shuffle(messages, 1, merging(merge))
    return reduced(engine, messages, merge, partial(_with_ranges, job)) or Survey(None, 0, [], [])


def _surveyed(
    job: Job, classes: Sequence[Label] | None, partition: int, batches: Iterator[SourceBatch]
) -> Iterator[tuple[int, Survey]]:
    address, plan = partition % _BUCKETS, job.plan

    def without_rows(part: Part, summary: Summary) -> Summary:
        lacks_classes = part.need.statistic.reads_classes and not summary.classes
        if part in plan.kept and (summary.width > 2 or lacks_classes):
            raise several_scores(plan, part)  # The schema did not tell.
        known = part.need.columns()._replace(classes=classes)
        return waiting.without_rows(part.need.statistic, summary, known)

    for state, dropped in job.chunks(partition, batches):
        if state is None:
            yield address, Survey(None, dropped, [], [])
            continue
        summaries = list(map(without_rows, plan.parts, state.summaries, strict=True))
        samples = [sample_of(each, state, partition, job.limits) for each in job.orderings]
        if (units := state.units) is not None:
            by_cell = map(without_rows, plan.by_unit, units.summaries, strict=True)
            units = units._replace(summaries=list(by_cell))
        state = state._replace(summaries=summaries, kept=None, units=units)
        if state.keys is None or len(state.keys[0]) <= job.limits.groups:
            yield address, Survey(state, dropped, samples, [])
            continue
        # All summaries of a group go to one worker, so that the tree of merges carries it once.
        yield address, Survey(None, dropped, samples, [])
        for bucket, slots in runs(buckets_of(state.keys, _BUCKETS)):
            yield bucket, Survey(state.take(slots), 0, [], [])


def _merged(job: Job, first: Survey, second: Survey) -> Survey:
    a, b = first.state, second.state
    pairs = zip(first.samples, second.samples, strict=False)
    samples = [mine.merged(theirs, job.limits.sample) for mine, theirs in pairs]
    samples = samples or first.samples or second.samples
    state = a.merge(b, job.plan) if a and b else a or b
    return Survey(state, first.dropped + second.dropped, samples, [])


def _with_ranges(job: Job, found: Survey) -> Survey:
    ranges = [
        ranges_from(sample, job.limits, ordering.cuts_cells)
        for sample, ordering in zip(found.samples, job.orderings, strict=False)
    ]
    return found._replace(samples=[], ranges=ranges)
