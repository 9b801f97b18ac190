"""Scores real models with briskmetrics and with scikit-learn, and compares values and times.

The data sets are those that come with scikit-learn: breast cancer (Wolberg, Street and
Mangasarian), digits (Alpaydin and Kaynak) and diabetes (Efron, Hastie, Johnstone and Tibshirani).
Every prediction is out of fold. The exit status is 1 if the two libraries disagree.
"""

import functools
import sys
import timeit

import numpy as np
import sklearn.metrics
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import briskmetrics as bm

TOLERANCE = 1e-9
LINE = "{:<36}{:>16}{:>14}{:>10}{:>14}{:>9}"


def tumours():
    """Each item is a function's name, its arguments and its options."""
    features, y = load_breast_cancer(return_X_y=True)
    model = make_pipeline(StandardScaler(), LogisticRegression())
    score = cross_val_predict(model, features, y, method="predict_proba")[:, 1]
    labels = y, (score >= 0.5).astype(int)
    for name in ("accuracy", "precision", "recall", "f1"):
        yield f"{name}_score", labels, {}
    yield "fbeta_score", labels, {"beta": 2}
    yield "matthews_corrcoef", labels, {}
    yield "confusion_counts", labels, {}
    for name in ("roc_auc_score", "roc_curve", "log_loss", "best_threshold"):
        yield name, (y, score), {}
    yield "auc", bm.roc_curve(y, score)[:2], {}


def digits():
    features, y = load_digits(return_X_y=True)
    model = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.1)
    scores = cross_val_predict(model, features, y, method="predict_proba")
    labels = y, scores.argmax(axis=1)
    yield "confusion_matrix", labels, {}
    yield "f1_score", labels, {"average": "macro"}
    yield "precision_recall_fscore_support", labels, {"average": None}
    yield "cohen_kappa_score", labels, {}
    yield "roc_auc_score", (y, scores), {"multi_class": "ovr"}
    yield "log_loss", (y, scores), {}
    yield "multilabel_log_loss", (np.eye(10, dtype=int)[y], scores), {}
    # Each image is a query, with its digit as the one relevant item and the guesses as a ranking.
    relevant, ranked = y[:, None], np.argsort(-scores, axis=1)
    for name in ("precision", "recall", "mean_average_precision", "ndcg", "reciprocal_rank"):
        yield f"{name}_at_k", (relevant, ranked), {"k": 3}
    yield "hit_rate_at_k", (relevant, ranked), {"k": 3}
    yield "textbook.mapk", (relevant, ranked), {"k": 3}
    yield "textbook.apk", (relevant[0], ranked[0]), {"k": 3}
    yield "textbook.pk", (relevant[0], ranked[0]), {"k": 3}


def diabetes():
    features, y = load_diabetes(return_X_y=True)
    values = y, cross_val_predict(Ridge(alpha=0.1), features, y)
    for name in ("absolute", "squared", "squared_log", "absolute_percentage", "percentage"):
        yield f"mean_{name}_error", values, {}
    yield "root_mean_squared_error", values, {}
    yield "root_mean_squared_log_error", values, {}
    yield "r2_score", values, {}
    grades = [np.digitize(each, [100, 150, 200, 250]) for each in values]
    yield "quadratic_weighted_kappa", grades, {}


PROBLEMS = {
    "Breast cancer: logistic regression, 569 rows": tumours,
    "Digits: linear discriminants, 1,797 rows": digits,
    "Diabetes: ridge regression, 442 rows": diabetes,
}


def microseconds(call):
    return 1e6 * min(timeit.repeat(call, number=1, repeat=20))


def shown(result):
    if isinstance(result, bm.BestThreshold):
        result = result.threshold
    if isinstance(result, bm.ConfusionCounts):
        return "/".join(map(str, result))
    if np.ndim(result):
        return "{} x {} array".format(*np.shape(result))
    return f"{result:.6f}"


def agree(ours, theirs):
    return np.shape(ours) == np.shape(theirs) and np.allclose(ours, theirs, TOLERANCE, 0)


def compare(name, arguments, options):
    """Prints one line. Returns whether the results agree, or None if only we have the metric."""
    function = functools.reduce(getattr, name.split("."), bm)
    ours = functools.partial(function, *arguments, **options)
    title = " ".join([name, *(f"{key}={value}" for key, value in options.items())])
    our_time = microseconds(ours)
    if not hasattr(sklearn.metrics, name):
        print(LINE.format(title, shown(ours()), "", f"{our_time:,.1f}", "", "").rstrip())
        return None
    theirs = functools.partial(getattr(sklearn.metrics, name), *arguments, **options)
    their_time, agreed = microseconds(theirs), agree(ours(), theirs())
    times = f"{our_time:,.1f}", f"{their_time:,.1f}", f"{their_time / our_time:,.0f}x"
    print(LINE.format(title, shown(ours()), shown(theirs()), *times) + "  DIFFERENT" * (not agreed))
    return agreed


def main():
    print(LINE.format("", "value", "", "time (us)", "", "").rstrip())
    print(LINE.format("", "briskmetrics", "scikit-learn", "ours", "scikit-learn", "faster"))
    verdicts = []
    for title, calls in PROBLEMS.items():
        print(f"\n{title}")
        verdicts += [compare(*call) for call in calls()]
    agreed, different = verdicts.count(True), verdicts.count(False)
    print(f"\n{agreed} of {agreed + different} results agree with scikit-learn to {TOLERANCE:g}.")
    print(f"The other {verdicts.count(None)} metrics are not in scikit-learn.")
    print("Each time is the best of 20 calls. On so few rows it is mostly the cost of a call.")
    return 1 if different else 0


if __name__ == "__main__":
    sys.exit(main())
