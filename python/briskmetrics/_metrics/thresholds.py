"""Choosing where to cut scores. A row is predicted positive when its score >= the threshold."""

import math
from collections.abc import Callable, Hashable
from functools import partial
from typing import NamedTuple

import numpy as np

from .. import _core
from .._errors import public, warn
from .._inputs.forms import Numbers
from .._inputs.labels import Labels, distinct, factorize, label_vector
from .._inputs.numbers import check_rows, check_values, explain, sample_weights, vector, weightless
from .._inputs.positive import GREATER, not_a_label
from .._options import bad_option, check_choice, check_label
from .._statistics.arithmetic import choose, plain, ratio
from .._statistics.best_cut import BestCut, Cut
from .._statistics.counts import LabelCounts
from .._statistics.terms import SCORED
from .._types import Array, Data, Label, Value
from .confusion import ConfusionCounts, counts_from
from .curves import confusion_matrix_at_thresholds, sweep
from .formula import DEFINITIONS, Formula, Function, catalogued, formula_of

__all__ = ["best_threshold", "metric_at_thresholds", "qwk_thresholds"]

CRITERIA = ("top_left", "youden", "f1", "mcc")
_MAX_RATINGS = 1000


@public
class BestThreshold(NamedTuple):
    """A threshold, and the counts when scores at or above it are predicted positive.

    Attributes:
        threshold: The lowest score that is predicted positive.
        counts: The four counts there.
    """

    threshold: float
    counts: ConfusionCounts

    @property
    def tp(self) -> float:
        """The true positives."""
        return self.counts.tp

    @property
    def fp(self) -> float:
        """The false positives."""
        return self.counts.fp

    @property
    def fn(self) -> float:
        """The false negatives."""
        return self.counts.fn

    @property
    def tn(self) -> float:
        """The true negatives."""
        return self.counts.tn

    @property
    def tpr(self) -> float:
        """The true-positive rate."""
        return self.counts.tpr

    @property
    def fpr(self) -> float:
        """The false-positive rate."""
        return self.counts.fpr


def best_threshold(
    y_true: Data,
    y_score: Data,
    *,
    criterion: str = "top_left",
    pos_label: Label | None = None,
    sample_weight: Data | None = None,
) -> BestThreshold:
    """The best score to cut at. Of equally good scores, the highest.

    Args:
        y_true: The true labels.
        y_score: A score for each row. At or above a threshold, it predicts the positive class.
        criterion: "top_left" for the ROC point nearest (0, 1), or the highest "youden" (tpr - fpr),
            "f1" or "mcc".
        pos_label: The positive class. By default, the greater label.
        sample_weight: A weight for each row.

    Returns:
        The threshold, with the counts and rates there.

    Raises:
        ValueError: For a bad value or option, or if only one class is present.

    Examples:
        >>> best_threshold([0, 0, 1, 1], [0.1, 0.3, 0.4, 0.9])
        BestThreshold(threshold=0.4, counts=ConfusionCounts(tp=2, fp=0, fn=0, tn=2))
    """
    check_choice("criterion", criterion, CRITERIA)
    check_label("pos_label", pos_label)
    (threshold, (tp, fp, positives, negatives)), classes, _ = sweep(
        lambda scored: _core.best_threshold(scored, criterion),
        y_true,
        y_score,
        sample_weight,
        GREATER if pos_label is None else pos_label,
    )
    if pos_label is not None and pos_label not in classes and len(classes) > 1:
        raise not_a_label(pos_label, classes)
    if positives <= 0 or negatives <= 0:
        raise ValueError("Only one class is present in y_true, so no threshold is best.")
    return BestThreshold(
        threshold.item(), counts_from(tp, fp, positives, negatives, sample_weight is not None)
    )


class _AtBestThreshold(Formula):
    """A field of `BestThreshold` as a metric, so that it can be had by model and by group."""

    # The rates are measured on the rows that chose the threshold.
    has_interval = False

    def __init__(self, field: str, criterion: str, pos_label: Label | None) -> None:
        check_choice("criterion", criterion, CRITERIA)
        check_label("pos_label", pos_label)
        self.field, self.finish = field, self._value
        self.statistics = (BestCut(criterion, GREATER if pos_label is None else pos_label),)

    def _value(self, cut: Cut) -> Value:
        undefined = (cut.positives <= 0) | (cut.negatives <= 0)
        warn("Only one class is present in y_true, so no threshold is best.", where=undefined)
        rates = {"tpr": ratio(cut.tp, cut.positives), "fpr": ratio(cut.fp, cut.negatives)}
        return plain(choose(undefined, math.nan, rates.get(self.field, cut.threshold)))

    def remark(self, model: str, *summaries: Cut) -> str | None:
        """The threshold in full, which a table rounds."""
        threshold, tp, fp, positives, negatives = summaries[0]
        if self.field != "threshold" or min(positives, negatives) <= 0:
            return None
        counts = counts_from(tp, fp, positives, negatives, True)._asdict()
        listed = ", ".join(f"{name} {count:.12g}" for name, count in counts.items())
        return f"Predict positive when {model} >= {threshold!r}: {listed}."


def _at_best_threshold(name: str, field: str) -> Function:
    def function(
        y_true: Data,
        y_score: Data,
        *,
        criterion: str = "top_left",
        pos_label: Label | None = None,
        sample_weight: Data | None = None,
    ) -> float:
        return _AtBestThreshold(field, criterion, pos_label).of(y_true, y_score, sample_weight)

    function.__name__ = name
    return catalogued("scores", "neither", partial(_AtBestThreshold, field))(function)


_at_best_threshold("best_threshold", "threshold")
_at_best_threshold("tpr_at_threshold", "tpr")
_at_best_threshold("fpr_at_threshold", "fpr")


