"""Make a raw batch fit for metrics: no nulls, and each column in the form its role asks for."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .batch import Role, Roles, SourceBatch, cell_error
from .columns import operations_for


def prepare(batch: SourceBatch, roles: Roles, drop_nulls: bool) -> SourceBatch:
    masks = {}
    for name, column in batch.columns.items():
        # The kernels find NaN in numbers and labels as they go, which saves a pass here.
        nan = drop_nulls or roles[name] in (Role.KEY, Role.GROUP, Role.ITEMS)
        mask = operations_for(column).missing(column, nan)
        if mask is not None and mask.any():
            masks[name] = mask
    if masks and not drop_nulls:
        name = min(masks, key=lambda name: int(masks[name].argmax()))
        raise cell_error(
            batch.locate(int(masks[name].argmax())),
            name,
            "the value is missing (empty, null or NaN); "
            "drop_nulls=True (--drop-nulls) leaves such rows out",
        )
    if masks:
        batch = _keep(batch, ~np.logical_or.reduce(list(masks.values())))
    columns = {name: _for_role(column, roles[name]) for name, column in batch.columns.items()}
    return replace(batch, columns=columns)


def _keep(batch: SourceBatch, mask: NDArray[Any]) -> SourceBatch:
    rows, locate = int(np.count_nonzero(mask)), batch.locate
    return SourceBatch(
        {name: operations_for(column).keep(column, mask) for name, column in batch.columns.items()},
        rows,
        batch.rows - rows,
        lambda row: locate(int(np.flatnonzero(mask)[row])),
        batch.progress,
    )


def _for_role(column: Any, role: Role) -> Any:
    if role is Role.NUMBER:
        return operations_for(column).as_numbers(column)
    return operations_for(column).as_items(column) if role is Role.ITEMS else column
