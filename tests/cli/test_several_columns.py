"""Truth in several columns: paired with the predictions, or one-hot."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn import metrics as sk

import briskmetrics as bm

RANDOM = np.random.default_rng(0)
NAMES = ["toxic", "obscene", "threat"]  # Not in sorted order.
LABELS = (RANDOM.random((200, 3)) < [0.5, 0.3, 0.1]).astype(int)
CLASSES = RANDOM.integers(3, size=200)
ONE_HOT = np.eye(3, dtype=int)[CLASSES]
SCORES = RANDOM.dirichlet([1, 1, 1], 200)
SCORE = "score sol.csv sub.csv --on id --true toxic,obscene,threat"


@pytest.fixture
def submit(save):
    def submit(truth, predicted=SCORES):
        order = RANDOM.permutation(200)
        save("sol.csv", id=range(200), **dict(zip(NAMES, truth.T, strict=True)))
        save("sub.csv", id=order, **dict(zip(NAMES, predicted[order].T, strict=True)))

    return submit


def by_column(function, truth, predicted=SCORES):
    return pytest.approx(np.mean(list(map(function, truth.T, predicted.T, strict=True))))


@pytest.mark.parametrize("dtype", [int, bool, float])
def test_scores_are_paired_with_their_columns(dtype, submit, values):
    submit(LABELS.astype(dtype))
    loss, auc = by_column(sk.log_loss, LABELS), by_column(sk.roc_auc_score, LABELS)
    command = f"{SCORE} --score toxic,obscene,threat"
    assert values(f"{command} -m log_loss,auc") == {"log_loss": loss, "auc": auc}
    assert values(f"{SCORE} --pred toxic,obscene,threat -m log_loss") == {"log_loss": loss}
    assert values(command) == values(f"{SCORE} --pred toxic --pred obscene --pred threat")
    assert values(command) == {
        "roc_auc": auc,
        "average_precision": by_column(sk.average_precision_score, LABELS),
        "multilabel_log_loss": loss,
    }


def test_predictions_are_paired_with_their_columns(submit, values):
    submit(truth := RANDOM.normal(size=(200, 3)) * [1, 10, 100])
    found = values(f"{SCORE} --pred toxic,obscene,threat")
    assert found["rmse"] == by_column(sk.root_mean_squared_error, truth)
    submit(LABELS, ONE_HOT)
    found = values(f"{SCORE} --pred toxic,obscene,threat")
    assert found["f1_macro"] == by_column(sk.f1_score, LABELS, ONE_HOT)


def test_a_threshold_cuts_each_column(submit, values):
    submit(LABELS)
    found = values(f"{SCORE} --score toxic,obscene,threat --threshold 0.4")
    assert found["f1_macro"] == by_column(sk.f1_score, LABELS, SCORES >= 0.4)


@pytest.mark.parametrize("classes", ["toxic,obscene,threat", "threat,toxic,obscene"])
def test_one_hot_truth(classes, submit, values):
    submit(ONE_HOT.astype(bool))
    found = values(f"{SCORE} --class-scores {classes}")
    assert found["log_loss"] == pytest.approx(sk.log_loss(CLASSES, SCORES))
    assert found["accuracy"] == sk.accuracy_score(CLASSES, SCORES.argmax(axis=1))
    assert found["roc_auc_ovr"] == by_column(sk.roc_auc_score, ONE_HOT)


def test_what_has_two_readings_or_none_is_refused(submit, error, values):
    submit(ONE_HOT)
    paired = f"{SCORE} --score toxic,obscene,threat -m"
    assert "multilabel_log_loss" in error(f"{paired} log_loss")
    loss = values(f"{paired} multilabel_log_loss")["multilabel_log_loss"]
    assert loss == by_column(sk.log_loss, ONE_HOT)
    assert "same order" in error(f"{SCORE} --score obscene,toxic,threat")
    assert "a column for each of the 3" in error(f"{SCORE} --score toxic,obscene")
    assert "scores are of 2 classes" in error(f"{SCORE} --class-scores toxic,obscene")
    submit(np.vstack([ONE_HOT[:7], [1, 1, 0], ONE_HOT[8:]]))
    message = error(f"{SCORE} --class-scores toxic,obscene,threat")
    assert "sol.csv, line 9" in message
    assert "not one-hot" in message


def test_lists_in_python():
    table = pd.DataFrame(np.hstack([LABELS, SCORES, 1 - SCORES]), columns=list("abcdefghi"))
    truth, models = list("abc"), [list("def"), list("ghi")]
    assert bm.evaluate(table, "log_loss", y_true=truth, y_score=models)["log_loss"] == {
        "d,e,f": by_column(sk.log_loss, LABELS),
        "g,h,i": by_column(sk.log_loss, LABELS, 1 - SCORES),
    }
    with pytest.raises(ValueError, match="multilabel_log_loss"):
        bm.evaluate(pa.table(table).to_reader(), "log_loss", y_true=truth, y_score=models[0])


@pytest.mark.parametrize(
    ("truth", "classes"), [(["is_z", "is_x", "is_y"], "xyz"), (["a", "b", "c"], "zxy")]
)
def test_one_hot_columns_are_matched_by_name_or_else_by_place(truth, classes):
    table = pd.DataFrame(np.hstack([ONE_HOT, SCORES]), columns=[*truth, "pz", "px", "py"])
    scores = {name: f"p{name}" for name in classes}
    found = bm.evaluate(table, "log_loss", y_true=truth, y_score=scores)
    assert found["log_loss"] == pytest.approx(sk.log_loss(CLASSES, SCORES))
