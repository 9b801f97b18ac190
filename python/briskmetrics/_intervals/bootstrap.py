"""A metric's value in each bootstrap replicate.

Replicates are slots of the metric's own summaries, so its own formula applies. All models see the
same draws, which pairs them.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from .._engine.results import over_slots
from .._errors import TooLargeError, collected_notes
from .._inputs.forms import bounds_of
from .._inputs.keys import group_keys
from .._statistics.protocol import Weighed
from .._types import Array
from .sample import Resampling, Sample


def replicate(sample: Sample, observed: Sequence[Weighed], draws: Resampling) -> list[Array]:
    """Each model's values, given the first one's summaries. Undefined ones are NaN."""
    if sample.replicated.keys() >= sample.models.keys():
        return [sample.replicated[name] for name in sample.models]
    columns = zip(*sample.models.values(), strict=True)
    ways = [
        s.resample(c, o, draws)
        for s, c, o in zip(sample.statistics, columns, observed, strict=True)
    ]
    if len(quick := [way for way in ways if way is not None]) < len(ways):
        values = list(np.array(list(from_rows(sample, draws))).T)
    else:
        blocks = [
            [
                over_slots(sample.formula, own)[0]
                for own in zip(*(way.of(block) for way in quick), strict=True)
            ]
            for block in draws.blocks(sum(way.cells for way in quick))
        ]
        values = [np.concatenate(parts) for parts in zip(*blocks, strict=True)]
    if not any(way.is_joint for way in quick):
        sample.replicated.update(zip(sample.models, values, strict=True))
    return values


def from_rows(sample: Sample, draws: Resampling) -> Iterator[list[float]]:
    """Each replicate's rows are gathered and summarised anew."""
    sample = sample.picked(everyone := np.arange(draws.rows))
    groups = None if sample.first.groups is None else group_keys(sample.first.groups, "groups")
    for index in range(draws.count):
        counts = draws.counts(index)[draws.unit_of_row]
        rows, renamed = everyone.repeat(counts), None
        if groups is not None:
            # A group that is drawn twice is two groups.
            copy = np.arange(len(rows)) - bounds_of(counts)[:-1].repeat(counts)
            renamed = copy * len(groups[1]) + groups[0][rows]
        drawn = sample.picked(rows, renamed)
        yield [_value_or_nan(drawn, model) for model in drawn.models]


def _value_or_nan(sample: Sample, model: str) -> float:
    with collected_notes() as notes:
        try:
            summaries = sample.summaries(model)
            value = sample.formula.finish(*summaries) if summaries[0].weight else math.nan
        except TooLargeError:
            raise
        except ValueError:
            # The whole sample was accepted, so this replicate lacks a class that is needed.
            return math.nan
    return math.nan if any(note.undefined for note in notes) else value
