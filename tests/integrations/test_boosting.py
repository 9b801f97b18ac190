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
    assert curve[-1] == pytest.approx(expected, rel=1e-9)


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


GRADES = np.digitize(NOISY.sum(axis=1), [0.5, 1.5, 2.5, 3])
SIZES = np.array([1, 2, 3, 1, 70, 33, 130, 16, 17, 5, 2, 20] * 2)
QUERIES = np.arange(len(SIZES)).repeat(SIZES)


def by_query(metric, scores, weights):
    if metric.needs_groups:
        return bm.group_auc_score(GRADES > 0, scores, QUERIES, sample_weight=weights[QUERIES])
    values = metric.function(GRADES, scores, groups=QUERIES, per_query=True, **metric.options)
    return np.average(values[~np.isnan(values)], weights=weights[~np.isnan(values)])


@pytest.mark.parametrize(
    "metric", ["gauc", "map@5", "ndcg@3", "ndcg@50", bm.metric("ndcg@5", empty="skip")], ids=str
)
def test_query_groups(metric):
    metric, log = bm.metric(metric, name="ours"), {}
    weights = np.r_[0, WEIGHTS[1 : len(SIZES)]]
    data = lightgbm.Dataset(X, GRADES, group=SIZES, weight=weights[QUERIES])
    options = {"feval": lightgbm_metric(metric), "callbacks": [lightgbm.record_evaluation(log)]}
    model = lightgbm.train(LIGHTGBM | {"objective": "lambdarank"}, data, 2, [data], **options)
    assert log["training"]["ours"][-1] == pytest.approx(by_query(metric, model.predict(X), weights))

    model = lightgbm.LGBMRanker(n_estimators=2, **LIGHTGBM)
    options = {"eval_group": [SIZES], "eval_metric": lightgbm_metric(metric)}
    model.fit(X, GRADES, group=SIZES, eval_X=X, eval_y=GRADES, **options)
    (curves,) = model.evals_result_.values()
    expected = by_query(metric, model.predict(X), np.ones(len(SIZES)))
    assert curves["ours"][-1] == pytest.approx(expected)

    data = xgboost.DMatrix(X, GRADES, group=SIZES, weight=weights)
    curve, model = xgboost_curve({"objective": "rank:ndcg"}, data, metric)
    assert curve[-1] == pytest.approx(by_query(metric, model.predict(data), weights))


def xgboost_curve(params, data, metric, rounds=2, **options):
    callback, log = xgboost_metric(metric), {}
    options |= {"evals": [(data, "valid")], "evals_result": log, "verbose_eval": False}
    model = xgboost.train(XGBOOST | params, data, rounds, custom_metric=callback, **options)
    return log["valid"][callback.__name__], model


@pytest.mark.parametrize("gain", ["exponential", "linear"])
@pytest.mark.parametrize("k", [3, 50])
def test_ndcg_is_the_libraries_own(gain, k):
    """Initial scores break all ties. A query with nothing relevant adds 1, whatever its weight."""
    start, weights = np.random.default_rng(0).random(len(GRADES)), 0.5 + WEIGHTS[: len(SIZES)]
    empty = np.sum(np.bincount(QUERIES, GRADES) == 0) / weights.sum()
    assert empty > 0
    metric, log = bm.metric("ndcg_at_k", name="ours", k=k, gain=gain), {}
    params = {"objective": "lambdarank", "metric": "ndcg", "eval_at": [k]}
    params |= {"label_gain": list(range(5))} if gain == "linear" else {}
    data = lightgbm.Dataset(X, GRADES, group=SIZES, weight=weights[QUERIES], init_score=start)
    options = {"feval": lightgbm_metric(metric), "callbacks": [lightgbm.record_evaluation(log)]}
    lightgbm.train(LIGHTGBM | params, data, 3, [data], **options)
    own = log["training"][f"ndcg@{k}"]
    assert np.add(log["training"]["ours"], empty) == pytest.approx(own, abs=1e-6)

    params = {"objective": "rank:ndcg", "eval_metric": [f"ndcg@{k}", f"ndcg@{k}-"]}
    data = xgboost.DMatrix(X, GRADES, group=SIZES, weight=weights, base_margin=start)
    options = {"evals": [(data, "valid")], "evals_result": log, "verbose_eval": False}
    params |= {"ndcg_exp_gain": gain == "exponential"}
    xgboost.train(XGBOOST | params, data, 3, custom_metric=xgboost_metric(metric), **options)
    ours = log["valid"][xgboost_metric(metric).__name__]
    assert ours == pytest.approx(log["valid"][f"ndcg@{k}-"], abs=1e-6)
    assert np.add(ours, empty) == pytest.approx(log["valid"][f"ndcg@{k}"], abs=1e-6)


