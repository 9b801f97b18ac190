"""How sure a metric is, and whether one model beats another."""

import dataclasses
import math
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from .._errors import InputError, warn
from .._inputs.numbers import LEAST_WEIGHT, weightless
from .._metrics import gini_score, roc_auc_score
from .._metrics.registry import Metric
from .._metrics.registry import metric as make_metric
from .._options import check_choice, check_integer, check_real
from .._statistics.ranked import Areas
from .._types import Array, ArrayLike
from . import bootstrap, delong
from .sample import MAX_RESAMPLES, Resampling, Sample

_NORMAL = NormalDist()
# The lowest value of the metrics that are a straight function of the AUC.
_DELONG_FLOORS = {roc_auc_score: 0.0, gini_score: -1.0}


@dataclasses.dataclass(frozen=True)
class Interval:
    """A metric and its confidence interval.

    `n_undefined` counts the bootstrap replicates, of `n_resamples`, in which the metric had no
    value. They are left out.
    """

    value: float
    low: float
    high: float
    standard_error: float
    confidence: float
    method: str
    n_resamples: int
    n_undefined: int


@dataclasses.dataclass(frozen=True)
class Comparison:
    """Model a less model b, its confidence interval, and the two-sided p-value against zero."""

    difference: float
    low: float
    high: float
    p_value: float
    standard_error: float
    value_a: float
    value_b: float
    confidence: float
    method: str
    n_resamples: int
    n_undefined: int


class Settings(NamedTuple):
    method: str
    confidence: float
    n_resamples: int
    seed: int

    def checked(self) -> "Settings":
        check_choice("method", self.method, ("auto", "delong", "bootstrap"))
        return self._replace(
            confidence=check_real("confidence", self.confidence, 0, 1, "()"),
            n_resamples=check_integer("n_resamples", self.n_resamples, 2, MAX_RESAMPLES),
            seed=check_integer("seed", self.seed, 0, 2**64 - 1),
        )


def _t_from_z(z: float, freedom: int) -> float:
    """Wallace's approximation of Student's t with the same tail as z, and below its inverse."""
    z *= (8 * freedom + 3) / (8 * freedom + 1)
    return math.sqrt(freedom * math.expm1(min(z * z / freedom, 700)))


def _z_from_t(t: float, freedom: int) -> float:
    return (8 * freedom + 1) / (8 * freedom + 3) * math.sqrt(freedom * math.log1p(t * t / freedom))


def _from_replicates(
    values: Array, units: int, freedom: int, confidence: float
) -> tuple[float, float, float, float]:
    """The ends, the standard error and the p-value.

    Plain percentiles are too close together for few units, so they are moved out as far as
    Student's t is from the normal distribution.
    """
    if len(values) < 2 or freedom < 1:
        return math.nan, math.nan, math.nan, math.nan
    widening = math.sqrt(units / freedom)
    tail = _NORMAL.cdf(-widening * _t_from_z(_NORMAL.inv_cdf(0.5 + confidence / 2), freedom))
    with np.errstate(invalid="ignore"):
        low, high = np.quantile(values, [tail, 1 - tail]).tolist()
        error = float((values - values[0]).std(ddof=1)) * widening
    beyond_zero = (min(np.count_nonzero(values <= 0), np.count_nonzero(values >= 0)) + 1) / (
        len(values) + 1
    )
    z = _z_from_t(-_NORMAL.inv_cdf(min(beyond_zero, 0.5)) / widening, freedom)
    return low, high, error, math.erfc(z / math.sqrt(2))


def _observe(metric: Metric, sample: Sample, names: list[str]) -> tuple[list[Any], list[float]]:
    request, summaries = metric.request(), []
    for name, model in zip(names, sample.models, strict=True):
        try:
            summaries.append(request.read(sample.truth, sample.other(model), sample.weights))
        except InputError as error:
            if error.argument in ("y_true", "Y", "sample_weight", "groups") or len(names) == 1:
                raise
            raise InputError(error.problem, name, error.row, error.column) from None
    if sample.weights is not None and abs(total := summaries[0].weight) < LEAST_WEIGHT:
        raise weightless(sample.weights, total)
    values = [metric.of_summary(summary) for summary in summaries]
    if np.ndim(values[0]):
        raise ValueError(f"{metric.name} is not a single number, so it has no interval.")
    return summaries, values


class _Spread(NamedTuple):
    """What a method adds to the observed values."""

    low: float
    high: float
    standard_error: float
    p_value: float
    method: str
    n_resamples: int = 0
    n_undefined: int = 0


def _by_delong(
    metric: Metric, sample: Sample, observed: Areas, difference: float, confidence: float
) -> _Spread:
    floor, pos_label = _DELONG_FLOORS[metric.function], metric.request().options.pos_label
    error = (1 - floor) * delong.standard_error(sample.truth, sample.models, observed, pos_label)
    warn(
        "An interval for the AUC needs at least two rows of each class.",
        where=math.isnan(error) and not math.isnan(difference),
    )
    reach = _NORMAL.inv_cdf(0.5 + confidence / 2) * error
    least, most = (floor, 1) if len(sample.models) == 1 else (floor - 1, 1 - floor)
    low, high = np.clip([difference - reach, difference + reach], least, most).tolist()
    p_value = math.erfc(abs(difference) / error / math.sqrt(2)) if error else float(not difference)
    return _Spread(low, high, error, p_value, "delong")


