"""The steps that both engines share, run on Dask's scheduler for one thread."""

import datetime
import pickle
import subprocess
import sys

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from shared_cases import (
    BROAD,
    GROUP_AUCS,
    QUANTILE_ECE,
    RANKING,
    ROWS,
    TINY,
    assert_same,
    logs,
    request,
)
from sklearn import metrics as reference

import briskmetrics as bm
from briskmetrics._distributed import run
from briskmetrics._distributed.cells import buckets_of
from briskmetrics._distributed.on_dask import Dask

pytestmark = pytest.mark.usefixtures("tiny_limits")


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set({"scheduler": "sync", "dataframe.convert-string": False}):
        yield


def from_parts(parts):
    return dd.from_map(
        lambda i: parts[i], range(len(parts)), meta=parts[0][:0], enforce_metadata=False
    )


def spread(frame, count=10):
    """Uneven partitions, of which the first and one other are empty."""
    cuts = np.sort(np.random.default_rng(1).integers(len(frame), size=count - 3)).tolist()
    ends = [0, 0, *cuts, len(frame), len(frame)]
    return from_parts([frame[ends[i] : ends[i + 1]] for i in range(count)])


def check(frame, asked):
    assert_same(bm.evaluate(spread(frame), **asked), frame, asked)


@pytest.fixture
def traffic(monkeypatch):
    """The bytes that each address of a shuffle receives, and those that reach the driver."""
    seen = {"shuffled": {}, "fetched": []}
    shuffle, reduce = Dask.shuffle, Dask.reduce

    def counting_shuffle(self, mail, addresses, receiver):
        sizes = mail.compute().groupby("address")["payload"].agg(lambda all: sum(map(len, all)))
        seen["shuffled"] = sizes.to_dict()
        return shuffle(self, mail, addresses, receiver)

    def counting_reduce(self, *arguments):
        replies = reduce(self, *arguments)
        seen["fetched"] += map(len, replies)
        return replies

    monkeypatch.setattr(Dask, "shuffle", counting_shuffle)
    monkeypatch.setattr(Dask, "reduce", counting_reduce)
    return seen


MORE = {
    "text labels": request(
        ["roc_auc", bm.metric("ap", pos_label="no"), "ks", "log_loss"],
        pos_label="no",
        y_true="word",
        by="country",
    ),
    "labels and values": request(
        ["mae", "kappa", "f1_macro", "confusion_matrix"],
        y_true="device",
        y_pred="click",
        y_score=None,
        by="user",
    ),
    "classes by name and group": request(
        ["log_loss", "accuracy", "d2_log_loss"],
        y_true="species",
        y_score={"cat": "p2", "ant": "p0", "bee": "p1"},
        by="user",
        sample_weight="weight",
    ),
    "classes found, by group": BROAD["several classes"] | {"by": "user"},
    "groups that are also by": request(["gauc", "auc"], by="user", groups="user"),
}


@pytest.mark.parametrize("asked", (BROAD | MORE).values(), ids=list(BROAD | MORE))
def test_same_report_as_one_machine(frame, asked):
    check(frame, asked)


@pytest.mark.parametrize("name", BROAD)
def test_same_report_with_the_real_limits(frame, name, monkeypatch):
    monkeypatch.undo()
    check(frame, BROAD[name])


def test_agrees_with_scikit_learn(frame):
    asked = request(["auc", "ap"], y_score="spike", sample_weight="weight")
    report, columns = bm.evaluate(spread(frame), **asked), (frame["click"], frame["spike"])
    for name, function in (
        ("auc", reference.roc_auc_score),
        ("ap", reference.average_precision_score),
    ):
        expected = function(*columns, sample_weight=frame["weight"])
        assert report[name] == pytest.approx(expected, rel=1e-12)


SCORES = {
    "constant": lambda rng, a: np.full(len(a), 0.5),
    "boolean": lambda rng, a: a > 0.4,
    "signed zeros": lambda rng, a: rng.choice([-0.0, 0.0, 5e-324, -1.0], len(a)),
    "beyond float64": lambda rng, a: 2**62 + (a * 3000).astype(np.int64),
    "float16": lambda rng, a: a.astype(np.float16),
    "extreme": lambda rng, a: (a - 0.5) * 1e308,
}


