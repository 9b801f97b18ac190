"""Metrics of rankings within queries, such as recommendations or search results.

They take a ranked list and the judged items of each query or, with `groups`, the long format: a
row for each document, with its grade and its score.
"""

import math

from .._options import check_choice, check_cutoff, check_real
from .._statistics.queries import Measure
from .._types import Data
from .formula import Score, catalogued, remembered
from .query_means import ListMean
from .scales import (
    SHARE,
)

__all__ = [
    "bpref", "hit_rate_at_k", "mean_average_precision_at_k", "ndcg_at_k", "precision_at_k",
    "r_precision", "recall_at_k", "reciprocal_rank_at_k",
]  # fmt: skip


def _mean(term: str, k: float, min_grade: float | None, empty: str) -> ListMean:
    if min_grade is not None:
        min_grade = check_real("min_grade", min_grade, -math.inf, math.inf, "()")
    return ListMean(Measure(term, k, min_grade), empty)


def _any_cutoff(k: int | None) -> float:
    return math.inf if k is None else check_cutoff(k)


@remembered
def _precision(k: int, min_grade: float | None, empty: str) -> ListMean:
    return _mean("precision", check_cutoff(k), min_grade, empty)


@catalogued("items", "higher", _precision, SHARE)
def precision_at_k(
    y_true: Data,
    y_pred: Data,
    k: int,
    *,
    groups: Data | None = None,
    min_grade: float | None = None,
    per_query: bool = False,
    empty: str = "zero",
    sample_weight: Data | None = None,
) -> Score:
    """The number of relevant items in the first `k`, over `k`.

    Args:
        y_true: Each query's relevant items, in any order, or its `{item: grade}`; or a sparse
            matrix of counts; or a dict by query. With `groups`, each row's grade.
        y_pred: Each query's ranked items, best first, by query if `y_true` is. A repeated item
            keeps its place and earns credit once. With `groups`, each row's score.
        k: How many of the first items count.
        groups: Each row's query, for the long format. Rows come in any order, and tied scores give
            the mean over all their orders.
        min_grade: The least grade that is relevant. By default, any above 0 is.
        per_query: Whether to return each query's value instead of their mean. With `groups`, the
            queries are sorted.
        empty: What a query with no relevant item scores: "zero", or "skip" to leave it out of the
            mean and give it NaN with `per_query`.
        sample_weight: A weight for each query. With `groups`, each row has that of its query.

    Returns:
        The mean over queries, or an array with `per_query`.

    Raises:
        ValueError: For a bad item, grade or option, or columns of different lengths.

    Examples:
        >>> precision_at_k([{"a", "b"}], [["x", "y", "a"]], 4)
        0.25
    """
    mean = _precision(k, min_grade, empty)
    return mean.score(y_true, y_pred, groups, per_query, sample_weight)


@remembered
def _recall(k: int, min_grade: float | None, empty: str) -> ListMean:
    return _mean("recall", check_cutoff(k), min_grade, empty)


@catalogued("items", "higher", _recall, SHARE)
def recall_at_k(
    y_true: Data,
    y_pred: Data,
    k: int,
    *,
    groups: Data | None = None,
    min_grade: float | None = None,
    per_query: bool = False,
    empty: str = "zero",
    sample_weight: Data | None = None,
) -> Score:
    """The share of the relevant items that are in the first `k`.

    Args:
        y_true: Each query's relevant items, in any order, or its `{item: grade}`; or a sparse
            matrix of counts; or a dict by query. With `groups`, each row's grade.
        y_pred: Each query's ranked items, best first, by query if `y_true` is. A repeated item
            keeps its place and earns credit once. With `groups`, each row's score.
        k: How many of the first items count.
        groups: Each row's query, for the long format. Rows come in any order, and tied scores give
            the mean over all their orders.
        min_grade: The least grade that is relevant. By default, any above 0 is.
        per_query: Whether to return each query's value instead of their mean. With `groups`, the
            queries are sorted.
        empty: What a query with no relevant item scores: "zero", or "skip" to leave it out of the
            mean and give it NaN with `per_query`.
        sample_weight: A weight for each query. With `groups`, each row has that of its query.

    Returns:
        The mean over queries, or an array with `per_query`.

    Raises:
        ValueError: For a bad item, grade or option, or columns of different lengths.

    Examples:
        >>> recall_at_k([{"a", "b"}], [["x", "y", "a"]], 3)
        0.5
    """
    mean = _recall(k, min_grade, empty)
    return mean.score(y_true, y_pred, groups, per_query, sample_weight)


