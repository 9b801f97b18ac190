"""The functions of `briskmetrics.textbook`."""

from collections.abc import Collection

from .._core import textbook_score
from .._options import check_cutoff
from .._statistics.queries import Measure
from .._types import Data
from .formula import Score, catalogued, remembered
from .query_means import ListMean


@remembered
def _mapk(k: int, empty: str) -> ListMean:
    return ListMean(Measure("textbook_average_precision", check_cutoff(k, 0)), empty)


def pk(y_true: Collection[object], y_pred: Data, k: int) -> float:
    """For one query: the distinct items of `y_pred[:k]` found in `y_true`, over `len(y_pred[:k])`.

    Args:
        y_true: The query's relevant items.
        y_pred: Its ranked items, best first.
        k: How many of the first items count.

    Returns:
        The share, from 0 to 1. It is 0 when `k` is 0 or the list is empty.

    Raises:
        ValueError: For a bad item, or a `k` that is no whole number of 0 or more.

    Examples:
        >>> pk(["a", "b"], ["a", "x"], 5)
        0.5
    """
    if (value := textbook_score(False, y_true, y_pred, k)) is not None:
        return value
    mean = ListMean(Measure("textbook_precision", check_cutoff(k, 0)), "zero")
    return mean.of([y_true], [y_pred], None)


def apk(y_true: Collection[object], y_pred: Data, k: int) -> float:
    """For one query: the mean of `pk` at 1, 2, ..., `k`.

    Args:
        y_true: The query's relevant items.
        y_pred: Its ranked items, best first.
        k: How many of the first items count.

    Returns:
        The mean, from 0 to 1. It is 0 when `k` is 0.

    Raises:
        ValueError: For a bad item, or a `k` that is no whole number of 0 or more.

    Examples:
        >>> apk(["a"], ["a", "b"], 2)
        0.75
    """
    value = textbook_score(True, y_true, y_pred, k)
    return mapk([y_true], [y_pred], k) if value is None else value


@catalogued("items", "higher", _mapk)
def mapk(
    y_true: Data,
    y_pred: Data,
    k: int,
    *,
    per_query: bool = False,
    empty: str = "zero",
    sample_weight: Data | None = None,
) -> Score:
    """The mean of `apk` over queries.

    Args:
        y_true: Each query's relevant items.
        y_pred: Each query's ranked items, best first.
        k: How many of the first items count.
        per_query: Whether to return each query's value instead of their mean.
        empty: What a query with no relevant item scores: "zero", or "skip" to leave it out of the
            mean and give it NaN with `per_query`.
        sample_weight: A weight for each query.

    Returns:
        The mean, or an array with `per_query`.

    Raises:
        ValueError: For a bad item or option, or columns of different lengths.

    Examples:
        >>> mapk([["a"], ["b"]], [["a", "b"], ["a", "b"]], 2)
        0.5
    """
    return _mapk(k, empty).score(y_true, y_pred, None, per_query, sample_weight)
