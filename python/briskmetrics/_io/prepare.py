"""Make a raw batch fit for metrics: no nulls except among groups, and text split into items."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from .._errors import InputError
from .._inputs.libraries import adapted
from .batch import Role, Roles, SourceBatch, cell_error


def prepare(batch: SourceBatch, roles: Roles, drop_nulls: bool) -> SourceBatch:
    batch = replace(batch, columns={n: adapted(c, n)[1] for n, c in batch.columns.items()})
    required = [name for name in batch.columns if roles[name] is not Role.GROUP]
    batch = _without_nulls(batch, required, roles, drop_nulls)
    items = {name: batch.columns[name] for name in required if roles[name] is Role.ITEMS}
    if not items:
        return batch
    from .._inputs.item_text import split_items

    try:
        lists = split_items(items)
    except InputError as error:
        problem = error.problem.removeprefix(f"Input {error.argument} ").rstrip(",")
        raise cell_error(batch.locate(error.row), error.argument, problem) from None
    return _without_nulls(replace(batch, columns=batch.columns | lists), lists, roles, drop_nulls)


def _without_nulls(
    batch: SourceBatch, names: Iterable[str], roles: Roles, drop_nulls: bool
) -> SourceBatch:
    columns = {name: adapted(column, name) for name, column in batch.columns.items()}
    masks = {}
    for name in names:
        adapter, column = columns[name]
        # The kernels find NaN in numbers and labels as they go, which saves a pass here.
        mask = adapter.missing(column, drop_nulls or roles[name] in (Role.KEY, Role.ITEMS))
        if roles[name] is Role.KEY and mask is not None and (nested := adapter.nested(column)):
            mask = nested.nulls  # A list with a null in it is a key like any other.
        if mask is not None and mask.any():
            masks[name] = mask
    if not masks:
        return batch
    if not drop_nulls:
        name = min(masks, key=lambda name: int(masks[name].argmax()))
        raise cell_error(
            batch.locate(int(masks[name].argmax())),
            name,
            "the value is missing (empty, null or NaN); "
            "drop_nulls=True (--drop-nulls) leaves such rows out",
        )
    kept, locate = ~np.logical_or.reduce(list(masks.values())), batch.locate
    rows = int(np.count_nonzero(kept))
    return replace(
        batch,
        columns={name: adapter.keep(column, kept) for name, (adapter, column) in columns.items()},
        rows=rows,
        dropped=batch.dropped + batch.rows - rows,
        locate=lambda row: locate(int(np.flatnonzero(kept)[row])),
    )
