"""Runs against judgments, checked with trec_eval's own code."""

import csv
import gzip
import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import pytrec_eval

import briskmetrics as bm
from briskmetrics._cli import main

THEIR_NAMES = {
    "ndcg": "ndcg", "ndcg@10": "ndcg_cut_10", "map": "map", "map@5": "map_cut_5",
    "mrr": "recip_rank", "p@5": "P_5", "p@200": "P_200", "recall@20": "recall_20",
    "hit_rate@3": "success_3", "r_precision": "Rprec", "bpref": "bpref",
}  # fmt: skip
METRICS = list(THEIR_NAMES)


def collection(seed):
    """Scores that tie, some only in single precision, and ids whose order is not numeric."""
    rng, qrels, run = np.random.default_rng(seed), {}, {}
    ids = np.array([f"{start}{n}" for start in ("", "d", "D", "é") for n in range(40)])
    for query in map(str, range(40)):
        judged = rng.choice(ids, rng.integers(1, 120), replace=False).tolist()
        grades = rng.choice([-1, 0, 0, 1, 2, 3][: rng.integers(3, 7)], len(judged)).tolist()
        ranked = rng.choice(ids, rng.integers(1, 160), replace=False).tolist()
        scores = rng.integers(0, rng.choice([2, 9, 999]), len(ranked)) / 4 - 1
        scores += rng.choice([0, 1e-12], len(ranked))
        qrels[query] = dict(zip(judged, [max(grades[0], 0), *grades[1:]], strict=True))
        run[query] = dict(zip(ranked, scores.tolist(), strict=True))
    run["unjudged"] = run.pop("7")
    return qrels, run


QRELS, RUN = collection(0)


def rows_of(nested):
    rows = [(query, *pair) for query, own in nested.items() for pair in own.items()]
    return [rows[at] for at in np.random.default_rng(0).permutation(len(rows))]


def qrels_text(line="{} 0 {} {}\n"):
    return "".join(line.format(*row) for row in rows_of(QRELS))


def run_text(run=RUN, line="{} Q0 {} 1 {!r} tag\n"):
    return "".join(line.format(*row) for row in rows_of(run))


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return name

    return write


@pytest.mark.parametrize("level", [1, 2])
@pytest.mark.parametrize("seed", range(3))
def test_every_query_scores_as_in_trec_eval(seed, level):
    qrels, run = collection(seed)
    want = pytrec_eval.RelevanceEvaluator(qrels, THEIR_NAMES.values(), level).evaluate(run)
    options = {} if level == 1 else {"min_grade": level}
    metrics = [bm.metric(m, name=m, **({} if "ndcg" in m else options)) for m in METRICS]
    report = bm.evaluate_run(qrels, run, metrics, per_query=True)
    for ours, theirs in THEIR_NAMES.items():
        values = {query: own[theirs] for query, own in want.items()} | {"7": 0}
        assert report[ours] == pytest.approx(values, abs=1e-14)
        assert report.overall[ours] == pytest.approx(np.mean([*values.values()]))
    assert {row["n"] for row in report.overall.rows()} == {40}
    assert report.notes == pickle.loads(pickle.dumps(report)).notes == [
        "run lacks 1 of the judged queries, which score 0.",
        "run has queries without judgments, which are left out: 1.",
    ]  # fmt: skip


def test_every_form_gives_the_same(write):
    want = dict(bm.evaluate_run(QRELS, RUN, METRICS))
    judged = pd.DataFrame(rows_of(QRELS), columns=["qid", "docno", "label"])
    scored = pl.DataFrame(rows_of(RUN), ["query_id", "doc_id", "score"], orient="row")
    judged.to_csv("qrels.csv", index=False)
    scored.write_parquet("run.parquet")
    lines = run_text().splitlines(keepends=True)
    write("shards/a", "".join(lines[:99]).rstrip()), write("shards/b", "".join(lines[99:]))
    for qrels, run in [
        (write("qrels", qrels_text()), write("run", run_text())),
        (
            write("test.tsv", "query-id\tcorpus-id\tscore\n" + qrels_text("{}\t{}\t{}\n")),
            write("run.gz", gzip.compress(run_text().encode())),
        ),
        (
            write(
                "windows",
                ("# Some note\r\n" + qrels_text(" {}  Q0\t{} {}.0 \r\n\r\n")).encode("utf-16"),
            ),
            "shards",
        ),
        (judged, scored),
        ("qrels.csv", "run.parquet"),
        (judged.to_dict("list"), {name: scored[name].to_numpy() for name in scored.columns}),
        (
            {int(query): own for query, own in QRELS.items()},
            {query: {d: np.float64(s) for d, s in own.items()} for query, own in RUN.items()},
        ),
    ]:
        assert dict(bm.evaluate_run(qrels, run, METRICS)) == pytest.approx(want, abs=1e-15)
        assert bm.evaluate_run(qrels, {"a": run, "b": RUN}, "map")["map"] == pytest.approx(
            {"a": want["map"], "b": want["map"]}
        )


def test_integer_ids_tie_as_their_text():
    assert bm.evaluate_run({1: {9: 1}}, {1: {9: 0.5, 10: 0.5}}, "mrr")["mrr"] == 1
    table = {"query": [1, 1], "doc": [9, 10], "score": [0.5, 0.5]}
    assert bm.evaluate_run({"1": {"10": 1}}, table, "mrr")["mrr"] == 0.5


def test_empty_runs_and_queries():
    qrels = {"a": {"d": 1}, "nothing relevant": {"d": 0}, "not judged": {}}
    assert bm.evaluate_run(qrels, {}, "map")["map"] == 0
    run = {"not judged": {}, "a": {"d": 1}}
    skipping = bm.metric("map", empty="skip")
    rows = bm.evaluate_run(qrels, run, ["map", skipping]).rows()
    assert [(row["value"], row["n"]) for row in rows] == [(0.5, 2), (1, 1)]


