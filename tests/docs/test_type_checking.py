"""In a user's script, mypy sees every public name with its signature."""

import inspect
import re
import subprocess
import sys

import pytest

import briskmetrics as bm

pytest.importorskip("mypy")

CORRECT = """
from typing import assert_type

import numpy as np

import briskmetrics as bm
from briskmetrics import Evaluator, textbook
from briskmetrics.boosting import xgboost_metric

y, p, s = [0, 1, 1], np.array([0, 1, 0]), [0.1, 0.9, 0.4]
bm.f1_score(y, p, average="macro", sample_weight=s)
assert_type(bm.pearson(y, s), float)
assert_type(textbook.apk(["a"], ["a", "b"], 2), float)
assert_type(Evaluator(["auc", bm.metric("fbeta", beta=2)]).update(y, p).compute(), bm.Report)
assert_type(bm.evaluate("logs", ["auc"], y_true="y", y_score="s", by=["day"]), bm.Report)
assert_type(bm.confidence_interval("auc", y, s).low, float)
bm.metric(lambda mae, mse: mae / mse**0.5, of=["mae", "mse"], name="ratio")
xgboost_metric("auc")
"""
MISTAKES = {
    'bm.f1_score(y, p, averge="macro")': "call-arg|call-overload",
    "bm.no_such_name": "attr-defined",
    "from briskmetrics import no_such_name": "attr-defined",
    "bm.roc_auc_score(y)": "call-arg|call-overload",
    'bm.evaluate("logs", y_true="y", confidence="high")': "arg-type",
    'Evaluator("auc").compute().no_such_name': "attr-defined",
    "bm.pearson(y, s).upper()": "attr-defined",
}


def misspelled_calls():
    """A keyword that no function has. One that takes any keyword is left out."""
    for module in (bm, bm.textbook, bm.boosting):
        for name in module.__all__:
            found = getattr(module, name)
            if inspect.isfunction(found) or (inspect.isclass(found) and "__init__" in vars(found)):
                kinds = {each.kind for each in inspect.signature(found).parameters.values()}
                if inspect.Parameter.VAR_KEYWORD not in kinds:
                    yield f"{module.__name__.replace('briskmetrics', 'bm')}.{name}(no_such=1)"


@pytest.fixture(scope="module")
def errors(tmp_path_factory):
    """The messages for each line of one script, since a run of mypy takes seconds."""
    folder = tmp_path_factory.mktemp("script")
    names = [f"reveal_type(bm.{name})" for name in bm.__all__]
    lines = [*CORRECT.splitlines(), *MISTAKES, *misspelled_calls(), *names]
    (folder / "script.py").write_text("\n".join(lines))
    (folder / "mypy.ini").write_text(
        "[mypy]\nstrict = True\nfollow_imports = silent\n"
        # The types of optional libraries take a minute to load.
        "[mypy-dask.*,distributed.*,lightgbm.*,matplotlib.*,pandas.*,polars.*,pyarrow.*,"
        "pyspark.*,scipy.*,sklearn.*,xgboost.*]\nfollow_imports = skip\n"
    )
    command = [sys.executable, "-m", "mypy", "script.py"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert run.returncode == 1, run.stdout + run.stderr
    found = dict.fromkeys(lines, "")
    for number, message in re.findall(r"(?m)^script.py:(\d+): (.*)", run.stdout):
        found[lines[int(number) - 1]] += message
    return found


def test_a_correct_script_passes(errors):
    assert {line: errors[line] for line in CORRECT.splitlines() if errors[line]} == {}


@pytest.mark.parametrize("line", MISTAKES)
def test_a_mistake_fails(line, errors):
    assert re.search(rf"error: .*\[({MISTAKES[line]})\]", errors[line])


def test_every_name_has_a_type(errors):
    is_typed = re.compile('note: Revealed type is "(?!Any")')
    shown = {name: errors[f"reveal_type(bm.{name})"] for name in bm.__all__}
    assert {name: text for name, text in shown.items() if not is_typed.match(text)} == {}


def test_every_signature_is_checked(errors):
    calls = list(misspelled_calls())
    assert len(calls) > 100
    assert [call for call in calls if not re.search("no_such|No overload", errors[call])] == []
