"""The functions of `briskmetrics.textbook`."""

from collections.abc import Collection
from functools import partial

from .._types import Data
from .formula import Score, catalogued
from .retrieval import ListMean

_mapk = partial(ListMean, "textbook_average_precision", least=0)


def pk(y_true: Collection[object], y_pred: Data, k: int) -> float:
    """For one query: the distinct items of `y_pred[:k]` found in `y_true`, over `len(y_pred[:k])`.

    It is 0 when `k` is 0 or the list is empty.

    >>> pk(["a", "b"], ["a", "x"], 5)
    0.5
    """
    return ListMean("textbook_precision", k, "zero", 0).of([y_true], [y_pred], None)


def apk(y_true: Collection[object], y_pred: Data, k: int) -> float:
    """For one query: the mean of `pk` at 1, 2, ..., `k`. It is 0 when `k` is 0.

    >>> apk(["a"], ["a", "b"], 2)
    0.75
    """
    return mapk([y_true], [y_pred], k)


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
    """The mean of `apk` over queries. The options are those of `precision_at_k`.

    >>> mapk([["a"], ["b"]], [["a", "b"], ["a", "b"]], 2)
    0.5
    """
    return _mapk(k, empty).score(y_true, y_pred, per_query, sample_weight)
