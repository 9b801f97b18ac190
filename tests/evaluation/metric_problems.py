"""Seeded data of every kind, and the metrics that each kind suits."""

import warnings
from typing import NamedTuple

import numpy as np
import scipy.sparse

import briskmetrics as bm
from briskmetrics._metrics.formula import DEFINITIONS, options_of

M = bm.metric


class Problem(NamedTuple):
    truth: object
    other: object
    argument: str
    metrics: list
    users: object = None
    pos_label: object = None

    def keywords(self, rows):
        """The arguments of `update` for some rows."""
        given = {"y_true": self.truth[rows], self.argument: self.other[rows]}
        return given | ({} if self.users is None else {"groups": self.users[rows]})

    def one_call(self, metric, rows, weights=None, users=None):
        """The function's value for some rows, and its warnings."""
        more = {} if weights is None else {"sample_weight": weights[rows]}
        if metric.needs_groups:
            more["groups"] = self.users[rows] if users is None else users
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            value = metric.function(self.truth[rows], self.other[rows], **metric.options, **more)
        return value, [str(warning.message) for warning in caught]

    def evaluator(self, weighted):
        return bm.Evaluator(self.chosen(weighted), pos_label=self.pos_label)

    def chosen(self, weighted):
        def takes_weights(each):
            if each.takes == "clusters":
                return False
            return each.function is not bm.max_error and each.option("multi_class") != "ovo"

        return [each for each in map(M, self.metrics) if not weighted or takes_weights(each)]


def taking(kind):
    return [function for function, (takes, *_) in DEFINITIONS.items() if takes == kind]


def as_objects(rows):
    return np.fromiter(rows, object, len(rows))


def softmax(scores):
    return np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)


AGREEMENT = [
    "accuracy", "balanced_accuracy", "kappa", "mcc", "hamming_loss", "zero_one_loss", "f1_macro",
    "recall_weighted", "precision_micro", "jaccard_macro", M("kappa", weights="quadratic"),
]  # fmt: skip
RATES = ["sensitivity", "specificity", "ppv", "npv", "fpr", "fnr", "dice", "iou"]


def binary(rng, n, classes, scores):
    y = rng.integers(0, 2, n)
    p = (0.02 + 0.66 * rng.random(n) + 0.3 * y).round(2)
    classes = np.array(classes)
    positive = {"pos_label": classes[1].item()}
    if scores:
        metrics = [
            "auc", M("auc", max_fpr=0.3), "gini", "ks", "gauc", M("gauc", average="uniform"),
            "log_loss", "d2_log_loss", "ne", "ece", "hinge_loss", M("top_k_accuracy", k=1),
            "best_threshold", M("tpr_at_threshold", criterion="f1"), "fpr_at_threshold",
            M("ap", **positive), M("brier", **positive), M("d2_brier", **positive),
            M("ece", strategy="quantile"), "mean_score", M("positive_rate", **positive),
            M("calibration_ratio", **positive), M("precision_at_recall", recall=0.8, **positive),
            M("sensitivity_at_specificity", specificity=0.8, **positive),
        ]  # fmt: skip
        return Problem(classes[y], p, "y_score", metrics, rng.integers(0, 8, n), classes[1].item())
    metrics = [M(name, **positive) for name in ("f1", "precision", "recall", "jaccard")]
    metrics += [M("fbeta", beta=2, **positive), "confusion_matrix", *AGREEMENT]
    metrics += [M(name, **positive) for name in RATES]
    metrics += ["positive_likelihood_ratio", "negative_likelihood_ratio"]
    return Problem(classes[y], classes[(p > 0.5) * 1], "y_pred", metrics, None, classes[1].item())


