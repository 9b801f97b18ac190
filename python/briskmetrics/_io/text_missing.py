"""Decide whether a word such as `NA` is a missing value, or a class like any other."""

from dataclasses import replace

from .arrow import Array, count_matches, first_true, matches, null_where, recode
from .batch import Locate, Retype, Role, Roles, SourceBatch, SourceError, cell_error, quoted
from .options import NA_VALUES, ReadOptions

NOT_AVAILABLE = r"(?i:n/?a|#n/a|<na>|nan|null|none|\\n)"
# Among labels, a spreadsheet's errors count too. Among scores they are refused as no numbers.
NO_LABEL = rf"({NOT_AVAILABLE}|(?i:#(div/0|null|num|ref|value)!|#name\?))"
# What SAS, Stata, Weka and people write for a missing value, but which may also be a class.
_MARK = r"(?i:[-.?–—]|--|missing|nat|nil|undefined)"
NUMBER_OR_TRUTH = (
    r"[-+−]?[.,]?[0-9][0-9.,]*([eE][-+]?[0-9]+| ?%)?|(?i:true|false|yes|no|[-+]?inf)|[TF]"
)


def _first(column: Array, pattern: str) -> tuple[int, str]:
    row = first_true(matches(column.dictionary, f"^{pattern}$").take(column.indices)) or 0
    return row, column[row].as_py()


def _ambiguous(place: str, name: str, word: str) -> SourceError:
    return cell_error(
        place,
        name,
        f"{quoted(word)} may be a missing value or a name like the others; list it in "
        f"{NA_VALUES} to drop its rows, or leave that list empty to keep them",
    )


class MissingWords:
    """Among numbers or truth values, such words are missing. Among other words they are classes.

    It remembers what each column has held so far, and outlives a restart of the scan.
    """

    def __init__(self, roles: Roles, options: ReadOptions) -> None:
        self._roles, self._options = roles, options
        self._with_values: set[str] = set()
        self._with_words: set[str] = set()
        # For each column, the first cell that was made null.
        self._nulled: dict[str, tuple[Locate, int, str]] = {}
        # For each column whose nulls are dropped, the first mark such as `?`.
        self._marked: dict[str, tuple[Locate, int, str]] = {}

    @property
    def may_change(self) -> bool:
        """Whether a later word could still turn what were given as nulls into classes."""
        return any(self._roles[name] is not Role.GROUP for name in self._nulled)

    def _is_among_words(self, name: str) -> bool:
        if self._roles[name] is Role.LABEL and name not in self._with_values:
            return any(self._roles[other] is Role.LABEL for other in self._with_words)
        return name in self._with_words

    def convert(self, batch: SourceBatch, names: list[str]) -> SourceBatch:
        """Make nulls in the named dictionary columns. Raises `Retype` if earlier ones were not."""
        if self._options.na_values is not None:
            return batch
        suspects = [name for name in names if self._may_hold_them(name, batch)]
        if any(map(self._is_among_words, self._nulled)):
            self._nulled.clear()
            raise Retype
        columns = {
            name: self._settled(name, batch.columns[name], batch.locate) for name in suspects
        }
        return replace(batch, columns=batch.columns | columns) if columns else batch

    def _drops(self, name: str) -> bool:
        options = self._options
        return options.drop_nulls and not options.is_survey and self._roles[name] is not Role.GROUP

    def _may_hold_them(self, name: str, batch: SourceBatch) -> bool:
        values = batch.columns[name].dictionary
        if name in self._with_words:
            return self._drops(name) and count_matches(values, NO_LABEL) > 0
        if plain := count_matches(values, NUMBER_OR_TRUTH):
            self._with_values.add(name)
        missing = count_matches(values, NO_LABEL) if plain < len(values) else 0
        marks = 0
        if plain + missing < len(values) and self._drops(name):
            marks = count_matches(values, _MARK)
        if marks:
            self._marked.setdefault(name, (batch.locate, *_first(batch.columns[name], _MARK)))
        if plain + missing + marks < len(values):
            self._with_words.add(name)
        return missing > 0

    def _settled(self, name: str, column: Array, locate: Locate) -> Array:
        row, word = _first(column, NO_LABEL)
        if not self._is_among_words(name):
            self._nulled.setdefault(name, (locate, row, word))
            found = matches(column.dictionary, f"^{NO_LABEL}$")
            return recode(null_where(found, column.dictionary), column.indices)
        if self._drops(name):
            raise _ambiguous(locate(row), name, word)
        return column

    def finish(self) -> None:
        for name, (locate, row, word) in self._marked.items():
            if name in self._with_values and name not in self._with_words:
                raise _ambiguous(locate(row), name, word)
        for name, (locate, row, word) in self._nulled.items():
            if not self._options.drop_nulls and self._roles[name] is not Role.GROUP:
                raise cell_error(
                    locate(row),
                    name,
                    f"the value is missing ({quoted(word)} among numbers or truth values); "
                    "drop_nulls=True (--drop-nulls) leaves such rows out, and an empty "
                    f"{NA_VALUES} keeps it as a name",
                )
