"""Errors and scores of real-valued predictions.

With several outputs, `multioutput` is "uniform_average", "raw_values" for one result per column,
or a weight for each column.
"""

import functools
import math
from collections.abc import Callable
from functools import partial

import numpy as np

from .._errors import warn
from .._inputs.numbers import check_values, vector
from .._options import bad_option, check_choice, check_flag, check_real
from .._statistics.arithmetic import (
    against,
    anywhere,
    choose,
    needing_two_rows,
    plain,
    ratio,
    root,
    weighted_mean,
)
from .._statistics.median_errors import MedianErrors
from .._statistics.protocol import Columns
from .._statistics.rows import Rows, Shape, Values, quantile
from .._statistics.sums import Sums
from .._statistics.terms import Terms, cached_terms
from .._types import Array, Data, Value
from .formula import Formula, Score, catalogued, remembered
from .scales import (
    AT_MOST_ONE,
    NON_NEGATIVE,
    Scale,
)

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
_SQUARED_LOG = Terms("squared_log", complaint=_LOG_DOMAIN.format)
_ROOT_SQUARED_LOG = Terms("squared_log", complaint=f"Root {_LOG_DOMAIN}".format)
_PERCENTAGE = Terms(
    "percentage", complaint="Input {} contains a zero, of which no percentage exists,".format
)
_ABSOLUTE_PERCENTAGE = Terms("absolute_percentage")
_SQUARED_AND_SPREAD = Terms("squared", "spread truth")
_TWO_SPREADS = Terms("spread residual", "spread truth")


def checked_multioutput(multioutput: str | Data, by_variance: bool = False) -> str | Array:
    if isinstance(multioutput, str):
        if multioutput != "uniform_average":
            check_choice(
                "multioutput", multioutput, _AVERAGES + ("variance_weighted",) * by_variance
            )
        return multioutput
    weights = np.asarray(vector(multioutput, "multioutput"), np.float64)
    check_values(weights, "multioutput")
    return weights


def _check_outputs(multioutput: str | Array, outputs: int) -> None:
    if isinstance(multioutput, str):
        return
    if outputs == 1:
        raise ValueError("Custom weights are useful only in multi-output cases.")
    if len(multioutput) != outputs:
        raise ValueError(
            f"There must be equally many custom weights ({len(multioutput)}) as outputs "
            f"({outputs})."
        )
    if multioutput.sum() == 0:
        raise ValueError("The weights in multioutput sum to zero.")


def over_outputs(
    values: Value, outputs: int, multioutput: str | Array, variances: Value = None
) -> Value:
    """Applies `multioutput` to values that have an axis of outputs if there are several."""
    if not isinstance(multioutput, str):
        _check_outputs(multioutput, outputs)
        return plain(weighted_mean(values, against(multioutput, values)))
    if multioutput == "raw_values":
        return np.array([values]) if outputs == 1 else values
    if outputs == 1 or multioutput == "uniform_average":
        return plain(values if outputs == 1 else values.mean(axis=0))
    weights = np.where(variances.any(axis=0), variances, 1.0)
    with np.errstate(invalid="ignore"):
        return plain((values * weights).sum(axis=0) / weights.sum(axis=0))


class _OfRows(Formula):
    """A formula over kept rows, which `check_outputs` tells in time if it cannot take them."""

    def __init__(
        self, finish: Callable[[Rows], Value], values: Values, check_outputs: Callable[[int], None]
    ) -> None:
        self.finish, self.statistics, self.check_outputs = finish, (values,), check_outputs

    def check(self, *summaries: Shape) -> None:
        self.check_outputs(summaries[0].width)


def mean_error(terms: Terms, multioutput: str | Data, rooted: bool = False) -> Formula:
    is_usual = type(multioutput) is str and multioutput == "uniform_average"
    average = "uniform_average" if is_usual else checked_multioutput(multioutput)

    def finish(sums: Sums) -> Value:
        fields = sums.fields
        if is_usual and len(fields) == 3:
            return root(fields[2] / fields[1]) if rooted else fields[2] / fields[1]
        return over_outputs(root(sums.mean()) if rooted else sums.mean(), sums.outputs, average)

    return Formula(finish, terms)


def mean_of(terms: Terms, rooted: bool = False) -> Callable[[str | Data], Formula]:
    """What builds the mean of these terms, given `multioutput`."""
    return remembered(lambda multioutput: mean_error(terms, multioutput, rooted))


