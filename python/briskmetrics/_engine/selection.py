"""Which columns of a source an evaluation reads, and which argument each becomes."""

import contextlib
import copy
from collections.abc import Iterator, Mapping, Sequence
from typing import Self

import numpy as np

from .._errors import InputError, require
from .._inputs.labels import in_order
from .._inputs.numbers import vector
from .._inputs.positive import as_class
from .._io.batch import Locate, Role, SourceError
from .._metrics.metric import Metric, in_their_format
from .._options import bad_option
from .._types import Array, Data, Label
from .batch import Batch
from .pairing import one_hot_classes, one_hot_labels, paired_models
from .plan import Layout, Plan, Request, Source, argument_name
from .slices import Quantiles, Slices

type By = str | Quantiles | Sequence[str | Quantiles]
type Names = str | Sequence[str]
# One column, or several that form a matrix: in order, or by class.
type Matrix = Names | Mapping[str, str] | Mapping[int, str] | Mapping[Label, str]
# A column for each model, one model's column for each class, or the columns of each model.
type Models = Matrix | Mapping[str, Matrix] | Sequence[Sequence[str]]
type _Columns = str | tuple[str, ...] | dict[Label, str]


def _names(value: object, argument: str) -> tuple[str, ...]:
    names = (value,) if isinstance(value, str) else value
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise bad_option(argument, "a column name or a list of them", value)
    return tuple(names)


def _columns(value: object, argument: str) -> _Columns:
    names = _names([*value.values()] if isinstance(value, Mapping) else value, argument)
    if not names:
        raise bad_option(argument, "at least one column", value)
    return dict(value) if isinstance(value, Mapping) else names[0] if len(names) == 1 else names


def _models(value: object, argument: str, truth: _Columns) -> dict[Source, _Columns]:
    if value is None:
        return {}
    if not isinstance(value, Mapping) and isinstance(truth, tuple) and not isinstance(value, str):
        is_nested = isinstance(value, list | tuple) and {*map(type, value)} <= {list, tuple}
        lists = [_names(each, argument) for each in (value if is_nested else [value])]  # type: ignore[attr-defined]
        value = paired_models(truth, lists, argument)
    elif not isinstance(value, Mapping):
        names = _names(value, argument)
        require(len(set(names)) == len(names), f"{argument} names a column twice: {[*names]}.")
        value = {name: name for name in names}
    elif argument == "y_score" and len(value) > 1 and {*map(type, value.values())} == {str}:
        value = {argument: value}
    return {(argument, str(model)): _columns(each, argument) for model, each in value.items()}


def _groups(by: object) -> tuple[tuple[str, ...], list[Quantiles]]:
    given = [] if by is None else by if isinstance(by, list | tuple) else [by]
    names = _names([each.column if isinstance(each, Quantiles) else each for each in given], "by")
    require(len(set(names)) == len(set(given)), "by names a column twice, cut in different ways.")
    cut = [each for each in dict.fromkeys(given) if isinstance(each, Quantiles)]
    return tuple(dict.fromkeys(names)), cut


def in_column_order(columns: _Columns) -> tuple[str, ...]:
    if isinstance(columns, dict):
        return tuple(columns[label] for label in in_order(columns))
    return (columns,) if isinstance(columns, str) else columns


def as_matrix(columns: Mapping[str, Data], names: Sequence[str]) -> Array:
    return np.stack([np.asarray(vector(columns[name], name)) for name in names], axis=1)


