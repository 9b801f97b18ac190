"""Bootstrap draws for counts of labels. Rows with the same labels are one cell."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from .._inputs.forms import Coded
from .._inputs.keys import grouped
from .._inputs.labels import coded, label_vector
from .._types import Array, Label
from .protocol import Columns, Draws

# For some replicates: the weight of each cell, and whether any of its rows was drawn.
type CellDraw = Callable[[range], tuple[Array, Array]]


class _Pairs(Protocol):
    classes: list[Label]
    pairs: Array | None


def drawn_cells(
    models: Sequence[Columns], labels: int, count_pairs: Callable[[Columns], _Pairs], draws: Draws
) -> tuple[list[Coded], CellDraw]:
    """Each cell's true label and each model's prediction, and how to draw the cells."""
    if draws.is_plain and len(models) == 1 and labels <= 256:
        counts = count_pairs(models[0])
        pairs = np.asarray(counts.pairs)
        places = np.nonzero(pairs)
        cells = [Coded(codes, counts.classes) for codes in places]
        return cells, _multinomial(pairs[places], places[0], draws)
    sides = [models[0].truth, *(model.prediction for model in models)]
    columns = [coded(label_vector(side, "y_true"), "y_true") for side in sides]
    cell_of_row, keys = grouped({str(at): column.codes for at, column in enumerate(columns)})
    cells = [Coded(key, column.names) for key, column in zip(keys, columns, strict=True)]
    if draws.is_plain:
        classes = grouped({"y_true": keys[0]})[0]
        return cells, _multinomial(np.bincount(cell_of_row), classes, draws)
    entries = np.stack([draws.unit_of_row, cell_of_row], axis=1).astype(np.uint32).reshape(-1)
    row_weights, count = models[0].weights, len(keys[0])
    # A label occurs in a replicate even if its rows have no weight there.
    may_vanish = row_weights is not None and np.min(row_weights) <= 0

    def unit_by_unit(block: range) -> tuple[Array, Array]:
        design = draws.design(block)
        weights = design.cells(entries, row_weights, count).reshape(len(block), -1)
        rows = design.cells(entries, None, count).reshape(weights.shape) if may_vanish else weights
        return weights, rows != 0

    return cells, unit_by_unit


def _multinomial(sizes: Array, classes: Array, draws: Draws) -> CellDraw:
    """Draws whole cells at once, at a cost that does not depend on the number of rows."""
    generator = np.random.default_rng(draws.seed)
    order = np.argsort(classes, kind="stable")
    cuts = np.flatnonzero(np.diff(classes[order])) + 1
    strata = np.split(order, cuts) if draws.by_class else [order]

    def draw(block: range) -> tuple[Array, Array]:
        weights = np.empty((len(block), len(sizes)))
        for stratum in strata:
            rows = sizes[stratum].sum()
            weights[:, stratum] = generator.multinomial(rows, sizes[stratum] / rows, len(block))
        return weights, weights != 0

    return draw
