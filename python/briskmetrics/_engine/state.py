"""Everything that an evaluation knows about some rows.

States never change, and `merge` is associative and commutative up to rounding and slot order.
So a refused batch changes nothing, and any split gives the same answer.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._errors import InputError
from .._inputs.hashes import cluster_ids
from .._inputs.keys import Keys, same_kinds, united
from .._inputs.labels import targets
from .._inputs.placement import aligned
from .._inputs.store import Store
from .._statistics import waiting
from .._statistics.counts import row_totals
from .._statistics.protocol import Columns, Summary, Unloaded, Weighed
from .._statistics.row_store import RowStore
from .._statistics.units import unit_hashes
from .._types import Array, Label, Value
from .batch import Batch, about
from .plan import Part, Plan, argument_name
from .unit_summaries import UnitSummaries, size_of

# Calling a named tuple's class takes a twentieth of a small update.
_new_tuple = tuple.__new__


class State(NamedTuple):
    # None without groups. Then nothing has an axis of slots.
    keys: Keys | None
    rows: Value
    weighted: bool
    # One for each part of the plan.
    summaries: list[Summary]
    kept: RowStore | None
    # Only if the request is for intervals.
    units: UnitSummaries | None = None

    @classmethod
    def of(
        cls, plan: Plan, batch: Batch, earlier: "State | None", store: Store, first_row: int = 0
    ) -> "State":
        summaries: list[Summary] = []
        models: dict[str, Unloaded] = {}
        classes: Sequence[Label] = ()
        try:
            for part in plan.parts:
                before = earlier and earlier.summaries[len(summaries)]
                columns = batch.columns(part)
                summaries.append(waiting.accumulate(part.need.statistic, columns, before))
                if part.need.statistic.keeps_rows:
                    models[part.column] = targets(columns.prediction, part.need.argument)
                    classes = classes or summaries[-1].classes
        except InputError as error:
            raise about(argument_name(part.source), error) from None
        rows, kept = batch.rows, None
        if batch.slots is not None:
            rows = row_totals(batch.rows, None, batch.slots)[1].astype(np.int64)
        if models:
            groups = batch.groups if plan.reads_groups else None
            truth = targets(batch.truth, "y_true")
            columns = _new_tuple(
                Columns, (truth, (), batch.weights, batch.slots, groups, None, None)
            )
            kept = RowStore.of(columns, models, classes, store)
        units = None
        if plan.request.confidence is not None:
            ids, kind = (None, None) if batch.clusters is None else cluster_ids(batch.clusters)
            hashes = unit_hashes(ids, batch.rows, plan.request.seed, first_row)
            size = size_of([summaries[plan.parts.index(part)] for part in plan.by_unit])
            units = UnitSummaries.of(plan, batch, hashes, kind, size, earlier and earlier.units)
            if kept is not None and kind is not None:
                kept.columns["unit"] = hashes
        is_weighted = batch.weights is not None
        return _new_tuple(cls, (batch.keys, rows, is_weighted, summaries, kept, units))

    @property
    def slot_count(self) -> int | None:
        return None if self.keys is None else len(self.keys[0])

    def covers(self, other: "State") -> bool:
        """Whether `other` has only classes, shapes and types that this state has too."""
        for mine, theirs in zip(self.summaries, other.summaries, strict=True):
            if not mine.covers(theirs):
                return False
        if self.keys and other.keys and not same_kinds(self.keys, other.keys):
            return False
        if self.units and other.units and self.units.kind != other.units.kind:
            return False
        are_rows_alike = self.kept is None or other.kept is None or self.kept.covers(other.kept)
        return are_rows_alike and other.weighted <= self.weighted

    def merge(self, other: "State", plan: Plan) -> "State":
        if self.keys is None or other.keys is None:
            keys, placement, rows = None, None, self.rows + other.rows
        else:
            keys, placement = united(plan.layout.by, self.keys, other.keys)
            rows = np.add(*aligned(self.rows, other.rows, placement))
        summaries = [
            waiting.merge(part.need.statistic, part.need.columns(), mine, theirs, placement)
            for part, mine, theirs in zip(plan.parts, self.summaries, other.summaries, strict=True)
        ]
        units = self.units and other.units and self.units.merge(other.units, plan, placement)
        kept = self.kept and other.kept and self.kept.merge(other.kept, placement)
        return State(keys, rows, self.weighted or other.weighted, summaries, kept, units)

    @classmethod
    def total(cls, states: Sequence["State"]) -> "State":
        """Many without groups or units, which one state covers, merged at once."""
        _, rows, weighted, summaries, kept, _ = zip(*states, strict=True)
        totals = [column[0].total(column) for column in zip(*summaries, strict=True)]
        return cls(None, sum(rows), any(weighted), totals, kept[0] and RowStore.total(kept))

    def pool(self) -> "State":
        """The same rows without their groups."""
        if self.keys is None:
            return self
        summaries = [summary.pool() for summary in self.summaries]
        units = self.units and self.units.pool()
        return State(None, int(np.sum(self.rows)), self.weighted, summaries, self.kept, units)

    def take(self, slots: Array) -> "State":
        """Some groups of a state that keeps no rows."""
        keys = tuple(key[slots] for key in self.keys or ())
        summaries = [summary.take(slots) for summary in self.summaries]
        units = self.units and self.units.take(slots, len(self.rows))
        return State(keys, self.rows[slots], self.weighted, summaries, None, units)

    def columns(self, part: Part) -> Columns:
        """The part's kept rows. If it keeps none, its columns are empty."""
        empty = part.need.columns()
        if self.kept is None or not part.need.statistic.keeps_rows:
            return empty._replace(weights=np.empty(0)) if self.weighted else empty
        return self.kept.filled(empty, part.column, self.slot_count)

    def completed(self, plan: Plan, parts: Sequence[Part]) -> dict[Part, Weighed]:
        """What formulas take of these parts."""
        summaries, found = dict(zip(plan.parts, self.summaries, strict=True)), {}
        shared: dict[Part, Weighed] = {}
        for part in parts:
            summary, widest = summaries[part], widest_of(plan, part, summaries[part])
            if widest not in shared:
                shared[widest] = waiting.complete(
                    widest.need.statistic, summary, self.columns(part)
                )
            found[part] = shared[widest]
        return found


def widest_of(plan: Plan, part: Part, summary: Summary) -> Part:
    """With a statistic that serves for as many of the plan's kept parts as it can."""
    need = part.need
    peers = [
        p.need.statistic for p in plan.kept if (p.column, *p.need[2:]) == (part.column, *need[2:])
    ]
    return part._replace(need=need._replace(statistic=need.statistic.widest(summary, peers)))
