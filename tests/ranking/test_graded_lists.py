"""Ranked lists against grades, and lists that `top_k` makes from scores."""

import collections
import pickle
import types

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from exact_rankings import VARIANTS, function_named, of_ranking

import briskmetrics as bm
from briskmetrics.textbook import apk, mapk, pk

RNG = np.random.default_rng(0)
COUNTS = RNG.integers(0, 4, (60, 90)) * (RNG.random((60, 90)) < RNG.random((60, 1)) ** 2)
RANKED = [RNG.integers(0, 90, size).tolist() for size in RNG.integers(0, 100, 60)]
GRADED = [
    {item: int(row[item]) for item in range(90) if row[item] or item % 3 == 0} for row in COUNTS
]


def by_definition(name, judged, ranked, **options):
    # A repeated item earns nothing more.
    grades = [None if item in ranked[:at] else judged.get(item) for at, item in enumerate(ranked)]
    return float(of_ranking(name, grades, [*judged.values()], **options))


@pytest.mark.parametrize(("name", "options"), VARIANTS, ids=str)
def test_every_form_of_graded_truth(name, options):
    def score(truth, ranked):
        return function_named(name)(truth, ranked, per_query=True, **options)

    def want(truth):
        pairs = zip(truth, RANKED, strict=True)
        return pytest.approx([by_definition(name, *pair, **options) for pair in pairs], abs=1e-14)

    assert score(GRADED, RANKED) == want(GRADED)
    texts = [{f"d{item}": grade for item, grade in row.items()} for row in GRADED]
    lists = [[f"d{item}" for item in row] for row in RANKED]
    assert score(pd.Series(texts), lists) == want(GRADED)
    assert score(list(map(types.MappingProxyType, texts)), lists) == want(GRADED)
    assert score(dict(enumerate(GRADED)), dict(reversed([*enumerate(RANKED)]))) == want(GRADED)
    counted = [{item: count for item, count in row.items() if count} for row in GRADED]
    assert score(scipy.sparse.csc_array(COUNTS), RANKED) == want(counted)
    ones = [dict.fromkeys(row, 1) for row in counted]
    assert score(scipy.sparse.csr_array(COUNTS > 0), RANKED) == want(ones)
    if "min_grade" not in options:
        assert score(list(map(set, counted)), RANKED) == want(ones)


def test_dicts_by_query():
    truth, ranked = {"a": {1, 2}, "b": {3}}, {"a": [2], "unjudged": [3]}
    assert bm.hit_rate_at_k(truth, ranked, 1, per_query=True).tolist() == [1, 0]
    assert bm.hit_rate_at_k(truth, ranked, 1, sample_weight={"b": 1, "a": 3}) == 0.75
    assert bm.ndcg_at_k([collections.Counter("aab"), []], [["a", "b"], ["a"]], 2) == 0.5


@pytest.mark.parametrize(
    ("truth", "ranked", "options", "message"),
    [
        ({1: {5}}, {"1": [5]}, {}, "share no query: one has 1, and the other '1'"),
        ({1: {5}}, [[5]], {}, "both be dicts by query"),
        ([{5}], {1: [5]}, {}, "both be dicts by query"),
        ({1: {5}}, {1: [5]}, {"sample_weight": {2: 1}}, "no weight for the query 1"),
        ([{5: 1}], [{5: 0.3}], {}, "evaluate_run.* at row 0"),
        ([{5: 1}, {6}], [[5], [6]], {}, "for some queries, but not at row 1"),
        ([{5: 1, 6: 1}, {6: np.nan}], [[5], [6]], {}, "y_true contains NaN at row 1"),
        ([{5: 1, 6: 1}, {6: None}], [[5], [6]], {}, "missing value.* at row 1"),
        ([{5: "high"}], [[5]], {}, "y_true must be numeric"),
        ([{5}], [[5]], {"min_grade": 2}, "y_true has no grades"),
        ([{5: 1}], [[5]], {"min_grade": np.nan}, "'min_grade' parameter"),
    ],
)
def test_bad_truth_is_named(truth, ranked, options, message):
    with pytest.raises(ValueError, match=message):
        bm.recall_at_k(truth, ranked, 2, **options)


