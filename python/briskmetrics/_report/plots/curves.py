"""ROC, precision-recall and calibration curves of all rows together."""

import functools
from typing import Any, NamedTuple

import numpy as np

from ... import _metrics as m
from ..._engine.parts import column_name, pooled
from ..._engine.plan import Entry, Plan
from ..._engine.state import State
from ..._errors import collected_notes
from ..._inputs.labels import distinct, positions
from ..._metrics.calibration import curve_of
from ..._metrics.probability import settled
from ..._statistics.ranked import read_groups, read_ranked
from ..._types import Array
from ..report import Report
from .canvas import GUIDE, PALETTE, Axes, Colours, Panel, add_legend, frame, shortened

# A curve keeps its points to within one cell of a grid this fine.
_RESOLUTION = 1000


class _Line(NamedTuple):
    name: str
    colour: str
    x: Array
    y: Array


class _Ranking(NamedTuple):
    """The rows of one binary problem."""

    name: str
    colour: str
    is_positive: Array
    scores: Any
    weights: Any

    def curve(self, function: Any, **options: Any) -> tuple[Array, Array]:
        with collected_notes():
            return function(self.is_positive, self.scores, sample_weight=self.weights, **options)[
                :2
            ]


def thinned(x: Array, y: Array) -> tuple[Array, Array]:
    """The first and last point of each run that stays within one cell of the grid."""
    moves = np.zeros(len(x) - 1, bool)
    for values in (x, y):
        cells = (values * _RESOLUTION).astype(np.int32)
        moves |= cells[1:] != cells[:-1]
    kept = np.r_[True, moves] | np.r_[moves, True]
    return x[kept], y[kept]


def _draw(
    axes: Axes,
    titles: tuple[str, str, str],
    lines: list[_Line],
    guide: tuple[float, float],
    legend_at: str,
    top: float = 1.0,
    **style: Any,
) -> None:
    """`guide` is the height at each end of the dashed line to compare with."""
    frame(axes, *titles)
    axes.grid(color="0.92")
    axes.plot([0, 1], guide, **GUIDE)
    drawn = [axes.plot(line.x, line.y, color=line.colour, **style)[0] for line in lines]
    axes.set(xlim=(-0.02 * top, 1.02 * top), ylim=(-0.02 * top, 1.02 * top))
    add_legend(axes, [(a, line.name) for a, line in zip(drawn, lines, strict=True)], loc=legend_at)


def _roc_panel(title: str, rankings: list[_Ranking], axes: Axes) -> None:
    lines = [_Line(r.name, r.colour, *thinned(*r.curve(m.roc_curve))) for r in rankings]
    _draw(axes, (title, "False positive rate", "True positive rate"), lines, (0, 1), "lower right")


def _precision_panel(title: str, rankings: list[_Ranking], axes: Axes) -> None:
    lines = []
    for each in rankings:
        precision, recall = each.curve(m.precision_recall_curve, drop_intermediate=True)
        lines.append(_Line(each.name, each.colour, *thinned(recall, precision)))
    base_rate = np.average(rankings[0].is_positive, weights=rankings[0].weights)
    guide, place = (base_rate, base_rate), "lower left" if base_rate > 0.25 else "best"
    _draw(axes, (title, "Recall", "Precision"), lines, guide, place, drawstyle="steps-post")


def _calibration_panel(lines: list[_Line], axes: Axes) -> None:
    titles = "Calibration", "Mean predicted probability", "Share of positives"
    top = min(1.0, 1.1 * max(max(line.x.max(), line.y.max()) for line in lines)) or 1.0
    _draw(axes, titles, lines, (0, 1), "upper left", top, marker="o", markersize=4)


def _named(report: Report, entry: Entry, short_names: dict[Any, str]) -> str:
    """The model, with the number that sums up its curve if the report has that."""
    name, label = shortened(entry.model, 20), short_names.get(entry.metric.function)
    if label is None or entry.metric.options.get("max_fpr") is not None:
        return name
    [result] = [
        result
        for result in report.overall.results
        if (result.model, result.metric) == (entry.model, entry.metric)
    ]
    ends = [f"{result.extras[end][0]:.3f}" for end in ("low", "high") if end in result.extras]
    return f"{name}: {label} {result.values[0]:.3f}" + (f" ({' to '.join(ends)})" if ends else "")


