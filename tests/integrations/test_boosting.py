import pickle

import lightgbm
import numpy as np
import pytest
import xgboost

import briskmetrics as bm
from briskmetrics.boosting import lightgbm_metric, xgboost_metric

RNG = np.random.default_rng(0)
X = RNG.normal(size=(600, 5))
NOISY = X[:, :3] + 0.7 * RNG.normal(size=(600, 3))
TRAIN, VALID = slice(0, 400), slice(400, 600)
WEIGHTS = RNG.integers(1, 5, 600) / 2
TARGETS = {
    "binary": (NOISY.sum(axis=1) > 0) * 1,
    "multiclass": NOISY.argmax(axis=1),
    "regression": (10 + NOISY.sum(axis=1)).astype("f4"),
}
LIGHTGBM = {"verbose": -1, "num_threads": 1, "metric": "None", "num_leaves": 8}
XGBOOST = {"nthread": 1, "max_depth": 3}
OBJECTIVES = {
    "binary": ("binary", "binary:logistic"),
    "multiclass": ("multiclass", "multi:softprob"),
    "regression": ("l2", "reg:squarederror"),
}
APIS = ["lightgbm.train", "lightgbm estimator", "xgboost.train", "xgboost estimator"]


def trained(api, task, metric, rounds, weights=None, patience=None, valid=VALID):
    """The metric after each round, the last predictions, and the best round."""
    y, log = TARGETS[task], {}
    classes = {"num_class": 3} if task == "multiclass" else {}
    weights = None if weights is None else weights[valid]
    stopping = [lightgbm.early_stopping(patience, verbose=False)] if patience else []
    if api == "lightgbm.train":
        model = lightgbm.train(
            LIGHTGBM | classes | {"objective": OBJECTIVES[task][0]},
            lightgbm.Dataset(X[TRAIN], y[TRAIN]),
            rounds,
            valid_sets=[lightgbm.Dataset(X[valid], y[valid], weight=weights)],
            feval=lightgbm_metric(metric),
            callbacks=[lightgbm.record_evaluation(log), *stopping],
        )
        predictions, best = model.predict(X[valid]), model.best_iteration - 1
    elif api == "xgboost.train":
        matrix = xgboost.DMatrix(X[valid], y[valid], weight=weights)
        model = xgboost.train(
            XGBOOST | classes | {"objective": OBJECTIVES[task][1]},
            xgboost.DMatrix(X[TRAIN], y[TRAIN]),
            rounds,
            evals=[(matrix, "valid")],
            custom_metric=xgboost_metric(metric),
            early_stopping_rounds=patience,
            evals_result=log,
            verbose_eval=False,
        )
        predictions, best = model.predict(matrix), patience and model.best_iteration
    else:
        if api == "lightgbm estimator":
            kind = lightgbm.LGBMRegressor if task == "regression" else lightgbm.LGBMClassifier
            model = kind(n_estimators=rounds, **LIGHTGBM)
            options = {"eval_sample_weight": [weights], "eval_metric": lightgbm_metric(metric)}
            model.fit(
                X[TRAIN], y[TRAIN], eval_X=X[valid], eval_y=y[valid], callbacks=stopping, **options
            )
            best = model.best_iteration_ - 1
        else:
            kind = xgboost.XGBRegressor if task == "regression" else xgboost.XGBClassifier
            options = {"eval_metric": xgboost_metric(metric), "early_stopping_rounds": patience}
            model = kind(n_estimators=rounds, **options, **XGBOOST)
            options = {"eval_set": [(X[valid], y[valid])], "sample_weight_eval_set": [weights]}
            model = pickle.loads(
                pickle.dumps(model.fit(X[TRAIN], y[TRAIN], verbose=False, **options))
            )
            best = patience and model.best_iteration
        log = model.evals_result_
        predictions = (model.predict if task == "regression" else model.predict_proba)(X[valid])
        predictions = predictions[:, 1] if task == "binary" else predictions
    (curves,) = log.values()
    return list(curves.values())[-1], predictions, best


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    ("task", "metric", "prepare"),
    [
        ("binary", "ks", np.asarray),
        ("binary", "log_loss", np.asarray),
        ("binary", bm.metric("ap", pos_label=0), np.negative),
        ("binary", bm.metric("fbeta", beta=2, zero_division=0), lambda p: p > 0.5),
        ("binary", bm.metric("recall", threshold=0.4), lambda p: p >= 0.4),
        ("multiclass", "roc_auc_ovr", np.asarray),
        ("multiclass", "brier", np.asarray),
        ("multiclass", "f1_macro", lambda p: p.argmax(axis=1)),
        ("multiclass", "qwk", lambda p: p.argmax(axis=1)),
        ("regression", "r2", np.asarray),
        ("regression", bm.median_absolute_error, np.asarray),
    ],
)
def test_the_log_holds_the_functions_value(api, weights, task, metric, prepare):
    curve, predictions, _ = trained(api, task, metric, 5, weights)
    metric, more = bm.metric(metric), {} if weights is None else {"sample_weight": weights[VALID]}
    expected = metric.function(TARGETS[task][VALID], prepare(predictions), **metric.options, **more)
    # XGBoost keeps six decimals.
    assert curve[-1] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(
    ("task", "metric", "best_of"),
    [
        ("binary", "roc_auc", np.argmax),
        ("binary", "auc", np.argmax),
        ("binary", "f1", np.argmax),
        ("binary", "log_loss", np.argmin),
        ("regression", "r2", np.argmax),
        ("regression", "mape", np.argmin),
        ("regression", bm.metric("mae", name="prediction error: mean"), np.argmin),
    ],
)
def test_early_stopping_goes_the_right_way(api, task, metric, best_of):
    curve, _, best = trained(api, task, metric, 300, patience=6)
    assert 0 < best == best_of(curve) == len(curve) - 7


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_a_validation_set_may_lack_a_class(api, task):
    valid = 400 + np.flatnonzero(TARGETS[task][VALID] != 0)
    curve, predictions, _ = trained(api, task, "log_loss", 3, valid=valid)
    expected = bm.log_loss(TARGETS[task][valid], predictions, labels=np.unique(TARGETS[task]))
    assert curve[-1] == pytest.approx(expected, abs=1e-6)


