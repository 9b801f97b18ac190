"""The arguments of one update, checked for shape and loaded once."""

import functools
from collections.abc import Mapping, Sized

import numpy as np

from .._errors import InputError
from .._inputs.forms import Numbers
from .._inputs.keys import Keys, by_column, checked_groups, grouped, key_column
from .._inputs.labels import Labels, targets
from .._inputs.loading import unwrap
from .._inputs.logits import Form, in_form
from .._inputs.numbers import sample_weights, unequal_lengths
from .._statistics.protocol import Columns, Unloaded
from .._types import Data, Slots
from .plan import Layout, Part, Source, argument_name

# One column, or several by name.
type Named = Data | Mapping[str, Data]
_layout = functools.lru_cache(maxsize=16)(Layout)
_new_tuple = tuple.__new__


def _column(data: Data, name: str) -> Unloaded:
    return data if type(data) is np.ndarray and data.ndim else unwrap(data, name)


def by_columns(by: Named) -> dict[str, Data]:
    if isinstance(by, Mapping):
        return {str(name): column for name, column in by.items()}
    if (names := getattr(by, "column_names", getattr(by, "columns", None))) is not None:
        return {str(name): by[name] for name in names}  # type: ignore[index]
    name = getattr(by, "name", None)
    return {name if name and isinstance(name, str) else "by": by}


class Batch:
    weights: Numbers | None = None
    groups: Labels | None = None
    clusters: Labels | None = None
    slots: Slots = None
    keys: Keys | None = None
    _forms: "dict[tuple[str, Form], Numbers]" = {}  # noqa: RUF012 (replaced, never changed)

    def __init__(
        self,
        y_true: Data,
        y_pred: Named | None = None,
        y_score: Named | None = None,
        sample_weight: Data | None = None,
        by: Named | None = None,
        groups: Data | None = None,
        clusters: Data | None = None,
    ) -> None:
        self.truth = _column(y_true, "y_true")
        self.rows = len(self.truth)
        self.sources: dict[Source, Data] = {}
        if y_pred is not None:
            self._add_models("y_pred", y_pred)
        if y_score is not None:
            self._add_models("y_score", y_score)
        if sample_weight is not None:
            self.weights = self._as_long(sample_weights(sample_weight), "sample_weight")
        if groups is not None:
            self.groups = self._as_long(checked_groups(groups), "groups")
        if clusters is not None:
            self.set_clusters(clusters)
        self.layout = _layout(tuple(self.sources), () if by is None else self._group_by(by))

    def set_clusters(self, clusters: Data) -> None:
        self.clusters = self._as_long(key_column(clusters, "clusters"), "clusters")

    def _add_models(self, argument: str, given: Named) -> None:
        if type(given) is np.ndarray and given.shape == (self.rows,):
            self.sources[argument, argument] = given
            return
        for model, column in (given if isinstance(given, Mapping) else {argument: given}).items():
            source = argument, str(model)
            try:
                self.sources[source] = self._as_long(_column(column, argument), argument)
            except InputError as error:
                raise about(argument_name(source), error) from None

    def _group_by(self, by: Named) -> tuple[str, ...]:
        named = by_columns(by).items()
        columns = {name: self._as_long(by_column(column, name), name) for name, column in named}
        if columns and self.rows:
            codes, self.keys = grouped(columns)
            self.slots = (codes, len(self.keys[0]))
        return tuple(columns)

    def _as_long[T: Sized](self, column: T, name: str) -> T:
        if len(column) != self.rows:
            raise unequal_lengths({"y_true": self.truth, name: column})
        return column

    def _of_logits(self, model: str, form: Form) -> Numbers:
        if (model, form) not in self._forms:
            is_multilabel = targets(self.truth, "y_true").ndim > 1
            found = in_form(self.sources["y_score", model], form, is_multilabel)
            self._forms = self._forms | {(model, form): found}
        return self._forms[model, form]

    def columns(self, part: Part) -> Columns:
        model, (argument, _, positive, classes), form = part
        prediction = self.sources[argument, model] if form is None else self._of_logits(model, form)
        rows = self.truth, prediction, self.weights, self.slots, self.groups, positive, classes
        return _new_tuple(Columns, rows)


def about(name: str, error: InputError) -> InputError:
    """Marks an error in a model's column with that column's public name."""
    if error.argument in ("y_true", "sample_weight", "groups", "clusters"):
        return error
    name = "y_true" if error.argument in ("Y", "y1") else name
    problem = error.problem.replace(f"Input {error.argument} ", f"Input {name} ")
    return InputError(problem, name, error.row, error.column)
