"""Judgments and runs, from TREC files, dicts of dicts or tables."""

import bisect
import itertools
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple, cast

import numpy as np

from .. import _core
from .._inputs.keys import group_keys, key_column
from .._inputs.labels import factorize
from .._inputs.numbers import vector
from .._inputs.store import Store, by_halves, concatenated
from .._options import bad_option
from .._types import Array
from .batch import Role, SourceBatch, SourceError, quoted
from .paths import Paths, is_paths, list_files
from .scan import column_names, scan

_TABLE_FILE = re.compile(
    r".*\.(parquet|pq|arrows?|feather|ipc|csv|jsonl|ndjson|xlsx)(\.\w+)?", re.I
)
_BEIR_HEADER = re.compile(rb"\s*query-id\s+corpus-id\s+score[ \t]*\n", re.I)
_QUERY_NAMES = "query_id", "qid", "q_id", "query", "topic", "user_id", "user"
_DOCUMENT_NAMES = (
    "doc_id", "docid", "docno", "corpus_id", "document_id", "doc", "document", "item_id", "item",
)  # fmt: skip


class Kind(NamedTuple):
    """Judgments or a run."""

    is_grade: bool
    # The fields of a line.
    fields: tuple[str, ...]
    # What a table may call the column of values.
    value_names: tuple[str, ...]
    expected: str

    @property
    def value(self) -> str:
        return "grade" if self.is_grade else "score"

    def bad_value(self, shown: str) -> str:
        return f"the {self.value} {shown} is not {self.expected}"


QRELS = Kind(
    True,
    ("query", "iteration", "document", "grade"),
    ("relevance", "grade", "rel", "label", "score"),
    "a whole number of at most 7 digits",
)
RUN = Kind(
    False, ("query", "Q0", "document", "rank", "score", "tag"), ("score",), "a finite number"
)


def _is_nested(source: object) -> bool:
    """Whether it is a dict of dicts, rather than of columns."""
    return isinstance(source, Mapping) and isinstance(next(iter(source.values()), {}), Mapping)


def read_trec(source: object, kind: Kind, name: str) -> _core.TrecTable:
    """`name` is what errors call a source that is no file."""
    if _is_nested(source):
        return _from_dicts(cast("Mapping[object, object]", source), kind, name)
    if is_paths(source) and not all(_TABLE_FILE.fullmatch(f.path) for f in list_files(source)):
        return _from_files(source, kind)
    return _from_table(source, kind, name)


def _repeated(place: str, query: str, document: str) -> SourceError:
    return SourceError(
        f"{place}: the query {quoted(query)} has the document {quoted(document)} twice"
    )


def _from_files(source: Paths, kind: Kind) -> _core.TrecTable:
    from .text_blocks import TextFile, whole_lines

    blocks: list[bytes] = []
    starts, files = [], [TextFile(file.content()) for file in list_files(source)]
    for file in files:
        starts.append(sum(map(len, blocks)))
        blocks += (block.data for block in file.blocks(whole_lines))
    text, start, fields = b"".join(blocks), 0, kind.fields
    del blocks
    if kind.is_grade and (header := _BEIR_HEADER.match(text)):
        start, fields = header.end(), ("query", "document", "grade")

    def place(at: int) -> str:
        number = bisect.bisect_right(starts, at) - 1
        return files[number].place(1 + text.count(b"\n", starts[number], at))

    try:
        layout = len(fields), fields.index("document"), fields.index(kind.value)
        table = _core.TrecTable.from_text(text, start, layout, kind.is_grade)
    except _core.Fault as fault:
        at, field = fault.args[2:]
        found = text[at : text.index(b"\n", at)].split()
        problem = f"expected {len(fields)} fields ({', '.join(fields)}), but found {len(found)}"
        if field < len(fields):
            problem = kind.bad_value(quoted(found[field].decode(errors="replace")))
        raise SourceError(f"{place(at)}: {problem}") from None
    if repeat := table.first_repeat():
        raise _repeated(place(repeat[2]), *repeat[:2])
    if not len(table):  # A failed export must not pass for a run that scores 0.
        raise SourceError(f"{files[0].name} is empty")
    return table


