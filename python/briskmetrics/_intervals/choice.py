"""The choice of a method, where the rows are at hand."""

from collections.abc import Hashable, Sequence

import numpy as np

from .._engine.results import naming_groups
from .._errors import TooLargeError, collected_notes
from .._inputs.hashes import cluster_ids
from .._inputs.keys import Keys
from .._statistics.protocol import Columns, Statistic, Weighed
from .._statistics.units import LeftOut, Units, unit_hashes
from .._types import Array, Slots
from . import bootstrap, delong
from .estimates import Contrast, Estimates, Settings
from .jackknife import Jackknife
from .sample import Sample, check_work

# Each group is resampled on its own, at a cost of milliseconds.
MAX_GROUPS = 10_000
MAX_GROUP_REPLICATES = 10**8


class Estimator:
    """For samples of the same rows, which share what work they can.

    `hashes` are those of the rows' clusters, if they are known. `size` is that of a summary.
    """

    def __init__(
        self,
        settings: Settings,
        size: float,
        slots: Slots = None,
        keys: Keys = (),
        hashes: Array | None = None,
    ) -> None:
        self._settings, self._size, self._slots, self._keys = settings, size, slots, keys
        self._hashes = hashes
        self._units: dict[bool, Units] = {}
        # The columns are held, so that their ids stay theirs.
        self._left_out: dict[Hashable, tuple[Columns, LeftOut[Weighed] | None]] = {}

    def estimates(self, sample: Sample, contrasts: Sequence[Contrast]) -> list[Estimates]:
        count, method = self._slots[1] if self._slots else 1, self._settings.method
        if method == "delong":
            delong.check_fit(sample)
        if (problem := sample.scale.problem) is not None:
            return [Estimates.none(count, problem) for _ in contrasts]
        if method == "auto" and sample.strata is None:
            found = self._by_jackknife(sample, contrasts)
            if found is not None:
                return found
        if self._slots is None:
            return [self._of_one_slot(sample.only(models)) for models in contrasts]
        return self._slot_by_slot(sample, contrasts, np.asarray(self._slots[0]), count)

    def _units_of(self, sample: Sample) -> Units:
        if (is_clustered := sample.clusters is not None) not in self._units:
            if (hashes := self._hashes) is None:
                ids = cluster_ids(sample.clusters)[0] if sample.clusters is not None else None
                hashes = unit_hashes(ids, len(sample.first.truth), self._settings.seed)
            self._units[is_clustered] = Units.of(hashes, self._slots, self._size)
        return self._units[is_clustered]

    def _leave_out(
        self, statistic: Statistic[Weighed], columns: Columns, units: Units
    ) -> LeftOut[Weighed] | None:
        key = statistic, id(columns.prediction), id(units), columns.positive, columns.classes
        if key not in self._left_out:
            found = statistic.leave_out(columns._replace(slots=self._slots), units)
            self._left_out[key] = columns, found
        return self._left_out[key][1]

    def _by_jackknife(
        self, sample: Sample, contrasts: Sequence[Contrast]
    ) -> list[Estimates] | None:
        units, models = self._units_of(sample), {}
        for name, columns in sample.models.items():
            pairs = zip(sample.statistics, columns, strict=True)
            parts = [self._leave_out(statistic, each, units) for statistic, each in pairs]
            models[name] = [part for part in parts if part is not None]
            if len(models[name]) < len(parts):
                return None
        jackknife = Jackknife(
            sample.metric.name,
            sample.formula,
            sample.scale,
            units.cells,
            units.slot_count,
            sample.is_plain,
        )
        return jackknife.estimates(models, contrasts, self._settings)

    def _of_one_slot(self, sample: Sample) -> Estimates:
        method = delong.estimates if self._settings.method == "delong" else bootstrap.estimates
        with collected_notes():  # The value itself has given these.
            return method(sample, self._settings)

    def _slot_by_slot(
        self, sample: Sample, contrasts: Sequence[Contrast], slots: Array, count: int
    ) -> list[Estimates]:
        if count > MAX_GROUPS:
            raise TooLargeError(
                f"Intervals of {sample.metric.name} by this method are limited to {MAX_GROUPS:,} "
                f"groups, and there are {count:,}."
            )
        check_work(count, "groups", self._settings.n_resamples, MAX_GROUP_REPLICATES)
        found, sample = [Estimates.none(count) for _ in contrasts], sample.contiguous()
        ends = np.cumsum(np.bincount(slots, minlength=count))
        for slot, rows in enumerate(np.split(np.argsort(slots, kind="stable"), ends[:-1])):
            group = sample.picked(rows)
            for models, estimates in zip(contrasts, found, strict=True):
                try:
                    with naming_groups(self._keys, slot):
                        own = self._of_one_slot(group.only(models))
                except TooLargeError:
                    raise
                except ValueError as error:
                    own = Estimates.none(1, f"No interval: {error}")
                estimates.place([slot], own)
        return found
