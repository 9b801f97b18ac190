"""The kernels of Pearson's r, Spearman's rho and Kendall's tau-b."""

import math
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from briskmetrics import _core

pytestmark = pytest.mark.filterwarnings("ignore::scipy.stats.ConstantInputWarning")
MOMENTS = _core.Terms([("truth", "spread"), ("prediction", "spread"), ("product", "cospread")], 0.0)
RANKS = [(_core.spearman, stats.spearmanr), (_core.kendall, stats.kendalltau)]


def pearson(truth, prediction, weights, slots):
    fields = MOMENTS.sums(truth, prediction, None, weights, slots, False)
    rows, weight, _, d1, dd1, _, d2, dd2, co = np.array(fields)
    with np.errstate(invalid="ignore"):
        scale = np.sqrt(dd1 - d1 * d1 / weight) * np.sqrt(dd2 - d2 * d2 / weight)
        return [rows, weight, (co - d1 * d2 / weight) / scale]


every_kernel = pytest.mark.parametrize(("kernel", "reference"), [*RANKS, (pearson, stats.pearsonr)])
rank_kernels = pytest.mark.parametrize("kernel", [_core.spearman, _core.kendall])


def close(value, tolerance=1e-13):
    return pytest.approx(value, rel=0, abs=tolerance, nan_ok=True)


def columns(rows, levels=(None, None)):
    """Two related columns, each rounded to about its number of levels, if it has one."""
    x, noise = np.random.default_rng(rows).normal(size=(2, rows))
    pairs = zip((x, x + noise), levels, strict=True)
    return [values if count is None else np.round(values * count / 6) for values, count in pairs]


LEVELS = [(None, None), (5, 5), (3, None), (None, 3), (60, 60), (400, 400), (50_000, 50_000)]


@every_kernel
@pytest.mark.parametrize("levels", LEVELS)
@pytest.mark.parametrize("rows", [2, 9, 65, 700, 5000, 150_000])
def test_equals_scipy(kernel, reference, levels, rows):
    x, y = columns(rows, levels)
    assert kernel(x, y, None, None) == close([rows, rows, reference(x, y).statistic])


@every_kernel
@pytest.mark.parametrize("levels", LEVELS)
@pytest.mark.parametrize("rows", [30, 60_000])
def test_a_weight_counts_as_copies(kernel, reference, levels, rows):
    (x, y), copies = columns(rows, levels), np.random.default_rng(1).integers(0, 4, rows)
    expected = reference(x.repeat(copies), y.repeat(copies)).statistic
    assert kernel(x, y, copies, None) == close([rows, copies.sum(), expected])
    for scale in (0.1, 1 / copies.sum(), 1e-200, 1e100):
        if kernel is not pearson or scale > 1e-100:
            assert kernel(x, y, copies * scale, None)[2] == close(expected)


@every_kernel
@pytest.mark.parametrize("levels", LEVELS[:4])
@pytest.mark.parametrize("count", [3, 300, 1_000_000])
@pytest.mark.parametrize("weighted", [False, True])
def test_by_slot(kernel, reference, levels, count, weighted):
    rows, rng = 50_000, np.random.default_rng(2)
    x, y = columns(rows, levels)
    # Slot 1 stays empty.
    used = np.array([0, *rng.choice(np.arange(2, count), min(count - 2, 40), replace=False)])
    slots, copies = rng.choice(used, rows), rng.integers(0, 3, rows) if weighted else None
    table = np.array(kernel(x, y, copies, (slots, count)))
    assert np.array_equal(table[:2], [np.bincount(slots, each, count) for each in (None, copies)])
    assert np.isnan(table[2]).sum() == count - len(used)
    for slot in used:
        kept = np.flatnonzero(slots == slot)
        kept = kept.repeat(copies[kept]) if weighted else kept
        assert table[2, slot] == close(reference(x[kept], y[kept]).statistic)


@rank_kernels
def test_slots_of_one_and_two_rows(kernel):
    (x, y), slots = columns(200_001), np.arange(200_001) // 2
    signs = np.sign((x[1::2] - x[:-1:2]) * (y[1::2] - y[:-1:2]))
    np.testing.assert_array_equal(kernel(x, y, None, (slots, 100_001))[2], [*signs, np.nan])


