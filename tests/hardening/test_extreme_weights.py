"""The scale of the weights changes no score. Scales that floats cannot carry are refused."""

import numpy as np
import pytest
from comparing import assert_close, flat
from metric_table import WEIGHTED, data

import briskmetrics as bm

pytestmark = pytest.mark.filterwarnings("error")
ROWS = 600
WEIGHTS = np.random.default_rng(0).random(ROWS) + 1


def assert_scales(case, scale):
    """Each number of the result is a score, which stays, or a weight, which scales."""
    columns = data(case.kind, ROWS)
    # Quantiles count a weight of 2 as two rows, and so interpolate less than with a weight of 1.
    # They are free of the scale only where weights are below 1, or far above it.
    unit = 2.0 ** (80 if scale > 1 else -8) if "quantile" in str(case) else 1
    plain, got = flat(case.run(columns, WEIGHTS * unit)), flat(case.run(columns, WEIGHTS * scale))
    is_weight = flat(case.run(columns, WEIGHTS * unit * 2)) != plain
    assert_close(got, plain * np.where(is_weight, scale / unit, 1), str(scale))


@pytest.mark.parametrize("case", WEIGHTED, ids=str)
def test_weights_near_1e200_and_its_inverse(case):
    for exponent in (-800, -664, -530, 530, 664, 800):
        assert_scales(case, 2.0**exponent)


@pytest.mark.parametrize("case", WEIGHTED, ids=str)
def test_weights_whose_sum_would_overflow(case):
    with pytest.raises(bm.InputError, match=r"too large.* sample_weight at row 0"):
        case.run(data(case.kind, ROWS), WEIGHTS * 1e307)


@pytest.mark.parametrize("case", WEIGHTED, ids=str)
def test_weights_whose_products_would_vanish(case):
    try:
        assert_scales(case, 2.0**-1015)
    except ValueError as error:
        assert "total of sample_weight" in str(error)


def test_a_tiny_error_with_a_tiny_weight_is_not_zero():
    with pytest.raises(ValueError, match="total of sample_weight, 1e-305, is too small"):
        bm.mean_squared_error([0.0], [1e-10], sample_weight=[1e-305])


@pytest.mark.parametrize("scale", [2.0**-664, 2.0**664])
def test_one_class_far_heavier_than_the_other(scale):
    truth, scores = data("scored", ROWS)
    uneven = WEIGHTS * np.where(truth, scale, 1)
    for score in (
        lambda w: bm.roc_auc_score(truth, scores, sample_weight=w),
        lambda w: bm.ks_score(truth, scores, sample_weight=w),
        lambda w: bm.best_threshold(truth, scores, sample_weight=w).threshold,
        lambda w: bm.best_threshold(truth, scores, sample_weight=w, criterion="youden").threshold,
        lambda w: bm.class_likelihood_ratios(truth, scores > 0.5, sample_weight=w),
    ):
        assert_close(score(uneven), score(WEIGHTS))


def test_each_group_has_its_own_scale():
    truth, prediction = data("binary", ROWS)
    names = ["mcc", "kappa", "positive_likelihood_ratio", bm.metric("kappa", weights="linear")]
    by = np.arange(ROWS) % 3

    def by_group(weights):
        report = bm.Evaluator(names).update(truth, prediction, sample_weight=weights, by=by)
        report = report.compute()
        return [report[bm.metric(name).name] for name in names]

    assert_close(by_group(WEIGHTS * np.array([1e-200, 1, 1e200])[by]), by_group(WEIGHTS))


def test_a_vanishing_total_gives_no_number_in_any_mode():
    truth, prediction, weights = [0.0, 0.0], [1e-10, 1e-10], [1e-305, 1e-305]
    with pytest.raises(ValueError, match="1e-250"):
        bm.Evaluator("mse").update(truth, prediction, sample_weight=weights).compute()
    with pytest.raises(ValueError, match="too small"):
        bm.confidence_interval("mse", truth, prediction, sample_weight=weights)
    grouped = bm.Evaluator("mse").update(truth, prediction, sample_weight=[1e-305, 1], by=[0, 1])
    assert grouped.compute()["mse"] == pytest.approx(
        {0: np.nan, 1: 1e-20}, rel=1e-12, abs=0, nan_ok=True
    )
