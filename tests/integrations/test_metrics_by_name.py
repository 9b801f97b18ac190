"""Our own metrics give their function's value in scorers, callbacks and commands."""

import json

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.linear_model import LinearRegression, LogisticRegression

import briskmetrics as bm
from briskmetrics._cli import main
from briskmetrics.boosting import lightgbm_metric, xgboost_metric

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 3))
AMOUNTS = (10 + X.sum(axis=1) + RNG.normal(size=300)).astype("f4").astype("f8")
CLICKS = (AMOUNTS > 10.5) * 1

# The name, the function's options, and what it takes.
CASES = [
    *((name, {}, "labels") for name in ("sensitivity", "specificity", "ppv", "npv", "fpr", "fnr")),
    *((name, {}, "labels") for name in ("dice", "iou", "miou")),
    ("sensitivity_at_specificity", {"specificity": 0.9}, "scores"),
    ("precision_at_recall", {"recall": 0.8}, "scores"),
    ("ece", {"strategy": "quantile"}, "scores"),
    *((name, {}, "scores") for name in ("calibration_ratio", "positive_rate", "mean_score")),
    *((name, {}, "values") for name in ("pearson", "spearman", "kendall", "smape", "wape")),
]
LOSSES = {"fpr", "fnr", "ece", "smape", "wape"}
WITHOUT_DIRECTION = {"calibration_ratio", "positive_rate", "mean_score"}
DIRECTED = [case for case in CASES if case[0] not in WITHOUT_DIRECTION]


def truth(takes):
    return AMOUNTS if takes == "values" else CLICKS


def expected(name, options, takes, output):
    function = bm.expected_calibration_error if name == "ece" else getattr(bm, name)
    value = function(truth(takes), (output > 0.5) * 1 if takes == "labels" else output, **options)
    return pytest.approx(value, rel=1e-9)


def fitted(takes):
    """A model, and its values or probabilities."""
    if takes == "values":
        model = LinearRegression().fit(X, AMOUNTS)
        return model, model.predict(X)
    model = LogisticRegression().fit(X, CLICKS)
    return model, model.predict_proba(X)[:, 1]


@pytest.mark.parametrize(("name", "options", "takes"), DIRECTED)
def test_scorers(name, options, takes):
    model, output = fitted(takes)
    sign, prefix = (-1, "neg_") if name in LOSSES else (1, "")
    score = bm.get_scorer(prefix + name, **options)(model, X, truth(takes))
    assert sign * score == expected(name, options, takes, output)


@pytest.mark.parametrize(("name", "options", "takes"), DIRECTED)
def test_callbacks(name, options, takes):
    is_regression, log = takes == "values", {}
    data = lightgbm.Dataset(X, truth(takes))
    params = {"objective": "l2" if is_regression else "binary", "verbose": -1, "num_threads": 1}
    model = lightgbm.train(
        params | {"metric": "None"},
        data,
        5,
        [data],
        feval=lightgbm_metric(name, **options),
        callbacks=[lightgbm.record_evaluation(log)],
    )
    (curve,) = log["training"].values()
    assert curve[-1] == expected(name, options, takes, model.predict(X))

    data, callback = xgboost.DMatrix(X, truth(takes), nthread=1), xgboost_metric(name, **options)
    params = {"objective": "reg:squarederror" if is_regression else "binary:logistic", "nthread": 1}
    logging = {"evals": [(data, "all")], "evals_result": log, "verbose_eval": False}
    model = xgboost.train(params | {"max_depth": 2}, data, 5, custom_metric=callback, **logging)
    assert log["all"][callback.__name__][-1] == expected(name, options, takes, model.predict(data))


@pytest.mark.parametrize("name", sorted(WITHOUT_DIRECTION))
@pytest.mark.parametrize("make", [bm.get_scorer, lightgbm_metric, xgboost_metric])
def test_a_metric_without_a_direction_selects_no_model(name, make):
    with pytest.raises(ValueError, match="neither higher nor lower"):
        make(name)


@pytest.mark.parametrize(("name", "options", "takes"), CASES)
def test_command_line(name, options, takes, tmp_path, capsys):
    output, path = fitted(takes)[1], tmp_path / "a.csv"
    pd.DataFrame({"y": truth(takes), "p": output}).to_csv(path, index=False)
    called = name + "".join(f"({key}={value!r})" for key, value in options.items())
    flags = ["--pred" if takes == "values" else "--score", "p", "-m", called, "--format", "json"]
    flags += ["--threshold", "0.5"] * (takes == "labels")
    assert main(["eval", str(path), "--true", "y", *flags]) == 0
    (row,) = json.loads(capsys.readouterr().out)
    assert row["value"] == expected(name, options, takes, output)
