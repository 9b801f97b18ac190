"""Figures as text: Markdown tables, which also read well in a terminal, and the docs page."""

import os
import platform
import re
from importlib.metadata import packages_distributions, version
from pathlib import Path
from typing import NamedTuple

import briskmetrics as bm

from .libraries import MODULES, NOT_INSTALLED, OURS, installed
from .workflows import ROOT

DOCS = ROOT / "docs"


def figure(value):
    """Three significant digits, never in exponent form above one."""
    return f"{float(f'{value:.3g}'):,g}"


def duration(seconds):
    if seconds is None:
        return ""
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{figure(seconds * scale)} {unit}"


def times(ratio):
    return "" if ratio is None else f"{figure(ratio)}×"


def table(header, rows):
    lines = [list(header), *map(list, rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(
        f"| {' | '.join(map(str.ljust, line, widths, strict=True))} |" for line in lines
    )


class Verdict(NamedTuple):
    work: str
    ours: str
    peer: str
    measured: str
    goal: str
    met: bool | None  # None when there was nothing to measure against


def verdict_table(verdicts):
    words = {True: "met", False: "MISSED", None: "not measured"}
    rows = [(*verdict[:-1], words[verdict.met]) for verdict in verdicts]
    met = sum(verdict.met is True for verdict in verdicts)
    header = ("Work", OURS, "Peer", "Measured", "Goal", "Verdict")
    return f"{table(header, rows)}\n\n{met} of {len(verdicts)} goals met."


def against(result, names, goal):
    """The verdict on one cell: at least `goal` times as fast as the fastest of `names`."""
    work, ours = str(result.cell), duration(result.seconds[OURS])
    peer, lead = result.fastest(names), result.lead(names)
    wanted = f"{times(goal)} faster" if goal > 1 else f"within {times(1 / goal)}"
    if peer is None:
        reasons = ", ".join(f"{n}: {result.notes[n]}" for n in names if n in result.notes)
        return Verdict(work, ours, reasons, "", wanted, None)
    measured = times(lead if goal > 1 else 1 / lead)
    theirs = f"{peer}, {duration(result.seconds[peer])}"
    return Verdict(work, ours, theirs, measured, wanted, lead >= goal)


def hardware():
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, "
        f"{bm.get_num_threads()} threads, SIMD level {bm.simd_level()}, {platform.system()}"
    )


def distribution(name):
    """XGBoost is installed under either of two names."""
    return packages_distributions()["xgboost"][0] if name == "XGBoost" else name


def provenance(command):
    def release(name):
        if not installed(name):
            return NOT_INSTALLED
        return bm.__version__ if name == OURS else version(distribution(name))

    versions = ", ".join(f"{name} {release(name)}" for name in MODULES)
    return f"From `{command}` on {hardware()}.\nPython {platform.python_version()}, {versions}."


def write_sections(sections):
    """Replace the text between each pair of markers on the benchmark page."""
    path = DOCS / "benchmarks.md"
    page = path.read_text(encoding="utf-8")
    for name, text in sections.items():
        start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
        if start not in page or end not in page:
            raise LookupError(f"{path} lacks the markers {start} and {end}")
        page = f"{page.partition(start)[0]}{start}\n{text}\n{end}{page.partition(end)[2]}"
    path.write_text(page, encoding="utf-8")
