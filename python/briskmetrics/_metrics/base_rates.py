"""How many rows are positive, and how many the scores say are."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .._errors import warn
from .._inputs.labels import label_vector
from .._inputs.positive import GREATER, check_implied_positive
from .._options import check_label
from .._statistics.arithmetic import plain, ratio
from .._statistics.calibration import BINNED, BinaryScores
from .._statistics.class_scores import ClassSums
from .._statistics.terms import SCORED, Terms
from .._types import Data, Label, Value
from .formula import Formula, catalogued
from .probability import PROBABILITIES
from .scales import (
    NON_NEGATIVE,
    PROPORTION,
)

__all__ = ["calibration_ratio", "mean_score", "positive_rate"]

_OF_SCORES = BinaryScores(Terms("truth", "prediction"), SCORED)
_OF_PROBABILITIES = BinaryScores(BINNED, PROBABILITIES)
_POSITIVES, _SCORES = range(2)


def _of_totals(
    value: Callable[[ClassSums], Value], statistic: BinaryScores, pos_label: Label | None
) -> Formula:
    check_label("pos_label", pos_label)

    def finish(sums: ClassSums) -> Value:
        if sums.positive == GREATER:
            check_implied_positive(sums.classes)
        return plain(value(sums.settled(1)))

    return Formula(finish, statistic.given(None, pos_label))


def _predicted_over_actual(sums: ClassSums) -> Value:
    positives = sums.sum(_POSITIVES)
    warn("The calibration ratio is not defined, because no row is positive.", where=positives == 0)
    return ratio(sums.sum(_SCORES), positives)


_ratio = partial(_of_totals, _predicted_over_actual, _OF_PROBABILITIES)
_positive_rate = partial(_of_totals, lambda sums: sums.mean(_POSITIVES), _OF_SCORES)
_MEAN_SCORE = Formula(lambda sums: plain(sums.mean(_SCORES)), _OF_SCORES)


@catalogued("probabilities", "neither", _ratio, NON_NEGATIVE)
def calibration_ratio(
    y_true: Data,
    y_proba: Data,
    *,
    pos_label: Label | None = None,
    sample_weight: Data | None = None,
) -> float:
    """Predicted over actual positives: the sum of the probabilities over that of the outcomes.

    Args:
        y_true: The true labels, of two classes.
        y_proba: Each row's probability of the positive class.
        pos_label: The positive class. It may be left out for labels 0 and 1, or -1 and 1.
        sample_weight: A weight for each row.

    Returns:
        The ratio, which is best at 1 and higher if the model predicts too many positives. Without
        positives it is NaN, with a warning.

    Raises:
        ValueError: For a bad value, a probability outside [0, 1], more than two classes, or an
            unclear positive class.

    Examples:
        >>> calibration_ratio([0, 0, 0, 1], [0.25, 0.25, 0.25, 0.75])
        1.5
    """
    return _ratio(pos_label).of(y_true, y_proba, sample_weight)


@catalogued("scores", "neither", _positive_rate, PROPORTION)
def positive_rate(
    y_true: Data,
    y_score: Data | None = None,
    *,
    pos_label: Label | None = None,
    sample_weight: Data | None = None,
) -> float:
    """The share of rows that are truly positive, such as the click rate.

    Args:
        y_true: The true labels, of two classes.
        y_score: Scores, which are checked but do not change the result. They let a report show
            the rate beside `mean_score`.
        pos_label: The positive class. It may be left out for labels 0 and 1, or -1 and 1.
        sample_weight: A weight for each row.

    Returns:
        The share, from 0 to 1.

    Raises:
        ValueError: For a bad value, more than two classes, or an unclear positive class.

    Examples:
        >>> positive_rate([0, 0, 0, 1])
        0.25
    """
    if y_score is None:
        y_score = np.broadcast_to(0.0, len(label_vector(y_true, "y_true")))
    return _positive_rate(pos_label).of(y_true, y_score, sample_weight)


@catalogued("scores", "neither", _MEAN_SCORE)
def mean_score(y_true: Data, y_score: Data, *, sample_weight: Data | None = None) -> float:
    """The mean of the scores. For a calibrated model it is near `positive_rate`.

    Args:
        y_true: The true labels, of two classes, which are checked but do not change the result.
        y_score: A score for each row.
        sample_weight: A weight for each row.

    Returns:
        The mean.

    Raises:
        ValueError: For a bad value, or more than two classes.

    Examples:
        >>> mean_score([0, 0, 0, 1], [0.25, 0.25, 0.25, 0.75])
        0.375
    """
    return _MEAN_SCORE.of(y_true, y_score, sample_weight)
