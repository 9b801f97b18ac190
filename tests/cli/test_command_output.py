"""What the command line writes, where, and how a run ends."""

import csv
import datetime
import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

import briskmetrics as bm
from briskmetrics._cli import commands, output
from briskmetrics._metrics.formula import DEFINITIONS

FILE = "examples/predictions.csv"
CLICKS = f"eval {FILE} --true click --score a"


def python(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run([sys.executable, *arguments], **options)


def test_the_table_is_the_reports(run):
    report = bm.evaluate(FILE, "auc", y_true="click", y_score="a", by="user")
    assert run(f"{CLICKS} -m auc --by user") == (0, report.table() + "\n", "")


def test_json_has_null_for_what_is_not_finite_and_text_for_dates(save, rows):
    save("f.parquet", y=[1e308, 0.0], p=[0.0, 0.0], day=[datetime.date(2020, 1, 2)] * 2)
    [row] = rows("eval f.parquet --true y --pred p -m mse --by day")
    assert (row["day"], row["value"]) == ("2020-01-02", None)


def test_csv_cells_stay_text_and_numbers_stay_numbers(save, run):
    groups = ["=1+1", "+a", "-1+1", "@a", " =1", "a\r=1", "\x1b[2J", "-1.5", 'a,"b"']
    save("f.parquet", **{"y": [1.0] * 9, "=p": [3.0] * 9, "@g": groups})
    out = run("eval f.parquet --true y --pred =p -m mpe --by @g --format csv").out
    header, *lines = csv.reader(io.StringIO(out))
    assert header == ["'@g", "model", "metric", "value", "n"]
    assert {tuple(line[1:]) for line in lines} == {("'=p", "mpe", "-2.0", "1")}
    escaped = {"'=1+1", "'+a", "'-1+1", "'@a", "' =1", "a\\r=1", "\\x1b[2J", "-1.5", 'a,"b"'}
    assert {line[0] for line in lines} == escaped


@pytest.mark.parametrize("form", ["json", "csv"])
def test_notes_go_to_stderr(save, run, form):
    save(y=["a", "b", "b"], p=[0.25, 0.75, None])
    _, out, err = run(
        f"eval f.csv --true y --score p -m auc --drop-nulls --pos-label b --format {form}"
    )
    assert len(out.splitlines()) == 1 + (form == "csv")
    assert "1 row(s) with nulls were dropped" in err
    assert "positive class is 'b'" in err


def test_a_narrow_encoding_loses_nothing(save):
    save(y=[1], p=[2], g=["東京"])
    command = ["-m", "briskmetrics", "eval", "f.csv", "--true", "y", "--pred", "p", "--by", "g"]
    env = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert rb"\u6771\u4eac" in python(*command, env=env).stdout
    assert "東京".encode() in python(*command, "--format", "csv", env=env).stdout


def test_progress_shows_only_on_a_terminal(run, monkeypatch):
    monkeypatch.setattr(output, "_QUIET_SECONDS", 0)
    assert run(CLICKS).err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    err = run(CLICKS).err
    assert "2,000 rows read (100%)" in err
    assert err.endswith(" " * 22 + "\r")


def test_list_names_every_metric_in_a_form_that_works(run):
    lines = run("list").out.partition("\n\n")[0].splitlines()[1:]
    names = [line.split()[0].replace("@K", "@3") for line in lines if not line.startswith(" ")]
    required = {
        "fbeta": {"beta": 2},
        "precision_at_recall": {"recall": 0.9},
        "sensitivity_at_specificity": {"specificity": 0.9},
    }
    metrics = [bm.metric(name, **required.get(name, {})) for name in names]
    assert [each.function for each in metrics] == list(DEFINITIONS)


def test_version_and_help(run):
    assert run("--version") == (0, f"briskmetrics {bm.__version__}\n", "")
    assert "briskmetrics eval" in run("").out
    assert "--best-threshold" in run("score --help").out


def test_ctrl_c_is_quiet(run, monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(commands, "evaluate", interrupted)
    assert run(CLICKS) == (130, "", "")


@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe as another error")
@pytest.mark.parametrize("command", ["--version", "list", f"{CLICKS} --by user"])
def test_a_closed_pipe_is_quiet(command):
    reader, writer = os.pipe()
    os.close(reader)
    env = os.environ | {"PYTHONUNBUFFERED": ""}
    done = python("-m", "briskmetrics", *command.split(), stdout=writer, env=env)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_no_command_loads_a_library_that_it_does_without():
    join = "score examples/solution.csv examples/submission.csv --on id --true items --pred items"
    script = f"""
import sys
from briskmetrics._cli import main
assert main(["list"]) == 0 and "pyarrow" not in sys.modules
assert main("{CLICKS} --by country --pos-label 0 --ci --resamples 9 --best-threshold".split()) == 0
assert main("{join}".split()) == 0
assert not {{"pandas", "polars", "matplotlib", "sklearn"}} & set(sys.modules)"""
    done = python("-c", script)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("library", "flags", "extra"),
    [("matplotlib", "--plot a.png", "plot"), ("pyarrow", "", "files")],
)
def test_a_missing_extra_is_named(library, flags, extra):
    script = f"""
import sys
sys.modules["{library}"] = None
from briskmetrics._cli import main
sys.exit(main("{CLICKS} {flags}".split()))"""
    done = python("-c", script, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert f"briskmetrics[{extra}]" in done.stderr


@pytest.mark.parametrize(
    ("path", "message"), [("a.xyz", ".png or .svg"), ("a", ".png"), ("no/a.png", "no folder 'no'")]
)
def test_the_plot_is_checked_before_any_file_is_read(error, path, message):
    assert message in error(f"eval absent.csv --true y --score p --plot {path}")


def test_plot(run):
    flags = "--threshold 0.5 --ci --resamples 20 --best-threshold --plot a.svg"
    status, out, err = run(f"{CLICKS} {flags}")
    assert (status, err) == (0, "")
    assert "best_threshold" in out
    picture = Path("a.svg").read_text("utf-8")
    assert "ROC curve" in picture
    assert "Confusion matrix: a" in picture
