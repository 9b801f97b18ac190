"""Where the slots of two summaries go when they merge."""

from typing import Any, NamedTuple

import numpy as np

from .._errors import check_table_size
from .._types import Array


class Placement(NamedTuple):
    """The first summary keeps its slots. Those of the second go to `places`, out of `count`."""

    places: Array
    count: int  # type: ignore[assignment]


def aligned(first: Any, second: Any, placement: Placement | None) -> tuple[Array, Array]:
    """Two tables over the same slots, with zeros where either had none."""
    first, second = np.asarray(first), np.asarray(second)
    if placement is None:
        return first, second
    check_table_size(*first.shape[:-1], placement.count)
    left = np.zeros((*first.shape[:-1], placement.count), first.dtype)
    right = np.zeros((*second.shape[:-1], placement.count), second.dtype)
    left[..., : first.shape[-1]] = first
    right[..., placement.places] = second
    return left, right
