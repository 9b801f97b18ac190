"""Which columns of a source an evaluation reads, and which argument each becomes."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from .._errors import InputError
from .._inputs.labels import in_order
from .._inputs.numbers import vector
from .._io.batch import Locate, Role, SourceError
from .._metrics.registry import Metric
from .._options import bad_option
from .evaluator import Evaluator, metric_list
from .plan import Layout, Source, argument_name

# One column, or several that form a matrix.
Columns = str | tuple[str, ...]


def _names(value: Any, argument: str) -> tuple[str, ...]:
    names = (value,) if isinstance(value, str) else value
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise bad_option(argument, "a column name or a list of them", value)
    return tuple(names)


def _one_name(value: Any, argument: str) -> str | None:
    if not isinstance(value, str | None):
        raise bad_option(argument, "a column name", value)
    return value


class ColumnRequest:
    """Plain data, so it can be sent to workers. Making one checks all that needs no rows."""

    def __init__(
        self,
        metrics: Any,
        threshold: Any,
        y_true: Any,
        y_pred: Any,
        y_score: Any,
        sample_weight: Any,
        by: Any,
        groups: Any,
        clusters: Any = None,
    ) -> None:
        self._classes: list[Any] | None = None
        self.truth = self._columns(y_true, "y_true")
        self.models = self._models(y_pred, "y_pred") | self._models(y_score, "y_score")
        self.weight, self.groups = (
            _one_name(sample_weight, "sample_weight"),
            _one_name(groups, "groups"),
        )
        self.by = tuple(dict.fromkeys(() if by is None else _names(by, "by")))
        self.clusters = _one_name(clusters, "clusters")
        self.metrics, self.threshold = (
            list(map(self._knowing_classes, metric_list(metrics))),
            threshold,
        )
        self.has_lists = any(metric.takes == "items" for metric in self.metrics)
        if self.groups is None and any(metric.needs_groups for metric in self.metrics):
            raise ValueError(
                "group_auc needs groups: the column with each row's user, for example."
            )
        self.plan = self.evaluator().plan_for(Layout(tuple(self.models), self.by))
        self.roles = self._roles()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "plan"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.plan = self.evaluator().plan_for(Layout(tuple(self.models), self.by))

    def evaluator(self) -> Evaluator:
        return Evaluator(self.metrics, threshold=self.threshold)

    def _columns(self, value: Any, argument: str) -> Columns:
        if isinstance(value, Mapping):
            classes = in_order(value)
            if self._classes not in (None, classes):
                raise ValueError("Every model must name its columns by the same classes.")
            self._classes, value = classes, [value[label] for label in classes]
        names = _names(value, argument)
        if not names:
            raise bad_option(argument, "at least one column", value)
        return names[0] if len(names) == 1 else names

    def _models(self, value: Any, argument: str) -> dict[Source, Columns]:
        if value is None:
            return {}
        if not isinstance(value, Mapping):
            value = {name: name for name in _names(value, argument)}
        elif (
            argument == "y_score"
            and len(value) > 1
            and all(isinstance(name, str) for name in value.values())
        ):
            value = {argument: value}
        return {
            (argument, str(model)): self._columns(columns, argument)
            for model, columns in value.items()
        }

    def _knowing_classes(self, metric: Metric) -> Metric:
        """Columns named by class must be matched with those classes, not by position."""
        if self._classes is None or not isinstance(self.truth, str) or metric.classes is not None:
            return metric
        return metric.with_classes(self._classes)

    def _roles(self) -> dict[str, Role]:
        """A column with two uses is read for the stricter one."""
        takes = {metric.takes for metric in self.metrics}
        truth = Role.ITEMS if self.has_lists else Role.NUMBER if "values" in takes else Role.LABEL
        roles = dict.fromkeys(self.by, Role.GROUP) | dict.fromkeys(
            [name for name in (self.groups, self.clusters) if name is not None], Role.KEY
        )
        roles |= dict.fromkeys(
            _names(self.truth, "y_true"), truth if isinstance(self.truth, str) else Role.NUMBER
        )
        for (argument, _), columns in self.models.items():
            roles |= dict.fromkeys(
                _names(columns, argument),
                truth if argument == "y_pred" and isinstance(columns, str) else Role.NUMBER,
            )
        return roles if self.weight is None else roles | {self.weight: Role.NUMBER}

    def arguments(self, columns: Mapping[str, Any]) -> dict[str, Any]:
        """The keywords of `Evaluator.update` for one batch."""

        def gathered(names: Columns) -> Any:
            return (
                columns[names]
                if isinstance(names, str)
                else np.stack([np.asarray(vector(columns[name], name)) for name in names], axis=1)
            )

        arguments: dict[str, Any] = {
            "y_true": gathered(self.truth),
            "y_pred": None,
            "y_score": None,
        }
        for (argument, model), names in self.models.items():
            arguments[argument] = (arguments[argument] or {}) | {model: gathered(names)}
        arguments["sample_weight"] = None if self.weight is None else columns[self.weight]
        arguments["groups"] = None if self.groups is None else columns[self.groups]
        return arguments | {"by": {name: columns[name] for name in self.by} or None}

    @contextlib.contextmanager
    def locating_errors(self, locate: Locate) -> Iterator[None]:
        """Rewords an error about an argument's row as one about a source's row and column."""
        try:
            yield
        except InputError as error:
            known: dict[str, Any] = {
                "y_true": self.truth,
                "sample_weight": self.weight,
                "groups": self.groups,
            }
            known |= {argument_name(source): names for source, names in self.models.items()}
            names = known.get(error.argument) or error.argument
            if not isinstance(names, str) and error.column is not None:
                names = names[error.column]
            place = f"column {names!r}" if isinstance(names, str) else f"columns {list(names)}"
            problem = error.problem.removeprefix(f"Input {error.argument} ").rstrip(",")
            raise SourceError(f"{locate(error.row)}, {place}: {problem}") from None
