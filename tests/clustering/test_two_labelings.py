"""The scores that compare two labelings, against scikit-learn and exact arithmetic."""

import collections
import inspect
import math
import tracemalloc
import warnings
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import sklearn
import sklearn.metrics.cluster as theirs
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import briskmetrics as bm
from briskmetrics import cluster as ours

pytestmark = pytest.mark.filterwarnings("error")
NAMES = [
    name
    for name in ours.__all__
    if "labels_true" in inspect.signature(getattr(ours, name)).parameters
]
MEANS = ("arithmetic", "geometric", "min", "max")
CALLS = [(name, {}) for name in NAMES]
CALLS += [
    (f"{kind}_mutual_info_score", {"average_method": mean})
    for kind in ("adjusted", "normalized")
    for mean in MEANS[1:]
]
CALLS += [("v_measure_score", {"beta": 0.3}), ("homogeneity_completeness_v_measure", {"beta": 4})]


def labelings(rows, true, predicted, agreement=0.6, seed=0):
    rng = np.random.default_rng([seed, rows])
    truth = rng.integers(0, true, rows)
    agrees = rng.random(rows) < agreement
    return truth, np.where(agrees, truth % predicted, rng.integers(0, predicted, rows))


@pytest.mark.parametrize("name", ours.__all__)
def test_signature(name):
    if name != "expected_mutual_information":  # Theirs is compiled, and has none.
        mine, other = (inspect.signature(getattr(each, name)).parameters for each in (ours, theirs))
        described = [[(p.name, p.kind, p.default) for p in each.values()] for each in (mine, other)]
        assert described[0] == described[1]


def test_every_name_of_scikit_learns_module_is_here():
    assert {*theirs.__all__} - {*ours.__all__} == {"consensus_score"}
    assert ours.consensus_score is theirs.consensus_score
    assert all(getattr(ours, name).__module__.startswith("briskmetrics") for name in ours.__all__)


@given(st.lists(st.tuples(st.integers(-1, 3), st.sampled_from("abcd")), min_size=1, max_size=25))
def test_small_labelings_score_as_in_scikit_learn(rows):
    truth, prediction = map(list, zip(*rows, strict=True))
    is_dispersed = len(rows) in (len({*truth}), len({*prediction}))
    for name, options in CALLS:
        if name == "adjusted_mutual_info_score" and is_dispersed:
            continue  # There theirs divides two rounding errors. The next test has ours.
        got, expected = (
            getattr(each, name)(truth, prediction, **options) for each in (ours, theirs)
        )
        assert type(got) is type(expected) and np.asarray(got).dtype == np.asarray(expected).dtype
        assert_allclose(got, expected, rtol=1e-12, atol=1e-13, err_msg=name)


@pytest.mark.parametrize("rows", [3, 10, 1000])
def test_a_cluster_for_each_row_is_no_better_than_chance(rows):
    each, halves = np.arange(rows), np.arange(rows) % 2
    for mean in MEANS:
        assert bm.adjusted_mutual_info_score(each, each[::-1], average_method=mean) == 1
        for pair in (each, halves), (halves, each):
            assert bm.adjusted_mutual_info_score(*pair, average_method=mean) == (mean == "min")


def exact_scores(truth, prediction):
    """From the definitions, with fractions and 40 digits."""
    n, cells = (
        len(truth),
        collections.Counter(zip(truth.tolist(), prediction.tolist(), strict=True)),
    )
    a, b = collections.Counter(truth.tolist()), collections.Counter(prediction.tolist())
    both, true, predicted = (sum(math.comb(k, 2) for k in each.values()) for each in (cells, a, b))
    pairs = math.comb(n, 2)
    chance = Fraction(true * predicted, pairs)
    with localcontext(prec=40):
        mutual = sum(k * (Decimal(n * k) / (a[i] * b[j])).ln() for (i, j), k in cells.items()) / n
        h_true, h_predicted = (
            sum(k * (Decimal(n) / k).ln() for k in each.values()) / n for each in (a, b)
        )
        return {
            "rand_score": Fraction(pairs + 2 * both - true - predicted, pairs),
            "adjusted_rand_score": (both - chance) / (Fraction(true + predicted, 2) - chance),
            "fowlkes_mallows_score": both / Decimal(true * predicted).sqrt(),
            "mutual_info_score": mutual,
            "homogeneity_score": mutual / h_true,
            "completeness_score": mutual / h_predicted,
            "normalized_mutual_info_score": 2 * mutual / (h_true + h_predicted),
            "v_measure_score": 2 * mutual / (h_true + h_predicted),
        }


