"""Parse one block of a CSV file into Arrow columns, leaving out the lines that are not data."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow.csv

from .arrow import Array, DataType, count_matches, one_chunk, own_buffer, pa
from .csv_data import DataRules
from .csv_header import Header, Row
from .csv_plain import plain_columns
from .text_blocks import Block

type Columns = dict[int, Array]


class BlockParser:
    def __init__(self, header: Header, rules: DataRules) -> None:
        self._header, self._syntax, self._rules = header, header.syntax, rules
        mark = re.escape(self._syntax.separator)
        self._blank_or_comment = re.compile(rb'\n(?:#|(?:[ \t%s]|"")++\n)' % mark)
        self._a_name = rf"\s*(?i:{'|'.join(map(re.escape, rules.used_names))})\s*"

    def parse(self, block: Block, types: dict[int, DataType], decimal_mark: str) -> Columns | None:
        """The columns at the given positions, or None if a cell does not convert."""
        if block.is_last:
            self._rules.refuse_totals(block)
        if not self._looks_untidy(block):
            columns = None
            if decimal_mark == ".":
                width = len(self._header.names)
                columns = plain_columns(block, self._syntax.separator, width, types)
            columns = columns or self._parse_clean(block.data, types, decimal_mark)
            if columns is not None and self._are_all_data(block, columns):
                return columns
        join = self._syntax.join  # Arrow would take a quote after a space for text.
        rows = [join(cells) if b' "' in text else text for _, text, cells in self._data_rows(block)]
        return self._parse_clean(b"\n".join([*rows, b""]), types, decimal_mark)

    def row_lines(self, block: Block) -> Iterator[int]:
        return (row.line for row in self._data_rows(block))

    def _data_rows(self, block: Block) -> Iterator[Row]:
        texts = self._syntax.rows(block.data, block.first_line)
        rows = (Row(line, text, self._syntax.cells(text)) for line, text, _ in texts)
        return filter(self._rules.is_data, rows)

    def _parse_clean(
        self, data: bytes, types: dict[int, DataType], decimal_mark: str
    ) -> Columns | None:
        named = {str(position): kind for position, kind in types.items()}
        try:
            table = pyarrow.csv.read_csv(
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
                    check_utf8=False,  # The whole block has been checked.
                    column_types=named,
                    include_columns=list(named),
                    null_values=[""],
                    decimal_point=decimal_mark,
                ),
            )
        except pa.ArrowInvalid:
            return None
        return {position: one_chunk(table[str(position)]) for position in types}

    def _looks_untidy(self, block: Block) -> bool:
        """Whether Arrow might read a line as data that is not, or misread a quote."""
        data, separator = block.data, self._syntax.separator
        if b'"' in data and b" " in data and separator != b" ":
            octets = np.frombuffer(b"\n" + data, np.uint8)
            spaced = np.flatnonzero((octets[:-1] == ord(" ")) & (octets[1:] == ord('"')))
            if np.isin(octets[spaced - 1], list(b" \n" + separator)).any():
                return True
        # How the lines start rules out nearly all blocks, far faster than a search does.
        if separator[0] in block.starts and b"\n%s\n" % self._header.row.text in b"\n" + data:
            return True
        odd_start = block.starts[0] <= ord("#") or separator[0] in block.starts
        return odd_start and self._blank_or_comment.search(b"\n" + data) is not None

    def _are_all_data(self, block: Block, columns: Columns) -> bool:
        """False if stray quotes may have joined rows, or if a row may be a second header."""
        first = next(iter(columns.values()))
        if len(first) != block.lines and b'"' in block.data:
            return False
        if any(column.type == pa.float64() for column in columns.values()):
            return True  # A name among numbers would not have converted.
        values = sorted((getattr(c, "dictionary", c) for c in columns.values()), key=len)
        return not all(count_matches(cells, self._a_name) for cells in values)
