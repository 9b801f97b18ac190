"""The less common layouts of each library's columns, both short and long."""

import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
import scipy.sparse

import briskmetrics as bm

short_and_long = pytest.mark.parametrize("copies", [1, 300])


def evaluated(source, metric, **options):
    return bm.evaluate(source, metric, y_true="y", y_pred="p", **options)[metric]


class Tensor:
    """Like a deep-learning library's: it converts as a whole, and is slow row by row."""

    def __init__(self, values):
        self._values = np.array(values)

    def __array__(self, dtype=None, copy=None):
        return self._values

    def __len__(self):
        return len(self._values)


def test_tensors_lose_their_nan_rows():
    table = {"y": Tensor([1.0, np.nan, 3.0]), "p": Tensor([2.0, 0.0, 6.0])}
    assert evaluated(table, "mae", drop_nulls=True) == 2
    assert evaluated(table | {"y": [1, 1, 1], "k": table["y"]}, "mae", by="k")[None] == 1


def test_matrices_in_a_dict_lose_whole_rows():
    table = {"y": scipy.sparse.csr_array(np.eye(3)), "p": [[0], None, [1]]}
    assert evaluated(table, "recall@1", drop_nulls=True) == 0.5
    for frame in (pd.DataFrame, pl.DataFrame, pa.table):
        table = {"y": np.zeros((2, 2)), "p": frame({"a": [1.0, None], "b": [3.0, 9.0]})}
        assert evaluated(table, "mae", drop_nulls=True) == 2


DECIMALS = {
    "list": lambda values, *_: values,
    "pandas": lambda values, *_: pd.Series(values),
    "categories": lambda values, *_: pd.Series(values, dtype="category"),
    "arrow": lambda values, *size: pa.array(values, pa.decimal128(*size)),
    "arrow frame": lambda values, *size: pa.table({"a": pa.array(values, pa.decimal128(*size))}),
    "dictionary": lambda values, *size: pa.array(values, pa.decimal128(*size)).dictionary_encode(),
    "polars": lambda values, *size: pl.Series(values, dtype=pl.Decimal(*size)),
}


@pytest.mark.parametrize("make", DECIMALS.values(), ids=DECIMALS)
@pytest.mark.parametrize(("digits", "scale"), [(6, 6), (14, 9), (17, 17), (30, 25)])
def test_decimals_are_rounded_correctly(make, digits, scale):
    cells = np.random.default_rng(0).integers(0, 10, (600, digits))
    values = [Decimal((0, tuple(row), -scale)) for row in cells.tolist()]
    assert bm.max_error(list(map(float, values)), make(values, 38, scale)) == 0


@pytest.mark.parametrize("make", DECIMALS.values(), ids=DECIMALS)
def test_a_decimal_score_meets_its_threshold_in_every_mode(make):
    scores = make([Decimal("0.05"), Decimal("0.01")], 18, 6)
    evaluator = bm.Evaluator("accuracy", threshold=0.05).update([1, 0], y_score=scores)
    table = {"y": [1, 0], "s": scores}
    report = bm.evaluate(table, "accuracy", y_true="y", y_score="s", threshold=0.05)
    assert evaluator.compute()["accuracy"] == report["accuracy"] == 1


@pytest.mark.parametrize("make", DECIMALS.values(), ids=DECIMALS)
def test_whole_decimals_are_labels(make):
    labels = list(range(600))
    truth = make(list(map(Decimal, labels)), 38, 9)
    assert bm.accuracy_score(truth, labels) == evaluated({"y": truth, "p": labels}, "accuracy") == 1


def test_a_matrix_of_decimals():
    rows = [[Decimal("0.05"), Decimal("0.95")], [Decimal("0.7"), Decimal("0.3")]]
    frame = pd.DataFrame(rows, columns=["a", "b"])
    for matrix in (rows, pa.array(rows), pl.Series(rows), frame, pa.table(frame)):
        assert bm.mean_absolute_error([[0.05, 0.95], [0.7, 0.3]], matrix) == 0


def tensors(rows):
    storage = pa.array(rows, pa.list_(pa.float64(), 2))
    return pa.ExtensionArray.from_storage(pa.fixed_shape_tensor(pa.float64(), [2]), storage)


def bool8(flags):
    storage = pa.array([flag and 5 * flag for flag in flags], pa.int8())
    return pa.ExtensionArray.from_storage(pa.bool8(), storage)


def runs(values):
    return pc.run_end_encode(pa.array([values[-1], *values])).slice(1)


