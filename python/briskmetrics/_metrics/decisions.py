"""Metrics of decision values, which need not be probabilities."""

from typing import Any

from .._errors import InputError, warn
from .._inputs.labels import in_order
from .._inputs.positive import GREATER
from .._options import check_cutoff, check_flag
from .._statistics.class_scores import Scoring, declared, read_class_scores
from .._statistics.requests import summarise
from .._statistics.terms import SCORED, Terms
from .._types import ArrayLike
from ._arithmetic import anywhere
from ._traits import catalogued
from .probability import with_both_classes

__all__ = ["hinge_loss", "top_k_accuracy_score"]


def _hinge_mismatch(classes: list[Any], shape: tuple[int, ...], given: bool) -> str:
    needed = (
        f"pred_decision shape must be (n_samples, n_classes), that is ({shape[0]}, "
        f"{len(classes)}). Got: {shape}"
    )
    if len(shape) == 1:
        return f"The shape of pred_decision cannot be 1d arraywith a multiclass target. {needed}"
    if given:
        return (
            "The shape of pred_decision is not consistent with the number of classes. With a "
            f"multiclass target, {needed}"
        )
    return (
        "Please include all labels in y_true or pass labels as third argument: y_true has "
        f"{len(classes)} classes and pred_decision has {shape[1]} columns."
    )


_HINGE = Scoring(Terms("hinge"), ("hinge", 0), ("y_true", "pred_decision"), _hinge_mismatch)


@catalogued("scores", "lower")
def hinge_loss(
    y_true: ArrayLike,
    pred_decision: ArrayLike,
    *,
    labels: ArrayLike = None,
    sample_weight: ArrayLike = None,
) -> float:
    """The mean of max(0, 1 - margin).

    The margin is the decision value signed by the class or, for more than two classes, the true
    class's value less the best of the others.

    >>> hinge_loss([0, 1], [-2.0, 0.5])
    0.25
    """
    scoring = _HINGE if labels is None else _HINGE._replace(labels=declared(labels))
    sums = summarise(read_class_scores, scoring, y_true, pred_decision, sample_weight)
    if sums.columns == 2:
        raise ValueError(
            "For two classes, y should be a 1d array: pass one column as pred_decision."
        )
    return sums.given_positive(GREATER).mean()


def _top_k_mismatch(classes: list[Any], shape: tuple[int, ...], given: bool) -> str:
    columns = max(shape[1:], default=2)
    if len(shape) == 1 and len(classes) > 2:
        return needs_class_columns(shape)
    if len(shape) == 2 and len(classes) <= 2:
        return _binary_with_columns(columns)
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


def needs_class_columns(shape: tuple[int, ...]) -> str:
    return (
        "`y_score` needs to be of shape `(n_samples, n_classes)`, since `y_true` contains "
        f"multiple classes. Got `y_score.shape={shape}`."
    )


def _binary_with_columns(columns: int) -> str:
    return (
        f"`y_true` is binary while y_score is 2d with {columns} classes. If `y_true` does not "
        "contain all the labels, `labels` must be provided."
    )


def ordered_labels(labels: Any) -> tuple[Any, ...] | None:
    """`labels` that name the columns of scores, and so must be distinct and sorted."""
    labels = declared(labels)
    if labels is not None and list(labels) != in_order(set(labels)):
        lacking = "ordered" if len(set(labels)) == len(labels) else "unique"
        raise ValueError(f"Parameter 'labels' must be {lacking}.")
    return labels


# A single score is a probability, cut at 0.5, unless some score lies outside [0, 1].
_TOP_K = Scoring(
    Terms("right_of_half", "right_of_zero", "improbable"), None, SCORED, _top_k_mismatch
)


@catalogued("scores", "higher")
def top_k_accuracy_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int = 2,
    normalize: bool = True,
    sample_weight: ArrayLike = None,
    labels: ArrayLike = None,
) -> float:
    """The share of rows whose true class is among the `k` best scored; ties favour later classes.

    >>> top_k_accuracy_score([0, 1, 2], [[5, 3, 2], [5, 3, 2], [5, 3, 2]], normalize=False)
    2.0
    """
    check_flag("normalize", normalize)
    scoring = _TOP_K._replace(matrix=("top_k", check_cutoff(k)), labels=ordered_labels(labels))
    try:
        sums = summarise(read_class_scores, scoring, y_true, y_score, sample_weight)
    except InputError as error:
        if error.problem.startswith("continuous"):
            problem = "y type must be 'binary' or 'multiclass', got 'continuous' instead"
            raise InputError(problem, "y_true", error.row) from None
        raise
    if with_both_classes(sums, scoring).columns == 2:
        raise ValueError(_binary_with_columns(2))
    if k >= len(sums.classes):
        warn(
            f"'k' ({k}) greater than or equal to 'n_classes' ({len(sums.classes)}) will result in "
            "a perfect score and is therefore meaningless."
        )
        right = sums.weight
    else:
        right = sums.total(1 if sums.columns == 1 and anywhere(sums.total(2)) else 0)
    return right / sums.weight if normalize else right
