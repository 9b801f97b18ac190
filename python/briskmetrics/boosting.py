"""Any metric as an evaluation callback of LightGBM or XGBoost. Neither library is imported.

One callback serves a library's `train` and `cv` and its scikit-learn estimators.
"""

import re
from typing import Any

import numpy as np

from ._engine.decisions import Decision
from ._inputs.forms import Ragged, bounds_of
from ._inputs.labels import first_fraction
from ._inputs.numbers import check_values
from ._metrics.registry import Metric
from ._metrics.registry import metric as make_metric
from ._statistics.class_scores import read_class_scores
from ._types import Array

__all__ = ["lightgbm_metric", "xgboost_metric"]

# XGBoost maximises a metric if its name starts with one of these, and minimises any other.
_MAXIMISED_BY_XGBOOST = ("auc", "map", "ndcg", "pre")


def _labels(metric: Metric, truth: Array, predictions: Array) -> Any:
    """What the model would predict, or what the metric's threshold decides."""
    if metric.threshold is not None:
        return Decision(metric.threshold, None, None).decided(truth, predictions)
    check_values(predictions, "y_pred")
    if predictions.ndim > truth.ndim:
        return predictions.argmax(axis=1)
    if first_fraction(predictions) is None and predictions.max() > 1:
        return predictions  # XGBoost's multi:softmax gives classes.
    if predictions.min() < 0 or predictions.max() > 1:
        raise ValueError(
            f"{metric.name} needs probabilities, but the model gave other scores, as it does with "
            "a custom objective. Say where to cut them, as in threshold=0."
        )
    # Both libraries predict the negative class at exactly one half.
    above = predictions > 0.5
    if truth.ndim == 2 or truth.max() > 1:
        return above
    return Decision(0.5, None, None).decided(truth, above)


def _of_queries(metric: Metric, truth: Array, scores: Array, weights: Any, sizes: Array) -> Any:
    """Rows are the items, and those with a label above zero are the relevant ones."""
    check_values(scores, "y_score")
    bounds, relevant = bounds_of(sizes), truth > 0
    # Among tied scores the relevant rows come last, so that the order of rows earns nothing.
    ranked = np.lexsort((relevant, -scores, np.arange(len(sizes)).repeat(sizes)))
    if weights is not None:
        weights = np.add.reduceat(weights.astype(np.float64), bounds[:-1]) / sizes
    wanted = Ragged(np.flatnonzero(relevant), bounds_of(relevant)[bounds])
    return metric.function(wanted, Ragged(ranked, bounds), sample_weight=weights, **metric.options)


def _value(metric: Metric, truth: Array, predictions: Array, weights: Any, sizes: Any) -> float:
    """`sizes` are those of the query groups, if there are any."""
    more = {} if weights is None else {"sample_weight": weights}
    if metric.takes == "items" or metric.needs_groups:
        if sizes is None:
            raise ValueError(
                f"{metric.name} needs query groups, but the library passed none. Give the "
                "validation set its `group`; with XGBoost, use `xgboost.train`."
            )
        if metric.takes == "items":
            return float(_of_queries(metric, truth, predictions, weights, sizes[sizes > 0]))
        truth, more["groups"] = truth > 0, np.arange(len(sizes)).repeat(sizes)
    elif metric.takes == "labels":
        predictions = _labels(metric, truth, predictions)
    elif predictions.ndim > truth.ndim:
        if metric.takes == "values":
            predictions = predictions.argmax(axis=1)
        else:
            metric = metric.with_classes(range(predictions.shape[1]))
    elif metric.option("pos_label") in (0, -1):
        predictions = (metric.takes == "probabilities") - predictions
    elif metric.request().reader is read_class_scores and truth.min() == truth.max() >= 0:
        metric = metric.with_classes([0, 1])
    if metric.function.__name__ == "max_error" and weights is not None:
        truth, predictions, more = truth[weights != 0], predictions[weights != 0], {}
    return float(metric.function(truth, predictions, **more, **metric.options))


class _Callback:
    def __init__(self, metric: Metric) -> None:
        if metric.better == "neither":
            raise ValueError(
                f"{metric.name} cannot guide training: neither higher nor lower is always better."
            )
        self.metric = metric

    def __repr__(self) -> str:
        return f"<callback {self.metric.name}>"


class _ForLightGBM(_Callback):
    # The estimators count these parameters to decide which to pass.
    def __call__(
        self, first: Any, second: Any, weight: Any = None, group: Any = None
    ) -> tuple[str, float, bool]:
        if hasattr(second, "get_label"):
            first, second, weight, group = (
                second.get_label(),
                first,
                second.get_weight(),
                second.get_group(),
            )
        weight, group = (None if data is None else np.asarray(data) for data in (weight, group))
        value = _value(self.metric, np.asarray(first), second, weight, group)
        return self.metric.name, value, self.metric.better == "higher"


class _ForXGBoost(_Callback):
    def __init__(self, metric: Metric) -> None:
        super().__init__(metric)
        # XGBoost parses its own log, which white space and colons would break.
        name = re.sub(r"[\s:]+", "_", metric.name.replace(", ", ","))
        if metric.better == "lower":
            self.__name__ = "lower_" * name.startswith(_MAXIMISED_BY_XGBOOST) + name
        else:
            is_known = name.startswith(_MAXIMISED_BY_XGBOOST) and name != "mape"
            self.__name__ = "prefer_higher_" * (not is_known) + name

    def __call__(self, first: Any, second: Any, sample_weight: Any = None) -> Any:
        if not hasattr(second, "get_label"):
            # XGBRanker calls once for each query.
            sizes = np.array([len(second)]) if self.metric.takes == "items" else None
            return self._of(first, second, sample_weight, sizes)
        weights, bounds = second.get_weight(), second.get_uint_info("group_ptr")
        sizes = np.diff(bounds).astype(np.int64) if len(bounds) > 1 else None
        if sizes is not None and len(weights) == len(sizes):
            weights = weights.repeat(sizes)
        value = self._of(second.get_label(), first, weights if len(weights) else None, sizes)
        return self.__name__, value

    def _of(self, truth: Array, predictions: Array, weights: Any, sizes: Any) -> float:
        # Labels for several outputs may arrive flat.
        truth = truth.reshape(predictions.shape) if truth.size == predictions.size else truth
        return _value(self.metric, truth, predictions, weights, sizes)


def lightgbm_metric(metric: Any, **options: Any) -> Any:
    """A callback for `feval` in `lightgbm.train`, or `eval_metric` in an estimator's `fit`.

    `metric` is a name, a `metric(...)` or one of our functions, and `options` go to it.

    >>> lightgbm_metric("f1")(np.array([0.0, 1.0]), np.array([0.2, 0.9]))
    ('f1', 1.0, True)
    """
    return _ForLightGBM(make_metric(metric, **options))


def xgboost_metric(metric: Any, **options: Any) -> Any:
    """A callback for `custom_metric` in `xgboost.train`, or an estimator's `eval_metric`.

    XGBoost reads the direction of early stopping from the name in its log, which is the
    callback's `__name__`. It has a prefix wherever the metric's own name would mislead.

    >>> xgboost_metric("f1").__name__, xgboost_metric("rmse").__name__
    ('prefer_higher_f1', 'rmse')
    """
    return _ForXGBoost(make_metric(metric, **options))
