"""How well predicted regions overlap the true ones, as in segmentation."""

from collections.abc import Sequence
from functools import partial

from .._inputs.positive import Positive
from .._statistics.counts import LabelCounts
from .._types import Data, Label, Value
from .formula import Formula, Score, catalogued
from .precision_recall import OF_EITHER, ZeroDivision, check_zero_division
from .rates import Rate, rate_formula

__all__ = ["dice", "iou", "miou"]

_DICE = Rate("Dice", lambda c: (2 * c.tp, c.fp + c.fn), "true or predicted")
_IOU = Rate("IoU", lambda c: (c.tp, c.fp + c.fn), "true or predicted")


def _overlap(
    rate: Rate,
    labels: Data | None,
    pos_label: Positive,
    average: str | None,
    zero_division: ZeroDivision,
) -> Formula:
    check_zero_division(zero_division)
    substitute = None if zero_division == "warn" else float(zero_division)
    formula = rate_formula(rate, labels, pos_label, average, substitute)

    def finish(counts: LabelCounts) -> Value:
        if counts.width:
            raise ValueError(
                f"{rate.name} takes a label for each row or pixel, but this matrix of 0 and 1 may "
                "be a mask or have a column for each label. Flatten a mask. For columns, use "
                "f1_score or jaccard_score."
            )
        return formula.finish(counts)

    return Formula(finish, *formula.statistics)


def _mean_iou(labels: Data | None, zero_division: ZeroDivision) -> Formula:
    return _overlap(_IOU, labels, 1, "macro", zero_division)


def _of_pixels(formula: Formula, y_true: Data, y_pred: Data, weights: Data | None) -> Score:
    """Arrays of several dimensions are masks, in which each cell is a row."""
    shape: Sequence[int] = getattr(y_true, "shape", ())
    if len(shape) < 2 or shape[1:] == (1,) or not hasattr(y_true, "ravel"):
        return formula.of(y_true, y_pred, weights)

    def flat(mask: Data, name: str) -> Data:
        if not hasattr(mask, "ravel") or tuple(getattr(mask, "shape", ())) != tuple(shape):
            raise ValueError(f"{name} must be an array of the shape of y_true, {tuple(shape)}.")
        return mask.ravel()

    weights = None if weights is None else flat(weights, "sample_weight")
    return formula.of(flat(y_true, "y_true"), flat(y_pred, "y_pred"), weights)


@catalogued("labels", "higher", partial(_overlap, _DICE), OF_EITHER)
def dice(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data | None = None,
    zero_division: str | float = "warn",
) -> Score:
    """The Dice coefficient: 2 tp / (2 tp + fp + fn), over all rows or pixels together.

    Args:
        y_true: The true labels, or an array of any shape with a label for each pixel.
        y_pred: The predicted labels, in the same shape.
        labels: The classes to average over. By default, those that occur.
        pos_label: The positive class, with `average="binary"`.
        average: "binary", or for each class against the rest "micro", "macro", "weighted" or None.
        sample_weight: A weight for each row or pixel.
        zero_division: The score of a class that is neither true nor predicted: 0, 1 or NaN, or
            "warn" for NaN with a warning. NaN is left out of means.

    Returns:
        The coefficient, or each class's with `average=None`.

    Raises:
        ValueError: For a bad value or option, or more than two classes without an `average`.

    Examples:
        >>> dice([1, 1, 1, 0], [1, 0, 0, 0])
        0.5
    """
    formula = _overlap(_DICE, labels, pos_label, average, zero_division)
    return _of_pixels(formula, y_true, y_pred, sample_weight)


@catalogued("labels", "higher", partial(_overlap, _IOU), OF_EITHER)
def iou(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data | None = None,
    zero_division: str | float = "warn",
) -> Score:
    """Intersection over union: tp / (tp + fp + fn), over all rows or pixels together.

    Args:
        y_true: The true labels, or an array of any shape with a label for each pixel.
        y_pred: The predicted labels, in the same shape.
        labels: The classes to average over. By default, those that occur.
        pos_label: The positive class, with `average="binary"`.
        average: "binary", or for each class against the rest "micro", "macro", "weighted" or None.
        sample_weight: A weight for each row or pixel.
        zero_division: The score of a class that is neither true nor predicted: 0, 1 or NaN, or
            "warn" for NaN with a warning. NaN is left out of means.

    Returns:
        The ratio, or each class's with `average=None`.

    Raises:
        ValueError: For a bad value or option, or more than two classes without an `average`.

    Examples:
        >>> iou([1, 1, 1, 0], [1, 0, 0, 1])
        0.25
    """
    formula = _overlap(_IOU, labels, pos_label, average, zero_division)
    return _of_pixels(formula, y_true, y_pred, sample_weight)


@catalogued(
    "labels", "higher", _mean_iou, lambda options: OF_EITHER({**options, "average": "macro"})
)
def miou(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    sample_weight: Data | None = None,
    zero_division: str | float = "warn",
) -> float:
    """The mean over classes of their intersection over union: `iou(average="macro")`.

    Args:
        y_true: The true labels, or an array of any shape with a label for each pixel.
        y_pred: The predicted labels, in the same shape.
        labels: The classes to average over, such as all but the background. By default, those
            that are true or predicted somewhere.
        sample_weight: A weight for each row or pixel.
        zero_division: The score of one of `labels` that is neither true nor predicted: 0, 1 or
            NaN, or "warn" for NaN with a warning. NaN is left out of the mean.

    Returns:
        The mean, from 0 to 1.

    Raises:
        ValueError: For a bad value or option, or masks of different shapes.

    Examples:
        >>> miou([0, 0, 1, 2], [0, 0, 1, 1])
        0.5
    """
    return _of_pixels(_mean_iou(labels, zero_division), y_true, y_pred, sample_weight)