@remembered
def _average_precision(
    k: int | None, denominator: str, min_grade: float | None, empty: str
) -> ListMean:
    check_choice("denominator", denominator, ("min", "relevant", "hits"))
    return _mean(f"average_precision_{denominator}", _any_cutoff(k), min_grade, empty)


@catalogued("items", "higher", _average_precision, SHARE)
def mean_average_precision_at_k(
    y_true: Data,
    y_pred: Data,
    k: int | None = None,
    *,
    groups: Data | None = None,
    denominator: str = "min",
    min_grade: float | None = None,
    per_query: bool = False,
    empty: str = "zero",
    sample_weight: Data | None = None,
) -> Score:
    """The sum of the precisions at each hit in the first `k`, over a denominator.

    Args:
        y_true: Each query's relevant items, in any order, or its `{item: grade}`; or a sparse
            matrix of counts; or a dict by query. With `groups`, each row's grade.
        y_pred: Each query's ranked items, best first, by query if `y_true` is. A repeated item
            keeps its place and earns credit once. With `groups`, each row's score.
        k: How many of the first items count. By default, all do.
        groups: Each row's query, for the long format. Rows come in any order, and tied scores give
            the mean over all their orders.
        denominator: "min" for the lesser of `k` and the number of relevant items, as on Kaggle;
            "relevant" for the number of relevant items; or "hits" for the number found.
        min_grade: The least grade that is relevant. By default, any above 0 is.
        per_query: Whether to return each query's value instead of their mean. With `groups`, the
            queries are sorted.
        empty: What a query with no relevant item scores: "zero", or "skip" to leave it out of the
            mean and give it NaN with `per_query`.
        sample_weight: A weight for each query. With `groups`, each row has that of its query.

    Returns:
        The mean over queries, or an array with `per_query`.

    Raises:
        ValueError: For a bad item, grade or option, or columns of different lengths.

    Examples:
        >>> mean_average_precision_at_k([{"a", "b"}], [["x", "y", "a"]], 3)
        0.16666666666666666
    """
    mean = _average_precision(k, denominator, min_grade, empty)
    return mean.score(y_true, y_pred, groups, per_query, sample_weight)


@remembered
def _ndcg(k: int | None, gain: str, empty: str) -> ListMean:
    check_choice("gain", gain, ("linear", "exponential"))
    return _mean("ndcg" if gain == "linear" else "ndcg_exponential", _any_cutoff(k), None, empty)


@catalogued("items", "higher", _ndcg, SHARE)
def ndcg_at_k(
    y_true: Data,
    y_pred: Data,
    k: int | None = None,
    *,
    groups: Data | None = None,
    gain: str = "linear",
    per_query: bool = False,
    empty: str = "zero",
    sample_weight: Data | None = None,
) -> Score:
    """The sum of gain / log2(rank + 1) over the first `k`, as a share of the best possible.

    Args:
        y_true: Each query's relevant items, in any order, or its `{item: grade}`; or a sparse
            matrix of counts; or a dict by query. With `groups`, each row's grade.
        y_pred: Each query's ranked items, best first, by query if `y_true` is. A repeated item
            keeps its place and earns credit once. With `groups`, each row's score.
        k: How many of the first items count. By default, all do.
        groups: Each row's query, for the long format. Rows come in any order, and tied scores give
            the mean over all their orders.
        gain: "linear" for the grade, or "exponential" for 2^grade - 1.
        per_query: Whether to return each query's value instead of their mean. With `groups`, the
            queries are sorted.
        empty: What a query with no relevant item scores: "zero", or "skip" to leave it out of the
            mean and give it NaN with `per_query`.
        sample_weight: A weight for each query. With `groups`, each row has that of its query.

    Returns:
        The mean over queries, or an array with `per_query`.

    Raises:
        ValueError: For a negative grade, a bad item or option, or columns of different lengths.

    Examples:
        >>> ndcg_at_k([{"a"}], [["x", "y", "a"]], 3)
        0.5
        >>> ndcg_at_k([0, 0, 2, 1], [0.9, 0.8, 0.7, 0.1], 3, groups=["q", "q", "q", "r"])
        0.75
    """
    mean = _ndcg(k, gain, empty)
    return mean.score(y_true, y_pred, groups, per_query, sample_weight)


