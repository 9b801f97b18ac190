"""Cases that are more than one function on arrays: streams, files, the command line, intervals.

Each maps contenders' names to binders that take the data and return a call.
"""

import json
import os
import subprocess
import sys
from functools import cache, partial
from pathlib import Path
from statistics import NormalDist
from tempfile import TemporaryDirectory

import numpy as np

import briskmetrics as bm

from . import tuned
from .data import Data, K, Spec
from .libraries import ARGSORT, ONE_CALL, OURS, SKLEARN, LazyModule, arrow_csv, pb, pds, pl, pq, sk
from .peers import on_each_engine

duckdb = LazyModule("duckdb")
rapidstats = LazyModule("rapidstats")

ROOT = Path(__file__).resolve().parent.parent
BYTECODE = TemporaryDirectory()
BATCH_ROWS = 10_000
AUC_REPLICATES, F1_REPLICATES = 1_000, 10_000


def on_arrays(function):
    return lambda data: partial(function, *data.arrays)


def evaluator(metric, function, argument):
    def stream(data):
        y, p = data.arrays
        batches = [
            (y[start : start + BATCH_ROWS], {argument: p[start : start + BATCH_ROWS]})
            for start in range(0, len(y), BATCH_ROWS)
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
        return partial(warmed_up(function, suffix), data.file(suffix))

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


def run_python(*arguments, **variables):
    """Run a fresh interpreter with these environment variables; return the JSON that it prints."""
    # Bytecode is cached, or start-up times would be the compiler's.
    variables |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": BYTECODE.name}
    command = [sys.executable, *map(str, arguments)]
    return json.loads(subprocess.check_output(command, cwd=ROOT, env=os.environ | variables))


@cache
def warmed_up(command, suffix):
    """The command, after a run on a tiny file has paid for imports and bytecode."""
    tiny = Data(Spec("scores", 100))
    command(tiny.file(suffix))
    return command


def command_line(suffix):
    def ours(path):
        options = ["--true", "y", "--score", "p", "-m", "roc_auc", "--format", "json"]
        return run_python("-m", "briskmetrics", "eval", path, *options)[0]["value"]

    with_sklearn = f"""import sys, polars, sklearn.metrics
print(sklearn.metrics.roc_auc_score(*polars.read_{suffix}(sys.argv[1])))"""
    with_polarbearings = f"""import sys, polars, polarbearings
plan = polars.scan_{suffix}(sys.argv[1]).select(polarbearings.roc_auc("y", "p"))
print(plan.collect(engine="in-memory").item())"""
    functions = {
        OURS: ours,
        SKLEARN: partial(run_python, "-c", with_sklearn),
        "polarbearings": partial(run_python, "-c", with_polarbearings),
    }
    return on_file(suffix, functions)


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
