"""SciPy's sparse arrays and matrices, which hold multilabel indicators."""

from scipy.sparse import sparray, spmatrix

from ..._errors import InputError
from ..forms import Ragged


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
    indicator = Ragged(matrix.indices, matrix.indptr, matrix.shape[1])
    if (others := matrix.data != 1).any():
        at = int(others.argmax())
        problem = (
            f"Input {name} contains {matrix.data[at]}, where a multilabel indicator holds 0 or 1,"
        )
        raise InputError(problem, name, indicator.row_of(at), int(matrix.indices[at]))
    return indicator


# Once read, a matrix is one of our own forms, whose rows need no adapter.
backing = read
