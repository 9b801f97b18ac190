"""Metrics that rank the scores within each row: one row per sample or query."""

import math

from .._options import check_cutoff, check_flag, check_real
from .._statistics.sums import Sums
from .._statistics.terms import Gains, LabelRanks
from .._types import Data
from .formula import Formula, catalogued

__all__ = [
    "coverage_error", "dcg_score", "label_ranking_average_precision_score", "label_ranking_loss",
    "ndcg_score",
]  # fmt: skip


_PRECISION = Formula(Sums.mean, LabelRanks("average_precision"))
_COVERAGE = Formula(Sums.mean, LabelRanks("coverage"))
_LOSS = Formula(Sums.mean, LabelRanks("loss"))


@catalogued("scores", "higher", _PRECISION)
def label_ranking_average_precision_score(
    y_true: Data, y_score: Data, *, sample_weight: Data | None = None
) -> float:
    """For each true label, the share of true labels among those scored at least as high; averaged.

    A row with no true label, or only true ones, scores 1.

    >>> label_ranking_average_precision_score([[0, 1, 0]], [[0.9, 0.5, 0.1]])
    0.5
    """
    return _PRECISION.of(y_true, y_score, sample_weight)


@catalogued("scores", "lower", _COVERAGE)
def coverage_error(y_true: Data, y_score: Data, *, sample_weight: Data | None = None) -> float:
    """How many of the best-scored labels it takes, on average, to include all true ones.

    >>> coverage_error([[0, 1, 0]], [[0.9, 0.5, 0.1]])
    2.0
    """
    return _COVERAGE.of(y_true, y_score, sample_weight)


@catalogued("scores", "lower", _LOSS)
def label_ranking_loss(y_true: Data, y_score: Data, *, sample_weight: Data | None = None) -> float:
    """The share of (true, false) pairs of labels in which the true one does not score higher.

    >>> label_ranking_loss([[0, 1, 0]], [[0.9, 0.5, 0.1]])
    0.5
    """
    return _LOSS.of(y_true, y_score, sample_weight)


def _gains(k: int | None, ignore_ties: bool, normalized: bool) -> Gains:
    check_flag("ignore_ties", ignore_ties)
    return Gains(math.inf if k is None else check_cutoff(k), normalized, not ignore_ties)


def _dcg(k: int | None, log_base: float, ignore_ties: bool) -> Formula:
    scale = math.log2(check_real("log_base", log_base, 0, math.inf, "()"))
    return Formula(lambda sums: sums.mean() * scale, _gains(k, ignore_ties, False))


def _ndcg(k: int | None, ignore_ties: bool) -> Formula:
    return Formula(Sums.mean, _gains(k, ignore_ties, True))


@catalogued("scores", "higher", _dcg)
def dcg_score(
    y_true: Data,
    y_score: Data,
    *,
    k: int | None = None,
    log_base: float = 2,
    sample_weight: Data | None = None,
    ignore_ties: bool = False,
) -> float:
    """The gains in `y_true`, each over log(rank + 1), summed down to rank `k`.

    Tied scores share their ranks or, with `ignore_ties`, the later column comes first.

    >>> dcg_score([[3, 0, 2]], [[0.9, 0.5, 0.1]])
    4.0
    """
    return _dcg(k, log_base, ignore_ties).of(y_true, y_score, sample_weight)


@catalogued("scores", "higher", _ndcg)
def ndcg_score(
    y_true: Data,
    y_score: Data,
    *,
    k: int | None = None,
    sample_weight: Data | None = None,
    ignore_ties: bool = False,
) -> float:
    """`dcg_score` as a share of the best possible, from 0 to 1. A row without gains scores 0.

    >>> ndcg_score([[0, 0, 2]], [[0.9, 0.5, 0.1]])
    0.5
    """
    return _ndcg(k, ignore_ties).of(y_true, y_score, sample_weight)
