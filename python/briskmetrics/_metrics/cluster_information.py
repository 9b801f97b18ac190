"""Scores that compare two clusterings by what each tells of the other."""

import functools
import math
from collections.abc import Callable
from typing import cast

import numpy as np

from .._errors import InputError, require
from .._inputs.numbers import check_values
from .._inputs.points import SparseRows, point_matrix
from .._options import bad_option, check_choice, check_integer, check_real
from .._statistics.arithmetic import choose, ratio, root
from .._statistics.contingency import Contingency
from .._types import Data, Value
from .cluster_pairs import OfClusterings
from .formula import Formula, catalogued

__all__ = [
    "adjusted_mutual_info_score", "completeness_score", "homogeneity_completeness_v_measure",
    "homogeneity_score", "mutual_info_score", "normalized_mutual_info_score", "v_measure_score",
]  # fmt: skip

type Mean = Callable[[Value, Value], Value]
_MEANS: dict[str, Mean] = {
    "arithmetic": lambda a, b: (a + b) / 2,
    "geometric": lambda a, b: root(a * b),
    "max": lambda a, b: choose(a > b, a, b),
    "min": lambda a, b: choose(a < b, a, b),
}


def _mutual(table: Contingency) -> Value:
    require(len(table.table), "Mutual information needs at least 1 sample, but there are 0.")
    return table.information.mutual


def _homogeneity(table: Contingency) -> Value:
    return ratio(table.information.mutual, table.information.true_entropy, 1.0)


def _completeness(table: Contingency) -> Value:
    return ratio(table.information.mutual, table.information.predicted_entropy, 1.0)


def _all_three(beta: float, table: Contingency) -> tuple[Value, Value, Value]:
    homogeneity, completeness = _homogeneity(table), _completeness(table)
    product = (1 + beta) * homogeneity * completeness
    return homogeneity, completeness, ratio(product, beta * homogeneity + completeness, 0.0)


def _normalized(mean: Mean, table: Contingency) -> Value:
    mutual, true, predicted, *_ = table.information
    return choose(true + predicted == 0, 1.0, ratio(mutual, mean(true, predicted), 0.0))


def _adjusted(mean: Mean, table: Contingency) -> Value:
    mutual, true, predicted, true_clusters, predicted_clusters = table.information
    # Against a cluster for each row, every order has the same information. A sum would be off by
    # its rounding, and that could be all that is left of the ratio.
    is_fixed = (true_clusters == table.weight) | (predicted_clusters == table.weight)
    expected = choose(is_fixed, mutual, table.expected_information)
    score = ratio(mutual - expected, mean(true, predicted) - expected, 1.0)
    return choose((true == 0) != (predicted == 0), 0.0, score)


def _by_mean(score: Callable[[Mean, Contingency], Value]) -> Callable[..., Formula]:
    formulas = {name: OfClusterings(functools.partial(score, _MEANS[name])) for name in _MEANS}

    def formula(average_method: str) -> Formula:
        check_choice("average_method", average_method, tuple(_MEANS))
        return formulas[average_method]

    return formula


def _v_measure(beta: float) -> Formula:
    beta = check_real("beta", beta, 0, math.inf, "[)")
    return OfClusterings(lambda table: _all_three(beta, table)[2])


def _mutual_formula(contingency: object) -> Formula:
    if contingency is not None:
        raise bad_option("contingency", "left out, since the rows give it", contingency)
    return _MUTUAL


_MUTUAL = OfClusterings(_mutual)
_HOMOGENEITY = OfClusterings(_homogeneity)
_COMPLETENESS = OfClusterings(_completeness)
_normalized_formula, _adjusted_formula = _by_mean(_normalized), _by_mean(_adjusted)


