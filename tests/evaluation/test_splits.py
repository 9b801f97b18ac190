"""Any split into batches, merged in any order, gives the answer of one call."""

import datetime
import pickle
import threading
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from metric_problems import MAKERS, problem_named, softmax
from numpy.testing import assert_allclose, assert_array_equal

import briskmetrics as bm
from briskmetrics._metrics.formula import DEFINITIONS


def in_pieces(problem, metrics, order, rng, weights=None, by=None):
    """Feeds uneven batches, some empty or of one row, to evaluators that merge at random."""
    cuts = np.sort([0, 1, 2, 2, *rng.integers(0, len(order), 9)])
    evaluators = [bm.Evaluator(metrics, pos_label=problem.pos_label) for _ in range(4)]
    for rows in np.split(order, cuts):
        more = {} if weights is None else {"sample_weight": weights[rows]}
        more |= {} if by is None else {"by": by[rows]}
        evaluators[rng.integers(4)].update(**problem.keywords(rows), **more)
    while len(evaluators) > 1:
        other = evaluators.pop(rng.integers(len(evaluators)))
        evaluators[rng.integers(len(evaluators))].merge(pickle.loads(pickle.dumps(other)))
    return evaluators[0].compute()


def test_the_problems_reach_every_metric():
    reached = {each.function for name in MAKERS for each in problem_named(name, 9).chosen(False)}
    assert reached == set(DEFINITIONS)


@pytest.mark.parametrize("name", MAKERS)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("seed", [0, 1])
def test_every_metric_matches_its_function(name, weighted, grouped, seed):
    n, rng = (400, 3000)[seed], np.random.default_rng(seed)
    problem = problem_named(name, n, seed)
    metrics = problem.chosen(weighted)
    weights = rng.random(n) * (rng.random(n) > 0.1) if weighted else None
    by = rng.choice(["de", "fr", "us"], n) if grouped else None
    # Sorted by label, batches hold one class each and the others come late.
    is_sortable = seed and problem.truth.ndim == 1 and problem.truth.dtype != object
    order = np.argsort(problem.truth) if is_sortable else rng.permutation(n)
    report = in_pieces(problem, metrics, order, rng, weights, by)
    for metric in metrics:
        is_exact = not weighted and (metric.takes == "labels" or metric.name == "auc")
        is_exact &= metric.name != "f1_samples"
        close = {"rtol": 0 if is_exact else 1e-12, "err_msg": metric.name}
        expected = problem.one_call(metric, np.arange(n), weights)[0]
        assert_allclose(report.overall[metric], expected, **close)
        for key in ("de", "fr", "us") * grouped:
            expected = problem.one_call(metric, np.flatnonzero(by == key), weights)[0]
            assert_allclose(report[metric][key], expected, rtol=1e-12, err_msg=metric.name)


@pytest.mark.parametrize("name", MAKERS)
@pytest.mark.parametrize("weighted", [False, True])
def test_a_long_run_of_small_batches(name, weighted):
    n, rng = 2400, np.random.default_rng(10)
    problem = problem_named(name, n)
    metrics, weights = problem.chosen(weighted), rng.random(n) + 0.5 if weighted else None
    evaluator, ends = problem.evaluator(weighted), np.cumsum(rng.integers(1, 12, 300))
    for count, rows in enumerate(np.split(np.arange(n), ends), 1):
        more = {"sample_weight": weights[rows]} if weighted else {}
        if weighted and count % 50 == 0:
            weights[rows], more = 1, {}
        evaluator.update(**problem.keywords(rows), **more)
        if count in (200, 301):
            for report in evaluator.compute(), pickle.loads(pickle.dumps(evaluator)).compute():
                for metric in metrics:
                    expected = problem.one_call(metric, np.arange(rows[-1] + 1), weights)[0]
                    assert_allclose(report[metric], expected, rtol=1e-12, err_msg=metric.name)


def test_a_late_class_is_taken_or_refused_after_many_batches():
    binary, macro = bm.Evaluator(["f1", "accuracy"]), bm.Evaluator(["f1_macro", "accuracy"])
    for _ in range(50):
        binary.update([0, 1], [1, 1])
        macro.update([0, 1], [1, 1])
    with pytest.raises(ValueError, match="multiclass"):
        binary.update([2], [2])
    assert binary.update([1], [1]).compute()["accuracy"] == 51 / 101
    assert macro.update([2], [2]).compute()["f1_macro"] == pytest.approx((0 + 2 / 3 + 1) / 3)


