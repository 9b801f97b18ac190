"""The numbers of a report, with their intervals: side by side, by group, or as a distribution."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from ..._types import Array
from ..results import Result, Results
from .canvas import (
    GUIDE,
    PLAIN,
    Axes,
    Colours,
    Panel,
    add_legend,
    frame,
    is_difference,
    shortened,
)

_MOST_GROUPS_LISTED = 24
_MOST_DOTS_ANNOTATED = 26


class _Dot(NamedTuple):
    row: int
    model: str
    value: float
    low: float
    high: float
    p_value: float

    @classmethod
    def of(cls, row: int, result: Result, slot: int) -> "_Dot":
        extras = (result.extras.get(name) for name in ("low", "high", "p_value"))
        low, high, p_value = (math.nan if each is None else float(each[slot]) for each in extras)
        return cls(row, result.model, float(result.values[slot]), low, high, p_value)

    def text(self) -> str:
        if math.isnan(self.value):
            return "undefined"
        value = f"{self.value:,.0f}" if 1e3 <= abs(self.value) < 1e9 else f"{self.value:#.3g}"
        value = value.removesuffix(".").replace("-", "\N{MINUS SIGN}")
        if math.isnan(self.p_value):
            return value
        return value + (", p < 0.001" if self.p_value < 0.001 else f", p = {self.p_value:.2g}")


class _View(NamedTuple):
    """What a panel says about itself."""

    title: str
    caption: str
    has_differences: bool
    colours: Colours

    def start(self, axes: Axes, y_label: str = "") -> None:
        frame(axes, self.title, self.caption, y_label)
        axes.locator_params(axis="x", nbins=5)
        if self.has_differences:
            axes.axvline(0, **GUIDE)

    def finish(self, axes: Axes, handles: dict[str, Any]) -> None:
        entries = [(handle, shortened(model, 24)) for model, handle in handles.items()]
        columns = max(1, 48 // (max(len(name) for _, name in entries) + 6))
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.15), "ncols": columns}
        add_legend(axes, entries, borderaxespad=0, columnspacing=1, handletextpad=0.4, **place)


def _draw_dots(view: _View, rows: list[str], dots: list[_Dot], axes: Axes) -> None:
    """`rows` are metrics or groups. Without them, each dot has a row, named by its model."""
    view.start(axes)
    models = list(dict.fromkeys(dot.model for dot in dots))
    handles, is_roomy = {}, len(dots) <= _MOST_DOTS_ANNOTATED
    for dot in dots:
        place, colour = models.index(dot.model), view.colours[dot.model]
        y = dot.row + 0.9 * ((place + 0.5) / len(models) - 0.5) if rows else place
        axes.plot([dot.low, dot.high], [y, y], color=colour, linewidth=1.5)
        [handles[dot.model]] = axes.plot(dot.value, y, "o", color=colour, ms=6 if is_roomy else 4)
        if not rows and not view.has_differences and math.isfinite(dot.value):
            axes.barh(y, dot.value, 0.5, color=colour, alpha=0.25)
        if is_roomy:
            across = axes.get_yaxis_transform()
            axes.text(1.02, y, dot.text(), transform=across, color=colour, va="center", size=8)
    for row in range(0, len(rows), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="0.955", zorder=0, linewidth=0)
    names = rows or [shortened(model, 22) for model in models]
    margin = 0.5 if rows else 1.0
    axes.set_ylim(len(names) - 1 + margin, -margin)
    axes.set_yticks(range(len(names)), names, **PLAIN)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x", color="0.88")
    if rows:
        view.finish(axes, handles)


def _draw_distribution(view: _View, pairs: list[tuple[Result, Result]], axes: Axes) -> None:
    """Each pair is a model's result by group and its result on all rows."""
    view.start(axes, "Groups")
    defined: list[Array] = [result.values[np.isfinite(result.values)] for result, _ in pairs]
    together = np.concatenate(defined).astype(float)
    count = int(np.clip(math.sqrt(len(pairs[0][0].values)), 8, 40))
    ends = (together.min(), together.max()) if len(together) else (0.0, 1.0)
    # Values that differ only by rounding leave no room for bins between them.
    margin = 0.0 if ends[1] - ends[0] > 1e-9 * abs(ends[1]) else 0.05 * (abs(ends[1]) or 1)
    edges, handles = np.linspace(ends[0] - margin, ends[1] + margin, count + 1), {}
    for (result, overall), values in zip(pairs, defined, strict=True):
        colour, counts = view.colours[result.model], np.histogram(values, edges)[0]
        axes.stairs(counts, edges, color=colour, fill=True, alpha=0.15)
        handles[result.model] = axes.stairs(counts, edges, color=colour, linewidth=1.3)
        if np.isfinite(overall.values[0]):
            axes.axvline(overall.values[0], color=colour, linewidth=1.3, linestyle=":")
    if undefined := len(pairs[0][0].values) - min(map(len, defined)):
        axes.set_ylabel(f"Groups ({undefined:,} without a value)")
    view.finish(axes, handles)


