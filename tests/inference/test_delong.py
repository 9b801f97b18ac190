import math
from fractions import Fraction
from statistics import NormalDist, variance

import numpy as np
import pytest

import briskmetrics as bm

Z = NormalDist().inv_cdf(0.975)


def exact(y, a, b=None):
    """The AUC, or a difference of two, and its variance: every pair, in exact fractions."""

    def wins(scores):
        return np.sign(scores[y][:, None] - scores[~y]).astype(int) + 1

    table = wins(a) if b is None else wins(a) - wins(b)
    shares = [
        [Fraction(int(total), 2 * table.shape[axis]) for total in table.sum(axis=axis)]
        for axis in (0, 1)
    ]
    value = Fraction(int(table.sum()), 2 * table.size)
    return float(value), math.sqrt(sum(variance(side) / len(side) for side in shares))


@pytest.mark.parametrize("rows", [12, 200, 2500])
@pytest.mark.parametrize("levels", [2, 5, 40, 10**9])
def test_it_matches_the_exact_reference_under_ties(rows, levels):
    rng = np.random.default_rng([rows, levels])
    y = rng.permutation(rows) < rows // 3
    a, b = (np.floor((rng.random(rows) + 0.2 * y) / 1.2 * levels) for _ in "ab")
    value, error = exact(y, a)
    found = bm.confidence_interval("roc_auc", y, a, method="delong")
    assert (found.method, found.n_resamples) == ("delong", 0)
    expected = [value, error, max(value - Z * error, 0), min(value + Z * error, 1)]
    assert [found.value, found.standard_error, found.low, found.high] == pytest.approx(
        expected, rel=1e-12
    )
    value, error = exact(y, a, b)
    found = bm.compare("roc_auc", y, a, b, method="delong")
    expected = [value, error, value - Z * error, 2 * NormalDist().cdf(-abs(value) / error)]
    assert [found.difference, found.standard_error, found.low, found.p_value] == pytest.approx(
        expected, rel=1e-10
    )


RNG = np.random.default_rng(0)
Y = RNG.integers(0, 2, 300)
A, B = (RNG.normal(size=300).round(1) + Y * lift for lift in (1, 0.5))


def test_models_that_rank_alike_give_a_p_value_of_one():
    found = bm.compare("auc", Y, A, 2 * A)
    assert (found.difference, found.low, found.high, found.p_value) == (0, 0, 0, 1)


def test_swapping_the_models_flips_the_sign():
    found, swapped = bm.compare("auc", Y, A, B), bm.compare("auc", Y, B, A)
    assert (found.low, found.p_value) == (-swapped.high, swapped.p_value)


@pytest.mark.parametrize("classes", [[1, 2], ["no", "yes"], [-1.0, 1.0]])
def test_the_names_of_the_classes_do_not_matter(classes):
    assert bm.compare("auc", np.array(classes)[Y], A, B) == bm.compare("auc", Y, A, B)


def test_gini_is_the_auc_rescaled():
    auc, gini = (bm.confidence_interval(name, Y, A) for name in ("auc", "gini"))
    assert (gini.low, gini.high) == pytest.approx((2 * auc.low - 1, 2 * auc.high - 1))
    assert bm.confidence_interval("gini", Y, A, pos_label=0).low == pytest.approx(-gini.high)


def test_it_agrees_with_the_bootstrap():
    delong, drawn = (bm.compare("auc", Y, A, B, method=each) for each in ("delong", "bootstrap"))
    assert drawn.standard_error == pytest.approx(delong.standard_error, rel=0.06)


@pytest.mark.parametrize(
    ("metric", "options"),
    [
        ("ap", {}),
        ("auc", {"max_fpr": 0.5}),
        ("auc", {"sample_weight": 1 + Y}),
        ("auc", {"clusters": np.arange(300) // 3}),
    ],
)
def test_it_is_used_only_where_it_applies(metric, options):
    assert bm.confidence_interval(metric, Y, A, n_resamples=9, **options).method != "delong"
    with pytest.raises(ValueError, match="delong"):
        bm.confidence_interval(metric, Y, A, method="delong", **options)


def test_a_lone_positive_gives_no_interval():
    with pytest.warns(bm.UndefinedMetricWarning, match="two rows of each class"):
        found = bm.confidence_interval("auc", [0, 0, 1], [1, 3, 2])
    assert found.value == 0.5 and math.isnan(found.low)


def test_it_agrees_with_proc():
    """The figures are from `ci.auc` and `roc.test` of R's pROC 1.19.1, on these heavy ties."""
    i = np.arange(200)
    y = i * 7 % 10 < 3
    a, b = i * 13 % 11 + 3 * y, i * 5 % 7 + y
    one, both = (
        bm.confidence_interval("auc", y, a, method="delong"),
        bm.compare("auc", y, a, b, method="delong"),
    )
    assert (one.low, one.value, one.high) == pytest.approx(
        (0.663848556787744, 0.737023809523810, 0.810199062259875), rel=1e-12
    )
    assert (both.low, both.high, both.p_value) == pytest.approx(
        (-0.0136978167574366, 0.2026263881860082, 0.0869425472590177), rel=1e-12
    )
