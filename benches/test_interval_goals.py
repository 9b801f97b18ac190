"""Intervals, beside the same work without them."""

import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import briskmetrics as bm

from .tables import Verdict, duration
from .timing import best_time, timed

PEAK_MEGABYTES = """
import sys, briskmetrics as bm
bm.evaluate(sys.argv[1], "log_loss", y_true="y", y_score="a", confidence=0.95).rows()
[line] = (line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(int(line.split()[1]) * 1024 / 1e6)
"""


def logs(rows):
    rng = np.random.default_rng(0)
    a, b = rng.random((2, rows))
    keys = {"country": rng.integers(0, 50, rows), "user": rng.integers(0, rows // 20, rows)}
    return {"y": rng.random(rows) < (a + b) / 4, "a": a, "b": b} | keys


def seconds(call):
    return best_time(call, timed(call)[1], 0.3)


def within(name, ours, plain, factor, floor=0.0):
    peer, goal = f"without intervals, {duration(plain)}", f"within {factor}x"
    is_met = ours <= max(factor * plain, floor)
    return Verdict(
        name, duration(ours), peer, f"{ours / plain:.2f}x", goal + " or 10 ms" * bool(floor), is_met
    )


@pytest.mark.parametrize("rows", [2_000_000, 20_000_000])
def test_a_report_by_country(rows, verdicts):
    table, metrics = pa.table(logs(rows)), ["auc", "ap", "log_loss", "brier"]

    def report(**options):
        return bm.evaluate(table, metrics, y_true="y", y_score=["a", "b"], by="country", **options)

    ours = seconds(lambda: report(confidence=0.95, clusters="user"))
    verdicts.append(within(f"report with intervals, {rows:,} rows", ours, seconds(report), 4))


@pytest.mark.parametrize("name", ["log_loss", "r2", "ap"])
def test_one_interval(name, verdicts):
    y, a, b, *_ = logs(1_000_000).values()
    rows, function = (a + b if name == "r2" else y, a), bm.metric(name).function
    ours, plain = (
        seconds(lambda: bm.confidence_interval(name, *rows)),
        seconds(lambda: function(*rows)),
    )
    verdicts.append(within(f"confidence_interval {name}, 1e6 rows", ours, plain, 4, 0.01))


@pytest.mark.parametrize("name", ["median_absolute_error", "roc_auc_ovr"])
def test_a_bootstrap_beside_gathering_its_rows(name, verdicts):
    """A function of one's own is resampled by gathering each replicate's rows."""
    rng, metric = np.random.default_rng(0), bm.metric(name)
    rows = rng.normal(size=(2, 100_000))
    if name == "roc_auc_ovr":
        rows = rng.integers(0, 10, 10_000), rng.dirichlet(np.ones(10), 10_000)
    ours = seconds(lambda: bm.confidence_interval(metric, *rows, method="bootstrap"))
    gathered = timed(lambda: bm.confidence_interval(lambda y, p: metric(y, p), *rows))[1]
    peer, ratio = f"gathering rows, {duration(gathered)}", gathered / ours
    verdicts.append(
        Verdict(
            f"bootstrap {name}", duration(ours), peer, f"{ratio:.1f}x", "10x faster", ratio >= 10
        )
    )


def test_memory_over_parquet(tmp_path, verdicts):
    part = pa.table(logs(1_000_000)).select(["y", "a"])
    with pq.ParquetWriter(path := tmp_path / "logs.parquet", part.schema) as writer:
        for _ in range(100):
            writer.write_table(part)
    peak = float(subprocess.check_output([sys.executable, "-c", PEAK_MEGABYTES, path]))
    path.unlink()
    name = "log_loss with intervals, 1e8 rows of Parquet"
    verdicts.append(Verdict(name, f"{peak:.0f} MB", "", "", "under 300 MB", peak < 300))