GRADES, QUERIES = np.digitize(NOISY.sum(axis=1), [0.5, 2]), np.arange(600) // 20


def by_query(name, scores, weights=None):
    relevant = GRADES > 0
    if name == "gauc":
        return bm.group_auc_score(relevant, scores, QUERIES, sample_weight=weights)
    rows = np.arange(600).reshape(-1, 20)
    ranked = [sorted(query, key=lambda row: (-scores[row], relevant[row])) for query in rows]
    wanted, weights = [q[relevant[q]] for q in rows], None if weights is None else weights[::20]
    return bm.mean_average_precision_at_k(wanted, ranked, 5, sample_weight=weights)


@pytest.mark.parametrize("name", ["gauc", "map@5"])
def test_query_groups(name):
    sizes, weights, log = [20] * 30, WEIGHTS[:30].repeat(20), {}
    data = lightgbm.Dataset(X, GRADES, group=sizes, weight=weights)
    options = {"feval": lightgbm_metric(name), "callbacks": [lightgbm.record_evaluation(log)]}
    model = lightgbm.train(LIGHTGBM | {"objective": "lambdarank"}, data, 2, [data], **options)
    assert log["training"][name][-1] == pytest.approx(by_query(name, model.predict(X), weights))

    model = lightgbm.LGBMRanker(n_estimators=2, **LIGHTGBM)
    options = {"eval_group": [sizes], "eval_metric": lightgbm_metric(name)}
    model.fit(X, GRADES, group=sizes, eval_X=X, eval_y=GRADES, **options)
    (curves,) = model.evals_result_.values()
    assert curves[name][-1] == pytest.approx(by_query(name, model.predict(X)))

    data = xgboost.DMatrix(X, GRADES, group=sizes, weight=weights[::20])
    scores = xgboost.train(XGBOOST | {"objective": "rank:ndcg"}, data, 2).predict(data)
    assert xgboost_metric(name)(scores, data)[1] == pytest.approx(by_query(name, scores, weights))


def test_xgboosts_ranker_takes_list_metrics_and_refuses_group_auc():
    options = {"qid": QUERIES, "eval_set": [(X, GRADES)], "eval_qid": [QUERIES], "verbose": False}
    model = xgboost.XGBRanker(n_estimators=2, eval_metric=xgboost_metric("map@5"), **XGBOOST)
    found = model.fit(X, GRADES, **options).evals_result_["validation_0"]["map@5"][-1]
    assert found == pytest.approx(by_query("map@5", model.predict(X)), abs=1e-6)
    with pytest.raises(ValueError, match="needs query groups"):
        model.set_params(eval_metric=xgboost_metric("gauc")).fit(X, GRADES, **options)


@pytest.mark.parametrize(
    ("y", "objective"),
    [(TARGETS["multiclass"], "multi:softmax"), ((NOISY > 0) * 1, "binary:logistic")],
)
def test_xgboosts_class_predictions_and_multilabel_models(y, objective):
    metric = xgboost_metric("f1_macro")
    model = xgboost.XGBClassifier(
        n_estimators=3, objective=objective, eval_metric=metric, **XGBOOST
    )
    log = model.fit(X, y, eval_set=[(X, y)], verbose=False).evals_result_["validation_0"]
    expected = bm.f1_score(y, model.predict(X), average="macro")
    assert log[metric.__name__][-1] == pytest.approx(expected, abs=1e-6)


def test_cross_validation():
    y = TARGETS["binary"]
    options = {"nfold": 2, "seed": 0}
    params = LIGHTGBM | {"objective": "binary", "metric": "auc"}
    log = lightgbm.cv(
        params, lightgbm.Dataset(X, y), 3, feval=lightgbm_metric("roc_auc"), **options
    )
    assert log["valid roc_auc-mean"] == pytest.approx(log["valid auc-mean"])
    params = XGBOOST | {"objective": "binary:logistic", "eval_metric": "auc"}
    log = xgboost.cv(
        params, xgboost.DMatrix(X, y), 3, custom_metric=xgboost_metric("gini"), **options
    )
    np.testing.assert_allclose(
        log["test-prefer_higher_gini-mean"], 2 * log["test-auc-mean"] - 1, atol=2e-6
    )


def test_raw_margins_need_a_threshold():
    y, margins = np.array([0.0, 1, 1]), np.array([-2, 0.2, 3])
    with pytest.raises(ValueError, match="threshold=0"):
        lightgbm_metric("f1")(y, margins)
    assert lightgbm_metric("f1", threshold=0)(y, margins)[1] == 1


@pytest.mark.parametrize("make", [lightgbm_metric, xgboost_metric])
def test_a_metric_without_a_direction_is_refused(make):
    with pytest.raises(ValueError, match="cannot guide training"):
        make("mpe")
