"""Precision, recall, F-scores and the Jaccard index.

`average` is "binary" for `pos_label` alone, "micro" to pool all labels, "macro" or "weighted" (by
support) for a mean over labels, "samples" for a mean over multilabel rows, or None for one value
per label. `labels` picks and orders the labels. A ratio of 0 / 0 becomes `zero_division`: 0, 1,
NaN (left out of means), or "warn" for 0 with a warning.
"""

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from .._errors import TooManyClasses, warn
from .._inputs.labels import label_list
from .._inputs.positive import Positive, Rule, positive_among
from .._options import bad_option, check_choice, check_label, check_real, is_nan
from .._statistics.arithmetic import anywhere, as_integers, plain, ratio, weighted_mean
from .._statistics.counts import (
    ACTUAL,
    HITS,
    PER_LABEL,
    PREDICTED,
    LabelCounts,
    RowCounts,
    check_columns,
)
from .._types import Array, Data, Label, Value
from .formula import Formula, Score, catalogued, remembered, summary_of
from .scales import (
    SHARE,
    Options,
    Scale,
)

__all__ = [
    "f1_score", "fbeta_score", "jaccard_score", "precision_recall_fscore_support",
    "precision_score", "recall_score",
]  # fmt: skip

_AVERAGES = ("binary", "micro", "macro", "samples", "weighted", None)
type ZeroDivision = str | float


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
        zero_division: ZeroDivision,
        warns: bool = True,
    ) -> Score:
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
        cause = (
            f"{'due to' if single else f'in {along}s with'} no {lacking} {across}s. "
            "Use `zero_division` parameter to control this behavior."
        )
        is_whole = self.average in ("binary", "micro")
        warn(
            f"{name} is ill-defined and being set to 0.0 {cause}",
            where=empty,
            undefined=f"{name} is ill-defined {cause}" if is_whole else None,
        )

    def precision(self, zero_division: ZeroDivision, warns: bool = True) -> Score:
        return self.score(self.hits, self.predicted, "Precision", "predicted", zero_division, warns)

    def recall(self, zero_division: ZeroDivision, warns: bool = True) -> Score:
        return self.score(self.hits, self.actual, "Recall", "true", zero_division, warns)

    def jaccard(self, zero_division: ZeroDivision) -> Score:
        union = self.actual + self.predicted - self.hits
        return self.score(self.hits, union, "Jaccard", "true or predicted", zero_division)

    def f_score(self, zero_division: ZeroDivision, beta: float = 1.0, warns: bool = True) -> Score:
        squared = beta * beta
        if squared == 0 or squared == math.inf:
            return (self.recall if squared else self.precision)(zero_division, False)
        bottom = squared * self.actual + self.predicted
        return self.score(
            (1 + squared) * self.hits, bottom, "F-score", "true nor predicted", zero_division, warns
        )


def check_zero_division(value: object) -> None:
    valid = (
        value == "warn"
        if isinstance(value, str)
        else np.isscalar(value) and (value in (0, 1) or is_nan(value))
    )
    if not valid:
        raise bad_option("zero_division", "a float among {0.0, 1.0}, numpy.nan or 'warn'", value)


def declared(labels: Data | None) -> tuple[Label, ...] | None:
    """The option `labels`, as a statistic's key holds it."""
    return None if labels is None else tuple(label_list(labels))


def chosen(counts: LabelCounts, labels: Sequence[Label] | None) -> LabelCounts:
    if labels is not None and counts.width:
        check_columns(labels, counts.width)
    return counts if labels is None else counts.over(list(labels))


def binary_totals(counts: LabelCounts, positive: Positive) -> Value:
    """The fields of the positive label."""
    labels = counts.classes
    if counts.width or len(labels) > 2:
        kind = "multilabel-indicator" if counts.width else "multiclass"
        choices = [None, "micro", "macro", "weighted"] + ["samples"] * bool(counts.width)
        raise (ValueError if counts.width else TooManyClasses)(
            f"Target is {kind} but average='binary'. Please choose another average setting, one "
            f"of {choices}."
        )
    if positive in labels or (positive := positive_among(positive, labels)) in labels:
        return counts.of_label(labels.index(positive))
    return [0.0 * field for field in counts.of_label(0)]


