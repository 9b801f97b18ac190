"""Each peer library, called in its fastest way on its own kind of input.

A binder takes a case and its data and returns a call, or None if the peer lacks the metric.
Where no one way of calling is always the fastest, it returns a list of ways to be raced.
"""

from functools import partial
from operator import itemgetter
from types import SimpleNamespace

import numpy as np

from .libraries import SCIPY, SKLEARN, LazyModule, pb, pds, pl, sk

scors = LazyModule("scors")
rapid = LazyModule("rapidstats.metrics")
stats = LazyModule("scipy.stats")
calibration = LazyModule("sklearn.calibration")

ENGINES = ("in-memory", "streaming")
COUNTS = itemgetter("tp", "fp", "fn", "tn")
THRESHOLD_COUNTS = ("tn", "fp", "fn", "tp")


def nearest_corner(y, p):
    tn, fp, fn, tp, thresholds = sk.confusion_matrix_at_thresholds(y, p)
    best = np.argmin((fp / fp[-1]) ** 2 + (fn / tp[-1]) ** 2)
    return thresholds[best], (tp[best], fp[best], fn[best], tn[best])


def largest_gap(y, p):
    fpr, tpr, _ = sk.roc_curve(y, p, drop_intermediate=False)
    return np.abs(tpr - fpr).max()


# What a scikit-learn user writes for the metrics that it does not name.
RECIPES = SimpleNamespace(
    confusion_counts=lambda y, p: sk.confusion_matrix(y, p).ravel()[[3, 1, 2, 0]],
    quadratic_weighted_kappa=lambda y, p: sk.cohen_kappa_score(y, p, weights="quadratic"),
    multilabel_log_loss=lambda y, p: sk.log_loss(y.ravel(), p.ravel()),
    normalized_entropy=lambda y, p: 1 - sk.d2_log_loss_score(y, p),
    gini_score=lambda y, p: 2 * sk.roc_auc_score(y, p) - 1,
    calibration_curve=lambda y, p: calibration.calibration_curve(y, p),
    best_threshold=nearest_corner,
    ks_score=largest_gap,
)


def bind_sklearn(case, data):
    for module in (sk, RECIPES):
        if hasattr(module, case.function):
            return case.bind(module, data)
    return None


def bind_scipy(case, data):
    name = {"pearson": "pearsonr", "spearman": "spearmanr", "kendall": "kendalltau"}.get(case.name)
    if name is None or data.spec.weighted:
        return None
    function = getattr(stats, name)
    return lambda: function(*data.columns).statistic


def bind_scors(case, data):
    name = {
        "roc_auc_score": "roc_auc",
        "average_precision_score": "average_precision",
    }.get(case.name)
    if name is None:
        return None
    function, container = getattr(scors, name), data.spec.container
    columns = data.columns if container in ("list", "strided") else data.arrays
    if container != "list" and data.spec.labels not in ("string", "float64"):
        return partial(function, *columns)
    return lambda: function(np.asarray(columns[0]) == data.positive, *map(np.asarray, columns[1:]))


def frame_source(data):
    """A call that gives the Polars frame, with numeric labels.

    Only work that the input itself forces is left for the timed call: reading Python lists,
    gathering strided columns, and comparing string labels with the positive one.
    """
    if data.spec.container in ("list", "strided"):
        return partial(data.to_frame, data.columns)
    frame = data.frame
    if data.has_strings:
        return partial(frame.with_columns, (pl.col(pl.String) == data.positive).cast(pl.UInt8))
    if data.spec.labels == "bool":
        frame = frame.cast({pl.Boolean: pl.UInt8})
    if data.spec.is_matrix:
        frame = frame.with_columns(pl.col("p").arr.to_list())
    return lambda: frame


def from_counts(counts):
    return np.reshape(itemgetter(*THRESHOLD_COUNTS)(counts), (2, 2))


