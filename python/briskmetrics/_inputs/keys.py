"""The groups of an evaluation: one array of values for each `by` column, in slot order.

Keys are never rounded. An array of them holds numbers where NumPy can, and else Python values,
among which None stands for the rows whose key is missing.
"""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._errors import InputError
from .._types import Array, Data, Label
from .forms import Coded, Ragged, exact_array, refuse_missing
from .labels import Labels, factorize
from .libraries import adapted, plain
from .loading import load
from .numbers import check_values, not_a_vector
from .placement import Placement
from .scalars import Compound, check_one_kind, example, in_order, is_label, kind_of, restored_label

type Keys = tuple[Array, ...]


def key_column(data: Data, name: str) -> Labels:
    """A column of keys or ids, of which none may be null. Any number can be a key."""
    try:
        keys = load(data, name, exact=True)
    except ValueError:
        if (compound := _compound_keys(data, name)) is None:
            raise
    else:
        if keys.ndim == 1:
            return keys
        compound = _compound_keys(data, name)
    if compound is not None:
        refuse_missing(plain.missing(compound, False), name)
        return compound
    if type(keys) is Ragged or keys.shape[1:] != (1,):
        raise not_a_vector(name, keys.shape)
    return keys[:, 0]


def _compound_keys(data: object, name: str) -> Coded | None:
    """A column of structs or lists, whose null rows are None. None for any other column."""
    adapter, column = adapted(data, name)
    if (nested := adapter.nested(column)) is None or not nested.fields:
        return None
    fields = {f"{name}.{field}": values for field, values in nested.fields.items()}
    if nested.bounds is None:
        codes, keys = grouped(fields)
        names = list(map(Compound, zip(*(key.tolist() for key in keys), strict=True)))
    elif type(data) is list and type(data[0]) is list and np.all(np.diff(nested.bounds) == 1):
        return None  # A matrix of one column.
    else:
        codes, names = _distinct_lists(nested.fields[""], nested.bounds, name)
    if nested.nulls is None or not nested.nulls.any():
        return Coded(codes, names)
    return Coded(np.where(nested.nulls, len(names), codes), [*names, None])


def _distinct_lists(items: Data, bounds: Array, name: str) -> tuple[Array, list[Compound]]:
    """Each list's code, and the list of each code."""
    if not bounds[-1]:
        return np.zeros(len(bounds) - 1, np.int32), [Compound()]
    item_codes, (values,) = grouped({name: items})
    as_bytes = item_codes.astype(np.uint32).view(np.uint8)
    codes, first_rows = _core.factorize_texts(as_bytes, 4 * bounds.astype(np.int64))
    return codes, list(map(Compound, Ragged(values[item_codes], bounds)[first_rows].tolist()))


def by_column(data: Data, name: str) -> Labels:
    """A `by` column, loaded for `grouped`. Its nulls and NaN get the key None."""
    try:
        keys = key_column(data, name)
        if (
            isinstance(keys, Coded)
            or keys.dtype.kind != "f"
            or not np.isnan(np.asarray(keys)).any()
        ):
            return keys
    except InputError:
        pass  # Most columns have no nulls, so they are looked for only now.
    if (compound := _compound_keys(data, name)) is not None:
        return compound
    adapter, column = adapted(data, name)
    if (missing := adapter.missing(column, True)) is None:
        return key_column(data, name)
    rows, codes = np.flatnonzero(~missing), np.zeros(len(missing), np.int32)
    if not len(rows):
        return Coded(codes, [None])
    try:
        present, values = group_keys(adapter.keep(column, ~missing), name)
    except InputError as error:
        raise InputError(error.problem, name, int(rows[error.row])) from None
    codes[missing], codes[rows] = len(values), present
    return Coded(codes, [*values.tolist(), None])


def group_keys(data: Any, name: str) -> tuple[Array, Array]:
    """Codes in order of first appearance, and the key of each."""
    return _factorized(key_column(data, name), name)


