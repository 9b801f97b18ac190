"""Read tables that are in memory, and Polars queries, without copying their columns."""

from collections.abc import Generator, Hashable, Iterable, Mapping
from typing import Any

from .batch import BATCH_ROWS, SourceBatch, SourceError, count_rows_from
from .columns import is_instance
from .names import find_columns


def _own_names(source: Any) -> list[Hashable] | None:
    if isinstance(source, Mapping):
        return list(source)
    if is_instance(source, "pandas", "DataFrame") or is_instance(source, "polars", "DataFrame"):
        return list(source.columns)
    if is_instance(source, "polars", "LazyFrame"):
        return source.collect_schema().names()
    if is_instance(source, "pyarrow", "Table", "RecordBatch"):
        return source.schema.names
    return None


def table_names(source: object) -> list[str] | None:
    """The names of a table's columns, or None if the source is not a table."""
    names = _own_names(source)
    return None if names is None else [str(name) for name in names]


def read_table(source: Any, wanted: Iterable[str]) -> Generator[SourceBatch]:
    names = _own_names(source) or []
    positions = find_columns(wanted, [str(name) for name in names], "the table")
    keys = {name: names[position] for name, position in positions.items()}
    if not is_instance(source, "polars", "LazyFrame"):
        yield _batch(source, keys, 0, 1.0)
        return
    query, first = source.select(sorted(set(map(str, keys.values())))), 0
    can_stream = hasattr(query, "collect_batches")
    for frame in query.collect_batches(chunk_size=BATCH_ROWS) if can_stream else [query.collect()]:
        yield _batch(frame, keys, first, None)
        first += len(frame)


def _batch(
    table: Any, keys: dict[str, Hashable], first: int, progress: float | None
) -> SourceBatch:
    columns = {name: table[key] for name, key in keys.items()}
    lengths = {name: _length(name, column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        listed = ", ".join(f"{name!r} has {rows} rows" for name, rows in lengths.items())
        raise SourceError(f"the table's columns differ in length: {listed}")
    return SourceBatch(columns, max(lengths.values()), 0, count_rows_from(first), progress)


def _length(name: str, column: Any) -> int:
    is_scalar = not hasattr(column, "__len__") or getattr(column, "ndim", 1) == 0
    if is_scalar or isinstance(column, str | bytes | set | frozenset | Mapping):
        raise TypeError(f"column {name!r} must be a sequence of rows, not {type(column).__name__}")
    return column.shape[0] if hasattr(column, "tocsr") else len(column)
