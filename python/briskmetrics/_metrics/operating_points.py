"""The best value of one rate among the thresholds at which another reaches a target."""

import math

from .._errors import require, warn
from .._options import check_label, check_real
from .._statistics.arithmetic import anywhere, choose, plain
from .._statistics.group_ranking import TURNS_BACK_MESSAGE
from .._statistics.ranking import NEGATIVE, OPERATING, POSITIVE, TURNS_BACK, Areas, Ranking, Wanted
from .._types import Data, Label, Value
from .areas import OF_BOTH_CLASSES, OF_POSITIVES
from .formula import Formula, catalogued

__all__ = ["precision_at_recall", "sensitivity_at_specificity"]


def _rate(areas: Areas, undefined: Value, message: str) -> Value:
    require(not anywhere(areas.fields[TURNS_BACK]), TURNS_BACK_MESSAGE)
    warn(message, where=undefined)
    return plain(choose(undefined, math.nan, areas.fields[OPERATING]))


def _sensitivity(specificity: float, pos_label: Label) -> Formula:
    check_label("pos_label", pos_label, optional=False)
    point = check_real("specificity", specificity, 0, 1)

    def finish(areas: Areas) -> Value:
        undefined = (areas.fields[POSITIVE] <= 0) | (areas.fields[NEGATIVE] <= 0)
        message = "Only one class is present in y_true, so sensitivity has no specificity to be at."
        return _rate(areas, undefined, message)

    return Formula(finish, Ranking(Wanted(operating_point=("sensitivity", point)), pos_label))


def _precision(recall: float, pos_label: Label) -> Formula:
    check_label("pos_label", pos_label, optional=False)
    point = check_real("recall", recall, 0, 1)

    def finish(areas: Areas) -> Value:
        message = "No positive class found in y_true, so precision has no recall to be at."
        return _rate(areas, areas.fields[POSITIVE] <= 0, message)

    wanted = Wanted(precision=True, operating_point=("precision", point))
    return Formula(finish, Ranking(wanted, pos_label))


@catalogued("scores", "higher", _sensitivity, OF_BOTH_CLASSES)
def sensitivity_at_specificity(
    y_true: Data,
    y_score: Data,
    specificity: float,
    *,
    pos_label: Label = 1,
    sample_weight: Data | None = None,
) -> float:
    """The highest sensitivity of any threshold whose specificity is at least the target.

    Tied scores move together, and nothing is interpolated between thresholds.

    Args:
        y_true: The true labels, of two classes.
        y_score: A score for each row, higher for the positive class.
        specificity: The least share of negatives to clear, from 0 to 1.
        pos_label: The positive class.
        sample_weight: A weight for each row.

    Returns:
        The share of positives found, which is 0 if only a threshold above all scores is specific
        enough. With one class it is NaN, with a warning.

    Raises:
        ValueError: For a bad value or option, or more than two classes.

    Examples:
        >>> sensitivity_at_specificity([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9], 0.9)
        0.5
    """
    return _sensitivity(specificity, pos_label).of(y_true, y_score, sample_weight)


@catalogued("scores", "higher", _precision, OF_POSITIVES)
def precision_at_recall(
    y_true: Data,
    y_score: Data,
    recall: float,
    *,
    pos_label: Label = 1,
    sample_weight: Data | None = None,
) -> float:
    """The highest precision of any threshold whose recall is at least the target.

    Tied scores move together, and nothing is interpolated between thresholds.

    Args:
        y_true: The true labels, of two classes.
        y_score: A score for each row, higher for the positive class.
        recall: The least share of positives to find, from 0 to 1.
        pos_label: The positive class.
        sample_weight: A weight for each row.

    Returns:
        The precision. Without positives it is NaN, with a warning.

    Raises:
        ValueError: For a bad value or option, or more than two classes.

    Examples:
        >>> precision_at_recall([0, 1, 0, 0, 1], [0.1, 0.2, 0.4, 0.6, 0.9], 0.8)
        0.5
    """
    return _precision(recall, pos_label).of(y_true, y_score, sample_weight)
