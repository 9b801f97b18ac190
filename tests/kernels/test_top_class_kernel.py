"""The highest score of each row, and its column."""

from types import SimpleNamespace

import numpy as np
import pytest

from briskmetrics import _core

LAYOUTS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "strided": lambda matrix: matrix[::-1].repeat(2, axis=1)[::-1, ::2],
    "chunks": lambda matrix: SimpleNamespace(chunks=(matrix[:3], matrix[3:].copy())),
}
every_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=list(LAYOUTS))


@every_layout
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i4"])
@pytest.mark.parametrize(
    "shape", [(1, 1), (9, 2), (100_003, 3), (77, 4), (5000, 15), (5000, 16), (301, 1000)]
)
def test_equals_numpy(layout, dtype, shape):
    # Rounding makes ties, among them those of the two zeros.
    matrix = np.random.default_rng(0).normal(-1, 2, shape).round(1).astype(dtype)
    columns, tops = _core.top_class(layout(matrix), "finite")
    assert np.array_equal(columns, matrix.argmax(axis=1))
    assert np.array_equal(tops, matrix.max(axis=1))
    assert tops.dtype == ("f8" if dtype == "i4" else dtype)


@every_layout
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("shape", [(60_000, 3), (3000, 100)])
def test_the_first_value_outside_the_domain_is_a_fault(layout, dtype, shape):
    matrix, row = np.zeros(shape, dtype), shape[0] - 5
    matrix[:, 0], matrix[0, 1] = -0.0, 1
    assert _core.top_class(layout(matrix), "probability")[0].tolist() == [1] + [0] * (shape[0] - 1)
    outside = [("finite", bad) for bad in (np.nan, -np.nan, np.inf, -np.inf)]
    for domain, bad in [*outside, ("probability", 1.001), ("probability", -1e-7)]:
        matrix[row, 2] = matrix[row + 1, 0] = bad
        with pytest.raises(_core.Fault) as raised:
            _core.top_class(layout(matrix), domain)
        assert raised.value.args == ("value", 1, row, 2)
