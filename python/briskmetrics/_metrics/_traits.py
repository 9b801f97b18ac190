"""What a metric takes and which way is better. This alone makes it usable by name."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar

Function = Callable[..., Any]
Takes = Literal["labels", "values", "scores", "probabilities", "items"]
# Which values are better: higher ones, lower ones, or neither way, as for a bias or a table.
Better = Literal["higher", "lower", "neither"]
F = TypeVar("F", bound=Function)

TRAITS: dict[Function, tuple[Takes, Better]] = {}


def catalogued(takes: Takes, better: Better) -> Callable[[F], F]:
    """Returns the function itself, because other libraries inspect its signature."""

    def record(function: F) -> F:
        TRAITS[function] = takes, better
        return function

    return record
