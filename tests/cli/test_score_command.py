"""`briskmetrics score`: two files, matched by id."""

import itertools
from pathlib import Path

import numpy as np
import pytest
import sklearn.metrics as sk
from pytest import approx

from briskmetrics._io import join, streams, text_blocks

SCORE = "score s.csv p.csv --on id --true v --pred v"
FORMATS = list(itertools.product(["csv", "parquet", "jsonl"], repeat=2))


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(text_blocks, "BLOCK_BYTES", 16)
    monkeypatch.setattr(streams, "BATCH_ROWS", 2)
    monkeypatch.setattr(join, "_BATCH_ROWS", 2)


@pytest.fixture
def score(save, values):
    """Scores predictions that are saved in the opposite order to the truth."""

    def score(formats, truth, predictions, flags):
        ids = list(range(len(truth)))
        save(f"s.{formats[0]}", id=ids, v=truth)
        save(f"p.{formats[1]}", v=predictions[::-1], id=ids[::-1])
        return values(f"score s.{formats[0]} p.{formats[1]} --on id --true v --pred v {flags}")

    return score


@pytest.mark.parametrize("formats", FORMATS)
def test_lists(score, formats):
    def spelled(lists, form):
        return [" ".join(map(str, items)) for items in lists] if form == "csv" else lists

    truth = spelled([[1, 2, 3, 4, 5], [1, 2], [7], []], formats[0])
    ranked = spelled([[1, 9, 2], [8, 9, 1], [], [1]], formats[1])
    assert score(formats, truth, ranked, "-m map@3") == {"map@3": approx((5 / 9 + 1 / 6) / 4)}


@pytest.mark.parametrize("formats", FORMATS)
def test_labels_values_and_scores(score, formats):
    y, p = [0, 1, 1, 0, 1], [0.2, 0.9, 0.3, 0.4, 0.6]
    assert score(formats, y, p, "-m auc,f1 --threshold 0.5") == {"auc": approx(5 / 6), "f1": 0.8}
    assert score(formats, y, p, "-m rmse") == {"rmse": approx(sk.root_mean_squared_error(y, p))}
    assert score(formats, y, p, "")["log_loss"] == approx(sk.log_loss(y, p))
    words = np.take(["Poor", "Good"], y).tolist()
    assert score(formats, words, p, "-m auc --pos-label Good") == {"auc": approx(5 / 6)}
    assert score(formats, [3], [[4, 3]] if formats[1] != "csv" else ["4 3"], "")["map@2"] == 0.5


@pytest.mark.parametrize("formats", FORMATS)
def test_labels_are_typed_over_both_files(score, formats):
    for truth, predictions in [
        (["yes", "no", "maybe", "no"], ["yes", "no", "no", "yes"]),
        (["1", "2", "2", "1"], ["x", "2", "2", "2"]),
        (["yes", "no", "no", "no"], [1, 0, 1, 1]),
    ]:
        assert score(formats, truth, predictions, "-m accuracy") == {"accuracy": 0.5}


def test_ids_and_items_are_text(values):
    Path("s.csv").write_text("id,v\n007,01\n07,1\n7,1\nNA,2\n")
    Path("p.csv").write_text("ID;V\n7;1\nNA;2\n 07 ;01\n007;01\n")
    assert values(f"{SCORE} -m map@1") == {"map@1": 0.75}


def test_groups_and_weights_are_the_solutions(save, rows):
    save("s.csv", id=[1, 2, 3], v=[1, 2, 3], usage=["public", "private", "public"], w=[3, 1, 1])
    save("p.csv", id=[3, 1, 2], v=[7, 1, 4], usage=["x"] * 3, w=[0] * 3)
    found = rows(f"{SCORE} -m mae --by usage --weight w")
    assert [(row["usage"], row["value"]) for row in found] == [("private", 2), ("public", 1)]


@pytest.mark.parametrize(
    ("solution", "submission", "message"),
    [
        ("abc", "ca", "1 id(s) are missing from p.csv: 'b' (s.csv, line 3)"),
        ("ab", "abz", "1 id(s) are missing from s.csv: 'z' (p.csv, line 4)"),
        ("abc", "abcb", "1 row(s) of p.csv repeat an id: 'b' (p.csv, line 5)"),
        ("aab", "aab", "1 row(s) of s.csv repeat an id: 'a' (s.csv, line 3)"),
        ("abcdef", "a", "5 id(s) are missing from p.csv: 'b' (s.csv, line 3), 'c'"),
        ("ab", "a ", "p.csv, line 3, column 'id': the id is missing"),
        ("ab", "", "p.csv has no rows"),
    ],
)
def test_ids_must_match_one_to_one(error, solution, submission, message):
    for name, ids in ("s.csv", solution), ("p.csv", submission):
        Path(name).write_text("id,v\n" + "".join(f"{each},1\n" for each in ids))
    assert message in error(f"{SCORE} -m mae --drop-nulls")


def test_a_bad_value_is_located_in_both_files(run, error):
    Path("s.csv").write_text("id,v\na,0\nb,1\nc,1\n")
    Path("p.csv").write_text("id,v\nc,\na,0.5\nb,0.5\n")
    assert "s.csv, line 4 with p.csv, line 2, column 'v'" in error(f"{SCORE} -m log_loss")
    assert "1 row(s) with nulls were dropped" in run(f"{SCORE} -m log_loss --drop-nulls").out
    assert "column of ids" in error("score s.csv p.csv --on v --true v --pred v")
