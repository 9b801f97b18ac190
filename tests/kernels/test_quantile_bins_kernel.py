"""Calibration sums in bins of equal weight."""

import itertools

import numpy as np
import pytest

from briskmetrics import _core


def found(bins, labels, scores, weights=None, slots=None, positions=None):
    scored = (labels, (1, 0)), scores, weights, slots
    return _core.quantile_calibration_sums(scored, bins, positions).reshape(4, bins, -1)


def expected(bins, labels, scores, copies=1):
    scores, copies = scores.astype("f8"), np.broadcast_to(copies, len(scores))
    if not copies.any():
        return np.zeros((3, bins))
    edges = np.percentile(scores.repeat(copies), np.linspace(0, 1, bins + 1) * 100)
    places = np.searchsorted(edges[1:-1], scores)
    return np.array([np.bincount(places, copies * each, bins) for each in (1, labels, scores)])


def assert_same(table, reference):
    np.testing.assert_array_equal(table[:2], reference[:2])
    np.testing.assert_allclose(table[2], reference[2], rtol=1e-11)


KINDS = {
    "smooth": lambda values: values,
    "rare": lambda values: values**30,
    "tied": lambda values: values.round(1),
    "some ties": lambda values: values.round(4),
    "single": lambda values: values.astype("f4"),
    "neighbouring floats": lambda values: 0.5 + (values * len(values)).round() * 2.0**-53,
    "constant": lambda values: values * 0,
    "integers": lambda values: (values > 0.7).astype("u8"),
}
every_kind = pytest.mark.parametrize("kind", KINDS)


def problem(rows, kind):
    rng = np.random.default_rng(rows)
    values = rng.random(rows)
    return (rng.random(rows) < values).astype(int), KINDS[kind](values), rng.integers(0, 4, rows)


@every_kind
@pytest.mark.parametrize("rows", [1, 2, 11, 31, 101, 2101, 21_001, 100_000])
@pytest.mark.parametrize("bins", [1, 3, 10, 70, 5000])
def test_cuts_as_numpy_does(kind, rows, bins):
    labels, scores, copies = problem(rows, kind)
    table = found(bins, labels, scores)[..., 0]
    assert_same(table[1:], expected(bins, labels, scores))
    assert np.array_equal(table[0], table[1])
    table = found(bins, labels, scores, copies)[..., 0]
    assert_same(table[1:], expected(bins, labels, scores, copies))
    assert table[0].sum() == rows


@pytest.mark.parametrize("rows", [5, 31, 101, 1000, 30_001])
@pytest.mark.parametrize("scale", [0.1, 1 / 3, 1e-7, 1e-200])
def test_fractional_weights_cut_as_whole_ones_do(rows, scale):
    labels, scores, copies = problem(rows, "smooth")
    copies[0] = 1
    for weights, bins in itertools.product([copies, np.ones(rows)], [3, 10, 20]):
        table, whole = (found(bins, labels, scores, weights * each) for each in (scale, 1))
        np.testing.assert_allclose(table[1:] / scale, whole[1:], rtol=1e-12)


def test_weights_of_very_unlike_sizes():
    labels, scores, _ = problem(1001, "smooth")
    weights = np.r_[1e-300, np.full(1000, 1e200)]
    assert found(4, labels, scores, weights)[1, :, 0] / 1e200 == pytest.approx([250] * 4, abs=1.1)


@every_kind
@pytest.mark.parametrize("count", [3, 300, 2000])
def test_each_slot_has_its_own_edges_and_its_own_lightest_row(kind, count):
    labels, scores, copies = problem(40_000, kind)
    codes = np.arange(len(labels)) % count
    copies[:count], scales = 1, 0.5 ** (np.arange(count) % 5)
    plain = found(10, labels, scores, None, (codes, count + 1))
    weighted = found(10, labels, scores, copies * scales[codes], (codes, count + 1))
    assert not plain[..., count].any() and not weighted[..., count].any()
    for slot in range(0, count, 1 + count // 100):
        rows = labels[slot::count], scores[slot::count]
        assert_same(plain[1:, :, slot], expected(10, *rows))
        assert_same(weighted[1:, :, slot] / scales[slot], expected(10, *rows, copies[slot::count]))


@every_kind
@pytest.mark.parametrize(("rows", "ranges"), [(211, 211), (60_001, 4)])
@pytest.mark.parametrize("weighted", [False, True])
def test_ranges_add_up(kind, rows, ranges, weighted):
    labels, scores, copies = problem(rows, kind)
    weights, total = copies / 4 if weighted else np.ones(rows), 0
    cuts = [-1, *np.unique(np.sort(scores)[:: rows // ranges]).tolist(), 2]
    for low, high in itertools.pairwise(cuts):
        if (kept := (low < scores) & (scores <= high)).any():
            next_score = scores[(scores <= low) & (weights > 0)].max(initial=0)
            position = [weights[scores > high].sum(), weights.sum(), 0.25 if weighted else 1]
            part = labels[kept], scores[kept], weights[kept] if weighted else None
            total += found(30, *part, positions=[[*position, next_score]])
    assert_same(total[1:], found(30, labels, scores, weights)[1:])


@pytest.mark.parametrize(("argument", "bad"), [(0, 2), (1, 1.5), (1, -0.1), (1, np.nan), (2, -1)])
@pytest.mark.parametrize("rows", [9, 50_000])
def test_a_bad_value_is_a_fault(argument, bad, rows):
    inputs = problem(rows, "smooth")
    inputs[argument][-2] = bad
    with pytest.raises(_core.Fault) as raised:
        found(5, *inputs)
    assert raised.value.args == ("value", argument, rows - 2, 0)
