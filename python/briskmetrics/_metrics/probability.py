"""Losses of predicted probabilities.

Scores are one column for the positive class, or one column for each class in sorted order.
`labels` lists the classes when `y_true` lacks some.
"""

import math
from typing import Any

import numpy as np

from .._errors import warn
from .._inputs.labels import in_order, shown, target_type, targets, unsupported
from .._inputs.numbers import check_values, numbers
from .._inputs.positive import implied_positive, not_a_label
from .._options import bad_option, check_flag, check_label
from .._statistics.class_scores import ClassSums, Scoring, declared, read_class_scores
from .._statistics.requests import StandIn, summarise
from .._statistics.terms import Terms, read_column_log_losses
from .._types import ArrayLike, Value
from ._arithmetic import choose, needing_two_rows, plain, ratio
from ._traits import catalogued

__all__ = [
    "brier_score_loss", "d2_brier_score", "d2_log_loss_score", "log_loss", "multilabel_log_loss",
    "normalized_entropy",
]  # fmt: skip

PROBABILITIES = ("y_true", "y_proba")
_EPSILON = float(np.finfo(np.float64).eps)


def _probability_mismatch(classes: list[Any], shape: tuple[int, ...], given: bool) -> str:
    if len(classes) == 1:
        if given:
            return f"The labels array needs to contain at least two labels, got {shown(classes)}."
        return (
            f"y_true contains only one label ({classes[0]}). Please provide the list of all "
            "expected class labels explicitly through the labels argument."
        )
    if given:
        return (
            "The number of classes in labels is different from that in y_prob. Classes found in "
            f"labels: {shown(classes)}"
        )
    return (
        f"y_true and y_prob contain different number of classes: {len(classes)} vs "
        f"{max(shape[1:], default=2)}. "
        "Please provide the true labels explicitly through the labels argument. Classes found in "
        f"y_true: {shown(classes)}"
    )


def binary_mismatch(classes: list[Any], shape: tuple[int, ...], given: bool) -> str:
    if len(shape) == 2:
        return _probability_mismatch(classes, shape, given)
    return (
        "The type of the target inferred from y_true is multiclass but should be binary according "
        f"to the shape of y_prob. Classes found in y_true: {shown(classes)}"
    )


_CLASS_WEIGHTS = ("negative", "truth")
_LOG_LOSS = Scoring(
    Terms("log_loss", parameter=_EPSILON), ("log_loss", 0), PROBABILITIES, _probability_mismatch
)
_LOG_LOSS_AND_CLASSES = _LOG_LOSS._replace(
    binary=Terms("log_loss", *_CLASS_WEIGHTS, parameter=_EPSILON), class_weights=True
)
_BRIER = Scoring(Terms("brier"), ("brier", 0), PROBABILITIES, binary_mismatch)
_BRIER_AND_CLASSES = _BRIER._replace(binary=Terms("brier", *_CLASS_WEIGHTS), class_weights=True)


def _probability_sums(
    scoring: Scoring, y_true: Any, y_proba: Any, sample_weight: Any, labels: Any
) -> ClassSums:
    if labels is not None:
        scoring = scoring._replace(labels=declared(labels))
    sums = summarise(read_class_scores, scoring, y_true, y_proba, sample_weight)
    if scoring.labels is not None and list(scoring.labels) != (
        ordered := in_order(set(scoring.labels))
    ):
        warn(
            f"Labels passed were {labels}. But this function assumes labels are ordered "
            f"lexicographically. Pass the ordered labels={ordered} and ensure that the columns of "
            "y_prob correspond to this ordering.",
            UserWarning,
        )
    if sums.columns > 1:
        warn(
            "The y_prob values do not sum to one. Make sure to pass probabilities.",
            UserWarning,
            # With a leading axis, a mask warns of its slots without making them undefined.
            np.asarray(sums.total(1) > 1)[None],
        )
    return sums


def _renamed(y_proba: Any, y_pred: Any) -> Any:
    if isinstance(y_pred, str) and y_pred == "deprecated":
        return y_proba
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


