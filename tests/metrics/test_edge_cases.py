"""Inputs that metric libraries get wrong, and the conventions that we share with scikit-learn."""

import math
import os

import numpy as np
import pandas as pd
import pytest
from comparing import assert_close, run_python
from exact_values import exact_value
from numpy import array

import briskmetrics as bm

pytestmark = pytest.mark.filterwarnings("error")
HALVES = np.repeat([1, 0], 66_000)
ALTERNATING = np.tile(array([[1000, 1000], [1001, 1001]], "f4"), (100_000, 1))


@pytest.mark.parametrize(
    ("function", "truth", "other", "expected"),
    [
        (bm.r2_score, ALTERNATING, np.full((200_000, 2), 1000.5, "f4"), 0),
        (bm.r2_score, np.full(3, 0.1), array([0.1, 0.1, 0.2]), 0),
        (bm.r2_score, 1e9 + array([1.0, 2, 3, 4]), 1e9 + array([1.0, 2, 3, 5]), 0.8),
        (bm.explained_variance_score, np.full(3, 0.1), array([0.1, 0.1, 0.2]), 0),
        (bm.mean_squared_error, array([0, 300], "f2"), array([300, 0], "f2"), 90_000),
        (bm.mean_squared_error, array([3, 10], "u1"), array([23, 5], "u1"), 212.5),
        (bm.max_error, array([3, 10], "u1"), array([23, 5], "u1"), 20),
        (bm.median_absolute_error, array([3, 10], "u1"), array([23, 5], "u1"), 12.5),
        (bm.mean_absolute_error, 2**24 + array([1, 5]), array([2**24, 2**24 + 4], "f4"), 1),
        (bm.mean_squared_log_error, array([1.0, 3]), array([-0.5, 7]), 1.2011325347955035),
        (bm.mean_absolute_percentage_error, [0.0], [1.0], 2**52),
        (
            bm.accuracy_score,
            array(["a", "b", "b"], "T"),
            array(["a", "a", "b"], "T"),
            2 / 3,
        ),
        (bm.accuracy_score, array([2**53, 2**53 + 1]), array([2**53, 2**53], "u8"), 0.5),
        (bm.accuracy_score, array([-1, 1]), array([2**64 - 1, 1], "u8"), 0.5),
        (bm.accuracy_score, [-1, 2**63 + 1, 2**63], [-1, 2**63, 2**63], 2 / 3),
        (bm.matthews_corrcoef, HALVES, HALVES, 1),
        (bm.roc_auc_score, array([1, 2, 1, 2]), array([0.1, 0.4, 0.5, 0.8]), 0.75),
        (bm.average_precision_score, [1, 2], [0.9, 0.1], 1),
        (bm.roc_auc_score, array([0, 1]), array([2**53, 2**53 + 1]), 1),
        (bm.roc_auc_score, [0, 1], [2**53, 2**53 + 1], 1),
        (bm.roc_auc_score, array([0, 1]), array([-0.0, 0.0]), 0.5),
        (bm.roc_auc_score, array([1, 0, 0, 1, 1]), np.full(5, 0.25), 0.5),
        (bm.quadratic_weighted_kappa, [1, 2, 5, 5, 1, 2], [2, 1, 5, 2, 1, 5], 11 / 26),
    ],
)
def test_value(function, truth, other, expected):
    assert_close(function(truth, other), expected)


def test_cohen_kappa_takes_distances_from_positions():
    assert bm.cohen_kappa_score([1, 2, 5, 5, 1, 2], [2, 1, 5, 2, 1, 5], weights="quadratic") == 0.5


def test_f1_without_hits_is_no_division_by_zero():
    assert bm.f1_score(array([1, 1, 0]), array([0, 0, 1]), zero_division=1) == 0


def test_nan_scores_and_masked_rows():
    with pytest.raises(ValueError, match="y_score contains NaN at row 1"):
        bm.roc_auc_score(array([0, 1, 0, 1]), array([0.1, np.nan, 0.3, 0.8]))
    with pytest.raises(ValueError, match="y_true contains a masked value at row 2"):
        bm.mean_absolute_error(np.ma.array([1.0, 2, 999], mask=[0, 0, 1]), [1.0, 2, 3])


