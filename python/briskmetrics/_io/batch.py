"""The types that every source shares."""

import enum
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

BATCH_ROWS = 1 << 19
BATCH_BYTES = 16 << 20  # Wide rows, such as 1,000 class scores each, come in shorter batches.


class Role(enum.Enum):
    """What a column is used for, which decides how its text is read."""

    NUMBER = "number"
    LABEL = "label"
    KEY = "key"
    GROUP = "group"  # A key whose nulls are kept, as a group of their own.
    ID = "id"  # A key that rarely repeats, so a dictionary of its values would only cost time.
    ITEMS = "items"


type Roles = Mapping[str, Role]
type Locate = Callable[[int], str]


@dataclass(frozen=True)
class SourceBatch:
    """Consecutive rows of a source.

    `columns` go by the names as requested. `dropped` counts the rows that `drop_nulls` removed
    since the previous batch. `locate` says where a row of this batch came from, and may be slow.
    `progress` is the share of the source read so far, if known.
    """

    columns: dict[str, Any]
    rows: int
    dropped: int
    locate: Locate
    progress: float | None


class SourceError(ValueError):
    """A fault in a source, with a message that already says where it is."""


class UnexpectedList(SourceError):
    """A cell holds a list, but its column was read for single values."""


class Retype(BaseException):
    """Rows already handed over had the wrong type, so the scan must start again.

    It passes through the consumer, which must not catch it with its own errors.
    """


def count_rows_from(first: int, path: str | None = None) -> Locate:
    prefix = "" if path is None else f"{path}, "
    return lambda row: f"{prefix}row {first + row}"


def cell_error(
    place: str, column: str, problem: str, kind: type[SourceError] = SourceError
) -> SourceError:
    return kind(f"{place}, column {column!r}: {problem}")


def quoted(text: str) -> str:
    """Text from a source, made short and harmless enough for a one-line message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")
