import json

import pytest

from briskmetrics._io.scan import Role, scan

LABELS = {"y": Role.LABEL, "p": Role.LABEL}


def table(**columns):
    rows = zip(*(cells.split() for cells in columns.values()), strict=True)
    return "".join(";".join(row) + "\n" for row in [columns, *rows])


def json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    ("y", "p", "expected"),
    [
        ("1 0 -2", "1.0 0.00 +2", [1, 0, -2, 1, 0, 2]),
        ("1 0", "1.000e+00 2e1", [1, 0, 1, 20]),
        ("1 0", "1,0 0,0", [1, 0, 1, 0]),
        ("9007199254740993 1", "9007199254740992 1.0", [2**53 + 1, 1, 2**53, 1]),
        ("1 2", "1 0.6", [1.0, 2.0, 1.0, 0.6]),
        ("1 2", "1,234 0,6", [1.0, 2.0, 1.234, 0.6]),
        ("7 007", "7 8", ["7", "007", "7", "8"]),
        ("1 " + "9" * 20, "1 1", ["1", "9" * 20, "1", "1"]),
        ("yes NO", "TRUE false", [True, False, True, False]),
        ("1 0", "Yes no", [True, False, True, False]),
        ("1 yes no 2", "yes 1 no no", ["1", "yes", "no", "2", "yes", "1", "no", "no"]),
        ("yes no", "no maybe", ["yes", "no", "no", "maybe"]),
        ("EU NA", "nan null", ["EU", "NA", "nan", "null"]),
        ("1.1 250.0", "250.0 V10", ["1.1", "250.0", "250.0", "V10"]),
        ("a A", "A A", ["a", "A", "A", "A"]),
    ],
)
def test_labels_are_typed_together(y, p, expected, write, read, any_block_size):
    found = read(write(table(y=y, p=p)), LABELS)
    assert repr(found["y"] + found["p"]) == repr(expected)


def test_nan_among_numeric_labels_is_missing(write, read):
    path = write(table(y="1 NaN", p="1 0"))
    assert read(path, LABELS, drop_nulls=True) == {"y": [1], "p": [1]}


def test_labels_are_typed_across_files(write, read):
    paths = [write(table(y="1 2")), write(json_lines({"y": "cat"}), "b.jsonl")]
    assert read(paths, {"y": Role.LABEL}) == {"y": ["1", "2", "cat"]}


def test_a_late_contradiction_restarts_the_consumer(write):
    path = write("y,s\n" + "1,1\n" * 1_200_000 + "cat,0.6\n")
    first_labels = []

    def consume(batches):
        first_labels.append(None)
        rows = 0
        for batch in batches:
            first_labels[-1] = first_labels[-1] or batch.columns["y"][0].as_py()
            rows += batch.rows
        return rows, batch.columns["s"][-1].as_py(), batch.locate(batch.rows - 1), batch.progress

    result = scan(path, {"y": Role.LABEL, "s": Role.NUMBER}, consume)
    assert result == (1_200_001, 0.6, "a.csv, line 1200002", 1.0)
    assert first_labels == [1, "1"]


def test_labels_refused_as_continuous_get_a_second_chance_as_text(write):
    def consume(batches):
        for batch in batches:
            if isinstance(batch.columns["y"][0].as_py(), float):
                raise ValueError("continuous")
        return "classes"

    rows = "y\n" + "1.1\n" * 1_200_000
    assert scan(write(rows + "2a\n"), {"y": Role.LABEL}, consume) == "classes"
    with pytest.raises(ValueError, match="continuous"):
        scan(write(rows), {"y": Role.LABEL}, consume)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1 2 3 0.6", [1, 2, 3, 0.6]),
        ("1,234 5 6 0,5", [1.234, 5, 6, 0.5]),
        ("0,5 5 6 1,234", [0.5, 5, 6, 1.234]),
        ("1.234 5 6 0.5", [1.234, 5, 6, 0.5]),
        ("1,234.5 0.5 1,234,567", [1234.5, 0.5, 1234567]),
        ("0,5 1.234,5 1'234,5", [0.5, 1234.5, 1234.5]),
        ("82.5% 0.07% 1 -5%", [0.825, 0.0007, 1, -0.05]),
        ("82,5% 1.234,5%", [0.825, 12.345]),
        ("[0.8,0.2] [1,0e0] {0.5,.5}", [[0.8, 0.2], [1, 0], [0.5, 0.5]]),
        ("\N{MINUS SIGN}1,5e-1 +2 -inf", [-0.15, 2, float("-inf")]),
    ],
)
def test_numbers(cells, expected, write, read, any_block_size):
    path = write(table(s=cells, other=cells))
    assert read(path, {"s": Role.NUMBER}) == {"s": expected}


