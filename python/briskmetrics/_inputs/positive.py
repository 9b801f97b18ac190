"""Which of two classes is the positive one."""

from collections.abc import Callable
from typing import Any, TypeVar

from .. import _core
from .forms import Coded, Numbers
from .labels import Labels, coded, distinct, in_order, shown, typed

T = TypeVar("T")
# The positive label of a problem whose labels alone say which it is: the greater one.
GREATER: Any = type("Greater", (), {"__repr__": lambda _: "GREATER"})()
# A code that no label has.
_ABSENT = 2**63 - 1


def not_a_label(pos_label: Any, classes: list[Any]) -> ValueError:
    return ValueError(
        f"pos_label={pos_label} is not a valid label. It should be one of {shown(classes)}"
    )


def implied_positive(classes: list[Any]) -> int:
    """The positive label where none was given and order alone does not decide."""
    if not (set(classes) <= {0, 1} or set(classes) <= {-1, 1}):
        raise ValueError(
            f"y_true takes value in {{{', '.join(map(repr, classes[:20]))}}} and pos_label is not "
            "specified: either make y_true take value in {0, 1} or {-1, 1} or pass pos_label "
            "explicitly."
        )
    return 1


def scan_binary(
    kernel: Callable[[Numbers, tuple[int, int | None]], T],
    labels: Labels,
    pos_label: Any,
    name: str = "y_true",
    *,
    one_vs_rest: bool = False,
) -> tuple[T | None, list[Any]]:
    """Calls `kernel(codes, (positive, negative))`, and returns its result and the classes.

    With more than two classes the result is None, unless `one_vs_rest`. Faults in other inputs
    pass through.
    """
    try:
        if type(labels) is Coded:
            codes, found = labels.codes, _core.first_two_labels(labels.codes)
            classes = in_order([labels.names[code] for code in found])
            found = found if labels.names[found[0]] == classes[0] else found[::-1]
        else:
            codes = labels  # type: ignore[assignment]
            found = _core.first_two_labels(codes)
            classes = typed(found, codes.dtype)
        if pos_label is GREATER or pos_label == classes[-1]:
            return kernel(codes, (found[-1], found[0])), classes
        if pos_label == classes[0]:
            return kernel(codes, (found[0], found[-1])), classes
        if len(found) == 1:
            return kernel(codes, (_ABSENT, found[0])), classes
    except _core.Fault as fault:
        if fault.args[:2] != ("value", 0):
            raise
    if type(labels) is not Coded:
        return scan_binary(kernel, coded(labels, name), pos_label, name, one_vs_rest=one_vs_rest)
    classes = distinct(labels, name)
    if len(classes) > 2 and not one_vs_rest:
        return None, classes
    return kernel(
        labels.codes, (labels.names.index(pos_label) if pos_label in classes else _ABSENT, None)
    ), classes
