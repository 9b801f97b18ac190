"""Numbers as dots with their intervals, in a row for each metric, group or model."""

import math
from typing import NamedTuple

import numpy as np

from ..results import Result
from .canvas import GUIDE, PLAIN, Artist, Axes, add_legend, frame, shortened
from .colours import GREY, Colours

_MOST_ANNOTATED = 26


class Dot(NamedTuple):
    row: int
    model: str
    value: float
    low: float
    high: float
    p_value: float

    @classmethod
    def of(cls, row: int, result: Result, slot: int) -> Dot:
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


class View(NamedTuple):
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

    def finish(self, axes: Axes, handles: dict[str, Artist], others: int = 0) -> None:
        """`others` counts the models that are drawn in grey."""
        entries = [(handle, shortened(model, 24)) for model, handle in handles.items()]
        columns = max(1, 48 // (max((len(name) for _, name in entries), default=0) + 6))
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.15), "ncols": columns}
        add_legend(
            axes, entries, others, borderaxespad=0, columnspacing=1, handletextpad=0.4, **place
        )


def draw_dots(view: View, rows: list[str], dots: list[Dot], axes: Axes) -> None:
    """`rows` are metrics or groups. Without them, each dot has a row, named by its model."""
    grey = [dot for dot in dots if not view.colours.features(dot.model)]
    if grey and not rows:
        _draw_ranked(view, dots, axes)
        return
    view.start(axes)
    dots = [dot for dot in dots if view.colours.features(dot.model)]
    models = list(dict.fromkeys(dot.model for dot in dots))
    handles: dict[str, Artist] = {}
    is_roomy = len(dots) <= _MOST_ANNOTATED
    if grey:
        heights = np.array([dot.row for dot in grey]) + np.arange(len(grey)) * 0.618 % 0.7 - 0.35
        axes.scatter([dot.value for dot in grey], heights, 6, GREY, linewidths=0)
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
        view.finish(axes, handles, len({dot.model for dot in grey}))


def _draw_ranked(view: View, dots: list[Dot], axes: Axes) -> None:
    """Too many models to name each: in the order of their values."""
    view.start(axes, "Models, in order")
    dots = sorted(dots, key=lambda dot: (math.isnan(dot.value), -dot.value))
    values, lows, highs = np.array([dot[2:5] for dot in dots]).T
    places = np.arange(1, len(dots) + 1)
    axes.hlines(places, lows, highs, color=GREY, linewidth=0.6)
    axes.scatter(values, places, 6, "0.55", linewidths=0, zorder=2)
    handles: dict[str, Artist] = {}
    for place, dot in enumerate(dots, 1):
        if view.colours.features(dot.model):
            colour = view.colours[dot.model]
            axes.plot([dot.low, dot.high], [place, place], color=colour, linewidth=1.5)
            [handles[dot.model]] = axes.plot(dot.value, place, "o", color=colour)
    axes.invert_yaxis()
    axes.grid(axis="x", color="0.88")
    view.finish(axes, handles, len(dots) - len(handles))
