"""A metric's value in each bootstrap replicate.

Replicates are slots of the metric's own summaries, so its own formula applies. All models see the
same draws, which pairs them.
"""

import math
from collections.abc import Iterator, Sequence
from statistics import NormalDist

import numpy as np

from .._engine.results import over_slots
from .._errors import TooLargeError, collected_notes
from .._inputs.forms import bounds_of
from .._inputs.keys import group_keys
from .._statistics.protocol import Weighed
from .._types import Array
from . import ends
from .distributions import t_from_z, t_test
from .estimates import FEW_UNITS, Estimates, Settings, few_of_a_class, no_variation, no_width
from .jackknife import trials_of
from .sample import Resampling, Sample

_NORMAL = NormalDist()


def estimates(sample: Sample, settings: Settings) -> Estimates:
    """Of a sample's one model, or of its first model less its second."""
    (observed, values), name = sample.observed(), sample.metric.name
    draws = Resampling(sample, settings.n_resamples, settings.seed)
    replicates = np.subtract.reduce(replicate(sample, observed, draws))
    defined, value = replicates[~np.isnan(replicates)], float(np.subtract.reduce(values))
    undefined = draws.count - len(defined)
    if math.isnan(value):
        found = Estimates.none(1)
    elif draws.freedom < 1:
        found = Estimates.none(1, FEW_UNITS)
    elif undefined > draws.count / 4 or len(defined) < 2:
        problem = f"{name} was undefined in more than a quarter of the replicates. "
        found = Estimates.none(1, problem + few_of_a_class(name))
    else:
        found = _from_replicates(sample, observed, value, defined, draws, settings)
    found.values, found.n_resamples, found.n_undefined = value, draws.count, undefined
    return found


def _from_replicates(
    sample: Sample,
    observed: Sequence[Weighed],
    value: float,
    replicates: Array,
    draws: Resampling,
    settings: Settings,
) -> Estimates:
    scale, name, is_pair = sample.scale, sample.metric.name, len(sample.models) == 2
    variance = float((replicates - replicates[0]).var(ddof=1)) * draws.units / draws.freedom
    is_bounded = math.isfinite(scale.high - scale.low)
    bases = np.reshape(scale.bases(*observed) / observed[0].weight if scale.bases else 1.0, (-1, 1))
    if sample.is_plain and not scale.is_mean and (np.rint(bases * draws.rows) == 1).any():
        return Estimates.none(1, few_of_a_class(name))
    if settings.method == "auto" and is_bounded:
        # Percentiles know nothing of the mistakes that a sample near a bound happens to lack.
        effective = draws.effective_units(sample.first.weights)
        trials = trials_of(bases * effective, scale.is_mean)
        freedom = np.minimum(trials - 1, draws.freedom).clip(1)
        bias = replicates.mean() - value
        if scale.is_distance:  # The noise in replicates has twice the variance of the sample's.
            bias = (bias if is_pair else max(bias, 0)) / (math.sqrt(2) - 1)
        variances, biases, units, values = np.array([[variance, bias, draws.units, value]]).T
        spread = ends.Spread(
            "bootstrap", variances, freedom, biases, trials, units, 1 - effective / units
        )
        return (ends.of_difference if is_pair else ends.of_value)(values, spread, scale, settings)
    found = _percentiles(replicates, variance, draws, settings)
    if variance or (is_pair and not value):
        return found
    return found.void(True, no_width(name)) if is_bounded else found.note(True, no_variation(name))


def _percentiles(
    values: Array, variance: float, draws: Resampling, settings: Settings
) -> Estimates:
    """Plain percentiles are too close together for few units, so they are moved out as far as
    Student's t is from the normal distribution."""
    widening = math.sqrt(draws.units / draws.freedom)
    tail = _NORMAL.cdf(-widening * t_from_z(settings.z, draws.freedom))
    low, high = np.quantile(values, [tail, 1 - tail])
    beyond_zero = min(np.count_nonzero(values <= 0), np.count_nonzero(values >= 0))
    t = -_NORMAL.inv_cdf(min((beyond_zero + 1) / (len(values) + 1), 0.5)) / widening
    return Estimates.of("bootstrap", low, high, math.sqrt(variance), t_test(t, draws.freedom))


def replicate(sample: Sample, observed: Sequence[Weighed], draws: Resampling) -> list[Array]:
    """Each model's values, given the first one's summaries. Undefined ones are NaN."""
    if sample.replicated.keys() >= sample.models.keys():
        return [sample.replicated[name] for name in sample.models]
    columns = zip(*sample.models.values(), strict=True)
    ways = [
        s.resample(c, o, draws)
        for s, c, o in zip(sample.statistics, columns, observed, strict=True)
    ]
    if len(quick := [way for way in ways if way is not None]) < len(ways):
        values = list(np.array(list(from_rows(sample, draws))).T)
    else:
        blocks = [
            [
                over_slots(sample.formula, own)[0]
                for own in zip(*(way.of(block) for way in quick), strict=True)
            ]
            for block in draws.blocks(sum(way.cells for way in quick))
        ]
        values = [np.concatenate(parts) for parts in zip(*blocks, strict=True)]
    if not any(way.is_joint for way in quick):
        sample.replicated.update(zip(sample.models, values, strict=True))
    return values


def from_rows(sample: Sample, draws: Resampling) -> Iterator[list[float]]:
    """Each replicate's rows are gathered and summarised anew."""
    sample, everyone = sample.contiguous(), np.arange(draws.rows)
    groups = None if sample.first.groups is None else group_keys(sample.first.groups, "groups")
    for index in range(draws.count):
        counts = draws.counts(index)[draws.unit_of_row]
        rows, renamed = everyone.repeat(counts), None
        if groups is not None:
            # A group that is drawn twice is two groups.
            copy = np.arange(len(rows)) - bounds_of(counts)[:-1].repeat(counts)
            renamed = copy * len(groups[1]) + groups[0][rows]
        drawn = sample.picked(rows, renamed)
        yield [_value_or_nan(drawn, model) for model in drawn.models]


def _value_or_nan(sample: Sample, model: str) -> float:
    with collected_notes() as notes:
        try:
            summaries = sample.summaries(model)
            value = sample.formula.finish(*summaries) if summaries[0].weight else math.nan
        except TooLargeError:
            raise
        except ValueError:
            # The whole sample was accepted, so this replicate lacks a class that is needed.
            return math.nan
    return math.nan if any(note.undefined for note in notes) else value
