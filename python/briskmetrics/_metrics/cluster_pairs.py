"""Scores that compare two clusterings by the pairs of rows that each puts together."""

import math
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._errors import check_table_size, warn
from .._inputs.keys import sorted_slots
from .._inputs.labels import first_fraction
from .._options import check_flag, check_real
from .._statistics.arithmetic import choose, ratio, root
from .._statistics.contingency import CONTINGENCIES, COUNT, PREDICTION, TRUTH, Contingency
from .._statistics.protocol import Columns
from .._types import Array, Data, Value
from .formula import Formula, catalogued

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = [
    "adjusted_rand_score", "contingency_matrix", "fowlkes_mallows_score", "pair_confusion_matrix",
    "rand_score",
]  # fmt: skip


def _kind(labels: Array) -> str:
    if first_fraction(labels) is not None:
        return "continuous"
    return "binary" if len(labels) <= 2 else "multiclass"


class OfClusterings(Formula):
    """A formula of the contingency table."""

    __slots__ = ()
    # The copies of a resampled row always share their clusters, which inflates every score.
    has_interval = False

    def __init__(self, score: Callable[[Contingency], Value]) -> None:
        def finish(table: Contingency) -> Value:
            truth, prediction = map(_kind, table.labels)
            warn(
                f"Clustering metrics expects discrete values but received {truth} values for "
                f"label, and {prediction} values for target",
                UserWarning,
                where="continuous" in (truth, prediction),
            )
            return score(table)

        super().__init__(finish, CONTINGENCIES)


# Without slots the counts are Python's integers, so nothing is rounded before `1.0 *`.
def _rand(table: Contingency) -> Value:
    neither, predicted, true, both = table.pairs
    return ratio(1.0 * (neither + both), 1.0 * (neither + predicted + true + both), 1.0)


def _adjusted_rand(table: Contingency) -> Value:
    neither, predicted, true, both = table.pairs
    scale = (both + true) * (true + neither) + (both + predicted) * (predicted + neither)
    score = ratio(2.0 * (both * neither - true * predicted), 1.0 * scale)
    return choose(true + predicted == 0, 1.0, score)


def _fowlkes_mallows(table: Contingency) -> Value:
    _, predicted, true, both = table.pairs
    return root(ratio(1.0 * (both * both), 1.0 * ((both + predicted) * (both + true)), 0.0))


_PAIRS = OfClusterings(lambda table: table.pairs)
_RAND = OfClusterings(_rand)
_ADJUSTED_RAND = OfClusterings(_adjusted_rand)
_FOWLKES_MALLOWS = OfClusterings(_fowlkes_mallows)


@catalogued("clusters", "higher", _RAND)
def rand_score(labels_true: Data, labels_pred: Data) -> float:
    """The share of pairs of rows that both clusterings put together, or both put apart.

    Args:
        labels_true: Each row's true cluster: a number, text or any other label.
        labels_pred: Each row's predicted cluster. Its labels need not match the true ones.

    Returns:
        A number from 0 to 1. It is 1 for fewer than two rows.

    Raises:
        ValueError: For a missing or infinite label, or labelings that differ in length.

    Examples:
        >>> rand_score([0, 0, 1, 1], ["a", "a", "a", "b"])
        0.5
    """
    return _RAND.of(labels_true, labels_pred, None)


@catalogued("clusters", "higher", _ADJUSTED_RAND)
def adjusted_rand_score(labels_true: Data, labels_pred: Data) -> float:
    """The Rand index, adjusted so that random clusterings score 0 on average.

    Args:
        labels_true: Each row's true cluster: a number, text or any other label.
        labels_pred: Each row's predicted cluster. Its labels need not match the true ones.

    Returns:
        A number from -0.5 to 1, which is 1 for the same clusters under any names.

    Raises:
        ValueError: For a missing or infinite label, or labelings that differ in length.

    Examples:
        >>> adjusted_rand_score([0, 0, 1, 1], [0, 1, 0, 1])
        -0.5
    """
    return _ADJUSTED_RAND.of(labels_true, labels_pred, None)