@pytest.mark.parametrize(
    ("cells", "role", "line"),
    [
        ("5 1,234 980", Role.NUMBER, 3),
        ("5 1,234 980", Role.LABEL, 3),
        ("5 1.234 980", Role.NUMBER, 3),
        ("0.5 7 1,234", Role.NUMBER, 4),
        ("1,234 7 0.5", Role.NUMBER, 2),
        ("1.234 7 0,5", Role.NUMBER, 2),
        ("0,5 7 1.234", Role.NUMBER, 4),
    ],
)
def test_ambiguous_numbers_are_refused(cells, role, line, write, read, any_block_size):
    with pytest.raises(ValueError, match=f"a.csv, line {line}, column 's': '1.234' is ambiguous"):
        read(write(table(s=cells, other=cells)), {"s": role}, drop_nulls=True)


def test_a_comment_does_not_show_the_decimal_mark(write, read):
    path = write('g,s\n# rate,0.5,fixed\na,"0,5"\nb,"0,5"\n')
    assert read(path, {"s": Role.NUMBER}) == {"s": [0.5, 0.5]}


def test_a_late_comma_contradicts_an_early_point(write, read, any_block_size):
    path = write("g,s\n" + "a,0.5\n" * 30 + 'a,"1,234"\n')
    with pytest.raises(ValueError, match=r"line 32, .*other numbers have a decimal point"):
        read(path, {"s": Role.NUMBER})


def test_a_point_is_decimal_between_commas(write, read):
    assert read(write("s,y\n1.234,1\n"), {"s": Role.NUMBER}) == {"s": [1.234]}


def test_items_are_split_at_spaces(write, read, any_block_size):
    path = write("id,items\n1,007 07\n2,\n3,  a   b \n")
    assert read(path, {"items": Role.ITEMS}) == {"items": [["007", "07"], [], ["a", "b"]]}
    assert read(write('id,items\n1,"[1,2]"\n'), {"items": Role.ITEMS}) == {"items": [["1", "2"]]}


@pytest.mark.parametrize(
    ("role", "values", "expected"),
    [
        (Role.NUMBER, [1, 0.6], [1.0, 0.6]),
        (Role.NUMBER, [1, "0.6"], [1.0, 0.6]),
        (Role.NUMBER, [[1, 0], [0.4, 0.6]], [[1.0, 0.0], [0.4, 0.6]]),
        (Role.NUMBER, [[1, 0], ["0.4", 0.6]], [[1.0, 0.0], [0.4, 0.6]]),
        (Role.LABEL, [1, 2.0], [1, 2]),
        (Role.LABEL, [1, 0.6], [1.0, 0.6]),
        (Role.LABEL, [1, "cat"], ["1", "cat"]),
        (Role.LABEL, [True, 0], [True, False]),
        (Role.LABEL, ["2024-01-02", "NA"], ["2024-01-02", "NA"]),
        (Role.KEY, [7, "007"], ["7", "007"]),
        (Role.KEY, [7, 2**70], ["7", str(2**70)]),
        (Role.ITEMS, [[], [1, 2]], [[], ["1", "2"]]),
        (Role.ITEMS, [["a b"], "c,d"], [["a b"], ["c", "d"]]),
        (Role.ITEMS, [[1], "a b"], [["1"], ["a", "b"]]),
    ],
)
@pytest.mark.parametrize("repeats", [1, 120])
def test_json_types_may_change_late(role, values, expected, repeats, write, read, any_block_size):
    records = [{"v": values[0], "other": 1}] * repeats + [{"other": "x", "v": values[1]}]
    found = read(write(json_lines(*records), "a.jsonl"), {"v": role})
    assert repr(found["v"]) == repr([expected[0]] * repeats + [expected[1]])


