"""Exact AUC on Spark beside MLlib's, and on Dask: `python -m benches.distributed --rows 1e7 1e8`.

It needs Linux, Java and the extras `bench`, `dask` and `spark`. Everything stays on loopback.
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
from pathlib import Path
from tempfile import TemporaryDirectory

import briskmetrics as bm

from .footprint import ROW_GROUP, peak_resident_bytes, write_log
from .tables import hardware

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
    peer = BinaryClassificationEvaluator(rawPredictionCol="p", labelCol="y", numBins=0)
    leads, peaks = [], []
    with SparkSession.builder.config(map=settings).getOrCreate() as spark:
        spark.sparkContext.setLogLevel("ERROR")
        meter = Meter(spark.sparkContext)

        def mllib_auc(frame):
            return peer.evaluate(frame.selectExpr("y", "double(p) as p"))

        frames = {rows: spark.read.parquet(path) for rows, (path, _) in logs.items()}
        for contender in (exact_auc, mllib_auc):
            contender(frames[min(logs)].sample(0.05, seed=0))  # warms the JVM and the workers
        for rows, frame in frames.items():
            results = []
            for name, contender in (("briskmetrics", exact_auc), ("MLlib", mllib_auc)):
                seconds, peak = measured(partial(meter.watching, contender, frame), logs[rows][1])
                shuffled, fetched = meter.read()
                results.append((seconds, peak))
                print(
                    f"Spark, {rows:.0e} rows, {name}: {seconds:.1f} s, "
                    f"{shuffled / rows:.2f} bytes shuffled per row, "
                    f"{fetched / 1e3:.0f} kB to the driver, Python driver {peak / 1e6:.0f} MB",
                    flush=True,
                )
            leads.append(results[1][0] / results[0][0])
            peaks.append(results[0][1])
        rows = min(logs)
        for name, asked in TRAFFIC.items():
            meter.watching(evaluate, with_more_columns(frames[rows], rows), **asked)
            print(f"{name}: {meter.read()[0] / rows:.3f} bytes shuffled per row", flush=True)
    return leads, peaks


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
    peaks = []
    with cluster, Client(cluster):
        for rows, (path, expected) in logs.items():
            frame = dd.read_parquet(path, split_row_groups=4)
            seconds, peak = measured(partial(exact_auc, frame), expected)
            peaks.append(peak)
            print(
                f"Dask, {rows:.0e} rows: {seconds:.1f} s, client and scheduler {peak / 1e6:.0f} MB",
                flush=True,
            )
    return peaks


def in_fresh_process(function, *arguments):
    """So that a driver's memory holds nothing of the data's making, or of the other engine."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", type=float, default=[1e7])
    parser.add_argument("--heap", default="8g", help="of the JVM, which both contenders share")
    options = parser.parse_args()
    sizes = sorted(set(map(int, options.rows)))
    if any(rows <= 0 or rows % ROW_GROUP for rows in sizes):
        parser.error(f"--rows must be multiples of {ROW_GROUP:,}")
    print(hardware(), flush=True)
    with TemporaryDirectory() as scratch:
        logs = {}
        for rows in sizes:
            path = os.path.join(scratch, f"{rows}.parquet")
            logs[rows] = path, in_fresh_process(write_log, path, rows)["roc_auc"]
        leads, spark_peaks = in_fresh_process(on_spark, logs, scratch, options.heap)
        dask_peaks = in_fresh_process(on_dask, logs, scratch)
    goals = {
        f"{lead:.1f}x MLlib at {rows:.0e} rows, for a goal of {GOAL}x": lead >= GOAL
        for rows, lead in zip(sizes, leads, strict=True)
    }
    if len(sizes) > 1:
        for engine, peaks in (("Spark", spark_peaks), ("Dask", dask_peaks)):
            growth = peaks[-1] / peaks[0]
            goals[f"{engine} driver memory {growth:.2f}x, for a goal of {FLAT}x"] = growth < FLAT
    for goal, is_met in goals.items():
        print(f"{'met' if is_met else 'MISSED'}: {goal}")
    return 0 if all(goals.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
