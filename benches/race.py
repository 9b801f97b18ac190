"""A goal outside the sweep: our call beside peers' calls that give the same answer."""

from .tables import Verdict, duration, times
from .timing import agree, best_time, timed

ROUNDS = 3


def race(work, ours, peers, goal, tolerance=1e-9):
    """The verdict on being `goal` times as fast as the fastest peer. All take turns, warm."""
    calls = [ours, *peers.values()]
    answers, seconds = map(list, zip(*map(timed, calls), strict=True))
    for name, answer in zip(peers, answers[1:], strict=True):
        assert agree(answers[0], answer, tolerance), f"{name}: {answer} is not {answers[0]}"
    for _ in range(ROUNDS):
        for at, call in enumerate(calls):
            seconds[at] = min(seconds[at], best_time(call, timed(call)[1], 0.1))
    theirs, name = min(zip(seconds[1:], peers, strict=True))
    lead = theirs / seconds[0]
    wanted = f"{times(goal)} faster" if goal >= 1 else f"within {times(1 / goal)}"
    measured = times(lead if goal >= 1 else 1 / lead)
    return Verdict(
        work, duration(seconds[0]), f"{name}, {duration(theirs)}", measured, wanted, lead >= goal
    )