def totals_of(counts: LabelCounts, labels: Sequence[Label] | None, average: str | None) -> Totals:
    if average == "samples":
        if not counts.width:
            raise ValueError(
                "Samplewise metrics are not available outside of multilabel classification."
            )
        table = counts.table
        patterns = np.array(counts.classes, np.float64).T.reshape(3, -1, *[1] * (table.ndim - 2))
        return Totals(patterns[0], patterns[1], patterns[2], average, table[0], table[1] > 0)
    counts = chosen(counts, labels)
    if average == "micro":
        return Totals(counts.sum(HITS), counts.sum(ACTUAL), counts.sum(PREDICTED), average)
    table = counts.table
    weights = table[ACTUAL] if average == "weighted" else None
    present = counts.present() if labels is None else None
    return Totals(table[HITS], table[ACTUAL], table[PREDICTED], average, weights, present)


@remembered
def _of_totals(
    score: Callable[[Totals, ZeroDivision], Value],
    labels: Data | None,
    pos_label: Positive,
    average: str | None,
    zero_division: ZeroDivision,
) -> Formula:
    if type(zero_division) is not str or zero_division != "warn":
        check_zero_division(zero_division)
    if type(pos_label) is not int and type(pos_label) is not Rule:
        check_label("pos_label", pos_label)
    if type(average) is str and average == "binary":

        def of_positive(counts: LabelCounts) -> Value:
            fields = binary_totals(counts, pos_label)
            totals = fields[HITS], fields[ACTUAL], fields[PREDICTED], average, None, None
            return score(tuple.__new__(Totals, totals), zero_division)

        return Formula(of_positive, PER_LABEL)
    check_choice("average", average, _AVERAGES)
    listed = declared(labels)

    def averaged(counts: LabelCounts) -> Value:
        if pos_label is not None and pos_label != 1:
            warn(
                f"Note that pos_label (set to {pos_label!r}) is ignored when average != 'binary' "
                f"(got {average!r}). You may use labels=[pos_label] to specify a single positive "
                "class.",
                UserWarning,
            )
        return score(totals_of(counts, listed, average), zero_division)

    return Formula(averaged, RowCounts(listed) if average == "samples" else PER_LABEL)


@remembered
def _f_beta(
    beta: float,
    labels: Data | None,
    pos_label: Positive,
    average: str | None,
    zero_division: ZeroDivision,
) -> Formula:
    score = partial(Totals.f_score, beta=check_real("beta", beta, 0, math.inf))
    return _of_totals(score, labels, pos_label, average, zero_division)


def as_counted(values: Array, counts: LabelCounts, sample_weight: Data | None) -> Array:
    """Weights of labels in scikit-learn's dtype, which shows in a report.

    Those of class labels are integers if unweighted, unless no prediction is right.
    """
    whole = sample_weight is None and (counts.width or anywhere(counts.sum(HITS)))
    return as_integers(values) if whole else values


def _share_of(base: Callable[[Totals], Value], is_proportion: bool, options: Options) -> Scale:
    """The scale of a ratio with this denominator."""
    if (average := options["average"]) == "samples":
        return SHARE
    is_binary = average == "binary"

    def bases(counts: LabelCounts) -> Value:
        if not is_binary:
            return base(totals_of(counts, declared(options["labels"]), average))
        hits, actual, predicted, *_ = binary_totals(counts, options["pos_label"])
        return base(Totals(hits, actual, predicted, average))

    return Scale(0.0, 1.0, bases, not is_binary, is_proportion and is_binary)


_OF_PREDICTED = partial(_share_of, lambda totals: totals.predicted, True)
_OF_ACTUAL = partial(_share_of, lambda totals: totals.actual, True)
OF_EITHER = partial(_share_of, lambda totals: totals.actual + totals.predicted - totals.hits, False)


@catalogued("labels", "higher", partial(_of_totals, Totals.precision), _OF_PREDICTED)
def precision_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data | None = None,
    zero_division: str | float = "warn",
) -> Score:
    """The share of predicted positives that are right: tp / (tp + fp).

    Args:
        y_true: The true labels, or a matrix of 0 and 1 with a column for each label.
        y_pred: The predicted labels, in the same form.
        labels: The classes, or the indices of columns, to score, in order. By default, all that
            occur. It plays no part with `average="binary"`.
        pos_label: The positive class, with `average="binary"`.
        average: "binary" for `pos_label` alone, "micro" to pool all labels, "macro" for their mean,
            "weighted" for their mean by true weight, "samples" for the mean over multilabel rows,
            or None for each label's score.
        sample_weight: A weight for each row.
        zero_division: What 0 / 0 becomes: 0, 1, NaN (left out of averages), or "warn" for 0 with a
            warning.

    Returns:
        The score, from 0 to 1, or an array with `average=None`.

    Raises:
        ValueError: For a bad value or option, or an `average` that does not suit the labels, such
            as "binary" for three classes.

    Examples:
        >>> precision_score([1, 1, 0, 0], [1, 0, 1, 0])
        0.5
    """
    formula = _of_totals(Totals.precision, labels, pos_label, average, zero_division)
    return formula.of(y_true, y_pred, sample_weight)


