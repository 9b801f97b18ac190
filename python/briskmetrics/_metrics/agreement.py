"""How well predicted labels agree with the true ones, over all classes at once."""

import math
import re
from typing import Any

import numpy as np

from .._errors import InputError, warn
from .._options import check_choice, check_flag, check_real, is_nan
from .._statistics.counts import (
    ACTUAL,
    HITS,
    PREDICTED,
    Counting,
    LabelCounts,
    RowPatterns,
    read_counts,
)
from .._statistics.requests import summarise
from .._statistics.terms import Terms, read_pointwise
from .._types import ArrayLike, Value
from ._arithmetic import against, anywhere, near_one, plain, ratio, root
from ._traits import catalogued
from .confusion import PAIRS, others_as_one, pairs_among, warn_of_single_label
from .precision_recall import PER_LABEL

__all__ = [
    "accuracy_score", "balanced_accuracy_score", "cohen_kappa_score", "hamming_loss",
    "matthews_corrcoef", "quadratic_weighted_kappa", "zero_one_loss",
]  # fmt: skip

_WHOLE_ROWS = Counting(by_row=True)
_RATINGS = Terms("squared", "spread truth", "spread prediction")


def _right_and_total(
    y_true: Any, y_pred: Any, normalize: Any, sample_weight: Any
) -> tuple[Value, Value]:
    check_flag("normalize", normalize)
    counts = summarise(read_counts, _WHOLE_ROWS, y_true, y_pred, sample_weight)
    if type(counts) is not RowPatterns:
        return counts.sum(HITS), counts.weight
    exact = [at for at, (hits, true, given) in enumerate(counts.labels) if hits == true == given]
    return np.add.reduce(counts.table[0].take(exact, axis=0)), counts.weight


@catalogued("labels", "higher")
def accuracy_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, normalize: bool = True, sample_weight: ArrayLike = None
) -> float:
    """The share of rows predicted exactly right or, without `normalize`, their weight.

    >>> accuracy_score(["a", "b", "c", "c"], ["a", "b", "c", "a"])
    0.75
    """
    right, total = _right_and_total(y_true, y_pred, normalize, sample_weight)
    return plain(right / total if normalize else right)


@catalogued("labels", "lower")
def zero_one_loss(
    y_true: ArrayLike, y_pred: ArrayLike, *, normalize: bool = True, sample_weight: ArrayLike = None
) -> float:
    """The share of rows with any mistake or, without `normalize`, their weight.

    >>> zero_one_loss([1, 2, 3, 3], [1, 2, 3, 1])
    0.25
    """
    right, total = _right_and_total(y_true, y_pred, normalize, sample_weight)
    return plain((total - right) / total if normalize else total - right)


@catalogued("labels", "lower")
def hamming_loss(y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike = None) -> float:
    """The share of wrong labels. In multilabel input each cell counts on its own.

    >>> hamming_loss([[1, 0], [1, 1]], [[1, 1], [1, 1]])
    0.25
    """
    counts = summarise(read_counts, PER_LABEL, y_true, y_pred, sample_weight)
    wrong = counts.sum(ACTUAL) - counts.sum(HITS)
    if counts.width:
        wrong = (wrong + (counts.sum(PREDICTED) - counts.sum(HITS))) / counts.width
    return plain(wrong / counts.weight)


def _single_label(counts: LabelCounts) -> LabelCounts:
    if counts.width:
        raise ValueError("multilabel-indicator is not supported")
    return counts


@catalogued("labels", "higher")
def balanced_accuracy_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike = None, adjusted: bool = False
) -> float:
    """The mean recall of the true classes. `adjusted` rescales it so that chance scores 0.

    >>> balanced_accuracy_score([0, 0, 0, 1], [0, 0, 0, 0])
    0.5
    """
    check_flag("adjusted", adjusted)
    counts = _single_label(summarise(read_counts, PER_LABEL, y_true, y_pred, sample_weight))
    warn_of_single_label(counts)
    table, present = counts.table, counts.present()
    is_true = table[ACTUAL] != 0
    if anywhere(~is_true):
        warn(
            "y_pred contains classes not in y_true",
            UserWarning,
            ~is_true if present is None else ~is_true & present,
        )
    classes = np.add.reduce(is_true, dtype=np.float64)
    score = np.add.reduce(ratio(table[HITS], table[ACTUAL], 0.0)) / classes
    return plain(ratio(score * classes - 1, classes - 1) if adjusted else score)


