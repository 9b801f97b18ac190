"""Keys, ids and labels are exact in every type and mode, and a null is a group of its own."""

import json
import pickle
import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID
from zoneinfo import ZoneInfo

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import briskmetrics as bm
from briskmetrics._distributed.cells import buckets_of
from briskmetrics._inputs.keys import grouped, restored_keys

NEW_YORK = ZoneInfo("America/New_York")
ONE_TWICE = [datetime(2021, 11, 7, 1, tzinfo=NEW_YORK, fold=fold) for fold in (0, 1)]
NANO = 1_700_000_000_000_000_000
NANOS = [pd.Timestamp(NANO), pd.Timestamp(NANO + 1)]
TOKYO = [stamp.tz_localize("UTC").tz_convert("Asia/Tokyo") for stamp in NANOS]
SPANS = [pd.Timedelta(1000), pd.Timedelta(1001)]
BIG = [Decimal(10**18), Decimal(10**18 + 1)]
HUGE = [10**30, 10**30 + 1]
FINE = [Decimal("0.100000000000000000001"), Decimal("0.100000000000000000002")]
UUIDS = [UUID(int=1), UUID(int=2)]
TIMES = [time(1), time(1, 0, 0, 1)]
MONTHS = [pd.Period("2024-01"), pd.Period("2024-02")]
BINS = [pd.Interval(0, 5), pd.Interval(5, 10)]
DAYS = [date(2024, 1, 1), date(2024, 1, 2)]


def arrow(kind, convert=lambda value: value):
    return lambda values: pa.array([v if v is None else convert(v) for v in values], kind)


def pandas(dtype):
    return lambda values: pd.Series(values, dtype=dtype)


def polars(dtype):
    return lambda values: pl.Series(values, dtype=dtype)


def polars_nanos(dtype):
    return lambda values: pl.Series([v and v.value for v in values], dtype=pl.Int64).cast(dtype)


def seconds(moment):
    return int(moment.timestamp())


def in_new_york(values):
    return arrow(pa.timestamp("s", "America/New_York"), seconds)(values)


def hugeints(lossless):
    def make(values):
        connection = duckdb.connect(config={"arrow_lossless_conversion": lossless})
        texts = [value and str(value) for value in values]
        query = connection.sql("select unnest(?::varchar[])::hugeint as k", params=[texts])
        return pa.table(query)["k"]

    return make


# Two keys in order, and what makes a column of such keys and None.
CASES = {
    "text": (["a", "b"], list),
    "bytes": ([b"a", b"a\0"], list),
    "bools": ([False, True], list),
    "huge ints": (HUGE, list),
    "ints of both signs": ([-1, 2**64 - 1], list),
    "an int and a float": ([0.5, 2**60 + 1], list),
    "decimals": (FINE, list),
    "uuids": (UUIDS, list),
    "repeated hour": (ONE_TWICE, list),
    "timestamps": (TOKYO, list),
    "numpy nanoseconds": (NANOS, lambda values: pandas("M8[ns]")(values).to_numpy()),
    "numpy floats": ([0.5, 1.5], lambda values: np.array(values, float)),
    "pandas ints": ([2**60, 2**60 + 1], pandas("Int64")),
    "pandas text": (["a", "b"], pandas("string")),
    "pandas categories": (["a", "b"], pandas("category")),
    "pandas repeated hour": (ONE_TWICE, lambda values: in_new_york(values).to_pandas()),
    "pandas tokyo": (TOKYO, pandas("datetime64[ns, Asia/Tokyo]")),
    "pandas durations": (SPANS, pandas("m8[ns]")),
    "pandas periods": (MONTHS, pandas("period[M]")),
    "pandas cut": (
        BINS,
        lambda v: pd.Series(pd.cut([b.right if b else np.nan for b in v], [0, 5, 10, 15])),
    ),
    "arrow uint64": ([2**63, 2**63 + 1], arrow(pa.uint64())),
    "arrow decimal ids": (BIG, arrow(pa.decimal128(38))),
    "arrow wide ids": ([10**60, 10**60 + 1], arrow(pa.decimal256(76))),
    "arrow scaled ids": (BIG, arrow(pa.decimal128(38, 9))),
    "arrow decimals": (FINE, arrow(pa.decimal128(38, 21))),
    "arrow repeated hour": (ONE_TWICE, in_new_york),
    "arrow offset": (TOKYO, arrow(pa.timestamp("ns", "+09:00"))),
    "arrow nanoseconds": (NANOS, arrow(pa.timestamp("ns"))),
    "arrow dates": (DAYS, arrow(pa.date64())),
    "arrow times": (TIMES, arrow(pa.time64("ns"))),
    "arrow seconds of the day": ([time(1), time(2)], arrow(pa.time32("s"))),
    "arrow durations": (SPANS, arrow(pa.duration("ns"))),
    "arrow intervals": (
        [timedelta(1), timedelta(2)],
        arrow(pa.month_day_nano_interval(), lambda span: (0, span.days, 0)),
    ),
    "arrow uuids": (UUIDS, arrow(pa.uuid(), lambda value: value.bytes)),
    "arrow bytes": ([b"a", b"b"], arrow(pa.binary_view())),
    "arrow periods": (MONTHS, lambda values: pa.array(pandas("period[M]")(values))),
    "duckdb hugeint": (HUGE, hugeints(False)),
    "duckdb lossless hugeint": ([-(2**100), 2**100], hugeints(True)),
    "polars decimal ids": (HUGE, lambda v: pl.Series(arrow(pa.decimal128(38))(v))),
    "polars decimals": (FINE, polars(pl.Decimal(38, 21))),
    "polars repeated hour": (ONE_TWICE, lambda values: pl.Series(in_new_york(values))),
    "polars tokyo": (TOKYO, polars_nanos(pl.Datetime("ns", "Asia/Tokyo"))),
    "polars durations": (SPANS, polars_nanos(pl.Duration("ns"))),
    "polars dates": (DAYS, polars(pl.Date)),
    "polars times": (TIMES, polars(pl.Time)),
    "polars bytes": ([b"a", b"b"], polars(pl.Binary)),
    "polars objects": (UUIDS, polars(pl.Object)),
    "polars categories": (["a", "b"], polars(pl.Categorical)),
}
PAIRS, LISTS = [(2**60, "a"), (2**60, None)], [(), (2**60 + 1, None)]