def test_counts_are_still_no_multilabel_indicator():
    with pytest.raises(bm.InputError, match="contains 2, where a multilabel indicator"):
        bm.f1_score(scipy.sparse.csr_array([[1, 0], [0, 2]]), [[1, 0], [0, 1]], average="micro")


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i2", "i8", "?"])
@pytest.mark.parametrize(
    ("width", "k"), [(1, 1), (5, 9), (40, 3), (333, 12), (333, 50), (3001, 10)]
)
def test_top_k_is_a_stable_sort(dtype, width, k):
    rng = np.random.default_rng(width)
    scores = (rng.normal(size=(50, width)) * np.geomspace(0.1, 999, 50)[:, None]).astype(dtype)
    seen = rng.random(scores.shape) < np.linspace(0, 1, 50)[:, None]
    for mask, exclude in (
        (np.zeros_like(seen), None),
        (seen, scipy.sparse.coo_array(seen * 3) if width > 1 else None),
        (seen, [set(np.flatnonzero(row).tolist()) for row in seen]),
    ):
        if exclude is None and mask is seen:
            continue
        order = np.argsort(-scores.astype(float), kind="stable")
        want = [[*row[~own[row]], *[-1] * k][:k] for row, own in zip(order, mask, strict=True)]
        assert bm.top_k(scores, k, exclude=exclude).tolist() == want
        assert bm.top_k(np.asfortranarray(scores), k, exclude=exclude).tolist() == want


def test_top_k_of_unusual_scores():
    assert bm.top_k([[-np.inf, 1, np.inf]], 3).tolist() == [[2, 1, -1]]
    assert bm.top_k([[2**62, 2**62 + 1]], 1).tolist() == [[1]]
    assert bm.top_k([[np.nan, 1]], 1, exclude=[[0]]).tolist() == [[1]]
    assert bm.top_k(np.empty((0, 4)), 2).shape == (0, 2)
    for column in (0, 17, 998):
        scores = np.random.default_rng(0).random((3, 999))
        scores[2, column] = np.nan
        with pytest.raises(bm.InputError, match=f"scores contains NaN at row 2, column {column}"):
            bm.top_k(scores, 5)


@pytest.mark.parametrize(
    ("scores", "k", "exclude", "message"),
    [
        ([1, 2], 1, None, "scores must be a matrix"),
        ([[1, 2]], 0, None, "'k' parameter"),
        ([[1, 2]], 10**12, None, "too large"),
        ([[1, 2]], 1, scipy.sparse.eye_array(1, 3), "exclude has 3 columns, but scores has 2"),
        ([[1, 2]], 1, [[0], [1]], "scores has no row 1"),
        ([[1, 2], [1, 2]], 1, [[0], [2]], "contains 2, which is no column, at row 1"),
        ([[1, 2]], 1, [["a"]], "contains 'a', which is no column"),
    ],
)
def test_top_k_names_bad_input(scores, k, exclude, message):
    with pytest.raises(ValueError, match=message):
        bm.top_k(scores, k, exclude=exclude)


def test_batches_of_users_feed_an_evaluator():
    rng, truth = np.random.default_rng(1), scipy.sparse.csr_array(COUNTS)
    scores, seen = (
        rng.random(COUNTS.shape),
        rng.random(COUNTS.shape) < np.linspace(0.8, 1, 60)[:, None],
    )
    metrics = {"ndcg@10": "ndcg_at_k", "precision@10": "precision_at_k"}
    evaluator = bm.Evaluator(list(metrics))
    for users in (slice(0, 1), slice(1, 59), slice(59, 60)):
        best = bm.top_k(scores[users], 10, exclude=scipy.sparse.csr_array(seen[users]))
        evaluator = pickle.loads(pickle.dumps(evaluator.update(truth[users], best)))
    lists = [
        [i for i in np.argsort(-own) if not mask[i]] for own, mask in zip(scores, seen, strict=True)
    ]
    for shown, name in metrics.items():
        want = [by_definition(name, *pair, k=10) for pair in zip(GRADED, lists, strict=True)]
        assert evaluator.compute()[shown] == pytest.approx(np.mean(want))


@pytest.mark.parametrize("item", [int, str])
def test_one_query_in_any_container(item):
    for judged, ranked in zip(GRADED, RANKED, strict=True):
        truth, ranked = list(map(item, judged)), list(map(item, ranked))
        for k in (0, 1, 7, 200):
            cuts = [ranked[:rank] for rank in range(1, k + 1)]
            shares = [len({*cut} & {*truth}) / max(len(cut), 1) for cut in cuts] or [0]
            for form in (list, set, frozenset, tuple, np.array):
                assert pk(form(truth), tuple(ranked), k) == pytest.approx(shares[-1])
                assert apk(form(truth), ranked, k) == pytest.approx(np.mean(shares))
            assert apk(truth, ranked, k) == mapk([truth], [ranked], k)
    with pytest.raises(ValueError, match="none can match"):
        pk([1], ["1"], 1)
    with pytest.raises(ValueError, match="no ranked order"):
        apk([1], {1}, 1)
