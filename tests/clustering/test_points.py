"""Silhouette, Davies-Bouldin and Calinski-Harabasz, against their definitions and scikit-learn."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import sklearn.metrics
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import briskmetrics as bm

pytestmark = pytest.mark.filterwarnings("error")
DISTANCES = ["euclidean", "manhattan", "cosine"]
CENTRED = ["calinski_harabasz_score", "davies_bouldin_score"]
SCORES = ["silhouette_score", "silhouette_samples", *CENTRED]
# Clusters that share a band of the kernel, fill one, and span several.
SIZES = {
    "three points": [2, 1],
    "mixed": [1, 3, 300, 2, 127, 1, 129, 5, 128],
    "pairs": [2] * 150 + [1],
    "two large": [530, 20],
}


def blobs(sizes, width=5, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.arange(len(sizes)).repeat(sizes))
    return rng.normal(size=(len(labels), width)) + 2 * rng.normal(size=(len(sizes), width))[
        labels
    ], labels


def by_definition(distances, labels):
    members = labels[:, None] == np.unique(labels)
    sums, sizes = distances @ members, members.sum(axis=0)
    others = (members @ sizes) - 1
    own = sums[members] / np.maximum(others, 1)
    nearest = np.where(members, np.inf, sums / sizes).min(axis=1)
    return np.where(others > 0, (nearest - own) / np.maximum(own, nearest), 0)


def distances_of(X, metric):
    distances = cdist(X, X, metric.replace("manhattan", "cityblock"))
    np.fill_diagonal(distances, 0)
    return distances


@pytest.mark.parametrize("metric", DISTANCES)
@pytest.mark.parametrize("width", [3, 33, 700])
@pytest.mark.parametrize("sizes", SIZES)
def test_silhouettes_against_the_definition(sizes, width, metric):
    X, labels = blobs(SIZES[sizes], width)
    X[:, 2:] *= np.random.default_rng(1).random(X[:, 2:].shape) < 0.2
    distances = distances_of(X, metric)
    expected = by_definition(distances, labels)
    for form in np.asarray, scipy.sparse.csr_array:
        assert_allclose(bm.silhouette_samples(form(X), labels, metric=metric), expected, atol=1e-11)
        found = bm.silhouette_samples(form(distances), labels, metric="precomputed")
        assert_allclose(found, expected, atol=1e-13)


@pytest.mark.parametrize("sizes", SIZES)
@pytest.mark.parametrize("name", SCORES)
def test_as_in_scikit_learn(name, sizes):
    X, labels = blobs(SIZES[sizes])
    got, expected = (getattr(module, name)(X, labels) for module in (bm, sklearn.metrics))
    assert type(got) is type(expected)
    # Their distance from a lone point to its own centre is the root of a rounding error.
    assert_allclose(got, expected, rtol=1e-7 if "davies" in name else 1e-10, atol=1e-13)


def test_davies_bouldin_against_the_definition():
    X, labels = blobs(SIZES["mixed"])
    centres = np.array([X[labels == each].mean(axis=0) for each in np.unique(labels)])
    spreads = np.bincount(labels, np.linalg.norm(X - centres[labels], axis=1)) / np.bincount(labels)
    likeness = (spreads + spreads[:, None]) / (cdist(centres, centres) + np.diag(spreads + np.inf))
    assert bm.davies_bouldin_score(X, labels) == pytest.approx(likeness.max(1).mean(), rel=1e-13)


@pytest.mark.parametrize("name", SCORES)
def test_moving_and_scaling_the_points_changes_nothing(name):
    X, labels = blobs(SIZES["mixed"])
    X, function = np.round(X * 256) / 256, getattr(bm, name)
    expected = function(X, labels)
    for moved in X + 2.0**40, X - [2.0**40, 0, -(2.0**30), 0, 1], X * 2.0**900, X * 2.0**-900:
        assert_allclose(function(moved, labels), expected, rtol=1e-13, atol=1e-14)
        if name not in CENTRED:
            found = function(scipy.sparse.csr_array(moved), labels)
            assert_allclose(found, expected, rtol=1e-11, atol=1e-12)
    if name != "calinski_harabasz_score":
        theirs = getattr(sklearn.metrics, name)(X + 2.0**40, labels)
        assert not np.allclose(theirs, expected, rtol=0.01)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_cosine_of_nearly_parallel_points(form):
    """There the distance is half the square of the angle."""
    angles, labels = blobs([40, 50, 60], 1)
    found = bm.silhouette_samples(form(np.c_[np.ones(150), 1e-9 * angles]), labels, metric="cosine")
    assert_allclose(found, by_definition((angles - angles.T) ** 2, labels), atol=1e-12)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("metric", DISTANCES)
def test_zeros_and_equal_points(metric, form):
    X, labels = blobs([5, 6, 7])
    X[:5] = 0
    for points in X, np.zeros_like(X), np.eye(3)[labels // 2]:
        expected = sklearn.metrics.silhouette_samples(points, labels, metric=metric)
        assert_allclose(
            bm.silhouette_samples(form(points), labels, metric=metric), expected, atol=1e-12
        )


def test_clusters_around_one_centre_are_not_compared():
    turn = np.linspace(0, 2 * np.pi, 50, endpoint=False)
    X = np.vstack([radius * np.c_[np.cos(turn), np.sin(turn)] for radius in (1, 3)])
    assert bm.davies_bouldin_score(X, np.arange(100) // 50) == 0


def test_given_distances_need_not_be_symmetric_or_stored():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 4, 60)
    distances = (
        rng.integers(0, 9, (60, 60)) * (rng.random((60, 60)) < 0.2) * (1 - np.eye(60, dtype=int))
    )
    expected = sklearn.metrics.silhouette_samples(distances, labels, metric="precomputed")
    for form in np.asarray, np.asfortranarray, scipy.sparse.coo_array:
        assert_allclose(
            bm.silhouette_samples(form(distances), labels, metric="precomputed"), expected
        )


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "chebyshev", "working_memory": 0.01},
        {"metric": "minkowski", "p": 3},
        {"metric": "euclidean", "squared": True},
        {"metric": lambda a, b: abs(a[0] - b[0])},
        {"metric": "l1", "n_jobs": 2},
        {"sample_size": 50, "random_state": 3},
        {"sample_size": 10**6, "random_state": 3, "metric": "cosine"},
    ],
)
def test_other_distances_and_samples(options):
    X, labels = blobs([30, 40, 20])
    expected = sklearn.metrics.silhouette_score(X, labels, **options)
    assert bm.silhouette_score(X, labels, **options) == pytest.approx(expected, rel=1e-11)


def test_tight_clusters_far_apart_in_many_dimensions():
    """Dot products would leave nothing of the distances within each half."""
    X, labels = blobs([20, 30, 140, 9, 25], 40)
    X[labels % 2 == 1] += 1e9
    expected = by_definition(distances_of(X, "euclidean"), labels)
    assert_allclose(bm.silhouette_samples(X, labels), expected, atol=1e-13)


@pytest.mark.parametrize("name", SCORES)
def test_containers(name):
    X, labels = blobs([300, 40, 20])
    X, function = np.round(4 * X), getattr(bm, name)
    words = np.array(["b", "c", "a"])[labels]
    forms = pd.DataFrame, pl.DataFrame, np.ndarray.tolist, np.asfortranarray
    for points in (*(form(X) for form in forms), X.astype("f4"), X.astype("i1")):
        assert_array_equal(function(points, words), function(X, labels))


@pytest.mark.parametrize("name", SCORES)
def test_bad_input_is_named(name):
    function, (X, labels) = getattr(bm, name), blobs([300, 400])
    spoiled = X.copy()
    spoiled[[500, 600], [3, 0]] = np.nan
    variants = [{}] if name in CENTRED else [{"metric": each} for each in (*DISTANCES, "chebyshev")]
    for options in variants + [{"sample_size": 9}] * (name == "silhouette_score"):
        for form in (np.asarray, scipy.sparse.csr_array)[: 1 + (name not in CENTRED)]:
            with pytest.raises(bm.InputError, match="X contains NaN at row 500, column 3"):
                function(form(spoiled), labels, **options)
    for points, clusters, message in [
        (X, np.where(np.arange(700) == 9, np.inf, labels), "labels contains infinity.* row 9"),
        (X, labels[1:], "labels has no row 699"),
        (X[:, 0], labels, "Expected 2D array"),
        (X[:0], labels[:0], "0 sample"),
        (X[:, :0], labels, "0 feature"),
        (X, np.zeros(700), "Number of labels is 1"),
        (X, np.arange(700), "Number of labels is 700"),
    ]:
        with pytest.raises(ValueError, match=message):
            function(points, clusters)


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
def test_bad_distances_are_named(form):
    for distances, message in [
        ([[0, 1, 1], [1, 0, -2], [1, 1, 0]], "Negative values.* row 1, column 2"),
        ([[0, 1, 1], [1, 0, 1], [1, 1, 1]], "diagonal.* row 2, column 2"),
        ([[0, 1], [1, 0], [1, 1]], "square"),
    ]:
        with pytest.raises(ValueError, match=message):
            bm.silhouette_score(form(distances), [0, 0, 1], metric="precomputed")


def test_same_bits_on_any_number_of_threads(request):
    request.addfinalizer(lambda: bm.set_num_threads(None))
    small, large, results = blobs([700, 3, 500, 60, 60], 19), blobs([90_000] * 3), set()
    for threads in (1, 2, 5):
        bm.set_num_threads(threads)
        found = [bm.silhouette_samples(*small, metric=each).tobytes() for each in DISTANCES]
        results.add((*found, *(getattr(bm, name)(*large) for name in CENTRED)))
    assert len(results) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of memory in Linux's unit")
def test_memory_follows_the_points_and_needs_no_other_package():
    program = """
import resource, sys
sys.modules["sklearn"] = sys.modules["scipy"] = None
import numpy as np, briskmetrics as bm
X = np.random.default_rng(0).random((12_000, 2))
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
for metric in "euclidean", "cosine":
    for clusters in 2, 6000:
        bm.silhouette_score(X, np.arange(12_000) % clusters, metric=metric)
bm.davies_bouldin_score(X, np.arange(12_000) % 6000)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
try:
    bm.silhouette_score(X, np.arange(12_000) % 2, metric="chebyshev")
except ImportError as error:
    print(error)
"""
    kibibytes, error = subprocess.check_output([sys.executable, "-c", program], text=True).split(
        "\n", 1
    )
    assert int(kibibytes) < 40_000 and "need scikit-learn" in error