_mae, _mse, _rmse = mean_of(_ABSOLUTE), mean_of(_SQUARED), mean_of(_SQUARED, rooted=True)
_msle, _rmsle = mean_of(_SQUARED_LOG), mean_of(_ROOT_SQUARED_LOG, rooted=True)
_mape, _mpe = mean_of(_ABSOLUTE_PERCENTAGE), mean_of(_PERCENTAGE)


def check_single_output(function: str, outputs: int) -> None:
    if outputs > 1:
        raise ValueError(f"Multioutput not supported in {function}")


def _of_one_output(function: str, value: Callable[[Sums], Value], terms: Terms) -> Formula:
    def finish(sums: Sums) -> Value:
        check_single_output(function, sums.outputs)
        return value(sums)

    return Formula(finish, terms)


@catalogued("values", "lower", _mae, NON_NEGATIVE)
def mean_absolute_error(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    multioutput: str | Data = "uniform_average",
) -> Score:
    """The mean of |true - pred|, in the units of the target.

    Args:
        y_true: The true values, or a matrix with a column for each output.
        y_pred: The predicted values, in the same shape.
        sample_weight: A weight for each row.
        multioutput: How outputs combine: "uniform_average", a weight for each, or "raw_values" for
            each one's own result.

    Returns:
        The error, which is 0 at best, or an array with "raw_values".

    Raises:
        ValueError: For a value that is no finite number, different shapes, or a bad option.

    Examples:
        >>> mean_absolute_error([1, 2, 6], [2, 2, 4])
        1.0
    """
    return _mae(multioutput).of(y_true, y_pred, sample_weight)


@catalogued("values", "lower", _mse, NON_NEGATIVE)
def mean_squared_error(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    multioutput: str | Data = "uniform_average",
) -> Score:
    """The mean of (true - pred)², which large errors dominate.

    Args:
        y_true: The true values, or a matrix with a column for each output.
        y_pred: The predicted values, in the same shape.
        sample_weight: A weight for each row.
        multioutput: How outputs combine: "uniform_average", a weight for each, or "raw_values" for
            each one's own result.

    Returns:
        The error, which is 0 at best, or an array with "raw_values".

    Raises:
        ValueError: For a value that is no finite number, different shapes, or a bad option.

    Examples:
        >>> mean_squared_error([1, 2], [2, 4])
        2.5
    """
    return _mse(multioutput).of(y_true, y_pred, sample_weight)


@catalogued("values", "lower", _rmse, NON_NEGATIVE)
def root_mean_squared_error(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    multioutput: str | Data = "uniform_average",
) -> Score:
    """The square root of the mean squared error, taken for each output before any average.

    Args:
        y_true: The true values, or a matrix with a column for each output.
        y_pred: The predicted values, in the same shape.
        sample_weight: A weight for each row.
        multioutput: How outputs combine: "uniform_average", a weight for each, or "raw_values" for
            each one's own result.

    Returns:
        The error, which is 0 at best, or an array with "raw_values".

    Raises:
        ValueError: For a value that is no finite number, different shapes, or a bad option.

    Examples:
        >>> root_mean_squared_error([0, 0], [1, 7])
        5.0
    """
    return _rmse(multioutput).of(y_true, y_pred, sample_weight)


@catalogued("values", "lower", _msle, NON_NEGATIVE)
def mean_squared_log_error(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    multioutput: str | Data = "uniform_average",
) -> Score:
    """The mean of (ln(1 + true) - ln(1 + pred))².

    Args:
        y_true: The true values, or a matrix with a column for each output.
        y_pred: The predicted values, in the same shape.
        sample_weight: A weight for each row.
        multioutput: How outputs combine: "uniform_average", a weight for each, or "raw_values" for
            each one's own result.

    Returns:
        The error, which is 0 at best, or an array with "raw_values".

    Raises:
        ValueError: For a value that is not finite or not above -1, different shapes, or a bad
            option.

    Examples:
        >>> round(mean_squared_log_error([1, 3], [3, 3]), 4)
        0.2402
    """
    return _msle(multioutput).of(y_true, y_pred, sample_weight)


