"""How sure a metric is, and whether one model beats another."""

import dataclasses
from collections.abc import Mapping

import numpy as np

from .._engine.plan import positive_rule
from .._errors import public, require, warn
from .._inputs.keys import checked_groups
from .._inputs.numbers import sample_weights
from .._metrics.formula import options_of
from .._metrics.metric import MetricLike
from .._metrics.metric import metric as make_metric
from .._options import check_label
from .._types import Data, Label
from .choice import Estimator
from .estimates import Settings
from .sample import Sample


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
        method: The one that was used: "wilson", "jackknife", "bootstrap", "delong" or "none".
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
        method: The one that was used: "mcnemar", "jackknife", "bootstrap", "delong" or "none".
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


def estimate(sample: Sample, settings: Settings) -> Comparison:
    """Of a sample's one model against zero, or of its first model against its second."""
    summaries, values = sample.observed()
    if np.ndim(values[0]) or not sample.formula.has_interval:
        reason = "is not a single number" if np.ndim(values[0]) else "is fitted to these rows"
        if sample.metric.takes == "clusters":
            reason = "is inflated by the copies of a resampled row"
        raise ValueError(f"{sample.metric.name} {reason}, so it has no interval.")
    size = max(getattr(summary, "cells", 1) for summary in summaries)
    [found] = Estimator(settings, size).estimates(sample, [tuple(sample.models)])
    for reason in found.reasons:
        warn(reason)
    is_pair = len(values) == 2
    value_a, value_b = float(values[0]), float(values[1]) if is_pair else 0.0
    columns = found.columns(np.array([value_a - value_b]), sample.scale, is_pair)
    numbers = {"p_value": np.nan} | {name: column.item() for name, column in columns.items()}
    return Comparison(
        value_a - value_b,
        **numbers,
        value_a=value_a,
        value_b=value_b,
        confidence=settings.confidence,
        method="none" if np.isnan(numbers["low"]) else found.methods.item(),
        n_resamples=found.n_resamples,
        n_undefined=found.n_undefined,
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
    chosen = chosen if groups is None else chosen._in_long_format()
    formula, needs = chosen._bound(("y_pred", "y_score"), rule)
    is_used = any(need.positive for need in needs) or any(m._measures_a_class() for m in leaves)
    require(
        pos_label is None or is_used, f"Leave out pos_label: no class is positive in {chosen.name}."
    )
    # Elsewhere `groups` means clusters, and ignoring it would give too narrow an interval.
    if groups is not None and not chosen.needs_groups:
        raise ValueError(
            "groups is only for group_auc and ranking metrics. To resample whole users, pass "
            "clusters."
        )
    weights = None if sample_weight is None else sample_weights(sample_weight)
    rest = weights, None, checked_groups(groups) if chosen.needs_groups else None
    columns = {
        name: [n.columns(y_true, each, *rest) for n in needs] for name, each in models.items()
    }
    return Sample.of(chosen, formula, chosen._scale(rule), needs, columns, clusters, stratify)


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
        method: "auto" chooses one that suits the metric and the rows. Or else "delong", for an
            unweighted binary AUC, or "bootstrap".
        confidence: The level of the interval, between 0 and 1.
        n_resamples: The number of replicates, wherever a bootstrap is used.
        clusters: Each row's user, or whatever else shares errors, to resample those whole.
        seed: Fixes the draws and the buckets. It gives one result on any number of threads.
        stratify: True keeps the size of each class in every replicate, and a column keeps that of
            each of its values.
        sample_weight: A weight for each row, which it keeps when it is drawn.
        groups: For group AUC and ranking metrics in long format: each row's user or query.
        **options: For the metric, such as `threshold=0.5` or `beta=2`.

    Returns:
        The value and its interval. Where no method is valid, the ends are NaN, with a warning.

    Raises:
        ValueError: For a bad value or option, or a metric or method that does not apply.
        TooLargeError: If there are too many rows for that many replicates.

    Examples:
        >>> result = confidence_interval("roc_auc", [0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6])
        >>> round(result.value, 3), result.low < 0.5, result.method
        (0.889, True, 'jackknife')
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
        method: "auto" chooses one that suits the metric and the rows. Or else "delong", for an
            unweighted binary AUC, or "bootstrap".
        confidence: The level of the interval, between 0 and 1.
        n_resamples: The number of replicates, wherever a bootstrap is used.
        clusters: Each row's user, or whatever else shares errors, to resample those whole.
        seed: Fixes the draws and the buckets. It gives one result on any number of threads.
        stratify: True keeps the size of each class in every replicate, and a column keeps that of
            each of its values.
        sample_weight: A weight for each row, which it keeps when it is drawn.
        groups: For group AUC and ranking metrics in long format: each row's user or query.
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