def test_the_grade_is_the_gain_and_row_order_earns_nothing():
    def ndcg(grades, scores):
        return lightgbm_metric("ndcg@2")(np.array(grades), np.array(scores), None, [2])[1]

    assert ndcg([1, 4], [0.9, 0.1]) == pytest.approx(0.7609, abs=1e-4)
    assert ndcg([1, 4], [0.5, 0.5]) == ndcg([4, 1], [0.5, 0.5]) == pytest.approx(0.8805, abs=1e-4)
    assert (ndcg([0, 0], [0.9, 0.1]), ndcg([2, -1], [0.9, 0.1])) == (0, 1)


@pytest.mark.parametrize("name", ["map@5", "gauc", "rmse"])
def test_xgboosts_ranker_is_refused(name):
    options = {"qid": QUERIES, "eval_set": [(X, GRADES)], "eval_qid": [QUERIES], "verbose": False}
    model = xgboost.XGBRanker(n_estimators=2, eval_metric=xgboost_metric(name), **XGBOOST)
    with pytest.raises(ValueError, match=r"XGBRanker.*xgboost\.train"):
        model.fit(X, GRADES, **options)


@pytest.mark.parametrize("api", APIS)
def test_list_metrics_need_query_groups(api):
    with pytest.raises(ValueError, match="needs query groups"):
        trained(api, "binary", "map@5", 1)


@pytest.mark.parametrize("name", ["rmse", "mae", "mape", "auc", "logloss", "ndcg@10", "map@5"])
def test_a_built_in_metric_of_the_same_name_keeps_its_own_series(name):
    y, log = TARGETS["binary"], {}
    sizes = SIZES if "@" in name else None
    params = {"objective": "binary:logistic", "eval_metric": name}
    assert len(xgboost_curve(params, xgboost.DMatrix(X, y, group=sizes), name, 3)[0]) == 3

    data = lightgbm.Dataset(X, y, group=sizes)
    params = {"objective": "binary", "metric": "rmse,mape,auc" + ",ndcg,map" * ("@" in name)}
    options = {"feval": lightgbm_metric(name), "callbacks": [lightgbm.record_evaluation(log)]}
    lightgbm.train(LIGHTGBM | params | {"eval_at": [5, 10]}, data, 3, [data], **options)
    assert {len(curve) for curve in log["training"].values()} == {3}
    assert list(log["training"])[-1] == (name if name in ("mae", "logloss") else f"custom_{name}")


def test_two_series_under_one_name_are_refused():
    callback, data = xgboost_metric("rmse"), xgboost.DMatrix(X, TARGETS["regression"])
    callback.__name__ = "rmse"
    with pytest.raises(ValueError, match="two metrics under the name 'rmse'"):
        xgboost.train(XGBOOST, data, 2, evals=[(data, "valid")], custom_metric=callback)


def test_xgboost_stops_where_the_exact_values_say():
    y = ((TARGETS["regression"] - 10) * 1e-4).astype("f4")
    options = {"eval_metric": xgboost_metric("mse"), "early_stopping_rounds": 4, "callbacks": []}
    model = xgboost.XGBRegressor(booster="gblinear", learning_rate=0.1, n_jobs=1, **options)
    sets = [(X[TRAIN], y[TRAIN]), (X[VALID], y[VALID])]
    log = model.fit(*sets[0], eval_set=sets, verbose=False).evals_result()
    for (features, truth), curves in zip(sets, log.values(), strict=True):
        expected = bm.mean_squared_error(truth, model.predict(features))
        assert curves["mse"][-1] == pytest.approx(expected, rel=1e-5, abs=0) and expected < 1e-7
    assert 5 < model.best_iteration == np.argmin(log["validation_1"]["mse"])
    assert model.callbacks == []

    params = {"booster": "gblinear", "eta": 0.1, "nthread": 1}
    options = {"custom_metric": xgboost_metric("mse"), "early_stopping_rounds": 4}
    small, large = (
        xgboost.cv(params, xgboost.DMatrix(X, y * k), 12, **options) for k in (1, 2**13)
    )
    for column in ("train-mse-mean", "test-mse-mean", "test-mse-std"):
        np.testing.assert_allclose(small[column] * 2**26, large[column], rtol=1e-3)


