"""Parse one block of a CSV file into Arrow columns, leaving out the lines that are not data."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow.csv

from .arrow import own_buffer, pa
from .batch import SourceError, quoted
from .csv_header import Header
from .text_blocks import Block, decode

_TOTAL = re.compile(rb"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)
_ROWS_SAMPLED = 20


class BlockParser:
    def __init__(self, path: str, header: Header, head: bytes) -> None:
        self._path, self._header, self._syntax = path, header, header.syntax
        self._first_rows = head[header.end :]
        mark = re.escape(self._syntax.separator)
        self._blank_or_comment = re.compile(rb'\n(?:#|(?:[ \t%s]|"")++\n)' % mark)

    def parse(self, block: Block, types: dict[int, Any], decimal_mark: str) -> Any:
        """A table of the columns at the given positions, or None if a cell does not convert."""
        if block.is_last:
            self._refuse_totals(block)
        if not self._looks_untidy(block):
            table = self._parse_clean(block.data, types, decimal_mark)
            if table is not None and (table.num_rows == block.lines or b'"' not in block.data):
                return table
        rows = [row for _, row in self._data_rows(block)]
        return self._parse_clean(b"\n".join([*rows, b""]), types, decimal_mark)

    def first_cells(self, positions: list[int]) -> Iterator[bytes]:
        """The cells at these positions in the first few rows, as far as those are plainly data."""
        for _, row, _ in itertools.islice(self._syntax.rows(self._first_rows), _ROWS_SAMPLED):
            cells = self._syntax.cells(row)
            if len(cells) != len(self._header.names) or row == self._header.text or row[:1] == b"#":
                return
            yield from (cells[position] for position in positions)

    def row_lines(self, block: Block) -> Iterator[int]:
        return (line for line, _ in self._data_rows(block))

    def _parse_clean(self, data: bytes, types: dict[int, Any], decimal_mark: str) -> Any:
        named = {str(position): kind for position, kind in types.items()}
        try:
            return pyarrow.csv.read_csv(
                own_buffer(data or b"\n"),
                pyarrow.csv.ReadOptions(
                    column_names=[str(position) for position in range(len(self._header.names))],
                    use_threads=False,
                    block_size=len(data) + 1,
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self._syntax.separator.decode(), newlines_in_values=b'"' in data
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=named,
                    include_columns=list(named),
                    null_values=[""],
                    decimal_point=decimal_mark,
                ),
            )
        except pa.ArrowInvalid:
            return None

    def _looks_untidy(self, block: Block) -> bool:
        """Whether Arrow might read a line as data that is not, or misread a quote."""
        data, separator, header = block.data, self._syntax.separator, self._header.text
        if b'"' in data and b" " in data:
            octets = np.frombuffer(b"\n" + data, np.uint8)
            spaced = np.flatnonzero((octets[:-1] == ord(" ")) & (octets[1:] == ord('"')))
            if np.isin(octets[spaced - 1], list(b" \n" + separator)).any():
                return True
        # How the lines start rules out nearly all blocks, far faster than a search does.
        if header[0] in block.starts and b"\n%s\n" % header in b"\n" + data:
            return True
        odd_start = block.starts[0] <= ord("#") or separator[0] in block.starts
        return odd_start and self._blank_or_comment.search(b"\n" + data) is not None

    def _data_rows(self, block: Block) -> Iterator[tuple[int, bytes]]:
        """The line number and the tidied text of each row of data."""
        width = len(self._header.names)
        for line, row, _ in self._syntax.rows(block.data, block.first_line):
            cells = self._syntax.cells(row)
            if not b"".join(cells).strip() or (row == self._header.text and width > 1):
                continue
            if row.startswith(b"#") and len(cells) != width:
                continue
            if row.startswith(b"# ") and not b"".join(cells[1:]).strip():
                continue
            if self._syntax.has_runaway_quote(row):
                raise SourceError(f"{self._path}, line {line}: a quote is not closed in its cell")
            if len(cells) != width:
                raise self._ragged(line, cells)
            yield line, self._syntax.join(cells) if b' "' in row else row

    def _ragged(self, line: int, cells: list[bytes]) -> SourceError:
        names = self._header.names
        if len(cells) < len(names):
            detail = f"the row ends before column {quoted(names[len(cells)])}"
        else:
            extra = quoted(decode(cells[len(names)]))
            detail = (
                f"{extra} follows the last column, {quoted(names[-1])}; "
                f"a value that holds {self._syntax.separator.decode()!r} must be in quotes"
            )
        return SourceError(
            f"{self._path}, line {line}: expected {len(names)} cells, found {len(cells)}: {detail}"
        )

    def _refuse_totals(self, block: Block) -> None:
        """A spreadsheet's closing row of sums would otherwise be scored as one more sample."""
        data = block.data.rstrip(b' \t\n"' + self._syntax.separator)
        last_row = data[data.rfind(b"\n") + 1 :]
        first, *others = (cell.strip(b' "') for cell in last_row.split(self._syntax.separator))
        if (
            _TOTAL.fullmatch(first)
            and all(re.fullmatch(rb"[-+0-9.,eE ]*", cell) for cell in others)
            and not self._is_a_class(first, data)
        ):
            line = block.first_line + data.count(b"\n")
            raise SourceError(
                f"{self._path}, line {line}: the last row starts with {quoted(decode(first))} and "
                "looks like a row of totals; delete it, or move it up if it is data"
            )

    def _is_a_class(self, word: bytes, last_rows: bytes) -> bool:
        """Whether the word that starts the last row also starts another."""
        starts = re.compile(rb'^"?%s' % re.escape(word), re.MULTILINE)
        return any(len(starts.findall(rows)) > 1 for rows in (self._first_rows, last_rows))
