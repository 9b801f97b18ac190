"""The threshold that is best by some criterion."""

from typing import NamedTuple

from .. import _core
from .._inputs.forms import Numbers
from .._inputs.labels import unsupported
from .._inputs.numbers import explain
from .._inputs.positive import Positive, scan_binary
from .._types import Value
from .protocol import Columns, Shuffle
from .ranking import Ranking, Wanted
from .terms import SCORED


class Cut(NamedTuple):
    """A threshold; the positive and negative weight at or above it, and in all."""

    threshold: Value
    tp: Value
    fp: Value
    positives: Value
    negatives: Value

    @property
    def weight(self) -> Value:
        return self.positives + self.negatives


class BestCut(Ranking):
    symmetric = shares_sweep = False

    def __init__(self, criterion: str, positive: Positive) -> None:
        super().__init__(Wanted(), positive, "best_cut", criterion)
        self.criterion = criterion

    def read(self, columns: Columns) -> Cut:  # type: ignore[override]
        rows, positive = self.loaded(columns)
        if rows.truth.ndim != 1 or rows.prediction.ndim != 1:
            self.read_several(rows)

        def kernel(codes: Numbers, sides: tuple[int, int | None]) -> Cut:
            thresholds, table = _core.best_threshold(((codes, sides), *rows[1:4]), self.criterion)
            return Cut(thresholds if rows.slots else thresholds.item(), *table)

        try:
            if (cut := scan_binary(kernel, rows.truth, positive)[0]) is None:
                raise unsupported(rows.truth, "y_true")
        except _core.Fault as fault:
            raise explain(fault, SCORED, *rows[:3]) from None
        return cut

    def shuffle(self) -> Shuffle | None:
        return None
