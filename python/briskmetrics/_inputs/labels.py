"""Class labels and group keys.

Small whole numbers index the kernels' tables as they are. Anything else is `Coded` first.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _core
from .._errors import InputError
from .._types import Array, Label, Names
from .forms import NUMERIC_DTYPES, Chunked, Coded, Column, Numbers, Ragged, chunks_of
from .loading import load
from .numbers import check_values, explain, not_a_vector, numbers
from .scalars import in_order as in_order
from .scalars import is_label as is_label
from .scalars import kind_of

type Labels = Numbers | Coded

_ndarray = np.ndarray


def targets(data: object, name: str) -> Any:
    """A vector of labels, or a matrix that may prove to be a multilabel indicator."""
    if type(data) is _ndarray and data.ndim == 1 and data.dtype in NUMERIC_DTYPES:
        return data
    values = load(data, name)
    if type(values) is Coded:
        # Categories that are numbers obey the rules for numbers.
        if (values.names and type(values.names[0]) is str) or {*map(type, values.names)} == {int}:
            return values
        return numbers(values, name) if any(map(_is_fraction, values.names)) else values
    return values[:, 0] if values.shape[1:] == (1,) else values


def _is_fraction(label: Any) -> bool:
    if isinstance(label, str | int) or kind_of(label) != "number":
        return False
    return not math.isfinite(label) or label != math.floor(label)


def label_vector(data: object, name: str) -> Labels:
    labels = targets(data, name)
    if labels.ndim != 1:
        raise not_a_vector(name, labels.shape)
    return labels


def label_list(data: object, name: str = "labels") -> list[Label]:
    """An option that lists labels."""
    if type(data) is list and all(type(label) in (int, str) for label in data):
        return data
    return label_vector(data, name).tolist()


def first_fraction(values: Column) -> int | None:
    """The first row with a number that is not whole."""
    if isinstance(values, (Coded, Ragged)) or values.dtype.kind != "f" or not len(values):
        return None
    values = np.asarray(values)
    fractional = (values != np.floor(values)).reshape(len(values), -1).any(axis=1)
    return int(fractional.argmax()) if fractional.any() else None


def target_type(values: Column, name: str) -> str:
    """What scikit-learn calls this kind of target. Slow: it serves to word errors."""
    if isinstance(values, Ragged):
        return "multilabel-indicator"
    if values.ndim > 2 or values.shape[1:] == (0,):
        return "unknown"
    if not isinstance(values, Coded) and values.dtype.kind == "f":
        check_values(values, name)
    suffix = "-multioutput" if values.ndim == 2 else ""
    if first_fraction(values) is not None:
        return "continuous" + suffix
    if suffix and not isinstance(values, Coded):
        is_indicator = values.dtype in NUMERIC_DTYPES and np.isin(values, (0, 1)).all()
        return "multilabel-indicator" if is_indicator else "multiclass-multioutput"
    return (
        "binary"
        if len(np.unique(values.codes if isinstance(values, Coded) else values)) <= 2
        else "multiclass"
    )


def refusal(problem: str, *inputs: tuple[Column, str]) -> ValueError:
    """An error about the type of targets, with the row that decided it if there is one."""
    for values, name in inputs:
        if (row := first_fraction(values)) is not None:
            return InputError(problem, name, row)
        if (
            values.ndim == 2
            and isinstance(values, np.ndarray | Chunked)
            and values.dtype in NUMERIC_DTYPES
        ):
            others = np.argwhere(~np.isin(values, (0, 1)))
            if len(others):
                return InputError(problem, name, *others[0].tolist())
    return ValueError(f"{problem}. See {' and '.join(name for _, name in inputs)}.")


def unsupported(values: Column, name: str) -> ValueError:
    return refusal(f"{target_type(values, name)} format is not supported", (values, name))


def factorize(values: Numbers, name: str) -> tuple[Array, Array]:
    """Codes in order of first appearance, and the value of each."""
    if len({chunk.dtype.kind for chunk in chunks_of(values)}) > 1:
        values = np.asarray(values)
    try:
        codes, first_rows = _core.factorize_numbers(values)
    except _core.Fault as fault:
        raise explain(fault, (name, name), values, None, None) from None
    return codes, values[first_rows]


def coded(labels: Labels, name: str) -> Coded:
    """Labels in the form that always works. Refuses numbers that are no labels."""
    if isinstance(labels, Coded):
        return labels
    codes, names = factorize(labels, name)
    if first_fraction(names) is not None or not np.isfinite(names).all():
        raise unsupported(labels, name)
    return Coded(codes, names.tolist())


def shown(labels: Sequence[Label]) -> str:
    """Labels as NumPy prints them, which also shortens a long list."""
    return np.array2string(np.array(labels), threshold=40)


def distinct(labels: Labels, name: str) -> list[Label]:
    """The labels that occur, in order."""
    if not isinstance(labels, Coded):
        try:
            return typed(_core.label_totals(labels, None, None, None)[0], labels.dtype)
        except _core.Fault:
            return sorted(coded(labels, name).names)
    used = _core.label_totals(labels.codes, len(labels.names), None, None)[0]
    return in_order([labels.names[code] for code in used])


def typed(labels: list[int], dtype: np.dtype) -> list[Any]:
    """Labels from a kernel, as the type that the user gave."""
    kind = dtype.kind
    return (
        labels if kind == "i" or kind == "u" else list(map(float if kind == "f" else bool, labels))
    )


def positions(labels: Labels, classes: Sequence[Label], name: str) -> Numbers:
    """Each label's place in `classes`. Labels that are not there get later places."""
    return coded(labels, name).renamed({label: place for place, label in enumerate(classes)})


def indicator_lists(values: Column) -> tuple[Any, Any]:
    """An indicator matrix as the kernels take it."""
    return (values.items, values.bounds) if type(values) is Ragged else (values, None)


def check_same_targets(names: Names, truth: Column, prediction: Column) -> None:
    """Raises unless both are class labels or both are indicator matrices. Slow."""
    inputs = (truth, names[0]), (prediction, names[1])
    kinds = [target_type(*pair) for pair in inputs]
    if set(kinds) <= {"binary", "multiclass"}:
        return
    if kinds[0] != kinds[1]:
        raise refusal(
            f"Classification metrics can't handle a mix of {kinds[0]} and {kinds[1]} targets",
            *inputs,
        )
    if kinds[0] != "multilabel-indicator":
        raise refusal(f"{kinds[0]} is not supported", *inputs)
    if truth.shape != prediction.shape:
        raise ValueError(
            "Multi-label binary indicator input with different numbers of labels: "
            f"{names[0]} has {truth.shape[1]} and {names[1]} has {prediction.shape[1]}."
        )
