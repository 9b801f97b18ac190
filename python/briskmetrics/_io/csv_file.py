"""Read CSV and TSV files as people save them."""

import functools
import itertools
from collections.abc import Iterator
from contextlib import closing

from .ahead import run_ahead
from .arrow import DataType, pa
from .batch import Role, Roles, SourceBatch
from .csv_data import DataRules
from .csv_header import find_header, fold
from .csv_rows import BlockParser, Columns
from .names import find_copies
from .options import ReadOptions
from .text_blocks import Block, TextFile
from .text_cells import DICTIONARY_ROLES, clean_cells, one_of_copies, parsing_threads
from .text_numbers import NumberReader

_ROWS_PREVIEWED = 20


def column_names(file: TextFile) -> list[str]:
    return list(dict.fromkeys(name for name in find_header(file, ()).names if name))


def read(file: TextFile, roles: Roles, options: ReadOptions) -> Iterator[SourceBatch]:
    """Numbers come as floats, and the other columns as text."""
    header = find_header(file, roles)
    positions = find_copies(roles, header.names, file.name, fold)
    uses = [(position, role) for name, role in roles.items() for position in positions[name]]
    of_numbers = {position for position, role in uses if role is Role.NUMBER}
    rules = DataRules(file, header, {position for position, _ in uses}, of_numbers)
    rules.check_rows_above()
    parser = BlockParser(header, rules)
    numbers = NumberReader(header.syntax.separator == b";", options.na_values)
    numbers.preview(
        row.cells[position]
        for row in itertools.islice(header.below(), _ROWS_PREVIEWED)
        if len(row.cells) == len(header.names) and not row.text.startswith(b"#")
        for position in of_numbers
    )
    header_end = header.row.line + header.row.text.count(b"\n")
    blocks = functools.partial(file.blocks, header.syntax.split, header_end)

    def types(number_type: DataType) -> dict[int, DataType]:
        by_role = dict.fromkeys(DICTIONARY_ROLES, pa.dictionary(pa.int32(), pa.string()))
        by_role[Role.NUMBER] = number_type
        kinds: dict[int, DataType] = {}
        for position, role in uses:  # Two spellings of a name can give one column two roles.
            kinds[position] = pa.string() if position in kinds else by_role.get(role, pa.string())
        return kinds

    def parse(block: Block) -> tuple[Columns, Block]:
        mark = numbers.decimal_mark  # Until the file shows it, numbers are read as text.
        parsed = parser.parse(block, types(pa.float64()), mark) if mark else None
        parsed = parsed or parser.parse(block, types(pa.string()), ".")
        if parsed is None:
            raise file.error(block.first_line, "the text from here on is not valid CSV")
        return parsed, block

    calls = (functools.partial(parse, block) for block in blocks())
    with closing(run_ahead(calls, parsing_threads())) as results:
        for parsed, block in results:
            locate = file.locator(block, blocks, parser.row_lines)
            columns = {}
            for name, role in roles.items():
                copies = [
                    clean_cells(parsed[i], role, name, locate, numbers) for i in positions[name]
                ]
                columns[name] = one_of_copies(copies, name, locate)
            yield SourceBatch(columns, len(copies[0]), 0, locate, block.progress)
    numbers.finish()
