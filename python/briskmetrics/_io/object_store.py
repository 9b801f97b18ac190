"""Storage behind an Arrow or fsspec filesystem, such as S3.

Paths here are names fit to show: URLs without credentials. Each request takes long, so listings
are kept, and a small object is fetched whole.
"""

import contextlib
import errno
import fnmatch
import functools
import io
import posixpath
import re
import threading
from collections.abc import Buffer, Iterator
from typing import TYPE_CHECKING

from .arrow import pa
from .batch import SourceError
from .storage import Content, Pieces, Status, Storage
from .urls import Url, without_credentials

if TYPE_CHECKING:
    import fsspec

import pyarrow.fs as arrow_fs  # isort: skip  # After `.arrow`, which words a missing pyarrow.

# Arrow reads 64 kB for a Parquet footer alone, so choosing columns would save nothing below this.
_WHOLE_BYTES = 128 << 10
# The start of a text file is read twice: for its header, and for its rows.
_KEPT_BYTES = 3 << 20
_END_MARKS = b"\xfd\xfe"  # Never in UTF-8, and rare elsewhere.
_WILDCARD = re.compile(r"[*?\[]")
# Arrow gives every failure of a store the same type.
_DENIED = re.compile(r"ACCESS_DENIED|PERMISSION_DENIED|AuthorizationPermissionMismatch")
_ENDPOINT = re.compile(r"[?&]endpoint_override=([^&]*)")
_FILE, _FOLDER = arrow_fs.FileType.File, arrow_fs.FileType.Directory


