"""Intervals and paired differences for the results of an evaluation."""

import dataclasses
import itertools
import math
from collections.abc import Hashable

import numpy as np

from .._engine.batch import Batch
from .._engine.plan import Entry, Plan
from .._engine.results import naming_groups
from .._errors import Note, TooLargeError, collected_notes
from .._inputs.forms import Chunked, Coded, Column, Ragged
from .._inputs.items import item_lists
from .._inputs.keys import Keys, key_column, united
from .._inputs.labels import distinct
from .._inputs.loading import load
from .._inputs.store import Store, by_halves, concatenated
from .._report.results import Result, Results
from .._statistics.protocol import Unloaded
from .._types import Array, Data
from .intervals import Settings, estimate
from .sample import Sample, check_work

# Each group is resampled on its own, at a cost of milliseconds.
MAX_GROUPS = 10_000
MAX_GROUP_REPLICATES = 10**8
type AllColumns = dict[Hashable, Unloaded]


def _contiguous(column: Column) -> Column:
    if isinstance(column, Coded):
        return Coded(np.asarray(column.codes), column.names)
    if isinstance(column, Ragged):
        return Ragged(_contiguous(column.items), column.bounds, column.width)
    return np.asarray(column) if isinstance(column, Chunked) else column


class AllRows:
    """Every column that an evaluation reads, since resampling needs the rows themselves."""

    def __init__(self, lists: bool) -> None:
        self._lists, self._store = lists, Store()
        self._pieces: dict[Hashable, list[Column]] = {}
        self._slots: list[tuple[Keys, Array]] = []

    def add(self, batch: Batch, clusters: Data | None) -> None:
        columns: dict[Hashable, Column | None] = {"weights": batch.weights, "groups": batch.groups}
        columns["clusters"] = None if clusters is None else key_column(clusters, "clusters")
        for key, column in {("y_true", "y_true"): batch.truth, **batch.sources}.items():
            is_list = self._lists and key[0] != "y_score"
            columns[key] = (
                item_lists(column, key[0], ordered=False) if is_list else load(column, key[0])
            )
        for name, each in columns.items():
            if each is not None:
                self._pieces.setdefault(name, []).append(self._store.keep(each))
        if batch.keys and batch.slots:
            self._slots.append((batch.keys, self._store.keep(batch.slots[0], (0, batch.slots[1]))))

    def columns(self, results: Results) -> AllColumns:
        """Among them "slot", as `results` number them."""
        if self._slots and len(results.sizes) <= MAX_GROUPS:
            self._pieces["slot"] = [
                united(results.by, results.keys, keys)[1].places.astype(np.uint16)[codes]
                for keys, codes in self._slots
            ]
        return {
            key: _contiguous(by_halves(concatenated, self._pieces.pop(key)))
            for key in [*self._pieces]
        }


def _sample(entries: list[Entry], columns: AllColumns, stratify: bool) -> Sample:
    truth, first = columns["y_true", "y_true"], entries[0]
    needs = [part.need for part in first.parts]
    # A group may lack a class, so statistics of classes are told all of them.
    if truth.ndim == 1 and any(need.statistic.reads_classes for need in needs):
        classes = tuple(distinct(truth, "y_true"))
        if len(classes) > 1:
            needs = [need._replace(classes=need.classes or classes) for need in needs]
    rest = (
        columns.get("weights"),
        None,
        columns.get("groups") if first.metric.needs_groups else None,
    )
    models = {
        entry.model: [
            n.columns(truth, columns[p.source], *rest)
            for n, p in zip(needs, entry.parts, strict=True)
        ]
        for entry in entries
    }
    return Sample.of(first.metric, first.formula, needs, models, columns.get("clusters"), stratify)


def with_intervals(
    plain: Results, plan: Plan, columns: AllColumns, settings: Settings, stratify: bool
) -> Results:
    """With an interval for each single number, and each later model less the first."""
    if (count := len(plain.sizes)) > MAX_GROUPS:
        raise TooLargeError(
            f"Intervals are limited to {MAX_GROUPS:,} groups, and there are {count:,}."
        )
    check_work(count, "groups", settings.n_resamples, MAX_GROUP_REPLICATES)
    members: list[Array | None] = [None]
    if plain.keys:
        members = list(
            np.split(np.argsort(columns["slot"], kind="stable"), np.cumsum(plain.sizes)[:-1])
        )
    results: list[Result] = []
    pairs = zip(plan.entries, plain.results, strict=True)
    for _, same_metric in itertools.groupby(pairs, lambda pair: pair[0].metric):
        entries, (first, *others) = map(list, zip(*same_metric, strict=True))
        if first.values.ndim > 1 or not entries[0].formula.has_interval:
            results += [first, *others]
            continue
        sample = _sample(entries, columns, stratify)
        estimates = [_Estimates(result, [result.model]) for result in (first, *others)]
        for other in others:
            name, values = f"{other.model} - {first.model}", other.values - first.values
            difference = Result(name, first.metric, values, first.reasons + other.reasons)
            estimates.append(_Estimates(difference, [other.model, first.model]))
        for slot, rows in enumerate(members):
            group = sample if rows is None else sample.picked(rows)
            with naming_groups(plain.keys, slot):
                for each in estimates:
                    each.add(slot, group, settings, may_fail=rows is not None)
        results += [each.result() for each in estimates]
    pooled = plain.pooled and (
        lambda: with_intervals(plain.overall, plan, columns, settings, stratify)
    )
    return dataclasses.replace(
        plain, results=results, pooled=pooled, confidence=settings.confidence
    )


class _Estimates:
    """The intervals of one model, or of its difference from another, in each group."""

    def __init__(self, result: Result, models: list[str]) -> None:
        self._result, self._models = result, models
        names = ("low", "high", "standard_error", "p_value")[: 2 + len(models)]
        self._extras = {name: np.full(len(result.values), math.nan) for name in names}
        self._troubles: dict[str, Array] = {}

    def add(self, slot: int, sample: Sample, settings: Settings, may_fail: bool) -> None:
        values = self._result.values
        if np.isnan(values[slot]):
            return
        with collected_notes() as notes:
            try:
                found = estimate(sample.only(self._models), settings)
                for name, column in self._extras.items():
                    column[slot] = getattr(found, name)
            except ValueError as error:
                if not may_fail or isinstance(error, TooLargeError) or settings.method == "delong":
                    raise
                notes.append(Note(True, f"No interval: {error}"))
        for note in notes:
            self._troubles.setdefault(note.text, np.zeros(len(values), bool))[slot] = True

    def result(self) -> Result:
        reasons = self._result.reasons + [(where, text) for text, where in self._troubles.items()]
        return dataclasses.replace(self._result, extras=self._extras, reasons=reasons)
