"""`patch_sklearn`, on any supported scikit-learn. `.ci/run versions` runs this on the oldest."""

import contextlib
import inspect
import os
import pickle
import subprocess
import sys
import threading
import warnings

import joblib
import matplotlib.figure
import numpy as np
import pandas as pd
import pytest
import sklearn
import sklearn.calibration
import sklearn.dummy
import sklearn.metrics
import sklearn.neighbors
from numpy.testing import assert_allclose
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV, cross_val_score

import briskmetrics as bm

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 3))
VALUES = np.exp((X[:, 0] + RNG.normal(size=200)) / 4)
Y = (VALUES > 1.1) * 1
MODEL = LogisticRegression().fit(X, Y)
VERSION = tuple(map(int, sklearn.__version__.split(".")[:2]))
REDEFINED = {
    (1, 7): {"median_absolute_error", "d2_pinball_score"},
    (1, 8): {"d2_pinball_score"},
}.get(VERSION, set())
# A constant truth, which we recognise and scikit-learn loses to rounding.
TELLTALE = [0.1] * 3, [0.1, 0.1, 0.2]


@pytest.fixture(autouse=True)
def unpatched_afterwards():
    yield
    bm.unpatch_sklearn()


@contextlib.contextmanager
def our_answers():
    """The names of our public functions that return a value meanwhile."""
    names = set()

    def note(frame, event, result):
        is_ours = frame.f_globals.get("__name__", "").startswith("briskmetrics._metrics")
        if event == "return" and is_ours and result is not None:
            names.add(frame.f_code.co_name)

    sys.setprofile(note)
    try:
        yield names
    finally:
        sys.setprofile(None)
        names &= {*bm.__all__}


def before_and_after(work):
    """What `work` gives without the patch and with it, and which of our functions it used."""
    with our_answers() as used:
        expected = work()
    assert not used
    bm.patch_sklearn()
    with our_answers() as used:
        found = work()
    bm.unpatch_sklearn()
    return expected, found, used


def is_patched():
    return r2_score(*TELLTALE) == 0


def test_names_imported_at_any_time_follow_the_patch():
    assert not is_patched()
    bm.patch_sklearn()
    from sklearn.metrics import r2_score as imported_meanwhile

    assert (
        is_patched() and sklearn.metrics.r2_score(*TELLTALE) == imported_meanwhile(*TELLTALE) == 0
    )
    bm.unpatch_sklearn()
    assert not is_patched() and imported_meanwhile(*TELLTALE) < -1e9


def snapshot():
    modules = sklearn.metrics, sklearn.metrics.cluster, sklearn.calibration, joblib.Parallel
    return {
        (module, name): (value, value.__code__, value.__kwdefaults__, dict(vars(value)))
        for module in modules
        for name, value in vars(module).items()
        if inspect.isfunction(value)
    }


def test_every_score_is_patched_once_and_restored_in_full():
    before, signature = snapshot(), inspect.signature(accuracy_score)
    bm.unpatch_sklearn()
    bm.patch_sklearn()
    once = snapshot()
    bm.patch_sklearn()
    assert snapshot() == once and inspect.signature(accuracy_score) == signature
    changed = {name for module, name in before if before[module, name] != once[module, name]}
    ours = {*sklearn.metrics.__all__} & {*bm.__all__} - {"get_scorer", "get_scorer_names"}
    assert changed == ours - REDEFINED | {"contingency_matrix", "calibration_curve", "__call__"}
    bm.unpatch_sklearn()
    assert snapshot() == before


@pytest.mark.parametrize("name", sklearn.metrics.get_scorer_names())
def test_scoring_strings(name):
    model, y = MODEL, Y
    if name.endswith("_samples"):
        y = (X > 0) * 1
        model = sklearn.neighbors.KNeighborsClassifier(9).fit(X, y)
    elif "_regression" in sklearn.metrics.get_scorer(name)._score_func.__module__:
        model, y = Ridge().fit(X, VALUES), VALUES
    with warnings.catch_warnings(action="ignore"):
        expected, found, used = before_and_after(
            lambda: sklearn.metrics.get_scorer(name)(model, X, y)
        )
    assert used or name.removeprefix("neg_") in REDEFINED
    assert found == pytest.approx(expected, rel=1e-11)


