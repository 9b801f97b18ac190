"""SciPy's sparse arrays and matrices, which hold multilabel indicators or counts of items."""

from scipy.sparse import sparray, spmatrix

from ..forms import Ragged
from ..numbers import numbers


def read(matrix: sparray | spmatrix, name: str) -> Ragged:
    if matrix.ndim != 2 or matrix.shape[1] < 2:
        raise TypeError(
            f"Sparse input is only supported when targets are of multilabel type, but {name} has "
            f"shape {matrix.shape}."
        )
    matrix = matrix.tocsr()
    if not (matrix.has_canonical_format and matrix.data.all()):
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    grades = numbers(matrix.data, name) if (matrix.data != 1).any() else None
    return Ragged(matrix.indices, matrix.indptr, matrix.shape[1], grades)


# Once read, a matrix is one of our own forms, whose rows need no adapter.
backing = read
