"""Lists of items that a table holds as text: `a b`, `a,b`, `a|b`, `[1, 2]` or `['a' 'b']`."""

import re
from collections.abc import Mapping

from .._errors import InputError
from .forms import Coded, Ragged, bounds_of
from .items import item_lists
from .libraries import adapted
from .libraries.plain import WORD
from .loading import unwrap
from .scalars import categorical, coded_objects

_PUNCTUATION = re.compile(r"[\[({,;|]")
_BRACKETS = re.compile(r"\[(.*)\]|\((.*)\)|\{(.*)\}|set\(()\)", re.DOTALL)
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_BARE = r"""[^\s,'"\[\](){}][^,"\[\](){}]*"""
# NumPy 2 prints the scalars in a list as np.int64(1).
_ITEM = re.compile(rf"[\s,]*(?:np\.\w+\(({_QUOTED}|{_BARE})\)|({_QUOTED}|{_BARE})|$|(.))")
_NUMBER = re.compile(r"[+-]?\d+(\.\d*)?([eE][+-]?\d{1,2})?|nan")
_INTEGER = re.compile(r"([+-]?\d{1,100})(\.0*)?")
_NULLS = frozenset(["None", "nan", "NaN", "null", "NULL", "<NA>"])
_ADVICE = 'Write each cell as a JSON list, such as ["a", "b"], or pass a column of lists'


def _unquoted(text: str) -> str:
    if "\\" not in text:
        return text[1:-1]
    import ast
    import json

    try:
        return json.loads(text) if text[0] == '"' else ast.literal_eval(text)
    except ValueError, SyntaxError:
        raise ValueError("has a backslash that starts no known escape") from None


def _bare_item(text: str) -> str | None:
    if "." in text and _NUMBER.fullmatch(text):
        from decimal import Decimal

        number = Decimal(text)
        return str(int(number)) if number == int(number) else text
    return None if text in _NULLS else text


def _bracketed(inner: str) -> list[str | None]:
    items: list[str | None] = []
    for wrapped, item, stray in _ITEM.findall(inner):
        if stray:
            raise ValueError("is not a flat list")
        if not (item := (wrapped or item).rstrip()):
            continue
        if item[0] in "'\"":
            items.append(_unquoted(item))
        elif "..." in (words := item.split()):
            raise ValueError("was shortened when it was printed")
        elif "," in inner or len(words) == 1:
            items.append(_bare_item(item))
        elif all(map(_NUMBER.fullmatch, words)):  # NumPy prints arrays without commas.
            items += map(_bare_item, words)
        else:
            raise ValueError(f"may be the one item {item!r} or the items {words}")
    return items


def _delimited(cell: str, separator: str | None) -> list[str]:
    words = re.findall(WORD, cell)
    if any(word[0] in "[({" for word in words):
        raise ValueError("has a bracket, but is not a flat list")
    if separator is None:
        return words
    items = [item for part in cell.split(separator) if (item := part.strip())]
    for item in items:
        if len(parts := re.split(r"[\s,;|]+", item)) > 1:
            raise ValueError(
                f"may hold the one item {item!r} or the items {parts}, in a column that "
                f"{separator!r} divides"
            )
    return items


def _parsed(cells: list[str | list[str]], name: str) -> Ragged:
    """The slow way, for a column that has brackets or another separator than spaces."""
    texts = {cell: _BRACKETS.fullmatch(cell.strip()) for cell in cells if isinstance(cell, str)}
    others = (re.search("[,;|]", cell) for cell, brackets in texts.items() if not brackets)
    separator = next((found[0] for found in others if found), None)
    lists: dict[str, list[str | None] | list[str]] = {}
    for cell, brackets in texts.items():
        try:
            inner = brackets and brackets[brackets.lastindex or 0]
            lists[cell] = _delimited(cell, separator) if inner is None else _bracketed(inner)
        except ValueError as error:
            problem = f"{cell[:60]!r} {error}. {_ADVICE}"
            raise InputError(problem, name, cells.index(cell)) from None
    rows = [lists[cell] if isinstance(cell, str) else cell for cell in cells]
    items = coded_objects([item for row in rows for item in row])
    return Ragged(items, bounds_of([len(row) for row in rows]))


def _split(data: object, name: str) -> Ragged | None:
    adapter, column = adapted(data, name)
    if (words := adapter.words(column)) is None:
        return None
    lists = item_lists(words, name, ordered=False)
    assert isinstance(lists, Ragged)
    if not _PUNCTUATION.search("".join(_names(lists))):
        return lists
    cells = unwrap(column, name)
    return _parsed(cells if isinstance(cells, list) else cells.tolist(), name)


def _names(lists: Ragged) -> list[str]:
    names = lists.items.names if isinstance(lists.items, Coded) else []
    return [name for name in names if isinstance(name, str)]


def _two_spellings(item: str, other: str, lists: Ragged, name: str) -> InputError:
    return InputError(
        f"{item!r} and {other!r} may be one item or two. Spell them alike, "
        "or pass columns of lists to keep them apart",
        name,
        lists.row_of(lists.items.tolist().index(item)),
    )


def _check_spellings(columns: Mapping[str, Ragged]) -> None:
    """10 and 10.0, or a and 'a', would not match, though they are likely one item."""
    names = {name: _names(lists) for name, lists in columns.items()}
    if not any(mark in "".join(own) for own in names.values() for mark in ".'\""):
        return
    known = set().union(*names.values())
    for name, own in names.items():
        for item in own:
            integer = _INTEGER.fullmatch(item)
            plain = integer[1] if integer else item[1:-1] if re.fullmatch(_QUOTED, item) else item
            if plain != item and plain in known:
                raise _two_spellings(item, plain, columns[name], name)


def _folded(item: str) -> str:
    if _NUMBER.fullmatch(item) and item != "nan":
        from decimal import Decimal

        return str(Decimal(item).as_integer_ratio())
    return item.casefold()


def _check_some_match(columns: Mapping[str, Ragged]) -> None:
    """007 is not 7, nor A a. But if only such pairs match, one side was likely respelled."""
    truth, *others = columns
    true = set(_names(columns[truth]))
    for name in (name for name in others if true.isdisjoint(_names(columns[name]))):
        twins = {_folded(item): item for item in true}
        for item in (item for item in _names(columns[name]) if _folded(item) in twins):
            raise _two_spellings(item, twins[_folded(item)], columns[name], name)


def _as_integers(lists: Ragged) -> Ragged:
    if not isinstance(items := lists.items, Coded):
        return lists
    found = [name and _INTEGER.fullmatch(name) for name in items.names]
    if not all(match or name is None for match, name in zip(found, items.names, strict=True)):
        return lists
    return Ragged(categorical(items.codes, [m and int(m[1]) for m in found]), lists.bounds)


def split_items(columns: Mapping[str, object]) -> dict[str, Ragged]:
    """The lists in those of a batch's columns of items that are text. A null item is None.

    Items stay text, so that 007 is not 7, unless another column lists integers.
    """
    split = {n: lists for n, data in columns.items() if (lists := _split(data, n)) is not None}
    for name in columns.keys() - split.keys() if split else ():
        other = item_lists(columns[name], name, ordered=False)
        items = other.items if isinstance(other, Ragged) else other
        if len(items) and (not isinstance(items, Coded) or isinstance(items.names[0], int | float)):
            return {name: _as_integers(lists) for name, lists in split.items()}
    _check_spellings(split)
    if len(split) > 1:
        _check_some_match(split)
    return split
