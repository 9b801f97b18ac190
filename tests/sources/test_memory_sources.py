import decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import briskmetrics as bm
from briskmetrics._io.scan import Role, column_names

pytestmark = pytest.mark.filterwarnings("ignore:Arrow output on a DB-API result")

ROLES = {"y": Role.LABEL, "s": Role.NUMBER, "g": Role.KEY}
DATA = {"y": [1, 0, 1], "s": [0.5, 0.25, 1.0], "g": ["a", "b", "a"]}


def duckdb_relation(data):
    return duckdb.connect().from_arrow(pa.table(data))


def duckdb_cursor(data):
    return duckdb.connect().register("t", pa.table(data)).execute("select * from t")


MAKERS = {
    "lists": dict,
    "object arrays": lambda data: {k: pd.Series(v, dtype=object).values for k, v in data.items()},
    "pandas": lambda data: pd.DataFrame(data).rename(index=lambda row: 9 - row),
    "pandas on arrow": lambda data: pa.table(data).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "lazy polars": pl.LazyFrame,
    "arrow table": lambda data: pa.Table.from_batches(pa.table(data).to_batches(1)),
    "arrow batch": pa.record_batch,
    "arrow reader": lambda data: pa.table(data).to_reader(1),
    "arrow views": lambda data: pa.RecordBatchReader.from_stream(pl.DataFrame(data)),
    "duckdb relation": duckdb_relation,
    "duckdb cursor": duckdb_cursor,
}


@pytest.fixture(params=MAKERS)
def make(request):
    return MAKERS[request.param]


def test_reads_the_requested_columns(make, read):
    source = make({"other": [None, "x", None], **DATA})
    assert column_names(source) == ["other", "y", "s", "g"]
    assert read(source, ROLES) == DATA


def test_a_missing_column_lists_those_present(make, read):
    with pytest.raises(ValueError, match="no column 'z'; its columns are 'y', 's', 'g'"):
        read(make(DATA), {"z": Role.KEY})


def test_a_null_names_its_row_and_column(make, read):
    with pytest.raises(ValueError, match=r"^row 2, column 'g': .*drop_nulls"):
        read(make(DATA | {"g": ["a", "b", None]}), ROLES)


def test_drop_nulls_removes_nulls_and_nan(make, batches, read):
    data = {"y": [1, None, 0, 1, 0], "s": [1.0, 2, np.nan, 4, 5], "g": ["a", "b", "c", None, "e"]}
    [batch] = batches(make(data), ROLES, drop_nulls=True)
    assert (batch.rows, batch.dropped, batch.locate(1)) == (2, 3, "row 4")
    assert read(make(data), ROLES, drop_nulls=True) == {"y": [1, 0], "s": [1, 5], "g": ["a", "e"]}


def test_drop_nulls_looks_inside_lists(make, read):
    data = {"s": [[0.5, 0.5], None, [np.nan, 1.0], [0.0, None], [0.0, 1.0]]}
    assert read(make(data), {"s": Role.NUMBER}, drop_nulls=True) == {"s": [[0.5, 0.5], [0, 1]]}


def test_nan_is_never_a_key(make, read):
    with pytest.raises(ValueError, match="row 1, column 'g'"):
        read(make({"g": [1.0, np.nan]}), {"g": Role.KEY})


def test_text_becomes_items(make, read):
    found = read(make({"i": ["a b", "", " 007\t07 ", " "]}), {"i": Role.ITEMS})
    assert found == {"i": [["a", "b"], [], ["007", "07"], []]}


def test_nulls_stay_in_a_by_column(make, batches):
    [batch] = batches(make({"g": ["a", None]}), {"g": Role.GROUP}, drop_nulls=True)
    assert (batch.rows, batch.dropped) == (2, 0)


@pytest.mark.parametrize("padding", ["", "0" * 18])
def test_decimals_become_the_nearest_floats(make, padding):
    texts = [f"0.{cents:02}{padding}" for cents in range(100)]
    data = {"y": list(map(float, texts)), "p": list(map(decimal.Decimal, texts))}
    assert bm.evaluate(make(data), "max_error", y_true="y", y_pred="p")["max_error"] == 0


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_tables_are_not_copied(frame, batches):
    table = frame({"s": np.arange(10.0)})
    [batch] = batches(table, {"s": Role.NUMBER}, drop_nulls=True)
    assert np.shares_memory(np.asarray(batch.columns["s"]), np.asarray(table["s"]))


@pytest.mark.parametrize(
    "column",
    [
        np.ma.array([1.0, 2.0], mask=[0, 1]),
        np.array(["2024-01-01", "NaT"], "datetime64[D]"),
        pd.Series([1, None], dtype="Int64"),
        pd.Series(["a", None], dtype="category"),
        pd.Series(["a", None], dtype="category").array,
        pd.array([1, None]),
        pa.array(["a", None]).dictionary_encode(null_encoding="encode"),
    ],
    ids=lambda column: type(column).__name__,
)
def test_other_kinds_of_null(column, batches):
    with pytest.raises(ValueError, match="row 1, column 'v'"):
        batches({"v": column}, {"v": Role.LABEL})
    [batch] = batches({"v": column}, {"v": Role.LABEL}, drop_nulls=True)
    assert (len(batch.columns["v"]), batch.dropped) == (1, 1)


def test_a_matrix_of_scores_loses_whole_rows(read):
    scores = np.array([[0.5, np.nan], [0.0, 1.0]])
    assert read({"s": scores}, {"s": Role.NUMBER}, drop_nulls=True) == {"s": [[0, 1]]}


def test_tiny_stream_batches_are_joined(batches):
    found = batches(pa.table({"s": np.arange(600_000.0)}).to_reader(1000), {"s": Role.NUMBER})
    assert [batch.rows for batch in found] == [66_000, 263_000, 263_000, 8_000]
    assert found[1].locate(1500) == f"row {found[1].columns['s'][1500].as_py():.0f}"


def test_bad_sources_are_refused(read):
    with pytest.raises(ValueError, match="'y' has 3 rows, 's' has 1 rows"):
        read(DATA | {"s": [1.0]}, ROLES)
    with pytest.raises(TypeError, match="column 'g' must be a sequence"):
        read(DATA | {"g": "abc"}, ROLES)
    with pytest.raises(TypeError, match=r"source must be .* not ndarray"):
        read(np.zeros(3), ROLES)
    with pytest.raises(ValueError, match="2 columns named 'y'"):
        read(pd.DataFrame([[1, 2]], columns=["y", "y"]), {"y": Role.LABEL})
