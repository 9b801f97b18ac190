"""Names for the types that signatures share."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

if TYPE_CHECKING:
    Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
else:
    Array = np.ndarray

# A list, an array, a pandas, Polars or Arrow column, or anything with `__array__`.
ArrayLike: TypeAlias = Any
# A float in one call, or an array whose last axis runs over slots. Formulas serve both.
Value: TypeAlias = Any
# Each row's slot and the number of slots, or None when all rows are summarised together.
Slots: TypeAlias = tuple[Any, int] | None
# What the caller calls the truth and the prediction.
Names: TypeAlias = tuple[str, str]
