"""The driver's part: refuse what cannot run, start the jobs, and apply the formulas."""

import functools
import itertools
from functools import partial
from typing import Any

import numpy as np

from .._engine.plan import Entry
from .._engine.request import ColumnRequest
from .._engine.results import result_of
from .._engine.state import State
from .._report.report import Report
from .._statistics.ranked import Areas, GroupAreas, read_values
from .cells import places_in
from .engine import Engine, receiving, reduced, sending
from .job import Job, Limits, Ordering, changed, not_distributed, several_scores
from .ranges import Ranges
from .shuffle import parcels
from .survey import survey
from .sweeps import Swept, Table, added, combined, finished, merged, positive_side, swept

LIMITS = Limits()


def run(
    engine: Engine, request: ColumnRequest, drop_nulls: bool, intervals: bool
) -> tuple[Report | None, int]:
    """The report, if there are any rows, and how many rows were dropped."""
    if intervals:
        raise not_distributed("Intervals (confidence=)")
    for entry in request.plan.entries:
        _check_can_run(entry, request, engine)
    job = Job(request, drop_nulls, LIMITS)
    state, dropped, _, ranges = survey(engine, job)
    if state is None:
        return None, dropped
    if not request.plan.held:
        return Report.of(request.plan, state), dropped
    return _report(job, state, _ranked(engine, job, state, ranges)), dropped


def _check_can_run(entry: Entry, request: ColumnRequest, engine: Engine) -> None:
    if entry.need.request.reader is read_values:
        raise not_distributed(entry.metric.name)
    is_wide = any(
        not isinstance(columns, str) or columns in engine.wide_columns
        for columns in (request.truth, request.models[entry.need.source])
    )
    is_multiclass = entry.metric.options.get("multi_class", "raise") != "raise"
    if entry.need.holds_rows and (is_wide or is_multiclass):
        raise several_scores(entry)


def _ranked(engine: Engine, job: Job, state: State, ranges: list[Ranges]) -> dict[Ordering, Table]:
    plan, orderings = job.request.plan, job.orderings
    classes = state.parts[plan.needs.index(plan.held[0])].labels
    for ordering in orderings:
        for entry in job.entries(ordering):
            positive_side(entry, classes)  # A wrong pos_label need not wait for the shuffle.
    addresses = sum(int(each.starts()[-1]) for each in ranges)
    mail = engine.read(sending(partial(parcels, job, classes, ranges)))
    mail = engine.shuffle(mail, addresses, receiving(partial(swept, job, classes)))
    found = reduced(engine, mail, merged)
    if found is None or found.rows != np.sum(state.rows) * len(orderings):
        raise changed()
    return {
        each: _table(job, number, ranges[number], found) for number, each in enumerate(orderings)
    }


def _table(job: Job, number: int, ranges: Ranges, found: Swept) -> Table:
    """Every cell of one ordering."""
    tables, orderings = [found.whole[number]] if number in found.whole else [], job.orderings
    large = []
    for start, stop in itertools.pairwise(ranges.starts().tolist()):
        addresses = range(start * len(orderings) + number, stop * len(orderings), len(orderings))
        if addresses[0] not in found.ranges:
            raise changed()
        large.append(combined([found.ranges[address] for address in addresses]))
    if large:
        table = Table(ranges.large, np.stack(large, axis=-1))
        tables.append(finished(job, orderings[number], table))
    return functools.reduce(added, tables)


def _summary(ordering: Ordering, fields: Any) -> Any:
    """From [field, slot]."""
    if not ordering.uses_groups:
        return Areas(fields if ordering.uses_by else fields[:, 0].tolist())
    count = fields.shape[1]
    return GroupAreas(Areas(fields), (np.arange(count), count) if ordering.uses_by else None)


def _report(job: Job, state: State, tables: dict[Ordering, Table]) -> Report:
    plan, is_grouped = job.request.plan, state.keys is not None
    small = state.summaries(plan)
    summaries = {entry: small[entry.need] for entry in plan.entries}
    for ordering, (keys, fields) in tables.items():
        if ordering.uses_by != is_grouped:
            continue
        if state.keys is not None:
            places = places_in(state.keys, keys)
            if not len(places) == places.max() + 1 == state.slot_count:
                raise changed()
            fields = fields[..., np.argsort(places)]
        for entry, own in zip(job.entries(ordering), fields, strict=True):
            summaries[entry] = _summary(ordering, own)
    results = [
        result_of(entry.model, entry.metric, summary, state.slot_count)
        for entry, summary in summaries.items()
    ]
    overall = (lambda: _report(job, state.pooled(), tables)) if is_grouped else None
    return Report(plan.layout.by if is_grouped else (), state.keys, state.rows, results, overall)
