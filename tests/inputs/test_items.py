"""Lists of items that a table holds as text, and indicator matrices passed for such lists."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

import briskmetrics as bm

TABLES = {
    "lists": dict,
    "pandas": pd.DataFrame,
    "categories": lambda data: pd.DataFrame(data).astype({"t": "category"}),
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "arrow views": lambda data: pa.RecordBatchReader.from_stream(pl.DataFrame(data)),
}


@pytest.fixture(params=TABLES)
def score(request):
    def score(truth, predicted, **options):
        table = TABLES[request.param]({"t": truth, "p": predicted})
        return bm.evaluate(table, "map@3", y_true="t", y_pred="p", **options)["map@3"]

    return score


@pytest.mark.parametrize(
    ("truth", "predicted"),
    [
        ("1 2", "2  9\t1"),
        ("[1, 2]", "[2, 9, 1]"),
        ("[1,2]", "2 9 1"),
        ("[1 2]", "[ 2  9\n 1]"),
        ("[1. 2.]", "(2, 9, 1)"),
        ("[np.int64(1), np.int64(2)]", "[2.0, 9.5, 1.0]"),
        ("{1, 2}", [2, 9, 1]),
        ("1.0 2.0", [2, 9, 1]),
        ("['a', 'b']", ["b", "x", "a"]),
        ("['a' 'b']", '["b", "x", "a"]'),
        ("[np.str_('a'), np.str_('b')]", "{b,x,a}"),
        ("[New York, Paris]", "['Paris', 'York', 'New York']"),
        (str(["it's", 'é, "x"]']), json.dumps(['é, "x"]', "x", "it's"])),
        ("a,b", "b, x, a"),
        ("a|b", "b;x;a"),
        ("007 7", "7 07 007"),
        ("f(x) a[0]", "a[0] f f(x)"),
    ],
)
def test_every_spelling_of_a_list_gives_its_value(score, truth, predicted):
    assert score([truth], [predicted]) == pytest.approx(5 / 6)


def test_empty_and_single_lists(score):
    assert score(["[1]", "(1,)", "[1]", "[1]"], ["[]", "1", "", "[1]"]) == 0.5


@pytest.mark.parametrize(
    ("truth", "predicted", "message"),
    [
        ("10", "10.0 3", r"row 1, column 'p': '10.0' and '10' may be one item or two"),
        ("'a','b'", "a b", "column 't': \"'a'\" and 'a'"),
        ("New York, Paris", "Paris", r"row 1, column 't': .*'New York' or .*\['New', 'York'\]"),
        ("[New York]", "York", r"'New York' or the items \['New', 'York'\]"),
        ("[1 2 ... 8 9]", "1", "shortened"),
        ("[[1, 2]]", "1", "not a flat list"),
        ("[1, 2", "1", "not a flat list"),
        ("[1, None]", "1", "row 1, column 't': the value is missing"),
    ],
)
def test_text_with_two_readings_is_refused(score, truth, predicted, message):
    with pytest.raises(ValueError, match=message):
        score(["5", truth], ["5", predicted])


def test_a_null_item_drops_its_row(score):
    assert score(["[1, nan]", "[2]", None], ["[3]", "[2]", "[3]"], drop_nulls=True) == 1


@pytest.mark.parametrize("row", [list, np.array])
def test_lists_that_dask_or_a_csv_file_made_text(row, tmp_path):
    dd = pytest.importorskip("dask.dataframe")
    frame = pd.DataFrame({"t": [row([1, 2]), row([30])], "p": [row([2, 1]), row([30, 4])]})
    frame.to_csv(tmp_path / "a.csv")
    for source in (dd.from_pandas(frame, 2), pd.read_csv(tmp_path / "a.csv")):
        assert bm.evaluate(source, "map@2", y_true="t", y_pred="p")["map@2"] == 1


@pytest.mark.parametrize("dtype", [bool, np.uint8, int, float])
@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, pd.DataFrame])
def test_a_dense_indicator_is_not_taken_for_ids(dtype, form):
    truth, ranked = np.eye(4, dtype=dtype), [[0], [1], [2], [0]]
    with pytest.raises(ValueError, match=r"only 0 and 1.*csr_array\(y_true\)"):
        bm.recall_at_k(form(truth), ranked, 1)
    with pytest.raises(ValueError, match="y_pred holds only 0 and 1"):
        bm.recall_at_k(ranked, form(truth), 1)
    assert bm.recall_at_k(scipy.sparse.csr_array(truth), ranked, 1) == 0.75


def test_the_ids_0_and_1_are_still_ids():
    assert bm.recall_at_k(np.array([[0], [1], [1]]), np.array([[0, 1], [0, 1], [1, 0]]), 1) == 2 / 3


@pytest.mark.parametrize(("true", "ranked"), [("0706 0108", "706 9"), ("A B", "a"), ("10", "1e1")])
def test_items_that_match_only_in_another_spelling_are_refused(true, ranked):
    with pytest.raises(ValueError, match=f"'{ranked.split()[0]}' and '{true.split()[0]}' may be"):
        bm.evaluate({"y": [true], "p": [ranked]}, "map@3", y_true="y", y_pred="p")
