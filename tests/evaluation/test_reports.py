import math
import pickle

import numpy as np
import pytest

import briskmetrics as bm

LOGS = {
    "y": [0, 1, 0, 1, 0, 0],
    "a": [0.2, 0.7, 0.6, 0.4, 0.1, 0.1],
    "b": [0.9, 0.1, 0.2, 0.8, 0.1, 0.6],
    "country": ["fr", "fr", "de", "de", "us", "us"],
}


def report_of(metrics, y_score="a", logs=LOGS, **options):
    listed = metrics if isinstance(metrics, list) else [metrics]
    if any(each.takes == "labels" and each.threshold is None for each in map(bm.metric, listed)):
        options["threshold"] = 0.5
    return bm.evaluate(logs, metrics, y_true="y", y_score=y_score, **options)


def test_rows_are_sorted_by_group_and_hold_plain_values():
    rows = report_of(["auc"], ["a", "b"], by="country").rows()
    assert rows[:2] == [
        {"country": "de", "model": "a", "metric": "auc", "value": 0.0, "n": 2},
        {"country": "de", "model": "b", "metric": "auc", "value": 1.0, "n": 2},
    ]
    assert list(rows[-1]) == ["country", "model", "metric", "value", "n", "reason"]
    assert {type(cell) for row in rows for cell in row.values()} == {str, float, int}


def test_lookups_nest_by_model_and_then_by_group():
    assert report_of("accuracy")["accuracy"] == 4 / 6
    assert report_of("accuracy", ["a", "b"])["accuracy"] == {"a": 4 / 6, "b": 3 / 6}
    report = report_of("accuracy", ["a", "b"], by="country")
    assert report["accuracy"]["b"] == {"de": 1, "fr": 0, "us": 0.5}
    assert report.overall["accuracy"]["b"] == 0.5


def test_a_lookup_takes_aliases_but_never_another_metric():
    fbeta, cut = bm.metric("fbeta", beta=2), bm.metric("recall", threshold=0.3)
    report = report_of(["roc_auc", "f1_macro", fbeta, cut])
    assert list(report) == ["roc_auc", "f1_macro", "fbeta(beta=2)", "recall(threshold=0.3)"]
    assert report["auc"] == report[bm.roc_auc_score] == 0.875
    assert report["fbeta"] == report[fbeta] == 0.5
    assert report[cut] == 1
    for absent in ("f1", "nonsense", 0, bm.metric("fbeta", beta=1), bm.metric(cut, threshold=0.9)):
        assert absent not in report
        with pytest.raises(KeyError, match="f1_macro"):
            report[absent]
    assert "fbeta" not in report_of([fbeta, bm.metric("fbeta", beta=3)])


def test_the_table():
    assert repr(report_of("auc", by="country")).splitlines() == [
        "country  model  metric     value  n",
        "(all)    a      auc     0.875000  6",
        "de       a      auc     0.000000  2",
        "fr       a      auc     1.000000  2",
        "us       a      auc          nan  2  [1]",
        "",
        "[1] Only one class is present in y_true. ROC AUC score is not defined in that case.",
    ]


def test_a_long_table_is_cut_short_and_says_so():
    report = bm.Evaluator("mae").update(np.ones(80), np.ones(80), by=np.arange(80)).compute()
    assert "The first 50 of 80 groups" in repr(report)
    assert len(report.table().splitlines()) == 82


def test_users_text_stays_text():
    logs = LOGS | {"<i>": ["<script>", "\x1b[2J\n"] * 3}
    report = report_of("accuracy", logs=logs, by="<i>")
    assert "\x1b" not in str(report) and "\\x1b[2J\\n" in str(report)
    page = report._repr_html_()
    assert "<script>" not in page and "<i>" not in page and "<td>&lt;script&gt;</td>" in page


def test_grouping_columns_do_not_overwrite_the_reports_own():
    logs = LOGS | {name: [name] * 6 for name in ("model", "by_model", "labels")}
    row = report_of("confusion_matrix", logs=logs, by=["model", "by_model", "labels"]).rows()[0]
    assert (row["by_by_model"], row["by_model"], row["model"]) == ("model", "by_model", "a")
    assert (row["by_labels"], row["labels"]) == ("labels", [0, 1])


@pytest.mark.parametrize("confidence", [None, 0.9])
def test_frames_hold_the_rows(confidence):
    report = report_of(["auc", "confusion_matrix"], ["a", "b"], by="country", confidence=confidence)
    rows = report.rows()
    assert report.to_pandas()["metric"].tolist() == [row["metric"] for row in rows]
    for records in (report.to_polars().to_dicts(), report.to_arrow().to_pylist()):
        for record, row in zip(records, rows, strict=True):
            record["value"] = record.pop("matrix") or record["value"]
            np.testing.assert_equal({k: v for k, v in record.items() if v is not None}, row)


def test_values_per_class_are_labelled():
    report = (
        bm.Evaluator(bm.metric("recall", average=None)).update(["x", "y"], ["x", "x"]).compute()
    )
    assert "[1.000000 0.000000]" in repr(report) and "Classes: [x y]." in repr(report)


def test_a_pickle_holds_the_numbers_but_not_the_rows():
    rng = np.random.default_rng(0)
    logs = {"y": rng.integers(0, 2, 50_000), "a": rng.random(50_000), "g": np.arange(50_000) % 2}
    report = report_of("auc", logs=logs, by="g", confidence=0.95)
    data = pickle.dumps(report)
    assert len(data) < 5000
    assert repr(pickle.loads(data)) == repr(report)


def test_changing_a_report_leaves_the_evaluator_alone():
    evaluator = bm.Evaluator("confusion_matrix").update([0, 1], [0, 0])
    report = evaluator.compute()
    report["confusion_matrix"][:] = 9
    report.rows()[0]["labels"].clear()
    row = evaluator.compute().rows()[0]
    assert (row["value"], row["labels"]) == ([[1, 0], [1, 0]], [0, 1])


def test_without_groups_the_value_is_the_functions_own_substitute():
    precision, kappa = bm.Evaluator(["precision", "kappa"]).update([0], [0]).compute().rows()
    assert precision["value"] == 0 and "ill-defined" in precision["reason"]
    assert math.isnan(kappa["value"])
