"""Tables of true against predicted labels."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._errors import collected_notes, warn
from .._inputs.forms import Coded
from .._inputs.labels import label_list, positions, targets
from .._inputs.numbers import sample_weights
from .._options import bad_option, check_choice, check_flag, check_label, is_nan
from .._statistics.counts import (
    ACTUAL,
    HITS,
    PREDICTED,
    TRUE_ROWS,
    Counting,
    LabelCounts,
    read_counts,
    row_counts,
)
from .._statistics.requests import StandIn, summarise
from .._types import Array, ArrayLike
from ._arithmetic import anywhere, as_integers, choose, near_one, plain, ratio, remainder
from ._traits import catalogued
from .precision_recall import PER_LABEL, as_counted, binary_totals, by_row, chosen

__all__ = [
    "class_likelihood_ratios", "confusion_counts", "confusion_matrix",
    "multilabel_confusion_matrix",
]  # fmt: skip

PAIRS = Counting(pairs=True)
# A table of pairs of this many labels is too small to be worth avoiding.
_FEW_LABELS = 512


class ConfusionCounts(NamedTuple):
    """True and false positives and negatives: ints, or floats if rows have weights."""

    tp: float
    fp: float
    fn: float
    tn: float

    @property
    def tpr(self) -> float:
        """The true-positive rate, or recall. NaN without positives."""
        return self.tp / (self.tp + self.fn) if self.tp + self.fn else math.nan

    @property
    def fpr(self) -> float:
        """The false-positive rate. NaN without negatives."""
        return self.fp / (self.fp + self.tn) if self.fp + self.tn else math.nan


def counts_from(
    tp: float, fp: float, positives: float, negatives: float, weighted: bool
) -> ConfusionCounts:
    cells = (tp, fp, remainder(positives, tp), remainder(negatives, fp))
    return ConfusionCounts(*map(float if weighted else int, cells))


def confusion_counts(
    y_true: ArrayLike, y_pred: ArrayLike, *, pos_label: Any = 1, sample_weight: ArrayLike = None
) -> ConfusionCounts:
    """The four counts of a binary problem, with the rates `tpr` and `fpr`.

    >>> counts = confusion_counts([1, 1, 0, 0], [1, 0, 0, 0])
    >>> counts, counts.tpr
    (ConfusionCounts(tp=1, fp=0, fn=1, tn=2), 0.5)
    """
    check_label("pos_label", pos_label, optional=False)
    counts = summarise(read_counts, PER_LABEL, y_true, y_pred, sample_weight)
    _require_binary(counts, "confusion_counts")
    tp, positives, *_ = binary_totals(counts, pos_label)
    others = [place for place, label in enumerate(counts.labels) if label != pos_label]
    tn, negatives, *_ = counts.of_label(others[0]) if others else (0, 0)
    cells = (tp, negatives - tn, positives - tp, tn)
    return ConfusionCounts(*map(int if sample_weight is None else float, cells))


def _require_binary(counts: LabelCounts, function: str) -> None:
    if counts.width or len(counts.labels) > 2:
        kind = "multilabel-indicator" if counts.width else "multiclass"
        raise ValueError(
            f"{function} only supports binary classification problems, got targets of type: {kind}"
        )


def others_as_one(y_true: Any, y_pred: Any, labels: Any) -> tuple[Any, Any]:
    """Where many classes are outside `labels`, merges them, so their pairs need no table."""
    if labels is None or type(y_true) is StandIn:
        return y_true, y_pred
    truth, prediction = targets(y_true, "y_true"), targets(y_pred, "y_pred")
    if len(truth) < _FEW_LABELS or truth.ndim != 1:
        return truth, prediction
    kept = list(dict.fromkeys(label_list(labels)))
    others = set(read_counts(truth, prediction, None, None, PER_LABEL).labels).difference(kept)
    if len(others) < _FEW_LABELS:
        return truth, prediction

    def merged(side: Any, name: str) -> Coded:
        places = np.asarray(positions(side, kept, name), np.intp)
        return Coded(np.minimum(places, len(kept)), [*kept, min(others)])

    return merged(truth, "y_true"), merged(prediction, "y_pred")


def pairs_among(
    counts: LabelCounts, labels: Any, absent: str = "At least one label specified must be in y_true"
) -> LabelCounts:
    """The counts for `labels`, if given. Rows with any other label are left out of the pairs."""
    if labels is not None:
        labels = label_list(labels)
        if not labels:
            raise ValueError("'labels' should contain at least one label.")
        if len(set(labels)) < len(labels):
            raise ValueError("Parameter 'labels' must be unique.")
        if (
            not set(labels) & set(counts.labels)
            or not (counts := counts.over(labels)).table[TRUE_ROWS].any()
        ):
            raise ValueError(absent)
    warn_of_single_label(counts)
    return counts


def warn_of_single_label(counts: LabelCounts) -> None:
    if len(counts.labels) == 1:
        warn(
            "A single label was found in 'y_true' and 'y_pred'. For the confusion matrix to have "
            "the correct shape, use the 'labels' parameter to pass all known labels.",
            UserWarning,
        )


@catalogued("labels", "neither")
def confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    sample_weight: ArrayLike = None,
    normalize: str | None = None,
) -> Array:
    """Entry [i, j] counts the rows with true label i and predicted label j.

    Labels are in sorted order, or in that of `labels`. `normalize` divides by the sums over
    "true" labels (rows), "pred" labels (columns) or "all".

    >>> confusion_matrix(["a", "b", "b"], ["a", "a", "b"])
    array([[1, 0],
           [1, 1]])
    """
    check_choice("normalize", normalize, ("true", "pred", "all", None))
    y_true, y_pred = others_as_one(y_true, y_pred, labels)
    weights = None if sample_weight is None else sample_weights(sample_weight)
    matrix: Any = pairs_among(summarise(read_counts, PAIRS, y_true, y_pred, weights), labels).pairs
    if normalize is not None:
        axes = {"true": 1, "pred": 0, "all": (0, 1)}[normalize]
        return ratio(matrix, matrix.sum(axis=axes, keepdims=True), 0.0)
    return matrix if weights is None or weights.dtype.kind == "f" else as_integers(matrix)


def multilabel_confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    labels: ArrayLike = None,
    samplewise: bool = False,
) -> Array:
    """One matrix [[tn, fp], [fn, tp]] for each label against the rest, or for each row.

    >>> multilabel_confusion_matrix([[1, 0], [1, 1]], [[1, 1], [0, 1]])[0]
    array([[0, 0],
           [1, 1]])
    """
    check_flag("samplewise", samplewise)
    y_true, y_pred = targets(y_true, "y_true"), targets(y_pred, "y_pred")
    counts = summarise(read_counts, PER_LABEL, y_true, y_pred, sample_weight)
    picked = chosen(counts, labels)
    if not samplewise:
        total, (hits, actual, predicted) = counts.weight, picked.table[[HITS, ACTUAL, PREDICTED]]
    elif counts.width:
        weights = 1 if sample_weight is None else np.asarray(sample_weights(sample_weight))
        total = np.multiply(weights, len(picked.labels), dtype=np.float64)
        hits, actual, predicted = np.multiply(
            row_counts(y_true, y_pred, by_row(labels)), weights, dtype=np.float64
        )
    else:
        raise ValueError(
            "Samplewise metrics are not available outside of multilabel classification."
        )
    wrong = predicted - hits
    cells = np.array([remainder(total, actual + wrong), wrong, actual - hits, hits])
    cells = cells.T.reshape(-1, 2, 2)
    if samplewise and np.asarray(weights).dtype.kind != "f":
        return as_integers(cells)
    return as_counted(cells, counts, sample_weight)


def _substitutes(value: Any) -> tuple[float, float]:
    if not isinstance(value, dict):
        if not (is_nan(value) or (np.isscalar(value) and value == 1)):
            raise bad_option("replace_undefined_by", "1.0, numpy.nan or a dict", value)
        return float(value), float(value)
    positive, negative = value.get("LR+"), value.get("LR-")
    if (
        isinstance(positive, int | float)
        and isinstance(negative, int | float)
        and not (positive < 1 or negative < 0 or negative > 1)
    ):
        return float(positive), float(negative)
    raise ValueError(
        "The dictionary passed as `replace_undefined_by` needs to be in the form {'LR+': a value "
        f"from 1 to inf, 'LR-': a value from 0 to 1}}, where either may be NaN; got {value}."
    )


def class_likelihood_ratios(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    sample_weight: ArrayLike = None,
    replace_undefined_by: float | dict[str, float] = np.nan,
) -> tuple[float, float]:
    """By how much a positive and a negative prediction multiply the odds of being positive.

    They are tpr / fpr and (1 - tpr) / (1 - fpr). `labels` is [negative, positive]. A ratio that
    divides by zero warns and becomes `replace_undefined_by`: NaN, 1.0 or {"LR+": a, "LR-": b}.

    >>> class_likelihood_ratios([1, 1, 0, 0, 0, 0], [1, 1, 1, 0, 0, 0])
    (4.0, 0.0)
    """
    substitutes = _substitutes(replace_undefined_by)
    counts = summarise(read_counts, PER_LABEL, y_true, y_pred, sample_weight)
    _require_binary(counts, "class_likelihood_ratios")
    counts = pairs_among(counts, labels)
    if len(counts.labels) != 2:
        raise ValueError(
            f"class_likelihood_ratios needs two labels, but has {counts.labels}. Pass "
            "labels=[negative, positive]."
        )
    (tn, negatives, *_), (tp, positives, *_) = counts.of_label(0), counts.of_label(1)
    tn, negatives = near_one(negatives, tn, negatives)
    tp, positives = near_one(positives, tp, positives)
    fp = negatives - tn
    advice = "set to `np.nan`. Use the `replace_undefined_by` param to control this behavior."
    if anywhere(positives * fp * tn == 0):
        both = "`positive_likelihood_ratio` and `negative_likelihood_ratio` are both"
        warn(
            f"No samples of the positive class are present in `y_true`. {both} {advice}",
            where=positives == 0,
        )
        warn(
            "No samples were predicted for the positive class and `positive_likelihood_ratio` is "
            f"{advice}",
            where=(fp == 0) & (tp == 0),
        )
        warn(
            f"`positive_likelihood_ratio` is ill-defined and {advice}", where=(fp == 0) & (tp != 0)
        )
        warn(f"`negative_likelihood_ratio` is ill-defined and {advice}", where=tn == 0)
    positive = choose(fp == 0, substitutes[0], ratio(tp * negatives, fp * positives))
    negative = choose(tn == 0, substitutes[1], ratio((positives - tp) * negatives, tn * positives))
    return plain(positive), plain(negative)


def _likelihood_ratio(side: int, *arguments: Any, **options: Any) -> float:
    """One of `class_likelihood_ratios`, without the warnings that are only about the other."""
    own, other = ("`positive_likelihood", "`negative_likelihood")[:: 1 - 2 * side]
    with collected_notes() as notes:
        ratios = class_likelihood_ratios(*arguments, **options)
    for where, text in notes:
        if own in text or other not in text:
            warn(text, where=where)
    return ratios[side]


@catalogued("labels", "higher")
def positive_likelihood_ratio(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    sample_weight: ArrayLike = None,
    replace_undefined_by: Any = math.nan,
) -> float:
    """The first of `class_likelihood_ratios`."""
    options = {"labels": labels, "replace_undefined_by": replace_undefined_by}
    return _likelihood_ratio(0, y_true, y_pred, sample_weight=sample_weight, **options)


@catalogued("labels", "lower")
def negative_likelihood_ratio(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    sample_weight: ArrayLike = None,
    replace_undefined_by: Any = math.nan,
) -> float:
    """The second of `class_likelihood_ratios`."""
    options = {"labels": labels, "replace_undefined_by": replace_undefined_by}
    return _likelihood_ratio(1, y_true, y_pred, sample_weight=sample_weight, **options)