def with_both_classes(sums: ClassSums, scoring: Scoring) -> ClassSums:
    if len(sums.classes) == 1:
        raise ValueError(scoring.mismatch(sums.classes, (0,), False))
    return sums


@catalogued("probabilities", "lower")
def log_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike = None,
    *,
    normalize: bool = True,
    sample_weight: ArrayLike = None,
    labels: ArrayLike = None,
    y_pred: ArrayLike = "deprecated",
) -> float:
    """The mean of -ln(the probability given to the true class); without `normalize`, the sum.

    Probabilities are kept the epsilon of their dtype away from 0 and 1. `y_pred` is
    scikit-learn's former name for `y_proba`.

    >>> round(log_loss(["no", "yes"], [0.5, 0.5]), 4)
    0.6931
    """
    check_flag("normalize", normalize)
    sums = _probability_sums(_LOG_LOSS, y_true, _renamed(y_proba, y_pred), sample_weight, labels)
    fields = with_both_classes(sums, _LOG_LOSS).fields
    return fields[2] / fields[1] if normalize else fields[2]


def _class_shares(sums: ClassSums) -> Value:
    weights = np.asarray(sums.fields[-max(sums.columns, 2) :])
    # Dividing by their own sum gives a lone class exactly 1. Rows may also have several classes.
    total = np.add.reduce(weights)
    return weights / choose(abs(total - sums.weight) <= 1e-12 * abs(total), total, sums.weight)


def _entropy(shares: Value) -> Value:
    """The log loss of always predicting these shares."""
    return -np.add.reduce(shares * np.log(np.maximum(shares, 1e-300)))


def _against_baseline(loss: Value, baseline: Value, name: str) -> Value:
    warn(f"{name} is not defined when only one class is present in y_true.", where=baseline == 0)
    return ratio(loss, baseline)


def _skill(sums: ClassSums, loss: Value, baseline: Value) -> Any:
    baseline = choose(sums.rows < 2, math.nan, baseline)
    skill = 1 - _against_baseline(loss, baseline, "D^2 score")
    # The two losses are summed differently, so the baseline's own skill is a rounding error.
    return needing_two_rows(plain(choose(abs(skill) < 1e-15, 0.0, skill)), sums.rows, "D^2")


@catalogued("probabilities", "higher")
def d2_log_loss_score(
    y_true: ArrayLike,
    y_proba: ArrayLike = None,
    *,
    sample_weight: ArrayLike = None,
    labels: ArrayLike = None,
    y_pred: ArrayLike = "deprecated",
) -> float:
    """The share of the log loss of predicting the class frequencies that the model avoids.

    >>> round(d2_log_loss_score([0, 1], [0.25, 0.75]), 4)
    0.585
    """
    y_true, y_proba, is_one_row = _peeked(y_true, _renamed(y_proba, y_pred))
    if is_one_row:
        return needing_two_rows(0.0, 1, "D^2")
    sums = _probability_sums(_LOG_LOSS_AND_CLASSES, y_true, y_proba, sample_weight, labels)
    return _skill(sums, with_both_classes(sums, _LOG_LOSS).mean(), _entropy(_class_shares(sums)))


def _peeked(y_true: Any, y_proba: Any) -> tuple[Any, Any, bool]:
    """The inputs, loaded, and whether they are a single row.

    One row cannot show all classes, which must not hide that the score is undefined.
    """
    if type(y_true) is StandIn:
        return y_true, y_proba, False
    truth, scores = targets(y_true, "y_true"), numbers(y_proba, "y_proba")
    if is_one_row := len(truth) == len(scores) == 1:
        if target_type(truth, "y_true").startswith("continuous"):
            raise unsupported(truth, "y_true")
        check_values(scores, "y_proba", "probability")
    return truth, scores, is_one_row


def positive_class(scoring: Scoring, pos_label: Any) -> Scoring:
    check_label("pos_label", pos_label)
    return scoring if pos_label is None else scoring._replace(pos_label=pos_label)


