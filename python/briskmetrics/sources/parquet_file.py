"""Read Parquet in bounded memory, however large its row groups are."""

from collections.abc import Iterator
from typing import Any

import pyarrow.parquet as pq

from .arrow import is_text, pa
from .batch import BATCH_BYTES, BATCH_ROWS, Role, Roles, SourceBatch, count_rows_from
from .names import find_columns

_BUFFER_BYTES = 1 << 20


def column_names(path: str) -> list[str]:
    with pa.OSFile(path) as stream:
        return pq.ParquetFile(stream).schema_arrow.names


def read(path: str, roles: Roles) -> Iterator[SourceBatch]:
    with pa.OSFile(path) as stream:
        footer = pq.ParquetFile(stream, pre_buffer=False)
        schema, metadata = footer.schema_arrow, footer.metadata
        find_columns(roles, schema.names, path)
        chunks = {name: _column_chunks(footer, name) for name in roles}
        as_dictionary = [
            name
            for name, role in roles.items()
            if role in (Role.LABEL, Role.KEY)
            and is_text(schema.field(name).type)
            and all(map(_has_few_values, chunks[name]))
        ]
        # Without a buffer size Arrow loads whole column chunks; with pre_buffer, the whole file.
        file = pq.ParquetFile(
            stream,
            metadata=metadata,
            read_dictionary=as_dictionary,
            buffer_size=_BUFFER_BYTES,
            pre_buffer=False,
            page_checksum_verification=True,
        )
        size = sum(_decoded_bytes(chunk) for name in roles for chunk in chunks[name])
        batch_rows = max(1, min(BATCH_ROWS, 2 * BATCH_BYTES * metadata.num_rows // max(size, 1)))
        first = 0
        for record in file.iter_batches(batch_rows, columns=list(roles)):
            columns = {name: record.column(name) for name in roles}
            for name in as_dictionary:
                columns[name].validate(full=True)  # Arrow trusts the file's dictionary indices.
            locate = count_rows_from(first, path)
            first += record.num_rows
            yield SourceBatch(
                columns, record.num_rows, 0, locate, first / max(metadata.num_rows, 1)
            )
        if first != metadata.num_rows:
            raise ValueError(f"found {first} of its {metadata.num_rows} rows")


def _column_chunks(file: Any, name: str) -> list[Any]:
    leaves = [i for i, parts in enumerate(file.reader.column_paths) if parts[0] == name]
    groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
    return [group.column(leaf) for group in groups for leaf in leaves]


def _has_few_values(chunk: Any) -> bool:
    """Arrow repeats a row group's growing dictionary in every batch: quadratic for unique ids."""
    return chunk.total_uncompressed_size <= 2 * _BUFFER_BYTES + 3 * chunk.num_values


def _decoded_bytes(chunk: Any) -> int:
    return max(chunk.total_uncompressed_size, 8 * chunk.num_values)
