"""The numbers behind a report."""

import dataclasses
import functools
import unicodedata
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from .._inputs.keys import Keys, sorted_slots
from .._metrics.metric import Metric
from .._statistics.protocol import Columns, Weighed
from .._types import Array, Label, Value

_OWN_COLUMNS = {
    "model", "metric", "value", "n", "reason", "labels", "matrix", "low", "high", "standard_error",
    "p_value", "p_adjusted", "method", "error_bound", "overall",
}  # fmt: skip


@dataclasses.dataclass
class Result:
    """One metric of one model. Every array has a last axis of slots, of length 1 without groups."""

    model: str
    metric: Metric
    values: Array
    # Which slots each reason is about.
    reasons: list[tuple[Array, str]]
    # The classes of a confusion matrix.
    labels: list[Label] | None = None
    # More columns of the report, such as the ends of an interval.
    extras: dict[str, Array] = dataclasses.field(default_factory=dict)
    # What curves are drawn from: the rows if they can be had, or else the summary.
    rows: Callable[[], Columns] | None = None
    summary: Weighed | None = None
    # How many queries or groups were scored, if the metric counts those and not rows.
    counts: Array | None = None


def _lookalikes(values: Iterable[object], where: str) -> list[str]:
    """`BR` and `br` may be a slip or two codes, so they stay apart and the user is told."""
    seen: dict[str, str] = {}
    for value in (value for value in values if isinstance(value, str)):
        folded = unicodedata.normalize("NFKC", value).casefold().strip(". ")
        if (first := seen.setdefault(folded, value)) != value:
            return [f"{where}, {first!r:.60} and {value!r:.60} count as different."]
    return []


@dataclasses.dataclass(eq=False)
class Results:
    """Every metric and model, for each group or for all rows together."""

    by: Sequence[str]
    keys: Keys
    sizes: Array
    results: list[Result]
    # With groups, what gives the results of all rows together.
    pooled: "Callable[[], Results] | None" = None
    remarks: list[str] = dataclasses.field(default_factory=list)
    classes: Sequence[Label] = ()
    confidence: float | None = None
    dropped: int = 0

    @functools.cached_property
    def overall(self) -> "Results":
        return (
            self
            if self.pooled is None
            else dataclasses.replace(self.pooled(), dropped=self.dropped)
        )

    @functools.cached_property
    def order(self) -> Array:
        """The slots, sorted by their groups."""
        return sorted_slots(self.keys) if self.keys else np.zeros(1, np.intp)

    @property
    def headings(self) -> tuple[str, ...]:
        """The names of the grouping columns, with a prefix where one of the report's own has it."""

        def heading(name: str) -> str:
            if name in _OWN_COLUMNS:
                while name in self.by:
                    name = f"by_{name}"
            return name

        return tuple(map(heading, self.by)) if self.keys else ()

    @functools.cached_property
    def notes(self) -> list[str]:
        notes = [f"{self.dropped:,} row(s) with nulls were dropped."] * bool(self.dropped)
        for name, key in zip(self.by, self.keys, strict=False):
            notes += _lookalikes(key if key.dtype == object else (), f"In column {name!r}")
        return notes + _lookalikes(self.classes, "Among the classes") + self.overall.remarks

    def columns(self, limit: int | None = None) -> dict[str, list[Value]]:
        """The rows of the first `limit` groups, column by column, with None for absent cells."""
        order, results, count = self.order[:limit], self.results, len(self.results)

        def interleaved(arrays: Iterable[Array | None]) -> list[Value]:
            cells: list[Value] = [None] * (count * len(order))
            for index, values in enumerate(arrays):
                if values is not None:
                    cells[index::count] = np.moveaxis(values[..., order], -1, 0).tolist()
            return cells

        def reasons(result: Result) -> Array:
            texts = np.full(len(self.sizes), None, object)
            for where, text in reversed(result.reasons):
                texts[where] = text
            return texts

        columns = {name: key.tolist() for name, key in self.key_columns(limit).items()}
        columns["model"] = [result.model for result in results] * len(order)
        columns["metric"] = [result.metric.name for result in results] * len(order)
        columns["value"] = interleaved(result.values for result in results)
        columns["n"] = interleaved(self.sizes if r.counts is None else r.counts for r in results)
        for name in dict.fromkeys(name for result in results for name in result.extras):
            columns[name] = interleaved([result.extras.get(name) for result in results])
        if any(result.labels for result in results):
            columns["labels"] = [result.labels for result in results] * len(order)
        if any(result.reasons for result in results):
            columns["reason"] = interleaved(map(reasons, results))
        return columns

    def key_columns(self, limit: int | None = None) -> dict[str, Array]:
        rows = self.order[:limit].repeat(len(self.results))
        return {name: key[rows] for name, key in zip(self.headings, self.keys, strict=True)}
