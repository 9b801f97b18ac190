"""An evaluation as the workers get it, and their reading of a partition."""

import copy
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .._engine.plan import Part, Plan
from .._engine.selection import Selection
from .._engine.state import State
from .._engine.stream import Stream
from .._io.batch import SourceBatch, SourceError
from .._io.na_values import with_nulls
from .._io.options import ReadOptions
from .._io.prepare import prepare
from .._statistics.protocol import Shuffle


class Limits(NamedTuple):
    # The rows that a worker gathers before it sends them on, and those that a range aims for.
    rows: int = 1 << 22
    # Summaries of more groups than this are shuffled by group before they enter the tree.
    groups: int = 1 << 15
    # The most scores that the choice of boundaries rests on.
    sample: int = 1 << 20


class Ordering(NamedTuple):
    """One model's scores, ranked within *cells*: the distinct values of `by`, `groups` or both.

    With neither, all rows are one cell. The `parts` are read off the same ordering.
    """

    parts: tuple[Part, ...]
    uses_by: bool
    uses_groups: bool

    @property
    def cuts_cells(self) -> bool:
        """A range learns where it stands from the two classes' weights. Grades have no classes."""
        return self.parts[0].need.statistic.reads_classes

    @property
    def shuffles(self) -> list[Shuffle]:
        return [each for part in self.parts if (each := part.need.statistic.shuffle())]


@dataclass(frozen=True)
class Job:
    selection: Selection
    plan: Plan
    options: ReadOptions
    limits: Limits

    @property
    def orderings(self) -> list[Ordering]:
        """With `by`, each comes twice: the second is for the report on all rows together."""
        alike: dict[tuple[object, ...], list[Part]] = {}
        for part in self.plan.kept:
            statistic = part.need.statistic
            reads = statistic.roles, statistic.reads_classes
            alike.setdefault((part.column, *part.need[2:], *reads), []).append(part)
        return [
            Ordering(tuple(parts), uses_by, "groups" in parts[0].need.statistic.roles)
            for parts in alike.values()
            for uses_by in ((True, False) if self.selection.by else (False,))
        ]

    def chunks(
        self, partition: int, batches: Iterator[SourceBatch], only_kept: bool = False
    ) -> Iterator[tuple[State | None, int]]:
        """The state of each run of rows, if it has any, and how many were dropped from it."""
        plan, selection, options = self.plan, self.selection, self.options
        roles = selection.roles(plan.request.metrics)
        if only_kept:
            plan = copy.copy(plan)
            plan.parts, plan.by_unit = plan.kept, []
        next_row = first_row_of(partition)
        filled = (batch for batch in batches if batch.rows)
        for first in filled:
            stream, rows, dropped = Stream(plan, checked=not only_kept, first_row=next_row), 0, 0
            for raw in itertools.chain([first], filled):
                try:
                    raw = with_nulls(raw, options.na_values) if options.na_values else raw
                    if (batch := prepare(raw, roles, options.drop_nulls)).rows:
                        with selection.locating_errors(batch.locate):
                            stream.add(selection.batch(batch.columns))
                except SourceError as error:
                    raise SourceError(f"partition {partition}, {error}") from None
                rows, dropped = rows + batch.rows, dropped + batch.dropped
                if rows >= self.limits.rows:
                    break
            yield stream.state(), dropped
            next_row += rows


def first_row_of(partition: int) -> int:
    """Rows are numbered for their buckets, and no two may share a number."""
    return partition << 36


def not_distributed(what: str) -> ValueError:
    return ValueError(
        f"{what} cannot run on Dask or Spark yet. Evaluate the columns on one machine instead."
    )


def several_scores(plan: Plan, part: Part) -> ValueError:
    name = next(entry.metric.name for entry in plan.entries if part in entry.parts)
    return not_distributed(f"{name} of more than two classes, or of several labels in a row,")


def changed() -> ValueError:
    return ValueError(
        "The frame gave different rows when it was read again, as exact ranking requires. "
        "Persist it or write it out first."
    )
