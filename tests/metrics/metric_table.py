"""One table of every metric, with options and a kind of data, for the tests that cross them all."""

import functools
import inspect
from typing import NamedTuple

import numpy as np

import briskmetrics as bm

# What each column of a kind of data holds.
ROLES = {
    "binary": ("label", "label"),
    "classes": ("label", "label"),
    "many_classes": ("label", "label"),
    "indicators": ("indicator", "indicator"),
    "scored": ("label", "number"),
    "grouped": ("label", "number", "group"),
    "class_scores": ("label", "number"),
    "label_scores": ("indicator", "number"),
    "dense_label_scores": ("number", "number"),
    "gains": ("number", "number"),
    "values": ("number", "number"),
    "outputs": ("number", "number"),
    "points": ("number", "number"),
    "lists": ("items", "items"),
}
CLASSES = {"classes": 5, "many_classes": 20, "class_scores": 4}


@functools.cache
def data(kind, rows, coarse=False):
    """Columns on which a model has some skill. `coarse` numbers are exact in every float type."""
    rng = np.random.default_rng([rows, list(ROLES).index(kind)])

    def uniform(*width):
        values = rng.integers(1, 32, (rows, *width)) / 32
        # Half stay on the grid, which gives ties.
        return values + (not coarse) * (rng.random(values.shape) - 0.5).clip(0) / 32

    def noisy(truth, classes):
        return np.where(rng.random(truth.shape) < 0.6, truth, rng.integers(0, classes, truth.shape))

    classes = CLASSES.get(kind, 2)
    labels = rng.permutation(rows) % classes
    cells = rng.integers(0, 2, (rows, 4))
    cells[:, 1] = 1 - cells[:, 0]
    if kind in ("binary", "classes", "many_classes"):
        return labels, noisy(labels, classes)
    if kind == "indicators":
        return cells, np.where(np.arange(4) == 0, 1, noisy(cells, 2))
    if kind in ("scored", "grouped"):
        scores = (3 * uniform() + labels) / 4
        return (labels, scores, rng.integers(0, rows // 5, rows))[: len(ROLES[kind])]
    if kind == "class_scores":
        parts = np.diff(np.sort(uniform(classes - 1)), prepend=0, append=1)
        return labels, (3 * parts + np.eye(classes)[noisy(labels, classes)]) / 4
    if kind.endswith("label_scores"):
        return cells, (3 * uniform(4) + cells) / 4
    if kind == "gains":
        return rng.integers(0, 4, (rows, 6)), uniform(6)
    if kind == "points":
        return np.sort(uniform()), uniform()
    if kind == "lists":
        return rng.integers(0, 12, (rows, 3)), rng.integers(0, 12, (rows, 6))
    width = (3,) * (kind == "outputs")
    truth = rng.integers(1, 6, (rows, *width))
    return truth, truth + 4 * uniform(*width) - 1


class Case(NamedTuple):
    name: str
    kind: str
    options: dict

    @property
    def function(self):
        return getattr(bm.textbook if self.name == "mapk" else bm, self.name)

    @property
    def parameters(self):
        return _parameters(self.function)

    @property
    def takes_weights(self):
        ovo = self.options.get("multi_class") == "ovo"
        return "sample_weight" in self.parameters and not ovo

    def run(self, columns, weights=None, /, **more):
        if weights is not None:
            more["sample_weight"] = weights
        return self.function(*columns, **self.options, **more)

    def __str__(self):
        values = [getattr(value, "__name__", str(value)) for value in self.options.values()]
        return "-".join([self.name, self.kind, *values])


@functools.cache
def _parameters(function):
    return list(inspect.signature(function).parameters)


def _cases(names, kinds, *variants):
    return [
        Case(name, kind, options)
        for name in names.split()
        for kind in kinds.split()
        for options in variants or [{}]
    ]


def _each(option, *values, **fixed):
    return [{option: value, **fixed} for value in values]


_RATIOS = "precision_score recall_score f1_score jaccard_score"
_RATES = "sensitivity specificity ppv npv fpr fnr"
_AREAS = "roc_auc_score average_precision_score"
_ERRORS = """mean_absolute_error mean_squared_error root_mean_squared_error mean_squared_log_error
    root_mean_squared_log_error mean_absolute_percentage_error mean_percentage_error
    median_absolute_error r2_score explained_variance_score d2_absolute_error_score smape wape"""
_LISTS = "precision_at_k recall_at_k ndcg_at_k reciprocal_rank_at_k hit_rate_at_k mapk"

CASES = [
    *_cases("accuracy_score zero_one_loss hamming_loss", "classes indicators"),
    *_cases("multilabel_confusion_matrix", "classes indicators"),
    *_cases("precision_recall_fscore_support", "classes indicators", {"average": None}),
    *_cases("balanced_accuracy_score", "classes", *_each("adjusted", False, True)),
    *_cases("matthews_corrcoef confusion_matrix cohen_kappa_score", "binary many_classes"),
    *_cases("confusion_matrix", "classes", {"normalize": "true"}),
    *_cases("cohen_kappa_score", "classes", *_each("weights", "linear", "quadratic")),
    *_cases("classification_report", "classes", {"output_dict": True}),
    *_cases(f"{_RATIOS} confusion_counts class_likelihood_ratios", "binary"),
    *_cases(_RATIOS, "classes", {"average": "macro"}),
    *_cases(f"{_RATES} dice iou", "binary"),
    *_cases("dice", "classes", *_each("average", "micro", "macro", None)),
    *_cases("miou", "many_classes"),
    *_cases("specificity", "classes", *_each("average", "micro", "macro", "weighted", None)),
    *_cases("sensitivity ppv npv fpr fnr", "classes", {"average": "macro"}),
    *_cases("fpr", "indicators", {"average": "macro"}),
    *_cases("f1_score", "many_classes", {"average": "weighted"}),
    *_cases("fbeta_score", "indicators", *_each("average", "micro", "samples", beta=2)),
    *_cases(f"{_AREAS} gini_score ks_score", "scored"),
    *_cases("roc_auc_score", "scored", {"max_fpr": 0.3}),
    *_cases(_AREAS, "label_scores", *_each("average", "micro", "samples", "weighted", None)),
    *_cases("roc_auc_score", "class_scores", *_each("multi_class", "ovr", "ovo")),
    *_cases("roc_auc_score", "class_scores", {"multi_class": "ovo", "average": "weighted"}),
    *_cases("average_precision_score top_k_accuracy_score", "class_scores"),
    *_cases("group_auc_score", "grouped", {}, {"average": "positives", "return_share": True}),
    *_cases("group_auc_score", "grouped", {"average": "uniform"}),
    *_cases("roc_curve", "scored", {"drop_intermediate": False}),
    *_cases("precision_recall_curve det_curve confusion_matrix_at_thresholds", "scored"),
    *_cases("best_threshold", "scored", *_each("criterion", "top_left", "youden", "f1", "mcc")),
    *_cases("metric_at_thresholds", "scored", {"metric_func": bm.f1_score}),
    *_cases("calibration_curve expected_calibration_error", "scored"),
    *_cases("calibration_curve", "scored", {"strategy": "quantile"}),
    *_cases("expected_calibration_error", "class_scores"),
    *_cases("expected_calibration_error", "scored class_scores", {"strategy": "quantile"}),
    *_cases("calibration_ratio positive_rate mean_score", "scored"),
    *_cases("sensitivity_at_specificity", "scored", {"specificity": 0.77}),
    *_cases("precision_at_recall", "scored", {"recall": 0.77}),
    *_cases("pearson spearman kendall", "values"),
    *_cases("log_loss brier_score_loss hinge_loss", "scored class_scores"),
    *_cases("d2_log_loss_score d2_brier_score normalized_entropy", "scored class_scores"),
    *_cases("multilabel_log_loss", "dense_label_scores", *_each("per_column", False, True)),
    *_cases("label_ranking_average_precision_score label_ranking_loss", "label_scores"),
    *_cases("coverage_error", "label_scores"),
    *_cases("dcg_score ndcg_score", "gains", {}, {"k": 3}),
    *_cases(f"{_ERRORS} max_error mean_poisson_deviance mean_gamma_deviance", "values"),
    *_cases(_ERRORS, "outputs", {"multioutput": "raw_values"}),
    *_cases("r2_score", "outputs", *_each("multioutput", "variance_weighted", [1, 0, 3])),
    *_cases("mean_pinball_loss d2_pinball_score", "values outputs", {"alpha": 0.8}),
    *_cases("mean_tweedie_deviance d2_tweedie_score", "values", *_each("power", -1, 1.5, 3)),
    *_cases("quadratic_weighted_kappa qwk_thresholds", "values"),
    *_cases("auc", "points"),
    *_cases(_LISTS, "lists", {"k": 4}),
    *_cases("r_precision bpref", "lists"),
    *_cases(
        "mean_average_precision_at_k",
        "lists",
        *_each("denominator", "min", "relevant", "hits", k=2),
    ),
]
WEIGHTED = [case for case in CASES if case.takes_weights]


def repeats(rows):
    """Whole weights, with zeros."""
    return np.random.default_rng(rows).choice([0, 1, 1, 2, 2, 3, 5], rows)