def bind_rapidstats(case, data):
    def confusion(read, beta=1.0):
        return lambda y, p, *weight: read(vars(rapid.confusion_matrix(y, p, beta, *weight)))

    at_thresholds = rapid.confusion_matrix_at_thresholds
    function = {
        "roc_auc_score": rapid.roc_auc,
        "average_precision_score": rapid.average_precision,
        "gini_score": lambda y, p: 2 * rapid.roc_auc(y, p) - 1,
        "ks_score": rapid.max_ks,
        "brier_score_loss": rapid.brier_loss,
        "mean_squared_error": None if data.spec.weighted else rapid.mean_squared_error,
        "root_mean_squared_error": rapid.root_mean_squared_error,
        "r2_score": rapid.r2,
        "confusion_matrix_at_thresholds": partial(at_thresholds, metrics=THRESHOLD_COUNTS),
        "metric_at_thresholds": partial(at_thresholds, metrics=["acc"]),
        "f1_score": confusion(itemgetter("fbeta")),
        "fbeta_score": confusion(itemgetter("fbeta"), case.options.get("beta")),
        **{name: confusion(read) for name, read in CONFUSION_FIELDS.items()},
    }.get(case.name)
    if function is None:
        return None
    source = frame_source(data)
    return lambda: function(*source().get_columns())


# rapidstats and polars-ds give the same names to what follows from a confusion matrix.
CONFUSION_FIELDS = {
    "accuracy_score": itemgetter("acc"),
    "balanced_accuracy_score": itemgetter("balanced_accuracy"),
    "precision_score": itemgetter("precision"),
    "recall_score": itemgetter("tpr"),
    "jaccard_score": itemgetter("threat_score"),
    "matthews_corrcoef": itemgetter("mcc"),
    "class_likelihood_ratios": itemgetter("plr", "nlr"),
    "confusion_counts": COUNTS,
    "confusion_matrix": from_counts,
}


def on_each_engine(plan, read=lambda frame: frame.item()):
    """Ways to collect the lazy frame that `plan()` gives. Either engine can win by 3x."""
    return [lambda engine=engine: read(plan().collect(engine=engine)) for engine in ENGINES]


def select(data, expression, read=lambda value: value):
    source = frame_source(data)
    lazily = on_each_engine(lambda: source().lazy().select(expression), lambda f: read(f.item()))
    return [lambda: read(source().select(expression).item()), *lazily]


def mean_over_queries(data, expression):
    """Polars peers rank one query at a time, so they get a long frame to group."""
    rows, width = data.arrays[0].shape
    y, p = (matrix.ravel() for matrix in data.arrays)
    query = pl.Series(np.repeat(np.arange(rows), width)).set_sorted()
    grouped = pl.LazyFrame({"y": y, "p": p, "query": query}).group_by("query")
    plan = grouped.agg(value=expression).select(pl.col("value").mean())
    return on_each_engine(lambda: plan)


# query_mcc is left out: in 0.13 it is wrong at a million rows, unlike query_confusion_matrix.
POLARS_DS = {
    "roc_auc_score": "query_roc_auc",
    "log_loss": "query_log_loss",
    "log_loss multiclass": "query_cat_cross_entropy",
    "brier_score_loss": "query_l2",
    "mean_squared_error": "query_l2",
    "mean_absolute_error": "query_l1",
    "max_error": "query_l_inf",
    "mean_absolute_percentage_error": "query_mape",
    "mean_squared_log_error": "query_msle",
    "r2_score": "query_r2",
}


def bind_polars_ds(case, data):
    name = case.name
    if data.spec.weighted:
        return None
    if name in POLARS_DS:
        return select(data, getattr(pds, POLARS_DS[name])("y", "p"))
    if (mean := name.removeprefix("root_")) in POLARS_DS:
        return select(data, getattr(pds, POLARS_DS[mean])("y", "p").sqrt())
    if name == "accuracy_score":
        # Its confusion matrix does more than is asked. Between 0 and 1, a miss is an error of 1.
        return select(data, 1 - pds.query_l1("y", "p"))
    if name in ("confusion_counts", "confusion_matrix"):
        return select(data, pds.query_confusion_matrix("y", "p"), CONFUSION_FIELDS[name])
    if read := (CONFUSION_FIELDS | {"f1_score": itemgetter("f1")}).get(name):
        return select(data, pds.query_confusion_matrix("y", "p", all_metrics=True), read)
    if name == "gini_score":
        return select(data, 2 * pds.query_roc_auc("y", "p") - 1)
    if name == "average_precision_score":
        return select(data, pds.query_binary_metrics("y", "p"), itemgetter("avg_precision"))
    if name == "roc_auc_score ovr":
        return select(data, pds.query_multi_roc_auc("y", "p", data.spec.classes, "macro"))
    if name in ("dcg_score", "ndcg_score"):
        return mean_over_queries(data, getattr(pds, f"query_{name}")("y", "p", ignore_ties=True))
    if name == "roc_curve every point":
        frame, points = data.frame, pds.query_tpr_fpr("y", "p").struct.unnest()
        return lambda: [c.to_numpy()[::-1] for c in frame.select(points)["fpr", "tpr", "threshold"]]
    return None


