"""One table, in every container and file format, gives the same report or the same error.

The expected values come from one call of each function on plain NumPy arrays.
"""

import csv
import itertools
import json
import re
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import NamedTuple
from uuid import UUID

import dask
import dask.dataframe as dd
import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import briskmetrics as bm
from briskmetrics._cli import main

# Each has a negative class, then a positive one, and says whether that needs `pos_label`.
LABELS = [
    (pa.array([0, 1], pa.uint8()), False),
    (pa.array([-1, 1]), False),
    (pa.array([False, True]), False),
    (pa.array([0.0, 1.0], pa.float32()), False),
    (pa.array(["No", "Yes"], pa.large_string()), False),
    (pa.array([0, 1], pa.decimal128(38, 9)), False),
    (pa.array([2, 1]), True),
    (pa.array([2**60 + 1, 2**60]), True),
    (pa.array(["legit", "fraud"]).dictionary_encode(), True),
    (pa.array(["狗", "猫"]), True),
    (pa.array(["007", "07a"]), True),
    (pa.array([date(2024, 3, 1), date(2024, 1, 3)]), True),
    (pa.array([UUID(int=2).bytes, UUID(int=1).bytes], pa.uuid()), True),
]
END_OF_SUMMER = [datetime(2024, 11, 3, hour, tzinfo=UTC) for hour in (4, 5, 6)]
KEYS = [
    pa.array([2**53, 2**53 + 1, -(2**63)]),
    pa.array([2**64 - 1, 2**64 - 2, 0], pa.uint64()),
    pa.array([10**30, 10**30 + 1, 1], pa.decimal128(38, 0)),
    pa.array([Decimal("1e15"), Decimal("1000000000000000.01"), 0], pa.decimal128(20, 2)),
    pa.array([0.1, 0.25, 1e-9]),
    pa.array(["007", "07", "7"]),
    pa.array(['a, "b"', "北京", "NA"]).dictionary_encode(),
    pa.array([date(1969, 12, 31), date(2024, 2, 29), date(9999, 1, 1)]),
    pa.array(END_OF_SUMMER, pa.timestamp("us", "America/New_York")),
    pa.array([10**18, 10**18 + 1, 10**18 + 2], pa.timestamp("ns")),
    pa.array([time(0), time(0, 0, 0, 1), time(23, 59)]),
    pa.array([timedelta(0), timedelta(microseconds=1), timedelta(days=40)]),
    pa.array([UUID(int=n).bytes for n in (1, 2, 2**127)], pa.uuid()),
    pa.array([True, False]),
]
SCORES = ["float64", "float32", "decimal", "list", "columns"]
FUNCTIONS = {
    "roc_auc": bm.roc_auc_score,
    "ap": bm.average_precision_score,
    "ks": bm.ks_score,
    "ece": bm.expected_calibration_error,
    "brier": bm.brier_score_loss,
    "recall": lambda y, s, **more: bm.recall_score(y, s >= 0.5, **more),
    "accuracy": lambda y, s, **more: bm.accuracy_score(y, s >= 0.5, **more),
    "group_auc": bm.group_auc_score,
}


class Case(NamedTuple):
    table: pa.Table
    options: dict
    # Groups differ in size, so the size tells which is which, however a format spells the key.
    keys: dict
    values: dict


