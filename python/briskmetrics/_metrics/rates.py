"""The rates of a diagnostic test: one cell of the confusion matrix over its row or its column."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from .._errors import warn
from .._inputs.positive import Positive, Rule, not_a_label, positive_among
from .._options import bad_option, check_choice, check_label
from .._statistics.arithmetic import anywhere, plain, ratio, remainder, weighted_mean
from .._statistics.counts import ACTUAL, HITS, PER_LABEL, PREDICTED, Counts, LabelCounts
from .._types import Data, Label, Value
from .formula import Formula, Score, catalogued
from .precision_recall import binary_totals, chosen, declared
from .scales import (
    Options,
    Scale,
)

__all__ = ["fnr", "fpr", "npv", "ppv", "sensitivity", "specificity"]


class Cells(NamedTuple):
    """The weights of true and false positives and negatives, of one class or of each."""

    tp: Value
    fp: Value
    fn: Value
    tn: Value


class Rate(NamedTuple):
    """A part over that part and the rest, which is undefined if no row is `lacking`."""

    name: str
    part_and_rest: Callable[[Cells], tuple[Value, Value]]
    lacking: str


def _cells_of_positive(counts: LabelCounts, positive: Positive) -> Cells:
    tp, positives, *_ = binary_totals(counts, positive)
    label, classes = positive_among(positive, counts.classes), counts.classes
    if isinstance(label, str) != isinstance(classes[0], str):
        # A lone "yes" would otherwise count as negative, since it is not 1.
        raise not_a_label(label, classes)
    others = [place for place, other in enumerate(classes) if other != label]
    tn, negatives, *_ = counts.of_label(others[0]) if others else (0.0 * tp, 0.0 * tp)
    return Cells(tp, negatives - tn, positives - tp, tn)


def _cells_of_each(counts: LabelCounts, total: Value) -> Cells:
    tp, positives, predicted = counts.table[[HITS, ACTUAL, PREDICTED]]
    fp = predicted - tp
    return Cells(tp, fp, positives - tp, remainder(total, positives + fp))


def _of_one(rate: Rate, cells: Cells, substitute: float | None) -> Value:
    part, rest = rate.part_and_rest(cells)
    whole = part + rest
    if substitute is None and anywhere(whole == 0):
        warn(f"{rate.name} is not defined, because no row is {rate.lacking}.", where=whole == 0)
    return plain(ratio(part, whole, math.nan if substitute is None else substitute))


def _of_several(
    rate: Rate,
    counts: LabelCounts,
    labels: Sequence[Label] | None,
    average: str | None,
    substitute: float | None,
) -> Value:
    cells = _cells_of_each(chosen(counts, labels), counts.weight)
    # Whether a class occurs goes by weight, so that a row of weight 0 is as good as no row.
    is_listed = labels is not None or counts.width > 0
    counted = (cells.tp != 0) | (cells.fp != 0) | (cells.fn != 0) | is_listed
    if average == "micro":
        return _of_one(rate, Cells(*((cell * counted).sum(axis=0) for cell in cells)), substitute)
    part, rest = rate.part_and_rest(cells)
    values = ratio(part, part + rest, math.nan if substitute is None else substitute)
    weights = cells.tp + cells.fn if average == "weighted" else counted
    if substitute is None:
        outcome = "is NaN" if average is None else "is left out of the mean"
        message = f"{rate.name} {outcome} for a class for which no row is {rate.lacking}."
        warn(message, where=np.isnan(values) & (weights != 0))
    if average is None:
        return values
    return plain(weighted_mean(values, weights * ~np.isnan(values)))


def rate_formula(
    rate: Rate,
    labels: Data | None,
    pos_label: Positive,
    average: str | None,
    substitute: float | None = None,
    statistic: Counts = PER_LABEL,
) -> Formula:
    """With a `substitute`, 0 / 0 gives that and no warning."""
    check_choice("average", average, ("binary", "micro", "macro", "weighted", None))
    if type(pos_label) is not Rule:
        check_label("pos_label", pos_label, optional=average != "binary")
    if average == "binary":
        if labels is not None:
            raise bad_option("labels", "left out, unless `average` combines classes", labels)
        return Formula(
            lambda counts: _of_one(rate, _cells_of_positive(counts, pos_label), substitute),
            statistic,
        )
    if pos_label not in (None, 1):
        raise bad_option("pos_label", "left out with this `average`: use `labels`", pos_label)
    if (listed := declared(labels)) is not None and not 0 < len(listed) == len(set(listed)):
        raise bad_option("labels", "one or more distinct labels", labels)
    return Formula(lambda counts: _of_several(rate, counts, listed, average, substitute), statistic)


def _scale(rate: Rate, options: Options) -> Scale:
    average, listed = options["average"], declared(options["labels"])

    def bases(counts: LabelCounts) -> Value:
        if average == "binary":
            return sum(rate.part_and_rest(_cells_of_positive(counts, options["pos_label"])))
        wholes = np.add(*rate.part_and_rest(_cells_of_each(chosen(counts, listed), counts.weight)))
        return wholes.sum(axis=0) if average == "micro" else wholes

    return Scale(0.0, 1.0, bases, is_mean=average != "binary", is_proportion=average == "binary")


_SENSITIVITY = Rate("Sensitivity", lambda c: (c.tp, c.fn), "positive")
_SPECIFICITY = Rate("Specificity", lambda c: (c.tn, c.fp), "negative")
_PPV = Rate("PPV", lambda c: (c.tp, c.fp), "predicted positive")
_NPV = Rate("NPV", lambda c: (c.tn, c.fn), "predicted negative")
_FPR = Rate("The false-positive rate", lambda c: (c.fp, c.tn), "negative")
_FNR = Rate("The false-negative rate", lambda c: (c.fn, c.tp), "positive")


@catalogued("labels", "higher", partial(rate_formula, _SENSITIVITY), partial(_scale, _SENSITIVITY))
def sensitivity(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data | None = None,
) -> Score:
    """The share of positives that are found: tp / (tp + fn). Also called recall.

    Args:
        y_true: The true labels.
        y_pred: The predicted labels.
        labels: The classes to average over. By default, those that occur.
        pos_label: The positive class, with `average="binary"`.
        average: "binary", or for each class against the rest "micro", "macro", "weighted" or None.
        sample_weight: A weight for each row.

    Returns:
        The rate, or each class's with `average=None`. Without positives it is NaN,
        with a warning.

    Raises:
        ValueError: For a bad value or option, or more than two classes without an `average`.

    Examples:
        >>> sensitivity([1, 1, 0, 0, 0, 0], [1, 0, 1, 0, 0, 0])
        0.5
    """
    return rate_formula(_SENSITIVITY, labels, pos_label, average).of(y_true, y_pred, sample_weight)


@catalogued("labels", "higher", partial(rate_formula, _SPECIFICITY), partial(_scale, _SPECIFICITY))
def specificity(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data | None = None,
) -> Score:
    """The share of negatives that are cleared: tn / (tn + fp).

    Args:
        y_true: The true labels.
        y_pred: The predicted labels.
        labels: The classes to average over. By default, those that occur.
        pos_label: The positive class, with `average="binary"`.
        average: "binary", or for each class against the rest "micro", "macro", "weighted" or None.
        sample_weight: A weight for each row.

    Returns:
        The rate, or each class's with `average=None`. Without negatives it is NaN,
        with a warning.

    Raises:
        ValueError: For a bad value or option, or more than two classes without an `average`.

    Examples:
        >>> specificity([1, 1, 0, 0, 0, 0], [1, 0, 1, 0, 0, 0])
        0.75
    """
    return rate_formula(_SPECIFICITY, labels, pos_label, average).of(y_true, y_pred, sample_weight)


@catalogued("labels", "higher", partial(rate_formula, _PPV), partial(_scale, _PPV))
def ppv(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data | None = None,
) -> Score:
    """The positive predictive value: tp / (tp + fp). Also called precision.

    Args:
        y_true: The true labels.
        y_pred: The predicted labels.
        labels: The classes to average over. By default, those that occur.
        pos_label: The positive class, with `average="binary"`.
        average: "binary", or for each class against the rest "micro", "macro", "weighted" or None.
        sample_weight: A weight for each row.

    Returns:
        The rate, or each class's with `average=None`. Without predicted positives it is NaN,
        with a warning.

    Raises:
        ValueError: For a bad value or option, or more than two classes without an `average`.

    Examples:
        >>> ppv([1, 1, 0, 0, 0, 0], [1, 0, 1, 0, 0, 0])
        0.5
    """
    return rate_formula(_PPV, labels, pos_label, average).of(y_true, y_pred, sample_weight)


@catalogued("labels", "higher", partial(rate_formula, _NPV), partial(_scale, _NPV))
def npv(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data | None = None,
) -> Score:
    """The negative predictive value: tn / (tn + fn).

    Args:
        y_true: The true labels.
        y_pred: The predicted labels.
        labels: The classes to average over. By default, those that occur.
        pos_label: The positive class, with `average="binary"`.
        average: "binary", or for each class against the rest "micro", "macro", "weighted" or None.
        sample_weight: A weight for each row.

    Returns:
        The rate, or each class's with `average=None`. Without predicted negatives it is NaN,
        with a warning.

    Raises:
        ValueError: For a bad value or option, or more than two classes without an `average`.

    Examples:
        >>> npv([1, 1, 0, 0, 0, 0], [1, 0, 1, 0, 0, 0])
        0.75
    """
    return rate_formula(_NPV, labels, pos_label, average).of(y_true, y_pred, sample_weight)


@catalogued("labels", "lower", partial(rate_formula, _FPR), partial(_scale, _FPR))
def fpr(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data | None = None,
) -> Score:
    """The false-positive rate: fp / (fp + tn), or 1 - specificity.

    Args:
        y_true: The true labels.
        y_pred: The predicted labels.
        labels: The classes to average over. By default, those that occur.
        pos_label: The positive class, with `average="binary"`.
        average: "binary", or for each class against the rest "micro", "macro", "weighted" or None.
        sample_weight: A weight for each row.

    Returns:
        The rate, or each class's with `average=None`. Without negatives it is NaN,
        with a warning.

    Raises:
        ValueError: For a bad value or option, or more than two classes without an `average`.

    Examples:
        >>> fpr([1, 1, 0, 0, 0, 0], [1, 0, 1, 0, 0, 0])
        0.25
    """
    return rate_formula(_FPR, labels, pos_label, average).of(y_true, y_pred, sample_weight)


@catalogued("labels", "lower", partial(rate_formula, _FNR), partial(_scale, _FNR))
def fnr(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data | None = None,
) -> Score:
    """The false-negative rate: fn / (fn + tp), or 1 - sensitivity.

    Args:
        y_true: The true labels.
        y_pred: The predicted labels.
        labels: The classes to average over. By default, those that occur.
        pos_label: The positive class, with `average="binary"`.
        average: "binary", or for each class against the rest "micro", "macro", "weighted" or None.
        sample_weight: A weight for each row.

    Returns:
        The rate, or each class's with `average=None`. Without positives it is NaN,
        with a warning.

    Raises:
        ValueError: For a bad value or option, or more than two classes without an `average`.

    Examples:
        >>> fnr([1, 1, 0, 0, 0, 0], [1, 0, 1, 0, 0, 0])
        0.5
    """
    return rate_formula(_FNR, labels, pos_label, average).of(y_true, y_pred, sample_weight)