def metric_at_thresholds(
    y_true: Data,
    y_score: Data,
    metric_func: Callable[..., object],
    *,
    sample_weight: Data | None = None,
    metric_params: dict[str, object] | None = None,
) -> tuple[Array, Array]:
    """A metric of labels at every threshold.

    Our own metrics are computed for all thresholds at once, in O(n log n), if the labels are 0 and
    1. Any other function is called once for each threshold.

    Args:
        y_true: The true labels.
        y_score: A score for each row. At or above a threshold, it predicts the positive class.
        metric_func: A function of `y_true` and of predictions that are 0 or 1.
        sample_weight: A weight for each row, which the function is given too.
        metric_params: More keyword arguments for the function.

    Returns:
        The function's values, and the distinct scores from the highest down.

    Raises:
        ValueError: For a bad value or option. The function's own errors pass through.

    Examples:
        >>> from briskmetrics import accuracy_score
        >>> metric_at_thresholds([0, 1], [0.25, 0.75], accuracy_score)
        (array([1. , 0.5]), array([0.75, 0.25]))
    """
    if not callable(metric_func):
        raise bad_option("metric_func", "a callable", metric_func)
    if not isinstance(metric_params, dict | None):
        raise bad_option("metric_params", "a dict or None", metric_params)
    truth, scores = label_vector(y_true, "y_true"), vector(y_score, "y_score")
    options = dict(metric_params or {})
    if (
        at_once := _at_all_thresholds(truth, scores, sample_weight, metric_func, options)
    ) is not None:
        return at_once
    thresholds = confusion_matrix_at_thresholds(
        np.zeros(len(truth), bool), scores, sample_weight=sample_weight
    )[-1]
    scores = np.asarray(scores)
    order = np.argsort(scores[::-1], kind="stable")
    order = len(order) - 1 - order[::-1]
    if sample_weight is not None:
        weights = np.asarray(sample_weights(sample_weight), np.float64)
        order = order[weights[order] != 0]
        options["sample_weight"] = weights[order]
    labels, scores = np.asarray(truth)[order], scores[order]
    values = [
        metric_func(labels, (scores >= cut).astype(np.int32), **options) for cut in thresholds
    ]
    return np.asarray(values), thresholds


def _at_all_thresholds(
    truth: Labels,
    scores: Numbers,
    sample_weight: Data | None,
    function: Callable[..., object],
    options: dict[str, object],
) -> tuple[Array, Array] | None:
    """Runs one of our scalar label metrics with a slot for each threshold, if it is one."""
    definition = DEFINITIONS.get(function) if isinstance(function, Hashable) else None
    ours = definition and definition.takes == "labels" and definition.better != "neither"
    ours = ours and options.get("average", "") is not None
    if not ours or not len(truth) or distinct(truth, "y_true") != [0, 1]:
        return None
    tn, fp, fn, tp, thresholds = confusion_matrix_at_thresholds(
        truth, scores, sample_weight=sample_weight
    )
    if tp[-1] <= 0 or fp[-1] <= 0:
        return None
    table = np.ones((5, 2, len(tp)))
    table[:3] = [[tn, tp], [tn + fp, fn + tp], [tn + fn, fp + tp]]
    counts = LabelCounts([0, 1], table, np.array([[tn, fp], [fn, tp]]))
    return formula_of(function, options).finish(counts), thresholds


def qwk_thresholds(y_true: Data, y_score: Data, *, sample_weight: Data | None = None) -> Array:
    """The cuts on a continuous prediction that maximise `quadratic_weighted_kappa`, exactly.

    A score at or above a cut gets the higher rating: `np.unique(y_true)[np.digitize(score, cuts)]`.

    Args:
        y_true: The true ratings, which are numbers.
        y_score: The continuous predictions.
        sample_weight: A weight for each row, of 0 or more.

    Returns:
        A cut between each two neighbouring ratings, in rising order, midway between distinct
        scores. A rating that is best never predicted gets two equal cuts, or an infinite one if it
        is the lowest or the highest.

    Raises:
        ValueError: For a bad value, or unless there are 2 to 1,000 distinct ratings.

    Examples:
        >>> qwk_thresholds([1, 1, 2, 3], [0.0, 1.0, 2.0, 4.0])
        array([1.5, 3. ])
    """
    truth, scores = vector(y_true, "y_true"), vector(y_score, "y_score")
    weights = None if sample_weight is None else sample_weights(sample_weight)
    check_rows(SCORED, truth, scores, weights)
    check_values(truth, "y_true")
    ratings = sorted(map(float, factorize(truth, "y_true")[1]))
    if not 2 <= len(ratings) <= _MAX_RATINGS:
        raise ValueError(
            f"y_true must have 2 to {_MAX_RATINGS} distinct ratings, but has {len(ratings)}."
        )
    if weights is not None:
        check_values(weights, "sample_weight", "non_negative")
        if not np.any(weights):
            raise weightless(weights)
        if not (counted := np.asarray(weights) != 0).all():
            # A row without weight must not move a cut.
            check_values(scores, "y_score")
            truth, scores, weights = truth[counted], scores[counted], weights[counted]
    try:
        sides, above, blocks = _core.kappa_cuts((None, scores, weights, None), truth, ratings)
    except _core.Fault as fault:
        raise explain(fault, SCORED, truth, scores, weights) from None
    lower, upper = sides.astype(np.float64).reshape(-1, 2).T
    # Between neighbouring floats, the midpoint may round down onto the lower one.
    cuts = np.maximum(lower / 2 + upper / 2, np.nextafter(lower, math.inf))
    return np.select([np.equal(above, 0), np.equal(above, blocks)], [math.inf, -math.inf], cuts)