@pytest.mark.parametrize("kind", SCORES)
@pytest.mark.parametrize("weight", [{}, {"sample_weight": "weight"}])
def test_ties_never_straddle_a_boundary(frame, kind, weight):
    scores = SCORES[kind](np.random.default_rng(2), frame["a"].to_numpy())
    frame, metrics = frame.assign(a=scores), RANKING
    if scores.min() < 0 or scores.max() > 1:
        metrics = [metric for metric in RANKING if metric is not QUANTILE_ECE]
        with pytest.raises(ValueError, match=r"row \d+, column 'a': .* outside \[0, 1\]"):
            bm.evaluate(spread(frame), **request([QUANTILE_ECE], **weight))
    check(frame, request(metrics, **weight))


@pytest.mark.parametrize("label", [0, 1])
def test_one_class_everywhere(frame, label):
    asked = request([*RANKING, "gauc"], by="country", groups="user")
    check(frame[frame["click"] == label], asked)


def test_ranges_and_groups_without_weight(frame):
    weight = frame["weight"] * (frame["a"] < 0.3) * (frame["country"] != "fr")
    asked = request([*RANKING, *GROUP_AUCS], by="country", groups="user", sample_weight="weight")
    check(frame.assign(weight=weight), asked)


def test_category_codes_and_dtypes_differ_between_partitions(frame):
    rng, parts = np.random.default_rng(3), []
    for number in range(6):
        part = frame[number * 1000 : (number + 1) * 1000].copy()
        for name in ("word", "country", "name"):
            part[name] = pd.Categorical(part[name], rng.permutation(part[name].unique().tolist()))
        part["device"] = part["device"].astype(["int8", "uint64", "float32"][number % 3])
        parts.append(part)
    asked = request(
        ["roc_auc", "gauc", "log_loss"], y_true="word", by=["country", "device"], groups="name"
    )
    assert_same(bm.evaluate(from_parts(parts), **asked), frame, asked)


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_dates_as_groups(frame, zone):
    days = pd.Timestamp("2024-02-28", tz=zone) + pd.to_timedelta(frame["user"] % 40, "D")
    check(frame.assign(day=days), request(["auc", "gauc"], by="day", groups="device"))


def test_item_lists():
    rng = np.random.default_rng(4)
    lists = {name: rng.integers(9, size=(300, 4)).tolist() for name in ("seen", "shown")}
    check(pd.DataFrame(lists), request(["map@3"], y_true="seen", y_pred="shown", y_score=None))


def test_equal_keys_share_a_bucket_whatever_their_type():
    forms = [np.arange(50).astype(dtype) for dtype in ("int8", "uint64", "float32", object)]
    forms.append(np.array([-0.0, *range(1, 50)]))
    buckets = [buckets_of((form,), 7).tolist() for form in forms]
    assert buckets == [buckets[0]] * len(forms)
    assert len(set(buckets[0])) == 7
    noon = datetime.datetime(2024, 1, 1, 12, tzinfo=datetime.UTC)
    elsewhere = noon.astimezone(datetime.timezone(datetime.timedelta(hours=9)))
    assert len(set(buckets_of((np.array([noon, elsewhere]),), 1000))) == 1


@pytest.mark.parametrize(
    "asked", [request(["auc"], y_score="spike"), request(["gauc"], groups="user")], ids=str
)
def test_a_dominant_score_or_group_overloads_no_range(asked, traffic, monkeypatch):
    monkeypatch.setattr(run, "LIMITS", TINY._replace(rows=10_000, sample=5000))
    bm.evaluate(spread(logs(rows=200_000)), **asked)
    assert len(traffic["shuffled"]) >= 8
    # The spike alone would be 960,000 bytes, and the busiest user's rows 530,000.
    assert max(traffic["shuffled"].values()) < 250_000


@pytest.mark.parametrize("name", ["rankings", "weighted, by two columns", "several classes"])
def test_what_reaches_the_driver_does_not_grow_with_the_rows(name, traffic, monkeypatch):
    monkeypatch.setattr(run, "LIMITS", run.Limits())
    # Quantile bins are 40 numbers for each group and model, so they have a budget of their own.
    metrics = BROAD[name]["metrics"]
    asked = [BROAD[name] | {"metrics": [each for each in metrics if each is not QUANTILE_ECE]}]
    if len(asked[0]["metrics"]) < len(metrics):
        unused = {"groups": None, "threshold": None}
        asked.append(BROAD[name] | unused | {"metrics": [QUANTILE_ECE]})
    for each in asked:
        fetched = []
        for rows in (20_000, 200_000):
            traffic["fetched"].clear()
            bm.evaluate(spread(logs(rows=rows), 4), **each)
            fetched.append(sum(traffic["fetched"]))
        assert 0 < fetched[1] < 1.2 * fetched[0] < 40_000


