"""Which class each column of scores stands for."""

import functools
import re
from collections.abc import Sequence

import numpy as np

from .. import _core
from .._errors import InputError, TooFewClasses, TooManyClasses
from .._inputs.forms import Numbers
from .._inputs.labels import Labels, distinct, in_order, positions, shown
from .._inputs.numbers import explain
from .._inputs.positive import Rule, UnclearPositive
from .._types import Label, Slots, Value
from .terms import SCORED

# By how much a row of probabilities may miss a sum of 1.
SUM_TOLERANCE = 1.001e-5


def misfit(classes: Sequence[Label], width: int, message: str | None = None) -> ValueError:
    """The error for a number of classes that does not suit this many columns of scores."""
    are_few = len(classes) < max(width, 2)
    message = message or (
        f"y_true has {len(classes)} class{'es' * (len(classes) != 1)}, {shown(list(classes))}, "
        f"which does not fit {width} column(s) of scores."
        + " Name the absent ones with metric(..., classes=[...])."
        * are_few
    )
    return TooFewClasses(message) if are_few else TooManyClasses(message, max(width, 2))


def united(first: Sequence[Label], second: Sequence[Label], width: int) -> list[Label]:
    """The classes of two batches, which must not be too many."""
    if len(classes := in_order({*first, *second})) > max(width, 2):
        raise misfit(classes, width)
    return classes


def check_declared(truth: Labels, seen: Sequence[Label], labels: Sequence[Label]) -> None:
    if undeclared := set(seen) - set(labels):
        passed = list(labels) if len(labels) <= 40 else shown(list(labels))
        problem = (
            f"y_true contains values {undeclared} not belonging to the passed labels "
            f"{passed}. 'y_true' contains labels not in parameter 'labels'"
        )
        row = np.argmax(np.asarray(positions(truth, list(labels), "y_true")) >= len(labels))
        raise InputError(problem, "y_true", int(row))


# A model may have more classes than a batch has rows, so this is not worked out for each batch.
@functools.lru_cache(maxsize=8)
def is_sorted(classes: tuple[Label, ...]) -> bool:
    return list(classes) == in_order(set(classes))


def are_column_numbers(classes: Sequence[Label], width: int) -> bool:
    """Whether sorted classes are 0, 1, 2 and so on, up to this many."""
    return (
        len(classes) == width
        and type(last := classes[-1]) is int
        and (classes[0], last) == (0, width - 1)
    )


def declared_places(truth: Labels, classes: tuple[Label, ...]) -> Numbers | None:
    """Each label's place among sorted classes, or None if they lack a label."""
    are_whole = isinstance(truth, np.ndarray) and truth.dtype.kind in "iu"
    if are_whole and are_column_numbers(classes, len(classes)):
        places = np.asarray(truth)
        # As an unsigned number, a negative label is too large.
        return places if places.astype(np.uint64).max() < len(classes) else None
    are_all_known = set(distinct(truth, "y_true")).issubset(classes)
    return positions(truth, list(classes), "y_true") if are_all_known else None


def check_order_is_clear(classes: Sequence[Label]) -> None:
    """Columns without names stand for the sorted classes, unless that is one of two readings."""
    count, other = len(classes), None
    parts = [re.fullmatch(r"(\D*?)(-?\d{1,18})", label) for label in classes if type(label) is str]
    if parts and len(numbered := [*filter(None, parts)]) == count:
        # As in `7` or `LABEL_7`. After a word, a dash is no minus sign.
        values = [abs(int(found[2])) if found[1] else int(found[2]) for found in numbered]
        if len({found[1] for found in numbered}) == 1 and values != sorted(values):
            other = "they are text, in which '10' comes before '2', but may be meant as numbers"
    elif numbers := [label for label in classes if isinstance(label, int | float)]:
        strays = [label for label in numbers if not 0 <= label < count]
        are_markers = all(label < 0 or label >= max(99, count + 1) for label in strays)
        if 0 < len(strays) <= count / 2 and are_markers and numbers[0] != -numbers[-1]:
            other = f"the others may be column numbers, and {strays[0]} a mark of rows to ignore"
    if other:
        raise ValueError(
            f"The classes of the {count} columns of scores are unclear. They may be "
            f"{shown(list(classes))} in this order, but {other}. Name them with "
            "{class: column} or metric(..., classes=[...]), or change those labels."
        )


def distance_from_one(
    scores: Numbers, weights: Numbers | None = None, slots: Slots = None
) -> Value:
    """The most by which a row of scores misses a sum of 1."""
    zeros = np.broadcast_to(np.int8(0), len(scores))
    try:
        return _core.class_score_sums(("nothing", 0), zeros, scores, None, weights, slots)[3]
    except _core.Fault as fault:
        raise explain(fault, SCORED, zeros, scores, weights) from None


def positive_column(
    truth: Labels, scores: Numbers, rule: Rule, classes: Sequence[Label] | None, symmetric: bool
) -> tuple[Numbers, Rule]:
    """Of two columns, that of the positive class, and a rule that names the class outright.

    For a `symmetric` statistic either column will do, if they are complements.
    """
    seen, excess = distinct(truth, "y_true"), distance_from_one(scores)
    if len(classes := classes or seen) != 2:
        raise misfit(classes, 2)
    check_declared(truth, seen, classes)
    try:
        positive = rule.among(classes)
    except UnclearPositive:
        if not symmetric or rule.label is not None or excess > SUM_TOLERANCE:
            raise
        positive = classes[1]
    return scores[:, classes.index(positive)], Rule(positive)
