"""Readers that reduce a term of each row or query to `Sums`."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._inputs.forms import NUMERIC_DTYPES, Numbers, Ragged
from .._inputs.items import item_lists, shared_ids
from .._inputs.labels import indicator_lists, refusal, target_type, unsupported
from .._inputs.loading import load
from .._inputs.numbers import check_rows, check_values, explain, matrix_or_vector, numbers
from .._types import Array, Names, Slots
from .sums import MAX, SPREAD, SUM, Sums

PREDICTED: Names = ("y_true", "y_pred")
SCORED: Names = ("y_true", "y_score")
# Words what is wrong with a finite value, from the argument's name and the value.
Rule = Callable[[str, Any], str]

_LAYOUTS = {"sum": SUM, "max": MAX, "spread": SPREAD}


class Terms:
    """Terms from the table in `src/terms/pointwise.rs`, each as "name" or "reduction name"."""

    __slots__ = ("kernel", "key", "layout", "rule")

    def __init__(self, *terms: str, parameter: float = 0.0, rule: Rule | None = None) -> None:
        parsed = [(term.split()[-1], term.rpartition(" ")[0] or "sum") for term in terms]
        self.key, self.rule = (terms, parameter), rule
        self.kernel = _core.Terms(parsed, parameter).sums
        self.layout = "".join(_LAYOUTS[reduction] for _, reduction in parsed)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Terms) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def per_row(self, truth: Numbers, prediction: Numbers) -> Array:
        """The values before any reduction, as [row, output and term]."""
        try:
            return self.kernel(truth, prediction, None, None, None, True).reshape(len(truth), -1)
        except _core.Fault as fault:
            raise explain(fault, PREDICTED, truth, prediction, None, self.rule) from None


cached_terms = functools.lru_cache(maxsize=64)(Terms)


def paired_numbers(truth: Any, prediction: Any, weights: Any) -> tuple[Numbers, Numbers]:
    truth, prediction = numbers(truth, "y_true"), numbers(prediction, "y_pred")
    check_rows(PREDICTED, truth, prediction, weights)
    if (truth.ndim != 1 or prediction.ndim != 1) and truth.shape != prediction.shape:
        widths = [values.shape[1] if values.ndim == 2 else 1 for values in (truth, prediction)]
        raise ValueError(
            "y_true and y_pred have different number of output ({}!={})".format(*widths)
        )
    return truth, prediction


def read_pointwise(truth: Any, prediction: Any, weights: Any, slots: Slots, terms: Terms) -> Sums:
    truth, prediction = paired_numbers(truth, prediction, weights)
    try:
        return Sums(terms.kernel(truth, prediction, None, weights, slots, False), terms.layout)
    except _core.Fault as fault:
        raise explain(fault, PREDICTED, truth, prediction, weights, terms.rule) from None


_EPSILONS = {np.dtype(code): float(np.finfo(code).eps) for code in "ef"}


def clipping(probabilities: Numbers) -> float:
    """How far log loss keeps probabilities from 0 and 1: the epsilon of their dtype."""
    return _EPSILONS.get(probabilities.dtype, 2.220446049250313e-16)


def read_column_log_losses(
    truth: Any, probabilities: Any, weights: Any, slots: Slots, _: None
) -> Sums:
    names = ("Y", "P")
    truth, probabilities = numbers(truth, "Y"), numbers(probabilities, "P")
    check_rows(names, truth, probabilities, weights)
    _check_same_shape(names, truth, probabilities)
    kernel = cached_terms("log_loss", parameter=clipping(probabilities)).kernel
    try:
        return Sums(kernel(truth, probabilities, (1, 0), weights, slots, False), SUM)
    except _core.Fault as fault:
        allowed = ("0 or 1", "in [0, 1]")[fault.args[1] == 1]
        rule = f"Input {{}} contains {{}}, which is not {allowed},".format
        raise explain(fault, names, truth, probabilities, weights, rule) from None


def _check_same_shape(names: Names, truth: Any, other: Any) -> None:
    if truth.shape != other.shape:
        raise ValueError(
            f"{names[0]} and {names[1]} have different shape: {truth.shape} and {other.shape}."
        )


def read_label_ranking(truth: Any, scores: Any, weights: Any, slots: Slots, term: str) -> Sums:
    truth, scores = load(truth, "y_true"), matrix_or_vector(scores, "y_score")
    if scores.ndim == 1:
        check_values(scores, "y_score")
    if term == "coverage" and min(truth.ndim, scores.ndim) == 1:
        raise ValueError("Expected 2D array, got 1D array instead for y_true or y_score.")
    check_rows(SCORED, truth, scores, weights)
    if truth.ndim != 2 or (type(truth) is not Ragged and truth.dtype not in NUMERIC_DTYPES):
        raise unsupported(truth, "y_true")
    if truth.shape[1] == 1 and term != "average_precision":
        raise unsupported(truth[:, 0], "y_true")
    _check_same_shape(SCORED, truth, scores)
    try:
        return Sums(
            _core.label_ranking_sums(term, indicator_lists(truth), scores, weights, slots), SUM
        )
    except _core.Fault as fault:
        if fault.args[:2] == ("value", 0):
            raise unsupported(truth, "y_true") from None
        raise explain(fault, SCORED, truth, scores, weights) from None


def read_gains(
    truth: Any, scores: Any, weights: Any, slots: Slots, term: tuple[float, bool, bool]
) -> Sums:
    truth, scores = matrix_or_vector(truth, "y_true"), matrix_or_vector(scores, "y_score")
    check_rows(SCORED, truth, scores, weights)
    if truth.shape[1:] == (1,) and term[1]:
        raise ValueError(
            "Computing NDCG is only meaningful when there is more than 1 document. Got 1 instead."
        )
    if truth.shape[1:] in ((), (1,)):
        check_values(scores, "y_score")
        formats = ("multilabel-indicator", "continuous-multioutput", "multiclass-multioutput")
        found = target_type(numbers(truth, "y_true"), "y_true")
        raise refusal(
            f"Only {formats} formats are supported. Got {found} instead", (truth[:0], "y_true")
        )
    _check_same_shape(SCORED, truth, scores)
    try:
        return Sums(_core.gain_sums(term, truth, scores, weights, slots), SUM)
    except _core.Fault as fault:
        rule = "ndcg_score should not be used on negative y_true values".format
        raise explain(fault, SCORED, truth, scores, weights, rule) from None


def _scan_lists(
    truth: Any, ranked: Any, weights: Any, slots: Slots, term: tuple[str, float], per_row: bool
) -> Any:
    truth = item_lists(truth, "y_true", ordered=False)
    ranked = item_lists(ranked, "y_pred", ordered=True)
    check_rows(PREDICTED, truth, ranked, weights)
    sides = shared_ids(truth, ranked)
    try:
        return _core.list_sums(term, sides[0], sides[1], weights, slots, per_row)
    except _core.Fault as fault:
        raise explain(fault, PREDICTED, None, None, weights) from None


def read_lists(
    truth: Any, ranked: Any, weights: Any, slots: Slots, term: tuple[str, float]
) -> Sums:
    """Fields: the score, and whether the query has a relevant item."""
    return Sums(_scan_lists(truth, ranked, weights, slots, term, False), SUM * 2)


def list_terms(truth: Any, ranked: Any, term: tuple[str, float]) -> Array:
    """The fields of `read_lists`, for each query."""
    return _scan_lists(truth, ranked, None, None, term, True).reshape(-1, 2).T
