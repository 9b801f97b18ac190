"""Rows with a score for each class, kept until enough classes are seen to tell which is whose."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from .._errors import TooFewClasses, require
from .._inputs.labels import distinct, label_vector
from .._inputs.numbers import check_values, numbers
from .._inputs.placement import Placement
from .._inputs.positive import UnclearPositive
from .._inputs.store import Store
from .._types import Array, Label
from .protocol import Columns, Saved, Statistic, Summary, Tree, Weighed
from .row_store import RowStore
from .score_columns import united


class Waiting(Summary):
    """Takes the place of any summary. On a cluster it has no rows, which are read again."""

    awaits_classes = True

    def __init__(
        self, classes: Sequence[Label], width: int, rows: RowStore | None, slot_count: int | None
    ) -> None:
        self.classes, self.width, self.rows, self.slot_count = classes, width, rows, slot_count

    @classmethod
    def of(cls, statistic: Statistic[Weighed], columns: Columns) -> Self:
        truth, slots = label_vector(columns.truth, "y_true"), columns.slots
        scores, classes = numbers(columns.prediction, "y_score"), distinct(truth, "y_true")
        require(len(classes) < scores.shape[1], "waiting rows have all their classes")
        check_values(scores, "y_score", statistic.domain)
        if columns.weights is not None:
            check_values(columns.weights, "sample_weight")
        columns = columns._replace(truth=truth, groups=None)
        rows = RowStore.of(columns, {"y_score": scores}, classes, Store())
        return cls(classes, scores.shape[1], rows, slots and slots[1])

    @property
    def cells(self) -> float:
        return math.inf

    def columns(self, known: Columns) -> Columns:
        assert self.rows is not None
        return self.rows.filled(known, "y_score", self.slot_count)

    def merge(self, other: Summary, placement: Placement | None) -> "Waiting":
        require(self.width == other.width, "The number of columns of scores changed.")
        theirs = other.rows if isinstance(other, Waiting) else None
        rows = self.rows and theirs and self.rows.merge(theirs, placement)
        classes = united(self.classes, other.classes, self.width)
        return Waiting(classes, self.width, rows, placement and placement.count)

    def pool(self) -> "Waiting":
        return Waiting(self.classes, self.width, self.rows, None)

    def regroup(self, targets: Array, count: int) -> Self:
        rows = self.rows
        if rows is not None:
            rows = RowStore(rows.columns | {"slot": targets[np.asarray(rows.columns["slot"])]})
        return type(self)(self.classes, self.width, rows, count)

    def covers(self, other: Self) -> bool:
        return super().covers(other) and bool(
            self.rows and other.rows and self.rows.covers(other.rows)
        )

    def to_state(self) -> Tree:
        assert self.rows is not None
        return {"kind": "waiting"} | self.rows.to_state()


def accumulate(
    statistic: Statistic[Weighed], columns: Columns, earlier: Summary | None = None
) -> Summary:
    """A batch's summary. That of `earlier` rows may know the classes that this one lacks."""
    try:
        if statistic.follows_earlier and earlier is not None:
            return statistic.accumulate_after(earlier, columns)
        return statistic.accumulate(columns)
    except UnclearPositive:
        if earlier is not None:  # One class too many would be the plainer fault.
            united(
                earlier.classes,
                distinct(label_vector(columns.truth, "y_true"), "y_true"),
                earlier.width,
            )
        raise
    except TooFewClasses:
        if columns.classes is not None:
            raise
    if earlier is None or isinstance(earlier, Waiting):
        return Waiting.of(statistic, columns)
    return statistic.accumulate(columns._replace(classes=earlier.classes))


def merge(
    statistic: Statistic[Weighed],
    known: Columns,
    first: Summary,
    second: Summary,
    placement: Placement | None,
) -> Summary:
    """Both together. Waiting rows are read as soon as their classes are known."""
    if not isinstance(first, Waiting) and not isinstance(second, Waiting):
        return first.merge(second, placement)
    for one, other in ((first, second), (second, first)):
        if isinstance(one, Waiting) and one.rows is None:
            return one.merge(other, placement)
    if isinstance(first, Waiting) and isinstance(second, Waiting):
        both = first.merge(second, placement)
        return (
            statistic.accumulate(both.columns(known)) if len(both.classes) == both.width else both
        )
    known = known._replace(classes=max(first.classes, second.classes, key=len))
    first, second = (
        statistic.accumulate(each.columns(known)) if isinstance(each, Waiting) else each
        for each in (first, second)
    )
    return first.merge(second, placement)


def settled(
    statistic: Statistic[Weighed], summary: Summary, columns: Columns
) -> tuple[Summary, Columns]:
    """No more rows will come, so none waits, and a lone class brings its opposite."""
    if summary.width == 2 and columns.positive is not None and columns.classes is None:
        columns = columns._replace(classes=columns.positive.both(summary.classes) or None)
    if isinstance(summary, Waiting):
        summary = statistic.accumulate(summary.columns(columns))
    return summary, columns


def complete(statistic: Statistic[Weighed], summary: Summary, columns: Columns) -> Weighed:
    """What a formula takes."""
    return statistic.complete(*settled(statistic, summary, columns))


def without_rows(statistic: Statistic[Weighed], summary: Summary, known: Columns) -> Summary:
    """For a cluster: waiting rows are read if the classes are `known`, and else let go."""
    if not isinstance(summary, Waiting):
        return summary
    if known.classes is None:
        return Waiting(summary.classes, summary.width, None, None)
    return statistic.accumulate(summary.columns(known))


def restore(statistic: Statistic[Weighed], tree: Tree, saved: Saved) -> Summary:
    if statistic.keeps_rows:
        return statistic.accumulate(saved.columns)
    if tree.get("kind") != "waiting":
        return statistic.restore(tree, saved)
    require(statistic.reads_classes, "a summary is of the wrong kind")
    rows = RowStore.restored(tree, saved, ["y_score"])
    return Waiting.of(statistic, rows.filled(saved.columns, "y_score", *saved.slots or [None]))
