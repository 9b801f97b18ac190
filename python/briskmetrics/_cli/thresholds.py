"""The best threshold of each model and group, as more rows of a report."""

import math
from typing import Any

import numpy as np

from .._engine.parts import column_name
from .._engine.results import Result
from .._metrics.registry import Metric
from .._metrics.thresholds import BestThreshold, best_threshold
from .._report.report import Report
from .._types import Array

_NAMES = ("best_threshold({})", "tpr_at_threshold", "fpr_at_threshold")


def _results(
    model: str, criterion: str, columns: list[Any], members: list[Any]
) -> tuple[list[Result], list[BestThreshold]]:
    values, found = np.full((len(_NAMES), len(members)), math.nan), []
    reasons: dict[str, Array] = {}
    for slot, rows in enumerate(members):
        truth, scores, *weights = (column[rows] for column in columns)
        try:
            best = best_threshold(
                truth, scores, criterion=criterion, sample_weight=weights[0] if weights else None
            )
        except ValueError as error:
            if str(error) not in reasons:
                reasons[str(error)] = np.zeros(len(members), bool)
            reasons[str(error)][slot] = True
        else:
            values[:, slot] = best.threshold, best.tpr, best.fpr
            found.append(best)
    why = [(where, text) for text, where in reasons.items()]
    metrics = [Metric(name.format(criterion), best_threshold, {}) for name in _NAMES]
    return [Result(model, *pair, why) for pair in zip(metrics, values, strict=True)], found


def add_best_thresholds(report: Report, criterion: str) -> list[str]:
    """Adds the rows, and returns notes with each threshold in full, which the table rounds."""
    assert report.evidence is not None
    plan, state = report.evidence
    assert state.held is not None, "a metric of scores holds the rows"
    held, notes = state.held.columns, []
    sections: list[tuple[Report, list[Any]]] = [(report.overall, [slice(None)])]
    if report.by:
        order = np.argsort(np.asarray(held["slot"]), kind="stable")
        sections.append((report, np.split(order, np.cumsum(report.sizes)[:-1])))
    models = {
        need.source[1]: column_name(need) for need in plan.held if need.source[0] == "y_score"
    }
    for model, name in models.items():
        columns = [np.asarray(held[each]) for each in ("y_true", name, "weight") if each in held]
        if columns[1].ndim != 1:
            raise ValueError("--best-threshold needs two classes and one score for each row")
        for section, members in sections:
            results, found = _results(model, criterion, columns, members)
            section.results = section.results + results
            if found and section is report.overall:
                counts = ", ".join(f"{k} {v:.12g}" for k, v in found[0].counts._asdict().items())
                notes.append(f"Predict positive when {model} >= {found[0].threshold!r}: {counts}.")
    return notes
