"""Datetimes, times of day and durations as Python values that differ whenever their sources do.

The standard classes serve wherever they can. They lack nanoseconds, and they take the two passes
through the hour that ends daylight saving for equal.
"""

import functools
import operator
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from types import ModuleType

import numpy as np

from .. import _core
from .._errors import InputError
from .._types import Array, Label
from .forms import Coded, refuse_missing

# No `type` statement, since `isinstance` takes it too.
Temporal = datetime | time | timedelta

_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def nanoseconds(value: Temporal) -> int:
    """Since 1970 (in UTC, if there is a time zone), since midnight, or in a duration."""
    extra = getattr(value, "nanosecond", 0) or getattr(value, "nanoseconds", 0)
    if isinstance(value, timedelta):
        span = timedelta(value.days, value.seconds, value.microseconds)
    else:
        day = date(value.year, value.month, value.day) if isinstance(value, date) else _EPOCH
        seconds = 3600 * value.hour + 60 * value.minute + value.second
        span = timedelta(day.toordinal() - _EPOCH.toordinal(), seconds, value.microsecond)
        span -= value.utcoffset() or timedelta()
    return span // _MICROSECOND * 1000 + extra


def _comparison(compare: Callable[[int, int], bool]) -> Callable[["_Exact", object], bool]:
    def method(self: "_Exact", other: object) -> bool:
        assert isinstance(self, Temporal)
        if not isinstance(other, self.standard) or has_zone(other) != has_zone(self):
            return NotImplemented
        return compare(nanoseconds(self), nanoseconds(other))

    return method


class _Exact:
    """Makes a standard class compare by `nanoseconds`."""

    standard: type[Temporal]
    nanosecond = 0

    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    def __hash__(self) -> int:
        return super().__hash__() ^ self.nanosecond

    def __str__(self) -> str:
        return super().__str__() + (f" +{self.nanosecond}ns" if self.nanosecond else "")

    def __repr__(self) -> str:
        return f"<{self.standard.__name__} {self}>"

    def __reduce_ex__(self, protocol: object) -> tuple[object, ...]:
        assert isinstance(self, Temporal)
        return from_nanoseconds, (self.standard, nanoseconds(self), getattr(self, "tzinfo", None))


_EXACT = {
    standard: type(f"exact_{standard.__name__}", (_Exact, standard), {"standard": standard})
    for standard in (datetime, time, timedelta)
}


def has_zone(value: object) -> bool:
    return getattr(value, "tzinfo", None) is not None


def standard_class(value: Temporal) -> type[Temporal]:
    return next(standard for standard in _EXACT if isinstance(value, standard))


@functools.cache
def _pandas() -> ModuleType | None:
    try:
        import pandas
    except ImportError:
        return None
    return pandas


def from_nanoseconds(standard: type[Temporal], count: int, zone: tzinfo | None = None) -> Temporal:
    """The inverse of `nanoseconds`."""
    microseconds, extra = divmod(count, 1000)
    # Those who have pandas know its classes for nanoseconds, and look values up by them.
    if extra and standard is not time and (pandas := _pandas()):
        return pandas.Timestamp(count, tz=zone) if standard is datetime else pandas.Timedelta(count)
    span, is_repeated = microseconds * _MICROSECOND, False
    value: Temporal
    if standard is timedelta:
        value = span
    elif zone is None:
        value = (_EPOCH + span).time() if standard is time else _EPOCH + span
    else:
        value = (_UTC_EPOCH + span).astimezone(zone)
        if zone.utcoffset(None) is None:  # The zone's offset changes.
            is_repeated = value.fold == 1 or value.utcoffset() != value.replace(fold=1).utcoffset()
    if not (extra or is_repeated):
        return value
    exact = _EXACT[standard](*value.__reduce_ex__(4)[1])
    exact.nanosecond = extra
    return exact


def zone_named(name: str | None) -> tzinfo | None:
    """From a name such as Asia/Tokyo, or an offset such as +09:00."""
    if not name:
        return None
    if name[0] in "+-":
        return datetime.strptime(name, "%z").tzinfo
    import zoneinfo

    return UTC if name == "UTC" else zoneinfo.ZoneInfo(name)


def zone_name(value: Temporal) -> str | None:
    """The name of a datetime's zone, or its offset if it has none."""
    if not isinstance(value, datetime) or value.tzinfo is None:
        return None
    zone, offset = value.tzinfo, value.strftime("%z")
    name = "UTC" if zone is UTC else getattr(zone, "key", None)
    return name or ":".join(filter(None, [offset[:3], offset[3:5], offset[5:]]))


def coded_times(array: Array, name: str, zone: str | None = None, of_day: bool = False) -> Coded:
    """A vector of datetime64, in UTC if there is a `zone`, or of timedelta64."""
    refuse_missing(np.isnat(array), name)
    codes, first_rows = _core.factorize_numbers(array.astype(np.int64))
    values, kind, unit = array[first_rows], array.dtype.kind, np.datetime_data(array.dtype)[0]
    is_date = kind == "M" and unit in ("Y", "M", "W", "D")
    rounded = values.astype("M8[D]" if is_date else f"{kind}8[us]")
    names: list[Label] = rounded.tolist()
    # NumPy gives a count for what Python cannot hold, and wraps around where it cannot itself.
    is_lost = np.array([type(value) is int for value in names])
    if not is_date:
        kept = values.astype(f"{kind}8[ns]") if unit in ("ns", "ps", "fs", "as") else rounded
        is_lost |= kept.astype(values.dtype) != values
    what = "a time outside the years 1 to 9999, or finer than a nanosecond,"
    if is_lost.any():
        raise InputError(f"Input {name} contains {what}", name, int(first_rows[is_lost.argmax()]))
    if zone or of_day or (not is_date and (rounded != kept).any()):
        standard = datetime if kind == "M" else time if of_day else timedelta
        scale, info = 1000 if kept is rounded else 1, zone_named(zone)
        counts = kept.astype(np.int64).tolist()
        names = [from_nanoseconds(standard, scale * count, info) for count in counts]
    return Coded(codes, names)
