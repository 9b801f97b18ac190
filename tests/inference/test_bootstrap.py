import math
import warnings

import numpy as np
import pytest
from metric_problems import MAKERS, problem_named
from numpy.testing import assert_allclose

import briskmetrics as bm
from briskmetrics._intervals import bootstrap, intervals
from briskmetrics._intervals.sample import Resampling


def replicates(
    metric, truth, models, count, weights=None, users=None, clusters=None, strata=False, seed=7
):
    named, users = dict(zip("ab", models, strict=False)), users if metric.needs_groups else None
    sample = intervals._sample(metric, {}, truth, named, weights, users, clusters, strata)
    resampling = Resampling(sample, count, seed)
    return bootstrap.replicate(sample, sample.summaries("a"), resampling), resampling


def gathered(problem, metric, resampling, index, weights):
    """The function's value on the rows that one replicate drew."""
    counts = resampling.counts(index)[resampling.unit_of_row]
    rows = np.arange(len(counts)).repeat(counts)
    users = None
    if metric.needs_groups:
        users = 100 * np.concatenate([np.arange(count) for count in counts]) + problem.users[rows]
    return problem.one_call(metric, rows, weights, users)[0]


@pytest.mark.parametrize("name", MAKERS)
@pytest.mark.parametrize("design", ["rows", "weighted", "clusters", "strata", "everything"])
def test_each_strategy_equals_calling_the_function_on_the_drawn_rows(name, design):
    n, rng = 240, np.random.default_rng(1)
    problem = problem_named(name, n)
    problems = [problem, problem._replace(other=problem.other[rng.permutation(n)])]
    everything, households = design == "everything", rng.integers(0, 30, n)
    weights = rng.integers(0, 4, n) / 2 if design == "weighted" or everything else None
    for metric in problem.chosen(weights is not None):
        if np.ndim(problem.one_call(metric, np.arange(n))[0]) or "threshold" in metric.name:
            continue
        units = problem.users if metric.needs_groups and design != "clusters" else households
        clusters = units if design == "clusters" or everything else None
        strata = units % 3 if design == "strata" or everything else False
        if design == "rows" and metric.takes == "labels":
            clusters = np.arange(n)  # Otherwise whole cells are drawn, which is tested below.
        models = [each.other for each in problems]
        found, resampling = replicates(
            metric, problem.truth, models, 3, weights, problem.users, clusters, strata
        )
        for each, values in zip(problems, found, strict=True):
            expected = [gathered(each, metric, resampling, index, weights) for index in range(3)]
            assert_allclose(values, expected, rtol=1e-10, atol=1e-13, err_msg=metric.name)


def test_a_label_without_weight_still_counts_in_a_macro_average():
    y, weights = np.repeat([0, 1, 2], 30), np.repeat([1, 1, 0], 30)
    found, _ = replicates(bm.metric("f1_macro", zero_division=0), y, [y], 5, weights)
    assert_allclose(
        found[0], bm.f1_score(y, y, average="macro", sample_weight=weights, zero_division=0)
    )


def test_many_bins_are_resampled_without_a_table_for_each_row():
    problem, metric = problem_named("binary scores 0 1", 20_000), bm.metric("ece", n_bins=100_000)
    found, resampling = replicates(metric, problem.truth, [problem.other], 2)
    assert found[0][1] == pytest.approx(gathered(problem, metric, resampling, 1, None))


@pytest.mark.parametrize("stratify", [False, True])
@pytest.mark.parametrize("models", [1, 2])
def test_drawing_cells_has_the_distribution_of_drawing_rows(stratify, models):
    rng, metric = np.random.default_rng(2), bm.metric("f1_macro")
    y = rng.choice(3, 150, p=[0.6, 0.3, 0.1])
    a = np.where(rng.random(150) < 0.7, y, 0)
    predictions = [a, np.where(rng.random(150) < 0.8, a, 1)][:models]
    count = 200_000
    cells, rows = (
        np.subtract.reduce(
            replicates(metric, y, predictions, count, None, None, units, stratify)[0]
        ).round(12)
        for units in (None, np.arange(150))
    )
    # The values are discrete, so quantiles jump. The share below a point is binomial all the same.
    points = np.quantile([cells, rows], np.linspace(0.005, 0.995, 199))
    shares = np.array([np.sort(each).searchsorted(points) / count for each in (cells, rows)])
    pooled = shares.mean(axis=0)
    assert (abs(shares[0] - shares[1]) <= 4 * np.sqrt(2 * pooled * (1 - pooled) / count)).all()


