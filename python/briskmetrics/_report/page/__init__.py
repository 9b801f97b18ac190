"""A report as one HTML page, which needs no other file and can load none."""

import base64
import hashlib
from collections.abc import Sequence
from importlib import resources

import numpy as np

from ..._types import Value
from ..comparisons import Comparison, Verdict, comparisons, findings, widest_gaps
from ..plots import as_svg, panels_of
from ..results import Results
from ..tables import footnotes
from .markup import Markup, markup, notes, table

# A browser takes seconds to lay out more rows, and a reader does not go through more comparisons.
_MOST_ROWS, _MOST_FINDINGS, _MOST_GAP_TABLES, _GAPS_LISTED = 10_000, 12, 6, 10
_WORST_FIRST = ("worse", "better", "unclear", "unknown")


def as_page(report: Results, title: str, verdicts: Sequence[Verdict]) -> str:
    style, script = (
        Markup(resources.read_text(__name__, name, encoding="utf-8"))
        for name in ("page.css", "page.js")
    )
    policy = (
        f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src {_hash(script)}"
    )
    sections = {
        "Verdict": _verdict(report, verdicts),
        "All rows": [_results_table(report.overall), *notes(footnotes(report))],
        "Plots": _plots(report),
        "Where the models differ most": _gaps(report) if report.by else [],
        "Groups": _groups(report) if report.by else [],
    }
    body = [
        markup(t"<section><h2>{heading}</h2>{parts}</section>\n")
        for heading, parts in sections.items()
        if parts
    ]
    extent = f"{int(report.sizes.sum()):,} rows"
    extent += f" in {len(report.sizes):,} groups by {', '.join(report.by)}" * bool(report.by)
    return markup(t"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{style}</style>
<main><h1>{title}</h1>{notes([extent])}
{body}</main>
<script>{script}</script>
</html>
""")


def _base64(data: bytes) -> Markup:
    return Markup(base64.b64encode(data).decode())


def _hash(source: str) -> str:
    return f"'sha256-{_base64(hashlib.sha256(source.encode()).digest())}'"


def _verdict(report: Results, verdicts: Sequence[Verdict]) -> list[Markup]:
    parts = []
    for verdict in verdicts:
        word = "passed" if verdict else "failed"
        reasons = [markup(t"<p>{text}</p>") for text in verdict.reasons[:_MOST_FINDINGS]]
        reasons += _rest(verdict.reasons)
        parts.append(markup(t'<div class="gate {word}"><b>Gate {word}</b>{reasons}</div>'))
    found = sorted(findings(report), key=lambda finding: _WORST_FIRST.index(finding[0]))
    items = [
        markup(t'<li class="{outcome}"><b>{outcome}</b><span>{text}</span></li>')
        for outcome, text in found[:_MOST_FINDINGS]
    ]
    if not items:
        return parts + notes(
            ["A verdict needs two models, and a metric in which one can be better."]
        )
    return [*parts, markup(t'<ul class="findings">{items}</ul>'), *_rest(found)]


def _rest(sentences: Sequence[object]) -> list[Markup]:
    more = len(sentences) - _MOST_FINDINGS
    return notes([f"The table below has {more:,} more."] * (more > 0))


def _results_table(report: Results, limit: int | None = None) -> Markup:
    columns = report.columns(limit)
    return table(
        {name: cells for name, cells in columns.items() if name != "standard_error"},
        report.headings,
    )


def _plots(report: Results) -> list[Markup]:
    # As images, which a browser gives no scripts and no links, whatever their text.
    images = [
        markup(t'<img alt="{title}" src="data:image/svg+xml;base64,{_base64(svg)}">')
        for title, svg in map(as_svg, panels_of(report))
    ]
    return [markup(t'<div class="plots">{images}</div>')] if images else []


def _gap_table(report: Results, each: Comparison) -> list[Markup]:
    if not len(slots := widest_gaps(each, report.sizes, _GAPS_LISTED)):
        return []
    keys = zip(report.headings, report.keys, strict=True)
    columns: dict[str, list[Value]] = {name: key[slots].tolist() for name, key in keys}
    numbers = {
        "first model": each.first.values,
        "later model": each.later.values,
        "difference": each.differences,
    }
    if each.paired is not None:
        numbers |= {name: each.paired.extras[name] for name in ("low", "high")}
    for name, values in (numbers | {"n": report.sizes}).items():
        columns[name + " " * (name in columns)] = values[slots].tolist()
    heading = f"{each.first.metric.name}: {each.later.model} against {each.first.model}"
    numeric = columns.keys() - set(report.headings)
    return [markup(t"<h3>{heading}</h3>"), table(columns, report.headings, numeric)]


def _gaps(report: Results) -> list[Markup]:
    pairs = list(comparisons(report.results))
    # Of many, those whose groups disagree most for the size of the metric.
    if len(pairs) > _MOST_GAP_TABLES:
        pairs.sort(key=lambda each: -_relative_gap(each, report))
    parts = [part for each in pairs[:_MOST_GAP_TABLES] for part in _gap_table(report, each)]
    order = (
        "Intervals furthest from 0 come first. Among many groups, some miss 0 by chance."
        if report.confidence
        else "Small groups differ by chance, so differences are weighed by the root of n."
    )
    shown = f"These are the {_MOST_GAP_TABLES} of {len(pairs):,} comparisons with the widest gaps."
    return parts and notes([order, *[shown] * (len(pairs) > _MOST_GAP_TABLES)]) + parts


def _relative_gap(each: Comparison, report: Results) -> float:
    gap, size = (np.nansum(abs(v) * report.sizes) for v in (each.differences, each.first.values))
    return float(gap / size) if 0 < size < np.inf else 0.0


def _groups(report: Results) -> list[Markup]:
    limit = max(1, _MOST_ROWS // len(report.results))
    cut = f"The first {limit:,} of {len(report.sizes):,} groups. JSON and CSV have them all."
    return [_results_table(report, limit), *notes([cut] * (len(report.sizes) > limit))]
