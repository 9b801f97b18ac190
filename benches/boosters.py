"""The metrics that are built into XGBoost and LightGBM.

Neither has a function of labels and scores. So the scores become the starting margin of a model
without trees, which is built before the clock starts, and only its evaluation is timed.
"""

import numpy as np

from .libraries import LazyModule

xgboost = LazyModule("xgboost")
lightgbm = LazyModule("lightgbm")

# XGBoost's aucpr interpolates, so it is not average precision.
XGBOOST = {
    "roc_auc_score": "auc",
    "log_loss": "logloss",
    "zero_one_loss": "error",
    "accuracy_score": "error",
    "mean_absolute_error": "mae",
    "mean_absolute_percentage_error": "mape",
    "mean_squared_error": "rmse",
    "root_mean_squared_error": "rmse",
    "mean_squared_log_error": "rmsle",
    "root_mean_squared_log_error": "rmsle",
    "mean_gamma_deviance": "gamma-deviance",
}
LIGHTGBM = {
    "roc_auc_score": "auc",
    "average_precision_score": "average_precision",
    "log_loss": "binary_logloss",
    "log_loss multiclass": "multi_logloss",
    "zero_one_loss": "binary_error",
    "accuracy_score": "binary_error",
    "brier_score_loss": "l2",
    "mean_absolute_error": "l1",
    "mean_squared_error": "l2",
    "root_mean_squared_error": "rmse",
}


def can_take(data):
    """Other inputs would be converted off the clock. Both clip a certain score their own way."""
    spec = data.spec
    return spec.container == "numpy" and not data.has_strings and spec.scores != "saturated"


def parts(data):
    truth, scores, *weights = data.arrays
    features = np.zeros((len(truth), 1), np.float32)
    return features, truth, scores.astype(np.float64), weights[0] if weights else None


def as_case(case, metric, value):
    if case.name == "accuracy_score":
        return 1 - value
    return value**2 if metric in ("rmse", "rmsle") and case.name.startswith("mean") else value


def bind_xgboost(case, data):
    metric = XGBOOST.get(case.name)
    if metric is None or not can_take(data):
        return None
    features, truth, scores, weights = parts(data)
    matrix = xgboost.DMatrix(features, truth, weight=weights, base_margin=scores)
    model = xgboost.Booster({"objective": "reg:squarederror", "eval_metric": metric}, [matrix])
    return lambda: as_case(case, metric, float(model.eval(matrix).rpartition(":")[2]))


def bind_lightgbm(case, data):
    metric = LIGHTGBM.get(case.name)
    if metric is None or not can_take(data):
        return None
    features, truth, scores, weights = parts(data)
    options = {"objective": "custom", "metric": metric, "verbosity": -1}
    options["num_class"] = data.spec.classes if data.spec.is_matrix else 1
    table = lightgbm.Dataset(features, truth, weight=weights, init_score=scores, params=options)
    model = lightgbm.Booster(options, table)
    return lambda: as_case(case, metric, model.eval_train()[0][2])


BINDERS = {"XGBoost": bind_xgboost, "LightGBM": bind_lightgbm}
