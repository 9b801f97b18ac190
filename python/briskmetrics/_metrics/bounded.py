"""Areas from a summary of fixed size, for `exact=False`: the middle of a range that is certain."""

import math
from collections.abc import Mapping
from typing import cast

import numpy as np

from .._errors import require
from .._inputs.positive import positive_among
from .._options import check_flag
from .._statistics.arithmetic import choose
from .._statistics.ranking import (
    AREA_FIELDS,
    KS,
    NEGATIVE,
    PAIRS,
    POSITIVE,
    PRECISION,
    WINS,
    Areas,
    Ranking,
)
from .._statistics.score_bins import AUC_RANGE, KS_RANGE, PRECISION_RANGE, Bounded, ScoreBins
from .._types import Label, Value
from .areas import average_precision_score, gini_score, ks_score, roc_auc_score
from .formula import Formula, Function, formula_of

# The range that each function's value follows, and how steeply.
_RANGES: dict[Function, tuple[int, float]] = {
    roc_auc_score: (AUC_RANGE, 1),
    gini_score: (AUC_RANGE, 2),
    average_precision_score: (PRECISION_RANGE, 1),
    ks_score: (KS_RANGE, 1),
}
# More than the sums over bins can lose. Without it, a value at the end of its range could miss.
_ROUNDING = 1e-14


class BoundedArea(Formula):
    """The exact formula, applied to the middle of each range."""

    has_interval = False

    def __init__(self, exact: Formula, function: Function) -> None:
        super().__init__(self._value, ScoreBins())
        self._exact, (self._range, self._slope) = exact, _RANGES[function]

    def _positive(self, found: Bounded) -> Label:
        ranking, rule = cast("Ranking", self._exact.statistics[0]), found.rule
        positive = ranking.positive if rule is None else ranking.positive_by(rule, found.classes)
        return positive_among(positive, found.classes)

    def check(self, *summaries: Bounded) -> None:
        self._positive(summaries[0])

    def _ranges(self, found: Bounded) -> Value:
        return found.ranges(self._positive(found))

    def _value(self, found: Bounded) -> Value:
        ranges = self._ranges(found)
        positives, negatives = ranges[:2]
        fields = [0 * positives] * AREA_FIELDS
        fields[POSITIVE], fields[NEGATIVE] = positives, negatives
        fields[PAIRS] = 1.0 * ((positives > 0) & (negatives > 0))
        for field, at in (WINS, AUC_RANGE), (PRECISION, PRECISION_RANGE), (KS, KS_RANGE):
            fields[field] = (ranges[at] + ranges[at + 1]) / 2
        fields[PRECISION] *= positives
        return self._exact.finish(Areas(np.array(fields) if found.binned.has_slots else fields))

    def extras(self, values: Value, *summaries: Bounded) -> dict[str, Value]:
        low, high = self._ranges(summaries[0])[self._range : self._range + 2]
        bound = choose(high > low, self._slope * (high - low) / 2 + _ROUNDING, 0.0)
        return {"error_bound": np.where(np.isnan(values), math.nan, bound)}


def formula_with_exact(function: Function, options: Mapping[str, object]) -> Formula:
    """As `formula_of`, for options that may include `exact`."""
    if "exact" not in options:
        return formula_of(function, options)
    others = {name: value for name, value in options.items() if name != "exact"}
    check_flag("exact", options["exact"])
    require(function in _RANGES, "exact is an option of roc_auc, gini, average_precision and ks.")
    exact = formula_of(function, others)
    if options["exact"]:
        return exact
    for name in others.keys() - {"pos_label", "labels"}:
        raise ValueError(f"Leave out {name}: exact=False gives the whole area, for two classes.")
    return BoundedArea(exact, function)