@short_and_long
@pytest.mark.parametrize(
    ("make", "values", "metric", "perfect"),
    [
        (tensors, [[0.5, 1.0], [2.0, 3.0]], "mae", 0),
        (lambda v: pa.array(v, pa.list_view(pa.float64())), [[0.5, 1.0], [2.0, 3.0]], "mae", 0),
        (bool8, [1, 0], "accuracy", 1),
        (runs, ["a", "a", "b"], "accuracy", 1),
        (runs, [3, 3, 4], "accuracy", 1),
        (runs, [0.5, 0.5, 1.5], "mae", 0),
    ],
)
def test_arrow_layouts(make, values, metric, perfect, copies):
    values = values * copies
    assert bm.Evaluator(metric).update(values, make(values)).compute()[metric] == perfect
    holed = pa.chunked_array([make(values), make([None, *values])])
    table = {"y": [*values, values[0], *values], "p": holed}
    assert evaluated(table, metric, drop_nulls=True) == perfect
    with pytest.raises(ValueError, match=f"y_pred contains a missing value .* row {len(values)}"):
        bm.Evaluator(metric).update(table["y"], holed)


@pytest.mark.parametrize("write", ["write_ipc", "write_ipc_stream", "write_parquet"])
@pytest.mark.parametrize("kind", [pl.Categorical, pl.Enum(["a", "b"])])
@short_and_long
def test_null_categories_that_polars_wrote(write, kind, copies, tmp_path):
    columns = {"y": ["a", None, "b"] * copies, "p": ["a"] * 3 * copies, "k": [None] * 3 * copies}
    getattr(pl.DataFrame(columns, dict.fromkeys(columns, kind)), write)(tmp_path / "table")
    assert evaluated(tmp_path / "table", "accuracy", by="k", drop_nulls=True) == {None: 0.5}


def test_narrow_dictionaries_may_outgrow_their_indices_together(tmp_path):
    def part(first):
        names = pa.array([f"class {number}" for number in range(first, first + 100)])
        return pa.DictionaryArray.from_arrays(pa.array([*range(100)] * 3, pa.int8()), names)

    column = pa.chunked_array([part(0), part(100)])
    assert bm.accuracy_score(column, column.to_pylist()) == 1
    table = pa.table({"y": column, "p": column.to_pylist()})
    for number, batch in enumerate(table.to_batches()):
        pq.write_table(pa.table(batch), tmp_path / f"{number}.parquet")
    for source in (table, table.to_reader(), tmp_path):
        assert list(evaluated(source, "accuracy", by="y").values()) == [1] * 200


def test_parquet_parts_may_be_empty(tmp_path):
    table = pa.table({"y": ["a", "b"], "p": ["a", "a"]})
    pq.write_table(table, tmp_path / "part-1.parquet")
    pq.write_table(table[:0], tmp_path / "part-2.parquet")
    pq.ParquetWriter(tmp_path / "part-0.parquet", table.schema).close()  # As Spark: no row group.
    assert evaluated(tmp_path, "accuracy") == 0.5


@pytest.mark.parametrize("convert", [pd.Series, pa.array])
def test_unused_categories_cost_nothing(convert):
    column = convert(pd.Categorical.from_codes([7, 5], [f"user {n}" for n in range(200_000)]))
    evaluator = bm.Evaluator("mae").update([0, 0], [1, 2], by=column)
    tracemalloc.start()
    evaluator.update([0, 0], [1, 2], by=column)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert evaluator.compute()["mae"] == {"user 5": 2, "user 7": 1}
    assert peak < 100_000


def mllib_vector(values, is_dense):
    if is_dense:
        return {"type": 1, "size": None, "indices": None, "values": values}
    used = [at for at, value in enumerate(values) if value]
    return {"type": 0, "size": len(values), "indices": used, "values": [values[at] for at in used]}


@pytest.mark.parametrize("read", [str, pd.read_parquet, pl.read_parquet, pq.read_table])
@pytest.mark.parametrize("all_dense", [True, False])
def test_a_saved_mllib_vector_is_a_score_for_each_class(read, all_dense, tmp_path):
    truth, scores = [0, 1, 1, 0], [0.0, 1.0, 0.25, 0.5]
    vectors = [mllib_vector([1 - s, s], all_dense or row % 3) for row, s in enumerate(scores)]
    pq.write_table(pa.table({"y": [*truth, 1], "s": [*vectors, None]}), tmp_path / "part")
    source = read(tmp_path / "part")
    report = bm.evaluate(source, ["auc", "ks", "brier"], y_true="y", y_score="s", drop_nulls=True)
    assert dict(report) == {"auc": 0.75, "ks": 0.5, "brier": (0.75**2 + 0.5**2) / 4}
    assert bm.evaluate(source, y_true="y", y_score="s", drop_nulls=True)["roc_auc"] == 0.75
