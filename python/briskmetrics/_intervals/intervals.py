"""How sure a metric is, and whether one model beats another."""

import dataclasses
import math
from collections.abc import Mapping
from statistics import NormalDist
from typing import NamedTuple, cast

import numpy as np

from .._engine.batch import about
from .._engine.plan import positive_rule
from .._errors import InputError, public, require, warn
from .._inputs.keys import checked_groups
from .._inputs.numbers import sample_weights
from .._metrics import gini_score, roc_auc_score
from .._metrics.formula import Function, options_of
from .._metrics.metric import MetricLike
from .._metrics.metric import metric as make_metric
from .._options import check_choice, check_integer, check_label, check_real
from .._statistics.protocol import Weighed
from .._statistics.ranking import Areas, Ranking
from .._types import Array, Data, Label
from . import bootstrap, delong
from .sample import MAX_RESAMPLES, Resampling, Sample

_NORMAL = NormalDist()
# The lowest value of the metrics that are a straight function of the AUC.
_DELONG_FLOORS: dict[Function, float] = {roc_auc_score: 0.0, gini_score: -1.0}


@public
@dataclasses.dataclass(frozen=True)
class Interval:
    """A metric and its confidence interval, as `confidence_interval` returns them.

    Attributes:
        value: The metric on all rows.
        low: The lower end of the interval.
        high: Its upper end.
        standard_error: The standard error of the value.
        confidence: The level of the interval, such as 0.95.
        method: The method that was used.
        n_resamples: The number of bootstrap replicates, or 0 if there were none.
        n_undefined: The replicates that were left out because the metric had no value in them.
    """

    value: float
    low: float
    high: float
    standard_error: float
    confidence: float
    method: str
    n_resamples: int
    n_undefined: int


@public
@dataclasses.dataclass(frozen=True)
class Comparison:
    """Model a less model b on the same rows, as `compare` returns it.

    Attributes:
        difference: `value_a - value_b`.
        low: The lower end of the difference's confidence interval.
        high: Its upper end.
        p_value: The two-sided p-value against a difference of zero.
        standard_error: The standard error of the difference.
        value_a: The metric of model a.
        value_b: The metric of model b.
        confidence: The level of the interval, such as 0.95.
        method: The method that was used.
        n_resamples: The number of bootstrap replicates, or 0 if there were none.
        n_undefined: The replicates that were left out because the metric had no value in them.
    """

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


def _observe(sample: Sample) -> tuple[list[Weighed], list[float]]:
    """The first model's summaries, and each model's value."""
    summaries = []
    for name in sample.models:
        try:
            summaries.append(sample.summaries(name))
        except InputError as error:
            raise (error if len(sample.models) == 1 else about(name, error)) from None
    values = [sample.formula.checked(each, sample.first.weights) for each in summaries]
    if np.ndim(values[0]) or not sample.formula.has_interval:
        reason = "is not a single number" if np.ndim(values[0]) else "is fitted to these rows"
        raise ValueError(f"{sample.metric.name} {reason}, so it has no interval.")
    return summaries[0], values


class _Spread(NamedTuple):
    """What a method adds to the observed values."""

    low: float
    high: float
    standard_error: float
    p_value: float
    method: str
    n_resamples: int = 0
    n_undefined: int = 0


def _by_delong(sample: Sample, observed: Areas, difference: float, confidence: float) -> _Spread:
    floor, ranking = _DELONG_FLOORS[sample.metric.function], cast(Ranking, sample.statistics[0])
    models = [columns[0] for columns in sample.models.values()]
    error = (1 - floor) * delong.standard_error(ranking, models, observed)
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
    sample: Sample, observed: list[Weighed], difference: float, settings: Settings
) -> _Spread:
    resampling = Resampling(sample, settings.n_resamples, settings.seed)
    replicates = bootstrap.replicate(sample, observed, resampling)
    values = replicates[0] - replicates[1] if len(replicates) == 2 else replicates[0]
    defined = values[~np.isnan(values)]
    count, undefined = len(values), len(values) - len(defined)
    if math.isnan(difference):
        defined = defined[:0]
    elif resampling.freedom < 1:
        warn("An interval needs at least two rows, or two clusters, in some stratum.")
    elif undefined > count / 4:
        warn(
            f"{sample.metric.name} was undefined in {undefined} of {count} replicates, so its "
            "interval is unreliable."
        )
    found = _from_replicates(defined, resampling.units, resampling.freedom, settings.confidence)
    return _Spread(*found, "bootstrap", count, undefined)