class Selection:
    """The columns that `evaluate` was given. Plain data, so it can be sent to workers."""

    def __init__(
        self,
        y_true: Matrix,
        y_pred: Models | None,
        y_score: Models | None,
        by: By | None,
        **others: str | None,
    ) -> None:
        """`others` name the columns of "sample_weight", "groups" and "clusters"."""
        self.truth = _columns(y_true, "y_true")
        self.models = _models(y_pred, "y_pred", self.truth)
        self.models |= _models(y_score, "y_score", self.truth)
        # Whether each column of scores goes with one of the truth, and not with a class.
        self.is_paired = isinstance(self.truth, tuple) and isinstance(y_score, list | tuple)
        self.by, self.quantiles = _groups(by)
        # Of each column that is cut at its quantiles, once a pass has found them.
        self.slices: dict[str, Slices] = {}
        self.others = {argument: name for argument, name in others.items() if name is not None}
        for argument, name in self.others.items():
            if not isinstance(name, str):
                raise bad_option(argument, "a column name", name)
        named = {frozenset(c) for c in (self.truth, *self.models.values()) if isinstance(c, dict)}
        require(len(named) < 2, "Every model must name its columns by the same classes.")
        # The class of each column, if the truth is one-hot.
        self.one_hot: list[Label] | None = None
        if isinstance(self.truth, tuple):
            require(len(set(self.truth)) == len(self.truth), "y_true names a column twice.")
            by_class = [c for c in self.models.values() if isinstance(c, dict)]
            self.one_hot = one_hot_classes(self.truth, by_class[0]) if by_class else None

    def columns_of(self, argument: str) -> list[tuple[str, ...]]:
        """Of each model."""
        return [in_column_order(c) for (own, _), c in self.models.items() if own == argument]

    def as_scores(self) -> Self:
        """With the predictions taken as scores, if there are no others."""
        other = copy.copy(self)
        if not self.columns_of("y_score"):
            other.is_paired = isinstance(self.truth, tuple)
            other.models = {("y_score", model): c for (_, model), c in self.models.items()}
        return other

    def typed(self, like: Label) -> Self:
        """With classes that were named in text in the type of this label."""
        other = copy.copy(self)
        other.models = {
            source: {as_class(label, like): name for label, name in c.items()}
            if isinstance(c, dict)
            else c
            for source, c in self.models.items()
        }
        return other

    def plan(self, request: Request) -> Plan:
        """Making it checks all that needs no rows."""
        named = next((in_order(c) for c in self.models.values() if isinstance(c, dict)), None)
        if named and (isinstance(self.truth, str) or self.one_hot):
            # Such columns must be matched with their classes, not by position.
            known = [each if each.classes else each.with_classes(named) for each in request.metrics]
            request = request._replace(metrics=known)
        plan = Plan(request, Layout(tuple(self.models), self.by))
        plan.check_groups(self.others.get("groups"))
        return plan

    def roles(self, metrics: Sequence[Metric]) -> dict[str, Role]:
        """The truth comes first. A column with two uses is read for the stricter one."""
        metrics = in_their_format(metrics, {argument for argument, _ in self.models})
        # Grades are numbers, as the true values of a regression are.
        takes = {"values" if leaf.is_long else leaf.takes for m in metrics for leaf in m._leaves()}
        truth = Role.ITEMS if "items" in takes else Role.NUMBER if "values" in takes else Role.LABEL
        if takes == {"clusters"}:  # Ids that differ in spelling are different clusters.
            truth = Role.KEY
        roles = dict.fromkeys(in_column_order(self.truth), truth) | dict.fromkeys(
            self.by, Role.GROUP
        )
        roles |= dict.fromkeys(self.others.values(), Role.KEY)
        for (argument, _), columns in {("y_true", ""): self.truth, **self.models}.items():
            is_like_truth = argument != "y_score" and (
                isinstance(columns, str) or truth is Role.LABEL
            )
            roles |= dict.fromkeys(
                in_column_order(columns), truth if is_like_truth else Role.NUMBER
            )
        for name in (each.column for each in self.quantiles):
            roles[name] = roles[name] if roles[name] is Role.LABEL else Role.NUMBER
        weight = self.others.get("sample_weight")
        return roles if weight is None else roles | {weight: Role.NUMBER}

    def batch(self, columns: Mapping[str, Data]) -> Batch:
        def gathered(own: _Columns) -> Data:
            if isinstance(own, str):
                return columns[own]
            return as_matrix(columns, in_column_order(own))

        models: dict[str, dict[str, Data]] = {}
        for (argument, model), own in self.models.items():
            models.setdefault(argument, {})[model] = gathered(own)
        weights, groups, clusters = (
            columns[self.others[a]] if a in self.others else None
            for a in ("sample_weight", "groups", "clusters")
        )
        by = {name: columns[name] for name in self.by}
        by |= {name: slices.labels(columns[name], name) for name, slices in self.slices.items()}
        truth = gathered(self.truth)
        if self.one_hot:
            truth = one_hot_labels(np.asarray(truth), self.one_hot)
        return Batch(
            truth,
            models.get("y_pred"),
            models.get("y_score"),
            weights,
            by or None,
            groups,
            clusters,
        )

    @contextlib.contextmanager
    def locating_errors(self, locate: Locate) -> Iterator[None]:
        """Rewords an error about an argument's row as one about a source's row and column."""
        try:
            yield
        except InputError as error:
            known = {argument_name(source): c for source, c in self.models.items()} | self.others
            names = in_column_order(
                {"y_true": self.truth, **known}.get(error.argument, error.argument)
            )
            names = names if error.column is None or len(names) == 1 else names[error.column :][:1]
            place = f"column {names[0]!r}" if len(names) == 1 else f"columns {list(names)}"
            problem = error.problem.removeprefix(f"Input {error.argument} ").rstrip(",")
            raise SourceError(f"{locate(error.row)}, {place}: {problem}") from None
