"""The speed goals of the clustering scores. A missed goal fails, and so does a wrong answer."""

from functools import cache, partial

import numpy as np
import pytest

import briskmetrics as bm

from .libraries import SKLEARN, LazyModule
from .tables import Verdict, duration, times
from .timing import best_time, timed

GENIE = "genieclust"
theirs = LazyModule("sklearn.metrics.cluster")
partitions = LazyModule("genieclust.compare_partitions")
validity = LazyModule("genieclust.cluster_validity")
OF_POINTS = (
    "silhouette_score",
    "silhouette_samples",
    "calinski_harabasz_score",
    "davies_bouldin_score",
)
# A function, and how many times faster than each peer it should be.
GOALS = {
    name: {SKLEARN: 3} for name in bm.cluster.__all__ if name != "expected_mutual_information"
} | {
    "adjusted_rand_score": {SKLEARN: 50, GENIE: 2},
    "normalized_mutual_info_score": {SKLEARN: 50},
    "adjusted_mutual_info_score": {SKLEARN: 100},
    "silhouette_score": {SKLEARN: 8, GENIE: 6},
}


@cache
def labelings(true, predicted, rows=1_000_000):
    """Clusters of near-equal size, which agree on seven rows in ten."""
    rng = np.random.default_rng(0)
    truth = rng.integers(0, true, rows)
    agreeing = truth * predicted // true
    return truth, np.where(rng.random(rows) < 0.7, agreeing, rng.integers(0, predicted, rows))


@cache
def points(rows=20_000, width=32, clusters=10):
    rng = np.random.default_rng(0)
    labels = rng.integers(0, clusters, rows)
    return rng.normal(size=(rows, width)) + rng.normal(size=(clusters, width))[labels], labels


def peer_function(peer, name):
    if peer == SKLEARN:
        return getattr(theirs, name)
    return validity.silhouette_index if name in OF_POINTS else partitions.adjusted_rand_score


def answer_and_time(function, arguments):
    answer, first = timed(call := partial(function, *arguments))
    return answer, best_time(call, first, 0.5, patience=6)


@pytest.mark.parametrize("name", GOALS)
def test_speed(name, verdicts):
    arguments = points() if name in OF_POINTS else labelings(100, 100)
    work = f"{name}, {'2e4 × 32, 10' if name in OF_POINTS else '1e6 rows, 100'} clusters"
    ours, our_time = answer_and_time(getattr(bm, name), arguments)
    for peer, goal in GOALS[name].items():
        answer, time = answer_and_time(peer_function(peer, name), arguments)
        np.testing.assert_allclose(ours, answer, rtol=1e-8, atol=1e-12)
        ratio, against = time / our_time, f"{peer}, {duration(time)}"
        verdict = Verdict(
            work, duration(our_time), against, times(ratio), f"{goal}× faster", ratio >= goal
        )
        verdicts.append(verdict)


def test_adjusted_mutual_information_of_many_clusters(verdicts):
    """scikit-learn would take many minutes, so the tests check such values at smaller sizes."""
    seconds = answer_and_time(bm.adjusted_mutual_info_score, labelings(8000, 7000))[1]
    work, time = "adjusted_mutual_info_score, 1e6 rows, 8,000 × 7,000 clusters", duration(seconds)
    verdicts.append(Verdict(work, time, "", time, "under 1 s", seconds < 1))
