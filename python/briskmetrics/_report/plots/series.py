"""Groups that are dates, as a time series."""

import re
from datetime import date, datetime, time

import numpy as np
from matplotlib import dates

from ..._inputs.scalars import kind_of
from ..._types import Array, Label
from ..results import Result, Results
from .canvas import GUIDE, Artist, Axes, frame
from .colours import GREY
from .dots import View

_FEWEST_DATES, _MOST_MARKED = 3, 40
# Text files and the names of folders have no type for dates. A month needs no day.
_ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d([T ]\d\d.*)?)?")


def _moment(key: Label) -> datetime | None:
    if isinstance(key, str) and _ISO_DATE.fullmatch(key):
        try:
            return datetime.fromisoformat(key if len(key) > 7 else f"{key}-01")
        except ValueError:
            return None
    if isinstance(key, date):
        return key if isinstance(key, datetime) else datetime.combine(key, time())
    return key.start_time if kind_of(key) == "period" else None  # type: ignore[attr-defined]


def moments_of(report: Results) -> dict[int, datetime] | None:
    """The time of each slot that has one, if the groups are one column of dates."""
    if len(report.keys) != 1:
        return None
    moments = {}
    for slot, key in enumerate(report.keys[0].tolist()):
        if key is not None:
            if (moment := _moment(key)) is None:
                return None
            moments[slot] = moment
    return moments if len(moments) >= _FEWEST_DATES else None


def draw_series(
    view: View, moments: dict[int, datetime], results: list[Result], axes: Axes
) -> None:
    frame(axes, view.title, y_label=view.caption)
    times: Array = dates.date2num([*moments.values()])  # type: ignore[no-untyped-call]
    slots, times = np.array([*moments])[times.argsort()], np.sort(times)
    handles: dict[str, Artist] = {}
    for result in results:
        values, colour = result.values[slots], view.colours[result.model]
        if not view.colours.features(result.model):
            axes.plot(times, values, color=GREY, linewidth=0.5, zorder=1)
            continue
        size = 4 if len(times) <= _MOST_MARKED else 1.5
        [handles[result.model]] = axes.plot(times, values, "o-", color=colour, ms=size, lw=1.4)
        if "low" in result.extras:
            low, high = (result.extras[end][slots] for end in ("low", "high"))
            axes.fill_between(times, low, high, color=colour, alpha=0.15, linewidth=0)
    if view.has_differences:
        axes.axhline(0, **GUIDE)
    zone = next(iter(moments.values())).tzinfo
    locator = dates.AutoDateLocator(zone, minticks=2, maxticks=7)  # type: ignore[no-untyped-call]
    formatter = dates.ConciseDateFormatter(locator, zone)  # type: ignore[no-untyped-call]
    axes.xaxis.set(major_locator=locator, major_formatter=formatter)
    axes.xaxis.get_offset_text().set_fontsize(9)
    axes.grid(color="0.92")
    view.finish(axes, handles, len(results) - len(handles))
