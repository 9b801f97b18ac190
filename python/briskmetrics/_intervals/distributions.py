"""Student's t, Wilson's interval, the sign test and Holm's adjustment, over arrays."""

import math

import numpy as np

from .._types import Array, Value


def t_from_z(z: float, freedom: Value) -> Value:
    """Wallace's approximation of Student's t with the same tail as z, and below its inverse."""
    scaled = z * (8 * freedom + 3) / (8 * freedom + 1)
    return np.sqrt(freedom * np.expm1(np.minimum(scaled * scaled / freedom, 600)))


def t_test(t: Value, freedom: Value) -> Array:
    """The two-sided p-value."""
    z = (8 * freedom + 1) / (8 * freedom + 3) * np.sqrt(freedom * np.log1p(t * t / freedom))
    return normal_test(z)


def normal_test(z: Value) -> Array:
    return np.array([math.erfc(each) for each in (abs(np.ravel(z)) / math.sqrt(2)).tolist()])


def _wilson_low(share: Array, size: Array, z: float) -> Array:
    # With so few events the plain bound is too far from 0. A continuity correction mends that.
    events = share * size
    events = np.where(events < 3.5, np.maximum(events - 0.5, 0), events)
    reach = z * np.sqrt(events * (1 - events / size) + z * z / 4)
    return np.asarray(events * events / size / (events + z * z / 2 + reach))


def wilson(share: Array, size: Array, z: float) -> tuple[Array, Array]:
    """The score interval of a share of `size` independent trials."""
    return _wilson_low(share, size, z), 1 - _wilson_low(1 - share, size, z)


def sign_test(fewer: int, trials: int) -> float:
    """The exact two-sided p-value of so few heads from a fair coin."""
    if 2 * fewer + 1 >= trials:
        return 1.0
    ways = math.lgamma(trials + 1) - math.lgamma(fewer + 1) - math.lgamma(trials - fewer + 1)
    # Terms beyond these are too small to count.
    heads = np.arange(fewer, max(fewer - 5 * math.isqrt(trials) - 10, 0), -1.0)
    terms = 1 + float(np.cumprod(heads / (trials - heads + 1)).sum())
    if trials <= 1000:
        return math.comb(trials, fewer) / 2 ** (trials - 1) * terms
    return min(1.0, math.exp(ways - (trials - 1) * math.log(2)) * terms)


def holm(p_values: Array) -> Array:
    """Adjusted for all tests in the table. NaN is no test."""
    flat, adjusted = p_values.ravel(), np.full(p_values.size, math.nan)
    order = np.argsort(flat)[: np.count_nonzero(~np.isnan(flat))]
    scaled = flat[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted.reshape(p_values.shape)
