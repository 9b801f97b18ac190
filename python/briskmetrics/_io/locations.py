"""Which storage a path or a URL leads to."""

import os
from pathlib import Path

from .columns import is_instance
from .storage import LOCAL, Storage
from .urls import Url

type Location = str | os.PathLike[str]


def check_filesystem(filesystem: object) -> None:
    is_arrow = is_instance(filesystem, "pyarrow.fs", "FileSystem")
    if not (
        filesystem is None or is_arrow or is_instance(filesystem, "fsspec", "AbstractFileSystem")
    ):
        # Its type alone is shown, since it may be a URL or a dict with credentials.
        raise TypeError(
            "filesystem must be an fsspec or a pyarrow.fs filesystem, "
            f"not {type(filesystem).__name__}"
        )


class Locator:
    """Gives locations in one bucket the same storage, which remembers what it has listed."""

    def __init__(self, filesystem: object = None) -> None:
        check_filesystem(filesystem)
        is_local = is_instance(filesystem, "pyarrow.fs", "LocalFileSystem") or is_instance(
            filesystem, "fsspec.implementations.local", "LocalFileSystem"
        )
        self._filesystem = None if is_local else filesystem
        self._stores: dict[object, Storage] = {}

    def __call__(self, location: Location) -> tuple[Storage, str]:
        """The storage, and the path in it, which holds no credentials."""
        text = os.fsdecode(location)
        url = Url.parse(text)
        if self._filesystem is None and url is None:
            return LOCAL, os.path.expanduser(text)
        if self._filesystem is None and url and url.scheme == "file://":
            return LOCAL, str(Path.from_uri(text))
        bucket = url and url._replace(path="")
        if bucket not in self._stores:
            self._stores[bucket] = self._store(url)
        path = url.shown if url else text
        return self._stores[bucket], path if path.endswith("://") else path.rstrip("/") or path

    def _store(self, url: Url | None) -> Storage:
        from .object_store import FsspecStore, ObjectStore

        filesystem = self._filesystem
        if url and filesystem is None:
            return ObjectStore.at(url)
        if url and (url.user or url.query):
            raise ValueError(
                f"the credentials or options in the URL {url.shown} have no effect beside "
                "filesystem=; give them to the filesystem"
            )
        if is_instance(filesystem, "fsspec", "AbstractFileSystem"):
            return FsspecStore(filesystem)
        return ObjectStore(filesystem, url.scheme if url else "")


def check_writable(location: Location) -> None:
    """Refuses a local path that a file cannot be saved to. A store tells only on writing."""
    storage, path = Locator()(location)
    if storage.is_remote:
        return
    if not os.path.isdir(folder := os.path.dirname(path) or os.curdir):
        raise ValueError(f"{path!r} cannot be saved, as there is no folder {folder!r}.")
    if os.path.isdir(path) or not os.access(path if os.path.exists(path) else folder, os.W_OK):
        raise ValueError(f"{path!r} cannot be saved, as it is a folder or is not writable.")
