"""A metric's value in each bootstrap replicate.

Replicates are slots of the metric's own summary, so its own formula applies. All models see the
same draws, which pairs them.
"""

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from .._engine.results import over_slots
from .._errors import TooLargeError, collected_notes
from .._inputs.forms import Coded, bounds_of
from .._inputs.keys import group_keys, grouped
from .._inputs.labels import targets
from .._inputs.numbers import numbers
from .._inputs.positive import scan_binary
from .._metrics.registry import Metric
from .._statistics.counts import Counting, LabelCounts, read_counts, row_totals
from .._statistics.ranked import Areas, GroupAreas
from .._statistics.requests import Request
from .._statistics.sums import MAX, Sums
from .._types import Array
from .sample import Resampling, Sample

# For some replicates: the weight of each cell, and whether any of its rows was drawn.
CellDraw = Callable[[range], tuple[Array, Array]]


def replicate(metric: Metric, observed: list[Any], resampling: Resampling) -> list[Array]:
    """For each model, given its observed summary, the values. Undefined ones are NaN."""
    first, sample = observed[0], resampling.sample
    if type(first) is LabelCounts and not first.width:
        # Cells are drawn, and they depend on which models there are.
        return _values(metric, _from_cells(metric.request(), observed, resampling))
    keys = [(metric, resampling.seed, resampling.count, id(model)) for model in sample.models]
    if not sample.replicated.keys() >= set(keys):
        sample.replicated.update(zip(keys, _by_units(metric, observed, resampling), strict=True))
    return [sample.replicated[key] for key in keys]


def _by_units(metric: Metric, observed: list[Any], resampling: Resampling) -> list[Array]:
    request, first, models = metric.request(), observed[0], resampling.sample.models
    blocks: Iterable[Any]
    if all(type(summary) is Areas for summary in observed):
        blocks = zip(*(_from_ranking(request, model, resampling) for model in models), strict=True)
    elif isinstance(first, Sums) and first.layout != MAX and not _is_sparse(request, resampling):
        blocks = zip(*(_from_sums(request, model, resampling) for model in models), strict=True)
    elif type(first) is GroupAreas and (nested := _nested_groups(request, first, resampling)):
        blocks = _from_groups(nested, resampling)
    else:
        return list(np.array(list(_from_rows(metric, request, resampling))).T)
    return _values(metric, blocks)


def _values(metric: Metric, blocks: Iterable[Any]) -> list[Array]:
    values = [[over_slots(metric, summary)[0] for summary in block] for block in blocks]
    return [np.concatenate(parts) for parts in zip(*values, strict=True)]


def _from_cells(
    request: Request, observed: list[LabelCounts], resampling: Resampling
) -> Iterator[Any]:
    """Rows with the same labels are one cell, and a replicate is a weight for each cell."""
    sample = resampling.sample
    labels = max(len(counts.labels) for counts in observed)
    if sample.is_plain and len(observed) == 1 and labels <= 256:
        counts = read_counts(sample.truth, sample.models[0], None, None, Counting(pairs=True))
        places = np.nonzero(counts.pairs)
        cells = [Coded(codes, counts.labels) for codes in places]
        draw = _multinomial(counts.pairs[places], places[0], resampling)
    else:
        columns = {str(i): column for i, column in enumerate([sample.truth, *sample.models])}
        cell_of_row, keys = grouped(columns)
        coded_keys = (group_keys(key, "y_true") for key in keys)
        cells = [Coded(codes, names.tolist()) for codes, names in coded_keys]
        if sample.is_plain:
            sizes = row_totals(len(cell_of_row), None, (cell_of_row, len(keys[0])))[1]
            draw = _multinomial(sizes.astype(np.int64), np.asarray(cells[0].codes), resampling)
        else:
            draw = _unit_by_unit(cell_of_row, len(keys[0]), resampling)
    for block in resampling.blocks(len(cells[0]) + 5 * labels + labels**2 * request.options.pairs):
        weights, drawn = draw(block)
        slots, kept = np.nonzero(drawn)
        truth, weights, slotting = cells[0][kept], weights[drawn], (slots, len(block))
        yield [
            request.read(truth, predicted[kept], weights, slotting).over(counts.labels)
            for predicted, counts in zip(cells[1:], observed, strict=True)
        ]


def _multinomial(sizes: Array, classes: Array, resampling: Resampling) -> CellDraw:
    """Draws whole cells at once, at a cost that does not depend on the number of rows."""
    generator = np.random.default_rng(resampling.seed)
    order = np.argsort(classes, kind="stable")
    cuts = np.flatnonzero(np.diff(classes[order])) + 1
    strata = np.split(order, cuts) if resampling.sample.strata else [order]

    def draw(block: range) -> tuple[Array, Array]:
        weights = np.empty((len(block), len(sizes)))
        for stratum in strata:
            rows = sizes[stratum].sum()
            weights[:, stratum] = generator.multinomial(rows, sizes[stratum] / rows, len(block))
        return weights, weights != 0

    return draw


