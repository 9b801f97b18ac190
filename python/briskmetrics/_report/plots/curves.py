"""ROC, precision-recall and calibration curves of all rows together."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ... import _metrics as m
from ..._errors import collected_notes
from ..._inputs.forms import Numbers
from ..._inputs.labels import distinct, positions
from ..._inputs.positive import GREATER
from ..._metrics.formula import Function
from ..._metrics.thresholds import CRITERIA, BestThreshold
from ..._statistics.calibration import top_class
from ..._statistics.class_scores import ClassSums
from ..._statistics.ranking import Ranking, Wanted
from ..._statistics.score_bins import Bounded
from ..._types import Array
from ..results import Result, Results
from .calibration import Bins, bins_of_rows, bins_of_sums, calibration_panel
from .canvas import GUIDE, PLAIN, Axes, Panel, add_legend, frame, shortened
from .colours import GREY, PALETTE, Colours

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
    # False if the scores only give the order of bins.
    has_scores: bool = True

    def best_threshold(self, criterion: str) -> BestThreshold:
        rows = self.is_positive, self.scores
        return m.best_threshold(*rows, criterion=criterion, sample_weight=self.weights)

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
    **style: Any,
) -> None:
    """`guide` is the height at each end of the dashed line to compare with."""
    frame(axes, *titles)
    axes.grid(color="0.92")
    axes.plot([0, 1], guide, **GUIDE)
    named = [line for line in lines if line.colour != GREY]
    for line in (line for line in lines if line.colour == GREY):
        axes.plot(line.x, line.y, color=GREY, linewidth=0.5, zorder=1, **style)
    drawn = [(axes.plot(one.x, one.y, color=one.colour, **style)[0], one.name) for one in named]
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    add_legend(axes, drawn, len(lines) - len(named), loc=legend_at)


def _roc_panel(criterion: str, title: str, rankings: list[_Ranking], axes: Axes) -> None:
    lines = [_Line(r.name, r.colour, *thinned(*r.curve(m.roc_curve))) for r in rankings]
    marked = [each for each in rankings if each.colour != GREY and each.has_scores]
    x_label = "False positive rate" + f"; dots: best threshold by {criterion}" * bool(marked)
    _draw(axes, (title, x_label, "True positive rate"), lines, (0, 1), "lower right")
    with collected_notes():
        cuts = [(each.best_threshold(criterion), each.colour) for each in marked]
    # The labels stand in a column, since the dots of like models lie on top of each other.
    for place, (cut, colour) in enumerate(sorted(cuts, key=lambda pair: -pair[0].tpr)):
        axes.scatter(cut.fpr, cut.tpr, 42, colour, edgecolors="white", zorder=4)
        axes.annotate(
            f"≥ {cut.threshold:.3g}",
            (cut.fpr, cut.tpr),
            (0.0, 0.98 - 0.06 * place),
            color=colour,
            size=8,
            va="center",
            arrowprops={"arrowstyle": "-", "color": colour, "lw": 0.5, "relpos": (1, 0.5)},
            **PLAIN,
        )


def _precision_panel(title: str, rankings: list[_Ranking], axes: Axes) -> None:
    lines = []
    for each in rankings:
        precision, recall = each.curve(m.precision_recall_curve, drop_intermediate=True)
        lines.append(_Line(each.name, each.colour, *thinned(recall, precision)))
    base_rate = np.average(rankings[0].is_positive, weights=rankings[0].weights)
    guide, place = (base_rate, base_rate), "lower left" if base_rate > 0.25 else "best"
    _draw(axes, (title, "Recall", "Precision"), lines, guide, place, drawstyle="steps-post")


def _named(result: Result, function: Function, label: str) -> str:
    """The model, with the number that sums up its curve if this result is that."""
    name = shortened(result.model, 20)
    if result.metric.function is not function or result.metric.options.get("max_fpr") is not None:
        return name
    numbers = [result.values, *(result.extras[e] for e in ("low", "high") if e in result.extras)]
    # The calibration error of rare positives is far below 0.001.
    value, *ends = (format(each[0], ".2g" if label == "ECE" else ".3f") for each in numbers)
    return f"{name}: {label} {value}" + (f" ({' to '.join(ends)})" if ends else "")


def _by_model(results: list[Result], preferred: Function) -> list[Result]:
    """One result for each model: that of the preferred metric, or else its first."""
    chosen: dict[str, Result] = {}
    for result in sorted(results, key=lambda result: result.metric.function is not preferred):
        chosen.setdefault(result.model, result)
    return list(chosen.values())


def _rankings(result: Result, name: str, colour: str) -> list[_Ranking]:
    """One for a binary problem, or one for each class against the rest. None if undefined."""
    if isinstance(result.summary, Bounded):
        rows = result.summary.as_rows()
    elif result.rows is None or (rows := result.rows()).truth.ndim != 1:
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
        return [_Ranking(name, colour, *sides, rows.weights, has_scores=result.rows is not None)]
    codes = np.asarray(positions(rows.truth, classes, "y_true"))
    return [
        _Ranking(shortened(label), PALETTE[at], codes == at, rows.prediction[:, at], rows.weights)
        for at, label in enumerate(classes if len(classes) <= len(PALETTE) else ())
        if label in present
    ]


def _ranking_panels(results: list[Result], colours: Colours) -> list[Panel]:
    panels: list[Panel] = []
    criteria = (each.metric.option("criterion") for each in results)
    roc_panel = functools.partial(_roc_panel, next(filter(None, criteria), CRITERIA[0]))
    views: list[tuple[Callable[[str, list[_Ranking], Axes], None], str, Function, str]] = [
        (roc_panel, "ROC curve", m.roc_auc_score, "AUC"),
        (_precision_panel, "Precision and recall", m.average_precision_score, "AP"),
    ]
    for panel, title, function, label in views:
        binary = []
        for result in _by_model(results, function):
            rankings = _rankings(result, _named(result, function, label), colours[result.model])
            if len(rankings) == 1:
                binary += rankings
            elif rankings and panel is roc_panel and colours.features(result.model):
                each_class = f"ROC of each class: {shortened(result.model, 20)}"
                panels.append(functools.partial(panel, each_class, rankings))
        if binary:
            panels.append(functools.partial(panel, title, binary))
    return panels


def _calibration_bins(result: Result, ranked: Result | None, rows: int) -> Bins | None:
    """Quantile bins of any rows that are kept, or else the bins of the calibration error."""
    is_ece = result.metric.function is m.expected_calibration_error
    source = result if result.rows else ranked
    if source is not None and source.rows is not None:
        count, kept = result.metric.option("n_bins") or 10, source.rows()
        weights = None if kept.weights is None else np.asarray(kept.weights, np.float64)
        if max(kept.prediction.shape[1:], default=1) > 2:
            if is_ece:
                kept = kept._replace(classes=result.metric.option("labels") or kept.classes)
                return bins_of_rows(*top_class(kept, GREATER)[:2], weights, count)
        elif rankings := _rankings(source, "", ""):
            scores = np.asarray(rankings[0].scores)
            return bins_of_rows(rankings[0].is_positive, scores, weights, count)
    if is_ece and isinstance(result.summary, ClassSums):
        return bins_of_sums(result.summary, rows, result.metric.option("strategy") == "quantile")
    return None


def curve_panels(report: Results, colours: Colours) -> list[Panel]:
    results = [
        each
        for each in report.overall.results
        if not each.metric.traits and (each.rows or each.summary)
    ]
    ranked = [
        each
        for each in results
        if (each.rows and each.metric.takes == "scores") or isinstance(each.summary, Bounded)
    ]
    panels = _ranking_panels(ranked, colours)
    probable = [each for each in results if each.metric.takes == "probabilities"]
    # Of two calibration errors, the curve is that of the quantile bins.
    probable.sort(key=lambda each: each.metric.option("strategy") != "quantile")
    kept, rows = {each.model: each for each in ranked if each.rows}, int(report.sizes.sum())
    models = [
        (_named(each, m.expected_calibration_error, "ECE"), colours[each.model], bins)
        for each in _by_model(probable, m.expected_calibration_error)
        if colours.features(each.model)
        and (bins := _calibration_bins(each, kept.get(each.model), rows))
    ]
    if models:
        panels.append(functools.partial(calibration_panel, models))
    return panels
