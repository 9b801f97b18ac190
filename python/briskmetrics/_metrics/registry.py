"""Metrics by name: what each takes, which way is better, and how to run it on a summary."""

import dataclasses
import functools
import inspect
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _metrics as m
from .._inputs.labels import in_order, label_list
from .._options import bad_option, check_real
from .._statistics.requests import Request, Requested, StandIn
from .._types import ArrayLike
from . import textbook
from ._traits import TRAITS, Better, Function, Takes

_SHORT_NAMES: dict[str, Function] = {
    "ap": m.average_precision_score, "auc": m.roc_auc_score, "brier": m.brier_score_loss,
    "brier_score": m.brier_score_loss, "ece": m.expected_calibration_error,
    "gauc": m.group_auc_score, "kappa": m.cohen_kappa_score, "logloss": m.log_loss,
    "lrap": m.label_ranking_average_precision_score, "mae": m.mean_absolute_error,
    "mape": m.mean_absolute_percentage_error, "mcc": m.matthews_corrcoef,
    "mpe": m.mean_percentage_error, "mse": m.mean_squared_error, "msle": m.mean_squared_log_error,
    "ne": m.normalized_entropy, "qwk": m.quadratic_weighted_kappa,
    "rmse": m.root_mean_squared_error, "rmsle": m.root_mean_squared_log_error,
}  # fmt: skip

# Written with a cutoff, as in "map@12".
AT_K: dict[str, Function] = {
    "map": m.mean_average_precision_at_k, "precision": m.precision_at_k, "p": m.precision_at_k,
    "recall": m.recall_at_k, "ndcg": m.ndcg_at_k, "mrr": m.reciprocal_rank_at_k,
    "reciprocal_rank": m.reciprocal_rank_at_k, "hit_rate": m.hit_rate_at_k, "hit": m.hit_rate_at_k,
    "mean_average_precision": m.mean_average_precision_at_k, "mapk": textbook.mapk,
    "top_k_accuracy": m.top_k_accuracy_score,
}  # fmt: skip


def _names() -> dict[str, tuple[Function, dict[str, Any]]]:
    plain = {name: f for f in TRAITS for name in (f.__name__.removesuffix("_score"), f.__name__)}
    names: dict[str, tuple[Function, dict[str, Any]]] = {
        name: (f, {}) for name, f in (plain | _SHORT_NAMES).items()
    }
    for stem in ("f1", "jaccard", "precision", "recall"):
        for average in ("macro", "micro", "samples", "weighted"):
            names[f"{stem}_{average}"] = (plain[stem], {"average": average})
    for scheme in ("ovo", "ovr"):
        names[f"roc_auc_{scheme}"] = (m.roc_auc_score, {"multi_class": scheme})
        names[f"roc_auc_{scheme}_weighted"] = (
            m.roc_auc_score,
            {"multi_class": scheme, "average": "weighted"},
        )
    return names


NAMES = _names()
_DATA_ARGUMENTS = ("sample_weight", "groups", "y_pred", "per_query", "return_share")


@functools.cache
def options_of(function: Function) -> dict[str, Any]:
    """The options of a metric function, with their defaults."""
    parameters = list(inspect.signature(function).parameters.values())[2:]
    return {p.name: p.default for p in parameters if p.name not in _DATA_ARGUMENTS}


@dataclasses.dataclass(frozen=True, eq=False)
class Metric:
    """A metric function with its options, under the name that reports show. See `metric`."""

    name: str
    function: Function
    options: dict[str, Any]
    threshold: float | None = None
    # The class of each column of scores, in sorted order, if they were named.
    classes: tuple[Any, ...] | None = None

    @property
    def takes(self) -> Takes:
        return TRAITS[self.function][0]

    @property
    def better(self) -> Better:
        return TRAITS[self.function][1]

    @property
    def needs_groups(self) -> bool:
        return self.function is m.group_auc_score

    def __repr__(self) -> str:
        return f"<metric {self.name}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Metric) and self.description() == other.description()

    def __hash__(self) -> int:
        return hash(self.name)

    def description(self) -> str:
        """Text that two metrics share if, and only if, they are the same."""
        return repr(self.as_data())

    def as_data(self) -> dict[str, Any]:
        """Plain data from which `from_data` rebuilds this metric."""
        return {
            "name": self.name,
            "function": self.function.__name__,
            "options": dict(sorted(self.options.items())),
            "threshold": self.threshold,
            "classes": self.classes,
        }

    def option(self, name: str) -> Any:
        """The option as given, or its default, or None if the function has no such option."""
        return self.options.get(name, options_of(self.function).get(name))

    def of_summary(self, summary: Any) -> Any:
        """The function's own formula, on a summary that may have slots."""
        return self.function(StandIn(summary), *[None] * (1 + self.needs_groups), **self.options)

    def request(self) -> Request:
        """The summary that the function asks for, once it has checked its options."""
        try:
            self.of_summary(None)
        except Requested as asked:
            return asked.request
        raise AssertionError(f"{self.name} returned without asking for a summary")

    def with_options(self, /, **options: Any) -> "Metric":
        return dataclasses.replace(self, options=self.options | options)

    def with_classes(self, classes: Sequence[Any]) -> "Metric":
        """This metric for scores whose columns stand for these sorted classes."""
        known = dataclasses.replace(self, classes=tuple(classes))
        # For a metric of labels, `labels` means something else: those to average over.
        names_columns = self.takes != "labels" and "labels" in options_of(self.function)
        if names_columns and self.option("labels") is None:
            return known.with_options(labels=list(classes))
        return known


