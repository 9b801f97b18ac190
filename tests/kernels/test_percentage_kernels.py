"""The terms of the symmetric and the weighted absolute percentage error."""

import itertools
import math
import sys
from fractions import Fraction

import numpy as np
import pytest

from briskmetrics import _core

SYMMETRIC = _core.Terms([("symmetric_percentage", "sum")], 0.0)
WEIGHTED = _core.Terms([("absolute", "sum"), ("absolute_truth", "sum")], 0.0)


def test_the_symmetric_term_at_every_magnitude():
    sizes = [0.0, 5e-324, 1.5e-323, 1e-300, 1.0, 3.0, 1e308, sys.float_info.max]
    pairs = list(itertools.product([*sizes, *(-size for size in sizes)], repeat=2))
    exact = [(Fraction(t), Fraction(p)) for t, p in pairs]
    expected = [float(2 * abs(t - p) / (abs(t) + abs(p) or 1)) for t, p in exact]
    truth, prediction = np.array(pairs).T.copy()
    found = SYMMETRIC.sums(truth, prediction, None, None, None, True)
    assert found == pytest.approx(expected, rel=1e-15, abs=0)
    total = SYMMETRIC.sums(truth, prediction, None, None, None, False)[2]
    assert total == pytest.approx(math.fsum(expected), rel=1e-15)


@pytest.mark.parametrize("dtype", ["f8", "f4", "i8", "i2"])
@pytest.mark.parametrize("rows", [5, 200_001])
@pytest.mark.parametrize(("weighted", "count"), list(itertools.product([False, True], [None, 4])))
def test_sums(dtype, rows, weighted, count):
    rng = np.random.default_rng(0)
    truth, prediction = (rng.normal(size=(2, rows)) * 3).astype(dtype)
    weights, codes = rng.random(rows) if weighted else None, rng.integers(0, count or 1, rows)
    t, p = truth.astype("f8"), prediction.astype("f8")
    symmetric = 2 * abs(t - p) / np.maximum(abs(t) + abs(p), 1e-300)
    for terms, values in [(SYMMETRIC, [symmetric]), (WEIGHTED, [abs(t - p), abs(t)])]:
        found = terms.sums(truth, prediction, None, weights, count and (codes, count), False)
        shares = (codes == np.arange(count or 1)[:, None]) * (weights if weighted else 1)
        expected = [math.fsum(each * share) for each in values for share in shares]
        assert np.ravel(found[2:]) == pytest.approx(expected, rel=1e-13)
