"""Areas within groups of rows, such as each user's, summed for their mean."""

from collections.abc import Sequence

import numpy as np

from .._errors import require
from .._inputs.keys import checked_groups, group_keys
from .._inputs.labels import factorize, label_vector, unsupported
from .._inputs.numbers import unequal_lengths, vector
from .._inputs.positive import GREATER
from .._types import Array, Value
from .protocol import Columns, Draws, Replicates, Summary, Weighed
from .ranking import NEGATIVE, PAIRS, POSITIVE, TURNS_BACK, WINS, Ranking, Wanted, binary_fields
from .sums import SUM, Sums, resampled
from .units import LeftOut, Units

WITH_BOTH_CLASSES = 3
TURNS_BACK_MESSAGE = (
    "The false-positive rate is neither increasing nor decreasing, because of negative values in "
    "sample_weight."
)


class GroupRanking(Ranking):
    """Gives `Sums` over groups of: their size, that of those with both classes, the latter times
    their AUC, and their number. A group's size is its "rows", its "positives", or "uniform"."""

    roles, shares_sweep = ("truth", "prediction", "groups"), False

    def __init__(self, size: str) -> None:
        super().__init__(Wanted(), GREATER, "groups", size)
        self.size = size

    @property
    def symmetric(self) -> bool:
        return self.size != "positives"

    def read(self, columns: Columns) -> Sums:  # type: ignore[override]
        rows, positive = self.loaded(columns)
        truth, _ = label_vector(rows.truth, "y_true"), vector(rows.prediction, "y_score")
        groups, keys = group_keys(columns.groups, "groups")
        if len(groups) != len(truth):
            raise unequal_lengths({"y_true": truth, "groups": groups})
        count, slots = len(keys), None
        if columns.slots is not None:
            cells = np.asarray(columns.slots[0], np.int64) * count + groups
            groups, cells = factorize(cells, "groups")
            slots, count = (cells // count, columns.slots[1]), len(cells)
        fields = binary_fields(rows._replace(slots=(groups, count)), self.wanted, positive)
        if fields is None:
            raise unsupported(truth, "y_true")
        return self.from_fields(self.condense(fields, slots))

    def accumulate(self, columns: Columns) -> Summary:
        checked_groups(columns.groups)
        return super().accumulate(columns)

    def condense(self, fields: Array, slots: tuple[Array, int] | None) -> Array:
        require(not fields[TURNS_BACK].any(), TURNS_BACK_MESSAGE)
        weights, is_used = fields[POSITIVE] + fields[NEGATIVE], fields[PAIRS] > 0
        sizes = fields[POSITIVE] if self.size == "positives" else weights
        sizes = 1.0 * (sizes != 0) if self.size == "uniform" else sizes
        areas = np.divide(fields[WINS], fields[PAIRS], np.zeros(len(sizes)), where=is_used)
        terms = np.ones(len(sizes)), weights, sizes, sizes * is_used, sizes * areas, 1.0 * is_used
        return np.array(
            [
                each.sum() if slots is None else np.bincount(slots[0], each, slots[1])
                for each in terms
            ]
        )

    def from_fields(self, fields: Value) -> Sums:
        return Sums(
            fields.tolist() if np.ndim(fields) == 1 and type(fields) is not list else fields,
            SUM * 4,
        )

    def leave_out(self, columns: Columns, units: Units) -> LeftOut[Weighed] | None:
        """Each group's area is found once, unless some group lies in two units."""
        by_cell = self.read(columns._replace(slots=units.as_slots))
        if by_cell.rows.sum() != np.sum(self.read(columns).rows):
            return None
        return LeftOut.of(by_cell, units.cells, units.slot_count, lambda sums: sums)

    def resample(
        self, models: Sequence[Columns], observed: Value, draws: Draws
    ) -> Replicates | None:
        """Each group's area is found once, unless some group lies in two units."""
        slots = draws.unit_of_row, draws.units
        units = [self.read(each._replace(slots=slots)) for each in models]
        return resampled(units, draws) if units[0].rows.sum() == observed.rows else None
