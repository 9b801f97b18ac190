"""The term of the symmetric absolute percentage error."""

import itertools
import math
import sys
from fractions import Fraction

import numpy as np
import pytest

from briskmetrics import _core

SYMMETRIC = _core.Terms([("symmetric_percentage", "sum")], 0.0)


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
