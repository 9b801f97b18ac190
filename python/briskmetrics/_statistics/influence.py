"""The areas of a ranking without each unit, from one sweep."""

import numpy as np

from .. import _core
from .._inputs.forms import Numbers
from .._inputs.positive import Positive, scan_binary
from .._types import Array
from .arithmetic import ratio
from .protocol import Columns
from .regrouping import summed
from .units import Units

type Sides = tuple[int, int | None]


class Influence:
    """Each attribute is a pair: for each slot, and for each cell's slot without that cell."""

    def __init__(self, rows: Columns, positive: Positive, units: Units) -> None:
        self._rows, self._positive, self._units = rows, positive, units
        self._slots = slots = units.cells.slots
        bounds = np.searchsorted(slots, np.arange(units.slot_count + 1)).tolist()

        def kernel(codes: Numbers, sides: Sides) -> Array:
            return _core.area_influence(((codes, sides), *rows[1:4]), units.of_row, bounds)

        own = np.asarray(scan_binary(kernel, rows.truth, positive)[0]).reshape(-1, 6).T
        totals = summed(own, slots, units.slot_count)
        self.negatives, self.positives = ((totals[c], totals[c][slots] - own[c]) for c in (0, 1))
        area = ratio(totals[3], totals[1], 0.0)
        sizes = self.negatives[1], self.positives[1]
        changes = (ratio(own[2 + c] - area[slots] * own[c], sizes[c], 0.0) for c in (0, 1))
        self.precision = totals[5], totals[5][slots] - own[4]
        self.area = area, area[slots] - sum(changes)

    def distance(self) -> tuple[Array, Array]:
        """The KS distance. To first order, leaving a unit out does not move the best cut."""
        (whole, rest), (other_whole, other_rest) = self._gap(False), self._gap(True)
        is_wider = whole >= other_whole
        return np.maximum(whole, other_whole), np.where(is_wider[self._slots], rest, other_rest)

    def _gap(self, is_reversed: bool) -> tuple[Array, Array]:
        """How much more of one class than of the other lies above the cut where that is most."""
        rows, units = self._rows, self._units

        def kernel(codes: Numbers, sides: Sides) -> Array:
            is_high = np.equal(np.asarray(codes), sides[0]) != is_reversed
            cuts = _core.best_threshold(((is_high, (1, 0)), *rows[1:4]), "youden")[0]
            cut = cuts[0] if rows.slots is None else cuts[np.asarray(rows.slots[0])]
            is_above = np.asarray(rows.prediction) >= cut
            weights = None if rows.weights is None else np.asarray(rows.weights)[is_above]
            places = units.of_row[is_above].astype(np.intp) * 2 + is_high[is_above]
            return np.bincount(places, weights, 2 * len(self._slots)).reshape(-1, 2).T

        own = np.asarray(scan_binary(kernel, rows.truth, self._positive)[0], np.float64)
        totals = summed(own, self._slots, units.slot_count)
        low, high = (self.negatives, self.positives)[:: -1 if is_reversed else 1]
        whole, rest = (
            ratio(above[1], high[at], 0.0) - ratio(above[0], low[at], 0.0)
            for at, above in enumerate((totals, totals[:, self._slots] - own))
        )
        return whole, rest
