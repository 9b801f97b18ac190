"""A metric with its options, and the statistics that it needs of an evaluation's columns."""

import dataclasses
import functools
import math
from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from .._errors import UsageError, public
from .._inputs.forms import Numbers
from .._inputs.labels import in_order, label_list
from .._inputs.numbers import sample_weights
from .._inputs.positive import Rule
from .._options import bad_option, check_choice, check_real
from .._statistics.decisions import Decided
from .._statistics.protocol import Columns, Statistic, Tree, Unloaded, Weighed
from .._types import Data, Label, Slots
from .bounded import formula_with_exact
from .custom import Derived, accepts, of_rows
from .formula import (
    DEFINITIONS,
    Better,
    Formula,
    Function,
    Score,
    Takes,
    formula_of,
    formula_parameters,
    options_of,
)
from .registry import NAMES, look_up
from .scales import Scale

_NO_ROWS = np.empty(0)
# When a formula's parts take different things, the first of these is what a model must give.
_STRICTEST: tuple[Takes, ...] = (
    "items",
    "probabilities",
    "scores",
    "values",
    "labels",
    "clusters",
    "predictions",
)


class Need(NamedTuple):
    """A statistic of "y_pred" or "y_score", with what it is told of the classes."""

    argument: str
    statistic: Statistic[Weighed]
    positive: Rule | None = None
    classes: tuple[Label, ...] | None = None

    def columns(
        self,
        truth: Unloaded = _NO_ROWS,
        prediction: Unloaded = _NO_ROWS,
        weights: Numbers | None = None,
        slots: Slots = None,
        groups: Unloaded = None,
    ) -> Columns:
        """These rows, or none, with what is known of their classes."""
        return Columns(truth, prediction, weights, slots, groups, self.positive, self.classes)


