"""Confusion matrices of all rows together."""

import functools
from typing import Any

import numpy as np

from ..results import Result, Results
from .canvas import PLAIN, Axes, Panel, frame, shortened
from .colours import Colours

_MOST_NAMED, _MOST_ANNOTATED = 30, 12
_SLANTED: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}


def _draw(result: Result, axes: Axes) -> None:
    matrix = result.values[..., 0]
    names = [shortened(label, 16) for label in result.labels or ()]
    # Shaded within each true class, or the commonest class would be all that shows.
    totals = matrix.sum(axis=1, keepdims=True)
    shares = matrix / np.where(totals == 0, 1, totals)
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    frame(axes, f"Confusion matrix: {shortened(result.model, 20)}", "Predicted", "True")
    if len(names) <= _MOST_NAMED:
        size = 9 if len(names) <= _MOST_ANNOTATED else 6
        is_crowded = len(names) * max(map(len, names)) > 36
        slant = _SLANTED if is_crowded else {}
        axes.set_yticks(range(len(names)), names, fontsize=size, **PLAIN)
        axes.set_xticks(range(len(names)), names, fontsize=size, **slant, **PLAIN)
    if len(names) > _MOST_ANNOTATED:
        bar = axes.figure.colorbar(image, ax=axes)
        bar.set_label("Share of the true class", fontsize=9)
        return
    texts = [f"{v:,.0f}" if v == int(v) or v >= 100 else f"{v:.3g}" for v in matrix.flat]
    font = min(11, 330 / len(names) / max(map(len, texts)))
    for ((row, column), share), text in zip(np.ndenumerate(shares), texts, strict=True):
        colour = "white" if share > 0.55 else "0.15"
        axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=font)


def matrix_panels(report: Results, colours: Colours) -> list[Panel]:
    results = [each for each in report.overall.results if colours.features(each.model)]
    return [functools.partial(_draw, result) for result in results if result.labels]
