"""Every column that an evaluation reads, for the methods that need the rows themselves."""

import numpy as np

from .._engine.batch import Batch
from .._engine.plan import Plan
from .._inputs.forms import Column
from .._inputs.hashes import cluster_ids
from .._inputs.items import item_lists
from .._inputs.keys import Keys, united
from .._inputs.loading import load
from .._inputs.store import Store, by_halves, concatenated
from .._statistics.row_store import RowStore
from .._statistics.units import unit_hashes
from .._types import Array
from .estimates import Settings


def needs_all_rows(plan: Plan, settings: Settings) -> bool:
    """Whether the summaries of buckets, and the rows that the metrics keep, are not enough."""
    kept = {part.column for part in plan.kept}
    mixed = ({part.column for part in e.parts} for e in plan.entries if {*e.parts} & {*plan.kept})
    return settings.method != "auto" or settings.stratify or any(each - kept for each in mixed)


class AllRows:
    def __init__(self, lists: bool, seed: int) -> None:
        self._lists, self._seed, self._store = lists, seed, Store()
        self._pieces: dict[str, list[Column]] = {}
        self._slots: list[tuple[Keys, Array]] = []

    def add(self, plan: Plan, batch: Batch) -> None:
        columns: dict[str, Column | None] = {"weight": batch.weights, "groups": batch.groups}
        if batch.clusters is not None:
            columns["unit"] = unit_hashes(cluster_ids(batch.clusters)[0], batch.rows, self._seed)
        given = {
            part.column: (part.need.argument, batch.columns(part).prediction) for part in plan.parts
        }
        for name, (argument, column) in ({"y_true": ("y_true", batch.truth)} | given).items():
            is_list = self._lists and argument != "y_score"
            columns[name] = (
                item_lists(column, argument, ordered=False) if is_list else load(column, argument)
            )
        for name, each in columns.items():
            if each is not None:
                self._pieces.setdefault(name, []).append(self._store.keep(each))
        if batch.keys and batch.slots:
            self._slots.append((batch.keys, self._store.keep(batch.slots[0], (0, batch.slots[1]))))

    def joined(self, by: tuple[str, ...], keys: Keys | None) -> RowStore:
        """With slots numbered as these keys are."""
        if keys is not None:
            narrow = np.min_scalar_type(len(keys[0]))
            self._pieces["slot"] = [
                united(by, keys, own)[1].places.astype(narrow)[codes] for own, codes in self._slots
            ]
        return RowStore({key: by_halves(concatenated, each) for key, each in self._pieces.items()})
