"""A report as a figure, with a panel for each view that suits its metrics."""

import io
import math
import os
import warnings
from typing import IO

from ..._io.locations import check_writable
from ..results import Results
from .canvas import Panel, Picture, rc_context
from .colours import Colours
from .curves import curve_panels
from .matrices import matrix_panels
from .values import value_panels

_PANEL_INCHES = 4.9, 4.1


def check_destination(path: str | bytes | os.PathLike[str]) -> None:
    """Refuses a path that a figure cannot be saved to."""
    path = os.fsdecode(path)
    formats = Picture().canvas.get_supported_filetypes()
    if os.path.splitext(path)[1][1:].lower() not in formats:
        raise ValueError(f"The plot's name, {path!r}, must end in a format such as .png or .svg.")
    if "://" in path:
        raise ValueError("A plot is saved to a local path. A report (--report) may have a URL.")
    check_writable(path)


def draw(report: Results, path: str | os.PathLike[str] | IO[bytes] | None = None) -> Picture:
    """The figure, which pyplot does not know of. `path` is a name or an open binary file."""
    if isinstance(path, str | bytes | os.PathLike):
        check_destination(path)
    if not (panels := panels_of(report)):
        raise ValueError("This report has no single numbers, curves or matrices to draw.")
    figure = figure_of(panels)
    if path is not None:
        figure.savefig(path)
    return figure


def panels_of(report: Results) -> list[Panel]:
    colours = Colours(report)
    kinds = curve_panels, matrix_panels, value_panels
    return [panel for kind in kinds for panel in kind(report, colours)]


def as_svg(panel: Panel) -> tuple[str, bytes]:
    """The panel's title and its picture, in which a browser sets the text in its own fonts."""
    figure, image = figure_of([panel]), io.BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "0"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return figure.axes[0].get_title("left"), image.getvalue()


def figure_of(panels: list[Panel]) -> Picture:
    rows = math.ceil(len(panels) / (3 if len(panels) <= 6 or len(panels) == 9 else 4))
    columns = math.ceil(len(panels) / rows)
    width, height = _PANEL_INCHES
    figure = Picture(figsize=(width * columns, height * rows), dpi=120)
    figure.set_layout_engine("constrained", w_pad=0.12, h_pad=0.12)
    for number, panel in enumerate(panels, 1):
        panel(figure.add_subplot(rows, columns, number))
    return figure
