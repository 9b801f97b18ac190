"""Scores of how compact and how far apart clusters are, from the points and no true labels."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np

from .. import _core
from .._errors import InputError
from .._inputs.forms import Numbers
from .._inputs.labels import Labels
from .._inputs.numbers import bad_value, check_values, unequal_lengths
from .._inputs.points import SparseRows, point_matrix
from .._options import bad_option, check_integer
from .._statistics.contingency import cluster_labels, coded_clusters
from .._types import Array, Data

__all__ = [
    "calinski_harabasz_score", "davies_bouldin_score", "silhouette_samples", "silhouette_score",
]  # fmt: skip

type Points = Numbers | SparseRows
type Distance = str | Callable[..., float]
# Each point's cluster, and the number of clusters.
type Clusters = tuple[Array, int]

_NATIVE = {
    "euclidean": "euclidean", "l2": "euclidean", "cosine": "cosine", "precomputed": "precomputed",
    "manhattan": "manhattan", "cityblock": "manhattan", "l1": "manhattan",
}  # fmt: skip
# scikit-learn's limits on its own threads and memory, which change no distance.
_RESOURCES = {"n_jobs", "working_memory"}
_NEGATIVE = "Negative values in data are no distances, but {} contains {}".format


def _loaded(X: Data, labels: Data) -> tuple[Points, Labels]:
    points, clusters = point_matrix(X, "X"), cluster_labels(labels, "labels")
    if len(points) != len(clusters):
        raise unequal_lengths({"X": points, "labels": clusters})
    return points, clusters


def _clusters(labels: Labels) -> Clusters:
    codes, distinct = coded_clusters(labels, "labels")
    if not 1 < len(distinct) < len(codes):
        raise ValueError(
            f"Number of labels is {len(distinct)}. Valid values are 2 to n_samples - 1 (inclusive)"
        )
    return codes, len(distinct)


def _explained(fault: _core.Fault, points: Points) -> InputError:
    row, column = fault.args[2:]
    if isinstance(points, SparseRows):
        problem = bad_value(points.values, "X", row, 0, _NEGATIVE).problem
        return InputError(problem, "X", *points.place_of(row))
    return bad_value(points, "X", row, column, _NEGATIVE)


def _check_finite(points: Points) -> None:
    """For points that no kernel is about to read."""
    values = points.values if isinstance(points, SparseRows) else points
    try:
        _core.check_values(values, "finite") if len(values) else None
    except _core.Fault as fault:
        raise _explained(fault, points) from None


def _check_distances(distances: Points) -> None:
    if distances.shape[0] != distances.shape[1]:
        raise ValueError(
            f"Precomputed distances must be a square matrix, but X has shape {distances.shape}."
        )
    matrix = distances.matrix if isinstance(distances, SparseRows) else np.asarray(distances)
    diagonal = matrix.diagonal()
    tolerance = 100 * np.finfo(diagonal.dtype).eps if diagonal.dtype.kind == "f" else 0
    if (wrong := np.abs(diagonal) > tolerance).any():
        problem = (
            "The precomputed distance matrix contains non-zero elements on the diagonal. Use "
            "np.fill_diagonal(X, 0)"
        )
        raise InputError(problem, "X", int(wrong.argmax()), int(wrong.argmax()))


def _from_scikit_learn(
    points: Points, clusters: Clusters, metric: Distance, options: dict[str, Any]
) -> Array:
    """By another distance, a few rows of the matrix at a time."""
    try:
        from sklearn.metrics import pairwise_distances_chunked
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"Only the distances {', '.join(_NATIVE)}, without options, are built in. Others need "
            "scikit-learn, which is not installed: pip install scikit-learn",
            name=error.name,
        ) from error

    def of_rows(distances: Array, first_row: int) -> Array:
        try:
            return _core.silhouettes_of_distances(distances, clusters, first_row)
        except _core.Fault as fault:
            row, other = fault.args[2:]
            problem = f"The distance to row {other} is {distances[row, other]} by {metric!r}"
            raise InputError(problem, "X", first_row + row) from None

    _check_finite(points)
    matrix = points.matrix if isinstance(points, SparseRows) else np.asarray(points)
    chunks = pairwise_distances_chunked(matrix, reduce_func=of_rows, metric=metric, **options)
    return np.concatenate(list(chunks))


def _silhouettes(
    points: Points, labels: Labels, metric: Distance, options: dict[str, Any]
) -> Array:
    clusters, native = _clusters(labels), _NATIVE.get(metric) if isinstance(metric, str) else None
    if native is None or not options.keys() <= _RESOURCES:
        return _from_scikit_learn(points, clusters, metric, options)
    try:
        if isinstance(points, SparseRows):
            rows = points.values, points.indices, points.bounds
            return _core.silhouettes_of_sparse(rows, clusters, native)
        if native == "precomputed":
            return _core.silhouettes_of_distances(points, clusters, 0)
        return _core.silhouettes_of_points(points, clusters, native)
    except _core.Fault as fault:
        raise _explained(fault, points) from None


def _for_silhouettes(X: Data, labels: Data, metric: Distance) -> tuple[Points, Labels]:
    if not (isinstance(metric, str) or callable(metric)):
        raise bad_option("metric", "the name of a distance, or a callable", metric)
    points, clusters = _loaded(X, labels)
    if metric == "precomputed":
        _check_distances(points)
    return points, clusters


def _sampled(points: Points, rows: Array, is_square: bool) -> Points:
    matrix = points.matrix if isinstance(points, SparseRows) else np.asarray(points)
    part = matrix[np.ix_(rows, rows)] if is_square else matrix[rows]
    return SparseRows(part, "X") if isinstance(points, SparseRows) else part


def _shuffler(random_state: object) -> Callable[[int], Array]:
    """NumPy's legacy generator, so that a seed draws the rows that it does in scikit-learn."""
    if random_state is None:
        return np.random.permutation
    if isinstance(random_state, np.random.RandomState):
        return random_state.permutation
    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**32:
        return lambda rows: np.random.RandomState(int(random_state)).permutation(rows)
    expected = "an int in the range [0, 4294967295], a numpy.random.RandomState or None"
    raise bad_option("random_state", expected, random_state)


