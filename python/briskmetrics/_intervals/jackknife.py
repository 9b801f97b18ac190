"""Intervals from how far a value moves when each cell of units is left out."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from .._engine.results import over_slots
from .._metrics.formula import Formula
from .._metrics.scales import Scale
from .._statistics.protocol import Weighed
from .._statistics.regrouping import summing
from .._statistics.units import ALL_BITS, Cells, LeftOut
from .._types import Array
from . import ends
from .estimates import FEW_UNITS, Contrast, Estimates, Settings, few_of_a_class, no_variation

# What is left of a difference between equal sums, as a share of them.
_ROUNDING = 1e-14
_FOLDS = 4


class Moves(NamedTuple):
    """One model's values by slot, and by cell how much lower they are without it."""

    values: Array
    moves: Array
    # Each cell's part of its slot's weight, and [base, cell] its weight in each of the bases.
    shares: Array
    bases: Array
    # By slot: how far noise lifts a distance.
    lift: Array


class Jackknife:
    """For one formula. Rows are `plain` if they count alike and are not in clusters."""

    def __init__(
        self, name: str, formula: Formula, scale: Scale, cells: Cells, count: int, plain: bool
    ) -> None:
        self._name, self._formula, self._scale, self._cells = name, formula, scale, cells
        self._slots, self._count, self._plain = cells.slots, count, plain
        self._sum = summing(self._slots, count)

    @np.errstate(all="ignore")
    def estimates(
        self,
        models: Mapping[str, Sequence[LeftOut[Weighed]]],
        contrasts: Sequence[Contrast],
        settings: Settings,
    ) -> list[Estimates]:
        """`models` have what each of the formula's statistics gave."""
        moves = {name: self._moves(parts) for name, parts in models.items()}
        return [
            self._of_difference(moves[first], moves[second[0]], settings)
            if second
            else self._of_value(moves[first], settings)
            for first, *second in contrasts
        ]

    def _lost(self, whole: Array, rest: Array) -> Array:
        whole = np.asarray(whole).take(self._slots, axis=-1)
        lost = whole - rest
        lost[abs(lost) < _ROUNDING * abs(whole)] = 0
        return lost

    def _moves(self, parts: Sequence[LeftOut[Weighed]]) -> Moves:
        formula, scale = self._formula, self._scale
        whole, rest = [part.whole for part in parts], [part.rest for part in parts]
        values = over_slots(formula, whole)[0]
        weights = self._lost(whole[0].weight, rest[0].weight)
        moves = np.where(weights != 0, self._lost(values, over_slots(formula, rest)[0]), 0)
        bases = self._lost(scale.bases(*whole), scale.bases(*rest)) if scale.bases else weights
        lift = self._lift(parts, values) if scale.is_distance else np.zeros(self._count)
        return Moves(
            values, moves, weights / whole[0].weight[self._slots], np.atleast_2d(bases), lift
        )

    def _lift(self, parts: Sequence[LeftOut[Weighed]], values: Array) -> Array:
        """Noise is twice as large in a quarter of the units, so the rise there equals it."""
        folds = self._slots * _FOLDS + self._cells.hashes % _FOLDS
        summaries = [part.regrouped(folds, self._count * _FOLDS) for part in parts]
        found = over_slots(self._formula, summaries)[0].reshape(-1, _FOLDS)
        mean = np.nansum(found, axis=1) / np.count_nonzero(~np.isnan(found), axis=1)
        return np.asarray(np.where(np.isnan(mean), values, mean - values).clip(0))

    def _squares(self, by_cell: Array) -> Array:
        """The sum over units of their squares. Buckets were dealt at random, so their spread
        tells it."""
        squares, buckets = self._sum(by_cell * by_cell), 1 << self._cells.bits
        if self._cells.bits == ALL_BITS:
            return squares
        return np.asarray((squares - self._sum(by_cell) ** 2 / buckets) * buckets / (buckets - 1))

    def _trials(self, model: Moves) -> Array:
        sizes = self._sum(model.bases)
        if not self._plain:
            shares = np.nan_to_num(model.bases / sizes.take(self._slots, axis=-1))
            sizes = np.where(sizes != 0, 1 / self._squares(shares), 0)
        return trials_of(sizes, self._scale.is_mean)

    def _inequality(self, model: Moves) -> Array:
        if self._plain:
            return np.zeros(self._count)
        effective = self._sum(model.bases) ** 2 / self._sum(model.bases * model.bases)
        counts = self._sum((model.bases != 0) * 1.0)
        return np.asarray(1 - trials_of(effective, False) / trials_of(counts, False))

    def _spread(self, moves: Array, models: Sequence[Moves], lift: Array) -> ends.Spread:
        shares, slots = models[0].shares, self._slots
        units = self._sum((shares != 0) * 1.0)
        centred = np.where(shares != 0, moves - (self._sum(moves) / units)[slots], 0)
        squares = centred * centred
        total = self._sum(squares)
        total[total < (_ROUNDING * models[0].values) ** 2 * units] = 0
        # Satterthwaite's rule: a variance that a few units make up is uncertain.
        concentration = self._sum((squares / total[slots]) ** 2) - 1 / units
        trials = np.minimum.reduce([self._trials(model) for model in models])
        freedom = np.fmin(2 / concentration.clip(0), np.minimum(units, trials) - 1).clip(1)
        bias = lift if self._scale.is_distance else -self._sum((1 - shares) * moves)
        # Among many units, the sum of their rounding errors is no bias.
        bias[abs(bias) < _ROUNDING * abs(models[0].values) * units] = 0
        variance, inequality = total * (1 - 1 / units), self._inequality(models[0])
        return ends.Spread("jackknife", variance, freedom, bias, trials, units, inequality)

    def _of_value(self, model: Moves, settings: Settings) -> Estimates:
        scale = self._scale
        if self._plain and scale.is_proportion:
            found = ends.of_proportion(model.values, self._trials(model), settings)
        else:
            spread = self._spread(model.moves, [model], model.lift)
            found = ends.of_value(model.values, spread, scale, settings)
        found = self._checked(found, model.values, model.moves, model.shares)
        return found.note(found.table[0] == found.table[1], no_variation(self._name))

    def _of_difference(self, a: Moves, b: Moves, settings: Settings) -> Estimates:
        scale, values, moves = self._scale, a.values - b.values, a.moves - b.moves
        if self._plain and scale.is_proportion and np.array_equal(a.bases, b.bases):
            rows, own = self._trials(a), a.bases[0]
            leads = np.rint(values[self._slots] * own + moves * (rows[self._slots] - own))
            # In a bucket, a win and a loss cancel. Pairs that did are added back.
            seen = self._sum(abs(leads))
            disagreements = seen + 2 * np.rint((self._squares(leads) - seen).clip(0) / 2)
            found = ends.of_paired_proportions(self._sum(leads), disagreements, rows, settings)
        else:
            spread = self._spread(moves, [a, b], a.lift - b.lift)
            found = ends.of_difference(values, spread, scale, settings)
        return self._checked(found, values, moves, a.shares)

    def _checked(self, found: Estimates, values: Array, moves: Array, shares: Array) -> Estimates:
        found.values, is_defined = values, ~np.isnan(values)
        is_alone = is_defined & (self._sum((shares != 0) * 1.0) < 2)
        hangs_on_one = is_defined & ~is_alone & np.isnan(self._sum(moves))
        found.void(is_alone, FEW_UNITS).void(hangs_on_one, few_of_a_class(self._name))
        is_lost = is_defined & ~is_alone & ~hangs_on_one & ~np.isfinite(found.table[:3]).all(axis=0)
        return found.void(is_lost, f"The spread of {self._name} is too large to compute with.")


def trials_of(sizes: Array, is_mean: bool) -> Array:
    """How many trials vary as much as shares of bases of these sizes, [base, slot], do together."""
    is_used = sizes > 0
    variance = np.divide(1, sizes, np.zeros(sizes.shape), where=is_used).sum(axis=0)
    return np.asarray((is_used.sum(axis=0) ** 2 if is_mean else 1) / variance)
