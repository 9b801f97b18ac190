"""Evaluation on Dask and Spark.

`survey` reads the frame once, and is all that counts and sums need. For the metrics of a ranking,
`ranges` then decides where rows go, `shuffle` sends them there on a second reading, and `sweeps`
finishes them. `run` puts these steps in order. An engine only moves bytes between them.
"""

from collections.abc import Collection
from typing import Any

from .._io.columns import is_instance
from .engine import Engine


def engine_for(source: object, columns: Collection[str]) -> Engine[Any] | None:
    """None for a source that is not distributed. No engine is imported that the user has not."""
    if is_instance(source, "dask.dataframe", "DataFrame"):
        from .on_dask import Dask

        return Dask(source, columns)
    if is_instance(source, "pyspark.sql", "DataFrame"):
        from .on_spark import Spark

        return Spark(source, columns)
    return None