def drawn(seed):
    rng = np.random.default_rng(seed)
    (classes, is_unclear), keys = LABELS[seed % len(LABELS)], KEYS[seed % len(KEYS)]
    form, has_nulls, has_weights = SCORES[seed % len(SCORES)], *(rng.random(2) < 0.6)
    keys = pa.concat_arrays([keys, keys.take(pa.nulls(1, pa.int8()))])
    group = rng.permutation(np.repeat(np.arange(len(keys)), 30 + 10 * np.arange(len(keys))))
    y = rng.integers(0, 2, len(group))
    y = np.sort(y) if rng.random() < 0.5 else y  # Then some batches have one class.
    s = (rng.integers(1, 24, len(y)) + 8 * y) / 32
    user, w = rng.integers(0, 2, len(y)), rng.integers(1, 9, len(y)) / 4
    lacks_y, lacks_s = (np.isin(np.arange(len(y)), at) & has_nulls for at in ([0, 50], [7, 50, 99]))

    ids = KEYS[rng.integers(len(KEYS))]
    columns = {"y": classes.take(pa.array(y, mask=lacks_y)), "k": keys.take(group)}
    columns |= {"u": ids.take(user), "w": w, "s": pa.array(s, mask=lacks_s)}
    options = {"y_true": "y", "y_score": "s", "by": "k", "groups": "u", "threshold": 0.5}
    options |= {"drop_nulls": bool(has_nulls), "sample_weight": "w" if has_weights else None}
    negative, positive = classes.to_pylist()
    options["pos_label"] = positive if is_unclear else None
    if form == "columns":
        columns["t"], options["y_score"] = 1 - s, {positive: "s", negative: "t"}
    elif form == "list":
        pairs = np.c_[1 - s, s] if negative < positive else np.c_[s, 1 - s]
        columns["s"] = pa.array(pairs.tolist(), mask=lacks_s)
    else:
        columns["s"] = columns["s"].cast(pa.decimal128(18, 6) if form == "decimal" else form)

    key_of, values = {}, {}
    for number, key in enumerate(keys.to_pylist()):
        rows = (group == number) & ~lacks_y & ~lacks_s
        key_of[int(rows.sum())] = key
        for name, function in FUNCTIONS.items():
            more = {"sample_weight": w[rows]} if has_weights else {}
            more |= {"groups": user[rows]} if name == "group_auc" else {}
            values[int(rows.sum()), name] = function(y[rows], s[rows], **more)
    return Case(pa.table(columns), options, key_of, values)


def as_pandas(table):
    return table.to_pandas(types_mapper=pd.ArrowDtype)


def as_objects(table):
    return pd.DataFrame({n: pd.Series(c, dtype=object) for n, c in table.to_pydict().items()})


def in_duckdb(table):
    connection = duckdb.connect()
    connection.execute("SET TimeZone = 'America/New_York'; SET arrow_lossless_conversion = true")
    return connection.from_arrow(table)


def in_chunks(table):
    return pa.Table.from_batches(table.to_batches(37))


CONTAINERS = {
    "dict": pa.Table.to_pydict,
    "pandas": as_pandas,
    "pandas objects": as_objects,
    "polars": pl.from_arrow,
    "polars query": lambda table: pl.from_arrow(table).lazy(),
    "arrow": in_chunks,
    "arrow stream": lambda table: table.to_reader(23),
    "dataset": lambda table: ds.dataset(in_chunks(table)),
    "duckdb": in_duckdb,
    "dask": lambda table: dd.from_pandas(as_pandas(table), npartitions=3),
}


def cells(table):
    return [table.column_names, *(list(row.values()) for row in table.to_pylist())]


def write_ipc(table, path):
    with pa.ipc.new_file(path, table.schema) as writer:
        writer.write_table(table, 41)


