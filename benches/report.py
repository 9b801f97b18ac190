"""The sweep's results as sections of text, as a CSV file and as a chart."""

import csv
from collections import defaultdict
from math import inf

from . import footprint
from .cases import CASES, cell, short_count
from .libraries import (
    HAND_TUNED,
    LIBRARIES,
    MODULES,
    NOT_INSTALLED,
    ONE_CALL,
    OTHER_LIBRARIES,
    OURS,
    READ,
    SKLEARN,
    YARDSTICKS,
    installed,
)
from .tables import duration, hardware, table, times
from .verdicts import with_peer

SHOWN = 15
PEER_SETS = {
    SKLEARN: (SKLEARN,),
    "Fastest other library": OTHER_LIBRARIES,
    "Hand-tuned code": HAND_TUNED,
}
CHARTED = {
    "roc_auc_score": "ROC AUC",
    "average_precision_score": "Average precision",
    "log_loss": "Log loss",
    "f1_score": "Binary F1",
    "r2_score": "R²",
    "mean_squared_error": "MSE",
}


def lead_text(result, names):
    peer = result.fastest(names)
    return f"{times(result.lead(names))} {peer if len(names) > 1 else ''}".strip() if peer else ""


def cell_table(results):
    rows = [
        (str(r.cell), duration(r.seconds[OURS]), *(lead_text(r, s) for s in PEER_SETS.values()))
        for r in results
    ]
    return table(("Cell", OURS, *PEER_SETS), rows)


def worst_first(results):
    return cell_table(sorted(results, key=lambda r: r.lead(LIBRARIES) or r.lead(HAND_TUNED) or inf))


def extremes(results):
    ranked = with_peer(results, LIBRARIES)
    slower = sum(result.lead(LIBRARIES) < 1 for result in ranked)
    return {
        "least": cell_table(ranked[: max(SHOWN, slower)]),
        "least-tuned": cell_table(with_peer(results, HAND_TUNED)[:SHOWN]),
        "most": cell_table(ranked[::-1][:SHOWN]),
    }


def by_function(results):
    """Each case's lead over scikit-learn by size, and its details at the largest size."""
    base = {(r.cell.name, r.cell.spec.rows): r for r in results if r.cell.variant == "base"}
    sizes = sorted({rows for _, rows in base})
    lines = []
    for name in sorted({name for name, _ in base}, key=str.lower):
        row = [base.get((name, rows)) for rows in sizes]
        largest = next(result for result in reversed(row) if result)
        over_reading = largest.lead((READ,))
        lines.append(
            [
                name,
                *(times(result and result.lead((SKLEARN,))) for result in row),
                short_count(largest.cell.spec.rows),
                duration(largest.seconds[OURS]),
                duration(largest.one_thread),
                lead_text(largest, OTHER_LIBRARIES),
                lead_text(largest, HAND_TUNED),
                times(over_reading and 1 / over_reading),
            ]
        )
    details = ("Largest", "All threads", "One thread", *list(PEER_SETS)[1:], "Time over reading")
    return table(("Function", *map(short_count, sizes), *details), lines)


def omissions(results, left_out):
    """Every peer without a time, and every cell that was not run, with the reason."""
    found = defaultdict(list)
    for result in results:
        for name, note in result.notes.items():
            if note != NOT_INSTALLED:
                found[f"{name}: {note}"].append(result.cell)
        if not result.confirmed:
            found["No peer checked the answer"].append(result.cell)
    for each in left_out:
        found[f"Not run: {each.too_large}"].append(each)
    lines = [f"- {name}: {NOT_INSTALLED}." for name in MODULES if not installed(name)]
    for reason, cells in sorted(found.items()):
        sizes = defaultdict(list)
        for each in cells:
            sizes[each.title].append(short_count(each.spec.rows))
        listed = "; ".join(f"{title} ({', '.join(rows)})" for title, rows in sizes.items())
        lines.append(f"- {reason}. {listed}.")
    return "\n".join(lines) or "Nothing was left out."


def memory_table(names, rows):
    if not footprint.CAN_MEASURE_MEMORY:
        return "Memory is measured on Linux only."
    contenders = list(filter(installed, (OURS, SKLEARN)))
    lines = [
        [str(cell(name, rows))]
        + [f"{footprint.extra_bytes_per_row(name, rows, each):.2f}" for each in contenders]
        for name in names
    ]
    return table(("Peak extra bytes a row", *contenders), lines)


def import_table():
    names = filter(installed, (OURS, *LIBRARIES))
    rows = [(name, duration(footprint.import_cost(MODULES[name])[0])) for name in names]
    return table(("Package", "Import time beyond NumPy's"), rows)


def write_csv(path, results):
    """One line a cell: each contender's seconds, or the reason that it has none."""
    names = (OURS, *LIBRARIES, *HAND_TUNED, ONE_CALL, *YARDSTICKS)
    order = list(CASES)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["case", "variant", "rows", *names, f"{OURS} on one thread"])
        for r in sorted(results, key=lambda r: (order.index(r.cell.name), r.cell.variant)):
            entries = r.notes | {name: f"{seconds:.3g}" for name, seconds in r.seconds.items()}
            one_thread = r.one_thread and f"{r.one_thread:.3g}"
            key = (r.cell.name, r.cell.variant, r.cell.spec.rows)
            writer.writerow([*key, *map(entries.get, names), one_thread])


def draw_chart(path, results):
    """One panel a metric, with linear bars so that lengths compare as the times do."""
    from matplotlib.figure import Figure

    rows = max(result.cell.spec.rows for result in results)
    by_cell = {result.cell: result for result in results}
    panels = {title: by_cell.get(cell(name, rows)) for name, title in CHARTED.items()}
    panels = {title: result for title, result in panels.items() if result}
    if not panels:
        return
    grid_rows = -(-len(panels) // 2)
    figure = Figure(figsize=(10, 0.7 + 1.5 * grid_rows), dpi=130, layout="constrained")
    for index, (title, result) in enumerate(panels.items(), 1):
        peers = filter(None, map(result.fastest, PEER_SETS.values()))
        names = sorted([OURS, *peers], key=result.seconds.get)
        seconds = [result.seconds[name] for name in names]
        axes = figure.add_subplot(grid_rows, 2, index)
        colours = ["#0b6bcb" if name == OURS else "#b4bac2" for name in names]
        ticks = [f"{name} by hand" if name in HAND_TUNED else name for name in names]
        bars = axes.barh(ticks, seconds, height=0.7, color=colours)
        ratios = ["" if name == OURS else f"  ({times(result.lead((name,)))})" for name in names]
        labels = [duration(each) + ratio for each, ratio in zip(seconds, ratios, strict=True)]
        axes.bar_label(bars, labels, padding=4, fontsize=9)
        axes.set(xlim=(0, 1.5 * max(seconds)), ylim=(len(PEER_SETS) + 0.5, -0.5), xticks=[])
        axes.set_title(title, loc="left", fontweight="bold", fontsize=11)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    heading = f"Time to score {rows:,} rows, and in brackets as a multiple of ours"
    figure.suptitle(f"{heading}\n{hardware()}", fontsize=11)
    figure.get_layout_engine().set(h_pad=0.1)
    figure.savefig(path)
