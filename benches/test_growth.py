"""Ten times the job may take about ten times the time and memory, and never a hundred."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import briskmetrics as bm

from . import footprint
from .cases import CASES, ONE_QUERY, Cell, cell, sweep
from .libraries import pl
from .tables import Verdict, duration, figure, times
from .timing import best_time, our_call, timed

ROWS = 100_000
BUDGET_SECONDS = 0.02
# The larger input leaves the cache, which can triple the time of each row.
TIME_GROWTH, MEMORY_GROWTH = 35, 15
# A smaller peak is noise: the allocator and the system hand out memory in large pages.
LEAST_BYTES = 2 << 20

pytestmark = [
    pytest.mark.skipif(not footprint.CAN_MEASURE_MEMORY, reason="reads /proc"),
    pytest.mark.filterwarnings("ignore"),  # many classes in few rows leave some undefined
]


def cost(call):
    """Seconds and extra bytes, once the call is warm."""
    return best_time(call, timed(call)[1], BUDGET_SECONDS), footprint.extra_bytes(call)


def judge(work, small, large):
    """Verdicts on two costs, of which the second is for ten times the size."""
    slower, bigger = large[0] / small[0], large[1] / max(small[1], LEAST_BYTES)
    seconds = [duration(each[0]) for each in (large, small)]
    sizes = [f"{figure(each[1] / 1e6)} MB" for each in (large, small)]
    growths = [("time", seconds, slower, TIME_GROWTH), ("memory", sizes, bigger, MEMORY_GROWTH)]
    return [
        Verdict(f"{work}: {what}", *shown, times(ratio), f"within {limit}×", ratio <= limit)
        for what, shown, ratio, limit in growths
    ]


def misses(work, bind):
    """`bind(scale)` gives the call at one or ten times the size."""
    return [verdict for verdict in judge(work, cost(bind(1)), cost(bind(10))) if not verdict.met]


def scaled(job, axes, scale):
    changes = {axis: scale * getattr(job.spec, axis) for axis in axes}
    return our_call(Cell(job.name, replace(job.spec, **changes)))


def in_rows():
    """Every case and variant of the sweep that runs in this process."""
    for job in sweep([ROWS]):
        if job.name not in ONE_QUERY and job.case.function != "command-line":
            width = job.spec.classes if job.spec.is_matrix else 1
            rows = min(ROWS, job.case.max_rows // 10, 10 * ROWS // width, 1000 * job.spec.batch)
            yield Cell(job.name, replace(job.spec, rows=rows)), ("rows",)


def in_other_axes():
    for name, case in CASES.items():
        if case.base.is_matrix:
            yield cell(name, 2000, classes=50), ("classes",)
    for name in ("f1_score macro", "quadratic_weighted_kappa", "evaluate by group accuracy"):
        yield cell(name, ROWS, classes=100), ("rows", "classes")
    for keys in ("integer", "hashed", "text", "categorical"):
        for name in ("evaluate by group log_loss", "group_auc_score"):
            yield cell(name, ROWS, groups=20_000, keys=keys), ("rows", "groups")
    accuracy = cell("evaluate by group accuracy", 20_000, classes=100, groups=2000)
    yield accuracy, ("rows", "classes", "groups")


def title(job, axes):
    return f"{job}, with ten times the {' and '.join(axes)}"


@pytest.mark.parametrize(
    ("job", "axes"),
    [
        pytest.param(job, axes, id=re.sub(r",? ", "-", f"{job} {' '.join(axes)}"))
        for job, axes in (*in_rows(), *in_other_axes())
    ],
)
def test_growth(job, axes, verdicts):
    verdicts += misses(title(job, axes), partial(scaled, job, axes))


def streamed(metric, batches):
    def call():
        running = bm.Evaluator([metric])
        for labels, options in batches:
            running.update(labels, labels, **options)
        return running.compute()

    return call


def test_batches_that_bring_new_labels(verdicts):
    def bind(scale):
        labels = np.arange(scale * 20_000).reshape(-1, 100)
        return streamed("f1_macro", [(batch, {}) for batch in labels])

    verdicts += misses("ten times the batches, each with new labels", bind)


def test_batches_that_share_many_categories(verdicts):
    def bind(scale):
        names = "user" + pl.int_range(scale * 5000, eager=True).cast(pl.String)
        keys, labels = names.cast(pl.Enum(names)), np.arange(100) % 2
        parts = (keys[start : start + 100] for start in range(0, len(keys), 100))
        return streamed("accuracy", [(labels, {"groups": part}) for part in parts])

    verdicts += misses("ten times the batches and the categories of their groups", bind)


def test_a_quadratic_job_is_caught():
    def bind(scale):
        values = np.arange(300.0 * scale)
        return partial(np.subtract.outer, values, values)

    assert len(misses("every pair", bind)) == 2
