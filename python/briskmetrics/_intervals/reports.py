"""Intervals and paired differences for the results of an evaluation."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from .._engine.plan import Entry, Part, Plan
from .._engine.results import results_of
from .._engine.state import State, widest_of
from .._engine.unit_summaries import size_of
from .._inputs.labels import distinct
from .._metrics.scales import Scale
from .._report.results import Result, Results
from .._statistics import waiting
from .._statistics.protocol import Columns, Summary, Weighed
from .._statistics.row_store import RowStore
from .._statistics.units import LeftOut
from .._types import Array
from .choice import Estimator
from .distributions import holm
from .estimates import Contrast, Estimates, Settings
from .jackknife import Jackknife
from .sample import Sample

_NOT_KEPT = (
    "This formula joins a metric that holds its rows to one of another column, whose rows are "
    "gone. Only evaluate, compare and confidence_interval on one machine give it an interval."
)


class Family(NamedTuple):
    """One metric of every model."""

    entries: list[Entry]
    scale: Scale

    @property
    def contrasts(self) -> list[Contrast]:
        """Each model, then each later one against the first."""
        first, *others = (entry.model for entry in self.entries)
        return [(first,), *((other,) for other in others), *((other, first) for other in others)]

    def keeps_rows(self) -> bool:
        return any(part.need.statistic.keeps_rows for part in self.entries[0].parts)


def families(plan: Plan) -> Iterator[Family]:
    for metric, entries in itertools.groupby(plan.entries, lambda entry: entry.metric):
        yield Family(list(entries), metric._scale(plan.rule))


class Evidence:
    """What a state can tell of how sure its values are.

    `rows` hold every model's column if the method needs them. By default they are the kept ones.
    """

    def __init__(
        self, plan: Plan, state: State, settings: Settings, rows: RowStore | None = None
    ) -> None:
        self._plan, self._state, self._settings = plan, state, settings
        self._rows, self._count = rows or state.kept, state.slot_count or 1
        self._left_out: dict[Part, LeftOut[Weighed]] = {}

    def estimates(self, family: Family) -> list[Estimates]:
        """For each of the family's contrasts."""
        first, units = family.entries[0], self._state.units
        if (problem := family.scale.problem) is not None and units is not None:
            return [Estimates.none(self._count, problem) for _ in family.contrasts]
        if units is not None and not family.keeps_rows():
            is_plain = not self._state.weighted and units.kind is None
            jackknife = Jackknife(
                first.metric.name, first.formula, family.scale, units.cells, self._count, is_plain
            )
            models = {each.model: [*map(self._leave_out, each.parts)] for each in family.entries}
            return jackknife.estimates(models, family.contrasts, self._settings)
        assert self._rows is not None
        if any(part.column not in self._rows.columns for part in first.parts):
            return [Estimates.none(self._count, _NOT_KEPT) for _ in family.contrasts]
        return self._estimator.estimates(self._sample(family, self._rows), family.contrasts)

    def _leave_out(self, part: Part) -> LeftOut[Weighed]:
        if part not in self._left_out:
            units = self._state.units
            assert units is not None
            statistic, columns = part.need.statistic, self._state.columns(part)
            by_cell: Summary = units.summaries[self._plan.by_unit.index(part)]
            by_cell, columns = waiting.settled(statistic, by_cell, columns)
            complete = partial(statistic.complete, columns=columns)
            self._left_out[part] = LeftOut.of(by_cell, units.cells, self._count, complete)
        return self._left_out[part]

    @cached_property
    def _estimator(self) -> Estimator:
        assert self._rows is not None
        columns, keys = self._rows.columns, self._state.keys or ()
        slots = (columns["slot"], self._count) if keys else None
        hashes = np.asarray(columns["unit"]) if "unit" in columns else None
        return Estimator(self._settings, size_of(self._state.summaries), slots, keys, hashes)

    def _sample(self, family: Family, rows: RowStore) -> Sample:
        first, state = family.entries[0], self._state
        summaries = [state.summaries[self._plan.parts.index(part)] for part in first.parts]
        needs = [
            widest_of(self._plan, p, s).need for p, s in zip(first.parts, summaries, strict=True)
        ]
        # A group may lack a class, so statistics of classes are told all of them.
        truth = rows.columns["y_true"]
        if truth.ndim == 1 and any(need.statistic.reads_classes for need in needs):
            seen = summaries[0].classes if needs[0].argument == "y_score" else ()
            if len(classes := tuple(seen or distinct(truth, "y_true"))) > 1:
                needs = [need._replace(classes=need.classes or classes) for need in needs]

        def columns(known: Columns, part: Part) -> Columns:
            filled = rows.filled(known, part.column, None)
            return filled if first.metric.needs_groups else filled._replace(groups=None)

        models = {
            entry.model: [columns(n.columns(), p) for n, p in zip(needs, entry.parts, strict=True)]
            for entry in family.entries
        }
        clusters, stratify = rows.columns.get("unit"), self._settings.stratify
        return Sample.of(
            first.metric, first.formula, family.scale, needs, models, clusters, stratify
        )


