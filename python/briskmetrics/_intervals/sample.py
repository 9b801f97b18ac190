"""The rows that an interval is about, and the units in which they are resampled."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

import numpy as np

from .. import _core
from .._engine.batch import about
from .._errors import InputError, TooLargeError, require
from .._inputs.forms import Chunked, Coded, Column, Ragged
from .._inputs.keys import group_keys, key_column
from .._inputs.labels import Labels, first_fraction
from .._inputs.numbers import unequal_lengths
from .._metrics.formula import Formula
from .._metrics.metric import Metric, Need
from .._metrics.scales import Scale
from .._statistics.protocol import Columns, Statistic, Weighed
from .._types import Array, Data, Value

# Over all replicates: the rows that may be drawn, and the cells of summary that may be filled.
MAX_DRAWS, MAX_CELLS = 10**12, 10**10


def check_work(size: int, what: str, replicates: int, limit: int) -> None:
    if size * replicates > limit:
        raise TooLargeError(
            f"{replicates:,} replicates of {size:,} {what} are too many: the limit for their "
            f"product is {limit:.0e}. Lower n_resamples."
        )


@dataclasses.dataclass(frozen=True)
class Sample:
    """A metric, and for each model the columns of each of its statistics."""

    metric: Metric
    formula: Formula
    scale: Scale
    statistics: Sequence[Statistic[Weighed]]
    models: dict[str, list[Columns]]
    clusters: Labels | None = None
    # True stands for the classes of the truth.
    strata: Column | Literal[True] | None = None
    # Replicates found so far, for a model that is then compared with another.
    replicated: dict[str, Array] = dataclasses.field(default_factory=dict)

    @classmethod
    def of(
        cls,
        metric: Metric,
        formula: Formula,
        scale: Scale,
        needs: Sequence[Need],
        models: Mapping[str, Sequence[Columns]],
        clusters: Data | None,
        stratify: bool | Data | None,
    ) -> "Sample":
        loaded: dict[str, list[Columns]] = {}
        for name, columns in models.items():
            try:
                pairs = [
                    n.statistic.simplified(each) for n, each in zip(needs, columns, strict=True)
                ]
            except InputError as error:
                raise about(name, error) from None
            statistics, loaded[name] = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        first = loaded[name][0]
        units = first.groups if clusters is None else key_column(clusters, "clusters")
        strata: Column | Literal[True] | None = (
            True if stratify is True or stratify is np.True_ else None
        )
        if not isinstance(stratify, bool | np.bool_ | None):
            strata = key_column(stratify, "stratify")
        others = {name: columns[0].prediction for name, columns in loaded.items()}
        others |= {"sample_weight": first.weights, "clusters": units, "stratify": strata}
        for name, column in others.items():
            if column is not None and column is not True and len(column) != len(first.truth):
                raise unequal_lengths({"y_true": first.truth, name: column})
        if strata is True:
            truth = first.truth
            is_vector = metric.takes != "items" and truth.shape[1:] in ((), (1,))
            require(
                is_vector and not isinstance(truth, Ragged) and first_fraction(truth) is None,
                "stratify=True needs one class per row in y_true. Pass each row's stratum instead.",
            )
        return cls(metric, formula, scale, statistics, loaded, units, strata)

    @property
    def first(self) -> Columns:
        return next(iter(self.models.values()))[0]

    @property
    def is_plain(self) -> bool:
        """Whether rows count alike and are drawn one by one, within their classes at most."""
        by_class = self.strata is None or self.strata is True
        return self.first.weights is None and self.clusters is None and by_class

    def summaries(self, model: str) -> list[Weighed]:
        return [s.read(c) for s, c in zip(self.statistics, self.models[model], strict=True)]

    def observed(self) -> tuple[list[Weighed], list[Value]]:
        """The first model's summaries, and each model's value."""
        summaries = []
        for name in self.models:
            try:
                summaries.append(self.summaries(name))
            except InputError as error:
                raise (error if len(self.models) == 1 else about(name, error)) from None
        return summaries[0], [self.formula.checked(each, self.first.weights) for each in summaries]

    def only(self, names: Sequence[str]) -> Sample:
        return dataclasses.replace(self, models={name: self.models[name] for name in names})

    def contiguous(self) -> Sample:
        """With each column in one piece, from which rows are quick to pick."""
        return self._mapped(_contiguous, {})

    def picked(self, rows: Array, groups: Array | None = None) -> Sample:
        """Some rows, perhaps in other `groups`."""
        known = {} if groups is None else {id(self.first.groups): groups}
        return self._mapped(lambda column: column[rows], known)

    def _mapped(self, change: Callable[[Value], Value], known: dict[int, Value]) -> Sample:
        """A column that several share is changed once. Those `known` by their ids are replaced."""
        found = known | {id(None): None, id(True): True}

        def changed(column: Value) -> Value:
            if id(column) not in found:
                found[id(column)] = change(column)
            return found[id(column)]

        models = {
            name: [Columns._make((*map(changed, each[:5]), *each[5:])) for each in columns]
            for name, columns in self.models.items()
        }
        clusters, strata = changed(self.clusters), changed(self.strata)
        return dataclasses.replace(
            self, models=models, clusters=clusters, strata=strata, replicated={}
        )


def _contiguous(column: Column) -> Column:
    if isinstance(column, Coded):
        return Coded(np.asarray(column.codes), column.names)
    if isinstance(column, Ragged):
        return Ragged(_contiguous(column.items), column.bounds, column.width, column.grades)
    return np.asarray(column) if isinstance(column, Chunked) else column


class Resampling:
    """Draws of a sample's units, which are its clusters or else its rows."""

    def __init__(self, sample: Sample, count: int, seed: int) -> None:
        self.count, self.seed, self.rows = count, seed, len(sample.first.truth)
        self._clusters = (
            None if sample.clusters is None else group_keys(sample.clusters, "clusters")
        )
        self.units = self.rows if self._clusters is None else len(self._clusters[1])
        self.is_plain = sample.is_plain and len(sample.statistics) == 1
        self.by_class = sample.strata is True
        strata = sample.first.truth if self.by_class else sample.strata
        self._strata = None if strata is None else group_keys(strata, "stratify")
        # The degrees of freedom: the units, less one for each stratum.
        self.freedom = self.units - (1 if self._strata is None else len(self._strata[1]))

    @functools.cached_property
    def _numbering(self) -> tuple[Array, list[int]]:
        """Each row's unit, with units numbered stratum by stratum, and the strata's sizes."""
        units = (
            np.arange(self.units, dtype=np.int32) if self._clusters is None else self._clusters[0]
        )
        if self._strata is None:
            return units, [self.units]
        strata = self._strata[0]
        of_unit = np.empty(self.units, strata.dtype)
        of_unit[units[::-1]] = strata[::-1]
        if (straddles := of_unit[units] != strata).any():
            problem = "A cluster has rows in two strata, so it cannot be drawn within one"
            raise InputError(problem, "stratify", int(straddles.argmax()))
        numbers = np.empty(self.units, np.int32)
        numbers[np.argsort(of_unit, kind="stable")] = np.arange(self.units)
        return numbers[units], np.bincount(of_unit).tolist()

    @property
    def unit_of_row(self) -> Array:
        return self._numbering[0]

    def effective_units(self, weights: Column | None) -> float:
        """How many equal units would give as steady a mean, by Kish's rule."""
        sizes = np.bincount(self.unit_of_row, None if weights is None else np.asarray(weights))
        return float(1 / np.square(sizes / sizes.sum()).sum())

    def design(self, replicates: range) -> _core.Design:
        check_work(self.rows, "rows", self.count, MAX_DRAWS)
        return _core.Design(self._numbering[1], self.seed, replicates.start, replicates.stop)

    def counts(self, replicate: int) -> Array:
        """How often one replicate draws each unit."""
        return self.design(range(replicate, replicate + 1)).counts()

    def blocks(self, cells: int) -> list[range]:
        """The replicates in runs, such that a table with this many cells for each stays small."""
        check_work(cells, "cells of summary", self.count, MAX_CELLS)
        size = max(1, (1 << 21) // cells)
        return [range(start, min(start + size, self.count)) for start in range(0, self.count, size)]
