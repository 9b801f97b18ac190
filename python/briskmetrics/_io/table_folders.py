"""Recognise the folders of tables whose log, not their list of files, says which rows count."""

import contextlib
import itertools
import re

from .batch import SourceError
from .storage import Storage

# For each marker folder: the kind of table, and the code that opens it as a source.
_TABLES = {
    "_delta_log": (
        "a Delta table",
        "import deltalake; source = deltalake.DeltaTable({!r}).to_pyarrow_dataset()",
    ),
    ".hoodie": (
        "a Hudi table",
        "import hudi, pyarrow; source = pyarrow.Table.from_batches(hudi.HudiTable({!r}).read())",
    ),
    "_spark_metadata": (
        "a Spark streaming table (change `format` below if it is not Parquet)",
        "from pyspark.sql import SparkSession; "
        "source = SparkSession.builder.getOrCreate().read.load({!r}, format='parquet')",
    ),
}
_ICEBERG = (
    "an Iceberg table (load it from its catalog instead, if it has one)",
    "from pyiceberg.table import StaticTable; "
    "source = StaticTable.from_metadata({!r}).scan().to_arrow_batch_reader()",
)
# Iceberg calls its versions `v3` or `00003-<uuid>`. Any project may have a folder `metadata`.
_ICEBERG_VERSION = re.compile(
    r"(?:v(\d+)|(\d{5})-.+|(\d+)-[0-9a-f-]{36})(?:\.gz)?\.metadata\.json(?:\.gz)?"
)


def refuse_tables(path: str, checked: set[str], storage: Storage) -> None:
    """Raise if the path is a table's folder or lies in one. `checked` remembers the others."""
    # A link may lead into a table, or out of one to where its data is kept.
    for folders in storage.enclosing(path):
        for folder in itertools.takewhile(lambda folder: folder not in checked, folders):
            checked.add(folder)
            if (table := _table_at(folder, storage)) is not None:
                kind, code = table
                raise SourceError(
                    f"{path} belongs to {kind}, whose files may hold deleted, replaced or "
                    "uncommitted rows. Open the whole table in Python, filter it if you need a "
                    f"part, and pass it to `evaluate`: {code}"
                )


def _table_at(folder: str, storage: Storage) -> tuple[str, str] | None:
    metadata, names = storage.join(folder, "metadata"), []
    with contextlib.suppress(
        PermissionError
    ):  # An account may be shut out of folders above its own.
        for marker, (kind, code) in _TABLES.items():
            if storage.is_folder(storage.join(folder, marker)):
                return kind, code.format(folder)
        names = storage.names(metadata) if storage.is_folder(metadata) else []
    versions = [
        (int("".join(match.groups(""))), storage.join(metadata, name))
        for name in names
        if (match := _ICEBERG_VERSION.fullmatch(name))
    ]
    kind, code = _ICEBERG
    return (kind, code.format(max(versions)[1])) if versions else None