def look_up(name: str) -> tuple[Function, dict[str, Any]]:
    """The function that a name stands for, and the options that it implies."""
    key = name.strip().lower()
    stem, _, cutoff = key.partition("@")
    if stem in AT_K and cutoff.isdecimal():
        return AT_K[stem], {"k": int(cutoff)}
    if key in NAMES:
        return NAMES[key]
    import difflib

    known = [*NAMES, *(f"{stem}@{cutoff if cutoff.isdecimal() else 10}" for stem in AT_K)]
    nearest = [
        known_name for known_name in (key.removeprefix("neg_"), f"{key}@10") if known_name in known
    ]
    nearest = nearest or difflib.get_close_matches(key[:100], known, 1, 0.0)
    raise ValueError(
        f"Unknown metric {name[:100]!r}. Did you mean {nearest[0]!r}? "
        "`briskmetrics list` shows all names."
    )


def _as_data(value: Any) -> Any:
    """An option as JSON would give it back, so that saved and pickled metrics compare equal."""
    if isinstance(value, dict):
        return {key: _as_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_as_data(item) for item in value]
    return np.asarray(value).tolist() if hasattr(value, "__array__") else value


def metric(
    what: "str | Function | Metric",
    /,
    *,
    name: str | None = None,
    threshold: float | None = None,
    classes: ArrayLike = None,
    **options: Any,
) -> Metric:
    """A metric with options, for `Evaluator`, `evaluate`, intervals and comparisons.

    `what` is a name, such as "f1_macro" or "map@12", or one of our functions. `threshold` lets a
    metric of labels work from scores. `classes` lists, in sorted order, the classes that columns
    of scores stand for, in case the rows lack some. `name` replaces the name that reports show.

    >>> metric("fbeta", beta=2)
    <metric fbeta(beta=2)>
    """
    if isinstance(what, functools.partial) and not what.args:
        options = what.keywords | options
        what = what.func
    if isinstance(what, Metric):
        base = what
    elif isinstance(what, str):
        base = Metric(what, *look_up(what))
    elif callable(what) and what in TRAITS:
        base = Metric(what.__name__.removesuffix("_score"), what, {})
    else:
        raise bad_option(
            "metric", "a name, a `metric(...)` or one of our scalar metric functions", what
        )
    options = _as_data(options)
    shown = options if threshold is None else options | {"threshold": threshold}
    suffix = f"({', '.join(f'{key}={value!r}' for key, value in shown.items())})" if shown else ""
    if threshold is not None:
        threshold = check_real("threshold", threshold, -math.inf, math.inf)
        if base.takes != "labels":
            raise ValueError(f"{base.name} takes {base.takes}, so a threshold means nothing to it.")
    threshold = base.threshold if threshold is None else threshold
    name = str(name or base.name + suffix)
    made = Metric(name, base.function, base.options | options, threshold, base.classes)
    if classes is not None:
        classes = label_list(classes, "classes")
        if len(classes) < 2 or classes != in_order(set(classes)):
            raise bad_option("classes", "two or more distinct labels in sorted order", classes)
        made = made.with_classes(classes)
    allowed = options_of(made.function)
    for option in made.options.keys() - allowed.keys():
        raise bad_option(
            option,
            f"left out: the options of {base.name} are {list(allowed)}",
            made.options[option],
        )
    for option, default in allowed.items():
        if default is inspect.Parameter.empty and option not in made.options:
            raise bad_option(option, f"given, as in metric({base.name!r}, {option}=2)", None)
    made.request()
    return made


def from_data(data: dict[str, Any]) -> Metric:
    fixed = {key: data[key] for key in ("name", "threshold", "classes")}
    return metric(data["function"], **fixed, **data["options"])
