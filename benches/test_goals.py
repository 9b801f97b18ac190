"""The speed and memory goals. A missed goal fails, as does a wrong answer."""

import re

import pytest

from . import footprint
from .cases import CASES, METRICS, cell, require_a_case_for_every_metric, short_count
from .libraries import (
    ARGSORT,
    HAND_TUNED,
    NOT_INSTALLED,
    ONE_CALL,
    OTHER_LIBRARIES,
    OURS,
    SKLEARN,
    installed,
    sk,
)
from .tables import Verdict, against, duration, figure, times
from .timing import measure, our_call

BUDGET_SECONDS = 0.15
SK, OTHERS, TUNED = (SKLEARN,), OTHER_LIBRARIES, HAND_TUNED
MAP = "mean_average_precision_at_k"

# A cell, and how many times faster than the fastest of each set of peers it should be.
HEADLINES = {
    cell("roc_auc_score", 1e7): {SK: 80, OTHERS: 15, TUNED: 5},
    cell("roc_auc_score", 1e7, floats="float32"): {SK: 80, OTHERS: 15, TUNED: 5},
    cell("roc_auc_score", 1e7, weighted=True): {SK: 30, OTHERS: 12},
    cell("average_precision_score", 1e7): {SK: 110},
    cell("roc_curve", 1e7): {SK: 60},
    cell("precision_recall_curve", 1e7): {SK: 60},
    cell("f1_score", 1e7): {SK: 150, OTHERS: 4, TUNED: 3},
    cell("f1_score macro", 1e7): {SK: 120, TUNED: 2.5},
    cell("quadratic_weighted_kappa", 1e7): {SK: 100},
    cell("log_loss", 1e7): {SK: 300, OTHERS: 12, TUNED: 5},
    cell("mean_squared_error", 1e7): {SK: 7, ("Numba",): 1 / 1.1},
    cell("r2_score", 1e7): {SK: 10},
    cell("mean_squared_log_error", 1e7): {SK: 7, OTHERS: 10, TUNED: 3},
    cell(MAP, 3e5): {TUNED: 5},
    cell(MAP, 3e5, container="arrow"): {TUNED: 25},
    cell("roc_auc_score", 100): {SK: 250, ("scors",): 2},
    cell("f1_score", 100): {SK: 200},
    cell("log_loss", 100): {SK: 200},
    cell("f1_score macro", 100): {SK: 60},
    cell("mean_squared_error", 100): {SK: 50},
    cell("group_auc_score", 1e7): {("polarbearings",): 5, ("Polars",): 4},
    cell("evaluate parquet", 1e7): {("polarbearings",): 5, ("DuckDB",): 6},
    cell("evaluate csv log", 1e7): {("polarbearings",): 1.5},
    cell("Evaluator roc_auc", 1e7): {(ONE_CALL,): 1 / 2},
    cell("Evaluator log_loss", 1e7): {(ONE_CALL,): 1 / 2},
    cell("Evaluator f1", 1e7): {(ONE_CALL,): 1 / 2},
    cell("confidence_interval roc_auc", 1e5): {("rapidstats",): 30},
    cell("confidence_interval f1", 1e7): {(ONE_CALL,): 1 / 10},
    cell("compare delong", 1e7): {(ARGSORT,): 1 / 2},
}

MEDIANS = ("median_absolute_error", "d2_absolute_error_score", "d2_pinball_score")
WITH_STRINGS = (
    *("accuracy_score", "f1_score", "f1_score macro", "confusion_matrix", "matthews_corrcoef"),
    *("classification_report", "roc_auc_score", "average_precision_score", "log_loss"),
)


def drop_in_goals():
    """Every function that scikit-learn has, on middling and on tiny inputs."""
    for case in METRICS:
        if not hasattr(sk, case.function):
            continue
        rows = min(300_000, case.max_rows)
        if case.base.kind in ("values", "outputs", "curve"):
            yield cell(case.name, rows), 2 if case.name in MEDIANS else 3
        else:
            yield cell(case.name, rows), 10 if case.base.is_matrix else 20
        if case.base.kind == "values":
            yield cell(case.name, rows, container="strided"), 2
        yield cell(case.name, 100), 20
    for container in ("list", "pandas", "categorical"):
        for name in WITH_STRINGS:
            yield cell(name, 3e5, labels="string", container=container), 20


