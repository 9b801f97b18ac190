"""`update_from`, `--save-state` and `merge`."""

import copy
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from pytest import approx

import briskmetrics as bm

ALL = "examples/predictions.csv"
COLUMNS = {"y_true": "click", "y_score": ["a", "b"], "by": "country"}
FLAGS = "--true click --score a,b --by country"


@pytest.fixture
def days():
    """Each user has rows on all three."""
    table = pd.read_csv(ALL)
    for day in range(3):
        table[day::3].to_csv(f"{day}.csv", index=False)
    return [table[day::3] for day in range(3)]


def assert_same(found, expected):
    def near(cell):
        return approx(cell, rel=1e-9) if isinstance(cell, float) else cell

    assert found == [{name: near(cell) for name, cell in row.items()} for row in expected]


def test_every_kind_of_source_adds_its_rows(days):
    import dask
    import dask.dataframe as dd

    metrics = ["auc", "ne", "ap"]
    evaluator = bm.Evaluator(metrics)
    with dask.config.set(scheduler="synchronous"):
        for source in (
            "0.csv",
            pa.table(days[1]).to_reader(),
            dd.from_pandas(days[2], 3),
            days[0][:0],
        ):
            evaluator.update_from(source, **COLUMNS)
    assert_same(evaluator.compute().rows(), bm.evaluate(ALL, metrics, **COLUMNS).rows())


def test_a_source_that_fails_late_changes_nothing(days, save):
    evaluator = bm.Evaluator("ne").update_from("0.csv", **COLUMNS)
    before = evaluator.compute().rows()
    save("bad.csv", click=[1], a=[0.5], b=["x"], country=["BR"])
    for source, columns, message in [
        (["1.csv", "bad.csv"], COLUMNS, r"bad\.csv, line 2"),
        ("1.csv", COLUMNS | {"by": None}, "inputs differ"),
        ("1.csv", COLUMNS | {"by": bm.quantiles("a")}, "quantiles"),
        ("1.csv", COLUMNS | {"clusters": "user"}, "only affects intervals"),
    ]:
        with pytest.raises(ValueError, match=message):
            evaluator.update_from(source, **columns)
    assert evaluator.compute().rows() == before


@pytest.mark.parametrize("more", ["", "-m auc,ne --ci --clusters user", "-m f1 --threshold 0.4"])
def test_merged_days_give_the_report_of_all_rows(more, days, rows):
    for day in range(3):
        command = f"eval {day}.csv {FLAGS} {more}"
        assert_same(rows(f"{command} --save-state {day}.state"), rows(command))
    expected = rows(f"eval {ALL} {FLAGS} {more} --overall")
    assert ("low" in expected[0]) == ("--ci" in more)
    rows("merge 0.state 2.state --save-state both")
    for states in ("0.state 1.state 2.state", "'*.state'", "1.state both"):
        assert_same(rows(f"merge {states} --overall"), expected)


def test_named_classes_and_dropped_rows_are_kept(run, save):
    save(
        y=[1, 2, 3, None], p1=[0.8, 0.1, 0.1, 0.3], p2=[0.1, 0.8, 0.1, 0.3], p3=[0.1, 0.1, 0.8, 0.4]
    )
    command = "eval f.csv --true y --class-scores 3=p3,1=p1,2=p2 -m log_loss --drop-nulls"
    assert [run(f"{command} --save-state {name}.state").status for name in "ab"] == [0, 0]
    out = run("merge a.state b.state").out
    assert "0.223144  6" in out
    assert "2 row(s) with nulls were dropped" in out


def test_no_state_counts_twice(days, run, error):
    for day in range(2):
        run(f"eval {day}.csv {FLAGS} -m ne --save-state {day}.state")
    run("merge 0.state 1.state --save-state week")
    shutil.copy("0.state", "renamed")
    for again in ("0.state", "./0.state", "renamed", "week"):
        message = error(f"merge 0.state 1.state {again}")
        assert again in message
        assert "count twice" in message
    first, second = (bm.Evaluator("mae").update([1], [2]) for _ in range(2))
    later = copy.deepcopy(second).update([1], [5])
    first.merge(second)
    for again in first, second, later:
        with pytest.raises(ValueError, match="count twice"):
            first.merge(again)
    assert first.merge(second.reset().update([1], [5])).compute()["mae"] == 2


def test_states_that_cannot_serve(days, run, error):
    run(f"eval 0.csv {FLAGS} -m ne --save-state ne.state")
    run(f"eval 1.csv {FLAGS} -m ne --ci --save-state ci.state")
    assert "ci.state cannot join" in error("merge ne.state ci.state")
    assert "0.csv is not a readable" in error("merge ne.state 0.csv")
    assert "needs intervals" in error("merge ne.state --fail-if-worse ne")
    assert "does not name one" in error("merge ci.state --fail-if-worse auc")
    assert "no folder" in error(f"eval 0.csv {FLAGS} --save-state absent/a.state")


@pytest.mark.skipif(sys.platform == "win32", reason="stops a process by a signal")
def test_killed_saves_leave_no_pile_and_living_ones_are_left_alone():
    program = """if True:
        import os, signal, sys, briskmetrics as bm
        os.fsync = lambda _: os.kill(os.getpid(), int(sys.argv[2]))
        bm.Evaluator("mae").update([1], [9]).save(sys.argv[1])"""

    def drafts():
        return len(list(Path().glob(".*draft")))

    evaluator = bm.Evaluator("mae").update([1], [2])
    evaluator.save("a.state")
    for name in "a.state", "b.state":
        subprocess.run([sys.executable, "-c", program, name, f"{signal.SIGKILL:d}"])
        assert drafts() == 1
    assert bm.Evaluator.load("a.state").compute()["mae"] == 1
    paused = subprocess.Popen([sys.executable, "-c", program, "c.state", f"{signal.SIGSTOP:d}"])
    os.waitpid(paused.pid, os.WUNTRACED)
    evaluator.save("d.state")
    paused.send_signal(signal.SIGCONT)
    assert (paused.wait(), drafts()) == (0, 0)
    assert bm.Evaluator.load("c.state").compute()["mae"] == 8
