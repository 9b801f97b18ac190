"""The few operations that differ between floats and arrays, so that formulas need not."""

import math

import numpy as np

from .._errors import warn
from .._types import Value


def ratio(top: Value, bottom: Value, fill: Value = math.nan) -> Value:
    """`top / bottom`, or `fill` where `bottom` is zero."""
    if isinstance(bottom, float):
        return top / bottom if bottom else fill
    if np.count_nonzero(bottom) == bottom.size:
        return top / bottom
    empty = bottom == 0
    return np.where(empty, fill, top / np.where(empty, 1.0, bottom))


def remainder(whole: Value, part: Value) -> Value:
    """`whole - part`, or zero if these are the same weights, summed in another order."""
    rest = whole - part
    return choose(abs(rest) > 1e-15 * abs(whole), rest, 0.0)


def near_one(total: Value, *parts: Value) -> tuple[Value, ...]:
    """Weights scaled exactly, by about 1 / `total`, lest their products overflow or vanish."""
    if isinstance(total, float) and 1e-50 < total < 1e50:
        return parts
    scale = np.ldexp(1.0, -np.frexp(total)[1].clip(-1000, 1000))
    return tuple(part * scale for part in parts)


def choose(condition: Value, if_true: Value, if_false: Value) -> Value:
    if isinstance(condition, np.ndarray):
        return np.where(condition, if_true, if_false)
    return if_true if condition else if_false


def root(value: Value) -> Value:
    """The square root, or NaN where negative weights made the value negative."""
    if isinstance(value, float):
        return math.sqrt(value) if value >= 0 else math.nan
    return np.sqrt(value)


def anywhere(condition: Value) -> bool:
    return bool(np.count_nonzero(condition) if isinstance(condition, np.ndarray) else condition)


def plain(value: Value) -> Value:
    """A Python float, unless the value has an axis."""
    return value if type(value) is np.ndarray and value.ndim else float(value)


def as_integers(counts: Value) -> Value:
    """Whole numbers as int64, unless they are so large that float sums may have rounded them."""
    return counts if anywhere(abs(counts) > 2**53) else counts.astype(np.int64)


def against(values: Value, table: Value) -> Value:
    """One value for each entry of a table's first axis, shaped to broadcast against it."""
    return np.asarray(values).reshape(-1, *[1] * (table.ndim - 1))


def weighted_mean(values: Value, weights: Value) -> Value:
    """Over the first axis. An entry without weight plays no part, even if it is NaN."""
    kept = np.where(weights != 0, values, 0.0)
    return ratio(np.add.reduce(kept * weights), np.add.reduce(weights + 0.0 * np.isnan(values)))


def needing_two_rows(score: Value, rows: Value, name: str) -> Value:
    if not anywhere(few := rows < 2):
        return score
    warn(f"{name} score is not well-defined with less than two samples.", where=few)
    return plain(choose(few, math.nan, score))