DROP_IN = {each: {SK: goal} for each, goal in drop_in_goals() if each not in HEADLINES}
needs_linux = pytest.mark.skipif(not footprint.CAN_MEASURE_MEMORY, reason="reads /proc")


def for_each(goals):
    ids = [re.sub(r",? ", "-", str(each)) for each in goals]
    return pytest.mark.parametrize(("job", "goals"), goals.items(), ids=ids)


def check_speed(job, goals, benchmark, verdicts, **rule):
    names = {name for peers in goals for name in peers}
    if ARGSORT in names:
        names.add("NumPy")  # sorting gives no answer to check ours against
    result = measure(job, BUDGET_SECONDS, only=names, **rule)
    faults = {name: note for name, note in result.notes.items() if note != NOT_INSTALLED}
    assert not faults
    verdicts += [against(result, peers, goal) for peers, goal in goals.items()]
    # Ratios come from `measure`. This records our side for --benchmark-json and -compare.
    benchmark.extra_info.update(result.seconds)
    benchmark.group = f"{short_count(job.spec.rows)} rows"
    loops = max(1, int(1e-3 / result.seconds[OURS]))
    benchmark.pedantic(our_call(job), rounds=3, iterations=loops)


def test_every_metric_has_a_case():
    require_a_case_for_every_metric()


@for_each(HEADLINES)
def test_headline(job, goals, benchmark, verdicts):
    # Early calls on large inputs pay for memory that the system has yet to map.
    check_speed(job, goals, benchmark, verdicts, patience=1.5)


@needs_linux
@pytest.mark.parametrize("name", ["roc_auc_score", *footprint.ONE_PASS_CASES])
def test_extra_memory(name, verdicts):
    rows = 10_000_000
    limit = 0.1 if CASES[name].one_pass else 12  # 0.1 is less than one bit a row
    ours = footprint.extra_bytes_per_row(name, rows, OURS)
    peer = ""
    if installed(SKLEARN):
        peer = f"{SKLEARN}, {footprint.extra_bytes_per_row(name, rows, SKLEARN):.1f} B/row"
    work, used = f"extra memory of {cell(name, rows)}", f"{ours:.2f} B/row"
    verdicts.append(Verdict(work, used, peer, used, f"at most {limit} B/row", ours <= limit))


def test_import(verdicts):
    seconds, others = footprint.import_cost(OURS, repeats=7)
    assert not others, "NumPy is the only package that the import may load"
    cost = duration(seconds)
    verdicts.append(
        Verdict("import, beyond NumPy's", cost, "", cost, "at most 30 ms", seconds <= 0.03)
    )


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """Parquet files of 1e7 and 1e8 rows, each with its metrics."""
    folder = tmp_path_factory.mktemp("logs")
    paths = {rows: folder / f"{rows}.parquet" for rows in (10**7, 10**8)}
    yield [(path, footprint.write_log(path, rows)) for rows, path in paths.items()]
    for path in paths.values():
        path.unlink()


@needs_linux
@pytest.mark.parametrize(
    ("metrics", "megabytes", "growing", "growth"),
    [(["accuracy", "log_loss"], 300, "peak", 1.1), (["roc_auc"], 1200, "seconds", 12)],
    ids=["counts-and-sums", "roc_auc"],
)
def test_parquet_1e8(logs, metrics, megabytes, growing, growth, verdicts):
    footprint.evaluate_log(logs[0][0], metrics)  # caches bytecode, whose compiling takes memory
    small, large = runs = [footprint.evaluate_log(path, metrics) for path, _ in logs]
    for run, (_, expected) in zip(runs, logs, strict=True):
        assert run["values"] == pytest.approx([expected[name] for name in metrics], rel=1e-9)
    show = {"peak": lambda size: f"{figure(size / 1e6)} MB", "seconds": duration}
    work = f"{' and '.join(metrics)} of a Parquet file, 1e8 rows"
    peak, ratio = show["peak"](large["peak"]), large[growing] / small[growing]
    fits = large["peak"] < megabytes * 1e6
    ours, smaller = show[growing](large[growing]), f"1e7 rows, {show[growing](small[growing])}"
    verdicts += [
        Verdict(f"{work}: whole process", peak, "", peak, f"under {megabytes:,} MB", fits),
        Verdict(
            f"{work}: growth", ours, smaller, times(ratio), f"within {growth}×", ratio <= growth
        ),
    ]


@for_each(DROP_IN)
def test_drop_in(job, goals, benchmark, verdicts):
    check_speed(job, goals, benchmark, verdicts)
