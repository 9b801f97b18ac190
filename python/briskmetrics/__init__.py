"""Fast, exact evaluation metrics for machine learning: a drop-in for `sklearn.metrics`."""

import importlib as _importlib
import sys as _sys
import typing as _typing

from . import _core, _migration, textbook
from ._errors import InputError, InvalidParameterError, TooLargeError, UndefinedMetricWarning
from ._metrics import *
from ._metrics.confusion import ConfusionCounts
from ._metrics.thresholds import BestThreshold
from ._metrics.top_columns import top_k
from ._threads import get_num_threads, set_num_threads, simd_level

# fmt: off
__all__ = [
    "BestThreshold", "Comparison", "ConfusionCounts", "Evaluator", "InputError", "Interval",
    "InvalidParameterError", "Metric", "Report", "Submission", "TooLargeError",
    "UndefinedMetricWarning", "Verdict", "accuracy_score", "adjusted_mutual_info_score",
    "adjusted_rand_score", "auc", "average_precision_score", "balanced_accuracy_score",
    "best_threshold", "bpref", "brier_score_loss", "calibration_curve", "calibration_ratio",
    "calinski_harabasz_score", "class_likelihood_ratios", "classification_report",
    "cohen_kappa_score", "compare", "completeness_score", "confidence_interval", "confusion_counts",
    "confusion_matrix", "confusion_matrix_at_thresholds", "contingency_matrix", "coverage_error",
    "d2_absolute_error_score", "d2_brier_score", "d2_log_loss_score", "d2_pinball_score",
    "d2_tweedie_score", "davies_bouldin_score", "dcg_score", "default_metrics", "det_curve", "dice",
    "evaluate", "evaluate_run", "expected_calibration_error", "explained_variance_score",
    "f1_score", "fbeta_score", "fnr", "fowlkes_mallows_score", "fpr", "get_num_threads",
    "get_scorer", "get_scorer_names", "gini_score", "group_auc_score", "hamming_loss", "hinge_loss",
    "hit_rate_at_k", "homogeneity_completeness_v_measure", "homogeneity_score", "iou",
    "jaccard_score", "kendall", "ks_score", "label_ranking_average_precision_score",
    "label_ranking_loss", "log_loss", "matthews_corrcoef", "max_error", "mean_absolute_error",
    "mean_absolute_percentage_error", "mean_average_precision_at_k", "mean_gamma_deviance",
    "mean_percentage_error", "mean_pinball_loss", "mean_poisson_deviance", "mean_score",
    "mean_squared_error", "mean_squared_log_error", "mean_tweedie_deviance",
    "median_absolute_error", "metric", "metric_at_thresholds", "miou",
    "multilabel_confusion_matrix", "multilabel_log_loss", "mutual_info_score", "ndcg_at_k",
    "ndcg_score", "normalized_entropy", "normalized_mutual_info_score", "npv",
    "pair_confusion_matrix", "patch_sklearn", "pearson", "positive_rate", "ppv", "precision_at_k",
    "precision_at_recall", "precision_recall_curve", "precision_recall_fscore_support",
    "precision_score", "quadratic_weighted_kappa", "quantiles", "qwk_thresholds", "r2_score",
    "r_precision", "rand_score", "recall_at_k", "recall_score", "reciprocal_rank_at_k",
    "roc_auc_score", "roc_curve", "root_mean_squared_error", "root_mean_squared_log_error",
    "sensitivity", "sensitivity_at_specificity", "set_num_threads", "silhouette_samples",
    "silhouette_score", "simd_level", "smape", "spearman", "specificity", "textbook", "top_k",
    "top_k_accuracy_score", "unpatch_sklearn", "v_measure_score", "wape", "zero_one_loss",
]
__version__ = _core.VERSION

# What type checkers see. At run time these names load on first use, which keeps the import quick.
if _typing.TYPE_CHECKING:
    from . import boosting as boosting
    from . import cluster as cluster
    from . import pairwise as pairwise
    from ._engine.slices import quantiles
    from ._evaluate.evaluate import default_metrics, evaluate
    from ._evaluate.evaluator import Evaluator
    from ._evaluate.runs import evaluate_run
    from ._evaluate.submission import Submission
    from ._intervals.intervals import Comparison, Interval, compare, confidence_interval
    from ._metrics.metric import Metric, metric
    from ._report.comparisons import Verdict
    from ._report.report import Report
    from ._sklearn.forwarding import *
    from ._sklearn.patching import patch_sklearn, unpatch_sklearn
    from ._sklearn.scorers import get_scorer, get_scorer_names
else:
    _LAZY = {
        "._evaluate.evaluator": "Evaluator",
        "._engine.slices": "quantiles",
        "._evaluate.evaluate": "default_metrics evaluate",
        "._evaluate.runs": "evaluate_run",
        "._evaluate.submission": "Submission",
        "._intervals.intervals": "Comparison Interval compare confidence_interval",
        "._metrics.metric": "Metric metric",
        "._report.comparisons": "Verdict",
        "._report.report": "Report",
        "._sklearn.patching": "patch_sklearn unpatch_sklearn",
        "._sklearn.scorers": "get_scorer get_scorer_names",
    }
    _MODULE_OF = {name: module for module, names in _LAZY.items() for name in names.split()}

    def __getattr__(name):
        if name in ("boosting", "cluster", "pairwise"):
            return _importlib.import_module(f".{name}", __name__)
        if name in _MODULE_OF:
            found = getattr(_importlib.import_module(_MODULE_OF[name], __name__), name)
        else:
            found = _importlib.import_module("._sklearn.forwarding", __name__).forwarded(name)
        globals()[name] = found
        return found

    def __dir__():
        return sorted({*globals(), *__all__})
# fmt: on

for _name in globals().keys() & {*__all__} - {"textbook"}:
    globals()[_name].__module__ = __name__
_sys.meta_path.append(_migration.OldModules())