def test_quantiles_stay_those_of_the_installed_version():
    truth, prediction = [0, 1, 5, 9], [1, 3, 1, 1]
    expected, found, _ = before_and_after(
        lambda: (
            sklearn.metrics.median_absolute_error(truth, prediction, sample_weight=[1] * 4),
            sklearn.metrics.d2_pinball_score(truth, prediction, alpha=0.8),
            sklearn.metrics.d2_absolute_error_score(truth, prediction, sample_weight=[1] * 4),
        )
    )
    assert found == pytest.approx(expected)


def test_score_methods():
    for model, y, name in (
        (MODEL, Y, "accuracy_score"),
        (Ridge().fit(X, VALUES), VALUES, "r2_score"),
    ):
        expected, found, used = before_and_after(lambda: model.score(X, y, sample_weight=VALUES))  # noqa: B023
        assert used == {name} and found == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("display", "fields", "functions"),
    [
        (sklearn.metrics.RocCurveDisplay, "fpr tpr roc_auc", "roc_curve auc"),
        (sklearn.metrics.DetCurveDisplay, "fpr fnr", "det_curve"),
        (sklearn.metrics.ConfusionMatrixDisplay, "confusion_matrix", "confusion_matrix"),
        (sklearn.calibration.CalibrationDisplay, "prob_true prob_pred", "calibration_curve"),
        (
            sklearn.metrics.PrecisionRecallDisplay,
            "precision recall average_precision",
            "precision_recall_curve average_precision_score",
        ),
    ],
)
def test_displays(display, fields, functions):
    options = {"n_bins": 4, "strategy": "quantile"} if functions == "calibration_curve" else {}
    axes = matplotlib.figure.Figure().subplots()
    expected, found, used = before_and_after(
        lambda: display.from_estimator(MODEL, X, Y, ax=axes, **options)
    )
    assert used >= {*functions.split()}
    for field in fields.split():
        assert_allclose(getattr(found, field), getattr(expected, field), rtol=1e-12)


def test_threshold_tuning():
    expected, found, used = before_and_after(
        lambda: TunedThresholdClassifierCV(LogisticRegression(), cv=2, thresholds=9).fit(X, Y)
    )
    assert used == {"balanced_accuracy_score"} and found.best_threshold_ == expected.best_threshold_
    assert found.best_score_ == pytest.approx(expected.best_score_)


def test_clusterings():
    labels = KMeans(3, random_state=0).fit_predict(X)
    for options in {}, {"metric": "chebyshev"}, {"n_jobs": 1}:
        expected, found, used = before_and_after(
            lambda: sklearn.metrics.silhouette_score(X, labels, **options)  # noqa: B023
        )
        assert used == {"silhouette_score"} and found == pytest.approx(expected)


def r2_in_workers(**options):
    """Each task's process, and whether it ran our code. Workers import only scikit-learn."""
    tasks = (
        joblib.delayed(each)(*given) for each, given in [(os.getpid, ()), (r2_score, TELLTALE)] * 4
    )
    results = joblib.Parallel(2, **options)(tasks)
    return set(results[::2]), {value == 0 for value in results[1::2]}


@pytest.mark.parametrize("backend", ["loky", "multiprocessing", "threading"])
def test_workers_follow_the_patch_though_they_are_reused(backend):
    for expected, change in (False, None), (True, bm.patch_sklearn), (False, bm.unpatch_sklearn):
        if change:
            change()
        processes, patched = r2_in_workers(backend=backend)
        assert patched == {expected} and (os.getpid() in processes) == (backend == "threading")


def test_tasks_keep_their_length_and_are_taken_one_by_one():
    events = []

    class ProgressBar:
        def __len__(self):
            return 2

        def __iter__(self):
            for task in range(2):
                events.append("taken")
                yield joblib.delayed(events.append)(task)

    bm.patch_sklearn()
    (parallel := joblib.Parallel(1))(ProgressBar())
    assert events == ["taken", 0, "taken", 1] and parallel.n_tasks == 2


def test_model_selection_in_workers():
    """Each fold's truth is constant, so its score says whose code ran."""
    rows, y = X[:6], np.full(6, 0.1)
    model = sklearn.dummy.DummyRegressor(strategy="constant", constant=0.2)
    assert cross_val_score(model, rows, y, cv=2, n_jobs=2).max() < -1e9
    bm.patch_sklearn()
    assert cross_val_score(model, rows, y, cv=2, n_jobs=2).tolist() == [0, 0]
    search = GridSearchCV(model, {"constant": [0.2, 0.3]}, scoring="r2", cv=2, n_jobs=2).fit(
        rows, y
    )
    assert search.cv_results_["mean_test_score"].tolist() == [0, 0]
    assert b"briskmetrics" not in pickle.dumps(search)


