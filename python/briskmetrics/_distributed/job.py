"""An evaluation as the workers get it, and their reading of a partition."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .._engine.evaluator import Evaluator
from .._engine.plan import Entry, Need, Source
from .._engine.request import ColumnRequest
from .._engine.state import State
from .._io.batch import SourceBatch, SourceError
from .._io.prepare import prepare
from .._statistics.ranked import read_groups


class Limits(NamedTuple):
    # The rows that a worker gathers before it sends them on, and those that a range aims for.
    rows: int = 1 << 22
    # Summaries of more groups than this are shuffled by group before they enter the tree.
    groups: int = 1 << 15
    # The most scores that the choice of boundaries rests on.
    sample: int = 1 << 20


class Ordering(NamedTuple):
    """One model's scores, ranked within *cells*: the distinct values of `by`, `groups` or both.

    With neither, all rows are one cell.
    """

    source: Source
    uses_by: bool
    uses_groups: bool


@dataclass(frozen=True)
class Job:
    request: ColumnRequest
    drop_nulls: bool
    limits: Limits

    @property
    def orderings(self) -> list[Ordering]:
        """With `by`, each comes twice: the second is for the report on all rows together."""
        levels = (True, False) if self.request.by else (False,)
        return list(
            dict.fromkeys(
                ordering_for(need, uses_by) for need in self.request.plan.held for uses_by in levels
            )
        )

    def entries(self, ordering: Ordering) -> list[Entry]:
        return [
            entry
            for entry in self.request.plan.entries
            if entry.need.holds_rows and ordering_for(entry.need, ordering.uses_by) == ordering
        ]

    def chunks(
        self, partition: int, batches: Iterator[SourceBatch], only_ranked: bool = False
    ) -> Iterator[tuple[State | None, int]]:
        """The state of each run of rows, if it has any, and how many were dropped from it."""
        request = self.request
        ranked = [entry.metric for entry in request.plan.entries if entry.need.holds_rows]
        filled = (batch for batch in batches if batch.rows)
        for first in filled:
            evaluator = Evaluator(ranked) if only_ranked else request.evaluator()
            rows = dropped = 0
            for raw in itertools.chain([first], filled):
                try:
                    batch = prepare(raw, request.roles, self.drop_nulls)
                    if batch.rows:
                        with request.locating_errors(batch.locate):
                            evaluator.update(**request.arguments(batch.columns))
                except SourceError as error:
                    raise SourceError(f"partition {partition}, {error}") from None
                rows, dropped = rows + batch.rows, dropped + batch.dropped
                if rows >= self.limits.rows:
                    break
            snapshot = evaluator.snapshot()
            yield None if snapshot is None else snapshot[1], dropped


def ordering_for(need: Need, uses_by: bool) -> Ordering:
    return Ordering(need.source, uses_by, need.request.reader is read_groups)


def not_distributed(what: str) -> ValueError:
    return ValueError(
        f"{what} cannot run on Dask or Spark yet. Evaluate the columns on one machine instead."
    )


def several_scores(entry: Entry) -> ValueError:
    return not_distributed(f"{entry.metric.name} of more than one score or label per row")


def changed() -> ValueError:
    return ValueError(
        "The frame gave different rows when it was read again, as exact ranking requires. "
        "Persist it or write it out first."
    )
