"""How well predicted labels agree with the true ones, over all classes at once."""

import math
import re
from functools import partial

import numpy as np

from .._errors import InputError, warn
from .._options import check_choice, check_flag, check_real, is_nan
from .._statistics.arithmetic import against, anywhere, near_one, plain, ratio, root
from .._statistics.counts import ACTUAL, HITS, PAIRS, PER_LABEL, PREDICTED, LabelCounts, RowCounts
from .._statistics.sums import Sums
from .._statistics.terms import Terms
from .._types import Data, Value
from .confusion import others_as_one, pairs_among, warn_of_single_label
from .formula import Formula, catalogued, remembered
from .precision_recall import declared
from .scales import (
    CORRELATION,
    SHARE,
    Options,
    Scale,
    hits_scale,
)

__all__ = [
    "accuracy_score", "balanced_accuracy_score", "cohen_kappa_score", "hamming_loss",
    "matthews_corrcoef", "quadratic_weighted_kappa", "zero_one_loss",
]  # fmt: skip

_WHOLE_ROWS = RowCounts(None)


@remembered
def _accuracy(normalize: bool, of_mistakes: bool = False) -> Formula:
    check_flag("normalize", normalize)

    def finish(counts: LabelCounts) -> Value:
        right, total = counts.exactly_right(), counts.weight
        part = total - right if of_mistakes else right
        return plain(part / total if normalize else part)

    return Formula(finish, _WHOLE_ROWS)


@catalogued("labels", "higher", _accuracy, hits_scale)
def accuracy_score(
    y_true: Data, y_pred: Data, *, normalize: bool = True, sample_weight: Data | None = None
) -> float:
    """The share of rows that are predicted exactly right.

    Args:
        y_true: The true labels, or a matrix of 0 and 1 with a column for each label.
        y_pred: The predicted labels, in the same form.
        normalize: False gives the number of such rows, or their weight, instead.
        sample_weight: A weight for each row.

    Returns:
        The share, from 0 to 1. A multilabel row is right only if all its labels are.

    Raises:
        ValueError: For a bad value or option, or columns of different lengths.

    Examples:
        >>> accuracy_score(["a", "b", "c", "c"], ["a", "b", "c", "a"])
        0.75
    """
    return _accuracy(normalize).of(y_true, y_pred, sample_weight)


@catalogued("labels", "lower", partial(_accuracy, of_mistakes=True), hits_scale)
def zero_one_loss(
    y_true: Data, y_pred: Data, *, normalize: bool = True, sample_weight: Data | None = None
) -> float:
    """The share of rows with any mistake: 1 - accuracy.

    Args:
        y_true: The true labels, or a matrix of 0 and 1 with a column for each label.
        y_pred: The predicted labels, in the same form.
        normalize: False gives the number of such rows, or their weight, instead.
        sample_weight: A weight for each row.

    Returns:
        The share, from 0 to 1.

    Raises:
        ValueError: For a bad value or option, or columns of different lengths.

    Examples:
        >>> zero_one_loss([1, 2, 3, 3], [1, 2, 3, 1])
        0.25
    """
    return _accuracy(normalize, True).of(y_true, y_pred, sample_weight)


def _hamming(counts: LabelCounts) -> Value:
    wrong = counts.sum(ACTUAL) - counts.sum(HITS)
    if counts.width:
        wrong = (wrong + (counts.sum(PREDICTED) - counts.sum(HITS))) / counts.width
    return plain(wrong / counts.weight)


_HAMMING = Formula(_hamming, PER_LABEL)


@catalogued("labels", "lower", _HAMMING, SHARE)
def hamming_loss(y_true: Data, y_pred: Data, *, sample_weight: Data | None = None) -> float:
    """The share of wrong labels. In multilabel input each cell counts on its own.

    Args:
        y_true: The true labels, or a matrix of 0 and 1 with a column for each label.
        y_pred: The predicted labels, in the same form.
        sample_weight: A weight for each row.

    Returns:
        The share, from 0 to 1.

    Raises:
        ValueError: For a bad value, or columns of different lengths.

    Examples:
        >>> hamming_loss([[1, 0], [1, 1]], [[1, 1], [1, 1]])
        0.25
    """
    return _HAMMING.of(y_true, y_pred, sample_weight)


def _single_label(counts: LabelCounts) -> LabelCounts:
    if counts.width:
        raise ValueError("multilabel-indicator is not supported")
    return counts


@remembered
def _balanced(adjusted: bool) -> Formula:
    check_flag("adjusted", adjusted)

    def finish(counts: LabelCounts) -> Value:
        warn_of_single_label(_single_label(counts))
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

    return Formula(finish, PER_LABEL)


# Each class counts alike, so the small ones decide how sure the value is.
_OVER_CLASSES = Scale(-1.0, 1.0, lambda counts: counts.table[ACTUAL], is_mean=True)


def _balanced_scale(options: Options) -> Scale:
    return _OVER_CLASSES if options["adjusted"] else _OVER_CLASSES._replace(low=0.0)


@catalogued("labels", "higher", _balanced, _balanced_scale)
def balanced_accuracy_score(
    y_true: Data, y_pred: Data, *, sample_weight: Data | None = None, adjusted: bool = False
) -> float:
    """The mean recall of the true classes, so that a rare class counts as much as a common one.

    Args:
        y_true: The true labels.
        y_pred: The predicted labels.
        sample_weight: A weight for each row.
        adjusted: Whether to rescale the result so that chance scores 0.

    Returns:
        The mean, which is 1 at best. A class that is only predicted is left out, with a warning.

    Raises:
        ValueError: For a bad value or option, or multilabel input.

    Examples:
        >>> balanced_accuracy_score([0, 0, 0, 1], [0, 0, 0, 0])
        0.5
    """
    return _balanced(adjusted).of(y_true, y_pred, sample_weight)


