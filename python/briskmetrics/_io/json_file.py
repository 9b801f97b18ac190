"""Read JSON records. Each block is typed afresh, so no early row decides how later ones read."""

import functools
import itertools
import json
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing

import numpy as np
import pyarrow.json

from .ahead import run_ahead
from .arrow import Array, DataType, from_numpy, from_strings, is_list, one_chunk, own_buffer, pa
from .batch import Locate, Role, Roles, SourceBatch, SourceError, UnexpectedList, cell_error, quoted
from .names import MissingColumn
from .options import ReadOptions
from .text_blocks import Block, TextFile, whole_lines
from .text_cells import clean_cells, parsing_threads
from .text_numbers import NumberReader

_SAMPLE_ROWS = 100
_BLOCKS_SEARCHED = 64

# Keeps quotes, commas and brackets, with braces as brackets, and makes all else zero.
_STRUCTURE = bytes(dict(zip(b'",[]{}', b'",[][]', strict=True)).get(byte, 0) for byte in range(256))
_CONFLICT = object()  # The value of a field that a record gives twice, in different ways.

type Record = dict[str, object]


def _blocks(file: TextFile) -> Generator[Block]:
    if not file.head.lstrip().startswith(b"["):
        return file.blocks(whole_lines)
    file.unit, file.unclosed = "record", "a bracket"
    return file.blocks(_array_as_lines)


def _array_as_lines(data: bytes) -> tuple[bytes, bytes]:
    """The whole records at the start of an array, one on each line, and the rest as an array."""
    octets = np.frombuffer(
        data.replace(b"\\\\", b"__").replace(b'\\"', b"__").translate(_STRUCTURE), np.uint8
    )
    places = np.flatnonzero(octets)
    marks = octets[places]
    marks[np.logical_xor.accumulate(marks == ord('"'))] = 0
    opens, closes = marks == ord("["), marks == ord("]")
    depth = np.cumsum(opens.astype(np.int32) - closes)
    ends = places[((marks == ord(",")) & (depth == 1)) | (closes & (depth == 0))]
    if not len(ends):
        return b"", data.lstrip()
    lines = np.frombuffer(data[: ends[-1] + 1].replace(b"\n", b" "), np.uint8).copy()
    lines[places[opens & (depth == 1) & (places < ends[-1])]] = ord(" ")
    lines[ends] = ord("\n")
    rest = data[ends[-1] + 1 :]
    return lines.tobytes(), b"[" + rest if data[ends[-1]] == ord(",") else rest.lstrip()


