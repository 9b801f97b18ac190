import pickle

import numpy as np
import pytest
import sklearn
import sklearn.metrics
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import briskmetrics as bm

RNG = np.random.default_rng(0)
X = RNG.normal(size=(180, 4))
NOISY = X[:, :3] + RNG.normal(size=(180, 3))
WEIGHTS = RNG.random(180) + 0.1
BINARY = (NOISY[:, 0] > 0.3) * 1
TEXT = np.array(["bad", "good"])[BINARY]
FITTED = [
    (model.fit(X, y), y)
    for model, y in [
        (LogisticRegression(), BINARY),
        (LogisticRegression(), BINARY + 1),
        (LogisticRegression(), TEXT),
        (GaussianNB(), BINARY),
        (LogisticRegression(), np.array([*"abc"])[NOISY.argmax(axis=1)]),
        (KNeighborsClassifier(), (NOISY > 0) * 1),
        (PoissonRegressor(), np.exp(NOISY[:, 0] / 2)),
        (KMeans(2, random_state=0), BINARY),
    ]
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", sklearn.metrics.get_scorer_names())
def test_every_scikit_learn_scorer_has_an_equal(name):
    ours, theirs = pickle.loads(pickle.dumps(bm.get_scorer(name))), sklearn.metrics.get_scorer(name)
    assert name in bm.get_scorer_names()
    assert (ours._sign, ours._response_method) == (theirs._sign, theirs._response_method)
    assert ours._score_func.__module__.startswith("briskmetrics")
    compared = 0
    for model, y in FITTED:
        for more in ({}, {"sample_weight": WEIGHTS}):
            try:
                expected = theirs(model, X, y, **more)
            except ValueError, TypeError, AttributeError:
                continue
            assert ours(model, X, y, **more) == pytest.approx(expected, rel=1e-11, nan_ok=True)
            compared += 1
    assert compared


def test_every_listed_name_makes_a_scorer():
    for name in bm.get_scorer_names():
        assert bm.get_scorer(name)._sign == (-1 if name.startswith("neg_") else 1)


def test_our_own_metrics():
    model, y = FITTED[0]
    p = model.predict_proba(X)[:, 1]
    for scorer, expected in [
        (bm.get_scorer("ks"), bm.ks_score(y, p)),
        (bm.get_scorer("qwk"), bm.quadratic_weighted_kappa(y, p > 0.5)),
        (bm.get_scorer("neg_ece", n_bins=4), -bm.expected_calibration_error(y, p, n_bins=4)),
        (bm.get_scorer("neg_hinge_loss"), -bm.hinge_loss(y, model.decision_function(X))),
        (bm.get_scorer(bm.metric("ne")), -bm.normalized_entropy(y, p)),
        (bm.get_scorer("mcc", threshold=0.3), bm.matthews_corrcoef(y, p >= 0.3)),
    ]:
        assert pickle.loads(pickle.dumps(scorer))(model, X, y) == pytest.approx(expected)


@pytest.mark.parametrize("label", ["bad", "good"])
def test_pos_label_picks_the_column_of_scores(label):
    model = FITTED[2][0]
    y, p = label == TEXT, model.predict_proba(X)[:, int(label == "good")]
    for name, options, expected in [
        ("average_precision", {}, sklearn.metrics.average_precision_score(y, p)),
        ("neg_brier_score", {}, -sklearn.metrics.brier_score_loss(y, p)),
        ("gini", {}, 2 * sklearn.metrics.roc_auc_score(y, p) - 1),
        ("f1", {}, sklearn.metrics.f1_score(y, p > 0.5)),
        ("f1", {"threshold": 0.3}, sklearn.metrics.f1_score(y, p >= 0.3)),
    ]:
        scorer = bm.get_scorer(name, pos_label=label, **options)
        assert scorer(model, X, TEXT) == pytest.approx(expected)


@pytest.mark.parametrize("fit_options", [{}, {"sample_weight": WEIGHTS}])
def test_a_parallel_grid_search_gives_equal_scores(fit_options):
    names = ["roc_auc", "neg_log_loss", "f1_macro", "balanced_accuracy"]
    results = []
    for library, jobs in ((bm, 2), (sklearn.metrics, 1)):
        scoring = {name: library.get_scorer(name) for name in names}
        scoring["f1"] = (
            bm.get_scorer("f1", pos_label="bad")
            if library is bm
            else sklearn.metrics.make_scorer(sklearn.metrics.f1_score, pos_label="bad")
        )
        options = {"scoring": scoring, "refit": "roc_auc", "n_jobs": jobs, "error_score": "raise"}
        search = GridSearchCV(LogisticRegression(), {"alpha": [100, 1]}, cv=3, **options)
        search.fit(X, TEXT, **fit_options)
        results.append([search.cv_results_[f"mean_test_{name}"] for name in scoring])
    np.testing.assert_allclose(*results, rtol=1e-10)


def test_groups_and_weights_can_be_routed():
    users, train, test = np.arange(180) % 6, np.arange(90), np.arange(90, 180)
    with sklearn.config_context(enable_metadata_routing=True):
        scorer = bm.get_scorer("gauc").set_score_request(groups="users", sample_weight=True)
        model = LogisticRegression().set_fit_request(sample_weight=False)
        params = {"users": users, "sample_weight": WEIGHTS}
        found = cross_validate(model, X, BINARY, cv=[(train, test)], scoring=scorer, params=params)
    scores = model.fit(X[train], BINARY[train]).decision_function(X[test])
    expected = bm.group_auc_score(BINARY[test], scores, users[test], sample_weight=WEIGHTS[test])
    assert found["test_score"] == pytest.approx([expected])


def test_threshold_tuning_accepts_our_scorers():
    ours, theirs = (
        TunedThresholdClassifierCV(LogisticRegression(), scoring=scoring, cv=2, thresholds=9)
        for scoring in (bm.get_scorer("f1"), "f1")
    )
    assert ours.fit(X, BINARY).best_threshold_ == theirs.fit(X, BINARY).best_threshold_


def test_none_and_callables_pass_through():
    assert bm.get_scorer(None) is None and bm.get_scorer(max) is max


@pytest.mark.parametrize(
    ("scoring", "options", "message"),
    [
        ("log_loss", {}, "Use 'neg_log_loss'"),
        ("neg_roc_auc", {}, "Use 'roc_auc'"),
        ("roc_acu", {}, "Did you mean 'roc_auc'"),
        ("confusion_matrix", {}, "no scorer"),
        ("f1", {"beta": 2}, "'beta'"),
        (max, {"beta": 2}, "to take options"),
        (3, {}, "'scoring'"),
    ],
)
def test_bad_requests(scoring, options, message):
    with pytest.raises(ValueError, match=message):
        bm.get_scorer(scoring, **options)