@pytest.mark.parametrize(("kernel", "reference"), RANKS)
@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "u4", "i8", "u8", "f2", "f4"])
@pytest.mark.parametrize("rows", [300, 30_000])
def test_any_dtype_and_layout(kernel, reference, dtype, rows):
    x, y = columns(rows, (20, 20))
    x = abs(x).astype(dtype)
    chunks = SimpleNamespace(chunks=(y[:100], y[100:].astype("f4")))
    expected = reference(x.astype("f8"), y).statistic
    assert kernel(x.repeat(2)[::2], chunks, None, None)[2] == close(expected)


@rank_kernels
@pytest.mark.parametrize(("dtype", "base"), [("i8", 2**62), ("i8", -(2**63)), ("u8", 2**63 - 20)])
@pytest.mark.parametrize("rows", [50, 40_000])
def test_large_integers_are_ranked_exactly(kernel, dtype, base, rows):
    x, y = (np.clip(each + 20, 0, 40).astype(dtype) for each in columns(rows, (30, 30)))
    shift = np.array(base, dtype)
    assert kernel(x + shift, y + shift, None, None) == kernel(x, y, None, None)


@every_kernel
@pytest.mark.parametrize("rows", [1, 7, 3000, 50_000])
def test_a_constant_column_has_no_correlation(kernel, reference, rows):
    x, constant, weights = columns(rows)[0], np.full(rows, 0.1), np.linspace(0.1, 0.7, rows)
    zeros = np.where(x > 0, 0.0, -0.0)
    for pair in [(x, constant), (constant, x), (constant, constant), (zeros, x)]:
        assert math.isnan(kernel(*pair, None, None)[2])
        assert math.isnan(kernel(*pair, weights, None)[2])
    constant[0], weights[0] = 5, 0
    assert math.isnan(kernel(constant, x, weights, None)[2])
    assert math.isnan(kernel(x, constant, weights, None)[2])
    assert math.isnan(kernel(x, x, weights * 0, None)[2])


@rank_kernels
@pytest.mark.parametrize("rows", [2, 1000, 100_000])
def test_equal_and_opposite_orders_give_exactly_one(kernel, rows):
    x = columns(rows)[0]
    assert [kernel(x, other, None, None)[2] for other in (x**3, -x)] == [1, -1]


@rank_kernels
def test_fractional_weights_do_not_drift(kernel):
    x, y = columns(1_000_000)
    assert kernel(x, y, np.full(len(x), 0.1), None)[2] == close(kernel(x, y, None, None)[2])


@rank_kernels
def test_weights_whose_sum_is_beyond_any_one_weight(kernel):
    x, y = columns(20_000, (5, 5))
    assert kernel(x, y, np.full(len(x), 1e250), None)[2] == close(kernel(x, y, None, None)[2])


@rank_kernels
@pytest.mark.parametrize("levels", LEVELS[:2])
@pytest.mark.parametrize("rows", [20, 50_000])
@pytest.mark.parametrize(("argument", "bad"), [(0, np.nan), (1, np.inf), (2, -1), (3, 2)])
def test_the_first_bad_value_is_a_fault(kernel, levels, rows, argument, bad):
    inputs = [*columns(rows, levels), np.ones(rows), np.zeros(rows)]
    inputs[0][-1], inputs[argument][-3] = np.nan, bad
    with pytest.raises(_core.Fault) as raised:
        kernel(*inputs[:3], (inputs[3], 2))
    assert raised.value.args == ("value", argument, rows - 3, 0)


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
    expected, slots = exact_pearson(x, y), (np.zeros(len(x), int), 1)
    for weights in (None, np.full(len(x), 0.3)):
        assert pearson(x, y, weights, None)[2] == close(expected)
        assert pearson(x, y, weights, slots)[2] == close([expected])


def test_each_output_has_its_own_cospread():
    x, y = (each.reshape(-1, 3) for each in columns(3000))
    for weights in (None, np.ones(1000)):
        table = np.reshape(MOMENTS.sums(x, y, None, weights, None, False)[2:], (3, 7))
        expected = ((x - table[:, 0]) * (y - table[:, 3])).sum(axis=0)
        assert table[:, 6] == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("before", [[], ["spread"], ["sum", "spread"], ["spread", "max"]])
def test_a_cospread_must_follow_two_spreads(before):
    with pytest.raises(ValueError, match="cospread"):
        _core.Terms([*(("truth", each) for each in before), ("product", "cospread")], 0.0)
