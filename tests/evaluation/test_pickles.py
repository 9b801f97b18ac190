"""Pickles of format version 1 open whole, and new ones name only public paths."""

import io
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from stored_objects import TABLE, A, Y, objects, observed

import briskmetrics as bm

pytestmark = pytest.mark.filterwarnings("ignore")
FIXTURE = Path(__file__).parent / "fixtures" / "version1.pickles"
STORED = pickle.loads(FIXTURE.read_bytes())


def assert_same(found, expected):
    if isinstance(expected, dict):
        assert list(found) == list(expected)
        found, expected = list(found.values()), list(expected.values())
    if isinstance(expected, list | tuple):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    else:
        is_number = isinstance(expected, float)
        assert found == (pytest.approx(expected, 1e-9, nan_ok=True) if is_number else expected)


@pytest.mark.parametrize("name", STORED)
def test_an_old_pickle_shows_what_it_showed_and_pickles_again(name):
    data, expected = STORED[name]
    if name == "evaluator binary":  # Group AUC counts its groups now, and each day scores one.
        expected = [row | {"n": 1} if row["metric"] == "gauc" else row for row in expected]
    assert_same(observed(name, pickle.loads(data)), expected)
    assert_same(observed(name, pickle.loads(pickle.dumps(pickle.loads(data)))), expected)


def test_an_old_pickle_opens_before_the_package_is_imported():
    program = f"""import pickle
print(pickle.loads(pickle.load(open({str(FIXTURE)!r}, "rb"))["report"][0])["auc"]["a"])"""
    assert float(subprocess.check_output([sys.executable, "-c", program])) == bm.roc_auc_score(Y, A)


def old(name):
    return pickle.loads(STORED[f"evaluator {name}"][0])


def test_an_old_state_keeps_its_conventions_for_more_rows():
    report = old("ratings").update(TABLE["rating"], y_score=A).compute()
    assert report["auc"] == bm.roc_auc_score(TABLE["rating"], A)
    assert report["ap"] == pytest.approx(bm.average_precision_score(TABLE["rating"], A))


def test_old_and_new_states_merge():
    new = bm.Evaluator(["auc", "log_loss", "accuracy"], threshold=0.5, pos_label="dog")
    report = new.update(TABLE["word"], y_score=A).merge(old("words")).compute()
    assert report["log_loss"] == pytest.approx(bm.log_loss(Y, A))
    assert report.rows()[0]["n"] == 2 * len(Y)
    other = bm.Evaluator(new.metrics, threshold=0.5, pos_label="cat")
    with pytest.raises(ValueError, match="took another class, 'dog', as positive"):
        other.merge(old("words"))
    rows = {"y_true": Y, "y_score": A}
    merged = old("empty").merge(bm.Evaluator(["auc", "f1"], threshold=0.5).update(**rows))
    assert merged.compute()["f1"] == bm.f1_score(Y, A >= 0.5)


def test_new_pickles_name_only_public_paths():
    named = set()

    class Noting(pickle.Unpickler):
        def find_class(self, module, name):
            named.add((module, name))
            return super().find_class(module, name)

    formula = bm.metric(np.hypot, of=["mae", "mse"])
    more = [formula, bm.Evaluator(formula).update(Y, A), bm.get_scorer("positive_likelihood_ratio")]
    for each in [*objects(ambiguous=False).values(), *more, bm.textbook.mapk]:
        Noting(io.BytesIO(pickle.dumps(each))).load()
    ours = {(module, name) for module, name in named if module.startswith("briskmetrics")}
    assert len(ours) > 40
    assert [pair for pair in ours if pair[1] not in sys.modules[pair[0]].__all__] == []
    assert {module for module, _ in ours} <= {
        bm.__name__,
        bm.boosting.__name__,
        bm.textbook.__name__,
    }
