"""`briskmetrics eval`: its options, and what it chooses when they are left out."""

from pathlib import Path

import numpy as np
import pytest
import sklearn.metrics as sk
from pytest import approx

import briskmetrics as bm
from briskmetrics._io import streams, text_blocks

FILE = "examples/predictions.csv"
CLICKS = f"eval {FILE} --true click"
EVAL = "eval f.csv --true y"
Y = np.array([0, 0, 1, 0, 1, 1, 0, 1, 0, 0])
P = np.array([0.1, 0.6, 0.8, 0.3, 0.4, 0.9, 0.2, 0.7, 0.55, 0.05])
BINARY = ["roc_auc", "average_precision", "log_loss", "brier", "ece(strategy='quantile')"]
LABELS = ["accuracy", "precision", "recall", "f1", "mcc"]
MANY = ["accuracy", "f1_macro", "f1_weighted", "mcc"]
VALUES = ["rmse", "mae", "r2"]
LISTS = ["map@3", "ndcg@3", "precision@3", "recall@3"]


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(text_blocks, "BLOCK_BYTES", 16)
    monkeypatch.setattr(streams, "BATCH_ROWS", 2)


def test_json_is_the_rows_of_the_library(rows):
    metrics = ["auc", bm.metric("fbeta", beta=2, average="macro"), "gauc"]
    options = {"by": "country", "groups": "user", "threshold": 0.4, "sample_weight": "b"}
    report = bm.evaluate(FILE, metrics, y_true="click", y_score=["a", "b"], **options)
    flags = "--by country --groups user --threshold 0.4 --weight b"
    command = f"{CLICKS} --score a,b -m 'auc, fbeta(beta=2, average=macro)' -m gauc {flags}"
    assert rows(command) == report.rows()


@pytest.mark.parametrize(
    ("columns", "flags", "expected"),
    [
        ({"y": Y, "p": P}, "--score p", BINARY),
        ({"y": Y, "p": P}, "--pred p", BINARY),
        ({"y": Y, "p": 9 * P - 4}, "--score p", BINARY[:2]),
        ({"y": Y, "p": P}, "--score p --threshold 0.5", BINARY + LABELS),
        ({"y": Y, "p": P, "l": Y[::-1]}, "--score p --pred l", BINARY + LABELS),
        ({"y": Y, "p": P, "u": Y.cumsum()}, "--score p --groups u", [*BINARY, "group_auc"]),
        ({"y": 0 * Y, "p": P}, "--score p", BINARY),
        ({"y": ["a", "a"], "p": ["a", "b"]}, "--pred p", MANY),
        ({"y": ["a", "a"], "p": ["a", "b"]}, "--pred p --pos-label a", LABELS),
        ({"y": [1, 2, 3], "p": [1, 3, 3]}, "--pred p", MANY),
        ({"y": ["New York", "NA", "Rome"], "p": ["New York", "Rome", "NA"]}, "--pred p", MANY),
        ({"y": P, "p": P[::-1]}, "--pred p", VALUES),
        ({"y": [1, 2, 3], "p": [1.5, 2, 2]}, "--pred p", VALUES),
        ({"y": [1, 2, 3], "p": [1.5, 2, 2]}, "--score p", VALUES),
        ({"y": ["1,200.5", "3", "4"], "p": [1, 2, 3]}, "--pred p", VALUES),
        ({"y": ["0.5", "NA", "4", "1"], "p": [1, 2, 3, 4]}, "--pred p --drop-nulls", VALUES),
        ({"y": [100, 200, 300], "p": [110, 190, 300]}, "--pred p", [*VALUES, "accuracy"]),
        ({"y": ["a", "b c"], "p": ["a b c", "c a"]}, "--pred p", LISTS),
    ],
)
def test_usual_metrics(save, values, columns, flags, expected):
    save(**columns)
    assert list(values(f"{EVAL} {flags}")) == expected


