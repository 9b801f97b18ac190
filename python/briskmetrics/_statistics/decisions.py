"""Labels decided from scores: by a threshold, or by the best of one score per class."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from .._errors import UsageError, check_table_size, require
from .._inputs.forms import Coded, Numbers
from .._inputs.labels import distinct, in_order, targets
from .._inputs.numbers import check_rows, check_values, numbers
from .._inputs.placement import Placement
from .._inputs.positive import GREATER
from .._types import Array, Label
from .counts import Counts, LabelCounts, Tally, label_totals
from .protocol import Columns, Saved, Statistic, Summary, Tree, Unloaded, Weighed
from .score_columns import misfit, positive_column, united
from .terms import SCORED


class Decisions(Tally):
    """For each true label: the weight of each decision, then its rows. `width` counts scores.

    Which label a decision stands for depends on all the labels, so they go by number.
    """

    __slots__ = ()
    kind = "decisions"

    def merge(self, other: Self, placement: Placement | None) -> Self:
        united(self.classes, other.classes, self.width)
        return super().merge(other, placement)


class Decided(Statistic[Weighed]):
    """Another statistic, of the labels that the scores decide."""

    reads_classes = True

    def __init__(self, inner: Statistic[Weighed], threshold: float | None) -> None:
        self.inner, self.threshold, self.keeps_rows = inner, threshold, inner.keeps_rows
        self.key = ("decided", inner.key, threshold)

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
        check_rows(SCORED, truth, scores, None)
        if truth.ndim != 1 or scores.ndim == 1:
            return truth, self._reached(scores), 1
        if self.threshold is None:
            check_values(scores, "y_score")
            return truth, np.argmax(scores, axis=1), scores.shape[1]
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
        slots = columns.slots
        choices, count = max(width, 2), slots[1] if slots else 1
        check_table_size(2, choices, choices, count)
        cells = decisions if slots is None else decisions * count + np.asarray(slots[0])
        totals = label_totals(truth, columns.weights, (cells, choices * count))
        table: Array = totals.table.reshape(2, -1, choices, count).swapaxes(1, 2)
        table = table.reshape(2 * choices, -1, count)
        classes = united(totals.classes, (), width)
        return Decisions(classes, table if slots else table[..., 0], width=width)

    def complete(self, summary: Summary, columns: Columns) -> Weighed:
        if not isinstance(summary, Decisions):
            return super().complete(summary, columns)
        meanings = self._meanings(summary.classes, summary.width, columns)
        classes = in_order(meanings)
        table = summary.over(classes).table
        table = table.reshape(2, len(classes), *table.shape[1:])
        weights, rows = table[:, [meanings.index(label) for label in classes]].swapaxes(1, 2)
        hits = np.moveaxis(weights.diagonal(), -1, 0)
        fields = np.array([hits, weights.sum(1), weights.sum(0), rows.sum(1), rows.sum(0)])
        pairs = weights.astype(np.int64) if columns.weights is None else weights
        has_pairs = isinstance(self.inner, Counts) and self.inner.pairs
        counts = LabelCounts(classes, fields, pairs if has_pairs else None)
        occurs = np.any(fields[3:].reshape(2, len(classes), -1), axis=(0, 2)).tolist()
        return counts.over([label for label, kept in zip(classes, occurs, strict=True) if kept])

    def restore(self, tree: Tree, saved: Saved) -> Summary:
        if tree["kind"] != Decisions.kind:
            require(tree["width"], "a table does not fit its metric")
            return self.inner.restore(tree, saved)
        labels, width = saved.labels(tree["labels"]), tree["width"]
        require(width and (width == 1) <= (self.threshold is not None), "scores are not decided")
        return Decisions.restored(tree, saved, united(labels, (), width), 2 * max(width, 2))
