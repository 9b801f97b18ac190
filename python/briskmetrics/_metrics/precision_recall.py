"""Precision, recall, F-scores and the Jaccard index.

`average` is "binary" for `pos_label` alone, "micro" to pool all labels, "macro" or "weighted" (by
support) for a mean over labels, "samples" for a mean over multilabel rows, or None for one value
per label. `labels` picks and orders the labels. A ratio of 0 / 0 becomes `zero_division`: 0, 1,
NaN (left out of means), or "warn" for 0 with a warning.
"""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from .._errors import warn
from .._inputs.labels import label_list
from .._inputs.positive import not_a_label
from .._options import bad_option, check_choice, check_label, check_real, is_nan
from .._statistics.counts import (
    ACTUAL,
    HITS,
    PREDICTED,
    Counting,
    LabelCounts,
    RowPatterns,
    check_columns,
    read_counts,
)
from .._statistics.requests import summarise
from .._types import Array, ArrayLike, Value
from ._arithmetic import anywhere, as_integers, plain, ratio, weighted_mean
from ._traits import catalogued

__all__ = [
    "f1_score", "fbeta_score", "jaccard_score", "precision_recall_fscore_support",
    "precision_score", "recall_score",
]  # fmt: skip

_AVERAGES = ("binary", "micro", "macro", "samples", "weighted", None)
PER_LABEL = Counting()


class Totals(NamedTuple):
    """What the ratios are made of, for each thing that is averaged over."""

    hits: Value
    actual: Value
    predicted: Value
    average: str | None
    # Each entry's weight in the mean, if they are not all alike.
    weights: Value = None
    # Which entries exist in each slot, if not all.
    present: Value = None

    def score(
        self,
        top: Value,
        bottom: Value,
        name: str,
        lacking: str,
        zero_division: Any,
        warns: bool = True,
    ) -> Any:
        """The averaged ratio."""
        if type(bottom) is float and bottom:
            return top / bottom
        if not anywhere(empty := bottom == 0):
            values = top / bottom
        else:
            values = ratio(top, bottom, 0.0 if zero_division == "warn" else float(zero_division))
            if zero_division == "warn" and warns:
                self._warn(name, lacking, empty if self.present is None else empty & self.present)
        if self.average in (None, "binary", "micro"):
            return plain(values)
        if self.weights is None and self.present is None and zero_division == zero_division:
            return plain(np.add.reduce(values) / len(values))
        counted = ~np.isnan(values) if self.present is None else ~np.isnan(values) & self.present
        if self.weights is None:
            return plain(weighted_mean(values, counted))
        weights = self.weights * counted
        return plain(weighted_mean(values, np.where(weights.sum(axis=0) != 0, weights, counted)))

    def _warn(self, name: str, lacking: str, empty: Value) -> None:
        across, along = ("label", "sample") if self.average == "samples" else ("sample", "label")
        single = self.average in ("binary", "micro") or (len(self.hits) == 1 and along == "label")
        cause = "due to" if single else f"in {along}s with"
        warn(
            f"{name} is ill-defined and being set to 0.0 {cause} no {lacking} {across}s. "
            "Use `zero_division` parameter to control this behavior.",
            where=empty,
        )

    def precision(self, zero_division: Any, warns: bool = True) -> Any:
        return self.score(self.hits, self.predicted, "Precision", "predicted", zero_division, warns)

    def recall(self, zero_division: Any, warns: bool = True) -> Any:
        return self.score(self.hits, self.actual, "Recall", "true", zero_division, warns)

    def f_score(self, beta: float, zero_division: Any, warns: bool = True) -> Any:
        squared = beta * beta
        if squared == 0 or squared == math.inf:
            return (self.recall if squared else self.precision)(zero_division, False)
        bottom = squared * self.actual + self.predicted
        return self.score(
            (1 + squared) * self.hits, bottom, "F-score", "true nor predicted", zero_division, warns
        )


def check_zero_division(value: Any) -> None:
    valid = (
        value == "warn"
        if isinstance(value, str)
        else np.isscalar(value) and (value in (0, 1) or is_nan(value))
    )
    if not valid:
        raise bad_option("zero_division", "a float among {0.0, 1.0}, numpy.nan or 'warn'", value)


def chosen(counts: LabelCounts, labels: Any) -> LabelCounts:
    if labels is None:
        return counts
    labels = label_list(labels)
    if counts.width:
        check_columns(labels, counts.width)
    return counts.over(labels)


def binary_totals(counts: LabelCounts, pos_label: Any) -> Any:
    """The fields of the positive label."""
    labels = counts.labels
    if counts.width or len(labels) > 2:
        kind = "multilabel-indicator" if counts.width else "multiclass"
        choices = [None, "micro", "macro", "weighted"] + ["samples"] * bool(counts.width)
        raise ValueError(
            f"Target is {kind} but average='binary'. Please choose another average setting, one "
            f"of {choices}."
        )
    if pos_label in labels:
        return counts.of_label(labels.index(pos_label))
    if len(labels) == 2:
        raise not_a_label(pos_label, labels)
    return [0.0 * field for field in counts.of_label(0)]


