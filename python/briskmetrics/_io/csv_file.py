"""Read CSV and TSV files as people save them."""

import functools
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from .ahead import run_ahead
from .arrow import one_chunk, pa
from .batch import Role, Roles, SourceBatch, SourceError
from .csv_header import find_header, fold
from .csv_rows import BlockParser
from .names import find_columns
from .text_blocks import Block, locate_in_block, read_blocks, read_head
from .text_cells import clean_cells, parsing_threads
from .text_numbers import NumberReader


def column_names(path: str) -> list[str]:
    return [name for name in find_header(read_head(path), (), path).names if name]


def read(path: str, roles: Roles) -> Iterator[SourceBatch]:
    """Numbers come as floats, and the other columns as text."""
    head = read_head(path)
    header = find_header(head, roles, path)
    positions = find_columns(roles, header.names, path, fold)
    parser = BlockParser(path, header, head)
    numbers = NumberReader(point_may_group=header.syntax.separator == b";")
    numbers.preview(parser.first_cells([positions[n] for n in roles if roles[n] is Role.NUMBER]))
    blocks = functools.partial(read_blocks, path, header.syntax.last_row_end, header.end)

    def types(number_type: Any) -> dict[int, Any]:
        by_role = {Role.NUMBER: number_type, Role.LABEL: pa.dictionary(pa.int32(), pa.binary())}
        by_role[Role.KEY] = by_role[Role.GROUP] = by_role[Role.LABEL]
        kinds: dict[int, Any] = {}
        for name, role in roles.items():
            kind = by_role.get(role, pa.binary())
            # Two spellings of a name can give one column two roles.
            kinds[positions[name]] = kind if positions[name] not in kinds else pa.binary()
        return kinds

    def parse(block: Block) -> tuple[Any, Block]:
        mark = numbers.decimal_mark  # Until the file shows it, numbers are read as text.
        table = parser.parse(block, types(pa.float64()), mark) if mark else None
        if table is None:
            table = parser.parse(block, types(pa.binary()), ".")
        if table is None:
            raise SourceError(f"{path}, from line {block.first_line}: the text is not valid CSV")
        return table, block

    calls = (functools.partial(parse, block) for block in blocks())
    with closing(run_ahead(calls, parsing_threads())) as tables:
        for table, block in tables:
            locate = locate_in_block(path, block, blocks, parser.row_lines)
            columns = {}
            for name, role in roles.items():
                column = one_chunk(table[str(positions[name])])
                if column.type != pa.float64():
                    column = clean_cells(column, role, name, locate, numbers)
                columns[name] = column
            yield SourceBatch(columns, table.num_rows, 0, locate, block.progress)
    numbers.finish()
