"""Exact AUC on Spark beside MLlib's, and on Dask: `python -m benches.distributed --rows 1e7 1e8`.

It needs Linux, Java and the extras `bench`, `dask` and `spark`. Everything stays on loopback.
The output is Markdown, for docs/distributed.md.
"""

import argparse
import math
import multiprocessing
import os
import sys
import time
import uuid
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import briskmetrics as bm

from . import tuned
from .footprint import ROW_GROUP, peak_resident_bytes, write_log
from .libraries import pq
from .tables import duration, figure, hardware, table

GOAL = 2
# The driver's memory counts as flat if it grows by less than this factor over all sizes.
FLAT = 1.1
REPEATS = 3
# A contender is not run again once it has used this many seconds on one size.
PATIENCE = 60
# What is asked, from columns that `with_more_columns` makes.
TRAFFIC = {
    "log loss, accuracy": {"metrics": ["log_loss", "accuracy"], "threshold": 0.5},
    "AUC, scores with three decimals": {"y_score": "rounded"},
    "AUC, float32": {},
    "AUC, float64": {"y_score": "double"},
    "AUC, average precision and KS, float64": {"metrics": ["auc", "ap", "ks"], "y_score": "double"},
    "AUC, float64 scores and weights": {"y_score": "double", "sample_weight": "weight"},
    "AUC by 50 countries and overall, float32": {"by": "country"},
    "group AUC, 100 rows a user, float32": {"metrics": ["group_auc"], "groups": "user"},
}


class Run(NamedTuple):
    engine: str
    rows: int
    contender: str
    seconds: float
    peak: int
    # Only Spark counts these bytes.
    shuffled: int | None = None
    fetched: int | None = None

    def cells(self):
        traffic = ("", "")
        if self.shuffled is not None:
            traffic = figure(self.shuffled / self.rows), f"{figure(self.fetched / 1e3)} kB"
        work = self.engine, f"{self.rows:,}", self.contender
        return *work, duration(self.seconds), *traffic, f"{self.peak / 1e6:.0f} MB"


def announced(run):
    print(*run.cells()[:4], sep=", ", file=sys.stderr, flush=True)
    return run


def log_of(path, rows):
    """Writes the file and returns its AUC by NumPy. A short file is the start of a row group."""
    auc = write_log(path, max(rows, ROW_GROUP))["roc_auc"]
    if rows >= ROW_GROUP:
        return auc
    log = pq.read_table(path).slice(0, rows)
    pq.write_table(log, path)
    return tuned.roc_auc(log["y"].to_numpy() == 1, log["p"].to_numpy())


def evaluate(frame, **asked):
    return bm.evaluate(frame, **{"metrics": ["auc"], "y_true": "y", "y_score": "p"} | asked)


def exact_auc(frame):
    return evaluate(frame)["auc"]


def measured(call, expected):
    """The best seconds of a call whose answer is checked, and this process's peak bytes."""
    Path("/proc/self/clear_refs").write_text("5")
    seconds = []
    while len(seconds) < REPEATS and sum(seconds) < PATIENCE:
        start = time.perf_counter()
        value = call()
        seconds.append(time.perf_counter() - start)
        if not math.isclose(value, expected, rel_tol=1e-9):
            raise AssertionError(f"{call} gave {value}, where NumPy gives {expected}")
    return min(seconds), peak_resident_bytes()


class Meter:
    """Spark's own count of the bytes that the last call shuffled, and sent to the driver."""

    def __init__(self, context):
        self.context = context

    def watching(self, function, *arguments, **keywords):
        self.group = str(uuid.uuid4())
        self.context.setJobGroup(self.group, "benchmark")
        return function(*arguments, **keywords)

    def read(self):
        inner, tracker = self.context._jsc.sc(), self.context.statusTracker()
        inner.listenerBus().waitUntilEmpty()
        jobs = map(tracker.getJobInfo, tracker.getJobIdsForGroup(self.group))
        numbers = {number for job in jobs for number in job.stageIds}
        stages = [inner.statusStore().lastStageAttempt(number) for number in numbers]
        return sum(s.shuffleWriteBytes() for s in stages), sum(s.resultSize() for s in stages)


def with_more_columns(frame, rows):
    return frame.selectExpr(
        "y",
        "p",
        "round(p, 3) as rounded",
        "p * (1 - rand(1) * 1e-6) as double",
        "rand(2) as weight",
        "concat('country ', floor(rand(3) * 50)) as country",
        f"floor(rand(4) * {rows // 100}) as user",
    )


