"""Expand paths, globs and folders into a list of data files."""

import errno
import fnmatch
import glob
import os
import re
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import TypeGuard
from urllib.parse import unquote

from .batch import SourceError
from .copies import refuse_copies
from .table_folders import refuse_tables

type Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

# What Hadoop, Spark, Arrow and Databricks write beside their data.
_MARKER = re.compile(r"_SUCCESS|_(common_)?metadata|_(started|committed)_\w+|.*\.crc")
_README = re.compile(r"readme(\.txt|\.html)?|readme.*\.(md|rst)", re.IGNORECASE)
_SCRATCH_FOLDER = re.compile(r"_temporary|_te?mp([._-].*)?|_logs|__MACOSX|__pycache__")


@dataclass(frozen=True)
class DataFile:
    path: str
    size: int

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


def list_files(source: Paths) -> list[DataFile]:
    """Each data file once, in the order in which the source first leads to it."""
    given = [source] if isinstance(source, str | os.PathLike) else source
    entries = [os.path.expanduser(os.fsdecode(entry)) for entry in given]
    search = _Search()
    paths = [path for entry in entries for path in search.expand(entry)]
    files: dict[object, DataFile] = {}
    named, literal = set(), set(entries)
    for path in paths:
        status = os.stat(path)
        file = DataFile(path, status.st_size)
        if len(paths) > 1 and _holds_no_rows(file):  # A shell's `logs/*` brings these along.
            continue
        if not stat.S_ISREG(status.st_mode):
            raise SourceError(f"{path} is not a regular file; save a pipe's data to one first")
        # Some network drives do not number their files.
        identity = (status.st_dev, status.st_ino or os.path.realpath(path))
        files[identity] = _better_path(files.get(identity, file), file)
        if path in literal:
            named.add(identity)
    if not files:
        raise SourceError(f"no data files in {', '.join(entries) or 'the list'}")
    if len(files) > 1:
        refuse_copies([file.path for file in files.values()], {files[key].path for key in named})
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


def _is_left_out(path: str) -> bool:
    """Whether folders and wildcards pass over this file or folder."""
    name = os.path.basename(path)
    if not os.path.isdir(path):
        return bool(name.startswith(".") or _README.fullmatch(name) or _MARKER.fullmatch(name))
    if "=" in name or not name.startswith((".", "_")):
        return False
    if name.startswith(".") or _SCRATCH_FOLDER.fullmatch(name) or not os.listdir(path):
        return True
    raise SourceError(
        f"{path} may hold data, or work files as Spark's folders with a leading _ do. Leave it "
        f"out with a glob such as {os.path.join(os.path.dirname(path), '[!_]*')}, and list it "
        "beside that glob to read it too"
    )


class _Search:
    """Finds the files of several entries, and remembers the folders that it has been to."""

    def __init__(self) -> None:
        self._walked: set[object] = set()
        self._outside_tables: set[str] = set()

    def expand(self, entry: str) -> Iterator[str]:
        if "://" in entry:
            raise SourceError(f"{entry} is not a local path; download it, or pass an Arrow stream")
        if os.path.exists(entry):
            refuse_tables(entry, self._outside_tables)
            yield from self._walk(entry)
            return
        matches = sorted(glob.glob(entry, recursive=True))
        if not matches:
            raise FileNotFoundError(errno.ENOENT, "No file or folder matches", entry)
        # A wildcard reaches what a folder would leave out only by asking for it, as `_old*` does.
        parts = PurePath(entry).parts
        asked = [part for part in parts if part.startswith((".", "_"))]
        for match in matches:
            refuse_tables(match, self._outside_tables)
            if not any(
                step.name not in ("", *parts)
                and not any(fnmatch.fnmatch(step.name, part) for part in asked)
                and _is_left_out(str(step))
                for step in (*reversed(PurePath(match).parents), PurePath(match))
            ):
                yield from self._walk(match)

    def _walk(self, path: str) -> Iterator[str]:
        is_folder = os.path.isdir(path)
        if is_folder or os.path.islink(path):
            refuse_tables(path, self._outside_tables)
        if not is_folder:
            yield path
            return
        # Links and `**` lead to a folder again. That only matters under other partition values.
        visit = (os.path.realpath(path), frozenset(_partitions(path).items()))
        if visit not in self._walked:
            self._walked.add(visit)
            for name in sorted(os.listdir(path)):
                if not _is_left_out(child := os.path.join(path, name)):
                    yield from self._walk(child)
