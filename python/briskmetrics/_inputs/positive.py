"""Which of two classes is the positive one."""

import contextlib
import functools
import re
from collections.abc import Callable, Sequence
from datetime import date, datetime, time
from typing import NamedTuple

from .. import _core
from .._errors import TooFewClasses
from .._types import Label
from .forms import Coded, Numbers
from .labels import Labels, coded, distinct, in_order, shown, typed
from .scalars import as_label, kind_of

# A code that no label has.
_ABSENT = 2**63 - 1
# Negative, then positive.
_OPPOSITES = (("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"), ("negative", "positive"))
_TRUTH_WORDS = {"true": True, "yes": True, "false": False, "no": False}
# A score column's name, less a word that says that it is a score.
_SCORE_NAME = r"(?i)(?:(?:{0})[\W_]+)?(.+?)(?:[\W_]+(?:{0}))?\)?"
_PROBABILITY = "prob|proba|probability"


def as_class(name: Label, like: Label) -> Label:
    """A class in the type of the labels: "yes" among booleans is True.

    A command line has only text, and a text file has no type for dates or long ids.
    """
    if not isinstance(name, str):
        is_spelled = isinstance(like, str) and not isinstance(name, bytes | float | None)
        return str(name) if is_spelled else name
    if not isinstance(like, int | float):
        return name if isinstance(like, str) else _parsed(name, like)
    if (word := name.strip().lower()) in _TRUTH_WORDS:
        return type(like)(_TRUTH_WORDS[word])
    for number in (int, float):
        try:
            value = number(word)
        except ValueError:
            continue
        return type(like)(value) if value in (0, 1) else value
    return name


def _parsed(text: str, like: Label) -> Label:
    """The text itself if it spells no value of that kind."""
    kind = kind_of(like)
    with contextlib.suppress(ValueError):
        for standard in (datetime, date, time):
            if isinstance(like, standard):
                return as_label(standard.fromisoformat(text))
        if kind == "UUID":
            from uuid import UUID

            return UUID(text)
    return text.encode() if kind == "bytes" else text


def _spelled(label: Label) -> str:
    is_whole = isinstance(label, int | float) and label % 1 == 0
    text = label.decode("latin-1") if isinstance(label, bytes) else label
    return str(int(label) if is_whole else text).casefold()  # type: ignore[call-overload]


def opposite(label: Label) -> Label | None:
    """The usual other class of a label such as 1 or "No", in its type and letter case."""
    word = _spelled(label)
    other = next((pair[pair[0] == word] for pair in _OPPOSITES if word in pair), None)
    if other is None or not isinstance(label, str):
        return as_class(other, label) if isinstance(label, int | float) else None
    return other.upper() if label.isupper() else other.title() if label.istitle() else other


def _is_named_after(column: str, label: Label) -> bool:
    # `score_1` and `p_2` are more often models than classes.
    words = _PROBABILITY + "|p|pred|score" * (not _spelled(label).lstrip("-").isdecimal())
    stem = re.fullmatch(_SCORE_NAME.format(words), column, re.DOTALL)
    names = (column, stem[1]) if stem else (column,)
    return any(_spelled(as_class(name, label)) == _spelled(label) for name in names)


class UnclearPositive(ValueError):
    """Either class could be the positive one, or neither is."""


class Rule(NamedTuple):
    """Finds the positive class once the classes are known. The first field that applies decides."""

    # What `pos_label` says.
    label: Label | None = None
    # These must agree with each other and with pairs such as 0 and 1: the names of the score
    # columns, and the classes that other metrics of the same scores were given.
    columns: tuple[str, ...] = ()
    stated: tuple[Label, ...] = ()
    # What to take if nothing else tells: this label, or the one that sorts last.
    fallback: Label | None = None
    by_order: bool = False

    def without_fallback(self) -> "Rule":
        return self if self.fallback is None else self._replace(fallback=None)

    def both(self, classes: Sequence[Label]) -> list[Label]:
        """Sorted classes, with the other one added to a lone one if it can be told."""
        if len(classes) != 1:
            return list(classes)
        lone = classes[0]
        others = (self.label, *self.stated, self.fallback, opposite(lone))
        others = tuple(as_class(other, lone) for other in others if other is not None)
        return in_order([lone, *[other for other in others if other != lone][:1]])

    def among(self, classes: Sequence[Label]) -> Label:
        """The positive class, given one or two sorted ones. It may be absent from the former."""
        if self is GREATER:
            return classes[-1]
        if len(classes) == 1:
            classes = self.both(classes)
        return classes[_place_of_positive(self, *classes)]