def estimate(sample: Sample, settings: Settings) -> Comparison:
    """Of a sample's one model against zero, or of its first model against its second."""
    metric, (summaries, values) = sample.metric, _observe(sample)
    value_a, value_b = float(values[0]), float(values[1]) if len(values) == 2 else 0.0
    difference, confidence = value_a - value_b, settings.confidence
    is_area = not metric.traits and metric.function in _DELONG_FLOORS
    is_area = is_area and all(c[0].prediction.ndim == 1 for c in sample.models.values())
    fits_delong = is_area and sample.is_plain and metric.options.get("max_fpr") in (None, 1)
    if settings.method == "delong" and not fits_delong:
        raise ValueError(
            'method="delong" is for the whole binary ROC AUC, without sample_weight, clusters or '
            'strata. Use "bootstrap".'
        )
    if fits_delong and settings.method != "bootstrap":
        spread = _by_delong(sample, cast(Areas, summaries[0]), difference, confidence)
    else:
        spread = _by_bootstrap(sample, summaries, difference, settings)
    warn(
        f"These rows show no variation in {metric.name}, as when every prediction is right, so "
        "its interval has no width and understates the uncertainty.",
        where=len(values) == 1 and spread.low == spread.high,
    )
    return Comparison(
        difference, value_a=value_a, value_b=value_b, confidence=confidence, **spread._asdict()
    )


def _sample(
    what: MetricLike,
    options: dict[str, object],
    y_true: Data,
    models: Mapping[str, Data],
    sample_weight: Data | None,
    groups: Data | None,
    clusters: Data | None,
    stratify: bool | Data,
) -> Sample:
    # A function without such an option is still told which class the scores speak for.
    pos_label: Label | None = options.pop("pos_label", None)
    chosen = make_metric(what, **options)  # type: ignore[arg-type]
    if pos_label is not None and not chosen.traits and "pos_label" in options_of(chosen.function):
        chosen, pos_label = make_metric(what, **options, pos_label=pos_label), None  # type: ignore[arg-type]
    check_label("pos_label", pos_label)
    leaves = chosen._leaves()
    has_rule = pos_label is not None or any(leaf.threshold is not None for leaf in leaves)
    rule = positive_rule(leaves, pos_label, ()) if has_rule else None
    formula, needs = chosen._bound(("y_pred", "y_score"), rule)
    is_used = any(need.positive for need in needs) or any(m._measures_a_class() for m in leaves)
    require(
        pos_label is None or is_used, f"Leave out pos_label: no class is positive in {chosen.name}."
    )
    # Elsewhere `groups` means clusters, and ignoring it would give too narrow an interval.
    if groups is not None and not chosen.needs_groups:
        raise ValueError("groups is only for group_auc. To resample whole users, pass clusters.")
    weights = None if sample_weight is None else sample_weights(sample_weight)
    rest = weights, None, checked_groups(groups) if chosen.needs_groups else None
    columns = {
        name: [n.columns(y_true, each, *rest) for n in needs] for name, each in models.items()
    }
    return Sample.of(chosen, formula, needs, columns, clusters, stratify)


