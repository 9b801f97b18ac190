"""The exceptions and warnings, which handlers written for scikit-learn's also catch."""

import contextlib
import contextvars
import functools
import sys
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from . import _core
from ._types import Value


def public[T](definition: T) -> T:
    """Gives a class or function the path that users import it by, which pickles then name."""
    definition.__module__ = "briskmetrics"
    return definition


@public
class UndefinedMetricWarning(UserWarning):
    """A metric has no value for this input, so a stated substitute is returned."""


@public
class InvalidParameterError(ValueError, TypeError):
    """An argument has the wrong type or is not one of the allowed options."""


@public
class InputError(ValueError):
    """A bad value in the data, and where the first one is.

    Attributes:
        problem: What is wrong with it.
        argument: The argument or column that holds it.
        row: Its row, counted from 0 by position.
        column: Its column in a matrix, or else None.
    """

    def __init__(self, problem: str, argument: str, row: int, column: int | None = None) -> None:
        super().__init__(problem, argument, row, column)
        self.problem, self.argument, self.row, self.column = problem, argument, row, column

    def __str__(self) -> str:
        place = f"row {self.row}" + ("" if self.column is None else f", column {self.column}")
        if self.problem.startswith(f"Input {self.argument} "):
            return f"{self.problem} at {place}."
        return f"{self.problem.rstrip('.')}. See {self.argument} at {place}."


@public
class TooLargeError(ValueError, MemoryError):
    """A request needs more memory than the stated limit, or than is free."""


class UsageError(ValueError):
    """The arguments do not make sense together, whatever the rows hold."""


class TooFewClasses(ValueError):
    """The rows lack a class. In a stream, a later batch may bring it."""


class TooManyClasses(ValueError):
    """The rows have more classes than `limit`."""

    def __init__(self, message: str, limit: int = 2) -> None:
        super().__init__(message)
        self.limit = limit


def require(condition: object, problem: str, kind: type[ValueError] = ValueError) -> None:
    if not condition:
        raise kind(problem)


def too_large(size: int, what: str = "This request") -> TooLargeError:
    limit = _core.MAX_TABLE_BYTES
    reason = f"the limit for one table is {limit >> 30} GiB" if size > limit else "that is not free"
    return TooLargeError(
        f"{what} is too large: it needs {size / 2**30:,.2f} GiB of memory, and {reason}. "
        "Use fewer classes, groups, replicates or rows."
    )


_core.on_too_large(too_large)


def check_table_size(*shape: int) -> None:
    size = 8 * functools.reduce(int.__mul__, shape)
    if size > _core.MAX_TABLE_BYTES:
        raise too_large(size, f"A table of {' x '.join(map(str, shape))} cells")


_TWIN_MODULES = {
    "UndefinedMetricWarning": "sklearn.exceptions",
    "InvalidParameterError": "sklearn.utils._param_validation",
}


def _rebuild[E: Exception](ours: type[E], arguments: tuple[object, ...]) -> E:
    return compatible(ours)(*arguments)


@functools.cache
def _joined[E: Exception](ours: type[E], theirs: type) -> type[E]:
    members = {"__module__": ours.__module__, "__reduce__": lambda e: (_rebuild, (ours, e.args))}
    return type(ours.__name__, (ours, theirs), members)


def compatible[E: Exception](ours: type[E]) -> type[E]:
    """`ours`, made a subclass of scikit-learn's class of that name if that has been imported.

    Nobody can be filtering on a class that was never imported.
    """
    module = sys.modules.get(_TWIN_MODULES.get(ours.__name__, ""))
    theirs = getattr(module, ours.__name__, None)
    return ours if theirs is None else _joined(ours, theirs)  # type: ignore[arg-type]


def entry_point() -> tuple[str, int]:
    """Which of our functions the user called, and the stack level of that call for our caller."""
    frame, level = sys._getframe(1), 2
    found = frame, level
    while frame.f_back:
        frame, level = frame.f_back, level + 1
        if (module := frame.f_globals.get("__name__", "")).startswith("briskmetrics."):
            found = frame, level
        elif module != "functools":  # A cached property lies between two of our frames.
            break
    return found[0].f_code.co_qualname.removesuffix(".__init__"), found[1]


class Note(NamedTuple):
    """A warning, with the slots that it is about."""

    where: Value
    text: str
    # Why the metric is undefined there, if its value is a substitute and not NaN.
    undefined: str | None = None


_notes: contextvars.ContextVar[list[Note] | None] = contextvars.ContextVar("notes", default=None)


@contextlib.contextmanager
def collected_notes() -> Iterator[list[Note]]:
    """Gathers warnings, each with the slots that it is about, instead of issuing them."""
    notes: list[Note] = []
    token = _notes.set(notes)
    try:
        with np.errstate(all="ignore"):
            yield notes
    finally:
        _notes.reset(token)


def warn(
    message: str,
    category: type[Warning] = UndefinedMetricWarning,
    where: Value = True,
    undefined: str | None = None,
) -> None:
    """Warns if `where` is true anywhere. Its last axis runs over slots, if there are any."""
    if not (where.any() if isinstance(where, np.ndarray) else where):
        return
    if (notes := _notes.get()) is not None:
        notes.append(Note(where, message, undefined))
    else:
        warnings.warn(message, compatible(category), stacklevel=entry_point()[1])
