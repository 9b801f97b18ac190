"""Read a list of files, each in the format that its content shows, as one run of batches."""

import functools
import importlib
import itertools
import re
from collections.abc import Callable, Container, Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .ahead import read_ahead, run_ahead
from .arrow import Array, from_numpy, from_strings, is_text, pa
from .batch import Role, Roles, SourceBatch, SourceError, cell_error
from .na_values import with_nulls
from .names import MissingColumn
from .options import ReadOptions
from .paths import DataFile
from .storage import Content
from .streams import coalesce
from .text_blocks import TextFile
from .text_cells import DICTIONARY_ROLES, clean_cells
from .text_labels import LabelTyping
from .text_numbers import NumberReader

_MAGIC = {
    b"PAR1": "parquet_file",
    b"ARROW1": "ipc_file",
    b"\xff\xff\xff\xff": "ipc_file",
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0\xa1\xb1": "workbook",
}
_BINARY_SUFFIXES = (".parquet", ".pq", ".arrow", ".arrows", ".feather", ".ipc")
# A comment or a Markdown fence above the records is refused by the JSON reader, which names it.
_JSON_START = re.compile(rb'\s*+(?:(?:#|//|```).*\s++)*+((\[\s*)?\{\s*("|\}|$)|\[\s*\]\s*$)')
_WORTH_A_THREAD = 1 << 20
_OBJECTS_AT_ONCE = 8
_READ_ERRORS = (pa.ArrowException, OSError, EOFError, ValueError)

# Each batch of a file, and the names of its columns that were read from text.
type _Batches = Iterator[tuple[SourceBatch, Container[str]]]


class _Reader(NamedTuple):
    column_names: Callable[[], list[str]]
    read: Callable[[Roles], Iterator[SourceBatch]]
    is_typed: bool


def _with_partitions(names: list[str], file: DataFile) -> list[str]:
    return list(dict.fromkeys([*names, *file.partitions]))


@contextmanager
def _naming(file: DataFile) -> Iterator[None]:
    path = file.path
    try:
        yield
    except MissingColumn as error:
        name, present, where = error.args
        raise MissingColumn(name, _with_partitions(present, file), where) from None
    except ModuleNotFoundError as error:
        raise ImportError(
            f"reading {path} needs {error.name}, which is in the extra 'files': "
            "pip install 'briskmetrics[files]'"
        ) from error
    except SourceError, FileNotFoundError, PermissionError:
        raise
    except _READ_ERRORS as error:
        # A remote client's own error may hold a credential.
        raise file.storage.unreadable(path, error) from (None if file.storage.is_remote else error)


def _binary_format(content: Content) -> str | None:
    """The name of the module that reads the file, unless it is text."""
    path = content.name
    with content.open() as file:
        start = file.read(8)
    if not start:
        raise SourceError(f"{path} is empty")
    for magic, name in _MAGIC.items():
        if start.startswith(magic) and not (name == "parquet_file" and start[4:5].isalnum()):
            return name
    if path.lower().endswith(_BINARY_SUFFIXES):
        raise ValueError("it does not start as Parquet and Arrow files do")
    return None


def _reader(content: Content, options: ReadOptions) -> _Reader | None:
    """None for text without a line, as Spark compresses for a partition without rows."""
    source: Content | TextFile = content
    if (name := _binary_format(content)) is None:
        source = TextFile(content, options.encoding)
        if not source.head:
            return None
        name = "json_file" if _JSON_START.match(source.head) else "csv_file"
    # Loaded on demand: Parquet's libraries alone take 17 MB.
    module = importlib.import_module(f".{name}", __package__)
    is_typed = name in ("parquet_file", "ipc_file")
    read = functools.partial(module.read, source, **({} if is_typed else {"options": options}))
    return _Reader(functools.partial(module.column_names, source), read, is_typed)


def refuse_unused(files: list[DataFile], options: ReadOptions) -> None:
    if options.encoding or options.na_values == frozenset():
        formats = set()
        for file in files:
            formats.add(_binary_format(file.content()))
            if None in formats:
                break
        is_untyped = formats & {None, "workbook"} or any(file.partitions for file in files)
        options.refuse_unused(None in formats, bool(is_untyped), has_paths=True)