@catalogued("labels", "higher", partial(_of_totals, Totals.recall), _OF_ACTUAL)
def recall_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data | None = None,
    zero_division: str | float = "warn",
) -> Score:
    """The share of positives that are found: tp / (tp + fn).

    Args:
        y_true: The true labels, or a matrix of 0 and 1 with a column for each label.
        y_pred: The predicted labels, in the same form.
        labels: The classes, or the indices of columns, to score, in order. By default, all that
            occur. It plays no part with `average="binary"`.
        pos_label: The positive class, with `average="binary"`.
        average: "binary" for `pos_label` alone, "micro" to pool all labels, "macro" for their mean,
            "weighted" for their mean by true weight, "samples" for the mean over multilabel rows,
            or None for each label's score.
        sample_weight: A weight for each row.
        zero_division: What 0 / 0 becomes: 0, 1, NaN (left out of averages), or "warn" for 0 with a
            warning.

    Returns:
        The score, from 0 to 1, or an array with `average=None`.

    Raises:
        ValueError: For a bad value or option, or an `average` that does not suit the labels, such
            as "binary" for three classes.

    Examples:
        >>> recall_score(["a", "b", "b"], ["a", "a", "b"], average=None)
        array([1. , 0.5])
    """
    formula = _of_totals(Totals.recall, labels, pos_label, average, zero_division)
    return formula.of(y_true, y_pred, sample_weight)


@catalogued("labels", "higher", partial(_of_totals, Totals.f_score), OF_EITHER)
def f1_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data | None = None,
    zero_division: str | float = "warn",
) -> Score:
    """The harmonic mean of precision and recall: 2 tp / (2 tp + fp + fn).

    Args:
        y_true: The true labels, or a matrix of 0 and 1 with a column for each label.
        y_pred: The predicted labels, in the same form.
        labels: The classes, or the indices of columns, to score, in order. By default, all that
            occur. It plays no part with `average="binary"`.
        pos_label: The positive class, with `average="binary"`.
        average: "binary" for `pos_label` alone, "micro" to pool all labels, "macro" for their mean,
            "weighted" for their mean by true weight, "samples" for the mean over multilabel rows,
            or None for each label's score.
        sample_weight: A weight for each row.
        zero_division: What 0 / 0 becomes: 0, 1, NaN (left out of averages), or "warn" for 0 with a
            warning.

    Returns:
        The score, from 0 to 1, or an array with `average=None`.

    Raises:
        ValueError: For a bad value or option, or an `average` that does not suit the labels, such
            as "binary" for three classes.

    Examples:
        >>> f1_score([1, 1, 1, 0], [1, 0, 0, 0])
        0.5
    """
    formula = _of_totals(Totals.f_score, labels, pos_label, average, zero_division)
    return formula.of(y_true, y_pred, sample_weight)


@catalogued("labels", "higher", _f_beta, OF_EITHER)
def fbeta_score(
    y_true: Data,
    y_pred: Data,
    *,
    beta: float,
    labels: Data | None = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data | None = None,
    zero_division: str | float = "warn",
) -> Score:
    """A harmonic mean of precision and recall in which recall counts `beta` times as much.

    Args:
        y_true: The true labels, or a matrix of 0 and 1 with a column for each label.
        y_pred: The predicted labels, in the same form.
        beta: How many times as much recall counts as precision. 0 gives precision, and infinity
            recall.
        labels: The classes, or the indices of columns, to score, in order. By default, all that
            occur. It plays no part with `average="binary"`.
        pos_label: The positive class, with `average="binary"`.
        average: "binary" for `pos_label` alone, "micro" to pool all labels, "macro" for their mean,
            "weighted" for their mean by true weight, "samples" for the mean over multilabel rows,
            or None for each label's score.
        sample_weight: A weight for each row.
        zero_division: What 0 / 0 becomes: 0, 1, NaN (left out of averages), or "warn" for 0 with a
            warning.

    Returns:
        The score, from 0 to 1, or an array with `average=None`.

    Raises:
        ValueError: For a bad value or option, or an `average` that does not suit the labels, such
            as "binary" for three classes.

    Examples:
        >>> fbeta_score([1, 0, 0, 0], [1, 1, 1, 1], beta=2)
        0.625
    """
    return _f_beta(beta, labels, pos_label, average, zero_division).of(
        y_true, y_pred, sample_weight
    )


