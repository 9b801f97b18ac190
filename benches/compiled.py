"""Parallel Numba loops. They check nothing, so they show what the hardware allows."""

import numpy as np
from numba import njit, prange

parallel = njit(parallel=True, fastmath=True)


@parallel
def mean_squared_error(y, p):
    total = 0.0
    for row in prange(len(y)):
        total += (y[row] - p[row]) ** 2
    return total / len(y)


@parallel
def mean_squared_log_error(y, p):
    total = 0.0
    for row in prange(len(y)):
        total += np.log((1 + y[row]) / (1 + p[row])) ** 2
    return total / len(y)


@parallel
def log_loss(y, p):
    total = 0.0
    for row in prange(len(y)):
        total -= np.log(max(abs(1 - y[row] - p[row]), 2.0**-52))
    return total / len(y)


@parallel
def read(first, second):
    """Touch every word of two columns."""
    total = 0
    for row in prange(len(first)):
        total += first[row] ^ second[row]
    return total
