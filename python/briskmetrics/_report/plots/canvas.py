"""What every panel shares: the figure, the colours, and users' text drawn as plain text."""

import io
from collections.abc import Callable, Sequence
from typing import Any

from ..results import Result, Results
from ..tables import printable

try:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
except ImportError as error:
    raise ImportError(
        "plots need matplotlib, which is in the extra 'plot': pip install 'briskmetrics[plot]'"
    ) from error

__all__ = ["Axes"]

type Panel = Callable[[Axes], None]
type Colours = dict[str, str]

PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
GUIDE: dict[str, Any] = {"color": "0.55", "linewidth": 0.9, "linestyle": "--", "zorder": 1}
# Okabe and Ito's colours, which stay apart under colour blindness, and three more.
PALETTE = (
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00",
    "#56b4e9", "#000000", "#882255", "#999933", "#888888",
)  # fmt: skip


class Picture(Figure):
    """Notebooks show a plain `Figure` only once pyplot has been loaded."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def is_difference(result: Result) -> bool:
    return "p_value" in result.extras


def colours_of(report: Results) -> Colours:
    """One for each model, which its difference from another shares."""
    models = dict.fromkeys(result.model for result in report.results if not is_difference(result))
    colours = {model: PALETTE[index % len(PALETTE)] for index, model in enumerate(models)}
    return {f"{a} - {b}": colours[a] for a in models for b in models} | colours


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


def add_legend(axes: Axes, entries: Sequence[tuple[Any, str]], **placing: Any) -> None:
    # Named afterwards, because matplotlib leaves out names that start with an underscore.
    handles = [handle for handle, _ in entries]
    legend = axes.legend(handles, ["?"] * len(entries), fontsize=9, edgecolor="none", **placing)
    for text, (_, name) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=name, **PLAIN)
