"""One list of items per query, as integer ids that both sides share."""

from collections.abc import Iterable, Mapping, Set, Sized
from typing import Any, cast

import numpy as np

from .. import _core
from .._errors import InputError
from .._options import bad_option
from .._types import Array, Data, Label
from .forms import (
    NUMERIC_DTYPES,
    Chunked,
    Coded,
    Numbers,
    Ragged,
    bounds_of,
    chunks_of,
    ragged_from,
)
from .labels import factorize, first_fraction
from .loading import load, unwrap
from .numbers import check_values, vector
from .scalars import is_missing, kind_of

_ID_DTYPES = frozenset(dtype for dtype in NUMERIC_DTYPES if dtype.kind == "i")
_SCORES_BY_ITEM = (
    "Input {} contains a dict where a ranked list belongs (for scores by document, use "
    "evaluate_run)"
)


def item_lists(given: object, name: str, *, ordered: bool) -> Numbers | Ragged:
    """A matrix of integers, or lists of integers or of `Coded` items, perhaps with grades."""
    if type(given) is np.ndarray and _are_plain_ids(given):
        return given
    if isinstance(given, Mapping):
        raise _dict_error(name)
    data = unwrap(given, name)
    if type(data) in (np.ndarray, Chunked) and data.ndim == 2:
        if _are_flags(data) and data.shape[1] > 1 + ordered and len(data) * data.shape[1] > 2:
            raise _indicator_error(name, ordered)
        if data.dtype.kind == "i" and data.dtype in NUMERIC_DTYPES and data.shape[1]:
            return data
        data = Ragged.of_matrix(data)
    elif type(data) is not Ragged:
        if type(data) is np.ndarray and not data.ndim:
            raise bad_option(name, "one list of items for each query", data)
        data = _from_rows(data if type(data) is list else np.asarray(data).tolist(), name, ordered)
    elif data.width is not None and ordered:
        raise TypeError(f"{name} must be in ranked order, which a sparse matrix does not have.")

    def ids() -> Numbers | Coded:
        items = load(data.items, name)
        if data.width is None and data.grades is None and _are_flags(items):
            # A few short lists may well hold nothing but the ids 0 and 1.
            lengths = np.diff(data.bounds)
            if items.dtype == bool or (len(items) > 8 and lengths.min() == lengths.max() > 2):
                raise _indicator_error(name, ordered)
        return _ids(items, name)

    lists = ragged_from(ids, data.bounds)
    return Ragged(lists.items, data.bounds, data.width, data.grades)


def _are_plain_ids(matrix: Array) -> bool:
    """A quick test, which most matrices of ids pass."""
    is_fit = matrix.ndim == 2 and matrix.size and matrix.dtype in _ID_DTYPES
    return bool(is_fit) and not (0 <= matrix.item(0) <= 1 and 0 <= matrix.item(-1) <= 1)


def _dict_error(name: str) -> ValueError:
    return ValueError(
        f"{name} is a dict. y_true and y_pred must both be dicts by query, or both have a row for "
        "each query."
    )


def by_query(truth: Mapping[object, object], ranked: object) -> tuple[list[object], list[object]]:
    """The rows of the queries that are judged. One that has no list gets an empty one."""
    if not isinstance(ranked, Mapping):
        raise _dict_error("y_true")
    if truth and ranked and truth.keys().isdisjoint(ranked):
        raise ValueError(
            f"y_true and y_pred share no query: one has {next(iter(truth))!r:.40}, and the other "
            f"{next(iter(ranked))!r:.40}."
        )
    return list(truth.values()), [ranked.get(query, ()) for query in truth]


def weights_by_query(truth: Mapping[object, object], weights: Data) -> Data:
    """In the order of the queries, if they are a dict too."""
    if not isinstance(weights, Mapping):
        return weights
    known = cast("Mapping[object, object]", weights)
    for query in truth.keys() - known.keys():
        raise ValueError(f"sample_weight has no weight for the query {query!r:.40}.")
    return [known[query] for query in truth]


def _are_flags(values: Numbers | Coded) -> bool:
    if isinstance(values, Coded):
        return False
    chunks = chunks_of(values)
    first = chunks[0]
    # The ends settle most cases.
    if not first.size or first.dtype.kind not in "biuf" or {first.item(0), first.item(-1)} - {0, 1}:
        return False
    return all(((chunk == 0) | (chunk == 1)).all() for chunk in chunks)


