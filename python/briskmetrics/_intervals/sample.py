"""The rows that an interval is about, and the units in which they are resampled."""

import dataclasses
import functools
from typing import Any

import numpy as np

from .. import _core
from .._engine.decisions import Decision
from .._errors import InputError, TooLargeError
from .._inputs.items import item_lists
from .._inputs.keys import checked_groups, group_keys, key_column
from .._inputs.labels import first_fraction
from .._inputs.loading import load
from .._inputs.numbers import sample_weights, unequal_lengths
from .._metrics.registry import Metric
from .._types import Array

MAX_RESAMPLES = 10_000_000
# Over all replicates: the rows that may be drawn, and the cells of summary that may be filled.
MAX_DRAWS, MAX_CELLS = 10**12, 10**10


def check_work(size: int, what: str, replicates: int, limit: int) -> None:
    if size * replicates > limit:
        raise TooLargeError(
            f"{replicates:,} replicates of {size:,} {what} are too many: the limit for their "
            f"product is {limit:.0e}. Lower n_resamples."
        )


def loaded(metric: Metric, data: Any, name: str) -> Any:
    """A column in a form whose rows can be picked."""
    return (
        item_lists(data, name, ordered=name != "y_true")
        if metric.takes == "items"
        else load(data, name)
    )


@dataclasses.dataclass(frozen=True)
class Sample:
    """The truth, each model's predictions, and what goes with each row."""

    truth: Any
    models: list[Any]
    weights: Any = None
    groups: Any = None
    clusters: Any = None
    # True stands for the classes of the truth.
    strata: Any = None
    # Replicates found so far, for a model that is then compared with another.
    replicated: dict[Any, Array] = dataclasses.field(default_factory=dict)

    @classmethod
    def of(
        cls,
        metric: Metric,
        y_true: Any,
        models: dict[str, Any],
        sample_weight: Any,
        groups: Any,
        clusters: Any,
        stratify: Any,
        decide: bool = False,
    ) -> "Sample":
        truth = loaded(metric, y_true, "y_true")
        columns = {name: loaded(metric, model, name) for name, model in models.items()}
        extras: dict[str, Any] = {
            "sample_weight": None if sample_weight is None else sample_weights(sample_weight),
            "groups": checked_groups(groups) if metric.needs_groups else None,
            "clusters": None if clusters is None else key_column(clusters, "clusters"),
            "stratify": None
            if isinstance(stratify, bool | np.bool_ | None)
            else key_column(stratify, "stratify"),
        }
        for name, column in (columns | extras).items():
            if column is not None and len(column) != len(truth):
                raise unequal_lengths({"y_true": truth, name: column})
        if decide or metric.threshold is not None:
            columns = {
                name: Decision.of(metric).decided(truth, scores) for name, scores in columns.items()
            }
        weights, groups, clusters, strata = extras.values()
        if strata is None and stratify:
            is_vector = metric.takes != "items" and truth.shape[1:] in ((), (1,))
            if not is_vector or first_fraction(truth) is not None:
                raise ValueError(
                    "stratify=True needs one class per row in y_true. Pass each row's stratum "
                    "instead."
                )
            strata = True
        return cls(
            truth,
            list(columns.values()),
            weights,
            groups,
            groups if clusters is None else clusters,
            strata,
        )

    @property
    def is_plain(self) -> bool:
        """Whether rows count alike and are drawn one by one, within their classes at most."""
        by_class = self.strata is None or self.strata is True
        return self.weights is None and self.clusters is None and by_class

    def picked(self, rows: Array) -> "Sample":
        def pick(column: Any) -> Any:
            return column if column is None or column is True else column[rows]

        others = map(pick, (self.weights, self.groups, self.clusters, self.strata))
        return Sample(pick(self.truth), list(map(pick, self.models)), *others)

    def other(self, model: Any) -> Any:
        """What a metric's reader takes beside the truth."""
        return model if self.groups is None else (model, self.groups)


class Resampling:
    """Draws of a sample's units, which are its clusters or else its rows."""

    def __init__(self, sample: Sample, count: int, seed: int) -> None:
        self.sample, self.count, self.seed = sample, count, seed
        self._clusters = (
            None if sample.clusters is None else group_keys(sample.clusters, "clusters")
        )
        self.units = len(sample.truth) if self._clusters is None else len(self._clusters[1])

    @functools.cached_property
    def _numbering(self) -> tuple[Array, list[int]]:
        """Each row's unit, with units numbered stratum by stratum, and the strata's sizes."""
        sample = self.sample
        units = (
            np.arange(self.units, dtype=np.int32) if self._clusters is None else self._clusters[0]
        )
        if sample.strata is None:
            return units, [self.units]
        strata = group_keys(sample.truth if sample.strata is True else sample.strata, "stratify")[0]
        of_unit = np.empty(self.units, strata.dtype)
        of_unit[units[::-1]] = strata[::-1]
        if (straddles := of_unit[units] != strata).any():
            raise InputError(
                "A cluster has rows in two strata, so it cannot be drawn within one",
                "stratify",
                int(straddles.argmax()),
            )
        numbers = np.empty(self.units, np.int32)
        numbers[np.argsort(of_unit, kind="stable")] = np.arange(self.units)
        return numbers[units], np.bincount(of_unit).tolist()

    @property
    def unit_of_row(self) -> Array:
        return self._numbering[0]

    @functools.cached_property
    def freedom(self) -> int:
        """The degrees of freedom: the units, less one for each stratum."""
        sample = self.sample
        if sample.strata is None:
            return self.units - 1
        strata = sample.truth if sample.strata is True else sample.strata
        return self.units - len(group_keys(strata, "stratify")[1])

    def design(self, replicates: range) -> _core.Design:
        check_work(len(self.sample.truth), "rows", self.count, MAX_DRAWS)
        return _core.Design(self._numbering[1], self.seed, replicates.start, replicates.stop)

    def counts(self, replicate: int) -> Array:
        """How often one replicate draws each unit."""
        return self.design(range(replicate, replicate + 1)).counts()

    def blocks(self, cells: int) -> list[range]:
        """The replicates in runs, such that a table with this many cells for each stays small."""
        check_work(cells, "cells of summary", self.count, MAX_CELLS)
        size = max(1, (1 << 21) // cells)
        return [range(start, min(start + size, self.count)) for start in range(0, self.count, size)]
