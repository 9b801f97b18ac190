"""A numeric column as groups, cut at its quantiles."""

import dataclasses
from typing import NamedTuple, Self

import numpy as np

from .._errors import public
from .._inputs.forms import Coded
from .._inputs.numbers import check_values, vector
from .._options import bad_option
from .._types import Array, Data

MOST_SLICES = 10_000


@dataclasses.dataclass(frozen=True)
class Quantiles:
    column: str
    count: int

    def __repr__(self) -> str:
        return f"quantiles({self.column!r}, {self.count})"


@public
def quantiles(column: str, count: int = 10) -> Quantiles:
    """For the `by` of `evaluate`: a numeric column, cut into groups of equally many rows.

    Equal values stay together, so ties make groups unequal, or fewer. Finding the cuts takes
    another pass, which holds this column in memory.

    Args:
        column: Its name. It may be a column of scores too.
        count: The number of groups, from 2 to 10,000.

    Returns:
        What `by` takes in place of a column. Each group is named by its number, counted from the
        lowest values up, and by the least and the greatest value in it.

    Raises:
        InvalidParameterError: If `column` is no name, or `count` is no such number.

    Examples:
        >>> logs = {"click": [0, 0, 1, 0, 1, 1], "score": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]}
        >>> halves = quantiles("score", 2)
        >>> report = evaluate(logs, "positive_rate", y_true="click", y_score="score", by=halves)
        >>> list(report["positive_rate"])
        ['1 [0.1, 0.3]', '2 [0.4, 0.6]']
    """
    if not isinstance(column, str):
        raise bad_option("column", "a column name", column)
    if not isinstance(count, int | np.integer) or not 2 <= count <= MOST_SLICES:
        raise bad_option("count", f"a whole number from 2 to {MOST_SLICES:,}", count)
    return Quantiles(column, int(count))


def checked_values(column: Data, name: str) -> Array:
    check_values(values := vector(column, name), name)
    return np.asarray(values)


class Slices(NamedTuple):
    # The greatest value of each slice but the last.
    cuts: Array
    names: list[str]

    @classmethod
    def of(cls, values: Array, count: int) -> Self:
        """From all values, which it sorts in place. Rows fall where `pandas.qcut` puts them."""
        values.sort()
        highs = np.unique(values[np.arange(1, count + 1) * (len(values) - 1) // count])
        lows = values[np.r_[0, np.searchsorted(values, highs[:-1], "right")]]
        ends, width = _spelled(np.column_stack([lows, highs]).reshape(-1)), len(str(len(highs)))
        ranges = enumerate(zip(ends[::2], ends[1::2], strict=True), 1)
        return cls(highs[:-1], [f"{at:0{width}} [{low}, {high}]" for at, (low, high) in ranges])

    def labels(self, column: Data, name: str) -> Coded:
        return Coded(np.searchsorted(self.cuts, checked_values(column, name)), self.names)


def _spelled(ends: Array) -> list[str]:
    """With enough digits to tell the two ends of each slice apart, and all before the point."""
    if ends.dtype.kind != "f":
        return [str(end) for end in ends.tolist()]
    whole_digits = len(f"{abs(ends).max():.0f}")
    for digits in range(max(4, whole_digits * (whole_digits < 16)), 18):
        texts = np.array([f"{end:.{digits}g}" for end in ends.tolist()])
        if ((texts[::2] == texts[1::2]) == (ends[::2] == ends[1::2])).all():
            break
    return texts.tolist()
