"""Small evaluators that between them hold every kind of part. `fixtures/` has them as saved."""

import datetime

import numpy as np
import scipy.sparse

import briskmetrics as bm

DAYS = [datetime.date(2024, 1, day) for day in (2, 2, 2, 1, 1, 1)]
SETS = np.array([[1, 0, 1], [0, 1, 0], [1, 1, 0], [0, 0, 1]])
COLUMNS = np.array([[4, 2, 2], [1, 6, 1], [2, 1, 5], [3, 4, 1]]) / 8

# Each has its metrics, the rows that were saved, and rows that complete it.
STATES = {
    "binary": (
        ["auc", "gauc", "log_loss", "ece", "confusion_matrix", "f1_macro",
         bm.metric("accuracy", threshold=0.5)],
        {"y_true": ["no", "yes", "yes", "no", "yes", "no"],
         "y_pred": ["no", "no", "yes", "yes", "yes", "no"],
         "y_score": {"a": [0.1, 0.4, 0.8, 0.6, 0.6, 0.3], "b": [0.5, 0.2, 0.9, 0.1, 0.7, 0.8]},
         "sample_weight": [1, 2, 1, 1, 0.5, 3], "groups": ["u", "u", "v", "v", "v", "v"],
         "by": {"day": DAYS, "shop": [7] * 6}},
        None,
    ),
    "regression": (
        ["r2", "max_error", "qwk", "median_absolute_error", bm.metric("d2_tweedie", power=1)],
        {"y_true": [1, 2, 4, 8], "y_pred": np.array([1.5, 2, 3, 10], "f4")},
        None,
    ),
    "multilabel": (
        ["f1_samples", "f1_macro", "auc", "lrap"],
        {"y_true": scipy.sparse.csr_array(SETS), "y_pred": SETS[::-1], "y_score": COLUMNS},
        None,
    ),
    "multiclass": (
        ["d2_log_loss", "roc_auc_ovo", "top_k_accuracy@2", bm.metric("mcc", classes=[1, 2, 3])],
        {"y_true": [1, 2, 3, 1], "y_score": COLUMNS},
        None,
    ),
    "lists": (
        ["map@2"],
        {"y_true": [[1], [2, 3]], "y_pred": [[2, 1], [3]], "by": ["x", "y"]},
        None,
    ),
    "one_class": (
        ["log_loss", "brier"],
        {"y_true": [1, 1], "y_score": [0.2, 0.3]},
        {"y_true": [2], "y_score": [0.9]},
    ),
    "waiting": (
        ["log_loss"],
        {"y_true": [b"a", b"c"], "y_score": COLUMNS[:2]},
        {"y_true": [b"b"], "y_score": COLUMNS[2:3]},
    ),
}  # fmt: skip


def evaluator_of(name):
    metrics, rows, _ = STATES[name]
    return bm.Evaluator(metrics, pos_label=2 if name == "one_class" else None).update(**rows)


def completed(evaluator, name):
    rows = STATES[name][2]
    return evaluator if rows is None else evaluator.update(**rows)
