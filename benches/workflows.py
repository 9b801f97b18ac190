"""Cases that are more than one function on arrays: streams, files, the command line, intervals.

Each maps contenders' names to binders that take the data and return a call.
"""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import NormalDist
from tempfile import TemporaryDirectory

import numpy as np

import briskmetrics as bm

from . import tuned
from .data import K
from .libraries import ARGSORT, ONE_CALL, OURS, SKLEARN, LazyModule, arrow_csv, pb, pds, pl, pq, sk
from .peers import ENGINES, on_each_engine

duckdb = LazyModule("duckdb")
rapidstats = LazyModule("rapidstats")

ROOT = Path(__file__).resolve().parent.parent
BYTECODE = TemporaryDirectory()
AUC_REPLICATES, F1_REPLICATES = 1_000, 10_000


def on_arrays(function):
    return lambda data: partial(function, *data.arrays)


def evaluator(metric, function, argument):
    def stream(data):
        (y, p), rows = data.arrays, data.spec.batch
        batches = [
            (y[start : start + rows], {argument: p[start : start + rows]})
            for start in range(0, len(y), rows)
        ]

        def call():
            running = bm.Evaluator([metric])
            for truth, prediction in batches:
                running.update(truth, **prediction)
            return running.compute()[metric]

        return call

    return {
        OURS: stream,
        SKLEARN: on_arrays(lambda y, p: getattr(sk, function)(y, p)),
        ONE_CALL: on_arrays(lambda y, p: getattr(bm, function)(y, p)),
    }


WINDOW_AUC = """
    SELECT sum(positives * (below + negatives / 2)) / (sum(positives) * sum(negatives))
    FROM (
        SELECT positives, negatives,
            sum(negatives) OVER (ORDER BY p ROWS UNBOUNDED PRECEDING) - negatives AS below
        FROM (SELECT p, sum(y) AS positives, sum(1 - y) AS negatives FROM read_{}(?) GROUP BY p)
    )
"""


def on_file(suffix, functions):
    def bind(function, data):
        return partial(function, data.file(suffix))

    return {name: partial(bind, function) for name, function in functions.items()}


def file_auc(suffix):
    def with_sklearn(path):
        table = pq.read_table(path) if suffix == "parquet" else arrow_csv.read_csv(path)
        return sk.roc_auc_score(table["y"].to_numpy(), table["p"].to_numpy())

    def with_polars(data, auc):
        scan, path = getattr(pl, f"scan_{suffix}"), data.file(suffix)
        return on_each_engine(lambda: scan(path).select(auc("y", "p")))

    functions = {
        OURS: lambda path: bm.evaluate(path, ["roc_auc"], y_true="y", y_score="p")["roc_auc"],
        SKLEARN: with_sklearn,
        "DuckDB": lambda path: duckdb.execute(WINDOW_AUC.format(suffix), [path]).fetchone()[0],
    }
    return on_file(suffix, functions) | {
        "polarbearings": lambda data: with_polars(data, pb.roc_auc),
        "polars-ds": lambda data: with_polars(data, pds.query_roc_auc),
    }


def log_loss_of_log():
    def ours(path):
        return bm.evaluate(path, ["log_loss"], y_true="y", y_score="p")["log_loss"]

    def scanned(data, log_loss):
        path = data.log
        return on_each_engine(lambda: pl.scan_csv(path).select(log_loss("y", "p")))

    return {
        OURS: lambda data: partial(ours, data.log),
        "polarbearings": lambda data: scanned(data, pb.log_loss),
        "polars-ds": lambda data: scanned(data, pds.query_log_loss),
    }


def by_group(metric, argument, expressions):
    """Each contender makes a Polars frame with a row for each group."""

    def ours(frame):
        return bm.evaluate(frame, [metric], y_true="y", by="x", **{argument: "p"}).to_polars()

    def grouped(expression, data):
        plan = data.frame.lazy().group_by("x").agg(value=expression())
        return on_each_engine(lambda: plan, lambda frame: frame)

    peers = {name: partial(grouped, expression) for name, expression in expressions.items()}
    return {OURS: lambda data: partial(ours, data.frame)} | peers


def run_python(*arguments, **variables):
    """Run a fresh interpreter with these environment variables; return the JSON that it prints."""
    # Bytecode is cached, or start-up times would be the compiler's.
    variables |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": BYTECODE.name}
    command = [sys.executable, *map(str, arguments)]
    return json.loads(subprocess.check_output(command, cwd=ROOT, env=os.environ | variables))


