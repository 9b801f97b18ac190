"""What the caller may say about how a source is read."""

import codecs
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

NA_VALUES = "na_values= (--na-values)"
ENCODING = "encoding= (--encoding)"


@dataclass(frozen=True)
class ReadOptions:
    """Without `na_values` or `encoding`, the content of each file decides."""

    drop_nulls: bool = False
    na_values: frozenset[str] | None = None
    encoding: str | None = None
    # A survey skips nulls whatever the user asked for, so it leaves words such as NA undisputed.
    is_survey: bool = False
    # An fsspec or Arrow filesystem, in which paths are looked up.
    filesystem: object = field(default=None, repr=False)

    @classmethod
    def checked(
        cls,
        drop_nulls: bool,
        na_values: object,
        encoding: object,
        is_survey: bool = False,
        filesystem: object = None,
    ) -> Self:
        words = None if na_values is None else _words(na_values)
        codec = None if encoding is None else _codec(encoding)
        return cls(drop_nulls, words, codec, is_survey, filesystem)

    def refuse_unused(
        self, has_text: bool, has_untyped_cells: bool, has_paths: bool = False
    ) -> None:
        if self.filesystem is not None and not has_paths:
            raise ValueError("filesystem= has no effect, as the source is no path")
        if self.encoding and not has_text:
            raise ValueError(f"{ENCODING} has no effect, as the source has no CSV or JSON file")
        if self.na_values == frozenset() and not has_untyped_cells:
            raise ValueError(
                f"an empty {NA_VALUES} has no effect: "
                "words such as NA count as missing only in text files and workbooks"
            )


def _words(na_values: object) -> frozenset[str]:
    words = [na_values]
    if isinstance(na_values, Iterable) and not isinstance(na_values, str | bytes | dict):
        words = list(na_values)
    for word in words:
        if not isinstance(word, str):
            raise TypeError(f"{NA_VALUES} must be a string or a list of strings, not {word!r}")
    return frozenset(str(word).strip() for word in words) - {""}


def _codec(encoding: object) -> str:
    if not isinstance(encoding, str):
        raise TypeError(f"{ENCODING} must be a name such as 'cp1251', not {encoding!r}")
    try:
        "a".encode(encoding)  # Unlike a look-up, this refuses codecs such as 'hex'.
    except LookupError, ValueError:
        raise ValueError(
            f"{ENCODING} must be a text encoding such as 'cp1251' or 'gbk', not {encoding!r}"
        ) from None
    return codecs.lookup(encoding).name