@catalogued("values", "lower", _rmsle, NON_NEGATIVE)
def root_mean_squared_log_error(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    multioutput: str | Data = "uniform_average",
) -> Score:
    """The square root of `mean_squared_log_error`, taken for each output.

    Args:
        y_true: The true values, or a matrix with a column for each output.
        y_pred: The predicted values, in the same shape.
        sample_weight: A weight for each row.
        multioutput: How outputs combine: "uniform_average", a weight for each, or "raw_values" for
            each one's own result.

    Returns:
        The error, which is 0 at best, or an array with "raw_values".

    Raises:
        ValueError: For a value that is not finite or not above -1, different shapes, or a bad
            option.

    Examples:
        >>> round(root_mean_squared_log_error([1], [3]), 4)
        0.6931
    """
    return _rmsle(multioutput).of(y_true, y_pred, sample_weight)


@catalogued("values", "lower", _mape, NON_NEGATIVE)
def mean_absolute_percentage_error(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    multioutput: str | Data = "uniform_average",
) -> Score:
    """The mean of |true - pred| / |true|, as a fraction. A zero truth divides by 2.2e-16.

    Args:
        y_true: The true values, or a matrix with a column for each output.
        y_pred: The predicted values, in the same shape.
        sample_weight: A weight for each row.
        multioutput: How outputs combine: "uniform_average", a weight for each, or "raw_values" for
            each one's own result.

    Returns:
        The error, which is 0 at best, or an array with "raw_values".

    Raises:
        ValueError: For a value that is no finite number, different shapes, or a bad option.

    Examples:
        >>> mean_absolute_percentage_error([4, 8], [5, 6])
        0.25
    """
    return _mape(multioutput).of(y_true, y_pred, sample_weight)


@catalogued("values", "neither", _mpe)
def mean_percentage_error(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    multioutput: str | Data = "uniform_average",
) -> Score:
    """The mean of (true - pred) / true, as a fraction: a measure of bias.

    Args:
        y_true: The true values, or a matrix with a column for each output.
        y_pred: The predicted values, in the same shape.
        sample_weight: A weight for each row.
        multioutput: How outputs combine: "uniform_average", a weight for each, or "raw_values" for
            each one's own result.

    Returns:
        The mean, which is best at 0, or an array with "raw_values".

    Raises:
        ValueError: For a zero in `y_true`, a value that is not finite, different shapes, or a bad
            option.

    Examples:
        >>> mean_percentage_error([4, 8], [5, 4])
        0.125
    """
    return _mpe(multioutput).of(y_true, y_pred, sample_weight)


def _pinball(alpha: float) -> Terms:
    return cached_terms("pinball", parameter=check_real("alpha", alpha, 0, 1))


@remembered
def _mean_pinball(alpha: float, multioutput: str | Data) -> Formula:
    return mean_error(_pinball(alpha), multioutput)


@catalogued("values", "lower", _mean_pinball, NON_NEGATIVE)
def mean_pinball_loss(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    alpha: float = 0.5,
    multioutput: str | Data = "uniform_average",
) -> Score:
    """The loss of a predicted quantile: `alpha` per unit too low, `1 - alpha` per unit too high.

    Args:
        y_true: The true values, or a matrix with a column for each output.
        y_pred: The predicted values, in the same shape.
        sample_weight: A weight for each row.
        alpha: The quantile that is predicted, from 0 to 1.
        multioutput: How outputs combine: "uniform_average", a weight for each, or "raw_values" for
            each one's own result.

    Returns:
        The error, which is 0 at best, or an array with "raw_values".

    Raises:
        ValueError: For a value that is no finite number, different shapes, or a bad option.

    Examples:
        >>> mean_pinball_loss([4, 4], [0, 8], alpha=0.75)
        2.0
    """
    return _mean_pinball(alpha, multioutput).of(y_true, y_pred, sample_weight)


_LARGEST = _of_one_output("max_error", Sums.sum, Terms("max absolute"))


_EXTREME = Scale(
    problem="The largest error has no interval: rows cannot tell of larger ones that they lack."
)


@catalogued("values", "lower", _LARGEST, _EXTREME)
def max_error(y_true: Data, y_pred: Data) -> float:
    """The largest |true - pred|.

    Args:
        y_true: The true values.
        y_pred: The predicted values.

    Returns:
        The error, which is 0 at best.

    Raises:
        ValueError: For a value that is no finite number, or more than one column.

    Examples:
        >>> max_error([1, 2, 6], [2, 2, 3])
        3.0
    """
    return _LARGEST.of(y_true, y_pred, None)


