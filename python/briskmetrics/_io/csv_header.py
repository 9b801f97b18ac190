"""Find the separator and the header row of a CSV file."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .batch import SourceError
from .csv_syntax import Syntax
from .text_blocks import decode

MAX_ROWS_SEARCHED = 200
_SEPARATORS = ",;|\t"
_SEPARATOR_LINE = re.compile(rb'"?sep=([\t!#-/:-@|~^])"?[\t,;]*\n', re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?[0-9.,]*[0-9]")


@dataclass(frozen=True)
class Header:
    syntax: Syntax
    names: list[str]
    text: bytes
    end: int  # The offset of the row after it.


def fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


def find_header(head: bytes, wanted: Iterable[str], path: str) -> Header:
    """The most likely header among the first rows; it may lack some wanted names."""
    declared = _SEPARATOR_LINE.match(head)
    choices = declared[1].decode() if declared else _SEPARATORS
    folded = {fold(name) for name in wanted}
    # A file of one column has no separator to show; a tab lets its cells hold decimal commas.
    separators = [*(s for s in choices[:-1] if s.encode() in head), choices[-1]]
    best = None
    for separator in separators:
        for rank, header in _candidates(head, Syntax(separator), folded, 2 if declared else 1):
            if all(rank):
                return header
            best = max(best or (rank, header), (rank, header), key=lambda ranked: ranked[0])
    if best is None:
        raise SourceError(f"{path} is empty")
    return best[1]


def _used_width(names: list[str]) -> int:
    return max((position for position, name in enumerate(names, 1) if name), default=0)


def _candidates(
    head: bytes, syntax: Syntax, wanted: set[str], first_line: int
) -> Iterator[tuple[tuple[int, ...], Header]]:
    # Names are decoded on demand, since the first row is usually the header.
    def names_in(cells: list[bytes]) -> list[str]:
        return [decode(cell).strip() for cell in cells]

    rows = [
        (cells, text, end)
        for line, text, end in itertools.islice(syntax.rows(head), MAX_ROWS_SEARCHED)
        if line >= first_line and (cells := syntax.cells(text))
        if (text[:1].isalnum() or any(names_in(cells)))
    ]
    if not rows:
        return
    widths = [len(cells) for cells, _, _ in rows]
    width = max(dict.fromkeys(widths), key=lambda width: width * widths.count(width))
    used_width = 0
    for cells, _, _ in rows:
        if used_width < width == len(cells):
            used_width = max(used_width, _used_width(names_in(cells)))
    for (cells, text, end), following_width in zip(rows, [*widths[1:], widths[-1]], strict=True):
        row = Header(syntax, names_in(cells), text, end)
        is_comment = row.names[0].startswith("#") and row.names[0] != "#"
        if is_comment and fold(row.names[0]) not in wanted:  # As `numpy.savetxt` writes headers.
            row.names[0] = row.names[0].lstrip("# ")
        found = len(wanted.intersection(map(fold, row.names)))
        # Evidence in falling order of strength; among equals the earliest row wins, then a tab.
        rank = (
            bool(wanted) and found == len(wanted),
            found > 0,
            len(row.names) > 1,
            len(row.names) == width,
            found,
            not any(map(_NUMBER.fullmatch, row.names)),
            _used_width(row.names) >= used_width,  # Spreadsheets pad titles with empty cells.
            not is_comment,
            following_width == len(row.names),
            -row.end,
            1 + (syntax.separator == b"\t"),
        )
        yield rank, row
