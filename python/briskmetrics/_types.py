"""Names for the types that signatures share."""

from collections.abc import Hashable, Sequence
from typing import Any, Protocol

import numpy as np

type Array = np.ndarray


class SupportsArray(Protocol):
    """NumPy arrays, tensors, and the columns and frames of pandas, Polars and Arrow."""

    def __array__(self) -> object: ...


class SparseMatrix(Protocol):
    """SciPy's sparse arrays and matrices."""

    def tocsr(self) -> object: ...


# Anything with one entry, or one list of entries, for each row.
type Data = Sequence[object] | SupportsArray | SparseMatrix
# A class label or a key: a number, text, bytes, a date, a time, a duration, a UUID and so on.
type Label = Hashable
# A float in one call, or an array whose last axis runs over slots. Formulas serve both.
type Value = Any
# Each row's slot and the number of slots, or None when all rows are summarised together.
type Slots = tuple[Any, int] | None
# What the caller calls the truth and the prediction.
type Names = tuple[str, str]
