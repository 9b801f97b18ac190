"""Errors and scores of real-valued predictions.

With several outputs, `multioutput` is "uniform_average", "raw_values" for one result per column,
or a weight for each column.
"""

import functools
import math
from typing import Any

import numpy as np

from .._errors import warn
from .._inputs.numbers import check_values, vector
from .._options import bad_option, check_choice, check_flag, check_real
from .._statistics.ranked import Domain, quantile, read_values
from .._statistics.requests import summarise
from .._statistics.sums import Sums
from .._statistics.terms import Terms, cached_terms, read_pointwise
from .._types import ArrayLike, Value
from ._arithmetic import (
    against,
    anywhere,
    choose,
    needing_two_rows,
    plain,
    ratio,
    root,
    weighted_mean,
)
from ._traits import catalogued

__all__ = [
    "d2_absolute_error_score", "d2_pinball_score", "d2_tweedie_score", "explained_variance_score",
    "max_error", "mean_absolute_error", "mean_absolute_percentage_error", "mean_gamma_deviance",
    "mean_percentage_error", "mean_pinball_loss", "mean_poisson_deviance", "mean_squared_error",
    "mean_squared_log_error", "mean_tweedie_deviance", "median_absolute_error", "r2_score",
    "root_mean_squared_error", "root_mean_squared_log_error",
]  # fmt: skip

_AVERAGES = ("raw_values", "uniform_average")
_LOG_DOMAIN = (
    "Mean Squared Logarithmic Error cannot be used when targets contain values less than or "
    "equal to -1"
)

_ABSOLUTE = Terms("absolute")
_SQUARED = Terms("squared")
_SQUARED_LOG = Terms("squared_log", rule=_LOG_DOMAIN.format)
_ROOT_SQUARED_LOG = Terms("squared_log", rule=f"Root {_LOG_DOMAIN}".format)
_PERCENTAGE = Terms(
    "percentage", rule="Input {} contains a zero, of which no percentage exists,".format
)
_ABSOLUTE_PERCENTAGE = Terms("absolute_percentage")
_LARGEST = Terms("max absolute")
_SQUARED_AND_SPREAD = Terms("squared", "spread truth")
_TWO_SPREADS = Terms("spread residual", "spread truth")


def _over_outputs(values: Value, outputs: int, multioutput: Any, variances: Value = None) -> Any:
    """Applies `multioutput` to values that have an axis of outputs if there are several."""
    if type(multioutput) is str and multioutput == "uniform_average":
        return plain(values if outputs == 1 else values.mean(axis=0))
    if isinstance(multioutput, str):
        check_choice(
            "multioutput", multioutput, _AVERAGES + ("variance_weighted",) * (variances is not None)
        )
        if multioutput == "raw_values":
            return np.array([values]) if outputs == 1 else values
        if outputs == 1:
            return plain(values)
        weights = (
            np.where(variances.any(axis=0), variances, 1.0)
            if multioutput == "variance_weighted"
            else np.ones_like(values)
        )
        with np.errstate(invalid="ignore"):
            return plain((values * weights).sum(axis=0) / weights.sum(axis=0))
    weights = np.asarray(vector(multioutput, "multioutput"), np.float64)
    check_values(weights, "multioutput")
    if outputs == 1:
        raise ValueError("Custom weights are useful only in multi-output cases.")
    if len(weights) != outputs:
        raise ValueError(
            f"There must be equally many custom weights ({len(weights)}) as outputs ({outputs})."
        )
    if weights.sum() == 0:
        raise ValueError("The weights in multioutput sum to zero.")
    return plain(weighted_mean(values, against(weights, values)))


def _mean_error(
    terms: Terms,
    y_true: Any,
    y_pred: Any,
    sample_weight: Any,
    multioutput: Any,
    rooted: bool = False,
) -> Any:
    sums = summarise(read_pointwise, terms, y_true, y_pred, sample_weight)
    fields = sums.fields
    means = fields[2] / fields[1] if len(fields) == 3 else sums.mean()
    return _over_outputs(root(means) if rooted else means, len(fields) - 2, multioutput)


def _single_output(sums: Sums, function: str) -> Sums:
    if sums.outputs > 1:
        raise ValueError(f"Multioutput not supported in {function}")
    return sums


@catalogued("values", "lower")
def mean_absolute_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> Any:
    """The mean of |true - pred|, in the units of the target.

    >>> mean_absolute_error([1, 2, 6], [2, 2, 4])
    1.0
    """
    return _mean_error(_ABSOLUTE, y_true, y_pred, sample_weight, multioutput)


@catalogued("values", "lower")
def mean_squared_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> Any:
    """The mean of (true - pred)², which large errors dominate.

    >>> mean_squared_error([1, 2], [2, 4])
    2.5
    """
    return _mean_error(_SQUARED, y_true, y_pred, sample_weight, multioutput)


