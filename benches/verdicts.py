"""The goals that span the sweep. Each is judged on its worst cell."""

from statistics import geometric_mean

from .cases import cell
from .libraries import LIBRARIES, OTHER_LIBRARIES, OURS, READ, SKLEARN
from .tables import Verdict, against, duration, times

MILLION = 1_000_000


def with_peer(results, names):
    """The results where one of these peers was timed, our smallest lead first."""
    return sorted((r for r in results if r.lead(names)), key=lambda r: r.lead(names))


def worst(title, results, names, goal):
    ranked = with_peer(results, names)
    if not ranked:
        return
    short = sum(result.lead(names) < goal for result in ranked)
    verdict = against(ranked[0], names, goal)
    yield verdict._replace(work=f"{title} ({short} of {len(ranked)} miss). Worst: {verdict.work}")


def mean_lead(title, results, names, goal):
    if leads := [result.lead(names) for result in with_peer(results, names)]:
        mean = geometric_mean(leads)
        work = f"Geometric mean of {len(leads)} cells"
        yield Verdict(work, "", title, times(mean), f"{times(goal)} faster", mean >= goal)


def slowest_distribution(aucs):
    seconds = {result.cell: result.seconds[OURS] for result in aucs}
    smooth = {each: seconds.get(cell(each.name, each.spec.rows)) for each in seconds}
    others = [each for each in seconds if smooth[each] and each.variant != "base"]
    if others:
        slowest = max(others, key=lambda each: seconds[each] / smooth[each])
        ratio = seconds[slowest] / smooth[slowest]
        work = f"AUC against itself. Worst: {slowest}"
        peer = f"smooth scores, {duration(smooth[slowest])}"
        yield Verdict(work, duration(seconds[slowest]), peer, times(ratio), "within 2×", ratio <= 2)


def judge(results):
    aucs = [
        result
        for result in results
        if (spec := result.cell.spec).rows >= MILLION
        and result.cell == cell("roc_auc_score", spec.rows, scores=spec.scores)
    ]
    presorted = [result for result in aucs if result.cell.spec.scores == "sorted"]
    shuffled = [result for result in aucs if result not in presorted]
    one_pass = [r for r in results if r.cell.spec.rows == 10 * MILLION and r.cell.variant == "base"]
    return [
        *worst("No cell slower than a library", results, LIBRARIES, 1),
        *mean_lead(SKLEARN, results, (SKLEARN,), 50),
        *mean_lead("fastest other library", results, OTHER_LIBRARIES, 5),
        *worst("AUC, unsorted", shuffled, (SKLEARN,), 30),
        *worst("AUC, unsorted", shuffled, OTHER_LIBRARIES, 4),
        *worst("AUC, sorted", presorted, (SKLEARN,), 15),
        *worst("AUC, sorted", presorted, OTHER_LIBRARIES, 2),
        *worst("AUC", aucs, ("NumPy",), 1.5),
        *slowest_distribution(aucs),
        *worst("Counts and sums", one_pass, (READ,), 1 / 1.3),
    ]
