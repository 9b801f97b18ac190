"""The results of an evaluation, as numbers, rows, frames, tables and plots."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from .._engine.plan import Plan
from .._engine.results import Result, results_of
from .._engine.state import State
from .._inputs.keys import Keys, sorted_slots
from .._metrics.registry import Metric, look_up, metric
from .._types import Array
from . import frames
from .tables import as_html, as_text

_OWN_COLUMNS = {
    "model", "metric", "value", "n", "reason", "labels", "matrix", "low", "high", "standard_error",
    "p_value",
}  # fmt: skip


def _headings(by: Sequence[str]) -> tuple[str, ...]:
    """The names of the grouping columns, with a prefix where one of the report's own has it."""

    def heading(name: str) -> str:
        if name in _OWN_COLUMNS:
            while name in by:
                name = f"by_{name}"
        return name

    return tuple(map(heading, by))


def _matches(wanted: Any) -> list[Callable[[Metric], bool]]:
    """Ways in which a metric may be the one wanted, the closest first."""
    tests: list[Callable[[Metric], bool]] = [lambda own: wanted in (own.name, own)]
    try:
        other = Metric("", *look_up(wanted)) if isinstance(wanted, str) else metric(wanted)
    except ValueError:
        return tests

    def is_alias(own: Metric) -> bool:
        options = own.options.keys() | other.options.keys()
        # Named columns add `labels`, and an evaluator adds its threshold.
        options -= {"labels"} if own.classes and "labels" not in other.options else set()
        same_options = all(own.option(name) == other.option(name) for name in options)
        same_cut = other.threshold in (None, own.threshold)
        return own.function is other.function and same_options and same_cut

    return [*tests, is_alias, lambda own: own.name.partition("(")[0] == wanted]


