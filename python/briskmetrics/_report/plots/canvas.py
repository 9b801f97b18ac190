"""What every panel shares: the figure, the colours, and users' text drawn as plain text."""

import io
from collections.abc import Callable, Sequence
from typing import Any

from ..tables import printable
from .colours import GREY

try:
    from matplotlib import rc_context
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D
except ImportError as error:
    raise ImportError(
        "plots need matplotlib, which is in the extra 'plot': pip install 'briskmetrics[plot]'"
    ) from error

__all__ = ["Artist", "Axes", "rc_context"]

type Panel = Callable[[Axes], None]

PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
GUIDE: dict[str, Any] = {"color": "0.55", "linewidth": 0.9, "linestyle": "--", "zorder": 1}


class Picture(Figure):
    """Notebooks show a plain `Figure` only once pyplot has been loaded."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def shortened(text: object, most: int = 28) -> str:
    """With the middle left out, since long names often differ at one end."""
    text = printable(text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def frame(axes: Axes, title: str, x_label: str = "", y_label: str = "") -> None:
    axes.set_title(title, loc="left", fontsize=11, fontweight="bold", **PLAIN)
    axes.set_xlabel(x_label, fontsize=9, **PLAIN)
    axes.set_ylabel(y_label, fontsize=9, **PLAIN)
    axes.tick_params(labelsize=9, color="0.6")
    for side, spine in axes.spines.items():
        spine.set(visible=side in ("left", "bottom"), color="0.6")
    axes.set_axisbelow(True)


def add_legend(
    axes: Axes, entries: Sequence[tuple[Artist, str]], others: int = 0, **placing: Any
) -> None:
    """`others` counts the models that are drawn in grey."""
    entries = [*entries, *[(Line2D([], [], color=GREY), f"{others:,} others")] * bool(others)]
    # Named afterwards, because matplotlib leaves out names that start with an underscore.
    handles = [handle for handle, _ in entries]
    legend = axes.legend(handles, ["?"] * len(entries), fontsize=9, edgecolor="none", **placing)
    for text, (_, name) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=name, **PLAIN)
