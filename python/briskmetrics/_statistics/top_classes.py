"""How often each column had the highest score for each true class, in the cells that occur."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from .._errors import check_table_size, require
from .._inputs.labels import factorize
from .._inputs.placement import Placement
from .._types import Array, Label, Slots
from .counts import row_totals
from .protocol import Saved, Summary, Tree
from .score_columns import united

# Up to this many keys may repeat, since counting them takes as long as finding them.
_FEW_KEYS = 1 << 16


class Cells(NamedTuple):
    """Each cell's true class by its place in sorted order, its decision, and what it holds."""

    places: Array
    decisions: Array
    slots: Slots
    weights: Array
    rows: Array


class TopClasses(Summary):
    """`keys` number the cells of a table [slot, true class, column], and may repeat.

    `totals` are each key's weight and rows, or None if every key is one row without a weight.
    """

    __slots__ = ("classes", "keys", "slot_count", "totals", "width")
    kind = "top_classes"
    is_small = True

    def __init__(
        self,
        classes: Sequence[Label],
        width: int,
        slot_count: int | None,
        keys: Array,
        totals: Array | None,
    ) -> None:
        if slot_count and slot_count * width**2 >= 2**63:
            check_table_size(slot_count, width, width)
        self.classes, self.width, self.slot_count = classes, width, slot_count
        self.keys, self.totals = keys, totals

    @classmethod
    def of(
        cls,
        classes: Sequence[Label],
        width: int,
        slots: Slots,
        places: Array,
        decisions: Array,
        totals: Array | None = None,
    ) -> Self:
        keys = np.multiply(places, width, dtype=np.int64, casting="unsafe")
        keys += decisions
        if slots is not None:
            keys += np.multiply(slots[0], width**2, dtype=np.int64, casting="unsafe")
        return cls(classes, width, slots and slots[1], keys, totals)._counted_if_many()

    def _counted_if_many(self) -> Self:
        cells = (self.slot_count or 1) * self.width**2
        are_few = len(self.keys) <= min(max(cells, 512), _FEW_KEYS)
        return self if are_few else self._with(self.keys, self.totals, self.slot_count)

    def _with(self, keys: Array, totals: Array | None, slot_count: int | None) -> Self:
        """Of the same classes, with one key for each cell."""
        if len(keys):
            codes, keys = factorize(keys, "y_true")
            rows, cells = len(codes), (codes, len(keys))
            if totals is None:
                totals = row_totals(rows, None, cells)
            else:
                totals = np.array([row_totals(rows, each, cells)[0] for each in totals])
        return type(self)(self.classes, self.width, slot_count, keys, totals)

    def _totals(self) -> Array:
        return np.ones((2, len(self.keys))) if self.totals is None else self.totals

    def occupied(self) -> Cells:
        slots, places, decisions = np.unravel_index(
            self.keys, (self.slot_count or 1, self.width, self.width)
        )
        own = None if self.slot_count is None else (slots, self.slot_count)
        return Cells(places, decisions, own, *self._totals())

    def _keys_among(self, classes: Sequence[Label], slots: Array | None = None) -> Array:
        """Among these classes, which include its own. Each slot moves to its entry of `slots`."""
        keys, width = self.keys, self.width
        if len(classes) != len(self.classes):
            place_of = {label: place for place, label in enumerate(classes)}
            moves = np.array([place_of[label] - at for at, label in enumerate(self.classes)])
            keys = keys + moves[keys // width % width] * width
        if slots is not None:
            keys = slots.astype(np.int64)[keys // width**2] * width**2 + keys % width**2
        return keys

    @classmethod
    def total(cls, summaries: Sequence[Self], placement: Placement | None = None) -> Self:
        """`placement` is that of all but the first."""
        first, *others = summaries
        classes, width, places = first.classes, first.width, placement and placement.places
        for other in others:
            require(other.width == width, "The number of columns of scores changed.")
            if other.classes is not classes and other.classes != classes:
                classes = united(classes, other.classes, width)
        keys = [first._keys_among(classes), *(each._keys_among(classes, places) for each in others)]
        totals = None
        if any(each.totals is not None for each in summaries):
            totals = np.concatenate([each._totals() for each in summaries], axis=1)
        joined = cls(classes, width, placement and placement.count, np.concatenate(keys), totals)
        return joined._counted_if_many()

    def merge(self, other: Self, placement: Placement | None) -> Self:
        require(type(other) is type(self), "The number of columns of scores changed.")
        return self.total([self, other], placement)

    def pool(self) -> Self:
        return self._with(self.keys % self.width**2, self.totals, None)

    def take(self, slots: Array) -> Self:
        moves = np.full(self.slot_count or 1, -1)
        moves[slots] = np.arange(len(slots))
        keys = self._keys_among(self.classes, moves)
        return self._with(keys[keys >= 0], self._totals()[:, keys >= 0], len(slots))

    @property
    def awaits_classes(self) -> bool:
        return len(self.classes) < self.width

    def to_state(self) -> Tree:
        about = {"kind": self.kind, "labels": list(self.classes), "width": self.width}
        counted = self._with(self.keys, self.totals, self.slot_count)
        return about | {"keys": counted.keys, "totals": counted.totals}

    @classmethod
    def restored(cls, tree: Tree, saved: Saved) -> Self:
        width, keys, totals = tree["width"], tree["keys"], tree["totals"].astype(np.float64)
        require(type(width) is int and 1 < width < 2**31, "a table has an impossible width")
        is_fit = keys.dtype == np.int64 and keys.ndim == 1 and totals.shape == (2, len(keys))
        require(is_fit and np.isfinite(totals).all(), "a table has the wrong shape")
        require(totals[1].sum() == saved.rows and totals[1].min() >= 1, "rows are miscounted")
        classes = united(saved.labels(tree["labels"]), (), width)
        found = cls(classes, width, saved.slots[0] if saved.slots else None, keys, totals)
        require(found.occupied().places.max() < len(classes), "a cell has no class")
        return found
