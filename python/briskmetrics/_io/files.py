"""Read a list of files, each in the format that its content shows, as one run of batches."""

import importlib
import lzma
import re
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from types import ModuleType
from typing import Any

import numpy as np

from .ahead import read_ahead
from .arrow import from_numpy, from_strings, is_text, pa
from .batch import Role, Roles, SourceBatch, SourceError, cell_error
from .na_values import with_nulls
from .names import MissingColumn
from .options import ReadOptions
from .paths import DataFile
from .streams import coalesce
from .text_blocks import read_head
from .text_cells import clean_cells
from .text_labels import LabelTyping
from .text_numbers import NumberReader

_MAGIC = {b"PAR1": "parquet_file", b"ARROW1": "ipc_file", b"\xff\xff\xff\xff": "ipc_file"}
_TEXT_FORMATS = ("csv_file", "json_file")
_BINARY_SUFFIXES = (".parquet", ".pq", ".arrow", ".arrows", ".feather", ".ipc")
_JSON_START = re.compile(rb'\s*(\[\s*)?\{\s*("|\}|$)')
_WORTH_A_THREAD = 1 << 20
_READ_ERRORS = (pa.ArrowException, OSError, EOFError, ValueError, zlib.error, lzma.LZMAError)


def _with_partitions(names: list[str], file: DataFile) -> list[str]:
    return list(dict.fromkeys([*names, *file.partitions]))


@contextmanager
def _naming(file: DataFile) -> Iterator[None]:
    path = file.path
    try:
        yield
    except MissingColumn as error:
        name, present, _ = error.args
        raise MissingColumn(name, _with_partitions(present, file), path) from None
    except (SourceError, FileNotFoundError, PermissionError):
        raise
    except _READ_ERRORS as error:
        cause = " ".join(str(error).split()).encode("unicode_escape").decode()[:300]
        raise SourceError(
            f"{path} cannot be read, and may be truncated or corrupt: {cause}"
        ) from error


def _format(path: str) -> str:
    """The name of the module that reads the file."""
    with open(path, "rb") as file:
        start = file.read(8)
    if not start:
        raise SourceError(f"{path} is empty")
    for magic, name in _MAGIC.items():
        if start.startswith(magic) and not (name == "parquet_file" and start[4:5].isalnum()):
            return name
    if path.lower().endswith(_BINARY_SUFFIXES):
        raise ValueError("it does not start as Parquet and Arrow files do")
    head = read_head(path, 4096)
    if head.startswith((b"PK\x03\x04", b"\x28\xb5\x2f\xfd")) or b"\0" in head.partition(b"\n")[0]:
        raise SourceError(
            f"{path} is not Parquet, Arrow, or CSV or JSON Lines in UTF-8, UTF-16 or cp1252; "
            "unpack an archive, and save a workbook as CSV"
        )
    return "json_file" if _JSON_START.match(head) else "csv_file"


def _reader(name: str) -> ModuleType:
    # Loaded on demand: Parquet's libraries alone take 17 MB.
    return importlib.import_module(f".{name}", __package__)


def refuse_unused(files: list[DataFile], options: ReadOptions) -> None:
    if options.encoding or options.na_values == frozenset():
        has_text = any(_format(file.path) in _TEXT_FORMATS for file in files)
        options.refuse_unused(has_text, has_text)


def file_column_names(file: DataFile, options: ReadOptions) -> list[str]:
    with _naming(file):
        return _with_partitions(_reader(_format(file.path)).column_names(file.path), file)


def _partition_column(value: str | None, role: Role, name: str, path: str, rows: int) -> Any:
    numbers = NumberReader()
    cell = clean_cells(from_strings([value]), role, name, lambda _: path, numbers)
    numbers.finish()
    return cell.take(from_numpy(np.zeros(rows, np.int32)))


def _read_file(file: DataFile, roles: Roles, labels: LabelTyping) -> Iterator[SourceBatch]:
    path, format_name = file.path, _format(file.path)
    reader = _reader(format_name)
    partitions = {name: value for name, value in file.partitions.items() if name in roles}
    own_names = reader.column_names(path) if partitions else []
    partitions = {name: value for name, value in partitions.items() if name not in own_names}
    # Some column of the file must be read to count its rows.
    own_roles = {name: role for name, role in roles.items() if name not in partitions}
    own_roles = own_roles or dict.fromkeys(own_names[:1], Role.KEY)
    untyped = roles if format_name in _TEXT_FORMATS else partitions
    for batch in reader.read(path, own_roles):
        columns = {
            name: _partition_column(partitions[name], role, name, path, batch.rows)
            if name in partitions
            else batch.columns[name]
            for name, role in roles.items()
        }
        text_labels = [name for name in untyped if roles[name] is Role.LABEL]
        yield labels.convert(replace(batch, columns=columns), text_labels)


def _check_same_types(batch: SourceBatch, roles: Roles, first_text: dict[str, bool]) -> None:
    """Group 7 and group "7" would be counted apart."""
    for name, column in batch.columns.items():
        if roles[name] in (Role.KEY, Role.GROUP, Role.LABEL) and column.null_count < batch.rows:
            text = is_text(column.type)
            if first_text.setdefault(name, text) != text:
                problem = "is text, but not" if text else "is not text, but is"
                raise cell_error(batch.locate(0), name, f"the column {problem} in an earlier file")


def read_files(
    files: list[DataFile], roles: Roles, labels: LabelTyping, options: ReadOptions
) -> Generator[SourceBatch, None, None]:
    total = sum(file.size for file in files)

    def pieces() -> Generator[SourceBatch, None, None]:
        done = 0
        first_text: dict[str, bool] = {}
        for file in files:
            with _naming(file):
                for batch in _read_file(file, roles, labels):
                    if options.na_values:
                        batch = with_nulls(batch, options.na_values)
                    _check_same_types(batch, roles, first_text)
                    yield replace(
                        batch, progress=(done + file.size * (batch.progress or 0)) / total
                    )
            done += file.size
        labels.finish()

    # Joined on this thread, so that Ctrl-C waits for one piece at most.
    with closing(read_ahead(pieces()) if total > _WORTH_A_THREAD else pieces()) as ready:
        yield from coalesce(ready)