def _indicator_error(name: str, ordered: bool) -> ValueError:
    marks = "each row's columns in ranked order" if ordered else f"scipy.sparse.csr_array({name})"
    return ValueError(
        f"{name} holds only 0 and 1, which may mark columns or be the items 0 and 1. For columns, "
        f"pass {marks}. For items, pass lists without repeats."
    )


def _ids(items: Numbers | Coded, name: str) -> Numbers | Coded:
    if items.ndim != 1:
        raise InputError(f"Input {name} contains a list where an item belongs", name, 0)
    if isinstance(items, Coded) or items.dtype.kind in "bi":
        return items
    check_values(items, name)
    if (row := first_fraction(items)) is not None:
        raise InputError(f"Input {name} contains {items[row]}, which is no item id,", name, row)
    if items.dtype.kind == "u" and (
        items.dtype.itemsize < 8 or not len(items) or np.max(items) < 2**63
    ):
        return items
    return _coded(items, name)


def _coded(items: Numbers | Coded, name: str) -> Coded:
    if isinstance(items, Coded):
        return items
    codes, names = factorize(items, name)
    return Coded(codes, names.tolist())


def _from_rows(rows: list[Any], name: str, ordered: bool) -> Ragged:
    flat = _core.flatten_lists(rows, ordered)
    if flat is not None:
        ids, bounds, names = flat
        return Ragged(Coded(ids, names) if names else ids, bounds)
    if all(type(row) is np.ndarray and row.ndim == 1 and row.dtype.kind == "i" for row in rows):
        return Ragged(np.concatenate(rows), bounds_of([len(row) for row in rows]))
    items: list[object] = []
    lengths = []
    for index, row in enumerate(rows):
        if isinstance(row, Mapping):
            if ordered:
                raise InputError(_SCORES_BY_ITEM.format(name), name, index)
            return _graded(rows, name)
        if isinstance(row, str | bytes) or not isinstance(row, Iterable):
            found = (
                "a missing value"
                if is_missing(row)
                else f"the bare {type(row).__name__} {row!r:.40}"
            )
            raise InputError(
                f"Input {name} contains {found} where a list of items belongs", name, index
            )
        if ordered and isinstance(row, Set):
            raise InputError(
                f"Input {name} contains a set, which has no ranked order,", name, index
            )
        before = len(items)
        items.extend(row.tolist() if hasattr(row, "tolist") else row)
        lengths.append(len(items) - before)
    return Ragged(items, bounds_of(lengths))


def _graded(rows: list[Any], name: str) -> Ragged:
    """From rows of `{item: grade}`. Beside those, a list without items will do too."""
    if (split := _core.split_dicts(rows)) is None:
        for index, row in enumerate(rows):
            if not isinstance(row, Mapping) and (not isinstance(row, Sized) or len(row)):
                problem = f"Input {name} contains {{item: grade}} for some queries, but not"
                raise InputError(problem, name, index)
        return _graded(list(map(dict, rows)), name)
    items, grades, bounds = split
    return Ragged(items, bounds, grades=ragged_from(lambda: vector(grades, name), bounds).items)


def shared_ids(truth: Any, ranked: Any) -> list[tuple[Any, Any]]:
    """Both sides as the kernel takes them: ids, and bounds unless the ids are a matrix."""
    if type(truth) is type(ranked) is np.ndarray:
        return [(truth, None), (ranked, None)]
    sides = [
        (side.items, side.bounds) if type(side) is Ragged else (side, None)
        for side in (truth, ranked)
    ]
    if not any(type(items) is Coded for items, _ in sides):
        return sides
    dictionary: dict[Label, int] = {}
    kinds = []
    for index, name in enumerate(("y_true", "y_pred")):
        items, bounds = sides[index]
        if bounds is None:
            lists = Ragged.of_matrix(items)
            items, bounds = lists.items, lists.bounds
        if len(items):
            items = _coded(items, name)
            kinds.append(kind_of(items.names[0]).replace("number", "integer"))
            if len(set(kinds)) > 1:
                problem = (
                    f"y_true has {kinds[0]} ids but y_pred has {kinds[1]} ids, so none can match"
                )
                raise InputError(problem, name, Ragged(items, bounds).row_of(0))
            items = items.renamed(dictionary)
        sides[index] = (items.codes if type(items) is Coded else items, bounds)
    return sides
