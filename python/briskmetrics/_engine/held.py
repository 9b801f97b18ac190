"""Rows kept between batches, for the metrics that no small summary can serve."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .. import _core
from .._inputs.forms import Coded, Numbers, Ragged
from .._inputs.placement import Placement
from .._inputs.store import concatenated
from .._types import Slots


def _kind(column: Any) -> Any:
    return type(column.names[0]) if type(column) is Coded else type(column) is Ragged


@dataclass(slots=True)
class Held:
    """Columns by name: "y_true", the models', and any of "weight", "slot" and "groups"."""

    columns: dict[str, Any]
    # The classes seen, if the rows are only waiting for one for each column of scores.
    classes: frozenset[Any] = frozenset()

    def __len__(self) -> int:
        return len(self.columns["y_true"])

    def slots(self, count: int | None) -> Slots:
        return None if count is None else (self.columns["slot"], count)

    def weights(self) -> Numbers:
        return (
            self.columns["weight"] if "weight" in self.columns else np.broadcast_to(1.0, len(self))
        )

    def is_like(self, other: Self) -> bool:
        """Whether all is the same that must stay so between batches."""
        for name, mine in self.columns.items():
            theirs = other.columns.get(name, mine)
            if (
                type(theirs) is np.ndarray
                and type(mine) is not Coded
                and mine.ndim == 1 == theirs.ndim
            ):
                continue
            if _kind(mine) != _kind(theirs) or mine.shape[1:] != theirs.shape[1:]:
                return False
        return True

    def merged(self, other: Self, placement: Placement | None) -> "Held":
        mine, theirs = dict(self.columns), dict(other.columns)
        if ("weight" in mine) != ("weight" in theirs):
            mine["weight"], theirs["weight"] = self.weights(), other.weights()
        if placement is not None and (placement.places != np.arange(len(placement.places))).any():
            places = placement.places.astype(np.min_scalar_type(placement.count))
            theirs["slot"] = _core.looked_up(places, theirs["slot"])
        columns = {name: concatenated(column, theirs[name]) for name, column in mine.items()}
        return Held(columns, self.classes | other.classes)