@remembered
def _reciprocal_rank(k: int | None, min_grade: float | None, empty: str) -> ListMean:
    return _mean("reciprocal_rank", _any_cutoff(k), min_grade, empty)


@catalogued("items", "higher", _reciprocal_rank, SHARE)
def reciprocal_rank_at_k(
    y_true: Data,
    y_pred: Data,
    k: int | None = None,
    *,
    groups: Data | None = None,
    min_grade: float | None = None,
    per_query: bool = False,
    empty: str = "zero",
    sample_weight: Data | None = None,
) -> Score:
    """1 / the rank of the first relevant item, or 0 if none is in the first `k`.

    Args:
        y_true: Each query's relevant items, in any order, or its `{item: grade}`; or a sparse
            matrix of counts; or a dict by query. With `groups`, each row's grade.
        y_pred: Each query's ranked items, best first, by query if `y_true` is. A repeated item
            keeps its place and earns credit once. With `groups`, each row's score.
        k: How many of the first items count. By default, all do.
        groups: Each row's query, for the long format. Rows come in any order, and tied scores give
            the mean over all their orders.
        min_grade: The least grade that is relevant. By default, any above 0 is.
        per_query: Whether to return each query's value instead of their mean. With `groups`, the
            queries are sorted.
        empty: What a query with no relevant item scores: "zero", or "skip" to leave it out of the
            mean and give it NaN with `per_query`.
        sample_weight: A weight for each query. With `groups`, each row has that of its query.

    Returns:
        The mean over queries, or an array with `per_query`.

    Raises:
        ValueError: For a bad item, grade or option, or columns of different lengths.

    Examples:
        >>> reciprocal_rank_at_k([{"a", "b"}], [["x", "y", "a"]], 3)
        0.3333333333333333
    """
    mean = _reciprocal_rank(k, min_grade, empty)
    return mean.score(y_true, y_pred, groups, per_query, sample_weight)


@remembered
def _hit_rate(k: int, min_grade: float | None, empty: str) -> ListMean:
    return _mean("hit", check_cutoff(k), min_grade, empty)


@catalogued("items", "higher", _hit_rate, SHARE)
def hit_rate_at_k(
    y_true: Data,
    y_pred: Data,
    k: int,
    *,
    groups: Data | None = None,
    min_grade: float | None = None,
    per_query: bool = False,
    empty: str = "zero",
    sample_weight: Data | None = None,
) -> Score:
    """1 if any relevant item is in the first `k`, else 0.

    Args:
        y_true: Each query's relevant items, in any order, or its `{item: grade}`; or a sparse
            matrix of counts; or a dict by query. With `groups`, each row's grade.
        y_pred: Each query's ranked items, best first, by query if `y_true` is. A repeated item
            keeps its place and earns credit once. With `groups`, each row's score.
        k: How many of the first items count.
        groups: Each row's query, for the long format. Rows come in any order, and tied scores give
            the mean over all their orders.
        min_grade: The least grade that is relevant. By default, any above 0 is.
        per_query: Whether to return each query's value instead of their mean. With `groups`, the
            queries are sorted.
        empty: What a query with no relevant item scores: "zero", or "skip" to leave it out of the
            mean and give it NaN with `per_query`.
        sample_weight: A weight for each query. With `groups`, each row has that of its query.

    Returns:
        The mean over queries, or an array with `per_query`.

    Raises:
        ValueError: For a bad item, grade or option, or columns of different lengths.

    Examples:
        >>> hit_rate_at_k([{"a", "b"}], [["x", "y", "a"]], 3)
        1.0
    """
    mean = _hit_rate(k, min_grade, empty)
    return mean.score(y_true, y_pred, groups, per_query, sample_weight)