@public
@dataclasses.dataclass(frozen=True, eq=False)
class Metric:
    """A metric function with its options, under the name that reports show. `metric` makes one.

    Calling it gives its value for some rows.

    Attributes:
        name: What reports call it.
        function: The function that it computes.
        options: The keyword arguments for that function.
        threshold: Where it cuts scores, if it is a metric of labels that was given one.
        classes: The class of each column of scores, if they were named.
        traits: For a function of your own, `takes` and `better`. Otherwise None.
        of: The metrics that it is a formula of, if any.
        is_long: Whether a metric of ranked lists is given a grade and a score in each row. An
            evaluation sets it from its arguments.
    """

    name: str
    function: Function
    options: dict[str, Any]
    threshold: float | None = None
    # The class of each column of scores, in sorted order, if they were named.
    classes: tuple[Label, ...] | None = None
    # For a user's function: what it takes and which way is better, and any metrics that it is of.
    traits: tuple[Takes, Better] | None = None
    of: tuple["Metric", ...] = ()
    is_long: bool = False

    @property
    def takes(self) -> Takes:
        """A model gives labels, clusters, values, scores, probabilities, items or predictions."""
        return (self.traits or DEFINITIONS[self.function])[0]

    @property
    def better(self) -> Better:
        """Which way is better: "higher", "lower" or "neither"."""
        return (self.traits or DEFINITIONS[self.function])[1]

    @property
    def needs_groups(self) -> bool:
        """Whether it needs each row's `groups`, as group AUC does."""
        return any("groups" in statistic.roles for statistic in self._formula(None).statistics)

    @property
    def __name__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<metric {self.name}>"

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Metric)
            and (self.function, self.of) == (other.function, other.of)
            and repr(self._as_data()) == repr(other._as_data())
        )

    def __hash__(self) -> int:
        return hash(self.name)

    def __getstate__(self) -> dict[str, object]:
        fields = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        return fields | ({} if self.traits else {"function": self.function.__name__})

    def __setstate__(self, state: dict[str, Any]) -> None:
        function = state["function"]
        vars(self).update(
            state, function=look_up(function)[0] if type(function) is str else function
        )

    def __call__(
        self,
        y_true: Data,
        y_pred: Data,
        *,
        sample_weight: Data | None = None,
        groups: Data | None = None,
        pos_label: Label | None = None,
    ) -> Score:
        """The value for these rows.

        Args:
            y_true: The true labels, values or relevant items.
            y_pred: Whatever the metric takes, or scores if it has a threshold.
            sample_weight: A weight for each row.
            groups: For group AUC only: each row's user.
            pos_label: The class that high scores speak for.

        Returns:
            What the metric's function gives.

        Raises:
            ValueError: For a bad value, or rows that do not suit the metric.
        """
        rule = None if pos_label is None else Rule(pos_label)
        bound = self if groups is None else self._in_long_format()
        formula, needs = bound._bound(("y_pred", "y_score"), rule)
        weights = None if sample_weight is None else sample_weights(sample_weight)
        rows = y_true, y_pred, weights, None, groups
        return formula.checked(
            [need.statistic.read(need.columns(*rows)) for need in needs],
            weights,
        )

    def option(self, name: str) -> Any:
        """Looks up one of the function's options.

        Args:
            name: The name of the option.

        Returns:
            The option as given, or its default, or None if the function has no such option.
        """
        return self.options.get(name, None if self.traits else options_of(self.function).get(name))

    def with_options(self, /, **options: object) -> Self:
        """This metric with more options. Unlike `metric`, it neither checks them nor renames.

        Args:
            **options: Keyword arguments for the function, which replace any of the same name.

        Returns:
            A new metric of the same name.
        """
        return dataclasses.replace(self, options=self.options | options)

    def with_classes(self, classes: Sequence[Label]) -> Self:
        """This metric for scores whose columns stand for these sorted classes.

        Args:
            classes: The class of each column.

        Returns:
            A new metric of the same name.
        """
        parts = tuple(part.with_classes(classes) for part in self.of)
        known = dataclasses.replace(self, classes=tuple(classes), of=parts)
        # For a metric of labels, `labels` means something else: those to average over.
        names_columns = not self.traits and self.takes != "labels" and self.option("labels") is None
        if names_columns and "labels" in options_of(self.function):
            return known.with_options(labels=list(classes))
        return known

    def _with_threshold(self, threshold: float | None) -> Self:
        """With this threshold wherever labels are needed and none is set."""
        if self.of:
            return dataclasses.replace(
                self, of=tuple(p._with_threshold(threshold) for p in self.of)
            )
        is_open = self.takes in ("labels", "predictions") and self.threshold is None
        is_changed = is_open and threshold is not None
        return dataclasses.replace(self, threshold=threshold) if is_changed else self

    def _in_long_format(self) -> Self:
        if self.takes != "items" or self.is_long:
            return self
        parts = tuple(part._in_long_format() for part in self.of)
        return dataclasses.replace(self, is_long=True, of=parts)

    def _leaves(self) -> list["Metric"]:
        """Itself, or the metrics that it is a formula of."""
        return [leaf for part in self.of for leaf in part._leaves()] or [self]

    def _measures_a_class(self) -> bool:
        """Whether it is a metric of labels that is about one class, and has not been told which."""
        if self.traits or self.takes != "labels" or self.option("average") not in (None, "binary"):
            return False
        parameters = formula_parameters(self.function)
        is_open = self.options.get("pos_label") is None and "pos_label" in parameters
        return is_open and ("average" not in parameters or self.option("average") == "binary")

    def _formula(self, rule: Rule | None) -> Formula:
        if self.of:
            return Derived(self.name, self.function, [part._formula(rule) for part in self.of])
        if rule and self._measures_a_class():
            return formula_of(self.function, self.options, pos_label=rule.without_fallback())
        return self._own_formula

    @functools.cached_property
    def _own_formula(self) -> Formula:
        if self.traits:
            return of_rows(self.name, self.function, self.options)
        formula = formula_with_exact(self.function, self.options)
        return formula.in_long_format if self.is_long else formula

    def _scale(self, rule: Rule | None) -> Scale:
        """Of a user's function, nothing is known but what keeps its parts from an interval."""
        if not self.traits and not self.options.get("exact", True):
            return Scale(problem="With exact=False there is no interval.")
        if self.traits:
            problems = (part._scale(rule).problem for part in self.of)
            return Scale(problem=next(filter(None, problems), None))
        told = {"pos_label": rule.without_fallback()} if rule and self._measures_a_class() else {}
        return DEFINITIONS[self.function].scale(options_of(self.function) | self.options | told)

    def _bound(self, arguments: Collection[str], rule: Rule | None) -> tuple[Formula, list[Need]]:
        """The formula, and a need for each of its statistics.

        `rule` finds the class that high scores speak for. Without one, each function follows its
        own convention.
        """
        return self._formula(rule), [
            n for leaf in self._leaves() for n in leaf._needs(arguments, rule)
        ]

    def _needs(self, arguments: Collection[str], rule: Rule | None) -> list[Need]:
        if self.takes in ("scores", "probabilities") or self.threshold is not None or self.is_long:
            usable = ["y_score"]
        else:
            usable = ["y_pred", "y_score"][: 1 + (self.takes in ("labels", "values"))]
        if (argument := next((each for each in usable if each in arguments), None)) is None:
            advice = ' For scores, pass input="score" or a threshold.' * (
                self.takes == "predictions"
            )
            flags = " or ".join(f"{each} (--{each[2:]})" for each in usable)
            raise UsageError(f"{self.name} needs {flags}.{advice}")
        statistics, own, classes = (
            self._formula(None).statistics,
            self.options.get("pos_label"),
            self.classes,
        )
        if argument == "y_score" and self.takes in ("labels", "predictions"):
            statistics = tuple(Decided(each, self.threshold) for each in statistics)
            classes = classes or tuple(self.option("labels") or ()) or None
            if own is not None and rule is None:
                rule = Rule(own)
            elif own is None and rule is not None:
                rule = rule.without_fallback()
        elif rule is not None:
            rule = rule.without_fallback() if own is None else Rule(own)
        return [
            Need(argument, each, rule, classes) if each.reads_classes else Need(argument, each)
            for each in statistics
        ]

    def _as_data(self) -> Tree:
        """Plain data, from which `from_data` rebuilds any metric of ours."""
        fixed = {"name": self.name, "threshold": self.threshold, "classes": self.classes}
        function = getattr(self.function, "__name__", "")
        return fixed | {"function": function, "options": dict(sorted(self.options.items()))}