@catalogued("values", "lower")
def root_mean_squared_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> Any:
    """The square root of the mean squared error, taken for each output before any average.

    >>> root_mean_squared_error([0, 0], [1, 7])
    5.0
    """
    return _mean_error(_SQUARED, y_true, y_pred, sample_weight, multioutput, True)


@catalogued("values", "lower")
def mean_squared_log_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> Any:
    """The mean of (ln(1 + true) - ln(1 + pred))². All values must exceed -1.

    >>> round(mean_squared_log_error([1, 3], [3, 3]), 4)
    0.2402
    """
    return _mean_error(_SQUARED_LOG, y_true, y_pred, sample_weight, multioutput)


@catalogued("values", "lower")
def root_mean_squared_log_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> Any:
    """The square root of `mean_squared_log_error`, taken for each output.

    >>> round(root_mean_squared_log_error([1], [3]), 4)
    0.6931
    """
    return _mean_error(_ROOT_SQUARED_LOG, y_true, y_pred, sample_weight, multioutput, True)


@catalogued("values", "lower")
def mean_absolute_percentage_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> Any:
    """The mean of |true - pred| / |true|, as a fraction. A zero truth divides by 2.2e-16.

    >>> mean_absolute_percentage_error([4, 8], [5, 6])
    0.25
    """
    return _mean_error(_ABSOLUTE_PERCENTAGE, y_true, y_pred, sample_weight, multioutput)


@catalogued("values", "neither")
def mean_percentage_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> Any:
    """The mean of (true - pred) / true, as a fraction: a measure of bias, best at zero.

    A zero in `y_true` is an error.

    >>> mean_percentage_error([4, 8], [5, 4])
    0.125
    """
    return _mean_error(_PERCENTAGE, y_true, y_pred, sample_weight, multioutput)


def _pinball(alpha: Any) -> Terms:
    return cached_terms("pinball", parameter=check_real("alpha", alpha, 0, 1))


@catalogued("values", "lower")
def mean_pinball_loss(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    alpha: float = 0.5,
    multioutput: str | ArrayLike = "uniform_average",
) -> Any:
    """The loss of a predicted quantile: `alpha` per unit too low, `1 - alpha` per unit too high.

    >>> mean_pinball_loss([4, 4], [0, 8], alpha=0.75)
    2.0
    """
    return _mean_error(_pinball(alpha), y_true, y_pred, sample_weight, multioutput)


@catalogued("values", "lower")
def max_error(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """The largest |true - pred|.

    >>> max_error([1, 2, 6], [2, 2, 3])
    3.0
    """
    return _single_output(
        summarise(read_pointwise, _LARGEST, y_true, y_pred, None), "max_error"
    ).total()


@catalogued("values", "lower")
def median_absolute_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    multioutput: str | ArrayLike = "uniform_average",
    sample_weight: ArrayLike = None,
) -> Any:
    """The median of |true - pred|, which outliers do not move. Weights cannot be negative.

    >>> median_absolute_error([1, 2, 600], [2, 2, 3])
    1.0
    """
    rows = summarise(read_values, Domain(_ABSOLUTE), y_true, y_pred, sample_weight)
    errors = _ABSOLUTE.per_row(rows.truth, rows.other)
    medians = quantile(errors.reshape(rows.truth.shape), 0.5, rows.weights, rows.slots)
    return _over_outputs(medians, errors.shape[1], multioutput)


def _explained(
    error: Value,
    baseline: Value,
    outputs: int,
    multioutput: Any,
    force_finite: bool,
    by_variance: bool = True,
) -> Any:
    """1 - error / baseline. Against a perfect baseline: 1 if also perfect, else 0."""
    check_flag("force_finite", force_finite)
    scores = 1 - ratio(error, baseline)
    if anywhere(constant := baseline == 0):
        perfect, imperfect = (1.0, 0.0) if force_finite else (math.nan, -math.inf)
        scores = choose(constant, choose(error == 0, perfect, imperfect), scores)
    return _over_outputs(scores, outputs, multioutput, baseline if by_variance else None)


@catalogued("values", "higher")
def r2_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    multioutput: str | ArrayLike = "uniform_average",
    force_finite: bool = True,
) -> Any:
    """The share of the squared error of predicting the mean that the predictions avoid.

    `multioutput` may also be "variance_weighted". For a constant `y_true` the score is 1 if the
    predictions are perfect and else 0, or NaN and -inf without `force_finite`.

    >>> r2_score([1, 2, 3], [1, 2, 4])
    0.5
    """
    sums = summarise(read_pointwise, _SQUARED_AND_SPREAD, y_true, y_pred, sample_weight)
    multioutput = "uniform_average" if multioutput is None else multioutput
    score = _explained(sums.total(), sums.moments(1)[2], sums.outputs, multioutput, force_finite)
    return needing_two_rows(score, sums.rows, "R^2")


