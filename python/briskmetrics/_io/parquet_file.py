"""Read Parquet in bounded memory, however large its row groups are.

Sizes are measured on rows read, because asking pyarrow for a column chunk's metadata aborts the
process when the footer is corrupt.
"""

import bisect
import itertools
from collections.abc import Iterator

import pyarrow.parquet as pq

from .arrow import is_text, pa
from .batch import BATCH_BYTES, BATCH_ROWS, Role, Roles, SourceBatch, count_rows_from
from .names import find_columns
from .storage import Content
from .streams import load_pandas_types

_SAMPLE_ROWS = 256
# Arrow repeats a row group's growing dictionary in every batch, which is quadratic for unique ids.
MAX_DICTIONARY = 1 << 18


def column_names(content: Content) -> list[str]:
    with content.open_for_arrow() as stream:
        return pq.ParquetFile(stream).schema_arrow.names


def _open(stream: pa.NativeFile, buffer_bytes: int, **options: object) -> pq.ParquetFile:
    # Without a buffer size Arrow loads whole column chunks; with pre_buffer, the whole file.
    return pq.ParquetFile(
        stream,
        buffer_size=buffer_bytes,
        pre_buffer=False,
        page_checksum_verification=True,
        **options,
    )


def _batch_rows(file: pq.ParquetFile, names: list[str]) -> int:
    """Fewer rows where lists or text make them wide."""
    wide = [name for name in names if not pa.types.is_primitive(file.schema_arrow.field(name).type)]
    sample = next(file.iter_batches(_SAMPLE_ROWS, columns=wide), None) if wide else None
    row_bytes = 8 * (len(names) - len(wide))
    if sample is not None and sample.num_rows:
        row_bytes += sample.get_total_buffer_size() // sample.num_rows
    return max(1, min(BATCH_ROWS, 2 * BATCH_BYTES // max(row_bytes, 1)))


def _records_from(
    file: pq.ParquetFile, first: int, names: list[str], batch_rows: int
) -> Iterator[pa.RecordBatch]:
    groups = range(file.num_row_groups)
    starts = [0, *itertools.accumulate(file.metadata.row_group(i).num_rows for i in groups)]
    group = bisect.bisect_right(starts, first) - 1 if first else 0
    skip = first - starts[group]
    for record in file.iter_batches(batch_rows, row_groups=groups[group:], columns=names):
        if skip < record.num_rows:
            yield record.slice(skip)
        skip = max(0, skip - record.num_rows)


def read(content: Content, roles: Roles) -> Iterator[SourceBatch]:
    path, buffer_bytes = content.name, content.buffer_bytes
    with content.open_for_arrow() as stream:
        file, names = _open(stream, buffer_bytes), list(roles)
        schema, metadata = file.schema_arrow, file.metadata
        find_columns(names, schema.names, path)
        load_pandas_types(map(schema.field, names))
        as_dictionary = [
            name
            for name, role in roles.items()
            if role in (Role.LABEL, Role.KEY, Role.GROUP) and is_text(schema.field(name).type)
        ]
        first, batch_rows = 0, _batch_rows(file, names)
        while True:
            file = _open(stream, buffer_bytes, metadata=metadata, read_dictionary=as_dictionary)
            for record in _records_from(file, first, names, batch_rows):
                columns = {name: record.column(name) for name in names}
                for column in columns.values():
                    column.validate(full=True)  # Arrow trusts the file's indices and text.
                locate = count_rows_from(first, path)
                first += record.num_rows
                progress = first / max(metadata.num_rows, first)
                yield SourceBatch(columns, record.num_rows, 0, locate, progress)
                small = [n for n in as_dictionary if len(columns[n].dictionary) <= MAX_DICTIONARY]
                if small != as_dictionary and first < metadata.num_rows:
                    as_dictionary = small
                    break
            else:
                break
        if first != metadata.num_rows:
            raise ValueError(f"found {first} of its {metadata.num_rows} rows")