def _given(contingency: Data) -> Contingency:
    """The occupied cells of a user's matrix."""
    matrix = point_matrix(contingency, "contingency")
    if isinstance(matrix, SparseRows):
        rows = np.arange(len(matrix)).repeat(np.diff(matrix.bounds))
        columns, counts = matrix.indices, matrix.values
    else:
        check_values(dense := np.asarray(matrix), "contingency")
        rows, columns = np.nonzero(dense)
        counts = dense[rows, columns]
    if (wrong := ~((counts >= 0) & (counts < 2**53) & (counts == np.floor(counts)))).any():
        problem = f"Input contingency contains {counts[wrong][0]}, which is no count of rows,"
        raise InputError(problem, "contingency", int(rows[wrong][0]), int(columns[wrong][0]))
    require(0 < counts.sum(dtype=float) < 2**53, "contingency must count from 1 to 2^53 rows.")
    cells = np.stack([np.zeros_like(rows), rows, columns, counts.astype(np.int64)], axis=1)
    return Contingency([np.arange(size) for size in matrix.shape], cells[counts > 0], None)


@catalogued("clusters", "higher", _mutual_formula)
def mutual_info_score(
    labels_true: Data | None, labels_pred: Data | None, *, contingency: Data | None = None
) -> float:
    """How much one clustering tells of the other, in nats.

    Args:
        labels_true: Each row's true cluster: a number, text or any other label.
        labels_pred: Each row's predicted cluster. Its labels need not match the true ones.
        contingency: A dense or sparse `contingency_matrix`. It takes the place of the labels, which
            may then be None.

    Returns:
        A number from 0 to the smaller of the two entropies.

    Raises:
        ValueError: For a missing or infinite label, labelings that are empty or differ in length,
            or a cell of `contingency` that is no count.

    Examples:
        >>> round(mutual_info_score([0, 0, 1, 1], [5, 5, 3, 3]), 3)
        0.693
    """
    if contingency is not None:
        return _given(contingency).information.mutual
    return _MUTUAL.of(cast(Data, labels_true), cast(Data, labels_pred), None)


@catalogued("clusters", "higher", _normalized_formula)
def normalized_mutual_info_score(
    labels_true: Data, labels_pred: Data, *, average_method: str = "arithmetic"
) -> float:
    """Mutual information as a share of the mean entropy of the two clusterings.

    Args:
        labels_true: Each row's true cluster: a number, text or any other label.
        labels_pred: Each row's predicted cluster. Its labels need not match the true ones.
        average_method: Which mean of the two entropies is the scale: "arithmetic", "geometric",
            "min" or "max".

    Returns:
        A number from 0 to 1. It is 1 if both have one cluster, and 0 if just one of them has.

    Raises:
        ValueError: For a missing or infinite label, a bad option, or labelings that differ in
            length.

    Examples:
        >>> round(normalized_mutual_info_score([0, 0, 1, 1], [0, 0, 1, 2]), 3)
        0.8
    """
    return _normalized_formula(average_method).of(labels_true, labels_pred, None)


@catalogued("clusters", "higher", _adjusted_formula)
def adjusted_mutual_info_score(
    labels_true: Data, labels_pred: Data, *, average_method: str = "arithmetic"
) -> float:
    """Normalized mutual information, adjusted so that random clusterings score 0 on average.

    Args:
        labels_true: Each row's true cluster: a number, text or any other label.
        labels_pred: Each row's predicted cluster. Its labels need not match the true ones.
        average_method: Which mean of the two entropies is the scale: "arithmetic", "geometric",
            "min" or "max".

    Returns:
        A number up to 1. It is 1 if both have one cluster, and 0 if just one of them has.

    Raises:
        ValueError: For a missing or infinite label, a bad option, or labelings that differ in
            length.

    Examples:
        >>> round(adjusted_mutual_info_score([0, 0, 1, 1], [0, 0, 1, 2]), 3)
        0.571
    """
    return _adjusted_formula(average_method).of(labels_true, labels_pred, None)


