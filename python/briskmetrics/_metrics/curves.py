"""Curves over all thresholds. A row is predicted positive when its score >= threshold."""

import bisect
import functools
import math
from collections.abc import Callable
from typing import cast

import numpy as np

from .. import _core
from .._errors import InputError, warn
from .._inputs.forms import chunks_of, value_at
from .._inputs.labels import targets, unsupported
from .._inputs.numbers import check_rows, explain, sample_weights, vector, weightless
from .._inputs.positive import GREATER, Positive, check_implied_positive, not_a_label, scan_binary
from .._options import check_flag, check_label
from .._statistics.arithmetic import ratio
from .._statistics.terms import SCORED
from .._types import Array, Data, Label

__all__ = [
    "auc", "confusion_matrix_at_thresholds", "det_curve", "precision_recall_curve", "roc_curve",
]  # fmt: skip


def sweep[T](
    kernel: Callable[..., T],
    y_true: Data,
    y_score: Data,
    sample_weight: Data | None,
    pos_label: Positive,
) -> tuple[T, list[Label], np.dtype[np.generic]]:
    """A kernel's result on checked rows, the classes, and the dtype of the scores."""
    truth = targets(y_true, "y_true")
    if truth.ndim != 1:
        raise unsupported(truth, "y_true")
    scores = vector(y_score, "y_score")
    weights = None if sample_weight is None else sample_weights(sample_weight)
    check_rows(SCORED, truth, scores, weights)
    try:
        result, classes = scan_binary(
            lambda codes, classes: kernel(((codes, classes), scores, weights, None)),
            truth,
            1 if pos_label is None else pos_label,
            one_vs_rest=pos_label is not None and pos_label is not GREATER,
        )
    except _core.Fault as fault:
        raise explain(fault, SCORED, truth, scores, weights) from None
    if result is None:
        raise unsupported(truth, "y_true")
    if pos_label is None:
        check_implied_positive(classes)
    if weights is not None and not (value_at(weights, 0) or any(map(np.any, chunks_of(weights)))):
        raise weightless(weights)
    return result, classes, scores.dtype


def _curve(
    y_true: Data,
    y_score: Data,
    pos_label: Label | None,
    sample_weight: Data | None,
    keep: str,
    drop: bool,
    from_origin: bool = False,
    rising: bool = False,
) -> tuple[list[Array], list[Label], np.dtype[np.generic]]:
    """Thresholds, tp and fp from a point that predicts nothing, or if `rising` up to it."""
    check_label("pos_label", pos_label)
    check_flag("drop_intermediate", drop)
    return sweep(
        lambda scored: _core.curve(scored, keep if drop else "all", from_origin, rising),
        y_true,
        y_score,
        sample_weight,
        pos_label,
    )


def _with_infinity(thresholds: Array, place: int) -> Array:
    thresholds = thresholds.astype(np.float64, copy=False)
    thresholds[place] = math.inf
    return thresholds


def _still_taking_positions[F: Callable[..., object]](function: F) -> F:
    """Accepts keyword-only arguments by position too, with scikit-learn's warning."""

    @functools.wraps(function)
    def lenient(*arguments: object, **options: object) -> object:
        if 2 < len(arguments) <= 4:
            moved = dict(zip(("pos_label", "sample_weight"), arguments[2:], strict=False))
            listed = ", ".join(f"{name}={value}" for name, value in moved.items())
            warn(
                f"Pass {listed} as keyword args. From version 1.11 of scikit-learn, passing them "
                "by position is an error.",
                FutureWarning,
            )
            return function(*arguments[:2], **moved, **options)
        return function(*arguments, **options)

    return cast(F, lenient)