def _unit_by_unit(cell_of_row: Array, count: int, resampling: Resampling) -> CellDraw:
    places = np.stack([resampling.unit_of_row, cell_of_row], axis=1).astype(np.uint32).reshape(-1)
    row_weights = resampling.sample.weights
    # A label occurs in a replicate even if its rows have no weight there.
    may_vanish = row_weights is not None and np.min(row_weights) <= 0

    def draw(block: range) -> tuple[Array, Array]:
        design = resampling.design(block)
        weights = design.cells(places, row_weights, count).reshape(len(block), -1)
        rows = design.cells(places, None, count).reshape(weights.shape) if may_vanish else weights
        return weights, rows != 0

    return draw


def _from_ranking(request: Request, model: Any, resampling: Resampling) -> Iterator[Areas]:
    """The scores are sorted once, and each replicate reweights them."""
    sample, (wanted, pos_label) = resampling.sample, request.options
    scores = numbers(model, "y_score")
    for block in resampling.blocks(8):
        design = resampling.design(block)

        def kernel(codes: Any, classes: Any, design: Any = design) -> Array:
            return design.areas(
                ((codes, classes), scores, sample.weights, None), resampling.unit_of_row, wanted
            )

        table: Any = scan_binary(kernel, targets(sample.truth, "y_true"), pos_label)[0]
        yield Areas(table.reshape(len(block), -1).T)


def _is_sparse(request: Request, resampling: Resampling) -> bool:
    """Whether a table of every bin for every unit would be large, and nearly all zeros."""
    return getattr(request.options, "bins", 0) * resampling.units > 1 << 22


def _from_sums(request: Request, model: Any, resampling: Resampling) -> Iterator[Sums]:
    """Each unit is summarised once, and a replicate adds up the units that it drew."""
    sample = resampling.sample
    units = request.read(
        sample.truth, model, sample.weights, (resampling.unit_of_row, resampling.units)
    )
    tables = (
        [units.fields]
        if getattr(units, "as_negative", None) is None
        else [units.fields, units.as_negative]
    )
    at = units.fields_of("c")
    centres = units.pooled(units.fields)[at, None]
    table = np.concatenate(
        [units.recentred(fields, centres) if len(at) else fields for fields in tables]
    )
    # A maximum is not a sum. Here it only feeds a warning, which the observed value has given.
    table[units.fields_of(MAX)] = 0
    for block in resampling.blocks(len(table)):
        fields = (
            resampling.design(block)
            .sums(table)
            .reshape(len(block), len(tables), -1)
            .transpose(1, 2, 0)
        )
        fields[0, at] = centres
        sums = units.replaced(fields[0])
        if len(tables) == 2:
            sums.as_negative = fields[1]
        yield sums


def _nested_groups(request: Request, observed: GroupAreas, resampling: Resampling) -> list[Any]:
    """Each model's groups with their units as slots, or nothing if a group lies in two units."""
    sample, slots = resampling.sample, (resampling.unit_of_row, resampling.units)
    nested = [
        request.read(sample.truth, sample.other(model), sample.weights, slots)
        for model in sample.models
    ]
    return nested if nested[0].areas.fields.shape == observed.areas.fields.shape else []


def _from_groups(nested: list[Any], resampling: Resampling) -> Iterator[list[GroupAreas]]:
    """Each group's area is found once, and a replicate lists the groups that it drew."""
    unit_of_group = nested[0].slots[0]
    for block in resampling.blocks(len(unit_of_group)):
        counts = np.array([resampling.counts(index)[unit_of_group] for index in block])
        slots, groups = (places.repeat(counts[counts > 0]) for places in np.nonzero(counts))
        yield [
            GroupAreas(Areas(each.areas.fields[:, groups]), (slots, len(block))) for each in nested
        ]


def _from_rows(metric: Metric, request: Request, resampling: Resampling) -> Iterator[list[float]]:
    """For the rest, each replicate's rows are gathered and summarised anew."""
    sample = resampling.sample.picked(np.arange(len(resampling.sample.truth)))
    groups = None if sample.groups is None else group_keys(sample.groups, "groups")
    everyone = np.arange(len(sample.truth))
    for index in range(resampling.count):
        counts = resampling.counts(index)[resampling.unit_of_row]
        rows = everyone.repeat(counts)
        drawn = sample.picked(rows)
        if groups is not None:
            # A group that is drawn twice is two groups.
            copy = np.arange(len(rows)) - bounds_of(counts)[:-1].repeat(counts)
            drawn = dataclasses.replace(drawn, groups=copy * len(groups[1]) + groups[0][rows])
        yield [_value_or_nan(metric, request, drawn, model) for model in drawn.models]


def _value_or_nan(metric: Metric, request: Request, sample: Sample, model: Any) -> float:
    with collected_notes() as notes:
        try:
            summary = request.read(sample.truth, sample.other(model), sample.weights)
            value = metric.of_summary(summary) if summary.weight else np.nan
        except TooLargeError:
            raise
        except ValueError:
            # The whole sample was accepted, so this replicate lacks a class that is needed.
            return np.nan
    return (
        np.nan if any(np.ndim(where) == 0 and "defined" in text for where, text in notes) else value
    )
