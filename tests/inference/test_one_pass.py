"""The methods that `method="auto"` chooses, on rows at hand and in an evaluator."""

import math
import pickle

import numpy as np
import pytest
from scipy import stats

import briskmetrics as bm

FIELDS = ("low", "high", "standard_error")


def logs(count, users):
    rng = np.random.default_rng(0)
    user = rng.integers(0, users, count)
    y = rng.normal(size=count) + rng.normal(size=users)[user] > 0.8
    a, b = (y + rng.normal(size=count) + rng.normal(size=users)[user] - 1 for _ in "ab")
    a, b = (1 / (1 + np.exp(-each.round(1))) for each in (a, b))
    return {"y": y, "a": a, "b": b, "user": user, "g": rng.integers(0, 3, count)}


def fed(table, rows, metrics, clustered=True):
    evaluator = bm.Evaluator(metrics, confidence=0.95)
    for part in np.array_split(rows, 3):
        y, a, b, user, g = (column[part] for column in table.values())
        evaluator.update(y, y_score={"a": a, "b": b}, by=g, clusters=user if clustered else None)
    return evaluator


def numbers(report):
    return np.array(
        [[row[name] for name in FIELDS] for row in report.rows() + report.overall.rows()]
    )


@pytest.mark.parametrize("right", [20, 15, 10])
def test_a_proportion_gets_wilsons_interval(right):
    found = bm.confidence_interval("accuracy", np.ones(20), np.arange(20) < right)
    expected = stats.binomtest(right, 20).proportion_ci(method="wilson")
    assert (found.method, (found.low, found.high)) == ("wilson", pytest.approx(expected))


@pytest.mark.parametrize(("wins", "losses"), [(4, 0), (0, 0), (7, 12), (600, 520)])
def test_paired_proportions_get_mcnemars_exact_test(wins, losses):
    a, b = (np.repeat(each, [wins, losses, 50]) for each in ([1, 0, 1], [0, 1, 1]))
    found = bm.compare("accuracy", np.ones(len(a)), a, b)
    assert found.p_value == pytest.approx(
        stats.binomtest(wins, wins + losses).pvalue if wins else 1
    )
    assert (found.low < 0 < found.high) == (found.p_value >= 0.05)


def test_four_rows_prove_nothing():
    assert bm.compare("auc", [0, 0, 1, 1], [1, 2, 3, 4], [1, 1, 1, 1]).p_value >= 0.125


@pytest.mark.parametrize("name", ["auc", "ap", "ks", "recall", "max_error"])
def test_without_a_valid_method_the_ends_are_nan(name):
    with pytest.warns(bm.UndefinedMetricWarning, match="two rows of each class|no interval"):
        found = bm.confidence_interval(name, [0, 0, 0, 1], [0, 1, 0, 1])
    assert math.isnan(found.low) and math.isnan(found.high) and found.method == "none"


@pytest.mark.parametrize("name", ["auc", "ap", "log_loss", "r2", "pearson", "ece"])
def test_the_jackknife_equals_leaving_out_each_row(name):
    y, p, *_ = logs(60, 60).values()
    without = np.array([bm.metric(name)(np.delete(y, at), np.delete(p, at)) for at in range(60)])
    error = bm.confidence_interval(name, y, p).standard_error
    assert error == pytest.approx(math.sqrt(59 * without.var()), rel=1e-9)


@pytest.mark.parametrize("name", ["auc", "ap", "ks", "log_loss", "r2"])
def test_standard_errors_from_buckets_agree_with_the_bootstrap(name):
    y, a, b, user, _ = logs(60_000, 25_000).values()
    quick = bm.compare(name, y, a, b, clusters=user)
    drawn = bm.compare(name, y, a, b, clusters=user, method="bootstrap", n_resamples=1000)
    assert quick.method == "jackknife"
    assert quick.standard_error == pytest.approx(drawn.standard_error, rel=0.1)


@pytest.mark.parametrize("size", [(900, 40), (60_000, 30_000)], ids=["few", "many"])
def test_clusters_may_span_batches_and_saved_evaluators(size, tmp_path):
    table, rows, metrics = logs(*size), np.arange(size[0]), ["auc", "ap", "log_loss", "ece"]
    fed(table, rows[::2], metrics).save(tmp_path / "state")
    other = pickle.loads(pickle.dumps(fed(table, rows[1::2], metrics)))
    merged = bm.Evaluator.load(tmp_path / "state").merge(other).compute()
    options = {"y_score": ["a", "b"], "by": "g", "clusters": "user", "confidence": 0.95}
    assert numbers(merged) == pytest.approx(
        numbers(bm.evaluate(table, metrics, y_true="y", **options))
    )


def test_rows_of_merged_evaluators_stay_separate_units():
    table, parts = logs(300, 300), np.split(np.arange(300), 30)
    total = bm.Evaluator("log_loss", confidence=0.95)
    for rows in parts:
        total.merge(fed(table, rows, "log_loss", False))
    whole = fed(table, np.arange(300), "log_loss", False)
    assert numbers(total.compute()) == pytest.approx(numbers(whole.compute()))


def test_holm_adjusts_within_each_metric():
    report = fed(logs(3000, 3000), np.arange(3000), ["auc", "brier"]).compute()
    for name in report:
        tests = [row for row in report.rows() if row["metric"] == name and "p_value" in row]
        p, adjusted = np.array(sorted((row["p_value"], row["p_adjusted"]) for row in tests)).T
        assert adjusted == pytest.approx(np.maximum.accumulate(p * [3, 2, 1]).clip(0, 1))


@pytest.mark.parametrize("clusters", [None, ["a", "b"]])
def test_a_batch_with_other_units_is_refused(clusters):
    evaluator = bm.Evaluator("mae", confidence=0.9).update([1, 2], [1, 4], clusters=[1, 2])
    with pytest.raises(ValueError, match="earlier ones had clusters"):
        evaluator.update([1, 2], [9, 9], clusters=clusters)
    assert evaluator.compute()["mae"] == 1


def test_options_of_intervals_need_a_confidence():
    with pytest.raises(ValueError, match="pass confidence"):
        bm.Evaluator("mae").update([1], [1], clusters=[1])
    with pytest.raises(ValueError, match="different requests"):
        bm.Evaluator("mae").merge(bm.Evaluator("mae", confidence=0.9))


@pytest.mark.parametrize(("limit", "tolerance"), [(1 << 22, 1e-6), (1500, 0.1)])
@pytest.mark.parametrize("clusters", [None, "user"])
def test_dask_agrees_with_one_machine(clusters, limit, tolerance, monkeypatch):
    import dask
    import dask.dataframe as dd
    import pandas as pd

    from briskmetrics._distributed import run

    monkeypatch.setattr(run, "LIMITS", run.LIMITS._replace(rows=limit))
    frame, metrics = pd.DataFrame(logs(6000, 2000)), ["auc", "ap", "log_loss"]
    options = {"y_true": "y", "y_score": ["a", "b"], "by": "g", "clusters": clusters}
    with dask.config.set(scheduler="synchronous"):
        found = bm.evaluate(dd.from_pandas(frame, 3), metrics, confidence=0.95, **options)
    expected = bm.evaluate(frame, metrics, confidence=0.95, **options)
    assert numbers(found)[:, 2] == pytest.approx(numbers(expected)[:, 2], rel=tolerance)
    assert numbers(found) == pytest.approx(numbers(expected), abs=tolerance / 10)
