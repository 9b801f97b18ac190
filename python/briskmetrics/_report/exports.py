"""A report's rows for other programs. Users' text stays text in JSON and CSV."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Mapping

import numpy as np

from .._options import check_flag
from .._types import Array, Value
from .results import Results
from .tables import printable

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_FORMULA = re.compile(r"\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


def columns_and_keys(
    report: Results, overall: bool
) -> tuple[dict[str, list[Value]], dict[str, Array]]:
    """The rows column by column, and the `by` columns again as arrays."""
    check_flag("overall", overall)
    columns, keys = report.columns(), report.key_columns()
    if not (overall and keys):
        return columns, keys
    first, above, below = report.overall.columns(), len(report.results), len(columns["n"])
    columns = {
        name: first.get(name, [None] * above) + columns.get(name, [None] * below)
        for name in columns | first
    }
    keys = {name: np.fromiter(columns[name], object, above + below) for name in keys}
    return columns | {"overall": [True] * above + [False] * below}, keys


def _finite(value: object) -> object:
    """JSON has no NaN or infinity."""
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _json(value: object) -> str:
    return json.dumps(value, allow_nan=False, default=str)


def as_json(rows: Iterable[Mapping[str, Value]]) -> str:
    lines = (_json({name: _finite(cell) for name, cell in row.items()}) for row in rows)
    return "[" + ",\n ".join(lines) + "]"


def _csv_cell(value: object) -> object:
    value = _finite(value)
    if isinstance(value, int | float | None):
        return value
    text = _json(value) if isinstance(value, list) else str(value)
    text = _CONTROL.sub(lambda found: printable(found[0]), text)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def as_csv(columns: Mapping[str, list[Value]]) -> str:
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(map(_csv_cell, columns))
    writer.writerows(zip(*(map(_csv_cell, cells) for cells in columns.values()), strict=True))
    return text.getvalue()