@remembered
def _median_error(multioutput: str | Data) -> Formula:
    average = checked_multioutput(multioutput)

    def finish(rows: Rows) -> Value:
        errors = _ABSOLUTE.per_row(rows.truth, rows.prediction)
        medians = quantile(errors.reshape(rows.truth.shape), 0.5, rows.weights, rows.slots)
        return over_outputs(medians, errors.shape[1], average)

    return _OfRows(finish, MedianErrors(_ABSOLUTE), partial(_check_outputs, average))


@catalogued("values", "lower", _median_error, NON_NEGATIVE)
def median_absolute_error(
    y_true: Data,
    y_pred: Data,
    *,
    multioutput: str | Data = "uniform_average",
    sample_weight: Data | None = None,
) -> Score:
    """The median of |true - pred|, which outliers do not move.

    Args:
        y_true: The true values, or a matrix with a column for each output.
        y_pred: The predicted values, in the same shape.
        multioutput: How outputs combine: "uniform_average", a weight for each, or "raw_values" for
            each one's own result.
        sample_weight: A weight for each row, of 0 or more.

    Returns:
        The error, which is 0 at best, or an array with "raw_values".

    Raises:
        ValueError: For a value that is no finite number, different shapes, or a bad option.

    Examples:
        >>> median_absolute_error([1, 2, 600], [2, 2, 3])
        1.0
    """
    return _median_error(multioutput).of(y_true, y_pred, sample_weight)


def _explained(
    error: Value, baseline: Value, outputs: int, multioutput: str | Array, force_finite: bool
) -> Value:
    """1 - error / baseline. Against a perfect baseline: 1 if also perfect, else 0."""
    scores = 1 - ratio(error, baseline)
    if anywhere(constant := baseline == 0):
        perfect, imperfect = (1.0, 0.0) if force_finite else (math.nan, -math.inf)
        scores = choose(constant, choose(error == 0, perfect, imperfect), scores)
    return over_outputs(scores, outputs, multioutput, baseline)


@remembered
def _r2(multioutput: str | Data | None, force_finite: bool) -> Formula:
    average = checked_multioutput("uniform_average" if multioutput is None else multioutput, True)
    check_flag("force_finite", force_finite)

    def finish(sums: Sums) -> Value:
        score = _explained(sums.sum(), sums.moments(1)[2], sums.outputs, average, force_finite)
        return needing_two_rows(score, sums.rows, "R^2")

    return Formula(finish, _SQUARED_AND_SPREAD)


@catalogued("values", "higher", _r2, AT_MOST_ONE)
def r2_score(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    multioutput: str | Data = "uniform_average",
    force_finite: bool = True,
) -> Score:
    """The share of the squared error of predicting the mean that the predictions avoid.

    Args:
        y_true: The true values, or a matrix with a column for each output.
        y_pred: The predicted values, in the same shape.
        sample_weight: A weight for each row.
        multioutput: How outputs combine: "uniform_average", "variance_weighted" by the variance of
            their truth, a weight for each, or "raw_values" for each one's own result.
        force_finite: For a constant `y_true`, whether a perfect score is 1 and any other 0, rather
            than NaN and -inf.

    Returns:
        The share, which is 1 at best and negative for a worse model, or an array with "raw_values".
        For a single row it is NaN, with a warning.

    Raises:
        ValueError: For a value that is no finite number, different shapes, or a bad option.

    Examples:
        >>> r2_score([1, 2, 3], [1, 2, 4])
        0.5
    """
    return _r2(multioutput, force_finite).of(y_true, y_pred, sample_weight)


@remembered
def _explained_variance(multioutput: str | Data, force_finite: bool) -> Formula:
    average = checked_multioutput(multioutput, True)
    check_flag("force_finite", force_finite)

    def finish(sums: Sums) -> Value:
        error, baseline = sums.moments(0)[2], sums.moments(3)[2]
        return _explained(error, baseline, sums.outputs, average, force_finite)

    return Formula(finish, _TWO_SPREADS)


