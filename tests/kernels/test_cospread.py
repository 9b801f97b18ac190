"""The sum of products of two terms' deviations, which Pearson's r needs."""

import numpy as np
import pytest

from briskmetrics import _core

MOMENTS = _core.Terms([("truth", "spread"), ("prediction", "spread"), ("product", "cospread")], 0.0)


def test_each_output_has_its_own_cospread():
    x, y = np.random.default_rng(0).normal(size=(2, 1000, 3)).cumsum(axis=0)
    for weights in (None, np.ones(1000)):
        table = np.reshape(MOMENTS.sums(x, y, None, weights, None, False)[2:], (3, 7))
        expected = ((x - table[:, 0]) * (y - table[:, 3])).sum(axis=0)
        assert table[:, 6] == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("before", [[], ["spread"], ["sum", "spread"], ["spread", "max"]])
def test_a_cospread_must_follow_two_spreads(before):
    with pytest.raises(ValueError, match="cospread"):
        _core.Terms([*(("truth", each) for each in before), ("product", "cospread")], 0.0)
