"""Find the separator and the header row of a CSV file."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .batch import SourceError
from .csv_syntax import Syntax
from .text_blocks import TextFile

MAX_ROWS_SEARCHED = 200
_SEPARATORS = ",;|\t "
_SEPARATOR_LINE = re.compile(rb'"?sep=([\t!#-/:-@|~^])"?[\t,;]*\n', re.IGNORECASE)
_NOT_A_NAME = re.compile(r'[+-]?[0-9.,]*[0-9]|.*".*')


class Row(NamedTuple):
    line: int
    text: bytes
    cells: list[bytes]

    @property
    def names(self) -> list[str]:
        return [unicodedata.normalize("NFC", cell.decode()).strip() for cell in self.cells]


@dataclass(frozen=True)
class Header:
    syntax: Syntax
    names: list[str]
    row: Row
    above: list[Row]
    head: bytes

    def below(self) -> Iterator[Row]:
        return (row for row in _first_rows(self.head, self.syntax) if row.line > self.row.line)


def _first_rows(head: bytes, syntax: Syntax) -> Iterator[Row]:
    """Those that are searched for the header, without the blank ones."""
    first_line = 2 if _SEPARATOR_LINE.match(head) else 1
    for line, text, _ in itertools.islice(syntax.rows(head), MAX_ROWS_SEARCHED):
        cells = syntax.cells(text)
        if line >= first_line and (text[:1].isalnum() or b"".join(cells).strip()):
            yield Row(line, text, cells)


def fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


def find_header(file: TextFile, wanted: Iterable[str]) -> Header:
    """The most likely header among the first rows; it may lack some wanted names."""
    declared = _SEPARATOR_LINE.match(file.head)
    # A file of one column has no separator to show; a tab lets its cells hold decimal commas.
    present = [s for s in _SEPARATORS if s == "\t" or s.encode() in file.head]
    folded = {fold(name) for name in wanted}
    best = None
    for separator in [declared[1].decode()] if declared else present:
        syntax = Syntax(separator)
        head = b"".join(syntax.with_doubled_quotes(file.head))
        unread = _first_rows(head, syntax)
        rows = list(itertools.islice(unread, 2))
        # Nearly always the first row is the header, and the others need no look.
        if len(rows) == 2 and len(rows[0].cells) == len(rows[1].cells) and separator != " ":
            names = rows[0].names
            if len(folded) > 1 and folded <= set(map(fold, names)) and rows[0].text[:1] != b"#":
                return Header(syntax, names, rows[0], [], head)
        rows += unread
        for rank, index, names in _candidates(rows, syntax, folded):
            if best is None or rank > best[0]:
                best = rank, Header(syntax, names, rows[index], rows[:index], head)
    if best is None:
        raise SourceError(f"{file.name} is empty")
    return best[1]


def _used_width(names: list[str]) -> int:
    return max((position for position, name in enumerate(names, 1) if name), default=0)


def _have_row_names(rows: list[Row], syntax: Syntax, width: int) -> bool:
    """Whether each row starts with a name that the header has no cell for, as R writes them.

    Decimal commas without quotes also make every row too long, and must stay an error.
    """
    rows = [row for row in rows if len(row.cells) == width]
    names = {row.cells[0] for row in rows}
    return (
        len(names) == len(rows)
        and any(row.cells[-1] for row in rows)
        and (
            all(row.text.startswith(b'"') for row in rows)
            or (syntax.separator in b" \t" and not any(b"0." in name[:3] for name in names))
        )
    )


def _candidates(
    rows: list[Row], syntax: Syntax, wanted: set[str]
) -> Iterator[tuple[tuple[int, ...], int, list[str]]]:
    """For each row: how likely it is to be the header, its index, and the names that it gives."""
    widths = [len(row.cells) for row in rows]
    # Among equals the later width wins, since a header may be one cell short.
    width = max(dict.fromkeys(widths[::-1]), key=lambda w: w * widths.count(w), default=0)
    used_width = 0
    for row in rows:
        if used_width < width == len(row.cells):
            used_width = max(used_width, _used_width(row.names))
    by_spaces = syntax.separator == b" "
    for index, row in enumerate(rows):
        names = row.names
        is_comment = row.text.startswith(b"#") and (names[0] != "#" or by_spaces)
        if is_comment and fold(names[0]) not in wanted:  # As `numpy.savetxt` writes headers.
            names = row._replace(cells=syntax.cells(row.text.lstrip(b"# "))).names
        found = len(wanted.intersection(map(fold, names)))
        following = next((r for r in rows[index + 1 :] if not r.text.startswith(b"#")), row)
        if len(names) + 1 == width == len(following.cells) and (found or index == 0):
            has_row_names = len(names) > 1 and _have_row_names(rows[index + 1 :], syntax, width)
            names = ["", *names] if has_row_names else names
        if by_spaces and len(names) != width and found < 2:
            continue  # Any title has spaces.
        # The first row that holds several names asked for is the header, whatever comes later,
        # unless it only announces the header that follows it.
        is_certain = 1 < found == len(wanted)
        if is_certain and following is not row and (is_comment or widths[index] != width):
            announces = wanted <= set(map(fold, following.names))
            is_certain = not announces and not (is_comment and len(following.cells) != len(names))
        # Evidence in falling order of strength; among equals the earliest row wins, then a tab.
        rank = (
            is_certain,
            is_certain and not by_spaces,
            -row.line if is_certain else 0,
            bool(wanted) and found == len(wanted),
            found > 0,
            len(names) > 1,
            len(names) == width,
            found,
            2 * sum(bool(_NOT_A_NAME.fullmatch(name)) for name in names) < sum(map(bool, names)),
            not by_spaces,
            _used_width(names) >= used_width,  # Spreadsheets pad titles with empty cells.
            not is_comment,
            len(following.cells) == len(names),
            -row.line,
            syntax.separator == b"\t",
        )
        yield rank, index, names
