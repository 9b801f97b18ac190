import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from briskmetrics._io import parquet_file, text_blocks
from briskmetrics._io.scan import Role, column_names, scan

ROLES = {"y": Role.LABEL, "s": Role.NUMBER, "g": Role.KEY}
DATA = {"g": ["a", "b", "a"], "other": [1, 2, 3], "y": [1, 0, 1], "s": [0.5, 0.25, 1.0]}
EXPECTED = {name: DATA[name] for name in ROLES}


def write_ipc(new_writer):
    def write(table, sink):
        with new_writer(sink, table.schema) as writer:
            writer.write_table(table, 2)

    return write


def write_json(table, sink):
    sink.write("".join(json.dumps(row) + "\n" for row in table.to_pylist()).encode())


WRITERS = {
    "parquet": lambda table, sink: pq.write_table(table, sink, row_group_size=2),
    "arrow": write_ipc(pa.ipc.new_file),
    "arrows": write_ipc(pa.ipc.new_stream),
    "csv": pyarrow.csv.write_csv,
    "jsonl": write_json,
}


def encode(data, suffix="parquet"):
    sink = pa.BufferOutputStream()
    WRITERS[suffix](pa.table(data), sink)
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format(suffix, write, read):
    path = write(encode(DATA, suffix), f"a.{suffix}")
    assert read(path, ROLES) == read(write(encode(DATA, suffix), "000000_0"), ROLES) == EXPECTED
    assert column_names(path) == list(DATA)
    with pytest.raises(ValueError, match=f"a.{suffix} has no column 'z'.*'g', 'other', 'y', 's'"):
        read(path, {"z": Role.KEY})


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_null_names_its_file(suffix, write, read, batches):
    write(encode(DATA, suffix), f"logs/a.{suffix}")
    write(encode(DATA | {"s": [1.0, 1.0, None]}, suffix), f"logs/b.{suffix}")
    place = {"csv": "line 4", "jsonl": "line 3"}.get(suffix, "row 2")
    with pytest.raises(ValueError, match=f"^logs.b.{suffix}, {place}, column 's'"):
        read("logs", ROLES)
    [batch] = batches("logs", ROLES, drop_nulls=True)
    assert (batch.rows, batch.dropped, batch.progress) == (5, 1, pytest.approx(1, abs=0.01))


@pytest.mark.parametrize("suffix", ["parquet", "arrow", "arrows"])
def test_truncated_files_are_named(suffix, write, read):
    content = encode(DATA, suffix)
    for size in (3, 20, len(content) - 20):
        with pytest.raises(ValueError, match=f"a.{suffix} cannot be read"):
            read(write(content[:size], f"a.{suffix}"), ROLES)


@pytest.mark.parametrize("suffix", WRITERS)
def test_corrupt_files_read_or_are_named(suffix, write, read):
    rng, content, refused = np.random.default_rng(0), encode(DATA, suffix), 0
    for _ in range(150):
        damaged = np.frombuffer(content, np.uint8).copy()
        damaged[rng.integers(len(damaged), size=2)] = rng.integers(256, size=2)
        try:
            read(write(damaged.tobytes(), f"a.{suffix}"), ROLES)
        except ValueError as error:
            assert f"a.{suffix}" in str(error)
            assert str(error).isprintable()
            refused += 1
    assert refused > 10


def test_folders_globs_and_lists(write, read):
    for name in ("b", "a", "sub/c", "_temporary/d", ".hidden/e", ".f"):
        write(encode({"g": [name]}), f"logs/{name}.parquet")
    for name in ("_SUCCESS", "a.parquet.crc", "README.md"):
        write("not data", f"logs/{name}")
    write("", "logs/part-00001")
    roles = {"g": Role.KEY}
    for source in ("logs", Path("logs"), "logs/*", "logs/**", "logs/**/*.parquet"):
        assert read(source, roles) == {"g": ["a", "b", "sub/c"]}
    assert read(["logs/sub", "logs/_SUCCESS", "logs/a.*"], roles) == {"g": ["sub/c", "a"]}
    assert read("logs/_temporary/*", roles) == {"g": ["_temporary/d"]}
    assert read(write("g\nx\n", "run [1].csv"), roles) == {"g": ["x"]}


def test_paths_that_hold_no_data(write, read):
    write("", "empty/_SUCCESS")
    with pytest.raises(FileNotFoundError, match="absent"):
        read("absent/*.csv", ROLES)
    for source, message in [
        ("empty", "no data files in empty"),
        ("nosuch://bucket/a.parquet", "cannot be opened"),
        (os.devnull, "not a regular file"),
    ]:
        with pytest.raises(ValueError, match=message):
            read(source, ROLES)


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_hive_partitions_are_columns(suffix, write, read):
    write(encode({"s": [0.5, 1.5]}, suffix), f"logs/g=007/y=1/a.{suffix}")
    write(encode({"s": [2.5]}, suffix), f"logs/g=S%C3%A3o%2FP/y=0/a.{suffix}")
    write(encode({"s": [3.5]}, suffix), f"logs/g=__HIVE_DEFAULT_PARTITION__/y=0/a.{suffix}")
    assert column_names("logs") == ["s", "g", "y"]
    assert read("logs", ROLES, drop_nulls=True) == {
        "y": [1, 1, 0],
        "s": [0.5, 1.5, 2.5],
        "g": ["007", "007", "São/P"],
    }
    assert read("logs/*/*/*", {"y": Role.NUMBER}) == {"y": [1, 1, 0, 0]}
    with pytest.raises(ValueError, match=r"no column 'z'; its columns are 's', 'g', 'y'"):
        read("logs", {"z": Role.KEY})


