"""The recipes for a new metric and a new statistic work as the architecture page gives them."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import briskmetrics as bm

PAGE = Path(__file__).parents[2] / "docs" / "architecture.md"
FILE = re.compile(r"^```py\n# python/(\S+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PROGRAM = """
import dask.dataframe as dd
import numpy as np
import pandas as pd
from pytest import approx, raises

import briskmetrics as bm

rng = np.random.default_rng(0)
frame = pd.DataFrame(rng.random((90, 3)), columns=[*"ypw"]).assign(g=np.arange(90) // 20)
references = {
    "relative_rmse": lambda y, p, sample_weight=None: (
        np.average((y - p) ** 2, weights=sample_weight) ** 0.5
        / np.average(y, weights=sample_weight)
    ),
    "overshoot_rate": lambda y, p, sample_weight=None: np.average(p > y, weights=sample_weight),
}
for name, reference in references.items():
    function, whole = getattr(bm, name), reference(frame.y, frame.p, frame.w)
    assert function(frame.y, frame.p, sample_weight=frame.w) == approx(whole)
    assert function(frame.y, frame.p) == approx(reference(frame.y, frame.p))
    with raises(bm.InputError, match="y_pred contains NaN at row 1"):
        function([1, 2], [1, np.nan])

    evaluator = bm.Evaluator(name)
    for rows in (frame[50:], frame[:50]):
        evaluator.update(rows.y, rows.p, sample_weight=rows.w, by=rows.g).save("state")
        evaluator = bm.Evaluator.load("state")
    columns = {"y_true": "y", "y_pred": "p", "sample_weight": "w"}
    on_dask = bm.evaluate(dd.from_pandas(frame, 4), name, by="g", **columns)
    for report in (evaluator.compute(), on_dask):
        assert report[name] == approx({g: reference(f.y, f.p, f.w) for g, f in frame.groupby("g")})
        assert report.overall[name] == approx(whole)

    ours, theirs = (
        bm.evaluate(frame, each, confidence=0.9, method="bootstrap", **columns).rows()[0]
        for each in (name, reference)
    )
    assert (ours["low"], ours["high"]) == approx((theirs["low"], theirs["high"]))
    [chosen] = bm.evaluate(frame, name, confidence=0.9, **columns).rows()
    assert chosen["standard_error"] == approx(ours["standard_error"], rel=0.1)
"""


def test_the_new_metrics_are_right_in_every_mode(tmp_path):
    package = shutil.copytree(Path(bm.__file__).parent, tmp_path / "briskmetrics")
    files = dict(FILE.findall(PAGE.read_text("utf-8")))
    assert len(files) == 3
    for path, code in files.items():
        (tmp_path / path).write_text(code, "utf-8")
    index = package / "_metrics" / "__init__.py"
    imports = "from .overshoot import *\nfrom .relative import *\n"
    index.write_text(index.read_text("utf-8").replace("from .", imports + "from .", 1), "utf-8")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    subprocess.run([sys.executable, "-c", PROGRAM], cwd=tmp_path, env=environment, check=True)
