"""Sums over a true class and its scores: one per row for two classes, else one per class."""

import copy
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from .. import _core
from .._errors import require
from .._inputs.forms import Coded, Column, Numbers, Ragged
from .._inputs.labels import (
    Labels,
    coded,
    distinct,
    in_order,
    refusal,
    target_type,
    targets,
    unsupported,
)
from .._inputs.logits import Form
from .._inputs.numbers import are_ready, check_rows, explain, numbers
from .._inputs.placement import Placement
from .._inputs.positive import GREATER, Positive, Rule, positive_among, scan_binary
from .._types import Label, Names, Value
from .counts import label_totals
from .protocol import Columns, Saved, Statistic, Summary, Tree, Weighed
from .score_columns import (
    are_column_numbers,
    check_declared,
    distance_from_one,
    misfit,
    positive_column,
    united,
)
from .sums import MAX, SUM, Summed, Sums, restored_fields
from .terms import Terms, cached_terms, clipping

type Kernel = Callable[[Numbers, tuple[int, int | None]], Value]
# Words a misfit from the classes, the shape of the scores, and whether labels were given.
type Wording = Callable[[Sequence[Label], tuple[int, ...], bool], str]

# The terms that take logits as they are, and what each of them becomes.
_FORMS: dict[str, Form] = {"log_loss": "logits", "top_k": "margins", "hinge": "margins"}
_OF_LOGITS = {
    "log_loss": "logit_loss",
    "top_k": "top_k_of_logits",
    "right_of_half": "right_of_zero",
}


class ClassSums(Sums):
    """Sums that depend on which class is which. `classes` are those seen, or those declared.

    While a rule has seen one class of two, it cannot tell whether that is the positive one.
    `fields` then take it so, and `as_negative` holds the sums for the other case.
    """

    __slots__ = ("as_negative", "classes", "positive", "width")

    def __init__(
        self,
        fields: Value,
        layout: str,
        classes: Sequence[Label],
        width: int,
        positive: Positive = None,
        as_negative: Value = None,
    ) -> None:
        self.fields, self.layout, self.classes, self.width = fields, layout, classes, width
        self.positive, self.as_negative = positive, as_negative

    def tables(self) -> list[Value]:
        return [self.fields] if self.as_negative is None else [self.fields, self.as_negative]

    def replaced(self, tables: Sequence[Value]) -> Self:
        fields, *other = tables
        return type(self)(fields, self.layout, self.classes, self.width, self.positive, *other)

    def settled(self, usual: Label) -> Self:
        """Once all rows are known. Where order alone would decide, a lone class is positive if it
        is the `usual` one."""
        if self.as_negative is None:
            if self.positive is not GREATER and self.positive is not None:
                positive_among(self.positive, self.classes)
            return self
        if self.positive != GREATER:
            usual = positive_among(self.positive, self.classes)
        return self._given(usual)

    def _given(self, positive: Label) -> Self:
        is_as_read = self.as_negative is None or positive == self.classes[0]
        return self.replaced([self.fields if is_as_read else self.as_negative])

    def merge(self, other: Self, placement: Placement | None) -> Self:
        require(self.width == other.width, "The number of columns of scores changed.")
        if [*self.classes] == [*other.classes]:  # Named ones are a tuple, saved ones a list.
            return super().merge(other, placement)
        classes = united(self.classes, other.classes, self.width)
        positive = positive_among(self.positive, classes)
        total = Sums.merge(self._given(positive), other._given(positive), placement)
        total.classes = classes
        return total

    def under(self, rule: Rule | None) -> Self:
        if self.positive is None:
            return self
        # A function's own `pos_label` is part of the statistic, and so the same on both sides.
        new = rule or (
            GREATER
            if type(self.positive) is Rule and self.positive.label is None
            else self.positive
        )
        if self.as_negative is None and (
            was := positive_among(self.positive, self.classes)
        ) != positive_among(new, self.classes):
            raise ValueError(f"Cannot merge sums that took another class, {was!r}, as positive.")
        return type(self)(self.fields, self.layout, self.classes, self.width, new, self.as_negative)

    @classmethod
    def total(cls, summaries: Sequence[Self]) -> Self:
        first = summaries[0]
        if all(each.classes == first.classes and each.as_negative is None for each in summaries):
            return super().total(summaries)
        return super(Sums, cls).total(summaries)

    def to_state(self) -> Tree:
        other = None if self.as_negative is None else np.asarray(self.as_negative)
        more = {"labels": list(self.classes), "columns": self.width, "as_negative": other}
        return super().to_state() | more


def probability_complaint(name: str, value: float) -> str:
    if value > 1:
        return f"y_prob contains values greater than 1: {value}"
    return f"y_prob contains values lower than 0: {value} (y_prob contains values less than 0)"


def _tolerance(scores: Numbers) -> float:
    return clipping(scores) ** 0.5 + 1e-8


