"""The metrics that scikit-learn lacks, against brute force on small inputs full of ties."""

import math

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.stats
import sklearn.calibration
from comparing import assert_close
from exact_values import exact_value
from hypothesis import assume, given
from hypothesis import strategies as st

import briskmetrics as bm

pytestmark = pytest.mark.filterwarnings("error")
FLAGS, WEIGHTS = st.integers(0, 1), st.sampled_from([1, 2, 0, 5])
TENTHS = st.integers(0, 10).map(lambda tenths: tenths / 10)


@st.composite
def tables(draw, *cells, rows=(2, 16)):
    """Columns, and weights or None. At least two values of the first column have weight."""
    table = draw(st.lists(st.tuples(*cells, WEIGHTS), min_size=rows[0], max_size=rows[1]))
    *columns, weights = map(list, zip(*table, strict=True))
    weights = weights if draw(st.booleans()) else None
    assume(len({row[0] for row in table if row[-1] or weights is None}) > 1)
    return columns, weights


def check(name, table, **options):
    got = getattr(bm, name)(*table[0], sample_weight=table[1], **options)
    assert_close(got, exact_value(name, *table, **options), name, atol=1e-15)
    return got


@given(tables(FLAGS, FLAGS))
def test_confusion_counts(table):
    counts = check("confusion_counts", table)
    tp, fp, fn, tn = counts
    assert {type(count) for count in counts} == {int if table[1] is None else float}
    assert (counts.tpr, counts.fpr) == (tp / (tp + fn), fp / (fp + tn))
    assert bm.confusion_counts(*table[0], pos_label=0, sample_weight=table[1]) == (tn, fn, fp, tp)


def test_confusion_counts_of_one_class():
    negatives, positives = bm.confusion_counts([0, 0], [0, 0]), bm.confusion_counts([1], [1])
    assert (negatives, positives) == ((0, 0, 0, 2), (1, 0, 0, 0))
    assert math.isnan(negatives.tpr) and math.isnan(positives.fpr)


@pytest.mark.parametrize("criterion", ["top_left", "youden", "f1", "mcc"])
@given(tables(FLAGS, TENTHS))
def test_best_threshold(criterion, table):
    best = check("best_threshold", table, criterion=criterion)
    predicted = np.greater_equal(table[0][1], best.threshold)
    assert bm.confusion_counts(table[0][0], predicted, sample_weight=table[1]) == best.counts


@given(tables(FLAGS, TENTHS), st.integers(1, 12))
def test_metrics_of_scores(table, n_bins):
    for name in ("gini_score", "ks_score", "normalized_entropy"):
        check(name, table)
    check("expected_calibration_error", table, n_bins=n_bins)


@given(tables(FLAGS, TENTHS))
def test_ks_is_the_two_sample_statistic(table):
    truth, scores = map(np.array, table[0])
    expected = scipy.stats.ks_2samp(scores[truth == 1], scores[truth == 0], method="exact")
    assert_close(bm.ks_score(truth, scores), expected.statistic, atol=1e-15)


@pytest.mark.parametrize("average", ["rows", "uniform", "positives"])
@given(tables(FLAGS, TENTHS, st.sampled_from("abc"), rows=(8, 24)))
def test_group_auc(average, table):
    truth, _, groups = table[0]
    rows = zip(groups, truth, table[1] or [1] * len(truth), strict=True)
    seen = {(group, label) for group, label, weight in rows if weight}
    assume(len(seen) > len(dict(seen)))
    check("group_auc_score", table, average=average, return_share=True)


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
@given(tables(FLAGS, TENTHS | st.floats(0, 1, width=16), rows=(2, 30)), st.integers(1, 12))
def test_calibration_curve(strategy, table, n_bins):
    (truth, scores), weights = table
    options = {"n_bins": n_bins, "strategy": strategy}
    repeated = [np.repeat(column, weights or 1) for column in (truth, scores)]
    expected = sklearn.calibration.calibration_curve(*repeated, **options)
    assert_close(bm.calibration_curve(truth, scores, sample_weight=weights, **options), expected)


@pytest.mark.parametrize("rows", [1, 8, 9, 27, 1000])
def test_calibration_curve_with_a_cube_root_of_bins(rows):
    columns = np.arange(rows) % 2, np.random.default_rng(0).random(rows)
    options = {"n_bins": "cube_root", "strategy": "uniform"}
    expected = sklearn.calibration.calibration_curve(*columns, **options)
    assert_close(bm.calibration_curve(*columns, **options), expected)


@given(tables(st.tuples(FLAGS, FLAGS), st.tuples(TENTHS, TENTHS)), st.booleans())
def test_multilabel_log_loss(table, per_column):
    check("multilabel_log_loss", ([*map(np.array, table[0])], table[1]), per_column=per_column)


