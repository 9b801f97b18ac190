"""Expand paths, globs and folders into a list of data files."""

import errno
import glob
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any
from urllib.parse import unquote

from .batch import SourceError


@dataclass(frozen=True)
class DataFile:
    path: str
    size: int

    @property
    def partitions(self) -> dict[str, str | None]:
        """The columns that Hive-style folders such as `country=FR` give to every row."""
        if "=" not in self.path:
            return {}
        folders = (part.partition("=") for part in PurePath(self.path).parent.parts)
        return {
            unquote(name): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            for name, equals, value in folders
            if name and equals
        }


def is_paths(source: Any) -> bool:
    entries = source if isinstance(source, list | tuple) else [source]
    return all(isinstance(entry, str | os.PathLike) for entry in entries)


def list_files(source: Any) -> list[DataFile]:
    entries = source if isinstance(source, list | tuple) else [source]
    paths = [path for entry in entries for path in _expand(os.fsdecode(entry))]
    files = [DataFile(path, os.path.getsize(path)) for path in paths]
    if len(files) > 1:  # A shell's `logs/*` brings the markers along.
        files = [file for file in files if not _is_marker(file.path) and not _is_empty_part(file)]
    if not files:
        raise SourceError(f"no data files in {', '.join(map(os.fsdecode, entries)) or 'the list'}")
    for file in files:
        if not os.path.isfile(file.path):
            raise SourceError(f"{file.path} is not a regular file; save a pipe's data to one first")
    return files


def _is_marker(path: str) -> bool:
    name = os.path.basename(path)
    return (name.startswith("_") and "." not in name) or name.endswith(".crc")


def _is_empty_part(file: DataFile) -> bool:
    """Spark writes a file of no bytes for a partition with no rows."""
    return file.size == 0 and os.path.basename(file.path).startswith("part-")


def _is_data(path: str) -> bool:
    name = os.path.basename(path)
    if os.path.isdir(path):
        return not name.startswith((".", "_")) or "=" in name
    return not (name.startswith(".") or name.lower().startswith("readme") or _is_marker(path))


def _expand(entry: str) -> list[str]:
    if "://" in entry:
        raise SourceError(f"{entry} is not a local path; download it, or pass an Arrow stream")
    entry = os.path.expanduser(entry)
    seen: set[str] = set()
    if os.path.exists(entry):
        return list(_walk(entry, seen)) if os.path.isdir(entry) else [entry]
    found = sorted(glob.glob(entry, recursive=True))
    if not found:
        raise FileNotFoundError(errno.ENOENT, "No file or folder matches", entry)
    # A wildcard must not reach what a folder would leave out, such as `_temporary`.
    spelled_out = {"", *PurePath(entry).parts}
    return [
        path
        for match in found
        if all(
            part.name in spelled_out or _is_data(str(part))
            for part in (PurePath(match), *PurePath(match).parents)
        )
        for path in _walk(match, seen)
    ]


def _walk(path: str, seen: set[str]) -> Iterator[str]:
    """Each file once, although links and `**` can lead to it twice."""
    real = os.path.realpath(path)
    if real in seen:
        return
    seen.add(real)
    if not os.path.isdir(path):
        yield path
        return
    names = sorted(os.listdir(path))
    if "_delta_log" in names:
        raise SourceError(
            f"{path} is a Delta table, whose files include deleted rows; "
            "open it with a Delta reader and pass the result"
        )
    for name in names:
        if _is_data(child := os.path.join(path, name)):
            yield from _walk(child, seen)
