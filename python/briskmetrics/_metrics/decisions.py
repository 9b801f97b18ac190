"""Metrics of decision values, which need not be probabilities."""

from collections.abc import Sequence

from .._errors import InputError, warn
from .._options import check_cutoff, check_flag
from .._statistics.arithmetic import anywhere
from .._statistics.class_rankings import check_ordered, needs_class_columns
from .._statistics.class_scores import ClassScores, ClassSums
from .._statistics.terms import SCORED, Terms
from .._types import Data, Label, Value
from .formula import Formula, catalogued, remembered
from .precision_recall import declared
from .probability import with_both_classes
from .scales import (
    NON_NEGATIVE,
    hits_scale,
)

__all__ = ["hinge_loss", "top_k_accuracy_score"]


def _hinge_mismatch(classes: Sequence[Label], shape: tuple[int, ...], given: bool) -> str:
    needed = (
        f"pred_decision shape must be (n_samples, n_classes), that is ({shape[0]}, "
        f"{len(classes)}). Got: {shape}"
    )
    if len(shape) == 1:
        return f"The shape of pred_decision cannot be 1d arraywith a multiclass target. {needed}"
    if shape[1] == len(classes) == 2:
        return "For two classes, y should be a 1d array: pass one column as pred_decision."
    if given:
        return (
            "The shape of pred_decision is not consistent with the number of classes. With a "
            f"multiclass target, {needed}"
        )
    return (
        "Please include all labels in y_true or pass labels as third argument: y_true has "
        f"{len(classes)} classes and pred_decision has {shape[1]} columns."
    )


_HINGE = ClassScores(
    Terms("hinge"), ("hinge", 0), ("y_true", "pred_decision"), _hinge_mismatch, takes_two=False
)


@remembered
def _hinge(labels: Data | None) -> Formula:
    return Formula(lambda sums: sums.settled(None).mean(), _HINGE.given(declared(labels)))


@catalogued("scores", "lower", _hinge, NON_NEGATIVE)
def hinge_loss(
    y_true: Data,
    pred_decision: Data,
    *,
    labels: Data | None = None,
    sample_weight: Data | None = None,
) -> float:
    """The mean of max(0, 1 - margin).

    The margin is the decision value signed by the class or, for more than two classes, the true
    class's value less the best of the others.

    Args:
        y_true: The true labels.
        pred_decision: For two classes, a value that is positive for the greater label. For more, a
            column for each class in sorted order.
        labels: All the classes, in case `y_true` lacks some.
        sample_weight: A weight for each row.

    Returns:
        The loss, which is 0 at best.

    Raises:
        ValueError: For a bad value or option, or columns that do not match the classes.

    Examples:
        >>> hinge_loss([0, 1], [-2.0, 0.5])
        0.25
    """
    return _hinge(labels).of(y_true, pred_decision, sample_weight)


def _top_k_mismatch(classes: Sequence[Label], shape: tuple[int, ...], given: bool) -> str:
    columns = max(shape[1:], default=2)
    if len(shape) == 1 and len(classes) > 2:
        return needs_class_columns(shape)
    if len(shape) == 2 and len(classes) <= 2:
        return (
            f"`y_true` is binary while y_score is 2d with {columns} classes. If `y_true` does not "
            "contain all the labels, `labels` must be provided."
        )
    if given:
        return (
            f"Number of given labels ({len(classes)}) not equal to the number of classes in "
            f"'y_score' ({columns})."
        )
    return (
        f"Number of classes in 'y_true' ({len(classes)}) not equal to the number of classes in "
        f"'y_score' ({columns})."
        "You can provide a list of all known classes by assigning it to the `labels` parameter."
    )


# A single score is a probability, cut at 0.5, unless some score lies outside [0, 1].
_CUTS = Terms("right_of_half", "right_of_zero", "improbable")


@remembered
def _top_k(k: int, normalize: bool, labels: Data | None) -> Formula:
    check_flag("normalize", normalize)
    scores = ClassScores(
        _CUTS, ("top_k", check_cutoff(k)), SCORED, _top_k_mismatch, takes_two=False
    )
    check_ordered(listed := declared(labels))

    def finish(sums: ClassSums) -> Value:
        sums = with_both_classes(sums, _top_k_mismatch)
        if k >= (count := max(sums.width, 2)):
            warn(
                f"'k' ({k}) greater than or equal to 'n_classes' ({count}) will result in a "
                "perfect score and is therefore meaningless."
            )
            right = sums.weight
        else:
            right = sums.sum(1 if count == 2 and anywhere(sums.sum(2)) else 0)
        return right / sums.weight if normalize else right

    return Formula(finish, scores.given(listed))


@catalogued("scores", "higher", _top_k, hits_scale)
def top_k_accuracy_score(
    y_true: Data,
    y_score: Data,
    *,
    k: int = 2,
    normalize: bool = True,
    sample_weight: Data | None = None,
    labels: Data | None = None,
) -> float:
    """The share of rows whose true class is among the `k` best scored. Ties favour later classes.

    Args:
        y_true: The true labels.
        y_score: A column of scores for each class in sorted order. Two classes take one score,
            which is cut at 0.5, or at 0 if any lies outside [0, 1].
        k: How many of the best-scored classes count.
        normalize: False gives the number of such rows, or their weight, instead.
        sample_weight: A weight for each row.
        labels: All the classes in sorted order, in case `y_true` lacks some.

    Returns:
        The share, from 0 to 1. It is 1, with a warning, if there are no more than `k` classes.

    Raises:
        ValueError: For a bad value or option, or columns that do not match the classes.

    Examples:
        >>> top_k_accuracy_score([0, 1, 2], [[5, 3, 2], [5, 3, 2], [5, 3, 2]], normalize=False)
        2.0
    """
    try:
        return _top_k(k, normalize, labels).of(y_true, y_score, sample_weight)
    except InputError as error:
        if error.problem.startswith("continuous"):
            problem = "y type must be 'binary' or 'multiclass', got 'continuous' instead"
            raise InputError(problem, "y_true", error.row) from None
        raise