def silhouette_samples(
    X: Data, labels: Data, *, metric: Distance = "euclidean", **kwds: Any
) -> Array:
    """How much nearer each point is to its own cluster than to the nearest other one.

    Args:
        X: A dense or sparse matrix with a row for each point, or of the distances between them.
        labels: Each point's cluster.
        metric: "euclidean", "cosine", "manhattan" or "precomputed". Any other distance of
            scikit-learn, or a function of two points, needs that package.
        **kwds: Options of such a distance.

    Returns:
        For each point, `(b - a) / max(a, b)`, where `a` is its mean distance to the rest of its
        cluster and `b` that to the nearest other cluster. It is 0 for a cluster of one point.

    Raises:
        ValueError: For a bad value or shape, one cluster, or a cluster for each point.
        ImportError: For another distance, without scikit-learn.

    Examples:
        >>> silhouette_samples([[0], [1], [4]], ["a", "a", "b"]).round(2)
        array([0.75, 0.67, 0.  ])
    """
    return _silhouettes(*_for_silhouettes(X, labels, metric), metric, kwds)


def silhouette_score(
    X: Data,
    labels: Data,
    *,
    metric: Distance = "euclidean",
    sample_size: int | None = None,
    random_state: "int | np.random.RandomState | None" = None,
    **kwds: Any,
) -> float:
    """The mean of `silhouette_samples`.

    Args:
        X: A dense or sparse matrix with a row for each point, or of the distances between them.
        labels: Each point's cluster.
        metric: "euclidean", "cosine", "manhattan" or "precomputed". Any other distance of
            scikit-learn, or a function of two points, needs that package.
        sample_size: Score only this many points, drawn at random, among themselves.
        random_state: The seed or the generator of that draw.
        **kwds: Options of a distance of scikit-learn.

    Returns:
        A number from -1 to 1. Higher is better.

    Raises:
        ValueError: For a bad value, shape or option, one cluster, or a cluster for each point.
        ImportError: For another distance, without scikit-learn.

    Examples:
        >>> round(silhouette_score([[0], [1], [4], [5]], [0, 0, 1, 1]), 3)
        0.746
    """
    shuffled = _shuffler(random_state)
    size = None if sample_size is None else check_integer("sample_size", sample_size, 1)
    points, clusters = _for_silhouettes(X, labels, metric)
    if size is not None:
        _check_finite(points)
        if metric == "precomputed" and not isinstance(points, SparseRows):
            check_values(points, "X", "non_negative")
        codes, rows = coded_clusters(clusters, "labels")[0], shuffled(len(points))[:size]
        points, clusters = _sampled(points, rows, metric == "precomputed"), codes[rows]
    return float(_silhouettes(points, clusters, metric, kwds).mean())


def _of_centres[T](
    kernel: Callable[[Numbers, Clusters], T], X: Data, labels: Data
) -> tuple[T, Clusters]:
    points, loaded = _loaded(X, labels)
    if isinstance(points, SparseRows):
        raise bad_option("X", "a dense array-like", X)
    clusters = _clusters(loaded)
    try:
        return kernel(points, clusters), clusters
    except _core.Fault as fault:
        raise _explained(fault, points) from None


def calinski_harabasz_score(X: Data, labels: Data) -> float:
    """The variance between the clusters over that within them, each by its degrees of freedom.

    Args:
        X: A dense matrix with a row for each point.
        labels: Each point's cluster.

    Returns:
        A number from 0 up. Higher is better. It is 1 if no cluster has any spread.

    Raises:
        ValueError: For a bad value or shape, one cluster, or a cluster for each point.

    Examples:
        >>> calinski_harabasz_score([[0], [1], [4], [5]], [0, 0, 1, 1])
        32.0
    """
    (between, within), (codes, count) = _of_centres(_core.dispersions, X, labels)
    return between / within * (len(codes) - count) / (count - 1) if within else 1.0


def davies_bouldin_score(X: Data, labels: Data) -> float:
    """How alike each cluster is to its likest other one, on average.

    The likeness of two clusters is the sum of their spreads over the distance between their
    centres, and a spread is the mean distance to the centre.

    Args:
        X: A dense matrix with a row for each point.
        labels: Each point's cluster.

    Returns:
        A number from 0 up. Lower is better. Clusters with the same centre are not compared.

    Raises:
        ValueError: For a bad value or shape, one cluster, or a cluster for each point.

    Examples:
        >>> davies_bouldin_score([[0], [1], [4], [5]], [0, 0, 1, 1])
        0.25
    """
    return _of_centres(_core.davies_bouldin, X, labels)[0]