class ClassScores(Summed[ClassSums]):
    """`binary` are the terms for one score per row, and `matrix` the term for one per class.

    After the latter comes by how much a row misses a sum of 1, in tolerances, and then, with
    `class_weights`, the weight of each class. Without `takes_two`, two columns of scores stand for
    the positive one of them in an evaluation, and are an error in a call.
    """

    reads_classes, symmetric, takes_indicator = True, False, True
    # The classes of the columns in sorted order, if the function was told them.
    labels: tuple[Label, ...] | None = None
    positive: Positive = GREATER

    def __init__(
        self,
        binary: Terms,
        matrix: tuple[str, float],
        names: Names,
        wording: Wording,
        *,
        class_weights: bool = False,
        takes_two: bool = True,
    ) -> None:
        self.binary, self.matrix, self.names, self.wording = binary, matrix, names, wording
        self.class_weights, self.takes_two = class_weights, takes_two
        self.layout = binary.layout
        self.domain = "probability" if names[1].startswith("y_prob") else "finite"
        self.key = ("class_scores", binary.key, matrix, class_weights, None, None)

    def given(self, labels: tuple[Label, ...] | None, pos_label: Label | None = None) -> Self:
        """With a function's `labels` and `pos_label`."""
        if labels is None and pos_label is None:
            return self
        other = copy.copy(self)
        other.labels = None if labels is None else tuple(in_order(set(labels)))
        other.positive = GREATER if pos_label is None else pos_label
        other.key, other.names_columns = (*self.key[:-2], labels, pos_label), labels is not None
        return other

    def for_logits(self) -> tuple[Statistic[Weighed], Form]:
        other, (term, parameter) = copy.copy(self), self.matrix
        # One-hot rows would want a softmax, and multilabel rows a sigmoid.
        other.takes_indicator = False
        if term in _FORMS:
            other.binary = Terms(*(_OF_LOGITS.get(each, each) for each in self.binary.terms))
            other.matrix, other.domain = (_OF_LOGITS.get(term, term), parameter), "logit"
        return other, _FORMS.get(term, "probabilities")

    def read(self, columns: Columns) -> ClassSums:
        names, weights, rule = self.names, columns.weights, columns.positive
        truth, scores = columns.truth, columns.prediction
        if not are_ready(truth, scores, weights):
            truth, scores = targets(truth, "y_true"), numbers(scores, names[1])
            check_rows(names, truth, scores, weights)
        labels = columns.classes if self.labels is None else self.labels
        try:
            if truth.ndim != 1:
                return self.read_indicator(truth, scores, columns)
            if scores.ndim == 1:
                return self._read_binary(truth, scores, columns, labels, rule or self.positive)
            if scores.shape[1] > 2 or self.takes_two:
                return self.read_matrix(truth, scores, columns, labels)
            if rule is None:
                classes = labels or distinct(truth, "y_true")
                raise ValueError(self.wording(classes, scores.shape, labels is not None))
            scores, rule = positive_column(truth, scores, rule, labels, self.symmetric)
            sums = self._read_binary(truth, scores, columns, labels, rule)
            sums.width, sums.positive = 2, columns.positive if not self.symmetric else None
            return sums
        except _core.Fault as fault:
            raise explain(fault, names, truth, scores, weights, probability_complaint) from None

    def binary_kernel(self, scores: Numbers, columns: Columns) -> Kernel:
        terms, weights, slots = self.binary, columns.weights, columns.slots
        if scores.dtype.itemsize < 8 and "log_loss" in terms.terms:
            terms = cached_terms(*terms.terms, parameter=clipping(scores))
        return lambda codes, classes: terms.kernel(codes, scores, classes, weights, slots, False)

    def _read_binary(
        self,
        truth: Labels,
        scores: Numbers,
        columns: Columns,
        labels: Sequence[Label] | None,
        positive: Positive,
    ) -> ClassSums:
        chosen, kernel = positive, self.binary_kernel(scores, columns)
        if labels is not None and type(positive) is Rule:
            if len(labels) != 2:
                raise ValueError(self.wording(labels, scores.shape, True))
            chosen = positive.among(labels)
        fields, classes = scan_binary(kernel, truth, chosen)
        if labels is not None:
            check_declared(truth, classes, labels)
        if fields is None:
            raise misfit(classes, 1, self.wording(classes, scores.shape, False))
        if len(classes) == 2 or type(chosen) is not Rule:
            return ClassSums(fields, self.layout, labels or classes, 1, positive)
        as_negative = scan_binary(kernel, truth, None)[0]
        return ClassSums(fields, self.layout, classes, 1, positive, as_negative)

    def column_classes(
        self, truth: Labels, seen: list[Label], labels: Sequence[Label] | None, scores: Numbers
    ) -> Sequence[Label]:
        if labels is not None:
            check_declared(truth, seen, labels)
        if len(classes := labels or seen) != scores.shape[1]:
            message = self.wording(classes, scores.shape, labels is not None)
            raise ValueError(message) if labels else misfit(classes, scores.shape[1], message)
        return classes

    def read_matrix(
        self, truth: Labels, scores: Numbers, columns: Columns, labels: Sequence[Label] | None
    ) -> ClassSums:
        weights, slots = columns.weights, columns.slots
        totals = label_totals(truth, weights, slots) if self.class_weights else None
        term = ("log_loss", clipping(scores)) if self.matrix[0] == "log_loss" else self.matrix
        classes, places = labels or (), None
        if not isinstance(truth, Coded) and are_column_numbers(classes, scores.shape[1]):
            codes = truth
        else:
            seen = totals.classes if totals else distinct(truth, "y_true")
            classes = self.column_classes(truth, seen, labels, scores)
            codes, places = _places_of_labels(truth, classes)
        try:
            fields = _core.class_score_sums(term, codes, scores, places, weights, slots)
        except _core.Fault:
            check_declared(truth, distinct(truth, "y_true"), classes)
            raise
        fields[3] /= _tolerance(scores)
        if totals is not None:
            each = totals.over(list(classes)).table[0]
            fields = np.concatenate([fields, each]) if slots else fields + each.tolist()
        return ClassSums(fields, self.layout_for(len(classes)), classes, len(classes))

    def read_indicator(self, truth: Column, scores: Numbers, columns: Columns) -> ClassSums:
        """For a `y_true` of zeros and ones, with a column for each class."""
        require(self.takes_indicator, "With from_logits, y_true must hold one class for each row.")
        kind, weights, slots = target_type(truth, "y_true"), columns.weights, columns.slots
        term = {"log_loss": "surprise", "brier": "brier"}.get(self.matrix[0])
        if kind.endswith("multioutput"):
            problem = f"Multioutput target data is not supported: y_true is {kind}"
            raise refusal(problem, (truth, "y_true"))
        if term is None or kind != "multilabel-indicator" or isinstance(truth, Ragged | Coded):
            raise unsupported(truth, "y_true")
        classes = list(range(truth.shape[1]))
        if scores.ndim == 1 and len(classes) == 2:
            return self._read_binary(truth[:, 1], scores, columns, classes, self.positive)
        if scores.shape != truth.shape:
            raise ValueError(self.wording(classes, scores.shape, False))
        kernel = cached_terms(term, "truth", parameter=clipping(scores)).kernel
        table = np.asarray(kernel(truth, scores, (1, 0), weights, slots, False))
        excess = distance_from_one(scores, weights, slots) / _tolerance(scores)
        each = table[3::2][: len(classes) * self.class_weights]
        fields = np.array([*table[:2], table[2::2].sum(axis=0), excess, *each])
        layout = self.layout_for(len(classes))
        return ClassSums(fields if slots else fields.tolist(), layout, classes, len(classes))

    def layout_for(self, width: int) -> str:
        """Of all fields after the weight, for this many columns of scores."""
        if width == 1 or (width == 2 and not self.takes_two):
            return self.layout
        return SUM + MAX + SUM * (width * self.class_weights)

    def restore(self, tree: Tree, saved: Saved) -> Summary:
        width, classes = tree["columns"], saved.labels(tree["labels"])
        fits = len(classes) <= 2 if width == 1 else len(classes) == width
        require(type(width) is int and fits, "the classes do not fit the columns of scores")
        layout, positive = self.layout_for(width), saved.columns.positive or self.positive
        require(tree["layout"] == layout, "a summary has the wrong layout")
        if width > 2 or (width == 2 and (self.takes_two or self.symmetric)):
            positive = None
        names = ["fields", "as_negative"][: 1 + (len(classes) == 1 and type(positive) is Rule)]
        fields, *other = (restored_fields(tree[n], self.field_count(layout), saved) for n in names)
        return ClassSums(fields, layout, classes, width, positive, *other)

    def field_count(self, layout: str) -> int:
        return 2 + len(layout)


def _places_of_labels(
    truth: Labels, classes: Sequence[Label]
) -> tuple[Numbers, tuple[int, list[int]]]:
    """The labels as the kernel takes them, with the first code and each code's score column."""
    places, first, last = {label: at for at, label in enumerate(classes)}, classes[0], classes[-1]
    if (
        not isinstance(truth, Coded)
        and isinstance(first, int | float)
        and isinstance(last, int | float)
        and last - first <= 4 * len(classes) + 64
        and abs(first) < 2**29
    ):
        return truth, (int(first), [places.get(at, 0) for at in range(int(first), int(last) + 1)])
    truth = coded(truth, "y_true")
    return truth.codes, (0, [places.get(name, 0) for name in truth.names])