def _matthews(counts: LabelCounts) -> Value:
    warn_of_single_label(_single_label(counts))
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


_MATTHEWS = Formula(_matthews, PER_LABEL)


@catalogued("labels", "higher", _MATTHEWS, _OVER_CLASSES)
def matthews_corrcoef(y_true: Data, y_pred: Data, *, sample_weight: Data | None = None) -> float:
    """The correlation of true and predicted labels.

    Args:
        y_true: The true labels.
        y_pred: The predicted labels.
        sample_weight: A weight for each row.

    Returns:
        The coefficient, from -1 to 1. It is 0 if either side is constant.

    Raises:
        ValueError: For a bad value, or multilabel input.

    Examples:
        >>> matthews_corrcoef([1, 1, 0], [1, 0, 0])
        0.5
    """
    return _MATTHEWS.of(y_true, y_pred, sample_weight)


def _about_raters(part: object) -> object:
    """Part of an error, in the names of kappa's arguments. Quoted examples stay as they are."""
    if not isinstance(part, str):
        return part
    return re.sub("y_pred(?!`)", "y2", re.sub("y_true(?!`)", "y1", part))


@remembered
def _kappa(labels: Data | None, weights: str | None, replace_undefined_by: float) -> Formula:
    check_choice("weights", weights, ("linear", "quadratic", None))
    if not is_nan(replace_undefined_by):
        check_real("replace_undefined_by", replace_undefined_by, -1, 1)
    listed, absent = declared(labels), "At least one label in `labels` must be present in `y1`"

    def finish(counts: LabelCounts) -> Value:
        counts = pairs_among(_single_label(counts), listed, absent)
        if counts.pairs is None:
            total, (_, first, second) = counts.weight, counts.table[:3]
            observed, chance = total - counts.sum(HITS), counts.sum(PREDICTED) - second
        else:
            pairs, present = counts.pairs, counts.present() if listed is None else None
            places = (
                against(np.arange(len(pairs)), pairs[0])
                if present is None
                else present.cumsum(axis=0)
            )
            costs = abs(places[:, None] - places).astype(np.float64)
            costs = (
                costs != 0 if weights is None else costs if weights == "linear" else costs * costs
            )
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

    return Formula(finish, PER_LABEL if labels is None and weights is None else PAIRS)


@catalogued("labels", "higher", _kappa, _OVER_CLASSES)
def cohen_kappa_score(
    y1: Data,
    y2: Data,
    *,
    labels: Data | None = None,
    weights: str | None = None,
    sample_weight: Data | None = None,
    replace_undefined_by: float = np.nan,
) -> float:
    """Agreement between two raters beyond chance.

    Args:
        y1: One rater's labels.
        y2: The other's.
        labels: The labels to count, in order. Rows with any other are left out. By default, all
            that occur, sorted.
        weights: With None, every disagreement costs 1. With "linear" or "quadratic", it costs the
            distance between the labels' positions, or its square. For distances between the
            ratings' values, use `quadratic_weighted_kappa`.
        sample_weight: A weight for each row.
        replace_undefined_by: The result, with a warning, when chance would give no disagreement.

    Returns:
        Kappa, which is 1 for perfect agreement and 0 for chance.

    Raises:
        ValueError: For a bad value or option, multilabel input, or `labels` of which none is in
            `y1`.

    Examples:
        >>> cohen_kappa_score([0, 0, 1, 1], [0, 1, 1, 1])
        0.5
    """
    formula = _kappa(labels, weights, replace_undefined_by)
    try:
        return formula.of(*others_as_one(y1, y2, labels), sample_weight)
    except InputError as error:
        # The problem keeps scikit-learn's wording, which speaks of y_true and y_pred.
        argument = str(_about_raters(error.argument))
        raise InputError(error.problem, argument, error.row, error.column) from None
    except ValueError as error:
        raise type(error)(*map(_about_raters, error.args)) from None


def _qwk(sums: Sums) -> Value:
    if sums.outputs > 1:
        raise ValueError("Multioutput not supported in quadratic_weighted_kappa")
    centre, offset, spread = sums.moments(1)
    other_centre, other_offset, other_spread = sums.moments(4)
    gap = (centre - other_centre) + (offset - other_offset)
    expected = spread + other_spread + sums.weight * gap * gap
    # With resampled rows, equal means may differ by rounding.
    expected = expected * ((sums.sum() != 0) | (spread != 0))
    warn(
        "Quadratic weighted kappa is not defined when all ratings are the same.",
        where=expected == 0,
    )
    return plain(1 - ratio(sums.sum(), expected, math.nan))


_QWK = Formula(_qwk, Terms("squared", "spread truth", "spread prediction"))


@catalogued("values", "higher", _QWK, CORRELATION)
def quadratic_weighted_kappa(
    y_true: Data, y_pred: Data, *, sample_weight: Data | None = None
) -> float:
    """Kappa where a disagreement costs the squared difference of the two ratings.

    Ratings are numbers, whole or not, so one that never occurs changes nothing.

    Args:
        y_true: The true ratings.
        y_pred: The predicted ratings.
        sample_weight: A weight for each row.

    Returns:
        Kappa, from -1 to 1. It is NaN, with a warning, if all ratings are the same.

    Raises:
        ValueError: For a value that is no finite number, or more than one column.

    Examples:
        >>> round(quadratic_weighted_kappa([1, 2, 5, 5, 1, 2], [2, 1, 5, 2, 1, 5]), 4)
        0.4231
    """
    return _QWK.of(y_true, y_pred, sample_weight)
