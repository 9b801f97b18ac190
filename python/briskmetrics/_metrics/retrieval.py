"""Metrics of ranked lists of items, such as recommendations or search results.

`y_true` holds each query's relevant items, which are a set, and `y_pred` its ranked list. A
repeated prediction keeps its place and earns credit once. The result is the mean over queries
or, with `per_query`, an array. A query with nothing relevant scores 0; with `empty="skip"` it is
left out of the mean, and is NaN in the array.
"""

from typing import Any

import numpy as np

from .._errors import warn
from .._options import check_choice, check_cutoff, check_flag
from .._statistics.requests import summarise
from .._statistics.terms import list_terms, read_lists
from .._types import ArrayLike
from ._arithmetic import ratio
from ._traits import catalogued

__all__ = [
    "hit_rate_at_k", "mean_average_precision_at_k", "ndcg_at_k", "precision_at_k", "recall_at_k",
    "reciprocal_rank_at_k",
]  # fmt: skip


def score_lists(
    term: tuple[str, float],
    y_true: Any,
    y_pred: Any,
    per_query: Any,
    empty: Any,
    sample_weight: Any,
) -> Any:
    check_flag("per_query", per_query)
    check_choice("empty", empty, ("zero", "skip"))
    if per_query:
        scores, has_relevant = list_terms(y_true, y_pred, term)
        return scores.copy() if empty == "zero" else np.where(has_relevant, scores, np.nan)
    sums = summarise(read_lists, term, y_true, y_pred, sample_weight)
    if empty == "zero":
        return sums.mean()
    warn("No query has a relevant item, so the mean is not defined.", where=sums.total(1) == 0)
    return ratio(sums.total(), sums.total(1))


@catalogued("items", "higher")
def precision_at_k(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    k: int,
    *,
    per_query: bool = False,
    empty: str = "zero",
    sample_weight: ArrayLike = None,
) -> Any:
    """The number of relevant items in the first `k`, over `k`.

    >>> precision_at_k([{"a", "b"}], [["x", "y", "a"]], 4)
    0.25
    """
    return score_lists(
        ("precision", check_cutoff(k)), y_true, y_pred, per_query, empty, sample_weight
    )


@catalogued("items", "higher")
def recall_at_k(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    k: int,
    *,
    per_query: bool = False,
    empty: str = "zero",
    sample_weight: ArrayLike = None,
) -> Any:
    """The share of the relevant items that are in the first `k`.

    >>> recall_at_k([{"a", "b"}], [["x", "y", "a"]], 3)
    0.5
    """
    return score_lists(("recall", check_cutoff(k)), y_true, y_pred, per_query, empty, sample_weight)


@catalogued("items", "higher")
def mean_average_precision_at_k(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    k: int,
    *,
    denominator: str = "min",
    per_query: bool = False,
    empty: str = "zero",
    sample_weight: ArrayLike = None,
) -> Any:
    """The sum of the precisions at each hit in the first `k`, over a denominator.

    `denominator` is "min" for min(k, relevant items), as on Kaggle; "relevant" for the number of
    relevant items; or "hits" for the number found.

    >>> mean_average_precision_at_k([{"a", "b"}], [["x", "y", "a"]], 3)
    0.16666666666666666
    """
    check_choice("denominator", denominator, ("min", "relevant", "hits"))
    return score_lists(
        (f"average_precision_{denominator}", check_cutoff(k)),
        y_true,
        y_pred,
        per_query,
        empty,
        sample_weight,
    )


@catalogued("items", "higher")
def ndcg_at_k(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    k: int,
    *,
    per_query: bool = False,
    empty: str = "zero",
    sample_weight: ArrayLike = None,
) -> Any:
    """The sum of 1 / log2(rank + 1) over hits in the first `k`, as a share of the best possible.

    >>> ndcg_at_k([{"a"}], [["x", "y", "a"]], 3)
    0.5
    """
    return score_lists(("ndcg", check_cutoff(k)), y_true, y_pred, per_query, empty, sample_weight)


@catalogued("items", "higher")
def reciprocal_rank_at_k(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    k: int,
    *,
    per_query: bool = False,
    empty: str = "zero",
    sample_weight: ArrayLike = None,
) -> Any:
    """1 / the rank of the first relevant item, or 0 if none is in the first `k`.

    >>> reciprocal_rank_at_k([{"a", "b"}], [["x", "y", "a"]], 3)
    0.3333333333333333
    """
    return score_lists(
        ("reciprocal_rank", check_cutoff(k)), y_true, y_pred, per_query, empty, sample_weight
    )


@catalogued("items", "higher")
def hit_rate_at_k(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    k: int,
    *,
    per_query: bool = False,
    empty: str = "zero",
    sample_weight: ArrayLike = None,
) -> Any:
    """1 if any relevant item is in the first `k`, else 0.

    >>> hit_rate_at_k([{"a", "b"}], [["x", "y", "a"]], 3)
    1.0
    """
    return score_lists(("hit", check_cutoff(k)), y_true, y_pred, per_query, empty, sample_weight)
