"""Logs, requests and the comparison with one machine, for the tests of every engine."""

import numpy as np
import pandas as pd

import briskmetrics as bm
from briskmetrics._distributed.job import Limits

ROWS = 6000
# Small enough that these logs need many chunks, ranges and buckets, and a thinned sample.
TINY = Limits(rows=700, groups=20, sample=500)
QUANTILE_ECE = bm.metric("ece", strategy="quantile")
RANKING = ["roc_auc", "average_precision", "ks", "gini", bm.metric("roc_auc", max_fpr=0.3)]
RANKING += [
    bm.metric("sensitivity_at_specificity", specificity=0.9),
    bm.metric("precision_at_recall", recall=0.8),
    QUANTILE_ECE,
]
SUMS = ["log_loss", "ece", "r2", "max_error", "pearson", "wape", "calibration_ratio"]
GROUP_AUCS = [bm.metric("gauc", average=each) for each in ("rows", "uniform", "positives")]
COUNTS = ["accuracy", "f1", "confusion_matrix"]


def logs(seed=0, rows=ROWS):
    """Sorted so that the first and last partitions hold one class and few of the species."""
    rng = np.random.default_rng(seed)
    click = (rng.random(rows) < 0.3).astype(np.int64)
    a = 1 / (1 + np.exp(1 - 1.2 * click - rng.standard_normal(rows)))
    species = rng.integers(3, size=rows)
    shares = rng.random((rows, 3)) + np.eye(3)[species]
    shares /= shares.sum(axis=1, keepdims=True)
    frame = pd.DataFrame(
        {
            "click": click,
            "word": np.array(["no", "yes"])[click],
            "a": a,
            "b": (a + rng.random(rows)).round(1).astype(np.float32) / 2,
            "spike": np.where(rng.random(rows) < 0.6, 0.25, a),
            "holes": np.where(rng.random(rows) < 0.1, np.nan, a),
            "weight": rng.random(rows) * rng.integers(4, size=rows),
            "country": rng.choice(["de", "fr", "jp", "nu"], rows, p=[0.6, 0.3, 0.0995, 0.0005]),
            "device": rng.integers(3, size=rows),
            # One user has a third of the rows.
            "user": np.where(rng.random(rows) < 0.33, 7, rng.integers(500, size=rows)),
            "species": np.array(["ant", "bee", "cat"])[species],
            **{f"p{place}": shares[:, place] for place in range(3)},
        }
    )
    frame["name"] = "user " + frame["user"].astype(str)
    return frame.sort_values(["click", "species"], ignore_index=True)


def request(metrics, **keywords):
    return {"metrics": metrics, "y_true": "click", "y_score": "a"} | keywords


# Each covers much at once, since a job on a real engine takes seconds.
BROAD = {
    "counts and sums": request([*COUNTS, *SUMS], threshold=0.4),
    "rankings": request([*RANKING, *GROUP_AUCS], y_score=["a", "b", "spike"], groups="name"),
    "weighted, by two columns": request(
        [*RANKING, *GROUP_AUCS, *COUNTS, "brier"],
        y_score=["holes", "b"],
        sample_weight="weight",
        by=["country", "device"],
        groups="user",
        threshold=0.5,
        drop_nulls=True,
    ),
    "queries": request(
        ["ndcg@5", "map", bm.metric("mrr", empty="skip", min_grade=2), "mse"],
        y_true="device",
        y_score=["a", "b"],
        sample_weight="user",
        groups="name",
        by="country",
    ),
    "queries beside areas": request(["recall@3", "gauc", "roc_auc"], y_score="b", groups="user"),
    "in bounded memory": request(
        [bm.metric(name, exact=False) for name in ("auc", "ap", "ks")], by="country"
    ),
    "many groups": request(["roc_auc", "log_loss", "r2", *COUNTS], by="name", threshold=0.5),
    "clusterings": {
        "metrics": ["ari", "ami", "v_measure"],
        "y_true": "species",
        "y_pred": ["user", "country"],
        "by": "name",
    },
    "several classes": request(
        ["log_loss", "f1_macro", "top_k_accuracy@2", "ece"],
        y_true="species",
        y_score={"model": ["p0", "p1", "p2"]},
    ),
}


def assert_same(report, frame, asked):
    """Counts and unweighted AUC must agree to the bit, and sums to 1e-12."""
    expected = bm.evaluate(frame, **asked)
    assert (report.by, report.dropped) == (expected.by, expected.dropped)
    for ours, theirs in ((report, expected), (report.overall, expected.overall)):
        ours, theirs = ours._results.columns(), theirs._results.columns()
        for name, got, wanted in zip(ours["metric"], ours["value"], theirs["value"], strict=True):
            is_exact = name in ("roc_auc", "ks", *COUNTS) and "sample_weight" not in asked
            tolerance = 0 if is_exact else 1e-12
            np.testing.assert_allclose(got, wanted, tolerance, tolerance / 10, err_msg=name)
        assert ours | {"value": None} == theirs | {"value": None}
