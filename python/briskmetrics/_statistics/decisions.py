"""Labels decided from scores: by a threshold, or by the best of one score per class."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from .. import _core
from .._errors import UsageError, check_table_size, require
from .._inputs.forms import Coded, Numbers
from .._inputs.labels import Labels, distinct, in_order, positions, targets
from .._inputs.logits import Form
from .._inputs.numbers import check_rows, check_values, explain, numbers
from .._inputs.placement import Placement
from .._inputs.positive import GREATER
from .._types import Array, Label
from .counts import Tally, label_totals, row_totals
from .protocol import Columns, Saved, Statistic, Summary, Tree, Unloaded, Weighed
from .score_columns import declared_places, is_sorted, misfit, positive_column, united
from .terms import SCORED
from .top_classes import Cells, TopClasses


class Decisions(Tally):
    """For each true label: the weight of each decision, then its rows. `width` counts scores.

    Which label a decision stands for depends on all the labels, so they go by number.
    """

    __slots__ = ()
    kind = "decisions"

    def merge(self, other: Self, placement: Placement | None) -> Self:
        united(self.classes, other.classes, self.width)
        return super().merge(other, placement)

    def occupied(self) -> Cells:
        weights, rows = self.table.reshape(2, -1, *self.table.shape[1:])
        decisions, places, *slots = found = np.nonzero(rows)
        own = (slots[0], rows.shape[2]) if slots else None
        return Cells(places, decisions, own, weights[found], rows[found])


class Decided(Statistic[Weighed]):
    """Another statistic, of the labels that the scores decide."""

    reads_classes = True

    def __init__(
        self, inner: Statistic[Weighed], threshold: float | None, domain: str = "finite"
    ) -> None:
        self.inner, self.threshold, self.keeps_rows = inner, threshold, inner.keeps_rows
        self.key, self.domain = ("decided", inner.key, threshold), domain

    def for_logits(self) -> tuple[Statistic[Weighed], Form]:
        if self.threshold is None:
            return Decided(self.inner, None, "logit"), "logits"
        require(
            0 <= self.threshold <= 1,
            f"With from_logits, a threshold is a probability, which {self.threshold} is not.",
            UsageError,
        )
        return self, "probabilities"

    def _reached(self, scores: Numbers) -> Array:
        if self.threshold is None:
            raise UsageError(
                "A metric of labels needs y_pred, or a threshold (--threshold) to cut y_score at, "
                "such as threshold=0.5."
            )
        check_values(scores, "y_score")
        with np.errstate(over="ignore"):
            return np.greater_equal(np.asarray(scores), self.threshold)

    def _numbered(self, columns: Columns) -> tuple[Unloaded, Array, int]:
        """The truth, each row's decision, and how many columns of scores there are."""
        truth, scores = targets(columns.truth, "y_true"), numbers(columns.prediction, "y_score")
        check_rows(SCORED, truth, scores, columns.weights)
        if truth.ndim != 1 or scores.ndim == 1:
            return truth, self._reached(scores), 1
        if self.threshold is None:
            try:
                return truth, _core.top_class(scores, self.domain)[0], scores.shape[1]
            except _core.Fault as fault:
                raise explain(fault, SCORED, truth, scores, None) from None
        if scores.shape[1] > 2:
            raise ValueError(
                f"A threshold needs two classes, but y_score has shape {scores.shape}."
            )
        rule = columns.positive or GREATER
        scores = positive_column(truth, scores, rule, columns.classes, False)[0]
        return truth, self._reached(scores), 2

    def _meanings(self, seen: Sequence[Label], width: int, columns: Columns) -> list[Label]:
        """The label that each decision stands for."""
        classes, rule = in_order({*seen, *(columns.classes or ())}), columns.positive or GREATER
        classes = rule.both(classes) if width <= 2 else classes
        if len(classes) != max(width, 2):
            raise misfit(classes, width)
        is_reversed = self.threshold is not None and rule.among(classes) == classes[0]
        return classes[::-1] if is_reversed else classes

    def simplified(self, columns: Columns) -> tuple[Statistic[Weighed], Columns]:
        truth, decisions, width = self._numbered(columns)
        if truth.ndim != 1:
            return self.inner, columns._replace(truth=truth, prediction=decisions)
        meanings = self._meanings(distinct(truth, "y_true"), width, columns)
        codes = decisions.view(np.uint8) if decisions.dtype == bool else decisions
        return self.inner, columns._replace(truth=truth, prediction=Coded(codes, meanings))

    def read(self, columns: Columns) -> Weighed:
        return self.inner.read(self.simplified(columns)[1])

    def accumulate(self, columns: Columns) -> Summary:
        truth, decisions, width = self._numbered(columns)
        if truth.ndim != 1 or self.keeps_rows:
            return self.inner.accumulate(columns._replace(truth=truth, prediction=decisions))
        if self.threshold is None:
            return _top_classes(truth, decisions, width, columns)
        slots = columns.slots
        check_table_size(2, 2, 2, count := slots[1] if slots else 1)
        cells = decisions if slots is None else decisions * count + np.asarray(slots[0])
        totals = label_totals(truth, columns.weights, (cells, 2 * count))
        table: Array = totals.table.reshape(2, -1, 2, count).swapaxes(1, 2).reshape(4, -1, count)
        classes = united(totals.classes, (), width)
        return Decisions(classes, table if slots else table[..., 0], width=width)

    def complete(self, summary: Summary, columns: Columns) -> Weighed:
        if not isinstance(summary, Decisions | TopClasses):
            return super().complete(summary, columns)
        meanings = self._meanings(summary.classes, summary.width, columns)
        cells = summary.occupied()
        truth = Coded(cells.places, list(summary.classes))
        weights = None if columns.weights is None else cells.weights
        rows = Columns(truth, Coded(cells.decisions, meanings), weights, cells.slots)
        return self.inner.read_counted(rows, cells.rows)

    def restore(self, tree: Tree, saved: Saved) -> Summary:
        if tree["kind"] == TopClasses.kind:
            require(self.threshold is None, "a table does not fit its metric")
            return TopClasses.restored(tree, saved)
        if tree["kind"] != Decisions.kind:
            require(tree["width"], "a table does not fit its metric")
            return self.inner.restore(tree, saved)
        labels, width = saved.labels(tree["labels"]), tree["width"]
        require(width in (1, 2) and self.threshold is not None, "scores are not decided")
        return Decisions.restored(tree, saved, united(labels, (), width), 4)


def _top_classes(truth: Labels, decisions: Array, width: int, columns: Columns) -> TopClasses:
    classes, places, totals = columns.classes or (), None, None
    if type(classes) is tuple and len(classes) == width and is_sorted(classes):
        places = declared_places(truth, classes)
    if places is None:
        classes = united(distinct(truth, "y_true"), (), width)
        places = positions(truth, classes, "y_true")
    if (weights := columns.weights) is not None:
        row_totals(len(weights), weights, None)  # Names a bad weight by its row.
        totals = np.array([weights, np.ones(len(weights))], np.float64)
    return TopClasses.of(classes, width, columns.slots, np.asarray(places), decisions, totals)
