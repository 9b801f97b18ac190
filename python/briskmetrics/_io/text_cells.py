"""Turn raw cells of a text file into the values that their role asks for."""

import re
import unicodedata

from .arrow import (
    Array,
    decoded,
    few_values,
    from_strings,
    is_list,
    null_where,
    pa,
    pc,
    recode,
)
from .batch import Locate, Role, cell_error
from .text_numbers import NumberReader

DICTIONARY_ROLES = (Role.LABEL, Role.KEY, Role.GROUP)
_PADDING = " \t\n\v\f\r\0"  # Exports of fixed width pad with NUL.
_TIDY = re.compile(r"[!-~]([ -~]*[!-~])?")


def parsing_threads() -> int:
    """Arrow's thread count honours OMP_NUM_THREADS; each thread holds a block in memory."""
    return min(pa.cpu_count(), 4)


def _text(cells: Array) -> Array:
    if pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        return pc.ascii_trim(cells, _PADDING)
    composed = [
        cell and unicodedata.normalize("NFC", cell.strip(_PADDING)) for cell in cells.to_pylist()
    ]
    return pc.utf8_trim_whitespace(from_strings(composed))


def clean_cells(
    cells: Array, role: Role, name: str, locate: Locate, numbers: NumberReader
) -> Array:
    """Floats for numbers, text for items and ids, and dictionaries of text for the rest."""
    if cells.type == pa.float64():
        return cells
    if role is Role.NUMBER:
        return numbers.read(_text(cells), name, locate)
    if role is Role.ITEMS:
        return _text(cells)
    if role is Role.ID:
        return _null_if_empty(_text(cells))
    if not pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_encode()
    elif (few := few_values(cells.dictionary)) and all(map(_TIDY.fullmatch, few)):
        return cells
    return recode(_null_if_empty(_text(cells.dictionary)), cells.indices)


def _null_if_empty(text: Array) -> Array:
    return null_where(pc.invert(pc.binary_length(text).cast(pa.bool_())), text)


def one_of_copies(copies: list[Array], name: str, locate: Locate) -> Array:
    """A column that appears several times, as after a join, must be the same each time."""
    for copy in copies[1:]:
        if is_list(copy.type) or not decoded(copy).equals(decoded(copies[0])):
            pairs = enumerate(zip(copies[0].to_pylist(), copy.to_pylist(), strict=True))
            # Unlike the values, their spellings are equal for NaN.
            row = next((row for row, (a, b) in pairs if repr(a) != repr(b)), None)
            if row is not None:
                problem = f"the {len(copies)} columns of this name differ here; rename one"
                raise cell_error(locate(row), name, problem)
    return copies[0]
