"""Users' own functions, and formulas over other metrics, in every mode."""

import math
import pickle

import dask.dataframe as dd
import lightgbm
import numpy as np
import pandas as pd
import pytest
import sklearn.metrics as sk
from pytest import approx
from sklearn.linear_model import LinearRegression, LogisticRegression

import briskmetrics as bm
from briskmetrics._metrics.formula import Formula
from briskmetrics._statistics.terms import Terms
from briskmetrics.boosting import lightgbm_metric

M, RNG = bm.metric, np.random.default_rng(0)
FRAME = pd.DataFrame({"v": RNG.normal(size=240), "w": RNG.integers(1, 4, 240)})
FRAME = FRAME.assign(p=FRAME.v + RNG.normal(size=240), y=(FRAME.v > 0) * 1, g=[*"abc"] * 80)
FRAME = FRAME.assign(s=1 / (1 + np.exp(-FRAME.p)), u=np.arange(240) % 30)
VALUES, SCORES = {"y_true": "v", "y_pred": "p"}, {"y_true": "y", "y_score": "s"}
RATIO = M(lambda mae, mse: mae / math.sqrt(mse), of=["mae", "mse"], name="ratio", better="lower")


def absolute(y_true, y_pred, sample_weight=None):
    return np.average(abs(y_true - y_pred), weights=sample_weight)


def ratio(truth, predicted):
    return sk.mean_absolute_error(truth, predicted) / sk.root_mean_squared_error(truth, predicted)


@pytest.mark.parametrize("weight", [None, "w"])
def test_a_function_equals_its_native_twin_by_group_and_with_intervals(weight):
    options = {"by": "g", "sample_weight": weight, "confidence": 0.9, "n_resamples": 40}
    options["method"] = "bootstrap"  # Left to choose, the native one takes a jackknife.
    report = bm.evaluate(FRAME, [absolute, "mae"], clusters="u", **VALUES, **options)
    for rows in (report.rows(), report.overall.rows()):
        assert [row | {"metric": "mae"} for row in rows[::2]] == [approx(row) for row in rows[1::2]]


def test_batches_merges_and_pickles():
    first, second = (
        bm.Evaluator(absolute).update(part.v, part.p) for part in (FRAME[:9], FRAME[9:])
    )
    report = first.merge(pickle.loads(pickle.dumps(second))).compute()
    assert report["absolute"] == report[absolute] == approx(absolute(FRAME.v, FRAME.p))


def test_a_function_gets_scores_labels_and_options_as_it_asks():
    def overflowing(truth, predicted, scale):
        truth *= scale
        return (truth * predicted).sum()

    metrics = [M(overflowing, scale=1000, input="score"), "auc"]
    metrics.append(M(lambda y, p: np.mean(y == p), threshold=0.5, name="right"))
    evaluator = bm.Evaluator(metrics).update(FRAME.y, y_score=FRAME.s)
    expected = [1000 * (FRAME.y * FRAME.s).sum(), sk.roc_auc_score(FRAME.y, FRAME.s)]
    expected.append(sk.accuracy_score(FRAME.y, FRAME.s >= 0.5))
    for _ in range(2):
        assert [*evaluator.compute().values()] == approx(expected)
    words = bm.Evaluator(lambda y, p: np.mean(np.char.upper(y) == p)).update(["a", "b"], ["A", "c"])
    assert words.compute()["lambda"] == 0.5


def test_a_function_of_scikit_learn_that_we_have_runs_as_ours():
    assert M(sk.f1_score, average="macro") == M(bm.f1_score, average="macro")
    theirs = bm.Evaluator(sk.adjusted_rand_score).update([0, 0, 1], [1, 1, 0])
    assert [*theirs.compute().values()] == [1]


