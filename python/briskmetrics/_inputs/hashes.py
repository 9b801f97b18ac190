"""Whole numbers that stand for keys, the same in every process, library and dtype."""

import zlib
from typing import Any

import numpy as np

from .. import _core
from .._types import Array, Data
from .forms import Coded, Numbers, chunks_of, joined
from .keys import key_column
from .numbers import check_values
from .scalars import example, kind_of
from .times import Temporal, nanoseconds

_WORD = 1 << 64
# From 2**63 up, an integer has the bits of a negative one, so some of them are flipped.
_HALF, _FLIPPED = 1 << 63, 0x2545F4914F6CDD1D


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
    if not -_HALF <= key < _WORD or key != int(key):
        return hash(key)
    return int(key) ^ _FLIPPED if key >= _HALF else int(key)


def stable_hashes(keys: Array) -> Array:
    """As int64. An int64 stands for itself."""
    if keys.dtype == np.uint64:
        return np.where(keys < _HALF, keys, keys ^ np.uint64(_FLIPPED)).view(np.int64)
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
    elif any(chunk.dtype == np.uint64 for chunk in chunks_of(keys)):
        keys = joined([stable_hashes(chunk) for chunk in chunks_of(keys)])
    return keys, "number"
