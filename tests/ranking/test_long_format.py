"""A row for each query and document, in one call."""

import math

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn.metrics
from exact_rankings import VARIANTS, function_named, of_ranking, over_all_orders

import briskmetrics as bm


def logs(sizes, levels=None, seed=0):
    """Grades, scores of so many `levels`, and queries, whose rows lie together."""
    rng, rows = np.random.default_rng(seed), np.sum(sizes)
    grades = rng.choice([0, 0, 0, 1, 2, 3], rows)
    scores = rng.normal(size=rows) if levels is None else rng.integers(0, levels, rows) / 4 - 0.25
    return grades, scores, np.arange(len(sizes)).repeat(sizes)


def each_query(grades, scores, queries):
    return [
        (grades[queries == q].tolist(), scores[queries == q].tolist()) for q in np.unique(queries)
    ]


@pytest.mark.parametrize(
    ("name", "options"), [*VARIANTS, ("mapk", {"k": 4}), ("mapk", {"k": 9})], ids=str
)
def test_ties_give_the_mean_over_all_their_orders(name, options):
    columns = logs(np.arange(90) % 6 + 1 + (np.arange(90) % 30 == 5), levels=3)
    want = [over_all_orders(name, *query, **options) for query in each_query(*columns)]
    grades, scores, queries = (np.random.default_rng(0).permutation(each) for each in columns)
    found = bm.evaluate(
        {"grade": grades, "score": scores, "query": queries},
        bm.metric(function_named(name), name="it", **options),
        y_true="grade", y_score="score", groups="query", by="query",
    )  # fmt: skip
    assert list(found["it"].values()) == pytest.approx(want, abs=1e-14)
    assert found.overall["it"] == pytest.approx(np.mean(want), abs=1e-14)


@pytest.mark.parametrize(("name", "options"), VARIANTS, ids=str)
def test_queries_of_any_length_in_any_order(name, options):
    grades, scores, queries = logs([1, 31, 32, 33, 63, 64, 65, 100, 129, 700, 2500, 9])
    want = []
    for own, own_scores in each_query(grades, scores, queries):
        ranked = [own[row] for row in np.argsort(own_scores)[::-1]]
        want.append(
            float(of_ranking(name, ranked, own, **options))
            if len(own) < 999 or name != "bpref"
            else None
        )
    function, order = function_named(name), np.random.default_rng(1).permutation(len(grades))
    together = function(grades, scores, groups=queries, per_query=True, **options)
    apart = function(grades[order], scores[order], groups=queries[order], per_query=True, **options)
    assert together.tolist() == apart.tolist()
    checked = [value is not None for value in want]
    assert together[checked] == pytest.approx([v for v in want if v is not None], abs=1e-13)


@pytest.mark.parametrize("width", [2, 20, 100, 1000])
@pytest.mark.parametrize("k", [1, 10, 12, 13, 40, None])
def test_ndcg_is_that_of_scikit_learn(width, k):
    for levels in (None, 2, 30):
        grades, scores, queries = logs([width] * 7, levels, seed=width)
        grades = grades * (1 if levels else np.linspace(0.1, 3, len(grades)))
        matrices = grades.reshape(7, -1), scores.reshape(7, -1)
        want = pytest.approx(sklearn.metrics.ndcg_score(*matrices, k=k), abs=1e-13)
        assert bm.ndcg_at_k(grades, scores, k, groups=queries) == want
        assert bm.ndcg_score(*matrices, k=k) == want
        signed = matrices[0] - 1, matrices[1]
        assert bm.dcg_score(*signed, k=k) == pytest.approx(sklearn.metrics.dcg_score(*signed, k=k))


def test_ndcg_score_that_ignores_ties_puts_the_later_column_first():
    grades, scores, _ = logs([300] * 5, levels=9)
    grades, scores = grades.reshape(5, -1), scores.reshape(5, -1)
    untied = scores + np.arange(300) / 1e4
    for k in (3, 50, None):
        want = sklearn.metrics.ndcg_score(grades, untied, k=k)
        assert bm.ndcg_score(grades, scores, k=k, ignore_ties=True) == pytest.approx(
            want, abs=1e-14
        )


def test_a_constant_model_scores_chance():
    rows, relevant, k = 100_000, 5_000, 1_000
    columns, groups = (np.arange(rows) < relevant, np.zeros(rows)), np.zeros(rows, int)
    assert bm.precision_at_k(*columns, k, groups=groups) == pytest.approx(0.05)
    assert bm.recall_at_k(*columns, k, groups=groups) == pytest.approx(0.01)
    assert bm.ndcg_at_k(*columns, k, groups=groups) == pytest.approx(0.05)
    assert bm.r_precision(*columns, groups=groups) == pytest.approx(0.05)
    missed = math.comb(rows - relevant, 10) / math.comb(rows, 10)
    assert bm.hit_rate_at_k(*columns, 10, groups=groups) == pytest.approx(1 - missed)
    # With h hits among k places in any order, a hit's mean precision is linear in h.
    harmonic = math.fsum(1 / rank for rank in range(1, k + 1))
    want = (harmonic + (50 - 1) * (k - harmonic) / (k - 1)) / k
    found = bm.mean_average_precision_at_k(*columns, k, groups=groups, denominator="hits")
    assert found == pytest.approx(want)


@pytest.mark.parametrize(("name", "options"), VARIANTS[6:], ids=str)
def test_a_perfect_model_scores_exactly_one(name, options):
    grades = np.tile([0.0, 3.3, 3.3, 3.3, 0.1, 0.7, 0.0], 30)
    found = function_named(name)(grades, grades, groups=np.zeros(210), **options)
    is_cut = name == "mean_average_precision_at_k" and options["denominator"] == "relevant"
    assert found == ((options["k"] or 150) / 150 if is_cut else 1)


