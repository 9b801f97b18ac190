"""Checks of the arguments that are not data."""

import math
from numbers import Integral, Real

import numpy as np

from ._errors import InvalidParameterError, compatible, entry_point


def bad_option(name: str, expected: str, value: object) -> InvalidParameterError:
    shown = repr(value)
    shown = shown if len(shown) <= 80 else shown[:77] + "..."
    return compatible(InvalidParameterError)(
        f"The {name!r} parameter of {entry_point()[0]} must be {expected}. Got {shown} instead."
    )


def check_choice(name: str, value: object, choices: tuple[str | None, ...]) -> None:
    if not ((value is None or isinstance(value, str)) and value in choices):
        words = ", ".join(repr(choice) for choice in choices if choice is not None)
        raise bad_option(name, f"a str among {{{words}}}" + " or None" * (None in choices), value)


def check_flag(name: str, value: object) -> None:
    if value is not True and value is not False and not isinstance(value, np.bool_):
        raise bad_option(name, "an instance of 'bool'", value)


def check_label(name: str, value: object, *, optional: bool = True) -> None:
    plain = type(value) is int or (value is None and optional)
    if not (plain or isinstance(value, str | bytes | np.bool_ | Real)):
        raise bad_option(name, "a number, a string or a bool" + " or None" * optional, value)


def check_real(name: str, value: object, low: float, high: float, ends: str = "[]") -> float:
    """`ends` says in interval notation which ends belong to the range."""
    # An int can lie below infinity and still be too large for a float.
    is_huge = type(value) is int and value.bit_length() >= 1024
    if type(value) is float or (isinstance(value, Real) and not is_huge):
        number = float(value)
        above = number >= low if ends[0] == "[" else number > low
        if above and (number <= high if ends[1] == "]" else number < high):
            return number
    raise bad_option(name, f"a float in the range {ends[0]}{low}, {high}{ends[1]}", value)


def check_integer(name: str, value: object, low: int, high: float = math.inf) -> int:
    if (type(value) is int or isinstance(value, Integral)) and low <= int(value) <= high:
        return int(value)
    end = "inf)" if high == math.inf else f"{high}]"
    raise bad_option(name, f"an int in the range [{low}, {end}", value)


def check_cutoff(value: object, low: int = 1) -> float:
    """A `k` as the kernels take it. No list is long enough to tell the largest ones apart."""
    return float(min(check_integer("k", value, low), 10**300))


def is_nan(value: object) -> bool:
    return isinstance(value, float | np.floating) and math.isnan(value)
