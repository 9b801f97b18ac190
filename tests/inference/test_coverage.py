"""A short run of the simulation whose full figures are in docs/intervals.md."""

import runpy
from pathlib import Path

import numpy as np
import pytest

SIMULATION = runpy.run_path(str(Path(__file__).parents[2] / "benches" / "coverage.py"))
rates, CASES = SIMULATION["rates"], SIMULATION["CASES"]


@pytest.mark.parametrize("clustered", [False, True])
def test_intervals_cover_the_truth_and_tests_keep_their_level(clustered):
    cases = [case for case in CASES if case.told and case.clustered == clustered]
    found = np.array([rates(case, 500, n_resamples=400) for case in cases])
    # One case has a standard error of 1%, so it gets three of them; their mean gets the goal.
    assert (abs(found - [0.95, 0.05]) <= 0.03).all(), found
    assert (abs(found.mean(axis=0) - [0.95, 0.05]) <= 0.02).all(), found


def test_ignoring_clusters_rejects_too_often():
    case = next(case for case in CASES if not case.told)
    coverage, false_positives = rates(case, 200)
    assert coverage < 0.85 and false_positives > 0.15
