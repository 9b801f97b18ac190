"""The speed goals of ranking evaluation. A missed goal fails, and so does a wrong answer."""

from timeit import Timer

import lightgbm
import numpy as np
import polars as pl
import pytest
import pytrec_eval
import sklearn.metrics

import briskmetrics as bm

from .tables import Verdict, duration, times

ROUNDS = 5
THEIR_MEASURES = {"ndcg@10": "ndcg_cut_10", "map": "map", "mrr": "recip_rank"}


@pytest.fixture
def race(verdicts):
    """Both calls must agree. They then take turns, and the best time of each counts."""

    def race(work, ours, peer, theirs, goal, loops=1):
        np.testing.assert_allclose(ours(), theirs(), rtol=1e-9)
        rounds = [[Timer(call).timeit(loops) for call in (ours, theirs)] for _ in range(ROUNDS)]
        mine, other = np.min(rounds, axis=0) / loops
        shown = duration(mine), f"{peer}, {duration(other)}", times(other / mine), times(goal)
        verdicts.append(Verdict(work, *shown, bool(other / mine >= goal)))

    return race


def graded(*shape):
    """Grades from 0 to 4, mostly low, and scores that know something of them."""
    rng = np.random.default_rng(0)
    grades = rng.choice(5, shape, p=[0.5, 0.3, 0.13, 0.05, 0.02])
    return grades, grades / 2 + rng.standard_normal(shape)


def test_contiguous_queries(race):
    (grades, scores), sizes = graded(10_000_000), np.full(100_000, 100)
    queries = np.arange(len(sizes)).repeat(sizes)
    # Without trees, the scores that LightGBM evaluates are the initial ones.
    features = (np.arange(len(grades), dtype=np.float32) % 2)[:, None]
    data = lightgbm.Dataset(features, grades, group=sizes, init_score=scores)
    options = {"objective": "lambdarank", "metric": "ndcg", "eval_at": [10], "verbose": -1}
    booster = lightgbm.Booster(options, data)
    race(
        "NDCG@10, 1e5 contiguous queries of 100",
        lambda: bm.ndcg_at_k(grades, scores, 10, groups=queries, gain="exponential"),
        "LightGBM",
        lambda: booster.eval_train()[0][2],
        6,
    )


def polars_ndcg(logs):
    grade = pl.col("grade")
    found, best = grade.sort_by("score", descending=True), grade.sort(descending=True)
    lists = logs.lazy().group_by("query").agg(found=found.head(10), best=best.head(10)).collect()
    discounts = 1 / np.log2(np.arange(10) + 2)
    found, best = (
        lists[name].list.to_array(10).to_numpy() @ discounts for name in ("found", "best")
    )
    return np.divide(found, best, np.zeros(len(best)), where=best > 0).mean()


def test_shuffled_rows(race):
    grades, scores = graded(10_000_000)
    queries = np.random.default_rng(1).permutation(len(grades)) // 100
    logs = pl.DataFrame({"query": queries, "grade": grades, "score": scores})
    columns = {"y_true": "grade", "y_score": "score", "groups": "query"}
    race(
        "NDCG@10, the same rows shuffled, through `evaluate`",
        lambda: bm.evaluate(logs, "ndcg@10", **columns)["ndcg@10"],
        "Polars",
        lambda: polars_ndcg(logs),
        4,
    )


@pytest.fixture(scope="module")
def collection():
    """3,000 queries, each with 1,000 ranked documents and 50 judged ones, 40 of them ranked."""
    rng, qrels, run = np.random.default_rng(0), {}, {}
    for query in map(str, range(3000)):
        ids = [f"doc{number}" for number in rng.choice(9_000_000, 1010, replace=False)]
        qrels[query] = dict(zip(ids[-50:], rng.integers(0, 4, 50).tolist(), strict=True))
        run[query] = dict(zip(ids, rng.random(1000).round(6).tolist(), strict=False))
    return qrels, run


def our_means(qrels, run):
    return list(bm.evaluate_run(qrels, run, list(THEIR_MEASURES)).values())


def their_means(qrels, run):
    found = pytrec_eval.RelevanceEvaluator(qrels, THEIR_MEASURES.values()).evaluate(run).values()
    return [np.mean([query[name] for query in found]) for name in THEIR_MEASURES.values()]


def test_runs_as_dicts(race, collection):
    ours, theirs = lambda: our_means(*collection), lambda: their_means(*collection)
    race("3,000 queries × 1,000 documents, as dicts", ours, "pytrec_eval", theirs, 6)


def test_runs_as_files(race, collection, tmp_path):
    paths, lines = [tmp_path / "qrels", tmp_path / "run"], ["{} 0 {} {}\n", "{} Q0 {} 0 {} tag\n"]
    for path, line, nested in zip(paths, lines, collection, strict=True):
        with path.open("w") as file:
            file.writelines(line.format(q, *pair) for q in nested for pair in nested[q].items())

    def theirs():
        with paths[0].open() as qrels, paths[1].open() as run:
            return their_means(pytrec_eval.parse_qrel(qrels), pytrec_eval.parse_run(run))

    race("The same, as files", lambda: our_means(*paths), "pytrec_eval", theirs, 8)


@pytest.mark.parametrize("width", [100, 1000, 10_000])
def test_ndcg_score(race, width):
    grades, scores = graded(5_000_000 // width, width)
    race(
        f"`ndcg_score(k=10)`, {len(grades):,} × {width:,}",
        lambda: bm.ndcg_score(grades, scores, k=10),
        "scikit-learn, ignoring ties",
        lambda: sklearn.metrics.ndcg_score(grades, scores, k=10, ignore_ties=True),
        10,
    )


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_top_k(race, dtype):
    scores = np.random.default_rng(0).standard_normal((1000, 10_000)).astype(dtype)
    race(
        f"`top_k`, 1,000 × 10,000 {dtype}, k = 10",
        lambda: bm.top_k(scores, 10).sum(axis=1),
        "np.argpartition",
        lambda: np.argpartition(scores, -10)[:, -10:].sum(axis=1),
        4,
    )


def plain_pk(y_true, y_pred, k):
    first = y_pred[:k]
    return len(set(first) & set(y_true)) / len(first) if first else 0


def plain_apk(y_true, y_pred, k):
    return sum(plain_pk(y_true, y_pred, rank) for rank in range(1, k + 1)) / k if k else 0


@pytest.mark.parametrize("item", [int, str])
@pytest.mark.parametrize(
    ("ours", "plain"), [(bm.textbook.pk, plain_pk), (bm.textbook.apk, plain_apk)]
)
def test_one_query(race, ours, plain, item):
    truth, ranked = list(map(item, range(1000, 1015, 3))), list(map(item, range(1000, 1024, 2)))
    race(
        f"`textbook.{ours.__name__}`, one query of {item.__name__}",
        lambda: ours(truth, ranked, 10),
        "plain Python",
        lambda: plain(truth, ranked, 10),
        1,
        loops=5000,
    )
