"""Read streams of Arrow record batches, and even out the sizes of batches."""

import bisect
import itertools
from collections.abc import Generator, Iterable, Iterator
from typing import Any

from .arrow import one_chunk, pa
from .batch import BATCH_BYTES, BATCH_ROWS, SourceBatch, count_rows_from
from .names import find_columns


def _open(source: Any) -> "pa.RecordBatchReader":
    if isinstance(source, pa.RecordBatchReader):
        return source
    if hasattr(source, "__arrow_c_stream__"):
        return pa.RecordBatchReader.from_stream(source)
    return source.to_arrow_reader()  # A DuckDB connection that has executed a query.


def stream_names(source: object) -> list[str]:
    if hasattr(source, "description"):  # Asking DuckDB for a stream would run or use up the query.
        return [column[0] for column in source.description]
    return _open(source).schema.names


def read_stream(source: object, wanted: Iterable[str]) -> Generator[SourceBatch]:
    reader, first = _open(source), 0
    positions = find_columns(wanted, reader.schema.names, "the stream")

    def pieces() -> Iterator[SourceBatch]:
        nonlocal first
        for record in reader:
            columns = {name: record.column(position) for name, position in positions.items()}
            yield SourceBatch(columns, record.num_rows, 0, count_rows_from(first), None)
            first += record.num_rows

    yield from coalesce(pieces())


def load_pandas_types(fields: Iterable["pa.Field"]) -> None:
    """Teaches Arrow the periods and intervals of pandas, for files opened from now on."""
    names = ((field.metadata or {}).get(b"ARROW:extension:name", b"") for field in fields)
    if any(name.startswith(b"pandas.") for name in names):
        import pandas

        pa.array(pandas.arrays.IntervalArray.from_breaks([0, 1]))  # The first use registers both.


def _types(batch: SourceBatch) -> "list[pa.DataType]":
    return [column.type for column in batch.columns.values()]


def _size(column: "pa.Array") -> int:
    try:
        return column.nbytes
    except pa.ArrowTypeError:  # pyarrow 22 cannot measure string views.
        return column.get_total_buffer_size()


def coalesce(pieces: Iterable[SourceBatch]) -> Generator[SourceBatch]:
    """Join runs of small batches, so that the cost per batch is spread over many rows."""
    run: list[SourceBatch] = []
    rows = size = 0
    enough = BATCH_ROWS // 8  # The first comes sooner, for those who only take a look.
    for piece in pieces:
        if run and (piece.rows >= BATCH_ROWS // 2 or _types(piece) != _types(run[0])):
            yield join_batches(run)
            run, rows, size = [], 0, 0
        if piece.rows:
            run.append(piece)
            rows += piece.rows
            # Each piece also costs about a kilobyte of Python objects.
            size += 1024 + sum(map(_size, piece.columns.values()))
        if run and (rows >= enough or size >= BATCH_BYTES):
            yield join_batches(run)
            run, rows, size, enough = [], 0, 0, BATCH_ROWS // 2
    if run:
        yield join_batches(run)


def _concatenate(arrays: "list[pa.Array]") -> "pa.Array | pa.ChunkedArray":
    chunked = pa.chunked_array(arrays)
    try:
        return one_chunk(chunked)
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:
        return chunked  # Dictionaries that hold nulls, or outgrow their index type, stay apart.


def join_batches(run: list[SourceBatch]) -> SourceBatch:
    """One batch of consecutive ones, whose columns have the same types."""
    if len(run) == 1:
        return run[0]
    starts = [0, *itertools.accumulate(piece.rows for piece in run)]
    locators = [piece.locate for piece in run]

    def locate(row: int) -> str:
        index = bisect.bisect_right(starts, row) - 1
        return locators[index](row - starts[index])

    columns = {name: _concatenate([p.columns[name] for p in run]) for name in run[0].columns}
    return SourceBatch(columns, starts[-1], 0, locate, run[-1].progress)
