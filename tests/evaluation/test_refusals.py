"""A refused batch changes nothing, and an undefined group stops nothing."""

import math
import pickle

import numpy as np
import pytest
import scipy.sparse
from metric_problems import MAKERS, problem_named

import briskmetrics as bm

M, NAN = bm.metric, math.nan
LABELS = {"y_true": [0, 1, 1], "y_pred": [0, 1, 0]}
# Without a false positive, the positive likelihood ratio is undefined.
FALSE_ALARM = LABELS | {"y_pred": [1, 1, 0]}
SCORES = {"y_true": [0, 1, 1], "y_score": [0.2, 0.7, 0.1]}
VALUES = {"y_true": [1.0, 2.0, 4.0], "y_pred": [1.0, 3.0, 3.0]}
EYE = np.eye(3, dtype=int)
COLUMNS = {"y_true": [0, 1, 2], "y_score": 0.1 + 0.7 * EYE}
WAITING = COLUMNS | {"y_true": [0, 1, 1]}
MULTILABEL = {"y_true": EYE, "y_score": 0.1 + 0.7 * EYE}
USERS = SCORES | {"groups": [7, 7, 7]}
BY = LABELS | {"by": ["a", "b", "a"]}

REFUSED = [
    (["accuracy", "f1"], LABELS, {"y_true": [1, 2, 0]}, "multiclass.*y_true at row 1"),
    (["f1"], LABELS, {"y_pred": [1, 0, 2]}, "multiclass.*y_pred at row 2"),
    (["f1"], BY, {"y_true": [1, 2, 0]}, "multiclass.*y_true at row 1"),
    (["positive_likelihood_ratio"], FALSE_ALARM, {"y_true": [2, 2, 2]}, "binary.*row 0"),
    (["accuracy"], LABELS, {"y_true": ["a"] * 3, "y_pred": ["a"] * 3}, "Mix of label"),
    (["accuracy"], LABELS, {"y_pred": [0, 0.5, 1]}, "continuous.*row 1"),
    (["accuracy"], LABELS, {"y_true": EYE, "y_pred": EYE}, "columns"),
    (["accuracy"], LABELS, {"y_pred": [0, 1]}, "inconsistent numbers"),
    (["accuracy"], LABELS, {"y_pred": {"other": [0, 1, 1]}}, "inputs differ"),
    (["accuracy"], LABELS, {"by": [1, 2, 3]}, "inputs differ"),
    (["accuracy"], BY, {"by": [1, 2, 3]}, "Mix of label"),
    (["accuracy"], BY, {"by": ["a", 1, "b"]}, "string and number.*row 1"),
    (["accuracy"], LABELS | {"by": [1, 2, 3]}, {"by": [1, NAN, b"x"]}, "bytes after.*row 2"),
    *[
        ([name], USERS if name == "gauc" else SCORES, change, message)
        for name in ("auc", "ap", "gauc", "log_loss", "brier", "ece", M("f1", threshold=0.5))
        for change, message in [
            ({"y_true": [1, 2, 1]}, "y_true at row 1"),
            ({"y_true": [2, 2, 2]}, "y_true at row 0"),
            ({"y_true": [0, 0.5, 1]}, "row 1"),
            ({"y_true": ["a", "a", "a"]}, "Mix of label|pos_label"),
            ({"y_score": [0.1, 0.2, NAN]}, "y_score contains NaN at row 2"),
            ({"sample_weight": [1, math.inf, 1]}, "sample_weight contains infinity.*row 1"),
            ({"y_score": np.full((3, 2), 0.5)}, "column|shape"),
        ]
    ],
    (["auc", "log_loss"], SCORES, {"y_score": [0.1, 1.5, 0.2]}, "greater than 1.*row 1"),
    (["gauc"], USERS, {"groups": None}, "needs groups"),
    (["gauc"], USERS, {"groups": ["a", "a", "a"]}, "Mix of label"),
    (["gauc"], USERS, {"groups": [1, NAN, 1]}, "groups contains NaN at row 1"),
    *[
        ([name], good, change, message)
        for name in ("roc_auc_ovr", "log_loss", "accuracy")
        for good in (COLUMNS, WAITING)
        for change, message in [
            ({"y_true": [5, 6, 7]}, "y_true at row"),
            ({"y_score": np.full((3, 4), 0.25)}, "column|number of classes"),
            ({"y_score": np.where(EYE[::-1], NAN, 0.5)}, "NaN at row 0, column 2"),
        ]
    ],
    (["roc_auc_ovr"], COLUMNS, {"y_score": EYE * [1, 2, 1]}, "sum up to 1.*row 1"),
    (["roc_auc_ovo"], COLUMNS, {"sample_weight": [1, 2, 3]}, "sample_weight is not supported"),
    (["roc_auc_ovr"], COLUMNS, {"y_true": EYE}, "columns"),
    (["auc"], MULTILABEL, {"y_true": 2 * EYE}, "not supported"),
    (["auc"], MULTILABEL, {"y_true": scipy.sparse.csr_array(EYE)}, "sparse in every batch"),
    (["mae", "msle"], VALUES, {"y_pred": [1, -2, 1]}, "less than or equal to -1.*row 1"),
    (["mae"], VALUES, {"y_true": EYE, "y_pred": EYE}, "columns"),
    (["median_absolute_error"], VALUES, {"y_true": EYE, "y_pred": EYE}, "columns"),
    (["median_absolute_error"], VALUES, {"sample_weight": [1, -1, 1]}, "negative.*row 1"),
    (["d2_pinball"], VALUES, {"sample_weight": [1, -1, 1]}, "negative.*row 1"),
    ([M("d2_tweedie", power=1)], VALUES, {"y_pred": [1, 0, 1]}, "positive.*row 1"),
    ([M("d2_tweedie", power=2)], VALUES, {"y_true": [1, 1, 0]}, "positive.*row 2"),
    (["map@2"], {"y_true": [[1]], "y_pred": [[1]]}, {"y_pred": [{1}]}, "set"),
]


