"""Numbers that summarise how well scores rank the positive rows first.

Tied scores share their rank. With one score per row, the greater label is the positive one.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._errors import InputError, warn
from .._inputs.forms import NUMERIC_DTYPES, Ragged
from .._inputs.labels import distinct, positions, target_type, targets, unsupported
from .._inputs.numbers import check_values, not_a_vector, numbers
from .._inputs.positive import GREATER
from .._options import check_choice, check_flag, check_label, check_real
from .._statistics.class_scores import check_declared, distance_from_one
from .._statistics.counts import label_totals
from .._statistics.ranked import (
    KS,
    NEGATIVE,
    PAIRS,
    PARTIAL,
    POSITIVE,
    PRECISION,
    TURNS_BACK,
    WINS,
    Areas,
    Ranking,
    Rows,
    binary_areas,
    read_groups,
    read_ranked,
)
from .._statistics.requests import summarise
from .._statistics.terms import clipping
from .._types import Array, ArrayLike, Slots, Value
from ._arithmetic import anywhere, choose, plain, ratio, weighted_mean
from ._traits import catalogued
from .decisions import needs_class_columns, ordered_labels

__all__ = ["average_precision_score", "gini_score", "group_auc_score", "ks_score", "roc_auc_score"]

_AVERAGES = ("micro", "macro", "samples", "weighted", None)
_WHOLE_AREA = Ranking()
NO_OVO_WEIGHTS = (
    "sample_weight is not supported for multiclass one-vs-one ROC AUC, 'sample_weight' must be "
    "None in this case."
)


def _without_excess(share: Value) -> Value:
    """Rounded weights can take a share just past 1. Only negative ones take it further."""
    return choose((share > 1) & (share < 1 + 1e-12), 1.0, share)


def _roc_area(fields: Any, max_fpr: float | None = None, name: str = "ROC AUC score") -> Value:
    pairs = fields[PAIRS]
    if anywhere(fields[TURNS_BACK]):
        raise ValueError(
            "The false-positive rate is neither increasing nor decreasing, because of negative "
            "values in sample_weight."
        )
    if type(pairs) is float and pairs > 0 and max_fpr is None:
        area = fields[WINS] / pairs
        return area if area <= 1 else _without_excess(area)
    undefined = pairs <= 0
    warn(
        f"Only one class is present in y_true. {name} is not defined in that case.", where=undefined
    )
    if max_fpr is None:
        return choose(undefined, math.nan, _without_excess(ratio(fields[WINS], pairs)))
    # McClish's rescaling, under which chance is 0.5 and a perfect ranking is 1.
    chance = max_fpr * max_fpr / 2
    area = 0.5 + 0.5 * (fields[PARTIAL] - chance) / (max_fpr - chance)
    return choose(undefined, math.nan, _without_excess(area))


def _average_precision(fields: Any) -> Value:
    warn(
        "No positive class found in y_true, recall is set to one for all thresholds.",
        UserWarning,
        fields[POSITIVE] == 0,
    )
    precision = ratio(fields[PRECISION], fields[POSITIVE], 0.0)
    return choose(precision > 1, 1.0, choose(precision < 0, 0.0, precision))


def _per_slot(values: Array, weights: Array, slots: Slots) -> Value:
    """The weighted mean of the values in each slot."""
    if slots is None:
        return weighted_mean(values, weights)
    sums = [
        np.bincount(slots[0], part, slots[1])
        for part in (np.where(weights != 0, values, 0) * weights, weights)
    ]
    return ratio(*sums)


def _binary_fields(truth: Any, scores: Any, weights: Any, slots: Slots, ranking: Ranking) -> Any:
    areas = binary_areas(truth, scores, weights, slots, ranking)
    if areas is None:
        raise unsupported(truth, "y_true")
    return areas.fields


def _over_labels(
    rows: Rows,
    column: Callable[[int], Any],
    average: str | None,
    ranking: Ranking,
    formula: Callable[[Any], Value],
) -> Any:
    """Averages a binary metric over the columns of scores. `column` gives each one's truth."""
    scores, weights, slots = rows.other, rows.weights, rows.slots
    count, width = scores.shape
    ranking = ranking._replace(pos_label=1)
    if average in ("micro", "samples"):
        truth = np.stack([column(i) for i in range(width)], axis=1).reshape(-1)
        scores = np.asarray(scores).reshape(-1)
        if average == "samples":
            each = _binary_fields(
                truth,
                scores,
                None,
                (np.arange(count, dtype=np.int32).repeat(width), count),
                ranking,
            )
            return plain(
                _per_slot(
                    formula(each), np.ones(count) if weights is None else np.asarray(weights), slots
                )
            )
        weights = None if weights is None else np.repeat(weights, width)
        return plain(
            formula(
                _binary_fields(
                    truth,
                    scores,
                    weights,
                    slots and (np.repeat(slots[0], width), slots[1]),
                    ranking,
                )
            )
        )
    fields = np.array(
        [_binary_fields(column(i), scores[:, i], weights, slots, ranking) for i in range(width)]
    ).swapaxes(0, 1)
    if average == "weighted" and slots is None and not fields[POSITIVE].any():
        return 0.0
    values = formula(fields)
    if average is None:
        return values
    return plain(
        values.mean(axis=0) if average == "macro" else weighted_mean(values, fields[POSITIVE])
    )