def records(values):
    return [value and {"id": value[0], "shop": value[1]} for value in values]


def lists(values):
    return [value if value is None else list(value) for value in values]


def bignums(values):
    texts = [value and str(value) for value in values]
    query = duckdb.sql("select unnest(?::varchar[])::bignum as k", params=[texts])
    return pa.table(query)["k"]


PAIR = pa.struct({"id": pa.int64(), "shop": pa.string()})
# These are keys, but no labels.
COMPOUND_CASES = {
    "tuples": (PAIRS, list),
    "dicts": (PAIRS, records),
    "pandas lists": (LISTS, lambda values: pandas(object)(lists(values))),
    "arrow structs": (PAIRS, lambda values: pa.array(records(values), PAIR)),
    "arrow lists": (LISTS, arrow(pa.large_list(pa.int64()))),
    "arrow lists of one": ([("a",), ("b",)], arrow(pa.list_(pa.string(), 1))),
    "arrow lists of structs": ([(pair,) for pair in PAIRS], arrow(pa.list_(PAIR))),
    "arrow maps": ([(("a", 1),), (("b", 1),)], arrow(pa.map_(pa.string(), pa.int8()), list)),
    "arrow times in structs": (
        [(stamp,) for stamp in TOKYO],
        arrow(pa.struct({"at": pa.timestamp("ns", "Asia/Tokyo")})),
    ),
    "polars structs": (PAIRS, lambda values: pl.Series(pa.array(records(values), PAIR))),
    "polars lists": (LISTS, lambda values: polars(pl.List(pl.Int64))(lists(values))),
}
CASES["duckdb bignum"] = ([-(2**100), 2**100], bignums)
if hasattr(pl, "Int128"):
    CASES["polars int128"] = (HUGE, polars(pl.Int128))
every_label_type = pytest.mark.parametrize(("keys", "make"), CASES.values(), ids=CASES)
KEY_CASES = CASES | COMPOUND_CASES
every_type = pytest.mark.parametrize(("keys", "make"), KEY_CASES.values(), ids=KEY_CASES)
# Each of two groups is ranked perfectly. Taken for one, they have an AUC of 0.75.
TRUTH, SCORES = [0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4]


def saved_and_loaded(evaluator, path):
    evaluator.save(path / "state")
    return pickle.loads(pickle.dumps(bm.Evaluator.load(path / "state")))