def _from_dicts(source: Mapping[object, object], kind: Kind, name: str) -> _core.TrecTable:
    queries = []
    for query, documents in source.items():
        if not isinstance(documents, Mapping):
            raise bad_option(f"{name}[{query!r:.40}]", f"{{document: {kind.value}}}", documents)
        queries.append((query, documents if type(documents) is dict else dict(documents)))
    try:
        table = _core.TrecTable.from_dicts(queries, kind.is_grade)
    except _core.Fault as fault:
        what, _, row, column = fault.args
        query, documents = queries[row]
        place, problem = f"{name}[{query!r:.40}]", f"the {what} id is no string or integer"
        if what != "query":
            document, value = next(itertools.islice(documents.items(), column, None))
            place += f"[{document!r:.40}]"
            problem = kind.bad_value(f"{value!r:.40}") if what == "value" else problem
        raise SourceError(f"{place}: {problem}") from None
    # 7 and "7" are one id.
    if repeat := table.first_repeat():
        raise _repeated(name, *repeat[:2])
    return table


def _column_names(source: object, kind: Kind, name: str) -> list[str]:
    """Of the query, the document and the value."""
    present = column_names(source)
    folded = {own.casefold().replace("-", "_"): own for own in present}
    chosen = []
    for what, known in zip(
        ("query", "document", kind.value),
        (_QUERY_NAMES, _DOCUMENT_NAMES, kind.value_names),
        strict=True,
    ):
        if (found := next((folded[each] for each in known if each in folded), None)) is None:
            raise SourceError(
                f"{name} has no column for the {what}: name one of {present!r:.200} as one of "
                f"{', '.join(known)}"
            )
        chosen.append(found)
    return chosen


def _from_table(source: object, kind: Kind, name: str) -> _core.TrecTable:
    names = _column_names(source, kind, name)

    def consume(batches: Iterator[SourceBatch]) -> _core.TrecTable:
        store, kept = Store(), [batch for batch in batches if batch.rows]
        if not kept:
            return _core.TrecTable.from_dicts([], kind.is_grade)
        ends = list(itertools.accumulate(batch.rows for batch in kept))

        def place(row: int) -> str:
            number = bisect.bisect_right(ends, row)
            return f"{name}, {kept[number].locate(row - ends[number] + kept[number].rows)}"

        def ids(column: str) -> tuple[Array, list[object]]:
            parts = [store.keep(key_column(batch.columns[column], column)) for batch in kept]
            codes, keys = group_keys(by_halves(concatenated, parts), column)
            return codes.astype(np.int64), keys.tolist()

        queries, documents = ids(names[0]), ids(names[1])
        parts = [vector(batch.columns[names[2]], names[2]) for batch in kept]
        values = np.concatenate(parts, dtype=np.float64)
        try:
            table = _core.TrecTable.from_columns(queries, documents, values, kind.is_grade)
        except _core.Fault as fault:
            what, _, row, _ = fault.args
            if what == "value":
                raise SourceError(f"{place(row)}: {kind.bad_value(str(values[row]))}") from None
            raise SourceError(f"{name}: the {what} ids are no strings or integers") from None
        if table.first_repeat():
            pairs = queries[0] * len(documents[1]) + documents[0]
            row = int(np.argmax(np.diff(np.maximum.accumulate(factorize(pairs, name)[0])) == 0)) + 1
            query, document = (str(keys[codes[row]]) for codes, keys in (queries, documents))
            raise _repeated(place(row), query, document)
        return table

    return scan(source, dict(zip(names, (Role.KEY, Role.KEY, Role.NUMBER), strict=True)), consume)
