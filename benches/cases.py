"""What is timed: a case for every public metric, and the inputs each is crossed with."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

import briskmetrics as bm

from .data import DISTRIBUTIONS, KEYS, K, Spec
from .libraries import pl

SIZES = (100, 10_000, 1_000_000, 10_000_000)
MAX_MATRIX_ENTRIES = 10_000_000


@dataclass(frozen=True)
class Case:
    name: str  # the function's name, then any words that tell its cases apart
    base: Spec
    options: dict = field(default_factory=dict)
    one_pass: bool = False  # a count or a sum, which can approach the speed of memory
    max_rows: int = SIZES[-1]
    comparable: Callable = lambda answer: answer
    tolerance: float = 1e-9

    @property
    def function(self):
        return self.name.split()[0]

    def bind(self, module, data):
        """The call of this case's function in a module with scikit-learn's signatures."""
        function = getattr(module, self.function)
        columns, options = list(data.columns), dict(self.options)
        if data.spec.weighted:
            options["sample_weight"] = columns.pop()
        takes_positive = "pos_label" in inspect.signature(function).parameters
        if data.has_strings and takes_positive and "average" not in options:
            options["pos_label"] = data.positive
        if self.function == "metric_at_thresholds":
            options["metric_func"] = module.accuracy_score
        return partial(function, *columns, **options)


def cases(base, names, **settings):
    return [Case(name.strip(), base, **settings) for name in names.split(",")]


def distance_from_corner(answer):
    # Two thresholds may tie, so the distance is compared instead.
    _, (tp, fp, fn, tn) = answer
    return np.hypot(fp / (fp + tn), fn / (tp + fn))


def as_columns(columns):
    # rapidstats returns one long frame. It is taken apart here, off the clock.
    if not hasattr(columns, "partition_by"):
        return columns
    parts = columns.partition_by("metric")
    return [*(part["value"].to_numpy() for part in parts), parts[0]["threshold"].to_numpy()]


def inner_points(curve):
    # Libraries trim a DET curve's flat ends differently.
    fpr, fnr, _ = curve
    return [np.asarray(column)[(fpr > 0) & (fnr > 0)] for column in curve]


def by_key(frame):
    """The groups' values in one order, without the row for all groups together."""
    return frame.drop_nulls("x").sort(pl.col("x").cast(pl.String))["value"].to_numpy()


LABELS, SCORES, VALUES = Spec("labels"), Spec("scores"), Spec("values")
TEN_CLASSES, CLASS_SCORES = Spec("labels", classes=10), Spec("class scores", classes=10)
MULTILABEL, MULTILABEL_SCORES = (
    Spec("multilabel", classes=10),
    Spec("multilabel scores", classes=10),
)
QUERIES = Spec("queries", container="list")
ONE_QUERY = ("pk", "apk")
MACRO = {"average": "macro"}