@pytest.mark.parametrize(("metrics", "good", "change", "message"), REFUSED)
def test_a_refused_batch_changes_nothing(metrics, good, change, message):
    evaluator, control = bm.Evaluator(metrics), bm.Evaluator(metrics)
    # Two batches, so that the next is not merged with them as a matter of course.
    for each in (evaluator, control):
        each.update(**good).update(**good)
    with pytest.raises(ValueError, match=message):
        evaluator.update(**good | change)
    for each in (evaluator, control):
        each.update(**COLUMNS if good is WAITING else good)
    control._provenance = evaluator._provenance  # Each has a random name.
    assert pickle.dumps(evaluator) == pickle.dumps(control)
    assert not math.isnan(evaluator.compute().rows()[0]["value"])


@pytest.mark.parametrize(
    ("metric", "bad", "message", "good"),
    [
        ("f1", {"y_true": [0, 0, 2, 1, 1], "y_pred": [0] * 5}, "y_true at row 2", LABELS),
        ("f1", {"y_true": ["a", "b"], "y_pred": ["a", "a"]}, "'a' or 'b' is the positive", LABELS),
        ("f1", SCORES, "threshold", LABELS),
        ("f1_samples", LABELS, "Samplewise", {"y_true": EYE, "y_pred": EYE}),
        ("ap", SCORES | {"y_true": [2, 3, 3]}, "2 or 3 is the positive", SCORES),
        ("auc", COLUMNS, "multi_class", SCORES),
        ("auc", LABELS, "needs y_score", SCORES),
        ("gini", MULTILABEL, "1d array", SCORES),
        ("qwk", {"y_true": EYE, "y_pred": EYE}, "Multioutput", VALUES),
        ("d2_tweedie", {"y_true": EYE, "y_pred": EYE}, "Multioutput", VALUES),
    ],
)
def test_a_first_batch_that_could_never_be_scored_is_refused(metric, bad, message, good):
    evaluator = bm.Evaluator(metric)
    with pytest.raises(ValueError, match=message):
        evaluator.update(**bad)
    assert evaluator.update(**good).compute().rows()[0]["n"] == 3


def test_a_refused_merge_changes_nothing():
    evaluator = bm.Evaluator("f1").update(**LABELS)
    before = pickle.dumps(evaluator)
    for other, message in [
        (bm.Evaluator("recall"), "different requests"),
        (bm.Evaluator("f1", threshold=0.5), "different requests"),
        (bm.Evaluator(M("f1", name="f1", pos_label=0)), "different requests"),
        (bm.Evaluator("f1").update(**BY), "inputs differ"),
        (bm.Evaluator("f1").update([2], [2]), "multiclass"),
        ("f1", "an Evaluator"),
    ]:
        with pytest.raises(ValueError, match=message):
            evaluator.merge(other)
    assert pickle.dumps(evaluator) == before


