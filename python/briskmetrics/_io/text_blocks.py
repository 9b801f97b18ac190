"""Cut a text file into blocks of whole records in UTF-8, which can be parsed independently."""

import codecs
import io
import itertools
import re
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import BinaryIO

from .. import _core
from .arrow import is_utf8
from .batch import Locate, SourceError
from .options import ENCODING
from .storage import Content
from .text_encoding import Transcoder

BLOCK_BYTES = 2 << 20
MAX_RECORD_BYTES = 32 << 20
HEAD_BYTES = 1 << 20

_MARKS_AT_LINE_START = re.compile(rb"^(?:%s)+" % codecs.BOM_UTF8, re.MULTILINE)

# Parts text into whole records, each ended by a line feed, and the start of the next record.
type Split = Callable[[bytes], tuple[bytes, bytes]]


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


def whole_lines(data: bytes) -> tuple[bytes, bytes]:
    end = data.rfind(b"\n") + 1
    return data[:end], data[end:]


class TextFile:
    """A file of text, which may be compressed and in any encoding."""

    def __init__(self, content: Content, encoding: str | None = None) -> None:
        self.name, self.unit, self.unclosed = content.name, "line", "a quote"
        self._content, self._encoding, self._transcoder = content, encoding, Transcoder(self.name)
        with closing(self._blocks(HEAD_BYTES, lambda data: (data, b""), 0)) as blocks:
            self.head = next((block.data for block in blocks), b"")

    def place(self, line: int) -> str:
        return f"{self.name}, {self.unit} {line}"

    def error(self, line: int, problem: str) -> SourceError:
        return SourceError(f"{self.place(line)}: {problem}")

    def blocks(self, split: Split, skip_lines: int = 0) -> Generator[Block]:
        return self._blocks(BLOCK_BYTES, split, skip_lines)

    def locator(
        self,
        block: Block,
        read_again: Callable[[], Generator[Block]],
        row_lines: Callable[[Block], Iterable[int]],
    ) -> Locate:
        """Batches do not keep their text alive: once it is freed, the file is read again."""
        held, first_line = weakref.ref(block), block.first_line

        def locate(row: int) -> str:
            with closing(read_again()) as blocks:
                found = held() or next((b for b in blocks if b.first_line == first_line), None)
            line = next(itertools.islice(row_lines(found), row, None), None) if found else None
            return f"{self.name} (changed since it was read)" if line is None else self.place(line)

        return locate

    @contextmanager
    def _open(self) -> Iterator[tuple[BinaryIO, Callable[[], float]]]:
        """The uncompressed bytes, and a function that gives the share read."""
        with (
            self._content.open() as raw,
            io.BufferedReader(raw, self._content.stream_bytes) as file,
        ):
            size = max(self._content.size, 1)
            stream: BinaryIO = file
            if not is_utf8(file.peek()[:64]):  # Plain text is spared the import.
                from xopen import xopen

                # Without a name, xopen goes by the content, and not by the suffix.
                raw.name = ""  # type: ignore[attr-defined]
                stream = xopen(file, "rb", threads=0)
            yield stream, lambda: file.tell() / size

    def _pieces(self, size: int) -> Iterator[tuple[bytes, float, bool]]:
        """Text in UTF-8 with line feeds, the share read, and whether the piece is the last."""
        with self._open() as (stream, progress):
            raw, rest, encoding = _read(stream, size), b"", self._encoding
            if not encoding and raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                encoding = "utf-16"
            if not encoding and b"\0" in raw[:4096].partition(b"\n")[0]:
                raise SourceError(
                    f"{self.name} is not Parquet, Arrow, a workbook, CSV or JSON; "
                    f"if it is UTF-16 without a byte-order mark, pass {ENCODING}"
                )
            decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
            while raw:
                following = _read(stream, size)
                raw = decoder.decode(raw, not following).encode() if decoder else raw
                end = _piece_end(raw) if following else len(raw)
                if end == len(raw) and not rest:
                    data = raw
                elif end or not following or len(rest) > MAX_RECORD_BYTES:
                    data, rest = rest + memoryview(raw)[:end], raw[end:]
                else:
                    data, rest = b"", rest + raw
                raw = following
                if not _core.is_plain_ascii(data):
                    data = _with_plain_lines(data)
                    data = data if decoder else self._transcoder.to_utf8(data)
                yield data, progress(), not following

    def _blocks(self, size: int, split: Split, skip_lines: int) -> Generator[Block]:
        line, rest = 1 + skip_lines, b""
        try:
            for piece, progress, is_last in self._pieces(size):
                data = rest + piece
                if is_last and not data.endswith(b"\n"):
                    data += b"\n"
                if skip_lines:
                    *skipped, data = data.split(b"\n", skip_lines)
                    skip_lines -= len(skipped)
                data, rest = split(data)
                if data:
                    lines, starts = _core.line_starts(data)
                    yield Block(data, line, lines, starts, progress, is_last)
                    line += lines
                if len(rest) > MAX_RECORD_BYTES:
                    limit = f"the row is longer than {MAX_RECORD_BYTES >> 20} MB"
                    raise self.error(line, f"{limit}, or {self.unclosed} is never closed")
        except UnicodeDecodeError as error:
            line += rest.count(b"\n") + error.object.count(b"\n", 0, error.start) - skip_lines
            problem = f"the text is not valid {error.encoding}; give its encoding with {ENCODING}"
            raise self.error(line, problem) from None
        if rest:
            raise self.error(line, f"{self.unclosed} is never closed")


def _with_plain_lines(data: bytes) -> bytes:
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # Joined files have a mark at the start of each.
    if codecs.BOM_UTF8[0] in data and codecs.BOM_UTF8 in data:
        data = _MARKS_AT_LINE_START.sub(b"", data)
    return data


def _read(stream: BinaryIO, size: int) -> bytes:
    """About `size` bytes. From a plain local file they end with a line, which saves a copy."""
    try:
        if isinstance(getattr(stream, "raw", None), io.FileIO) and stream.seekable():
            start = stream.tell()
            stream.seek(start + size)
            size += len(stream.readline(size // 64))
            stream.seek(start)
        return stream.read(size)
    except Exception as error:  # Each decompressor has errors of its own, with no common base.
        raise OSError(error) from error


def _piece_end(data: bytes) -> int:
    """An offset that parts neither a character, in any encoding based on ASCII, nor a CR LF."""
    for mark, stop in (b"\n", None), (b"\r", -1), (b",", None):
        if end := data.rfind(mark, 0, stop) + 1:
            return end
    return 0