@every_type
@pytest.mark.parametrize("copies", [1, 200])
def test_ids_stay_apart(keys, make, copies, tmp_path):
    a, b = keys
    truth, scores, ids = TRUTH * copies, SCORES * copies, make([a, a, b, b] * copies)
    assert bm.group_auc_score(truth, scores, groups=ids) == 1
    table = {"y": truth, "s": scores, "g": ids}
    assert bm.evaluate(table, "group_auc", y_true="y", y_score="s", groups="g")["group_auc"] == 1
    evaluator = bm.Evaluator("group_auc")
    for truth, score, key in zip(TRUTH, SCORES, [a, a, b, b], strict=True):
        evaluator.update([truth], y_score=[score], groups=make([key]))
        evaluator = saved_and_loaded(evaluator, tmp_path)
    assert evaluator.compute()["group_auc"] == 1


@every_type
def test_clusters_stay_apart(keys, make):
    def interval(clusters):
        return bm.confidence_interval("mae", TRUTH, SCORES, clusters=clusters, n_resamples=100)

    a, b = keys
    assert interval(make([a, a, b, b])) == interval([0, 0, 1, 1])


@every_type
@pytest.mark.parametrize("copies", [1, 200])
def test_groups_come_back_in_order_with_none_last(keys, make, copies):
    a, b = keys
    table = {"y": [0] * 4 * copies, "p": [3, 2, 1, 2] * copies, "k": make([None, b, a, b] * copies)}
    report = bm.evaluate(table, "mae", y_true="y", y_pred="p", by="k", drop_nulls=True)
    assert list(report["mae"].items()) == [(a, 1), (b, 2), (None, 3)]
    assert [report["mae"][key] for key in (a, b, None)] == [1, 2, 3]
    assert (report.dropped, report.overall["mae"]) == (0, 2)
    assert pickle.loads(pickle.dumps(report))["mae"] == report["mae"]


@every_type
def test_groups_merge_and_survive_saving(keys, make, tmp_path):
    a, b = keys
    evaluator = bm.Evaluator("mae")
    for key, error in [(None, 2), (b, 1), (a, 0), (None, 4), (b, 3), (a, 2)]:
        evaluator.merge(bm.Evaluator("mae").update([0], [error], by={"k": make([key])}))
        evaluator = saved_and_loaded(evaluator, tmp_path)
    found = evaluator.compute()["mae"]
    assert list(found.items()) == [(a, 1), (b, 2), (None, 3)]
    assert getattr(next(iter(found)), "utcoffset", int)() == getattr(a, "utcoffset", int)()


@every_type
def test_frames_give_the_same_keys_again(keys, make):
    def report_by(column):
        return bm.Evaluator("mae").update([0] * 3, [1, 2, 3], by={"k": column}).compute()

    report = report_by(make([*keys, None]))
    assert report_by(report.to_pandas()["k"])["mae"] == report["mae"]
    as_text = isinstance(keys[0], UUID | pd.Period | pd.Interval | tuple) or keys[0] == 10**60
    expected = [*[*(map(str, report["mae"]) if as_text else keys)][:2], None]
    in_arrow = expected if isinstance(keys[0], tuple) else [*keys, None]
    assert list(report_by(report.to_arrow()["k"])["mae"]) == in_arrow
    assert list(report_by(report.to_polars()["k"])["mae"]) == expected


def test_frames_keep_types_and_zones():
    by = {"n": [7, None], "t": polars_nanos(pl.Datetime("ns", "Asia/Tokyo"))([TOKYO[1], None])}
    report = bm.Evaluator("mae").update([0, 0], [1, 2], by=by).compute()
    assert list(map(str, report.to_pandas().dtypes))[:2] == ["Int64", "datetime64[ns, Asia/Tokyo]"]
    assert report.to_polars().dtypes[:2] == [pl.Int64, pl.Datetime("ns", "Asia/Tokyo")]
    assert report.to_arrow().schema.types[:2] == [pa.int64(), pa.timestamp("ns", "Asia/Tokyo")]


@every_label_type
def test_labels_stay_apart(keys, make):
    a, b = keys
    if a in (0.5, FINE[0]):
        with pytest.raises(ValueError, match="continuous"):
            bm.accuracy_score(make([a, b]), make([a, a]))
        return
    truth, predicted = make([a, a, b, b]), make([a, b, b, b])
    assert bm.confusion_matrix(truth, predicted).tolist() == [[1, 1], [0, 2]]
    assert bm.recall_score(truth, predicted, labels=[a], average="macro") == 0.5
    evaluator = pickle.loads(pickle.dumps(bm.Evaluator("accuracy").update(truth, predicted)))
    assert evaluator.update(make([b]), make([a])).compute()["accuracy"] == 0.6