def _indicator_columns(rows: Rows) -> Callable[[int], Any]:
    truth, scores = rows.truth, rows.other
    if type(truth) is not Ragged and (truth.ndim != 2 or truth.dtype not in NUMERIC_DTYPES):
        raise unsupported(truth, "y_true")
    if truth.shape != scores.shape:
        raise ValueError(
            f"y_true and y_score have different shape: {truth.shape} and {scores.shape}."
        )
    check_values(scores, "y_score")
    if type(truth) is not Ragged:
        cells = np.asarray(truth)
        is_set = cells == 1
        if not ((is_set | (cells == 0)).all() or (is_set | (cells == -1)).all()):
            raise unsupported(truth, "y_true")
        return lambda i: is_set[:, i]
    # One dense column at a time.
    order = np.argsort(truth.items, kind="stable")
    by_label = np.repeat(np.arange(len(truth)), np.diff(truth.bounds))[order]
    bounds = np.searchsorted(truth.items[order], np.arange(truth.shape[1] + 1))
    return lambda i: np.bincount(by_label[bounds[i] : bounds[i + 1]], minlength=len(truth)) > 0


def _class_places(rows: Rows, classes: list[Any]) -> Array:
    return np.asarray(positions(rows.truth, classes, "y_true")).astype(
        np.min_scalar_type(len(classes))
    )


def _multiclass_roc(rows: Rows, average: str | None, multi_class: str, labels: Any) -> Any:
    truth, scores = rows.truth, rows.other
    seen = distinct(truth, "y_true")
    if len(seen) <= 2 and scores.shape[1:] == (2,):
        raise not_a_vector("y_score", scores.shape)
    if multi_class == "raise":
        raise ValueError("multi_class must be in ('ovo', 'ovr') for more than two classes")
    if scores.ndim != 2:
        raise ValueError(needs_class_columns(scores.shape))
    if distance_from_one(scores) > (tolerance := max(1.001e-5, clipping(scores))):
        misses = abs(np.asarray(scores).sum(axis=1, dtype=np.float64) - 1)
        raise InputError(
            "Target scores need to be probabilities for multiclass roc_auc, i.e. they should sum "
            "up to 1.0 over classes",
            "y_score",
            int(np.argmax(misses > tolerance)),
        )
    allowed = ("micro",) * (multi_class == "ovr") + ("macro", "weighted", None)
    if average not in allowed:
        raise ValueError(f"average must be one of {allowed} for multiclass problems")
    if average is None and multi_class == "ovo":
        raise NotImplementedError("average=None is not implemented for multi_class='ovo'.")
    classes = seen if labels is None else list(ordered_labels(labels) or ())
    if len(classes) != scores.shape[1]:
        if labels is None:
            raise ValueError(
                "Number of classes in y_true not equal to the number of columns in 'y_score': "
                f"{len(classes)} and {scores.shape[1]}"
            )
        raise ValueError(
            f"Number of given labels, {len(classes)}, not equal to the number of columns in "
            f"'y_score', {scores.shape[1]}"
        )
    check_declared(truth, seen, classes)
    places = _class_places(rows, classes)
    if multi_class == "ovr":
        return _over_labels(rows, lambda i: places == i, average, _WHOLE_AREA, _roc_area)
    if rows.weights is not None:
        raise ValueError(NO_OVO_WEIGHTS)
    return _one_vs_one(rows, places, len(classes), average == "weighted")


