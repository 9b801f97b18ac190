"""Losses of predicted probabilities.

Scores are one column for the positive class, or one column for each class in sorted order.
`labels` lists the classes when `y_true` lacks some.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from .._errors import TooFewClasses, warn
from .._inputs.labels import in_order, shown, target_type, targets, unsupported
from .._inputs.numbers import check_values, numbers
from .._inputs.positive import GREATER, check_implied_positive
from .._options import bad_option, check_flag, check_label
from .._statistics.arithmetic import choose, needing_two_rows, plain, ratio
from .._statistics.class_scores import ClassScores, ClassSums, Wording
from .._statistics.sums import Sums
from .._statistics.terms import ColumnLogLosses, Terms
from .._types import Data, Label, Value
from .formula import Formula, Score, catalogued, remembered
from .precision_recall import declared
from .scales import (
    AT_MOST_ONE,
    NON_NEGATIVE,
)

__all__ = [
    "brier_score_loss", "d2_brier_score", "d2_log_loss_score", "log_loss", "multilabel_log_loss",
    "normalized_entropy",
]  # fmt: skip

PROBABILITIES = ("y_true", "y_proba")
_EPSILON = float(np.finfo(np.float64).eps)


def _probability_mismatch(classes: Sequence[Label], shape: tuple[int, ...], given: bool) -> str:
    if len(classes) == 1:
        if given:
            return f"The labels array needs to contain at least two labels, got {[*classes]}."
        return (
            f"y_true contains only one label ({classes[0]}). Please provide the list of all "
            "expected class labels explicitly through the labels argument."
        )
    if given:
        return (
            "The number of classes in labels is different from that in y_prob. Classes found in "
            f"labels: {shown(list(classes))}"
        )
    return (
        f"y_true and y_prob contain different number of classes: {len(classes)} vs "
        f"{max(shape[1:], default=2)}. "
        "Please provide the true labels explicitly through the labels argument. Classes found in "
        f"y_true: {shown(list(classes))}"
    )


def binary_mismatch(classes: Sequence[Label], shape: tuple[int, ...], given: bool) -> str:
    if len(shape) == 2:
        return _probability_mismatch(classes, shape, given)
    return (
        "The type of the target inferred from y_true is multiclass but should be binary according "
        f"to the shape of y_prob. Classes found in y_true: {shown(list(classes))}"
    )


def _scores(term: str, wording: Wording, class_weights: bool) -> ClassScores:
    terms = term, *("negative", "truth") * class_weights
    binary = Terms(*terms, parameter=_EPSILON * (term == "log_loss"))
    return ClassScores(binary, (term, 0), PROBABILITIES, wording, class_weights=class_weights)


_LOG_LOSS = _scores("log_loss", _probability_mismatch, False)
_LOG_LOSS_AND_CLASSES = _scores("log_loss", _probability_mismatch, True)
_BRIER, _BRIER_AND_CLASSES = (_scores("brier", binary_mismatch, w) for w in (False, True))


def _of_probabilities(
    statistic: ClassScores,
    score: Callable[[ClassSums], Value],
    labels: Data | None,
    pos_label: Label | None = None,
) -> Formula:
    if pos_label is not None:
        check_label("pos_label", pos_label)
    listed = None if labels is None else declared(labels)

    def finish(sums: ClassSums) -> Value:
        if listed is not None and list(listed) != (ordered := in_order(set(listed))):
            warn(
                f"Labels passed were {labels}. But this function assumes labels are ordered "
                f"lexicographically. Pass the ordered labels={ordered} and ensure that the columns "
                "of y_prob correspond to this ordering.",
                UserWarning,
            )
        if sums.width > 1:
            message = "The y_prob values do not sum to one. Make sure to pass probabilities."
            warn(message, UserWarning, sums.fields[3] > 1)
        return score(sums)

    return Formula(finish, statistic.given(listed, pos_label))


def _renamed(y_proba: Data | None, y_pred: Data) -> Data:
    if isinstance(y_pred, str) and y_pred == "deprecated":
        return y_proba  # type: ignore[return-value]  # Reading refuses None.
    if y_proba is not None:
        raise ValueError(
            "Cannot use both `y_pred` and `y_proba`. `y_pred` is deprecated, use `y_proba` instead."
        )
    warn(
        "`y_pred` was renamed to `y_proba` in version 1.9 and will be removed in 1.11. Use "
        "`y_proba` instead.",
        FutureWarning,
    )
    return y_pred


def with_both_classes(sums: ClassSums, wording: Wording = _probability_mismatch) -> ClassSums:
    """For functions that refuse a lone class, unless something says whether it is positive."""
    if len(sums.classes) == 2 or sums.positive is None:
        return sums
    if sums.positive == GREATER:
        raise TooFewClasses(wording(sums.classes, (0,), False))
    return sums.settled(None)


def _log_loss(normalize: bool, labels: Data | None) -> Formula:
    check_flag("normalize", normalize)

    def score(sums: ClassSums) -> Value:
        fields = with_both_classes(sums).fields
        return fields[2] / fields[1] if normalize else fields[2]

    return _of_probabilities(_LOG_LOSS, score, labels)


_USUAL_LOG_LOSS = _log_loss(True, None)


@catalogued("probabilities", "lower", _log_loss, NON_NEGATIVE)
def log_loss(
    y_true: Data,
    y_proba: Data | None = None,
    *,
    normalize: bool = True,
    sample_weight: Data | None = None,
    labels: Data | None = None,
    y_pred: Data = "deprecated",
) -> float:
    """The mean of -ln(the probability given to the true class).

    Probabilities are kept the epsilon of their dtype away from 0 and 1. A single column is of the
    greater label.

    Args:
        y_true: The true labels.
        y_proba: The probability of the positive class, or a column for each class in sorted order.
        normalize: False gives the sum instead of the mean.
        sample_weight: A weight for each row.
        labels: All the classes, in case `y_true` lacks some.
        y_pred: scikit-learn's former name for `y_proba`. Using it warns.

    Returns:
        The loss, which is 0 at best.

    Raises:
        ValueError: For a probability outside [0, 1], another bad value or option, or columns that
            do not match the classes.

    Examples:
        >>> round(log_loss(["no", "yes"], [0.5, 0.5]), 4)
        0.6931
    """
    formula = (
        _USUAL_LOG_LOSS if normalize is True and labels is None else _log_loss(normalize, labels)
    )
    return formula.of(y_true, _renamed(y_proba, y_pred), sample_weight)


def _class_shares(sums: ClassSums) -> Value:
    weights = np.asarray(sums.fields[-max(sums.width, 2) :])
    # Dividing by their own sum gives a lone class exactly 1. Rows may also have several classes.
    total = np.add.reduce(weights)
    return weights / choose(abs(total - sums.weight) <= 1e-12 * abs(total), total, sums.weight)


def _entropy(shares: Value) -> Value:
    """The log loss of always predicting these shares."""
    return -np.add.reduce(shares * np.log(np.maximum(shares, 1e-300)))


def _against_baseline(loss: Value, baseline: Value, name: str) -> Value:
    warn(f"{name} is not defined when only one class is present in y_true.", where=baseline == 0)
    return ratio(loss, baseline)


def _skill(sums: ClassSums, loss: Value, baseline: Value) -> Value:
    baseline = choose(sums.rows < 2, math.nan, baseline)
    skill = 1 - _against_baseline(loss, baseline, "D^2 score")
    # The two losses are summed differently, so the baseline's own skill is a rounding error.
    return needing_two_rows(plain(choose(abs(skill) < 1e-15, 0.0, skill)), sums.rows, "D^2")


def _log_loss_skill(sums: ClassSums) -> Value:
    sums = with_both_classes(sums)
    return _skill(sums, sums.mean(), _entropy(_class_shares(sums)))


def _unless_one_row(formula: Formula, y_true: Data, y_proba: Data, weights: Data | None) -> float:
    """One row cannot show all classes, which must not hide that the score is undefined."""
    truth, scores = targets(y_true, "y_true"), numbers(y_proba, "y_proba")
    if not len(truth) == len(scores) == 1:
        return formula.of(truth, scores, weights)
    if target_type(truth, "y_true").startswith("continuous"):
        raise unsupported(truth, "y_true")
    check_values(scores, "y_proba", "probability")
    return needing_two_rows(0.0, 1, "D^2")


_d2_log_loss = partial(_of_probabilities, _LOG_LOSS_AND_CLASSES, _log_loss_skill)


@catalogued("probabilities", "higher", _d2_log_loss, AT_MOST_ONE)
def d2_log_loss_score(
    y_true: Data,
    y_proba: Data | None = None,
    *,
    sample_weight: Data | None = None,
    labels: Data | None = None,
    y_pred: Data = "deprecated",
) -> float:
    """The share of the log loss of predicting the class frequencies that the model avoids.

    Args:
        y_true: The true labels.
        y_proba: The probability of the positive class, or a column for each class in sorted order.
        sample_weight: A weight for each row.
        labels: All the classes, in case `y_true` lacks some.
        y_pred: scikit-learn's former name for `y_proba`. Using it warns.

    Returns:
        The share, which is 1 at best and negative for a worse model. It is NaN, with a warning, for
        a single row or if only one of the `labels` occurs.

    Raises:
        ValueError: For a probability outside [0, 1], another bad value or option, or columns that
            do not match the classes.

    Examples:
        >>> round(d2_log_loss_score([0, 1], [0.25, 0.75]), 4)
        0.585
    """
    return _unless_one_row(_d2_log_loss(labels), y_true, _renamed(y_proba, y_pred), sample_weight)


def _entropy_ratio(sums: ClassSums) -> Value:
    sums = sums.settled(1)
    return plain(
        _against_baseline(sums.mean(), _entropy(_class_shares(sums)), "Normalized entropy")
    )


_normalized_entropy = partial(_of_probabilities, _LOG_LOSS_AND_CLASSES, _entropy_ratio)


@catalogued("probabilities", "lower", _normalized_entropy, NON_NEGATIVE)
def normalized_entropy(
    y_true: Data,
    y_proba: Data,
    *,
    sample_weight: Data | None = None,
    pos_label: Label | None = None,
    labels: Data | None = None,
) -> float:
    """Log loss over that of always predicting the base rate.

    Args:
        y_true: The true labels.
        y_proba: The probability of the positive class, or a column for each class in sorted order.
        sample_weight: A weight for each row.
        pos_label: The class that a single column of probabilities is of. By default, the greater
            label.
        labels: All the classes, in case `y_true` lacks some.

    Returns:
        The ratio. Below 1, the model helps. It is NaN, with a warning, if only one class is
        present.

    Raises:
        ValueError: For a probability outside [0, 1], another bad value or option, or columns that
            do not match the classes.

    Examples:
        >>> round(normalized_entropy([0, 1], [0.25, 0.75]), 4)
        0.415
    """
    return _normalized_entropy(labels, pos_label).of(y_true, y_proba, sample_weight)


def _column_log_losses(per_column: bool) -> Formula:
    check_flag("per_column", per_column)

    def finish(sums: Sums) -> Value:
        losses = np.asarray(sums.fields[2:]) / sums.weight
        return losses if per_column else plain(losses.mean(axis=0))

    return Formula(finish, ColumnLogLosses())


@catalogued("probabilities", "lower", _column_log_losses, NON_NEGATIVE)
def multilabel_log_loss(
    Y: Data, P: Data, *, sample_weight: Data | None = None, per_column: bool = False
) -> Score:
    """The binary log loss of each of several independent labels.

    Args:
        Y: A matrix of 0 and 1, with a column for each label.
        P: The probability of each 1, in a matrix of the same shape.
        sample_weight: A weight for each row.
        per_column: Whether to return each column's loss instead of their mean.

    Returns:
        The mean over columns, or an array with `per_column`.

    Raises:
        ValueError: For a probability outside [0, 1], another bad value, or matrices of different
            shapes.

    Examples:
        >>> probabilities = [[0.5, 0.25], [0.5, 0.75]]
        >>> multilabel_log_loss([[1, 0], [1, 1]], probabilities, per_column=True).round(3)
        array([0.693, 0.288])
    """
    return _column_log_losses(per_column).of(Y, P, sample_weight)


def _squared_errors(sums: ClassSums, is_told: bool) -> tuple[ClassSums, Value]:
    """The settled sums, and the mean squared error over all classes."""
    if sums.width > 1:
        return sums, sums.mean()
    if sums.positive == GREATER and not is_told and isinstance(sums.classes[0], str | bytes):
        check_implied_positive(sums.classes)
    # Of a lone label, scikit-learn takes only 0 and -1 as negative.
    sums = sums.settled(1 if sums.classes[0] in (0, -1) else sums.classes[0])
    return sums, 2 * sums.mean()


@remembered
def _brier(pos_label: Label | None, labels: Data | None, scale_by_half: bool | str) -> Formula:
    automatic = isinstance(scale_by_half, str) and scale_by_half == "auto"
    if not automatic and not isinstance(scale_by_half, bool | np.bool_):
        raise bad_option("scale_by_half", "an instance of 'bool' or 'auto'", scale_by_half)

    def score(sums: ClassSums) -> Value:
        loss = _squared_errors(sums, labels is not None)[1]
        return loss / 2 if (sums.width < 3 if automatic else scale_by_half) else loss

    return _of_probabilities(_BRIER, score, labels, pos_label)


@catalogued("probabilities", "lower", _brier, NON_NEGATIVE)
def brier_score_loss(
    y_true: Data,
    y_proba: Data,
    *,
    sample_weight: Data | None = None,
    pos_label: Label | None = None,
    labels: Data | None = None,
    scale_by_half: bool | str = "auto",
) -> float:
    """The mean squared difference between the probabilities and what happened, summed over classes.

    Args:
        y_true: The true labels.
        y_proba: The probability of the positive class, or a column for each class in sorted order.
        sample_weight: A weight for each row.
        pos_label: The class that a single column of probabilities is of. By default, the greater
            label, unless the labels are text.
        labels: All the classes, in case `y_true` lacks some.
        scale_by_half: Whether to halve the result. "auto" does so for two classes.

    Returns:
        The loss, from 0 to 2, or to 1 if it is halved.

    Raises:
        ValueError: For a probability outside [0, 1], another bad value or option, or columns that
            do not match the classes.

    Examples:
        >>> brier_score_loss([0, 1], [0.5, 1.0])
        0.125
    """
    return _brier(pos_label, labels, scale_by_half).of(y_true, y_proba, sample_weight)


def _d2_brier(pos_label: Label | None, labels: Data | None) -> Formula:
    def score(sums: ClassSums) -> Value:
        sums, loss = _squared_errors(sums, labels is not None)
        shares = _class_shares(sums)
        return _skill(sums, loss, np.add.reduce(shares * (1 - shares)))

    return _of_probabilities(_BRIER_AND_CLASSES, score, labels, pos_label)


@catalogued("probabilities", "higher", _d2_brier, AT_MOST_ONE)
def d2_brier_score(
    y_true: Data,
    y_proba: Data,
    *,
    sample_weight: Data | None = None,
    pos_label: Label | None = None,
    labels: Data | None = None,
) -> float:
    """The share of the Brier score of predicting the class frequencies that the model avoids.

    Args:
        y_true: The true labels.
        y_proba: The probability of the positive class, or a column for each class in sorted order.
        sample_weight: A weight for each row.
        pos_label: The class that a single column of probabilities is of. By default, the greater
            label, unless the labels are text.
        labels: All the classes, in case `y_true` lacks some.

    Returns:
        The share, which is 1 at best and negative for a worse model. It is NaN, with a warning, if
        only one class is present.

    Raises:
        ValueError: For a probability outside [0, 1], another bad value or option, or columns that
            do not match the classes.

    Examples:
        >>> d2_brier_score([0, 1], [0.25, 0.75])
        0.75
    """
    return _unless_one_row(_d2_brier(pos_label, labels), y_true, y_proba, sample_weight)