@catalogued("labels", "higher")
def matthews_corrcoef(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike = None
) -> float:
    """The correlation of true and predicted labels, from -1 to 1. It is 0 if either is constant.

    >>> matthews_corrcoef([1, 1, 0], [1, 0, 0])
    0.5
    """
    counts = _single_label(summarise(read_counts, PER_LABEL, y_true, y_pred, sample_weight))
    warn_of_single_label(counts)
    total = counts.sum(ACTUAL)
    table, total, all_predicted = near_one(total, counts.table, total, counts.sum(PREDICTED))
    hits, actual, predicted = table[:3]
    not_actual, not_predicted = total - actual, all_predicted - predicted
    # Summed class by class as tp tn - fp fn, which cancels less than the textbook form.
    wrong = predicted - hits
    covariance = np.add.reduce(hits * (not_actual - wrong) - wrong * (actual - hits))
    of_truth, of_prediction = (
        np.add.reduce(actual * not_actual),
        np.add.reduce(predicted * not_predicted),
    )
    return plain(ratio(covariance, of_truth, 0.0) * root(ratio(of_truth, of_prediction, 0.0)) + 0.0)


def _about_raters(part: Any) -> Any:
    """Part of an error, in the names of kappa's arguments. Quoted examples stay as they are."""
    if not isinstance(part, str):
        return part
    return re.sub("y_pred(?!`)", "y2", re.sub("y_true(?!`)", "y1", part))


@catalogued("labels", "higher")
def cohen_kappa_score(
    y1: ArrayLike,
    y2: ArrayLike,
    *,
    labels: ArrayLike = None,
    weights: str | None = None,
    sample_weight: ArrayLike = None,
    replace_undefined_by: float = np.nan,
) -> float:
    """Agreement between two raters beyond chance: 1 is perfect and 0 is chance.

    With "linear" or "quadratic" `weights`, a disagreement costs the distance between the labels'
    positions in sorted order, or its square. For distances between the ratings' values, use
    `quadratic_weighted_kappa`.

    >>> cohen_kappa_score([0, 0, 1, 1], [0, 1, 1, 1])
    0.5
    """
    check_choice("weights", weights, ("linear", "quadratic", None))
    if not is_nan(replace_undefined_by):
        check_real("replace_undefined_by", replace_undefined_by, -1, 1)
    counting = PER_LABEL if labels is None and weights is None else PAIRS
    try:
        y1, y2 = others_as_one(y1, y2, labels)
        counts = _single_label(summarise(read_counts, counting, y1, y2, sample_weight))
    except InputError as error:
        # The problem keeps scikit-learn's wording, which speaks of y_true and y_pred.
        argument = _about_raters(error.argument)
        raise InputError(error.problem, argument, error.row, error.column) from None
    except ValueError as error:
        raise type(error)(*map(_about_raters, error.args)) from None
    counts = pairs_among(counts, labels, "At least one label in `labels` must be present in `y1`")
    if counts.pairs is None:
        total, (_, first, second) = counts.weight, counts.table[:3]
        observed, chance = total - counts.sum(HITS), counts.sum(PREDICTED) - second
    else:
        pairs, present = counts.pairs, counts.present() if labels is None else None
        places = (
            against(np.arange(len(pairs)), pairs[0]) if present is None else present.cumsum(axis=0)
        )
        costs = abs(places[:, None] - places).astype(np.float64)
        costs = costs != 0 if weights is None else costs if weights == "linear" else costs * costs
        first, second = pairs.sum(axis=1, dtype=np.float64), pairs.sum(axis=0, dtype=np.float64)
        total, observed = first.sum(axis=0), (costs * pairs).sum(axis=(0, 1))
        chance = (costs * second).sum(axis=1)
    total, first = near_one(total, total, first)
    expected = np.add.reduce(first * chance)
    if anywhere(expected == 0):
        outcome = (
            f"`cohen_kappa_score` is undefined and set to {replace_undefined_by}, the value of "
            "`replace_undefined_by`."
        )
        warn(
            f"`y2` contains no labels that are present in both `y1` and `labels`. {outcome}",
            where=total == 0,
        )
        warn(
            f"`y1`, `y2` and `labels` have only one label in common. {outcome}",
            where=(expected == 0) & (total != 0),
        )
    return plain(ratio(expected - observed * total, expected, replace_undefined_by))


@catalogued("values", "higher")
def quadratic_weighted_kappa(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike = None
) -> float:
    """Kappa where a disagreement costs the squared difference of the two ratings.

    Ratings are numbers, whole or not, so one that never occurs changes nothing. The result is
    NaN, with a warning, if all ratings are the same.

    >>> round(quadratic_weighted_kappa([1, 2, 5, 5, 1, 2], [2, 1, 5, 2, 1, 5]), 4)
    0.4231
    """
    sums = summarise(read_pointwise, _RATINGS, y_true, y_pred, sample_weight)
    if sums.outputs > 1:
        raise ValueError("Multioutput not supported in quadratic_weighted_kappa")
    (centre, offset, spread), (other_centre, other_offset, other_spread) = (
        sums.moments(1),
        sums.moments(4),
    )
    gap = (centre - other_centre) + (offset - other_offset)
    expected = spread + other_spread + sums.weight * gap * gap
    # With resampled rows, equal means may differ by rounding.
    expected = expected * ((sums.total() != 0) | (spread != 0))
    warn(
        "Quadratic weighted kappa is not defined when all ratings are the same.",
        where=expected == 0,
    )
    return plain(1 - ratio(sums.total(), expected, math.nan))