def on_spark(logs, scratch, heap):
    from pyspark.ml.evaluation import BinaryClassificationEvaluator
    from pyspark.sql import SparkSession

    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    settings = {
        "spark.master": "local[*]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": heap,
        "spark.local.dir": scratch,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    runs, traffic = [], []
    with SparkSession.builder.config(map=settings).getOrCreate() as spark:
        spark.sparkContext.setLogLevel("ERROR")
        meter = Meter(spark.sparkContext)
        peer = BinaryClassificationEvaluator(rawPredictionCol="p", labelCol="y", numBins=0)

        def mllib_auc(frame):
            return peer.evaluate(frame.selectExpr("y", "double(p) as p"))

        frames = {rows: spark.read.parquet(path) for rows, (path, _) in logs.items()}
        for contender in (exact_auc, mllib_auc):
            contender(frames[min(logs)].sample(0.05, seed=0))  # warms the JVM and the workers
        for rows, frame in frames.items():
            for name, contender in (("briskmetrics", exact_auc), ("MLlib", mllib_auc)):
                found = measured(partial(meter.watching, contender, frame), logs[rows][1])
                runs.append(announced(Run("Spark", rows, name, *found, *meter.read())))
        rows = min(logs)
        for name, asked in TRAFFIC.items():
            meter.watching(evaluate, with_more_columns(frames[rows], rows), **asked)
            traffic.append((name, figure(meter.read()[0] / rows)))
    return runs, traffic


def on_dask(logs, scratch):
    import dask.dataframe as dd
    from distributed import Client, LocalCluster

    cluster = LocalCluster(
        n_workers=os.cpu_count(),
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=scratch,
    )
    runs = []
    with cluster, Client(cluster):
        for rows, (path, expected) in logs.items():
            frame = dd.read_parquet(path, split_row_groups=4)
            found = measured(partial(exact_auc, frame), expected)
            runs.append(announced(Run("Dask", rows, "briskmetrics", *found)))
    return runs


def in_fresh_process(function, *arguments):
    """So that a driver's memory holds nothing of the data's making, or of the other engine."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def goals_of(runs):
    """Whether each goal is met, by its text."""
    goals = {}
    spark, dask, mllib = (
        [run for run in runs if (run.engine, run.contender) == key]
        for key in (("Spark", "briskmetrics"), ("Dask", "briskmetrics"), ("Spark", "MLlib"))
    )
    for ours, theirs in zip(spark, mllib, strict=True):
        lead = theirs.seconds / ours.seconds
        text = f"{lead:.1f}× as fast as MLlib at {ours.rows:,} rows, for a goal of {GOAL}×"
        goals[text] = lead >= GOAL
    for first, *larger in (spark, dask):
        if larger:
            growth = larger[-1].peak / first.peak
            text = f"{first.engine} driver memory grows {growth:.2f}×, for a goal of {FLAT}×"
            goals[text] = growth < FLAT
    return goals


def markdown(runs, traffic, goals):
    versions = ", ".join(f"{name} {version(name)}" for name in ("pyspark", "dask"))
    header = ("Engine", "Rows", "Evaluator", "Time", "Bytes shuffled per row", "To the driver")
    parts = [
        f"On {hardware()}, with {versions}.",
        table((*header, "Python driver's peak"), [run.cells() for run in runs]),
        "\n".join(f"- {'Met' if met else 'MISSED'}: {goal}." for goal, met in goals.items()),
        table((f"Request, on {runs[0].rows:,} rows", "Bytes shuffled per row"), traffic),
    ]
    return "\n\n".join(parts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", type=float, default=[1e7])
    parser.add_argument("--heap", default="8g", help="of the JVM, which both contenders share")
    options = parser.parse_args()
    sizes = sorted(set(map(int, options.rows)))
    if any(rows < 1000 or (rows > ROW_GROUP and rows % ROW_GROUP) for rows in sizes):
        parser.error(f"--rows must be from 1,000 to {ROW_GROUP:,}, or multiples of the latter")
    with TemporaryDirectory() as scratch:
        logs = {}
        for rows in sizes:
            path = os.path.join(scratch, f"{rows}.parquet")
            logs[rows] = path, in_fresh_process(log_of, path, rows)
        runs, traffic = in_fresh_process(on_spark, logs, scratch, options.heap)
        runs += in_fresh_process(on_dask, logs, scratch)
    goals = goals_of(runs)
    print(markdown(runs, traffic, goals))
    return 0 if all(goals.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