def test_many_shuffled_rows_on_any_number_of_threads():
    grades, scores, queries = logs(np.random.default_rng(0).integers(1, 4, 100_000), levels=5)
    order, before = np.random.default_rng(0).permutation(len(grades)), bm.get_num_threads()
    want = bm.ndcg_at_k(grades, scores, 2, groups=queries, per_query=True)
    try:
        for threads in (1, 3):
            bm.set_num_threads(threads)
            found = bm.ndcg_at_k(
                grades[order], scores[order], 2, groups=queries[order], per_query=True
            )
            assert np.array_equal(found, want)
    finally:
        bm.set_num_threads(before)


KEYS = {
    "text": lambda q: [f"q{each:02}" for each in q],
    "fractions": lambda q: q / 4,
    "far apart": lambda q: q.astype(np.uint64) << np.uint64(60),
    "dates": lambda q: q.astype("M8[D]"),
    "tuples": lambda q: [(each // 3, str(each % 3)) for each in q.tolist()],
    "categories": lambda q: pd.Categorical(q, range(20)),
    "polars": lambda q: pl.Series(q).cast(pl.String),
    "chunks": lambda q: pa.chunked_array([q[:15], q[15:16], q[16:]]),
}


@pytest.mark.parametrize("keys", KEYS)
@pytest.mark.parametrize("order", ["together", "two runs", "shuffled"])
def test_any_key_names_a_query(keys, order):
    grades, scores, queries = logs([10] * 9)
    want = sklearn.metrics.ndcg_score
    want = [want([g], [s], k=3) for g, s in each_query(grades, scores, queries)]
    rows = {"together": np.arange(90)[::-1], "two runs": np.roll(np.arange(90), 5)}
    rows = rows.get(order, np.random.default_rng(0).permutation(90))
    found = bm.ndcg_at_k(
        grades[rows], scores[rows], 3, groups=KEYS[keys](queries[rows]), per_query=True
    )
    assert found == pytest.approx(want)


def test_scores_are_compared_exactly():
    assert bm.reciprocal_rank_at_k([0, 1], [2**62, 2**62 + 1], groups=[0, 0]) == 1
    assert bm.reciprocal_rank_at_k([0, 1], [1.0, 1 + 2**-52], groups=[0, 0]) == 1
    for rows in (2, 200):
        zeros = np.tile([0.0, -0.0], rows)
        assert bm.precision_at_k(np.signbit(zeros), zeros, 1, groups=np.zeros(2 * rows)) == 0.5


def test_weights_and_empty_queries():
    columns, groups = ([1, 0, 0, 1, 0, 0], [2, 1, 2, 1, 2, 1], 1), [*"aabbcc"]
    weights = [3, 3, 1, 1, 4, 4]
    assert bm.hit_rate_at_k(*columns, groups=groups, sample_weight=weights) == 3 / 8
    assert bm.hit_rate_at_k(*columns, groups=groups, sample_weight=weights, empty="skip") == 3 / 4
    found = bm.hit_rate_at_k(*columns, groups=groups, empty="skip", per_query=True)
    np.testing.assert_equal(found, [1, 0, np.nan])
    with pytest.raises(bm.InputError, match=r"query 'b' have the weights 1 and 2.* at row 3"):
        bm.hit_rate_at_k(*columns, groups=groups, sample_weight=[3, 3, 1, 2, 4, 4])
    with pytest.warns(bm.UndefinedMetricWarning, match="No query has a relevant item"):
        assert math.isnan(bm.recall_at_k(*columns, groups=groups, min_grade=2, empty="skip"))


@pytest.mark.parametrize("groups", [[0, 0, 1, 1], [0, 1, 0, 1]])
@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"y_true": [1, 0, np.nan, 0]}, "y_true contains NaN at row 2"),
        ({"y_true": [1, 0, -1, 0]}, "y_true contains the negative grade -1.* at row 2"),
        ({"y_true": [1, 0, 2000, 0], "gain": "exponential"}, "2000, whose gain is too large"),
        ({"y_true": [*"abab"]}, "y_true must be numeric"),
        ({"y_pred": [1, 0, 0, np.inf]}, "y_score contains infinity.* at row 3"),
        ({"y_pred": [1, 0, 0]}, "inconsistent numbers of samples"),
        ({"groups": [0, 0, 1]}, "groups has no row 3"),
        ({"groups": ["a", None, "b", "b"]}, "groups contains a missing value.* at row 1"),
        ({"groups": [0, np.nan, 1, 1]}, "groups contains NaN at row 1"),
        ({"sample_weight": [1, 1, np.nan, 1]}, "sample_weight contains NaN at row 2"),
        ({"sample_weight": [0, 0, 0, 0]}, "at least one non-zero"),
        ({"gain": "square"}, "'gain' parameter"),
        ({"k": 0}, "'k' parameter"),
    ],
)
def test_bad_input_is_named(groups, changed, message):
    call = {"y_true": [1, 0, 2, 0], "y_pred": [0.1, 0.2, 0.3, 0.4], "k": 2, "groups": groups}
    with pytest.raises(ValueError, match=message):
        bm.ndcg_at_k(**call | changed)


def test_a_negative_grade_is_not_relevant():
    assert bm.reciprocal_rank_at_k([-1, 1, -1], [3, 2, 1], groups=[0] * 3) == 0.5
    assert bm.bpref([-1, 1, 0], [3, 2, 1], groups=[0] * 3) == 1