def _one_vs_one(rows: Rows, places: Array, width: int, weighted: bool) -> Any:
    """Hand and Till's mean over pairs of classes, from one ranking per class."""
    everyone = list(range(width))
    sizes = label_totals(places, None, rows.slots).over(everyone).table[0]
    total = weight = 0.0 * sizes[0]
    for own in everyone:
        # A row of another class is placed against the rows of this one.
        placed = _core.placements(((places, (own, None)), rows.other[:, own], None, rows.slots))
        wins = label_totals(places, placed, rows.slots).over(everyone).table[0]
        pairs = 2 * sizes[own] * sizes
        pairs[own] = 0
        weights = (pairs > 0) * (sizes[own] + sizes if weighted else 1.0)
        total, weight = (
            total + (ratio(wins, pairs, 0.0) * weights).sum(axis=0),
            weight + weights.sum(axis=0),
        )
    warn(
        "Only one class is present in y_true. ROC AUC score is not defined in that case.",
        where=weight == 0,
    )
    return plain(ratio(total, weight))


@catalogued("scores", "higher")
def roc_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: str | None = "macro",
    sample_weight: ArrayLike = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: ArrayLike = None,
) -> Any:
    """The area under the ROC curve: the chance that a positive row outscores a negative one.

    It is NaN, with a warning, if only one class is present. `max_fpr` stops at that
    false-positive rate and rescales the area so that chance is 0.5. For more than two classes,
    give probabilities for each class in sorted order, and `multi_class` "ovr" (each class against
    the rest) or "ovo" (each pair). `average` combines classes, or the columns of multilabel input.

    >>> roc_auc_score([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])
    0.75
    """
    if not (
        type(average) is str
        and average == "macro"
        and type(multi_class) is str
        and multi_class == "raise"
    ):
        check_choice("average", average, _AVERAGES)
        check_choice("multi_class", multi_class, ("raise", "ovr", "ovo"))
        if multi_class == "ovo" and sample_weight is not None:
            y_true, y_score = targets(y_true, "y_true"), numbers(y_score, "y_score")
            if y_true.ndim < y_score.ndim:
                raise ValueError(NO_OVO_WEIGHTS)
    ranking = _WHOLE_AREA
    if max_fpr is not None:
        max_fpr = None if check_real("max_fpr", max_fpr, 0, 1, "(]") == 1 else float(max_fpr)
        ranking = Ranking((False, False, max_fpr))
    ranked = summarise(read_ranked, ranking, y_true, y_score, sample_weight)
    if isinstance(ranked, Areas):
        return _roc_area(ranked.fields, max_fpr)
    if ranked.truth.ndim != 1:
        return _over_labels(
            ranked,
            _indicator_columns(ranked),
            average,
            ranking,
            lambda fields: _roc_area(fields, max_fpr),
        )
    if max_fpr is not None:
        raise ValueError(
            "Partial AUC computation not available in multiclass setting, 'max_fpr' must be set "
            f"to `None`, received `max_fpr={max_fpr}` instead"
        )
    return _multiclass_roc(ranked, average, multi_class, labels)


