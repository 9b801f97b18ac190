"""Precision at k as some textbooks define it, and its means. These are not Kaggle's AP and MAP.

For those, see `briskmetrics.mean_average_precision_at_k`.
"""

from ._metrics.textbook import apk, mapk, pk

__all__ = ["apk", "mapk", "pk"]
for _function in (apk, mapk, pk):
    _function.__module__ = __name__