# Takes the values of each contrast too.
type Estimate = Callable[[Family, list[Array]], list[Estimates]]


def with_intervals(
    plain: Results, plan: Plan, confidence: float, estimate: Callable[[bool], Estimate]
) -> Results:
    """With an interval for each single number, and each later model less the first.

    `estimate` is told whether the results are by group.
    """
    results: list[Result] = []
    remaining, of_family = iter(plain.results), estimate(bool(plain.keys))
    for family in families(plan):
        own = {entry.model: next(remaining) for entry in family.entries}
        first = family.entries[0]
        if own[first.model].values.ndim > 1 or not first.formula.has_interval:
            results += own.values()
        else:
            results += _with_estimates(own, family, of_family)
    pooled = plain.pooled and (lambda: with_intervals(plain.overall, plan, confidence, estimate))
    return dataclasses.replace(plain, results=results, pooled=pooled, confidence=confidence)


def _contrasted(plain: Mapping[str, Result], models: Contrast) -> Result:
    if len(models) == 1:
        return plain[models[0]]
    later, first = (plain[model] for model in models)
    values, reasons = later.values - first.values, first.reasons + later.reasons
    return dataclasses.replace(
        later, model=" - ".join(models), values=values, reasons=reasons, rows=None, summary=None
    )


def _with_estimates(
    plain: Mapping[str, Result], family: Family, estimate: Estimate
) -> list[Result]:
    results = [_contrasted(plain, models) for models in family.contrasts]
    found = estimate(family, [result.values for result in results])
    extras = [
        estimates.columns(result.values, family.scale, len(models) == 2)
        for models, result, estimates in zip(family.contrasts, results, found, strict=True)
    ]
    if tests := extras[len(plain) :]:
        for test, adjusted in zip(
            tests, holm(np.array([t["p_value"] for t in tests])), strict=True
        ):
            test["p_adjusted"] = adjusted
    return [
        dataclasses.replace(
            result,
            extras=own | {"method": np.where(np.isnan(own["low"]), "none", estimates.methods)},
            reasons=result.reasons + [(where, text) for text, where in estimates.reasons.items()],
        )
        for result, own, estimates in zip(results, extras, found, strict=True)
    ]


def reported(
    plan: Plan, state: State, settings: Settings | None = None, rows: RowStore | None = None
) -> Results:
    """A state's results, with intervals if the settings or else its request ask for them."""
    plain, request = results_of(plan, state), plan.request
    if settings is None and request.confidence is not None:
        settings = Settings(confidence=request.confidence, seed=request.seed)
    if settings is None:
        return plain

    def estimate(by_group: bool) -> Estimate:
        evidence = Evidence(plan, state if by_group else state.pool(), settings, rows)
        return lambda family, _: evidence.estimates(family)

    return with_intervals(plain, plan, settings.confidence, estimate)
