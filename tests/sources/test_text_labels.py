"""Missing-value words, and labels that differ in spelling alone."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import briskmetrics as bm
from briskmetrics._io.join import FilePair, Joined
from briskmetrics._io.scan import Role

pytestmark = pytest.mark.usefixtures("any_block_size")

LABELS = {"y": Role.LABEL, "p": Role.LABEL}


@pytest.fixture
def accuracy(write):
    def accuracy(rows, **options):
        path = write("y,p\n" + rows.replace(" ", "\n"))
        return bm.evaluate(path, ["accuracy"], y_true="y", y_pred="p", **options)["accuracy"]

    return accuracy


@pytest.mark.parametrize(
    "word", ["NA", "\\N", "NULL", "None", "#N/A", "n/a", "<NA>", "#NUM!", "NaN"]
)
def test_among_numbers_and_truth_values_the_words_are_missing(word, accuracy):
    assert accuracy(f"1,1 0,0 1,{word} {word},{word} 0,1", drop_nulls=True) == 2 / 3
    assert accuracy(f"{word},0 TRUE,1 FALSE,0 TRUE,1", drop_nulls=True) == 1
    assert accuracy(f"1,1 {word},0 0,unsure", drop_nulls=True) == 0.5
    with pytest.raises(ValueError, match=r"line 3, column 'p': the value is missing .*na_values"):
        accuracy(f"1,1 0,{word}")


def test_among_words_na_is_a_class_unless_nulls_are_dropped(accuracy):
    assert accuracy("NA,NA NA,NA 1,1 EU,NA NA,EU") == 0.6
    with pytest.raises(ValueError, match=r"line 3, column 'y': 'NA' may be .*--na-values"):
        accuracy("cat,cat NA,dog", drop_nulls=True)
    with pytest.raises(ValueError, match=r"line 2, column 'y': 'NA' may be"):
        accuracy("NA,NA 1,1 cat,cat", drop_nulls=True)


@pytest.mark.parametrize("mark", ["?", "-", ".", "missing", "nil", "NaT", "undefined"])
def test_a_mark_among_numbers_is_ambiguous_if_nulls_are_dropped(mark, accuracy):
    rows = f"1,1 0,0 1,{mark} {mark},{mark} 0,1"
    with pytest.raises(ValueError, match=r"line \d, column '[yp]': '.*' may be .*--na-values"):
        accuracy(rows, drop_nulls=True)
    assert accuracy(rows, drop_nulls=True, na_values=mark) == 2 / 3
    assert accuracy(rows) == accuracy(rows, drop_nulls=True, na_values=[]) == 0.6
    assert accuracy(f"{rows} +,+ +,1 1,1", drop_nulls=True) == 5 / 8


def test_a_first_batch_of_na_does_not_decide(accuracy, monkeypatch):
    monkeypatch.setattr("briskmetrics._io.streams.BATCH_ROWS", 2)
    assert accuracy("NA,NA NA,NA NA,NA EU,NA") == 0.75


@pytest.mark.parametrize(
    ("na_values", "expected"),
    [
        ("NA", ["cat", "?"]),
        (["NA", "?"], ["cat"]),
        (["?"], ["cat", "NA"]),
        ([], ["cat", "NA", "?"]),
    ],
)
def test_na_values_settle_the_words(na_values, expected, write, read):
    path = write("y,s\ncat,1\nNA,1\n?,1\n,1\ndog,NA\n")
    roles = {"y": Role.LABEL, "s": Role.NUMBER}
    assert read(path, roles, drop_nulls=True, na_values=na_values)["y"] == expected


def test_keys_follow_the_same_rule_but_groups_keep_their_rows(write, read):
    path = write("n,region\n7,EU\nNA,NA\n,\n8,\n")
    assert read(path, {"n": Role.KEY}, drop_nulls=True) == {"n": ["7", "8"]}
    groups = read(path, {"n": Role.GROUP, "region": Role.GROUP}, drop_nulls=True)
    assert groups == {"n": ["7", None, "8"], "region": ["EU", "NA", None]}
    with pytest.raises(ValueError, match="line 3, column 'region': 'NA' may be"):
        read(path, {"region": Role.KEY}, drop_nulls=True)


DATA = {"y": ["a", "?", "b", "c"], "s": [0.5, 1.0, -999.0, 2.0], "k": [1, 2, 3, -999]}
FORMS = {
    "dict": lambda _: DATA,
    "numpy": lambda _: {name: np.array(values) for name, values in DATA.items()},
    "mixed objects": lambda _: DATA | {"s": [0.5, "?", -999, 2.0]},
    "pandas": lambda _: pd.DataFrame(DATA),
    "categories": lambda _: pd.DataFrame(DATA).astype({"y": "category"}),
    "polars": lambda _: pl.DataFrame(DATA),
    "polars categories": lambda _: pl.DataFrame(DATA).cast({"y": pl.Categorical}),
    "stream": lambda _: pa.table(DATA).to_reader(),
    "parquet": lambda path: pq.write_table(pa.table(DATA), path) or path,
    "csv": lambda path: pd.DataFrame(DATA).to_csv(path) or path,
    "json": lambda path: pd.DataFrame(DATA).to_json(path, orient="records") or path,
}


@pytest.mark.parametrize("form", FORMS)
def test_na_values_serve_every_source(form, tmp_path, read):
    roles = {"y": Role.LABEL, "s": Role.NUMBER, "k": Role.KEY}
    found = read(FORMS[form](tmp_path / "a"), roles, drop_nulls=True, na_values=["?", "-999"])
    assert (found["y"], found["s"]) == (["a"], [0.5])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"na_values": [1]}, TypeError, r"na_values= \(--na-values\) must be a string or a list"),
        ({"na_values": b"NA"}, TypeError, "must be a string or a list"),
        ({"na_values": []}, ValueError, r"an empty na_values= \(--na-values\) has no effect"),
        ({"encoding": "klingon"}, ValueError, r"encoding= \(--encoding\) must be a text encoding"),
        ({"encoding": "hex"}, ValueError, "must be a text encoding"),
        ({"encoding": 8}, TypeError, "must be a name"),
        ({"encoding": "gbk"}, ValueError, r"encoding= \(--encoding\) has no effect"),
    ],
)
@pytest.mark.parametrize("form", ["dict", "parquet"])
def test_useless_options_are_refused(form, options, error, message, tmp_path, read):
    with pytest.raises(error, match=message):
        read(FORMS[form](tmp_path / "a"), {"y": Role.LABEL}, **options)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1.0,1 0.0,0 1.0,1 0.0,unsure", "'1.0' and '1' would be two classes, because 'unsure'"),
        ("1,1 1.0,1 x,1", "'1' and '1.0' would be two classes, because 'x'"),
        ("1,yes 2,no", "'1' and 'yes' would be two classes, because '2'"),
        ("yes,yes Yes,yes maybe,no", "'yes' and 'Yes' would be two classes, because 'maybe'"),
        ("Cat,cat Dog,dog", "'p' has the label 'cat', but the true labels have only 'Cat'"),
        ("cat,cat cat,cat dog,cat dog,Dog.", "'Dog.', but the true labels have only 'dog'"),
        ("01,1 02,2 03,3", "'1', but the true labels have only '01'"),
        ("T,1 F,0", "'1', but the true labels have only 'T'"),
        ("Été,été x,x", "'été', but the true labels have only 'Été'"),
    ],
)
def test_two_spellings_of_one_label_are_refused(rows, message, accuracy):
    with pytest.raises(ValueError, match=message):
        accuracy(rows)


def test_labels_that_truly_differ_stay_apart(accuracy):
    assert accuracy("a,a A,a b,c .,..") == 0.25
    assert accuracy("1,1 0,0 1,1 0,unsure") == 0.75
    assert accuracy("t,y a,a b,b c,c") == 0.75
    assert accuracy("007,7 7,7") == 0.5


def test_joined_files_are_read_by_the_same_rules(write, read):
    def joined(true, predicted):
        paths = write(true.encode("koi8-r"), "t.csv"), write(predicted.encode("koi8-r"), "p.csv")
        return Joined(FilePair(*paths, frozenset({"p"}), {"y": "p"}), "id")

    source = joined("id,p\n1,да\n2,?\n", "id,p\n2,да\n1,нет\n")
    found = read(source, LABELS, drop_nulls=True, na_values="?", encoding="koi8-r")
    assert found == {"y": ["да"], "p": ["нет"]}
    with pytest.raises(ValueError, match="'cat', but the true labels have only 'Cat'"):
        read(joined("id,p\n1,Cat\n", "id,p\n1,cat\n"), LABELS)
