"""DeLong's standard error of a binary AUC, or of the difference between two."""

import math
from typing import Any

import numpy as np

from .. import _core
from .._inputs.labels import targets
from .._inputs.numbers import numbers
from .._inputs.positive import GREATER, scan_binary
from .._statistics.ranked import NEGATIVE, POSITIVE, Areas
from .._statistics.terms import Terms, read_pointwise
from .._types import Array

_SPREAD = Terms("spread residual")


def _placements(truth: Any, scores: Any, pos_label: Any) -> tuple[Array, Array]:
    """Each row's doubled wins against the other class, and whether the row is positive."""

    def kernel(codes: Any, classes: tuple[int, int | None]) -> tuple[Array, Array]:
        return _core.placements(
            ((codes, classes), numbers(scores, "y_score"), None, None)
        ), np.equal(codes, classes[0])

    found: Any = scan_binary(kernel, targets(truth, "y_true"), pos_label)[0]
    return found


def standard_error(
    truth: Any, models: list[Any], observed: Areas, pos_label: Any = GREATER
) -> float:
    """Of one model's AUC, or of the first of two models' less the second's."""
    sizes = np.array([observed.fields[NEGATIVE], observed.fields[POSITIVE]])
    if sizes.min() < 2:
        return math.nan
    first, positive = _placements(truth, models[0], pos_label)
    second = (
        _placements(truth, models[1], pos_label)[0]
        if len(models) == 2
        else np.broadcast_to(0.0, len(first))
    )
    spreads = read_pointwise(first, second, None, (positive, 2), _SPREAD).moments(0)[2]
    return math.sqrt((spreads / (2 * sizes[::-1]) ** 2 / (sizes - 1) / sizes).sum())