@remembered
def _r_precision(min_grade: float | None, empty: str) -> ListMean:
    return _mean("r_precision", math.inf, min_grade, empty)


@catalogued("items", "higher", _r_precision)
def r_precision(
    y_true: Data,
    y_pred: Data,
    *,
    groups: Data | None = None,
    min_grade: float | None = None,
    per_query: bool = False,
    empty: str = "zero",
    sample_weight: Data | None = None,
) -> Score:
    """The precision at R, which is the query's number of relevant items.

    Args:
        y_true: Each query's relevant items, in any order, or its `{item: grade}`; or a sparse
            matrix of counts; or a dict by query. With `groups`, each row's grade.
        y_pred: Each query's ranked items, best first, by query if `y_true` is. A repeated item
            keeps its place and earns credit once. With `groups`, each row's score.
        groups: Each row's query, for the long format. Rows come in any order, and tied scores give
            the mean over all their orders.
        min_grade: The least grade that is relevant. By default, any above 0 is.
        per_query: Whether to return each query's value instead of their mean. With `groups`, the
            queries are sorted.
        empty: What a query with no relevant item scores: "zero", or "skip" to leave it out of the
            mean and give it NaN with `per_query`.
        sample_weight: A weight for each query. With `groups`, each row has that of its query.

    Returns:
        The mean over queries, or an array with `per_query`.

    Raises:
        ValueError: For a bad item, grade or option, or columns of different lengths.

    Examples:
        >>> r_precision([{"a", "b"}], [["x", "a", "b"]])
        0.5
    """
    mean = _r_precision(min_grade, empty)
    return mean.score(y_true, y_pred, groups, per_query, sample_weight)


@remembered
def _bpref(min_grade: float | None, empty: str) -> ListMean:
    return _mean("bpref", math.inf, min_grade, empty)


@catalogued("items", "higher", _bpref)
def bpref(
    y_true: Data,
    y_pred: Data,
    *,
    groups: Data | None = None,
    min_grade: float | None = None,
    per_query: bool = False,
    empty: str = "zero",
    sample_weight: Data | None = None,
) -> Score:
    """How seldom items that were judged irrelevant rank above relevant ones.

    With R relevant and N irrelevant items, a relevant one that is ranked below n irrelevant ones
    earns 1 - min(n, R) / min(N, R), and the sum is divided by R. An item without a grade, or with a
    negative one, is not judged and plays no part.

    Args:
        y_true: Each query's relevant items, in any order, or its `{item: grade}`; or a sparse
            matrix of counts; or a dict by query. With `groups`, each row's grade.
        y_pred: Each query's ranked items, best first, by query if `y_true` is. A repeated item
            keeps its place and earns credit once. With `groups`, each row's score.
        groups: Each row's query, for the long format. Rows come in any order, and tied scores give
            the mean over all their orders.
        min_grade: The least grade that is relevant. By default, any above 0 is.
        per_query: Whether to return each query's value instead of their mean. With `groups`, the
            queries are sorted.
        empty: What a query with no relevant item scores: "zero", or "skip" to leave it out of the
            mean and give it NaN with `per_query`.
        sample_weight: A weight for each query. With `groups`, each row has that of its query.

    Returns:
        The mean over queries, or an array with `per_query`.

    Raises:
        ValueError: For a bad item, grade or option, or columns of different lengths.

    Examples:
        >>> bpref([{"a": 1, "b": 1, "c": 0}], [["x", "a", "c", "b"]])
        0.5
    """
    mean = _bpref(min_grade, empty)
    return mean.score(y_true, y_pred, groups, per_query, sample_weight)
