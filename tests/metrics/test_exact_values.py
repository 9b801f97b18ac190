"""Results agree with exact references to 1e-12, at sizes on both sides of blocks and threads."""

import math
from fractions import Fraction

import numpy as np
import pytest
from comparing import DROP_IN, assert_close
from exact_values import exact_value
from metric_table import CASES, data

import briskmetrics as bm
from briskmetrics._statistics.rows import quantile

POOL = 60
SIZES = (257, 9_000, 200_000)
pytestmark = pytest.mark.filterwarnings("error")


def test_the_table_has_every_metric():
    """But for the scores of clusterings, which `tests/clustering` crosses in its own way."""
    metrics = {*bm._metrics.__all__, "mapk"} - {*bm.cluster.__all__}
    assert {case.name for case in CASES} == metrics > set(DROP_IN)


@pytest.mark.parametrize("case", [c for c in CASES if c.name != "qwk_thresholds"], ids=str)
def test_against_the_definition(case):
    """Rows are drawn from a small pool, so brute force needs only each one's total weight."""
    pool = data(case.kind, POOL)
    for rows in (POOL, *SIZES):
        rng = np.random.default_rng(rows)
        places = np.sort(np.r_[:POOL, rng.integers(0, POOL, rows - POOL)])
        bounds = np.searchsorted(places, np.arange(1, POOL))
        order = np.arange(rows) if case.name == "auc" else rng.permutation(rows)
        columns = [column[places[order]] for column in pool]
        expected = exact_value(case.name, pool, np.bincount(places).tolist(), **case.options)
        assert_close(case.run(columns), expected, f"{rows} rows")
        if case.takes_weights:
            weights = rng.random(rows) * (rng.random(rows) < 0.9) * (places != 7)
            totals = [math.fsum(part.tolist()) for part in np.split(weights, bounds)]
            expected = exact_value(case.name, pool, totals, **case.options)
            assert_close(case.run(columns, weights[order]), expected, f"{rows} weighted rows")


