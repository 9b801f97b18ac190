"""Sums of a term of each true and predicted number, or of each row of two matrices."""

import functools
from collections.abc import Callable

import numpy as np

from .. import _core
from .._inputs.forms import NUMERIC_DTYPES, Column, Numbers, Ragged
from .._inputs.labels import indicator_lists, refusal, target_type, unsupported
from .._inputs.loading import load
from .._inputs.logits import Form
from .._inputs.numbers import (
    are_ready,
    check_rows,
    check_values,
    explain,
    matrix_or_vector,
    numbers,
)
from .._types import Array, Names
from .protocol import Columns, Statistic, Weighed
from .sums import COSPREAD, MAX, SPREAD, SUM, Summed, Sums

PREDICTED: Names = ("y_true", "y_pred")
SCORED: Names = ("y_true", "y_score")
# Words what is wrong with a finite value, from the argument's name and the value.
type Complaint = Callable[[str, float], str]
_LAYOUTS = {"sum": SUM, "max": MAX, "spread": SPREAD, "cospread": COSPREAD}
_EPSILONS = {np.dtype(code): float(np.finfo(code).eps) for code in "ef"}


def clipping(probabilities: Numbers) -> float:
    """How far log loss keeps probabilities from 0 and 1: the epsilon of their dtype."""
    return _EPSILONS.get(probabilities.dtype, 2.220446049250313e-16)


def paired_numbers(columns: Columns) -> tuple[Numbers, Numbers]:
    truth, prediction = numbers(columns.truth, "y_true"), numbers(columns.prediction, "y_pred")
    check_rows(PREDICTED, truth, prediction, columns.weights)
    if (truth.ndim != 1 or prediction.ndim != 1) and truth.shape != prediction.shape:
        widths = [values.shape[1] if values.ndim == 2 else 1 for values in (truth, prediction)]
        raise ValueError(
            "y_true and y_pred have different number of output ({}!={})".format(*widths)
        )
    return truth, prediction


def check_same_shape(names: Names, truth: Column, other: Column) -> None:
    if truth.shape != other.shape:
        raise ValueError(
            f"{names[0]} and {names[1]} have different shape: {truth.shape} and {other.shape}."
        )


class Terms(Summed[Sums]):
    """Terms from the table in `src/terms/pointwise.rs`, each as "name" or "reduction name"."""

    has_outputs = True

    def __init__(
        self, *terms: str, parameter: float = 0.0, complaint: Complaint | None = None
    ) -> None:
        parsed = [(term.split()[-1], term.rpartition(" ")[0] or "sum") for term in terms]
        self.key, self.terms, self.complaint = ("terms", terms, parameter), terms, complaint
        self.kernel = _core.Terms(parsed, parameter).sums
        self.layout = "".join(_LAYOUTS[reduction] for _, reduction in parsed)

    def read(self, columns: Columns) -> Sums:
        truth, prediction, weights, slots, _, _, _ = columns
        if not are_ready(truth, prediction, weights):
            truth, prediction = paired_numbers(columns)
        try:
            fields = self.kernel(truth, prediction, None, weights, slots, False)
        except _core.Fault as fault:
            raise explain(fault, PREDICTED, truth, prediction, weights, self.complaint) from None
        return Sums(fields, self.layout)

    def per_row(self, truth: Numbers, prediction: Numbers) -> Array:
        """The values before any reduction, as [row, output and term]."""
        try:
            return self.kernel(truth, prediction, None, None, None, True).reshape(len(truth), -1)
        except _core.Fault as fault:
            raise explain(fault, PREDICTED, truth, prediction, None, self.complaint) from None


cached_terms = functools.lru_cache(maxsize=64)(Terms)


class ColumnLogLosses(Summed[Sums]):
    """The binary log loss of each column."""

    has_outputs = True

    def __init__(self, term: str = "log_loss") -> None:
        self.key, self.term = ("column_log_losses",), term

    def for_logits(self) -> tuple[Statistic[Weighed], Form]:
        return ColumnLogLosses("logit_loss"), "logits"

    def read(self, columns: Columns) -> Sums:
        names, weights = ("Y", "P"), columns.weights
        truth, scores = numbers(columns.truth, "Y"), numbers(columns.prediction, "P")
        check_rows(names, truth, scores, weights)
        check_same_shape(names, truth, scores)
        kernel = cached_terms(self.term, parameter=clipping(scores)).kernel
        try:
            return Sums(kernel(truth, scores, (1, 0), weights, columns.slots, False), SUM)
        except _core.Fault as fault:
            allowed = ("0 or 1", "in [0, 1]")[fault.args[1] == 1]
            complaint = f"Input {{}} contains {{}}, which is not {allowed},".format
            raise explain(fault, names, truth, scores, weights, complaint) from None


class LabelRanks(Summed[Sums]):
    """A term of where each row's true labels rank among its scores."""

    def __init__(self, term: str) -> None:
        self.key, self.term = ("label_ranks", term), term

    def read(self, columns: Columns) -> Sums:
        truth = load(columns.truth, "y_true")
        scores, term = matrix_or_vector(columns.prediction, "y_score"), self.term
        if scores.ndim == 1:
            check_values(scores, "y_score")
        if term == "coverage" and min(truth.ndim, scores.ndim) == 1:
            raise ValueError("Expected 2D array, got 1D array instead for y_true or y_score.")
        check_rows(SCORED, truth, scores, columns.weights)
        if truth.ndim != 2 or (type(truth) is not Ragged and truth.dtype not in NUMERIC_DTYPES):
            raise unsupported(truth, "y_true")
        if truth.shape[1] == 1 and term != "average_precision":
            raise unsupported(truth[:, 0], "y_true")
        check_same_shape(SCORED, truth, scores)
        try:
            lists = indicator_lists(truth)
            fields = _core.label_ranking_sums(term, lists, scores, columns.weights, columns.slots)
        except _core.Fault as fault:
            if fault.args[:2] == ("value", 0):
                raise unsupported(truth, "y_true") from None
            raise explain(fault, SCORED, truth, scores, columns.weights) from None
        return Sums(fields, SUM)


class Gains(Summed[Sums]):
    """Each row's discounted gain down to rank `k`."""

    def __init__(self, k: float, normalized: bool, shares_ties: bool) -> None:
        self.term = k, normalized, shares_ties
        self.key = ("gains", *self.term)

    def read(self, columns: Columns) -> Sums:
        truth, weights = matrix_or_vector(columns.truth, "y_true"), columns.weights
        scores = matrix_or_vector(columns.prediction, "y_score")
        check_rows(SCORED, truth, scores, weights)
        if truth.shape[1:] == (1,) and self.term[1]:
            raise ValueError(
                "Computing NDCG is only meaningful when there is more than 1 document. Got 1 "
                "instead."
            )
        if truth.shape[1:] in ((), (1,)):
            check_values(scores, "y_score")
            formats = ("multilabel-indicator", "continuous-multioutput", "multiclass-multioutput")
            found = target_type(numbers(truth, "y_true"), "y_true")
            raise refusal(
                f"Only {formats} formats are supported. Got {found} instead", (truth[:0], "y_true")
            )
        check_same_shape(SCORED, truth, scores)
        try:
            return Sums(_core.gain_sums(self.term, truth, scores, weights, columns.slots), SUM)
        except _core.Fault as fault:
            complaint = "ndcg_score should not be used on negative y_true values".format
            raise explain(fault, SCORED, truth, scores, weights, complaint) from None