@pytest.mark.parametrize("groups", [2, 256, 257])
@pytest.mark.parametrize("weighted", [False, True])
def test_sums_of_large_groups(groups, weighted):
    n, rng = 70_001, np.random.default_rng(11)
    y, p, by = rng.integers(0, 2, n), rng.random(n), rng.integers(0, groups, n)
    weights = rng.random(n) if weighted else None
    names = ["r2", "qwk", "brier", "ece", "d2_log_loss", *["max_error"] * (not weighted)]
    report = bm.Evaluator(names).update(y, y_score=p, sample_weight=weights, by=by).compute()
    for key in (0, groups - 1):
        more = {"sample_weight": weights[by == key]} if weighted else {}
        for metric in map(bm.metric, names):
            expected = metric.function(y[by == key], p[by == key], **more)
            assert report[metric][key] == pytest.approx(expected, rel=1e-11, abs=1e-13)


@pytest.mark.parametrize("name", [name for name in MAKERS if "text" not in name])
@pytest.mark.parametrize("weighted", [False, True])
def test_hundreds_of_tiny_groups_have_a_value_or_a_reason(name, weighted):
    n, rng = 3500, np.random.default_rng(2)
    problem = problem_named(name, n)
    weights, by = rng.random(n) if weighted else None, rng.integers(0, 700, n)
    metrics = problem.chosen(weighted)
    report = in_pieces(problem, metrics, rng.permutation(n), rng, weights, by)
    assert len(report[metrics[0]]) > 600
    rows = {(row["by"], row["metric"]): row for row in report.rows()}
    compared = 0
    for key in np.unique(by)[::17]:
        for metric in metrics:
            row = rows[key, metric.name]
            own = by == key
            if metric.option("empty") == "skip":
                assert row["n"] == sum(map(bool, problem.truth[own]))
            elif metric.needs_groups:
                users, truth = problem.users[own], problem.truth[own]
                assert row["n"] == sum(len({*truth[users == user]}) == 2 for user in {*users})
            else:
                assert row["n"] == own.sum()
            if np.ndim(row["value"]):
                continue
            assert "reason" in row or not np.isnan(row["value"]), row
            if problem.other.ndim == 2 and metric.option("multi_class") != "ovr":
                told = problem.truth.ndim == 1 and metric.with_classes(np.unique(problem.truth))
                metric = told or metric
            try:
                expected, warnings = problem.one_call(metric, np.flatnonzero(by == key), weights)
            except ValueError:
                continue  # One call cannot know the classes that these few rows lack.
            if any("defined" in text or "No positive" in text for text in warnings):
                assert "reason" in row, row
            elif len(set(map(str, problem.truth[by == key]))) > 1:
                assert_allclose(row["value"], expected, rtol=1e-9, atol=1e-12, err_msg=str(row))
                compared += 1
    assert compared > 15 * len(metrics)


DAY = datetime.date(2024, 2, 28)
KEYS = {
    "text": ["b", "", "a", "é"],
    "int": [5, -1, 2**40, 0],
    "float": [0.5, -2.25, 1e300, 3.0],
    "bool": [True, False],
    "date": [DAY + datetime.timedelta(days) for days in (2, 0, 1)],
    "datetime": [datetime.datetime(2024, 1, 1, hour) for hour in (2, 0, 1)],
}
CONTAINERS = {
    "list": list,
    "pandas": pd.Series,
    "polars": pl.Series,
    "categorical": lambda keys: pd.Categorical(keys, list(dict.fromkeys(keys))),
}


@pytest.mark.parametrize("kind", KEYS)
@pytest.mark.parametrize("container", CONTAINERS)
def test_keys_are_matched_by_value_across_batches(kind, container):
    rng = np.random.default_rng(3)
    y, p, second = rng.random(200), rng.random(200), rng.integers(0, 2, 200)
    keys = np.array(KEYS[kind], object)[rng.integers(0, len(KEYS[kind]), 200)]
    metrics = ["mae", "median_absolute_error"]
    one, two = bm.Evaluator(metrics), bm.Evaluator(metrics)
    for rows in np.split(np.arange(200), [1, 3, 50, 120]):
        column = CONTAINERS[container](keys[rows].tolist())
        one.update(y[rows], p[rows], by=column)
        two = pickle.loads(pickle.dumps(two))
        two.update(y[rows], p[rows], by={"key": column, "second": second[rows]})
    for metric in map(bm.metric, metrics):
        expected = {k: metric.function(y[keys == k], p[keys == k]) for k in sorted(KEYS[kind])}
        assert one.compute()[metric] == pytest.approx(expected, rel=1e-12)
        assert all(isinstance(key, type(keys[0])) for key in one.compute()[metric])
        assert list(one.compute()[metric]) == list(expected)
        assert len(two.compute()[metric]) == 2 * len(expected)
        for (key, other), value in two.compute()[metric].items():
            rows = (keys == key) & (second == other)
            assert value == pytest.approx(metric.function(y[rows], p[rows]), rel=1e-12)


