"""Fast, exact evaluation metrics for machine learning: a drop-in for `sklearn.metrics`."""

import importlib
from typing import TYPE_CHECKING, Any

from . import _core, _metrics, textbook
from ._errors import InputError, InvalidParameterError, TooLargeError, UndefinedMetricWarning
from ._metrics import *
from ._metrics.confusion import ConfusionCounts
from ._metrics.thresholds import BestThreshold
from ._threads import get_num_threads, set_num_threads, simd_level

if TYPE_CHECKING:
    from . import boosting as boosting
    from ._engine.evaluator import Evaluator
    from ._evaluate.evaluate import evaluate
    from ._intervals.intervals import Comparison, Interval, compare, confidence_interval
    from ._metrics.registry import Metric, metric
    from ._report.report import Report
    from ._sklearn.scorers import get_scorer, get_scorer_names

__version__ = _core.VERSION

__all__ = [
    "BestThreshold", "Comparison", "ConfusionCounts", "Evaluator", "InputError", "Interval",
    "InvalidParameterError", "Metric", "Report", "TooLargeError", "UndefinedMetricWarning",
    "compare", "confidence_interval", "evaluate", "get_num_threads", "get_scorer",
    "get_scorer_names", "metric", "set_num_threads", "simd_level", "textbook",
]  # fmt: skip
__all__ += _metrics.__all__

# Loaded on first use, which keeps the import quick.
_LAZY = {
    "._metrics.registry": "Metric metric",
    "._engine.evaluator": "Evaluator",
    "._report.report": "Report",
    "._intervals.intervals": "Comparison Interval compare confidence_interval",
    "._sklearn.scorers": "get_scorer get_scorer_names",
    "._evaluate.evaluate": "evaluate",
    "sklearn.metrics": """
        ConfusionMatrixDisplay DetCurveDisplay DistanceMetric PrecisionRecallDisplay
        PredictionErrorDisplay RocCurveDisplay adjusted_mutual_info_score adjusted_rand_score
        calinski_harabasz_score check_scoring cluster completeness_score consensus_score
        davies_bouldin_score euclidean_distances fowlkes_mallows_score
        homogeneity_completeness_v_measure homogeneity_score make_scorer mutual_info_score
        nan_euclidean_distances normalized_mutual_info_score pair_confusion_matrix pairwise
        pairwise_distances pairwise_distances_argmin pairwise_distances_argmin_min
        pairwise_distances_chunked pairwise_kernels rand_score silhouette_samples silhouette_score
        v_measure_score""",
}
_MODULE_OF = {name: module for module, names in _LAZY.items() for name in names.split()}


def __getattr__(name: str) -> Any:
    if name == "boosting":
        return importlib.import_module(".boosting", __name__)
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        module = importlib.import_module(_MODULE_OF[name], __name__)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"briskmetrics.{name} needs scikit-learn, which is not installed: "
            "pip install scikit-learn",
            name=error.name,
        ) from error
    globals()[name] = getattr(module, name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