def settled(sums: ClassSums, pos_label: Any) -> ClassSums:
    """Binary sums once all labels are known. A lone label is positive only if it is 1."""
    if pos_label is None:
        return sums.given_positive(1)
    if sums.columns == 1 and len(sums.classes) == 2 and pos_label not in sums.classes:
        raise not_a_label(pos_label, sums.classes)
    return sums


@catalogued("probabilities", "lower")
def normalized_entropy(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    pos_label: Any = None,
    labels: ArrayLike = None,
) -> float:
    """Log loss over that of always predicting the base rate. Below 1, the model helps.

    >>> round(normalized_entropy([0, 1], [0.25, 0.75]), 4)
    0.415
    """
    scoring = positive_class(_LOG_LOSS_AND_CLASSES, pos_label)
    sums = settled(_probability_sums(scoring, y_true, y_proba, sample_weight, labels), pos_label)
    return plain(
        _against_baseline(sums.mean(), _entropy(_class_shares(sums)), "Normalized entropy")
    )


@catalogued("probabilities", "lower")
def multilabel_log_loss(
    Y: ArrayLike, P: ArrayLike, *, sample_weight: ArrayLike = None, per_column: bool = False
) -> Any:
    """The binary log loss of each column of 0s and 1s, then their mean unless `per_column`.

    >>> multilabel_log_loss([[1, 0], [1, 1]], [[0.5, 0.25], [0.5, 0.75]], per_column=True).round(3)
    array([0.693, 0.288])
    """
    check_flag("per_column", per_column)
    sums = summarise(read_column_log_losses, None, Y, P, sample_weight)
    losses = np.asarray(sums.fields[2:]) / sums.weight
    return losses if per_column else plain(losses.mean(axis=0))


def _brier_sums(
    scoring: Scoring, y_true: Any, y_proba: Any, sample_weight: Any, pos_label: Any, labels: Any
) -> tuple[ClassSums, Value]:
    """The sums, and the mean squared error over all classes."""
    sums = _probability_sums(
        positive_class(scoring, pos_label), y_true, y_proba, sample_weight, labels
    )
    if sums.columns > 1:
        return sums, sums.mean()
    if pos_label is None and labels is None:
        if isinstance(sums.classes[0], str | bytes):
            implied_positive(sums.classes)
        # Of a lone label, scikit-learn takes only 0 and -1 as negative.
        pos_label = (
            sums.classes[-1] if sums.classes[-1] not in (0, -1) or len(sums.classes) == 2 else 1
        )
        sums = sums.given_positive(pos_label)
    elif pos_label is not None:
        sums = settled(sums, pos_label)
    return sums, 2 * sums.mean()


@catalogued("probabilities", "lower")
def brier_score_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    pos_label: Any = None,
    labels: ArrayLike = None,
    scale_by_half: bool | str = "auto",
) -> float:
    """The mean squared difference between the probabilities and what happened.

    It is summed over classes, from 0 to 2. `scale_by_half` halves it, by default for two classes.

    >>> brier_score_loss([0, 1], [0.5, 1.0])
    0.125
    """
    automatic = isinstance(scale_by_half, str) and scale_by_half == "auto"
    if not automatic and not isinstance(scale_by_half, bool | np.bool_):
        raise bad_option("scale_by_half", "an instance of 'bool' or 'auto'", scale_by_half)
    sums, loss = _brier_sums(_BRIER, y_true, y_proba, sample_weight, pos_label, labels)
    return loss / 2 if (sums.columns < 3 if automatic else scale_by_half) else loss


@catalogued("probabilities", "higher")
def d2_brier_score(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    pos_label: Any = None,
    labels: ArrayLike = None,
) -> float:
    """The share of the Brier score of predicting the class frequencies that the model avoids.

    >>> d2_brier_score([0, 1], [0.25, 0.75])
    0.75
    """
    y_true, y_proba, is_one_row = _peeked(y_true, y_proba)
    if is_one_row:
        return needing_two_rows(0.0, 1, "D^2")
    sums, loss = _brier_sums(_BRIER_AND_CLASSES, y_true, y_proba, sample_weight, pos_label, labels)
    shares = _class_shares(sums)
    return _skill(sums, loss, np.add.reduce(shares * (1 - shares)))
