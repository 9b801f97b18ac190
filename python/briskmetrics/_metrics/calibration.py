"""Whether predicted probabilities come true as often as they claim."""

from typing import Any

import numpy as np

from .. import _core
from .._inputs.labels import label_vector, shown
from .._inputs.numbers import check_rows, check_values, sample_weights, vector, weightless
from .._inputs.positive import GREATER, implied_positive, scan_binary
from .._options import check_choice, check_integer
from .._statistics.class_scores import BINNED, ClassSums, Scoring, binned, read_class_scores
from .._statistics.requests import summarise
from .._statistics.sums import SUM
from .._types import Array, ArrayLike
from ._arithmetic import plain
from ._traits import catalogued
from .probability import PROBABILITIES, positive_class, settled

__all__ = ["calibration_curve", "expected_calibration_error"]

_MAX_BINS = 1 << 20
# Each bin is an output with these fields.
_, _WEIGHT, _POSITIVES, _PROBABILITY = range(4)


def _not_binary(classes: list[Any], shape: tuple[int, ...], given: bool = False) -> str:
    return (
        "Only binary classification is supported, with one probability per row. Provided labels "
        f"{shown(classes)} and shape {shape}."
    )


_IN_BINS = Scoring(BINNED, None, PROBABILITIES, _not_binary)


def _bins(sums: ClassSums) -> Array:
    """[field, bin], then slots if there are any."""
    table = np.asarray(sums.fields[2:])
    return table.reshape(-1, 4, *table.shape[1:]).swapaxes(0, 1)


@catalogued("probabilities", "lower")
def expected_calibration_error(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    n_bins: int = 10,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
) -> float:
    """The gap between mean probability and share of positives, averaged over bins by weight.

    Bins are equal parts of [0, 1]; an edge belongs to the bin below it.

    >>> expected_calibration_error([0, 0, 1, 1], [0.25, 0.25, 0.75, 0.75])
    0.25
    """
    scoring = positive_class(_IN_BINS, pos_label)._replace(
        bins=check_integer("n_bins", n_bins, 1, _MAX_BINS)
    )
    sums = settled(summarise(read_class_scores, scoring, y_true, y_proba, sample_weight), pos_label)
    bins = _bins(sums)
    return plain(abs(bins[_POSITIVES] - bins[_PROBABILITY]).sum(axis=0) / sums.weight)


def curve_of(sums: ClassSums) -> tuple[Array, Array]:
    """The calibration curve of sums without slots."""
    bins = _bins(sums)
    bins = bins[:, bins[_WEIGHT] != 0]
    return bins[_POSITIVES] / bins[_WEIGHT], bins[_PROBABILITY] / bins[_WEIGHT]


def calibration_curve(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    pos_label: Any = None,
    n_bins: int = 5,
    strategy: str = "uniform",
    sample_weight: ArrayLike = None,
) -> tuple[Array, Array]:
    """The share of positives and the mean probability in each bin that has weight.

    Bins have equal width with `strategy="uniform"`, or equal weight with "quantile".

    >>> calibration_curve([0, 1, 1, 1], [0.25, 0.25, 0.75, 0.75], n_bins=2)
    (array([0.5, 1. ]), array([0.25, 0.75]))
    """
    check_choice("strategy", strategy, ("uniform", "quantile"))
    n_bins = check_integer("n_bins", n_bins, 1, _MAX_BINS)
    scoring = positive_class(_IN_BINS, pos_label)._replace(names=("y_true", "y_prob"), bins=n_bins)
    if strategy == "uniform":
        sums = summarise(read_class_scores, scoring, y_true, y_prob, sample_weight)
    else:
        sums = _read_quantile_bins(y_true, y_prob, sample_weight, scoring)
    if pos_label is None:
        implied_positive(sums.classes)
    return curve_of(settled(sums, pos_label))


def _quantile_edges(scores: Any, weights: Any, step: float, bins: int) -> Array:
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
    y_true: Any, y_prob: Any, sample_weight: Any, scoring: Scoring
) -> ClassSums:
    truth, scores = label_vector(y_true, "y_true"), vector(y_prob, "y_prob")
    weights = None if sample_weight is None else sample_weights(sample_weight)
    check_rows(scoring.names, truth, scores, weights)
    check_values(scores, "y_prob", "probability")
    lightest = 1.0
    if weights is not None:
        check_values(weights, "sample_weight", "non_negative")
        if not np.any(weights):
            raise weightless(weights)
        lightest = np.min(weights, where=np.asarray(weights) > 0, initial=1)
    edges = _quantile_edges(scores, weights, lightest, scoring.bins)
    kernel = binned(scores, weights, None, scoring.bins, np.searchsorted(edges, scores))
    fields, classes = scan_binary(
        kernel, truth, 1 if scoring.pos_label is GREATER else scoring.pos_label
    )
    if fields is None:
        raise ValueError(_not_binary(classes, scores.shape))
    return ClassSums(fields, SUM * 4, classes, 1)
