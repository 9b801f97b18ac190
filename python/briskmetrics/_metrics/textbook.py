"""Precision at k as some textbooks define it, and its means. These are not Kaggle's AP and MAP.

For those, see `briskmetrics.mean_average_precision_at_k`.
"""

from typing import Any

from .._options import check_cutoff
from .._types import ArrayLike
from ._traits import catalogued
from .retrieval import score_lists

__all__ = ["apk", "mapk", "pk"]


def pk(y_true: ArrayLike, y_pred: ArrayLike, k: int) -> float:
    """For one query: the distinct items of `y_pred[:k]` found in `y_true`, over `len(y_pred[:k])`.

    It is 0 when `k` is 0 or the list is empty.

    >>> pk(["a", "b"], ["a", "x"], 5)
    0.5
    """
    return score_lists(
        ("textbook_precision", check_cutoff(k, 0)), [y_true], [y_pred], False, "zero", None
    )


def apk(y_true: ArrayLike, y_pred: ArrayLike, k: int) -> float:
    """For one query: the mean of `pk` at 1, 2, ..., `k`. It is 0 when `k` is 0.

    >>> apk(["a"], ["a", "b"], 2)
    0.75
    """
    return mapk([y_true], [y_pred], k)


@catalogued("items", "higher")
def mapk(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    k: int,
    *,
    per_query: bool = False,
    empty: str = "zero",
    sample_weight: ArrayLike = None,
) -> Any:
    """The mean of `apk` over queries. The options are those of `precision_at_k`.

    >>> mapk([["a"], ["b"]], [["a", "b"], ["a", "b"]], 2)
    0.5
    """
    term = ("textbook_average_precision", check_cutoff(k, 0))
    return score_lists(term, y_true, y_pred, per_query, empty, sample_weight)