def test_no_rows_and_no_weight_are_errors_until_more_come():
    evaluator = bm.Evaluator("mae").update([], [])
    with pytest.raises(ValueError, match="no rows"):
        evaluator.compute()
    with pytest.raises(ValueError, match="non-zero"):
        evaluator.update([1], [9], sample_weight=[0]).compute()
    assert evaluator.update([1], [2]).compute()["mae"] == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("metric", "reason"),
    [
        ("auc", "one class"), ("ks", "one class"), ("ap", "No positive"), ("ne", "one class"),
        ("gauc", "both classes"), ("precision", "no predicted"), ("recall", "no true"),
        ("kappa", "undefined"), ("d2_log_loss", "one class"),
    ],
)  # fmt: skip
def test_an_undefined_group_gets_nan_and_a_reason(metric, reason):
    threshold, groups = (
        0.5 if M(metric).takes == "labels" else None,
        [0] * 4 if metric == "gauc" else None,
    )
    evaluator = bm.Evaluator([metric, "log_loss"], threshold=threshold)
    evaluator.update([0, 1, 0, 0], y_score=[0.1, 0.9, 0.2, 0.3], by=[0, 0, 1, 1], groups=groups)
    defined, _, undefined, loss = evaluator.compute().rows()
    assert math.isfinite(defined["value"]) and "reason" not in defined
    assert math.isnan(undefined["value"]) and reason in undefined["reason"]
    assert loss["value"] == pytest.approx(-math.log(0.8 * 0.7) / 2)


def test_a_chosen_substitute_is_kept():
    evaluator = bm.Evaluator(M("precision", zero_division=1)).update([1, 1], [1, 0], by=[0, 1])
    assert evaluator.compute()["precision"] == {0: 1, 1: 1}


def test_one_likelihood_ratio_does_not_undefine_the_other():
    evaluator = bm.Evaluator(["positive_likelihood_ratio", "negative_likelihood_ratio"])
    positive, negative = evaluator.update([1, 1, 0], [1, 0, 0], by=[0] * 3).compute().rows()
    assert math.isnan(positive["value"])
    assert negative["value"] == 0.5 and "reason" not in negative


def test_an_undefined_row_of_a_mean_over_rows_marks_its_group():
    evaluator = bm.Evaluator(M("auc", average="samples"))
    evaluator.update([[0, 1], [1, 0], [1, 1]], y_score=[[0, 1]] * 3, by=[0, 0, 1])
    defined, undefined = evaluator.compute().rows()
    assert defined["value"] == 0.5 and "reason" not in defined
    assert math.isnan(undefined["value"]) and "one class" in undefined["reason"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", MAKERS)
def test_a_group_without_weight_is_undefined(name):
    problem, by = problem_named(name, 200), np.arange(200) % 2
    evaluator = problem.evaluator(True)
    rows = (
        evaluator.update(**problem.keywords(np.arange(200)), by=by, sample_weight=by)
        .compute()
        .rows()
    )
    for row in (row for row in rows if np.ndim(row["value"]) == 0):
        assert math.isnan(row["value"]) == ("reason" in row) == (row["by"] == 0), row


def test_a_table_too_large_to_hold_is_refused():
    labels = np.arange(3000)
    with pytest.raises(bm.TooLargeError):
        bm.Evaluator("confusion_matrix").update(labels, labels, by=labels)


def test_negative_weights_that_the_function_takes_are_taken():
    weights = [2, -0.5, 2]
    evaluator = bm.Evaluator("d2_tweedie").update(**VALUES, sample_weight=weights)
    expected = bm.d2_tweedie_score(**VALUES, sample_weight=weights)
    assert evaluator.compute()["d2_tweedie"] == pytest.approx(expected)


@pytest.mark.parametrize("name", ["log_loss", "brier"])
def test_probabilities_that_miss_a_sum_of_one_keep_their_value(name):
    truth, scores = np.tile([0, 1, 2], 2), np.vstack([0.1 + 0.7 * EYE, 0.1 + 0.6 * EYE])
    report = bm.Evaluator(name).update(truth, y_score=scores, by=list("aaabbb")).compute()
    with pytest.warns(UserWarning, match="do not sum to one"):
        expected = M(name).function(truth[3:], scores[3:])
    good, off = report.rows()
    assert "reason" not in good and "do not sum to one" in off["reason"]
    assert off["value"] == pytest.approx(expected)