def test_the_users_own_code_may_call_a_callback_during_training():
    data, callback, seen = xgboost.DMatrix(X, TARGETS["binary"]), xgboost_metric("ks"), []

    class Watcher(xgboost.callback.TrainingCallback):
        def after_iteration(self, model, epoch, evals_log):
            seen.append(callback(model.predict(data), data)[1])

    def doubled(predictions, matrix):
        name, value = callback(predictions, matrix)
        return name, 2 * value

    log, params = {}, XGBOOST | {"objective": "binary:logistic"}
    options = {"custom_metric": doubled, "callbacks": [Watcher()], "verbose_eval": False}
    xgboost.train(params, data, 3, evals=[(data, "valid")], evals_result=log, **options)
    assert log["valid"][callback.__name__] == pytest.approx(2 * np.array(seen), abs=1e-6)


def test_xgboost_on_several_workers_is_refused(monkeypatch):
    monkeypatch.setattr(xgboost.collective, "get_world_size", lambda: 2)
    with pytest.raises(ValueError, match=r"average \w+ over its workers"):
        trained("xgboost.train", "binary", "ks", 1)


def logistic(margins, data):
    p = 1 / (1 + np.exp(-margins))
    return p - data.get_label(), p * (1 - p)


@pytest.mark.parametrize(
    ("task", "params", "metric", "message"),
    [
        ("regression", {"quantile_alpha": [0.1, 0.5, 0.9]}, "mae", "quantile_alpha"),
        ("multiclass", {"quantile_alpha": [0.1, 0.5, 0.9]}, "qwk", "quantile_alpha"),
        ("binary", {"objective": "binary:logistic"}, "hinge_loss", "gave probabilities"),
        ("binary", {"objective": "binary:logitraw"}, "log_loss", "gave raw scores"),
        ("binary", {"objective": "binary:hinge"}, "auc", "gave class labels"),
        ("binary", {"objective": "multi:softmax", "num_class": 2}, "auc", "gave class labels"),
        ("binary", {"objective": "multi:softmax", "num_class": 2}, "brier", "gave class labels"),
        ("binary", {"objective": "reg:squarederror"}, "f1", "threshold="),
        ("multiclass", {"objective": "reg:squarederror"}, bm.metric("mcc", threshold=1), "other"),
    ],
)
def test_output_that_does_not_suit_the_metric_is_refused(task, params, metric, message):
    data = xgboost.DMatrix(X, TARGETS[task])
    with pytest.raises(ValueError, match=message):
        xgboost_curve({"objective": "reg:quantileerror"} | params, data, metric)


@pytest.mark.parametrize("objective", ["reg:squarederror", "binary:logistic"])
def test_xgboosts_custom_objectives(objective):
    # These first margins all lie between 0 and 1, as probabilities would.
    y, params = TARGETS["binary"], {"objective": objective, "base_score": 0.6, "eta": 0.01}
    data = xgboost.DMatrix(X, y)
    refused = ["log_loss", "brier", "f1"] + ["mae"] * (objective == "binary:logistic")
    for name in refused:
        with pytest.raises(ValueError, match=r"gave (raw scores|margins)"):
            xgboost_curve(params, data, name, obj=logistic)
    for name in ("hinge_loss", "auc"):
        curve, model = xgboost_curve(params, data, name, obj=logistic)
        margins = model.predict(data, output_margin=True)
        assert 0 < margins.min() < margins.max() < 1
        assert curve[-1] == pytest.approx(bm.metric(name).function(y, margins))


