"""The names of `sklearn.metrics` that are not ours. Each is scikit-learn's own object."""

import importlib
from typing import TYPE_CHECKING

# fmt: off
__all__ = [
    "ConfusionMatrixDisplay", "DetCurveDisplay", "DistanceMetric", "PrecisionRecallDisplay",
    "PredictionErrorDisplay", "RocCurveDisplay", "adjusted_mutual_info_score",
    "adjusted_rand_score", "calinski_harabasz_score", "check_scoring", "cluster",
    "completeness_score", "consensus_score", "davies_bouldin_score", "euclidean_distances",
    "fowlkes_mallows_score", "homogeneity_completeness_v_measure", "homogeneity_score",
    "make_scorer", "mutual_info_score", "nan_euclidean_distances", "normalized_mutual_info_score",
    "pair_confusion_matrix", "pairwise", "pairwise_distances", "pairwise_distances_argmin",
    "pairwise_distances_argmin_min", "pairwise_distances_chunked", "pairwise_kernels", "rand_score",
    "silhouette_samples", "silhouette_score", "v_measure_score",
]
if TYPE_CHECKING:
    from sklearn.metrics import (  # noqa: I001
        ConfusionMatrixDisplay, DetCurveDisplay, DistanceMetric, PrecisionRecallDisplay,
        PredictionErrorDisplay, RocCurveDisplay, adjusted_mutual_info_score, adjusted_rand_score,
        calinski_harabasz_score, check_scoring, cluster, completeness_score, consensus_score,
        davies_bouldin_score, euclidean_distances, fowlkes_mallows_score,
        homogeneity_completeness_v_measure, homogeneity_score, make_scorer, mutual_info_score,
        nan_euclidean_distances, normalized_mutual_info_score, pair_confusion_matrix, pairwise,
        pairwise_distances, pairwise_distances_argmin, pairwise_distances_argmin_min,
        pairwise_distances_chunked, pairwise_kernels, rand_score, silhouette_samples,
        silhouette_score, v_measure_score,
    )
# fmt: on


def forwarded(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'briskmetrics' has no attribute {name!r}")
    try:
        return getattr(importlib.import_module("sklearn.metrics"), name)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"briskmetrics.{name} needs scikit-learn, which is not installed: "
            "pip install scikit-learn",
            name=error.name,
        ) from error
