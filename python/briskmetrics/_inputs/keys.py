"""The groups of an evaluation: one array of values for each `by` column, in slot order."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._types import Array, Data
from .forms import Coded, Column
from .labels import factorize, in_order, label_vector
from .loading import load
from .numbers import check_values, not_a_vector
from .placement import Placement

Keys = tuple[Array, ...]


def by_column(data: Data, name: str) -> Column:
    """A `by` column, loaded for `grouped`."""
    return load(data, name)


def group_keys(data: Any, name: str) -> tuple[Array, Array]:
    """Codes in order of first appearance, and the key of each. Any number can be a key."""
    keys = load(data, name)
    keys = keys[:, 0] if keys.shape[1:] == (1,) else keys
    if keys.ndim != 1:
        raise not_a_vector(name, keys.shape)
    if type(keys) is not Coded:
        return factorize(keys, name)
    codes, used = factorize(keys.codes, name)
    return codes, np.fromiter(keys.names, object, len(keys.names))[used]


def _as_numbers(values: Array) -> Array:
    """Python numbers in an array of numbers, unless that would round them."""
    listed = values.tolist()
    numbers = np.array(listed)
    return numbers if numbers.tolist() == listed else values


def column_of(values: Array) -> Array | Coded:
    """Keys in a form that `grouped` reads without rounding any."""
    if values.dtype != object or not isinstance(values[0], int | float):
        return values
    names: dict[Any, int] = {}
    codes = np.array([names.setdefault(value, len(names)) for value in values.tolist()])
    return Coded(codes, list(names))


def grouped(by: Mapping[str, Any]) -> tuple[Array, Keys]:
    """Each row's slot, numbered by first appearance, and each slot's values."""
    slots: Any = None
    keys: Keys = ()
    for name, column in by.items():
        codes, values = group_keys(column, name)
        if values.dtype == object and isinstance(values[0], int | float):
            values = _as_numbers(values)
        if slots is None:
            slots, keys = codes, (values,)
        else:
            slots, cells = factorize(slots.astype(np.int64) * len(values) + codes, name)
            keys = (*(key[cells // len(values)] for key in keys), values[cells % len(values)])
    return slots, keys


def _end_to_end(first: Array, second: Array) -> Array | Coded:
    in_order([*first[:1].tolist(), *second[:1].tolist()])
    # NumPy would round large integers to floats beside floats or integers of the other sign.
    alike = first.dtype.kind == second.dtype.kind
    return column_of(np.concatenate([first, second], dtype=None if alike else object))


def united(names: Sequence[str], first: Keys, second: Keys) -> tuple[Keys, Placement]:
    """The groups of both, with those of `first` in their old slots."""
    slots, keys = grouped(
        {name: _end_to_end(a, b) for name, a, b in zip(names, first, second, strict=True)}
    )
    return keys, Placement(slots[len(first[0]) :], len(keys[0]))


def sorted_slots(keys: Keys) -> Array:
    ranks = [np.unique(key, return_inverse=True)[1] if key.dtype == object else key for key in keys]
    return np.lexsort(ranks[::-1])


def checked_groups(groups: Any) -> Any:
    if groups is None:
        raise ValueError("group_auc needs groups, such as each row's user.")
    groups = label_vector(groups, "groups")
    if type(groups) is not Coded and groups.dtype.kind == "f":
        check_values(groups, "groups")
    return groups
