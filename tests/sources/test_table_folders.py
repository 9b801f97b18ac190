"""Folders of tables with a log are refused, and the code in the refusal reads them."""

import json
import os
import time

import numpy as np
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import briskmetrics as bm
from briskmetrics._io.scan import Role, column_names, scan

CURRENT = pa.table({"y": [0, 1, 0, 1], "s": [0.1, 0.9, 0.2, 0.8], "day": [1, 1, 2, 2]})
REPLACED = CURRENT.set_column(0, "y", pa.array([1, 0, 1, 0]))
ROWS = "y,s\n0,0.1\n1,0.9\n"


def auc(source, **options):
    return bm.evaluate(source, ["roc_auc"], y_true="y", y_score="s", **options)["roc_auc"]


def as_advised(path):
    """The source that the code at the end of the refusal makes."""
    with pytest.raises(ValueError, match="belongs to") as refusal:
        auc(path)
    names = {}
    exec(str(refusal.value).partition("`evaluate`: ")[2], names)
    return names["source"]


@pytest.mark.parametrize(
    ("marker", "kind"),
    [
        ("_delta_log/0.json", "Delta"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("_spark_metadata/0", "Spark streaming"),
        ("metadata/v2.metadata.json", "Iceberg"),
        ("metadata/00001-5a1e2c3d-0000-4000-8000-0123456789ab.gz.metadata.json", "Iceberg"),
    ],
)
def test_a_table_is_recognised_from_any_path_inside(marker, kind, write, monkeypatch):
    write("{}", f"lake/t/{marker}")
    file = write(ROWS, "lake/t/data/day=1/a.csv")
    sources = ["lake", "lake/t", "lake/t/data", "lake/t/data/day=1/", "lake/t/*", "**/*.csv", file]
    sources.append([write(ROWS, "plain.csv"), os.path.abspath(file)])
    if os.name == "posix":
        os.mkdir("links")
        os.symlink(os.path.abspath(file), "links/a.csv")
        os.symlink("lake/t/data", "folder")
        os.symlink(os.path.abspath("plain.csv"), "lake/t/moved.csv")
        sources += ["links", "links/*", "folder", "folder/day=1/a.csv", "lake/t/moved.csv"]
    for source in sources:
        with pytest.raises(ValueError, match=f"{kind} table.*source = .*lake"):
            auc(source)
    monkeypatch.chdir("lake/t/data/day=1")
    for source in ("a.csv", ".", "*", ".."):
        with pytest.raises(ValueError, match=f"{kind} table"):
            auc(source)


def test_ordinary_folders_near_metadata_or_a_table_are_read(write):
    for name in ("run.metadata.json", "2024-05-01.metadata.json", "v1.json", "schema.avro"):
        write("{}", f"project/metadata/{name}")
    write("{}", "project/table/_delta_log/0.json")
    write("notes", "metadata")
    write(ROWS, "project/data/a.csv")
    assert auc("project/data") == auc("project/data/a.csv") == auc("project/*/*.csv") == 1


def test_the_advice_reads_a_delta_table(tmp_path):
    deltalake = pytest.importorskip("deltalake")
    root = tmp_path / "it's here"
    for table in (REPLACED, CURRENT):
        deltalake.write_deltalake(root, table, mode="overwrite", partition_by=["day"])
    source = as_advised(root / "day=1")
    assert auc(source, by="day") == {1: 1, 2: 1}
    assert auc(source.filter(ds.field("day") == 2), by="day") == {2: 1}


def test_the_advice_reads_an_iceberg_table(tmp_path):
    sql = pytest.importorskip("pyiceberg.catalog.sql")
    catalog = sql.SqlCatalog("c", uri="sqlite:///:memory:", warehouse=tmp_path.as_uri())
    catalog.create_namespace("n")
    table = catalog.create_table("n.t", CURRENT.schema)
    table.append(REPLACED)
    table.overwrite(CURRENT)
    assert auc(as_advised(next(tmp_path.rglob("data")))) == 1


def test_the_advice_reads_a_hudi_table(write):
    pytest.importorskip("hudi")
    settings = {"name": "t", "type": "COPY_ON_WRITE", "version": 6}
    properties = "".join(f"hoodie.table.{key}={value}\n" for key, value in settings.items())
    write(properties + "hoodie.timeline.layout.version=1\n", "t/.hoodie/hoodie.properties")
    for instant, table in [("20240101000000000", REPLACED), ("20240102000000000", CURRENT)]:
        name = f"group-0_0-1-1_{instant}.parquet"
        for field in ("file_name", "partition_path", "record_key", "commit_seqno", "commit_time"):
            table = table.add_column(0, f"_hoodie_{field}", pa.array([instant] * 4))
        pq.write_table(table, f"t/{name}")
        commit = {"partitionToWriteStats": {"": [{"fileId": "group-0", "path": name}]}}
        write(json.dumps(commit), f"t/.hoodie/{instant}.commit")
    assert auc(as_advised("t")) == 1


@pytest.mark.parametrize("kind", ["parquet", "ipc", "csv"])
def test_datasets_and_scanners_keep_their_filters_and_partitions(kind, tmp_path):
    table = pa.concat_tables([CURRENT, REPLACED.set_column(2, "day", pa.array([3] * 4))])
    ds.write_dataset(table, tmp_path, format=kind, partitioning=["day"], partitioning_flavor="hive")
    dataset, early = ds.dataset(tmp_path, format=kind, partitioning="hive"), ds.field("day") < 3
    assert auc(dataset, by="day") == auc(dataset.scanner(), by="day") == {1: 1, 2: 1, 3: 0}
    assert auc(dataset.filter(early)) == auc(dataset.scanner(filter=early)) == 1
    negated = dataset.scanner(columns={"y": ds.field("y"), "s": ds.field("s") * -1}, filter=early)
    assert (column_names(dataset), column_names(negated)) == (["y", "s", "day"], ["y", "s"])
    assert auc(negated) == 0
    with pytest.raises(ValueError, match="dataset has no column 'z'; its columns are 'y', 's'"):
        auc(dataset, by="z")
    with pytest.raises(ValueError, match="no rows"):
        auc(dataset.filter(ds.field("day") > 3))


def test_a_dataset_is_asked_only_for_the_columns_in_use(write):
    write("y,s,.m.g,broken\n0,0.1,a,text\n1,0.9,a,text\n", "d/a.csv")
    schema = pa.schema({"y": pa.int8(), "s": pa.float64(), ".m.g": pa.utf8(), "broken": pa.int8()})
    assert auc(ds.dataset("d", schema, format="csv"), by=".m.g") == {"a": 1}
    assert auc(ds.dataset(CURRENT)) == 1


def test_a_dataset_streams_past_a_slow_consumer(tmp_path):
    table = pa.table({"s": np.random.default_rng(0).random(5_000_000)})
    for name in "ab":
        options = {"row_group_size": 250_000, "compression": None, "use_dictionary": False}
        pq.write_table(table, tmp_path / name, **options)

    def consume(batches):
        for batch in batches:
            time.sleep(0.02)
            yield batch.rows, pa.total_allocated_bytes()

    before = pa.total_allocated_bytes()
    seen = scan(ds.dataset(tmp_path), {"s": Role.NUMBER}, lambda batches: list(consume(batches)))
    sizes, held = zip(*seen, strict=True)
    assert sum(sizes) == 2 * len(table)
    assert max(held) - before < table.nbytes * 0.75
