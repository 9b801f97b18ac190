"""Single labels and keys: which values are missing, which may be mixed, and which are equal."""

import functools
from collections.abc import Iterable, Sized
from datetime import date, datetime, time, timedelta
from numbers import Number
from typing import Any

import numpy as np

from .. import _core
from .._errors import require
from .._types import Label
from .forms import Coded, Numbers
from .times import (
    Temporal,
    coded_times,
    from_nanoseconds,
    has_zone,
    nanoseconds,
    standard_class,
    zone_named,
)


class Compound(tuple[Any, ...]):
    """A struct's fields or a list's items as one key. Nulls in it sort last."""

    __slots__ = ()

    def __lt__(self, other: tuple[Any, ...]) -> bool:
        return [(part is None, part) for part in self] < [(part is None, part) for part in other]

    def __str__(self) -> str:
        """As a tuple prints, but with times and the like as people write them."""
        parts = [repr(part) if isinstance(part, str) else str(part) for part in self]
        return f"({parts[0]},)" if len(parts) == 1 else f"({', '.join(parts)})"


def restored_label(saved: object) -> Label:
    """A state file has lists in place of compound keys."""
    if not isinstance(saved, list):
        return saved
    parts = Compound(map(restored_label, saved))
    require(all(part is None or is_label(part) for part in parts), "a key is malformed")
    return parts


# By class, or by the name of a class whose module would be slow to import. Subclasses come first.
_KINDS: dict[type | str, str] = {
    np.timedelta64: "duration", Number: "number", np.bool_: "number", str: "string",
    bytes: "bytes", datetime: "datetime", np.datetime64: "datetime", date: "date", time: "time",
    timedelta: "duration", "UUID": "UUID", "Period": "period", "Interval": "interval",
    Compound: "compound",
}  # fmt: skip
_NULL_CLASSES = ("NoneType", "NAType", "NaTType", "MaskedConstant")
_PLAIN = frozenset([int, float, bool, str, bytes, date, timedelta, type(None)])


@functools.lru_cache(maxsize=256)
def kind_of_class(cls: type) -> str | None:
    """None if its instances are not labels."""
    for known, kind in _KINDS.items():
        if cls.__name__ == known if isinstance(known, str) else issubclass(cls, known):
            return None if cls.__name__ in _NULL_CLASSES or issubclass(cls, complex) else kind
    return None


def kind_of(value: object) -> str:
    """Labels of one kind can be sorted together."""
    cls: type = type(value)
    if kind := kind_of_class(cls):
        return f"{kind} with a time zone" if has_zone(value) else kind
    return f"list of {len(value)}" if isinstance(value, Sized) else cls.__name__


def is_missing(value: object) -> bool:
    cls: type = type(value)
    return cls.__name__ in _NULL_CLASSES or bool(kind_of_class(cls) and value != value)


def is_label(value: object) -> bool:
    """Whether a value can be a class label or a key."""
    cls: type = type(value)
    return kind_of_class(cls) is not None and not is_missing(value)


def as_label(value: object) -> Label:
    """The one Python value that stands for a label, whichever library it came from."""
    if type(value) in _PLAIN or (isinstance(value, time) and has_zone(value)):
        return value
    if isinstance(value, np.datetime64 | np.timedelta64):
        return coded_times(np.array([value]), "label").names[0]
    if isinstance(value, Temporal):
        zone = getattr(value, "tzinfo", None)
        if name := getattr(zone, "zone", None):  # pytz's, whose datetimes have no `fold`.
            zone = zone_named(name)
        return from_nanoseconds(standard_class(value), nanoseconds(value), zone)
    return value.item() if isinstance(value, np.generic) else value


def coded_strings(values: list[Any]) -> Coded | None:
    """None unless all the values are strings."""
    if (found := _core.factorize_strings(values)) is None:
        return None
    names = [values[row] for row in found[1].tolist()]
    # Not `str`, which gives the name of an enum's member instead of its value.
    return Coded(found[0], [name if type(name) is str else str.__str__(name) for name in names])


def coded_objects(values: list[Any]) -> Coded:
    """Hashable values, numbered in order of first appearance."""
    if (strings := coded_strings(values)) is not None:
        return strings
    identities: Iterable[object] = values
    if not (classes := set(map(type, values))) <= _PLAIN:
        if any(issubclass(cls, np.generic) for cls in classes):
            identities = values = list(map(as_label, values))
        if any(issubclass(cls, datetime) for cls in classes):
            # In the hour that repeats, Python's equality of datetimes is not that of instants.
            identities = ((nanoseconds(v),) if has_zone(v) else v for v in values)
    seen: dict[object, int] = {}
    rows = np.array([seen.setdefault(each, row) for row, each in enumerate(identities)])
    codes, first_rows = _core.factorize_numbers(rows)
    names = [values[row] for row in first_rows.tolist()]
    return Coded(codes, names if classes <= _PLAIN else list(map(as_label, names)))


def categorical(codes: Numbers, categories: list[Any]) -> Coded:
    """Positions in a list whose values may repeat."""
    if set(map(type, categories)) <= _PLAIN and len(set(categories)) == len(categories):
        return Coded(codes, categories)
    own = coded_objects(categories)
    if len(own.names) < len(categories):
        codes = _core.looked_up(np.asarray(own.codes, np.uint32), codes)
    return Coded(codes, own.names)


def check_one_kind(labels: Iterable[Label]) -> None:
    if len(examples := {kind_of(label): label for label in labels}) > 1:
        kinds = " and ".join(sorted(examples, reverse=True))
        shown = " and ".join(map(repr, examples.values()))
        raise ValueError(f"Mix of label input types ({kinds}), such as {shown}.") from None


def in_order(labels: Iterable[Any]) -> list[Any]:
    try:
        return sorted(labels)
    except TypeError as error:
        check_one_kind(labels)
        raise ValueError(f"The labels have no order: {error}") from None


def example(labels: Iterable[Label]) -> list[Label]:
    """The first label that is not None, if there is one."""
    for label in labels:
        if label is not None:
            return [label]
    return []