@pytest.mark.parametrize("later", [np.array([2**63 + 1, 2**63 + 2], "u8"), np.array([0.5, 1.5])])
def test_large_integer_keys_stay_apart_beside_other_dtypes(later):
    evaluator = bm.Evaluator("mae").update([0, 0], [1, 2], by=np.array([2**60, 2**60 + 1]))
    evaluator = pickle.loads(pickle.dumps(evaluator.update([0, 0], [3, 4], by=later)))
    evaluator.update([0], [3], by=np.array([2**60]))
    expected = {2**60: 2, 2**60 + 1: 2} | dict(zip(later.tolist(), [3, 4], strict=True))
    assert evaluator.compute()["mae"] == expected


@pytest.mark.parametrize("size", [30, 2000])
def test_dtypes_and_weights_may_change_between_batches(size):
    rng = np.random.default_rng(4)
    y, p = rng.integers(0, 2, (4, size)), rng.integers(1, 64, (4, size)) / 64
    weights, by = rng.integers(1, 4, (4, size)), rng.integers(0, 3, (4, size))
    weights[1] = 1
    metrics = [*map(bm.metric, ["auc", "ap", "log_loss", "r2", "median_absolute_error"])]
    evaluator = bm.Evaluator([*metrics, "f1"], threshold=0.5)
    for i, (label, score) in enumerate([("?", "f2"), ("i8", "f4"), ("f4", "f8"), ("u8", "f4")]):
        evaluator.update(
            y[i].astype(label),
            y_score=p[i].astype(score),
            sample_weight=None if i == 1 else weights[i].astype(score),
            by=by[i].astype(["u1", "i8", "f8", "i2"][i]),
        )
    for report in (evaluator.compute(), pickle.loads(pickle.dumps(evaluator)).compute()):
        for key in range(3):
            truth, scores, more = y[by == key], p[by == key], {"sample_weight": weights[by == key]}
            assert report["f1"][key] == bm.f1_score(truth, scores >= 0.5, **more)
            for metric in metrics:
                expected = metric.function(truth, scores, **more)
                assert report[metric][key] == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("offset", [1e9, 1e13])
@pytest.mark.parametrize("grouped", [False, True])
def test_r2_survives_a_large_offset(offset, grouped):
    rng = np.random.default_rng(5)
    y = offset + np.sort(rng.integers(0, 50, 600))
    p = y + rng.integers(-9, 10, 600)
    evaluator = bm.Evaluator("r2")
    for rows in np.array_split(np.arange(600), 41):
        evaluator.update(y[rows], p[rows], by=rows % 7 if grouped else None)
    exact = [Fraction(value) for value in y]
    mean = sum(exact) / 600
    expected = 1 - int(((y - p) ** 2).sum()) / sum((value - mean) ** 2 for value in exact)
    assert evaluator.compute().overall["r2"] == pytest.approx(float(expected), rel=1e-12)


@pytest.mark.parametrize("classes", [[0, 1], [1, 2], [-1, 1], ["no", "yes"], [False, True]])
@pytest.mark.parametrize("positive", [0, 1])
def test_a_threshold_cuts_the_scores_of_the_positive_class(classes, positive):
    rng, classes = np.random.default_rng(6), np.array(classes)
    y, p = classes[np.sort(rng.integers(0, 2, 300))], rng.random(300).round(1)
    label, by = classes[positive].item(), rng.integers(0, 2, 300)
    other = classes[1 - positive].item()
    own_cut = bm.metric("recall", pos_label=other, threshold=0.8)
    evaluator = bm.Evaluator(["f1", own_cut, "confusion_matrix"], threshold=0.3, pos_label=label)
    for rows in np.array_split(np.arange(300), 7):
        evaluator.update(y[rows], y_score=p[rows], by=by[rows])
    report = evaluator.compute()

    def decided(cut):
        return np.where(p >= cut, label, classes[1 - positive])

    assert report.overall["f1"] == bm.f1_score(y, decided(0.3), pos_label=label)
    assert report.overall[own_cut] == bm.recall_score(y, decided(0.8), pos_label=other)
    expected = bm.confusion_matrix(y[by == 1], decided(0.3)[by == 1])
    assert_array_equal(report["confusion_matrix"][1], expected)


