"""Checks that an installed package does its main job: `main_job.py library` or `command`."""

import json
import math
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy as np

import briskmetrics as bm

# Enough rows for threads. Row i has score i and every other row is positive.
PAIRS = 200_000
TRUTH, SCORES = np.arange(2 * PAIRS) % 2, np.arange(2.0 * PAIRS)
AUC = (PAIRS + 1) / (2 * PAIRS)


def library():
    assert math.isclose(bm.roc_auc_score(TRUTH, SCORES), AUC, rel_tol=1e-14)
    assert bm.f1_score(TRUTH, np.ones_like(TRUTH)) == 2 / 3
    assert math.isclose(bm.log_loss(TRUTH, np.full(len(TRUTH), 0.5)), math.log(2), rel_tol=1e-13)
    assert bm.Evaluator("mae").update(SCORES, SCORES + 2).compute()["mae"] == 2


def command():
    program = Path(sysconfig.get_path("scripts"), "briskmetrics")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.csv")
        np.savetxt(path, np.c_[TRUTH, SCORES], "%d", ",", header="y,p", comments="")
        options = ["--true", "y", "--score", "p", "-m", "auc", "--format", "json"]
        (row,) = json.loads(subprocess.check_output([program, "eval", path, *options]))
    assert math.isclose(row["value"], AUC, rel_tol=1e-14)


if __name__ == "__main__":
    assert Path(sysconfig.get_path("platlib")) in Path(bm.__file__).parents, bm.__file__
    for job in sys.argv[1:]:
        {"library": library, "command": command}[job]()
        print(f"The {job} works, with {bm.simd_level()}.")
