"""Which query each row of a log belongs to."""

from typing import NamedTuple

import numpy as np

from .. import _core
from .._errors import InputError
from .._types import Array, Data, Slots
from .forms import Coded, Numbers, chunks_of, value_at
from .keys import group_keys, key_column, sorted_slots
from .labels import Labels, factorize
from .numbers import explain


class Queries(NamedTuple):
    """Queries, numbered by first appearance."""

    # Each row's query or, if each query's rows lie together, the bounds of the queries.
    places: Array
    size: int
    are_together: bool
    # Each query's slot.
    slots: Slots = None

    @property
    def of_rows(self) -> Array:
        if not self.are_together:
            return self.places
        return np.arange(self.size, dtype=np.int32).repeat(np.diff(self.places))

    def weights(self, of_rows: Numbers, groups: Data | None) -> Array:
        """Each query's weight, which all its rows must have. `groups` names them in an error."""
        queries = self.of_rows
        try:
            return _core.query_weights(of_rows, queries, self.size)
        except _core.Fault as fault:
            if fault.args[1] == 2:
                raise explain(fault, ("", ""), None, None, of_rows) from None
            row = fault.args[2]
        first = int(np.argmax(queries == queries[row]))
        problem = (
            f"have the weights {value_at(of_rows, first)} and {value_at(of_rows, row)}, but a "
            "ranking metric weighs whole queries. Give all rows of a query one weight, such as the "
            "mean or the sum of theirs."
        )
        if groups is None:
            raise ValueError(f"The rows of one query {problem}")
        [key] = key_column(groups, "groups")[np.array([row])].tolist()
        raise InputError(f"The rows of the query {key!r:.60} {problem}", "sample_weight", row)


def _numbered(ids: Numbers) -> tuple[Queries, Array]:
    """The queries, and the id of each."""
    kinds = {chunk.dtype.kind for chunk in chunks_of(ids)}
    if len(kinds) == 1 and "f" not in kinds and (bounds := _core.run_bounds(ids)) is not None:
        firsts = ids[bounds[:-1]]
        if len(factorize(firsts, "groups")[1]) == len(firsts):
            return Queries(bounds, len(firsts), True), firsts
    codes, distinct = factorize(ids, "groups")
    return Queries(codes, len(distinct), False), distinct


def queries_of(groups: Labels, slots: Slots) -> Queries:
    """Where the rows of a group lie in several slots, each part is a query of its own."""
    ids = groups.codes if isinstance(groups, Coded) else groups
    if slots is None:
        return _numbered(ids)[0]
    codes, distinct = factorize(ids, "groups")
    cells = np.multiply(slots[0], len(distinct), dtype=np.int64)
    queries, cells = _numbered(np.add(cells, codes, out=cells))
    return queries._replace(slots=(cells // len(distinct), slots[1]))


def sorted_queries(groups: Labels) -> Array:
    """The numbers that `queries_of` gives, in the order of the queries' keys."""
    return sorted_slots((group_keys(groups, "groups")[1],))
