"""A metric is the statistics that it needs and a formula over their summaries."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, cast

from .._inputs.forms import Numbers
from .._inputs.numbers import LEAST_WEIGHT, sample_weights, weightless
from .._options import bad_option
from .._statistics.protocol import Columns, Statistic, Weighed
from .._types import Data, Value
from .scales import ANY_NUMBER, Options, Scale

# One number. It is an array instead if an option such as `average=None` asks for one.
type Score = float | Any
type Function = Callable[..., Score]
# "predictions" are whatever a model predicts, for a user's function.
# "clusters" are labels that need not match the true ones.
type Takes = Literal[
    "labels", "clusters", "values", "scores", "probabilities", "items", "predictions"
]
# Which values are better: higher ones, lower ones, or neither way, as for a bias or a table.
type Better = Literal["higher", "lower", "neither"]
_new_tuple = tuple.__new__


class Formula:
    """`finish` takes a summary of each statistic, and gives a float, or an array over slots.

    So one definition serves a call, a stream, groups, replicates and clusters.
    """

    __slots__ = ("finish", "statistics")
    # Whether resampling says how sure the value is.
    has_interval = True

    def __init__(self, finish: Callable[..., Value], *statistics: Statistic[Weighed]) -> None:
        self.finish, self.statistics = finish, statistics

    def of(
        self, y_true: Data, y_pred: Data, sample_weight: Data | None, groups: Data | None = None
    ) -> Value:
        """The value for these rows."""
        weights = None if sample_weight is None else sample_weights(sample_weight)
        # Calling the class would add a tenth to a small metric.
        columns = _new_tuple(Columns, (y_true, y_pred, weights, None, groups, None, None))
        if len(statistics := self.statistics) > 1:
            return self.checked([statistic.read(columns) for statistic in statistics], weights)
        summary = statistics[0].read(columns)
        if weights is None or abs(summary.weight) >= LEAST_WEIGHT:
            return self.finish(summary)
        return self.checked([summary], weights)

    def checked(self, summaries: Sequence[Weighed], weights: Numbers | None) -> Value:
        """The value for summaries without slots, which must have some weight."""
        if weights is not None and -LEAST_WEIGHT < (total := summaries[0].weight) < LEAST_WEIGHT:
            raise weightless(weights, total)
        return self.finish(*summaries)

    def check(self, *summaries: Any) -> None:
        """Refuses a stream as soon as it cannot be scored. Kept rows come as their `Shape`."""
        if not any(statistic.keeps_rows for statistic in self.statistics):
            self.finish(*summaries)

    @property
    def in_long_format(self) -> "Formula":
        """For a metric of ranked lists, that of a grade and a score in each row, within groups."""
        return self

    def counted(self, *summaries: Any) -> Value | None:
        """How many queries or groups the value rests on, or None if it rests on all rows."""
        return None

    def extras(self, values: Value, *summaries: Any) -> dict[str, Value]:
        """More columns of a report, beside these values by slot."""
        return {}

    def remark(self, model: str, *summaries: Any) -> str | None:
        """What a report should say about all rows together, besides the value."""
        return None


_PLAIN = frozenset([str, int, float, bool, type(None)])


def remembered[Build: Callable[..., Formula]](build: Build) -> Build:
    """Builds a formula once for each set of options, since building takes as long as a small call.

    Only plain options count: a list of labels may change, and equal tuples may differ in type.
    """

    @functools.lru_cache(maxsize=64, typed=True)
    def of_plain(*options: object) -> Formula:
        if all(type(o) in _PLAIN or callable(o) or isinstance(o, Statistic) for o in options):
            return build(*options)
        raise TypeError

    @functools.wraps(build)
    def formula(*options: object, **named: object) -> Formula:
        if not named:
            try:
                return of_plain(*options)
            except TypeError:
                pass
        return build(*options, **named)

    return cast("Build", formula)


def summary_of[S: Weighed](
    statistic: Statistic[S], y_true: Data, y_pred: Data, sample_weight: Data | None
) -> S:
    """For a function that is more than one formula."""
    return Formula(lambda summary: summary, statistic).of(y_true, y_pred, sample_weight)


class Definition(NamedTuple):
    takes: Takes
    better: Better
    # Takes the function's options, and checks them.
    formula: Callable[..., Formula]
    scale: Callable[[Options], Scale]


DEFINITIONS: dict[Function, Definition] = {}


def catalogued[F: Function](
    takes: Takes,
    better: Better,
    formula: Formula | Callable[..., Formula],
    scale: Scale | Callable[[Options], Scale] = ANY_NUMBER,
) -> Callable[[F], F]:
    """Makes a function usable by name. It stays as it is, since other libraries inspect it."""

    def record(function: F) -> F:
        build = (lambda: formula) if isinstance(formula, Formula) else formula
        scale_for = (lambda _: scale) if isinstance(scale, Scale) else scale
        DEFINITIONS[function] = Definition(takes, better, build, scale_for)
        return function

    return record


_NOT_OPTIONS = ("sample_weight", "groups", "y_pred", "per_query", "return_share")


@functools.cache
def options_of(function: Function) -> dict[str, object]:
    """The options of one of our functions, with their defaults."""
    parameters = list(inspect.signature(function).parameters.values())[2:]
    return {p.name: p.default for p in parameters if p.name not in _NOT_OPTIONS}


@functools.cache
def formula_parameters(function: Function) -> frozenset[str]:
    """What the formula behind one of our functions can be told, which may be more than options."""
    return frozenset(inspect.signature(DEFINITIONS[function].formula).parameters)


def formula_of(function: Function, options: Mapping[str, object], **more: object) -> Formula:
    """The formula behind one of our functions. `more` goes to it unchecked."""
    allowed, name = options_of(function), function.__name__.removesuffix("_score")
    for option in options.keys() - allowed.keys():
        raise bad_option(
            option, f"left out: the options of {name} are {[*allowed]}", options[option]
        )
    for option, default in allowed.items():
        if default is inspect.Parameter.empty and option not in options:
            raise bad_option(option, f"given, as in metric({name!r}, {option}=...)", None)
    return DEFINITIONS[function].formula(**{**allowed, **options, **more})
