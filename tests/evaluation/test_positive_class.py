"""A report has one positive class, and never guesses it."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import sklearn.metrics as sk
from pytest import approx

import briskmetrics as bm

M, RNG = bm.metric, np.random.default_rng(0)
Y = np.sort(RNG.integers(0, 2, 300))
P = (0.7 * RNG.random(300) + 0.3 * Y).round(3)
EXPECTED = {
    "auc": sk.roc_auc_score(Y, P),
    "ap": sk.average_precision_score(Y, P),
    "ks": bm.ks_score(Y, P),
    "log_loss": sk.log_loss(Y, P),
    "brier": sk.brier_score_loss(Y, P),
    "ece": bm.expected_calibration_error(Y, P),
    "ne": bm.normalized_entropy(Y, P),
    "hinge_loss": sk.hinge_loss(Y, P),
    "accuracy": sk.accuracy_score(Y, P >= 0.5),
    "precision": sk.precision_score(Y, P >= 0.5),
    "positive_likelihood_ratio": sk.class_likelihood_ratios(Y, P >= 0.5)[0],
}


def reports(classes, column="p", scores=P, metrics=EXPECTED, **options):
    """In one batch, and in batches and partitions of which most lack a class."""
    frame = pd.DataFrame({"y": np.take(classes, Y), column: list(scores)})
    options |= {"threshold": 0.5} if "accuracy" in metrics else {}
    yield bm.evaluate(frame, metrics, y_true="y", y_score=column, **options)
    for order in (1, -1):
        evaluator = bm.Evaluator(metrics, **options)
        for rows in np.array_split(np.arange(300)[::order], 7):
            evaluator.update(np.take(classes, Y[rows]), y_score={column: scores[rows]})
        yield evaluator.compute()
    if scores.ndim == 1:
        source = dd.from_pandas(frame, 5)
        yield bm.evaluate(source, metrics, y_true="y", y_score=column, **options)


@pytest.mark.parametrize(
    ("classes", "column", "options"),
    [
        ((0, 1), "p", {}),
        ((-1, 1), "score_0", {}),
        ((False, True), "p", {}),
        (("No", "Yes"), "p", {}),
        (("negative", "POSITIVE"), "p", {}),
        (("0", "1"), "p", {}),
        (("dog", "cat"), "cat", {}),
        (("legit", "fraud"), "p_fraud", {}),
        (("legit", "fraud"), "Fraud score", {}),
        ((1, 2), "2", {}),
        ((1, 2), "p", {"pos_label": 2}),
        ((2, 1), "p", {"pos_label": 1}),
        ((1, 0), "p", {"pos_label": 0}),
        ((1, 0), "p", {"pos_label": "0"}),
        (("legit", "fraud"), "legit", {"pos_label": "fraud"}),
    ],
)
def test_every_metric_takes_the_same_class(classes, column, options):
    for report in reports(classes, column, **options):
        assert dict(report) == approx(EXPECTED, rel=1e-12)


@pytest.mark.parametrize("name", sorted(EXPECTED.keys() - {"ks"}))
@pytest.mark.parametrize(
    ("classes", "column"),
    [((1, 2), "p"), ((1, 2), "p_2"), (("fraud", "legit"), "not_fraud"), (("no", "yes"), "no")],
)
def test_an_unclear_class_is_refused_with_both_names(name, classes, column):
    table = {"y": np.take(classes, Y), column: P}
    cut = 0.5 if M(name).takes == "labels" else None
    with pytest.raises(ValueError, match=f"{classes[0]!r} or {classes[1]!r}.*pos_label="):
        bm.evaluate(table, name, y_true="y", y_score=column, threshold=cut)


def test_results_that_do_not_depend_on_it_need_none():
    for report in reports(("legit", "fraud"), metrics=["ks"]):
        assert report["ks"] == approx(EXPECTED["ks"])
    table = {"y": ["a", "b", "b"], "p": ["a", "b", "a"]}
    report = bm.evaluate(table, ["accuracy", "f1_macro", "mcc"], y_true="y", y_pred="p")
    assert dict(report) == approx({"accuracy": 2 / 3, "f1_macro": 2 / 3, "mcc": 0.5})


@pytest.mark.parametrize("classes", [(0, 1), ("legit", "fraud")])
def test_two_columns_stand_for_the_positive_one(classes):
    scores = np.c_[1 - P, P][:, np.argsort(classes)]
    for report in reports(classes, scores=scores, pos_label=classes[1]):
        assert dict(report) == approx(EXPECTED, rel=1e-12)
    frame = pd.DataFrame({"y": np.take(classes, Y), "a": 1 - P, "b": P})
    named = {"y_true": "y", "y_score": dict(zip(classes, "ab", strict=True))}
    for source in (frame, dd.from_pandas(frame, 5)):
        report = bm.evaluate(source, ["auc", "ap", "ks", "ece"], pos_label=classes[1], **named)
        assert dict(report) == approx({name: EXPECTED[name] for name in report})
        # These are the same for either class.
        report = bm.evaluate(source, ["auc", "ks", "log_loss"], **named)
        assert dict(report) == approx({name: EXPECTED[name] for name in report})


def test_two_columns_that_are_no_complements_need_a_positive_class():
    with pytest.raises(ValueError, match="'a' or 'b'"):
        bm.Evaluator("auc").update(np.take(["a", "b"], Y), y_score=np.c_[P**2, P]).compute()


def test_a_lone_class_is_scored_if_its_side_is_known():
    for lone, expected in [(0, -np.log(0.75)), ("yes", -np.log(0.25))]:
        report = bm.Evaluator("log_loss").update([lone] * 2, y_score=[0.25] * 2).compute()
        assert report["log_loss"] == approx(expected)
    with pytest.raises(ValueError, match="The only class, 'a'"):
        bm.Evaluator("brier").update(["a"], y_score=[0.25]).compute()


def test_a_metric_of_labels_measures_its_own_class_without_flipping_the_threshold():
    expected = sk.recall_score(Y, P >= 0.5, pos_label=0)
    specificity = M("recall", pos_label=0, threshold=0.5)
    assert bm.Evaluator(specificity).update(Y, y_score=P).compute()[specificity] == expected
    assert bm.confidence_interval("recall", Y, P, threshold=0.5, pos_label=0).value == expected
    assert bm.compare(specificity, Y, P, 1 - P).value_a == expected


def test_its_own_class_says_what_a_threshold_means_if_nothing_else_does():
    words, own = np.take(["legit", "fraud"], Y), M("precision", pos_label="fraud", threshold=0.5)
    assert bm.Evaluator(own).update(words, y_score=P).compute()[own] == EXPECTED["precision"]
    assert bm.confidence_interval(own, words, P).value == EXPECTED["precision"]
    for other in ("auc", M("recall", pos_label="legit", threshold=0.5)):
        with pytest.raises(ValueError, match="'fraud' or 'legit'"):
            bm.Evaluator([own, other]).update(words, y_score=P)


def test_a_metric_of_scores_tells_the_whole_report():
    for report in reports(("legit", "fraud"), metrics=["auc", M("ap", pos_label="fraud")]):
        assert [*report.values()] == approx([EXPECTED["auc"], EXPECTED["ap"]])
    with pytest.raises(ValueError, match="a metric has pos_label=0"):
        bm.Evaluator(["auc", M("ap", pos_label=0)]).update(Y, y_score=P)
    with pytest.raises(ValueError, match="one class in the whole report"):
        bm.Evaluator(M("ap", pos_label=0), pos_label=1).update(Y, y_score=P)


def test_intervals_of_scores_keep_the_functions_convention_unless_told():
    words = np.take(["legit", "fraud"], Y)
    assert bm.confidence_interval("auc", words, P).value == approx(1 - EXPECTED["auc"])
    assert bm.confidence_interval("auc", words, P, pos_label="fraud") == bm.confidence_interval(
        "auc", Y, P
    )
    options = {"metrics": ["auc", "log_loss", "accuracy"], "y_true": "y", "y_score": "p"}
    options |= {"threshold": 0.5, "confidence": 0.9, "clusters": "u", "by": "g", "n_resamples": 50}
    table = {"y": Y, "p": P, "u": np.arange(300) % 40, "g": np.arange(300) % 2}
    told = bm.evaluate(table | {"y": words}, pos_label="fraud", **options)
    assert told.rows() == [approx(row) for row in bm.evaluate(table, **options).rows()]
    assert "The positive class is 'fraud'." in told.notes


def test_classes_named_in_text_match_the_labels_of_a_file(tmp_path):
    path = tmp_path / "f.csv"
    pd.DataFrame({"y": np.take(["no", "yes"], Y), "p": P}).to_csv(path)
    own = M("recall", pos_label="no", threshold=0.5)
    report = bm.evaluate(path, ["auc", own], y_true="y", y_score="p", pos_label="yes")
    assert report["auc"] == approx(EXPECTED["auc"])
    assert report[own] == sk.recall_score(Y, P >= 0.5, pos_label=0)


@pytest.mark.parametrize("name", ["accuracy", "log_loss", "top_k_accuracy@2", "roc_auc_ovr"])
@pytest.mark.parametrize("labels", [[0, 1, 2, -100], [0, 1, 2, 255], [*map(str, range(12))]])
def test_columns_whose_classes_have_two_readings_are_refused(name, labels):
    scores = (np.eye(len(labels)) + 1 / len(labels)) / 2
    with pytest.raises(ValueError, match="columns of scores are unclear"):
        bm.Evaluator(name).update(labels, y_score=scores)
    named = M(name, classes=sorted(labels))
    report = bm.Evaluator(named).update(sorted(labels), y_score=scores).compute()
    assert report[named] == (1 if name != "log_loss" else approx(-np.log(scores[0, 0])))


@pytest.mark.parametrize("labels", [[1, 2, 3], [-1, 0, 1], [2, 10, 333], [*"abc"]])
def test_columns_stand_for_sorted_classes(labels):
    assert bm.Evaluator("accuracy").update(labels, y_score=np.eye(3)).compute()["accuracy"] == 1


@pytest.mark.parametrize(
    ("metrics", "options", "message"),
    [
        (["ap", "auc"], {"groups": "y"}, "only for group_auc"),
        (["auc"], {"threshold": 0.5}, "Leave out threshold"),
        (["f1"], {"y_score": None, "y_pred": "y", "threshold": 0.5}, "Leave out threshold"),
        (["auc"], {"y_pred": "y"}, "Leave out y_pred"),
        (["f1"], {"y_pred": "y"}, "Leave out y_score"),
        (["mae"], {"pos_label": 1}, "Leave out pos_label"),
        (["auc"], {"pos_label": 5}, "pos_label=5 is not a valid label"),
        (["auc"], {"seed": 1}, "seed only affects intervals"),
        (["auc"], {"n_resamples": 10}, "n_resamples only affects intervals"),
        (["auc"], {"y_score": ["p", "p"]}, "names a column twice"),
    ],
)
def test_an_argument_without_effect_is_an_error(metrics, options, message):
    with pytest.raises(ValueError, match=message):
        bm.evaluate({"y": Y, "p": P}, metrics, **{"y_true": "y", "y_score": "p"} | options)


@pytest.mark.parametrize("name", ["mse", "r2", "median_absolute_error", "d2_pinball"])
def test_a_bad_option_is_refused_at_once(name):
    with pytest.raises(bm.InvalidParameterError, match="'multioutput' parameter of metric "):
        M(name, multioutput="bogus")


def test_float16_probabilities_have_one_value_in_every_mode():
    y, scores = RNG.integers(0, 3, 200), RNG.dirichlet([1, 1, 1], 200).astype(np.float16)
    report = bm.Evaluator("roc_auc_ovr").update(y, y_score=scores).compute()
    assert report["roc_auc_ovr"] == bm.roc_auc_score(y, scores, multi_class="ovr")


def test_undefined_replicates_of_a_micro_average_are_counted():
    truth, scores = np.zeros((20, 3), int), RNG.random((20, 3))
    truth[0, 0] = 1
    with pytest.warns(bm.UndefinedMetricWarning, match="undefined in more than a quarter"):
        micro = bm.confidence_interval("ap", truth, scores, average="micro", method="bootstrap")
        binary = bm.confidence_interval("ap", truth[:, 0], scores[:, 0], method="bootstrap")
    assert micro.n_undefined == binary.n_undefined > 500


@pytest.mark.parametrize("name", ["LABEL_{}", "class-{}"])
def test_numbered_names_have_two_orders(name):
    classes = [name.format(number) for number in range(12)]
    with pytest.raises(ValueError, match="'10' comes before '2'"):
        bm.Evaluator("accuracy").update(classes, y_score=np.eye(12))
    assert bm.Evaluator("accuracy").update(classes[:10], y_score=np.eye(10)).compute()["accuracy"]