def _by_model(entries: list[Entry], preferred: Any) -> list[Entry]:
    """One entry for each model: that of the preferred metric, or else its first."""
    chosen: dict[str, Entry] = {}
    for entry in sorted(entries, key=lambda entry: entry.metric.function is not preferred):
        chosen.setdefault(entry.model, entry)
    return list(chosen.values())


def _rankings(state: State, entry: Entry, name: str, colour: str) -> list[_Ranking]:
    """One for a binary problem, or one for each class against the rest. None if undefined."""
    held = state.held.columns if state.held else {}
    truth, scores = held.get("y_true"), held.get(column_name(entry.need))
    if truth is None or scores is None or truth.ndim != 1:
        return []
    present = distinct(truth, "y_true")
    classes = sorted(entry.metric.options.get("labels") or present)
    codes, weights = np.asarray(positions(truth, classes, "y_true")), held.get("weight")
    if len(present) < 2 or len(classes) != max(scores.shape[1:], default=2):
        return []
    if scores.ndim == 1:
        positive = entry.metric.options.get("pos_label")
        code = classes.index(positive) if positive in classes else 1
        if entry.metric.function is m.average_precision_score and positive is None and 1 in classes:
            code = classes.index(1)
        return [_Ranking(name, colour, codes == code, scores, weights)]
    return [
        _Ranking(shortened(label), PALETTE[code], codes == code, scores[:, code], weights)
        for code, label in enumerate(classes if len(classes) <= len(PALETTE) else ())
        if label in present
    ]


def _ranking_panels(report: Report, plan: Plan, state: State, colours: Colours) -> list[Panel]:
    entries = [e for e in plan.entries if e.need.request.reader in (read_ranked, read_groups)]
    panels: list[Panel] = []
    for panel, title, function, label in [
        (_roc_panel, "ROC curve", m.roc_auc_score, "AUC"),
        (_precision_panel, "Precision and recall", m.average_precision_score, "AP"),
    ]:
        binary = []
        for entry in _by_model(entries, function):
            name = _named(report, entry, {function: label})
            rankings = _rankings(state, entry, name, colours[entry.model])
            if len(rankings) == 1:
                binary += rankings
            elif rankings and panel is _roc_panel:
                each_class = f"ROC of each class: {shortened(entry.model, 20)}"
                panels.append(functools.partial(panel, each_class, rankings))
        if binary:
            panels.append(functools.partial(panel, title, binary))
    return panels


def _calibration_lines(report: Report, plan: Plan, state: State, colours: Colours) -> list[_Line]:
    """From the bins of the calibration error, or else from rows that are held anyway."""
    lines = []
    entries = [entry for entry in plan.entries if entry.metric.takes == "probabilities"]
    for entry in _by_model(entries, m.expected_calibration_error):
        name = _named(report, entry, {m.expected_calibration_error: "ECE"})
        colour = colours[entry.model]
        if entry.metric.function is m.expected_calibration_error:
            sums = state.parts[plan.needs.index(entry.need)]
            sums = sums if state.keys is None else pooled(sums)
            shares, means = curve_of(settled(sums, entry.metric.options.get("pos_label")))
        elif len(rankings := _rankings(state, entry, name, colour)) == 1:
            shares, means = rankings[0].curve(m.calibration_curve, n_bins=10)
        else:
            continue
        lines.append(_Line(name, colour, means, shares))
    return lines


def curve_panels(report: Report, colours: Colours) -> list[Panel]:
    if report.evidence is None:
        return []
    panels = _ranking_panels(report, *report.evidence, colours)
    if lines := _calibration_lines(report, *report.evidence, colours):
        panels.append(functools.partial(_calibration_panel, lines))
    return panels