@catalogued("clusters", "higher", _FOWLKES_MALLOWS)
def fowlkes_mallows_score(labels_true: Data, labels_pred: Data) -> float:
    """The geometric mean of precision and recall over the pairs of rows that share a cluster.

    Args:
        labels_true: Each row's true cluster: a number, text or any other label.
        labels_pred: Each row's predicted cluster. Its labels need not match the true ones.

    Returns:
        A number from 0 to 1. It is 0 if no pair is together in both clusterings.

    Raises:
        ValueError: For a missing or infinite label, or labelings that differ in length.

    Examples:
        >>> round(fowlkes_mallows_score([0, 0, 1, 1], [0, 0, 0, 1]), 3)
        0.408
    """
    return _FOWLKES_MALLOWS.of(labels_true, labels_pred, None)


def pair_confusion_matrix(labels_true: Data, labels_pred: Data) -> Array:
    """Counts the ordered pairs of different rows by whether each clustering puts them together.

    Args:
        labels_true: Each row's true cluster: a number, text or any other label.
        labels_pred: Each row's predicted cluster. Its labels need not match the true ones.

    Returns:
        A 2 × 2 array of int64. Row 1 has the pairs in one true cluster, and column 1 those in one
        predicted cluster.

    Raises:
        ValueError: For a missing or infinite label, or labelings that differ in length.

    Examples:
        >>> pair_confusion_matrix([0, 0, 1, 1], [0, 0, 0, 1]).tolist()
        [[4, 4], [2, 2]]
    """
    return np.array(_PAIRS.of(labels_true, labels_pred, None), np.int64).reshape(2, 2)


def _sparse_matrix(counts: Array, places: tuple[Array, Array], shape: tuple[int, int]) -> Any:
    import scipy.sparse

    # scikit-learn has a setting for the class, which can only differ once it is imported.
    settings = sys.modules["sklearn"].get_config() if sys.modules.get("sklearn") else {}
    is_array = settings.get("sparse_interface") == "sparray"
    return (scipy.sparse.csr_array if is_array else scipy.sparse.csr_matrix)(
        (counts, places), shape
    )


def contingency_matrix(
    labels_true: Data,
    labels_pred: Data,
    *,
    eps: float | None = None,
    sparse: bool = False,
    dtype: "DTypeLike" = np.int64,
) -> Any:
    """Counts the rows of each true cluster in each predicted one.

    Args:
        labels_true: Each row's true cluster: a number, text or any other label.
        labels_pred: Each row's predicted cluster. Its labels need not match the true ones.
        eps: A number to add to every cell of a dense matrix.
        sparse: Whether to return a CSR matrix of SciPy, which holds only the occupied cells.
        dtype: The type of the counts.

    Returns:
        A matrix with a row for each true label and a column for each predicted one, both sorted.

    Raises:
        ValueError: For a missing or infinite label, a bad option, or labelings that differ in
            length.
        TooLargeError: For a dense matrix of over 4 GiB.

    Examples:
        >>> contingency_matrix(["b", "b", "a"], [7, 3, 3]).tolist()
        [[1, 0], [1, 1]]
    """
    check_flag("sparse", sparse)
    if eps is not None:
        check_real("eps", eps, 0, math.inf, "[)")
        if sparse:
            raise ValueError("Cannot set 'eps' when sparse=True")
    found = CONTINGENCIES.read(Columns(labels_true, labels_pred))
    true_ranks, predicted_ranks = (np.argsort(sorted_slots((each,))) for each in found.labels)
    places = true_ranks[found.table[:, TRUTH]], predicted_ranks[found.table[:, PREDICTION]]
    counts = found.table[:, COUNT].astype(dtype)
    if sparse:
        return _sparse_matrix(counts, places, found.shape[1:])
    check_table_size(*found.shape[1:])
    matrix = np.zeros(found.shape[1:], counts.dtype)
    matrix[places] = counts
    return matrix if eps is None else matrix + eps
