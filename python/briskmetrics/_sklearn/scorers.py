"""Scorers for scikit-learn's model selection, whose `scoring="roc_auc"` never reaches us."""

import inspect
from typing import Any

from .. import _metrics as m
from .._engine.decisions import Decision
from .._metrics._traits import TRAITS
from .._metrics.registry import NAMES, Metric, look_up, metric, options_of
from .._options import bad_option
from .._types import ArrayLike

_CLUSTERING = (
    "adjusted_mutual_info_score", "adjusted_rand_score", "completeness_score",
    "fowlkes_mallows_score", "homogeneity_score", "mutual_info_score",
    "normalized_mutual_info_score", "rand_score", "v_measure_score",
)  # fmt: skip


def get_scorer_names() -> list[str]:
    """The names that `get_scorer` takes without options. All of scikit-learn's are among them.

    >>> {"roc_auc", "neg_log_loss", "qwk"} <= set(get_scorer_names())
    True
    """
    names = [
        "neg_" * (TRAITS[function][1] == "lower") + name
        for name, (function, _) in NAMES.items()
        if TRAITS[function][1] != "neither"
        and not any(value is inspect.Parameter.empty for value in options_of(function).values())
    ]
    return sorted([*names, *_CLUSTERING])


def _named(name: str, options: dict[str, Any]) -> Metric:
    """The metric behind a scorer's name, which starts with neg_ if, and only if, it is a loss."""
    stem = name.removeprefix("neg_")
    better = TRAITS[look_up(stem)[0]][1]
    right = "neg_" * (better == "lower") + stem
    if name != right and better != "neither":
        raise ValueError(
            f"{name!r} is not a valid scoring value, because a scorer is higher when the model is "
            f"better. Use {right!r}."
        )
    return metric(stem, **options)


def _response_method(chosen: Metric) -> str | tuple[str, ...]:
    if chosen.function is m.hinge_loss:
        return "decision_function"
    is_multiclass_area = chosen.option("multi_class") in ("ovo", "ovr")
    if chosen.takes == "probabilities" or chosen.threshold is not None or is_multiclass_area:
        return "predict_proba"
    return ("decision_function", "predict_proba") if chosen.takes == "scores" else "predict"


def _at_threshold(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    metric: Metric,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
) -> Any:
    """scikit-learn reads `pos_label` to pick the column of probabilities that it passes."""
    y_pred = Decision.of(metric)._replace(pos_label=pos_label).decided(y_true, y_score)
    return metric.function(y_true, y_pred, sample_weight=sample_weight, **metric.options)


def get_scorer(scoring: Any, **options: Any) -> Any:
    """A scikit-learn scorer that runs our metric, for `GridSearchCV` and its kin.

    `scoring` is one of scikit-learn's scorer names, one of our metric names with "neg_" before it
    if it is a loss, or a `metric(...)`. `options` go to the metric; with `threshold`, a metric of
    labels cuts `predict_proba` there. None and callables are returned as they are.

    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[0], [1], [2], [3]], [0, 0, 1, 1]
    >>> get_scorer("fbeta", beta=2)(LogisticRegression().fit(X, y), X, y)
    1.0
    """
    is_ours = isinstance(scoring, str | Metric)
    if not (is_ours or scoring is None or callable(scoring)):
        raise bad_option("scoring", "a name, a `metric(...)`, a callable or None", scoring)
    if not is_ours:
        if options:
            raise bad_option("scoring", "a name or a `metric(...)`, to take options", scoring)
        return scoring
    import sklearn.metrics

    make_scorer = sklearn.metrics.make_scorer
    # An older `make_scorer` hands this argument on to the metric, and every score becomes NaN.
    if "response_method" not in inspect.signature(make_scorer).parameters:
        raise ImportError(
            f"get_scorer needs scikit-learn 1.4 or later, not {sklearn.__version__}: "
            "pip install 'briskmetrics[sklearn]'"
        )
    if scoring in _CLUSTERING:
        return make_scorer(getattr(sklearn.metrics, scoring), **options)
    chosen = _named(scoring, options) if isinstance(scoring, str) else metric(scoring, **options)
    if chosen.better == "neither":
        raise ValueError(f"{chosen.name} is no scorer: neither higher nor lower is always better.")
    if chosen.option("average") != "binary" and chosen.takes == "labels":
        # scikit-learn would insist that the unused default, 1, is one of the model's classes.
        unused = {"pos_label": None} if "pos_label" in options_of(chosen.function) else {}
        chosen = chosen.with_options(**unused | chosen.options)
    if chosen.function.__name__.endswith("likelihood_ratio"):
        chosen = chosen.with_options(**{"replace_undefined_by": 1.0} | chosen.options)
    function, keywords = chosen.function, chosen.options
    if chosen.threshold is not None:
        function = _at_threshold
        keywords = {"metric": chosen, "pos_label": chosen.option("pos_label")}
    return make_scorer(
        function,
        response_method=_response_method(chosen),
        greater_is_better=chosen.better == "higher",
        **keywords,
    )
