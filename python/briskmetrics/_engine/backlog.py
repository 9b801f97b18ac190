"""Small states without groups, merged many at a time, since each merge has a fixed cost."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._inputs.forms import joined
from .._inputs.store import SHORT_CHUNK, by_halves
from .._statistics.class_scores import ClassSums
from .._statistics.counts import Tally
from .._statistics.sums import Sums
from .held import Held
from .state import State

LIMIT = 128
_MOST_CELLS = 1024


def may_wait(oldest: State) -> bool:
    """Whether the states that `oldest` covers are small, and of the kinds that `total` takes."""
    return oldest.keys is None and all(map(_is_small, oldest.parts))


def _is_small(part: Any) -> bool:
    if isinstance(part, Tally):
        return len(part.labels) ** (1 if part.pairs is None else 2) <= _MOST_CELLS
    return type(part) is not Held and len(getattr(part, "fields", ())) <= _MOST_CELLS


def total(states: Sequence[State]) -> State:
    _, rows, weighted, parts, held = zip(*states, strict=True)
    totals = [_part_total(column) for column in zip(*parts, strict=True)]
    return State(None, sum(rows), any(weighted), totals, held[0] and _held_total(held))


def _merged(parts: Sequence[Any]) -> Any:
    return by_halves(lambda first, second: first.merged(second, None), parts)


def _part_total(parts: Sequence[Any]) -> Any:
    first = parts[0]
    if isinstance(first, Tally):
        return type(first).total(parts)
    if not isinstance(first, Sums):
        return _merged(parts)
    if isinstance(first, ClassSums) and not all(
        part.classes == first.classes and part.as_negative is None for part in parts
    ):
        return _merged(parts)
    with np.errstate(all="ignore"):
        table = np.ascontiguousarray(np.array([part.fields for part in parts]).T)
        return first.replaced(first.pooled(table).tolist())


def _held_total(helds: Sequence[Held]) -> Held:
    if len({len(held.columns) for held in helds}) > 1:
        return _merged(helds)
    columns = {}
    for name, first in helds[0].columns.items():
        chunks = [held.columns[name] for held in helds]
        if not all(type(chunk) is np.ndarray and chunk.dtype == first.dtype for chunk in chunks):
            return _merged(helds)
        are_short = sum(map(len, chunks)) < SHORT_CHUNK * len(chunks)
        columns[name] = np.concatenate(chunks) if are_short else joined(chunks)
    return Held(columns)
