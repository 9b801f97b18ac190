"""Everything that an evaluation knows about some rows.

States never change, and `merged` is associative and commutative up to rounding and slot order.
So a refused batch changes nothing, and any split gives the same answer.
"""

from typing import Any, NamedTuple

import numpy as np

from .._errors import InputError
from .._inputs.keys import Keys, same_kinds, united
from .._inputs.placement import aligned
from .._inputs.positive import GREATER
from .._inputs.store import Store
from .._statistics.counts import row_totals
from .._statistics.ranked import Ranking, read_ranked
from .._statistics.requests import Request
from .._types import Value
from .batch import Batch, about
from .decisions import Decisions
from .held import Held
from .parts import covers, hold, merge_parts, pooled, read_held, read_part
from .plan import Need, Plan


class State(NamedTuple):
    # None without groups. Then nothing has a slot axis.
    keys: Keys | None
    rows: Value
    weighted: bool
    # One for each need of the plan.
    parts: list[Any]
    held: Held | None

    @classmethod
    def of(cls, plan: Plan, batch: Batch, earlier: "State | None", store: Store) -> "State":
        parts: list[Any] = []
        try:
            for need in plan.needs:
                parts.append(read_part(need, batch, earlier and earlier.parts[len(parts)], store))
        except InputError as error:
            raise about(need.source, error) from None
        rows = (
            batch.rows
            if batch.slots is None
            else row_totals(batch.rows, None, batch.slots)[1].astype(np.int64)
        )
        held = hold(batch, plan.held, store) if plan.held else None
        return cls(batch.keys, rows, batch.weights is not None, parts, held)

    @property
    def slot_count(self) -> int | None:
        return None if self.keys is None else len(self.keys[0])

    def covers(self, other: "State") -> bool:
        """Whether `other` has only classes, shapes and types that this state has too."""
        if other.weighted > self.weighted or not all(map(covers, self.parts, other.parts)):
            return False
        if self.keys and other.keys and not same_kinds(self.keys, other.keys):
            return False
        return self.held is None or other.held is None or self.held.is_like(other.held)

    def merged(self, other: "State", plan: Plan) -> "State":
        if self.keys is None or other.keys is None:
            keys, placement, rows = None, None, self.rows + other.rows
        else:
            keys, placement = united(plan.layout.by, self.keys, other.keys)
            rows = np.add(*aligned(self.rows, other.rows, placement))
        counts = self.slot_count, other.slot_count
        parts = [
            merge_parts(need, a, b, counts, placement)
            for need, a, b in zip(plan.needs, self.parts, other.parts, strict=True)
        ]
        held = (
            None
            if self.held is None or other.held is None
            else self.held.merged(other.held, placement)
        )
        return State(keys, rows, self.weighted or other.weighted, parts, held)

    def pooled(self) -> "State":
        """The same rows without their groups."""
        return State(
            None,
            int(np.sum(self.rows)),
            self.weighted,
            [pooled(part) for part in self.parts],
            self.held,
        )

    def summaries(self, plan: Plan) -> dict[Need, Any]:
        """What each need's formulas take."""
        ready: dict[Need, Any] = {}
        from_rows: dict[Need, Any] = {}
        parts = dict(zip(plan.needs, self.parts, strict=True))
        for need, part in parts.items():
            if need.decision is not None and type(part) is Decisions:
                counts = part.as_counts(need.decision, self.weighted)
                counts.pairs = counts.pairs if need.request.options.pairs else None
                ready[need] = counts
            elif need.holds_rows and self.held is not None:
                shared = _widest_ranking(need, parts)
                if shared not in from_rows:
                    from_rows[shared] = read_held(shared.request, need, self.held, self.slot_count)
                ready[need] = from_rows[shared]
            else:
                ready[need] = (
                    read_held(need.request, need, part, self.slot_count)
                    if type(part) is Held
                    else part
                )
        return ready


def _widest_ranking(need: Need, parts: dict[Need, Any]) -> Need:
    """One sweep that serves every ranking of this model with the same positive class."""

    def shares(other: Need) -> bool:
        if other.request.reader is not read_ranked or other.source != need.source:
            return False
        (_, _, max_fpr), pos_label = other.request.options
        classes = parts[other].labels
        return max_fpr is None and (
            pos_label is GREATER or (len(classes) == 2 and pos_label == classes[1])
        )

    if not shares(need):
        return need
    precision, ks, _ = map(
        any, zip(*(other.request.options.wanted for other in parts if shares(other)), strict=True)
    )
    return Need(need.source, Request(read_ranked, Ranking((precision, ks, None))))
