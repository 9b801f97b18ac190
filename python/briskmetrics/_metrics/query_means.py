"""The formulas of ranking metrics: the mean of a measure over queries, in either format."""

import functools
from collections.abc import Mapping

import numpy as np

from .._errors import warn
from .._inputs.items import weights_by_query
from .._options import check_choice, check_flag
from .._statistics.arithmetic import ratio
from .._statistics.protocol import Columns
from .._statistics.queries import SCORE, WEIGHT_WITH_RELEVANT, WITH_RELEVANT, ListTerms, Measure
from .._statistics.scored_queries import Measured, ScoredQueries
from .._statistics.sums import Sums
from .._types import Data, Value
from .formula import Formula, Score


def _mean_of_relevant(sums: Sums) -> Value:
    weight = sums.sum(WEIGHT_WITH_RELEVANT)
    warn("No query has a relevant item, so the mean is not defined.", where=weight == 0)
    return ratio(sums.sum(SCORE), weight)


class ListMean(Formula):
    """For a ranked list and the judged items of each query."""

    def __init__(self, measure: Measure, empty: str) -> None:
        check_choice("empty", empty, ("zero", "skip"))
        self.measure, self.skips, self.terms = measure, empty == "skip", ListTerms(measure)
        super().__init__(_mean_of_relevant if self.skips else Sums.mean, self.terms)

    def counted(self, *summaries: Sums) -> Value:
        return summaries[0].sum(WITH_RELEVANT) if self.skips else summaries[0].rows

    @functools.cached_property
    def in_long_format(self) -> "ScoredMean":
        return ScoredMean(self)

    def score(
        self,
        y_true: Data,
        y_pred: Data,
        groups: Data | None,
        per_query: bool,
        sample_weight: Data | None,
    ) -> Score:
        """What a function returns. With `groups`, the rows are in long format."""
        formula = self if groups is None else self.in_long_format
        if per_query is not False:
            check_flag("per_query", per_query)
        if per_query:
            scores, has_relevant = formula.terms.per_query(Columns(y_true, y_pred, groups=groups)).T
            return np.where(has_relevant, scores, np.nan) if self.skips else scores.copy()
        if sample_weight is not None and isinstance(y_true, Mapping):
            sample_weight = weights_by_query(y_true, sample_weight)
        return formula.of(y_true, y_pred, sample_weight, groups)


class ScoredMean(Formula):
    """For a grade and a score of each row, within its group."""

    def __init__(self, of_lists: ListMean) -> None:
        self.of_lists, self.terms = of_lists, ScoredQueries(measure := of_lists.measure)
        super().__init__(lambda found: of_lists.finish(found[measure]), self.terms)

    def counted(self, *summaries: Measured) -> Value:
        return self.of_lists.counted(summaries[0][self.of_lists.measure])