@pytest.mark.parametrize("name", ["multilabel scores", "multilabel scores sparse"])
def test_a_threshold_cuts_each_column_of_multilabel_scores(name):
    rng, problem = np.random.default_rng(7), problem_named(name, 200)
    metrics = [bm.metric(each, threshold=0.5) for each in ("f1_macro", "f1_samples", "accuracy")]
    report = in_pieces(problem, metrics, np.arange(200), rng)
    for metric in metrics:
        expected = metric.function(problem.truth, problem.other >= 0.5, **metric.options)
        assert report[metric] == pytest.approx(expected, rel=1e-12)


def test_label_metrics_take_the_best_column_once_its_class_is_known():
    rng, problem = np.random.default_rng(8), problem_named("multiclass scores text", 300)
    report = in_pieces(problem, ["f1_macro", "confusion_matrix"], np.argsort(problem.truth), rng)
    best = np.array(list("abcd"))[problem.other.argmax(axis=1)]
    assert report["f1_macro"] == bm.f1_score(problem.truth, best, average="macro")
    assert_array_equal(report["confusion_matrix"], bm.confusion_matrix(problem.truth, best))


def test_an_absent_class_must_be_named():
    y, p = ["a", "c", "c"], softmax(np.array([[2.0, 1, 0], [0, 2, 1], [0, 1, 2]]))
    for name in ("accuracy", "log_loss"):
        with pytest.raises(ValueError, match="class"):
            bm.Evaluator(name).update(y, y_score=p).compute()
    named = [bm.metric(name, classes=list("abc")) for name in ("accuracy", "log_loss")]
    report = bm.Evaluator(named).update(y, y_score=p).compute()
    assert report["accuracy"] == 2 / 3
    assert report["log_loss"] == bm.log_loss(y, p, labels=list("abc"))


@pytest.mark.parametrize("name", [name for name in MAKERS if name[:5] != "lists"])
@pytest.mark.parametrize("n", [60, 3000])
def test_changing_the_inputs_after_an_update_does_not_matter(name, n):
    problem, rng = problem_named(name, n), np.random.default_rng(9)
    evaluators = [problem.evaluator(True) for _ in range(2)]
    order = np.argsort(problem.truth) if problem.truth.ndim == 1 else np.arange(n)
    for rows in np.array_split(order, 2):
        more = {"sample_weight": rng.random(len(rows)), "by": rows % 2}
        spoiled = problem.keywords(rows) | {key: value.copy() for key, value in more.items()}
        evaluators[0].update(**problem.keywords(rows), **more)
        evaluators[1].update(**spoiled)
        for column in spoiled.values():
            getattr(column, "indices", column)[:] = 0
    evaluators[1]._provenance = evaluators[0]._provenance  # Each has a random name.
    assert pickle.dumps(evaluators[0]) == pickle.dumps(evaluators[1])


def test_merging_and_computing_change_nothing_else():
    first = bm.Evaluator("auc").update([0, 1], y_score=[1, 2])
    second = bm.Evaluator("auc").update([0, 1], y_score=[4, 3])
    early = first.compute()
    first.merge(second).merge(bm.Evaluator("auc"))
    assert [each["auc"] for each in (early, first.compute(), second.compute())] == [1, 0.5, 0]
    with pytest.raises(ValueError, match="count twice"):
        first.merge(first)
    assert first.compute().rows()[0]["n"] == 4


def test_models_may_come_in_any_order():
    first = (
        bm.Evaluator("mae").update([0], {"a": [1], "b": [10]}).update([0], {"b": [20], "a": [2]})
    )
    first.merge(bm.Evaluator("mae").update([0], {"b": [30], "a": [3]}))
    assert first.compute()["mae"] == {"a": 2, "b": 20}


def test_threads_may_share_an_evaluator():
    problem, evaluator = (
        problem_named("binary scores 0 1", 8000)._replace(users=None),
        bm.Evaluator("auc"),
    )

    def feed(share):
        for rows in np.array_split(share, 40):
            evaluator.update(**problem.keywords(rows))

    threads = [threading.Thread(target=feed, args=[s]) for s in np.split(np.arange(8000), 4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert evaluator.compute()["auc"] == bm.roc_auc_score(problem.truth, problem.other)
