"""Rows in query groups, as the metrics of ranked lists take them."""

import numpy as np

from .._inputs.forms import Ragged, bounds_of
from .._metrics import ndcg_score
from .._types import Array


def ranked_lists(grades: Array, scores: Array, sizes: Array) -> tuple[Ragged, Ragged]:
    """Each query's rows with a grade above zero, and all its rows from the best score down."""
    bounds, relevant = bounds_of(sizes), grades > 0
    # Among tied scores the higher grades come last, so that the order of rows earns nothing.
    ranked = np.lexsort((grades, -scores, np.arange(len(sizes)).repeat(sizes)))
    return Ragged(np.flatnonzero(relevant), bounds_of(relevant)[bounds]), Ragged(ranked, bounds)


def graded_ndcg(gains: Array, sizes: Array, weights: Array, k: int) -> float:
    """The weighted mean of the queries' NDCG, from their gains in ranked order."""
    # `ndcg_score` takes a matrix. One for each power of two keeps the padding below the data.
    widths = 2 ** np.ceil(np.log2(np.maximum(sizes, 2))).astype(np.int64)
    total = 0.0
    for width in np.unique(widths[weights != 0]):
        chosen, places = widths == width, np.arange(width)
        matrix = np.zeros((chosen.sum(), width))
        matrix[places < sizes[chosen, None]] = gains[chosen.repeat(sizes)]
        scores = np.broadcast_to(-places, matrix.shape)
        mean = ndcg_score(matrix, scores, k=k, sample_weight=weights[chosen])
        total += mean * weights[chosen].sum()
    return float(total / weights.sum())
