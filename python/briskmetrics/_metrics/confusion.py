"""Tables of true against predicted labels."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from .._errors import TooFewClasses, TooManyClasses, public, warn
from .._inputs.forms import Coded
from .._inputs.labels import Labels, label_list, positions, targets
from .._inputs.numbers import sample_weights
from .._inputs.positive import Rule
from .._options import bad_option, check_choice, check_flag, check_label, is_nan
from .._statistics.arithmetic import (
    anywhere,
    as_integers,
    choose,
    near_one,
    plain,
    ratio,
    remainder,
)
from .._statistics.counts import (
    ACTUAL,
    HITS,
    PAIRS,
    PER_LABEL,
    PREDICTED,
    TRUE_ROWS,
    LabelCounts,
    row_counts,
)
from .._statistics.protocol import Columns
from .._types import Array, Data, Label, Value
from .formula import Formula, catalogued, remembered, summary_of
from .precision_recall import as_counted, binary_totals, chosen, declared
from .scales import (
    NON_NEGATIVE,
    Scale,
)

__all__ = [
    "class_likelihood_ratios", "confusion_counts", "confusion_matrix",
    "multilabel_confusion_matrix",
]  # fmt: skip

# A table of pairs of this many labels is too small to be worth avoiding.
_FEW_LABELS = 512


@public
class ConfusionCounts(NamedTuple):
    """True and false positives and negatives: ints, or floats if rows have weights.

    Attributes:
        tp: The positives that are predicted positive.
        fp: The negatives that are predicted positive.
        fn: The positives that are predicted negative.
        tn: The negatives that are predicted negative.
    """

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
    y_true: Data, y_pred: Data, *, pos_label: Label = 1, sample_weight: Data | None = None
) -> ConfusionCounts:
    """The four counts of a binary problem.

    Args:
        y_true: The true labels.
        y_pred: The predicted labels.
        pos_label: The positive class.
        sample_weight: A weight for each row.

    Returns:
        `tp`, `fp`, `fn` and `tn`, with the rates `tpr` and `fpr`.

    Raises:
        ValueError: For a bad value, more than two classes, or two of which neither is `pos_label`.

    Examples:
        >>> counts = confusion_counts([1, 1, 0, 0], [1, 0, 0, 0])
        >>> counts, counts.tpr
        (ConfusionCounts(tp=1, fp=0, fn=1, tn=2), 0.5)
    """
    check_label("pos_label", pos_label, optional=False)
    counts = summary_of(PER_LABEL, y_true, y_pred, sample_weight)
    _require_binary(counts, "confusion_counts")
    tp, positives, *_ = binary_totals(counts, pos_label)
    others = [place for place, label in enumerate(counts.classes) if label != pos_label]
    tn, negatives, *_ = counts.of_label(others[0]) if others else (0, 0)
    cells = (tp, negatives - tn, positives - tp, tn)
    return ConfusionCounts(*map(int if sample_weight is None else float, cells))


def _require_binary(counts: LabelCounts, function: str) -> None:
    if counts.width or len(counts.classes) > 2:
        kind = "multilabel-indicator" if counts.width else "multiclass"
        raise (ValueError if counts.width else TooManyClasses)(
            f"{function} only supports binary classification problems, got targets of type: {kind}"
        )


def others_as_one(y_true: Data, y_pred: Data, labels: Data | None) -> tuple[Data, Data]:
    """Where many classes are outside `labels`, merges them, so their pairs need no table."""
    if labels is None:
        return y_true, y_pred
    truth, prediction = targets(y_true, "y_true"), targets(y_pred, "y_pred")
    if len(truth) < _FEW_LABELS or truth.ndim != 1:
        return truth, prediction
    kept = list(dict.fromkeys(label_list(labels)))
    others = set(PER_LABEL.read(Columns(truth, prediction)).classes).difference(kept)
    if len(others) < _FEW_LABELS:
        return truth, prediction

    def merged(side: Labels, name: str) -> Coded:
        places = np.asarray(positions(side, kept, name), np.intp)
        return Coded(np.minimum(places, len(kept)), [*kept, next(iter(others))])

    return merged(truth, "y_true"), merged(prediction, "y_pred")


def pairs_among(
    counts: LabelCounts,
    labels: Sequence[Label] | None,
    absent: str = "At least one label specified must be in y_true",
) -> LabelCounts:
    """The counts for `labels`, if given. Rows with any other label are left out of the pairs."""
    if labels is not None:
        if not labels:
            raise ValueError("'labels' should contain at least one label.")
        if len(set(labels)) < len(labels):
            raise ValueError("Parameter 'labels' must be unique.")
        is_among = set(labels) & set(counts.classes)
        if not is_among or not (counts := counts.over(list(labels))).table[TRUE_ROWS].any():
            raise TooFewClasses(absent)
    warn_of_single_label(counts)
    return counts


def warn_of_single_label(counts: LabelCounts) -> None:
    if len(counts.classes) == 1:
        warn(
            "A single label was found in 'y_true' and 'y_pred'. For the confusion matrix to have "
            "the correct shape, use the 'labels' parameter to pass all known labels.",
            UserWarning,
        )


@remembered
def _confusion(labels: Data | None, normalize: str | None) -> Formula:
    check_choice("normalize", normalize, ("true", "pred", "all", None))
    listed = declared(labels)

    def finish(counts: LabelCounts) -> Value:
        matrix: Value = pairs_among(counts, listed).pairs
        if normalize is None:
            return matrix
        axes = {"true": (1,), "pred": (0,), "all": (0, 1)}[normalize]
        return ratio(matrix, matrix.sum(axis=axes, keepdims=True), 0.0)

    return Formula(finish, PAIRS)


@catalogued(
    "labels", "neither", _confusion, Scale(problem="A confusion matrix is not a single number.")
)
def confusion_matrix(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    sample_weight: Data | None = None,
    normalize: str | None = None,
) -> Array:
    """Counts the rows with each pair of a true and a predicted label.

    Args:
        y_true: The true labels.
        y_pred: The predicted labels.
        labels: The labels to count, in order. Rows with any other are left out. By default, all
            that occur, sorted.
        sample_weight: A weight for each row.
        normalize: Divides by the sum of each "true" label's row, each "pred" label's column, or
            "all".

    Returns:
        A matrix whose entry [i, j] is about true label i and predicted label j.

    Raises:
        ValueError: For a bad value or option, or `labels` of which one repeats or none is in
            `y_true`.
        TooLargeError: If the matrix would take over 4 GiB.

    Examples:
        >>> confusion_matrix(["a", "b", "b"], ["a", "a", "b"])
        array([[1, 0],
               [1, 1]])
    """
    formula = _confusion(labels, normalize)
    weights = None if sample_weight is None else sample_weights(sample_weight)
    if labels is not None:
        y_true, y_pred = others_as_one(y_true, y_pred, labels)
    matrix = formula.of(y_true, y_pred, weights)
    are_whole = weights is not None and weights.dtype.kind != "f" and normalize is None
    return as_integers(matrix) if are_whole else matrix


def multilabel_confusion_matrix(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    labels: Data | None = None,
    samplewise: bool = False,
) -> Array:
    """A binary confusion matrix for each label against the rest, or for each row.

    Args:
        y_true: The true labels, or a matrix of 0 and 1 with a column for each label.
        y_pred: The predicted labels, in the same form.
        sample_weight: A weight for each row.
        labels: The classes, or the indices of columns, to report, in order. By default, all.
        samplewise: Whether to give a matrix for each row of multilabel input instead.

    Returns:
        An array of matrices [[tn, fp], [fn, tp]].

    Raises:
        ValueError: For a bad value or option, or `samplewise` without multilabel input.

    Examples:
        >>> multilabel_confusion_matrix([[1, 0], [1, 1]], [[1, 1], [0, 1]])[0]
        array([[0, 0],
               [1, 1]])
    """
    check_flag("samplewise", samplewise)
    y_true, y_pred = targets(y_true, "y_true"), targets(y_pred, "y_pred")
    counts = summary_of(PER_LABEL, y_true, y_pred, sample_weight)
    picked = chosen(counts, listed := declared(labels))
    if not samplewise:
        total, (hits, actual, predicted) = counts.weight, picked.table[[HITS, ACTUAL, PREDICTED]]
    elif counts.width:
        weights = 1 if sample_weight is None else np.asarray(sample_weights(sample_weight))
        total = np.multiply(weights, len(picked.classes), dtype=np.float64)
        hits, actual, predicted = np.multiply(
            row_counts(y_true, y_pred, listed), weights, dtype=np.float64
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


def _substitutes(value: float | dict[str, float]) -> tuple[float, float]:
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


@remembered
def _likelihood_ratios(
    sides: str,
    labels: Data | None,
    replace_undefined_by: float | dict[str, float],
    pos_label: Rule | None = None,
) -> Formula:
    """`sides` is "+", "-" or both. Without `labels`, a rule may say which class is positive."""
    substitutes, listed = _substitutes(replace_undefined_by), declared(labels)

    def finish(counts: LabelCounts) -> Value:
        _require_binary(counts, "class_likelihood_ratios")
        if len(classes := (counts := pairs_among(counts, listed)).classes) != 2:
            raise TooFewClasses(
                f"class_likelihood_ratios needs two labels, but has {classes}. Pass "
                "labels=[negative, positive]."
            )
        at = classes.index(pos_label.among(classes)) if pos_label and not listed else 1
        (tn, negatives, *_), (tp, positives, *_) = counts.of_label(1 - at), counts.of_label(at)
        tn, negatives = near_one(negatives, tn, negatives)
        tp, positives = near_one(positives, tp, positives)
        fp = negatives - tn
        if anywhere(positives * fp * tn == 0):
            _warn_of_ratios(sides, positives, tp, fp, tn)
        ratios = {
            "+": choose(fp == 0, substitutes[0], ratio(tp * negatives, fp * positives)),
            "-": choose(
                tn == 0, substitutes[1], ratio((positives - tp) * negatives, tn * positives)
            ),
        }
        return plain(ratios[sides]) if sides in ratios else tuple(map(plain, ratios.values()))

    return Formula(finish, PER_LABEL)


def _warn_of_ratios(sides: str, positives: Value, tp: Value, fp: Value, tn: Value) -> None:
    advice = "set to `np.nan`. Use the `replace_undefined_by` param to control this behavior."
    plus, minus = "`positive_likelihood_ratio`", "`negative_likelihood_ratio`"
    absent = "No samples of the positive class are present in `y_true`."
    warn(f"{absent} {plus} and {minus} are both {advice}", where=positives == 0)
    if "+" in sides:
        none = "No samples were predicted for the positive class"
        warn(f"{none} and {plus} is {advice}", where=(fp == 0) & (tp == 0))
        warn(f"{plus} is ill-defined and {advice}", where=(fp == 0) & (tp != 0))
    if "-" in sides:
        warn(f"{minus} is ill-defined and {advice}", where=tn == 0)


def class_likelihood_ratios(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    sample_weight: Data | None = None,
    replace_undefined_by: float | dict[str, float] = np.nan,
) -> tuple[float, float]:
    """By how much a positive and a negative prediction multiply the odds of being positive.

    Args:
        y_true: The true labels.
        y_pred: The predicted labels.
        labels: The classes, as [negative, positive]. By default, the greater is positive.
        sample_weight: A weight for each row.
        replace_undefined_by: What a ratio that divides by zero becomes, with a warning: NaN, 1.0 or
            {"LR+": a, "LR-": b}.

    Returns:
        The positive ratio, tpr / fpr, and the negative ratio, (1 - tpr) / (1 - fpr).

    Raises:
        ValueError: For a bad value or option, or unless there are exactly two classes.

    Examples:
        >>> class_likelihood_ratios([1, 1, 0, 0, 0, 0], [1, 1, 1, 0, 0, 0])
        (4.0, 0.0)
    """
    return _likelihood_ratios("+-", labels, replace_undefined_by).of(y_true, y_pred, sample_weight)


@catalogued("labels", "higher", partial(_likelihood_ratios, "+"), NON_NEGATIVE)
def positive_likelihood_ratio(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    sample_weight: Data | None = None,
    replace_undefined_by: float = math.nan,
) -> float:
    """The first of `class_likelihood_ratios`."""
    return _likelihood_ratios("+", labels, replace_undefined_by).of(y_true, y_pred, sample_weight)


@catalogued("labels", "lower", partial(_likelihood_ratios, "-"), NON_NEGATIVE)
def negative_likelihood_ratio(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    sample_weight: Data | None = None,
    replace_undefined_by: float = math.nan,
) -> float:
    """The second of `class_likelihood_ratios`."""
    return _likelihood_ratios("-", labels, replace_undefined_by).of(y_true, y_pred, sample_weight)
