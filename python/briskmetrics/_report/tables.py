"""A report as a table of text, Markdown or HTML. Users' text stays text in each."""

import re
import unicodedata
from typing import NamedTuple

from .._types import Value
from .results import Results

NUMBER_COLUMNS = ("value", "error_bound", "n", "low", "high", "p_value", "p_adjusted")
_HIDDEN = ("standard_error", "method", "labels", "reason")
# Markup, mentions, emoji, mathematics and bare links. An underscore within a word is no markup.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$@#!:]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.", re.IGNORECASE)
_LARGEST_MATRIX = 12


def printable(text: object) -> str:
    """With control characters, which a terminal would obey, spelled out."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def as_cell(value: Value) -> str:
    if isinstance(value, list):
        return (
            f"[{' '.join(map(as_cell, value))}]"
            if len(value) <= _LARGEST_MATRIX
            else f"<{len(value)} classes>"
        )
    if isinstance(value, float):
        return f"{value:.6f}" if 1e-3 <= abs(value) < 1e6 or value == 0 else f"{value:.6g}"
    return "" if value is None else f"{value:,}" if type(value) is int else printable(value)


def _note(row: dict[str, Value]) -> str:
    parts = [row.get("reason")]
    if row.get("labels"):
        direction = "; true ones run down" * isinstance(row["value"][0], list)
        parts.append(f"Classes: {as_cell([str(label) for label in row['labels']])}{direction}.")
    return " ".join(filter(None, parts))


class _Table(NamedTuple):
    headings: list[str]
    rows: list[list[str]]
    notes: list[str]


def footnotes(report: Results) -> list[str]:
    notes = []
    if report.confidence:
        notes.append(
            f"low and high are the ends of a {100 * report.confidence:g}% confidence interval."
        )
    if any("error_bound" in result.extras for result in report.results):
        notes.append("The exact value is sure to lie within error_bound of the one shown.")
    return notes + report.notes


def _table(report: Results, limit: int | None) -> _Table:
    sections = (
        [report.overall.columns(), report.columns(limit)] if report.headings else [report.columns()]
    )
    by, names = (
        report.headings,
        dict.fromkeys(name for section in reversed(sections) for name in section),
    )
    headings = [name for name in names if name not in _HIDDEN]
    rows = []
    marks: dict[str, int] = {}
    for section in sections:
        for cells in zip(*section.values(), strict=True):
            row = dict(zip(section, cells, strict=True))
            note = _note(row)
            mark = f"[{marks.setdefault(note, len(marks) + 1)}]" if note else ""
            rows.append(
                [
                    printable(row.get(name, "(all)")) if name in by else as_cell(row.get(name))
                    for name in headings
                ]
                + [mark]
            )
    notes = [f"[{number}] {printable(note)}" for note, number in marks.items()]
    if limit is not None and len(report.sizes) > limit:
        notes.append(f"The first {limit} of {len(report.sizes):,} groups. rows() has them all.")
    notes += map(printable, footnotes(report))
    return _Table([*map(printable, headings), ""], rows, notes)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text
    )


def as_text(report: Results, limit: int | None) -> str:
    headings, rows, notes = _table(report, limit)
    widths = [max(map(_width, column)) for column in zip(headings, *rows, strict=True)]

    def line(cells: list[str]) -> str:
        gaps = (" " * (width - _width(cell)) for cell, width in zip(cells, widths, strict=True))
        padded = (
            gap + cell if heading in NUMBER_COLUMNS else cell + gap
            for heading, cell, gap in zip(headings, cells, gaps, strict=True)
        )
        return "  ".join(padded).rstrip()

    return "\n".join([line(headings), *map(line, rows), *([""] if notes else []), *notes])


def as_markdown(report: Results) -> str:
    headings, rows, notes = _table(report, None)
    count = len(headings) - (not any(row[-1] for row in rows))

    def escaped(text: str) -> str:
        return _MARKDOWN.sub(r"\\\g<0>", text)

    def line(cells: list[str]) -> str:
        return f"| {' | '.join(map(escaped, cells[:count]))} |"

    rule = "|".join("--:" if name in NUMBER_COLUMNS else "---" for name in headings[:count])
    table = "\n".join([line(headings), f"|{rule}|", *map(line, rows)])
    return "\n\n".join([table, *map(escaped, notes)])


def as_html(report: Results, limit: int | None) -> str:
    import html

    headings, rows, notes = _table(report, limit)

    def line(tag: str, cells: list[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    footer = "".join(f"<p>{html.escape(note)}</p>" for note in notes)
    # The classes stop notebooks from reading dollar signs as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><table><thead>{line("th", headings)}</thead>'
        f"<tbody>{body}</tbody></table>{footer}</div>"
    )