@pytest.mark.parametrize(
    "batches",
    [
        [np.array([2**60] * 2), np.array([2**60 + 1] * 2, np.uint64)],
        [np.array([2**63 - 1] * 2), np.array([2**63] * 2, np.uint64)],
        [np.array([-1] * 2), np.array([2**64 - 1] * 2, np.uint64)],
        [np.array([2.0**60] * 2), np.array([2**60 + 1] * 2)],
    ],
)
def test_batches_of_different_number_types_are_not_rounded(batches, tmp_path):
    areas, errors = bm.Evaluator("group_auc"), bm.Evaluator("mae")
    for scores, ids in zip([SCORES[:2], SCORES[2:]], batches, strict=True):
        areas.update([0, 1], y_score=scores, groups=ids)
        errors.update([0, 1], scores, by=ids)
    assert areas.compute()["group_auc"] == 1
    assert saved_and_loaded(areas, tmp_path).compute()["group_auc"] == 1
    assert list(errors.compute()["mae"]) == [ids[0].item() for ids in batches]


def test_an_instant_is_one_key_in_any_zone():
    areas, errors = bm.Evaluator("group_auc"), bm.Evaluator("mae")
    for label, key in enumerate([ONE_TWICE[1], ONE_TWICE[1].astimezone(UTC)]):
        areas.update([label], y_score=[label], groups=[key])
        errors.update([0], [label], by=[key])
    assert areas.compute()["group_auc"] == 1
    assert errors.compute()["mae"] == {ONE_TWICE[1]: 0.5}


@pytest.mark.parametrize("null", [None, np.nan, pd.NA, pd.NaT])
def test_every_null_is_the_key_none(null):
    by = {"a": ["x", null, null, "x"], "b": [null, 1, null, 1]}
    found = bm.Evaluator("mae").update([0] * 4, [1, 2, 3, 4], by=by).compute()["mae"]
    assert list(found.items()) == [
        (("x", 1), 4),
        (("x", None), 1),
        ((None, 1), 2),
        ((None, None), 3),
    ]


def test_the_null_group_gets_an_interval():
    table = {"y": [0] * 40, "p": [1, 2, 3, 4] * 10, "k": [7, 7, None, None] * 10}
    report = bm.evaluate(table, "mae", y_true="y", y_pred="p", by="k", confidence=0.9)
    seven, null = report.rows()
    assert 1 < seven["low"] < seven["high"] < 2 and 3 < null["low"] < null["high"] < 4


def test_keys_of_different_kinds_are_refused():
    evaluator = bm.Evaluator("mae").update([0], [0], by=[None]).update([0], [0], by=[DAYS[0]])
    with pytest.raises(ValueError, match=r"Mix of .*time zone and date\)"):
        evaluator.update([0], [0], by=[ONE_TWICE[0]])
    with pytest.raises(ValueError, match="a datetime after a datetime with a time zone at row 2"):
        evaluator.update([0] * 3, [0] * 3, by=[None, ONE_TWICE[0], datetime(2020, 1, 1)])
    with pytest.raises(ValueError, match=r"outside the years 1 to 9999.* row 1"):
        evaluator.update([0, 0], [0, 0], by=pa.array([0, 2**31 - 1], pa.date32()))
    with pytest.raises(ValueError, match="string and number"):
        bm.Evaluator("mae").update([0, 0], [0, 0], by=pd.Categorical(["a", 1])).compute().rows()
    with pytest.raises(ValueError, match="groups contains a missing value"):
        bm.group_auc_score(TRUTH, SCORES, groups=[UUIDS[0], None] * 2)


@pytest.mark.parametrize(
    "saved",
    [
        [[1, 1]],
        [[1, "a"]],
        [[[{}]]],
        [[[1], [1]]],
        [[float("nan")]],
        [np.zeros((1, 1))],
        [[]],
        [],
        [7],
    ],
)
def test_damaged_keys_are_refused(saved):
    with pytest.raises(ValueError):
        restored_keys(["k"], saved)