def test_keys_must_not_be_text_in_some_files_only(write, read):
    paths = [write(encode({"g": [7]}), "a.parquet"), write("g\n7\n", "b.csv")]
    with pytest.raises(ValueError, match=r"b.csv, line 2, column 'g': the column is text, but not"):
        read(paths, {"g": Role.KEY})


def test_files_may_differ_in_width_of_type(write, read):
    paths = [write(encode({"s": np.ones(1, kind)}), f"{kind}.parquet") for kind in ("f4", "i8")]
    assert read(paths, {"s": Role.NUMBER}) == {"s": [1, 1]}


def test_parquet_lists_and_dotted_names(write, read):
    data = {"m.s": [[0.25, 0.75]], "m": [{"s": 1}], "i": ["a b"]}
    found = read(write(encode(data), "a.parquet"), {"m.s": Role.NUMBER, "i": Role.ITEMS})
    assert found == {"m.s": [[0.25, 0.75]], "i": [["a", "b"]]}


@pytest.mark.parametrize("group_rows", [7, 30, 100])
def test_unique_ids_stop_being_a_dictionary(group_rows, tmp_path, read, batches, monkeypatch):
    monkeypatch.setattr(parquet_file, "MAX_DICTIONARY", 5)
    monkeypatch.setattr(parquet_file, "BATCH_ROWS", 4)
    ids, path = ["a"] * 33 + [str(i) for i in range(67)], tmp_path / "a.parquet"
    pq.write_table(pa.table({"g": ids}), path, row_group_size=group_rows)
    assert read(path, {"g": Role.KEY}) == {"g": ids}
    early, late = batches(path, {"g": Role.KEY})
    assert pa.types.is_dictionary(early.columns["g"].type)
    assert late.columns["g"].type == pa.string()
    assert late.locate(late.rows - 1).endswith("row 99")


def test_a_footer_with_the_wrong_column_type_does_not_abort(write, read):
    content = encode({"y": [1, 0]})
    int64_chunk = b"\x1c\x15\x04\x19"
    assert content.count(int64_chunk) == 1
    path = write(content.replace(int64_chunk, b"\x1c\x15\x02\x19"), "a.parquet")
    try:  # Older pyarrow goes by the schema, which is intact.
        assert read(path, {"y": Role.KEY}) == {"y": [1, 0]}
    except ValueError as error:
        assert "a.parquet cannot be read" in str(error)


def test_a_huge_row_group_streams(tmp_path):
    rows, path = 6_000_000, tmp_path / "a.parquet"
    table = pa.table({"s": np.random.default_rng(0).random(rows)})
    pq.write_table(table, path, row_group_size=rows, compression=None, use_dictionary=False)
    before = pa.total_allocated_bytes()
    seen = scan(
        path,
        {"s": Role.NUMBER},
        lambda batches: [(b.rows, b.progress, pa.total_allocated_bytes()) for b in batches],
    )
    sizes, progress, held = zip(*seen, strict=True)
    assert sum(sizes) == rows
    assert list(progress) == sorted(progress) and progress[-1] == 1
    assert max(held) - before < table.nbytes / 2


def test_an_interrupted_scan_leaves_no_thread(write):
    def consume(batches):
        next(batches)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        scan(write("s\n" + "0.5\n" * 2_000_000), {"s": Role.NUMBER}, consume)
    assert not [t for t in threading.enumerate() if t.name.startswith("briskmetrics-read")]


def test_an_endless_row_is_refused(write, read, monkeypatch):
    monkeypatch.setattr(text_blocks, "BLOCK_BYTES", 100)
    monkeypatch.setattr(text_blocks, "MAX_RECORD_BYTES", 1000)
    with pytest.raises(ValueError, match=r"a.csv, line 3: the row is longer than"):
        read(write('s,t\n1,a\n2,"b\n' + "3,c\n" * 1000), {"s": Role.NUMBER})


def run_python(code):
    prelude = "import sys\nfrom briskmetrics._io.scan import Role, scan\n"
    return subprocess.run([sys.executable, "-c", prelude + code], capture_output=True, text=True)


def test_files_load_no_more_than_they_need(write):
    typed, tidy = write(encode(DATA), "a.parquet"), write(b"y,s,g\n0,0,a\n1,0.5,b c\n", "a.csv")
    for suffix in WRITERS:
        write(encode(DATA | {"s": [None, 1, 2], "i": ["a b", "", "c"]}, suffix), f"p=1/{suffix}")
    result = run_python(f"""
roles = dict(y=Role.LABEL, s=Role.NUMBER, g=Role.KEY)
scan({typed!r}, roles, list)
scan({tidy!r}, roles, list)
print("pyarrow.compute" in sys.modules)
scan("p=1", roles | dict(i=Role.ITEMS, p=Role.LABEL), list, drop_nulls=True)
print("pandas" in sys.modules, "pyarrow.dataset" in sys.modules)
""")
    assert result.stdout.split() == ["False"] * 3, result.stderr


def test_only_files_need_pyarrow(write):
    result = run_python(f"""
sys.modules["pyarrow"] = None
import pandas, polars
for make in dict, pandas.DataFrame, polars.DataFrame, polars.LazyFrame:
    table = make(dict(s=[1.0, None], i=["a b", "c"]))
    print(scan(table, dict(s=Role.NUMBER, i=Role.ITEMS), list, drop_nulls=True)[0].rows)
scan({write("s")!r}, dict(s=Role.NUMBER), list)
""")
    assert result.stdout.split() == ["1"] * 4, result.stderr
    assert "briskmetrics[files]" in result.stderr.splitlines()[-1]