@catalogued("values", "higher")
def explained_variance_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    multioutput: str | ArrayLike = "uniform_average",
    force_finite: bool = True,
) -> Any:
    """Like `r2_score`, but a constant offset in the predictions costs nothing.

    >>> explained_variance_score([1, 2, 3], [11, 12, 13])
    1.0
    """
    sums = summarise(read_pointwise, _TWO_SPREADS, y_true, y_pred, sample_weight)
    return _explained(
        sums.moments(0)[2], sums.moments(3)[2], sums.outputs, multioutput, force_finite
    )


@catalogued("values", "higher")
def d2_pinball_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    alpha: float = 0.5,
    multioutput: str | ArrayLike = "uniform_average",
) -> Any:
    """The share of the pinball loss of the best constant that the predictions avoid.

    >>> d2_pinball_score([1, 2, 3], [1, 3, 3])
    0.5
    """
    terms = _pinball(alpha)
    rows = summarise(read_values, Domain(terms), y_true, y_pred, sample_weight)
    sums = read_pointwise(*rows, terms)
    constant = rows.per_row(quantile(rows.truth, alpha, rows.weights, rows.slots))
    baseline = read_pointwise(rows.truth, constant, rows.weights, rows.slots, terms)
    score = _explained(sums.total(), baseline.total(), sums.outputs, multioutput, True, False)
    return needing_two_rows(score, sums.rows, "D^2")


@catalogued("values", "higher")
def d2_absolute_error_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> Any:
    """The share of the absolute error of predicting the median that the predictions avoid.

    >>> d2_absolute_error_score([1, 2, 3], [1, 3, 3])
    0.5
    """
    return d2_pinball_score(y_true, y_pred, sample_weight=sample_weight, multioutput=multioutput)


@functools.lru_cache(maxsize=64)
def _tweedie_terms(power: float, *more: str) -> Terms:
    domain = (
        "strictly positive y_pred"
        if power < 0
        else "non-negative y and strictly positive y_pred"
        if power < 2
        else "strictly positive y and y_pred"
    )
    rule = f"Mean Tweedie deviance error with power={power:g} can only be used on {domain}".format
    return Terms("tweedie", *more, parameter=power, rule=rule)


def _tweedie(power: Any, *more: str) -> Terms:
    if 0 < check_real("power", power, -math.inf, math.inf, "()") < 1:
        raise bad_option("power", "a float in the range (-inf, 0] or [1, inf)", power)
    return _tweedie_terms(float(power), *more)


@catalogued("values", "lower")
def mean_tweedie_deviance(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike = None, power: float = 0
) -> float:
    """The mean deviance of a Tweedie model, whose variance grows as the mean to this `power`.

    Power 0 is the squared error, 1 is Poisson and 2 is gamma; none exists between 0 and 1.

    >>> round(mean_tweedie_deviance([0, 4], [1, 4], power=1.5), 4)
    2.0
    """
    sums = summarise(read_pointwise, _tweedie(power), y_true, y_pred, sample_weight)
    return _single_output(sums, "mean_tweedie_deviance").mean()


@catalogued("values", "lower")
def mean_poisson_deviance(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike = None
) -> float:
    """The mean Poisson deviance, for counts. Predictions must be positive.

    >>> mean_poisson_deviance([0, 4], [1, 4])
    1.0
    """
    return mean_tweedie_deviance(y_true, y_pred, sample_weight=sample_weight, power=1.0)


@catalogued("values", "lower")
def mean_gamma_deviance(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike = None
) -> float:
    """The mean gamma deviance, which measures relative error. All values must be positive.

    >>> round(mean_gamma_deviance([2], [1]), 4)
    0.6137
    """
    return mean_tweedie_deviance(y_true, y_pred, sample_weight=sample_weight, power=2.0)


@catalogued("values", "higher")
def d2_tweedie_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike = None, power: float = 0
) -> float:
    """The share of the Tweedie deviance of predicting the mean that the predictions avoid.

    It is NaN, with a warning, if `y_true` is constant or its mean is no valid prediction.

    >>> d2_tweedie_score([1, 2, 3], [1, 2, 4])
    0.5
    """
    terms = _tweedie(power, "spread truth")
    rows = summarise(read_values, Domain(terms, "finite"), y_true, y_pred, sample_weight)
    sums = _single_output(read_pointwise(*rows, terms), "d2_tweedie_score")
    centre, offset, spread = sums.moments(1)
    mean = centre + offset
    valid = (spread != 0) & ((mean > 0) | (power == 0)) & (sums.weight != 0)
    constant = rows.per_row(choose(valid, mean, 1.0))
    baseline = read_pointwise(rows.truth, constant, rows.weights, rows.slots, _tweedie(power))
    warn(
        "D^2 score is not defined when predicting the mean of y_true has no deviance.",
        where=np.logical_not(valid) & (sums.rows > 1),
    )
    score = 1 - ratio(sums.total(), choose(valid, baseline.total(), 0.0))
    return needing_two_rows(plain(score), sums.rows, "D^2")
