"""ROC, precision-recall and calibration curves of all rows together."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ... import _metrics as m
from ..._errors import collected_notes
from ..._inputs.forms import Numbers
from ..._inputs.labels import distinct, positions
from ..._metrics.calibration import curve_of
from ..._metrics.formula import Function
from ..._statistics.class_scores import ClassSums
from ..._statistics.ranking import Ranking, Wanted
from ..._types import Array
from ..results import Result, Results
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
    scores: Numbers
    weights: Numbers | None

    def curve(
        self, function: Callable[..., tuple[Array, ...]], **options: object
    ) -> tuple[Array, Array]:
        with collected_notes():
            curve = function(self.is_positive, self.scores, sample_weight=self.weights, **options)
        return curve[0], curve[1]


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


def _named(result: Result, function: Function, label: str) -> str:
    """The model, with the number that sums up its curve if this result is that."""
    name = shortened(result.model, 20)
    if result.metric.function is not function or result.metric.options.get("max_fpr") is not None:
        return name
    ends = [f"{result.extras[end][0]:.3f}" for end in ("low", "high") if end in result.extras]
    return f"{name}: {label} {result.values[0]:.3f}" + (f" ({' to '.join(ends)})" if ends else "")


def _by_model(results: list[Result], preferred: Function) -> list[Result]:
    """One result for each model: that of the preferred metric, or else its first."""
    chosen: dict[str, Result] = {}
    for result in sorted(results, key=lambda result: result.metric.function is not preferred):
        chosen.setdefault(result.model, result)
    return list(chosen.values())


def _rankings(result: Result, name: str, colour: str) -> list[_Ranking]:
    """One for a binary problem, or one for each class against the rest. None if undefined."""
    if result.rows is None or (rows := result.rows()).truth.ndim != 1:
        return []
    present, width = distinct(rows.truth, "y_true"), max(rows.prediction.shape[1:], default=2)
    classes = list(result.metric.option("labels") or rows.classes or present)
    if len(present) < 2 or len(classes) != width:
        return []
    if width == 2:
        # Where no result depends on the positive class, either will do.
        rule = rows.positive and rows.positive._replace(by_order=True)
        ranking = Ranking(Wanted(), result.metric.option("pos_label") or classes[1])
        sides = ranking.sides(rows._replace(classes=classes, positive=rule))
        return [_Ranking(name, colour, *sides, rows.weights)]
    codes = np.asarray(positions(rows.truth, classes, "y_true"))
    return [
        _Ranking(shortened(label), PALETTE[at], codes == at, rows.prediction[:, at], rows.weights)
        for at, label in enumerate(classes if len(classes) <= len(PALETTE) else ())
        if label in present
    ]


def _ranking_panels(results: list[Result], colours: Colours) -> list[Panel]:
    panels: list[Panel] = []
    views: list[tuple[Callable[[str, list[_Ranking], Axes], None], str, Function, str]] = [
        (_roc_panel, "ROC curve", m.roc_auc_score, "AUC"),
        (_precision_panel, "Precision and recall", m.average_precision_score, "AP"),
    ]
    for panel, title, function, label in views:
        binary = []
        for result in _by_model(results, function):
            rankings = _rankings(result, _named(result, function, label), colours[result.model])
            if len(rankings) == 1:
                binary += rankings
            elif rankings and panel is _roc_panel:
                each_class = f"ROC of each class: {shortened(result.model, 20)}"
                panels.append(functools.partial(panel, each_class, rankings))
        if binary:
            panels.append(functools.partial(panel, title, binary))
    return panels


def _calibration_lines(
    results: list[Result], ranked: list[Result], colours: Colours
) -> list[_Line]:
    """From the bins of the calibration error, or else from rows that are kept anyway."""
    lines, rows = [], {result.model: result for result in ranked}
    for result in _by_model(results, m.expected_calibration_error):
        name, colour = _named(result, m.expected_calibration_error, "ECE"), colours[result.model]
        if result.metric.function is m.expected_calibration_error and isinstance(
            result.summary, ClassSums
        ):
            shares, means = curve_of(result.summary)
        elif (
            result.model in rows
            and len(rankings := _rankings(rows[result.model], name, colour)) == 1
        ):
            shares, means = rankings[0].curve(m.calibration_curve, n_bins=10)
        else:
            continue
        lines.append(_Line(name, colour, means, shares))
    return lines


def curve_panels(report: Results, colours: Colours) -> list[Panel]:
    results = [
        each
        for each in report.overall.results
        if not each.metric.traits and (each.rows or each.summary)
    ]
    ranked = [each for each in results if each.rows and each.metric.takes == "scores"]
    panels = _ranking_panels(ranked, colours)
    probable = [each for each in results if each.metric.takes == "probabilities"]
    if lines := _calibration_lines(probable, ranked, colours):
        panels.append(functools.partial(_calibration_panel, lines))
    return panels
