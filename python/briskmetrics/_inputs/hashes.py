"""Whole numbers that stand for keys, the same in every process, library and dtype."""

import zlib
from typing import Any

import numpy as np

from .. import _core
from .._types import Array, Data
from .forms import Coded, Numbers, chunks_of
from .keys import key_column
from .numbers import check_values
from .scalars import example, kind_of
from .times import Temporal, nanoseconds

_WORD = 1 << 64


def _stable_hash(key: Any) -> int:
    """Python's hash of a number is the same in every process and type. That of text is not."""
    if isinstance(key, str):
        key = key.encode(errors="surrogatepass")
    if isinstance(key, bytes):
        return zlib.crc32(key)
    if isinstance(key, Temporal):
        return hash(nanoseconds(key))
    if (kind := kind_of(key)) == "interval":
        return _stable_hash(key.left)
    if kind != "number":
        return _stable_hash(str(key))
    return int(key) % _WORD if -_WORD < key < _WORD and key == int(key) else hash(key)


def stable_hashes(keys: Array) -> Array:
    """As int64. A whole number stands for itself."""
    if keys.dtype.kind in "biu":
        return keys.astype(np.int64)
    hashes = (_stable_hash(key) % _WORD for key in keys.tolist())
    return np.fromiter(hashes, np.uint64, len(keys)).view(np.int64)


def cluster_ids(clusters: Data) -> tuple[Numbers, str]:
    """A whole number for each row's cluster, and the kind of value that names the clusters."""
    keys = key_column(clusters, "clusters")
    if isinstance(keys, Coded):
        hashes = stable_hashes(np.fromiter(keys.names, object, len(keys.names)))
        return hashes[np.asarray(keys.codes)], kind_of(*example(keys.names) or [0])
    if any(chunk.dtype.kind == "f" for chunk in chunks_of(keys)):
        check_values(keys, "clusters")
        codes, first_rows = _core.factorize_numbers(values := np.asarray(keys))
        keys = stable_hashes(values[first_rows])[codes]
    return keys, "number"