@catalogued("values", "higher", _explained_variance, AT_MOST_ONE)
def explained_variance_score(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    multioutput: str | Data = "uniform_average",
    force_finite: bool = True,
) -> Score:
    """Like `r2_score`, but a constant offset in the predictions costs nothing.

    Args:
        y_true: The true values, or a matrix with a column for each output.
        y_pred: The predicted values, in the same shape.
        sample_weight: A weight for each row.
        multioutput: How outputs combine: "uniform_average", "variance_weighted" by the variance of
            their truth, a weight for each, or "raw_values" for each one's own result.
        force_finite: For a constant `y_true`, whether a perfect score is 1 and any other 0, rather
            than NaN and -inf.

    Returns:
        1 - var(true - pred) / var(true), which is 1 at best, or an array with "raw_values".

    Raises:
        ValueError: For a value that is no finite number, different shapes, or a bad option.

    Examples:
        >>> explained_variance_score([1, 2, 3], [11, 12, 13])
        1.0
    """
    return _explained_variance(multioutput, force_finite).of(y_true, y_pred, sample_weight)


@remembered
def _d2_pinball(multioutput: str | Data, alpha: float = 0.5) -> Formula:
    terms, average = _pinball(alpha), checked_multioutput(multioutput)

    def finish(rows: Rows) -> Value:
        sums = terms.read(Columns(*rows))
        constant = rows.spread(quantile(rows.truth, alpha, rows.weights, rows.slots))
        baseline = terms.read(Columns(rows.truth, constant, rows.weights, rows.slots))
        score = _explained(sums.sum(), baseline.sum(), sums.outputs, average, True)
        return needing_two_rows(score, sums.rows, "D^2")

    return _OfRows(finish, Values(terms), partial(_check_outputs, average))


@catalogued("values", "higher", _d2_pinball, AT_MOST_ONE)
def d2_pinball_score(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    alpha: float = 0.5,
    multioutput: str | Data = "uniform_average",
) -> Score:
    """The share of the pinball loss of the best constant that the predictions avoid.

    Args:
        y_true: The true values, or a matrix with a column for each output.
        y_pred: The predicted values, in the same shape.
        sample_weight: A weight for each row, of 0 or more.
        alpha: The quantile that is predicted, from 0 to 1.
        multioutput: How outputs combine: "uniform_average", a weight for each, or "raw_values" for
            each one's own result.

    Returns:
        The share, which is 1 at best and negative for a worse model, or an array with "raw_values".
        For a single row it is NaN, with a warning.

    Raises:
        ValueError: For a value that is no finite number, different shapes, or a bad option.

    Examples:
        >>> d2_pinball_score([1, 2, 3], [1, 3, 3])
        0.5
    """
    return _d2_pinball(multioutput, alpha).of(y_true, y_pred, sample_weight)


@catalogued("values", "higher", _d2_pinball, AT_MOST_ONE)
def d2_absolute_error_score(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    multioutput: str | Data = "uniform_average",
) -> Score:
    """The share of the absolute error of predicting the median that the predictions avoid.

    Args:
        y_true: The true values, or a matrix with a column for each output.
        y_pred: The predicted values, in the same shape.
        sample_weight: A weight for each row, of 0 or more.
        multioutput: How outputs combine: "uniform_average", a weight for each, or "raw_values" for
            each one's own result.

    Returns:
        The share, which is 1 at best and negative for a worse model, or an array with "raw_values".
        For a single row it is NaN, with a warning.

    Raises:
        ValueError: For a value that is no finite number, different shapes, or a bad option.

    Examples:
        >>> d2_absolute_error_score([1, 2, 3], [1, 3, 3])
        0.5
    """
    return _d2_pinball(multioutput).of(y_true, y_pred, sample_weight)


@functools.lru_cache(maxsize=64)
def _tweedie_terms(power: float, *more: str) -> Terms:
    domain = (
        "strictly positive y_pred"
        if power < 0
        else "non-negative y and strictly positive y_pred"
        if power < 2
        else "strictly positive y and y_pred"
    )
    complaint = (
        f"Mean Tweedie deviance error with power={power:g} can only be used on {domain}".format
    )
    return Terms("tweedie", *more, parameter=power, complaint=complaint)


def _tweedie(power: float, *more: str) -> Terms:
    if 0 < check_real("power", power, -math.inf, math.inf, "()") < 1:
        raise bad_option("power", "a float in the range (-inf, 0] or [1, inf)", power)
    return _tweedie_terms(float(power), *more)


@remembered
def _deviance(power: float) -> Formula:
    return _of_one_output("mean_tweedie_deviance", Sums.mean, _tweedie(power))


_POISSON, _GAMMA = _deviance(1.0), _deviance(2.0)