def test_counts_of_a_trillion_draws_cost_only_their_cells():
    y = np.arange(2_000_000) % 5 == 0
    found = bm.confidence_interval(
        "accuracy", y, np.zeros_like(y), method="bootstrap", n_resamples=600_000
    )
    assert found.standard_error == pytest.approx(math.sqrt(0.2 * 0.8 / len(y)), rel=0.01)


BIG = problem_named("binary scores 0 1", 70_000)
KINDS = ["auc", "ap", "log_loss", "r2", "gauc", bm.metric("f1", threshold=0.5)]


@pytest.mark.parametrize("metric", [*KINDS, "median_absolute_error"])
@pytest.mark.parametrize("weights", [None, BIG.other + 1], ids=["plain", "weighted"])
def test_a_seed_gives_the_same_bits_on_any_number_of_threads(metric, weights):
    options = {
        "method": "bootstrap",
        "n_resamples": 12,
        "sample_weight": weights,
        "groups": BIG.users if metric == "gauc" else None,
    }
    results = set()
    try:
        for threads in (1, 2, 5):
            bm.set_num_threads(threads)
            results.add(bm.compare(metric, BIG.truth, BIG.other, BIG.other[::-1], **options))
    finally:
        bm.set_num_threads(None)
    assert len(results) == 1


@pytest.mark.parametrize("metric", ["mse", bm.metric("f1", threshold=0.5)])
def test_neighbouring_seeds_are_independent(metric):
    rows = bm.metric(metric), BIG.truth[:2000], [BIG.other[:2000]]
    first, second = (replicates(*rows, 3000, seed=seed)[0][0] for seed in (0, 1))
    for shift in (-1, 0, 1):
        assert abs(np.corrcoef(first, np.roll(second, shift))[0, 1]) < 0.07


def rare():
    rng = np.random.default_rng(3)
    y, p = np.arange(1000) < 3, rng.beta(1, 8, 1000)
    p[:3] = [0.2, 0.55, 0.9]
    return y, p


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["auto", "bootstrap"])
@pytest.mark.parametrize("name", ["auc", "ap", "f1", "recall", "log_loss"])
def test_three_positives_in_a_thousand_rows_give_a_usable_interval(name, method):
    y, p = rare()
    found = bm.confidence_interval(
        name, y, p > 0.5 if name in ("f1", "recall") else p, method=method
    )
    assert 0 <= found.low < found.value < found.high <= 1
    if found.method == "bootstrap" and name in ("auc", "ap", "recall"):
        # A replicate misses all three with a chance of 5%.
        assert 70 < found.n_undefined < 130


@pytest.mark.parametrize("name", ["auc", bm.metric("recall", threshold=0.5)])
def test_stratifying_keeps_each_class(name):
    assert bm.confidence_interval(name, *rare(), method="bootstrap", stratify=True).n_undefined == 0


def test_strata_remove_the_variation_between_them():
    rng, shop = np.random.default_rng(4), np.arange(600) % 200
    y, errors = np.zeros(600), 5 * (1 + shop) + rng.normal(size=600)
    within = bm.confidence_interval("mae", y, errors, stratify=shop).standard_error
    # With three rows in each, the plain bootstrap would be a fifth too narrow.
    assert within == pytest.approx(1 / math.sqrt(600), rel=0.08)
    assert bm.confidence_interval("mae", y, errors).standard_error > 100 * within


def test_repeating_a_users_row_adds_no_certainty():
    y, p = BIG.truth[:100], BIG.other[:100]
    once = bm.confidence_interval("log_loss", y, p)
    users = [f"user {number}" for number in np.arange(100).repeat(9)]
    repeated = bm.confidence_interval("log_loss", y.repeat(9), p.repeat(9), clusters=users)
    assert (repeated.low, repeated.high) == pytest.approx((once.low, once.high), rel=1e-12)


