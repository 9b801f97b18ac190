"""Objects that users pickle. `fixtures/version1.pickles` has them as format version 1 made them.

The file was written by running this module against that release.
"""

import pickle
import sys
import warnings

import numpy as np
from saved_states import STATES, evaluator_of

import briskmetrics as bm

Y = np.array([0, 0, 1, 1, 0, 1, 0, 1, 1, 0, 0, 1])
A = np.array([1, 4, 3, 8, 2, 7, 6, 9, 5, 2, 1, 6]) / 10
B = np.array([3, 1, 6, 4, 5, 9, 2, 8, 2, 4, 7, 7]) / 10
TABLE = {"y": Y, "a": A, "b": B, "g": ["u"] * 2 + ["v"] * 10, "word": np.take(["cat", "dog"], Y)}
TABLE["rating"] = Y + 1


def ambiguous_evaluators():
    """Today these need `pos_label`."""
    words = bm.Evaluator(["auc", "log_loss", "accuracy"], threshold=0.5)
    ratings = bm.Evaluator(["auc", "ap", "precision", "ece"], threshold=0.5)
    return {
        "evaluator words": words.update(TABLE["word"], y_score=A),
        "evaluator ratings": ratings.update(TABLE["rating"], y_score=A),
    }


def objects(ambiguous=True):
    options = {"y_true": "y", "y_score": ["a", "b"], "threshold": 0.5}
    metrics = ["auc", bm.metric("fbeta", beta=2), "confusion_matrix"]
    flipped = bm.metric("recall", pos_label=0, threshold=0.5)
    return {
        **{f"evaluator {name}": evaluator_of(name) for name in STATES},
        "evaluator empty": bm.Evaluator(["auc", "f1"], threshold=0.5),
        **(ambiguous_evaluators() if ambiguous else {}),
        "evaluator flipped": bm.Evaluator([flipped, "log_loss"]).update(Y, y_score=A),
        "report": bm.evaluate(TABLE, metrics, **options),
        "report by": bm.evaluate(TABLE, metrics, by="g", **options),
        "report intervals": bm.evaluate(TABLE, metrics[:2], by="g", confidence=0.9, **options),
        "interval": bm.confidence_interval("auc", Y, A),
        "comparison": bm.compare("log_loss", Y, A, B, n_resamples=100),
        "metric": bm.metric("log_loss", classes=[1, 2, 3], name="loss"),
        "best threshold": bm.best_threshold(Y, A),
        "function": bm.f1_score,
        **{f"scorer {name}": bm.get_scorer(name) for name in bm.get_scorer_names()},
        "scorer with options": bm.get_scorer("fbeta", beta=2, threshold=0.3),
        "scorer of class 0": bm.get_scorer(flipped),
        "lightgbm callback": bm.boosting.lightgbm_metric("auc"),
        "xgboost callback": bm.boosting.xgboost_metric("f1"),
    }


def observed(name, stored):
    """What a user sees of an object, as plain data."""
    if name.startswith("evaluator"):
        rest = STATES.get(name.split()[1], (None,) * 3)[2]
        rest = {"y_true": Y, "y_score": A} if name.endswith("empty") else rest
        return (stored.update(**rest) if rest else stored).compute().rows()
    if name.startswith("report"):
        shown = [stored.by, stored.dropped, list(stored), stored["roc_auc"], stored.table()]
        return [stored.rows(), stored.overall.rows(), *shown]
    if name.startswith("scorer"):
        from sklearn.linear_model import LogisticRegression

        features = np.c_[A, B]
        try:
            return stored(LogisticRegression().fit(features, Y), features, Y)
        except ValueError, TypeError:
            return "refused"
    if name.endswith("callback"):
        return stored(Y.astype(float), A)
    if name == "metric":
        scores = np.eye(3)[:2] / 2 + 1 / 6
        return bm.Evaluator(stored).update([1, 2], y_score=scores).compute().rows()
    if name in ("interval", "comparison"):
        return vars(stored)
    return stored(Y, A > 0.5) if name == "function" else [stored.threshold, *stored.counts]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    pickles = {name: pickle.dumps(each) for name, each in objects().items()}
    seen = {name: (data, observed(name, pickle.loads(data))) for name, data in pickles.items()}
    with open(sys.argv[1], "wb") as file:
        pickle.dump(seen, file)
