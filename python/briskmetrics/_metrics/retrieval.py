"""Metrics of ranked lists of items, such as recommendations or search results.

`y_true` holds each query's relevant items, which are a set, and `y_pred` its ranked list. A
repeated prediction keeps its place and earns credit once. The result is the mean over queries
or, with `per_query`, an array. A query with nothing relevant scores 0; with `empty="skip"` it is
left out of the mean, and is NaN in the array.
"""

from functools import partial

import numpy as np

from .._errors import warn
from .._options import check_choice, check_cutoff, check_flag
from .._statistics.arithmetic import ratio
from .._statistics.protocol import Columns
from .._statistics.queries import ListTerms
from .._statistics.sums import Sums
from .._types import Data, Value
from .formula import Formula, Score, catalogued

__all__ = [
    "hit_rate_at_k", "mean_average_precision_at_k", "ndcg_at_k", "precision_at_k", "recall_at_k",
    "reciprocal_rank_at_k",
]  # fmt: skip


def _mean_of_relevant(sums: Sums) -> Value:
    warn("No query has a relevant item, so the mean is not defined.", where=sums.sum(1) == 0)
    return ratio(sums.sum(), sums.sum(1))


class ListMean(Formula):
    """The mean of a term over queries. `k` is at least `least`."""

    def __init__(self, term: str, k: int, empty: str, least: int = 1) -> None:
        self.terms = ListTerms(term, check_cutoff(k, least))
        check_choice("empty", empty, ("zero", "skip"))
        self.finish, self.statistics = (
            Sums.mean if empty == "zero" else _mean_of_relevant,
            (self.terms,),
        )

    def score(
        self, y_true: Data, y_pred: Data, per_query: bool, sample_weight: Data | None
    ) -> Score:
        check_flag("per_query", per_query)
        if not per_query:
            return self.of(y_true, y_pred, sample_weight)
        scores, has_relevant = self.terms.scan(Columns(y_true, y_pred), True).reshape(-1, 2).T
        return scores.copy() if self.finish is Sums.mean else np.where(has_relevant, scores, np.nan)


@catalogued("items", "higher", partial(ListMean, "precision"))
def precision_at_k(
    y_true: Data,
    y_pred: Data,
    k: int,
    *,
    per_query: bool = False,
    empty: str = "zero",
    sample_weight: Data | None = None,
) -> Score:
    """The number of relevant items in the first `k`, over `k`.

    Args:
        y_true: Each query's relevant items, in any order.
        y_pred: Each query's ranked items, best first. A repeated item keeps its place and earns
            credit once.
        k: How many of the first items count.
        per_query: Whether to return each query's value instead of their mean.
        empty: What a query with no relevant item scores: "zero", or "skip" to leave it out of the
            mean and give it NaN with `per_query`.
        sample_weight: A weight for each query.

    Returns:
        The mean over queries, or an array with `per_query`.

    Raises:
        ValueError: For a bad item or option, or columns of different lengths.

    Examples:
        >>> precision_at_k([{"a", "b"}], [["x", "y", "a"]], 4)
        0.25
    """
    return ListMean("precision", k, empty).score(y_true, y_pred, per_query, sample_weight)


@catalogued("items", "higher", partial(ListMean, "recall"))
def recall_at_k(
    y_true: Data,
    y_pred: Data,
    k: int,
    *,
    per_query: bool = False,
    empty: str = "zero",
    sample_weight: Data | None = None,
) -> Score:
    """The share of the relevant items that are in the first `k`.

    Args:
        y_true: Each query's relevant items, in any order.
        y_pred: Each query's ranked items, best first. A repeated item keeps its place and earns
            credit once.
        k: How many of the first items count.
        per_query: Whether to return each query's value instead of their mean.
        empty: What a query with no relevant item scores: "zero", or "skip" to leave it out of the
            mean and give it NaN with `per_query`.
        sample_weight: A weight for each query.

    Returns:
        The mean over queries, or an array with `per_query`.

    Raises:
        ValueError: For a bad item or option, or columns of different lengths.

    Examples:
        >>> recall_at_k([{"a", "b"}], [["x", "y", "a"]], 3)
        0.5
    """
    return ListMean("recall", k, empty).score(y_true, y_pred, per_query, sample_weight)


def _average_precision(k: int, denominator: str, empty: str) -> ListMean:
    check_choice("denominator", denominator, ("min", "relevant", "hits"))
    return ListMean(f"average_precision_{denominator}", k, empty)


