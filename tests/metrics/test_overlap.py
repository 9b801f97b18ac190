"""Dice and IoU on masks, and where a class is absent."""

import math

import numpy as np
import pytest
from sklearn import metrics as sk

import briskmetrics as bm


@pytest.mark.parametrize("shape", [(9, 7), (3, 9, 7), (2, 3, 4, 5)])
def test_each_cell_of_a_mask_is_a_row(shape):
    rng = np.random.default_rng(0)
    (truth, predicted), weights = rng.integers(0, 4, (2, *shape)), rng.random(shape)
    flat, flat_weights = (truth.ravel(), predicted.ravel()), weights.ravel()
    expected = sk.jaccard_score(*flat, average="macro", sample_weight=flat_weights)
    assert bm.miou(truth, np.asfortranarray(predicted), sample_weight=weights) == pytest.approx(
        expected
    )
    masks, flat_masks = (truth > 1, predicted > 1), [side > 1 for side in flat]
    assert bm.dice(*masks) == pytest.approx(sk.f1_score(*flat_masks))
    assert bm.iou(*masks) == pytest.approx(sk.jaccard_score(*flat_masks))


def test_masks_must_have_one_shape():
    with pytest.raises(ValueError, match=r"y_pred must be .* \(2, 3\)"):
        bm.miou(np.zeros((2, 3), int), np.zeros((3, 2), int))


def test_a_table_of_zeros_and_ones_has_two_readings():
    with pytest.raises(ValueError, match="mask or have a column for each label"):
        bm.miou([[0, 1], [1, 1]], [[0, 1], [1, 0]])


def test_empty_masks():
    with pytest.warns(bm.UndefinedMetricWarning, match="Dice is not defined"):
        assert math.isnan(bm.dice([0, 0], [0, 0]))
    assert bm.dice([0, 0], [0, 0], zero_division=1) == 1


def test_an_absent_class_is_left_out_of_the_mean():
    rows = [0, 1, 1], [0, 1, 0]
    with pytest.warns(bm.UndefinedMetricWarning, match="left out"):
        assert bm.miou(*rows, labels=[0, 1, 2]) == 0.5
    assert bm.miou(*rows, labels=[0, 1, 2], zero_division=0) == pytest.approx(1 / 3)
