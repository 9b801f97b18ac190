"""Tell the rows of data in a CSV file from its titles, comments and repeated headers.

A row is left out only if it cannot be data. One that could be either is an error.
"""

import functools
import re

from .batch import SourceError, quoted
from .csv_header import Header, Row, fold
from .text_blocks import Block, TextFile
from .text_missing import NO_LABEL, NUMBER_OR_TRUTH

_TOTAL = re.compile(rb"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)


def _is_value(cell: str) -> bool:
    """Whether the cell would be at home in a column of numbers, dates or truth values."""
    pattern = rf"{NUMBER_OR_TRUTH}|{NO_LABEL}|[\[{{]?[0-9][-+0-9.,:/TZ \]}}]*|"
    return re.fullmatch(pattern, cell) is not None


class DataRules:
    """Judges a row by the first rows below the header, and by the columns in use."""

    def __init__(self, file: TextFile, header: Header, used: set[int], numbers: set[int]) -> None:
        self._file, self._header, self._used, self._numbers = file, header, used, numbers
        self._names = [fold(name) for name in header.names]
        self._width = len(self._names)
        self.used_names = {self._names[position] for position in used}
        # Every header has this piece of a name in it, and few rows of data do.
        pieces = re.findall(rb"\w+", " ".join(header.names[position] for position in used).encode())
        self._a_name = re.compile(max(pieces, key=len, default=b""), re.IGNORECASE).search

    @functools.cached_property
    def _rows(self) -> list[Row]:
        return [row for row in self._header.below() if len(row.cells) == self._width]

    @functools.cached_property
    def _sample(self) -> list[list[str]]:
        rows = [row for row in self._rows if not row.text.startswith(b"#")] or self._rows
        names = (row.names for row in rows)
        return [cells for cells in names if set(map(fold, cells)) != set(self._names)]

    @functools.cached_property
    def _typed(self) -> set[int]:
        """The columns that hold numbers, dates or truth values."""
        columns = enumerate(zip(*self._sample, strict=True))
        return self._numbers | {
            i for i, cells in columns if any(cells) and all(map(_is_value, cells))
        }

    @functools.cached_property
    def _words(self) -> set[str]:
        return {cell for cells in self._sample for cell in cells}

    @functools.cached_property
    def _hashed(self) -> list[Row]:
        """The first rows that start with a value such as `#fff`, and not with a comment."""
        rows = self._rows
        hashed = [row for row in rows if row.cells[0].startswith(b"#") and 0 not in self._typed]
        return hashed if hashed == rows else [row for row in hashed if not self._is_prose(row)]

    def _fits(self, cells: list[str]) -> bool:
        return all(_is_value(cell) for i, cell in enumerate(cells) if i in self._typed)

    def _is_marked(self, row: Row) -> bool:
        """Whether the row starts as most comments do, with `#`, a space and some text."""
        separator = re.escape(self._header.syntax.separator)
        return re.match(rb"#+ +[^ %s]" % separator, row.text) is not None

    def _is_prose(self, row: Row) -> bool:
        spaced = b", " in row.text and b", " not in self._header.row.text
        return spaced or b" " in row.cells[0].strip() or self._is_marked(row)

    def check_rows_above(self) -> None:
        for row in self._header.above:
            cells = row.names
            if self._is_marked(row) or (len(cells) == 1 < self._width):
                continue
            used = [cells[i] if i < len(cells) else "" for i in self._used]
            is_like_data = self._typed & self._used or self._words.intersection(used)
            if all(map(_is_value, cells)) or (all(used) and self._fits(cells) and is_like_data):
                header = self._file.place(self._header.row.line)
                raise self._file.error(
                    row.line,
                    f"the row could be data, but lies above the header ({header}); "
                    "move the header up, or delete the row",
                )

    def is_data(self, row: Row) -> bool:
        """Raises an error for a row that is faulty, or that may or may not be data."""
        if not b"".join(row.cells).strip() or (self._a_name(row.text) and self._is_header(row)):
            return False
        if row.text.startswith(b"#") and self._is_comment(row):
            return False
        if b"\n" in row.text and self._header.syntax.has_runaway_quote(row.text):
            raise self._file.error(row.line, "a quote is not closed in its cell")
        if len(row.cells) != self._width:
            raise self._ragged(row)
        return True

    def _is_header(self, row: Row) -> bool:
        if row.text == self._header.row.text and row.names != self._header.names:
            return True  # It starts with `#`, or has no cell for the row names.
        cells = row.names
        names = [fold(cell) for cell in cells]
        if not self.used_names.issubset(names) or len(names) != self._width:
            return False
        # Where a table's index has no name, its header is the one row that starts empty.
        lacks_index = not names[0] and 0 in self._typed and all(row[0] for row in self._sample)
        if not self._fits(cells) or (lacks_index and names == self._names):
            if all(names[position] == self._names[position] for position in self._used):
                return True
            if len(self._used) > 1:
                raise self._file.error(row.line, "a second header has its columns in another order")
        if set(names) != set(self._names) or all(_is_value(c) or c in self._words for c in cells):
            return False
        raise self._file.error(
            row.line,
            "the row may be a second header or may be data; "
            "delete it, or rename the columns if it is data",
        )

    def _is_comment(self, row: Row) -> bool:
        first, *others = cells = row.names
        is_marked = self._is_marked(row)
        if is_marked and others and not any(others):  # As a spreadsheet pads a comment.
            return True
        if len(cells) != self._width:
            if not others:
                return is_marked or not self._hashed
            # A first cell with a separator in it makes a row too long, but leaves its end intact.
            ends_like_data = (
                len(cells) > self._width
                and self._typed
                and self._fits(["#", *cells[1 - self._width :]])
            )
            return is_marked and not self._hashed and not ends_like_data
        if self._hashed and (not is_marked or any(map(self._is_marked, self._hashed))):
            return False
        if is_marked and not self._fits(cells):
            return True
        is_hashed_number = 0 in self._typed and _is_value(first[1:]) and not _is_value(first)
        if self._is_prose(row) or is_hashed_number:
            raise self._file.error(
                row.line,
                "the row may be a comment or may be data; "
                "delete it, or put its first cell in quotes if it is data",
            )
        return False

    def _ragged(self, row: Row) -> SourceError:
        names, cells = self._header.names, row.names
        if len(cells) < len(names):
            detail = f"the row ends before column {quoted(names[len(cells)])}"
        else:
            detail = (
                f"{quoted(cells[len(names)])} follows the last column, {quoted(names[-1])}; "
                f"a value that holds {self._header.syntax.separator.decode()!r} must be in quotes"
            )
        return self._file.error(
            row.line, f"expected {len(names)} cells, found {len(cells)}: {detail}"
        )

    def refuse_totals(self, last: Block) -> None:
        """A spreadsheet's closing row of sums would otherwise be scored as one more sample."""
        separator = self._header.syntax.separator
        data = last.data.rstrip(b' \t\n"' + separator)
        first, *others = (c.strip(b' "') for c in data[data.rfind(b"\n") + 1 :].split(separator))
        if _TOTAL.fullmatch(first) and all(re.fullmatch(rb"[-+0-9.,eE% ]*", c) for c in others):
            starts = re.compile(rb'^"?%s' % re.escape(first), re.MULTILINE)
            # A word that also starts another row is a class.
            if all(len(starts.findall(rows)) < 2 for rows in (self._file.head, data)):
                raise self._file.error(
                    last.first_line + data.count(b"\n"),
                    f"the last row starts with {quoted(first.decode())} and looks like a row of "
                    "totals; delete it, or move it up if it is data",
                )