def test_what_we_refuse_goes_to_the_original():
    calls = [
        lambda: sklearn.metrics.mean_absolute_error(np.ma.array([1, 9], mask=[0, 1]), [1, 2]),
        lambda: sklearn.metrics.hamming_loss([[1, 2], [2, 1]], [[1, 2], [1, 1]]),
        lambda: sklearn.metrics.confusion_matrix([0, 1], [0, 1], labels=[1, 1, 0]),
        lambda: sklearn.metrics.brier_score_loss([0, 1], [0.5, 1], pos_label=2),
        lambda: sklearn.metrics.mutual_info_score(None, None, contingency=[[1.5, 0], [0, 2]]),
    ]
    for call in calls:
        expected, found, used = before_and_after(call)
        assert not used and np.array_equal(found, expected)


def test_errors_are_scikit_learns_own():
    def errors():
        for call in (
            lambda: accuracy_score([0, 1], [0]),
            lambda: accuracy_score([0], [0], normalize="yes"),
            lambda: sklearn.calibration.calibration_curve([0, 1], [0, 1], no_such_option=1),
        ):
            with pytest.raises((ValueError, TypeError)) as caught:
                call()
            yield type(caught.value), str(caught.value), type(caught.value.__context__)

    expected, found, _ = before_and_after(lambda: list(errors()))
    assert found == expected


def test_defaults_and_deprecations_are_those_of_the_installed_version():
    def warned():
        with warnings.catch_warnings(record=True, action="always") as caught:
            sklearn.metrics.precision_recall_fscore_support([0, 1], [0, 1])
            sklearn.metrics.log_loss([0, 1], y_pred=[0.2, 0.7])
            sklearn.metrics.precision_score([1], [0])
            sklearn.calibration.calibration_curve([0, 1], [0.2, 0.7])
        theirs = FutureWarning, sklearn.exceptions.UndefinedMetricWarning
        return [[issubclass(each.category, kind) for kind in theirs] for each in caught]

    expected, found, used = before_and_after(warned)
    assert found == expected and "precision_recall_fscore_support" in used


class Tensor:
    """Stands for an array of another library, which NumPy can read."""

    device = None

    def __init__(self, values, device):
        self.values, self.device, self.shape = np.array(values), device, (len(values),)

    def __len__(self):
        return len(self.values)

    def __array__(self, dtype=None, copy=None):
        return np.asarray(self.values, dtype)


@pytest.mark.parametrize(
    ("device", "is_ours"), [("cpu", True), ("cuda:0", False), ("mps:0", False)]
)
def test_arrays_on_a_device_go_to_the_original(device, is_ours):
    truth, prediction = TELLTALE
    bm.patch_sklearn()
    assert (r2_score(truth, Tensor(prediction, device)) == 0) == is_ours
    assert (r2_score(y_true=Tensor(truth, device), y_pred=prediction) == 0) == is_ours
    assert r2_score(pd.DataFrame({"device": truth}), prediction) == 0


def test_array_api_dispatch_goes_to_the_original():
    program = f"""
import numpy as np, sklearn.metrics, briskmetrics as bm
bm.patch_sklearn()
for dispatch in True, False:
    with sklearn.config_context(array_api_dispatch=dispatch):
        print(sklearn.metrics.r2_score(*np.array({TELLTALE})) == 0)
"""
    environment = os.environ | {"SCIPY_ARRAY_API": "1"}
    printed = subprocess.check_output([sys.executable, "-c", program], text=True, env=environment)
    assert printed.split() == ["False", "True"]


def test_patching_while_other_threads_score():
    results, done = set(), threading.Event()

    def score():
        while not done.is_set():
            try:
                results.add(accuracy_score([0, 1], [1, 1]))
            except Exception as error:
                results.add(repr(error))

    (thread := threading.Thread(target=score)).start()
    while not results:
        done.wait(0.001)
    for _ in range(2000):
        bm.patch_sklearn()
        bm.unpatch_sklearn()
    done.set()
    thread.join()
    assert results == {0.5}


def test_without_scikit_learn():
    program = "import sys; sys.modules['sklearn'] = None; import briskmetrics as bm\n"
    program += "bm.unpatch_sklearn(); bm.patch_sklearn()"
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "briskmetrics.patch_sklearn needs scikit-learn" in run.stderr
