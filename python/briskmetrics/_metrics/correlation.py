"""How closely predictions rise and fall with the truth."""

import math

from .._errors import warn
from .._statistics.arithmetic import choose, plain, ratio, root
from .._statistics.rank_correlation import Correlation, RankCorrelation
from .._statistics.sums import Sums
from .._statistics.terms import Terms
from .._types import Data, Value
from .formula import Formula, catalogued
from .regression import check_single_output
from .scales import (
    CORRELATION,
)

__all__ = ["kendall", "pearson", "spearman"]

_CONSTANT = "The correlation is not defined, because y_true or y_pred is constant."
_OUT_OF_RANGE = "The correlation cannot be computed for values so large or small. Rescale them."
# A smaller sum of squares has lost digits to underflow.
_LEAST_SPREAD = 1e-300


def _is_in_range(spread: Value) -> Value:
    return (spread > _LEAST_SPREAD) & (spread < math.inf)


def _linear(sums: Sums) -> Value:
    check_single_output("pearson", sums.outputs)
    (_, true_offset, true_spread), (*_, spread) = sums.moments(0), sums.moments(3)
    constant = (true_spread == 0) | (spread == 0)
    # Variances, so that the scale of the weights changes no bit.
    true_variance, variance = (ratio(each, abs(sums.weight)) for each in (true_spread, spread))
    is_usable = _is_in_range(true_spread) & _is_in_range(true_variance)
    is_usable &= _is_in_range(spread) & _is_in_range(variance)
    warn(_CONSTANT, where=constant)
    warn(_OUT_OF_RANGE, where=choose(is_usable | constant, False, True))
    true_spread = choose(is_usable, true_spread, math.nan)
    # In this order, equal columns give exactly 1.
    slope = ratio(sums.sum(6) - true_offset * sums.sum(4), true_spread)
    value = slope * ratio(root(true_variance), root(variance))
    return plain(choose(value > 1, 1.0, choose(value < -1, -1.0, value)))


def _of_ranks(found: Correlation) -> Value:
    warn(_CONSTANT, where=found.coefficient != found.coefficient)
    return found.coefficient


_PEARSON = Formula(_linear, Terms("spread truth", "spread prediction", "cospread product"))
_SPEARMAN = Formula(_of_ranks, RankCorrelation("spearman"))
_KENDALL = Formula(_of_ranks, RankCorrelation("kendall"))


@catalogued("values", "higher", _PEARSON, CORRELATION)
def pearson(y_true: Data, y_pred: Data, *, sample_weight: Data | None = None) -> float:
    """Pearson's r: how close the points lie to a rising straight line.

    Args:
        y_true: The true values.
        y_pred: The predicted values, or scores.
        sample_weight: A weight for each row, which counts as that many copies of it.

    Returns:
        The correlation, from -1 to 1. If either column is constant it is NaN, with a warning.

    Raises:
        ValueError: For a bad value or more than one column.

    Examples:
        >>> round(pearson([1, 2, 3, 4], [1, 3, 2, 8]), 3)
        0.83
    """
    return _PEARSON.of(y_true, y_pred, sample_weight)


@catalogued("values", "higher", _SPEARMAN, CORRELATION)
def spearman(y_true: Data, y_pred: Data, *, sample_weight: Data | None = None) -> float:
    """Spearman's rho: the Pearson correlation of the ranks. Ties share their mean rank.

    Args:
        y_true: The true values.
        y_pred: The predicted values, or scores.
        sample_weight: A weight for each row, which counts as that many copies of it.

    Returns:
        The correlation, from -1 to 1. If either column is constant it is NaN, with a warning.

    Raises:
        ValueError: For a bad value, a negative weight, or more than one column.

    Examples:
        >>> spearman([1, 2, 3, 4], [1, 3, 2, 8])
        0.8
    """
    return _SPEARMAN.of(y_true, y_pred, sample_weight)


@catalogued("values", "higher", _KENDALL, CORRELATION)
def kendall(y_true: Data, y_pred: Data, *, sample_weight: Data | None = None) -> float:
    """Kendall's tau-b: the pairs of rows in the right order, less those in the wrong one.

    The difference is divided by the geometric mean of the pairs that each column does not tie.

    Args:
        y_true: The true values.
        y_pred: The predicted values, or scores.
        sample_weight: A weight for each row, which counts as that many copies of it.

    Returns:
        The correlation, from -1 to 1. If either column is constant it is NaN, with a warning.

    Raises:
        ValueError: For a bad value, a negative weight, or more than one column.

    Examples:
        >>> round(kendall([1, 2, 3, 4], [1, 3, 2, 8]), 3)
        0.667
    """
    return _KENDALL.of(y_true, y_pred, sample_weight)
