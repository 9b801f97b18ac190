"""Refuse text labels that differ in spelling alone, since they would silently never match."""

import collections
import decimal
import re

from .arrow import Array, few_values, first_true, matches, pa, pc
from .batch import SourceError, quoted

_TRUTH = {"true": 1, "yes": 1, "false": 0, "no": 0}
# Leading zeros mark a code, as do the many digits of a hash that happens to hold an `e`.
_NUMERAL = r"[+-]?((0|[1-9][0-9]*)([.,][0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]{1,2})?"
_VALUE = f"^({_NUMERAL}|(?i:{'|'.join(_TRUTH)}))$"
_TRUTH_OR_BIT = r"^([a-zA-Z]+|[01]([.,]0*)?)$"
_ADVICE = (
    "spell them alike if they are one class, or else pass the labels as text in a table "
    "or a Parquet file"
)


# What lookalikes have in common, once they are in lower case.
_FOLDS = [
    (r"[\s\x{200b}\x{feff}]+", " "),
    (r"^ ?(.*[^. ])[. ]*$", r"\1"),
    (r"^0+([0-9]+)$", r"\1"),
]
_FOLDS_OF_TWO_CLASSES = [*_FOLDS, ("^(t|true|y|yes)$", "1"), ("^(f|false|n|no)$", "0")]


def _folded(labels: Array, classes: int) -> Array:
    labels = pc.utf8_lower(pc.utf8_normalize(labels, "NFKD"))
    for pattern, replacement in _FOLDS if classes > 2 else _FOLDS_OF_TWO_CLASSES:
        labels = pc.replace_substring_regex(labels, pattern, replacement)
    return labels


class Spellings:
    """The distinct text labels of each column."""

    def __init__(self, truth: str | None) -> None:
        self._truth = truth
        self._parts: dict[str, list[Array]] = collections.defaultdict(list)

    def add(self, name: str, labels: Array) -> None:
        parts = self._parts[name]
        parts.append(labels)
        if len(parts) > 64 or sum(map(len, parts)) > 4 * len(parts[0]) + 1000:
            parts[:] = [pa.chunked_array(parts).unique()]

    def _are_plainly_alike(self, truth: str) -> bool:
        """The usual case, which needs no `pyarrow.compute`: a few words, all true labels."""
        few = {name: few_values(pa.concat_arrays(parts)) for name, parts in self._parts.items()}
        true = set(few[truth] or ())
        are_true = all(labels is not None and true.issuperset(labels) for labels in few.values())
        return are_true and not any(re.match(_VALUE, label) for label in true)

    def check(self) -> None:
        if self._truth not in self._parts or self._are_plainly_alike(self._truth):
            return
        columns = {name: pa.chunked_array(parts).unique() for name, parts in self._parts.items()}
        true = columns[self._truth]
        _check_values(pa.chunked_array(list(columns.values())).unique(), true)
        for name, labels in columns.items():
            # Where both spellings are true labels, as `a` and `A` are among letters, they differ.
            novel = labels.filter(pc.invert(pc.is_in(labels, true)))
            if not len(novel):
                continue
            twins = true.take(pc.index_in(_folded(novel, len(true)), _folded(true, len(true))))
            if (index := first_true(twins.is_valid())) is not None:
                raise SourceError(
                    f"column {name!r} has the label {quoted(novel[index].as_py())}, but the true "
                    f"labels have only {quoted(twins[index].as_py())}; {_ADVICE}"
                )


def _check_values(labels: Array, true: Array) -> None:
    """Without the words beside them, `1`, `1.0` and `TRUE` would have been one class."""
    is_value = matches(labels, _VALUE)
    values = labels.filter(is_value)
    if pc.all(pc.ascii_is_decimal(values), min_count=0).as_py():
        return
    truths = set(values.filter(pc.is_in(values, true)).to_pylist())
    seen: dict[decimal.Decimal, list[str]] = collections.defaultdict(list)
    for label in values.to_pylist():
        twins = seen[decimal.Decimal(_TRUTH.get(label.lower(), label.replace(",", ".")))]
        for twin in twins:
            # Among answers to questions, `yes` and `1` may well be two classes.
            may_differ = (label.isalpha() or twin.isalpha()) and label.lower() != twin.lower()
            if not (may_differ and {label, twin} <= truths):
                odd = labels.filter(pc.invert(is_value))
                odd = odd or labels.filter(pc.invert(matches(labels, _TRUTH_OR_BIT)))
                raise SourceError(
                    f"the labels {quoted(twin)} and {quoted(label)} would be two classes, because "
                    f"{quoted(odd[0].as_py())} makes all labels text; {_ADVICE}"
                )
        twins.append(label)