def multiclass(rng, n, classes, scores):
    y = rng.integers(0, 4, n)
    p = softmax(rng.normal(size=(n, 4)).round(1) + np.eye(4)[y])
    classes = np.array(classes)
    if scores:
        metrics = [
            "log_loss", "brier", "d2_log_loss", "d2_brier", "ne", "hinge_loss", "top_k_accuracy",
            "roc_auc_ovr", "roc_auc_ovr_weighted", "roc_auc_ovo", "roc_auc_ovo_weighted", "ap",
            "ece", M("ece", strategy="quantile", n_bins=4),
        ]  # fmt: skip
        return Problem(classes[y], p, "y_score", metrics)
    metrics = [*AGREEMENT, "confusion_matrix", M("f1", average=None)]
    metrics += [M("specificity", average="micro"), M("npv", average="macro"), "miou"]
    metrics += [*taking("clusters"), M("ami", average_method="max"), M("v_measure", beta=2)]
    return Problem(classes[y], classes[p.argmax(axis=1)], "y_pred", metrics)


def multilabel(rng, n, form, scores):
    y = rng.integers(0, 2, (n, 5))
    y[:, 0] = 1 - y[:, 1]
    p = (0.02 + 0.66 * rng.random((n, 5)) + 0.3 * y).round(2)
    if scores:
        metrics = ["lrap", "coverage_error", "label_ranking_loss", "auc", "ap"]
        metrics += [M("auc", average="samples"), M("ap", average="micro")]
        metrics += ["dcg", M("ndcg", k=3), "multilabel_log_loss"] * (form is np.asarray)
        return Problem(form(y), p, "y_score", metrics)
    metrics = ["accuracy", "hamming_loss", "f1_macro", "f1_micro", "f1_samples", "recall_weighted"]
    return Problem(form(y), form((p > 0.5) * 1), "y_pred", metrics)


def regression(rng, n, outputs):
    y = rng.gamma(2, size=(n, outputs)) + 0.1
    p = y * rng.lognormal(0, 0.3, y.shape)
    if outputs == 1:
        metrics = [*taking("values"), M("d2_tweedie", power=1.5), M("d2_pinball", alpha=0.9)]
        return Problem(y[:, 0], p[:, 0], "y_pred", metrics)
    metrics = ["rmse", "explained_variance", "median_absolute_error", "d2_absolute_error", "wape"]
    metrics += [M("r2", multioutput="variance_weighted"), M("mae", multioutput="raw_values")]
    return Problem(y, p, "y_pred", metrics)


def lists(rng, n, item):
    def draw(longest):
        sizes = rng.integers(0, longest, n)
        return as_objects([list(map(item, rng.integers(0, 12, size))) for size in sizes])

    metrics = [M(f, **{"k": 3} if "k" in options_of(f) else {}) for f in taking("items")]
    metrics.append(M("map@5", empty="skip"))
    return Problem(draw(4), draw(8), "y_pred", metrics)


SPARSE = scipy.sparse.csr_array
MAKERS = {
    "binary labels 0 1": (binary, [0, 1], False),
    "binary labels 1 2": (binary, [1, 2], False),
    "binary labels text": (binary, ["no", "yes"], False),
    "binary scores 0 1": (binary, [0, 1], True),
    "binary scores 1 2": (binary, [1, 2], True),
    "binary scores text": (binary, ["no", "yes"], True),
    "multiclass labels": (multiclass, [-3, 0, 7, 10**6], False),
    "multiclass labels text": (multiclass, list("abcd"), False),
    "multiclass scores": (multiclass, [-3, 0, 7, 10**6], True),
    "multiclass scores text": (multiclass, list("abcd"), True),
    "multilabel labels": (multilabel, np.asarray, False),
    "multilabel labels sparse": (multilabel, SPARSE, False),
    "multilabel scores": (multilabel, np.asarray, True),
    "multilabel scores sparse": (multilabel, SPARSE, True),
    "regression": (regression, 1),
    "regression outputs": (regression, 3),
    "lists": (lists, int),
    "lists text": (lists, str),
}


def problem_named(name, rows, seed=0):
    make, *arguments = MAKERS[name]
    return make(np.random.default_rng([seed, rows]), rows, *arguments)