def file_column_names(files: list[DataFile], options: ReadOptions) -> list[str]:
    for file in files:
        with _naming(file):
            if reader := _reader(file.content(), options):
                return _with_partitions(reader.column_names(), file)
    raise SourceError(f"{files[0].path} is empty")


def _partition_column(
    value: str | None, role: Role, name: str, path: str, rows: int, options: ReadOptions
) -> Array:
    numbers = NumberReader(False, options.na_values)
    cell = clean_cells(from_strings([value]), role, name, lambda _: path, numbers)
    numbers.finish()
    return cell.take(from_numpy(np.zeros(rows, np.int32)))


def _read_file(file: DataFile, reader: _Reader, roles: Roles, options: ReadOptions) -> _Batches:
    partitions = {name: value for name, value in file.partitions.items() if name in roles}
    own_names = reader.column_names() if partitions else []
    partitions = {name: value for name, value in partitions.items() if name not in own_names}
    # Some column of the file must be read to count its rows.
    own_roles = {name: role for name, role in roles.items() if name not in partitions}
    for batch in reader.read(own_roles or dict.fromkeys(own_names[:1], Role.KEY)):
        columns = {
            name: _partition_column(partitions[name], role, name, file.path, batch.rows, options)
            if name in partitions
            else batch.columns[name]
            for name, role in roles.items()
        }
        yield replace(batch, columns=columns), partitions if reader.is_typed else roles


def _started(file: DataFile, roles: Roles, options: ReadOptions) -> _Batches | None:
    """The file's batches, of which the first is read already. None if it has no line."""
    content = file.content()

    def batches(reader: _Reader) -> _Batches:
        yield from _read_file(file, reader, roles, options)
        content.confirm()

    with _naming(file):
        if (reader := _reader(content, options)) is None:
            return None
        rest = batches(reader)
        return itertools.chain(list(itertools.islice(rest, 1)), rest)


def _check_same_types(batch: SourceBatch, roles: Roles, first_text: dict[str, bool]) -> None:
    """Group 7 and group "7" would be counted apart."""
    for name, column in batch.columns.items():
        if roles[name] in (Role.KEY, Role.GROUP, Role.LABEL) and column.null_count < batch.rows:
            text = is_text(column.type)
            if first_text.setdefault(name, text) != text:
                problem = "is text, but not" if text else "is not text, but is"
                raise cell_error(batch.locate(0), name, f"the column {problem} in an earlier file")


def read_files(
    files: list[DataFile],
    roles: Roles,
    labels: LabelTyping,
    options: ReadOptions,
    aliases: Mapping[str, str] | None = None,
) -> Generator[SourceBatch]:
    """A name in `aliases` stands for the column that the files know by another."""
    total = sum(file.size for file in files)
    is_remote = any(file.storage.is_remote for file in files)
    in_file = {name: (aliases or {}).get(name, name) for name in roles}
    file_roles = {in_file[name]: role for name, role in roles.items()}
    encoded = [name for name, role in roles.items() if role in DICTIONARY_ROLES]

    def typed(batch: SourceBatch, from_text: Container[str], progress: float) -> SourceBatch:
        columns = {name: batch.columns[in_file[name]] for name in roles}
        batch = replace(batch, columns=columns, progress=progress)
        if options.na_values:
            batch = with_nulls(batch, options.na_values)
        return labels.convert(batch, [name for name in encoded if in_file[name] in from_text])

    def pieces() -> Generator[SourceBatch]:
        done, has_content = 0, False
        first_text: dict[str, bool] = {}
        starts = (functools.partial(_started, file, file_roles, options) for file in files)
        started = run_ahead(starts, _OBJECTS_AT_ONCE) if is_remote else (call() for call in starts)
        with closing(started):
            for file, batches in zip(files, started, strict=True):
                has_content |= batches is not None
                with _naming(file):
                    for raw, from_text in batches or ():
                        progress = (done + file.size * (raw.progress or 0)) / total
                        batch = typed(raw, from_text, progress)
                        _check_same_types(batch, roles, first_text)
                        yield batch
                done += file.size
        if not has_content:
            raise SourceError(f"{files[0].path} is empty")

    # Joined on this thread, so that Ctrl-C waits for one piece at most.
    with closing(
        read_ahead(pieces()) if is_remote or total > _WORTH_A_THREAD else pieces()
    ) as ready:
        yield from coalesce(ready)
