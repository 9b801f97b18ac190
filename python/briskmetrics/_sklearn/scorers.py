"""Scorers for scikit-learn's model selection, whose `scoring="roc_auc"` never reaches us."""

import inspect
from collections.abc import Callable
from typing import Any, overload

from .. import _metrics as m
from .._errors import public
from .._metrics.formula import DEFINITIONS, options_of
from .._metrics.metric import Metric, metric
from .._metrics.registry import NAMES, look_up
from .._options import bad_option

# Takes a fitted estimator, X and y.
type Scorer = Callable[..., float]


@public
def get_scorer_names() -> list[str]:
    """The names that `get_scorer` takes without options. All of scikit-learn's are among them.

    Returns:
        The names, sorted. Those of losses start with "neg_".

    Examples:
        >>> {"roc_auc", "neg_log_loss", "qwk"} <= set(get_scorer_names())
        True
    """
    names = [
        "neg_" * (DEFINITIONS[function].better == "lower") + name
        for name, (function, _) in NAMES.items()
        if DEFINITIONS[function].better != "neither"
        and not any(value is inspect.Parameter.empty for value in options_of(function).values())
    ]
    return sorted(names)


def _named(name: str, options: dict[str, Any]) -> Metric:
    """The metric behind a scorer's name, which starts with neg_ if, and only if, it is a loss."""
    stem = name.removeprefix("neg_")
    better = DEFINITIONS[look_up(stem)[0]].better
    right = "neg_" * (better == "lower") + stem
    if name != right and better != "neither":
        raise ValueError(
            f"{name!r} is not a valid scoring value, because a scorer is higher when the model is "
            f"better. Use {right!r}."
        )
    return metric(stem, **options)


def _response_methods(chosen: Metric) -> tuple[str, ...]:
    """The estimator's methods whose output suits the metric, the best first."""
    if chosen.of:
        first, *others = map(_response_methods, chosen.of)
        if not (shared := tuple(each for each in first if all(each in more for more in others))):
            raise ValueError(
                f"{chosen.name} is no scorer: its metrics need different outputs of the model. "
                "Give those of labels a threshold."
            )
        return shared
    if chosen.function is m.hinge_loss:
        return ("decision_function",)
    is_multiclass_area = chosen.option("multi_class") in ("ovo", "ovr")
    if chosen.takes == "probabilities" or chosen.threshold is not None or is_multiclass_area:
        return ("predict_proba",)
    # A user's function of scores may well expect probabilities.
    methods = ("decision_function", "predict_proba")[:: -1 if chosen.traits else 1]
    return methods if chosen.takes == "scores" else ("predict",)


@overload
def get_scorer(scoring: None) -> None: ...
@overload
def get_scorer(scoring: str | Metric | Scorer, **options: Any) -> Scorer: ...
@public
def get_scorer(scoring: str | Metric | Scorer | None, **options: Any) -> Scorer | None:
    """A scikit-learn scorer that runs our metric, for `GridSearchCV` and its kin.

    Args:
        scoring: One of scikit-learn's scorer names, one of our metric names with "neg_" before it
            if it is a loss, or a `metric(...)`. None and other callables are returned as they are.
        **options: For the metric. With `threshold`, a metric of labels cuts `predict_proba` there.

    Returns:
        A callable of a fitted estimator, X and y, whose result is higher for a better model.

    Raises:
        ValueError: For an unknown name, a bad option, or a metric with no better direction.
        ImportError: Without scikit-learn.

    Examples:
        >>> from sklearn.linear_model import LogisticRegression
        >>> X, y = [[0], [1], [2], [3]], [0, 0, 1, 1]
        >>> get_scorer("fbeta", beta=2)(LogisticRegression().fit(X, y), X, y)
        1.0
    """
    if not isinstance(scoring, str | Metric):
        if not (scoring is None or callable(scoring)):
            raise bad_option("scoring", "a name, a `metric(...)`, a callable or None", scoring)
        if options:
            raise bad_option("scoring", "a name or a `metric(...)`, to take options", scoring)
        return scoring
    from sklearn.metrics import make_scorer

    chosen = _named(scoring, options) if isinstance(scoring, str) else metric(scoring, **options)
    if chosen.better == "neither":
        advice = ' Say which is with better="higher" or "lower".' * bool(chosen.traits)
        raise ValueError(
            f"{chosen.name} is no scorer: neither higher nor lower is always better.{advice}"
        )
    name = "" if chosen.traits else chosen.function.__name__
    if name and chosen.takes == "labels" and chosen.option("average") != "binary":
        # scikit-learn would insist that the unused default, 1, is one of the model's classes.
        unused = {"pos_label": None} if "average" in options_of(chosen.function) else {}
        chosen = chosen.with_options(**unused | chosen.options)
    if name.endswith("likelihood_ratio"):
        chosen = chosen.with_options(**{"replace_undefined_by": 1.0} | chosen.options)
    function, keywords = chosen.function, chosen.options
    if chosen.threshold is not None or not hasattr(m, name) or "exact" in keywords:
        # scikit-learn reads `pos_label` to pick the column of probabilities that it passes.
        is_cut = any(leaf.threshold is not None for leaf in chosen._leaves())
        function, keywords = chosen, {"pos_label": chosen.option("pos_label")} if is_cut else {}
    methods = _response_methods(chosen)
    return make_scorer(
        function,
        response_method=methods if methods[1:] else methods[0],
        greater_is_better=chosen.better == "higher",
        **keywords,
    )