@pytest.mark.parametrize("name", ["f.parquet", "f.jsonl"])
def test_usual_metrics_of_list_columns(save, values, name):
    save(name, y=[[1], [2, 3]], p=[[1, 2, 3], [4, 2]])
    found = values(f"eval {name} --true y --pred p")
    assert list(found) == LISTS
    assert found["map@3"] == (1 + 0.25) / 2


@pytest.mark.parametrize(
    ("last_row", "flag", "expected"),
    [("1,1.5", "--score", BINARY[:2]), ("2,1", "--pred", MANY), ("0.5,1", "--pred", VALUES)],
)
def test_the_last_row_counts_in_the_choice(small_batches, values, last_row, flag, expected):
    Path("f.csv").write_text("y,p\n" + "0,0\n1,1\n" * 20 + last_row)
    assert list(values(f"{EVAL} {flag} p")) == expected


@pytest.mark.parametrize(
    ("classes", "flag"),
    [
        (("Good", "Poor"), "--pos-label Poor"),
        (("Poor", "Good"), "--pos-label Good"),
        (("no", "yes"), ""),
        (("no", "yes"), "--pos-label yes"),
        (("Yes", "No"), "--pos-label No"),
        (("TRUE", "FALSE"), "--pos-label false"),
        ((1, 0), "--pos-label 0"),
        ((1, 2), "--pos-label 2"),
        (("negative", "Positive"), ""),
        ((2, 1), "--pos-label 1.0"),
        ((1, -1), "--pos-label -1"),
        (("07", "007"), "--pos-label 007"),
    ],
)
@pytest.mark.parametrize("labels", ["--threshold 0.5", "--pred l"])
def test_every_metric_has_the_same_positive_class(save, values, classes, flag, labels):
    cut = (P >= 0.5).astype(int)
    save(y=np.take(classes, Y), p=P, l=np.take(classes, cut))
    found = values(f"{EVAL} --score p -m auc,ap,log_loss,brier,precision {labels} {flag}")
    of_scores = sk.roc_auc_score, sk.average_precision_score, sk.log_loss, sk.brier_score_loss
    expected = [function(Y, P) for function in of_scores] + [sk.precision_score(Y, cut)]
    assert list(found.values()) == approx(expected, rel=1e-12)


def test_classes_keep_their_names(save, run, rows):
    save(y=["Good", "Good", "Good", "Poor"], p=[0.9, 0.8, 0.1, 0.2])
    assert "whether 'Good' or 'Poor' is the positive class" in run(f"{EVAL} --score p").err
    assert "positive class is 'Poor'" in run(f"{EVAL} --score p --pos-label Poor").out
    command = f"{EVAL} --score p --threshold 0.5 --pos-label Good"
    [row] = rows(f"{command} -m confusion_matrix")
    assert (row["labels"], row["value"]) == (["Good", "Poor"], [[2, 1], [0, 1]])
    [row] = rows(f"{command} -m 'confusion_matrix(labels=[Poor, Good])'")
    assert (row["labels"], row["value"]) == (["Poor", "Good"], [[1, 0], [1, 2]])
    by_class = rows(f"{command} -m accuracy --by y")
    assert [(row["y"], row["n"]) for row in by_class] == [("Good", 3), ("Poor", 1)]


@pytest.mark.parametrize(("first", "second"), [("a", "b"), (1, 2)])
def test_a_late_third_class_is_located(small_batches, error, first, second):
    Path("f.csv").write_text("y,p\n" + f"{first},0\n{second},1\n" * 20 + "c,1")
    found = error(f"{EVAL} --score p -m auc --pos-label {second}")
    assert "line 42, column 'y': y_true has 3 classes" in found


