"""Numbers that summarise how well scores rank the positive rows first.

Tied scores share their rank. With one score per row, the greater label is the positive one.
"""

import math
from collections.abc import Callable
from functools import partial

from .._errors import require, warn
from .._inputs.positive import GREATER
from .._options import check_choice, check_flag, check_label, check_real
from .._statistics.arithmetic import anywhere, choose, plain, ratio
from .._statistics.class_rankings import ClassRanking, RocRanking
from .._statistics.group_ranking import TURNS_BACK_MESSAGE, WITH_BOTH_CLASSES, GroupRanking
from .._statistics.ranking import (
    KS,
    PAIRS,
    PARTIAL,
    POSITIVE,
    PRECISION,
    TURNS_BACK,
    WINS,
    Areas,
    Ranking,
    Wanted,
)
from .._statistics.sums import Sums
from .._types import Data, Label, Value
from .formula import Formula, Score, catalogued, remembered
from .precision_recall import declared
from .scales import (
    SHARE,
    Options,
    Scale,
)

__all__ = ["average_precision_score", "gini_score", "group_auc_score", "ks_score", "roc_auc_score"]

_AVERAGES = ("micro", "macro", "samples", "weighted", None)
_WHOLE, _PRECISION, _KS = Wanted(), Wanted(precision=True), Wanted(ks=True)


def _without_excess(share: Value) -> Value:
    """Rounded weights can take a share just past 1. Only negative ones take it further."""
    return choose((share > 1) & (share < 1 + 1e-12), 1.0, share)


def _roc_area(areas: Areas, max_fpr: float | None = None, name: str = "ROC AUC score") -> Value:
    fields = areas.fields
    if type(pairs := fields[PAIRS]) is float and pairs > 0 and not (max_fpr or fields[TURNS_BACK]):
        area = fields[WINS] / pairs
        return area if area <= 1 else _without_excess(area)
    require(not anywhere(fields[TURNS_BACK]), TURNS_BACK_MESSAGE)
    message = f"Only one class is present in y_true. {name} is not defined in that case."
    warn(message, where=areas.slots_of(undefined := pairs <= 0))
    if max_fpr is None:
        return choose(undefined, math.nan, _without_excess(ratio(fields[WINS], pairs)))
    # McClish's rescaling, under which chance is 0.5 and a perfect ranking is 1.
    chance = max_fpr * max_fpr / 2
    area = 0.5 + 0.5 * (fields[PARTIAL] - chance) / (max_fpr - chance)
    return choose(undefined, math.nan, _without_excess(area))


def _roc(
    average: str | None, max_fpr: float | None, multi_class: str, labels: Data | None
) -> Formula:
    check_choice("average", average, _AVERAGES)
    check_choice("multi_class", multi_class, ("raise", "ovr", "ovo"))
    if max_fpr is not None:
        max_fpr = None if check_real("max_fpr", max_fpr, 0, 1, "(]") == 1 else float(max_fpr)
    area = _roc_area if max_fpr is None else partial(_roc_area, max_fpr=max_fpr)
    ranking = RocRanking(Wanted(max_fpr=max_fpr), average, multi_class, declared(labels))
    return Formula(lambda areas: areas.averaged(area), ranking)


_ROC = _roc("macro", None, "raise", None)


OF_BOTH_CLASSES = Scale(0.0, 1.0, lambda areas: areas.class_weights())
OF_POSITIVES = Scale(0.0, 1.0, lambda areas: areas.class_weights()[:1])
_GINI = OF_BOTH_CLASSES._replace(low=-1.0, is_roc_area=True)
_DISTANCE = OF_BOTH_CLASSES._replace(is_distance=True)


def _roc_scale(options: Options) -> Scale:
    return OF_BOTH_CLASSES._replace(is_roc_area=options["max_fpr"] in (None, 1))


@catalogued("scores", "higher", _roc, _roc_scale)
def roc_auc_score(
    y_true: Data,
    y_score: Data,
    *,
    average: str | None = "macro",
    sample_weight: Data | None = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: Data | None = None,
) -> Score:
    """The area under the ROC curve: the chance that a positive row outscores a negative one.

    Tied scores count half.

    Args:
        y_true: The true labels, of which the greater is positive if there are two, or a matrix of 0
            and 1 with a column for each label.
        y_score: A score for each row, or a column of scores for each label. More than two classes
            need a column of probabilities for each class, in sorted order.
        average: How classes or labels combine: "macro" for their mean, "weighted" by their
            positives, "micro" to pool all cells, "samples" for the mean over multilabel rows, or
            None for each one's area.
        sample_weight: A weight for each row.
        max_fpr: Stops at this false-positive rate, and rescales the area so that chance is 0.5.
        multi_class: For more than two classes: "ovr" takes each class against the rest, and "ovo"
            each pair. "raise" refuses them.
        labels: For more than two classes: the class of each column of scores, in sorted order.

    Returns:
        The area, from 0 to 1, or an array with `average=None`. It is NaN, with a warning, if only
        one class is present.

    Raises:
        ValueError: For a bad value or option, or scores whose columns do not match the classes.

    Examples:
        >>> roc_auc_score([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])
        0.75
    """
    is_usual = type(average) is type(multi_class) is str and max_fpr is None and labels is None
    if is_usual and average == "macro" and multi_class == "raise":
        return _ROC.of(y_true, y_score, sample_weight)
    return _roc(average, max_fpr, multi_class, labels).of(y_true, y_score, sample_weight)


def _precision_area(areas: Areas) -> Value:
    fields, absent = areas.fields, "No positive class found in y_true"
    message = f"{absent}, recall is set to one for all thresholds."
    warn(message, UserWarning, areas.slots_of(fields[POSITIVE] == 0), f"{absent}." * areas.is_whole)
    precision = ratio(fields[PRECISION], fields[POSITIVE], 0.0)
    return choose(precision > 1, 1.0, choose(precision < 0, 0.0, precision))


