"""A metric's value from what a boosting library hands to a callback, or a refusal."""

import dataclasses

import numpy as np

from .. import _metrics as m
from .._inputs.numbers import check_values
from .._metrics.metric import Metric
from .._statistics.protocol import Unloaded
from .._types import Array
from .training import Output, Training

_RAW: tuple[Output, ...] = ("raw scores", "margins")
_ADVICE: dict[Output, str] = {
    "probabilities": "Use a metric of probabilities, such as log_loss or brier.",
    "class labels": "Train with multi:softprob or binary:logistic, or use a metric of labels.",
    "regression values": "Use a metric of values, or train a classifier.",
    "raw scores": "Use a built-in objective that gives probabilities, or a metric of scores.",
    "margins": "XGBoost passes these with a custom objective; use a built-in one.",
}


def value_of(
    metric: Metric,
    training: Training,
    truth: Array,
    predictions: Array,
    weights: Array | None,
    sizes: Array | None,
) -> float:
    """`weights` are those of the rows, and `sizes` those of the query groups, if there are any."""
    check_values(predictions, "y_pred")
    output = training.output or _guessed_output(truth, predictions, sizes)
    takes = _takes(metric, training, output, predictions.ndim > truth.ndim)
    if training.classes is not None:
        truth = _original_labels(truth, training.classes)
    if takes == "items" or metric.needs_groups:
        return _of_queries(metric, truth, predictions, weights, sizes)
    if takes == "labels":
        predictions = _labels(metric, truth, predictions, output, training.classes)
    elif takes in ("scores", "probabilities") and truth.ndim == 1:
        metric, predictions = _for_classes(metric, truth, predictions, training.classes)
    elif takes == "values" and training.output == "probabilities":
        are_shares = training.classes is None and truth.min() >= 0 and truth.max() <= 1
        if not are_shares:
            raise _unfit(metric, output, "values on the scale of the labels")
    if metric.function is m.max_error and weights is not None:  # It takes no weights.
        truth, predictions, weights = truth[weights != 0], predictions[weights != 0], None
    return _call(metric, truth, predictions, weights)


def _call(
    metric: Metric,
    truth: Unloaded,
    predictions: Unloaded,
    weights: Array | None,
    groups: Array | None = None,
) -> float:
    # The threshold, if there is one, has been applied.
    uncut = metric if metric.of else dataclasses.replace(metric, threshold=None)
    return float(uncut(truth, predictions, sample_weight=weights, groups=groups))


def _guessed_output(truth: Array, predictions: Array, sizes: Array | None) -> Output:
    """For a call by the user's own code, where there are only the numbers to go by."""
    if predictions.min() >= 0 and predictions.max() <= 1:
        return "probabilities"
    is_whole = predictions.min() >= 0 and not (predictions % 1).any()
    is_multiclass = predictions.ndim == 1 and sizes is None and truth.max() > 1
    return "class labels" if is_whole and is_multiclass else "raw scores"


def _unfit(metric: Metric, output: Output, needed: str) -> ValueError:
    return ValueError(
        f"{metric.name} needs {needed}, but the model gave {output}. {_ADVICE[output]}"
    )


def _takes(metric: Metric, training: Training, output: Output, has_columns: bool) -> str:
    """What to hand to the metric, if the model's output can give that.

    `has_columns` says that there are several predictions for each true value.
    """
    takes: str = metric.takes
    if takes == "clusters":  # The predicted classes are the clusters.
        return "labels"
    if takes == "predictions":  # Whatever `predict` gives, which for a classifier is labels.
        if output == "margins" or (training.is_classifier and output in _RAW):
            raise _unfit(metric, output, "the model's predictions")
        return "labels" if training.is_classifier else takes
    if has_columns and output == "regression values":
        raise ValueError(
            f"{metric.name} needs one prediction for each label, but the model gave several, as it "
            "does with a list for quantile_alpha. Train one model for each quantile."
        )
    if has_columns and takes == "values":
        return "labels"
    unfit: tuple[Output, ...] = ("class labels",)
    if takes == "values":
        unfit = ("margins",)
    elif takes == "labels" and metric.threshold is None:
        unfit = ()
    elif takes == "probabilities":
        unfit += _RAW
    elif metric.function is m.hinge_loss:
        unfit, takes = (*unfit, "probabilities"), "scores that are signed margins"
    elif has_columns and takes == "scores" and metric.function is not m.top_k_accuracy_score:
        unfit += ("margins",)  # Softmax keeps the order within a row, but not within a column.
    if output in unfit:
        raise _unfit(metric, output, "scores to cut" if takes == "labels" else takes)
    return metric.takes