def _factorized(keys: Labels, name: str) -> tuple[Array, Array]:
    if not isinstance(keys, Coded):
        return factorize(keys, name)
    codes, used = factorize(keys.codes, name)
    return codes, np.fromiter(keys.names, object, len(keys.names))[used]


def grouped(by: Mapping[str, Data]) -> tuple[Array, Keys]:
    """Each row's slot, numbered by first appearance, and each slot's values."""
    slots = np.empty(0, np.int32)
    keys: Keys = ()
    for name, column in by.items():
        codes, values = _factorized(by_column(column, name), name)
        if values.dtype == object and isinstance(values[0], int | float):
            values = exact_array(values.tolist())
        if not keys:
            slots, keys = codes, (values,)
        else:
            slots, cells = factorize(slots.astype(np.int64) * len(values) + codes, name)
            keys = (*(key[cells // len(values)] for key in keys), values[cells % len(values)])
    return slots, keys


def _joined(parts: Sequence[Array]) -> Array:
    # NumPy would round large integers to floats beside floats or integers of the other sign.
    return np.concatenate(parts, dtype=object if len({p.dtype.kind for p in parts}) > 1 else None)


def end_to_end(tables: Sequence[Keys]) -> Keys:
    return tuple(map(_joined, zip(*tables, strict=True)))


def _brings_a_kind(old: Array, new: Array) -> bool:
    if (cls := type(old.item(0))) is type(new.item(0)) and cls in (int, float, str):
        return False
    return not {*map(kind_of, example(new))} <= {*map(kind_of, example(old))}


def same_kinds(known: Keys, other: Keys) -> bool:
    """Whether `other` brings no kind of value, such as text, that its column has not had."""
    return not any(map(_brings_a_kind, known, other, strict=True))


def united(names: Sequence[str], first: Keys, second: Keys) -> tuple[Keys, Placement]:
    """The groups of both, with those of `first` in their old slots."""
    for old, new in zip(first, second, strict=True):
        if _brings_a_kind(old, new):
            check_one_kind(example(old.tolist()) + example(new.tolist()))
    slots, keys = grouped(dict(zip(names, end_to_end([first, second]), strict=True)))
    return keys, Placement(slots[len(first[0]) :], len(keys[0]))


def _ranks(key: Array) -> Array:
    if key.dtype != object:
        return key
    values = key.tolist()
    distinct = dict.fromkeys(values)
    distinct.pop(None, None)
    ranks = dict(zip([*in_order(distinct), None], itertools.count()))
    return np.fromiter(map(ranks.__getitem__, values), np.intp, len(values))


def sorted_slots(keys: Keys) -> Array:
    """The slots in the order of their keys, with None last."""
    return np.lexsort([_ranks(key) for key in reversed(keys)])


def saved_keys(keys: Keys) -> list[Array | list[Label]]:
    """The keys as part of a state's tree."""
    return [key.tolist() if key.dtype == object else key for key in keys]


def restored_keys(names: Sequence[str], saved: Sequence[object]) -> Keys:
    """The inverse of `saved_keys`. Anything that it cannot have written is a ValueError."""

    def checked(key: object) -> Array:
        key = list(map(restored_label, key)) if isinstance(key, list) else key
        if isinstance(key, list) and all(value is None or is_label(value) for value in key):
            key = np.fromiter(key, object, len(key))
        elif not isinstance(key, np.ndarray) or key.ndim != 1 or np.isnan(key).any():
            raise ValueError("a key is malformed")
        return key

    columns = list(map(checked, saved))
    if len(columns) != len(names) or len(set(map(len, columns))) != 1 or not len(columns[0]):
        raise ValueError("groups are miscounted")
    keys = grouped(dict(zip(names, columns, strict=True)))[1]
    if len(keys[0]) != len(columns[0]):
        raise ValueError("a group is repeated")
    return keys


def checked_groups(groups: Data | None) -> Labels:
    if groups is None:
        raise ValueError("group_auc needs groups, such as each row's user.")
    keys = key_column(groups, "groups")
    if not isinstance(keys, Coded) and keys.dtype.kind == "f":
        check_values(keys, "groups")
    return keys
