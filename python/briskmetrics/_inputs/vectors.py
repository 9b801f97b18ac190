"""Spark MLlib's vectors, which Parquet holds as structs that are dense or sparse in each row."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._errors import InputError, check_table_size

VECTOR_FIELDS = {"type", "size", "indices", "values"}


def is_vector(value: object) -> bool:
    return isinstance(value, dict) and value.keys() == VECTOR_FIELDS


def dense_rows(rows: list[Any], name: str) -> list[object]:
    """Each vector as all its values. Other rows stay as they are."""

    def dense(row: int, vector: Mapping[str, Any]) -> object:
        if vector["type"] == 1:
            return vector["values"]
        try:
            check_table_size(len(rows), size := int(vector["size"]))
            values = np.zeros(size)
            values[np.asarray(vector["indices"], np.uint32)] = vector["values"]
        except TypeError, IndexError, OverflowError:
            raise InputError(f"Input {name} contains a malformed vector", name, row) from None
        return values

    return [dense(row, value) if is_vector(value) else value for row, value in enumerate(rows)]