def _by_bootstrap(
    metric: Metric, sample: Sample, observed: list[Any], difference: float, settings: Settings
) -> _Spread:
    resampling = Resampling(sample, settings.n_resamples, settings.seed)
    replicates = bootstrap.replicate(metric, observed, resampling)
    values = replicates[0] - replicates[1] if len(replicates) == 2 else replicates[0]
    defined = values[~np.isnan(values)]
    count, undefined = len(values), len(values) - len(defined)
    if math.isnan(difference):
        defined = defined[:0]
    elif resampling.freedom < 1:
        warn("An interval needs at least two rows, or two clusters, in some stratum.")
    elif undefined > count / 4:
        warn(
            f"{metric.name} was undefined in {undefined} of {count} replicates, so its interval "
            "is unreliable."
        )
    found = _from_replicates(defined, resampling.units, resampling.freedom, settings.confidence)
    return _Spread(*found, "bootstrap", count, undefined)


def estimate(metric: Metric, sample: Sample, settings: Settings, names: list[str]) -> Comparison:
    """Of a sample's one model against zero, or of its first model against its second."""
    summaries, values = _observe(metric, sample, names)
    value_a, value_b = float(values[0]), float(values[1]) if len(values) == 2 else 0.0
    difference, confidence = value_a - value_b, settings.confidence
    is_area = metric.function in _DELONG_FLOORS and {*map(type, summaries)} == {Areas}
    fits_delong = is_area and sample.is_plain and metric.options.get("max_fpr") in (None, 1)
    if settings.method == "delong" and not fits_delong:
        raise ValueError(
            'method="delong" is for the whole binary ROC AUC, without sample_weight, clusters or '
            'strata. Use "bootstrap".'
        )
    if fits_delong and settings.method != "bootstrap":
        spread = _by_delong(metric, sample, summaries[0], difference, confidence)
    else:
        spread = _by_bootstrap(metric, sample, summaries, difference, settings)
    warn(
        f"These rows show no variation in {metric.name}, as when every prediction is right, so "
        "its interval has no width and understates the uncertainty.",
        where=len(values) == 1 and spread.low == spread.high,
    )
    return Comparison(
        difference, value_a=value_a, value_b=value_b, confidence=confidence, **spread._asdict()
    )


def check_groups_are_used(metrics: list[Metric], groups: Any) -> None:
    """Elsewhere `groups` means clusters, and ignoring it would give too narrow an interval."""
    if groups is not None and not any(metric.needs_groups for metric in metrics):
        raise ValueError("groups is only for group_auc. To resample whole users, pass clusters.")


def confidence_interval(
    metric: Any,
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    method: str = "auto",
    confidence: float = 0.95,
    n_resamples: int = 2000,
    clusters: ArrayLike = None,
    seed: int = 0,
    stratify: bool | ArrayLike = False,
    sample_weight: ArrayLike = None,
    groups: ArrayLike = None,
    **options: Any,
) -> Interval:
    """A metric with its confidence interval and standard error.

    `metric` is a name, a `metric(...)` or one of our functions, and `y_pred` whatever it takes:
    labels, scores, values or ranked lists. `options` go to the metric.

    `method` is "delong", for an unweighted binary AUC, or "bootstrap"; "auto" prefers DeLong.
    `clusters` gives each row's user, or whatever else shares errors, and resamples those whole.
    `stratify=True` keeps the size of each class, and a column keeps that of each of its values.
    The same `seed` gives the same result on any number of threads.

    >>> result = confidence_interval("roc_auc", [0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6])
    >>> round(result.value, 3), round(result.low, 3), result.high
    (0.889, 0.581, 1.0)
    """
    settings = Settings(method, confidence, n_resamples, seed).checked()
    chosen = make_metric(metric, **options)
    check_groups_are_used([chosen], groups)
    sample = Sample.of(
        chosen, y_true, {"y_pred": y_pred}, sample_weight, groups, clusters, stratify
    )
    found = estimate(chosen, sample, settings, ["y_pred"])
    return Interval(
        found.value_a,
        found.low,
        found.high,
        found.standard_error,
        found.confidence,
        found.method,
        found.n_resamples,
        found.n_undefined,
    )


def compare(
    metric: Any,
    y_true: ArrayLike,
    a: ArrayLike,
    b: ArrayLike,
    *,
    method: str = "auto",
    confidence: float = 0.95,
    n_resamples: int = 2000,
    clusters: ArrayLike = None,
    seed: int = 0,
    stratify: bool | ArrayLike = False,
    sample_weight: ArrayLike = None,
    groups: ArrayLike = None,
    **options: Any,
) -> Comparison:
    """The metric of model `a` less that of model `b` on the same rows, with a paired test.

    The other arguments are those of `confidence_interval`.

    >>> scores = [1, 2, 4, 3, 5, 6]
    >>> result = compare("roc_auc", [0, 0, 0, 1, 1, 1], scores, scores)
    >>> result.difference, result.p_value
    (0.0, 1.0)
    """
    settings = Settings(method, confidence, n_resamples, seed).checked()
    chosen = make_metric(metric, **options)
    check_groups_are_used([chosen], groups)
    sample = Sample.of(chosen, y_true, {"a": a, "b": b}, sample_weight, groups, clusters, stratify)
    return estimate(chosen, sample, settings, ["a", "b"])
