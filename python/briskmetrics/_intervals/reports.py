"""Intervals and paired differences for the results of an evaluation."""

import dataclasses
import math
from typing import Any

import numpy as np

from .._engine.batch import Batch
from .._engine.plan import Plan
from .._engine.results import Result
from .._errors import TooLargeError, collected_notes
from .._inputs.forms import Chunked, Coded, Ragged
from .._inputs.items import item_lists
from .._inputs.keys import by_column, grouped, united
from .._inputs.labels import distinct
from .._inputs.loading import load
from .._inputs.store import Store, by_halves, concatenated
from .._metrics.registry import Metric, options_of
from .._report.report import Report
from .._statistics.class_scores import read_class_scores
from .._types import Array
from .intervals import Settings, estimate
from .sample import Sample, check_work

# Each group is resampled on its own, at a cost of milliseconds.
MAX_GROUPS = 10_000
MAX_GROUP_REPLICATES = 10**8


def _contiguous(column: Any) -> Any:
    if type(column) is Coded:
        return Coded(_contiguous(column.codes), column.names)
    if type(column) is Ragged:
        return Ragged(_contiguous(column.items), column.bounds, column.width)
    return np.asarray(column) if type(column) is Chunked else column


class AllRows:
    """Every column that an evaluation reads, since resampling needs the rows themselves."""

    def __init__(self, lists: bool) -> None:
        self._lists, self._store = lists, Store()
        self._pieces: dict[Any, list[Any]] = {}

    def add(self, batch: Batch, by: dict[str, Any], clusters: Any) -> None:
        columns = {
            "y_true": batch.truth,
            "weights": batch.weights,
            "groups": batch.groups,
            "clusters": clusters,
        }
        for key, column in (
            columns | batch.sources | {("by", name): column for name, column in by.items()}
        ).items():
            if column is not None and batch.rows:
                is_list = self._lists and (key == "y_true" or key[0] == "y_pred")
                name = key if isinstance(key, str) else key[1]
                read = by_column if key in ("groups", "clusters") or key[0] == "by" else load
                loaded = item_lists(column, name, ordered=False) if is_list else read(column, name)
                self._pieces.setdefault(key, []).append(self._store.keep(loaded))

    def columns(self) -> dict[Any, Any]:
        return {
            key: _contiguous(by_halves(concatenated, self._pieces.pop(key)))
            for key in list(self._pieces)
        }


def with_intervals(
    report: Report, plan: Plan, columns: dict[Any, Any], settings: Settings, stratify: bool
) -> Report:
    """The report with an interval for each scalar, and each later model less the first."""
    if len(report.sizes) > MAX_GROUPS:
        raise TooLargeError(
            f"Intervals are limited to {MAX_GROUPS:,} groups, and there are {len(report.sizes):,}."
        )
    check_work(len(report.sizes), "groups", settings.n_resamples, MAX_GROUP_REPLICATES)
    members: list[Array | None] = [None]
    if report.by:
        slots, keys = grouped({name: columns["by", name] for name in plan.layout.by})
        slots = united(plan.layout.by, report.keys, keys)[1].places[slots]
        members = list(np.split(np.argsort(slots, kind="stable"), np.cumsum(report.sizes)[:-1]))
    results: list[Result] = []
    for metric in dict.fromkeys(entry.metric for entry in plan.entries):
        own = [
            (entry, result)
            for entry, result in zip(plan.entries, report.results, strict=True)
            if entry.metric == metric
        ]
        if own[0][1].values.ndim > 1:
            results += [result for _, result in own]
            continue
        models = {entry.model: columns[entry.need.source] for entry, _ in own}
        weights, groups, clusters = map(columns.get, ("weights", "groups", "clusters"))
        decides = own[0][0].need.decision is not None
        sample = Sample.of(
            metric, columns["y_true"], models, weights, groups, clusters, stratify, decides
        )
        first = own[0][1]
        estimates = [_Estimates(result, [index]) for index, (_, result) in enumerate(own)]
        for index, (_, result) in enumerate(own[1:], 1):
            difference = Result(
                f"{result.model} - {first.model}",
                metric,
                result.values - first.values,
                first.reasons + result.reasons,
            )
            estimates.append(_Estimates(difference, [index, 0]))
        told = _knowing_classes(metric, sample)
        for slot, rows in enumerate(members):
            group = sample if rows is None else sample.picked(rows)
            for each in estimates:
                each.add(slot, told, group, settings, may_fail=rows is not None)
        results += [each.result() for each in estimates]
    overall = (
        (lambda: with_intervals(report.overall, plan, columns, settings, stratify))
        if report.by
        else None
    )
    detailed = Report(report.by, report.keys, report.sizes, results, overall)
    detailed.evidence, detailed.confidence = report.evidence, settings.confidence
    return detailed


class _Estimates:
    """The intervals of one model, or of its difference from another, in each group."""

    def __init__(self, result: Result, models: list[int]) -> None:
        self._result, self._models = result, models
        names = ("low", "high", "standard_error", "p_value")[: 2 + len(models)]
        self._extras = {name: np.full(len(result.values), math.nan) for name in names}
        self._troubles: dict[str, Array] = {}

    def add(
        self, slot: int, metric: Metric, sample: Sample, settings: Settings, may_fail: bool
    ) -> None:
        values = self._result.values
        if np.isnan(values[slot]):
            return
        sample = dataclasses.replace(sample, models=[sample.models[at] for at in self._models])
        with collected_notes() as notes:
            try:
                found = estimate(metric, sample, settings, ["a", "b"][: len(self._models)])
                for name, column in self._extras.items():
                    column[slot] = getattr(found, name)
            except ValueError as error:
                if not may_fail or isinstance(error, TooLargeError) or settings.method == "delong":
                    raise
                notes.append((True, f"No interval: {error}"))
        for _, text in notes:
            self._troubles.setdefault(text, np.zeros(len(values), bool))[slot] = True

    def result(self) -> Result:
        reasons = self._result.reasons + [(where, text) for text, where in self._troubles.items()]
        return dataclasses.replace(self._result, extras=self._extras, reasons=reasons)


def _knowing_classes(metric: Metric, sample: Sample) -> Metric:
    """A group may lack a class, so a metric of class scores is told all of them."""
    by_class = metric.request().reader is read_class_scores or "multi_class" in metric.options
    if not by_class or sample.truth.ndim != 1:
        return metric
    classes = distinct(sample.truth, "y_true")
    if len(classes) < 2:
        return metric
    if "labels" in options_of(metric.function) or metric.option("pos_label") is not None:
        return metric.with_classes(classes)
    return metric.with_options(pos_label=classes[-1])