@_still_taking_positions
def confusion_matrix_at_thresholds(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: Label | None = None,
    sample_weight: Data | None = None,
) -> tuple[Array, Array, Array, Array, Array]:
    """The four counts of a binary problem at every threshold.

    Args:
        y_true: The true labels.
        y_score: A score for each row. At or above a threshold, it predicts the positive class.
        pos_label: The positive class. It is needed unless the labels are 0 and 1, or -1 and 1.
        sample_weight: A weight for each row.

    Returns:
        Arrays of tn, fp, fn, tp and the threshold, with an entry for each distinct score from the
        highest down.

    Raises:
        ValueError: For a bad value or option, or labels that need a `pos_label` and have none.

    Examples:
        >>> confusion_matrix_at_thresholds([0, 1, 1], [0.5, 0.25, 0.75])[3]
        array([1., 1., 2.])
    """
    (thresholds, tp, fp), _, dtype = _curve(y_true, y_score, pos_label, sample_weight, "all", False)
    # One large allocation takes fewer page faults than two.
    tn, fn = np.empty((2, len(tp) - 1))
    np.subtract(fp[-1], fp[1:], out=tn)
    np.subtract(tp[-1], tp[1:], out=fn)
    return tn, fp[1:], fn, tp[1:], thresholds[1:].astype(dtype, copy=False)


def _as_rate(counts: Array, kind: str, rate: str) -> Array:
    if counts[-1] <= 0:
        warn(f"No {kind} samples in y_true, {rate} value should be meaningless")
        return np.full(len(counts), math.nan)
    counts /= counts[-1]
    return counts


def roc_curve(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: Label | None = None,
    sample_weight: Data | None = None,
    drop_intermediate: bool = True,
) -> tuple[Array, Array, Array]:
    """The ROC curve: the true-positive rate against the false-positive rate at each threshold.

    Args:
        y_true: The true labels.
        y_score: A score for each row. At or above a threshold, it predicts the positive class.
        pos_label: The positive class. It is needed unless the labels are 0 and 1, or -1 and 1.
        sample_weight: A weight for each row.
        drop_intermediate: Whether to leave out points in the middle of evenly stepped straight
            runs.

    Returns:
        False-positive rates, true-positive rates and thresholds, from infinity down. The rates of
        an absent class are NaN, with a warning.

    Raises:
        ValueError: For a bad value or option, or labels that need a `pos_label` and have none.

    Examples:
        >>> roc_curve([0, 1, 1], [0.5, 0.25, 0.75])
        (array([0., 0., 1., 1.]), array([0. , 0.5, 0.5, 1. ]), array([ inf, 0.75, 0.5 , 0.25]))
    """
    (thresholds, tp, fp), _, _ = _curve(
        y_true, y_score, pos_label, sample_weight, "turns", drop_intermediate
    )
    return (
        _as_rate(fp, "negative", "false positive"),
        _as_rate(tp, "positive", "true positive"),
        _with_infinity(thresholds, 0),
    )


def precision_recall_curve(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: Label | None = None,
    sample_weight: Data | None = None,
    drop_intermediate: bool = False,
) -> tuple[Array, Array, Array]:
    """Precision and recall at each threshold.

    Args:
        y_true: The true labels.
        y_score: A score for each row. At or above a threshold, it predicts the positive class.
        pos_label: The positive class. It is needed unless the labels are 0 and 1, or -1 and 1.
        sample_weight: A weight for each row.
        drop_intermediate: Whether to keep only the points next to a change in recall.

    Returns:
        Precisions, recalls and rising thresholds. The last point, of precision 1 and recall 0, has
        no threshold. Without positives, the other recalls are 1, with a warning.

    Raises:
        ValueError: For a bad value or option, or labels that need a `pos_label` and have none.

    Examples:
        >>> precision_recall_curve([0, 1], [0.25, 0.75])
        (array([0.5, 1. , 1. ]), array([1., 1., 0.]), array([0.25, 0.75]))
    """
    (thresholds, tp, fp), _, dtype = _curve(
        y_true, y_score, pos_label, sample_weight, "rises", drop_intermediate, rising=True
    )
    fp += tp
    fp[-1] = 1.0
    precision = ratio(tp, fp, 0.0) if sample_weight is not None else np.divide(tp, fp, out=fp)
    if tp[0] == 0:
        warn(
            "No positive class found in y_true, recall is set to one for all thresholds.",
            UserWarning,
        )
    recall = np.divide(tp, tp[0], out=tp) if tp[0] else np.ones(len(tp))
    precision[-1], recall[-1] = 1.0, 0.0
    return precision, recall, thresholds[:-1].astype(dtype, copy=False)