type MetricLike = str | Function | Metric


def in_their_format(metrics: Sequence[Metric], arguments: Collection[str]) -> list[Metric]:
    """Metrics of ranked lists rank rows by y_score, unless y_pred can only hold their lists."""
    if "y_score" not in arguments:
        return list(metrics)
    takes = {leaf.takes for each in metrics for leaf in each._leaves() if leaf.threshold is None}
    if "y_pred" in arguments and takes.isdisjoint(("labels", "values")):
        return list(metrics)
    return [each._in_long_format() for each in metrics]


def from_data(data: Tree) -> Metric:
    fixed = {key: data[key] for key in ("name", "threshold", "classes")}
    return metric(str(data["function"]), **fixed, **data["options"])


def _as_data(value: object) -> Any:
    """An option as JSON would give it back, so that saved and pickled metrics compare equal."""
    if isinstance(value, dict):
        return {key: _as_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_as_data(item) for item in value]
    return np.asarray(value).tolist() if hasattr(value, "__array__") else value


def _known(what: MetricLike) -> Metric | None:
    """The metric, unless `what` is a user's function."""
    if isinstance(what, Metric):
        return what
    if isinstance(what, str):
        return Metric(what, *look_up(what))
    if not callable(what):
        raise bad_option("metric", "a name, a `metric(...)` or a function", what)
    library, name = (
        (getattr(what, "__module__", None) or "").split(".")[0],
        getattr(what, "__name__", ""),
    )
    function = NAMES.get(name, [None])[0] if library in ("sklearn", "briskmetrics") else None
    if (
        function is not None
        and function.__name__ == name
        and (library == "sklearn" or function is what)
    ):
        return Metric(name.removesuffix("_score"), function, {})
    if library == "briskmetrics":
        raise bad_option("metric", "a scalar metric: a function that gives one number", what)
    return None