@pytest.mark.parametrize("options", [{}, {"confidence": 0.9}])
def test_an_exception_names_the_metric_and_the_group(options):
    def fragile(truth, predicted):
        return {"a": 0.0}["a" if FRAME.v[1] not in truth else "b"]

    with pytest.raises(KeyError, match="In the group 'b': The metric 'fragile' failed"):
        bm.evaluate(FRAME, fragile, by="g", **VALUES, **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bm.Evaluator(absolute).save("unused"), "holds no code"),
        (lambda: bm.Evaluator(RATIO).save("unused"), "holds no code"),
        (lambda: bm.evaluate(dd.from_pandas(FRAME, 2), absolute, **VALUES), "cannot run on Dask"),
        (lambda: bm.evaluate(FRAME, ratio, sample_weight="w", **VALUES), "takes no sample_weight"),
        (lambda: bm.evaluate(FRAME, ratio, **SCORES), 'input="score"'),
        (lambda: bm.evaluate(FRAME, lambda y, p: y - p, **VALUES), "must return one number"),
        (lambda: bm.get_scorer(M(ratio)), "better="),
        (lambda: M(lambda a: a, of=["mae", "mse"]), "one metric for each argument"),
        (lambda: M(lambda a: a), "a function of y_true, y_pred"),
        (lambda: M(ratio, scale=2), "scale"),
        (lambda: M(ratio, better="smaller"), "better"),
        (lambda: M("mae", better="higher"), "lower is better"),
    ],
)
def test_what_cannot_work_says_so(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@pytest.mark.parametrize("spread", [False, True])
def test_a_formula_runs_wherever_its_metrics_do(spread):
    source = dd.from_pandas(FRAME, 4) if spread else FRAME
    report = bm.evaluate(source, RATIO, by="g", **VALUES)
    assert report["ratio"] == approx({key: ratio(own.v, own.p) for key, own in FRAME.groupby("g")})
    mixed = M(lambda auc, f1: max(auc - f1, 0), of=["auc", "f1"], name="gap")
    gap = sk.roc_auc_score(FRAME.y, FRAME.s) - sk.f1_score(FRAME.y, FRAME.s >= 0.5)
    assert bm.evaluate(source, mixed, threshold=0.5, **SCORES)["gap"] == approx(gap)
    assert pickle.loads(pickle.dumps(report)).rows() == report.rows()


def test_a_formula_keeps_no_rows():
    evaluator = bm.Evaluator(M(np.hypot, of=["mae", "mse"])).update(np.zeros(10**5), np.ones(10**5))
    assert len(pickle.dumps(evaluator)) < 2000


def test_the_parts_of_a_formula_see_the_same_draws():
    options = {"n_resamples": 60, "method": "bootstrap"}
    formula = bm.confidence_interval(RATIO, FRAME.v, FRAME.p, **options)
    assert vars(formula) == approx(vars(bm.confidence_interval(ratio, FRAME.v, FRAME.p, **options)))
    whole = M(lambda right, wrong: right + wrong, of=["accuracy", "hamming_loss"], threshold=0.5)
    assert bm.compare(whole, FRAME.y, FRAME.s, 1 - FRAME.s, **options).standard_error < 1e-12


def test_a_metric_may_need_several_statistics():
    both = Formula(lambda a, b: a.mean() + b.mean(), Terms("absolute"), Terms("squared"))
    assert both.of([0, 0], [2, 4], None) == 3 + 10


def test_scorers():
    features = FRAME[["p"]]
    line, logistic = (
        LinearRegression().fit(features, FRAME.v),
        LogisticRegression().fit(features, FRAME.y),
    )
    expected = -ratio(FRAME.v, line.predict(features))
    for metric in (RATIO, M(ratio, better="lower")):
        assert bm.get_scorer(metric)(line, features, FRAME.v) == approx(expected)
    scorer = bm.get_scorer(M(absolute, better="lower", input="score"))
    expected = -absolute(FRAME.y, logistic.predict_proba(features)[:, 1], FRAME.w)
    assert scorer(logistic, features, FRAME.y, sample_weight=FRAME.w) == approx(expected)


@pytest.mark.parametrize("metric", [RATIO, M(ratio, better="lower")])
def test_callbacks(metric):
    data, log = lightgbm.Dataset(FRAME[["p"]], FRAME.v.astype("f4")), {}
    options = {"feval": lightgbm_metric(metric), "callbacks": [lightgbm.record_evaluation(log)]}
    model = lightgbm.train({"verbose": -1, "num_threads": 1}, data, 2, [data], **options)
    assert log["training"]["ratio"][-1] == approx(ratio(FRAME.v, model.predict(FRAME[["p"]])))
