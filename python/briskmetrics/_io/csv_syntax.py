"""Rows and cells of CSV text whose lines end in line feeds.

Arrow parses clean blocks. This slower reading serves the header search, untidy blocks and errors.
"""

import functools
import re
from collections.abc import Iterator

_QUOTED = rb'"((?:[^"]++|"")*+)"'
_QUOTE = ord('"')


class Syntax:
    def __init__(self, separator: str) -> None:
        self.separator = separator.encode()
        mark = re.escape(self.separator)
        self._spaces = spaces = b"" if separator == " " else b" *+"
        cell = rb"(?:%s%s)?+([^%s\n]*+)" % (spaces, _QUOTED, mark)
        self._cell = re.compile(cell + mark)
        # Groups inside a possessive repeat trip a bug in `re`, and are not needed there.
        cell = re.sub(rb"\((?!\?)", b"(?:", cell)
        self._row = re.compile(rb"(%s(?:%s%s)*+)(?:\n|\Z)" % (cell, mark, cell))

    def rows(self, data: bytes, line: int = 1) -> Iterator[tuple[int, bytes, int]]:
        """Each row's first line number, its text, and the offset where the next row starts."""
        start = 0
        while start < len(data):
            end = data.find(b"\n", start) + 1 or len(data)
            row, lines = data[start:end].removesuffix(b"\n"), 1
            if _QUOTE in row and (match := self._row.match(data, start)):
                row, lines, end = match[1], match[0].count(b"\n"), match.end()
            yield line, row, end
            line, start = line + lines, end

    def cells(self, row: bytes) -> list[bytes]:
        if _QUOTE not in row:
            return row.split(self.separator)
        parts = self._cell.findall(row + self.separator)
        return [inside.replace(b'""', b'"') + after for inside, after in parts]

    def has_runaway_quote(self, row: bytes) -> bool:
        """Whether a quoted cell spans lines and ends mid-cell, as when stray quotes pair up."""
        parts = self._cell.findall(row + self.separator) if b"\n" in row else []
        return any(b"\n" in inside and after.strip() for inside, after in parts)

    def join(self, cells: list[bytes]) -> bytes:
        return self.separator.join(b'"%s"' % cell.replace(b'"', b'""') for cell in cells)

    def split(self, data: bytes) -> tuple[bytes, bytes]:
        """The whole rows of data that starts on a row, and what follows them."""
        data, unfinished = self.with_doubled_quotes(data)
        end = self._last_row_end(data)
        return data[:end], data[end:] + unfinished

    def with_doubled_quotes(self, data: bytes) -> tuple[bytes, bytes]:
        r"""Respells `\"`, as Spark and R write it, in rows that make sense in no other way.

        The second part is such a row that is cut off.
        """
        if b"\\" not in data or b'\\"' not in data:
            return data, b""
        rows: list[bytes] = []
        for usual, escaped, unfinished, other in self._escaped_rows.findall(data):
            if unfinished:
                return b"".join(rows), unfinished
            doubled = escaped and re.sub(rb'(\\\\)|\\(")', rb"\1\2\2", escaped)
            rows.append(usual or doubled or other)
        return b"".join(rows), b""

    @functools.cached_property
    def _escaped_rows(self) -> re.Pattern[bytes]:
        mark, spaces = re.escape(self.separator), self._spaces
        doubled, escaped = rb'(?:[^"]++|"")*+', rb'(?:[^"\\]++|\\.)*+'

        def cell(inside: bytes) -> bytes:
            return rb'(?:%s"%s"%s|[^"%s\n]*+)' % (spaces, inside, spaces, mark)

        def row(inside: bytes, last_cell: bytes) -> bytes:
            return rb"(?:%s%s)*+%s" % (cell(inside), mark, last_cell)

        kinds = [
            b"(?:%s\n)++" % row(doubled, cell(doubled)),
            row(escaped, cell(escaped) + b"\n"),
            row(escaped, rb'%s"%s\Z' % (spaces, escaped)),
            rb"[^\n]*+\n?",
        ]
        return re.compile(b"|".join(b"(%s)" % kind for kind in kinds), re.DOTALL)

    def _last_row_end(self, data: bytes) -> int:
        """The offset after the last line feed outside quotes, in data that starts on a row."""
        end = data.rfind(b"\n") + 1
        if not self._ends_in_quotes(data, end):
            return end
        end = 0
        for _, row, following in self.rows(data):
            if self._ends_in_quotes(row, len(row)) or following == end + len(row):
                break
            end = following
        return end

    def _ends_in_quotes(self, data: bytes, end: int) -> bool:
        """Works backwards, so that it usually looks at one quote only.

        An even run of quotes changes nothing. An odd run at the start of a cell opens or closes
        one. Any other odd run closes a cell or is plain text: either way, what follows is outside.
        """
        inside = False
        while (last := data.rfind(b'"', 0, end)) >= 0:
            end = last
            while end and data[end - 1] == _QUOTE:
                end -= 1
            if (last - end) % 2:
                continue
            while end and self._spaces and data[end - 1] == ord(" "):
                end -= 1
            if end and data[end - 1] not in self.separator + b"\n":
                break
            inside = not inside
        return inside
