"""Weighted sums, maxima and centred moments of per-row terms."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from .._errors import require
from .._inputs.placement import Placement, aligned
from .._types import Array, Value
from .arithmetic import ratio
from .protocol import Columns, Draws, Replicates, Saved, Statistic, Summary, Tree
from .regrouping import summed, summed_without_each

# What each field is. A spread has three: a centre, then distances and squared distances from it.
# A cospread follows two spreads, and sums the products of their distances.
SUM, MAX, SPREAD, COSPREAD = "s", "m", "c12", "x"


class Sums(Summary):
    """`fields` are the number of rows, their weight, then `layout` once for each output.

    Without slots they are a list, which is quicker to compute with.
    """

    __slots__ = ("fields", "layout")

    def __init__(self, fields: Value, layout: str) -> None:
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

    @property
    def cells(self) -> float:
        return len(self.fields)

    def sum(self, field: int = 0) -> Value:
        """A field of the layout. With several outputs, they are the first axis."""
        fields, step = self.fields, len(self.layout)
        return (
            fields[2 + field] if len(fields) == 2 + step else np.asarray(fields[2 + field :: step])
        )

    def mean(self, field: int = 0) -> Value:
        return self.sum(field) / self.fields[1]

    def moments(self, field: int) -> tuple[Value, Value, Value]:
        """For the spread at `field`: its centre, the mean's distance from that, and the sum of
        squared distances from the mean."""
        offset, squares = self.mean(field + 1), self.sum(field + 2)
        spread = squares - offset * self.sum(field + 1)
        # What is left of a constant column is rounding.
        return self.sum(field), offset, spread * (abs(spread) > 1e-14 * abs(squares))

    def tables(self) -> list[Value]:
        """Every table of this layout that the summary has."""
        return [self.fields]

    def replaced(self, tables: Sequence[Value]) -> Self:
        return type(self)(tables[0], self.layout)

    def fields_of(self, kind: str) -> Array:
        return 2 + np.flatnonzero(np.array(list(self.layout * self.outputs)) == kind)

    def recentred(self, table: Array, centres: Value) -> Array:
        """A table of this layout with its spreads moved to other centres."""
        at, table = self.fields_of("c"), table.copy()
        shift = np.where(table[0] > 0, table[at] - centres, 0.0)
        if COSPREAD in self.layout:
            products = self.fields_of(COSPREAD)
            first, second = (shift[np.searchsorted(at, products - back)] for back in (6, 3))
            distances = first * table[products - 2] + second * table[products - 5]
            table[products] += distances + first * second * table[1]
        table[at + 2] += shift * (2 * table[at + 1] + shift * table[1])
        table[at + 1] += shift * table[1]
        table[at] = centres
        return table

    @np.errstate(all="ignore")
    def folded(self, table: Array) -> Array:
        """A table of this layout, merged along its second axis."""
        if SPREAD in self.layout:
            at, weights = self.fields_of("c"), table[1]
            # Distances from the heaviest part's centre are small, and so lose few digits.
            start = np.take_along_axis(table[at], abs(weights).argmax(axis=0)[None, None], 1)
            away = (table[at + 1] + (table[at] - start) * weights).sum(axis=1)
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

    def merge(self, other: Self, placement: Placement | None) -> Self:
        if (self.layout, len(self.fields)) != (other.layout, len(other.fields)):
            raise ValueError("The number of columns in the predictions changed between batches.")

        def merged(mine: Value, theirs: Value) -> Value:
            if placement is None and not self.layout.strip(SUM):
                return [a + b for a, b in zip(mine, theirs, strict=True)]
            left, right = aligned(mine, theirs, placement)
            with np.errstate(all="ignore"):
                is_additive = not self.layout.strip(SUM)
                total = left + right if is_additive else self.folded(np.stack([left, right], 1))
            return total.tolist() if placement is None else total

        return self.replaced(list(map(merged, self.tables(), other.tables(), strict=True)))

    @classmethod
    def total(cls, summaries: Sequence[Self]) -> Self:
        table = np.ascontiguousarray(np.array([each.fields for each in summaries]).T)
        return summaries[0].replaced([summaries[0].folded(table).tolist()])

    def pool(self) -> Self:
        return self.replaced([self.folded(table).tolist() for table in self.tables()])

    def take(self, slots: Array) -> Self:
        return self.replaced([table[..., slots] for table in self.tables()])

    def _centred(self, table: Array, targets: Array, count: int) -> tuple[Array, Array]:
        """The table with each slot's spreads moved to its target's mean, and those means."""
        at = self.fields_of("c")
        if not len(at):
            return table, np.zeros((0, count))
        # Any centre near the mean will do, so its rounding loses nothing.
        weights = abs(table[1])
        means = table[at] + ratio(table[at + 1], table[1], 0.0)
        centres = ratio(
            summed(means * weights, targets, count), summed(weights, targets, count), 0.0
        )
        return self.recentred(table, centres[:, targets]), centres

    @np.errstate(all="ignore")
    def regroup(self, targets: Array, count: int) -> Self:
        if MAX in self.layout:
            return super().regroup(targets, count)
        totals = []
        for table, centres in (self._centred(each, targets, count) for each in self.tables()):
            totals.append(summed(table, targets, count))
            totals[-1][self.fields_of("c")] = centres
        return self.replaced(totals)

    @np.errstate(all="ignore")
    def without_each(self, targets: Array, count: int) -> Self:
        if MAX in self.layout:
            return super().without_each(targets, count)
        rests = []
        for table, centres in (self._centred(each, targets, count) for each in self.tables()):
            rests.append(summed_without_each(table, targets, count))
            rests[-1][self.fields_of("c")] = centres[:, targets]
        return self.replaced(rests)

    def covers(self, other: Self) -> bool:
        return super().covers(other) and len(self.fields) == len(other.fields)

    def to_state(self) -> Tree:
        return {"fields": np.asarray(self.fields), "layout": self.layout}


def restored_fields(fields: Array, count: int, saved: Saved) -> Value:
    fields = saved.table(fields.astype(np.float64), count)
    require(fields[0].sum() == saved.rows, "a summary has the wrong number of rows")
    return fields if saved.slots else fields.tolist()


class Summed[S: Sums](Statistic[S]):
    """A statistic whose summaries are `Sums`."""

    layout = SUM
    has_outputs = False

    def restore(self, tree: Tree, saved: Saved) -> Summary:
        outputs = (len(tree["fields"]) - 2) // len(self.layout) if self.has_outputs else 1
        require(tree["layout"] == self.layout and outputs > 0, "a summary has the wrong layout")
        count = 2 + outputs * len(self.layout)
        return Sums(restored_fields(tree["fields"], count, saved), self.layout)

    def resample(
        self, models: Sequence[Columns], observed: Sums, draws: Draws
    ) -> Replicates | None:
        # A maximum is no sum, and a table of many fields for every unit would be nearly all zeros.
        if observed.layout == MAX or (
            observed.cells > 16 and observed.cells * draws.units > 1 << 25
        ):
            return None
        slots = draws.unit_of_row, draws.units
        return resampled([self.read(each._replace(slots=slots)) for each in models], draws)


def resampled(models: Sequence[Sums], draws: Draws) -> Replicates:
    """From sums with a slot for each unit: a replicate adds up the units that it drew."""
    at = models[0].fields_of("c")
    centres = [units.folded(units.fields)[at, None] for units in models]
    tables = [
        np.concatenate([units.recentred(table, centre) for table in units.tables()])
        for units, centre in zip(models, centres, strict=True)
    ]
    for table in tables:
        # Beside sums, a maximum only feeds a warning, which the observed value has given.
        table[models[0].fields_of(MAX)] = 0

    def of(block: range) -> list[Sums]:
        design, found = draws.design(block), []
        for units, table, centre in zip(models, tables, centres, strict=True):
            fields = design.sums(table).reshape(len(block), -1, len(units.fields))
            fields[..., at] = centre[:, 0]
            found.append(units.replaced(list(fields.transpose(1, 2, 0))))
        return found

    return Replicates(of, len(tables[0]))