SCORES = {
    "distinct": lambda rng, rows: rng.normal(size=rows),
    "float32": lambda rng, rows: rng.random(rows, np.float32),
    "last_bits": lambda rng, rows: 1 + rng.integers(0, rows, rows) * 2.0**-52,
    "any_exponent": lambda rng, rows: rng.normal(size=rows) * 10.0 ** rng.integers(-320, 300, rows),
    "mostly_tied": lambda rng, rows: rng.random(rows) * (rng.random(rows) < 0.1),
    "sorted": lambda rng, rows: np.sort(rng.random(rows)),
    "falling_with_ties": lambda rng, rows: np.sort(rng.integers(-rows, rows, rows))[::-1] / 7,
    "rounded": lambda rng, rows: rng.normal(size=rows).round(2),
    "tied_at_first": lambda rng, rows: rng.random(rows) * (np.arange(rows) > rows / 2),
    "large_integers": lambda rng, rows: 2**62 + rng.integers(-rows, rows, rows),
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("rows", SIZES)
@pytest.mark.parametrize("kind", SCORES)
def test_rankings_of_many_distinct_scores(kind, rows, weighted):
    """The reference counts in integers."""
    rng = np.random.default_rng(rows)
    truth, scores = rng.random(rows) < 0.3, SCORES[kind](rng, rows)
    weights = rng.integers(0, 9, rows) if weighted else np.ones(rows, int)
    options = {"sample_weight": weights} if weighted else {}
    order = np.argsort(scores)[::-1]
    order = order[weights[order] > 0]
    ends = np.r_[scores[order][1:] != scores[order][:-1], True]
    tp, fp = (np.cumsum((weights * side)[order])[ends] for side in (truth, ~truth))
    hits, misses, pairs = np.diff(tp, prepend=0), np.diff(fp, prepend=0), int(tp[-1] * fp[-1])

    got = bm.confusion_matrix_at_thresholds(truth, scores, **options)
    for part, expected in zip(got[1::2] + got[4:], (fp, tp, scores[order][ends]), strict=True):
        np.testing.assert_array_equal(part, expected)
    area = Fraction(int(misses @ (2 * tp - hits)), 2 * pairs)
    assert_close(bm.roc_auc_score(truth, scores, **options), area)
    precision = math.fsum((hits * tp / (tp + fp)).tolist()) / tp[-1]
    assert_close(bm.average_precision_score(truth, scores, **options), precision)
    gaps = tp * fp[-1] - fp * tp[-1]
    assert_close(bm.ks_score(truth, scores, **options), Fraction(int(abs(gaps).max()), pairs))
    best = bm.best_threshold(truth, scores, criterion="youden", **options)
    assert best.threshold == scores[order][ends][gaps.argmax()]
    sizes = abs(scores.astype(float))
    median = bm.median_absolute_error(sizes, np.zeros(rows), **options)
    assert_close(median, np.median(sizes.repeat(weights)))


@pytest.mark.parametrize("alpha", [0.0, 0.001, 0.3, 0.999, 1.0])
@pytest.mark.parametrize("kind", ["distinct", "mostly_tied", "sorted", "rounded"])
def test_quantiles_of_many_rows(kind, alpha):
    values = SCORES[kind](np.random.default_rng(1), 150_000)
    expected = np.quantile(values, alpha, method="averaged_inverted_cdf")
    assert quantile(values, alpha, None, None) == expected


@pytest.mark.parametrize("kind", ["rounded", "sorted", "distinct"])
def test_every_way_of_ranking_names_the_first_bad_row(kind):
    scores = SCORES[kind](np.random.default_rng(2), 400_000)
    scores[[123_456, 390_000]] = np.nan
    with pytest.raises(ValueError, match="y_score contains NaN at row 123456"):
        bm.roc_auc_score(np.arange(400_000) % 2, scores)


def test_a_long_sum_within_one_of_few_groups_does_not_drift():
    rows = 2_000_000
    by = np.arange(rows) == 0
    report = bm.Evaluator("mae").update(np.full(rows, 0.1), np.zeros(rows), by=by).compute()
    assert report["mae"][False] == pytest.approx(0.1, rel=1e-13, abs=0)


@pytest.mark.parametrize("classes", [300, 70_000])
def test_many_classes(classes):
    rng = np.random.default_rng(classes)
    truth = rng.permutation(200_000) % classes
    predicted = np.where(rng.random(len(truth)) < 0.5, truth, rng.permutation(truth))
    hits, actual, called = (
        np.bincount(side, minlength=classes)
        for side in (truth[truth == predicted], truth, predicted)
    )
    f1 = math.fsum(2 * hits / (actual + called)) / classes
    rows, chance = len(truth), int(actual @ called)
    kappa = Fraction(int(hits.sum()) * rows - chance, rows * rows - chance)
    for spread in (1, -1_000_003):
        assert_close(bm.f1_score(truth * spread, predicted * spread, average="macro"), f1)
        assert_close(bm.cohen_kappa_score(truth * spread, predicted * spread), kappa)


NEAR_MISSES = """mean_squared_error mean_squared_log_error mean_poisson_deviance mean_gamma_deviance
    mean_absolute_percentage_error"""


@pytest.mark.parametrize("name", NEAR_MISSES.split())
def test_predictions_within_one_percent(name):
    rng = np.random.default_rng(0)
    truth = rng.uniform(1, 1000, 50)
    columns = truth, truth * rng.uniform(0.99, 1.01, 50)
    assert_close(getattr(bm, name)(*columns), exact_value(name, columns))


@pytest.mark.parametrize(
    "name", ["r2_score", "explained_variance_score", "quadratic_weighted_kappa"]
)
def test_values_far_from_zero(name):
    columns = [1e9 + column for column in data("values", POOL)]
    assert_close(getattr(bm, name)(*columns), exact_value(name, columns))


@pytest.mark.parametrize("rows", [7, *SIZES])
def test_perfect_predictions_score_exactly_under_any_weights(rows):
    for seed, classes in enumerate([2, 2, 2, 3, 3, 40]):
        rng = np.random.default_rng(seed)
        truth, options = rng.permutation(rows) % classes, {"sample_weight": rng.random(rows)}
        scores = truth + rng.random(rows)
        for metric in (bm.accuracy_score, bm.matthews_corrcoef, bm.cohen_kappa_score):
            assert metric(truth, truth, **options) == 1, metric
        assert bm.f1_score(truth, truth, average="weighted", **options) == 1
        assert bm.zero_one_loss(truth, truth, **options) == 0
        for metric in (bm.roc_auc_score, bm.average_precision_score, bm.ks_score, bm.gini_score):
            assert 1 - 1e-15 < metric(truth > 0, scores, **options) <= 1, metric
        assert bm.best_threshold(truth > 0, scores, **options).counts[1:3] == (0, 0)


@pytest.mark.parametrize("name", ["confusion_counts", "multilabel_confusion_matrix"])
def test_an_empty_cell_is_zero_under_any_weights(name):
    for seed in range(20):
        weights = np.random.default_rng(seed).random(6)
        columns = [1, 1, 1, 0, 0, 1], [1, 0, 1, 1, 1, 0]
        got = getattr(bm, name)(*columns, sample_weight=weights)
        assert_close(got, exact_value(name, columns, weights))
