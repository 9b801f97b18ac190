"""`evaluate(confidence=...)` gives what the functions give on each group's rows."""

import math

import numpy as np
import polars as pl
import pytest
from metric_problems import problem_named

import briskmetrics as bm

FIELDS = ("low", "high", "standard_error")


def table_of(name, n=360):
    rng, problem = np.random.default_rng(0), problem_named(name, n)
    columns = {"y": problem.truth, "a": problem.other, "b": problem.other[rng.permutation(n)]}
    columns |= {"g": rng.choice(["x", "w"], n), "user": rng.integers(0, 40, n).astype(str)}
    columns["weight"] = rng.random(n)
    return pl.DataFrame({key: column.tolist() for key, column in columns.items()})


@pytest.mark.parametrize(
    ("name", "argument", "metrics"),
    [
        ("binary scores text", "y_score", ["auc", "log_loss", "gauc", "ece"]),
        ("binary scores 0 1", "y_score", [bm.metric("f1", threshold=0.5)]),
        ("multiclass scores", "y_score", ["log_loss", "roc_auc_ovr"]),
        ("multiclass labels text", "y_pred", ["f1_macro", "confusion_matrix"]),
        ("multilabel labels", "y_pred", ["f1_micro"]),
        ("regression", "y_pred", ["r2", "median_absolute_error"]),
        ("lists text", "y_pred", ["map@3"]),
    ],
)
@pytest.mark.parametrize("extras", [{}, {"clusters": "user", "sample_weight": "weight"}])
@pytest.mark.parametrize("method", ["auto", "bootstrap"])
def test_intervals_and_differences_match_the_functions(name, argument, metrics, extras, method):
    frame, settings = table_of(name), {"confidence": 0.9, "n_resamples": 20, "seed": 3}
    settings["method"] = method
    stream = frame.to_arrow().to_reader(max_chunksize=70)
    models, users = {argument: ["a", "b"]}, "user" if "gauc" in metrics else None
    report = bm.evaluate(
        stream, metrics, y_true="y", **models, by="g", groups=users, **extras, **settings
    )
    by_name = {each.name: each for each in map(bm.metric, metrics)}
    rows = report.rows() + report.overall.rows()
    assert [row["model"] for row in rows[:3]] == ["a", "b", "b - a"]
    for row in rows:
        if row["metric"] == "confusion_matrix":
            assert "low" not in row
            continue
        if row["metric"] == "ece" and method == "auto" and not extras and "g" in row:
            continue  # Its bias comes from folds of rows, which go by their numbers in the table.
        part = frame.filter(g=row["g"]) if "g" in row else frame
        options = settings | {key: part[column] for key, column in extras.items()}
        options["groups"] = part["user"] if row["metric"] == "gauc" else None
        given = by_name[row["metric"]], part["y"], *(part[m] for m in row["model"].split(" - "))
        if row["model"] == "b - a":
            found = bm.compare(*given, **options)
            assert (row["value"], row["p_value"]) == pytest.approx(
                (found.difference, found.p_value)
            )
        else:
            found = bm.confidence_interval(*given, **options)
            assert row["value"] == pytest.approx(found.value) and "p_value" not in row
        assert [row[key] for key in FIELDS] == pytest.approx([getattr(found, k) for k in FIELDS])


@pytest.mark.filterwarnings("error")
def test_small_and_one_class_groups_stop_nothing():
    logs = {"y": [1, 2, 1, 2, 2, 2, 1], "p": [0.1, 0.4, 0.5, 0.9, 0.6, 0.8, 0.3], "g": [*"aaaabbc"]}
    options = {"y_true": "y", "y_score": "p", "by": "g", "confidence": 0.95}
    rows = bm.evaluate(logs, ["auc", "log_loss"], pos_label=2, **options).rows()
    assert [math.isnan(row["low"]) for row in rows] == [False, False, True, False, True, True]
    assert all(("reason" in row) == math.isnan(row["low"]) for row in rows)
    assert rows[3]["standard_error"] == pytest.approx(math.log(0.8 / 0.6) / 2)


def test_a_group_may_lack_a_class():
    frame = table_of("multiclass scores text").filter((pl.col("y") != "b") | (pl.col("g") == "x"))
    options = {"y_true": "y", "y_score": "a", "by": "g", "confidence": 0.95, "n_resamples": 40}
    for row in bm.evaluate(frame, ["log_loss", "accuracy", "roc_auc_ovo"], **options).rows():
        assert row["low"] < row["value"] < row["high"]


def test_batches_whose_lists_are_all_empty():
    frame = pl.DataFrame({"y": [[], [], ["a"], ["b"]], "p": [[], [], ["a"], ["a", "b"]]})
    options = {"y_true": "y", "y_pred": "p", "confidence": 0.95}
    expected = bm.confidence_interval("mrr@2", frame["y"], frame["p"])
    for source in (frame.to_arrow().to_reader(max_chunksize=2), frame.to_dict(as_series=False)):
        assert bm.evaluate(source, "mrr@2", **options).rows()[0]["high"] == expected.high


@pytest.mark.parametrize(("groups", "n_resamples"), [(10_001, 2), (1000, 10**6)])
def test_too_many_groups_and_replicates_are_refused(groups, n_resamples):
    logs = {"y": np.zeros(groups), "g": np.arange(groups)}
    options = {"by": "g", "confidence": 0.95, "n_resamples": n_resamples, "method": "bootstrap"}
    with pytest.raises(bm.TooLargeError, match="groups"):
        bm.evaluate(logs, "mae", y_true="y", y_pred="y", **options)


def test_groups_are_not_mistaken_for_clusters():
    logs = {"y": [0, 1], "p": [0.2, 0.6], "user": [1, 2]}
    with pytest.raises(ValueError, match="pass clusters"):
        bm.evaluate(logs, "auc", y_true="y", y_score="p", groups="user", confidence=0.95)
