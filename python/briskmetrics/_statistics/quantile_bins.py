"""Sums in bins of predicted probability that each hold the same weight."""

from collections.abc import Sequence

import numpy as np

from .. import _core
from .._errors import check_table_size
from .._inputs.forms import Numbers
from .._inputs.labels import distinct, label_vector
from .._inputs.logits import Form
from .._inputs.numbers import check_rows, check_values, explain, numbers
from .._inputs.positive import GREATER, Positive, Rule, positive_among, scan_binary
from .._types import Array, Label, Names, Value
from .calibration import as_fields, not_binary, top_class
from .class_scores import ClassSums, probability_complaint
from .protocol import Columns, Draws, Replicates, Statistic, Summary, Weighed
from .ranking import Ranking, Wanted
from .score_columns import check_declared
from .sums import SUM


class QuantileBins(Ranking):
    """Gives the sums of `EqualBins`. Each slot is cut at its own quantiles."""

    symmetric = shares_sweep = False
    domain = "probability"

    def __init__(
        self, count: int, names: Names, labels: tuple[Label, ...] | None, pos_label: Label | None
    ) -> None:
        positive = GREATER if pos_label is None else pos_label
        super().__init__(Wanted(), positive, "quantile_bins", count, labels)
        self.count, self.names, self.labels = count, names, labels
        self.names_columns = labels is not None

    def _positive(self, rule: Rule, classes: Sequence[object]) -> Positive:
        return rule.among(classes)

    def for_logits(self) -> tuple[Statistic[Weighed], Form]:
        return self, "probabilities"

    def loaded(self, columns: Columns) -> tuple[Columns, Positive]:
        truth = label_vector(columns.truth, "y_true")
        scores, weights = numbers(columns.prediction, self.names[1]), columns.weights
        check_rows(self.names, truth, scores, weights)
        if weights is not None:
            check_values(weights, "sample_weight", "non_negative")
        classes = columns.classes if self.labels is None else self.labels
        return super().loaded(columns._replace(truth=truth, prediction=scores, classes=classes))

    def _table(self, rows: Columns, codes: Numbers, sides: tuple[int, int | None]) -> Array:
        check_table_size(8, self.count, rows.slots[1] if rows.slots else 1)
        return _core.quantile_calibration_sums(((codes, sides), *rows[1:4]), self.count, None)

    def _sums(self, table: Array, classes: Sequence[Label], has_slots: bool) -> ClassSums:
        return ClassSums(as_fields(table, self.count, has_slots), SUM * 4, classes, 1)

    def read(self, columns: Columns) -> ClassSums:  # type: ignore[override]
        rows, positive = self.loaded(columns)
        try:
            if rows.prediction.ndim == 1:
                table, classes = self._of_positive(rows, positive)
            else:
                hits, tops, classes = top_class(rows, self.positive)
                table = self._table(rows._replace(prediction=tops), hits, (1, 0))
        except _core.Fault as fault:
            raise explain(fault, self.names, *rows[:3], probability_complaint) from None
        return self._sums(table, classes, rows.slots is not None)

    def _of_positive(self, rows: Columns, positive: Positive) -> tuple[Array, Sequence[Label]]:
        classes = distinct(rows.truth, "y_true")
        if rows.classes is not None:
            check_declared(rows.truth, classes, rows.classes)
            classes = list(rows.classes)
        if len(classes) > 2:
            raise ValueError(not_binary(classes, rows.prediction.shape))
        # As for bins of equal width, a lone class is positive only if it is 1.
        label = (
            1 if positive is GREATER and len(classes) == 1 else positive_among(positive, classes)
        )
        table, _ = scan_binary(lambda *labels: self._table(rows, *labels), rows.truth, label)
        return np.asarray(table), classes

    def accumulate(self, columns: Columns) -> Summary:
        check_values(numbers(columns.prediction, "y_score"), "y_score", "probability")
        if columns.weights is not None:
            check_values(columns.weights, "sample_weight", "non_negative")
        return super().accumulate(columns)

    def check_several(self, rows: Columns) -> None:
        label_vector(rows.truth, "y_true")

    def resample(
        self, models: Sequence[Columns], observed: Value, draws: Draws
    ) -> Replicates | None:
        return None

    def sweep(self, rows: Columns, position: list[float] | None) -> Array:
        """The fields are the flat table [field, bin]."""
        if not len(rows.truth):
            return np.zeros(4 * self.count)
        if position is None:
            return self._table(rows, rows.truth, (1, 0)).reshape(4 * self.count, -1)
        standing = [sum(position[:2]), sum(position[2:4]), *position[4:]]
        scored = (rows.truth, (1, 0)), rows.prediction, rows.weights, None
        return _core.quantile_calibration_sums(scored, self.count, [standing])

    def combine(self, ranges: Array) -> Array:
        return ranges.sum(axis=0)

    def from_fields(self, fields: Value) -> ClassSums:
        table = np.asarray(fields)[: 4 * self.count]
        return self._sums(table, (), table.ndim == 2)
