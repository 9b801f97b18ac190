"""The arguments of one update, checked for shape and loaded once."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._errors import InputError
from .._inputs.forms import Numbers
from .._inputs.keys import Keys, by_column, grouped
from .._inputs.labels import distinct, targets
from .._inputs.loading import unwrap
from .._inputs.numbers import sample_weights, unequal_lengths
from .._types import Slots
from .plan import Layout, Source, argument_name


def _column(data: Any, name: str) -> Any:
    return data if type(data) is np.ndarray and data.ndim else unwrap(data, name)


def _by_columns(by: Any) -> dict[str, Any]:
    if isinstance(by, Mapping):
        return {str(name): column for name, column in by.items()}
    if (names := getattr(by, "column_names", getattr(by, "columns", None))) is not None:
        return {str(name): by[name] for name in names}
    name = getattr(by, "name", None)
    return {name if name and isinstance(name, str) else "by": by}


_layout = functools.lru_cache(maxsize=16)(Layout)


class Batch:
    weights: Numbers | None = None
    groups: Any = None
    slots: Slots = None
    keys: Keys | None = None
    _labels: Any = None
    _classes: list[Any] | None = None

    def __init__(
        self, y_true: Any, y_pred: Any, y_score: Any, sample_weight: Any, by: Any, groups: Any
    ) -> None:
        self.truth = _column(y_true, "y_true")
        self.rows = len(self.truth)
        self.sources: dict[Source, Any] = {}
        if y_pred is not None:
            self._add_models("y_pred", y_pred)
        if y_score is not None:
            self._add_models("y_score", y_score)
        if sample_weight is not None:
            self.weights = self._as_long(sample_weights(sample_weight), "sample_weight")
        if groups is not None:
            self.groups = self._as_long(_column(groups, "groups"), "groups")
        self.layout = _layout(tuple(self.sources), () if by is None else self._group_by(by))

    def _add_models(self, argument: str, given: Any) -> None:
        if type(given) is np.ndarray and given.shape == (self.rows,):
            self.sources[argument, argument] = given
            return
        for model, column in (given if isinstance(given, Mapping) else {argument: given}).items():
            source = argument, str(model)
            try:
                self.sources[source] = self._as_long(_column(column, argument), argument)
            except InputError as error:
                raise about(source, error) from None

    def _group_by(self, by: Any) -> tuple[str, ...]:
        columns = {
            name: self._as_long(by_column(column, name), name)
            for name, column in _by_columns(by).items()
        }
        if columns and self.rows:
            codes, self.keys = grouped(columns)
            self.slots = (codes, len(self.keys[0]))
        return tuple(columns)

    def _as_long(self, column: Any, name: str) -> Any:
        if len(column) != self.rows:
            raise unequal_lengths({"y_true": self.truth, name: column})
        return column

    @property
    def labels(self) -> Any:
        if self._labels is None:
            self._labels = targets(self.truth, "y_true")
        return self._labels

    @property
    def classes(self) -> list[Any]:
        if self._classes is None:
            self._classes = distinct(self.labels, "y_true")
        return self._classes


def about(source: Source, error: InputError) -> InputError:
    """Marks an error in a model's column with that model, under the argument's public name."""
    if error.argument in ("y_true", "sample_weight", "groups"):
        return error
    name = "y_true" if error.argument in ("Y", "y1") else argument_name(source)
    problem = error.problem.replace(f"Input {error.argument} ", f"Input {name} ")
    return InputError(problem, name, error.row, error.column)
