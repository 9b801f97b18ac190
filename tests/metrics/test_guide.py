"""The metric guide names every metric, and agrees with the catalog."""

import re
from pathlib import Path

import sklearn.metrics

import briskmetrics as bm
from briskmetrics import _metrics as metrics
from briskmetrics._metrics import registry as catalog

DOCS = Path(__file__).parents[2] / "docs"
GUIDE = "\n".join((DOCS / page).read_text("utf-8") for page in ("metrics.md", "clustering.md"))
FUNCTIONS = {name: getattr(bm, name) for name in metrics.__all__} | {
    f"textbook.{name}": getattr(bm.textbook, name) for name in bm.textbook.__all__
}


def _rows():
    """The cells of each function's row, by heading."""
    rows = {}
    for table in re.findall(r"^\| Function \|.*\n(?:\|.*\n)+", GUIDE, re.MULTILINE):
        headings, _, *lines = (re.split(r"(?<!\\)\|", line)[1:-1] for line in table.splitlines())
        for cells in lines:
            rows[cells[0].strip(" `*")] = dict(zip(map(str.strip, headings), cells, strict=True))
    return rows


def test_every_metric_has_a_row():
    assert set(_rows()) == set(FUNCTIONS)


def test_our_own_metrics_are_marked():
    marked = {name for name, row in _rows().items() if "*" in row["Function"]}
    assert marked == set(FUNCTIONS) - {*sklearn.metrics.__all__, *sklearn.metrics.cluster.__all__}


def test_names_and_directions_are_those_of_the_catalog():
    named = set()
    for name, row in _rows().items():
        for short in re.findall("`(.*?)`", row.get("Name", "")):
            function = catalog.look_up(short)[0]
            assert function is FUNCTIONS[name] or name in (
                "class_likelihood_ratios",
                "best_threshold",
            )
            arrow = {"higher": "↑", "lower": "↓", "neither": ""}[catalog.DEFINITIONS[function][1]]
            assert arrow in row.get("Range", arrow), name
            named.add(function)
    assert named == set(catalog.DEFINITIONS)
