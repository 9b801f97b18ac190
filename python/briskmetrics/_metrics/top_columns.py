"""From a matrix of scores to each row's ranked list."""

import numpy as np

from .. import _core
from .._errors import InputError, check_table_size, require
from .._inputs.forms import Coded, Numbers, Ragged
from .._inputs.items import item_lists
from .._inputs.numbers import explain, matrix_or_vector, unequal_lengths
from .._inputs.store import exactly_ordered
from .._options import check_integer
from .._types import Array, Data


def _excluded(exclude: Data, scores: Numbers) -> tuple[Numbers, Array]:
    """The columns to leave out, and the bounds of each row's."""
    lists, width = item_lists(exclude, "exclude", ordered=False), scores.shape[1]
    if len(lists) != len(scores):
        raise unequal_lengths({"scores": scores, "exclude": lists})
    if not isinstance(lists, Ragged):
        lists = Ragged.of_matrix(lists)
    require(
        lists.width in (None, width),
        f"exclude has {lists.width} columns, but scores has {width}.",
    )
    if lists.width is None and len(lists.items):
        columns = np.asarray(lists.items)
        is_coded = isinstance(lists.items, Coded)
        is_bad = np.ones(1, bool) if is_coded else (columns < 0) | (columns >= width)
        if is_bad.any():
            at = int(is_bad.argmax())
            problem = f"Input exclude contains {columns[at:].item(0)!r:.40}, which is no column,"
            raise InputError(problem, "exclude", lists.row_of(at))
    return lists.items, lists.bounds


def top_k(scores: Data, k: int, *, exclude: Data | None = None) -> Array:
    """Each row's `k` best columns, best first, as the metrics of lists take them.

    Args:
        scores: A matrix with a row for each user or query, and a column for each item. A score of
            minus infinity excludes its item.
        k: How many columns to give for each row.
        exclude: The items to leave out, such as those that a user has seen: a sparse matrix of the
            same shape, or a list of columns for each row.

    Returns:
        A matrix of `k` column numbers for each row. Among equal scores the lower column comes
        first. A row with fewer than `k` candidates is filled up with -1, which is no column and
        so no hit.

    Raises:
        ValueError: For a NaN that is not excluded, a bad `k`, or shapes that do not match.

    Examples:
        >>> top_k([[0.1, 0.9, 0.5], [0.7, 0.2, 0.4]], 2, exclude=[[], [0, 2]])
        array([[ 1,  2],
               [ 1, -1]])
    """
    k, matrix = check_integer("k", k, 1), matrix_or_vector(scores, "scores")
    require(
        matrix.ndim == 2,
        f"scores must be a matrix with a row for each user, but has shape {matrix.shape}.",
    )
    check_table_size(max(len(matrix), 1), k)
    excluded = None if exclude is None else _excluded(exclude, matrix)
    try:
        return _core.top_columns(exactly_ordered(matrix), k, excluded).reshape(-1, k)
    except _core.Fault as fault:
        raise explain(fault, ("exclude", "scores"), None, matrix, None) from None