def _users(
    function: Function, better: Better, input: str, of: Sequence[MetricLike] | None
) -> Metric:
    check_choice("better", better, ("higher", "lower", "neither"))
    check_choice("input", input, ("prediction", "score"))
    name = getattr(function, "__name__", type(function).__name__).strip("<>")
    if of is None:
        takes: Takes = "scores" if input == "score" else "predictions"
        return Metric(name, function, {}, traits=(takes, better))
    if isinstance(of, str) or not (parts := tuple(map(metric, of))) or input == "score":
        raise bad_option("of", "a list of metrics, which themselves say what input they take", of)
    if not accepts(function, *parts):
        raise bad_option("of", f"one metric for each argument of {name}", of)
    takes = min((part.takes for part in parts), key=_STRICTEST.index)
    return Metric(name, function, {}, traits=(takes, better), of=parts)


@public
def metric(
    what: MetricLike,
    /,
    *,
    name: str | None = None,
    threshold: float | None = None,
    classes: Data | None = None,
    better: Better | None = None,
    input: Literal["prediction", "score"] | None = None,
    of: Sequence[MetricLike] | None = None,
    **options: Any,
) -> Metric:
    """A metric with options, for `Evaluator`, `evaluate`, intervals, scorers and callbacks.

    Args:
        what: A name such as "f1_macro" or "map@12", a `Metric`, one of our functions or
            scikit-learn's of the same name, or your own `function(y_true, y_pred)`.
        name: What reports call it. By default, its name and options.
        threshold: For a metric of labels: a score at or above this predicts the positive class.
        classes: The class of each column of scores, in sorted order.
        better: For your own function: "higher", "lower" or, by default, "neither".
        input: For your own function: whether it takes the "prediction", as by default, or the
            "score".
        of: Makes your function a formula, which takes the values of these metrics instead of rows.
        **options: Keyword arguments for the function, such as `beta=2`.

    Returns:
        The metric, which can also be called on rows.

    Raises:
        ValueError: For an unknown name, a bad option, or an argument that would have no effect.

    Examples:
        >>> metric("fbeta", beta=2)
        <metric fbeta(beta=2)>
    """
    if isinstance(what, functools.partial) and not what.args:
        options, what = what.keywords | options, what.func
    if (base := _known(what)) is None:
        assert callable(what)
        base = _users(what, better or "neither", input or "prediction", of)
    elif (
        of is not None
        or better not in (None, base.better)
        or (input and (input == "score") != (base.takes in ("scores", "probabilities")))
    ):
        raise ValueError(
            f"better, input and of describe a function of your own. {base.name} takes "
            f"{base.takes}, and {base.better} is better."
        )
    options = options if base.traits else _as_data(options)
    shown = options if threshold is None else options | {"threshold": threshold}
    suffix = f"({', '.join(f'{key}={value!r}' for key, value in shown.items())})" if shown else ""
    made = dataclasses.replace(base.with_options(**options), name=str(name or base.name + suffix))
    if threshold is not None:
        threshold = check_real("threshold", threshold, -math.inf, math.inf)
        made = dataclasses.replace(made, threshold=None)._with_threshold(threshold)
        if all(leaf.threshold != threshold for leaf in made._leaves()):
            raise ValueError(f"{base.name} takes {base.takes}, so a threshold means nothing to it.")
    if classes is not None:
        classes = label_list(classes, "classes")
        if len(classes) < 2 or classes != in_order(set(classes)):
            raise bad_option("classes", "two or more distinct labels in sorted order", classes)
        made = made.with_classes(classes)
    if made.traits and (
        made.options if made.of else not accepts(made.function, 0, 0, **made.options)
    ):
        raise bad_option("metric", f"a function of y_true, y_pred and {[*made.options]}", what)
    made._formula(None)
    return made


_of_name = functools.lru_cache(maxsize=256)(metric)


def _as_metric(what: MetricLike) -> Metric:
    """As `metric`, but a name is looked up and checked only once."""
    return _of_name(what) if type(what) is str else metric(what)


def metric_list(metrics: MetricLike | Collection[MetricLike]) -> list[Metric]:
    is_one = isinstance(metrics, str) or not hasattr(metrics, "__iter__")
    unique = list(dict.fromkeys(map(_as_metric, [metrics] if is_one else metrics)))  # type: ignore[arg-type]
    if not unique or len({each.name for each in unique}) < len(unique):
        raise bad_option("metrics", "one or more metrics with different names", metrics)
    return unique
