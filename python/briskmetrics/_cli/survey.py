"""A look at the values of a source, from which the metrics and the positive class are chosen."""

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._errors import InputError
from .._evaluate.evaluate import Progress
from .._inputs.items import item_lists
from .._inputs.keys import group_keys
from .._inputs.labels import in_order
from .._inputs.numbers import numbers
from .._io.arrow import from_strings, is_list
from .._io.batch import Role, SourceBatch, SourceError, UnexpectedList, cell_error
from .._io.scan import scan
from .._io.text_numbers import NumberReader

# Past this many distinct values, more rows would not change the choice of metrics.
_ENOUGH_VALUES = 1000


@contextlib.contextmanager
def locating(batch: SourceBatch, name: str) -> Iterator[None]:
    """Rewords an error about a row of this column as one about a place in its file."""
    try:
        yield
    except InputError as error:
        problem = error.problem.removeprefix(f"Input {name} ").rstrip(",")
        raise cell_error(batch.locate(error.row), name, problem) from None


@dataclasses.dataclass
class Survey:
    """The distinct true and predicted values, and what the scores are like."""

    true: set[Any] = dataclasses.field(default_factory=set)
    predicted: set[Any] = dataclasses.field(default_factory=set)
    has_list_columns: bool = False
    scores_per_row: int = 1
    are_probabilities: bool = True
    sum_to_one: bool = True

    @property
    def classes(self) -> list[Any]:
        return in_order(self.true | self.predicted)

    @property
    def predictions_are_novel(self) -> bool:
        """Whether most predicted values are never true ones, as is rare for classes."""
        return 2 * len(self.predicted - self.true) > len(self.predicted)

    @property
    def has_lists(self) -> bool:
        has_spaces = any(isinstance(value, str) and " " in value for value in self.predicted)
        return self.has_list_columns or (has_spaces and self.predictions_are_novel)

    def add_labels(self, batch: SourceBatch, name: str, seen: set[Any]) -> None:
        if is_list(batch.columns[name].type):
            self.has_list_columns = True
            return
        with locating(batch, name):
            seen.update(group_keys(batch.columns[name], name)[1].tolist())

    def add_scores(self, batch: SourceBatch, names: Sequence[str]) -> None:
        columns = []
        for name in names:
            with locating(batch, name):
                columns.append(np.asarray(numbers(batch.columns[name], name)))
        scores = np.column_stack(columns)
        self.scores_per_row = max(self.scores_per_row, scores.shape[1])
        self.are_probabilities &= bool(0 <= scores.min() <= scores.max() <= 1)
        self.sum_to_one &= scores.shape[1] == 1 or np.allclose(1, scores.sum(axis=1))


def take_survey(
    source: Any,
    truth: str,
    predictions: Sequence[str],
    scores: Sequence[Sequence[str]],
    progress: Progress,
    enough: int = _ENOUGH_VALUES,
) -> Survey:
    """Reads until the source ends or `enough` distinct values are known."""
    roles = dict.fromkeys([truth, *predictions], Role.LABEL)
    roles |= {name: Role.NUMBER for names in scores for name in names}

    def consume(batches: Iterator[SourceBatch]) -> Survey:
        survey, rows, unseen = Survey(), 0, set(roles)
        for batch in (batch for batch in batches if batch.rows):
            present = batch.columns.keys()  # A solution and a submission come in turns.
            for name in present & predictions:
                survey.add_labels(batch, name, survey.predicted)
            for names in scores:
                if names[0] in present:
                    survey.add_scores(batch, names)
            if truth in present:
                survey.add_labels(batch, truth, survey.true)
                progress(rows := rows + batch.rows, batch.progress)
            unseen -= present
            most = max(len(survey.true), len(survey.predicted))
            if not unseen and (survey.has_list_columns or most >= enough):
                break
        return survey

    try:
        # Nulls are left for the evaluation to refuse or count.
        return scan(source, roles, consume, drop_nulls=True, is_survey=True)
    except UnexpectedList:
        return Survey(has_list_columns=True)


def read_as_numbers(values: set[Any]) -> list[float] | None:
    """The values as a column of numbers would read them, or None if they are not all numbers."""
    if not all(isinstance(value, str) for value in values):
        return list(map(float, values)) if all(isinstance(v, int | float) for v in values) else None
    try:
        read = NumberReader().read(from_strings(sorted(values)), "", str)
    except SourceError:
        return None
    return read.drop_null().to_pylist()


def has_fractions(values: set[Any]) -> bool:
    return not all(number.is_integer() for number in read_as_numbers(values) or ())


def longest_list(source: Any, names: Sequence[str]) -> int:
    """The most items that one of the first rows has in these columns."""

    def consume(batches: Iterator[SourceBatch]) -> int:
        longest = 1
        for batch in (batch for batch in batches if batch.rows):
            for name in names:
                with locating(batch, name):
                    lists: Any = item_lists(batch.columns[name], name, ordered=True)
                lengths = np.diff(lists.bounds) if hasattr(lists, "bounds") else lists.shape[1]
                longest = max(longest, int(np.max(lengths)))
            break
        return longest

    return scan(source, dict.fromkeys(names, Role.ITEMS), consume, drop_nulls=True)