def _original_labels(truth: Array, classes: Array) -> Array:
    """`LGBMClassifier` numbers the classes of an `eval_set`, but not those of `eval_y`."""
    found = np.unique(truth)
    are_numbered = np.isin(found, np.arange(len(classes))).all()
    if are_numbered == set(found.tolist()).issubset(classes.tolist()):
        raise ValueError(
            f"LGBMClassifier passed the labels {found[:10].tolist()}, and it is unclear which of "
            f"its classes {classes[:10].tolist()} they stand for. Number the classes from 0 before "
            "fitting, as LabelEncoder does."
        )
    return classes[truth.astype(np.intp)] if are_numbered else truth


def _classes(truth: Array, predictions: Array, known: Array | None) -> Array:
    """The class of each column or, for one column, those that low and high scores speak for."""
    if known is not None:
        return known
    if predictions.ndim == 2:
        return np.arange(predictions.shape[1])
    low, high = truth.min(), truth.max()
    if low == high:  # LightGBM takes any label above zero for the positive class.
        low, high = (0, high) if high > 0 else (low, 1)
    return np.array([low, high])


def _labels(
    metric: Metric, truth: Array, predictions: Array, output: Output, known: Array | None
) -> Array:
    """What a classifier would predict, or what the metric's threshold decides."""
    if output == "class labels":
        return predictions
    if predictions.ndim > truth.ndim:
        if metric.threshold is not None:
            raise ValueError(f"{metric.name} has a threshold, which a multiclass model cannot use.")
        chosen = predictions.argmax(axis=1)
    elif metric.threshold is not None:
        chosen = predictions >= metric.threshold
    elif output == "probabilities":
        chosen = predictions > 0.5  # Both libraries predict the negative class at exactly one half.
    else:
        raise ValueError(
            f"{metric.name} needs probabilities, but the model gave {output}. Say where to cut "
            "them, as in threshold=0 for the margins of a custom objective."
        )
    if truth.ndim == 2:
        return chosen
    classes = _classes(truth, predictions, known)
    if known is None and not np.isin(truth, classes).all():
        raise ValueError(
            f"{metric.name} needs predicted classes, but the model's {output} choose among "
            f"{len(classes)}, and there are other labels than {classes[:10].tolist()}."
        )
    return classes[chosen.astype(np.intp)]


def _for_classes(
    metric: Metric, truth: Array, scores: Array, known: Array | None
) -> tuple[Metric, Array]:
    """The metric told of the classes, and scores that speak for its positive one."""
    classes = _classes(truth, scores, known).tolist()
    if scores.ndim == 2:
        return metric.with_classes(classes), scores
    if metric.option("pos_label") == classes[0]:
        scores = (metric.takes == "probabilities") - scores
    elif metric.function in (m.brier_score_loss, m.d2_brier_score):  # They want it said, for text.
        metric = metric.with_options(**{"pos_label": classes[1]} | metric.options)
    return metric.with_classes(classes) if (truth == truth[0]).all() else metric, scores


def _of_queries(
    metric: Metric, grades: Array, scores: Array, weights: Array | None, sizes: Array | None
) -> float:
    if sizes is None or scores.ndim > 1:
        raise ValueError(
            f"{metric.name} needs query groups and one score for each row. Give the validation set "
            "its `group`; with XGBoost, use `xgboost.train`."
        )
    sizes = sizes[sizes > 0]
    queries = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
    if metric.takes != "items":
        return _call(metric, grades > 0, scores, weights, queries)
    if weights is not None:  # A query has the mean of its rows' weights, as in LightGBM.
        weights = (np.bincount(queries, weights) / sizes).repeat(sizes)
    return _call(metric, grades.clip(0) if grades.min() < 0 else grades, scores, weights, queries)
