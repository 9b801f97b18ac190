"""Any metric as an evaluation callback of LightGBM or XGBoost. Neither library is imported.

One callback serves a library's `train` and `cv` and its scikit-learn estimators. Its value is the
metric of the model's predictions; where it cannot be, the callback raises `ValueError`.
"""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ._boosting.scoring import value_of
from ._boosting.training import lightgbm_training, xgboost_training
from ._metrics.metric import Metric
from ._metrics.metric import metric as make_metric
from ._types import Array

if TYPE_CHECKING:
    import lightgbm
    import xgboost

__all__ = ["lightgbm_metric", "xgboost_metric"]

type _Choice = str | Metric | Callable[..., object]
# `metric` checks the options, whose types depend on the metric.
_metric: Callable[..., Metric] = make_metric

# XGBoost maximises a metric if its name starts with one of these, and minimises any other.
_MAXIMISED_BY_XGBOOST = ("auc", "map", "ndcg", "pre")
# It would log our values and its own as one series, if they had the same name.
_BUILT_INTO_XGBOOST = (
    r"(aucpr|auc|map|ndcg|pre|ams|m?error|m?logloss|rmsl?e|map?e|mphe|quantile|expectile"
    r"|\w+-nloglik|gamma-deviance|interval-regression-accuracy)(@[\d.]+)?-?"
)


class _Callback:
    def __init__(self, metric: Metric) -> None:
        if metric.better == "neither":
            raise ValueError(
                f"{metric.name} cannot guide training: neither higher nor lower is always better."
            )
        self.metric = metric

    def __repr__(self) -> str:
        return f"<callback {self.metric.name}>"


# Stored pickles name these two classes, and hold their attributes `metric` and `__name__`.
class _ForLightGBM(_Callback):
    def __reduce__(self) -> tuple[Callable[[Metric], object], tuple[Metric]]:
        return lightgbm_metric, (self.metric,)

    # The estimators count these parameters to decide which to pass.
    def __call__(
        self,
        first: Array,
        second: "Array | lightgbm.Dataset",
        weight: Array | None = None,
        group: Array | None = None,
    ) -> tuple[str, float, bool]:
        """Takes predictions and a data set from `train`, or labels and predictions."""
        truth, predictions, training = first, second, lightgbm_training()
        if hasattr(second, "get_label"):
            data: lightgbm.Dataset = second
            truth, predictions = data.get_label(), first
            weight, group = data.get_weight(), data.get_group()
        weight, group = (None if rows is None else np.asarray(rows) for rows in (weight, group))
        value = value_of(self.metric, training, np.asarray(truth), predictions, weight, group)
        name = "custom_" * (self.metric.name in training.built_in_metrics) + self.metric.name
        return name, value, self.metric.better == "higher"


class _ForXGBoost(_Callback):
    def __init__(self, metric: Metric) -> None:
        super().__init__(metric)
        # XGBoost parses its own log, which white space and colons would break.
        name = re.sub(r"[\s:]+", "_", metric.name.replace(", ", ","))
        is_higher = metric.better == "higher"
        misleads = name.startswith(_MAXIMISED_BY_XGBOOST) != is_higher
        needs_prefix = misleads or re.fullmatch(_BUILT_INTO_XGBOOST, name) is not None
        self.__name__ = ("prefer_higher_" if is_higher else "lower_") * needs_prefix + name

    def __reduce__(self) -> tuple[Callable[[Metric], object], tuple[Metric]]:
        return xgboost_metric, (self.metric,)

    def __call__(
        self, first: Array, second: "Array | xgboost.DMatrix", sample_weight: Array | None = None
    ) -> float | tuple[str, float]:
        """Takes predictions and a matrix from `train`, or labels and predictions."""
        truth, predictions, weights, sizes = first, second, sample_weight, None
        training, has_matrix = xgboost_training(), hasattr(second, "get_label")
        if has_matrix:
            data: xgboost.DMatrix = second
            truth, predictions = data.get_label(), first
            weights = data.get_weight() if len(data.get_weight()) else None
            if len(bounds := data.get_uint_info("group_ptr")) > 1:
                sizes = np.diff(bounds).astype(np.int64)
                if weights is not None and len(weights) == len(sizes):
                    weights = weights.repeat(sizes)
        elif self.metric.takes == "items" and training.output is None:
            sizes = np.array([len(truth)])  # The user's own call is about one query.
        if truth.size == predictions.size:  # Labels for several outputs may arrive flat.
            truth = truth.reshape(predictions.shape)
        value = value_of(self.metric, training, truth, predictions, weights, sizes)
        if training.xgboost_callbacks is not None:
            from ._boosting.xgboost_log import keep_exact

            keep_exact(training.xgboost_callbacks, self.__name__, value)
        return (self.__name__, value) if has_matrix else value


def lightgbm_metric(metric: _Choice, **options: object) -> _ForLightGBM:
    """A callback for `feval` in `lightgbm.train` and `cv`, or an estimator's `eval_metric`.

    Args:
        metric: A name such as "f1" or "ndcg@10", a `metric(...)`, or a metric function.
        **options: Passed to `metric(...)`: `threshold`, `name` and the metric's own options.

    Returns:
        A callable that gives LightGBM a name, the value on a validation set, and whether higher
        is better. The name is the metric's, with the prefix "custom_" if a built-in metric of the
        same training has it too.

    Raises:
        ValueError: The metric is unknown, has no better direction, or has a bad option. The
            callback itself raises it if the model's output does not suit the metric, as margins
            do not suit log loss.

    Examples:
        >>> lightgbm_metric("f1")(np.array([0.0, 1.0]), np.array([0.2, 0.9]))
        ('f1', 1.0, True)
    """
    return _ForLightGBM(_metric(metric, **options))


def xgboost_metric(metric: _Choice, **options: object) -> _ForXGBoost:
    """A callback for `custom_metric` in `xgboost.train` and `cv`, or an estimator's `eval_metric`.

    Args:
        metric: A name such as "f1" or "ndcg@10", a `metric(...)`, or a metric function.
        **options: Passed to `metric(...)`: `threshold`, `name` and the metric's own options.

    Returns:
        A callable whose `__name__` is the key of its values in XGBoost's log. XGBoost reads the
        direction of early stopping from that name, so it has the prefix "prefer_higher_" or
        "lower_" wherever the metric's own name would mislead, or is that of a built-in metric.

    Raises:
        ValueError: The metric is unknown, has no better direction, or has a bad option. The
            callback itself raises it if the model's output does not suit the metric, as margins
            do not suit log loss, and in `XGBRanker` and in training on several workers, which
            would average its values.

    Examples:
        >>> [xgboost_metric(name).__name__ for name in ("f1", "log_loss", "rmse")]
        ['prefer_higher_f1', 'log_loss', 'lower_rmse']
    """
    return _ForXGBoost(_metric(metric, **options))
