"""A look at the values of a source, from which the default metrics are chosen."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Protocol

import numpy as np

from .._engine.pairing import is_one_hot
from .._engine.selection import Selection, as_matrix, in_column_order
from .._inputs.items import item_lists
from .._inputs.keys import group_keys
from .._inputs.labels import in_order
from .._inputs.loading import unwrap
from .._inputs.numbers import numbers
from .._io.batch import Role, SourceBatch, UnexpectedList
from .._types import Data, Label

# Past this many distinct values, more rows would not change the choice of metrics.
_ENOUGH_VALUES = 1000


class Look(Protocol):
    """Scans the source for these columns, without the rows that have nulls."""

    def __call__[T](
        self, roles: Mapping[str, Role], consume: Callable[[Iterator[SourceBatch]], T]
    ) -> T: ...


def _holds_lists(column: Data, name: str) -> bool:
    values = unwrap(column, name)
    first = (
        values[0] if getattr(values, "ndim", 1) == 1 and type(values) in (list, np.ndarray) else ""
    )
    return getattr(values, "ndim", 1) > 1 or isinstance(first, list | tuple | set | np.ndarray)


@dataclasses.dataclass
class Survey:
    """The distinct true and predicted values, and what the scores are like."""

    true: set[Label] = dataclasses.field(default_factory=set)
    predicted: set[Label] = dataclasses.field(default_factory=set)
    has_list_columns: bool = False
    scores_per_row: int = 0
    are_probabilities: bool = True
    sum_to_one: bool = True

    @property
    def classes(self) -> list[Label]:
        return in_order(self.true | self.predicted)

    @property
    def predictions_are_novel(self) -> bool:
        """Whether most predicted values are never true ones, as is rare for classes."""
        return 2 * len(self.predicted - self.true) > len(self.predicted)

    @property
    def has_lists(self) -> bool:
        texts = (value for value in self.predicted if isinstance(value, str))
        look_so = any(" " in text or text.startswith("[") for text in texts)
        return self.has_list_columns or (look_so and self.predictions_are_novel)

    def add_labels(self, column: Data, name: str, seen: set[Label]) -> None:
        if _holds_lists(column, name):
            self.has_list_columns = True
        else:
            seen.update(group_keys(column, name)[1].tolist())

    def add_scores(self, columns: Mapping[str, Data], names: Sequence[str]) -> None:
        scores = np.column_stack([np.asarray(numbers(columns[name], name)) for name in names])
        self.scores_per_row = max(self.scores_per_row, scores.shape[1])
        self.are_probabilities &= bool(0 <= scores.min() <= scores.max() <= 1)
        self.sum_to_one &= scores.shape[1] == 1 or np.allclose(1, scores.sum(axis=1))


def take_survey(look: Look, selection: Selection) -> Survey:
    """Reads until the source ends, or more rows would change nothing."""
    truth, scores = in_column_order(selection.truth), selection.columns_of("y_score")
    labels = [
        *(() if selection.one_hot else truth),
        *(name for names in selection.columns_of("y_pred") for name in names),
    ]
    roles = dict.fromkeys(labels, Role.LABEL) | {n: Role.NUMBER for names in scores for n in names}

    def consume(batches: Iterator[SourceBatch]) -> Survey:
        survey, unseen = Survey(set(selection.one_hot or ())), set(roles)
        for batch in (batch for batch in batches if batch.rows):
            columns = batch.columns  # A solution and a submission come in turns.
            with selection.locating_errors(batch.locate):
                for name in columns.keys() & labels:
                    survey.add_labels(
                        columns[name], name, survey.true if name in truth else survey.predicted
                    )
                for names in (names for names in scores if names[0] in columns):
                    survey.add_scores(columns, names)
            unseen -= columns.keys()
            most = max(len(survey.true), len(survey.predicted))
            if not unseen and (survey.has_list_columns or most >= _ENOUGH_VALUES):
                break
        return survey

    try:
        return look(roles, consume)
    except UnexpectedList:
        return Survey(has_list_columns=True)


def has_one_hot_truth(look: Look, selection: Selection) -> bool:
    """Reads until a row shows that it has not."""
    names = in_column_order(selection.truth)

    def consume(batches: Iterator[SourceBatch]) -> bool:
        for batch in (batch for batch in batches if batch.rows):
            with selection.locating_errors(batch.locate):
                if not is_one_hot(as_matrix(batch.columns, names)).all():
                    return False
        return True

    return look(dict.fromkeys(names, Role.LABEL), consume)


def longest_list(look: Look, selection: Selection) -> int:
    """The most items that one of the first rows has predicted."""
    names = [name for names in selection.columns_of("y_pred") for name in names]

    def consume(batches: Iterator[SourceBatch]) -> int:
        longest = 1
        for batch in (batch for batch in batches if batch.rows):
            for name in names:
                with selection.locating_errors(batch.locate):
                    lists = item_lists(batch.columns[name], name, ordered=True)
                lengths = np.diff(lists.bounds) if hasattr(lists, "bounds") else lists.shape[1]
                longest = max(longest, int(np.max(lengths)))
            break
        return longest

    return look(dict.fromkeys(names, Role.ITEMS), consume)
