"""Run a cell's contenders side by side: compare their answers, then time them by one rule."""

import math
from dataclasses import dataclass, field
from functools import lru_cache, partial
from time import perf_counter
from timeit import Timer

import numpy as np

import briskmetrics as bm

from . import boosters, peers, tuned, workflows
from .cases import Cell
from .data import Data
from .libraries import NOT_INSTALLED, OURS, YARDSTICKS, installed

MIN_SAMPLES = 5
MIN_SLOW_SAMPLES = 2
PATIENCE_SECONDS = 0.25  # after this long, MIN_SLOW_SAMPLES will do
SAMPLE_SECONDS = 2e-4  # quicker calls are looped, so that the clock does not count
FLOAT32_TOLERANCE = 1e-3  # peers add float32 inputs up in float32, and boosters hold float32
DISAGREES, SKIPPED = "disagrees", "skipped as too slow"

load = lru_cache(maxsize=1)(Data)
winners = {}


@dataclass
class Result:
    cell: Cell
    seconds: dict = field(default_factory=dict)  # ours, and every contender that agreed
    notes: dict = field(default_factory=dict)  # why a contender has no time
    one_thread: float | None = None

    def fastest(self, names):
        return min((n for n in names if n in self.seconds), key=self.seconds.get, default=None)

    def lead(self, names):
        """How many times faster we are than the fastest of these, or None if none was timed."""
        peer = self.fastest(names)
        return peer and self.seconds[peer] / self.seconds[OURS]

    @property
    def confirmed(self):
        """Whether any peer gave our answer."""
        return not self.seconds.keys() <= {OURS, *YARDSTICKS}

    @property
    def disagreeing(self):
        return [name for name, note in self.notes.items() if note == DISAGREES]


def binders(case):
    """Each contender's name, ours first, and a function from the data to its call."""
    if case.name in workflows.BINDERS:
        return workflows.BINDERS[case.name]
    ours = partial(case.bind, bm.textbook if case.name == "mapk" else bm)
    others = peers.BINDERS | boosters.BINDERS | tuned.BINDERS
    return {OURS: ours} | {name: partial(bind, case) for name, bind in others.items()}


def our_call(cell):
    return binders(cell.case)[OURS](load(cell.spec))


def agree(ours, theirs, tolerance):
    if isinstance(ours, str):
        return ours == theirs
    if isinstance(ours, tuple | list):
        return len(ours) == len(theirs) and all(
            agree(mine, other, tolerance) for mine, other in zip(ours, theirs, strict=True)
        )
    if theirs is None or np.shape(ours) != np.shape(theirs):
        return False
    return bool(np.allclose(ours, theirs, rtol=tolerance, atol=1e-12))


def timed(call):
    start = perf_counter()
    answer = call()
    return answer, perf_counter() - start


def best_time(call, first, budget, patience=PATIENCE_SECONDS):
    """The best time of a call that a run of `first` seconds has warmed up."""
    timer, best, spent, samples = Timer(call), math.inf, 0, 0
    while spent < budget or samples < (MIN_SAMPLES if spent < patience else MIN_SLOW_SAMPLES):
        loops = max(1, int(SAMPLE_SECONDS / min(first, best)))
        seconds = timer.timeit(loops)
        best, spent, samples = min(best, seconds / loops), spent + seconds, samples + 1
    return best


def quickest(ways, name, cell):
    """Race a peer's ways of calling. Inputs of a million rows or more share one race."""
    if callable(ways):
        return ways
    race = (name, cell.title, min(cell.spec.rows, 1_000_000))
    if race not in winners:
        seconds = [best_time(call, timed(call)[1], 0, patience=0.1) for call in ways]
        winners[race] = seconds.index(min(seconds))
    return ways[winners[race]]


def time_on_one_thread(cell, budget):
    call, threads = our_call(cell), bm.get_num_threads()
    bm.set_num_threads(1)
    try:
        return best_time(call, timed(call)[1], budget)
    finally:
        bm.set_num_threads(threads)


def measure(cell, budget, only=None, skip=(), patience=PATIENCE_SECONDS):
    """Time us and our peers (`only` those, if given), each for about `budget` seconds."""
    case, data, result = cell.case, load(cell.spec), Result(cell)
    call = our_call(cell)
    ours, first = timed(call)
    ours, runs = case.comparable(ours), {OURS: (call, first)}
    for name, bind in binders(case).items():
        if name == OURS or (only is not None and name not in only):
            continue
        if not installed(name):
            result.notes[name] = NOT_INSTALLED
        elif name in skip:
            result.notes[name] = SKIPPED
        elif ways := bind(data):
            try:
                call = quickest(ways, name, cell)
                theirs, first = timed(call)
            except Exception as error:
                result.notes[name] = f"raises {type(error).__name__}"
                continue
            is_single = cell.spec.floats == "float32" or name in boosters.BINDERS
            tolerance = FLOAT32_TOLERANCE if is_single else case.tolerance
            if name in YARDSTICKS or agree(ours, case.comparable(theirs), tolerance):
                runs[name] = call, first
            else:
                result.notes[name] = DISAGREES
    result.seconds = {name: best_time(*run, budget, patience) for name, run in runs.items()}
    return result