def test_json_fields_may_be_absent_for_long(write, read):
    path = write(json_lines(*[{"y": 1}] * 2000, {"y": 0, "s": 0.5}), "a.jsonl")
    assert read(path, {"s": Role.NUMBER}, drop_nulls=True) == {"s": [0.5]}


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        ('\n{"s": null}\n', "a.jsonl, line 152, column 's': .*missing"),
        ('{"s": 0.', "a.jsonl, line 151: expected one JSON object"),
        ('{"s": 1} {"s": 2}\n', "a.jsonl, line 151: expected one JSON object"),
        ("null\n", "a.jsonl, line 151: expected one JSON object"),
        ('{"s": "high"}\n', "a.jsonl, line 151, column 's': 'high' is not a number"),
        ('{"s": {"a": 1}}\n', "a.jsonl, line 151, column 's': expected a single value"),
    ],
)
def test_json_faults_say_where_they_are(tail, message, write, read, any_block_size):
    with pytest.raises(ValueError, match=message):
        read(write('{"s": 1}\n' * 150 + tail, "a.jsonl"), {"s": Role.NUMBER})


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array_of_records(indent, write, read, any_block_size):
    keys = ['a"},{"', "b\\", "[ü,", "]"]
    records = [{"k": key, "s": [i, 1], "more": {"a": [{}, {}]}} for i, key in enumerate(keys)]
    path = write(json.dumps(records, indent=indent, ensure_ascii=False), "a.json")
    found = read(path, {"k": Role.KEY, "s": Role.NUMBER})
    assert found == {"k": keys, "s": [[0, 1], [1, 1], [2, 1], [3, 1]]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"s": 1},\n\n{"s": null}]', "a.json, record 2, column 's': .*missing"),
        ('# run 1\n{"s": 1}', "a.json, line 1: expected one JSON object, found '# run 1'"),
        ('[{"s": 1}, 2]', "a.json, record 2: expected one JSON object, found '2'"),
        ('[{"s": 1}, {"s": 2}', "a.json, record 2: a bracket is never closed"),
        ('[{"s": 1},', "a.json, record 2: a bracket is never closed"),
        ('{"s": 1, "s": 1}\n{"s": 1, "s": 2}', "a.json, line 2, column 's': .*appears twice"),
    ],
)
def test_faulty_json_records_are_named(content, message, write, read, any_block_size):
    with pytest.raises(ValueError, match=message):
        read(write(content, "a.json"), {"s": Role.NUMBER})


def test_nan_in_json_is_missing_among_words_too(write, read):
    path = write(json_lines({"y": "cat"}, {"y": float("nan")}), "a.jsonl")
    assert read(path, {"y": Role.LABEL}, drop_nulls=True) == {"y": ["cat"]}


def test_lists_of_scores_as_numpy_prints_them(write, read):
    path = write('y,s\n1,[0.8  0.2 ]\n1,\n0,"[np.float64(0.5), np.float32(0.5)]"\n1,"[ 1.\n 0.]"\n')
    assert read(path, {"s": Role.NUMBER}, drop_nulls=True) == {
        "s": [[0.8, 0.2], [0.5, 0.5], [1, 0]]
    }


@pytest.mark.parametrize("cell", ['"[0,8 0,2]"', "[]", "[a]", "[0.5"])
def test_faulty_lists_of_scores_are_named(cell, write, read):
    with pytest.raises(ValueError, match=r"a.csv, line 3, column 's': .*list"):
        read(write(f"y,s\n1,[1 0]\n0,{cell}\n"), {"s": Role.NUMBER})
