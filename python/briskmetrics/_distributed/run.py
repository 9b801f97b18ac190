"""The driver's part: refuse what cannot run, start the jobs, and apply the formulas."""

import functools
import itertools
from functools import partial

import numpy as np

from .._engine.plan import Part, Plan
from .._engine.results import results_of
from .._engine.selection import Selection, in_column_order
from .._engine.state import State
from .._engine.stream import check
from .._io.options import ReadOptions
from .._report.results import Results
from .._statistics.protocol import Weighed
from .cells import places_in
from .engine import Engine, receiving, reduced, sending
from .intervals import with_cluster_intervals
from .job import Job, Limits, Ordering, changed, not_distributed, several_scores
from .ranges import Ranges
from .shuffle import dealt
from .survey import survey
from .sweeps import Swept, Table, added, condensed, merged, swept

LIMITS = Limits()


def run[Frame](
    engine: Engine[Frame], selection: Selection, plan: Plan, options: ReadOptions
) -> tuple[Results | None, int]:
    """The results, if there are any rows, and how many rows were dropped."""
    options.refuse_unused(has_text=False, has_untyped_cells=False)
    for entry in plan.entries:
        for part in (part for part in entry.parts if part in plan.kept):
            truth, scores = map(in_column_order, (selection.truth, selection.models[part.source]))
            if part.need.statistic.shuffle() is None:
                raise not_distributed(entry.metric.name)
            if len(truth) > 1 or len(scores) > 2 or {*truth, *scores} & {*engine.wide_columns}:
                raise several_scores(plan, part)
    job = Job(selection, plan, options, LIMITS)
    state, dropped, _, ranges = survey(engine, job)
    if state is None:
        return None, dropped
    check(plan, state)
    tables = _ranked(engine, job, state, ranges) if plan.kept else {}
    results = results_of(plan, state, partial(_summaries, tables))
    if plan.request.confidence is None:
        return results, dropped
    return with_cluster_intervals(results, engine, job, state), dropped


def _ranked[Frame](
    engine: Engine[Frame], job: Job, state: State, ranges: list[Ranges]
) -> dict[Ordering, Table]:
    plan, orderings = job.plan, job.orderings
    classes = max((state.summaries[plan.parts.index(part)].classes for part in plan.kept), key=len)
    addresses = sum(int(each.starts()[-1]) for each in ranges)
    messages = engine.read(sending(partial(dealt, job, classes, ranges)))
    found = reduced(
        engine, engine.shuffle(messages, addresses, receiving(partial(swept, job))), merged
    )
    if found is None or found.rows != np.sum(state.rows) * len(orderings):
        raise changed()
    return {each: _table(orderings, at, ranges[at], found) for at, each in enumerate(orderings)}


def _table(orderings: list[Ordering], number: int, ranges: Ranges, found: Swept) -> Table:
    """Every slot of one ordering."""
    tables, ordering = [found.whole[number]] if number in found.whole else [], orderings[number]
    large = []
    for start, stop in itertools.pairwise(ranges.starts().tolist()):
        addresses = range(start * len(orderings) + number, stop * len(orderings), len(orderings))
        if addresses[0] not in found.ranges:
            raise changed()
        by_part = zip(*(found.ranges[address] for address in addresses), strict=True)
        pairs = zip(ordering.shuffles, by_part, strict=True)
        large.append([each.combine(np.array(own)) for each, own in pairs])
    if large:
        fields = [np.stack(cells, axis=-1) for cells in zip(*large, strict=True)]
        tables.append(condensed(ordering, Table(ranges.large, fields)))
    return functools.reduce(added, tables)


def _summaries(tables: dict[Ordering, Table], state: State) -> dict[Part, Weighed]:
    found = {}
    for ordering, (keys, fields) in tables.items():
        if ordering.uses_by != (state.keys is not None):
            continue
        if state.keys is not None:
            places = places_in(state.keys, keys)
            if not len(places) == places.max() + 1 == state.slot_count:
                raise changed()
            order = np.argsort(places)
            fields = [own[:, order] for own in fields]
        for part, shuffle, own in zip(ordering.parts, ordering.shuffles, fields, strict=True):
            found[part] = shuffle.from_fields(own if ordering.uses_by else own[:, 0].tolist())
    return found