@pytest.mark.parametrize("copies", [1, 2_000])
def test_log_loss_of_nearly_perfect_probabilities(copies):
    truth = np.arange(100) % 2
    scores = abs(truth - np.random.default_rng(0).uniform(1e-12, 1e-9, 100))
    for probabilities in (scores, np.c_[1 - scores, scores]):
        got = bm.log_loss(truth.repeat(copies), probabilities.repeat(copies, axis=0))
        assert_close(got, exact_value("log_loss", [truth, probabilities]))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_log_loss_clips_at_the_epsilon_of_the_dtype(dtype):
    for wrong in ([1, 0], [[0, 1], [1, 0]]):
        assert_close(bm.log_loss([0, 1], array(wrong, dtype)), -math.log(np.finfo(dtype).eps))


def test_log_loss_accepts_the_former_name():
    with pytest.warns(FutureWarning, match="y_proba"):
        assert bm.log_loss([0, 1], y_pred=[0.2, 0.7]) == bm.log_loss([0, 1], y_proba=[0.2, 0.7])


def test_half_precision_probabilities_sum_to_one_well_enough():
    scores = np.float16([[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.3, 0.3, 0.4]])
    assert bm.roc_auc_score([0, 1, 2], scores, multi_class="ovr") == 1


def test_fields_of_records():
    rng = np.random.default_rng(0)
    truth, scores = rng.integers(0, 2, 999, "i1"), rng.random(999)
    records = pd.DataFrame({"truth": truth, "score": scores}).to_records()
    assert bm.roc_auc_score(records.truth, records.score) == bm.roc_auc_score(truth, scores)


def test_one_class_auc_is_nan():
    with pytest.warns(bm.UndefinedMetricWarning, match="Only one class"):
        assert math.isnan(bm.roc_auc_score([1, 1], [0.2, 0.7]))


def test_negative_weights():
    assert bm.accuracy_score([0, 1, 1], [0, 1, 0], sample_weight=[3, 2, -1]) == 1.25
    assert bm.mean_absolute_error([0, 0], [1, 2], sample_weight=[3, -1]) == 0.5
    assert bm.roc_auc_score([0, 1, 1], [2, 3, 1], sample_weight=[1, 3, -1]) == 1.5


def test_rows_without_weight_leave_curves_but_keep_their_labels():
    assert bm.roc_curve([0, 1, 1], [1, 2, 3], sample_weight=[1, 0, 1])[2].tolist() == [np.inf, 3, 1]
    assert bm.confusion_matrix([0, 1, 2], [0, 1, 2], sample_weight=[1, 0, 1]).shape == (3, 3)


@pytest.mark.parametrize(
    ("relevant", "ranked", "expected"),
    [
        ("a", "abc", (1, 1, 1, 11 / 18)),
        ("abcde", "axb", (5 / 9, 1 / 3, 5 / 6, 13 / 18)),
        ("ab", "xya", (1 / 6, 1 / 6, 1 / 3, 1 / 9)),
        ("abc", "a", (1 / 3, 1 / 3, 1, 1)),
        ("ab", "aab", (5 / 6, 5 / 6, 5 / 6, 13 / 18)),
        ("aab", "abx", (1, 1, 1, 8 / 9)),
    ],
)
def test_average_precision_at_3(relevant, ranked, expected):
    got = [
        bm.mean_average_precision_at_k([[*relevant]], [[*ranked]], 3, denominator=denominator)
        for denominator in ("min", "relevant", "hits")
    ]
    assert_close([*got, bm.textbook.apk([*relevant], [*ranked], 3)], expected)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_large_calls_after_fork():
    program = """
        import os, signal, numpy as np, briskmetrics as bm
        bm.set_num_threads(2)
        scores = np.random.default_rng(0).random(1_000_000)
        truth = np.arange(len(scores)) % 2
        def results():
            return bm.roc_auc_score(truth, scores), bm.log_loss(truth, scores)
        before = results()
        if not os.fork():
            signal.alarm(60)
            os._exit(results() != before)
        print(os.wait()[1])
    """
    assert run_python(program) == "0"