def _caption(report: Results, *parts: str) -> str:
    interval = f"lines: {100 * report.confidence:g}% interval" if report.confidence else ""
    return "; ".join(filter(None, [*parts, interval]))


def _direction(result: Result) -> str:
    better = result.metric.better
    return "" if better == "neither" else f"{better} is better"


def _side_by_side(report: Results, results: list[Result], colours: Colours) -> list[Panel]:
    """Metrics that lie around 0 to 1 share a panel. Those with a unit get their own."""
    own_scale = {
        result.metric: result.metric.name
        for result in results
        if abs(result.values[0]) > 1.5
        or (result.metric.takes == "values" and result.metric.better != "higher")
    }
    shared: dict[tuple[str, bool], list[Result]] = {}
    for result in results:
        shared.setdefault((own_scale.get(result.metric, ""), is_difference(result)), []).append(
            result
        )
    panels: list[Panel] = []
    for (_, are_differences), members in shared.items():
        metrics = list(dict.fromkeys(result.metric for result in members))
        dots = [_Dot.of(metrics.index(result.metric), result, 0) for result in members]
        is_alone, names = len(metrics) == 1, [shortened(each.name, 22) for each in metrics]
        title = (names[0] if is_alone else "Metrics") + ": differences" * are_differences
        caption = _caption(report, _direction(members[0]) if is_alone else "")
        view = _View(title, caption, are_differences, colours)
        panels.append(functools.partial(_draw_dots, view, [] if is_alone else names, dots))
    return panels


def _by_group(report: Results, pairs: list[tuple[Result, Result]], colours: Colours) -> Panel:
    first = pairs[0][0]
    name, groups = shortened(first.metric.name, 22), shortened(", ".join(report.headings), 16)
    title = f"{name}: differences" if is_difference(first) else f"{name} by {groups}"
    if len(report.sizes) > _MOST_GROUPS_LISTED:
        caption = "; ".join(filter(None, [_direction(first), "dotted: all rows"]))
        view = _View(title, caption, is_difference(first), colours)
        return functools.partial(_draw_distribution, view, pairs)
    keys = zip(*(key[report.order].tolist() for key in report.keys), strict=True)
    rows = ["(all)", *(shortened(", ".join(map(str, key)), 22) for key in keys)]
    dots = [_Dot.of(0, overall, 0) for _, overall in pairs]
    for row, slot in enumerate(report.order, 1):
        dots += [_Dot.of(row, result, slot) for result, _ in pairs]
    view = _View(title, _caption(report, _direction(first)), is_difference(first), colours)
    return functools.partial(_draw_dots, view, rows, dots)


def value_panels(report: Results, colours: Colours) -> list[Panel]:
    pairs = [
        (result, overall)
        for result, overall in zip(report.results, report.overall.results, strict=True)
        if result.values.ndim == 1
        and "threshold" not in getattr(result.metric.function, "__name__", "")
    ]
    if not report.headings:
        return _side_by_side(report, [result for result, _ in pairs], colours)
    shared: dict[Any, list[tuple[Result, Result]]] = {}
    for pair in pairs:
        shared.setdefault((pair[0].metric, is_difference(pair[0])), []).append(pair)
    return [_by_group(report, members, colours) for members in shared.values()]
