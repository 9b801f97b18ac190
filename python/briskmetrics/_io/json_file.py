"""Read JSON Lines. Every block is typed afresh, so no early row decides how later ones read."""

import functools
import itertools
import json
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any

import numpy as np
import pyarrow.json

from .ahead import run_ahead
from .arrow import from_numpy, from_strings, is_list, one_chunk, own_buffer, pa
from .batch import Locate, Role, Roles, SourceBatch, SourceError, UnexpectedList, cell_error, quoted
from .names import MissingColumn
from .text_blocks import Block, decode, locate_in_block, read_blocks
from .text_cells import clean_cells, parsing_threads
from .text_numbers import NumberReader

_SAMPLE_ROWS = 100
_BLOCKS_SEARCHED = 64


def _lines(block: Block, most: int = -1) -> Iterator[tuple[int, bytes]]:
    lines = block.data.split(b"\n", most)[:-1]
    return ((line, text) for line, text in enumerate(lines, block.first_line) if text.strip())


def _row_lines(block: Block) -> Iterator[int]:
    return (line for line, _ in _lines(block))


def _records(path: str, block: Block, most: int = -1, **parsers: Any) -> Iterator[dict[str, Any]]:
    load = json.JSONDecoder(strict=False, **parsers).decode
    for line, text in _lines(block, most):
        try:
            record = load(decode(text))
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise SourceError(
                f"{path}, line {line}: expected one JSON object on each line, "
                f"found {quoted(decode(text))}"
            )
        yield record


def column_names(path: str) -> list[str]:
    with closing(read_blocks(path)) as blocks:
        first = itertools.islice(blocks, 1)
        records = (record for block in first for record in _records(path, block, 10 * _SAMPLE_ROWS))
        return list(dict.fromkeys(name for record in records for name in record))


def _check_present(path: str, wanted: Iterable[str]) -> None:
    """Writers may omit null fields, so a column need not appear in the first rows."""
    present = column_names(path)
    for name in wanted:
        if name not in present:
            keys = {json.dumps(name, ensure_ascii=escape).encode() for escape in (True, False)}
            with closing(read_blocks(path)) as blocks:
                searched = itertools.islice(blocks, _BLOCKS_SEARCHED)
                if not any(key in block.data for block in searched for key in keys):
                    raise MissingColumn(name, present, path)


def _likely_type(values: list[Any], role: Role) -> Any:
    kinds = set(map(type, values))
    if list in kinds and role in (Role.NUMBER, Role.ITEMS):
        items = [item for value in values if isinstance(value, list) for item in value]
        return pa.list_(_likely_type([item for item in items if not isinstance(item, list)], role))
    if role is Role.NUMBER or (role is Role.LABEL and float in kinds):
        return pa.float64()
    return pa.int64() if int in kinds else pa.bool_() if bool in kinds else pa.string()


def _parse_uniform(path: str, block: Block, roles: Roles) -> dict[str, Any] | None:
    """Arrow's fast reading, or None unless the block keeps to the types of its first rows."""
    sample = list(_records(path, block, _SAMPLE_ROWS))
    types = {name: _likely_type([row.get(name) for row in sample], roles[name]) for name in roles}
    if b"\nnull" in block.data:  # Arrow would take it for a row.
        return None
    try:
        table = pyarrow.json.read_json(
            own_buffer(block.data),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(block.data) + 1),
            pyarrow.json.ParseOptions(pa.schema(types), unexpected_field_behavior="ignore"),
        )
        table.validate(full=True)
    except pa.ArrowInvalid:
        return None
    if table.num_rows != block.lines and table.num_rows != sum(1 for _ in _lines(block)):
        return None
    columns = {name: one_chunk(table[name]) for name in roles}
    for name, column in columns.items():
        if roles[name] is not Role.NUMBER:
            text = pa.list_(pa.string()) if is_list(column.type) else pa.string()
            columns[name] = column.cast(text)
    return columns


def _as_text(values: list[Any], name: str, locate: Locate) -> Any:
    for row, value in enumerate(values):
        if isinstance(value, list | dict):
            problem = f"expected a single value, found {quoted(json.dumps(value))}"
            kind = UnexpectedList if isinstance(value, list) else SourceError
            raise cell_error(locate(row), name, problem, kind)
    return from_strings([json.dumps(v) if isinstance(v, bool) else v for v in values])


def _mixed_column(values: list[Any], role: Role, name: str, locate: Locate) -> Any:
    """A column from parsed records, whose numbers are still spelled as in the file."""
    if role not in (Role.NUMBER, Role.ITEMS) or not any(isinstance(v, list) for v in values):
        return _as_text(values, name, locate)
    for row, value in enumerate(values):
        if isinstance(value, str) and role is Role.ITEMS:
            values[row] = value.split()
        elif not isinstance(value, list | None):
            raise cell_error(locate(row), name, "expected a list, as in the other rows")
    offsets = np.cumsum([0, *(len(value or ()) for value in values)], dtype=np.int32)

    def locate_item(item: int) -> str:
        return locate(int(np.searchsorted(offsets, item, side="right")) - 1)

    items = _as_text([item for value in values for item in value or ()], name, locate_item)
    if role is Role.NUMBER:
        numbers = NumberReader()
        items = numbers.read(items, name, locate_item)
        numbers.finish()
    absent = from_numpy(np.array([value is None for value in values], bool))
    return pa.ListArray.from_arrays(from_numpy(offsets), items, mask=absent)


def read(path: str, roles: Roles) -> Iterator[SourceBatch]:
    """Numbers come as floats, and the other columns as text."""
    _check_present(path, roles)
    blocks, numbers = functools.partial(read_blocks, path), NumberReader()

    def parse(block: Block) -> tuple[dict[str, Any], Locate, Block]:
        locate = locate_in_block(path, block, blocks, _row_lines)
        columns = _parse_uniform(path, block, roles)
        if columns is None:
            rows = list(_records(path, block, parse_int=str, parse_float=str, parse_constant=str))
            columns = {
                name: _mixed_column([row.get(name) for row in rows], role, name, locate)
                for name, role in roles.items()
            }
        return columns, locate, block

    calls = (functools.partial(parse, block) for block in blocks())
    with closing(run_ahead(calls, parsing_threads())) as parsed:
        for columns, locate, block in parsed:
            for name, column in columns.items():
                if column.type == pa.string():
                    columns[name] = clean_cells(column, roles[name], name, locate, numbers)
            yield SourceBatch(columns, len(column), 0, locate, block.progress)
    numbers.finish()