def _record(pairs: list[tuple[str, object]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        record |= {name: _CONFLICT for name, value in pairs if value != record[name]}
    return record


def _lines(block: Block, most: int = -1) -> Iterator[tuple[int, bytes]]:
    lines = block.data.split(b"\n", most)[:-1]
    return ((line, text) for line, text in enumerate(lines, block.first_line) if text.strip())


def _row_lines(block: Block) -> Iterator[int]:
    return (line for line, _ in _lines(block))


def _records(
    file: TextFile, block: Block, most: int = -1, as_text: bool = False
) -> Iterator[Record]:
    """With `as_text`, numbers stay as they are spelled, and NaN is null."""
    load = json.JSONDecoder(strict=False).decode
    if as_text:
        load = json.JSONDecoder(
            strict=False,
            parse_int=str,
            parse_float=str,
            parse_constant=lambda word: None if word == "NaN" else word,
            object_pairs_hook=_record,
        ).decode
    for line, text in _lines(block, most):
        try:
            record = load(text.decode())
        except ValueError, RecursionError:
            record = None
        if not isinstance(record, dict):
            raise file.error(
                line, f"expected one JSON object, found {quoted(text.decode().strip())}"
            )
        yield record


def column_names(file: TextFile) -> list[str]:
    with closing(_blocks(file)) as blocks:
        first = itertools.islice(blocks, 1)
        records = (record for block in first for record in _records(file, block, 10 * _SAMPLE_ROWS))
        return list(dict.fromkeys(name for record in records for name in record))


def _check_present(file: TextFile, wanted: Iterable[str]) -> None:
    """Writers may omit null fields, so a column need not appear in the first rows."""
    present = column_names(file)
    for name in wanted if present or b"{" in file.head else ():
        if name not in present:
            keys = {json.dumps(name, ensure_ascii=escape).encode() for escape in (True, False)}
            with closing(_blocks(file)) as blocks:
                searched = itertools.islice(blocks, _BLOCKS_SEARCHED)
                if not any(key in block.data for block in searched for key in keys):
                    raise MissingColumn(name, present, file.name)


def _likely_type(values: list[object], role: Role) -> DataType:
    kinds = set(map(type, values))
    if list in kinds and role in (Role.NUMBER, Role.ITEMS):
        items = [item for value in values if isinstance(value, list) for item in value]
        return pa.list_(_likely_type([item for item in items if not isinstance(item, list)], role))
    if role is Role.NUMBER or (role is Role.LABEL and float in kinds):
        return pa.float64()
    return pa.int64() if int in kinds else pa.bool_() if bool in kinds else pa.string()


def _parse_uniform(file: TextFile, block: Block, roles: Roles) -> dict[str, Array] | None:
    """Arrow's fast reading, or None unless the block keeps to the types of its first rows."""
    sample = list(_records(file, block, _SAMPLE_ROWS))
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


def _as_text(values: list[object], name: str, locate: Locate) -> Array:
    for row, value in enumerate(values):
        if value is _CONFLICT:
            raise cell_error(locate(row), name, "the field appears twice, with different values")
        if isinstance(value, list | dict):
            problem = f"expected a single value, found {quoted(json.dumps(value, default=str))}"
            kind = UnexpectedList if isinstance(value, list) else SourceError
            raise cell_error(locate(row), name, problem, kind)
    return from_strings([v if isinstance(v, str | None) else json.dumps(v) for v in values])


def _mixed_column(values: list[object], role: Role, name: str, locate: Locate) -> Array:
    """A column from parsed records, whose numbers are still spelled as in the file."""
    if role not in (Role.NUMBER, Role.ITEMS) or not any(isinstance(v, list) for v in values):
        return _as_text(values, name, locate)
    if role is Role.ITEMS and any(isinstance(value, str) for value in values):
        spelled = [json.dumps(v, default=str) if isinstance(v, list) else v for v in values]
        return _as_text(spelled, name, locate)  # Text is split into items later, by one rule.
    lists: list[list[object]] = []
    for row, value in enumerate(values):
        if not isinstance(value, list | None):
            raise cell_error(locate(row), name, "expected a list, as in the other rows")
        lists.append(value or [])
    offsets = np.cumsum([0, *map(len, lists)], dtype=np.int32)

    def locate_item(item: int) -> str:
        return locate(int(np.searchsorted(offsets, item, side="right")) - 1)

    items = _as_text([item for items in lists for item in items], name, locate_item)
    if role is Role.NUMBER:
        numbers = NumberReader()
        items = numbers.read(items, name, locate_item)
        numbers.finish()
    absent = from_numpy(np.array([value is None for value in values], bool))
    return pa.ListArray.from_arrays(from_numpy(offsets), items, mask=absent)


def read(file: TextFile, roles: Roles, options: ReadOptions) -> Iterator[SourceBatch]:
    """Numbers come as floats, and the other columns as text."""
    _check_present(file, roles)
    blocks, numbers = functools.partial(_blocks, file), NumberReader(False, options.na_values)

    def parse(block: Block) -> tuple[dict[str, Array], Locate, Block]:
        locate = file.locator(block, blocks, _row_lines)
        columns = _parse_uniform(file, block, roles)
        if columns is None:
            rows = list(_records(file, block, as_text=True))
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
