"""Numeric inputs, their lengths, and the wording of a bad value."""

import math
from collections.abc import Callable, Mapping, Sized
from numbers import Number
from typing import Any

import numpy as np

from .. import _core
from .._errors import InputError
from .._types import Names
from .forms import NUMERIC_DTYPES, Coded, Column, Numbers, Ragged, exact_array, value_at
from .loading import as_floats, load

# Words what is wrong with a finite value, from the argument's name and the value.
type Rule = Callable[[str, float], str] | None

_ndarray = np.ndarray
# Below this total, weighted terms lose digits. The kernels refuse a weight above its inverse.
LEAST_WEIGHT = 1e-250
_RESCALE = "Multiply all weights by one factor that brings them nearer to 1"


def numbers(data: object, name: str) -> Numbers:
    """A vector or a matrix of numbers. A matrix of one column becomes a vector."""
    if type(data) is _ndarray and data.ndim == 1 and data.dtype in NUMERIC_DTYPES:
        return data
    values = load(data, name)
    if type(values) is _ndarray and values.ndim == 1 and values.dtype in NUMERIC_DTYPES:
        return values
    values = _numeric(values, name)
    return values[:, 0] if values.shape[1:] == (1,) else values


def matrix_or_vector(data: object, name: str) -> Numbers:
    return _numeric(load(data, name), name)


def _numeric(values: Column, name: str) -> Numbers:
    if isinstance(values, Ragged):
        raise TypeError(f"Sparse data was passed for {name}, but dense data is required.")
    if type(values) is Coded and all(isinstance(name, Number) for name in values.names):
        names, codes = exact_array(values.names), np.asarray(values.codes)
        values = as_floats(names[codes], name) if names.dtype == object else names[codes]
    if isinstance(values, Coded) or values.dtype not in NUMERIC_DTYPES:
        first = np.asarray(values).flat[0]
        raise InputError(
            f"Input {name} must be numeric, but could not convert {str(first)!r}", name, 0
        )
    if values.ndim > 2:
        raise ValueError(
            f"Found array with dim {values.ndim}, while dim <= 2 is required for {name}."
        )
    if values.shape[1:] == (0,):
        raise ValueError(
            f"Found array with 0 feature(s) (shape={values.shape}) for {name}, while a minimum of "
            "1 is required."
        )
    return values


def vector(data: object, name: str) -> Numbers:
    values = numbers(data, name)
    if values.ndim != 1:
        raise not_a_vector(name, values.shape)
    return values


def not_a_vector(name: str, shape: tuple[int, ...]) -> ValueError:
    return ValueError(f"For {name}, y should be a 1d array, got an array of shape {shape} instead.")


def sample_weights(data: object) -> Numbers:
    weights = numbers(data, "sample_weight")
    if weights.ndim != 1:
        raise ValueError(
            "Sample weights must be 1D array or scalar, but sample_weight has shape "
            f"{weights.shape}."
        )
    return weights


def weightless(weights: Numbers, total: float = 0.0) -> ValueError:
    """The error for weights whose total is zero, or below `LEAST_WEIGHT`."""
    if total:
        return ValueError(f"The total of sample_weight, {total:.3g}, is too small. {_RESCALE}.")
    if np.asarray(weights).any():
        return ValueError("The values of sample_weight sum to zero, so no mean is defined.")
    return ValueError(
        "Sample weights must contain at least one non-zero number. See sample_weight."
    )


def check_rows(names: Names, truth: Sized, other: Sized, weights: Sized | None) -> None:
    rows = len(truth)
    if len(other) != rows or (weights is not None and len(weights) != rows):
        inputs = {names[0]: truth, names[1]: other, "sample_weight": weights}
        # scikit-learn's message lists probabilities first.
        raise unequal_lengths({names[1]: other, **inputs} if names[1] == "y_proba" else inputs)
    if not rows:
        raise ValueError(
            "Found empty input array (e.g., `y_true` or `y_pred`) while a minimum of 1 sample is "
            f"required. {names[0]} and {names[1]} have 0 sample(s)."
        )


def are_ready(truth: object, other: object, weights: Numbers | None) -> bool:
    """Whether these are the usual vectors, which loading and `check_rows` would let pass.

    Asking once takes a tenth less of a small call than those steps do.
    """
    return (
        type(truth) is _ndarray
        and type(other) is _ndarray
        and truth.ndim == 1 == other.ndim
        and 0 < len(truth) == len(other)
        and truth.dtype in NUMERIC_DTYPES
        and other.dtype in NUMERIC_DTYPES
        and (weights is None or len(weights) == len(truth))
    )


def unequal_lengths(inputs: Mapping[str, Sized | None]) -> ValueError:
    lengths = {name: len(values) for name, values in inputs.items() if values is not None}
    shortest = min(lengths, key=lengths.__getitem__)
    return ValueError(
        f"Found input variables with inconsistent numbers of samples: {list(lengths.values())} "
        f"for {', '.join(lengths)}. {shortest} has no row {lengths[shortest]}."
    )


def bad_value(values: Numbers, name: str, row: int, column: int, rule: Rule = None) -> InputError:
    value = value_at(values, row, column)
    if math.isnan(value):
        problem = f"Input {name} contains NaN"
    elif math.isinf(value):
        problem = f"Input {name} contains infinity or a value too large for {values.dtype!r}"
    else:
        problem = rule(name, value) if rule else f"Input {name} contains the invalid value {value}"
    return InputError(problem, name, row, column if values.ndim == 2 else None)


def explain(
    fault: _core.Fault, names: Names, truth: Any, other: Any, weights: Any, rule: Rule = None
) -> ValueError:
    """The error for a kernel's fault."""
    _, argument, row, column = fault.args
    if argument == 0 and rule and not math.isfinite(value_at(other, row, column)):
        # In one row, a value that is no number at all is the plainer fault.
        argument = int(math.isfinite(value_at(truth, row, column)))
    if argument == 2:
        rule = f"The weight {{1:.3g}} is too large. {_RESCALE}".format
    name = (*names, "sample_weight")[argument]
    return bad_value((truth, other, weights)[argument], name, row, column, rule)


_DOMAIN_RULES = {
    "finite": None,
    "logit": None,
    "non_negative": "Input {} contains the negative value {}".format,
    "probability": "Input {} contains {}, which is outside [0, 1],".format,
}


def check_values(values: Numbers, name: str, domain: str = "finite") -> None:
    """For values that no kernel is about to read."""
    try:
        _core.check_values(values, domain)
    except _core.Fault as fault:
        raise explain(fault, (name, name), values, values, None, _DOMAIN_RULES[domain]) from None