@remembered
def _average_precision(average: str | None, pos_label: Label) -> Formula:
    check_choice("average", average, _AVERAGES)
    check_label("pos_label", pos_label, optional=False)
    ranking = ClassRanking(_PRECISION, pos_label, average)
    return Formula(lambda areas: areas.averaged(_precision_area), ranking)


@catalogued("scores", "higher", _average_precision, OF_POSITIVES)
def average_precision_score(
    y_true: Data,
    y_score: Data,
    *,
    average: str | None = "macro",
    pos_label: Label = 1,
    sample_weight: Data | None = None,
) -> Score:
    """The mean, over positive rows, of the precision at that row's score, without interpolation.

    Args:
        y_true: The true labels, or a matrix of 0 and 1 with a column for each label.
        y_score: A score for each row, or a column of scores for each class or label.
        average: How classes or labels combine, as in `roc_auc_score`.
        pos_label: The positive class, if there are two.
        sample_weight: A weight for each row.

    Returns:
        The average precision, from 0 to 1, or an array with `average=None`. Without positives it is
        0, with a warning.

    Raises:
        ValueError: For a bad value or option, or scores whose columns do not match the classes.

    Examples:
        >>> average_precision_score([0, 1, 0], [0.9, 0.6, 0.1])
        0.5
    """
    return _average_precision(average, pos_label).of(y_true, y_score, sample_weight)


def of_two_classes(
    finish: Callable[[Areas], Value], wanted: Wanted, pos_label: Label | None
) -> Formula:
    check_label("pos_label", pos_label)
    return Formula(finish, Ranking(wanted, GREATER if pos_label is None else pos_label))


def _gini(areas: Areas) -> Value:
    return 2 * _roc_area(areas, name="Gini score") - 1


def _ks(areas: Areas) -> Value:
    return _without_excess(areas.fields[KS]) + 0 * _roc_area(areas, name="KS score")


@catalogued("scores", "higher", partial(of_two_classes, _gini, _WHOLE), _GINI)
def gini_score(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: Label | None = None,
    sample_weight: Data | None = None,
) -> float:
    """The Gini coefficient of a ranking: 2 AUC - 1.

    Args:
        y_true: The true labels, of two classes.
        y_score: A score for each row, which is higher for the positive class.
        pos_label: The positive class. By default, the greater label.
        sample_weight: A weight for each row.

    Returns:
        The coefficient, from -1 to 1, with 0 for chance. It is NaN, with a warning, if only one
        class is present.

    Raises:
        ValueError: For a bad value or option, or more than two classes.

    Examples:
        >>> gini_score([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])
        0.5
    """
    return of_two_classes(_gini, _WHOLE, pos_label).of(y_true, y_score, sample_weight)


@catalogued("scores", "higher", partial(of_two_classes, _ks, _KS), _DISTANCE)
def ks_score(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: Label | None = None,
    sample_weight: Data | None = None,
) -> float:
    """The Kolmogorov-Smirnov distance of the two classes' scores: the largest |tpr - fpr|.

    Args:
        y_true: The true labels, of two classes.
        y_score: A score for each row, which is higher for the positive class.
        pos_label: The positive class. By default, the greater label.
        sample_weight: A weight for each row.

    Returns:
        The distance, from 0 to 1. It is NaN, with a warning, if only one class is present.

    Raises:
        ValueError: For a bad value or option, or more than two classes.

    Examples:
        >>> ks_score([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])
        0.5
    """
    return of_two_classes(_ks, _KS, pos_label).of(y_true, y_score, sample_weight)


class _GroupMean(Formula):
    def counted(self, *summaries: Sums) -> Value:
        return summaries[0].sum(WITH_BOTH_CLASSES)


def _group_auc(average: str, return_share: bool = False) -> Formula:
    check_choice("average", average, ("rows", "uniform", "positives"))
    check_flag("return_share", return_share)

    def finish(sums: Sums) -> Value:
        sizes, used, areas = sums.fields[2:5]
        warn("No group has both classes. Group AUC is not defined in that case.", where=used == 0)
        score = plain(_without_excess(ratio(areas, used)))
        return (score, plain(ratio(used, sizes))) if return_share else score

    return _GroupMean(finish, GroupRanking(average))


@catalogued("scores", "higher", _group_auc, SHARE)
def group_auc_score(
    y_true: Data,
    y_score: Data,
    groups: Data,
    *,
    average: str = "rows",
    sample_weight: Data | None = None,
    return_share: bool = False,
) -> Score:
    """The mean of the ROC AUC within each group, such as each user's impressions.

    Groups with one class are left out.

    Args:
        y_true: The true labels, of two classes. The greater is positive.
        y_score: A score for each row, which is higher for the positive class.
        groups: Each row's group. Rows of a group need not be next to each other.
        average: Whether groups count by their "rows", by their "positives", or are "uniform".
        sample_weight: A weight for each row.
        return_share: Whether to return also the share of all rows, positives or groups that the
            mean rests on.

    Returns:
        The mean, or the pair of the mean and the share. The mean is NaN, with a warning, if no
        group has both classes.

    Raises:
        ValueError: For a bad value or option, or more than two classes.

    Examples:
        >>> users = ["a", "a", "b", "b", "c"]
        >>> group_auc_score([0, 1, 1, 0, 1], [1, 2, 1, 2, 9], users, return_share=True)
        (0.5, 0.8)
    """
    return _group_auc(average, return_share).of(y_true, y_score, sample_weight, groups)
