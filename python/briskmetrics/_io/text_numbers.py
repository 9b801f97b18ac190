"""Read numbers from text, with a decimal point or a decimal comma, and never by a guess."""

import re
from collections.abc import Iterable
from typing import Any

from .arrow import any_true, first_true, matches, null_where, pa, pc
from .batch import Locate, cell_error, quoted

NOT_AVAILABLE = r"(?i:n/?a|#n/a|<na>|null|none|\\n)"
_FLOAT = r"^[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|(?i:inf|infinity|nan))$"
_POINTED = re.compile(rb"-?[0-9]+\.[0-9]+([eE][+-]?[0-9]+)?")
_SPACE = r"[ '\x{a0}\x{202f}\x{2009}\x{2019}]"
_MARK_NAMES = {".": "point", ",": "comma"}


def grouped_or_decimal(mark: str) -> str:
    """The pattern of numbers like 1,234, whose mark may be decimal or may group thousands."""
    return rf"^[+-]?[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}$"


def _ungrouped(text: Any) -> Any:
    """The text without those marks between thousands that cannot be decimal marks."""
    text = pc.replace_substring(text, "\N{MINUS SIGN}", "-")
    for group, ending in [
        (",", r"(\.[0-9]+|,[0-9]{3})"),
        (r"\.", r"(,[0-9]+|\.[0-9]{3})"),
        (_SPACE, r"([.,][0-9]+)?"),
    ]:
        grouped = matches(text, rf"^[+-]?[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+{ending}$")
        if any_true(grouped):
            text = pc.if_else(grouped, pc.replace_substring_regex(text, group, ""), text)
    return text


class NumberReader:
    """Reads the number columns of one file, which share a decimal mark.

    A value like 1,234 is read as a decimal for the time being. It stands only if some other value
    in the file, earlier or later, shows that the comma is decimal.
    """

    def __init__(self, point_may_group: bool = False) -> None:
        self.decimal_mark: str | None = None
        self._point_may_group = point_may_group
        self._doubts: dict[str, tuple[Locate, int, str, str]] = {}

    def preview(self, cells: Iterable[bytes]) -> None:
        """Takes a decimal point from the file's first numbers, which spares reading any as text."""
        if not self._point_may_group and any(map(_POINTED.fullmatch, cells)):
            self.decimal_mark = "."

    def read(self, text: Any, name: str, locate: Locate) -> Any:
        try:
            values, plain = text.cast(pa.float64()), text
        except pa.ArrowInvalid:
            plain = _ungrouped(null_where(matches(text, f"^{NOT_AVAILABLE}?$"), text))
            pointed = pc.replace_substring(plain, ",", ".")
            row = first_true(pc.invert(matches(pointed, _FLOAT)))
            if row is not None:
                problem = f"{quoted(text[row].as_py())} is not a number"
                raise cell_error(locate(row), name, problem) from None
            values = pointed.cast(pa.float64())
            self._note_mark(",", plain, name, locate)
        self._note_mark(".", plain, name, locate)
        return values

    def _note_mark(self, mark: str, text: Any, name: str, locate: Locate) -> None:
        if mark == self.decimal_mark:
            return
        marked = pc.match_substring(text, mark)
        row = first_true(marked)
        if row is None:
            return
        self._doubts.setdefault(mark, (locate, row, name, text[row].as_py()))
        if self.decimal_mark is None and (
            (mark == "." and not self._point_may_group)
            or any_true(pc.and_not(marked, matches(text, grouped_or_decimal(mark))))
        ):
            self.decimal_mark = mark
            del self._doubts[mark]
        if self.decimal_mark is not None:
            self.finish()

    def finish(self) -> None:
        """Refuse a mark that the file has not shown to be decimal."""
        for mark, (locate, row, name, value) in self._doubts.items():
            problem = f"the {_MARK_NAMES[mark]} may be decimal or may group thousands"
            if self.decimal_mark is not None:
                problem = f"other numbers have a decimal {_MARK_NAMES[self.decimal_mark]}"
            raise cell_error(locate(row), name, ambiguous_number(value, problem))


def ambiguous_number(value: str, cause: str) -> str:
    return (
        f"{quoted(value)} is ambiguous, as {cause}; "
        "save the file with commas between cells, decimal points and no thousands separators"
    )
