"""A metric's values over slots, with the reason wherever it is undefined."""

import dataclasses
from typing import Any

import numpy as np

from .._errors import Note, collected_notes
from .._inputs.labels import label_list
from .._inputs.numbers import LEAST_WEIGHT
from .._metrics.registry import Metric
from .._types import Array, Value
from .plan import Plan
from .state import State

_NO_WEIGHT = "The weights of these rows sum to zero."
_UNDEFINED = "The metric is not defined for these rows."


@dataclasses.dataclass(frozen=True)
class Result:
    """One metric of one model. Every array has a last axis of slots, of length 1 without groups."""

    model: str
    metric: Metric
    values: Array
    # Which slots each reason is about.
    reasons: list[tuple[Array, str]]
    # The classes of a confusion matrix.
    labels: list[Any] | None = None
    # More columns of the report, such as the ends of an interval.
    extras: dict[str, Array] = dataclasses.field(default_factory=dict)


def over_slots(metric: Metric, summary: Any) -> tuple[Array, list[Note]]:
    """A formula on a summary with slots. Where a single call would warn that the value is only
    a substitute, it is NaN, unless the options chose the substitute."""
    with collected_notes() as collected:
        values = np.asarray(metric.of_summary(summary))
    # A mask over rows instead of slots can only explain the values that are missing.
    missing = np.isnan(values).reshape(-1, values.shape[-1])
    notes = [
        (where if np.shape(where)[-1:] in ((), values.shape[-1:]) else missing, text)
        for where, text in collected
    ]
    if values.ndim > 1:
        return values, notes
    # A mask with an axis of classes is about a part of an average, not about the whole.
    undefined = [where for where, _ in notes if np.ndim(where) == 1]
    undefined = [] if "replace_undefined_by" in metric.options else undefined
    weightless = np.broadcast_to(abs(summary.weight) < LEAST_WEIGHT, values.shape)
    if weightless.any():
        notes.insert(0, (weightless, _NO_WEIGHT))
    return np.where(np.any([weightless, *undefined], axis=0), np.nan, values), notes


def _slots_of(where: Value, count: int) -> Any:
    return np.broadcast_to(where, (*np.shape(where)[:-1], count)).reshape(-1, count).any(axis=0)


def result_of(model: str, metric: Metric, summary: Any, slot_count: int | None) -> Result:
    if slot_count is not None:
        values, notes = over_slots(metric, summary)
        # A row shows its first reason, so those that make a value NaN come first.
        notes.sort(key=lambda note: np.ndim(note[0]) != 1)
        reasons = [
            (_slots_of(where, slot_count), _as_reason(text, np.ndim(where) == 1))
            for where, text in notes
        ]
    elif abs(summary.weight) < LEAST_WEIGHT:
        raise ValueError(
            "Sample weights must contain at least one non-zero number, and not sum to zero "
            f"or to within {LEAST_WEIGHT:g} of it."
        )
    else:
        with collected_notes() as notes:
            values = np.asarray(metric.of_summary(summary))[..., None]
        reasons = [(np.ones(1, bool), text) for _, text in notes]
    if values.ndim == 1:
        reasons.append((np.isnan(values), _UNDEFINED))
    labels = None
    if metric.takes == "labels" and values.ndim > 1:
        chosen = metric.options.get("labels")
        labels = list(summary.labels if chosen is None else label_list(chosen))
    return Result(model, metric, values, [pair for pair in reasons if pair[0].any()], labels)


def _as_reason(warning: str, is_nan: bool) -> str:
    """A warning, less what it says about a substitute that the report does not use."""
    if is_nan:
        return warning.replace(" and being set to 0.0", "").replace(
            ", recall is set to one for all thresholds", ""
        )
    return warning


def results_of(plan: Plan, state: State) -> list[Result]:
    summaries = state.summaries(plan)
    return [
        result_of(entry.model, entry.metric, summaries[entry.need], state.slot_count)
        for entry in plan.entries
    ]
