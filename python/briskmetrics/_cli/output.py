"""A report on the standard output, and progress on a terminal."""

import csv
import json
import math
import re
import sys
import time
from typing import Self

from .._report.report import Report
from .._report.tables import printable

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_FORMULA = re.compile(r"\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_QUIET_SECONDS, _SECONDS_BETWEEN_UPDATES = 1.0, 0.2


def _finite(value: object) -> object:
    """JSON has no NaN or infinity."""
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _json(value: object) -> str:
    return json.dumps(value, allow_nan=False, default=str)


def _csv_cell(value: object) -> object:
    value = _finite(value)
    if isinstance(value, int | float | None):
        return value
    text = _json(value) if isinstance(value, list) else str(value)
    text = _CONTROL.sub(lambda found: printable(found[0]), text)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def write_report(report: Report, form: str) -> None:
    """Notes follow a table. They would break JSON and CSV, so there they go to stderr."""
    if form == "table":
        print(report.table())
        return
    if form == "json":
        rows = (_json({name: _finite(cell) for name, cell in row.items()}) for row in report.rows())
        print("[", ",\n ".join(rows), "]", sep="")
    else:
        if hasattr(sys.stdout, "reconfigure"):  # Data must not lose what the locale cannot spell.
            sys.stdout.reconfigure(encoding="utf-8")
        columns, writer = report._results.columns(), csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(map(_csv_cell, columns))
        writer.writerows(zip(*(map(_csv_cell, cells) for cells in columns.values()), strict=True))
    sys.stdout.flush()
    for note in report.notes:
        print(printable(note), file=sys.stderr)


class ProgressLine:
    """Counts the rows read on a terminal, once a run proves long, and wipes the line afterwards."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _QUIET_SECONDS if sys.stderr.isatty() else math.inf
        self._width = 0

    def __call__(self, rows: int, share: float | None) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + _SECONDS_BETWEEN_UPDATES
            self._show(f"{rows:,} rows read" + ("" if share is None else f" ({share:.0%})"))

    def _show(self, text: str) -> None:
        print(f"\r{text:{self._width}}\r", end="", file=sys.stderr, flush=True)
        self._width = len(text)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._width:
            self._show("")
