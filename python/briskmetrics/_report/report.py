"""The results of an evaluation, as numbers, rows, frames, tables and plots."""

import dataclasses
import functools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from .._errors import public
from .._io.locations import Locator
from .._metrics.metric import Metric, MetricLike, metric
from .._metrics.registry import look_up
from .._migration import upgraded_report
from .._options import bad_option
from .._statistics.protocol import Tree
from . import comparisons, exports, frames
from .comparisons import Verdict
from .results import Result, Results
from .tables import as_html, as_markdown, as_text

if TYPE_CHECKING:
    import matplotlib.figure
    import pandas
    import polars
    import pyarrow


def metric_tests(wanted: MetricLike) -> list[Callable[[Metric], bool]]:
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
        for matches in metric_tests(wanted):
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

    def rows(self, *, overall: bool = False) -> list[dict[str, Any]]:
        """The report as a long table.

        Args:
            overall: With `by`, whether to put the results of all rows together first. A column
                `overall` then tells them from a group whose key is None.

        Returns:
            One dict per group, metric and model: the `by` columns, `model`, `metric`, `value` and
            `n`. A row also has a `reason` if its metric is undefined, `labels` if its value is a
            confusion matrix, and `low`, `high`, `standard_error` and `p_value` where they were
            asked for.
        """
        columns, by = exports.columns_and_keys(self._results, overall)[0], self.by
        return [
            {n: cell for n, cell in zip(columns, cells, strict=True) if cell is not None or n in by}
            for cells in zip(*columns.values(), strict=True)
        ]

    def to_pandas(self, *, overall: bool = False) -> "pandas.DataFrame":
        """The rows as a pandas DataFrame.

        Args:
            overall: Whether to put the results of all rows together first, as for `rows`.

        Returns:
            A frame with the columns of `rows`.

        Raises:
            ImportError: If pandas is not installed.
        """
        return frames.to_pandas(*exports.columns_and_keys(self._results, overall))

    def to_polars(self, *, overall: bool = False) -> "polars.DataFrame":
        """The rows as a Polars DataFrame.

        Args:
            overall: Whether to put the results of all rows together first, as for `rows`.

        Returns:
            A frame with the columns of `rows`. Values that are not scalars go in a column `matrix`.

        Raises:
            ImportError: If Polars is not installed.
        """
        return frames.to_polars(*exports.columns_and_keys(self._results, overall))

    def to_arrow(self, *, overall: bool = False) -> "pyarrow.Table":
        """The rows as an Arrow table.

        Args:
            overall: Whether to put the results of all rows together first, as for `rows`.

        Returns:
            A table with the columns of `rows`. Values that are not scalars go in a column `matrix`.

        Raises:
            ImportError: If PyArrow is not installed.
        """
        return frames.to_arrow(*exports.columns_and_keys(self._results, overall))

    def to_json(self, *, overall: bool = False) -> str:
        """The rows as JSON, in which NaN and infinity are null.

        Args:
            overall: Whether to put the results of all rows together first, as for `rows`.

        Returns:
            An array with an object on each line.
        """
        return exports.as_json(self.rows(overall=overall))

    def to_csv(self, *, overall: bool = False) -> str:
        """The rows as CSV. Text that a spreadsheet would run as a formula starts with a quote mark.

        Args:
            overall: Whether to put the results of all rows together first, as for `rows`.

        Returns:
            A header and the rows, with empty cells for NaN and infinity.
        """
        return exports.as_csv(exports.columns_and_keys(self._results, overall)[0])

    def to_markdown(self) -> str:
        """What `table` gives, as Markdown, in which users' text is escaped.

        Returns:
            A table of all rows together and each group, then the notes.
        """
        return as_markdown(self._results)

    def to_html(
        self,
        path: str | os.PathLike[str],
        *,
        verdicts: Sequence[Verdict] = (),
        title: str = "Evaluation report",
        filesystem: object = None,
    ) -> None:
        """Writes one page that needs no other file: the verdict, sortable tables, and plots.

        Args:
            path: A path or a URL. The file is replaced whole or not at all.
            verdicts: What `gate` found, to show first.
            title: The page's heading.
            filesystem: An fsspec or `pyarrow.fs` filesystem in which to look for the path.

        Raises:
            ImportError: If matplotlib is not installed.
            OSError: If the file cannot be written.
        """
        from .page import as_page

        if not isinstance(verdicts, Sequence) or not all(isinstance(v, Verdict) for v in verdicts):
            raise bad_option("verdicts", "a list of what `gate` returns", verdicts)
        storage, name = Locator(filesystem)(path)
        storage.write(name, [as_page(self._results, title, verdicts).encode()])

    def gate(self, metric: MetricLike, margin: float = 0.0) -> Verdict:
        """Checks that no later model is significantly worse than the first, over all rows.

        A model fails if the whole interval of its difference from the first lies beyond the margin,
        on the side that is worse for the metric. It also fails if that interval is undefined.

        Args:
            metric: One of this report's metrics, by any of its names.
            margin: By how much a model may be worse, in the metric's own unit.

        Returns:
            The verdict, which is true if all models pass, and says why.

        Raises:
            KeyError: If the report has no such metric.
            ValueError: If it has no intervals or only one model, the metric has no direction, or
                the margin is negative.

        Examples:
            >>> logs = {"y": [0.0] * 100, "old": [0.1, 0.2] * 50, "new": [0.3, 0.5] * 50}
            >>> report = evaluate(logs, "mae", y_true="y", y_pred=["old", "new"], confidence=0.95)
            >>> report.gate("mae").passed, report.gate("mae", margin=0.3).passed
            (False, True)
        """
        return comparisons.gate(self.overall._matching(metric), margin, self.confidence)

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