def command_line(suffix):
    def ours(path):
        options = ["--true", "y", "--score", "p", "-m", "roc_auc", "--format", "json"]
        return run_python("-m", "briskmetrics", "eval", path, *options)[0]["value"]

    with_sklearn = f"""import sys, polars, sklearn.metrics
print(sklearn.metrics.roc_auc_score(*polars.read_{suffix}(sys.argv[1])))"""
    with_polarbearings = f"""import sys, polars, polarbearings
plan = polars.scan_{suffix}(sys.argv[1]).select(polarbearings.roc_auc("y", "p"))
print(plan.collect(engine=sys.argv[2]).item())"""

    def on_each_polars_engine(data):
        script = partial(run_python, "-c", with_polarbearings, data.file(suffix))
        return [partial(script, engine) for engine in ENGINES]

    functions = {OURS: ours, SKLEARN: partial(run_python, "-c", with_sklearn)}
    return on_file(suffix, functions) | {"polarbearings": on_each_polars_engine}


def bootstrap_auc(y, p):
    interval = bm.confidence_interval(
        "roc_auc", y, p, method="bootstrap", n_resamples=AUC_REPLICATES, seed=0
    )
    return interval.value, interval.high - interval.low


def rapidstats_bootstrap_auc(y, p):
    # Poisson sampling is its fastest mode: it sorts once. Without a chunksize, 0.4.2 crashes.
    bootstrap = rapidstats.Bootstrap(
        AUC_REPLICATES, sampling_method="poisson", seed=0, chunksize=20
    )
    low, value, high = bootstrap.roc_auc(y, p)
    return value, high - low


def bootstrap_f1(y, p):
    options = {"method": "bootstrap", "n_resamples": F1_REPLICATES, "seed": 0}
    return bm.confidence_interval("f1", y, p, **options).value


def paired_delong(y, a, b):
    comparison = bm.compare("roc_auc", y, a, b, method="delong")
    return comparison.difference, comparison.high - comparison.low


def numpy_paired_delong(y, a, b):
    def share_below(scores, others):
        order = np.argsort(scores)
        ascending, others = scores[order], np.sort(others)
        twice = np.searchsorted(others, ascending) + np.searchsorted(others, ascending, "right")
        shares = np.empty(len(scores))
        shares[order] = twice / (2 * len(others))
        return shares

    positives, negatives = (
        share_below(a[rows], a[~rows]) - share_below(b[rows], b[~rows]) for rows in (y == 1, y == 0)
    )
    variance = sum(shares.var(ddof=1) / len(shares) for shares in (positives, negatives))
    return positives.mean(), 2 * NormalDist().inv_cdf(0.975) * variance**0.5


def one_query(name, by_hand):
    def first_hit(data):
        return next(query for query in zip(*data.query_lists, strict=True) if tuned.hits(*query))

    return {
        OURS: lambda data: partial(getattr(bm.textbook, name), *first_hit(data), K),
        "Python loop": lambda data: partial(tuned.PER_QUERY[by_hand], *first_hit(data)),
    }


BINDERS = {
    "Evaluator roc_auc": evaluator("roc_auc", "roc_auc_score", "y_score"),
    "Evaluator log_loss": evaluator("log_loss", "log_loss", "y_score"),
    "Evaluator f1": evaluator("f1", "f1_score", "y_pred"),
    "evaluate parquet": file_auc("parquet"),
    "evaluate csv": file_auc("csv"),
    "evaluate csv log": log_loss_of_log(),
    "evaluate by group log_loss": by_group(
        "log_loss", "y_score", {"polarbearings": lambda: pb.log_loss("y", "p")}
    ),
    "evaluate by group accuracy": by_group(
        "accuracy", "y_pred", {"Polars": lambda: (pl.col("y") == pl.col("p")).mean()}
    ),
    "command-line parquet": command_line("parquet"),
    "command-line csv": command_line("csv"),
    "confidence_interval roc_auc": {
        OURS: on_arrays(bootstrap_auc),
        "rapidstats": on_arrays(rapidstats_bootstrap_auc),
    },
    "confidence_interval f1": {
        OURS: on_arrays(bootstrap_f1),
        ONE_CALL: on_arrays(lambda y, p: bm.f1_score(y, p)),
    },
    "compare delong": {
        OURS: on_arrays(paired_delong),
        "NumPy": on_arrays(numpy_paired_delong),
        ARGSORT: on_arrays(lambda y, a, b: np.argsort(a)),
    },
    "pk": one_query("pk", "precision_at_k"),
    "apk": one_query("apk", "mapk"),
}
