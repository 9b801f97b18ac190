"""A metric's values over slots, with the reason wherever it is undefined."""

import dataclasses
from typing import Any

import numpy as np

from .._errors import Note, collected_notes
from .._types import Array
from ..catalog import Metric
from ..inputs.labels import label_list
from .plan import Plan
from .state import State

_NO_WEIGHT = "The metric is not defined for these rows, which may have no weight."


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
    with collected_notes() as notes:
        values = np.asarray(metric.of_summary(summary))
    if values.ndim == 1 and "replace_undefined_by" not in metric.options:
        for where, _ in notes:
            # A mask with an axis of classes is about a part of an average, not about the whole.
            if np.ndim(where) == 1:
                values = np.where(where, np.nan, values)
    return values, notes


def result_of(model: str, metric: Metric, summary: Any, slot_count: int | None) -> Result:
    if slot_count is not None:
        values, notes = over_slots(metric, summary)
        reasons = [
            (
                np.broadcast_to(where, (*np.shape(where)[:-1], slot_count))
                .reshape(-1, slot_count)
                .any(axis=0),
                _as_reason(text, np.ndim(where) == 1),
            )
            for where, text in notes
        ]
    elif summary.weight == 0:
        raise ValueError(
            "Sample weights must contain at least one non-zero number, and not sum to zero."
        )
    else:
        with collected_notes() as notes:
            values = np.asarray(metric.of_summary(summary))[..., None]
        reasons = [(np.ones(1, bool), text) for _, text in notes]
    if values.ndim == 1:
        unexplained = np.isnan(values) & ~np.any(
            [np.zeros(len(values), bool), *(where for where, _ in reasons)], axis=0
        )
        reasons += [(unexplained, _NO_WEIGHT)] if unexplained.any() else []
    labels = None
    if metric.takes == "labels" and values.ndim > 1:
        labels = (
            summary.labels
            if metric.options.get("labels") is None
            else label_list(metric.options["labels"])
        )
    return Result(model, metric, values, reasons, labels)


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