class Report:
    """What `evaluate` and `Evaluator.compute` return.

    `by` names the grouping columns, and `dropped` counts the rows that `drop_nulls` removed.

    >>> from briskmetrics import evaluate
    >>> report = evaluate({"y": [1, 2], "p": [2, 2]}, ["mae"], y_true="y", y_pred="p")
    >>> report["mae"], report.rows()
    (0.5, [{'model': 'p', 'metric': 'mae', 'value': 0.5, 'n': 2}])
    """

    def __init__(
        self,
        by: Sequence[str],
        keys: Keys | None,
        sizes: Any,
        results: list[Result],
        overall: "Callable[[], Report] | None" = None,
    ) -> None:
        self.by = _headings(by)
        self.keys, self.sizes, self.results = keys or (), np.atleast_1d(sizes), results
        self.dropped = 0
        self.confidence: float | None = None
        # The plan and state behind the results, from which plots draw curves.
        self.evidence: tuple[Plan, State] | None = None
        self._overall = overall

    @classmethod
    def of(cls, plan: Plan, state: State) -> "Report":
        grouped = state.keys is not None
        overall = (lambda: cls.of(plan, state.pooled())) if grouped else None
        report = cls(
            plan.layout.by if grouped else (),
            state.keys,
            state.rows,
            results_of(plan, state),
            overall,
        )
        report.evidence = plan, state
        return report

    @functools.cached_property
    def overall(self) -> "Report":
        """The report on all rows together, from the same pass over the data."""
        if self._overall is None:
            return self
        overall = self._overall()
        overall.dropped = self.dropped
        return overall

    def __getstate__(self) -> dict[str, Any]:
        # The numbers travel; the rows behind them do not.
        overall = {"overall": self.overall} if self.by else {}
        return (
            {name: value for name, value in vars(self).items() if name != "overall"}
            | overall
            | {"evidence": None, "_overall": None}
        )

    @functools.cached_property
    def order(self) -> Array:
        """The slots, sorted by their groups."""
        return sorted_slots(self.keys) if self.keys else np.zeros(1, np.intp)

    def _matching(self, wanted: Any) -> list[Result]:
        for matches in _matches(wanted):
            if found := [result for result in self.results if matches(result.metric)]:
                break
        if len({result.metric for result in found}) != 1:
            raise KeyError(f"{wanted!r} does not name one of this report's metrics: {list(self)}")
        return found

    def __getitem__(self, wanted: "str | Metric") -> Any:
        """The value, or a dict of values by group. With several models, a dict of those."""

        def values(result: Result) -> Any:
            ordered = np.moveaxis(result.values, -1, 0)[self.order]
            listed = ordered.tolist() if ordered.ndim == 1 else list(ordered)
            keys = [key[self.order].tolist() for key in self.keys]
            return (
                dict(
                    zip(keys[0] if len(keys) == 1 else zip(*keys, strict=True), listed, strict=True)
                )
                if keys
                else listed[0]
            )

        found = self._matching(wanted)
        return (
            values(found[0])
            if len(found) == 1
            else {result.model: values(result) for result in found}
        )

    def __contains__(self, wanted: "str | Metric") -> bool:
        try:
            return bool(self._matching(wanted))
        except KeyError:
            return False

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(result.metric.name for result in self.results))

    def columns(self, limit: int | None = None) -> dict[str, list[Any]]:
        """The rows of the first `limit` groups, column by column, with None for absent cells."""
        order, count = self.order[:limit], len(self.results)

        def interleaved(cells_of: Callable[[Result], list[Any]]) -> list[Any]:
            cells: list[Any] = [None] * (count * len(order))
            for index, result in enumerate(self.results):
                cells[index::count] = cells_of(result)
            return cells

        def listed(values: Array | None) -> list[Any]:
            return (
                [None] * len(order)
                if values is None
                else np.moveaxis(values[..., order], -1, 0).tolist()
            )

        def reasons(result: Result) -> list[Any]:
            texts = np.full(len(order), None, object)
            for where, text in reversed(result.reasons):
                texts[where[order]] = text
            return texts.tolist()

        columns = {
            name: key[order].repeat(count).tolist()
            for name, key in zip(self.by, self.keys, strict=True)
        }
        columns["model"] = [result.model for result in self.results] * len(order)
        columns["metric"] = [result.metric.name for result in self.results] * len(order)
        columns["value"] = interleaved(lambda result: listed(result.values))
        columns["n"] = self.sizes[order].repeat(count).tolist()
        for name in dict.fromkeys(name for result in self.results for name in result.extras):
            columns[name] = interleaved(lambda result: listed(result.extras.get(name)))  # noqa: B023
        if any(result.labels for result in self.results):
            columns["labels"] = [result.labels for result in self.results] * len(order)
        if any(result.reasons for result in self.results):
            columns["reason"] = interleaved(reasons)
        return columns

    def rows(self) -> list[dict[str, Any]]:
        """One dict per group, metric and model: the `by` columns, model, metric, value and n.

        A row also has a `reason` if its metric is undefined, `labels` if its value is a confusion
        matrix, and `low`, `high`, `standard_error` and `p_value` where they were asked for.
        """
        columns = self.columns()
        return [
            {name: cell for name, cell in zip(columns, cells, strict=True) if cell is not None}
            for cells in zip(*columns.values(), strict=True)
        ]

    def _key_columns(self) -> dict[str, Array]:
        rows = self.order.repeat(len(self.results))
        return {name: key[rows] for name, key in zip(self.by, self.keys, strict=True)}

    def to_pandas(self) -> Any:
        """The rows as a pandas DataFrame."""
        return frames.to_pandas(self.columns(), self._key_columns())

    def to_polars(self) -> Any:
        """The rows as a Polars DataFrame. Values that are not scalars go in a column `matrix`."""
        return frames.to_polars(self.columns(), self._key_columns())

    def to_arrow(self) -> Any:
        """The rows as an Arrow table. Values that are not scalars go in a column `matrix`."""
        return frames.to_arrow(self.columns(), self._key_columns())

    def plot(self, path: Any = None) -> Any:
        """Draws what suits the metrics, saves it to `path` if given, and returns the figure."""
        from .plots import draw

        return draw(self, path)

    def table(self, limit: int | None = None) -> str:
        """A text table of all rows together, then of the first `limit` groups."""
        return as_text(self, limit)

    def __repr__(self) -> str:
        return as_text(self, 50)

    def _repr_html_(self) -> str:
        return as_html(self, 50)
