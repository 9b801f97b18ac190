"""A solution and a submission as one source, with their rows matched by id."""

import itertools
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from .ahead import read_ahead
from .arrow import (
    Array,
    decoded,
    first_true,
    from_numpy,
    is_list,
    is_text,
    one_chunk,
    pa,
    pc,
    recode,
    to_numpy,
)
from .batch import Role, Roles, SourceBatch, SourceError, cell_error, quoted
from .files import read_files, refuse_unused
from .options import ReadOptions
from .paths import DataFile, list_files
from .prepare import prepare
from .scan import Consumer, DerivedSource, scan_typing_labels
from .streams import join_batches
from .text_labels import LabelTyping
from .urls import without_credentials

Batches = Generator[SourceBatch]

_EXAMPLES = 3
# Short enough that splitting the items of one batch overlaps with scoring the last.
_BATCH_ROWS = 1 << 17


def _as_text(column: Array) -> Array:
    return one_chunk(decoded(column).cast(pa.large_string()))


def _comparable(batch: SourceBatch, roles: Roles, labels: LabelTyping) -> SourceBatch:
    """Typed columns as a CSV file would give them, so that Parquet's 7 matches CSV's."""
    columns, text_labels = dict(batch.columns), []
    for name, role in roles.items():
        column = columns[name]
        if role is Role.ID:
            columns[name] = _as_text(column)
        elif role is Role.ITEMS and is_list(column.type):
            columns[name] = column.cast(pa.large_list(pa.large_string()))
        elif role is Role.ITEMS:
            columns[name] = _as_text(column)
        elif role is Role.LABEL and is_text(column.type):
            encoded = one_chunk(decoded(column).cast(pa.string())).dictionary_encode()
            columns[name] = recode(encoded.dictionary, encoded.indices)
            text_labels.append(name)
    return labels.convert(replace(batch, columns=columns), text_labels)


def _whole(batches: Batches, path: str, on: str) -> SourceBatch:
    pieces = list(batches)
    if not pieces:
        raise SourceError(f"{path} has no rows")
    whole = join_batches(pieces)
    if (row := first_true(whole.columns[on].is_null())) is not None:
        raise cell_error(whole.locate(row), on, "the id is missing")
    return whole


def _examples(batch: SourceBatch, on: str, rows: NDArray[np.int64]) -> str:
    ids = batch.columns[on]
    listed = (
        f"{quoted(ids[row].as_py())} ({batch.locate(row)})" for row in rows[:_EXAMPLES].tolist()
    )
    return ", ".join(listed) + (", ..." if len(rows) > _EXAMPLES else "")


def _mismatch(
    first: tuple[str, SourceBatch], second: tuple[str, SourceBatch], on: str
) -> SourceError:
    problems = []
    for (path, batch), (other_path, other) in ((first, second), (second, first)):
        ids = batch.columns[on]
        repeats = np.flatnonzero(to_numpy(pc.index_in(ids, ids), np.int64) != np.arange(len(ids)))
        absent = np.flatnonzero(~to_numpy(pc.is_in(ids, other.columns[on]), bool))
        if len(repeats):
            examples = _examples(batch, on, repeats)
            problems.append(f"{len(repeats):,} row(s) of {path} repeat an id: {examples}")
        if len(absent):
            examples = _examples(batch, on, absent)
            problems.append(f"{len(absent):,} id(s) are missing from {other_path}: {examples}")
    return SourceError("; ".join(problems))


@dataclass(frozen=True)
class FilePair(DerivedSource):
    """Two files read in turns, so each batch has the columns of one. Rows are not matched.

    The `submitted` columns are the submission's, and all others the solution's. A name in
    `aliases` stands for another column of the solution, for when both files use one name.
    """

    solution: str
    submission: str
    submitted: frozenset[str]
    aliases: dict[str, str]

    @property
    def names(self) -> tuple[str, str]:
        """The two paths, fit for a message."""
        return without_credentials(self.solution), without_credentials(self.submission)

    def scan[T](self, roles: Roles, consume: Consumer[T], options: ReadOptions) -> T:
        def in_turns(labels: LabelTyping) -> Batches:
            first, second = self.read(roles, {}, labels, options)
            with closing(first), closing(second):
                for batches in itertools.zip_longest(first, second):
                    yield from (
                        prepare(batch, roles, options.drop_nulls) for batch in batches if batch
                    )

        return scan_typing_labels(in_turns, consume, roles, options)

    def read(
        self, roles: Roles, shared: Roles, labels: LabelTyping, options: ReadOptions
    ) -> tuple[Batches, Batches]:
        """The raw batches of each file. Both have the `shared` columns."""
        paths = self.solution, self.submission
        solution, submission = (list_files(path, options.filesystem) for path in paths)
        refuse_unused([*solution, *submission], options)

        def batches(files: list[DataFile], own: Roles) -> Batches:
            if not own:
                return
            with closing(read_files(files, own, labels, options, self.aliases)) as pieces:
                yield from (_comparable(piece, own, labels) for piece in pieces)

        true = {name: role for name, role in roles.items() if name not in self.submitted}
        predicted = {name: role for name, role in roles.items() if name in self.submitted}
        return (
            batches(solution, {**true, **shared}),
            batches(submission, {**predicted, **shared}),
        )


@dataclass(frozen=True)
class Joined(DerivedSource):
    """Each id must be in each file once. Both files are held in memory."""

    files: FilePair
    on: str

    def scan[T](self, roles: Roles, consume: Consumer[T], options: ReadOptions) -> T:
        return scan_typing_labels(
            lambda labels: self._batches(roles, labels, options), consume, roles, options
        )

    def _batches(self, roles: Roles, labels: LabelTyping, options: ReadOptions) -> Batches:
        first, second = self.files.read(roles, {self.on: Role.ID}, labels, options)
        solution = _whole(first, self.files.names[0], self.on)
        submission = _whole(second, self.files.names[1], self.on)
        places = self._places(solution, submission)

        def batch_from(start: int) -> SourceBatch:
            rows = places[start : start + _BATCH_ROWS]
            columns = {
                name: submission.columns[name].take(from_numpy(rows))
                if name in self.files.submitted
                else solution.columns[name].slice(start, len(rows))
                for name in roles
            }

            def locate(row: int) -> str:
                return f"{solution.locate(start + row)} with {submission.locate(int(rows[row]))}"

            return SourceBatch(columns, len(rows), 0, locate, (start + len(rows)) / len(places))

        starts = range(0, len(places), _BATCH_ROWS)
        yield from read_ahead(
            prepare(batch_from(start), roles, options.drop_nulls) for start in starts
        )

    def _places(self, solution: SourceBatch, submission: SourceBatch) -> NDArray[np.int64]:
        """The submission's row for each row of the solution."""
        found = pc.index_in(solution.columns[self.on], submission.columns[self.on])
        if not found.null_count:
            places = to_numpy(found, np.int64)
            if (np.bincount(places, minlength=submission.rows) == 1).all():
                return places
        first, second = zip(self.files.names, (solution, submission), strict=True)
        raise _mismatch(first, second, self.on)