def test_a_report_pickles_with_its_overall_values(frame):
    report = bm.evaluate(spread(frame), **request(["auc"], by="country"))
    assert pickle.loads(pickle.dumps(report)).overall["auc"] == report.overall["auc"]


def test_progress_hears_of_the_end(frame):
    calls = []
    bm.evaluate(spread(frame), **request(["auc"]), progress=lambda *call: calls.append(call))
    assert calls == [(ROWS, 1.0)]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        (request(["median_absolute_error"]), "median_absolute_error cannot run on Dask or Spark"),
        (request(["d2_pinball"]), "d2_pinball cannot run"),
        (request(["auc"], confidence=0.95, method="delong"), 'need method="auto"'),
        (request(["roc_auc_ovr"]), "roc_auc_ovr cannot run"),
        (request(["ap"], y_score={"m": ["p0", "p1", "p2"]}), "ap of more than two classes"),
        (request(["auc"], y_score="lists"), "auc of more than two classes"),
        (request(["auc"], by="city"), "has no column 'city'; its columns are 'click'"),
    ],
)
def test_refused_before_any_work(frame, asked, message):
    def unreadable(_):
        raise AssertionError("a partition was read")

    meta = frame[:0].assign(lists=pd.Series([], dtype=pd.ArrowDtype(pa.list_(pa.float64(), 3))))
    with pytest.raises(ValueError, match=message):
        bm.evaluate(dd.from_map(unreadable, range(2), meta=meta), **asked)


@pytest.mark.parametrize(
    ("change", "asked", "message"),
    [
        ({}, request(["auc"], y_score="holes"), r"^partition \d, row \d+, column 'holes': .*NaN"),
        ({}, request(["ks"], y_true="species"), "3 classes"),
        ({}, request([bm.metric("ap", pos_label=5)]), "pos_label=5 is not a valid label"),
        ({"a": [[0.5, 0.25, 0.25]] * ROWS}, request(["ap"]), "ap of more than two classes"),
        ({"weight": 0.0}, request(["auc"], sample_weight="weight"), "at least one non-zero"),
        ({"a": np.nan}, request(["auc"], drop_nulls=True), "all 6,000 had nulls"),
        ({"species": "ant"}, BROAD["several classes"], "has 1 class"),
        (
            {"weight": [-1.0] + [1.0] * (ROWS - 1)},
            request(["auc"], sample_weight="weight"),
            "negative values in sample_weight",
        ),
    ],
)
def test_bad_rows(frame, change, asked, message):
    with pytest.raises(ValueError, match=message):
        bm.evaluate(spread(frame.assign(**change)), **asked)


def test_no_rows(frame):
    with pytest.raises(ValueError, match="the input is empty"):
        bm.evaluate(from_parts([frame[:0]] * 2), **request(["auc"], by="country"))


@pytest.mark.parametrize(
    "later",
    [
        lambda frame: frame[1:],
        lambda frame: frame[:0],
        lambda frame: frame.assign(click=frame["click"] + 1),
        lambda frame: frame.replace({"country": {"jp": "it"}}),
        lambda frame: frame.replace({"country": {"de": "fr"}}),
    ],
)
def test_a_frame_that_changes_between_readings_is_refused(frame, later):
    versions = iter([frame, later(frame)])
    source = dd.from_map(lambda _: next(versions), [0], meta=frame[:0])
    with pytest.raises(ValueError, match="different rows when it was read again"):
        bm.evaluate(source, **request(["auc"], by="country"))


def test_other_sources_import_no_engine():
    script = """
import sys, briskmetrics as bm
bm.evaluate({"y": [0, 1], "p": [0.2, 0.7]}, ["auc"], y_true="y", y_score="p")
sys.exit(sorted({"dask", "pyspark", "pandas", "pyarrow"} & sys.modules.keys()) or 0)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
