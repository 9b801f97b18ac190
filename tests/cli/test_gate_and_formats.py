"""`--fail-if-worse`, `--report`, Markdown, and the overall rows."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest

import briskmetrics as bm

# In this file b is better than a: by 0.032 in AUC, and by 0.034 in log loss.
EVAL = "eval examples/predictions.csv --true click"


@pytest.mark.parametrize("name", ["auc", "log_loss"])
def test_the_gate_follows_the_direction_and_the_margin(name, run, rows):
    difference = rows(f"{EVAL} --score b,a -m {name} --ci")[-1]
    sure = min(abs(difference["low"]), abs(difference["high"]))
    for models, gate, status in [
        ("a,b", name, 0),
        ("b,a", name, 3),
        ("b,a", f"{name}:{0.99 * sure}", 3),
        ("b,a", f"{name}:{1.01 * sure}", 0),
    ]:
        outcome = run(f"{EVAL} --score {models} -m {name} --fail-if-worse {gate}")
        assert outcome.status == status
        assert "low and high" in outcome.out
        verdict = "failed: a is significantly worse than b" if status else "passed: "
        assert outcome.err.startswith(f"Gate {verdict}")


def test_the_gate_is_over_all_rows_and_brings_its_metric(run):
    # In one country b is behind.
    outcome = run(f"{EVAL} --score a,b -m ne --by country --fail-if-worse auc --format json")
    assert outcome.status == 0
    assert {row["metric"] for row in json.loads(outcome.out)} == {"ne", "auc"}
    outcome = run(f"{EVAL} --score b,a -m roc_auc --fail-if-worse auc:1 --fail-if-worse auc")
    assert (outcome.status, outcome.out.count("auc")) == (3, 3)


def test_each_later_model_is_checked_and_an_equal_one_passes():
    noise = np.random.default_rng(0).normal(size=500)
    table = {"y": 0 * noise, "old": noise, "same": noise, "bad": 2 * noise, "good": noise / 2}

    def verdict(*later):
        report = bm.evaluate(table, "mae", y_true="y", y_pred=["old", *later], confidence=0.95)
        return report.gate("mean_absolute_error")

    assert verdict("same", "good")
    assert not (found := verdict("same", "bad", "good"))
    assert [reason.split()[0] for reason in found.reasons] == ["bad"]


def test_an_undefined_comparison_fails(run, save):
    save(y=[1] * 20, a=np.linspace(0, 1, 20), b=np.linspace(1, 0, 20))
    outcome = run("eval f.csv --true y --score a,b -m auc --fail-if-worse auc")
    assert outcome.status == 3
    assert "b cannot be compared with a in auc" in outcome.err


def test_gates_that_no_rows_could_decide(error):
    for options, message in [
        ("a,b --fail-if-worse auc:-1", "margin"),
        ("a,b --fail-if-worse auc:nan", "margin"),
        ("a,b --fail-if-worse auc:1%", "such as ne:0.001"),
        ("a,b --fail-if-worse auc,ne", "such as ne:0.001"),
        ("a,b --fail-if-worse positive_rate", "neither higher nor lower"),
        ("a -m auc --fail-if-worse auc", "two or more models"),
    ]:
        assert message in error(f"{EVAL} --score {options}")
    report = bm.evaluate("examples/predictions.csv", "auc", y_true="click", y_score=["a", "b"])
    with pytest.raises(ValueError, match="needs intervals"):
        report.gate("auc")


def test_a_report_is_written_also_when_the_gate_fails(run, error):
    assert run(f"{EVAL} --score b,a -m ne --fail-if-worse ne --report a.html").status == 3
    assert "Gate failed" in Path("a.html").read_text("utf-8")
    assert ".html" in error(f"{EVAL} --score a --report examples/solution.csv")
    assert "no folder" in error(f"{EVAL} --score a --report absent/a.html")


def test_markdown_keeps_users_text_as_text(run, save):
    from markdown_it import MarkdownIt

    groups = ["a|b", "*c* _d_ `e`", "<i>&amp;", "[f](g)", "~~h~~\\", "i_j"]
    save(y=range(6), p=[0.5] * 6, g=groups)
    out = run("eval f.csv --true y --pred p -m mae --by g --format markdown").out
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(out)
    cells = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in cells for child in children} == {"text"}
    texts = ["".join(child.content for child in children) for children in cells]
    assert texts[:10] == [
        "g",
        "model",
        "metric",
        "value",
        "n",
        "(all)",
        "p",
        "mae",
        "2.166667",
        "6",
    ]
    assert texts[10::5] == sorted(groups)


def test_the_overall_rows_are_told_from_a_null_group(run, rows, save, error):
    save("f.parquet", y=[0, 0, 0], p=[1, 2, 6], g=[7, 7, None])
    command = "eval f.parquet --true y --pred p -m mae --by g --overall"
    expected = [(None, 3, True), (7, 1.5, False), (None, 6, False)]
    report = bm.evaluate("f.parquet", "mae", y_true="y", y_pred="p", by="g")
    for found in (
        rows(command),
        report.rows(overall=True),
        report.to_arrow(overall=True).to_pylist(),
        report.to_polars(overall=True).to_dicts(),
        report.to_pandas(overall=True).to_dict("records"),
    ):
        assert [(row["g"], row["value"], row["overall"]) for row in found] == expected
    lines = list(csv.DictReader(io.StringIO(run(f"{command} --format csv").out)))
    assert [line["overall"] for line in lines] == ["True", "False", "False"]
    assert len(report.rows()) == 2
    assert "--format json" in error(command)
    assert "without --by" in error("eval f.parquet --true y --pred p --overall --format csv")