def test_runs_are_compared_over_queries():
    other = collection(1)[1]
    report = bm.evaluate_run(QRELS, {"a": RUN, "b": other}, "map", confidence=0.9)
    values = [
        [*bm.evaluate_run(QRELS, run, "map", per_query=True)["map"].values()]
        for run in (RUN, other)
    ]
    for row, own in zip(report.rows(), [*values, np.subtract(*values[::-1])], strict=True):
        assert (row["value"], row["n"]) == (pytest.approx(np.mean(own)), 40)
        assert row["standard_error"] == pytest.approx(np.std(own, ddof=1) / 40**0.5, rel=0.1)
        assert row["low"] < row["value"] < row["high"]


@pytest.mark.parametrize(
    ("qrels", "run", "message"),
    [
        (
            "q 0 a 1\n\nq 0 a 0\n",
            "q Q0 a 1 1 t",
            "qrels, line 3: the query 'q' has the document 'a' twice",
        ),
        (
            "q 0 a 1",
            "q Q0 a 1 1 t\nr Q0 b 1 1 t\nq Q0 c 1 1 t\nr Q0 b 2 0 t",
            "run, line 4: .* 'b' twice",
        ),
        (
            "q 0 a 1\nq 0 b\n",
            "q Q0 a 1 1 t",
            r"qrels, line 2: expected 4 fields \(.*\), but found 3",
        ),
        ("q 0 a 1", "q Q0 a 1 1 t\nq Q0 b c 2 1 t", "run, line 2: expected 6 fields"),
        ("q Q0 a 1 1 t", "q 0 a 1", "qrels, line 1: expected 4 fields"),
        ("q 0 a 1.5", "q Q0 a 1 1 t", "line 1: the grade '1.5' is not a whole number"),
        ("q 0 a 1", "q Q0 a 1 nan t", "line 1: the score 'nan' is not a finite number"),
        ("q 0 a 1", "q Q0 a 1 0,5 t", "line 1: the score '0,5' is not"),
        ("q 0 a 1", "Q Q0 a 1 1 t", "share no query: one has 'q', and the other 'Q'"),
        ("\n", "q Q0 a 1 1 t", "qrels is empty"),
        ("q 0 a 1", "", "run is empty"),
    ],
)
def test_a_bad_line_is_named(write, qrels, run, message):
    with pytest.raises(ValueError, match=message):
        bm.evaluate_run(write("qrels", qrels), write("run", run))


def test_a_line_is_found_far_into_a_file(write):
    text = "".join(f"q{n // 100} Q0 d{n} 1 0.5 tag\n" for n in range(120_000))
    with pytest.raises(ValueError, match="run, line 120001: the query 'q0' has the document 'd5'"):
        bm.evaluate_run({"q0": {"d0": 1}}, write("run", text + "q0 Q0 d5 1 0.5 tag\n"))


def table(documents, scores):
    return {"query": ["q"] * len(scores), "doc": documents, "score": scores}


@pytest.mark.parametrize(
    ("run", "options", "message"),
    [
        ({"q": {"a": np.nan}}, {}, r"run\['q'\]\['a'\]: the score nan is not"),
        ({"x": {"q": {"a": "high"}}}, {}, r"run\['x'\]\['q'\]\['a'\]: the score 'high' is not"),
        ({"q": {1.5: 1}}, {}, "the document id is no string or integer"),
        ({None: {"a": 1}}, {}, "the query id is no string or integer"),
        ({"q": {7: 1, "7": 2}}, {}, "has the document '7' twice"),
        ({"q": {"a": 1}, "r": ["a"]}, {}, "must be {document: score}"),
        ({"q": ["a", "b"]}, {}, "run has no column for the query"),
        (
            table([*"abab"], [1, 2, 3, 4]),
            {},
            "run, row 2: the query 'q' has the document 'a' twice",
        ),
        (table([*"ab"], [1, np.inf]), {}, "run, row 1: the score inf is not"),
        (table(["a", None], [1, 2]), {}, "row 1, column 'doc': the value is missing"),
        ({"q": {"a": 1}}, {"metrics": "auc"}, "auc is no metric of ranked lists"),
        ({"q": {"a": 1}}, {"per_query": True, "confidence": 0.9}, "One query has no interval"),
        ({"q": {"a": 1}}, {"seed": 1}, "seed only affects intervals"),
    ],
)
def test_bad_dicts_tables_and_options_are_named(run, options, message):
    with pytest.raises(ValueError, match=message):
        bm.evaluate_run({"q": {"a": 1}}, run, **options)


def test_the_command(write, capsys):
    def rows(*arguments):
        assert main(["trec", write("qrels", qrels_text()), *arguments, "--format", "csv"]) == 0
        return list(csv.DictReader(io.StringIO(capsys.readouterr().out)))

    other = collection(1)[1]
    runs = {write("a.run", run_text()): RUN, write("b.run", run_text(other)): other}
    want = bm.evaluate_run(
        write("qrels", qrels_text()), runs, ["ndcg@10", "map"], confidence=0.95
    ).rows()
    found = rows(*runs, "-m", "ndcg@10,map", "--ci")
    assert [(r["model"], r["metric"], float(r["low"])) for r in found] == [
        (r["model"], r["metric"], pytest.approx(r["low"])) for r in want
    ]
    assert {row["query"] for row in rows("a.run", "--per-query")} >= QRELS.keys()
    assert main(["trec", "a.run", "qrels"]) == 1
    assert "a.run, line 1: expected 4 fields" in capsys.readouterr().err
