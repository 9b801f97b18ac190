"""The state of a whole frame, brought to the driver with any rows that it keeps."""

from collections.abc import Iterator
from functools import partial

from .._engine.plan import Plan
from .._engine.selection import Selection
from .._engine.state import State
from .._io.batch import SourceBatch
from .._io.options import ReadOptions
from .engine import Engine, reduced, sending
from .job import Job, Limits

# A state, if there are any rows, and how many were dropped.
type Found = tuple[State | None, int]


def gathered[Frame](
    engine: Engine[Frame], selection: Selection, plan: Plan, options: ReadOptions
) -> Found:
    options.refuse_unused(has_text=False, has_untyped_cells=False)
    messages = engine.read(sending(partial(_states, Job(selection, plan, options, Limits()))))
    return reduced(engine, messages, partial(_merged, plan)) or (None, 0)


def _states(
    job: Job, partition: int, batches: Iterator[SourceBatch]
) -> Iterator[tuple[int, Found]]:
    return ((0, found) for found in job.chunks(partition, batches))


def _merged(plan: Plan, first: Found, second: Found) -> Found:
    a, b = first[0], second[0]
    return a.merge(b, plan) if a and b else a or b, first[1] + second[1]