RATINGS = st.sampled_from([1.0, 2.0, 5.0, -2.5])


@given(tables(RATINGS, RATINGS))
def test_ratings(table):
    check("quadratic_weighted_kappa", table)
    check("mean_percentage_error", table)


@given(tables(RATINGS, st.integers(0, 5), rows=(2, 10)))
def test_qwk_thresholds_reach_the_best_kappa(table):
    (truth, scores), weights = table
    cuts = bm.qwk_thresholds(truth, scores, sample_weight=weights)
    predicted = np.unique(truth)[np.digitize(scores, cuts)]
    reached = exact_value("quadratic_weighted_kappa", [truth, predicted], weights)
    assert_close(reached, exact_value("best_kappa", *table), atol=1e-15)


@pytest.mark.parametrize(
    "call",
    [
        lambda: bm.quadratic_weighted_kappa([0.1] * 3, [0.1] * 3),
        lambda: bm.gini_score([1, 1], [0.1, 0.2]),
        lambda: bm.ks_score([0, 0], [0.1, 0.2]),
        lambda: bm.normalized_entropy([1, 1], [0.1, 0.2]),
        lambda: bm.group_auc_score([0, 1], [0.1, 0.2], ["a", "b"]),
        lambda: bm.recall_at_k([[]], [[1]], 1, empty="skip"),
    ],
)
def test_an_undefined_result_is_nan_with_a_warning(call):
    with pytest.warns(bm.UndefinedMetricWarning):
        assert math.isnan(call())


LIST_METRICS = [
    *[
        (f"{name}_at_k", {})
        for name in ("precision", "recall", "ndcg", "reciprocal_rank", "hit_rate")
    ],
    *[("mean_average_precision_at_k", {"denominator": d}) for d in ("min", "relevant", "hits")],
    ("mapk", {}),
]


def check_lists(truth, ranked, k, *inputs):
    """`inputs` are the same lists, held in other ways."""
    has_relevant = np.array([len(items) > 0 for items in truth])
    for name, options in LIST_METRICS:
        function = getattr(bm.textbook if name == "mapk" else bm, name)
        queries = zip(truth, ranked, strict=True)
        each = np.array([exact_value(name, [[a], [b]], k=k, **options) for a, b in queries], float)
        for given_lists in [(truth, ranked), *inputs]:
            assert_close(function(*given_lists, k, per_query=True, **options), each, name)
            assert_close(function(*given_lists, k, **options), each.mean(), name)
        skipping = function(truth, ranked, k, per_query=True, empty="skip", **options)
        assert_close(skipping, np.where(has_relevant, each, np.nan), name)
        if has_relevant.any():
            skipping = function(truth, ranked, k, empty="skip", **options)
            assert_close(skipping, each[has_relevant].mean(), name)


ITEMS = st.lists(st.integers(-1, 6), max_size=7)


@given(st.lists(st.tuples(ITEMS, ITEMS), min_size=1, max_size=4), st.integers(1, 9))
def test_short_lists(queries, k):
    truth, ranked = map(list, zip(*queries, strict=True))
    words = [[[str(item) for item in items] for items in side] for side in (truth, ranked)]
    check_lists(truth, ranked, k, words, ([*map(set, truth)], [*map(tuple, ranked)]))


@pytest.mark.parametrize("k", [5, 33, 130])
@pytest.mark.parametrize("rename", [int, str, lambda item: item << 40])
def test_long_and_ragged_lists(k, rename):
    rng = np.random.default_rng(k)
    lengths = [0, 1, 8, 9, 16, 17, 32, 33, 64, 65, 300]
    truth, ranked = (
        [[rename(item) for item in rng.integers(0, 200, size).tolist()] for size in sizes]
        for sizes in (lengths, rng.permutation(lengths))
    )
    holders = [pa.array, pl.Series, pd.Series, lambda lists: [np.array(items) for items in lists]]
    check_lists(truth, ranked, k, *[(hold(truth), hold(ranked)) for hold in holders])


@given(ITEMS, ITEMS, st.integers(0, 9))
def test_textbook(truth, ranked, k):
    assert_close(bm.textbook.pk(truth, ranked, k), exact_value("pk", [[truth], [ranked]], k=k))
    assert_close(bm.textbook.apk(truth, ranked, k), exact_value("mapk", [[truth], [ranked]], k=k))


def test_a_huge_cutoff_takes_no_time():
    assert bm.ndcg_at_k([[1]], [[1]], 10**18) == 1
    assert bm.textbook.apk([1], [1, 2], 10**18) == pytest.approx(0.5)