@catalogued("items", "higher", _average_precision)
def mean_average_precision_at_k(
    y_true: Data,
    y_pred: Data,
    k: int,
    *,
    denominator: str = "min",
    per_query: bool = False,
    empty: str = "zero",
    sample_weight: Data | None = None,
) -> Score:
    """The sum of the precisions at each hit in the first `k`, over a denominator.

    Args:
        y_true: Each query's relevant items, in any order.
        y_pred: Each query's ranked items, best first. A repeated item keeps its place and earns
            credit once.
        k: How many of the first items count.
        denominator: "min" for the lesser of `k` and the number of relevant items, as on Kaggle;
            "relevant" for the number of relevant items; or "hits" for the number found.
        per_query: Whether to return each query's value instead of their mean.
        empty: What a query with no relevant item scores: "zero", or "skip" to leave it out of the
            mean and give it NaN with `per_query`.
        sample_weight: A weight for each query.

    Returns:
        The mean over queries, or an array with `per_query`.

    Raises:
        ValueError: For a bad item or option, or columns of different lengths.

    Examples:
        >>> mean_average_precision_at_k([{"a", "b"}], [["x", "y", "a"]], 3)
        0.16666666666666666
    """
    return _average_precision(k, denominator, empty).score(y_true, y_pred, per_query, sample_weight)


@catalogued("items", "higher", partial(ListMean, "ndcg"))
def ndcg_at_k(
    y_true: Data,
    y_pred: Data,
    k: int,
    *,
    per_query: bool = False,
    empty: str = "zero",
    sample_weight: Data | None = None,
) -> Score:
    """The sum of 1 / log2(rank + 1) over hits in the first `k`, as a share of the best possible.

    Args:
        y_true: Each query's relevant items, in any order.
        y_pred: Each query's ranked items, best first. A repeated item keeps its place and earns
            credit once.
        k: How many of the first items count.
        per_query: Whether to return each query's value instead of their mean.
        empty: What a query with no relevant item scores: "zero", or "skip" to leave it out of the
            mean and give it NaN with `per_query`.
        sample_weight: A weight for each query.

    Returns:
        The mean over queries, or an array with `per_query`.

    Raises:
        ValueError: For a bad item or option, or columns of different lengths.

    Examples:
        >>> ndcg_at_k([{"a"}], [["x", "y", "a"]], 3)
        0.5
    """
    return ListMean("ndcg", k, empty).score(y_true, y_pred, per_query, sample_weight)


@catalogued("items", "higher", partial(ListMean, "reciprocal_rank"))
def reciprocal_rank_at_k(
    y_true: Data,
    y_pred: Data,
    k: int,
    *,
    per_query: bool = False,
    empty: str = "zero",
    sample_weight: Data | None = None,
) -> Score:
    """1 / the rank of the first relevant item, or 0 if none is in the first `k`.

    Args:
        y_true: Each query's relevant items, in any order.
        y_pred: Each query's ranked items, best first. A repeated item keeps its place and earns
            credit once.
        k: How many of the first items count.
        per_query: Whether to return each query's value instead of their mean.
        empty: What a query with no relevant item scores: "zero", or "skip" to leave it out of the
            mean and give it NaN with `per_query`.
        sample_weight: A weight for each query.

    Returns:
        The mean over queries, or an array with `per_query`.

    Raises:
        ValueError: For a bad item or option, or columns of different lengths.

    Examples:
        >>> reciprocal_rank_at_k([{"a", "b"}], [["x", "y", "a"]], 3)
        0.3333333333333333
    """
    return ListMean("reciprocal_rank", k, empty).score(y_true, y_pred, per_query, sample_weight)


@catalogued("items", "higher", partial(ListMean, "hit"))
def hit_rate_at_k(
    y_true: Data,
    y_pred: Data,
    k: int,
    *,
    per_query: bool = False,
    empty: str = "zero",
    sample_weight: Data | None = None,
) -> Score:
    """1 if any relevant item is in the first `k`, else 0.

    Args:
        y_true: Each query's relevant items, in any order.
        y_pred: Each query's ranked items, best first. A repeated item keeps its place and earns
            credit once.
        k: How many of the first items count.
        per_query: Whether to return each query's value instead of their mean.
        empty: What a query with no relevant item scores: "zero", or "skip" to leave it out of the
            mean and give it NaN with `per_query`.
        sample_weight: A weight for each query.

    Returns:
        The mean over queries, or an array with `per_query`.

    Raises:
        ValueError: For a bad item or option, or columns of different lengths.

    Examples:
        >>> hit_rate_at_k([{"a", "b"}], [["x", "y", "a"]], 3)
        1.0
    """
    return ListMean("hit", k, empty).score(y_true, y_pred, per_query, sample_weight)
