"""Read numbers from text, with a decimal point or a decimal comma, and never by a guess."""

import re
from collections.abc import Iterable

import numpy as np

from .arrow import Array, any_true, first_true, matches, null_where, pa, pc, to_numpy
from .batch import Locate, cell_error, quoted
from .na_values import null_where_named
from .text_missing import NOT_AVAILABLE

_FLOAT = r"^[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|(?i:inf|infinity|nan))$"
_POINTED = re.compile(rb"-?[0-9]+\.[0-9]+([eE][+-]?[0-9]+)?")
_SPACE = r"[ '\x{a0}\x{202f}\x{2009}\x{2019}]"
_PERCENT = rf"{_SPACE}?%$"
_MARK_NAMES = {".": "point", ",": "comma"}


def grouped_or_decimal(mark: str) -> str:
    """The pattern of numbers like 1,234, whose mark may be decimal or may group thousands."""
    return rf"^[+-]?[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}$"


def _ungrouped(text: Array) -> Array:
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


def _lists(text: Array, name: str, locate: Locate) -> Array:
    """Lists as JSON, Python, NumPy and databases print them, always with decimal points."""
    row = first_true(pc.invert(matches(text, r"(?s)^(\[.*\]|\{.*\})$")))
    if row is not None:
        raise cell_error(locate(row), name, "expected a list in brackets, as in other rows")
    inside = pc.replace_substring_regex(text, r"np\.float[0-9]+\(([^)]*)\)", r"\1")
    inside = pc.ascii_trim_whitespace(pc.utf8_slice_codeunits(inside, 1, -1))
    # Never both, or `[0,8 0,2]` would be four numbers.
    by_commas, by_spaces = pc.split_pattern(inside, ","), pc.ascii_split_whitespace(inside)
    lists = pc.if_else(pc.match_substring(inside, ","), by_commas, by_spaces)
    items = pc.ascii_trim_whitespace(lists.values)
    items = null_where(matches(items, f"^{NOT_AVAILABLE}$"), items)
    if (item := first_true(pc.invert(matches(items, _FLOAT)))) is not None:
        row = int(np.searchsorted(to_numpy(lists.offsets, np.int32), item, side="right")) - 1
        raise cell_error(locate(row), name, f"{quoted(text[row].as_py())} is not a list of numbers")
    return pa.ListArray.from_arrays(lists.offsets, items.cast(pa.float64()), mask=lists.is_null())


class NumberReader:
    """Reads the number columns of one file, which share a decimal mark.

    A value like 1,234 is read as a decimal for the time being. It stands only if some other value
    in the file, earlier or later, shows that the comma is decimal.
    """

    def __init__(
        self, point_may_group: bool = False, na_values: frozenset[str] | None = None
    ) -> None:
        self._na_values = na_values
        self.decimal_mark: str | None = None
        self._point_may_group = point_may_group
        self._doubts: dict[str, tuple[Locate, int, str, str]] = {}

    def preview(self, cells: Iterable[bytes]) -> None:
        """Takes a decimal point from the file's first numbers, which spares reading any as text."""
        if not self._point_may_group and any(map(_POINTED.fullmatch, cells)):
            self.decimal_mark = "."

    def read(self, text: Array, name: str, locate: Locate) -> Array:
        """Floats, or lists of them if the cells are like `[0.8, 0.2]`."""
        if self._na_values:
            text = null_where_named(text, self._na_values)
        try:
            values, plain = text.cast(pa.float64()), text
        except pa.ArrowInvalid:
            text = null_where(matches(text, f"^{NOT_AVAILABLE}?$"), text)
            if any_true(matches(text, r"^[\[{]")):
                return _lists(text, name, locate)
            is_percent = pc.ends_with(text, "%")
            plain = pc.replace_substring_regex(text, _PERCENT, "") if any_true(is_percent) else text
            plain = _ungrouped(plain)
            pointed = pc.replace_substring(plain, ",", ".")
            if any_true(is_percent):  # An exponent is exact, where a division would round.
                scaled = pc.replace_substring_regex(pointed, "^.+$", r"\0e-2")
                pointed = pc.if_else(is_percent, scaled, pointed)
            row = first_true(pc.invert(matches(pointed, _FLOAT)))
            if row is not None:
                problem = f"{quoted(text[row].as_py())} is not a number"
                raise cell_error(locate(row), name, problem) from None
            values = pointed.cast(pa.float64())
            self._note_mark(",", plain, name, locate)
        self._note_mark(".", plain, name, locate)
        return values

    def _note_mark(self, mark: str, text: Array, name: str, locate: Locate) -> None:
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
