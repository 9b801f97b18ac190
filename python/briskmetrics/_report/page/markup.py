"""HTML in which text is escaped unless it is known to be markup."""

import html
import math
from collections.abc import Iterable, Mapping, Sequence
from string.templatelib import Template

from ..._types import Value
from ..tables import NUMBER_COLUMNS, as_cell, printable


class Markup(str):
    __slots__ = ()


def markup(template: Template) -> Markup:
    """A list in the template stands for its items."""
    return Markup(
        "".join(part if isinstance(part, str) else _safe(part.value) for part in template)
    )


def _safe(value: object) -> str:
    if isinstance(value, list):
        return "".join(map(_safe, value))
    return value if isinstance(value, Markup) else html.escape(printable(value))


def notes(texts: Iterable[str]) -> list[Markup]:
    return [markup(t'<p class="note">{text}</p>') for text in texts]


def _cell(value: Value, is_number: bool, is_key: bool) -> Markup:
    text = str(value) if is_key else as_cell(value)
    if not is_number:
        # The page cuts long text short, and shows it under the pointer.
        return markup(t'<td title="{text}">{text}</td>' if len(text) > 30 else t"<td>{text}</td>")
    if not isinstance(value, int | float) or math.isnan(value):
        return markup(t'<td class="number">{text}</td>')
    exact = repr(value).replace("inf", "Infinity")
    return markup(t'<td class="number" data-value="{exact}">{text}</td>')


def table(
    columns: Mapping[str, Sequence[Value]], keys: Sequence[str], numbers: Iterable[str] = ()
) -> Markup:
    """`keys` name the columns of groups. `numbers` name those of numbers beside a report's own."""
    numeric = {*NUMBER_COLUMNS, *numbers} - {*keys}
    numeric |= {key for key in keys if all(type(c) in (int, float) for c in columns[key])}
    headings = [
        markup(t'<th class="{"number" * (name in numeric)}"><button>{name}</button></th>')
        for name in columns
    ]
    cells = [
        [_cell(value, name in numeric, name in keys) for value in values]
        for name, values in columns.items()
    ]
    rows = [markup(t"<tr>{[*row]}</tr>\n") for row in zip(*cells, strict=True)]
    inside = markup(t"<thead><tr>{headings}</tr></thead><tbody>{rows}</tbody>")
    return markup(t'<div class="scroll"><table>{inside}</table></div>')
