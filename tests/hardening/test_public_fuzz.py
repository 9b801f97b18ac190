"""Every metric, given the mistakes that users make, returns or raises ValueError or TypeError."""

import decimal
import math
import random
import traceback
from pathlib import Path

import numpy as np
import pytest
from kernel_calls import spoiled_array
from metric_table import CASES, data, repeats

import briskmetrics as bm

pytestmark = pytest.mark.filterwarnings("ignore")
ROUNDS = 300
OPTIONS = [
    None, True, 0, -1, 1, 2, 0.5, 1e-320, 1e308, 2**31, 2**63, 10**400, math.nan, math.inf, "",
    "macro", "samples", "warn", b"a", [], [0], [1, 0], [0, 1, 7], [0, "a"], [[0, 1]], [math.nan],
    [2**70], [None], {0: 1}, {0, 1}, np.array([0, 1]), np.float32(0.5), np.int8(2), len,
]  # fmt: skip
CELLS = [None, "a", b"a", "\ud800", 2**70, 10**400, math.nan, 1j, [], [1], {}, decimal.Decimal(1)]


def spoiled_column(column, draw):
    if draw.random() < 0.6:
        return spoiled_array(column, draw)
    rows = column.tolist()
    if draw.random() < 0.6:
        at = draw.choice([0, -1])
        (rows[at] if column.ndim == 2 and draw.random() < 0.7 else rows)[at] = draw.choice(CELLS)
        return rows
    return draw.choice([
        iter(rows), dict(enumerate(rows)), range(len(rows)), "a" * len(rows), None, 1.0, [rows],
        [[]] * len(rows), column.astype("M8[D]"), np.ma.masked_equal(column, 1), column * 1e300,
        column * 1e-300, np.asmatrix(column),
    ])  # fmt: skip


def attempt(case, seed):
    draw, rows = random.Random(seed), [10, 10, 10, 600][seed % 4]
    columns, options = list(data(case.kind, rows)), dict(case.options)
    if case.takes_weights and draw.random() < 0.4:
        weights = repeats(rows)
        options["sample_weight"] = draw.choice([weights, spoiled_column(weights, draw)])
    if draw.random() < 0.15:
        columns = [column[:1] for column in columns]
    for at in draw.sample(range(len(columns)), draw.choice([0, 1, 1, 2])):
        columns[at] = spoiled_column(columns[at], draw)
    names = case.parameters[len(columns) :]
    for name in draw.sample(names, min(len(names), draw.choice([0, 0, 1, 1, 2]))):
        # A width of 2**31 digits is a string that Python is right to build.
        options[name] = draw.choice(OPTIONS if name != "digits" else OPTIONS[:9])
    if options.get("metric_func") is not len:
        case.function(*columns, **options)


def assert_only_refusals(call, inputs):
    unexpected = {}
    for given in inputs:
        try:
            call(given)
        except ValueError, TypeError, NotImplementedError:
            pass
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            unexpected[f"{error!r:.80} at {Path(place.filename).name}:{place.lineno}"] = given
    assert not unexpected, list(unexpected.items())


@pytest.mark.parametrize("case", CASES, ids=str)
def test_plausible_mistakes(case):
    first = CASES.index(case) * 10_000
    assert_only_refusals(lambda seed: attempt(case, seed), range(first, first + ROUNDS))


@pytest.mark.parametrize("column", [[1, 10**400], [0.5, 10**400]])
def test_an_integer_too_large_for_a_float(column):
    with pytest.raises(bm.InputError, match=r"y_pred contains a value too large.* at row 1"):
        bm.mean_squared_error([1, 2], column)


def test_an_option_too_large_for_a_float():
    with pytest.raises(bm.InvalidParameterError, match="'beta'"):
        bm.fbeta_score([0, 1], [0, 1], beta=10**400)


def _evaluated(metric, y_true, y_pred, threshold=None, **more):
    evaluator = bm.Evaluator([metric], threshold=threshold)
    return str(evaluator.update(y_true, y_pred, y_pred, **more).compute())


def _from_columns(metric, y_true, y_pred, sample_weight, by, **options):
    table = {"t": y_true, "p": y_pred, "w": sample_weight, "g": by}
    names = {"y_true": "t", "y_pred": "p", "y_score": "p", "sample_weight": "w", "by": "g"}
    return str(bm.evaluate(table, [metric], **names | options))


def _compared(metric, y_true, y_pred, **options):
    return bm.compare(metric, y_true, y_pred, y_true, **options)


_DRAWS = "method confidence n_resamples seed stratify"
WORKFLOWS = [
    (_evaluated, "by", "threshold groups"),
    (_from_columns, "by", f"threshold groups drop_nulls clusters progress {_DRAWS}"),
    (bm.confidence_interval, "clusters", f"groups {_DRAWS}"),
    (_compared, "clusters", f"groups {_DRAWS}"),
]
METRICS = {"f1": "binary", "mcc": "classes", "auc": "scored", "r2": "values", "map@3": "lists"}


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("workflow", WORKFLOWS, ids=lambda workflow: workflow[0].__name__)
def test_plausible_mistakes_in_evaluation_and_intervals(workflow, metric):
    function, grouping, options = workflow

    def attempt_with(seed):
        draw, (truth, other) = random.Random(f"{options}{metric}{seed}"), data(METRICS[metric], 20)
        given = {"y_true": truth, "y_pred": other, "sample_weight": repeats(20)}
        given[grouping] = np.arange(20) % 4
        for name in draw.sample(list(given), draw.choice([0, 1, 1, 2])):
            given[name] = spoiled_column(given[name], draw)
        given |= {"metric": metric} | ({"n_resamples": 20} if "n_resamples" in options else {})
        for name in draw.sample(["metric", *options.split()], draw.choice([0, 0, 1, 2])):
            given[name] = draw.choice(OPTIONS)
        # So many replicates may be a valid request, for hours of work.
        if str(given.get("n_resamples")) != str(2**31):
            function(**given)

    assert_only_refusals(attempt_with, range(ROUNDS))


@pytest.mark.parametrize("function", [bm.metric, bm.get_scorer, bm.Evaluator])
def test_things_that_are_no_metric(function):
    assert_only_refusals(function, OPTIONS)


@pytest.mark.parametrize("function", [bm.textbook.pk, bm.textbook.apk])
def test_things_that_are_no_query(function):
    calls = [([1], [1], x) for x in OPTIONS] + [(x, y, 2) for x in OPTIONS for y in OPTIONS]
    assert_only_refusals(lambda arguments: function(*arguments), calls)