@functools.lru_cache(maxsize=256, typed=True)
def _place_of_positive(rule: Rule, *classes: Label) -> int:
    def place(label: Label) -> int:
        if (label := as_class(label, classes[0])) not in classes:
            raise not_a_label(label, list(classes))
        return classes.index(label)

    if rule.label is not None:
        return place(rule.label)
    if rule == GREATER:
        return -1
    words = tuple(map(_spelled, classes))
    found = {
        at: f"{label!r} is usually the positive one"
        for at, label in enumerate(classes)
        if (words[at - 1], words[at]) in _OPPOSITES
    }
    for at, label in enumerate(classes):
        for column in (column for column in rule.columns if _is_named_after(column, label)):
            found[at] = f"the column {column!r} is named after {label!r}"
    found |= {place(label): f"a metric has pos_label={label!r}" for label in rule.stated}
    if len(found) == 1:
        return next(iter(found))
    if rule.fallback is not None and not found:
        return place(rule.fallback)
    if rule.by_order:
        return -1
    advice = "Pass pos_label= (--pos-label) with the class that high scores speak for."
    if len(classes) == 1:
        raise TooFewClasses(f"The only class, {classes[0]!r}, may be positive or not. {advice}")
    because = f": {', but '.join(found.values())}" if found else ""
    raise UnclearPositive(
        f"The result depends on whether {classes[0]!r} or {classes[1]!r} is the positive "
        f"class{because}. {advice}"
    )


# scikit-learn's convention for scores.
GREATER = Rule(by_order=True)
type Positive = Label | Rule


def not_a_label(pos_label: Label, classes: Sequence[Label]) -> ValueError:
    return UnclearPositive(
        f"pos_label={pos_label} is not a valid label. It should be one of {shown(list(classes))}"
    )


def positive_among(positive: Positive, classes: Sequence[Label]) -> Label:
    """The positive class, which must be one of the classes if there are two."""
    if type(positive) is Rule:
        return positive.among(classes)
    if len(classes) == 2 and positive not in classes:
        raise not_a_label(positive, classes)
    return positive


def check_implied_positive(classes: Sequence[Label]) -> None:
    """For scikit-learn's functions that take 1 as positive unless they are told otherwise."""
    if not (set(classes) <= {0, 1} or set(classes) <= {-1, 1}):
        raise ValueError(
            f"y_true takes value in {{{', '.join(map(repr, classes[:20]))}}} and pos_label is not "
            "specified: either make y_true take value in {0, 1} or {-1, 1} or pass pos_label "
            "explicitly."
        )


def scan_binary[T](
    kernel: Callable[[Numbers, tuple[int, int | None]], T],
    labels: Labels,
    positive: Positive,
    *,
    one_vs_rest: bool = False,
) -> tuple[T | None, list[Label]]:
    """Calls `kernel(codes, (positive, negative))`, and returns its result and the classes.

    With more than two classes the result is None, unless `one_vs_rest`. A rule takes a lone class
    as positive. Faults in other inputs pass through.
    """
    try:
        if isinstance(labels, Coded):
            codes, found = labels.codes, _core.first_two_labels(labels.codes)
            classes = in_order([labels.names[code] for code in found])
            found = found if labels.names[found[0]] == classes[0] else found[::-1]
        else:
            codes, found = labels, _core.first_two_labels(labels)
            classes = typed(found, labels.dtype)
        if positive is GREATER:
            return kernel(codes, (found[-1], found[0])), classes
        if type(positive) is Rule:
            try:
                positive = positive.among(classes) if len(classes) == 2 else classes[0]
            except ValueError:
                if len(classes := distinct(labels, "y_true")) > 2:
                    return None, classes
                raise
        if positive == classes[-1]:
            return kernel(codes, (found[-1], found[0])), classes
        if positive == classes[0]:
            return kernel(codes, (found[0], found[-1])), classes
        if len(found) == 1:
            return kernel(codes, (_ABSENT, found[0])), classes
    except _core.Fault as fault:
        if fault.args[:2] != ("value", 0):
            raise
    if not isinstance(labels, Coded):
        return scan_binary(kernel, coded(labels, "y_true"), positive, one_vs_rest=one_vs_rest)
    classes = distinct(labels, "y_true")
    if len(classes) > 2 and not one_vs_rest:
        return None, classes
    code = labels.names.index(positive) if positive in classes else _ABSENT
    return kernel(labels.codes, (code, None)), classes