# polarbearings has scikit-learn's name for a metric unless it is listed here.
POLARBEARINGS = {
    "roc_auc_score": "roc_auc",
    "average_precision_score": "average_precision",
    "gini_score": "gini_coefficient",
    "brier_score_loss": "brier_score",
    "accuracy_score": "accuracy",
    "balanced_accuracy_score": "balanced_accuracy",
    "precision_score": "precision",
    "recall_score": "recall",
    "cohen_kappa_score": "cohens_kappa",
    "confusion_counts": "confusion_matrix",
    "mean_absolute_error": "mae",
    "mean_squared_error": "mse",
    "root_mean_squared_error": "rmse",
    "mean_absolute_percentage_error": "mape",
}


def polarbearings_curve(name, frame):
    def curve(function, *columns, step=1, finish=lambda *arrays: arrays, **options):
        plan = function(frame, "y", "p", **options).select(columns)
        return on_each_engine(lambda: plan, lambda f: finish(*(c.to_numpy()[::step] for c in f)))

    def without_infinity(precision, recall, thresholds):
        return precision, recall, thresholds[:-1]

    if name == "precision_recall_curve":
        columns = ("precision", "recall", "threshold")
        return curve(pb.pr_curve, *columns, step=-1, finish=without_infinity)
    if name == "roc_curve every point":
        return curve(pb.roc_curve, "fpr", "tpr", "threshold")
    if name == "det_curve":
        return curve(pb.det_curve, "fpr", "fnr", "threshold", step=-1)
    if name == "confusion_matrix_at_thresholds":
        return curve(pb.confusion_curve, *THRESHOLD_COUNTS, "threshold", endpoints=False)
    if name == "calibration_curve":
        return curve(pb.calibration_curve, "prob_true", "prob_pred")
    return None  # it cannot drop a ROC curve's collinear points


def mean_over_groups(frame, auc):
    """Group AUC from an expression that is null or NaN where a group has one class."""
    groups = frame.lazy().group_by("x").agg(auc=auc, rows=pl.len())
    defined = groups.filter(pl.col("auc").is_finite())
    plan = defined.select(pl.col("auc").dot("rows") / pl.col("rows").sum())
    return on_each_engine(lambda: plan)


def bind_polarbearings(case, data):
    name = case.name
    if "_curve" in name or name == "confusion_matrix_at_thresholds":
        return polarbearings_curve(name, data.frame)
    if name == "group_auc_score":
        return mean_over_groups(data.frame, pb.roc_auc("y", "p"))
    function = getattr(pb, POLARBEARINGS.get(name, name), None)
    if function is None or (data.spec.weighted and name == "median_absolute_error"):
        return None
    expression = function(
        "y", "p", **case.options, **({"weight": "x"} if data.spec.weighted else {})
    )
    if data.spec.kind == "relevance":
        return mean_over_queries(data, expression)
    if name in ("confusion_counts", "confusion_matrix"):
        return select(data, expression, CONFUSION_FIELDS[name])
    return select(data, expression)


BINDERS = {
    SKLEARN: bind_sklearn,
    SCIPY: bind_scipy,
    "scors": bind_scors,
    "rapidstats": bind_rapidstats,
    "polars-ds": bind_polars_ds,
    "polarbearings": bind_polarbearings,
}