def test_lightgbms_custom_objectives():
    y = TARGETS["binary"]

    def run(callback, objective=logistic):
        data, log = lightgbm.Dataset(X, y, init_score=np.full(600, 0.5)), {}
        options = {"feval": callback, "callbacks": [lightgbm.record_evaluation(log)]}
        params = LIGHTGBM | {"objective": objective, "learning_rate": 0.01}
        margins = lightgbm.train(params, data, 2, [data], **options).predict(X) + 0.5
        return next(iter(log["training"].values()))[-1], margins

    with pytest.raises(ValueError, match="gave raw scores"):
        run(lightgbm_metric("log_loss"))
    with pytest.raises(ValueError, match="gave probabilities"):
        run(lightgbm_metric("hinge_loss"), "binary")
    found, margins = run(lightgbm_metric("hinge_loss"))
    assert found == pytest.approx(bm.hinge_loss(y, margins))
    found, margins = run(
        lambda raw, data: lightgbm_metric("log_loss")(1 / (1 + np.exp(-raw)), data)
    )
    assert found == pytest.approx(bm.log_loss(y, 1 / (1 + np.exp(-margins))))


def classifier_value(y, metric, argument, valid=VALID):
    model = lightgbm.LGBMClassifier(n_estimators=8, **LIGHTGBM)
    sets = {"eval_set": [(X[valid], y[valid])]}
    sets = sets if argument == "eval_set" else {"eval_X": X[valid], "eval_y": y[valid]}
    model.fit(X[TRAIN], y[TRAIN], eval_metric=lightgbm_metric(metric), **sets)
    (curves,) = model.evals_result_.values()
    return next(iter(curves.values()))[-1], model


@pytest.mark.filterwarnings("ignore:The argument 'eval_set' is deprecated")
@pytest.mark.parametrize(
    ("classes", "metric"),
    [
        ([1, 2], "f1"),
        ([1, 2], bm.metric("f1", pos_label=2)),
        ([1, 2], bm.metric("recall", pos_label=2, threshold=0.3)),
        ([1, 2], "ap"),
        ([1, 2], "auc"),
        ([-1, 1], bm.metric("precision", pos_label=-1)),
        (["fraud", "legit"], bm.metric("f1", pos_label="fraud")),
        (["fraud", "legit"], bm.metric("ap", pos_label="fraud")),
        (["fraud", "legit"], "log_loss"),
        ([1, 2, 3], "accuracy"),
        ([1, 2, 10], "mae"),
        ([1, 2, 10], "log_loss"),
        ([1, 2, 3], bm.metric("f1_macro", labels=[1, 2])),
    ],
    ids=str,
)
def test_lightgbms_classifier_keeps_the_users_labels(classes, metric):
    y = np.array(classes)[TARGETS["binary" if len(classes) == 2 else "multiclass"]]
    metric = bm.metric(metric)
    for argument in ["eval_set"] + ["eval_y"] * (y.dtype.kind == "i"):
        found, model = classifier_value(y, metric, argument)
        score = bm.get_scorer(metric)(model, X[VALID], y[VALID])
        assert found == pytest.approx(abs(score))


@pytest.mark.filterwarnings("ignore:The argument 'eval_set' is deprecated")
def test_labels_that_lightgbms_classifier_leaves_unclear_are_refused():
    y, words = TARGETS["binary"] + 1, np.array(["fraud", "legit"])[TARGETS["binary"]]
    with pytest.raises(ValueError, match="unclear which"):
        classifier_value(y, "accuracy", "eval_y", np.flatnonzero(y == 1))
    with pytest.raises(ValueError, match="pos_label"):
        classifier_value(words, "f1", "eval_set")
    with pytest.raises(ValueError, match="scale of the labels"):
        classifier_value(y, "rmse", "eval_y")
    found, model = classifier_value(words, "brier", "eval_set")
    expected = bm.brier_score_loss(TARGETS["binary"][VALID], model.predict_proba(X[VALID])[:, 1])
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("make", [lightgbm_metric, xgboost_metric])
def test_pickles_name_the_public_function(make):
    stored = pickle.dumps(make("fbeta", beta=2, threshold=0.3))
    assert make.__name__.encode() in stored and b"_For" not in stored
    assert vars(pickle.loads(stored)) == vars(make("fbeta", beta=2, threshold=0.3))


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
