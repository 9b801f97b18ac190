"""Sums of a term of each query's relevant items and ranked list."""

from .. import _core
from .._inputs.items import item_lists, shared_ids
from .._inputs.numbers import check_rows, explain
from .._types import Value
from .protocol import Columns, Statistic, Weighed
from .sums import SUM, Summed, Sums
from .terms import PREDICTED


class ListTerms(Summed[Sums]):
    """Fields: the score, and whether the query has a relevant item."""

    layout = SUM * 2

    def __init__(self, term: str, k: float) -> None:
        self.term, self.key = (term, k), ("list_terms", term, k)

    def simplified(self, columns: Columns) -> tuple[Statistic[Weighed], Columns]:
        truth = item_lists(columns.truth, "y_true", ordered=False)
        ranked = item_lists(columns.prediction, "y_pred", ordered=True)
        return self, columns._replace(truth=truth, prediction=ranked)

    def scan(self, columns: Columns, per_query: bool) -> Value:
        """The fields: summed, or flat as [query, field]."""
        truth = item_lists(columns.truth, "y_true", ordered=False)
        ranked = item_lists(columns.prediction, "y_pred", ordered=True)
        check_rows(PREDICTED, truth, ranked, weights := columns.weights)
        sides = shared_ids(truth, ranked)
        try:
            return _core.list_sums(self.term, sides[0], sides[1], weights, columns.slots, per_query)
        except _core.Fault as fault:
            raise explain(fault, PREDICTED, None, None, weights) from None

    def read(self, columns: Columns) -> Sums:
        return Sums(self.scan(columns, False), self.layout)
