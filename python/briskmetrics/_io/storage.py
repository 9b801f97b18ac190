"""Where files are kept: what listing, reading and writing need of it, and the local disk."""

import contextlib
import errno
import glob
import io
import os
import stat
import sys
from collections.abc import Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from .batch import SourceError

if TYPE_CHECKING:
    import pyarrow

type Pieces = Sequence[bytes | memoryview]

_DRAFT = ".briskmetrics-{}.draft"


class Status(NamedTuple):
    size: int
    # Equal for two paths to one file.
    identity: Hashable
    is_regular: bool = True


class Content:
    """The bytes of one file, for one reading of it."""

    # How much to read at a time: of a column, and of a stream that is taken in small pieces.
    buffer_bytes, stream_bytes = 1 << 20, io.DEFAULT_BUFFER_SIZE

    def __init__(self, name: str, size: int) -> None:
        self.name, self.size = name, size

    def open(self) -> io.RawIOBase:
        return io.FileIO(self.name)

    def open_for_arrow(self) -> pyarrow.NativeFile:
        from .arrow import pa

        # Not mapped: a mapped file that shrinks kills the process, and its pages count as used.
        return pa.OSFile(self.name)

    def confirm(self) -> None:
        """Raises if what was read may be parts of two versions."""


class Storage:
    """The local disk. Other storage overrides every method."""

    # Whether reading mostly waits, so that several files are worth fetching at once.
    is_remote = False

    def exists(self, path: str) -> bool:
        return os.path.exists(path)

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path)

    def is_link(self, path: str) -> bool:
        return os.path.islink(path)

    def real_path(self, path: str) -> str:
        return os.path.realpath(path)

    def join(self, folder: str, name: str) -> str:
        return os.path.join(folder, name)

    def names(self, folder: str) -> list[str]:
        return os.listdir(folder)

    def expect_walk(self, folder: str) -> None:
        """Says that all folders below this one are about to be listed."""

    def enclosing(self, path: str) -> Iterator[Iterator[str]]:
        """The path and the folders above it, on each way up: a link gives it two."""
        for start in os.path.abspath(path), os.path.realpath(path):
            yield _upwards(start)

    def glob(self, pattern: str) -> list[str]:
        return glob.glob(pattern, recursive=True)

    def status(self, path: str) -> Status:
        found = os.stat(path)
        # Some network drives do not number their files.
        identity = found.st_dev, found.st_ino or os.path.realpath(path)
        return Status(found.st_size, identity, stat.S_ISREG(found.st_mode))

    def content(self, path: str, size: int) -> Content:
        return Content(path, size)

    def unreadable(self, path: str, error: Exception) -> SourceError:
        """What to raise for a file that a reader gave up on."""
        cause = " ".join(str(error).split()).encode("unicode_escape").decode()[:300]
        return SourceError(f"{path} cannot be read, and may be truncated or corrupt: {cause}")

    def write(self, path: str, pieces: Pieces) -> None:
        """Replaces the file whole or not at all."""
        target = os.path.realpath(path)
        try:
            if os.path.exists(target) and not os.path.isfile(target):
                raise OSError(errno.EINVAL, "Not a regular file")
            _remove_abandoned_drafts(os.path.dirname(target))
            while not _replaced(target, pieces):
                pass
        except OSError as error:
            raise type(error)(error.errno, error.strerror, path) from None


LOCAL = Storage()


def _upwards(path: str) -> Iterator[str]:
    yield path
    while path != (path := os.path.dirname(path)):
        yield path


def _replaced(target: str, pieces: Pieces) -> bool:
    """False if another save took the new draft for an abandoned one, before it was locked."""
    draft = os.path.join(os.path.dirname(target), _DRAFT.format(os.urandom(8).hex()))
    with open(draft, "xb") as file:
        try:
            with contextlib.suppress(OSError):  # Where nothing can be locked, nothing is removed.
                _lock(file, wait=True)
            if os.path.isfile(target):
                os.chmod(draft, os.stat(target).st_mode)
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
            if sys.platform == "win32":
                file.close()
            os.replace(draft, target)
        except FileNotFoundError:
            return False
        finally:
            with contextlib.suppress(OSError):
                file.close()
            with contextlib.suppress(OSError):
                os.unlink(draft)
    return True


def _lock(file: io.BufferedIOBase, *, wait: bool) -> None:
    """Held until the file is closed or its process dies. Windows never removes an open file."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_SH | fcntl.LOCK_NB)


def _remove_abandoned_drafts(folder: str) -> None:
    """Those of saves that were killed."""
    for name in glob.glob(_DRAFT.format("*"), root_dir=folder):
        with contextlib.suppress(OSError):
            with open(draft := os.path.join(folder, name), "rb") as file:
                _lock(file, wait=False)
            os.unlink(draft)
