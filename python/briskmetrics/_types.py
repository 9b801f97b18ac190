"""Names for the types that signatures share."""

from collections.abc import Hashable, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray


class SupportsArray(Protocol):
    """NumPy arrays, tensors, and the columns and frames of pandas, Polars and Arrow."""

    def __array__(self) -> object: ...


class SparseMatrix(Protocol):
    """SciPy's sparse arrays and matrices."""

    def tocsr(self) -> object: ...


# Anything with one entry, or one list of entries, for each row.
Data: TypeAlias = Sequence[object] | SupportsArray | SparseMatrix
# A class label or a key: a number, text, bytes, a date, a time, a duration, a UUID and so on.
Label: TypeAlias = Hashable
# A float in one call, or an array whose last axis runs over slots. Formulas serve both.
Value: TypeAlias = Any
# Each row's slot and the number of slots, or None when all rows are summarised together.
Slots: TypeAlias = tuple[Any, int] | None
# What the caller calls the truth and the prediction.
Names: TypeAlias = tuple[str, str]
