"""Open a `pyarrow.dataset.Dataset` or `Scanner` as a stream of record batches."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeGuard

from .columns import is_instance
from .names import find_columns

if TYPE_CHECKING:
    import pyarrow
    import pyarrow.dataset

_BATCH_ROWS = 1 << 17
_BATCH_ROWS_WITH_LISTS = 1 << 12  # A row may hold thousands of class scores.


def _is(
    source: object, kind: str
) -> "TypeGuard[pyarrow.dataset.Dataset | pyarrow.dataset.Scanner]":
    return is_instance(source, "pyarrow.dataset", kind)


def dataset_names(source: object) -> list[str] | None:
    """The names of the columns, or None if the source is no dataset or scanner."""
    if _is(source, "Scanner"):
        return source.projected_schema.names
    return source.schema.names if _is(source, "Dataset") else None


def opened(source: object, wanted: Iterable[str]) -> object:
    """A reader of a dataset's `wanted` columns, or of a scanner's own. Others pass unchanged."""
    if _is(source, "Scanner"):
        return source.to_reader()
    return _reader(source, list(wanted)) if _is(source, "Dataset") else source


def _reader(dataset: "pyarrow.dataset.Dataset", names: list[str]) -> "pyarrow.RecordBatchReader":
    import pyarrow as pa
    import pyarrow.dataset as ds

    find_columns(names, dataset.schema.names, "the dataset")
    has_lists = any(pa.types.is_nested(dataset.schema.field(name).type) for name in names)
    options = None
    if isinstance(getattr(dataset, "format", None), ds.ParquetFileFormat):
        # With pre_buffer, Arrow keeps all that it has read of a file.
        options = ds.ParquetFragmentScanOptions(
            pre_buffer=False,
            use_buffered_stream=True,
            buffer_size=1 << 20,
            page_checksum_verification=True,
        )
    return dataset.scanner(
        # As plain text, a name with a leading dot would be taken for a path into a struct.
        columns={name: ds.field(name) for name in names},
        batch_size=_BATCH_ROWS_WITH_LISTS if has_lists else _BATCH_ROWS,
        batch_readahead=1,
        fragment_readahead=1,
        fragment_scan_options=options,
        use_threads=False,  # Its threads run ahead of a slow consumer, and pile batches up.
    ).to_reader()
