"""Read Arrow IPC, in the file (Feather) and stream layouts."""

from collections.abc import Iterator

from .arrow import pa
from .batch import BATCH_ROWS, Roles, SourceBatch, count_rows_from
from .names import find_columns
from .storage import Content
from .streams import load_pandas_types

type _Reader = pa.ipc.RecordBatchFileReader | pa.RecordBatchReader


def _open(stream: pa.NativeFile, fields: list[int] | None = None) -> _Reader:
    stream.seek(0)
    is_file = stream.read(6) == b"ARROW1"
    stream.seek(0)
    options = pa.ipc.IpcReadOptions(included_fields=fields)
    return (pa.ipc.open_file if is_file else pa.ipc.open_stream)(stream, options=options)


def column_names(content: Content) -> list[str]:
    with content.open_for_arrow() as stream:
        return _open(stream).schema.names


def _records(stream: pa.NativeFile, reader: _Reader) -> Iterator[tuple[pa.RecordBatch, float]]:
    if isinstance(reader, pa.RecordBatchReader):
        return ((record, stream.tell() / stream.size()) for record in reader)
    count = reader.num_record_batches
    return ((reader.get_batch(index), (index + 1) / count) for index in range(count))


def read(content: Content, roles: Roles) -> Iterator[SourceBatch]:
    path = content.name
    with content.open_for_arrow() as stream:
        schema = _open(stream).schema
        positions = find_columns(roles, schema.names, path)
        load_pandas_types(map(schema.field, positions.values()))
        first = 0
        for record, progress in _records(stream, _open(stream, sorted(positions.values()))):
            record.validate(full=True)  # Arrow trusts the file's offsets and indices.
            for start in range(0, record.num_rows, BATCH_ROWS):
                part = record.slice(start, BATCH_ROWS)
                columns = {name: part.column(name) for name in roles}
                yield SourceBatch(columns, part.num_rows, 0, count_rows_from(first, path), progress)
                first += part.num_rows
