"""No row that could be data is skipped, and none that is not data is scored."""

import gzip

import pytest

import briskmetrics as bm
from briskmetrics._io.scan import Role, column_names

pytestmark = pytest.mark.usefixtures("any_block_size")

SCORED = {"y": Role.LABEL, "s": Role.NUMBER}
LABELLED = {"y": Role.LABEL, "p": Role.LABEL}
ROWS = "1,0.9\n0,0.2\n"


def test_a_row_that_equals_a_header_of_numbers_is_data(write):
    report = bm.evaluate(write("0,1\n1,1\n0,1\n0,0\n"), ["precision"], y_true="0", y_pred="1")
    assert report["precision"] == 0.5


@pytest.mark.parametrize(
    ("content", "roles", "rows"),
    [
        ("0,1\n0,1\n1,0\n", {"0": Role.LABEL, "1": Role.NUMBER}, 2),
        (",0,1\n0,1,1\n1,0,0\n,0,1\n0,0,1\n", {"0": Role.LABEL, "1": Role.LABEL}, 3),
        ("y,p\ny,y\ny,p\np,p\np,y\n", LABELLED, 4),
        ("n,y,p\n1,a,a\nn,y,p\n2,b,b\n", LABELLED, 2),
        ("y,p\nyes,no\nY,P\nno,no\n", LABELLED, 2),
        ("y,s\n# run 1\n" + ROWS * 75 + "y,s\n" + ROWS * 75, SCORED, 300),
        ("# y,s\n" + ROWS + "# y,s\n" + ROWS, SCORED, 4),
        ("y,s\n" + ROWS + "# checked twice, 2024\n#done\n# a, b, c\n", SCORED, 2),
        ("y,p\n#,#\nNN,#\n#a,b\n", LABELLED, 3),
        ("tag,y,s\n#a b,1,0.5\n#c d,0,0.1\n", SCORED, 2),
        ("Results, May\nModel,v2\ny,s\n" + ROWS, SCORED, 2),
        ("Results, May\ny,p\ncat,dog\n", LABELLED, 1),
        ("y vs s\ny, s, n\n1, 0.5, 1\n", SCORED, 1),
        ("Columns:,y,s\ny,s\n" + ROWS, SCORED, 2),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_rows_are_counted(content, roles, rows, write, batches):
    assert sum(batch.rows for batch in batches(write(content), roles)) == rows


@pytest.mark.parametrize(
    ("content", "roles", "message"),
    [
        ("y,s\n" + ROWS * 45 + "y,s,note\n" + "1,0.5,a\n" * 210, SCORED, "92: expected 2 cells"),
        ("y,s\n" + ROWS + "n,y,s\n" + "a,1,0.5\n" * 9, SCORED, "4: expected 2 cells"),
        ("y;s\n1;0.5\ny,s\n" + ROWS * 9, SCORED, "3: expected 2 cells"),
        ("y,s\n" + ROWS + "s,y\n0.5,1\n", SCORED, "4: a second header .* another order"),
        ("y,p\n1,0\np,y\n0,1\n", LABELLED, "3: a second header .* another order"),
        ("y,p\ncat,cat\ny,p\ndog,dog\n", LABELLED, "3: the row may be a second header"),
        (ROWS + "y,s\n" + ROWS, SCORED, "1: the row could be data, .*line 3"),
        (ROWS + "n,y,s\na,1,0.5\n", SCORED, "1: the row could be data"),
        ("Title\nbird,0.3\ny,s\ncat,0.5\n", SCORED, "2: the row could be data"),
        ("cat,dog\ny,p\ncat,cat\n", LABELLED, "1: the row could be data"),
        ("tag,y,s\n#a,1,0.9\n#b,c,0,0.95\nx,0,0.1\n", SCORED, "3: expected 3 cells, found 4"),
        ("tag,y,s\n#a,1,0.9\n#b\nx,0,0.1\n", SCORED, "3: expected 3 cells, found 1"),
        ("tag,y,s\nx,1,0.9\n# b,c,0,0.95\n", SCORED, "3: expected 3 cells, found 4"),
        ("tag,y,s\nx,1,0.9\n#b,0\n", SCORED, "3: expected 3 cells, found 2"),
        ("y,p\ncat,cat\n# checked twice, 2024\ndog,dog\n", LABELLED, "3: .* may be a comment"),
        ("y,p\ncat,cat\n#checked, 2024\ndog,dog\n", LABELLED, "3: .* may be a comment"),
        ("y,s\n#a,0.5\nb,0.5\n# checked, 2024\n", SCORED, "4: .* may be a comment"),
        ("y,s\n" + ROWS + "#1,0.5\n", SCORED, "4: .* may be a comment"),
        ("n,y,s\n1,1,0,5\n2,0,0,25\n", SCORED, "2: expected 3 cells, found 4"),
        ("y\ts\n1\t0.5\t\n0\t0.2\t\n", SCORED, "2: expected 2 cells, found 3"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_doubtful_rows_are_refused_by_line(content, roles, message, write, batches):
    with pytest.raises(ValueError, match=f"^a.csv, line {message}"):
        batches(write(content), roles)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (r'"say \"hi\", ok"', 'say "hi", ok'),
        (r'"5\""', '5"'),
        (r'"a\",b"', 'a",b'),
        (r'"{\"a\":\"x\",\"b\":1}"', '{"a":"x","b":1}'),
        ('"a\\"b\nc\\"\nd"', 'a"b\nc"\nd'),
        ('"C:\\dir\\"', "C:\\dir\\"),
        (r'"{""a"":""x\""y""}"', r'{"a":"x\"y"}'),
    ],
)
def test_quotes_escaped_by_backslashes(cell, expected, write, read):
    path = write(f'k,s\n{cell},1\nplain,2\n"x,y",3\n{cell},4\n')
    found = read(path, {"k": Role.KEY, "s": Role.NUMBER})
    assert found == {"k": [expected, "plain", "x,y", expected], "s": [1, 2, 3, 4]}


@pytest.mark.parametrize(("suffix", "rows"), [("csv", b"s\n0.5\n"), ("json", b'{"s": 0.5}\n')])
def test_empty_compressed_parts_have_no_rows(suffix, rows, write, read):
    empty = write(gzip.compress(b""), f"out/part-00000.{suffix}.gz")
    write(gzip.compress(rows), f"out/part-00001.{suffix}.gz")
    assert read("out", {"s": Role.NUMBER}) == {"s": [0.5]}
    assert column_names("out") == ["s"]
    with pytest.raises(ValueError, match="gz is empty"):
        read(empty, {"s": Role.NUMBER})
