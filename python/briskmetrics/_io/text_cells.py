"""Turn raw cells of a text file into the values that their role asks for."""

import re
from typing import Any

from .arrow import few_values, first_true, from_strings, matches, null_where, pa, pc
from .batch import Locate, Role, cell_error, quoted
from .text_blocks import decode
from .text_numbers import NumberReader

_TIDY = re.compile(rb"[!-~]([ -~]*[!-~])?")


def parsing_threads() -> int:
    """Arrow's thread count honours OMP_NUM_THREADS; each thread holds a block in memory."""
    return min(pa.cpu_count(), 4)


def _text(cells: Any) -> Any:
    if cells.type == pa.binary():
        text = cells.view(pa.string())
        if pc.all(pc.string_is_ascii(text), min_count=0).as_py():
            return pc.ascii_trim_whitespace(text)
        cells = from_strings([decode(cell) for cell in cells.to_pylist()])
    return pc.utf8_trim_whitespace(cells)


def recode(values: Any, indices: Any) -> Any:
    """`values[indices]` as a dictionary array whose dictionary has no repeats and no nulls."""
    distinct = values.dictionary_encode()
    if len(distinct.dictionary) < len(values):
        indices = distinct.indices.take(indices)
    return pa.DictionaryArray.from_arrays(indices, distinct.dictionary, safe=False)


def clean_cells(cells: Any, role: Role, name: str, locate: Locate, numbers: NumberReader) -> Any:
    """Floats for numbers, text for items and ids, and dictionaries of text for the rest."""
    if role is Role.NUMBER:
        return numbers.read(_text(cells), name, locate)
    if role is Role.ITEMS:
        text = _text(cells)
        # Two searches, as each alone skips ahead and together they would not.
        row = first_true(pc.or_(matches(text, r"^\[.*\]$"), matches(text, ", ")))
        if row is not None:
            shown = quoted(text[row].as_py())
            raise cell_error(locate(row), name, f"separate the items in {shown} by spaces alone")
        return text
    if role is Role.ID:
        text = _text(cells)
        return null_where(matches(text, "^$"), text)
    if not pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_encode()
    elif (few := few_values(cells)) and all(map(_TIDY.fullmatch, few)):
        text = cells.dictionary.view(pa.string())
        return pa.DictionaryArray.from_arrays(cells.indices, text, safe=False)
    values = _text(cells.dictionary)
    return recode(null_where(matches(values, "^$"), values), cells.indices)
