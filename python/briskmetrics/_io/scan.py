"""Turn any source into a stream of column batches."""

import abc
import collections
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from typing import TYPE_CHECKING

from .batch import Retype, Role, Roles, SourceBatch
from .datasets import dataset_names, opened
from .options import ReadOptions
from .paths import is_paths, list_files
from .prepare import prepare
from .tables import read_table, table_names

if TYPE_CHECKING:
    from .text_labels import LabelTyping

__all__ = ["DerivedSource", "Role", "SourceBatch", "column_names", "scan"]

type Consumer[T] = Callable[[Iterator[SourceBatch]], T]


class DerivedSource(abc.ABC):
    """A source whose rows are made from those of others, such as a join of two files."""

    @abc.abstractmethod
    def scan[T](self, roles: Roles, consume: Consumer[T], options: ReadOptions) -> T:
        """Does what the function `scan` promises."""


def scan[T](
    source: object,
    roles: Mapping[str, Role],
    consume: Consumer[T],
    *,
    drop_nulls: bool = False,
    na_values: str | Iterable[str] | None = None,
    encoding: str | None = None,
    is_survey: bool = False,
    filesystem: object = None,
) -> T:
    """Call `consume` on the batches of the columns named in `roles`, and return its result.

    Labels in text files are typed from the rows read so far. When a later row changes their type,
    `consume` is abandoned and called again from the first row, so it must keep its state to itself.
    A source without rows may give no batch at all. The first label column holds the true labels.

    With `drop_nulls`, a label such as `NA` among words is refused as ambiguous. A caller that drops
    nulls only to look at the values, and not because the user asked, must say so by `is_survey`.
    """
    if not roles:
        raise ValueError("roles must name at least one column")
    options = ReadOptions.checked(drop_nulls, na_values, encoding, is_survey, filesystem)
    if isinstance(source, DerivedSource):
        return source.scan(roles, consume, options)

    def consume_prepared(batches: Iterator[SourceBatch]) -> T:
        return consume(prepare(batch, roles, drop_nulls) for batch in batches)

    if is_paths(source):
        files = list_files(source, filesystem)
        from .files import read_files, refuse_unused

        refuse_unused(files, options)
        return scan_typing_labels(
            lambda labels: read_files(files, roles, labels, options),
            consume_prepared,
            roles,
            options,
        )
    options.refuse_unused(has_text=False, has_untyped_cells=False)
    with closing(_read_memory(source, roles)) as batches:
        if words := options.na_values:
            from .na_values import with_nulls

            return consume_prepared(with_nulls(batch, words) for batch in batches)
        return consume_prepared(batches)


def column_names(source: object, encoding: str | None = None) -> list[str]:
    """The columns of a table, or those of the first file with its partition columns."""
    options = ReadOptions.checked(False, None, encoding)
    if is_paths(source):
        files = list_files(source)
        from .files import file_column_names

        return file_column_names(files, options)
    names = dataset_names(source) or table_names(source)
    if names is not None:
        return names
    _require_stream(source)
    from .streams import stream_names

    return stream_names(source)


def _require_stream(source: object) -> None:
    if not hasattr(source, "__arrow_c_stream__") and not hasattr(source, "to_arrow_reader"):
        raise TypeError(
            "source must be a pandas, Polars or Arrow table, a dict of columns, an Arrow stream "
            f"or dataset, or a path, glob, folder or list of them, not {type(source).__name__}"
        )


def _read_memory(source: object, roles: Mapping[str, Role]) -> Generator[SourceBatch]:
    if table_names(source) is not None:
        return read_table(source, roles)
    source = opened(source, roles)
    _require_stream(source)
    from .streams import read_stream

    return read_stream(source, roles)


def scan_typing_labels[T](
    read: Callable[["LabelTyping"], Generator[SourceBatch]],
    consume: Consumer[T],
    roles: Roles,
    options: ReadOptions,
) -> T:
    """Consume what `read` gives, from the start again whenever the labels' type changes."""
    from .text_labels import LabelTyping

    labels = LabelTyping(roles, options)

    def read_all() -> Generator[SourceBatch]:
        yield from read(labels)
        labels.finish()

    while True:  # Each restart widens the type of a column, so there are few.
        try:
            with closing(read_all()) as batches:
                try:
                    return consume(batches)
                except ValueError:
                    # Classes named 1.1 and 1.2 are refused as continuous, and a first NA as
                    # missing, until a class 2a shows that all of them are text.
                    if labels.may_change:
                        collections.deque(batches, maxlen=0)
                    raise
        except Retype:
            continue
