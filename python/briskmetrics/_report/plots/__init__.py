"""A report as a figure, with a panel for each view that suits its metrics."""

import math
import os
from typing import IO

from ..results import Results
from .canvas import Picture, colours_of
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
    folder = os.path.dirname(path) or os.curdir
    if not os.path.isdir(folder):
        raise ValueError(f"The plot cannot be saved, as there is no folder {folder!r}.")
    if os.path.isdir(path) or not os.access(path if os.path.exists(path) else folder, os.W_OK):
        raise ValueError(f"The plot cannot be saved, as {path!r} is a folder or is not writable.")


def draw(report: Results, path: str | os.PathLike[str] | IO[bytes] | None = None) -> Picture:
    """The figure, which pyplot does not know of. `path` is a name or an open binary file."""
    if isinstance(path, str | bytes | os.PathLike):
        check_destination(path)
    colours = colours_of(report)
    panels = curve_panels(report, colours) + matrix_panels(report) + value_panels(report, colours)
    if not panels:
        raise ValueError("This report has no single numbers, curves or matrices to draw.")
    rows = math.ceil(len(panels) / (3 if len(panels) <= 6 or len(panels) == 9 else 4))
    columns = math.ceil(len(panels) / rows)
    width, height = _PANEL_INCHES
    figure = Picture(figsize=(width * columns, height * rows), dpi=120)
    figure.set_layout_engine("constrained", w_pad=0.12, h_pad=0.12)
    for number, panel in enumerate(panels, 1):
        panel(figure.add_subplot(rows, columns, number))
    if path is not None:
        figure.savefig(path)
    return figure
