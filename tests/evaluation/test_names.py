import functools
import pickle

import pytest
import sklearn.metrics

import briskmetrics as bm


def test_scikit_learns_scorer_names_work_without_neg():
    for name in sklearn.metrics.get_scorer_names():
        theirs = sklearn.metrics.get_scorer(name)
        if ".cluster." not in theirs._score_func.__module__:
            ours = bm.metric(name.removeprefix("neg_"))
            assert ours.function.__name__ == theirs._score_func.__name__
            assert ours.better == ("higher" if theirs._sign > 0 else "lower")
            assert all(ours.option(k) == v for k, v in theirs._kwargs.items() if k != "pos_label")


@pytest.mark.parametrize(
    ("what", "function", "options"),
    [
        ("AUC", bm.roc_auc_score, {}),
        ("rmse", bm.root_mean_squared_error, {}),
        ("qwk", bm.quadratic_weighted_kappa, {}),
        ("map@12", bm.mean_average_precision_at_k, {"k": 12}),
        (bm.log_loss, bm.log_loss, {}),
        (functools.partial(bm.fbeta_score, beta=2), bm.fbeta_score, {"beta": 2}),
    ],
)
def test_short_forms_and_functions(what, function, options):
    made = bm.metric(what)
    assert (made.function, made.options) == (function, options)
    assert {pickle.loads(pickle.dumps(made)), bm.metric(made)} == {made}


@pytest.mark.parametrize(
    ("what", "options", "message"),
    [
        ("roc_acu", {}, "Did you mean 'roc_auc'"),
        ("neg_log_loss", {}, "Did you mean 'log_loss'"),
        ("hit_rate", {}, "Did you mean 'hit_rate@10'"),
        ("map@0", {}, "'k'"),
        ("fbeta", {}, "'beta'.*given"),
        ("f1", {"beta": 2}, "options of f1"),
        ("f1", {"average": "mean"}, "'average'"),
        ("f1", {"threshold": float("nan")}, "'threshold'"),
        ("auc", {"threshold": 0.5}, "threshold means nothing"),
        ("accuracy", {"classes": ["b", "a"]}, "sorted order"),
        (bm.roc_curve, {}, "scalar metric"),
    ],
)
def test_a_bad_request_is_refused_before_any_rows(what, options, message):
    with pytest.raises(ValueError, match=message):
        bm.metric(what, **options)


@pytest.mark.parametrize("metrics", [[], ["mae", bm.metric("mse", name="mae")]])
def test_an_evaluator_needs_metrics_with_different_names(metrics):
    with pytest.raises(ValueError, match="different names"):
        bm.Evaluator(metrics)
