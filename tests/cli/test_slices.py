"""`by=quantiles(...)`, and plots of dates, many groups and many models."""

import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sklearn.metrics
from pytest import approx

import briskmetrics as bm

pytestmark = pytest.mark.filterwarnings("error")


def clicks(rows=2003, seed=0):
    random = np.random.default_rng(seed)
    score = random.random(rows)
    click = (random.random(rows) < score).astype(int)
    return pd.DataFrame({"click": click, "score": score, "age": random.integers(18, 90, rows)})


def rates(source, by, **options):
    return bm.evaluate(source, "positive_rate", y_true="click", y_score="score", by=by, **options)


def panels(report):
    figure = report.plot()
    figure.draw_without_rendering()
    return {axes.get_title("left"): axes for axes in figure.axes}


def legend(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


@pytest.mark.parametrize(("column", "count"), [("score", 10), ("age", 7), ("score", 100)])
def test_slices_are_those_of_qcut(column, count, rows):
    table = clicks()
    table.to_csv("a.csv", index=False)
    expected = table.groupby(pd.qcut(table[column], count))["click"].agg(["mean", "size"])
    command = "eval a.csv --true click --score score -m positive_rate"
    for found in (
        rates(table, bm.quantiles(column, count)).rows(),
        rows(f"{command} --by 'quantiles({column}, {count})'"),
    ):
        assert [row["n"] for row in found] == expected["size"].tolist()
        assert [row["value"] for row in found] == approx(expected["mean"].tolist())


def test_slices_beside_other_groups_and_in_a_submission(rows):
    table = clicks(400).assign(id=range(400), half=[0, 1] * 200)
    table[["id", "click", "half"]].to_csv("sol.csv")
    table[["id", "score"]][::-1].to_csv("sub.csv")
    command = "score sol.csv sub.csv --on id --true click --score score -m positive_rate"
    found = rows(f"{command} --by 'quantiles(score),half'")
    expected = table.groupby([pd.qcut(table.score, 10), "half"]).click.mean()
    assert [row["value"] for row in found] == approx(expected.tolist())


def test_ties_stay_together_and_names_tell_the_ends_apart():
    table = {"click": [0, 1] * 5, "score": [0.0] * 7 + [0.5, 0.500001, 0.500002]}
    found = rates(table, bm.quantiles("score", 4)).rows()
    assert [(row["score"], row["n"]) for row in found] == [
        ("1 [0, 0]", 7),
        ("2 [0.5, 0.500002]", 3),
    ]


def test_cuts_are_among_the_rows_that_are_kept():
    table = {"click": [None, None, 0, 1, 0, 1], "score": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]}
    found = rates(table, bm.quantiles("score", 2), drop_nulls=True)["positive_rate"]
    assert list(found) == ["1 [0.3, 0.4]", "2 [0.5, 0.6]"]


def test_what_cannot_be_cut():
    table, halves = clicks(10), bm.quantiles("age", 2)
    for source, by, message in [
        (table.assign(age=[1.0] * 9 + [np.nan]), halves, "row 9, column 'age'"),
        (table.assign(age="old"), halves, "age"),
        (pa.table(table).to_reader(), halves, "must read its column first"),
        (table, ["age", halves], "names a column twice"),
        (table[:0], halves, "no rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            rates(source, by)
    for count in (1, 2.5, True, 10**6):
        with pytest.raises(bm.InvalidParameterError, match="count"):
            bm.quantiles("age", count)
    with pytest.raises(TypeError, match="by"):
        bm.Evaluator("mae").update([1], [1], by=halves)


@pytest.mark.parametrize(
    "spell", [lambda day: day, str, pd.Timestamp, lambda day: pd.Period(day, "D")]
)
def test_dates_are_a_time_series(spell):
    days = [datetime.date(2027, 1, 1) + datetime.timedelta(at) for at in (30, 0, 1, 7)]
    report = rates(clicks(400).assign(day=list(map(spell, days)) * 100), "day")
    times, values = panels(report)["positive_rate by day"].lines[0].get_data()
    assert (times - times[0]).tolist() == [0, 1, 7, 30]
    assert values.tolist() == list(report["positive_rate"].values())


@pytest.mark.parametrize(("name", "sign"), [("mae", -1), ("r2", 1)])
def test_the_worst_of_many_groups_are_named(name, sign):
    report = bm.evaluate(clicks(), name, y_true="click", y_pred="score", by="age")
    worst = sorted(report.rows(), key=lambda row: sign * row["value"])[:10]
    labels = panels(report)[f"{name}: worst groups"].get_yticklabels()
    assert [label.get_text() for label in labels[1:]] == [f"{r['age']} (n={r['n']})" for r in worst]


def test_the_best_threshold_is_marked_on_the_roc_curve():
    table = clicks()
    fpr, tpr, cuts = sklearn.metrics.roc_curve(table.click, table.score)
    for criterion, at in (None, np.hypot(fpr, 1 - tpr).argmin()), ("youden", (tpr - fpr).argmax()):
        metrics = ["auc", *[bm.metric("best_threshold", criterion="youden")] * bool(criterion)]
        axes = panels(bm.evaluate(table, metrics, y_true="click", y_score="score"))["ROC curve"]
        assert axes.collections[0].get_offsets().tolist() == [approx([fpr[at], tpr[at]])]
        assert axes.texts[0].get_text() == f"≥ {cuts[at]:.3g}"


@pytest.mark.parametrize("by", [None, "half"])
def test_of_200_models_the_first_the_best_and_the_worst_are_named(by):
    table, noise = clicks(200), np.random.default_rng(1).random((200, 200))
    models = {f"m{at}": (table.score + noise[at] * at / 50) / 5 for at in range(200)}
    columns = {"click": table.click, "half": [0, 1] * 100} | models
    report = bm.evaluate(columns, "auc", y_true="click", y_score=[*models], by=by)
    ranked = sorted(models, key=report.overall["auc"].get, reverse=True)
    named = {"m0", *ranked[:3], ranked[-1]}
    for axes in panels(report).values():
        *names, others = legend(axes)
        assert {name.partition(":")[0] for name in names} == named
        assert others == f"{200 - len(named)} others"