def test_class_scores(save, rows, values):
    generator = np.random.default_rng(0)
    y, scores = generator.choice([2, 10, 33], 60), generator.dirichlet([1, 1, 1], 60)
    save(y=y, p_2=scores[:, 0], p_10=scores[:, 1], p_33=scores[:, 2])
    save("f.parquet", y=y, p=scores.tolist())
    named = f"{EVAL} --class-scores 33=p_33,2=p_2,10=p_10"
    assert {row["model"] for row in rows(named)} == {"p"}
    for command in (named, "eval f.parquet --true y --score p"):
        found = values(command)
        assert found["accuracy"] == np.mean(np.take([2, 10, 33], scores.argmax(1)) == y)
        assert found["log_loss"] == approx(sk.log_loss(y, scores))
        assert found["roc_auc_ovr"] == approx(sk.roc_auc_score(y, scores, multi_class="ovr"))
        assert values(f"{command} -m accuracy") == {"accuracy": found["accuracy"]}
    rounded = scores.round(2)
    save(y=y, **{"2": rounded[:, 0], "10": rounded[:, 1], "33": rounded[:, 2]})
    assert list(values(f"{EVAL} --class-scores 2,10,33")) == [*MANY, "log_loss"]


def test_class_scores_of_two_classes(save, values):
    save(y=np.take(["no", "yes"], Y), no=1 - P, yes=P)
    assert values(f"{EVAL} --class-scores yes,no") == values(f"{EVAL} --score yes")


def test_a_comma_in_a_column_name(save, rows):
    save(**{"y": Y, "a, b": P, "a": 1 - P, "b": 1 - P})
    assert [row["model"] for row in rows(f"{EVAL} --score 'a, b' -m auc")] == ["a, b"]


@pytest.mark.parametrize(
    ("flags", "level"),
    [("--ci", 0.95), ("--ci 0.9", 0.9), ("--ci 90", 0.9), ("--ci 99%", 0.99), ("--ci=0.8", 0.8)],
)
def test_intervals(rows, flags, level):
    report = bm.evaluate(FILE, "auc", y_true="click", y_score=["a", "b"], confidence=level)
    assert rows(f"eval {flags} {FILE} --true click --score a,b -m auc") == report.rows()


def test_bootstrap_options(rows):
    options = {"confidence": 0.95, "clusters": "user", "n_resamples": 50, "seed": 3}
    report = bm.evaluate(FILE, "log_loss", y_true="click", y_score="a", **options)
    flags = "--ci --clusters user --resamples 50 --seed 3"
    assert rows(f"{CLICKS} --score a -m log_loss {flags}") == report.rows()


@pytest.mark.parametrize("name", ["95", "logs"])
def test_a_file_after_an_option_is_not_its_value(save, rows, name):
    save(y=Y, p=P)
    expected = rows(f"{EVAL} --score p -m auc --ci --best-threshold")
    Path("f.csv").rename(name)
    assert rows(f"eval --ci {name} --true y --score p -m auc --best-threshold") == expected
    assert rows(f"eval --best-threshold {name} --true y --score p -m auc --ci") == expected


@pytest.mark.parametrize("criterion", ["top_left", "youden", "f1", "mcc"])
def test_best_threshold_of_each_group(save, rows, criterion):
    generator = np.random.default_rng(1)
    y, g, w = generator.integers(0, 2, 90), generator.choice(["z", "x"], 90), generator.random(90)
    p = y + generator.normal(size=90)
    g[:3], y[:3] = "o", 1
    save(y=np.take(["Poor", "Good"], y), p=p, g=g, w=w)
    flags = f"--pos-label Good --by g --weight w --best-threshold {criterion}"
    found = {(row["g"], row["metric"]): row for row in rows(f"{EVAL} --score p {flags}")}
    for group in "xz":
        own = g == group
        best = bm.best_threshold(y[own], p[own], criterion=criterion, sample_weight=w[own])
        assert found[group, f"best_threshold({criterion})"]["value"] == best.threshold
        assert found[group, "tpr_at_threshold"]["value"] == approx(best.tpr)
        assert found[group, "fpr_at_threshold"]["value"] == approx(best.fpr)
    assert found["o", "tpr_at_threshold"]["value"] is None
    assert "one class" in found["o", "tpr_at_threshold"]["reason"]


