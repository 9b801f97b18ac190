"""Whether predicted probabilities come true as often as they claim."""

import numpy as np

from .. import _core
from .._inputs.forms import Numbers
from .._inputs.labels import label_vector
from .._inputs.numbers import check_rows, check_values, sample_weights, vector, weightless
from .._inputs.positive import check_implied_positive, scan_binary
from .._options import check_choice, check_integer, check_label
from .._statistics.arithmetic import plain
from .._statistics.calibration import (
    BINNED,
    POSITIVES,
    PROBABILITY,
    WEIGHT,
    EqualBins,
    as_fields,
    bins_of,
    not_binary,
)
from .._statistics.class_scores import ClassSums
from .._statistics.sums import SUM
from .._types import Array, Data, Label, Value
from .formula import Formula, catalogued, summary_of
from .probability import PROBABILITIES

__all__ = ["calibration_curve", "expected_calibration_error"]

_MAX_BINS = 1 << 20


def _gap(sums: ClassSums) -> Value:
    bins = bins_of(sums.settled(1))
    return plain(abs(bins[POSITIVES] - bins[PROBABILITY]).sum(axis=0) / sums.weight)


def _ece(n_bins: int, pos_label: Label | None) -> Formula:
    check_label("pos_label", pos_label)
    bins = EqualBins(check_integer("n_bins", n_bins, 1, _MAX_BINS), PROBABILITIES)
    return Formula(_gap, bins.given(None, pos_label))


@catalogued("probabilities", "lower", _ece)
def expected_calibration_error(
    y_true: Data,
    y_proba: Data,
    *,
    n_bins: int = 10,
    pos_label: Label | None = None,
    sample_weight: Data | None = None,
) -> float:
    """The gap between mean probability and share of positives, averaged over bins by weight.

    Args:
        y_true: The true labels, of two classes.
        y_proba: The probability of the positive class.
        n_bins: The number of equal parts of [0, 1]. An edge belongs to the bin below it.
        pos_label: The class that the probabilities are of. By default, the greater label.
        sample_weight: A weight for each row.

    Returns:
        The error, from 0 to 1.

    Raises:
        ValueError: For a probability outside [0, 1], another bad value or option, or more than two
            classes.

    Examples:
        >>> expected_calibration_error([0, 0, 1, 1], [0.25, 0.25, 0.75, 0.75])
        0.25
    """
    return _ece(n_bins, pos_label).of(y_true, y_proba, sample_weight)


def curve_of(sums: ClassSums) -> tuple[Array, Array]:
    """The calibration curve of sums without slots."""
    bins = bins_of(sums.settled(1))
    bins = bins[:, bins[WEIGHT] != 0]
    return bins[POSITIVES] / bins[WEIGHT], bins[PROBABILITY] / bins[WEIGHT]


def calibration_curve(
    y_true: Data,
    y_prob: Data,
    *,
    pos_label: Label | None = None,
    n_bins: int = 5,
    strategy: str = "uniform",
    sample_weight: Data | None = None,
) -> tuple[Array, Array]:
    """The points of a reliability diagram.

    Args:
        y_true: The true labels, of two classes.
        y_prob: The probability of the positive class.
        pos_label: The class that the probabilities are of. It is needed unless the labels are 0 and
            1, or -1 and 1.
        n_bins: The number of bins.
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
    check_choice("strategy", strategy, ("uniform", "quantile"))
    check_label("pos_label", pos_label)
    n_bins = check_integer("n_bins", n_bins, 1, _MAX_BINS)
    if strategy == "uniform":
        bins = EqualBins(n_bins, ("y_true", "y_prob")).given(None, pos_label)
        sums = summary_of(bins, y_true, y_prob, sample_weight)
    else:
        sums = _read_quantile_bins(y_true, y_prob, sample_weight, n_bins, pos_label)
    if pos_label is None:
        check_implied_positive(sums.classes)
    return curve_of(sums)


def _quantile_edges(scores: Numbers, weights: Numbers | None, step: float, bins: int) -> Array:
    """The inner percentiles, as if each `step` of weight were a row.

    They are rounded as `np.percentile` rounds them, which decides the bin of a row on an edge.
    """
    values, _, above = _core.curve((None, scores, weights, None), "all", False, False)
    rising, up_to = values[:0:-1].astype(np.float64), above[-1] - above[-2::-1]
    places = np.linspace(0, 1, bins + 1)[1:-1] * 100 / 100 * (above[-1] - step)
    past = places % step
    middles = places - past + np.array([[0.5], [1.5]]) * step
    lower, upper = rising[np.searchsorted(up_to, middles).clip(max=len(rising) - 1)]
    share, gap = past / step, upper - lower
    return np.where(share < 0.5, lower + gap * share, upper - gap * (1 - share))


def _read_quantile_bins(
    y_true: Data, y_prob: Data, sample_weight: Data | None, count: int, pos_label: Label
) -> ClassSums:
    truth, scores = label_vector(y_true, "y_true"), vector(y_prob, "y_prob")
    weights = None if sample_weight is None else sample_weights(sample_weight)
    check_rows(("y_true", "y_prob"), truth, scores, weights)
    check_values(scores, "y_prob", "probability")
    lightest = 1.0
    if weights is not None:
        check_values(weights, "sample_weight", "non_negative")
        if not np.any(weights):
            raise weightless(weights)
        lightest = np.min(weights, where=np.asarray(weights) > 0, initial=1)
    slots = np.searchsorted(_quantile_edges(scores, weights, lightest, count), scores), count
    fields, classes = scan_binary(
        lambda codes, sides: BINNED.kernel(codes, scores, sides, weights, slots, False),
        truth,
        1 if pos_label is None else pos_label,
    )
    if fields is None:
        raise ValueError(not_binary(classes, scores.shape))
    return ClassSums(as_fields(fields, count, False), SUM * 4, classes, 1, pos_label)
