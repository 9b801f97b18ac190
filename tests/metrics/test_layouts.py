"""Kernels choose their loops by size, dtype and layout. Each choice must match scikit-learn."""

import numpy as np
import pytest
import sklearn.metrics as sk
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import calibration_curve

import briskmetrics as bm

LAYOUTS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "reversed": lambda matrix: matrix[::-1, ::-1].copy()[::-1, ::-1],
    "padded": lambda matrix: np.pad(matrix, 1)[1:-1, 1:-1],
}
layouts = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
widths = pytest.mark.parametrize("width", [3, 8, 9, 17, 300])


def class_scores(width, rows=1001):
    """Probabilities with many ties, which float32 holds and sums exactly."""
    rng = np.random.default_rng(width)
    counts = rng.multinomial(2048 - width, np.full(width, 1 / width), rows) + 1
    return rng.permutation(rows) % width, counts / 2048


@layouts
@widths
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_class_scores(layout, width, dtype):
    truth, scores = class_scores(width)
    laid = layout(scores.astype(dtype))
    for name in ("log_loss", "brier_score_loss", "hinge_loss", "top_k_accuracy_score"):
        assert_allclose(getattr(bm, name)(truth, laid), getattr(sk, name)(truth, scores), 1e-13)


@layouts
@widths
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("row", [0, 600, 1000])
def test_a_bad_class_score(layout, width, dtype, row):
    truth, scores = class_scores(width)
    for function, bad in [(bm.log_loss, -0.5), (bm.brier_score_loss, 2), (bm.hinge_loss, -np.inf)]:
        for column in (0, width - 1):
            spoiled = scores.astype(dtype)
            spoiled[row, column] = bad
            with pytest.raises(bm.InputError) as caught:
                function(truth, layout(spoiled))
            assert (caught.value.row, caught.value.column) == (row, column)


def test_negative_zero_is_a_probability():
    truth, scores = np.arange(600) % 2, np.tile([-0.0, 0.75], 300)
    assert bm.log_loss(truth, scores) == pytest.approx(-np.log(0.75) / 2, rel=1e-14)
    matrix = np.column_stack([1 - scores, scores])
    assert bm.log_loss(truth, matrix) == pytest.approx(-np.log(0.75) / 2, rel=1e-14)


@pytest.mark.parametrize("bins", [1, 7, 128, 129])
@pytest.mark.parametrize("labels", ["i8", "?"])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_calibration_with_many_rows_on_the_edges(bins, labels, dtype):
    rng = np.random.default_rng(bins)
    scores = np.append(rng.random(5001), rng.choice(np.linspace(0, 1, bins + 1), 5000)).astype(
        dtype
    )
    truth = (rng.random(len(scores)) < scores).astype(labels)
    found = bm.calibration_curve(truth, scores, n_bins=bins)
    assert_allclose(found, calibration_curve(truth, scores.astype("f8"), n_bins=bins), 1e-12)
    scores[9000] = 1 + np.finfo(dtype).eps
    with pytest.raises(bm.InputError, match="row 9000"):
        bm.calibration_curve(truth, scores, n_bins=bins)


@layouts
@widths
def test_several_outputs(layout, width):
    truth, prediction = np.random.default_rng(width).random((2, 5003, width))
    for name in ("mean_squared_error", "mean_squared_log_error", "r2_score"):
        found = getattr(bm, name)(layout(truth), layout(prediction), multioutput="raw_values")
        expected = getattr(sk, name)(truth, prediction, multioutput="raw_values")
        assert_allclose(found, expected, 1e-12)


@layouts
@pytest.mark.parametrize("width", [2, 10, 1100])
@pytest.mark.parametrize("dtype", ["?", "i8", "f4"])
def test_indicator_matrices(layout, width, dtype):
    truth, prediction = np.random.default_rng(width).random((2, 80_000 // width, width)) < 0.4
    laid = layout(truth.astype(dtype)), layout(prediction.astype(dtype))
    for samplewise in (False, True):
        found = bm.multilabel_confusion_matrix(*laid, samplewise=samplewise)
        assert_array_equal(
            found, sk.multilabel_confusion_matrix(truth, prediction, samplewise=samplewise)
        )


@pytest.mark.parametrize("step", [1, 2])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_confusion_matrix_of_many_classes(step, weighted):
    rng = np.random.default_rng(step)
    truth, prediction = step * rng.integers(-50, 250, (2, 400))
    more = {"sample_weight": rng.integers(0, 3, 400) / 2} if weighted else {}
    found = bm.confusion_matrix(truth, prediction, **more)
    assert_array_equal(found, sk.confusion_matrix(truth, prediction, **more))


@pytest.mark.parametrize("classes", [2, 255, 256, 3000])
@pytest.mark.parametrize("prefix", ["", "class ", "a rather long name of class "])
def test_string_labels(classes, prefix):
    names = np.array([f"{prefix}{number}" for number in range(classes)])
    truth, prediction = np.random.default_rng(classes).integers(0, classes, (2, 20_000))
    truth = np.sort(truth)
    found = bm.recall_score(names[truth], names[prediction], labels=names[:2], average=None)
    assert_array_equal(found, sk.recall_score(truth, prediction, labels=[0, 1], average=None))
    assert bm.accuracy_score(names[truth], names[prediction]) == np.mean(truth == prediction)