def test_a_spreadsheet_gives_an_auc_with_its_interval_and_threshold(run):
    lines = [f"{'Poor' if y else 'Good'};{p + 1e-7:.7f}" for y, p in zip(Y, P, strict=True)]
    text = "\r\n".join(["Study;", "Outcome;Marker", *lines]).replace(".", ",")
    Path("f.csv").write_text(text, "utf-8-sig")
    out = run("eval f.csv --true outcome --score marker --pos-label Poor --ci --best-threshold").out
    interval = bm.confidence_interval("auc", Y, P)
    assert f"{interval.value:.6f}  10  {interval.low:.6f}" in out
    assert "marker >= 0.7000001: tp 3, fp 0, fn 1, tn 6." in out


def test_values_that_look_alike_stay_apart_with_a_note(save, run):
    save(y=["cat", "dog", "Cat"], p=["cat", "dog", "cat"], g=["BR", "BR", "br."])
    out = run(f"{EVAL} --pred p --by g").out
    assert "'Cat' and 'cat' count as different" in out
    assert "'BR' and 'br.' count as different" in out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "--pred, --score"),
        ("--score nope", "its columns are 'click', 'a', 'b', 'country', 'user'"),
        ("--score country", "line 2, column 'country': 'BR' is not a number"),
        ("--score a -m f1", "a threshold (--threshold)"),
        ("--score a -m auk", "Did you mean 'auc'"),
        ("--score a -m fbeta", "beta"),
        ("--score a -m 'fbeta(2)'", "as in 'fbeta(beta=2)'"),
        ("--score a -m 'fbeta(beta=2'", "cannot read -m"),
        ("--score a -m 'fbeta(beta=2**9)'", "cannot read the options"),
        ("--score a -m 'f1(pos_label=0)'", "--pos-label"),
        ("--score a -m gauc", "needs groups (--groups)"),
        ("--score a -m auc --groups user", "(--groups) is only for group_auc"),
        ("--score a -m map@3", "needs groups (--groups)"),
        ("--score a -m auc --threshold 0.5", "Leave out threshold (--threshold)"),
        ("--score a -m rmse --pos-label 0", "Leave out pos_label (--pos-label)"),
        ("--score a --pos-label 2", "one of [0 1]"),
        ("--score a --true user", "--true takes one value, but is given twice"),
        ("--score a --ci --seed 1 --seed 2", "--seed takes one value"),
        ("--class-scores a", "two or more classes"),
        ("--score a --clusters user", "add --ci"),
        ("--score a --ci 5", "not a level"),
        ("--score a --best-threshold yuden", "youden"),
        ("--score a --format '\x1b[2J\n'", "invalid choice"),
        ("--score a '\x1b[2J\n'", "\\x1b[2J\\n"),
    ],
)
def test_errors(error, flags, message):
    assert message in error(f"{CLICKS} {flags}")


def test_too_many_classes_for_the_scores(error):
    command = f"eval {FILE} --true country"
    assert "4 classes, ['BR' 'DE' 'JP' 'US']" in error(f"{command} --score a")
    found = error(f"{command} --class-scores BR=a,DE=b -m log_loss")
    assert "not belonging to the passed labels ['BR', 'DE']" in found


def test_errors_about_files(error):
    assert "No file or folder matches: f.csv" in error(f"{EVAL} --score p")
    Path("f.csv").write_text("y,p\n")
    assert "no rows" in error(f"{EVAL} --score p")
    Path("f.csv").write_text("y,p\n0,0.5\n1,\n")
    assert "line 3, column 'p'" in error(f"{EVAL} --score p")
    Path("f.csv").write_text("y,p\n0,0.5\n1,1.5\n")
    assert "line 3, column 'p'" in error(f"{EVAL} --score p -m log_loss")
