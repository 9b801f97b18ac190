"""Metrics that rank the scores within each row: one row per sample or query."""

import math
from typing import Any

from .._options import check_cutoff, check_flag, check_real
from .._statistics.requests import summarise
from .._statistics.terms import read_gains, read_label_ranking
from .._types import ArrayLike
from ._traits import catalogued

__all__ = [
    "coverage_error", "dcg_score", "label_ranking_average_precision_score", "label_ranking_loss",
    "ndcg_score",
]  # fmt: skip


@catalogued("scores", "higher")
def label_ranking_average_precision_score(
    y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike = None
) -> float:
    """For each true label, the share of true labels among those scored at least as high; averaged.

    A row with no true label, or only true ones, scores 1.

    >>> label_ranking_average_precision_score([[0, 1, 0]], [[0.9, 0.5, 0.1]])
    0.5
    """
    return summarise(read_label_ranking, "average_precision", y_true, y_score, sample_weight).mean()


@catalogued("scores", "lower")
def coverage_error(
    y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike = None
) -> float:
    """How many of the best-scored labels it takes, on average, to include all true ones.

    >>> coverage_error([[0, 1, 0]], [[0.9, 0.5, 0.1]])
    2.0
    """
    return summarise(read_label_ranking, "coverage", y_true, y_score, sample_weight).mean()


@catalogued("scores", "lower")
def label_ranking_loss(
    y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike = None
) -> float:
    """The share of (true, false) pairs of labels in which the true one does not score higher.

    >>> label_ranking_loss([[0, 1, 0]], [[0.9, 0.5, 0.1]])
    0.5
    """
    return summarise(read_label_ranking, "loss", y_true, y_score, sample_weight).mean()


def _gain(
    y_true: Any, y_score: Any, k: Any, sample_weight: Any, ignore_ties: Any, normalized: bool
) -> float:
    check_flag("ignore_ties", ignore_ties)
    term = (math.inf if k is None else check_cutoff(k), normalized, not ignore_ties)
    return summarise(read_gains, term, y_true, y_score, sample_weight).mean()


@catalogued("scores", "higher")
def dcg_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int | None = None,
    log_base: float = 2,
    sample_weight: ArrayLike = None,
    ignore_ties: bool = False,
) -> float:
    """The gains in `y_true`, each over log(rank + 1), summed down to rank `k`.

    Tied scores share their ranks or, with `ignore_ties`, the later column comes first.

    >>> dcg_score([[3, 0, 2]], [[0.9, 0.5, 0.1]])
    4.0
    """
    base = check_real("log_base", log_base, 0, math.inf, "()")
    return _gain(y_true, y_score, k, sample_weight, ignore_ties, False) * math.log2(base)


@catalogued("scores", "higher")
def ndcg_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int | None = None,
    sample_weight: ArrayLike = None,
    ignore_ties: bool = False,
) -> float:
    """`dcg_score` as a share of the best possible, from 0 to 1. A row without gains scores 0.

    >>> ndcg_score([[0, 0, 2]], [[0.9, 0.5, 0.1]])
    0.5
    """
    return _gain(y_true, y_score, k, sample_weight, ignore_ties, True)
