"""Rows that are kept for the median of their absolute errors."""

from collections.abc import Sequence

import numpy as np

from .protocol import Columns, Draws, Replicates
from .rows import Rows, Values
from .terms import Terms, paired_numbers


class MedianErrors(Values):
    def __init__(self, absolute: Terms) -> None:
        super().__init__(absolute)
        self.key = (*self.key, "median")

    def resample(
        self, models: Sequence[Columns], observed: Rows, draws: Draws
    ) -> Replicates | None:
        """The errors are sorted once. A replicate is the two rows on either side of its median."""
        if observed.truth.ndim != 1:
            return None
        errors = [self.terms.per_row(*paired_numbers(each))[:, 0] for each in models]
        orders = [np.argsort(each)[::-1] for each in errors]
        units = [draws.unit_of_row[order].astype(np.uint32) for order in orders]
        given = observed.weights
        weights = [None if given is None else np.asarray(given, np.float64)[o] for o in orders]

        def of(block: range) -> list[Rows]:
            design, found = draws.design(block), []
            slots = np.arange(len(block)).repeat(2), len(block)
            for own, order, unit, weight in zip(errors, orders, units, weights, strict=True):
                places = design.quantiles(unit, weight, 0.5)
                sides = own[order[np.nan_to_num(places).astype(np.intp)]]
                found.append(Rows(sides, np.zeros(len(sides)), 1.0 * ~np.isnan(places), slots))
            return found

        return Replicates(of, 8)
