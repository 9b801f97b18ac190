"""The saved file: a tree of plain data and arrays, with a version and a checksum.

Bytes: the magic line; the version (u32) and the length of the tree (u64), little-endian; the tree
as JSON; each array in C order, little-endian, padded to 8 bytes; the CRC-32 of all that (u32).
An array, or a label that JSON has no type for, is an object with one key, which starts with "$".
"""

import contextlib
import io
import json
import math
import operator
import struct
import zlib
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from typing import Any

import numpy as np

from .._errors import require
from .._inputs.forms import NUMERIC_DTYPES, Chunked, chunks_of
from .._inputs.scalars import as_label, kind_of
from .._inputs.times import (
    Temporal,
    from_nanoseconds,
    has_zone,
    nanoseconds,
    standard_class,
    zone_name,
    zone_named,
)
from .._io.storage import Storage
from .._statistics.protocol import Tree
from .._types import Label

MAGIC = b"briskmetrics state\n\0"
VERSION = 2
_HEAD = struct.Struct("<IQ")
_DTYPES = {dtype.newbyteorder("<").str: dtype for dtype in NUMERIC_DTYPES}


def _tagged(label: Any) -> dict[str, object]:
    kind = kind_of(label)
    if isinstance(label, Temporal) and kind != "time with a time zone":
        unit = standard_class(label).__name__
        return {"$nanoseconds": [unit, nanoseconds(label), zone_name(label)]}
    if isinstance(label, date | time):
        return {"$time" if has_zone(label) else "$date": label.isoformat()}
    if kind == "bytes":
        return {"$bytes": label.hex()}
    if kind == "period":
        return {"$period": [label.ordinal, label.freqstr]}
    if kind == "interval":
        return {"$interval": [label.left, label.right, label.closed]}
    if type(label).__name__ in ("Decimal", "UUID"):
        return {f"${type(label).__name__.lower()}": str(label)}
    raise TypeError(f"Cannot save a label or group of type {type(label).__name__}.")


def _untagged(tag: str, data: Any) -> Label:
    """Modules are imported only for the labels that need them."""
    if tag == "$nanoseconds":
        unit, count, zone = data
        standard = {"datetime": datetime, "time": time, "timedelta": timedelta}[unit]
        return from_nanoseconds(standard, operator.index(count), zone_named(zone))
    if tag in ("$period", "$interval"):
        import pandas

        if tag == "$period":
            return pandas.Period(ordinal=data[0], freq=data[1])
        ends = (datetime, timedelta), (pandas.Timestamp, pandas.Timedelta)
        for standard, theirs in zip(*ends, strict=True):
            data = [theirs(end) if isinstance(end, standard) else end for end in data]
        return pandas.Interval(*data)
    require(isinstance(data, str), "a label is malformed")
    if tag == "$decimal":
        import decimal

        return decimal.Decimal(data)
    if tag == "$uuid":
        import uuid

        return uuid.UUID(data)
    if tag == "$bytes":
        return bytes.fromhex(data)
    classes: dict[str, type[date | time]] = {"$date": date, "$time": time, "$datetime": datetime}
    return classes[tag].fromisoformat(data)


def pack(tree: Tree) -> list[memoryview]:
    """The file's bytes, in pieces that share the arrays' memory."""
    payload: list[memoryview] = []
    size = 0

    def as_json(value: object) -> object:
        nonlocal size
        if isinstance(value, np.generic):
            return as_label(value)
        if not isinstance(value, np.ndarray | Chunked):
            return _tagged(value)
        dtype, start = value.dtype.newbyteorder("<"), size
        payload.extend(
            np.ascontiguousarray(chunk, dtype).reshape(-1).view(np.uint8).data
            for chunk in chunks_of(value)
        )
        size += math.prod(value.shape) * dtype.itemsize
        payload.append(memoryview(bytes(-size % 8)))
        size += -size % 8
        return {"$array": [dtype.str, value.shape, start]}

    text = json.dumps(tree, default=as_json).encode()
    text += b" " * (-len(text) % 8)
    head = MAGIC + _HEAD.pack(VERSION, len(text)) + text
    pieces = [memoryview(head), *payload]
    checksum = 0
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
    return [*pieces, memoryview(struct.pack("<I", checksum))]


def unpack(data: bytes) -> tuple[int, Tree]:
    """The version and the tree. Arrays are views of `data`, so they take no more memory than it."""
    require(data.startswith(MAGIC), "it does not start like one")
    version, length = _HEAD.unpack_from(data, len(MAGIC))
    require(
        1 <= version <= VERSION,
        f"it has format version {version}, and this release reads 1 to {VERSION}",
    )
    body = memoryview(data)[:-4]
    require(zlib.crc32(body) == struct.unpack("<I", data[-4:])[0], "it is truncated or corrupt")
    start = len(MAGIC) + _HEAD.size
    payload, used = body[start + length :], 0

    def from_json(entry: Tree) -> object:
        nonlocal used
        kind = next(iter(entry), "")
        if kind != "$array":
            return _untagged(kind, entry[kind]) if kind.startswith("$") else entry
        code, shape, offset = entry[kind]
        require(
            all(type(n) is int and n >= 0 for n in shape) and offset >= used,
            "an array is misplaced",
        )
        used = offset + math.prod(shape) * _DTYPES[code].itemsize
        require(used <= len(payload), "an array is larger than the file")
        return (
            np.frombuffer(payload[offset:used], code)
            .astype(_DTYPES[code], copy=False)
            .reshape(shape)
        )

    return version, json.loads(bytes(body[start : start + length]), object_hook=from_json)


@contextlib.contextmanager
def refusing_damage(origin: str) -> Iterator[None]:
    """Whatever a malformed tree trips over, the caller sees a ValueError that names the file."""
    try:
        yield
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        ArithmeticError,
        RuntimeError,
        OSError,
        struct.error,
    ) as error:
        reason = error if isinstance(error, ValueError) else "its contents are malformed"
        raise ValueError(f"{origin} is not a readable briskmetrics state: {reason}") from error


def read(storage: Storage, path: str) -> bytes:
    """The file's bytes, or only the first few if it is some other file, which may be huge."""
    content = storage.content(path, storage.status(path).size)
    with io.BufferedReader(content.open()) as file:
        head = file.peek(len(MAGIC))
        return file.read() if head.startswith(MAGIC) else head
