"""Sums of a measure of each query's judged items and ranked list."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from .. import _core
from .._errors import InputError, require
from .._inputs.forms import Numbers, Ragged
from .._inputs.items import by_query, item_lists, shared_ids
from .._inputs.libraries import BARE
from .._inputs.numbers import bad_value, check_rows, explain
from .._types import Array, Slots, Value
from .protocol import Columns, Statistic, Weighed
from .sums import SUM, Summed, Sums
from .terms import PREDICTED, Terms

# After the number of queries and their weight: the weighted score, the weight of the queries that
# have a relevant item, and their number.
SCORE, WEIGHT_WITH_RELEVANT, WITH_RELEVANT = range(3)
LAYOUT = SUM * 3
_SUM_OF_ROWS = Terms("truth").kernel


class Measure(NamedTuple):
    """A term of `src/ranking/queries/measures.rs`. Without a `min_grade`, any above 0 will do."""

    term: str
    k: float
    min_grade: float | None = None


def bad_grade(name: str, grade: float) -> str:
    if grade < 0:
        return (
            f"Input {name} contains the negative grade {grade}, which NDCG cannot take as a gain,"
        )
    return f"Input {name} contains the grade {grade}, whose gain is too large,"


def _added_up(table: Array, weights: Numbers | None, slots: Slots) -> Value:
    try:
        return _SUM_OF_ROWS(table, table, None, weights, slots, False)
    except _core.Fault as fault:
        raise explain(fault, PREDICTED, table, table, weights) from None


def query_sums(table: Array, weights: Numbers | None, slots: Slots) -> Sums:
    """From [query, field], of each query's score and whether it has a relevant item."""
    fields = _added_up(table, weights, slots)
    return _with_count(fields, (fields if weights is None else _added_up(table, None, slots))[-1])


def _with_count(fields: Value, with_relevant: Value) -> Sums:
    is_list = type(fields) is list
    return Sums([*fields, with_relevant] if is_list else np.vstack([fields, with_relevant]), LAYOUT)


class _QueryScores(Summed[Sums]):
    """Of rows that are already a table [query, field]."""

    key, layout = ("query_scores",), SUM * 2

    def read(self, columns: Columns) -> Sums:
        return Sums(_added_up(columns.prediction, *columns[2:4]), self.layout)


class ListTerms(Summed[Sums]):
    layout = LAYOUT

    def __init__(self, measure: Measure) -> None:
        self.measure, self.key = measure, ("list_terms", *measure)

    def simplified(self, columns: Columns) -> tuple[Statistic[Weighed], Columns]:
        """Each query is scored once, whichever subsets it is then part of."""
        table = self.per_query(columns)
        return _QueryScores(), columns._replace(truth=table, prediction=table)

    def _lists(self, columns: Columns) -> tuple[Numbers | Ragged, Numbers | Ragged]:
        truth, ranked = columns[:2]
        if type(truth) not in BARE and isinstance(truth, Mapping):
            truth, ranked = by_query(truth, ranked)
        truth = item_lists(truth, "y_true", ordered=False)
        ranked = item_lists(ranked, "y_pred", ordered=True)
        check_rows(PREDICTED, truth, ranked, columns.weights)
        return truth, ranked

    def _scan(self, columns: Columns, per_query: bool) -> Value:
        truth, ranked = self._lists(columns)
        grades = truth.grades if type(truth) is Ragged else None
        if grades is None and (self.measure.min_grade or 0) > 1:
            _require_counts(truth)
        judged, lists = shared_ids(truth, ranked)
        try:
            slots = None if per_query else columns.slots
            return _core.list_sums(self.measure, judged, grades, lists, slots, per_query)
        except _core.Fault as fault:
            assert type(truth) is Ragged and grades is not None
            error = bad_value(grades, "y_true", fault.args[2], 0, bad_grade)
            raise InputError(error.problem, "y_true", truth.row_of(error.row)) from None

    def per_query(self, columns: Columns) -> Array:
        """The table [query, field]."""
        return self._scan(columns, True).reshape(-1, 2)

    def read(self, columns: Columns) -> Sums:
        """Without the number of queries that have a relevant item, which only reports show."""
        if columns.weights is None:
            return Sums(self._scan(columns, False), SUM * 2)
        return Sums(_added_up(self.per_query(columns), *columns[2:4]), SUM * 2)

    def accumulate(self, columns: Columns) -> Sums:
        if columns.weights is not None:
            return query_sums(self.per_query(columns), columns.weights, columns.slots)
        fields = self._scan(columns, False)
        return _with_count(fields, fields[-1])


def _require_counts(truth: Numbers | Ragged) -> None:
    """A sparse matrix without grades has counts of 1. Other lists have no grades at all."""
    require(
        type(truth) is Ragged and (truth.width is not None or not len(truth.items)),
        "No item can reach min_grade, since y_true has no grades. Give each query's truth as "
        "{item: grade}.",
    )
