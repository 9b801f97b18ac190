"""Memory and import time, each measured in a fresh process. Memory figures need Linux."""

import ctypes
import json
import sys
from pathlib import Path

import numpy as np

from . import tuned
from .cases import cell
from .data import Data, Spec, generate
from .libraries import pa, pq
from .timing import binders
from .workflows import run_python

CAN_MEASURE_MEMORY = sys.platform == "linux"
ONE_PASS_CASES = ("f1_score", "f1_score macro", "log_loss", "mean_squared_error", "r2_score")
ROW_GROUP = 1_000_000

IMPORT = """
import importlib, json, sys, time, numpy
before, start = set(sys.modules), time.perf_counter()
importlib.import_module(sys.argv[1])
seconds = time.perf_counter() - start
loaded = {name.partition(".")[0] for name in set(sys.modules) - before if name[0] != "_"}
own = {"numpy", sys.argv[1].partition(".")[0]}
print(json.dumps([seconds, sorted(loaded - own - sys.stdlib_module_names)]))
"""

# A script of its own, so that the process holds nothing but the job.
EVALUATE = """
import json, sys, timeit, briskmetrics as bm
path, *metrics = sys.argv[1:]
def run():
    return bm.evaluate(path, metrics, y_true="y", y_score="p", threshold=0.5)
report = run()
status = open("/proc/self/status").read()
peak = int(status.partition("VmHWM:")[2].split()[0]) * 1024
seconds = min(timeit.repeat(run, number=1, repeat=2))
print(json.dumps({"peak": peak, "seconds": seconds, "values": [report[m] for m in metrics]}))
"""


def import_cost(module, repeats=4):
    """Best seconds to import a module once NumPy is in, and the other packages it loads."""
    return min(run_python("-c", IMPORT, module) for _ in range(repeats))


def extra_bytes_per_row(name, rows, contender):
    # Without this, glibc keeps freed blocks and the call reuses them unseen.
    variables = {"MALLOC_MMAP_THRESHOLD_": "65536"}
    return run_python("-m", __spec__.name, name, rows, contender, **variables) / rows


def peak_resident_bytes():
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024


def extra_bytes(call):
    """How far the call raises the peak of this process above what it holds now."""
    ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse freed blocks unseen
    Path("/proc/self/clear_refs").write_text("5")  # the peak restarts from what is held now
    before = peak_resident_bytes()
    call()
    return peak_resident_bytes() - before


def peak_growth(name, rows, contender):
    warm_up, job = cell(name, rows // 20), cell(name, rows)
    bind = binders(job.case)[contender]
    bind(Data(warm_up.spec))()  # imports, and starts any threads
    return extra_bytes(bind(Data(job.spec)))


def write_log(path, rows):
    """Write a Parquet file of int64 labels and float32 scores; return its metrics by NumPy."""
    y, p = np.empty(rows, bool), np.empty(rows, np.float32)
    per_group = []
    with pq.ParquetWriter(path, pa.schema({"y": pa.int64(), "p": pa.float32()})) as writer:
        for start in range(0, rows, ROW_GROUP):
            group = slice(start, start + ROW_GROUP)
            truth, p[group] = generate(Spec("scores", ROW_GROUP), seed=start)
            y[group], score = truth, p[group].astype(np.float64)
            writer.write_table(pa.table({"y": truth, "p": p[group]}))
            per_group.append([np.mean(truth == (score >= 0.5)), tuned.log_loss(truth, score)])
    accuracy, log_loss = np.mean(per_group, axis=0)
    return {"accuracy": accuracy, "log_loss": log_loss, "roc_auc": tuned.roc_auc(y, p)}


def evaluate_log(path, metrics):
    """The peak bytes of a whole process that evaluates the file, its seconds and its values."""
    return run_python("-c", EVALUATE, path, *metrics)


if __name__ == "__main__":
    print(json.dumps(peak_growth(sys.argv[1], int(sys.argv[2]), sys.argv[3])))
