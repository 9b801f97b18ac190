"""The long format through `evaluate`, `Evaluator` and the command line."""

import json

import numpy as np
import pandas as pd
import pytest

import briskmetrics as bm
from briskmetrics._cli import main

FUNCTIONS = {
    "ndcg@10": (bm.ndcg_at_k, 10),
    "map": (bm.mean_average_precision_at_k, None),
    "mrr": (bm.reciprocal_rank_at_k, None),
    "recall@3": (bm.recall_at_k, 3),
}
COLUMNS = {"y_true": "grade", "y_score": ["a", "b"], "groups": "query"}


@pytest.fixture(scope="module")
def logs():
    rng = np.random.default_rng(0)
    query, grade = (
        rng.integers(0, 200, 3000),
        rng.choice([0, 0.5, 1, 3], 3000, p=[0.85, *[0.05] * 3]),
    )
    return pd.DataFrame(
        {
            "query": [f"q{each}" for each in query],
            "grade": grade,
            "click": grade > 0,
            "a": grade + rng.normal(size=3000),
            "b": rng.integers(0, 4, 3000),
            "weight": query % 5 / 2,
            "market": np.array(["de", "fr", "jp"])[query % 3],
            "source": rng.integers(0, 2, 3000),
        }
    )


def one_call(name, rows, model, weighted=False, **options):
    (function, k), weights = FUNCTIONS[name], rows["weight"] if weighted else None
    return function(
        rows["grade"], rows[model], k, groups=rows["query"], sample_weight=weights, **options
    )


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("by", ["market", "source"])
def test_groups_and_weights(logs, by, weighted):
    weight = "weight" if weighted else None
    report = bm.evaluate(logs, list(FUNCTIONS), **COLUMNS, by=by, sample_weight=weight)
    for row in [*report.rows(), *report.overall.rows()]:
        own = logs[logs[by] == row[by]] if by in row else logs
        assert row["value"] == pytest.approx(one_call(row["metric"], own, row["model"], weighted))
        assert row["n"] == own["query"].nunique()


def test_a_query_may_span_batches_files_and_saved_states(logs, tmp_path, capsys):
    total = bm.Evaluator(list(FUNCTIONS))
    for number, rows in enumerate([logs[:1], logs[1:1500], logs[1500:]]):
        rows.to_csv(tmp_path / f"{number}.csv", index=False)
        part, models = bm.Evaluator(list(FUNCTIONS)), {"a": rows["a"], "b": rows["b"]}
        part.update(rows["grade"], y_score=models, groups=rows["query"]).save(tmp_path / "state")
        total.merge(bm.Evaluator.load(tmp_path / "state"))
    files, found = str(tmp_path / "*.csv"), [total.compute().rows()]
    found.append(bm.evaluate(files, list(FUNCTIONS), **COLUMNS).rows())
    for flag in ("--score", "--pred"):
        options = f"--true grade {flag} a,b --groups query --format json -m {','.join(FUNCTIONS)}"
        assert main(["eval", files, *options.split()]) == 0
        found.append(json.loads(capsys.readouterr().out))
    want = [one_call(name, logs, model) for name in FUNCTIONS for model in "ab"]
    for rows in found:
        assert [row["value"] for row in rows] == pytest.approx(want)


@pytest.mark.parametrize("weight", [None, "weight"])
def test_what_is_skipped_is_not_counted(logs, weight):
    skipping = [bm.metric("mrr", empty="skip", min_grade=3), bm.metric("ndcg@5", empty="skip")]
    options = {"y_true": "grade", "y_score": "a", "groups": "query", "sample_weight": weight}
    best = logs.groupby("query")["grade"].max()
    want = [(best == 3).sum(), (best > 0).sum()]
    assert [row["n"] for row in bm.evaluate(logs, skipping, **options).rows()] == want
    lists = logs.groupby("query").apply(
        lambda own: pd.Series(
            {
                "judged": own["grade"].to_dict(),
                "ranked": [*own.index],
                "weight": own["weight"].max(),
            }
        )
    )
    report = bm.evaluate(
        lists, [*skipping, "map"], y_true="judged", y_pred="ranked", sample_weight=weight
    )
    assert [row["n"] for row in report.rows()] == [*want, 200]

    report = bm.evaluate(logs, ["gauc", "auc"], **options | {"y_true": "click"}, by="market")
    for row in report.rows():
        own = logs[logs["market"] == row["market"]]
        counted = own if weight is None else own[own["weight"] > 0]
        mixed = (counted.groupby("query")["click"].nunique() == 2).sum()
        assert row["n"] == (mixed if row["metric"] == "gauc" else len(own))


def test_beside_other_metrics_and_within_formulas(logs):
    both = bm.metric(lambda first, second: first + second, name="both", of=["map", "mrr"])
    rows = logs.assign(grade=logs["click"])
    report = bm.evaluate(
        rows,
        ["accuracy", "gauc", "map", both],
        y_true="grade",
        y_pred="click",
        y_score="a",
        groups="query",
    )
    assert report["accuracy"] == 1
    assert report["gauc"] == bm.group_auc_score(rows["grade"], rows["a"], rows["query"])
    assert report["both"] == pytest.approx(one_call("map", rows, "a") + one_call("mrr", rows, "a"))
    assert both(rows["grade"], rows["a"], groups=rows["query"]) == pytest.approx(report["both"])


def test_grades_choose_ranking_metrics(logs):
    assert list(bm.evaluate(logs, **COLUMNS)) == ["ndcg@10", "map", "mrr"]


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"groups": None}, "ndcg@10 needs groups"),
        ({"y_score": None, "y_pred": "a"}, "y_score"),
        ({"y_true": "a"}, r"row \d+, column 'a': contains the negative grade"),
        ({"sample_weight": "source"}, "weighs whole queries"),
    ],
)
def test_refusals(logs, changed, message):
    with pytest.raises(ValueError, match=message):
        bm.evaluate(logs, "ndcg@10", **COLUMNS | changed)


def test_a_refused_batch_changes_nothing():
    evaluator = bm.Evaluator("ndcg@2").update([1, 0], y_score=[2, 1], groups=[0, 0])
    for grades, scores in (([-1], [9]), ([0], [np.nan])):
        with pytest.raises(bm.InputError):
            evaluator.update(grades, y_score=scores, groups=[0])
    assert evaluator.compute()["ndcg@2"] == 1