METRICS = [
    *cases(
        LABELS,
        """accuracy_score, balanced_accuracy_score, class_likelihood_ratios, cohen_kappa_score,
        confusion_counts, confusion_matrix, f1_score, hamming_loss, jaccard_score,
        matthews_corrcoef, multilabel_confusion_matrix, precision_score, recall_score,
        zero_one_loss, classification_report, sensitivity, specificity, ppv, npv, fpr, fnr, dice,
        iou""",
        one_pass=True,
    ),
    Case("precision_recall_fscore_support", LABELS, {"average": None}, one_pass=True),
    Case("fbeta_score", LABELS, {"beta": 2}, one_pass=True),
    Case("f1_score macro", TEN_CLASSES, MACRO, one_pass=True),
    *cases(
        TEN_CLASSES, "confusion_matrix multiclass, quadratic_weighted_kappa, miou", one_pass=True
    ),
    *cases(
        SCORES,
        """log_loss, brier_score_loss, d2_brier_score, d2_log_loss_score, hinge_loss,
        normalized_entropy, expected_calibration_error, calibration_curve, calibration_ratio,
        positive_rate, mean_score""",
        one_pass=True,
    ),
    *cases(
        SCORES,
        """roc_auc_score, average_precision_score, roc_curve, precision_recall_curve,
        ks_score, gini_score""",
    ),
    Case("sensitivity_at_specificity", SCORES, {"specificity": 0.9}),
    Case("precision_at_recall", SCORES, {"recall": 0.9}),
    Case("expected_calibration_error quantile", SCORES, {"strategy": "quantile"}),
    Case("roc_curve every point", SCORES, {"drop_intermediate": False}),
    Case("det_curve", SCORES, comparable=inner_points),
    Case("confusion_matrix_at_thresholds", SCORES, comparable=as_columns),
    Case("best_threshold", SCORES, comparable=distance_from_corner),
    # scikit-learn calls the metric once for each distinct score.
    Case(
        "metric_at_thresholds",
        Spec("scores", scores="rounded"),
        max_rows=300_000,
        comparable=as_columns,
    ),
    Case("group_auc_score", Spec("grouped scores")),
    Case("qwk_thresholds", Spec("rating scores", classes=5)),
    Case("auc", Spec("curve"), one_pass=True),
    *cases(
        VALUES,
        """mean_absolute_error, mean_squared_error, root_mean_squared_error, r2_score, max_error,
        mean_squared_log_error, root_mean_squared_log_error, mean_absolute_percentage_error,
        mean_percentage_error, explained_variance_score, mean_pinball_loss, mean_poisson_deviance,
        mean_gamma_deviance, smape, wape, pearson""",
        one_pass=True,
    ),
    *cases(
        VALUES, "mean_tweedie_deviance, d2_tweedie_score", options={"power": 1.5}, one_pass=True
    ),
    *cases(VALUES, "median_absolute_error, d2_absolute_error_score, d2_pinball_score"),
    *cases(VALUES, "spearman, kendall"),
    Case("mean_squared_error multioutput", Spec("outputs", classes=10)),
    *cases(CLASS_SCORES, "log_loss multiclass, top_k_accuracy_score"),
    Case("roc_auc_score ovr", CLASS_SCORES, {"multi_class": "ovr"}, max_rows=300_000),
    Case("f1_score multilabel", MULTILABEL, MACRO),
    Case("accuracy_score multilabel", MULTILABEL),
    *cases(MULTILABEL_SCORES, "multilabel_log_loss, coverage_error"),
    # scikit-learn loops over the rows of these four in Python.
    *cases(
        MULTILABEL_SCORES,
        "label_ranking_average_precision_score, label_ranking_loss",
        max_rows=30_000,
    ),
    *cases(Spec("relevance", classes=10), "dcg_score, ndcg_score", max_rows=300_000),
    *cases(
        QUERIES,
        """precision_at_k, recall_at_k, mean_average_precision_at_k, ndcg_at_k,
        reciprocal_rank_at_k, hit_rate_at_k, mapk""",
        options={"k": K},
        max_rows=1_000_000,
    ),
    *cases(QUERIES, "r_precision, bpref", max_rows=1_000_000),
    *(Case(name, QUERIES, max_rows=100) for name in ONE_QUERY),
]

WORKFLOWS = [
    *cases(SCORES, "Evaluator roc_auc, Evaluator log_loss"),
    Case("Evaluator f1", LABELS),
    *cases(SCORES, "evaluate parquet, evaluate csv, command-line parquet, command-line csv"),
    Case("evaluate csv log", SCORES),
    Case("evaluate by group log_loss", Spec("grouped scores"), comparable=by_key),
    Case("evaluate by group accuracy", Spec("grouped labels", classes=10), comparable=by_key),
    # Two bootstraps draw different samples, so their intervals agree only roughly.
    Case("confidence_interval roc_auc", SCORES, max_rows=100_000, tolerance=0.2),
    Case("confidence_interval f1", LABELS),
    Case("compare delong", Spec("two models"), tolerance=1e-6),
]

CASES = {case.name: case for case in METRICS + WORKFLOWS}

