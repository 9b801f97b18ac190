"""Metrics that rank the scores within each row: one row per sample or query."""

import math

from .._options import check_cutoff, check_flag, check_real
from .._statistics.sums import Sums
from .._statistics.terms import Gains, LabelRanks
from .._types import Data
from .formula import Formula, catalogued
from .scales import (
    NON_NEGATIVE,
    SHARE,
)

__all__ = [
    "coverage_error", "dcg_score", "label_ranking_average_precision_score", "label_ranking_loss",
    "ndcg_score",
]  # fmt: skip


_PRECISION = Formula(Sums.mean, LabelRanks("average_precision"))
_COVERAGE = Formula(Sums.mean, LabelRanks("coverage"))
_LOSS = Formula(Sums.mean, LabelRanks("loss"))


@catalogued("scores", "higher", _PRECISION, SHARE)
def label_ranking_average_precision_score(
    y_true: Data, y_score: Data, *, sample_weight: Data | None = None
) -> float:
    """For each true label, the share of true labels among those scored at least as high.

    Args:
        y_true: A matrix of 0 and 1, with a column for each label.
        y_score: A matrix of scores, of the same shape.
        sample_weight: A weight for each row.

    Returns:
        The mean over each row's true labels and then over rows, from 0 to 1. A row with no true
        label, or only true ones, scores 1.

    Raises:
        ValueError: For a bad value, or matrices of different shapes.

    Examples:
        >>> label_ranking_average_precision_score([[0, 1, 0]], [[0.9, 0.5, 0.1]])
        0.5
    """
    return _PRECISION.of(y_true, y_score, sample_weight)


@catalogued("scores", "lower", _COVERAGE, NON_NEGATIVE)
def coverage_error(y_true: Data, y_score: Data, *, sample_weight: Data | None = None) -> float:
    """How many of a row's best-scored labels it takes to include all its true ones.

    Args:
        y_true: A matrix of 0 and 1, with a column for each label.
        y_score: A matrix of scores, of the same shape.
        sample_weight: A weight for each row.

    Returns:
        The mean over rows. Tied labels all count, and a row with no true label needs 0.

    Raises:
        ValueError: For a bad value, or matrices of different shapes.

    Examples:
        >>> coverage_error([[0, 1, 0]], [[0.9, 0.5, 0.1]])
        2.0
    """
    return _COVERAGE.of(y_true, y_score, sample_weight)


@catalogued("scores", "lower", _LOSS, SHARE)
def label_ranking_loss(y_true: Data, y_score: Data, *, sample_weight: Data | None = None) -> float:
    """The share of (true, false) pairs of labels in which the true one does not score higher.

    Args:
        y_true: A matrix of 0 and 1, with a column for each label.
        y_score: A matrix of scores, of the same shape.
        sample_weight: A weight for each row.

    Returns:
        The mean over rows, from 0 to 1. A row with no such pair scores 0.

    Raises:
        ValueError: For a bad value, or matrices of different shapes.

    Examples:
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
    """Discounted cumulative gain: the sum of the gains, each over the logarithm of its rank + 1.

    Args:
        y_true: A matrix of gains, with a row for each query and a column for each document.
        y_score: A matrix of scores, of the same shape.
        k: The last rank that counts. By default, all do.
        log_base: The base of that logarithm.
        sample_weight: A weight for each row.
        ignore_ties: Whether the later of two tied columns ranks first. Otherwise they share their
            ranks.

    Returns:
        The mean over rows.

    Raises:
        ValueError: For a bad value or option, or matrices of different shapes.

    Examples:
        >>> dcg_score([[3, 0, 2]], [[0.9, 0.5, 0.1]])
        4.0
    """
    return _dcg(k, log_base, ignore_ties).of(y_true, y_score, sample_weight)


@catalogued("scores", "higher", _ndcg, SHARE)
def ndcg_score(
    y_true: Data,
    y_score: Data,
    *,
    k: int | None = None,
    sample_weight: Data | None = None,
    ignore_ties: bool = False,
) -> float:
    """`dcg_score` as a share of the best possible.

    Args:
        y_true: A matrix of gains, with a row for each query and a column for each document.
        y_score: A matrix of scores, of the same shape.
        k: The last rank that counts. By default, all do.
        sample_weight: A weight for each row.
        ignore_ties: Whether the later of two tied columns ranks first. Otherwise they share their
            ranks.

    Returns:
        The mean over rows, from 0 to 1. A row without gains scores 0.

    Raises:
        ValueError: For a negative gain, another bad value or option, or matrices of different
            shapes.

    Examples:
        >>> ndcg_score([[0, 0, 2]], [[0.9, 0.5, 0.1]])
        0.5
    """
    return _ndcg(k, ignore_ties).of(y_true, y_score, sample_weight)
