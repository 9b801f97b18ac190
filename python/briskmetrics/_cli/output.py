"""What the output options ask for, and progress on a terminal."""

import argparse
import math
import re
import sys
import time
from typing import Self

from .._errors import UsageError, require
from .._io.locations import check_writable
from .._metrics.metric import Metric
from .._report.comparisons import Verdict, check_gate
from .._report.report import Report, metric_tests
from .._report.tables import printable
from .metric_names import read_metrics

_GATE_FAILED = 3
_QUIET_SECONDS, _SECONDS_BETWEEN_UPDATES = 1.0, 0.2


def _read_gate(text: str) -> tuple[Metric, float]:
    name, margin = parts.groups() if (parts := re.fullmatch(r"(.*):([^)]*)", text)) else (text, "0")
    try:
        [metric], number = read_metrics([name]), float(margin)
        return metric, check_gate(metric, number)
    except ValueError as error:
        raise UsageError(
            f"cannot use --fail-if-worse {text!r}, which takes a form such as ne:0.001: {error}"
        ) from None


class Output:
    """Made before any row is read, so that a slip in these options costs no long run."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._options, self.gates = options, list(map(_read_gate, options.fail_if_worse))
        require(
            not options.overall or options.format in ("json", "csv"),
            "--overall is for --format json and csv; the other formats always have those rows",
            UsageError,
        )
        if options.plot is not None or options.report is not None:
            from .._report import plots

            if options.plot is not None:
                plots.check_destination(options.plot)
        if options.report is not None:
            is_page = re.search(r"\.html?($|\?)", options.report, re.IGNORECASE)
            require(is_page, "the name of the --report must end in .html", UsageError)
            check_writable(options.report)

    def with_gated(self, metrics: list[Metric]) -> list[Metric]:
        """With those that a gate needs."""
        metrics = list(metrics)
        for gated, _ in self.gates:
            if not any(test(each) for test in metric_tests(gated) for each in metrics):
                metrics.append(gated)
        return metrics

    def deliver(self, report: Report) -> int:
        """Returns the exit status."""
        options = self._options
        require(report.by or not options.overall, "--overall needs groups (--by)", UsageError)
        try:
            verdicts = [report.gate(*gate) for gate in self.gates]
        except KeyError as error:
            raise UsageError(f"--fail-if-worse: {error.args[0]}") from None
        try:
            if options.report:
                report.to_html(options.report, verdicts=verdicts)
            if options.plot:
                report.plot(options.plot)
        finally:  # A file that cannot be saved must not cost the user the numbers.
            _print(report, options.format, options.overall, verdicts)
        return 0 if all(verdicts) else _GATE_FAILED


def _print(report: Report, form: str, overall: bool, verdicts: list[Verdict]) -> None:
    """Notes follow a table. They would break JSON and CSV, so there they go to stderr."""
    if form != "table" and hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8")  # Data must not lose what the locale cannot spell.
    if form == "csv":
        print(report.to_csv(overall=overall), end="")
    elif form == "json":
        print(report.to_json(overall=overall))
    else:
        print(report.table() if form == "table" else report.to_markdown())
    sys.stdout.flush()
    notes = report.notes if form in ("json", "csv") else []
    notes += [f"Gate {'passed' if v else 'failed'}: {why}" for v in verdicts for why in v.reasons]
    for note in notes:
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
