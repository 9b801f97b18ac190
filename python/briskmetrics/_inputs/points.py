"""A matrix with a row for each point, dense or sparse."""

from typing import Any

import numpy as np

from .._types import Array, Data
from .forms import Numbers, Ragged
from .numbers import matrix_or_vector, vector


class SparseRows:
    """Compressed rows of any numbers. Within a row, `indices` ascend."""

    def __init__(self, matrix: Any, name: str) -> None:
        matrix = matrix.tocsr()
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        self.matrix, self.shape = matrix, matrix.shape
        self.values = np.asarray(vector(matrix.data[: matrix.nnz], name))
        self.indices: Array = matrix.indices[: matrix.nnz]
        self.bounds: Array = matrix.indptr

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def place_of(self, entry: int) -> tuple[int, int]:
        """The row and the column of a stored value."""
        return Ragged(self.indices, self.bounds).row_of(entry), int(self.indices[entry])


def point_matrix(data: Data, name: str) -> Numbers | SparseRows:
    is_sparse = hasattr(type(data), "tocsr")
    matrix = SparseRows(data, name) if is_sparse else matrix_or_vector(data, name)
    if len(matrix.shape) != 2:
        raise ValueError(
            f"Expected 2D array, got 1D array instead: {name} has shape {matrix.shape}. For a "
            f"single feature, pass {name}.reshape(-1, 1)."
        )
    if 0 in matrix.shape:
        raise ValueError(
            f"Found array with 0 {'sample' if not len(matrix) else 'feature'}(s) "
            f"(shape={matrix.shape}) for {name}, while a minimum of 1 is required."
        )
    return matrix