@pytest.mark.parametrize(
    "shape", [(257, 3, 5), (3000, 900, 700), (200_000, 30, 20), (200_000, 2, 2, 0.0)], ids=str
)
def test_against_the_definitions(shape):
    columns = labelings(*shape)
    for name, expected in exact_scores(*columns).items():
        assert getattr(bm, name)(*columns) == pytest.approx(float(expected), rel=1e-12, abs=0), name


@pytest.mark.parametrize(
    ("true", "predicted"),
    [([2, 2], [2, 2]), ([1, 1, 598], [1, 599]), ([300, 300, 400], [10, 990]), ([1] * 50, [25, 25])],
)
def test_expected_information_against_binomial_coefficients(true, predicted):
    n, expected = sum(true), 0
    with localcontext(prec=40):
        for a, b in ((a, b) for a in true for b in predicted):
            for k in range(max(1, a + b - n), min(a, b) + 1):
                chance = Decimal(math.comb(a, k) * math.comb(n - a, b - k)) / math.comb(n, b)
                expected += chance * k / n * (Decimal(n * k) / (a * b)).ln()
    sides = [np.arange(len(sizes)).repeat(sizes) for sizes in (true, predicted)]
    found = ours.expected_mutual_information(bm.contingency_matrix(*sides), n)
    assert found == pytest.approx(float(expected), rel=1e-13, abs=0)


def test_expected_information_of_a_trillion_rows_is_that_of_chi_squared():
    table = np.full((3, 5), 10**11)
    found = ours.expected_mutual_information(table, 15 * 10**11)
    assert found == pytest.approx(2 * 4 / (2 * 15e11), rel=1e-7, abs=0)


@pytest.mark.parametrize("shape", [(4000, 30, 20), (1500, 200, 150)], ids=str)
def test_adjusted_information_of_many_clusters(shape):
    columns = labelings(*shape)
    expected = theirs.adjusted_mutual_info_score(*columns)
    assert bm.adjusted_mutual_info_score(*columns) == pytest.approx(expected, rel=1e-10)


def test_refinements_score_exactly_one():
    fine = np.random.default_rng(0).integers(0, 600, 5000)
    assert bm.homogeneity_score(fine % 7, fine) == bm.completeness_score(fine, fine % 7) == 1
    for name in ("adjusted_mutual_info", "normalized_mutual_info", "v_measure", "fowlkes_mallows"):
        assert getattr(bm, f"{name}_score")(fine, fine * 7 % 601) == 1


