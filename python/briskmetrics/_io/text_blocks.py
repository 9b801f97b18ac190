"""Cut a text file into blocks of whole records, which can be parsed independently."""

import bz2
import codecs
import gzip
import io
import itertools
import lzma
import os
import re
import unicodedata
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from .. import _core
from .batch import Locate, SourceError

BLOCK_BYTES = 2 << 20
MAX_RECORD_BYTES = 32 << 20
HEAD_BYTES = 1 << 20

_MARKS_AT_LINE_START = re.compile(rb"^(?:%s)+" % codecs.BOM_UTF8, re.MULTILINE)
_DECOMPRESSORS: dict[tuple[bytes, ...], Callable[[Any], Any]] = {
    (b"\x1f\x8b",): gzip.open,
    tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)): bz2.open,
    (b"\xfd7zXZ\x00",): lzma.open,
}


@dataclass(frozen=True)
class Block:
    """Whole records, each ended by one line feed."""

    data: bytes
    first_line: int
    lines: int
    # The distinct bytes that its lines start with.
    starts: bytes
    progress: float
    is_last: bool


def decode(raw: bytes) -> str:
    """One cell as text. A stray byte in one cell does not change how the others read."""
    try:
        return unicodedata.normalize("NFC", raw.decode())
    except UnicodeDecodeError:
        return raw.decode("cp1252", "backslashreplace")


@contextmanager
def _open(path: str) -> Iterator[tuple[Callable[[int], bytes], Callable[[], float]]]:
    """Functions that read the next bytes in an ASCII-based encoding, and give the share read."""
    with open(path, "rb") as file:
        size, magic = os.fstat(file.fileno()).st_size, file.peek(10)
        opener = next((f for marks, f in _DECOMPRESSORS.items() if magic.startswith(marks)), None)
        stream = opener(file) if opener else file
        mark = stream.read(3)
        stream.seek(3 if mark == codecs.BOM_UTF8 else 0)
        read = stream.read
        if mark.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            text = io.TextIOWrapper(stream, "utf-16", newline="")
            read = lambda count: text.read(count).encode()  # noqa: E731
        yield read, lambda: file.tell() / max(size, 1)


def _with_line_feeds(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def read_head(path: str, size: int = HEAD_BYTES) -> bytes:
    """The start of the file: all of it, or else its whole lines if there are any."""
    with _open(path) as (read, _):
        head = _with_line_feeds(read(size))
        return head[: head.rfind(b"\n") + 1 or None] if read(1) else head


def last_line_end(data: bytes) -> int:
    return data.rfind(b"\n") + 1


def read_blocks(
    path: str, last_record_end: Callable[[bytes], int] = last_line_end, skip_bytes: int = 0
) -> Generator[Block, None, None]:
    """The file's blocks, after the first `skip_bytes` of what `read_head` gives."""
    with _open(path) as (read, progress):
        line, rest, chunk = 1, b"", read(BLOCK_BYTES)
        while chunk:
            following = read(BLOCK_BYTES)
            if chunk.endswith(b"\r") and following.startswith(b"\n"):
                chunk = chunk[:-1]
            data, chunk = rest + _with_line_feeds(chunk), following
            if skip_bytes:
                line += data.count(b"\n", 0, skip_bytes)
                data, skip_bytes = data[skip_bytes:], max(0, skip_bytes - len(data))
            if codecs.BOM_UTF8[0] in data and codecs.BOM_UTF8 in data:  # As in joined files.
                data = _MARKS_AT_LINE_START.sub(b"", data)
            if not following and not data.endswith(b"\n"):
                data += b"\n"
            end = last_record_end(data)
            data, rest = data[:end], data[end:]
            if data:
                lines, starts = _core.line_starts(data)
                yield Block(data, line, lines, starts, progress(), not following)
                line += lines
            if len(rest) > MAX_RECORD_BYTES:
                raise SourceError(
                    f"{path}, line {line}: the row is longer than {MAX_RECORD_BYTES >> 20} MB, "
                    "or a quote is never closed"
                )
        if rest:
            raise SourceError(f"{path}, line {line}: a quote is never closed")


def locate_in_block(
    path: str,
    block: Block,
    read_again: Callable[[], Generator[Block, None, None]],
    row_lines: Callable[[Block], Iterable[int]],
) -> Locate:
    """Batches do not keep their text alive: once it is freed, the file is read again."""
    held, first_line = weakref.ref(block), block.first_line

    def locate(row: int) -> str:
        with closing(read_again()) as blocks:
            found = held() or next((b for b in blocks if b.first_line == first_line), None)
        line = next(itertools.islice(row_lines(found), row, None), None) if found else None
        return f"{path} (changed since it was read)" if line is None else f"{path}, line {line}"

    return locate
