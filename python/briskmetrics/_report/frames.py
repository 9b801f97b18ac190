"""A report's columns as a data frame. `keys` has the `by` columns again, as arrays."""

from typing import Any

import numpy as np

from .._types import Array

Columns = dict[str, list[Any]]


def _typed(columns: Columns) -> Columns:
    """A typed column cannot mix numbers and matrices, so the latter get their own."""
    values = columns["value"]
    if not any(isinstance(value, list) for value in values):
        return columns
    return columns | {
        "value": [None if isinstance(value, list) else value for value in values],
        "matrix": [
            np.atleast_2d(value).astype(float).tolist() if isinstance(value, list) else None
            for value in values
        ],
    }


def to_pandas(columns: Columns, keys: dict[str, Array]) -> Any:
    import pandas

    return pandas.DataFrame(columns)


def to_polars(columns: Columns, keys: dict[str, Array]) -> Any:
    import polars

    return polars.DataFrame(_typed(columns))


def to_arrow(columns: Columns, keys: dict[str, Array]) -> Any:
    import pyarrow

    return pyarrow.table(_typed(columns))