class ObjectStore(Storage):
    """Names start with `prefix` where the filesystem's own paths start with `root`."""

    is_remote = True

    def __init__(
        self,
        filesystem: arrow_fs.FileSystem,
        prefix: str = "",
        root: str = "",
        url: Url | None = None,
    ) -> None:
        self._filesystem, self._prefix, self._root = filesystem, prefix, root
        self._secrets = url.secrets if url else []
        # With a key, this tells one object from all others.
        self._server = (url.scheme, url.host, *_ENDPOINT.findall(url.query)) if url else ()
        self._entries: dict[str, arrow_fs.FileInfo | None] = {}
        self._listings: dict[str, list[str]] = {}
        self._walked: set[str] = set()

    @classmethod
    def at(cls, url: Url) -> ObjectStore:
        """The bucket of a URL. Keys are not decoded, so `%20` stays what it is in a listing."""
        query = url.query
        if url.scheme == "s3://" and "allow_delayed_open" not in query:
            # One request then writes a small object, and a killed one leaves no unfinished upload.
            query += f"{'&' if query else '?'}allow_delayed_open=true"
        try:
            filesystem, root = arrow_fs.FileSystem.from_uri(
                f"{url.scheme}{url.user}{url.host}/{query}"
            )
        except (pa.ArrowException, OSError) as error:
            cause = without_credentials(str(error), url.secrets)
        else:
            return cls(filesystem, url.scheme + url.host, root.rstrip("/"), url)
        raise SourceError(
            f"{url.shown} cannot be opened: {cause}. pyarrow opens s3://, gs://, abfs:// and "
            "hdfs://; for other storage, pass an fsspec filesystem as filesystem="
        )

    def key(self, path: str) -> str:
        return self._root + path.removeprefix(self._prefix)

    @contextlib.contextmanager
    def request(self, path: str) -> Iterator[None]:
        """A failure names the object. The client's own error is dropped, as it may hold a key."""
        try:
            yield
        except Exception as error:  # Each client has errors of its own, with no common base.
            cause = without_credentials(" ".join(str(error).split()), self._secrets)
            kind = type(error) if type(error) in (FileNotFoundError, PermissionError) else OSError
            kind = PermissionError if _DENIED.search(cause) else kind
            raise kind(f"{path}: {cause or type(error).__name__}") from None

    def unreadable(self, path: str, error: Exception) -> SourceError:
        cause = without_credentials(str(error), self._secrets).removeprefix(f"{path}: ")
        return super().unreadable(path, OSError(cause))

    def _entry(self, path: str) -> arrow_fs.FileInfo | None:
        if path not in self._entries:
            above = posixpath.dirname(path)
            is_file = (parent := self._entries.get(above)) is not None and parent.type == _FILE
            if is_file or above in self._listings:
                return None
            with self.request(path):
                found = self._filesystem.get_file_info(self.key(path))
            self._entries[path] = found if found.type in (_FILE, _FOLDER) else None
        return self._entries[path]

    def _list(self, folder: str, *, recursive: bool) -> None:
        key = self.key(folder)
        with self.request(folder):
            found = self._filesystem.get_file_info(arrow_fs.FileSelector(key, recursive=recursive))
        start = key.strip("/")
        named = [(e.path.strip("/").removeprefix(start).removeprefix("/"), e) for e in found]
        # Some filesystems list only objects, and not the folders that their names imply.
        inner = {name[:at] for name, _ in named for at, mark in enumerate(name) if mark == "/"}
        inner |= {name for name, entry in named if name and entry.type == _FOLDER}
        entries = {self.join(folder, name): arrow_fs.FileInfo(name, _FOLDER) for name in inner}
        for name, entry in named:
            if name and name not in inner:
                entries[self.join(folder, name)] = entry
            elif name and entry.size:  # An empty one only marks the folder.
                raise SourceError(f"{self.join(folder, name)} is both an object and a folder")
        folders = [folder, *(p for p, e in entries.items() if recursive and e.type == _FOLDER)]
        listings: dict[str, list[str]] = {path.rstrip("/"): [] for path in folders}
        for path in entries:
            above, _, name = path.rpartition("/")
            listings[above].append(name)
        self._entries |= entries
        self._listings |= {path: listings[path.rstrip("/")] for path in folders}
        self._walked.update(folders if recursive else ())

    def exists(self, path: str) -> bool:
        return self._entry(path) is not None

    def is_folder(self, path: str) -> bool:
        return (entry := self._entry(path)) is not None and entry.type == _FOLDER

    def is_link(self, path: str) -> bool:
        return False

    def real_path(self, path: str) -> str:
        return path

    def join(self, folder: str, name: str) -> str:
        return f"{folder.removesuffix('/')}/{name}" if folder else name

    def names(self, folder: str) -> list[str]:
        if folder not in self._listings:
            self._list(folder, recursive=False)
        return self._listings[folder]

    def expect_walk(self, folder: str) -> None:
        if folder not in self._walked:
            self._list(folder, recursive=True)

    def enclosing(self, path: str) -> Iterator[Iterator[str]]:
        start = path.find("://") + 3 if "://" in path else 1
        ends = [len(path), *(end for end in range(len(path) - 1, start, -1) if path[end] == "/")]
        yield (path[:end] for end in ends)

    def glob(self, pattern: str) -> list[str]:
        """Lists only the folders that the pattern leads through."""
        if (wildcard := _WILDCARD.search(pattern)) is None:
            return []
        start = pattern.rfind("/", 0, wildcard.start()) + 1
        if pattern[:start].endswith("://") and self._root:
            raise SourceError(f"{pattern} has a wildcard in its bucket; name each bucket")
        found = [pattern[:start].removesuffix("/") or pattern[:start]]
        for part in pattern[start:].split("/"):
            folders = [path for path in found if not path or self.is_folder(path)]
            found = [match for folder in folders for match in self._matches(folder, part)]
        return found

    def _matches(self, folder: str, part: str) -> Iterator[str]:
        if part == "**":
            self.expect_walk(folder)
            yield folder
            for path in self._matches(folder, "*"):
                yield from self._matches(path, part) if self.is_folder(path) else [path]
        else:
            for name in self.names(folder):
                is_hidden = name.startswith(".") and not part.startswith(".")
                if fnmatch.fnmatchcase(name, part) and not is_hidden:
                    yield self.join(folder, name)

    def status(self, path: str) -> Status:
        if (entry := self._entry(path)) is None:
            raise FileNotFoundError(errno.ENOENT, "No such object", path)
        return Status(entry.size or 0, (self._server, self.key(path)), entry.type == _FILE)

    def content(self, path: str, size: int) -> Content:
        return _Object(self, path, size)

    def open(self, path: str) -> pa.NativeFile:
        return self._filesystem.open_input_file(self.key(path))

    def write(self, path: str, pieces: Pieces) -> None:
        """An object store shows an object only once it is whole."""
        # In one piece, since an interrupt between two would close the stream, and so publish it.
        data = b"".join(pieces)
        with (
            self.request(path),
            self._filesystem.open_output_stream(self.key(path), compression=None) as stream,
        ):
            stream.write(data)


