"""One adapter for each library whose columns we read, without a copy where their layout allows.

An adapter is imported only for an object of its library, which is therefore imported already.
"""

import functools
import importlib
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from ..._options import bad_option
from ..._types import Array
from ..forms import Chunked, Coded, Decimals, Nested, Ragged, Unwrapped
from . import plain

BARE = frozenset([np.ndarray, list, Chunked, Coded, Ragged, Decimals])
_LIBRARIES = ("pandas", "polars", "pyarrow", "scipy", "torch")


class Adapter(Protocol):
    def read(self, column: Any, name: str) -> Unwrapped:
        """The values of a column or frame. Refuses nulls that NumPy has no way to show."""

    def missing(self, column: Any, nan: bool) -> Array | None:
        """Which rows are or hold a null, or None if none do. NaN need only count if `nan`."""

    def keep(self, column: Any, mask: Array) -> object:
        """The rows where `mask` is true."""

    def words(self, column: Any) -> object:
        """A column of text as lists of its space-separated words, or None for any other."""

    def nested(self, column: Any) -> Nested | None:
        """The parts of a column of structs or lists, or None for any other."""


@functools.lru_cache(maxsize=64)
def _module_of(cls: type) -> Any:
    if issubclass(cls, np.ndarray) or not (hasattr(cls, "shape") or hasattr(cls, "null_count")):
        return None
    libraries = (base.__module__.partition(".")[0] for base in cls.__mro__)
    library = next(filter(_LIBRARIES.__contains__, libraries), None)
    return library and importlib.import_module(f".{library}", __name__)


def _as_plain(data: object, name: str) -> object:
    if type(data) in BARE or isinstance(data, np.ndarray):
        return data
    if hasattr(data, "__array__") and not isinstance(data, np.generic):
        return np.asarray(data)
    if isinstance(data, Sequence) and not isinstance(data, str | bytes):
        return list(data)
    raise bad_option(name, "an array-like", data)


def read(data: object, name: str) -> Unwrapped:
    cls: type = type(data)
    if module := _module_of(cls):
        return module.read(data, name)
    return plain.read(_as_plain(data, name), name)


def adapted(data: object, name: str) -> tuple[Adapter, object]:
    """The adapter that can pick a column's rows, and the column as that adapter takes it."""
    cls: type = type(data)
    if hasattr(_module_of(cls), "backing"):
        data = _module_of(cls).backing(data, name)
        cls = type(data)
    module = _module_of(cls)
    is_column = module is not None and not hasattr(data, "columns")
    return (module, data) if is_column else (plain, _as_plain(data, name))
