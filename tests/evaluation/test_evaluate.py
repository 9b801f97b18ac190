"""`evaluate` on every kind of source."""

import math

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from metric_problems import problem_named

import briskmetrics as bm


def written(name, write):
    def source(frame, folder):
        write(frame, folder / name)
        return folder / name

    return source


def two_files(frame, folder):
    frame[:100].write_parquet(folder / "part0.parquet")
    frame[100:].write_parquet(folder / "part1.parquet")
    return str(folder / "*.parquet")


def hive(frame, folder):
    pq.write_to_dataset(frame.to_arrow(), folder, partition_cols=["country"])
    return folder


# Each source, and how it names row 123.
SOURCES = {
    "dict": (lambda frame, _: frame.to_dict(as_series=False), "row 123"),
    "pandas": (lambda frame, _: frame.to_pandas(), "row 123"),
    "polars": (lambda frame, _: frame, "row 123"),
    "lazy": (lambda frame, _: frame.lazy(), "row 123"),
    "arrow": (lambda frame, _: frame.to_arrow(), "row 123"),
    "stream": (lambda frame, _: frame.to_arrow().to_reader(max_chunksize=50), "row 123"),
    "duckdb": (lambda frame, _: duckdb.connect().from_arrow(frame.to_arrow()), "row 123"),
    "parquet": (written("x.parquet", pl.DataFrame.write_parquet), "x.parquet, row 123"),
    "ipc": (written("x.arrow", pl.DataFrame.write_ipc), "x.arrow, row 123"),
    "csv": (written("x.csv", pl.DataFrame.write_csv), "x.csv, line 125"),
    "jsonl": (written("x.jsonl", pl.DataFrame.write_ndjson), "x.jsonl, line 124"),
    "glob": (two_files, "part1.parquet, row 23"),
    "hive": (hive, r"country=de.*parquet, row 41"),
}
REQUEST = {"y_true": "click", "y_score": ["a", "b"], "sample_weight": "w", "by": "country"}
METRICS = ["roc_auc", "log_loss", "f1", "gauc"]


def logs(**at_row_123):
    rng = np.random.default_rng(0)
    columns = {
        "click": rng.integers(0, 2, 300).tolist(),
        **{name: rng.random(300).tolist() for name in ("a", "b", "w")},
        "country": ["de", "fr", "us"] * 100,
        "user": [f"u{user}" for user in rng.integers(0, 9, 300)],
    }
    for name, value in at_row_123.items():
        columns[name][123] = value
    return pl.DataFrame(columns)


def run(kind, frame, folder, **options):
    source = SOURCES[kind][0](frame, folder)
    return bm.evaluate(source, METRICS, **REQUEST, groups="user", threshold=0.5, **options)


@pytest.mark.parametrize("kind", SOURCES)
def test_every_source_gives_the_functions_values(kind, tmp_path):
    report = run(kind, logs(), tmp_path)
    for (country,), rows in logs().group_by("country"):
        for model in "ab":
            y, p, more = rows["click"], rows[model], {"sample_weight": rows["w"]}
            expected = [
                bm.roc_auc_score(y, p, **more),
                bm.log_loss(y, p, **more),
                bm.f1_score(y, p >= 0.5, **more),
                bm.group_auc_score(y, p, rows["user"], **more),
            ]
            found = [report[name][model][country] for name in METRICS]
            assert found == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("kind", SOURCES)
@pytest.mark.parametrize(
    ("column", "value", "problem"),
    [
        ("b", None, "missing|NaN"),
        ("b", 1.5, "greater than 1"),
        ("click", 2, "3 classes"),
        ("user", None, "missing"),
    ],
)
def test_errors_name_the_file_row_and_column(kind, column, value, problem, tmp_path):
    with pytest.raises(ValueError, match=f"{SOURCES[kind][1]}, column '{column}': .*({problem})"):
        run(kind, logs(**{column: value}), tmp_path)