def write_csv(table, path):
    with open(path, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(cells(table))


def write_json_lines(table, path):
    path.write_text("".join(json.dumps(row, default=str) + "\n" for row in table.to_pylist()))


def write_workbook(table, path):
    def held(cell):
        """A workbook's numbers are floats, so what they cannot hold is stored as text."""
        is_plain = isinstance(cell, float | None) or (isinstance(cell, int) and abs(cell) < 2**53)
        return cell if is_plain else str(cell)

    book = openpyxl.Workbook()
    for row in cells(table):
        book.active.append(list(map(held, row)))
    book.save(path)


TYPED_FORMATS = {
    "parquet": lambda table, path: pq.write_table(table, path, row_group_size=50),
    "arrow": write_ipc,
}
FORMATS = TYPED_FORMATS | {"csv": write_csv, "jsonl": write_json_lines, "xlsx": write_workbook}


def by_evaluator(table, options, path):
    """Batches dealt to two evaluators, of which one goes through a file."""
    table = table.filter(table["y"].is_valid()) if options["drop_nulls"] else table
    table = table.filter(table["s"].is_valid()) if options["drop_nulls"] else table
    metrics, named = list(FUNCTIONS), options["y_score"]
    if isinstance(named, dict):
        in_order = [named[label] for label in sorted(named)]
        metrics = [bm.metric(name, classes=sorted(named)) for name in metrics]
    asked = {name: options[name] for name in ("threshold", "pos_label")}
    both = [bm.Evaluator(metrics, **asked) for _ in range(2)]
    for number, batch in enumerate(table.to_batches(29)):
        both[number % 2].update(
            batch["y"],
            y_score=batch.select(in_order) if isinstance(named, dict) else batch["s"],
            sample_weight=options["sample_weight"] and batch["w"],
            by={"k": batch["k"]},
            groups=batch["u"],
        )
    both[0].save(path)
    return bm.Evaluator.load(path).merge(both[1]).compute().rows()


def by_command(path, options, capsys):
    arguments = ["eval", str(path), "--true=y", "--by=k", "--groups=u", "--threshold=0.5"]
    arguments += ["-m", ",".join(FUNCTIONS), "--format=json"]
    if isinstance(named := options["y_score"], dict):
        arguments.append("--class-scores=" + ",".join(f"{c}={name}" for c, name in named.items()))
    else:
        arguments.append("--score=s")
    arguments += ["--drop-nulls"] * options["drop_nulls"]
    arguments += ["--weight=w"] * bool(options["sample_weight"])
    arguments += [f"--pos-label={options['pos_label']}"] * (options["pos_label"] is not None)
    arguments += ["--na-values="] * ("na_values" in options)
    status, (out, err) = main(arguments), capsys.readouterr()
    if status:
        raise ValueError(err)
    return [row for row in json.loads(out) if "k" in row]


def modes(table, options, folder, capsys):
    """The name of each mode, what gives its rows, and whether its keys keep their type."""

    def evaluated(source, options=options):
        with dask.config.set(scheduler="synchronous"):
            return bm.evaluate(source, list(FUNCTIONS), **options).rows()

    yield "Evaluator", lambda: by_evaluator(table, options, folder / "state"), True
    has_uuids = pa.uuid() in table.schema.types
    for name, make in CONTAINERS.items():
        if not (has_uuids and name.startswith("polars")):  # Polars has no such type.
            yield name, lambda make=make: evaluated(make(table)), True
    for suffix, write in FORMATS.items():
        write(table, path := folder / f"rows.{suffix}")
        # Text cannot tell the id "NA" from a missing one.
        own = options if suffix in TYPED_FORMATS else options | {"na_values": []}
        yield suffix, lambda p=path, own=own: evaluated(p, own), suffix in TYPED_FORMATS
        yield f"command, {suffix}", lambda p=path, own=own: by_command(p, own, capsys), False


@pytest.mark.parametrize("seed", range(28))
def test_every_mode_gives_the_same_report(seed, tmp_path, capsys):
    case, wrong = drawn(seed), {}
    for mode, rows_of, keeps_types in modes(case.table, case.options, tmp_path, capsys):
        try:
            rows = rows_of()
            for before, row in itertools.pairwise(rows):
                if row["metric"] == "group_auc":  # It counts users, and follows a count of rows.
                    assert row["n"] in (1, 2) and row["k"] == before["k"]
                    row["n"] = before["n"]
            values = {(row["n"], row["metric"]): row["value"] for row in rows}
            assert values == pytest.approx(case.values, rel=1e-12)
            keys = {row["n"]: row["k"] for row in rows}
            if keeps_types:
                assert keys == case.keys
            assert [n for n in keys if keys[n] is None] == [max(case.keys)]
        except (AssertionError, ValueError, TypeError) as error:
            wrong[mode] = repr(error)
    assert not wrong, "\n".join(f"{mode}: {error[:300]}" for mode, error in wrong.items())


def with_cell(table, name, value):
    column = table[name].to_pylist()
    column[60] = value
    return table.set_column(table.column_names.index(name), name, pa.array(column))


# A change to a sound table, and what each mode must say.
FAULTS = {
    "null label": (lambda t: with_cell(t, "y", None), "missing|null"),
    "null score": (lambda t: with_cell(t, "s", None), "missing|null"),
    "null user": (lambda t: with_cell(t, "u", None), "missing|null"),
    "null weight": (lambda t: with_cell(t, "w", None), "missing|null"),
    "no probability": (lambda t: with_cell(t, "s", 1.5), r"1\.5|greater than 1"),
    "third class": (lambda t: with_cell(t, "y", 7), "class"),
    "unclear class": (
        lambda t: t.set_column(0, "y", pa.array(t["y"].to_numpy() + 1)),
        "whether 1 or 2 is the positive class",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_every_mode_refuses_the_same_table(fault, tmp_path, capsys):
    case, (spoil, message) = drawn(0), FAULTS[fault]
    table = case.table.filter(case.table["y"].is_valid())
    table = spoil(table.filter(table["s"].is_valid()))
    options = case.options | {"drop_nulls": False, "sample_weight": "w"}
    said = {}
    for mode, rows_of, _ in modes(table, options, tmp_path, capsys):
        with pytest.raises(ValueError) as caught:
            rows_of()
        said[mode] = str(caught.value)
    assert {mode: text for mode, text in said.items() if not re.search(message, text)} == {}