def test_list_metrics_resample_queries():
    problem = problem_named("lists text", 400)
    scores = bm.mean_average_precision_at_k(problem.truth, problem.other, 3, per_query=True)
    found = bm.confidence_interval("map@3", list(problem.truth), list(problem.other))
    assert found.value == pytest.approx(scores.mean())
    assert found.standard_error == pytest.approx(scores.std(ddof=1) / 20, rel=0.05)


@pytest.mark.parametrize("metric", KINDS)
def test_identical_models_give_a_p_value_of_one(metric):
    y, p, users = BIG.truth[:200], BIG.other[:200], BIG.users[:200] if metric == "gauc" else None
    found = bm.compare(metric, y, p, p, method="bootstrap", groups=users, n_resamples=50)
    assert (found.difference, found.low, found.high, found.p_value) == (0, 0, 0, 1)


@pytest.mark.parametrize("method", ["auto", "bootstrap"])
def test_the_interval_and_the_test_agree(method):
    y, a = BIG.truth[:200], BIG.other[:200]
    b = np.clip(a + np.random.default_rng(5).normal(0, 0.06, 200), 0.01, 0.99)
    p_value = bm.compare(bm.log_loss, y, a, b, method=method, n_resamples=20_000).p_value
    assert 0.005 < p_value < 0.8
    for level, excludes in ((1 - 1.1 * p_value, True), (1 - 0.9 * p_value, False)):
        found = bm.compare(
            bm.log_loss, y, a, b, method=method, n_resamples=20_000, confidence=level
        )
        assert (found.low > 0 or found.high < 0) == excludes


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("mae", [1], [2]), {}, "at least two rows"),
        (("mae", [1, 2], [2, 4]), {"clusters": [0, 0]}, "two clusters"),
        (("recall", [1] + [0] * 50, [1] * 51), {"method": "bootstrap"}, "undefined in"),
        (("accuracy", [0, 1, 1], [0, 1, 1]), {"method": "bootstrap"}, "no width"),
        (("auc", [0, 0, 1, 1], [1, 2, 3, 4]), {"method": "delong"}, "no width"),
        (("auc", [1, 1, 1], [1, 2, 3]), {"method": "bootstrap"}, "one class"),
    ],
)
def test_an_interval_that_means_little_warns(arguments, options, message):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        bm.confidence_interval(*arguments, **options)
    assert any(message in str(warning.message) for warning in caught)
    assert all(isinstance(warning.message, bm.UndefinedMetricWarning) for warning in caught)


@pytest.mark.parametrize(
    ("metric", "change", "message"),
    [
        ("mae", {"confidence": 95}, "'confidence'"),
        ("mae", {"n_resamples": 1}, "'n_resamples'"),
        ("mae", {"n_resamples": 10**12}, "'n_resamples'"),
        ("mae", {"seed": -1}, "'seed'"),
        ("mae", {"method": "bca"}, "'method'"),
        ("mae", {"b": [0, 1, math.nan, 1]}, "b contains NaN at row 2"),
        ("mae", {"clusters": [1, 2]}, "inconsistent numbers"),
        ("mae", {"clusters": [1, 2, None, 1]}, "clusters.*row 2"),
        ("mae", {"sample_weight": [0] * 4}, "non-zero"),
        ("mae", {"y_true": [0.5, 1, 2, 3], "stratify": True}, "one class per row"),
        ("f1", {"clusters": [1, 1, 2, 2], "stratify": True}, "two strata.*row 1"),
        ("confusion_matrix", {}, "not a single number"),
        ("gauc", {}, "needs groups"),
        ("auc", {"groups": [1, 1, 2, 2]}, "pass clusters"),
    ],
)
def test_bad_requests(metric, change, message):
    arguments = {"y_true": [0, 1, 0, 1], "a": [0, 1, 1, 1], "b": [0, 0, 1, 1]} | change
    with pytest.raises(ValueError, match=message):
        bm.compare(metric, **arguments)


def test_oversized_requests_are_refused():
    y = np.arange(200_000) % 1000
    with pytest.raises(bm.TooLargeError, match="200,000 rows"):
        bm.confidence_interval("mae", y, y, method="bootstrap", n_resamples=10**7)
    with pytest.raises(bm.TooLargeError, match="cells of summary"):
        bm.confidence_interval(
            "kappa", y, y, weights="linear", method="bootstrap", n_resamples=10**5
        )
