"""From how much a value varies to the ends of its interval, as suits its scale."""

import math
from typing import NamedTuple

import numpy as np

from .._metrics.scales import Scale
from .._types import Array
from .distributions import sign_test, t_from_z, t_test, wilson
from .estimates import Estimates, Settings

# The worst case gets half of the say at this many degrees of freedom, and soon none above it.
_DOUBT = 2.0


class Spread(NamedTuple):
    """How a value, or a difference of two, varies from sample to sample. All are by slot."""

    method: str
    variance: Array
    # The degrees of freedom of that variance.
    freedom: Array
    bias: Array
    # If each unit were all hits or all misses, the value would vary as a share of so many trials.
    trials: Array
    units: Array
    # From 0 if the units weigh alike, to 1 if a few of them outweigh the rest.
    inequality: Array


def of_value(values: Array, spread: Spread, scale: Scale, settings: Settings) -> Estimates:
    error = np.sqrt(spread.variance)
    reach = t_from_z(settings.z, spread.freedom) * error
    if math.isfinite(scale.high - scale.low):
        low, high = _between_bounds(values, reach, spread, scale, settings.z)
    else:
        low, high = _beside_a_bound(values, reach, scale)
    if scale.is_distance:
        low = np.minimum(low, values - reach) - spread.bias
    else:
        # A bias is itself an estimate, so the interval spans all of it and half of it.
        low = low - np.maximum(spread.bias, spread.bias / 2)
        high = high - np.minimum(spread.bias, spread.bias / 2)
    return Estimates.of(spread.method, low, high, error, math.nan)


def _between_bounds(
    values: Array, reach: Array, spread: Spread, scale: Scale, z: float
) -> tuple[Array, Array]:
    """Wilson's interval, for as many trials as would vary this much.

    A variance that rests on a few mistakes is often far too small, and on none it is zero. It is
    then moved towards the worst case.
    """
    span = scale.high - scale.low
    share = np.clip((values - scale.low) / span, 0, 1)
    per_trial = share * (1 - share)
    is_seen = (per_trial > 0) & (reach > 0)
    seen, widened = np.array([spread.variance, (reach / z) ** 2]) / (span * span * per_trial)
    # The worst case needs no allowance for a variance that was estimated.
    seen = np.where(is_seen, np.minimum(widened, np.maximum(seen, 1 / spread.trials)), 0)
    # The heaviest units may have made no mistake only because they are so few.
    of_weights = spread.inequality**4 / (1 + (per_trial * spread.trials / (2 * _DOUBT)) ** 2)
    doubt = np.maximum(1 / (1 + (spread.freedom / _DOUBT) ** 2), of_weights)
    doubt = np.where(is_seen, doubt, 1)
    low, high = wilson(share, 1 / (seen + doubt * np.maximum(1 / spread.trials - seen, 0)), z)
    return scale.low + span * low, scale.low + span * high


def _beside_a_bound(values: Array, reach: Array, scale: Scale) -> tuple[Array, Array]:
    """Student's interval. A loss is skewed away from its bound, so that side reaches further."""
    above, below = (
        np.where(room > reach, room * np.expm1(reach / room), reach * (math.e - 1))
        if math.isfinite(bound)
        else reach
        for bound, room in ((scale.low, values - scale.low), (scale.high, scale.high - values))
    )
    return values - below, values + above


def of_proportion(values: Array, trials: Array, settings: Settings) -> Estimates:
    error = np.sqrt(values * (1 - values) / trials)
    return Estimates.of("wilson", *wilson(values, trials, settings.z), error, math.nan)


def of_difference(values: Array, spread: Spread, scale: Scale, settings: Settings) -> Estimates:
    """Student's interval and test."""
    error = assumed = np.sqrt(spread.variance)
    if math.isfinite(span := scale.high - scale.low):
        # Where every unit shows the same gap, the next two might not.
        assumed = np.where((error == 0) & (values != 0), math.sqrt(2) * span / spread.trials, error)
    least, most = values - np.maximum(spread.bias, 0), values - np.minimum(spread.bias, 0)
    gap = np.maximum(np.maximum(least, -most), 0)
    p_values = t_test(np.where(gap == 0, 0, gap / assumed), spread.freedom)
    # No test can say more than that all units favour one model.
    p_values = np.maximum(p_values, 2.0 ** (1 - spread.units))
    reach = t_from_z(settings.z, spread.freedom) * assumed
    return _tested(spread.method, least - reach, most + reach, error, p_values, settings)


def of_paired_proportions(
    lead: Array, disagreements: Array, trials: Array, settings: Settings
) -> Estimates:
    """McNemar's exact test, and Bonett and Price's interval. `lead` counts rows too."""
    counts = np.nan_to_num([(disagreements - abs(lead)) / 2, disagreements]).astype(np.int64)
    p_values = np.array(list(map(sign_test, *counts.tolist(), strict=True)))
    error = np.sqrt((disagreements - lead * lead / trials).clip(0)) / trials
    centre, padded = lead / (trials + 2), trials + 2
    reach = settings.z * np.sqrt(((disagreements + 2) / padded - centre * centre) / padded)
    return _tested("mcnemar", centre - reach, centre + reach, error, p_values, settings)


def _tested(
    method: str, low: Array, high: Array, error: Array, p_values: Array, settings: Settings
) -> Estimates:
    """The interval holds zero wherever the test does not reject it."""
    is_open = p_values >= 1 - settings.confidence
    low, high = np.where(is_open, np.minimum(low, 0), low), np.where(is_open, high.clip(0), high)
    return Estimates.of(method, low, high, error, p_values)
