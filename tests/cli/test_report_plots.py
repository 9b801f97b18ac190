"""`Report.plot`: which panels a report gets, and that they show its numbers."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import scipy.stats
import sklearn.calibration
from pytest import approx

import briskmetrics as bm

CLICKS = {"source": "examples/predictions.csv", "y_true": "click", "y_score": ["a", "b"]}
CURVES = ["ROC curve", "Precision and recall", "Calibration"]

pytestmark = pytest.mark.filterwarnings("error")


def panels(report):
    figure = report.plot()
    figure.draw_without_rendering()
    return {axes.get_title("left"): axes for axes in figure.axes if axes.get_title("left")}


def dots(axes):
    return [line.get_xdata()[0] for line in axes.lines if line.get_marker() == "o"]


@pytest.mark.parametrize(
    ("metrics", "options", "titles"),
    [
        (["auc", "log_loss"], {}, [*CURVES, "Metrics"]),
        (["log_loss"], {}, ["log_loss"]),
        (["ece"], {"by": "country"}, ["Calibration", "ece by country"]),
        (["gauc"], {"groups": "user"}, [*CURVES[:2], "gauc"]),
        (["rmse", "r2"], {}, ["rmse", "r2"]),
        (["mae"], {"confidence": 0.9, "n_resamples": 20}, ["mae", "mae: differences"]),
        (["confusion_matrix"], {"threshold": 0.5}, ["Confusion matrix: a", "Confusion matrix: b"]),
    ],
)
def test_panels_suit_the_metrics(metrics, options, titles):
    assert list(panels(bm.evaluate(metrics=metrics, **CLICKS, **options))) == titles


def test_an_unpickled_report_draws_its_numbers():
    report = bm.evaluate(metrics=["auc"], by="country", **CLICKS)
    assert list(panels(pickle.loads(pickle.dumps(report)))) == ["auc by country"]


@pytest.mark.parametrize("classes", [(0, 1), (1, 2)])
def test_thinned_curves_enclose_the_reported_areas(classes):
    generator = np.random.default_rng(0)
    y = generator.integers(0, 2, 100_000)
    data = {"y": np.take(classes, y), "p": y + generator.normal(size=len(y)), "w": 1 + y}
    options = {"sample_weight": "w", "pos_label": classes[1]}
    report = bm.evaluate(data, ["auc", "ap"], y_true="y", y_score="p", **options)
    drawn = panels(report)
    for title, name in zip(CURVES, ["auc", "ap"], strict=False):
        x, y = drawn[title].lines[-1].get_data()
        assert len(x) < 10_000
        assert bm.auc(x, y) == approx(report[name], abs=1e-3)


@pytest.mark.parametrize(
    ("metrics", "strategy"),
    [
        (["ece"], "uniform"),
        (["auc", "brier"], "quantile"),
        (["auc", "ece"], "quantile"),
        ([bm.metric("ece", strategy="quantile")], "quantile"),
    ],
)
def test_calibration_pools_the_groups(metrics, strategy):
    y, p = np.loadtxt(CLICKS["source"], delimiter=",", skiprows=1, usecols=(0, 2), unpack=True)
    line = panels(bm.evaluate(metrics=metrics, by="country", **CLICKS))["Calibration"].lines[-1]
    shares, means = sklearn.calibration.calibration_curve(y, p, n_bins=10, strategy=strategy)
    assert line.get_xydata() == approx(np.column_stack([means, shares]))


@pytest.mark.parametrize("weight", [None, "w"])
def test_calibration_of_rare_clicks_is_zoomed_and_has_wilsons_intervals(weight):
    rng = np.random.default_rng(0)
    p = rng.uniform(0.005, 0.015, 20_000)
    y = rng.random(len(p)) < p
    data = {"y": y, "p": p, "w": np.full(len(p), 0.3)}
    report = bm.evaluate(data, y_true="y", y_score="p", sample_weight=weight)
    axes = panels(report)["Calibration"]
    assert max(*axes.get_xlim(), *axes.get_ylim()) < 0.03
    clicks = y[np.argsort(p)].reshape(10, -1).sum(axis=1)
    expected = [scipy.stats.binomtest(k, 2000).proportion_ci(method="wilson") for k in clicks]
    assert np.array(axes.collections[0].get_segments())[:, :, 1] == approx(np.array(expected))


def test_calibration_of_the_top_class():
    scores = np.random.default_rng(0).dirichlet([1, 1, 1], 500)
    y = np.arange(500) % 3
    report = bm.Evaluator(bm.metric("ece", strategy="quantile")).update(y, y_score=scores).compute()
    hits, tops = scores.argmax(axis=1) == y, scores.max(axis=1)
    shares, _ = sklearn.calibration.calibration_curve(hits, tops, n_bins=10, strategy="quantile")
    assert panels(report)["Calibration"].lines[-1].get_ydata() == approx(shares)


def test_groups_show_values_intervals_and_differences():
    report = bm.evaluate(metrics=["auc"], by="country", confidence=0.95, **CLICKS)
    drawn, rows = panels(report), report.overall.rows() + report.rows()
    for title, models in ("auc by country", ("a", "b")), ("auc: differences", ("b - a",)):
        axes, own = drawn[title], [row for row in rows if row["model"] in models]
        names = [label.get_text() for label in axes.get_yticklabels()]
        assert names == ["(all)", "BR", "DE", "JP", "US"]
        assert dots(axes) == [row["value"] for row in own]
        spans = [list(line.get_xdata()) for line in axes.lines]
        assert all([row["low"], row["high"]] in spans for row in own)


def test_many_groups_are_a_distribution():
    report = bm.evaluate(metrics=["auc"], by="user", **CLICKS)
    axes = panels(report)["auc by user"]
    undefined = np.isnan(list(report["auc"]["a"].values())).sum()
    assert axes.patches[0].get_data().values.sum() == 200 - undefined
    assert f"{undefined} without a value" in axes.get_ylabel()


@pytest.mark.parametrize("groups", [None, "few", "many"])
def test_undefined_and_constant_values(groups):
    data = {"y": [1] * 60, "p": [0.3] * 60, "few": [0, 1] * 30, "many": list(range(60))}
    report = bm.evaluate(data, ["auc", "mae"], y_true="y", y_score="p", by=groups)
    assert [title.split()[0] for title in panels(report)] == ["auc", "mae"]


def test_users_text_stays_text():
    names = ["$\\bad$", "_b", "c\x1b"]
    scores = np.tile(np.eye(3), (2, 1))
    data = {"y": names * 2, "_$\\m$": scores, "$\\g$": ["$\\x$"] * 3 + ["_y"] * 3}
    metrics = ["roc_auc_ovr", "confusion_matrix"]
    drawn = panels(bm.evaluate(data, metrics, y_true="y", y_score="_$\\m$", by="$\\g$"))
    shown = ["$\\bad$", "_b", "c\\x1b"]
    legend = drawn["ROC of each class: _$\\m$"].get_legend()
    assert [text.get_text() for text in legend.get_texts()] == shown
    assert [
        text.get_text() for text in drawn["Confusion matrix: _$\\m$"].get_xticklabels()
    ] == shown
    assert drawn["roc_auc_ovr by $\\g$"].get_legend().get_texts()[0].get_text() == "_$\\m$"


@pytest.mark.parametrize("count", [2, 20, 50])
def test_confusion_matrices_have_true_classes_down(count):
    y = np.arange(count)
    report = bm.evaluate({"y": y, "p": 0 * y}, "confusion_matrix", y_true="y", y_pred="p")
    shades = panels(report)["Confusion matrix: p"].images[0].get_array()
    assert (shades == report["confusion_matrix"]).all()


def test_a_figure_shows_in_a_notebook_without_pyplot():
    script = """
import sys, briskmetrics
figure = briskmetrics.Evaluator("auc").update([0, 1], y_score=[0, 1]).compute().plot("a.png")
assert figure._repr_png_()[:4] == open("a.png", "rb").read(4) == b"\\x89PNG"
assert "matplotlib.pyplot" not in sys.modules"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
