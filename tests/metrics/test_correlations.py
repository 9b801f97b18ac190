"""Pearson's r, Spearman's rho and Kendall's tau-b, against SciPy and exact arithmetic."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import briskmetrics as bm

pytestmark = pytest.mark.filterwarnings("ignore:.*constant")
SCIPY = {bm.pearson: stats.pearsonr, bm.spearman: stats.spearmanr, bm.kendall: stats.kendalltau}
every_correlation = pytest.mark.parametrize("metric", SCIPY)
rank_correlations = pytest.mark.parametrize("metric", [bm.spearman, bm.kendall])


def close(value, tolerance=1e-13):
    return pytest.approx(value, rel=0, abs=tolerance, nan_ok=True)


def columns(rows, levels=(None, None)):
    """Two related columns, each rounded to about its number of levels, if it has one."""
    x, noise = np.random.default_rng(rows).normal(size=(2, rows))
    pairs = zip((x, x + noise), levels, strict=True)
    return [values if count is None else np.round(values * count / 6) for values, count in pairs]


LEVELS = [(None, None), (5, 5), (3, None), (None, 3), (60, 60), (400, 400), (50_000, 50_000)]


def by_group(metric, x, y, by, weights=None):
    evaluator = bm.Evaluator(metric).update(x, y, by=by, sample_weight=weights)
    return evaluator.compute()[metric.__name__]


@every_correlation
@pytest.mark.parametrize("levels", LEVELS)
@pytest.mark.parametrize("rows", [2, 9, 65, 700, 5000, 150_000])
def test_equals_scipy(metric, levels, rows):
    x, y = columns(rows, levels)
    assert metric(x, y) == close(SCIPY[metric](x, y).statistic)


@every_correlation
@pytest.mark.parametrize("levels", LEVELS)
@pytest.mark.parametrize("rows", [30, 60_000])
def test_a_weight_counts_as_copies(metric, levels, rows):
    (x, y), copies = columns(rows, levels), np.random.default_rng(1).integers(0, 4, rows)
    expected = SCIPY[metric](x.repeat(copies), y.repeat(copies)).statistic
    for scale in (1, 0.1, 1 / copies.sum(), 1e-200, 1e100, 1e249):
        assert metric(x, y, sample_weight=copies * scale) == close(expected)


@every_correlation
@pytest.mark.parametrize("levels", LEVELS[:4])
@pytest.mark.parametrize("count", [2, 41])
@pytest.mark.parametrize("weighted", [False, True])
def test_by_group(metric, levels, count, weighted):
    rows, rng = 50_000, np.random.default_rng(2)
    x, y = columns(rows, levels)
    by, copies = rng.integers(0, count, rows), rng.integers(0, 3, rows) if weighted else None
    found = by_group(metric, x, y, by, copies)
    for group in range(count):
        kept = np.flatnonzero(by == group)
        kept = kept.repeat(copies[kept]) if weighted else kept
        assert found[group] == close(SCIPY[metric](x[kept], y[kept]).statistic)


@rank_correlations
def test_groups_of_one_and_two_rows(metric):
    x, y = columns(200_001)
    signs = np.sign((x[1::2] - x[:-1:2]) * (y[1::2] - y[:-1:2]))
    found = by_group(metric, x, y, np.arange(200_001) // 2)
    np.testing.assert_array_equal(list(found.values()), [*signs, np.nan])


@rank_correlations
@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "u4", "i8", "u8", "f2", "f4"])
def test_any_dtype_in_many_rows(metric, dtype):
    x, y = columns(30_000, (20, 20))
    x = abs(x).astype(dtype)
    assert metric(x.repeat(2)[::2], y) == close(SCIPY[metric](x.astype("f8"), y).statistic)


@rank_correlations
@pytest.mark.parametrize(("dtype", "base"), [("i8", 2**62), ("i8", -(2**63)), ("u8", 2**63 - 20)])
@pytest.mark.parametrize("rows", [50, 40_000])
def test_large_integers_are_ranked_exactly(metric, dtype, base, rows):
    x, y = (np.clip(each + 20, 0, 40).astype(dtype) for each in columns(rows, (30, 30)))
    shift = np.array(base, dtype)
    assert metric(x + shift, y + shift) == metric(x, y)


@every_correlation
@pytest.mark.parametrize("rows", [1, 7, 3000, 50_000])
def test_a_constant_column_has_no_correlation(metric, rows):
    x, constant, weights = columns(rows)[0], np.full(rows, 0.1), np.linspace(0.1, 0.7, rows)
    zeros = np.where(x > 0, 0.0, -0.0)
    pairs = [(x, constant), (constant, x), (constant, constant), (zeros, x)]
    calls = [(*pair, each) for pair in pairs for each in (None, weights)]
    # It varies only in a row without weight.
    nearly, padded, weights = np.r_[5, constant], np.r_[0, x], np.r_[0, weights]
    for first, second, each in [*calls, (nearly, padded, weights), (padded, nearly, weights)]:
        with pytest.warns(bm.UndefinedMetricWarning, match="constant"):
            assert math.isnan(metric(first, second, sample_weight=each))


@rank_correlations
@pytest.mark.parametrize("rows", [2, 1000, 100_000])
def test_equal_and_opposite_orders_give_exactly_one(metric, rows):
    x = columns(rows)[0]
    assert [metric(x, other) for other in (x**3, -x)] == [1, -1]


@rank_correlations
def test_fractional_weights_do_not_drift(metric):
    x, y = columns(1_000_000)
    assert metric(x, y, sample_weight=np.full(len(x), 0.1)) == close(metric(x, y))


@rank_correlations
@pytest.mark.parametrize("levels", LEVELS[:2])
@pytest.mark.parametrize("rows", [20, 50_000])
@pytest.mark.parametrize(
    ("argument", "bad"), [("y_true", np.nan), ("y_pred", np.inf), ("sample_weight", -1)]
)
def test_the_first_bad_value_is_named(metric, levels, rows, argument, bad):
    x, y = columns(rows, levels)
    inputs = {"y_true": x, "y_pred": y, "sample_weight": np.ones(rows)}
    x[-1], inputs[argument][-3] = np.nan, bad
    with pytest.raises(bm.InputError) as raised:
        metric(**inputs)
    assert (raised.value.argument, raised.value.row) == (argument, rows - 3)


def exact_pearson(x, y):
    x, y = ([Fraction(value) for value in each.tolist()] for each in (x, y))

    def moment(a, b):
        return len(a) * sum(u * v for u, v in zip(a, b, strict=True)) - sum(a) * sum(b)

    co = moment(x, y)
    return math.copysign(math.sqrt(co * co / moment(x, x) / moment(y, y)), co)


@pytest.mark.parametrize(
    "change",
    [
        lambda x, y: (x + 1e14, y - 1e9),
        lambda x, y: (x * 1e12, y),
        lambda x, y: (x * 1e-12 + 1e-3, y * 1e12),
        lambda x, y: (np.r_[1e9, x[1:]], y),
        lambda x, y: ((x + 1e4).astype("f4"), y.astype("f4")),
        lambda x, y: ((x * 100).astype("i8") + 2**50, (y * 100).astype("i8")),
    ],
)
def test_pearson_far_from_the_origin_and_on_unlike_scales(change):
    x, y = change(*columns(5003))
    expected = exact_pearson(x, y)
    for weights in (None, np.full(len(x), 0.3)):
        assert bm.pearson(x, y, sample_weight=weights) == close(expected)
        assert by_group(bm.pearson, x, y, np.zeros(len(x), int), weights) == close({0: expected})
