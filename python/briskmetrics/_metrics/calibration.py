"""Whether predicted probabilities come true as often as they claim."""

import math
from typing import Literal

from .._inputs.labels import in_order
from .._inputs.loading import unwrap
from .._inputs.positive import check_implied_positive
from .._options import bad_option, check_choice, check_integer, check_label
from .._statistics.arithmetic import plain
from .._statistics.calibration import POSITIVES, PROBABILITY, WEIGHT, EqualBins, bins_of, not_binary
from .._statistics.class_scores import ClassSums
from .._statistics.protocol import Statistic, Weighed
from .._statistics.quantile_bins import QuantileBins
from .._types import Array, Data, Label, Names, Value
from .formula import Formula, catalogued
from .precision_recall import declared
from .probability import PROBABILITIES
from .scales import SHARE

__all__ = ["calibration_curve", "expected_calibration_error"]

_MAX_BINS = 1 << 20


def _gap(sums: ClassSums) -> Value:
    bins = bins_of(sums.settled(1))
    return plain(abs(bins[POSITIVES] - bins[PROBABILITY]).sum(axis=0) / sums.weight)


def _bins(
    names: Names, n_bins: int, strategy: str, pos_label: Label | None, labels: Data | None = None
) -> Statistic[Weighed]:
    check_choice("strategy", strategy, ("uniform", "quantile"))
    check_label("pos_label", pos_label)
    count, listed = check_integer("n_bins", n_bins, 1, _MAX_BINS), declared(labels)
    if listed is not None and (len(listed) < 2 or list(listed) != in_order(set(listed))):
        raise bad_option("labels", "two or more distinct labels in sorted order", labels)
    if strategy == "quantile":
        return QuantileBins(count, names, listed, pos_label)
    return EqualBins(count, names).given(listed, pos_label)


def _ece(n_bins: int, strategy: str, pos_label: Label | None, labels: Data | None) -> Formula:
    return Formula(_gap, _bins(PROBABILITIES, n_bins, strategy, pos_label, labels))


@catalogued("probabilities", "lower", _ece, SHARE._replace(is_distance=True))
def expected_calibration_error(
    y_true: Data,
    y_proba: Data,
    *,
    n_bins: int = 10,
    strategy: str = "uniform",
    pos_label: Label | None = None,
    labels: Data | None = None,
    sample_weight: Data | None = None,
) -> float:
    """The gap between mean probability and share of positives, averaged over bins by weight.

    With more than two classes, each row counts with the probability of its likeliest class, and is
    positive if that class is the true one.

    Args:
        y_true: The true labels.
        y_proba: The probability of the positive class or, for more than two classes, a column for
            each in sorted order.
        n_bins: The number of bins. An edge belongs to the bin below it.
        strategy: "uniform" for equal parts of [0, 1], or "quantile" for bins of equal weight. Use
            the latter for rare positives, whose probabilities all fall in the first equal part.
        pos_label: The class that the probabilities are of. By default, the greater label.
        labels: All classes in sorted order, if `y_true` lacks some.
        sample_weight: A weight for each row.

    Returns:
        The error, from 0 to 1.

    Raises:
        ValueError: For a probability outside [0, 1], another bad value or option, or columns that
            do not fit the classes.

    Examples:
        >>> expected_calibration_error([0, 0, 1, 1], [0.25, 0.25, 0.75, 0.75])
        0.25
    """
    return _ece(n_bins, strategy, pos_label, labels).of(y_true, y_proba, sample_weight)


def calibration_curve(
    y_true: Data,
    y_prob: Data,
    *,
    pos_label: Label | None = None,
    n_bins: int | Literal["cube_root"] = 5,
    strategy: str = "uniform",
    sample_weight: Data | None = None,
) -> tuple[Array, Array]:
    """The points of a reliability diagram.

    Args:
        y_true: The true labels, of two classes.
        y_prob: The probability of the positive class.
        pos_label: The class that the probabilities are of. It is needed unless the labels are 0 and
            1, or -1 and 1.
        n_bins: The number of bins, or "cube_root" for that of the number of rows, rounded up.
        strategy: "uniform" for bins of equal width, or "quantile" for bins of equal weight.
        sample_weight: A weight for each row.

    Returns:
        The share of positives and the mean probability in each bin that has weight.

    Raises:
        ValueError: For a probability outside [0, 1], another bad value or option, or more than two
            classes.

    Examples:
        >>> calibration_curve([0, 1, 1, 1], [0.25, 0.25, 0.75, 0.75], n_bins=2)
        (array([0.5, 1. ]), array([0.25, 0.75]))
    """

    def finish(sums: ClassSums) -> tuple[Array, Array]:
        if len(sums.classes) > 2:
            raise ValueError(not_binary(sums.classes, (int(sums.rows), len(sums.classes))))
        if pos_label is None:
            check_implied_positive(sums.classes)
        bins = bins_of(sums.settled(1))
        bins = bins[:, bins[WEIGHT] != 0]
        return bins[POSITIVES] / bins[WEIGHT], bins[PROBABILITY] / bins[WEIGHT]

    if isinstance(n_bins, str) and n_bins == "cube_root":
        n_bins = max(1, math.ceil(len(unwrap(y_prob, "y_prob")) ** (1 / 3)))
    bins = _bins(("y_true", "y_prob"), n_bins, strategy, pos_label)
    return Formula(finish, bins).of(y_true, y_prob, sample_weight)
