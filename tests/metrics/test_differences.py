"""The table in docs/scikit-learn.md: what we return there, and that scikit-learn differs."""

from decimal import Decimal, localcontext

import numpy as np
import pytest
import scipy.sparse
import sklearn.metrics
from comparing import assert_close, flat, form, outcome
from numpy import array, nan

import briskmetrics as bm

F4 = np.eye(2, dtype="f4")
EMPTY_COLUMNS = array([[[2.0, 0], [0, 0]]] * 2)
SPARSE = scipy.sparse.csr_array([[0, 1], [1, 0]])

# The function, its two arguments, its options, and our result.
DIFFERENCES = [
    ("mean_squared_error", F4, F4 / 2, {"multioutput": "raw_values"}, array([0.125, 0.125])),
    ("mean_squared_error", array([0, 300], "f2"), array([300, 0], "f2"), {}, 90_000.0),
    ("mean_absolute_error", [2.0**24 + 1], array([2**24], "f4"), {}, 1.0),
    (
        "confusion_matrix_at_thresholds",
        np.ones(2049),
        np.ones(2049, "f2"),
        {},
        (array([0.0]), array([0.0]), array([0.0]), array([2049.0]), array([1], "f2")),
    ),
    ("max_error", array([3], "u1"), array([23], "u1"), {}, 20.0),
    ("r2_score", np.full(3, 0.1), [0.1, 0.1, 0.2], {}, 0.0),
    ("confusion_matrix", [0, 0], [0, 0], {"sample_weight": [2**62] * 2}, array([[2.0**63]])),
    ("accuracy_score", [b"a", b"b"], [b"a", b"a"], {}, 0.5),
    ("accuracy_score", array([1, 2], object), array([1, 1], object), {}, 0.5),
    ("roc_auc_score", SPARSE, np.eye(2), {}, 0.0),
    ("jaccard_score", [0], [0], {"zero_division": nan}, nan),
    ("mean_absolute_error", np.ma.array([1, 9], mask=[0, 1]), [1, 2], {}, ValueError),
    ("mean_absolute_error", ["1", "2"], [1, 2], {}, ValueError),
    ("auc", [0, 1], [1, nan], {}, ValueError),
    ("hinge_loss", [0, 1], [1, 1], {"sample_weight": [1, nan]}, ValueError),
    ("hamming_loss", [[1, 2], [2, 1]], [[1, 2], [1, 1]], {}, ValueError),
    ("accuracy_score", [0, 1], [0, 0], {"sample_weight": [1, -1]}, ValueError),
    ("median_absolute_error", [0, 0], [1, 2], {"sample_weight": [2, -1]}, ValueError),
    ("brier_score_loss", [0, 1], [0.5, 1], {"pos_label": 2}, ValueError),
    ("det_curve", [0, 1], [0.5, 1], {"pos_label": 2}, ValueError),
    ("det_curve", [0, 1], [0.5, 1], {"sample_weight": [0, 1]}, ValueError),
    ("roc_auc_score", [1, 1], np.eye(2), {}, ValueError),
    ("d2_tweedie_score", [-1], [-1], {"power": 1}, ValueError),
    ("d2_brier_score", [1, 1], [0.5, 0.5], {}, nan),
    ("d2_log_loss_score", [1, 1], [0.5, 0.5], {"labels": [0, 1]}, nan),
    ("d2_tweedie_score", [1, 1], [1, 2], {}, nan),
    ("balanced_accuracy_score", [0, 0], [0, 1], {"adjusted": True}, nan),
    ("confusion_matrix", [0, 1], [0, 1], {"labels": [1, 1, 0]}, ValueError),
    ("f1_score", ["0", "1"], ["0", "1"], {"labels": [0, 1], "average": None}, ValueError),
    ("multilabel_confusion_matrix", [[0, 0]], [[0, 0]], {"sample_weight": [2]}, EMPTY_COLUMNS),
    ("hinge_loss", [1, 1], [2, 2], {"labels": [0, 1]}, 0.0),
    ("brier_score_loss", [1, 1], [0, 0], {"labels": [1, 2]}, 0.0),
    ("brier_score_loss", [0, 1], [0, 0], {"labels": [0, 1, 2]}, ValueError),
    ("average_precision_score", [[0, 0]], [[1, 2]], {"average": "weighted"}, 0.0),
    (
        "r2_score",
        [[1, 1], [1, 2]],
        [[1, 1], [2, 2]],
        {"multioutput": [0, 1], "force_finite": False},
        1.0,
    ),
    (
        "roc_curve",
        [1, 1, 1, 1, 1, 0],
        [6, 5, 4, 3, 2, 1],
        {"sample_weight": [0.1] * 6},
        (array([0.0, 0, 0, 1]), array([0, 0.2, 1, 1]), array([np.inf, 6, 2, 1])),
    ),
    ("accuracy_score", array(["a", "b"], "T"), array(["a", "a"], "T"), {}, 0.5),
]


@pytest.mark.parametrize(("name", "truth", "other", "options", "expected"), DIFFERENCES)
def test_difference(name, truth, other, options, expected):
    ours = outcome(getattr(bm, name), truth, other, **options)
    theirs = outcome(getattr(sklearn.metrics, name), truth, other, **options)
    if expected is ValueError:
        assert isinstance(ours.error, ValueError) and not isinstance(theirs.error, ValueError)
        return
    assert form(ours.value) == form(expected), ours
    assert_close(ours.value, expected)
    if expected is nan and name != "jaccard_score":
        assert ours.warnings
    assert (
        theirs.error
        or form(theirs.value) != form(expected)
        or not np.allclose(flat(theirs.value), flat(expected), equal_nan=True)
    )


def test_ignored_ties_put_the_later_column_first():
    gains = np.zeros((1, 40))
    gains[0, -1] = 1
    assert bm.dcg_score(gains, np.ones((1, 40)), ignore_ties=True) == 1


def test_a_class_without_weight_leaves_auc_undefined():
    with pytest.warns(bm.UndefinedMetricWarning, match="Only one class"):
        assert np.isnan(bm.roc_auc_score([0, 1], [1, 2], sample_weight=[0, 1]))


@pytest.mark.parametrize("power", [-20, -1, 1.2, 3, 9])
def test_tweedie_deviance_of_good_predictions(power):
    truth, a, b = Decimal(3), Decimal(1 - power), Decimal(2 - power)
    for error in [sign * 10.0**-digits for sign in (1, -1) for digits in np.arange(0.5, 12, 0.25)]:
        prediction = Decimal(3 * (1 + error))
        with localcontext(prec=80):
            exact = 2 * (truth**b / (a * b) - truth * prediction**a / a + prediction**b / b)
        arguments = [3.0], [float(prediction)]
        found = bm.mean_tweedie_deviance(*arguments, power=power)
        assert found == pytest.approx(float(exact), rel=2e-12, abs=0)
    theirs = sklearn.metrics.mean_tweedie_deviance(*arguments, power=power)
    assert theirs != pytest.approx(float(exact), rel=0.5, abs=0)