@catalogued("labels", "higher", partial(_of_totals, Totals.jaccard), OF_EITHER)
def jaccard_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data | None = None,
    zero_division: str | float = "warn",
) -> Score:
    """The overlap of true and predicted positives over their union: tp / (tp + fp + fn).

    Args:
        y_true: The true labels, or a matrix of 0 and 1 with a column for each label.
        y_pred: The predicted labels, in the same form.
        labels: The classes, or the indices of columns, to score, in order. By default, all that
            occur. It plays no part with `average="binary"`.
        pos_label: The positive class, with `average="binary"`.
        average: "binary" for `pos_label` alone, "micro" to pool all labels, "macro" for their mean,
            "weighted" for their mean by true weight, "samples" for the mean over multilabel rows,
            or None for each label's score.
        sample_weight: A weight for each row.
        zero_division: What 0 / 0 becomes: 0, 1, NaN (left out of averages), or "warn" for 0 with a
            warning.

    Returns:
        The score, from 0 to 1, or an array with `average=None`.

    Raises:
        ValueError: For a bad value or option, or an `average` that does not suit the labels, such
            as "binary" for three classes.

    Examples:
        >>> jaccard_score([1, 1, 0], [1, 0, 0])
        0.5
    """
    formula = _of_totals(Totals.jaccard, labels, pos_label, average, zero_division)
    return formula.of(y_true, y_pred, sample_weight)


def _unscored(totals: Totals, _: ZeroDivision) -> Totals:
    return totals


def precision_recall_fscore_support(
    y_true: Data,
    y_pred: Data,
    *,
    beta: float = 1.0,
    labels: Data | None = None,
    pos_label: Label = 1,
    average: str | None = "warn",
    warn_for: Collection[str] = ("precision", "recall", "f-score"),
    sample_weight: Data | None = None,
    zero_division: str | float = "warn",
) -> tuple[Score, Score, Score, Array | None]:
    """Precision, recall, F-beta and support, from one pass over the rows.

    Args:
        y_true: The true labels, or a matrix of 0 and 1 with a column for each label.
        y_pred: The predicted labels, in the same form.
        beta: How many times as much recall counts as precision. 0 gives precision, and infinity
            recall.
        labels: The classes, or the indices of columns, to score, in order. By default, all that
            occur. It plays no part with `average="binary"`.
        pos_label: The positive class, with `average="binary"`.
        average: "binary" for `pos_label` alone, "micro" to pool all labels, "macro" for their mean,
            "weighted" for their mean by true weight, "samples" for the mean over multilabel rows,
            or None for each label's score. Left out, it is None with a `FutureWarning`, since
            scikit-learn 1.12 will make it "binary".
        warn_for: The scores that may warn of a division by zero.
        sample_weight: A weight for each row.
        zero_division: What 0 / 0 becomes: 0, 1, NaN (left out of averages), or "warn" for 0 with a
            warning.

    Returns:
        Four arrays with an entry for each label, of which the last is its true weight. With an
        `average`, three numbers and None.

    Raises:
        ValueError: For a bad value or option, or an `average` that does not suit the labels, such
            as "binary" for three classes.

    Examples:
        >>> precision_recall_fscore_support([1, 1, 1, 0], [1, 0, 0, 0], average="micro")
        (0.5, 0.5, 0.5, None)
    """
    beta = check_real("beta", beta, 0, math.inf)
    if not isinstance(warn_for, list | tuple | set):
        raise bad_option("warn_for", "a list, a tuple or a set", warn_for)
    if isinstance(average, str) and average == "warn":
        warn(
            "The default value of `average` will change from None to 'binary' in 1.12. That is a "
            "version of scikit-learn, which this function follows. Pass average=None to keep a "
            "score for each label.",
            FutureWarning,
        )
        average = None
    formula = _of_totals(_unscored, labels, pos_label, average, zero_division)
    counts = cast(LabelCounts, summary_of(formula.statistics[0], y_true, y_pred, sample_weight))
    totals = formula.finish(counts)
    return (
        totals.precision(zero_division, "precision" in warn_for),
        totals.recall(zero_division, "recall" in warn_for),
        totals.f_score(zero_division, beta, "f-score" in warn_for),
        as_counted(totals.actual, counts, sample_weight) if average is None else None,
    )