FORMS = {
    "negative": lambda v: v - 9,
    "far apart": lambda v: v * 10**15 + 7,
    "past int64": lambda v: v.astype(np.uint64) + np.uint64(2**63),
    "whole floats": lambda v: 2.0 * v.astype("f4"),
    "strided": lambda v: np.repeat(v.astype("i2"), 2)[::2],
    "a column": lambda v: v[:, None],
    "list": lambda v: v.tolist(),
    "words": lambda v: np.char.zfill(v.astype(str), 3),
    "dates": lambda v: v.astype("M8[D]"),
    "categories": lambda v: pd.Categorical(v, categories=np.arange(999)[::-1]),
    "polars": lambda v: pl.Series(np.char.zfill(v.astype(str), 3)),
    "chunks": lambda v: pa.chunked_array(np.split(v, [10, 300])),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("shape", [(900, 5, 7), (900, 300, 200)], ids=str)
def test_the_form_of_labels_changes_nothing(form, shape):
    truth, prediction = labelings(*shape)
    for name in NAMES:
        function, change = getattr(bm, name), FORMS[form]
        for pair in (change(truth), prediction), (truth, change(prediction)):
            assert_allclose(function(*pair), function(truth, prediction), 1e-14, err_msg=name)


def test_fractions_are_labels_with_a_warning():
    with pytest.warns(UserWarning, match="received continuous values for label, and binary"):
        assert bm.adjusted_rand_score([0.5, 0.5, 0.25], [1, 1, 0]) == 1


def test_no_rows_score_as_in_scikit_learn():
    for name in NAMES:
        with warnings.catch_warnings(action="ignore"):
            if name == "mutual_info_score":
                for module in ours, theirs:
                    with pytest.raises(ValueError):
                        module.mutual_info_score([], [])
            else:
                assert_array_equal(getattr(ours, name)([], []), getattr(theirs, name)([], []), name)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("side", ["labels_true", "labels_pred"])
def test_bad_labels_are_named(name, side):
    function = getattr(bm, name)
    good = dict(zip(("labels_true", "labels_pred"), labelings(900, 4, 4), strict=True))
    for value in (np.nan, np.inf, None):
        with pytest.raises(bm.InputError, match=f"{side} .* row 400"):
            function(**good | {side: np.where(np.arange(900) == 400, value, good[side])})
    for bad in (3, None, np.ones((900, 2)), good[side][1:], good[side] + 1j):
        with pytest.raises(ValueError, match=side):
            function(**good | {side: bad})


def test_bad_options():
    for call in (
        lambda: bm.v_measure_score([0], [0], beta=-1),
        lambda: bm.normalized_mutual_info_score([0], [0], average_method="mean"),
        lambda: bm.contingency_matrix([0], [0], eps=-1),
        lambda: bm.metric("mutual_info", contingency=[[1]]),
        lambda: ours.expected_mutual_information([[1, 2]], 4),
    ):
        with pytest.raises(bm.InvalidParameterError):
            call()


@pytest.mark.parametrize("interface", ["spmatrix", "sparray"])
def test_a_sparse_table_is_scikit_learns(interface):
    columns = labelings(500, 40, 30)
    with (
        sklearn.config_context(sparse_interface=interface),
        warnings.catch_warnings(action="ignore"),
    ):
        got, expected = (
            m.contingency_matrix(*columns, sparse=True, dtype="f4") for m in (ours, theirs)
        )
    assert (type(got), got.dtype, got.nnz) == (type(expected), expected.dtype, expected.nnz)
    assert_array_equal(got.toarray(), expected.toarray())


@pytest.mark.parametrize("form", [np.array, list, scipy.sparse.coo_array, scipy.sparse.csc_array])
def test_information_of_a_given_table(form):
    table = [[3.0, 0, 1], [0, 0, 0], [2, 5, 0]]
    expected = theirs.mutual_info_score(None, None, contingency=table)
    assert bm.mutual_info_score(None, None, contingency=form(table)) == pytest.approx(expected)
    for wrong in (0.5, -1, np.nan):
        with pytest.raises(bm.InputError, match=r"contingency .* row 1, column 0"):
            bm.mutual_info_score(None, None, contingency=form([[1, 2], [wrong, 3]]))
    with pytest.raises(ValueError, match="must count"):
        bm.mutual_info_score(None, None, contingency=form([[0, 0]]))


def test_a_huge_table_is_never_built():
    truth = np.arange(600_000) // 3
    prediction = (np.arange(600_000) + 1) // 3
    tracemalloc.start()
    try:
        assert bm.pair_confusion_matrix(truth, prediction)[1].tolist() == [800_000, 400_000]
        assert 0.3 < bm.adjusted_mutual_info_score(truth, prediction) < 0.7
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()
    with pytest.raises(bm.TooLargeError):
        bm.contingency_matrix(truth, prediction)


@pytest.mark.parametrize("shape", [(600_000, 90, 80), (600_000, 9000, 8000)], ids=str)
def test_same_bits_on_any_number_of_threads(shape, request):
    request.addfinalizer(lambda: bm.set_num_threads(None))
    columns, results = labelings(*shape), set()
    for threads in (1, 2, 5):
        bm.set_num_threads(threads)
        results.add((bm.adjusted_mutual_info_score(*columns), bm.adjusted_rand_score(*columns)))
    ((_, rand),) = results
    assert rand == pytest.approx(theirs.adjusted_rand_score(*columns), rel=1e-14)
