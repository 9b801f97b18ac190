"""Units, which are rows or clusters of rows, and the cells that they are summarised in.

A cell holds the units of one slot whose hashes end in the same bits. While units are few, each has
a cell of its own. Later a cell is a bucket of many, which vary as one large unit would.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol, Self

import numpy as np

from .. import _core
from .._inputs.forms import Numbers
from .._inputs.labels import factorize
from .._types import Array, Slots

ALL_BITS, BUCKET_BITS, FEWER_BITS = 32, 10, 8
_MOST_SINGLE_UNITS = 1 << 14


def are_few(cells: int, size: float) -> bool:
    """Whether each unit can have a summary of this size."""
    return cells <= _MOST_SINGLE_UNITS and cells * size <= 1 << 18


def bucket_bits(slots: int, size: float) -> int:
    """Standard errors are good to 2% from 1,024 buckets, and to 4% from 256."""
    return BUCKET_BITS if size <= 256 and slots * size <= 4096 else FEWER_BITS


class Cells(NamedTuple):
    # Each cell's slot, above 32 bits for the hash. Some cells may have no rows.
    codes: Array
    bits: int

    @property
    def slots(self) -> Array:
        return self.codes >> ALL_BITS

    @property
    def hashes(self) -> Array:
        return self.codes & 0xFFFF_FFFF

    @classmethod
    def of(cls, slots: Array, hashes: Array, bits: int) -> Self:
        return cls(slots.astype(np.int64) << ALL_BITS | hashes & ((1 << bits) - 1), bits)

    def distinct(self) -> tuple[Array, Self]:
        """Each cell's place among the distinct ones, and those, in order of their slots."""
        places, codes = factorize(self.codes, "cells")
        ranks = np.empty(len(codes), np.int32)
        ranks[order := np.argsort(codes)] = np.arange(len(codes))
        return ranks[places], type(self)(codes[order], self.bits)


class Units(NamedTuple):
    """The cells of some rows."""

    of_row: Array
    cells: Cells
    slot_count: int

    @property
    def as_slots(self) -> tuple[Array, int]:
        return self.of_row, len(self.cells.codes)

    @classmethod
    def of(cls, hashes: Array, slots: Slots, size: float, most_bits: int = ALL_BITS) -> Self:
        """For summaries of this size."""
        of_row, count = slots or (np.broadcast_to(np.uint8(0), len(hashes)), 1)

        def are_few_among(rows: int) -> bool:
            single = Cells.of(np.asarray(of_row[:rows]), hashes[:rows], ALL_BITS)
            return are_few(len(factorize(single.codes, "cells")[1]), size)

        # The first rows usually show that units are many, which spares a look at the others.
        looks = sorted({min(len(hashes), 2 * _MOST_SINGLE_UNITS), len(hashes)})
        bits = most_bits
        if bits < ALL_BITS or not (are_few(len(hashes), size) or all(map(are_few_among, looks))):
            bits = min(bits, bucket_bits(count, size))
        if count << bits > min(len(hashes), 1 << 30):
            return cls(*Cells.of(np.asarray(of_row), hashes, bits).distinct(), count)
        every = np.arange(count << bits)
        cells = Cells.of(every >> bits, every, bits)
        return cls(_core.unit_cells(hashes, slots, bits), cells, count)


def unit_hashes(ids: Numbers | None, rows: int, seed: int, first_row: int = 0) -> Array:
    """Of clusters by their ids, or else of rows by their numbers, and never by their values."""
    return _core.unit_hashes(ids, first_row, rows, seed)


class Regroupable(Protocol):
    def regroup(self, targets: Array, count: int) -> Self: ...
    def without_each(self, targets: Array, count: int) -> Self: ...


class LeftOut[S](NamedTuple):
    """What a formula takes: of each slot, and of each cell's slot without that cell."""

    whole: S
    rest: S
    # The same in this many other slots, given that of each cell.
    regrouped: Callable[[Array, int], S]

    @classmethod
    def of[T: Regroupable](
        cls, by_cell: T, cells: Cells, slot_count: int, complete: Callable[[T], S]
    ) -> Self:
        """From a summary with a slot for each cell."""

        def regrouped(targets: Array, count: int) -> S:
            return complete(by_cell.regroup(targets, count))

        rest = complete(by_cell.without_each(cells.slots, slot_count))
        return cls(regrouped(cells.slots, slot_count), rest, regrouped)
