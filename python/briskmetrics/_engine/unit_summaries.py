"""The small summaries once more, with a slot for each cell of units. Intervals come from these."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from .._errors import require
from .._inputs.labels import factorize
from .._inputs.placement import Placement
from .._options import check_integer, check_real
from .._statistics import waiting
from .._statistics.protocol import Summary
from .._statistics.units import ALL_BITS, Cells, Units, are_few, bucket_bits
from .._types import Array
from .batch import Batch
from .plan import Plan

_GOLDEN = 0x9E37_79B9


def checked_level(confidence: float | None, seed: int) -> tuple[float | None, int]:
    seed = check_integer("seed", seed, 0, 2**64 - 1)
    if confidence is None:
        require(not seed, "seed only affects intervals: pass confidence=0.95 too.")
        return None, seed
    return check_real("confidence", confidence, 0, 1, "()"), seed


def size_of(summaries: Sequence[Summary]) -> float:
    return max((each.cells for each in summaries if np.isfinite(each.cells)), default=1)


class UnitSummaries(NamedTuple):
    cells: Cells
    # One for each of the plan's `by_unit`.
    summaries: list[Summary]
    # The kind of value that names the clusters, or None if each row is a unit.
    kind: str | None

    @classmethod
    def of(
        cls,
        plan: Plan,
        batch: Batch,
        hashes: Array,
        kind: str | None,
        size: float,
        earlier: Self | None,
    ) -> Self:
        if not plan.by_unit:
            return cls(Cells(np.zeros(0, np.int64), ALL_BITS), [], kind)
        units = Units.of(hashes, batch.slots, size, earlier.cells.bits if earlier else ALL_BITS)
        summaries = [
            waiting.accumulate(
                part.need.statistic,
                batch.columns(part)._replace(slots=units.as_slots),
                earlier.summaries[at] if earlier else None,
            )
            for at, part in enumerate(plan.by_unit)
        ]
        return cls(units.cells, summaries, kind)

    def _moved(self, slots: Array, hashes: Array, bits: int) -> Self:
        """With cells that now coincide merged."""
        if not self.summaries:
            return self
        targets, cells = Cells.of(slots, hashes, bits).distinct()
        summaries = [each.regroup(targets, len(cells.codes)) for each in self.summaries]
        return type(self)(cells, summaries, self.kind)

    def _within(self, bits: int) -> Self:
        cells = self.cells
        return self if cells.bits <= bits else self._moved(cells.slots, cells.hashes, bits)

    def _settled(self) -> Self:
        """In buckets, if the units have become too many."""
        size, cells = size_of(self.summaries), self.cells
        if cells.bits == ALL_BITS and are_few(len(cells.codes), size):
            return self
        return self._within(bucket_bits(int(cells.slots.max()) + 1, size))

    def merge(self, other: Self, plan: Plan, placement: Placement | None) -> Self:
        """`placement` is that of the groups."""
        if self.kind != other.kind:
            kinds = [
                f"clusters named by a {k}" if k else "no clusters" for k in (other.kind, self.kind)
            ]
            raise ValueError("These rows have {}, but earlier ones had {}.".format(*kinds))
        if not self.summaries:
            return self
        bits = min(self.cells.bits, other.cells.bits)
        mine, theirs = self._within(bits), other._within(bits)
        arriving = theirs.cells
        if placement is not None:
            arriving = Cells.of(placement.places[arriving.slots], arriving.hashes, bits)
        places, codes = factorize(np.concatenate([mine.cells.codes, arriving.codes]), "cells")
        of_cells = Placement(places[len(mine.cells.codes) :], len(codes))
        summaries = [
            waiting.merge(part.need.statistic, part.need.columns(), first, second, of_cells)
            for part, first, second in zip(
                plan.by_unit, mine.summaries, theirs.summaries, strict=True
            )
        ]
        return type(self)(Cells(codes, bits), summaries, self.kind)._settled()

    def after(self, rows: int) -> Self:
        """For rows that were numbered from 0, and are to join so many others that were too."""
        if self.kind is not None:
            return self
        hashes = self.cells.hashes + (rows * _GOLDEN >> 8) % 2**ALL_BITS
        return self._replace(cells=Cells.of(self.cells.slots, hashes, self.cells.bits))

    def pool(self) -> Self:
        """Without the groups. A cluster that has rows in several is one unit again."""
        return self._moved(np.zeros_like(self.cells.codes), self.cells.hashes, self.cells.bits)

    def take(self, slots: Array, count: int) -> Self:
        """Some of `count` groups."""
        places = np.full(count, -1)
        places[slots] = np.arange(len(slots))
        kept = np.flatnonzero((moved := places[self.cells.slots]) >= 0)
        cells = Cells.of(moved[kept], self.cells.hashes[kept], self.cells.bits)
        return type(self)(cells, [each.take(kept) for each in self.summaries], self.kind)


def restored_cells(codes: Array, bits: int, slot_count: int) -> Cells:
    is_fit = (
        codes.ndim == 1 and codes.dtype == np.int64 and type(bits) is int and 0 < bits <= ALL_BITS
    )
    require(is_fit, "the cells of units are malformed")
    cells = Cells(codes, bits)
    are_in_range = (
        (cells.slots >= 0) & (cells.slots < slot_count) & (cells.hashes >> bits == 0)
    ).all()
    require(are_in_range and len(np.unique(codes)) == len(codes), "a cell of units is impossible")
    return cells
