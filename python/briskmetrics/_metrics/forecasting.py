"""Percentage errors that stay finite where a true value is zero."""

from .._errors import warn
from .._statistics.arithmetic import ratio
from .._statistics.sums import Sums
from .._statistics.terms import Terms
from .._types import Data, Value
from .formula import Formula, Score, catalogued
from .regression import checked_multioutput, mean_of, over_outputs
from .scales import (
    NON_NEGATIVE,
)

__all__ = ["smape", "wape"]

_smape = mean_of(Terms("symmetric_percentage"))
_ERROR_AND_SIZE = Terms("absolute", "absolute_truth")


@catalogued("values", "lower", _smape, NON_NEGATIVE)
def smape(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    multioutput: str | Data = "uniform_average",
) -> Score:
    """Symmetric MAPE: the mean of 2|true - pred| / (|true| + |pred|).

    Args:
        y_true: The true values, with a column for each output if there are several.
        y_pred: The predicted values, in the same shape.
        sample_weight: A weight for each row.
        multioutput: "uniform_average", "raw_values" for each output's error, or a weight for each
            output.

    Returns:
        The error as a fraction, from 0 to 2. A row in which both values are 0 has no error.

    Raises:
        ValueError: For a bad value or option, or shapes that differ.

    Examples:
        >>> smape([0, 1], [0, 3])
        0.5
    """
    return _smape(multioutput).of(y_true, y_pred, sample_weight)


def _wape(multioutput: str | Data) -> Formula:
    average = checked_multioutput(multioutput)

    def finish(sums: Sums) -> Value:
        errors, sizes = sums.sum(0), sums.sum(1)
        warn("WAPE is not defined, because all true values are zero.", where=sizes == 0)
        return over_outputs(ratio(errors, sizes), sums.outputs, average)

    return Formula(finish, _ERROR_AND_SIZE)


@catalogued("values", "lower", _wape, NON_NEGATIVE)
def wape(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    multioutput: str | Data = "uniform_average",
) -> Score:
    """The weighted absolute percentage error: the sum of |true - pred| over that of |true|.

    Args:
        y_true: The true values, with a column for each output if there are several.
        y_pred: The predicted values, in the same shape.
        sample_weight: A weight for each row.
        multioutput: "uniform_average", "raw_values" for each output's error, or a weight for each
            output.

    Returns:
        The error as a fraction. If all true values are 0 it is NaN, with a warning.

    Raises:
        ValueError: For a bad value or option, or shapes that differ.

    Examples:
        >>> wape([0, 8], [1, 7])
        0.25
    """
    return _wape(multioutput).of(y_true, y_pred, sample_weight)