@pytest.mark.parametrize("kind", SOURCES)
def test_dropped_rows_are_counted(kind, tmp_path):
    report = run(kind, logs(b=None), tmp_path, drop_nulls=True)
    expected = run("polars", logs(b=None).drop_nulls(), tmp_path)
    assert report.dropped == report.overall.dropped == 1 and "1 row(s) with nulls" in repr(report)
    for row, other in zip(report.rows(), expected.rows(), strict=True):
        assert row == other | {"value": pytest.approx(other["value"], rel=1e-12)}


def class_table():
    problem = problem_named("multiclass scores text", 200)
    columns = {f"p_{name}": column for name, column in zip("abcd", problem.other.T, strict=True)}
    table = pa.table(columns | {"y": problem.truth, "list": problem.other.tolist()})
    return table.sort_by("y"), {name: f"p_{name}" for name in "dbca"}


def test_class_scores_are_a_list_column_or_named_columns():
    table, named = class_table()
    y, p = table["y"], np.array(table["list"].to_pylist())
    expected = {
        "log_loss": bm.log_loss(y, p),
        "roc_auc_ovr": bm.roc_auc_score(y, p, multi_class="ovr"),
        "ap": bm.average_precision_score(y, p),
        "f1_macro": bm.f1_score(y, np.array(list("abcd"))[p.argmax(axis=1)], average="macro"),
    }
    for y_score in ("list", named, {"model": sorted(named.values())}, {"model": named}):
        report = bm.evaluate(table.to_reader(30), list(expected), y_true="y", y_score=y_score)
        assert {name: report[name] for name in expected} == pytest.approx(expected, rel=1e-12)


def test_named_columns_allow_an_absent_class_and_refuse_an_unknown_one():
    table, named = class_table()
    some = table.to_pandas().query("y != 'b'")
    best = np.array(list("abcd"))[np.stack(some["list"]).argmax(axis=1)]
    report = bm.evaluate(some, ["accuracy", "log_loss"], y_true="y", y_score=named)
    assert report["accuracy"] == bm.accuracy_score(some["y"], best)
    assert report["log_loss"] == bm.log_loss(some["y"], np.stack(some["list"]), labels=[*"abcd"])
    renamed = table.to_pandas().replace({"y": {"b": "z"}})
    for name in ("accuracy", "log_loss", "ap", "roc_auc_ovr"):
        with pytest.raises(ValueError, match=r"row \d+, column 'y'"):
            bm.evaluate(renamed, name, y_true="y", y_score=named)


def test_a_bad_class_score_names_its_own_column():
    table, named = class_table()
    frame = table.to_pandas()
    frame.loc[7, "p_c"] = math.inf
    with pytest.raises(ValueError, match="row 7, column 'p_c': contains infinity"):
        bm.evaluate(frame, "log_loss", y_true="y", y_score=named)


def test_a_dict_of_single_columns_is_not_silently_taken_for_classes():
    with pytest.raises(ValueError, match="To name models"):
        bm.evaluate(logs(), "accuracy", y_true="click", y_score={"old": "a", "new": "b"})
    report = bm.evaluate(logs(), "auc", y_true="click", y_score={"old": ["a"], "new": ["b"]})
    assert list(report["auc"]) == ["old", "new"]


def test_several_true_columns_and_list_columns():
    frame = pd.DataFrame({"x": [0, 1], "y": [1, 1], "p": [0.2, 0.9], "q": [0.1, 0.8]})
    options = {"y_true": ["x", "y"], "y_score": {"model": ["p", "q"]}, "threshold": 0.5}
    assert bm.evaluate(frame, "hamming_loss", **options)["hamming_loss"] == 0.25
    lists = pl.DataFrame({"bought": [["a"], []], "shown": [["b", "a"], ["a"]]})
    assert bm.evaluate(lists, "map@12", y_true="bought", y_pred="shown")["map@12"] == 0.25


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y_score": "c"}, "'c'"),
        ({"y_pred": "a"}, "needs y_score"),
        ({"y_score": 3}, "a column name"),
        ({"y_score": "a", "clusters": "user"}, "confidence"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises(ValueError, match=message):
        bm.evaluate(logs(), "auc", y_true="click", **options)
