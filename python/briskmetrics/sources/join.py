"""A solution and a submission as one source, with their rows matched by id."""

from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrow import decoded, first_true, from_numpy, is_list, is_text, one_chunk, pa, pc, to_numpy
from .batch import BATCH_ROWS, Role, Roles, SourceBatch, SourceError, cell_error, quoted
from .files import read_files
from .paths import list_files
from .prepare import prepare
from .scan import Consumer, DerivedSource, T, scan, scan_typing_labels
from .streams import join_batches
from .text_cells import recode
from .text_labels import LabelTyping

_EXAMPLES = 3


def _as_text(column: Any) -> Any:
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


def _read_whole(path: str, on: str, roles: Roles, labels: LabelTyping) -> SourceBatch:
    roles = {**roles, on: Role.ID}
    with closing(read_files(list_files(path), roles, labels)) as batches:
        pieces = [_comparable(batch, roles, labels) for batch in batches]
    if not pieces:
        raise SourceError(f"{path} has no rows")
    whole = join_batches(pieces)
    if (row := first_true(whole.columns[on].is_null())) is not None:
        raise cell_error(whole.locate(row), on, "the id is missing")
    return whole


def _examples(batch: SourceBatch, on: str, rows: NDArray[Any]) -> str:
    ids = batch.columns[on]
    listed = (
        f"{quoted(ids[row].as_py())} ({batch.locate(row)})" for row in rows[:_EXAMPLES].tolist()
    )
    return ", ".join(listed) + (", ..." if len(rows) > _EXAMPLES else "")


def _mismatch(sides: Iterable[tuple[str, SourceBatch]], on: str) -> SourceError:
    first, second = sides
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
class Joined(DerivedSource):
    """Each id must be in each file once. Both files are held in memory.

    The `submitted` columns are the submission's, and all others the solution's. A name in
    `aliases` stands for another column of the solution, for when both files use one name.
    """

    solution: str
    submission: str
    on: str
    submitted: frozenset[str]
    aliases: dict[str, str]

    def scan(self, roles: Roles, consume: Consumer[T], drop_nulls: bool) -> T:
        if self.submitted.isdisjoint(roles):
            own = {self.aliases.get(name, name): role for name, role in roles.items()}

            def renamed(batch: SourceBatch) -> SourceBatch:
                return replace(batch, columns=self._from_solution(batch, roles))

            return scan(
                self.solution, own, lambda all_: consume(map(renamed, all_)), drop_nulls=drop_nulls
            )
        return scan_typing_labels(lambda labels: self._batches(roles, labels, drop_nulls), consume)

    def _from_solution(self, batch: SourceBatch, names: Iterable[str]) -> dict[str, Any]:
        return {name: batch.columns[self.aliases.get(name, name)] for name in names}

    def _batches(
        self, roles: Roles, labels: LabelTyping, drop_nulls: bool
    ) -> Generator[SourceBatch, None, None]:
        own = [name for name in roles if name not in self.submitted]
        theirs = {name: role for name, role in roles.items() if name in self.submitted}
        own_roles = {self.aliases.get(name, name): roles[name] for name in own}
        solution = _read_whole(self.solution, self.on, own_roles, labels)
        submission = _read_whole(self.submission, self.on, theirs, labels)
        places = self._places(solution, submission)

        def batch_from(start: int) -> SourceBatch:
            rows = places[start : start + BATCH_ROWS]
            columns = {
                name: column.slice(start, len(rows))
                for name, column in self._from_solution(solution, own).items()
            } | {name: submission.columns[name].take(from_numpy(rows)) for name in theirs}

            def locate(row: int) -> str:
                return f"{solution.locate(start + row)} with {submission.locate(int(rows[row]))}"

            return SourceBatch(columns, len(rows), 0, locate, (start + len(rows)) / len(places))

        for start in range(0, len(places), BATCH_ROWS):
            yield prepare(batch_from(start), roles, drop_nulls)

    def _places(self, solution: SourceBatch, submission: SourceBatch) -> NDArray[Any]:
        """The submission's row for each row of the solution."""
        found = pc.index_in(solution.columns[self.on], submission.columns[self.on])
        if not found.null_count:
            places = to_numpy(found, np.int64)
            if (np.bincount(places, minlength=submission.rows) == 1).all():
                return places
        raise _mismatch([(self.solution, solution), (self.submission, submission)], self.on)
