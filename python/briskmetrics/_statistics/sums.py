"""Weighted sums, maxima and centred moments of per-row terms."""

from typing import Any, Self

import numpy as np

from .._inputs.placement import Placement, aligned
from .._types import Array, Value

# What each field is. A spread has three: a centre, then distances and squared distances from it.
SUM, MAX, SPREAD = "s", "m", "c12"


class Sums:
    """`fields` are the number of rows, their weight, then `layout` once for each output."""

    __slots__ = ("fields", "layout")

    def __init__(self, fields: Any, layout: str) -> None:
        self.fields, self.layout = fields, layout

    @property
    def rows(self) -> Value:
        return self.fields[0]

    @property
    def weight(self) -> Value:
        return self.fields[1]

    @property
    def outputs(self) -> int:
        return (len(self.fields) - 2) // len(self.layout)

    def total(self, field: int = 0) -> Value:
        """A field of the layout. With several outputs, they are the first axis."""
        fields, step = self.fields, len(self.layout)
        return (
            fields[2 + field] if len(fields) == 2 + step else np.asarray(fields[2 + field :: step])
        )

    def mean(self, field: int = 0) -> Value:
        return self.total(field) / self.fields[1]

    def moments(self, field: int) -> tuple[Value, Value, Value]:
        """For the spread at `field`: its centre, the mean's distance from that, and the sum of
        squared distances from the mean."""
        offset, squares = self.mean(field + 1), self.total(field + 2)
        spread = squares - offset * self.total(field + 1)
        # What is left of a constant column is rounding.
        return self.total(field), offset, spread * (abs(spread) > 1e-14 * abs(squares))

    def replaced(self, fields: Any) -> Self:
        return type(self)(fields, self.layout)

    def fields_of(self, kind: str) -> Array:
        return 2 + np.flatnonzero(np.array(list(self.layout * self.outputs)) == kind)

    def recentred(self, table: Array, centres: Value) -> Array:
        """A table of this layout with its spreads moved to other centres."""
        at, table = self.fields_of("c"), table.copy()
        shift = np.where(table[0] > 0, table[at] - centres, 0.0)
        table[at + 2] += shift * (2 * table[at + 1] + shift * table[1])
        table[at + 1] += shift * table[1]
        table[at] = centres
        return table

    def pooled(self, table: Array) -> Array:
        """A table of this layout, merged along its second axis."""
        if SPREAD in self.layout:
            at, weights = self.fields_of("c"), table[1]
            # Distances from the heaviest part's centre are small, and so lose few digits.
            start = np.take_along_axis(table[at], abs(weights).argmax(axis=0)[None, None], 1)
            away = (table[at + 1] + (table[at] - start) * weights).sum(axis=1)
            with np.errstate(all="ignore"):
                shift = away / weights.sum(axis=0)
            centres = start[:, 0] + np.where(np.isfinite(shift), shift, 0.0)
            total = self.recentred(table, centres[:, None]).sum(axis=1)
            total[at] = centres
        else:
            total = table.sum(axis=1)
        if MAX in self.layout:
            at = self.fields_of(MAX)
            total[at] = table[at].max(axis=1)
        return total

    def merged(self, other: Self, placement: Placement | None) -> Self:
        if (self.layout, len(self.fields)) != (other.layout, len(other.fields)):
            raise ValueError("The number of columns in the predictions changed between batches.")
        if placement is None and not self.layout.strip(SUM):
            return self.replaced([a + b for a, b in zip(self.fields, other.fields, strict=True)])
        left, right = aligned(self.fields, other.fields, placement)
        with np.errstate(all="ignore"):
            is_additive = not self.layout.strip(SUM)
            total = left + right if is_additive else self.pooled(np.stack([left, right], axis=1))
        return self.replaced(total.tolist() if placement is None else total)