@public
def confidence_interval(
    metric: MetricLike,
    y_true: Data,
    y_pred: Data,
    *,
    method: str = "auto",
    confidence: float = 0.95,
    n_resamples: int = 2000,
    clusters: Data | None = None,
    seed: int = 0,
    stratify: bool | Data = False,
    sample_weight: Data | None = None,
    groups: Data | None = None,
    **options: object,
) -> Interval:
    """A metric with its confidence interval and standard error.

    Args:
        metric: A name, a `metric(...)` or a function, whose value is a single number.
        y_true: The true labels, values or relevant items.
        y_pred: Whatever the metric takes: labels, scores, values or ranked lists.
        method: "delong", for an unweighted binary AUC, or "bootstrap". "auto" prefers DeLong.
        confidence: The level of the interval, between 0 and 1.
        n_resamples: The number of bootstrap replicates.
        clusters: Each row's user, or whatever else shares errors, to resample those whole.
        seed: Fixes the draws. The same seed gives the same result on any number of threads.
        stratify: True keeps the size of each class in every replicate, and a column keeps that of
            each of its values.
        sample_weight: A weight for each row, which it keeps when it is drawn.
        groups: For group AUC only: each row's user.
        **options: For the metric, such as `threshold=0.5` or `beta=2`.

    Returns:
        The value and its interval. Where there are too few rows, the ends are NaN, with a warning.

    Raises:
        ValueError: For a bad value or option, or a metric or method that does not apply.
        TooLargeError: If there are too many rows for that many replicates.

    Examples:
        >>> result = confidence_interval("roc_auc", [0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6])
        >>> round(result.value, 3), round(result.low, 3), result.high
        (0.889, 0.581, 1.0)
    """
    settings = Settings(method, confidence, n_resamples, seed).checked()
    models = {"y_pred": y_pred}
    sample = _sample(metric, options, y_true, models, sample_weight, groups, clusters, stratify)
    found = vars(estimate(sample, settings))
    return Interval(found["value_a"], *(found[f.name] for f in dataclasses.fields(Interval)[1:]))


@public
def compare(
    metric: MetricLike,
    y_true: Data,
    a: Data,
    b: Data,
    *,
    method: str = "auto",
    confidence: float = 0.95,
    n_resamples: int = 2000,
    clusters: Data | None = None,
    seed: int = 0,
    stratify: bool | Data = False,
    sample_weight: Data | None = None,
    groups: Data | None = None,
    **options: object,
) -> Comparison:
    """The metric of model `a` less that of model `b` on the same rows, with a paired test.

    Args:
        metric: A name, a `metric(...)` or a function, whose value is a single number.
        y_true: The true labels, values or relevant items.
        a: Whatever the metric takes, from one model: labels, scores, values or ranked lists.
        b: The same from the other model.
        method: "delong", for an unweighted binary AUC, or "bootstrap". "auto" prefers DeLong.
        confidence: The level of the interval, between 0 and 1.
        n_resamples: The number of bootstrap replicates.
        clusters: Each row's user, or whatever else shares errors, to resample those whole.
        seed: Fixes the draws. The same seed gives the same result on any number of threads.
        stratify: True keeps the size of each class in every replicate, and a column keeps that of
            each of its values.
        sample_weight: A weight for each row, which it keeps when it is drawn.
        groups: For group AUC only: each row's user.
        **options: For the metric, such as `threshold=0.5` or `beta=2`.

    Returns:
        The difference, its interval, and the two-sided p-value against zero.

    Raises:
        ValueError: For a bad value or option, or a metric or method that does not apply.
        TooLargeError: If there are too many rows for that many replicates.

    Examples:
        >>> scores = [1, 2, 4, 3, 5, 6]
        >>> result = compare("roc_auc", [0, 0, 0, 1, 1, 1], scores, scores)
        >>> result.difference, result.p_value
        (0.0, 1.0)
    """
    settings = Settings(method, confidence, n_resamples, seed).checked()
    models = {"a": a, "b": b}
    sample = _sample(metric, options, y_true, models, sample_weight, groups, clusters, stratify)
    return estimate(sample, settings)
