"""The goals of AUC in bounded memory, against our exact AUC in the same run. A miss fails."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import briskmetrics as bm

from .timing import best_time, timed

BOUNDED = bm.metric("auc", exact=False)
ROWS, BATCH = 10_000_000, 1_000_000


def clicks(rows, shift, dtype=np.float64):
    random = np.random.default_rng(0)
    scores = 1 / (1 + np.exp(-shift - random.normal(size=rows)))
    return (random.random(rows) < scores).astype(np.int8), scores.astype(dtype)


def in_one_call(metric, y, scores):
    return metric(y, scores)


def in_batches(metric, y, scores):
    evaluator = bm.Evaluator(metric)
    for start in range(0, len(y), BATCH):
        evaluator.update(y[start : start + BATCH], y_score=scores[start : start + BATCH])
    return evaluator.compute()["auc"]


def of_a_table(metric, y, scores):
    return bm.evaluate({"y": y, "s": scores}, metric, y_true="y", y_score="s")["auc"]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("shift", [0, -6], ids=["balanced", "rare clicks"])
@pytest.mark.parametrize("way", [in_one_call, in_batches, of_a_table])
def test_twice_as_fast_as_exact(way, shift, dtype):
    rows, values, seconds = clicks(ROWS, shift, dtype), [], []
    for metric in bm.metric("auc"), BOUNDED:
        value, first = timed(call := lambda metric=metric: way(metric, *rows))
        values.append(value)
        seconds.append(best_time(call, first, 0.3))
    exact, bounded = seconds
    print(f"{exact * 1e3:.1f} ms against {bounded * 1e3:.1f} ms: {exact / bounded:.2f} times")
    assert values[1] == pytest.approx(values[0], abs=1e-4)
    assert exact >= 2 * bounded


BILLION = """
import pickle, sys
import numpy as np
import briskmetrics as bm

random, evaluator = np.random.default_rng(0), bm.Evaluator(bm.metric("auc", exact=False))
for _ in range(1000):
    scores = random.random(1_000_000) * float(sys.argv[1])
    evaluator.update(random.random(1_000_000, np.float32) < scores, y_score=scores)
[row] = evaluator.compute().rows()
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
found = row, len(pickle.dumps(evaluator)), int(peak.split()[1]) << 10
sys.stdout.buffer.write(pickle.dumps(found))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads its peak memory from /proc")
@pytest.mark.parametrize("highest", [1, 0.002], ids=["balanced", "rare clicks"])
def test_a_billion_rows_in_200_mb(highest):
    output = subprocess.check_output([sys.executable, "-c", BILLION, str(highest)])
    row, state_bytes, peak_bytes = pickle.loads(output)
    print(f"bound {row['error_bound']:.2g}, state {state_bytes:,} B, process {peak_bytes:,} B")
    # Of calibrated scores that are uniform up to `highest`.
    assert row["value"] == pytest.approx(0.5 + 1 / (6 - 3 * highest), abs=1e-3)
    assert row["n"] == 10**9
    assert row["error_bound"] < 1e-4
    assert state_bytes < 2e6
    assert peak_bytes < 200e6
