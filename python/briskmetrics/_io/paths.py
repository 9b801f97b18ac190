"""Expand paths, URLs, globs and folders into a list of data files."""

import errno
import fnmatch
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import TypeGuard
from urllib.parse import unquote

from .batch import SourceError
from .copies import refuse_copies
from .locations import Location, Locator
from .storage import Content, Storage
from .table_folders import refuse_tables

type Paths = Location | Sequence[Location]

# What Hadoop, Spark, Arrow and Databricks write beside their data.
_MARKER = re.compile(r"_SUCCESS|_(common_)?metadata|_(started|committed)_\w+|.*\.crc")
_README = re.compile(r"readme(\.txt|\.html)?|readme.*\.(md|rst)", re.IGNORECASE)
_SCRATCH_FOLDER = re.compile(r"_temporary|_te?mp([._-].*)?|_logs|__MACOSX|__pycache__")


@dataclass(frozen=True)
class DataFile:
    path: str
    size: int
    storage: Storage

    def content(self) -> Content:
        return self.storage.content(self.path, self.size)

    @property
    def partitions(self) -> dict[str, str | None]:
        """The columns that Hive-style folders such as `country=FR` give to every row."""
        return _partitions(os.path.dirname(self.path))


def _partitions(folder: str) -> dict[str, str | None]:
    if "=" not in folder:
        return {}
    return {
        unquote(name): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for name, equals, value in (part.partition("=") for part in PurePath(folder).parts)
        if name and equals
    }


def is_paths(source: object) -> TypeGuard[Paths]:
    entries = source if isinstance(source, list | tuple) else [source]
    return all(isinstance(entry, str | os.PathLike) for entry in entries)


def list_files(source: Paths, filesystem: object = None) -> list[DataFile]:
    """Each data file once, in the order in which the source first leads to it."""
    given = [source] if isinstance(source, str | os.PathLike) else source
    entries = list(map(Locator(filesystem), given))
    searches = {storage: _Search(storage) for storage, _ in entries}
    paths = [(own, path) for own, entry in entries for path in searches[own].expand(entry)]
    files: dict[object, DataFile] = {}
    named, literal = set(), set(entries)
    for storage, path in paths:
        size, identity, is_regular = storage.status(path)
        file = DataFile(path, size, storage)
        if len(paths) > 1 and _holds_no_rows(file):  # A shell's `logs/*` brings these along.
            continue
        if not is_regular:
            raise SourceError(f"{path} is not a regular file; save a pipe's data to one first")
        files[identity] = _better_path(files.get(identity, file), file)
        if (storage, path) in literal:
            named.add(identity)
    if not files:
        names = ", ".join(entry for _, entry in entries)
        raise SourceError(f"no data files in {names or 'the list'}")
    for storage in searches if len(files) > 1 else ():
        own_paths = [file.path for file in files.values() if file.storage is storage]
        refuse_copies(own_paths, {files[key].path for key in named}, storage)
    return list(files.values())


def _holds_no_rows(file: DataFile) -> bool:
    """Markers, and the files of no bytes that Spark writes for partitions with no rows."""
    name = os.path.basename(file.path)
    return bool(_MARKER.fullmatch(name)) or (file.size == 0 and name.startswith(("_", "part-")))


def _better_path(first: DataFile, second: DataFile) -> DataFile:
    """Of two paths to one file, that which gives it all its partition columns."""
    if first is second or first.partitions.items() >= second.partitions.items():
        return first
    if first.partitions.items() <= second.partitions.items():
        return second
    raise SourceError(
        f"{first.path} and {second.path} are one file, linked into two partitions. Leave one out "
        "to count its rows once, or replace the link by a copy to count them in both"
    )


def _is_left_out(path: str, storage: Storage) -> bool:
    """Whether folders and wildcards pass over this file or folder."""
    name = os.path.basename(path)
    if not storage.is_folder(path):
        return bool(name.startswith(".") or _README.fullmatch(name) or _MARKER.fullmatch(name))
    if "=" in name or not name.startswith((".", "_")):
        return False
    if name.startswith(".") or _SCRATCH_FOLDER.fullmatch(name) or not storage.names(path):
        return True
    raise SourceError(
        f"{path} may hold data, or work files as Spark's folders with a leading _ do. Leave it "
        f"out with a glob such as {storage.join(os.path.dirname(path), '[!_]*')}, and list it "
        "beside that glob to read it too"
    )


class _Search:
    """Finds the files of several entries, and remembers the folders that it has been to."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._walked: set[object] = set()
        self._outside_tables: set[str] = set()

    def _refuse_tables(self, path: str) -> None:
        refuse_tables(path, self._outside_tables, self._storage)

    def expand(self, entry: str) -> Iterator[str]:
        storage = self._storage
        if storage.exists(entry):
            yield from self._walk(entry, is_entry=True)
            return
        matches = sorted(storage.glob(entry))
        if not matches:
            raise FileNotFoundError(errno.ENOENT, "No file or folder matches", entry)
        # A wildcard reaches what a folder would leave out only by asking for it, as `_old*` does.
        parts = PurePath(entry).parts
        asked = [part for part in parts if part.startswith((".", "_"))]
        for match in matches:
            self._refuse_tables(match)
            if not any(
                name not in ("", *parts)
                and not any(fnmatch.fnmatch(name, part) for part in asked)
                and _is_left_out(step, storage)
                for step, name in _steps(match)
            ):
                yield from self._walk(match)

    def _walk(self, path: str, *, is_entry: bool = False) -> Iterator[str]:
        storage = self._storage
        if is_folder := storage.is_folder(path):
            storage.expect_walk(path)
        if is_entry or is_folder or storage.is_link(path):
            self._refuse_tables(path)
        if not is_folder:
            yield path
            return
        # Links and `**` lead to a folder again. That only matters under other partition values.
        visit = (storage.real_path(path), frozenset(_partitions(path).items()))
        if visit not in self._walked:
            self._walked.add(visit)
            for name in sorted(storage.names(path)):
                if not _is_left_out(child := storage.join(path, name), storage):
                    yield from self._walk(child)


def _steps(path: str) -> Iterator[tuple[str, str]]:
    """Each folder on the way to the path, and the path itself, with its name."""
    names = re.finditer(f"[^/{re.escape(os.sep)}]+", path)
    return ((path[: name.end()], name[0]) for name in names if name[0] != ".")
