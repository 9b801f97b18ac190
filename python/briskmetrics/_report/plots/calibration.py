"""The share of positives against the mean probability, in bins, with how sure each share is."""

from typing import NamedTuple

import numpy as np

from ..._statistics.calibration import POSITIVES, PROBABILITY, ROWS, WEIGHT, bins_of
from ..._statistics.class_scores import ClassSums
from ..._statistics.protocol import Columns
from ..._statistics.quantile_bins import QuantileBins
from ..._statistics.terms import SCORED
from ..._types import Array
from .canvas import GUIDE, Axes, add_legend, frame

_Z = 1.959963984540054
# Probabilities that span more than this factor get logarithmic axes.
_WIDE_SPAN = 20


class Bins(NamedTuple):
    """Those of one model that have weight."""

    means: Array
    shares: Array
    # How many rows of equal weight would make each share as sure.
    sizes: Array
    are_quantiles: bool

    def intervals(self) -> tuple[Array, Array]:
        """Wilson's 95% interval of each share."""
        shares, pull = self.shares.clip(0, 1), _Z**2 / self.sizes
        reach = np.sqrt(pull * shares * (1 - shares) + pull**2 / 4)
        low, high = ((shares + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
        return low.clip(0, shares), high.clip(shares, 1)


def bins_of_sums(sums: ClassSums, rows: int, are_quantiles: bool) -> Bins:
    table = bins_of(sums.settled(1))
    table = table[:, table[WEIGHT] > 0]
    # A cluster sends tied scores as one weighted row, so its counts of rows are too low.
    sizes = rows * table[WEIGHT] / sums.weight if are_quantiles else table[ROWS]
    means, shares = table[[PROBABILITY, POSITIVES]] / table[WEIGHT]
    return Bins(means, shares, sizes, are_quantiles)


def bins_of_rows(outcomes: Array, scores: Array, weights: Array | None, count: int) -> Bins:
    """Bins of equal weight."""
    if weights is not None:
        outcomes, scores, weights = (each[weights > 0] for each in (outcomes, scores, weights))
    sums = QuantileBins(count, SCORED, (False, True), None).read(Columns(outcomes, scores, weights))
    bins = bins_of_sums(sums, len(scores), True)
    if weights is None:
        return bins
    rows = bins_of(sums)[ROWS].astype(np.intp)
    starts, order = (np.cumsum(rows) - rows)[rows > 0], np.argsort(scores)
    outcomes, weights = outcomes[order], weights[order] / weights.max()
    totals, of_positives, of_negatives = (
        np.add.reduceat(terms, starts)
        for terms in (weights, weights**2 * outcomes, weights**2 * ~outcomes)
    )
    shares = bins.shares
    scatter = of_positives * (1 - shares) ** 2 + of_negatives * shares**2
    # Where all outcomes are alike, only the spread of the weights tells.
    per_size = np.divide(
        scatter,
        shares * (1 - shares),
        of_positives + of_negatives,
        where=(shares > 0) & (shares < 1),
    )
    return bins._replace(sizes=totals**2 / per_size)


def calibration_panel(models: list[tuple[str, str, Bins]], axes: Axes) -> None:
    """Each model has a name, a colour and bins."""
    kinds = dict.fromkeys("weight" if bins.are_quantiles else "width" for *_, bins in models)
    x_label = f"Mean predicted probability, in bins of equal {' or '.join(kinds)}"
    frame(axes, "Calibration", x_label, "Share of positives, with its 95% interval")
    axes.grid(color="0.92")
    ends = np.concatenate([[bins.means, *bins.intervals()] for *_, bins in models], axis=1)
    low, high = float(ends.min()), float(ends.max())
    if low > 1e-9 and ends[0].max() > _WIDE_SPAN * ends[0].min() and high < 0.6:
        axes.set(xscale="log", yscale="log")
        limits = low / 1.2, high * 1.2
    else:
        limits = low - 0.04 * (high - low), high + 0.04 * (high - low)
    axes.plot(limits, limits, **GUIDE)
    entries = []
    for name, colour, bins in models:
        axes.vlines(bins.means, *bins.intervals(), color=colour, linewidth=1.2, alpha=0.6)
        [line] = axes.plot(bins.means, bins.shares, color=colour, marker="o", markersize=4)
        entries.append((line, name))
    axes.set(xlim=limits, ylim=limits)
    add_legend(axes, entries, loc="upper left")