class FsspecStore(ObjectStore):
    def __init__(self, filesystem: fsspec.AbstractFileSystem) -> None:
        super().__init__(arrow_fs.PyFileSystem(arrow_fs.FSSpecHandler(filesystem)))
        self._fsspec = filesystem
        self._secrets = list(_secrets_among(filesystem.storage_options))
        filesystem.invalidate_cache()  # An old listing would leave out the newest objects.

    def key(self, path: str) -> str:
        return self._fsspec._strip_protocol(path)

    def open(self, path: str) -> pa.NativeFile:
        # Its read-ahead would fetch the columns that are not in use.
        return pa.PythonFile(self._fsspec.open(self.key(path), "rb", cache_type="none"), "r")

    def write(self, path: str, pieces: Pieces) -> None:
        with self.request(path):
            self._fsspec.pipe_file(self.key(path), b"".join(pieces))


def _secrets_among(options: dict[str, object]) -> Iterator[str]:
    for name, value in options.items():
        if isinstance(value, dict):
            yield from _secrets_among(value)
        elif value and isinstance(value, str) and re.search("key|secret|token|pass|conn", name):
            yield value


class _Object(Content):
    """Each read gets all the bytes that the listing promised, or raises."""

    buffer_bytes, stream_bytes = 4 << 20, 1 << 20

    def __init__(self, store: ObjectStore, name: str, size: int) -> None:
        super().__init__(name, size)
        self._store, self._start, self._lock = store, b"", threading.Lock()

    def _opened(self) -> pa.NativeFile:
        with self._store.request(self.name):
            file = self._store.open(self.name)
            if file.size() != self.size:
                raise OSError(
                    f"it has {file.size():,} bytes now, but was listed with {self.size:,}"
                )
        return file

    @functools.cached_property
    def _file(self) -> pa.NativeFile:
        return self._opened()

    def _fetch(self, start: int, end: int) -> bytes:
        """Arrow's S3 client calls a short reply whole, and leaves the rest of the buffer as it was.

        So the last byte is marked. If the mark stays, a second one tells chance from a short read.
        """
        file, data = self._file, bytearray(end - start)
        with self._lock, self._store.request(self.name):
            for mark in _END_MARKS:
                data[-1] = mark
                file.seek(start)
                if file.readinto(data) == len(data) and data[-1] != mark:
                    return bytes(data)
            raise OSError(f"the read of bytes {start:,} to {end:,} was cut short")

    def read_at(self, start: int, count: int) -> bytes:
        end, kept = min(start + count, self.size), self._start
        if start >= end or end <= len(kept):
            return kept[start:end]
        if self.size <= _WHOLE_BYTES:
            self._start = kept = self._fetch(0, self.size)
        elif start <= len(kept) and end <= _KEPT_BYTES:
            self._start = kept = kept + self._fetch(len(kept), end)
        else:
            return kept[start:] + self._fetch(max(start, len(kept)), end)
        return kept[start:end]

    def open(self) -> io.RawIOBase:
        return _Stream(self)

    def open_for_arrow(self) -> pa.NativeFile:
        if self.size <= _WHOLE_BYTES:
            return pa.BufferReader(self.read_at(0, self.size))
        return pa.PythonFile(self.open(), "r")

    def confirm(self) -> None:
        if self.size > _WHOLE_BYTES:
            first, last = (file.metadata().get("ETag") for file in (self._file, self._opened()))
            if first != last:
                raise OSError(f"{self.name}: it was replaced while it was read")


class _Stream(io.RawIOBase):
    def __init__(self, content: _Object) -> None:
        self._content, self._position = content, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._content.size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        data = self._content.read_at(self._position, self._content.size if size < 0 else size)
        self._position += len(data)
        return data

    def readall(self) -> bytes:
        return self.read()

    def readinto(self, buffer: Buffer) -> int:
        view = memoryview(buffer).cast("B")
        data = self.read(len(view))
        view[: len(data)] = data
        return len(data)
