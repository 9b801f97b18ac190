"""Inputs are read where they lie, and a table that is too large is refused before it is made."""

import sys
import tracemalloc

import numpy as np
import pytest
import scipy.sparse
from comparing import run_python
from containers import CONTAINERS, record_field

import briskmetrics as bm

ROWS = 400_000
CALLS = [bm.f1_score, bm.confusion_matrix, bm.roc_auc_score, bm.log_loss, bm.r2_score]


def traced_peak(function, *arguments, **options):
    """The most bytes that Python and NumPy held during a call."""
    tracemalloc.start()
    try:
        function(*arguments, **options)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


IN_PLACE = """numpy_? numpy_u1 numpy_f2 numpy_f4 numpy_f8 numpy_strided numpy_reversed
    numpy_one_column numpy_unaligned numpy_record_field pandas polars polars_chunked arrow
    arrow_chunked"""


@pytest.mark.parametrize("container", IN_PLACE.split())
def test_numeric_columns_are_not_copied(container):
    column = CONTAINERS[container](np.arange(1, ROWS + 1) % 2)
    weights = record_field(np.ones(ROWS))
    for function in CALLS:
        assert traced_peak(function, column, column, sample_weight=weights) < ROWS / 4, function


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("call", "bytes_per_row"),
    [
        ("bm.f1_score(y, y), bm.log_loss(y, s), bm.r2_score(y, s), bm.f1_score(y[::-1], y)", 0),
        ("bm.expected_calibration_error(y, s), bm.calibration_curve(y, s)", 0),
        ("bm.roc_auc_score(y, s)", 12),
        ("assert bm.matthews_corrcoef(many, many) == 1", 6),
    ],
)
def test_peak_memory_with_the_kernels_included(call, bytes_per_row):
    rows = 4_000_000
    program = f"""
        import re, numpy as np, briskmetrics as bm
        def peak():
            return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
        bm.set_num_threads(2)
        rng = np.random.default_rng(0)
        y, s, many = rng.integers(0, 2, {rows}), rng.random({rows}), np.arange(100_000)
        before = peak()
        {call}
        print(peak() - before)
    """
    assert int(run_python(program)) <= rows * bytes_per_row + 3e6


def test_a_confusion_matrix_too_large_is_refused():
    many = np.arange(100_000)
    for arguments, options in [((many, many), {}), (([0, 1], [0, 1]), {"labels": many})]:
        with pytest.raises(bm.TooLargeError, match=r"needs 74\.5\d GiB"):
            bm.confusion_matrix(*arguments, **options)


def test_a_few_labels_out_of_very_many():
    many = np.arange(100_000)
    assert bm.confusion_matrix(many, many, labels=[7, 3]).tolist() == [[1, 0], [0, 1]]
    assert bm.confusion_matrix(many, many + 1, labels=[7, 6, 0])[:2].tolist() == [
        [0] * 3,
        [1, 0, 0],
    ]
    assert bm.cohen_kappa_score(many, many, labels=[7, 3]) == 1


def test_totals_per_class_need_no_matrix():
    many = np.arange(100_000)
    for function in (bm.matthews_corrcoef, bm.cohen_kappa_score, bm.balanced_accuracy_score):
        assert function(many, many) == 1
    assert bm.multilabel_confusion_matrix(many, many)[-1].tolist() == [[99_999, 0], [0, 1]]


def test_sparse_indicators_stay_sparse():
    diagonal = scipy.sparse.eye_array(200_000, format="csr")
    assert bm.hamming_loss(diagonal, diagonal) == 0
    assert bm.accuracy_score(diagonal, diagonal) == 1
    for average in ("micro", "macro", "samples"):
        assert bm.f1_score(diagonal, diagonal, average=average) == 1