def det_curve(
    y_true: Data,
    y_score: Data,
    pos_label: Label | None = None,
    sample_weight: Data | None = None,
    drop_intermediate: bool = False,
) -> tuple[Array, Array, Array]:
    """The detection error tradeoff: the two kinds of error at each threshold.

    Args:
        y_true: The true labels.
        y_score: A score for each row. At or above a threshold, it predicts the positive class.
        pos_label: The positive class. It is needed unless the labels are 0 and 1, or -1 and 1.
        sample_weight: A weight for each row.
        drop_intermediate: Whether to keep only the points next to a change in the false-negative
            rate.

    Returns:
        False-positive rates, false-negative rates and rising thresholds, over the range in which
        one error trades off against the other.

    Raises:
        ValueError: For a bad value or option, or unless there are exactly two classes.

    Examples:
        >>> det_curve([0, 1, 1], [0.5, 0.25, 0.75])
        (array([1., 1., 0.]), array([0. , 0.5, 0.5]), array([0.25, 0.5 , 0.75]))
    """
    (thresholds, tp, fp), classes, _ = _curve(
        y_true, y_score, pos_label, sample_weight, "rises", drop_intermediate, True, True
    )
    if pos_label is not None and len(classes) == 2 and pos_label not in classes:
        raise not_a_label(pos_label, classes)
    if len(classes) != 2 or not (tp[0] and fp[0]):
        found = "Only one class is" if len(classes) <= 2 else "More than two classes are"
        raise ValueError(
            f"{found} present in y_true. Detection error tradeoff curve is not defined in that "
            "case."
        )
    # From the highest threshold without a false negative to the lowest without a false positive.
    positives, negatives, count = tp[0], fp[0], len(tp)
    span = slice(
        max(count - 1 - bisect.bisect_left(tp[::-1], positives), 0),
        count + 1 - max(bisect.bisect_right(fp[::-1], 0), 1),
    )
    false_alarms, missed = fp[span], np.subtract(positives, tp[span], out=tp[span])
    false_alarms /= negatives
    missed /= positives
    return false_alarms, missed, _with_infinity(thresholds, -1)[span]


def auc(x: Data, y: Data) -> float:
    """The area under a curve, by the trapezoid rule. For the AUC of scores, see `roc_auc_score`.

    Args:
        x: The points' first coordinates, which only rise or only fall.
        y: Their second coordinates.

    Returns:
        The area, which is the same in either direction of `x`.

    Raises:
        ValueError: For fewer than two points, a value that is not finite, or an `x` that both rises
            and falls.

    Examples:
        >>> auc([0, 1, 2], [0, 1, 1])
        1.5
    """
    x, y = vector(x, "x"), vector(y, "y")
    if len(x) == len(y) < 2:
        raise ValueError(
            f"At least 2 points are needed to compute area under curve, but x.shape = {len(x)}"
        )
    check_rows(("x", "y"), x, y, None)
    try:
        area, first_rise, first_fall = _core.trapezoid(x, y)
    except _core.Fault as fault:
        raise explain(fault, ("x", "y"), x, y, None) from None
    if first_rise is not None and first_fall is not None:
        raise InputError(
            f"x is neither increasing nor decreasing : {np.asarray(x)}.",
            "x",
            max(first_rise, first_fall),
        )
    return area if first_fall is None else -area
