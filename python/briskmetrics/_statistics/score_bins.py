"""The weight of two classes in a bounded number of bins of scores, which bound every area."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from .. import _core
from .._errors import InputError, require
from .._inputs.forms import Coded, Numbers, chunks_of
from .._inputs.labels import distinct
from .._inputs.logits import Form
from .._inputs.numbers import check_values, explain, numbers
from .._inputs.placement import Placement
from .._inputs.positive import GREATER, Rule, scan_binary
from .._types import Array, Label, Value
from .protocol import Columns, Saved, Statistic, Summary, Tree, Weighed
from .ranking import Ranking, Wanted
from .score_columns import check_declared, misfit, united
from .terms import SCORED

# The lowest value of each area is at its index, and the highest at the next.
AUC_RANGE, PRECISION_RANGE, KS_RANGE = 2, 4, 6
_FIELDS = 8
# With two columns of scores, this takes that of the positive class, and never just either.
_ONE_COLUMN = Ranking(Wanted(precision=True))
_ARRAYS = ("shifts", "sizes", "places", "mixed", "weights")
_ONLY_SLOT = np.zeros(1, np.int64)


class Binned(Summary):
    """The first of each bin's two weights is that of the first class, or of the only one."""

    def __init__(
        self, bins: _core.ScoreBins, classes: Sequence[Label], width: int, has_slots: bool
    ) -> None:
        self.bins, self.classes, self.width, self.has_slots = bins, classes, width, has_slots
        self._ranges: dict[bool, Value] = {}

    def ranges(self, second_is_positive: bool) -> Value:
        """The fields of `src/ranking/score_bins/bounds.rs`, found once for all metrics."""
        if second_is_positive not in self._ranges:
            table = self.bins.bounds(second_is_positive).reshape(-1, _FIELDS).T
            self._ranges[second_is_positive] = table if self.has_slots else table[:, 0].tolist()
        return self._ranges[second_is_positive]

    def _over(self, classes: Sequence[Label]) -> _core.ScoreBins:
        return self.bins if self.classes[0] == classes[0] else self.bins.swapped()

    def merge(self, other: Self, placement: Placement | None) -> Self:
        require(self.width == other.width, "The number of columns changed between batches.")
        classes = united(self.classes, other.classes, self.width)
        bins = self._over(classes).merged(other._over(classes), *placement or (_ONLY_SLOT, 1))
        return type(self)(bins, classes, self.width, self.has_slots)

    def pool(self) -> Self:
        return type(self)(self.bins.pooled(), self.classes, self.width, False)

    def take(self, slots: Array) -> Self:
        return type(self)(self.bins.taken(slots), self.classes, self.width, True)

    @property
    def cells(self) -> float:
        return self.bins.bin_count()

    def to_state(self) -> Tree:
        arrays = dict(zip(_ARRAYS, self.bins.to_arrays(), strict=True))
        arrays["mixed"] = np.packbits(np.asarray(arrays["mixed"], bool))
        return {"labels": list(self.classes), "width": self.width} | arrays

    @classmethod
    def from_state(cls, tree: Tree, has_slots: bool) -> Self:
        require(len(tree["mixed"]) == -(-len(tree["places"]) // 8), "bins are miscounted")
        arrays = tree | {"mixed": np.unpackbits(tree["mixed"], count=len(tree["places"]))}
        bins = _core.ScoreBins.from_arrays([arrays[name] for name in _ARRAYS])
        return cls(bins, tree["labels"], tree["width"], has_slots)

    def __reduce__(self) -> tuple[object, ...]:
        return self.from_state, (self.to_state(), self.has_slots)


class Bounded(NamedTuple):
    """Bins, with what tells which class is positive."""

    binned: Binned
    rule: Rule | None
    classes: Sequence[Label]

    def ranges(self, positive: Label) -> Value:
        return self.binned.ranges(positive != self.binned.classes[0])

    def as_rows(self) -> Columns:
        """Of bins without slots: a row for each class of each, scored by the bin's number."""
        weights = self.binned.bins.to_arrays()[-1][:-4]  # Without the two ends.
        rows, classes = np.flatnonzero(weights), list(self.binned.classes)
        truth = Coded(rows % 2, classes)
        return Columns(truth, rows // 2, weights[rows], positive=self.rule, classes=self.classes)

    @property
    def weight(self) -> Value:
        return sum(self.ranges(self.classes[-1])[:2])


class ScoreBins(Statistic[Bounded]):
    """One summary serves every area."""

    key = ("score_bins",)
    reads_classes = True
    follows_earlier = True

    def accumulate(self, columns: Columns) -> Binned:
        return self.accumulate_after(None, columns)

    def accumulate_after(self, earlier: Summary | None, columns: Columns) -> Binned:
        scores = numbers(columns.prediction, "y_score")
        width = scores.shape[1] if scores.ndim > 1 else 1
        # With one column, which class is positive can wait.
        rule = columns.positive if width > 1 else None
        rows = _ONE_COLUMN.loaded(columns._replace(prediction=scores, positive=rule))[0]
        truth = rows.truth
        require(
            truth.ndim == 1 == rows.prediction.ndim,
            "exact=False is for two classes, with one label and one score in each row.",
        )
        scores, weights, slots = rows[1:4]
        _check_fits_a_float(scores)
        if weights is not None:
            check_values(weights, "sample_weight", "non_negative")
        start = earlier.bins if isinstance(earlier, Binned) and not earlier.has_slots else None
        try:
            bins, classes = scan_binary(
                lambda codes, sides: _core.ScoreBins.of(
                    ((codes, sides), scores, weights, slots), start
                ),
                truth,
                GREATER,
            )
        except _core.Fault as fault:
            raise explain(fault, SCORED, truth, scores, weights) from None
        if bins is None:
            raise misfit(distinct(truth, "y_true"), width)
        if columns.classes is not None:
            check_declared(truth, classes, columns.classes)
        # The kernel's second class is the greater one, even if there is no other.
        found = Binned(bins if len(classes) == 2 else bins.swapped(), classes, width, bool(slots))
        if width == 2 and columns.classes is not None:
            return Binned(found._over(columns.classes), columns.classes, width, bool(slots))
        return found

    def for_logits(self) -> tuple[Statistic[Weighed], Form]:
        return self, "order"

    def complete(self, summary: Binned, columns: Columns) -> Bounded:
        return Bounded(summary, columns.positive, columns.classes or summary.classes)

    def read(self, columns: Columns) -> Bounded:
        return self.complete(self.accumulate(columns), columns)

    def restore(self, tree: Tree, saved: Saved) -> Summary:
        is_fit = tree["sizes"].shape == (saved.slots or (1,)) and tree["width"] in (1, 2)
        require(is_fit and len(saved.labels(tree["labels"])) <= 2, "bins do not fit the rows")
        return Binned.from_state(tree, bool(saved.slots))


def _check_fits_a_float(scores: Numbers) -> None:
    """Integers that round to one float would pass for a tie, which the bound does not cover."""
    if scores.dtype.kind not in "iu" or scores.dtype.itemsize < 8:
        return
    if any(len(own) and max(int(own.max()), -int(own.min())) > 2**53 for own in chunks_of(scores)):
        values = np.asarray(scores)
        row = int(np.argmax((values > 2**53) | (values < -(2**53))))
        raise InputError(
            "Input y_score has an integer past 2**53, too long for exact=False", "y_score", row
        )