COLUMN_CASES = ("f1_score", "roc_auc_score", "log_loss")
FLOAT_CASES = ("roc_auc_score", "log_loss", "mean_squared_error", "median_absolute_error")
MATRIX_CASES = ("log_loss multiclass", "top_k_accuracy_score")
WIDE_CASES = (
    *("mean_squared_error multioutput", "f1_score multilabel", "multilabel_log_loss"),
    *("roc_auc_score ovr", "ndcg_score"),
)
GROUP_CASES = ("group_auc_score", "evaluate by group log_loss", "evaluate by group accuracy")
STREAM_CASES = ("Evaluator roc_auc", "Evaluator log_loss", "Evaluator f1")
# The field of Spec to vary, its other values, and the cases that it affects.
AXES = [
    ("labels", ("bool", "int8", "float64", "string"), COLUMN_CASES),
    ("labels", ("int8", "string"), ("f1_score macro",)),
    ("floats", ("float32",), FLOAT_CASES + MATRIX_CASES),
    ("weighted", (True,), ("f1_score", "f1_score macro", *FLOAT_CASES)),
    (
        "container",
        ("list", "pandas", "polars", "arrow", "strided"),
        (*COLUMN_CASES, "mean_squared_error"),
    ),
    ("container", ("fortran",), (*MATRIX_CASES, "mean_squared_error multioutput")),
    ("container", ("arrow", "polars"), ("mean_average_precision_at_k",)),
    ("classes", (2, 100, 10_000), ("f1_score macro",)),
    ("classes", (100, 1000), ("confusion_matrix multiclass", *MATRIX_CASES)),
    ("classes", (1000,), ("evaluate by group accuracy",)),
    ("classes", (3, 100), WIDE_CASES),
    ("groups", (50, 1_000_000), GROUP_CASES),
    ("keys", tuple(KEYS)[1:], GROUP_CASES),
    ("batch", (32, 1000, 1_000_000), STREAM_CASES),
    ("scores", tuple(DISTRIBUTIONS)[1:], ("roc_auc_score",)),
    ("scores", ("rounded",), ("average_precision_score",)),
    ("scores", ("saturated",), ("log_loss",)),
]
VARIANT_WORDS = {
    "classes": "{} classes",
    "scores": "{} scores",
    "labels": "{} labels",
    "floats": "{}",
    "weighted": "weighted",
    "container": "{}",
    "groups": "{} groups",
    "keys": "{} keys",
    "batch": "batches of {}",
}


@dataclass(frozen=True)
class Cell:
    """One case on one input."""

    name: str
    spec: Spec

    @property
    def case(self):
        return CASES[self.name]

    @property
    def variant(self):
        words = [
            template.format(getattr(self.spec, axis))
            for axis, template in VARIANT_WORDS.items()
            if getattr(self.spec, axis) != getattr(self.case.base, axis)
        ]
        return ", ".join(words) or "base"

    @property
    def too_large(self):
        """Why the sweep leaves this cell out, or None."""
        if self.spec.rows > self.case.max_rows:
            return "too slow for the peers, or for building the input"
        if self.spec.is_matrix and self.spec.rows * self.spec.classes > MAX_MATRIX_ENTRIES:
            return f"over {short_count(MAX_MATRIX_ENTRIES)} matrix entries"
        return None

    @property
    def title(self):
        return self.name if self.variant == "base" else f"{self.name}, {self.variant}"

    def __str__(self):
        size = "one query" if self.name in ONE_QUERY else f"{short_count(self.spec.rows)} rows"
        return f"{self.title}, {size}"


def short_count(count):
    return re.sub(r"\.?0*e\+0?", "e", f"{count:e}")


def cell(name, rows, **changes):
    return Cell(name, replace(CASES[name].base, rows=int(rows), **changes))


def makes_sense(cell):
    spec = cell.spec
    if cell.name in ONE_QUERY:
        return not cell.too_large
    if spec.kind == "class scores" and spec.classes > spec.rows:
        return False  # the labels would not name every column
    return spec.groups < spec.rows and (
        spec.batch == cell.case.base.batch or spec.batch < spec.rows
    )


def sweep(sizes):
    """Every cell, smallest first, with cells that share an input side by side."""
    variants = [(name, {}) for name in CASES]
    for axis, values, names in AXES:
        variants += [(name, {axis: value}) for name in names for value in values]
    cells = [cell(name, rows, **changes) for name, changes in variants for rows in sizes]
    return sorted(set(filter(makes_sense, cells)), key=lambda c: (c.spec.rows, c.spec, c.name))


def require_a_case_for_every_metric():
    public = {name for name in bm.__all__ if inspect.isfunction(getattr(bm._metrics, name, None))}
    public -= {*bm.cluster.__all__}  # test_clustering_goals.py times these.
    if missing := public - {case.function for case in METRICS}:
        raise LookupError(f"benches/cases.py has no case for {', '.join(sorted(missing))}")
