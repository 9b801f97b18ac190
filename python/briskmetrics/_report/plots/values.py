"""The numbers of a report, with their intervals: side by side, by group, or as a distribution."""

import functools
import math

import numpy as np

from ..._metrics.metric import Metric
from ..._types import Array
from ..comparisons import gain_sign, is_difference
from ..results import Result, Results
from .canvas import Artist, Axes, Panel, shortened
from .colours import Colours
from .dots import Dot, View, draw_dots
from .series import draw_series, moments_of

_MOST_GROUPS_LISTED, _WORST_NAMED = 24, 10


def _draw_distribution(view: View, pairs: list[tuple[Result, Result]], axes: Axes) -> None:
    """Each pair is a model's result by group and its result on all rows."""
    view.start(axes, "Groups")
    pairs = [pair for pair in pairs if view.colours.features(pair[0].model)] or pairs[:1]
    defined: list[Array] = [result.values[np.isfinite(result.values)] for result, _ in pairs]
    together = np.concatenate(defined).astype(float)
    count = int(np.clip(math.sqrt(len(pairs[0][0].values)), 8, 40))
    ends = (together.min(), together.max()) if len(together) else (0.0, 1.0)
    # Values that differ only by rounding leave no room for bins between them.
    margin = 0.0 if ends[1] - ends[0] > 1e-9 * abs(ends[1]) else 0.05 * (abs(ends[1]) or 1)
    edges = np.linspace(ends[0] - margin, ends[1] + margin, count + 1)
    handles: dict[str, Artist] = {}
    for (result, overall), values in zip(pairs, defined, strict=True):
        colour, counts = view.colours[result.model], np.histogram(values, edges)[0]
        axes.stairs(counts, edges, color=colour, fill=True, alpha=0.15)
        handles[result.model] = axes.stairs(counts, edges, color=colour, linewidth=1.3)
        if np.isfinite(overall.values[0]):
            axes.axvline(overall.values[0], color=colour, linewidth=1.3, linestyle=":")
    if undefined := len(pairs[0][0].values) - min(map(len, defined)):
        axes.set_ylabel(f"Groups ({undefined:,} without a value)")
    view.finish(axes, handles)


def _caption(report: Results, *parts: str, drawn_as: str = "lines") -> str:
    interval = f"{drawn_as}: {100 * report.confidence:g}% interval" if report.confidence else ""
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
        dots = [Dot.of(metrics.index(result.metric), result, 0) for result in members]
        is_alone, names = len(metrics) == 1, [shortened(each.name, 22) for each in metrics]
        title = (names[0] if is_alone else "Metrics") + ": differences" * are_differences
        caption = _caption(report, _direction(members[0]) if is_alone else "")
        view = View(title, caption, are_differences, colours)
        panels.append(functools.partial(draw_dots, view, [] if is_alone else names, dots))
    return panels


def _group_names(report: Results, slots: Array) -> list[str]:
    keys = zip(*(key[slots].tolist() for key in report.keys), strict=True)
    return [shortened(", ".join(map(str, key)), 24) for key in keys]


def _group_dots(pairs: list[tuple[Result, Result]], slots: Array) -> list[Dot]:
    """All rows together, then these groups."""
    dots = [Dot.of(0, overall, 0) for _, overall in pairs]
    for row, slot in enumerate(slots, 1):
        dots += [Dot.of(row, result, slot) for result, _ in pairs]
    return dots


def _worst_slots(results: list[Result], sizes: Array) -> Array:
    """By the model that does worst in each.

    A small group is often bad by chance, so an interval counts by its better end.
    """
    sign = gain_sign(results[0].metric)
    end = "high" if sign > 0 else "low"
    hopes = np.fmin.reduce([sign * each.extras.get(end, each.values) for each in results])
    order = np.lexsort([-sizes, hopes])
    order = order[~np.isnan(hopes[order])]
    return order[: _WORST_NAMED * (len(order) > 0 and hopes[order[0]] < hopes[order[-1]])]


def _by_group(report: Results, pairs: list[tuple[Result, Result]], colours: Colours) -> list[Panel]:
    results, first = [result for result, _ in pairs], pairs[0][0]
    name, groups = shortened(first.metric.name, 22), shortened(", ".join(report.headings), 16)
    title = f"{name}: differences" if is_difference(first) else f"{name} by {groups}"
    view = View(title, _caption(report, _direction(first)), is_difference(first), colours)
    if (moments := moments_of(report)) is not None:
        view = view._replace(caption=_caption(report, _direction(first), drawn_as="bands"))
        return [functools.partial(draw_series, view, moments, results)]
    if len(report.sizes) <= _MOST_GROUPS_LISTED:
        rows = ["(all)", *_group_names(report, report.order)]
        return [functools.partial(draw_dots, view, rows, _group_dots(pairs, report.order))]
    caption = "; ".join(filter(None, [_direction(first), "dotted: all rows"]))
    panels: list[Panel] = [
        functools.partial(_draw_distribution, view._replace(caption=caption), pairs)
    ]
    featured = [result for result in results if colours.features(result.model)]
    if len(worst := _worst_slots(featured or results, report.sizes)):
        named = zip(_group_names(report, worst), report.sizes[worst], strict=True)
        rows = ["(all)", *(f"{group} (n={size:,})" for group, size in named)]
        view = view._replace(
            title=f"{name}: worst {'differences' if view.has_differences else 'groups'}"
        )
        panels.append(functools.partial(draw_dots, view, rows, _group_dots(pairs, worst)))
    return panels


def value_panels(report: Results, colours: Colours) -> list[Panel]:
    pairs = [
        (result, overall)
        for result, overall in zip(report.results, report.overall.results, strict=True)
        if result.values.ndim == 1
        and "threshold" not in getattr(result.metric.function, "__name__", "")
    ]
    if not report.headings:
        return _side_by_side(report, [result for result, _ in pairs], colours)
    shared: dict[tuple[Metric, bool], list[tuple[Result, Result]]] = {}
    for pair in pairs:
        shared.setdefault((pair[0].metric, is_difference(pair[0])), []).append(pair)
    return [panel for members in shared.values() for panel in _by_group(report, members, colours)]
