"""Labels decided from scores: by a threshold, or by the best of one score per class.

Which label a decision stands for depends on all the labels, so batches count decisions by number.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from .._errors import check_table_size
from .._inputs.forms import Coded
from .._inputs.labels import distinct, in_order, label_vector, shown, targets
from .._inputs.numbers import check_rows, check_values, numbers
from .._inputs.placement import Placement
from .._inputs.positive import not_a_label
from .._metrics.registry import Metric
from .._statistics.counts import LabelCounts, Tally, label_totals
from .._statistics.terms import SCORED
from .._types import Array, Slots


class Decision(NamedTuple):
    threshold: float | None
    pos_label: Any
    labels: tuple[Any, ...] | None

    @classmethod
    def of(cls, metric: Metric) -> Self:
        labels = metric.classes or metric.options.get("labels")
        return cls(metric.threshold, metric.options.get("pos_label"), labels and tuple(labels))

    def reached(self, scores: Any) -> Array:
        """Which scores are at or above the threshold."""
        if self.threshold is None:
            raise ValueError(
                "A metric of labels needs y_pred, or a threshold to cut y_score at, such as "
                "threshold=0.5."
            )
        check_values(scores, "y_score")
        with np.errstate(over="ignore"):
            return np.greater_equal(scores, self.threshold)

    def numbers(self, scores: Any) -> tuple[Array, int]:
        """Each row's decision, and how many columns of scores there are."""
        if scores.ndim == 1:
            return self.reached(scores), 1
        if self.threshold is not None:
            raise ValueError(
                f"A threshold needs one score per row, but y_score has shape {scores.shape}."
            )
        check_values(scores, "y_score")
        return np.argmax(scores, axis=1), scores.shape[1]

    def meanings(self, classes: list[Any], columns: int) -> list[Any]:
        """The label that each decision stands for, once all true `classes` are known."""
        classes = in_order({*classes, *(self.labels or ())})
        if columns == 1 and len(classes) == 1:
            lone = classes[0]
            if self.pos_label is not None and self.pos_label != lone:
                classes = [lone, self.pos_label]
            elif lone in (0, 1, -1):
                classes = [type(lone)(0 if lone == 1 else lone), type(lone)(1)]
        if len(classes) != max(columns, 2):
            raise ValueError(
                f"y_true has {len(classes)} class(es), {shown(classes)}, which does not fit "
                f"{columns} column(s) of scores."
                + " Name the absent ones with metric(..., classes=[...])."
                * (len(classes) < max(columns, 2))
            )
        if columns > 1 or self.pos_label in (None, classes[1]):
            return classes
        if self.pos_label != classes[0]:
            raise not_a_label(self.pos_label, classes)
        return classes[::-1]

    def decided(self, truth: Any, scores: Any) -> Coded | Array:
        """The predicted labels, where all rows are at hand or they are multilabel."""
        truth, scores = targets(truth, "y_true"), numbers(scores, "y_score")
        check_rows(SCORED, truth, scores, None)
        if truth.ndim != 1:
            return self.reached(scores)
        decisions, columns = self.numbers(scores)
        return Coded(
            decisions.view(np.uint8) if columns == 1 else decisions,
            self.meanings(distinct(truth, "y_true"), columns),
        )

    def counted(self, truth: Any, scores: Any, weights: Any, slots: Slots) -> "Decisions":
        truth, scores = label_vector(truth, "y_true"), numbers(scores, "y_score")
        decisions, columns = self.numbers(scores)
        choices, count = max(columns, 2), slots[1] if slots else 1
        check_table_size(2, choices, choices, count)
        cells = decisions if slots is None else decisions * count + np.asarray(slots[0])
        totals = label_totals(truth, weights, (cells, choices * count))
        table = (
            totals.table.reshape(2, -1, choices, count)
            .swapaxes(1, 2)
            .reshape(2 * choices, -1, count)
        )
        return Decisions(totals.labels, table if slots else table[..., 0], width=columns).checked()


class Decisions(Tally):
    """For each true label: the weight of each decision, then its rows. `width` counts scores."""

    __slots__ = ()

    def checked(self) -> Self:
        if len(self.labels) > max(self.width, 2):
            Decision(None, None, None).meanings(self.labels, self.width)
        return self

    def merged(self, other: Self, placement: Placement | None) -> Self:
        return super().merged(other, placement).checked()

    def as_counts(self, decision: Decision, weighted: bool) -> LabelCounts:
        meanings = decision.meanings(self.labels, self.width)
        classes = in_order(meanings)
        table = self.over(classes).table
        table = table.reshape(2, len(classes), *table.shape[1:])
        weights, rows = table[:, [meanings.index(label) for label in classes]].swapaxes(1, 2)
        hits = np.moveaxis(weights.diagonal(), -1, 0)
        fields = np.array([hits, weights.sum(1), weights.sum(0), rows.sum(1), rows.sum(0)])
        counts = LabelCounts(classes, fields, weights if weighted else weights.astype(np.int64))
        occurs: Any = fields[3:].reshape(2, len(classes), -1).any(axis=(0, 2))
        return counts.over([label for label, kept in zip(classes, occurs, strict=True) if kept])
