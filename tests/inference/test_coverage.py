"""A short run of the simulation whose full figures are in docs/intervals.md."""

import subprocess
import sys
from pathlib import Path

import pytest

TRIALS = 200


def simulated(only):
    """The coverage, width and false positives of the first cell with this in its name."""
    command = [sys.executable, "-m", "benches.coverage", f"--trials={TRIALS}", f"--only={only}"]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert run.stdout, run.stderr
    return [float(each.strip(" %")) for each in run.stdout.splitlines()[0].split("|")[3:6]]


@pytest.mark.parametrize(
    "cell", ["sensitivity 0.95", "roc_auc 0.95, 10 ", "ece, calibrated", "lognormal", "f1, 20 clu"]
)
def test_intervals_cover_the_truth_and_tests_keep_their_level(cell):
    coverage, _, false_positives = simulated(cell)
    assert coverage >= 91 and false_positives <= 7


def test_ignoring_clusters_rejects_too_often():
    coverage, _, false_positives = simulated("rmse, 100 clusters ignored")
    assert coverage < 85 and false_positives > 15
