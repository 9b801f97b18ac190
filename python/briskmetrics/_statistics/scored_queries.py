"""Measures of queries in long format: a row for each document, with a grade and a score."""

import itertools
from collections.abc import Sequence
from typing import Self, cast

import numpy as np

from .. import _core
from .._inputs.forms import Numbers
from .._inputs.keys import checked_groups
from .._inputs.numbers import check_rows, check_values, explain, unequal_lengths, vector
from .._inputs.queries import Queries, queries_of, sorted_queries
from .._inputs.store import exactly_ordered
from .._types import Array, Value
from .protocol import Columns, Draws, Replicates, Shuffle, Statistic, Summary, Weighed
from .queries import LAYOUT, Measure, bad_grade, query_sums
from .rows import KeepsRows, Shape
from .sums import Sums, resampled
from .terms import SCORED
from .units import LeftOut, Units


class Measured(dict[Measure, Sums]):
    """The sums of each measure, over the same queries."""

    @property
    def weight(self) -> Value:
        return next(iter(self.values())).weight

    @property
    def queries(self) -> float:
        """Their number, in all slots."""
        return float(np.sum(next(iter(self.values())).rows))

    def regroup(self, targets: Array, count: int) -> Self:
        return type(self)({key: sums.regroup(targets, count) for key, sums in self.items()})

    def without_each(self, targets: Array, count: int) -> Self:
        return type(self)({key: sums.without_each(targets, count) for key, sums in self.items()})


def _grades_and_scores(columns: Columns) -> tuple[Numbers, Numbers]:
    grades, scores = vector(columns.truth, "y_true"), vector(columns.prediction, "y_score")
    check_rows(SCORED, grades, scores, columns.weights)
    return grades, scores


class ScoredQueries(KeepsRows[Measured]):
    roles = ("truth", "prediction", "groups")

    def __init__(self, *measures: Measure) -> None:
        self.measures, self.key = measures, ("scored_queries", *measures)

    def scan(self, grades: Numbers, scores: Numbers, queries: Queries) -> Array:
        """The table [measure, query, field]."""
        count = None if queries.are_together else queries.size
        try:
            table = _core.query_scores(
                self.measures, grades, exactly_ordered(scores), queries.places, count
            )
        except _core.Fault as fault:
            raise explain(fault, SCORED, grades, scores, None, bad_grade) from None
        return table.reshape(queries.size, -1, 2).swapaxes(0, 1)

    def _tables(self, columns: Columns) -> tuple[Array, Queries]:
        groups, (grades, scores) = checked_groups(columns.groups), _grades_and_scores(columns)
        if len(groups) != len(grades):
            raise unequal_lengths({"y_true": grades, "groups": groups})
        queries = queries_of(groups, columns.slots)
        return self.scan(grades, scores, queries), queries

    def per_query(self, columns: Columns) -> Array:
        """The first measure's table [query, field], with the queries sorted by their keys."""
        groups = checked_groups(columns.groups)
        return self._tables(columns._replace(groups=groups))[0][0][sorted_queries(groups)]

    def read(self, columns: Columns) -> Measured:
        tables, queries = self._tables(columns)
        if (weights := columns.weights) is not None:
            weights = queries.weights(weights, columns.groups)
        sums = (query_sums(table, weights, queries.slots) for table in tables)
        return Measured(zip(self.measures, sums, strict=True))

    def accumulate(self, columns: Columns) -> Summary:
        grades, scores = _grades_and_scores(columns)
        check_values(scores, "y_score")
        try:
            _core.check_grades(self.measures, grades)
        except _core.Fault as fault:
            raise explain(fault, SCORED, grades, scores, None, bad_grade) from None
        if columns.weights is not None:
            check_values(columns.weights, "sample_weight")
        return Shape(1)

    def widest(self, summary: Shape, others: Sequence[Statistic[Weighed]]) -> Statistic[Weighed]:
        """The rows are grouped and ranked once for all measures."""
        peers = [other for other in (*others, self) if isinstance(other, ScoredQueries)]
        return ScoredQueries(*dict.fromkeys(each for peer in peers for each in peer.measures))

    def leave_out(self, columns: Columns, units: Units) -> LeftOut[Weighed] | None:
        """Each query is scored once, unless some query lies in two units."""
        by_cell = self.read(columns._replace(slots=units.as_slots))
        if by_cell.queries != queries_of(checked_groups(columns.groups), columns.slots).size:
            return None
        return LeftOut.of(by_cell, units.cells, units.slot_count, lambda found: found)

    def resample(
        self, models: Sequence[Columns], observed: Measured, draws: Draws
    ) -> Replicates | None:
        units = [
            self.read(each._replace(slots=(draws.unit_of_row, draws.units))) for each in models
        ]
        if units[0].queries != observed.queries:
            return None
        sums = resampled([own for model in units for own in model.values()], draws)

        def of(run: range) -> list[Measured]:
            found = itertools.batched(cast("list[Sums]", sums.of(run)), len(observed), strict=True)
            return [Measured(zip(self.measures, own, strict=True)) for own in found]

        return Replicates(of, sums.cells * len(observed))

    def shuffle(self) -> Shuffle:
        return _WholeQueries(self)


class _WholeQueries:
    """On a cluster, all rows of a query go to one worker."""

    def __init__(self, statistic: ScoredQueries) -> None:
        self.statistic, [self.measure] = statistic, statistic.measures

    def sides(self, columns: Columns) -> tuple[Array, Numbers]:
        grades, scores = _grades_and_scores(columns)
        return np.asarray(grades), scores

    def sweep(self, rows: Columns, position: list[float] | None) -> Array:
        """Each query's weight, its score, and whether it has a relevant row."""
        assert rows.slots is not None
        queries = Queries(np.asarray(rows.slots[0]), rows.slots[1], False)
        [table] = self.statistic.scan(rows.truth, rows.prediction, queries)
        weights = rows.weights
        return np.vstack(
            [np.ones(len(table)) if weights is None else queries.weights(weights, None), table.T]
        )

    def combine(self, ranges: Array) -> Array:
        [whole] = ranges
        return whole

    def condense(self, fields: Array, slots: tuple[Array, int]) -> Array:
        return np.asarray(query_sums(fields[1:].T, fields[0], slots).fields)

    def from_fields(self, fields: Value) -> Measured:
        return Measured({self.measure: Sums(fields, LAYOUT)})