@catalogued("values", "lower", _deviance, NON_NEGATIVE)
def mean_tweedie_deviance(
    y_true: Data, y_pred: Data, *, sample_weight: Data | None = None, power: float = 0
) -> float:
    """The mean deviance of a Tweedie model.

    Args:
        y_true: The true values.
        y_pred: The predicted values.
        sample_weight: A weight for each row.
        power: The variance grows as the mean to this power. 0 gives the squared error, 1 Poisson's
            deviance and 2 the gamma deviance. None exists between 0 and 1.

    Returns:
        The mean deviance, which is 0 at best.

    Raises:
        ValueError: For a bad option, several columns, or a value outside the domain. Predictions
            must be positive unless `power` is 0. True values must be 0 or more from power 1, and
            positive from 2.

    Examples:
        >>> round(mean_tweedie_deviance([0, 4], [1, 4], power=1.5), 4)
        2.0
    """
    return _deviance(power).of(y_true, y_pred, sample_weight)


@catalogued("values", "lower", _POISSON, NON_NEGATIVE)
def mean_poisson_deviance(
    y_true: Data, y_pred: Data, *, sample_weight: Data | None = None
) -> float:
    """The mean Poisson deviance, for counts.

    Args:
        y_true: The true values, of 0 or more.
        y_pred: The predicted values, above 0.
        sample_weight: A weight for each row.

    Returns:
        The mean deviance, which is 0 at best.

    Raises:
        ValueError: For a value that is not finite or outside its domain, or more than one column.

    Examples:
        >>> mean_poisson_deviance([0, 4], [1, 4])
        1.0
    """
    return _POISSON.of(y_true, y_pred, sample_weight)


@catalogued("values", "lower", _GAMMA, NON_NEGATIVE)
def mean_gamma_deviance(y_true: Data, y_pred: Data, *, sample_weight: Data | None = None) -> float:
    """The mean gamma deviance, which measures relative error.

    Args:
        y_true: The true values, above 0.
        y_pred: The predicted values, above 0.
        sample_weight: A weight for each row.

    Returns:
        The mean deviance, which is 0 at best.

    Raises:
        ValueError: For a value that is not finite or outside its domain, or more than one column.

    Examples:
        >>> round(mean_gamma_deviance([2], [1]), 4)
        0.6137
    """
    return _GAMMA.of(y_true, y_pred, sample_weight)


@remembered
def _d2_tweedie(power: float) -> Formula:
    terms, check_outputs = (
        _tweedie(power, "spread truth"),
        partial(check_single_output, "d2_tweedie_score"),
    )

    def finish(rows: Rows) -> Value:
        sums = terms.read(Columns(*rows))
        check_outputs(sums.outputs)
        centre, offset, spread = sums.moments(1)
        mean = centre + offset
        valid = (spread != 0) & ((mean > 0) | (power == 0)) & (sums.weight != 0)
        constant = rows.spread(choose(valid, mean, 1.0))
        baseline = _tweedie(power).read(Columns(rows.truth, constant, rows.weights, rows.slots))
        warn(
            "D^2 score is not defined when predicting the mean of y_true has no deviance.",
            where=np.logical_not(valid) & (sums.rows > 1),
        )
        score = 1 - ratio(sums.sum(), choose(valid, baseline.sum(), 0.0))
        return needing_two_rows(plain(score), sums.rows, "D^2")

    return _OfRows(finish, Values(terms, "finite"), check_outputs)


@catalogued("values", "higher", _d2_tweedie, AT_MOST_ONE)
def d2_tweedie_score(
    y_true: Data, y_pred: Data, *, sample_weight: Data | None = None, power: float = 0
) -> float:
    """The share of the Tweedie deviance of predicting the mean that the predictions avoid.

    Args:
        y_true: The true values.
        y_pred: The predicted values.
        sample_weight: A weight for each row.
        power: The variance grows as the mean to this power. 0 gives the squared error, 1 Poisson's
            deviance and 2 the gamma deviance. None exists between 0 and 1.

    Returns:
        The share, which is 1 at best. It is NaN, with a warning, if `y_true` is constant or its
        mean is no valid prediction.

    Raises:
        ValueError: For a bad option, several columns, or a value outside the domain. Predictions
            must be positive unless `power` is 0. True values must be 0 or more from power 1, and
            positive from 2.

    Examples:
        >>> d2_tweedie_score([1, 2, 3], [1, 2, 4])
        0.5
    """
    return _d2_tweedie(power).of(y_true, y_pred, sample_weight)
