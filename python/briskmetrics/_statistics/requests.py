"""The one door between a metric and its data, which lets one definition serve every mode.

Called with a `StandIn` for `y_true`, a metric function reads no rows: it first reveals which
summary it needs, and later is handed one that was merged, grouped or resampled elsewhere.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from .._inputs.numbers import LEAST_WEIGHT, sample_weights, weightless
from .._types import Slots

S = TypeVar("S")


class Request(NamedTuple):
    reader: Callable[[Any, Any, Any, Slots, Any], Any]
    options: Any

    def read(self, truth: Any, other: Any, weights: Any = None, slots: Slots = None) -> Any:
        return self.reader(truth, other, weights, slots, self.options)


class StandIn(NamedTuple):
    """Without a summary, it interrupts the metric with `Requested`."""

    summary: Any = None


class Requested(BaseException):
    def __init__(self, request: Request) -> None:
        self.request = request


def summarise(
    reader: Callable[[Any, Any, Any, Slots, Any], S],
    options: Any,
    truth: Any,
    other: Any,
    sample_weight: Any,
) -> S:
    """`options` must compare by value, so that metrics which ask alike share one summary."""
    if type(truth) is StandIn:
        if truth.summary is None:
            raise Requested(Request(reader, options))
        return truth.summary
    if sample_weight is None:
        return reader(truth, other, None, None, options)
    weights = sample_weights(sample_weight)
    summary: Any = reader(truth, other, weights, None, options)
    if -LEAST_WEIGHT < (total := summary.weight) < LEAST_WEIGHT:
        raise weightless(weights, total)
    return summary
