"""Turn text that is not UTF-8, and has no byte-order mark, into UTF-8."""

import re

import numpy as np

from .arrow import is_utf8
from .batch import SourceError, quoted
from .options import ENCODING

_WESTERN = "cp1252"
# With more candidates, the few words of a table's labels are recognised less often.
_CANDIDATES = [
    *(_WESTERN, "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("koi8-r", "cp866", "gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
]
# The likeliest encoding must score this many times as high as any that reads differently.
_CLEAR_LEAD = 2
_BETWEEN_WORDS = bytes.maketrans(bytes(range(ord("@"))), b" " * ord("@"))


class Transcoder:
    """Reads one file as UTF-8, until a piece shows that it is in another encoding."""

    def __init__(self, name: str) -> None:
        self._name = name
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
            self._encoding = _detect(self._earlier + piece, self._name)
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


def _detect(text: bytes, name: str) -> str:
    words = dict.fromkeys(text.translate(_BETWEEN_WORDS).split())
    sample = b"".join(word + b"\n" for word in words if not word.isascii())
    as_utf8 = sample.decode(errors="replace")
    non_ascii = len(as_utf8) - len(as_utf8.encode("ascii", "ignore"))
    if 2 * as_utf8.count("\ufffd") < non_ascii:  # UTF-8 with a stray byte.
        return _WESTERN
    import chardet

    found = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=_CANDIDATES, compat_names=False
    )
    scores = {each["encoding"] or _WESTERN: each["confidence"] for each in found}
    # Most Chinese characters in GBK also read as two Thai letters, which chardet overrates.
    if "cp874" in scores and scores["cp874"] < 4 * scores.get("gb18030", 0):
        del scores["cp874"]
    best, *others = sorted(scores, key=scores.__getitem__, reverse=True)
    if _WESTERN in scores and scores[best] <= _needed_to_beat(scores[_WESTERN]):
        return _WESTERN
    for rival in (other for other in others if _CLEAR_LEAD * scores[other] > scores[best]):
        for word in sample.split():
            one, other = word.decode(best, "replace"), word.decode(rival, "replace")
            if one != other:
                raise SourceError(
                    f"{name} has {quoted(one)} if it is in {best}, and {quoted(other)} if it is "
                    f"in {rival}; give its encoding with {ENCODING}"
                )
    return best


def _needed_to_beat(western: float) -> float:
    """On a word or two, chardet often rates cp1250 above cp1252, which is far more common."""
    return max(_CLEAR_LEAD * western, min(western + 0.02, 20 * western + 0.002))
