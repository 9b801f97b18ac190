"""Turn text that is not UTF-8, and has no byte-order mark, into UTF-8."""

import re

import numpy as np

from .arrow import is_utf8

_WESTERN = "cp1252"
# With more candidates, the few words of a table's labels are recognised less often.
_CANDIDATES = [
    *(_WESTERN, "cp1251", "cp1253", "cp1255", "cp1256"),
    *("gb18030", "big5hkscs", "cp932", "cp949"),
]
_BETWEEN_WORDS = bytes.maketrans(bytes(range(ord("@"))), b" " * ord("@"))
# Western words have an accent here and there; other scripts have runs of bytes above ASCII.
_OTHER_SCRIPT = rb"[\x80-\xff]{3}|(?<![^\n|])[\xa1-\xff]{2}(?![^\n|])|[\x81\x83\x8d\x8f\x90\x9d]"


class Transcoder:
    """Reads one file as UTF-8, until a piece shows that it is in another encoding."""

    def __init__(self) -> None:
        self._encoding: str | None = None
        self._earlier = b""  # The first piece that was UTF-8 and not ASCII.

    def to_utf8(self, piece: bytes) -> bytes:
        """`piece` must hold whole characters."""
        if piece.isascii():
            return piece
        if self._encoding in (None, _WESTERN) and is_utf8(piece):
            self._earlier = self._earlier or piece
            return piece
        if self._encoding is None:
            self._encoding = _detect(self._earlier + piece)
            if self._earlier and self._encoding != _WESTERN:
                piece.decode()  # Raises, since earlier rows were handed over as UTF-8.
        if self._encoding != _WESTERN:
            return piece.decode(self._encoding).encode()
        octets = np.frombuffer(piece, np.uint8)
        if not np.any((octets[:-1] >= 0xC2) & (octets[1:] & 0xC0 == 0x80)):  # No part is UTF-8.
            return _from_western(piece)
        # A stray byte in UTF-8, or a file joined from two, must not change how the rest reads.
        runs = re.compile(rb"[\x80-\xff]+")
        return runs.sub(lambda run: run[0] if is_utf8(run[0]) else _from_western(run[0]), piece)


def _from_western(text: bytes) -> bytes:
    return text.decode(_WESTERN, "backslashreplace").encode()


def _detect(text: bytes) -> str:
    words = dict.fromkeys(text.translate(_BETWEEN_WORDS).split())
    sample = b"\n".join(word for word in words if not word.isascii())
    as_utf8 = sample.decode(errors="replace")
    non_ascii = len(as_utf8) - len(as_utf8.encode("ascii", "ignore"))
    # Given a word or two, the detector takes `café` for Cyrillic, so it is not asked about those.
    if 2 * as_utf8.count("\ufffd") < non_ascii or not re.search(_OTHER_SCRIPT, sample):
        return _WESTERN
    import chardet

    found = chardet.detect(sample, include_encodings=_CANDIDATES, compat_names=False)
    return found["encoding"] or _WESTERN