def totals_of(counts: Any, labels: Any, average: str | None) -> Totals:
    if type(counts) is RowPatterns:
        return Totals(*counts.counts(), "samples", counts.table[0], counts.table[1] > 0)  # type: ignore[call-arg]
    if average == "samples":
        raise ValueError(
            "Samplewise metrics are not available outside of multilabel classification."
        )
    counts = chosen(counts, labels)
    if average == "micro":
        return Totals(counts.sum(HITS), counts.sum(ACTUAL), counts.sum(PREDICTED), average)
    table = counts.table
    weights = table[ACTUAL] if average == "weighted" else None
    present = counts.present() if labels is None else None
    return Totals(table[HITS], table[ACTUAL], table[PREDICTED], average, weights, present)


def by_row(labels: Any) -> Counting:
    return Counting(by_row=True, columns=None if labels is None else tuple(label_list(labels)))


def _read(
    y_true: Any,
    y_pred: Any,
    labels: Any,
    pos_label: Any,
    average: Any,
    sample_weight: Any,
    zero_division: Any,
) -> tuple[Totals, Any]:
    if type(zero_division) is not str or zero_division != "warn":
        check_zero_division(zero_division)
    if type(pos_label) is not int:
        check_label("pos_label", pos_label)
    if type(average) is str and average == "binary":
        counts = summarise(read_counts, PER_LABEL, y_true, y_pred, sample_weight)
        fields = binary_totals(counts, pos_label)
        return Totals(fields[HITS], fields[ACTUAL], fields[PREDICTED], average), counts
    check_choice("average", average, _AVERAGES)
    counting = by_row(labels) if average == "samples" else PER_LABEL
    counts = summarise(read_counts, counting, y_true, y_pred, sample_weight)
    if pos_label is not None and pos_label != 1:
        warn(
            f"Note that pos_label (set to {pos_label!r}) is ignored when average != 'binary' (got "
            f"{average!r}). You may use labels=[pos_label] to specify a single positive class.",
            UserWarning,
        )
    return totals_of(counts, labels, average), counts


def as_counted(values: Array, counts: LabelCounts, sample_weight: Any) -> Array:
    """Weights of labels in scikit-learn's dtype, which shows in a report.

    Those of class labels are integers if unweighted, unless no prediction is right.
    """
    whole = sample_weight is None and (counts.width or anywhere(counts.sum(HITS)))
    return as_integers(values) if whole else values


@catalogued("labels", "higher")
def precision_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike = None,
    zero_division: str | float = "warn",
) -> Any:
    """The share of predicted positives that are right: tp / (tp + fp).

    >>> precision_score([1, 1, 0, 0], [1, 0, 1, 0])
    0.5
    """
    totals, _ = _read(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return totals.precision(zero_division)


@catalogued("labels", "higher")
def recall_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike = None,
    zero_division: str | float = "warn",
) -> Any:
    """The share of true positives that are found: tp / (tp + fn).

    >>> recall_score(["a", "b", "b"], ["a", "a", "b"], average=None)
    array([1. , 0.5])
    """
    totals, _ = _read(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return totals.recall(zero_division)


@catalogued("labels", "higher")
def f1_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike = None,
    zero_division: str | float = "warn",
) -> Any:
    """The harmonic mean of precision and recall: 2 tp / (2 tp + fp + fn).

    >>> f1_score([1, 1, 1, 0], [1, 0, 0, 0])
    0.5
    """
    totals, _ = _read(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return totals.f_score(1.0, zero_division)


@catalogued("labels", "higher")
def fbeta_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float,
    labels: ArrayLike = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike = None,
    zero_division: str | float = "warn",
) -> Any:
    """A harmonic mean of precision and recall in which recall counts `beta` times as much.

    >>> fbeta_score([1, 0, 0, 0], [1, 1, 1, 1], beta=2)
    0.625
    """
    beta = check_real("beta", beta, 0, math.inf)
    totals, _ = _read(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return totals.f_score(beta, zero_division)


@catalogued("labels", "higher")
def jaccard_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike = None,
    zero_division: str | float = "warn",
) -> Any:
    """The overlap of true and predicted positives over their union: tp / (tp + fp + fn).

    >>> jaccard_score([1, 1, 0], [1, 0, 0])
    0.5
    """
    totals, _ = _read(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    union = totals.actual + totals.predicted - totals.hits
    return totals.score(totals.hits, union, "Jaccard", "true or predicted", zero_division)


def precision_recall_fscore_support(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float = 1.0,
    labels: ArrayLike = None,
    pos_label: Any = 1,
    average: str | None = None,
    warn_for: Collection[str] = ("precision", "recall", "f-score"),
    sample_weight: ArrayLike = None,
    zero_division: str | float = "warn",
) -> tuple[Any, Any, Any, Array | None]:
    """Precision, recall, F-beta and, without an average, the weight of each true label.

    `warn_for` names the scores that may warn about a division by zero.

    >>> precision_recall_fscore_support([1, 1, 1, 0], [1, 0, 0, 0], average="micro")
    (0.5, 0.5, 0.5, None)
    """
    beta = check_real("beta", beta, 0, math.inf)
    if not isinstance(warn_for, list | tuple | set):
        raise bad_option("warn_for", "a list, a tuple or a set", warn_for)
    totals, counts = _read(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return (
        totals.precision(zero_division, "precision" in warn_for),
        totals.recall(zero_division, "recall" in warn_for),
        totals.f_score(beta, zero_division, "f-score" in warn_for),
        as_counted(totals.actual, counts, sample_weight) if average is None else None,
    )