@catalogued("scores", "higher")
def average_precision_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: str | None = "macro",
    pos_label: Any = 1,
    sample_weight: ArrayLike = None,
) -> Any:
    """The mean, over positive rows, of the precision at that row's score, without interpolation.

    For several classes or labels, give one column of scores for each; `average` combines them.

    >>> average_precision_score([0, 1, 0], [0.9, 0.6, 0.1])
    0.5
    """
    check_choice("average", average, _AVERAGES)
    check_label("pos_label", pos_label, optional=False)
    ranking = Ranking((True, False, None), pos_label)
    ranked = summarise(read_ranked, ranking, y_true, y_score, sample_weight)
    if isinstance(ranked, Areas):
        return _average_precision(ranked.fields)
    classes = distinct(ranked.truth, "y_true") if ranked.truth.ndim == 1 else None
    if classes is not None and len(classes) <= 2:
        raise not_a_vector("y_score", ranked.other.shape)
    if pos_label != 1:
        if (kind := target_type(ranked.truth, "y_true")).endswith("multioutput"):
            raise unsupported(ranked.truth, "y_true")
        raise ValueError(
            f"Parameter pos_label is fixed to 1 for {kind} y_true. Do not set pos_label or set "
            "pos_label to 1."
        )
    if classes is None:
        return _over_labels(
            ranked, _indicator_columns(ranked), average, ranking, _average_precision
        )
    if ranked.other.shape[1:] != (len(classes),):
        raise ValueError(needs_class_columns(ranked.other.shape))
    check_values(ranked.other, "y_score")
    places = _class_places(ranked, classes)
    return _over_labels(ranked, lambda i: places == i, average, ranking, _average_precision)


def _binary(y_true: Any, y_score: Any, sample_weight: Any, pos_label: Any, ks: bool) -> Any:
    check_label("pos_label", pos_label)
    ranking = Ranking((False, ks, None), GREATER if pos_label is None else pos_label)
    ranked = summarise(read_ranked, ranking, y_true, y_score, sample_weight)
    if isinstance(ranked, Areas):
        return ranked.fields
    raise (
        unsupported(ranked.truth, "y_true")
        if ranked.other.ndim == 1
        else not_a_vector("y_score", ranked.other.shape)
    )


@catalogued("scores", "higher")
def gini_score(
    y_true: ArrayLike, y_score: ArrayLike, *, pos_label: Any = None, sample_weight: ArrayLike = None
) -> float:
    """2 AUC - 1 for a binary problem: 0 for chance and 1 for a perfect ranking.

    >>> gini_score([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])
    0.5
    """
    return (
        2 * _roc_area(_binary(y_true, y_score, sample_weight, pos_label, False), name="Gini score")
        - 1
    )


@catalogued("scores", "higher")
def ks_score(
    y_true: ArrayLike, y_score: ArrayLike, *, pos_label: Any = None, sample_weight: ArrayLike = None
) -> float:
    """The Kolmogorov-Smirnov distance of the two classes' scores: the largest |tpr - fpr|.

    >>> ks_score([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])
    0.5
    """
    fields = _binary(y_true, y_score, sample_weight, pos_label, True)
    return _without_excess(fields[KS]) + 0 * _roc_area(fields, name="KS score")


@catalogued("scores", "higher")
def group_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    groups: ArrayLike,
    *,
    average: str = "rows",
    sample_weight: ArrayLike = None,
    return_share: bool = False,
) -> Any:
    """The mean of the ROC AUC within each group, such as each user's impressions.

    Groups count by their "rows" or their "positives", or are "uniform". Those with one class are
    left out. With `return_share`, the result is a pair: the mean, and the share of all rows,
    positives or groups that it rests on.

    >>> users = ["a", "a", "b", "b", "c"]
    >>> group_auc_score([0, 1, 1, 0, 1], [1, 2, 1, 2, 9], users, return_share=True)
    (0.5, 0.8)
    """
    check_choice("average", average, ("rows", "uniform", "positives"))
    check_flag("return_share", return_share)
    areas, slots = summarise(read_groups, None, y_true, (y_score, groups), sample_weight)
    fields = areas.fields
    used = fields[PAIRS] > 0
    sizes = fields[POSITIVE] + fields[NEGATIVE] * (average != "positives")
    sizes = 1.0 * (sizes != 0) if average == "uniform" else sizes
    each = _roc_area([*fields[:PAIRS], np.where(used, fields[PAIRS], 1.0), *fields[PAIRS + 1 :]])
    score = plain(_per_slot(each, sizes * used, slots))
    warn("No group has both classes. Group AUC is not defined in that case.", where=np.isnan(score))
    return (score, plain(_per_slot(used, sizes, slots))) if return_share else score
