"""Formulas for users' own functions: of the rows, or of other metrics."""

import inspect
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from numbers import Real

import numpy as np

from .._errors import collected_notes, warn
from .._inputs.forms import Column, Ragged
from .._statistics.protocol import Weighed
from .._statistics.rows import AnyRows, Rows
from .._types import Array, Value
from .formula import Formula, Function


def accepts(function: Function, *arguments: object, **options: object) -> bool:
    try:
        inspect.signature(function).bind(*arguments, **options)
    except TypeError:
        return False
    except ValueError:  # Some compiled functions do not say.
        return not options
    return True


def _number(
    name: str, slot: int, function: Function, /, *arguments: object, **options: object
) -> float:
    """What a user's function returns. Its error keeps its type, and says where it came from."""
    try:
        value = function(*arguments, **options)
        value = value.item() if hasattr(value, "item") and np.ndim(value) == 0 else value
        if not isinstance(value, Real):
            raise TypeError(f"it must return one number, not {type(value).__name__}")
        return float(value)
    except Exception as error:
        text = f"The metric {name!r} failed: {error}"
        try:
            named = type(error)(text)
        except Exception:
            named = RuntimeError(text)
        named.slot = slot  # type: ignore[attr-defined]
        raise named from error


def _as_array(column: Column) -> Array:
    """A copy in a type that arithmetic is safe in, since kept labels are narrowed."""
    if isinstance(column, Ragged):
        dense = np.zeros(column.shape, np.int64)
        dense[np.arange(len(column)).repeat(np.diff(column.bounds)), column.items] = 1
        return dense
    array = np.asarray(column)
    return array.astype(
        np.int64 if array.dtype.kind in "iu" and array.itemsize < 8 else array.dtype
    )


def of_rows(name: str, function: Function, options: Mapping[str, object]) -> Formula:
    """Calls `function(y_true, y_pred)` for each slot."""
    takes_weights = accepts(function, 0, 0, sample_weight=0, **options)

    def finish(rows: Rows) -> Value:
        rows = rows._replace(truth=_as_array(rows.truth), prediction=_as_array(rows.prediction))
        count = rows.slots[1] if rows.slots else 1
        values = np.full(count, math.nan)
        for slot, (truth, prediction, weights, _) in enumerate(rows.each_slot()):
            more = {} if weights is None else {"sample_weight": np.array(weights)}
            if weights is not None and not np.any(weights):
                continue
            with collected_notes() as notes:
                values[slot] = _number(name, slot, function, truth, prediction, **more, **options)
            for note in notes:
                warn(note.text, where=np.arange(count) == slot if rows.slots else True)
        return values if rows.slots else float(values[0])

    return Formula(finish, AnyRows(None if takes_weights else name))


class Derived(Formula):
    """A function of the values of other formulas, whose statistics are all that it needs."""

    def __init__(self, name: str, function: Function, parts: Sequence[Formula]) -> None:
        self.name, self.function, self.parts = name, function, parts
        self.statistics = tuple(each for part in parts for each in part.statistics)
        self.has_interval, self.finish = all(part.has_interval for part in parts), self._combined

    def _dealt(self, summaries: Sequence[Weighed]) -> Iterator[tuple[Formula, list[Weighed]]]:
        rest = iter(summaries)
        return ((part, [*itertools.islice(rest, len(part.statistics))]) for part in self.parts)

    def check(self, *summaries: Weighed) -> None:
        for part, own in self._dealt(summaries):
            part.check(*own)

    def counted(self, *summaries: Weighed) -> Value | None:
        counts = [part.counted(*own) for part, own in self._dealt(summaries)]
        return None if any(count is None for count in counts) else np.min(np.array(counts), axis=0)

    @np.errstate(all="ignore")
    def _combined(self, *summaries: Weighed) -> Value:
        values = [np.asarray(part.finish(*own)) for part, own in self._dealt(summaries)]

        def of_slot(slot: int, *arguments: Value) -> float:
            return _number(self.name, slot, self.function, *arguments)

        if np.ndim(summaries[0].weight) == 0:
            return of_slot(0, *(value[()] for value in values))
        # One slot at a time, so that the function may use `max` or `math`.
        by_slot = [np.moveaxis(value, -1, 0) for value in values]
        return np.array(list(map(of_slot, itertools.count(), *by_slot)))
