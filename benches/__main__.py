"""Time every public function beside its peers, on many kinds and sizes of input."""

import argparse
import re
import shlex
import sys
import warnings
from collections import defaultdict

from . import footprint, report
from .cases import SIZES, require_a_case_for_every_metric, sweep
from .libraries import SKLEARN, installed
from .tables import DOCS, provenance, verdict_table, write_sections
from .timing import SKIPPED, measure, time_on_one_thread
from .verdicts import MILLION, judge

SLOW_SECONDS, QUICK_SLOW_SECONDS = 10, 1
BUDGET_SECONDS, QUICK_BUDGET_SECONDS = 0.04, 0.01
MEMORY_CASES = ("roc_auc_score", "median_absolute_error", *footprint.ONE_PASS_CASES)
CONTAINER_LIBRARIES = {"pandas": "pandas", "polars": "Polars", "arrow": "pyarrow"}


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m benches", description=__doc__)
    add = parser.add_argument
    add("--quick", action="store_true", help="smaller inputs and fewer repeats")
    add("--filter", default="", metavar="REGEX", help="functions to run, such as 'auc|f1'")
    add("--variant", default="", metavar="REGEX", help="inputs to run, such as 'base|float32'")
    add("--rows", type=float, nargs="+", metavar="N", help="sizes to run, such as 1e2 1e6")
    add("--write", action="store_true", help="update the docs' tables, CSV file and chart")
    return parser.parse_args()


def too_slow(earlier, rows, limit):
    """The peers whose times on the last two sizes, extended in a line, pass the limit."""
    if len(earlier) < 2:
        return set()
    before, last = earlier[-2:]
    steps = (rows - last.cell.spec.rows) / (last.cell.spec.rows - before.cell.spec.rows)
    return {
        name
        for name, seconds in last.seconds.items()
        if seconds + (seconds - before.seconds.get(name, 0)) * steps > limit
    } | {name for name, note in last.notes.items() if note == SKIPPED}


def run(cells, budget, limit):
    history = defaultdict(list)
    for done, cell in enumerate(cells):
        if sys.stderr.isatty():
            print(f"\r\033[K{done}/{len(cells)} {cell}", end="", file=sys.stderr)
        earlier = history[cell.title]
        # Start-up noise hides a command's growth, and set_num_threads does not reach it.
        in_process = cell.case.function != "command-line"
        skip = too_slow(earlier, cell.spec.rows, limit) if in_process else ()
        result = measure(cell, budget, skip=skip)
        if cell.variant == "base" and in_process:
            result.one_thread = time_on_one_thread(cell, budget)
        earlier.append(result)
        yield result
    if sys.stderr.isatty():
        print("\r\033[K", end="", file=sys.stderr)


def is_quick(cell):
    on_columns = not cell.spec.is_matrix and cell.spec.kind != "queries"
    if cell.case.function == "command-line":
        return cell.spec.rows == MILLION
    return cell.spec.rows <= (MILLION if cell.variant == "base" and on_columns else 10_000)


def is_wrong(result):
    """Whether our answer is the suspect one: scikit-learn differs, or nobody agrees."""
    return SKLEARN in result.disagreeing or (result.disagreeing and not result.confirmed)


def main():
    options = parse_arguments()
    require_a_case_for_every_metric()
    warnings.simplefilter("ignore")  # many classes in few rows leave some undefined
    chosen = [
        cell
        for cell in sweep(options.rows or SIZES)
        if re.search(options.filter, cell.name)
        and re.search(options.variant, cell.variant)
        and installed(CONTAINER_LIBRARIES.get(cell.spec.container))
        and (is_quick(cell) or not options.quick)
    ]
    cells = [cell for cell in chosen if not cell.too_large]
    if not cells:
        sys.exit("No cell matches.")
    if options.quick:
        results = list(run(cells, QUICK_BUDGET_SECONDS, QUICK_SLOW_SECONDS))
    else:
        results = list(run(cells, BUDGET_SECONDS, SLOW_SECONDS))

    command = shlex.join(["python", "-m", "benches", *(a for a in sys.argv[1:] if a != "--write")])
    sections = {
        "functions": report.by_function(results),
        "omissions": report.omissions(results, [cell for cell in chosen if cell.too_large]),
    }
    if options.write or not (options.filter or options.variant or options.rows):
        scope = (MEMORY_CASES[:1], MILLION) if options.quick else (MEMORY_CASES, SIZES[-1])
        sections["memory"] = report.memory_table(*scope)
        sections["import"] = report.import_table()
    sections["summary"] = f"{provenance(command)}\n\n{verdict_table(judge(results))}"
    print(report.worst_first(results), *sections.values(), sep="\n\n")

    if wrong := [str(result.cell) for result in results if is_wrong(result)]:
        sys.exit(f"Our answer differs from the reference: {'; '.join(wrong)}")
    if options.write:
        write_sections(sections | report.extremes(results))
        report.write_csv(DOCS / "benchmarks.csv", results)
        report.draw_chart(DOCS / "speed.png", results)


main()
