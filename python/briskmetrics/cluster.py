"""Scores of clusterings, under the names of `sklearn.metrics.cluster`."""

import typing as _typing

from ._metrics import (
    adjusted_mutual_info_score,
    adjusted_rand_score,
    calinski_harabasz_score,
    completeness_score,
    contingency_matrix,
    davies_bouldin_score,
    fowlkes_mallows_score,
    homogeneity_completeness_v_measure,
    homogeneity_score,
    mutual_info_score,
    normalized_mutual_info_score,
    pair_confusion_matrix,
    rand_score,
    silhouette_samples,
    silhouette_score,
    v_measure_score,
)
from ._metrics.cluster_information import expected_mutual_information
from ._sklearn.forwarding import forwarded as _forwarded

__all__ = [
    "adjusted_mutual_info_score", "adjusted_rand_score", "calinski_harabasz_score",
    "completeness_score", "contingency_matrix", "davies_bouldin_score",
    "expected_mutual_information", "fowlkes_mallows_score", "homogeneity_completeness_v_measure",
    "homogeneity_score", "mutual_info_score", "normalized_mutual_info_score",
    "pair_confusion_matrix", "rand_score", "silhouette_samples", "silhouette_score",
    "v_measure_score",
]  # fmt: skip
expected_mutual_information.__module__ = __name__

if _typing.TYPE_CHECKING:
    from sklearn.metrics.cluster import consensus_score as consensus_score
else:

    def __getattr__(name):
        if name != "consensus_score":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return _forwarded(name)
