"""Notice files that look like backups or copies of each other, by their names."""

import os
import re
from collections.abc import Collection

from .batch import SourceError
from .storage import Storage

_FORMAT = "csv|tsv|txt|json|jsonl|ndjson|parquet|pq|arrow|arrows|feather|ipc|xlsx|xlsm|xls|ods"
_PACKED = "gz|bz2|xz|zst|zstd|lz4|zip"
_SPARE = "bak|backup|bkp|old|orig|original|save|copy|tmp|temp|swp|part|partial|crdownload"
# What is left without these is the same for a file, its backups and its other formats.
_ENDINGS = re.compile(rf"(?:\.(?:{_FORMAT}|{_PACKED}|{_SPARE})|[~#])+$", re.IGNORECASE)
# These also number the parts of one table, so they mark a copy only if the original is there.
_COPY_MARKS = re.compile(
    rf"""
    ^(?:~\$|\#|copy\ (?:\(\d+\)\ )?of\ )  # ~$p.xlsx, #p.csv#, Copy of p.csv
    | \ ?\((?:\d+|[^()]*copy[^()]*)\)$    # p (1).csv, p (conflicted copy).csv
    | (?:\ -\ |[ _.-])(?:copy|bak|backup|old|orig)\ ?\d*$  # p - Copy.csv, p_old.csv
    | \.(?:{_FORMAT})[^a-z].*             # p.csv.1, p.csv.2024-05-01
    """,
    re.IGNORECASE | re.VERBOSE,
)


def _originals_first(path: str) -> tuple[bool, int]:
    name = os.path.basename(path).lower()
    return name.rpartition(".")[2] in _SPARE.split("|"), len(name)


def refuse_copies(paths: Collection[str], named: Collection[str], storage: Storage) -> None:
    """Raise if one of the files seems to repeat another beside it, and is not among `named`."""
    folders = {folder: storage.real_path(folder) for folder in set(map(os.path.dirname, paths))}
    originals: dict[tuple[str, str], str] = {}
    for path in sorted(paths, key=_originals_first):
        folder, name = os.path.split(path)
        originals.setdefault((folders[folder], _ENDINGS.sub("", name)), path)
    for path in paths:
        folder, name = os.path.split(path)
        stem, longer = _ENDINGS.sub("", name), None
        while stem != longer and path not in named:
            original = originals.get((folders[folder], stem), path)
            if original != path:
                raise SourceError(
                    f"{path} looks like a backup or copy of {original}, whose rows would count "
                    "twice. Move one away, or use a glob that matches only one; to read both, "
                    "name them one by one"
                )
            stem, longer = _COPY_MARKS.sub("", stem), stem