@catalogued("clusters", "higher", _HOMOGENEITY)
def homogeneity_score(labels_true: Data, labels_pred: Data) -> float:
    """How far each predicted cluster holds rows of only one true cluster.

    Args:
        labels_true: Each row's true cluster: a number, text or any other label.
        labels_pred: Each row's predicted cluster. Its labels need not match the true ones.

    Returns:
        Mutual information over the true entropy, from 0 to 1. It is 1 for one true cluster.

    Raises:
        ValueError: For a missing or infinite label, or labelings that differ in length.

    Examples:
        >>> homogeneity_score([0, 0, 1, 1], [0, 1, 2, 3])
        1.0
    """
    return _HOMOGENEITY.of(labels_true, labels_pred, None)


@catalogued("clusters", "higher", _COMPLETENESS)
def completeness_score(labels_true: Data, labels_pred: Data) -> float:
    """How far each true cluster lies in only one predicted cluster.

    Args:
        labels_true: Each row's true cluster: a number, text or any other label.
        labels_pred: Each row's predicted cluster. Its labels need not match the true ones.

    Returns:
        Mutual information over the predicted entropy, from 0 to 1. It is 1 for one predicted
        cluster.

    Raises:
        ValueError: For a missing or infinite label, or labelings that differ in length.

    Examples:
        >>> completeness_score([0, 0, 1, 1], [0, 1, 2, 3])
        0.5
    """
    return _COMPLETENESS.of(labels_true, labels_pred, None)


@catalogued("clusters", "higher", _v_measure)
def v_measure_score(labels_true: Data, labels_pred: Data, *, beta: float = 1.0) -> float:
    """The weighted harmonic mean of homogeneity and completeness.

    Args:
        labels_true: Each row's true cluster: a number, text or any other label.
        labels_pred: Each row's predicted cluster. Its labels need not match the true ones.
        beta: How many times as much completeness counts as homogeneity.

    Returns:
        A number from 0 to 1. With `beta=1` it is the normalized mutual information.

    Raises:
        ValueError: For a missing or infinite label, a bad option, or labelings that differ in
            length.

    Examples:
        >>> round(v_measure_score([0, 0, 1, 1], [0, 1, 2, 3]), 3)
        0.667
    """
    return _v_measure(beta).of(labels_true, labels_pred, None)


def homogeneity_completeness_v_measure(
    labels_true: Data, labels_pred: Data, *, beta: float = 1.0
) -> tuple[float, float, float]:
    """Homogeneity, completeness and V-measure, from one pass over the rows.

    Args:
        labels_true: Each row's true cluster: a number, text or any other label.
        labels_pred: Each row's predicted cluster. Its labels need not match the true ones.
        beta: How many times as much completeness counts as homogeneity.

    Returns:
        The three scores, each from 0 to 1.

    Raises:
        ValueError: For a missing or infinite label, a bad option, or labelings that differ in
            length.

    Examples:
        >>> homogeneity_completeness_v_measure([0, 0, 1, 1], [0, 1, 2, 3], beta=2)
        (1.0, 0.5, 0.6)
    """
    finish = functools.partial(_all_three, check_real("beta", beta, 0, math.inf, "[)"))
    return OfClusterings(finish).of(labels_true, labels_pred, None)


def expected_mutual_information(contingency: Data, n_samples: int) -> float:
    """The mean mutual information of all clusterings whose clusters have the given sizes.

    Args:
        contingency: A dense or sparse `contingency_matrix`. Only its margins count.
        n_samples: The sum of that matrix.

    Returns:
        The information in nats.

    Raises:
        ValueError: For a cell that is no count, or a sum other than `n_samples`.

    Examples:
        >>> round(expected_mutual_information([[2, 0], [0, 2]], 4), 3)
        0.231
    """
    table = _given(contingency)
    if check_integer("n_samples", n_samples, 1) != table.weight:
        raise bad_option("n_samples", f"the sum of contingency, {table.weight:.0f}", n_samples)
    return table.expected_information
