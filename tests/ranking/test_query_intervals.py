"""The unit of an interval is the query."""

import numpy as np
import pandas as pd
import pytest

import briskmetrics as bm

COLUMNS = {"y_true": "grade", "y_score": ["a", "b"], "groups": "query"}
FUNCTIONS = {"ndcg_at_k": bm.ndcg_at_k, "mrr": bm.reciprocal_rank_at_k}


@pytest.fixture(scope="module")
def logs():
    """Each of 150 users asks one query three times."""
    rng = np.random.default_rng(0)
    user, grade = rng.integers(0, 150, 1500), rng.choice([0, 0, 0, 1, 4], 1500)
    once = pd.DataFrame({"user": user, "grade": grade, "market": user % 2})
    once["a"], once["b"] = grade / 4 + rng.normal(size=1500), rng.integers(0, 3, 1500)
    copies = (once.assign(query=[f"{copy} {each}" for each in user]) for copy in range(3))
    return pd.concat(copies).sample(frac=1, random_state=0)


def error_of_mean(rows, metric, model, copies=1):
    """Of a model's values by query, or of the difference "b - a"."""
    function = FUNCTIONS[metric]
    first, *second = (
        function(rows["grade"], rows[name], groups=rows["query"], per_query=True)
        for name in model.split(" - ")
    )
    values = first - sum(second)
    return pytest.approx(values.std() / (len(values) / copies) ** 0.5, rel=0.08)


@pytest.mark.parametrize("method", ["auto", "bootstrap"])
@pytest.mark.parametrize("clusters", [None, "user"])
def test_reports(logs, method, clusters):
    options = {"confidence": 0.95, "method": method, "clusters": clusters, "by": "market"}
    report = bm.evaluate(logs, list(FUNCTIONS), **COLUMNS, **options)
    rows = [*report.rows(), *report.overall.rows()]
    assert len(rows) == 3 * 2 * 3
    for row in rows:
        own = logs[logs["market"] == row["market"]] if "market" in row else logs
        want = error_of_mean(own, row["metric"], row["model"], 3 if clusters else 1)
        assert (row["standard_error"], row["n"]) == (want, own["query"].nunique())
        assert row["low"] < row["value"] < row["high"]


def test_one_call_and_a_saved_stream(logs, tmp_path):
    want = error_of_mean(logs, "mrr", "a")
    found = bm.confidence_interval("mrr", logs["grade"], logs["a"], groups=logs["query"])
    assert found.standard_error == want
    found = bm.compare("mrr", logs["grade"], logs["a"], logs["b"], groups=logs["query"])
    assert found.standard_error == error_of_mean(logs, "mrr", "b - a")
    evaluator = bm.Evaluator("mrr", confidence=0.95)
    for rows in (logs[:2000], logs[2000:]):
        evaluator.update(rows["grade"], y_score=rows["a"], groups=rows["query"])
        evaluator.save(tmp_path / "state")
        evaluator = bm.Evaluator.load(tmp_path / "state")
    assert evaluator.compute().rows()[0]["standard_error"] == want


@pytest.mark.parametrize("method", ["auto", "bootstrap"])
def test_lists_keep_their_grades(logs, method):
    queries = [own for _, own in logs.sort_values("a", ascending=False).groupby("query")]
    lists = {"judged": [own["grade"].to_dict() for own in queries]}
    lists |= {"ranked": [[*own.index] for own in queries], "all": [0] * len(queries)}
    options = {"confidence": 0.9, "method": method, "by": "all"}
    [row] = bm.evaluate(lists, "ndcg_at_k", y_true="judged", y_pred="ranked", **options).rows()
    assert row["standard_error"] == error_of_mean(logs, "ndcg_at_k", "a")
    middle = pytest.approx(row["value"], abs=row["standard_error"] / 3)
    assert (row["low"] + row["high"]) / 2 == middle
