"""The names of `sklearn.metrics` that are not ours. Each is scikit-learn's own object."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

# fmt: off
__all__ = [
    "ConfusionMatrixDisplay", "DetCurveDisplay", "DistanceMetric", "PrecisionRecallDisplay",
    "PredictionErrorDisplay", "RocCurveDisplay", "check_scoring", "consensus_score",
    "euclidean_distances", "make_scorer", "nan_euclidean_distances", "pairwise_distances",
    "pairwise_distances_argmin", "pairwise_distances_argmin_min", "pairwise_distances_chunked",
    "pairwise_kernels",
]
if TYPE_CHECKING:
    from sklearn.metrics import (  # noqa: I001
        ConfusionMatrixDisplay, DetCurveDisplay, DistanceMetric, PrecisionRecallDisplay,
        PredictionErrorDisplay, RocCurveDisplay, check_scoring, consensus_score,
        euclidean_distances, make_scorer, nan_euclidean_distances, pairwise_distances,
        pairwise_distances_argmin, pairwise_distances_argmin_min, pairwise_distances_chunked,
        pairwise_kernels,
    )
# fmt: on


def imported(module: str, user: str) -> ModuleType:
    """A module of scikit-learn, which `user` needs."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{user} needs scikit-learn, which is not installed: pip install scikit-learn",
            name=error.name,
        ) from error


def forwarded(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'briskmetrics' has no attribute {name!r}")
    return getattr(imported("sklearn.metrics", f"briskmetrics.{name}"), name)