@pytest.mark.parametrize("number", [0, 7, -1, -(2**63), 2**62, 2**61 - 1, 2**63])
def test_equal_numbers_share_a_bucket(number):
    forms = [np.array([number]), np.array([number], object), np.array([Decimal(number)])]
    forms += [np.array([float(number)])] * (float(number) == number)
    assert len({buckets_of((form,), 1 << 20)[0] for form in forms}) == 1


def in_new_process(program, *arguments):
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_buckets_are_the_same_in_another_process(tmp_path):
    keys = [grouped({"k": make([*pair, None])})[1] for pair, make in CASES.values()]
    (tmp_path / "keys").write_bytes(pickle.dumps(keys))
    program = """if True:
        import pickle, sys
        from briskmetrics._distributed.cells import buckets_of
        print([buckets_of(k, 1 << 20).tolist() for k in pickle.load(open(sys.argv[1], "rb"))])"""
    buckets = json.loads(in_new_process(program, tmp_path / "keys"))
    assert buckets == [buckets_of(key, 1 << 20).tolist() for key in keys]
    assert all(len(set(three)) == 3 for three in buckets)


def test_nanoseconds_need_no_pandas():
    program = """if True:
        import pickle, sys
        sys.modules["pandas"] = None
        import numpy as np, briskmetrics as bm
        for dtype in "M8[ns]", "m8[ns]":
            keys = np.array([1001, 1000, 1002, 1001]).astype(dtype)
            evaluator = bm.Evaluator("mae").update([0] * 4, [1, 1, 3, 3], by=keys)
            other = bm.Evaluator("mae").update([0] * 4, [1, 1, 3, 3], by=keys)
            found = evaluator.merge(pickle.loads(pickle.dumps(other))).compute()["mae"]
            print(*found.values(), list(found)[1])"""
    assert in_new_process(program).splitlines() == [
        "1.0 2.0 3.0 1970-01-01 00:00:00.000001 +1ns",
        "1.0 2.0 3.0 0:00:00.000001 +1ns",
    ]


@pytest.mark.parametrize("write", ["to_parquet", "to_feather"])
def test_periods_and_intervals_come_back_from_files(write, tmp_path):
    getattr(pd.DataFrame({"y": [0, 0], "m": MONTHS, "b": BINS}), write)(tmp_path / "table")
    program = """if True:
        import sys, briskmetrics as bm
        report = bm.evaluate(sys.argv[1], "mae", y_true="y", y_pred="y", by=["m", "b"])
        print(list(report["mae"]))"""
    assert in_new_process(program, tmp_path / "table").strip() == str(
        list(zip(MONTHS, BINS, strict=True))
    )


@pytest.mark.parametrize("case", ["arrow decimal ids", "arrow repeated hour", "arrow uuids"])
def test_keys_are_exact_across_files(case, tmp_path):
    (a, b), make = CASES[case]
    for part, key in enumerate([None, b, a, b]):
        pq.write_table(
            pa.table({"y": [0], "p": [part], "k": make([key])}), tmp_path / f"{part}.parquet"
        )
    found = bm.evaluate(tmp_path, "mae", y_true="y", y_pred="p", by="k")["mae"]
    assert list(found.items()) == [(a, 2), (b, 2), (None, 0)]


@pytest.mark.parametrize("case", [name for name in CASES if name.startswith("pandas")])
def test_keys_are_exact_on_dask(case):
    dd = pytest.importorskip("dask.dataframe")
    (a, b), make = CASES[case]
    frame = pd.DataFrame({"y": [0, 0, 1, 1] * 2, "s": [0.1, 0.3, 0.2, 0.4] * 2})
    frame["g"], frame["k"] = make([a, b] * 4), make([b] * 4 + [None] * 4)
    report = bm.evaluate(
        dd.from_pandas(frame, 4), ["group_auc", "auc"], y_true="y", y_score="s", groups="g", by="k"
    )
    assert (report["group_auc"], report["auc"]) == ({b: 1, None: 1}, {b: 0.75, None: 0.75})


@pytest.mark.skipif(np.finfo(np.longdouble).nmant < 63, reason="long double is a float64 here")
def test_long_doubles_are_not_rounded():
    ids = np.array([10**18, 10**18, 10**18 + 1, 10**18 + 1], np.longdouble)
    assert bm.group_auc_score(TRUTH, SCORES, groups=ids) == 1


def test_dicts_with_different_fields_are_refused():
    with pytest.raises(ValueError, match="groups"):
        bm.group_auc_score(TRUTH, SCORES, groups=[{"a": 1}, {"a": 1}, {"b": 1}, {"b": 1}])
