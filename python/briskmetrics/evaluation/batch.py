"""The arguments of one update, checked for shape and loaded once."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._errors import InputError
from .._types import Slots
from ..inputs.labels import distinct, targets
from ..inputs.loading import unwrap
from ..inputs.numbers import sample_weights, unequal_lengths
from .keys import Keys, grouped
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


class Batch:
    def __init__(
        self, y_true: Any, y_pred: Any, y_score: Any, sample_weight: Any, by: Any, groups: Any
    ) -> None:
        self.truth = _column(y_true, "y_true")
        self.rows = len(self.truth)
        self.sources: dict[Source, Any] = {}
        for argument, given in (("y_pred", y_pred), ("y_score", y_score)):
            if given is not None:
                models = (
                    given
                    if type(given) is not np.ndarray and isinstance(given, Mapping)
                    else {argument: given}
                )
                for model, column in models.items():
                    with about((argument, str(model))):
                        self.sources[argument, str(model)] = self._as_long(
                            _column(column, argument), argument
                        )
        self.weights = (
            None
            if sample_weight is None
            else self._as_long(sample_weights(sample_weight), "sample_weight")
        )
        self.groups = None if groups is None else self._as_long(_column(groups, "groups"), "groups")
        columns = {} if by is None else _by_columns(by)
        columns = {
            name: self._as_long(_column(column, name), name) for name, column in columns.items()
        }
        self.layout = Layout(tuple(self.sources), tuple(columns))
        self.slots: Slots = None
        self.keys: Keys | None = None
        if columns and self.rows:
            codes, self.keys = grouped(columns)
            self.slots = (codes, len(self.keys[0]))

    def _as_long(self, column: Any, name: str) -> Any:
        if len(column) != self.rows:
            raise unequal_lengths({"y_true": self.truth, name: column})
        return column

    @functools.cached_property
    def labels(self) -> Any:
        return targets(self.truth, "y_true")

    @functools.cached_property
    def classes(self) -> list[Any]:
        return distinct(self.labels, "y_true")


class about:
    """Marks an error in a model's column with that model, under the argument's public name."""

    def __init__(self, source: Source) -> None:
        self.source = source

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        if not isinstance(error, InputError) or error.argument in (
            "y_true",
            "sample_weight",
            "groups",
        ):
            return
        name = "y_true" if error.argument in ("Y", "y1") else argument_name(self.source)
        problem = error.problem.replace(f"Input {error.argument} ", f"Input {name} ")
        raise InputError(problem, name, error.row, error.column) from None
