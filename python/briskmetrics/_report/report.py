"""The results of an evaluation, as numbers, rows, frames, tables and plots."""

import dataclasses
import functools
import os
from collections.abc import Callable, Iterator, Mapping
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from .._errors import public
from .._metrics.metric import Metric, MetricLike, metric
from .._metrics.registry import look_up
from .._migration import upgraded_report
from .._statistics.protocol import Tree
from . import frames
from .results import Result, Results
from .tables import as_html, as_text

if TYPE_CHECKING:
    import matplotlib.figure
    import pandas
    import polars
    import pyarrow


def _matches(wanted: MetricLike) -> list[Callable[[Metric], bool]]:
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

    return [
        *tests,
        is_alias,
        lambda own: wanted == own.name.partition("(")[0] or own.name == other.name,
    ]


@public
class Report(Mapping[str, Any]):
    """What `evaluate` and `Evaluator.compute` return. It maps each metric's name to its value.

    With `by`, a value is a dict by group. With several models, it is a dict of those by model.
    Another name of the metric, or the metric itself, also serves as a key.

    Examples:
        >>> from briskmetrics import evaluate
        >>> report = evaluate({"y": [1, 2], "p": [2, 2]}, ["mae"], y_true="y", y_pred="p")
        >>> report["mae"], report.rows()
        (0.5, [{'model': 'p', 'metric': 'mae', 'value': 0.5, 'n': 2}])
    """

    # Values may be arrays, which do not compare as a whole.
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(self, results: Results) -> None:
        self._results = results

    @property
    def by(self) -> tuple[str, ...]:
        """The names of the grouping columns."""
        return self._results.headings

    @property
    def dropped(self) -> int:
        """How many rows `drop_nulls` removed."""
        return self._results.dropped

    @property
    def confidence(self) -> float | None:
        """The level of the intervals, if there are any."""
        return self._results.confidence

    @property
    def notes(self) -> list[str]:
        """What a reader should know, such as the positive class, or groups that look alike."""
        return list(self._results.notes)

    @functools.cached_property
    def overall(self) -> "Report":
        """The report on all rows together, from the same pass over the data."""
        return Report(self._results.overall) if self.by else self

    def __getstate__(self) -> Tree:
        return {"version": 2} | _as_data(self._results)

    def __setstate__(self, state: Tree) -> None:
        self._results = _from_data(state if "version" in state else upgraded_report(state))

    def _matching(self, wanted: MetricLike) -> list[Result]:
        for matches in _matches(wanted):
            if found := [result for result in self._results.results if matches(result.metric)]:
                break
        if len({result.metric for result in found}) != 1:
            raise KeyError(f"{wanted!r} does not name one of this report's metrics: {list(self)}")
        return found

    def __getitem__(self, wanted: MetricLike) -> Any:
        """The value, or a dict of values by group. With several models, a dict of those."""
        found, order = self._matching(wanted), self._results.order
        keys = [key[order].tolist() for key in self._results.keys]
        groups = keys[0] if len(keys) == 1 else list(zip(*keys, strict=True))

        def values(result: Result) -> object:
            ordered = np.moveaxis(result.values, -1, 0)[order]
            listed = ordered.tolist() if ordered.ndim == 1 else list(ordered)
            return dict(zip(groups, listed, strict=True)) if keys else listed[0]

        return values(found[0]) if len(found) == 1 else {each.model: values(each) for each in found}

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(result.metric.name for result in self._results.results))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def to_dict(self) -> dict[str, object]:
        """Each metric's value as plain Python data, ready for a logger.

        Returns:
            What indexing gives for each metric's name, with lists in place of arrays.
        """

        def plain(value: object) -> object:
            if isinstance(value, dict):
                return {key: plain(each) for key, each in value.items()}
            return value.tolist() if isinstance(value, np.ndarray) else value

        return {name: plain(value) for name, value in self.items()}

    def rows(self) -> list[dict[str, Any]]:
        """The report as a long table.

        Returns:
            One dict per group, metric and model: the `by` columns, `model`, `metric`, `value` and
            `n`. A row also has a `reason` if its metric is undefined, `labels` if its value is a
            confusion matrix, and `low`, `high`, `standard_error` and `p_value` where they were
            asked for.
        """
        columns, by = self._results.columns(), self.by
        return [
            {n: cell for n, cell in zip(columns, cells, strict=True) if cell is not None or n in by}
            for cells in zip(*columns.values(), strict=True)
        ]

    def to_pandas(self) -> "pandas.DataFrame":
        """The rows as a pandas DataFrame.

        Returns:
            A frame with the columns of `rows`.

        Raises:
            ImportError: If pandas is not installed.
        """
        return frames.to_pandas(self._results.columns(), self._results.key_columns())

    def to_polars(self) -> "polars.DataFrame":
        """The rows as a Polars DataFrame.

        Returns:
            A frame with the columns of `rows`. Values that are not scalars go in a column `matrix`.

        Raises:
            ImportError: If Polars is not installed.
        """
        return frames.to_polars(self._results.columns(), self._results.key_columns())

    def to_arrow(self) -> "pyarrow.Table":
        """The rows as an Arrow table.

        Returns:
            A table with the columns of `rows`. Values that are not scalars go in a column `matrix`.

        Raises:
            ImportError: If PyArrow is not installed.
        """
        return frames.to_arrow(self._results.columns(), self._results.key_columns())

    def plot(
        self, path: str | os.PathLike[str] | IO[bytes] | None = None
    ) -> "matplotlib.figure.Figure":
        """Draws what suits the metrics: curves, confusion matrices, and values by model and group.

        Args:
            path: Where to save the figure, if anywhere. Its suffix chooses the format.

        Returns:
            The matplotlib figure.

        Raises:
            ImportError: If matplotlib is not installed.
            OSError: If the file cannot be written.
        """
        from .plots import draw

        return draw(self._results, path)

    def table(self, limit: int | None = None) -> str:
        """The report as a text table.

        Args:
            limit: The most groups to show. By default, all.

        Returns:
            The table of all rows together, then that of the groups, then the notes.
        """
        return as_text(self._results, limit)

    def __repr__(self) -> str:
        return as_text(self._results, 50)

    def _repr_html_(self) -> str:
        return as_html(self._results, 50)


def _as_data(results: Results) -> Tree:
    """The numbers travel. The rows behind them do not, nor do users' functions."""

    def plain(result: Result) -> Tree:
        each = result.metric
        if each.traits:
            each = dataclasses.replace(each, function=None, options={}, of=())  # type: ignore[arg-type]
        return vars(result) | {"metric": each, "rows": None, "summary": None}

    fields = {field.name: getattr(results, field.name) for field in dataclasses.fields(results)}
    pooled = results.pooled and _as_data(results.overall)
    return fields | {"results": list(map(plain, results.results)), "pooled": pooled}


def _from_data(data: Tree) -> Results:
    fields = {name: value for name, value in data.items() if name != "version"}
    fields["results"] = [Result(**result) for result in data["results"]]
    fields["pooled"] = data["pooled"] and (lambda: _from_data(data["pooled"]))
    return Results(**fields)
