"""Give one type to all label columns that were read as text, over the whole source."""

import enum
import re
from dataclasses import replace

import numpy as np

from .arrow import (
    Array,
    any_true,
    count_matches,
    few_values,
    first_true,
    from_numpy,
    matches,
    null_where,
    pa,
    pc,
    to_numpy,
)
from .batch import Locate, Retype, Role, Roles, SourceBatch, cell_error
from .options import ReadOptions
from .text_missing import MissingWords
from .text_numbers import ambiguous_number, grouped_or_decimal
from .text_spellings import Spellings

_TRUE = r"^(?i:true|yes|1([.,]0*)?)$"
_PLAIN_INTEGER = re.compile("0|-?[1-9][0-9]{0,17}")


class _Seen(enum.Flag):
    BIT = enum.auto()
    INTEGER = enum.auto()
    DECIMAL = enum.auto()
    WORD = enum.auto()
    TEXT = enum.auto()


# The first pattern that matches classes a value. Leading zeros and more digits than an int64
# holds mark a code, and two codes must never collapse into one number.
_PATTERNS = [
    (_Seen.BIT, r"[01]([.,]0*)?"),
    (_Seen.INTEGER, r"[+-]?(0|[1-9][0-9]{0,17})([.,]0*)?"),
    (_Seen.TEXT, r"[+-]?(0[0-9].*|[0-9]+([.,]0*)?)"),
    (_Seen.DECIMAL, r"[+-]?([0-9]+([.,][0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]{1,2})?"),
    (_Seen.WORD, r"(?i:true|false|yes|no)"),
]
_NUMERIC = _Seen.BIT | _Seen.INTEGER | _Seen.DECIMAL


class _Kind(enum.Enum):
    BOOLEAN = enum.auto()
    INTEGER = enum.auto()
    FLOAT = enum.auto()
    TEXT = enum.auto()


def _floats(values: Array) -> Array:
    return pc.replace_substring(values, ",", ".").cast(pa.float64())


def _classify(values: Array) -> _Seen:
    first = values[:20]
    if count_matches(first, "|".join(pattern for _, pattern in _PATTERNS)) < len(first):
        return _Seen.TEXT  # Words show at once, without loading `pyarrow.compute`.
    seen = _Seen(0)
    for flag, pattern in _PATTERNS:
        found = matches(values, f"^({pattern})$")
        if not any_true(found):
            continue
        if flag is _Seen.DECIMAL and _whole(_floats(values.filter(found))):
            flag = _Seen.INTEGER  # 1.000e+00, as `numpy.savetxt` writes it.
        seen |= flag
        values = values.filter(pc.invert(found))
    return seen | _Seen.TEXT if len(values) else seen


def _whole(floats: Array) -> bool:
    try:
        floats.cast(pa.int64()).cast(pa.float64())  # Each cast refuses to lose anything.
    except pa.ArrowInvalid:
        return False
    return True


def _integers(values: Array) -> Array:
    """Exact past 2**53, where floats are not."""
    has_exponent = matches(values, "[eE]")
    if any_true(has_exponent):
        spelled = _floats(null_where(pc.invert(has_exponent), values)).cast(pa.int64())
        values = pc.if_else(has_exponent, spelled.cast(pa.string()), values)
    return pc.replace_substring_regex(values, r"^\+|[.,][0-9]*$", "").cast(pa.int64())


class LabelTyping:
    """What the label columns have held so far. It outlives a restart of the scan.

    The first label column in `roles` holds the true labels.
    """

    def __init__(self, roles: Roles, options: ReadOptions) -> None:
        self._roles = roles
        self._seen = _Seen(0)
        self._used: _Kind | None = None
        self._comma_is_decimal = False
        self._doubt: tuple[Locate, int, str, str] | None = None
        self._missing = MissingWords(roles, options)
        self._spellings = Spellings(next((n for n in roles if roles[n] is Role.LABEL), None))

    @property
    def may_change(self) -> bool:
        """Whether later rows could make text of what a consumer refuses as continuous or null."""
        return self._used is _Kind.FLOAT or self._missing.may_change

    def _kind(self) -> _Kind:
        if self._seen in _NUMERIC:
            return _Kind.FLOAT if _Seen.DECIMAL in self._seen else _Kind.INTEGER
        return _Kind.BOOLEAN if self._seen in _Seen.BIT | _Seen.WORD else _Kind.TEXT

    def convert(self, batch: SourceBatch, names: list[str]) -> SourceBatch:
        """Type the named dictionary columns. Raises `Retype` if earlier batches were mistyped."""
        batch = self._missing.convert(batch, names)
        columns = {name: batch.columns[name] for name in names if self._roles[name] is Role.LABEL}
        if not columns or not batch.rows:
            return batch
        integers = {name: _plain_integers(column) for name, column in columns.items()}
        for name, column in columns.items():
            if plain := integers[name]:
                self._seen |= _Seen.BIT if set(plain) <= {0, 1} else _Seen.INTEGER
            elif _Seen.TEXT not in self._seen:
                self._seen |= _classify(column.dictionary)
                self._note_commas(column, name, batch.locate)
        kind, used = self._kind(), self._used
        if used not in (None, kind):
            self._used = None
            raise Retype
        self._used = kind
        for name, column in columns.items() if kind is _Kind.TEXT else ():
            self._spellings.add(name, column.dictionary)
        typed = {name: _convert(column, kind, integers[name]) for name, column in columns.items()}
        return replace(batch, columns=batch.columns | typed)

    def _note_commas(self, column: Array, name: str, locate: Locate) -> None:
        values = column.dictionary
        if _Seen.TEXT in self._seen:
            return
        doubtful = matches(values, grouped_or_decimal(","))
        self._comma_is_decimal |= any_true(pc.and_not(pc.match_substring(values, ","), doubtful))
        if self._doubt is None and any_true(doubtful):
            row = first_true(doubtful.take(column.indices)) or 0
            self._doubt = locate, row, name, column[row].as_py()

    def finish(self) -> None:
        """Refuse what the whole source has left ambiguous."""
        self._missing.finish()
        self._spellings.check()
        if self._doubt and not self._comma_is_decimal and self._kind() is not _Kind.TEXT:
            locate, row, name, value = self._doubt
            cause = "the comma may be decimal or may group thousands"
            raise cell_error(locate(row), name, ambiguous_number(value, cause))


def _plain_integers(column: Array) -> list[int] | None:
    """The dictionary of the commonest labels of all: a few whole numbers, simply written."""
    few = few_values(column.dictionary)
    is_plain = few and not column.null_count and all(map(_PLAIN_INTEGER.fullmatch, few))
    return list(map(int, few)) if few and is_plain else None


def _convert(column: Array, kind: _Kind, integers: list[int] | None) -> Array:
    if integers and kind is _Kind.INTEGER:
        return from_numpy(np.array(integers, np.int64).take(to_numpy(column.indices, np.int32)))
    values = column.dictionary
    if kind is _Kind.TEXT:
        return column
    if kind is _Kind.BOOLEAN:
        return matches(values, _TRUE).take(column.indices)
    return (_integers if kind is _Kind.INTEGER else _floats)(values).take(column.indices)
