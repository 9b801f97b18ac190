"""Where an evaluator's rows came from, so that no merge counts them twice."""

import os
from typing import NamedTuple, Self

from .._errors import require
from .._statistics.protocol import Tree


class Provenance(NamedTuple):
    # A random name for each evaluator that began with rows of its own. Copies and files keep it.
    origins: frozenset[str] = frozenset()
    # How many rows `drop_nulls` left out.
    dropped: int = 0

    def begun(self) -> Self:
        return self if self.origins else self._replace(origins=frozenset([os.urandom(16).hex()]))

    def merge(self, other: Self) -> Self:
        require(
            self.origins.isdisjoint(other.origins),
            "These rows are already in: both states hold those of one evaluator, as a state does "
            "with its copy, or with a merge that includes it. They would count twice.",
        )
        return type(self)(self.origins | other.origins, self.dropped + other.dropped)

    def to_state(self) -> Tree:
        return {"origins": sorted(self.origins), "dropped": self.dropped}

    @classmethod
    def restored(cls, tree: Tree) -> Self:
        """Format version 1 has neither field."""
        origins, dropped = tree.get("origins", []), tree.get("dropped", 0)
        are_names = type(origins) is list and all(type(each) is str for each in origins)
        require(are_names and type(dropped) is int and dropped >= 0, "its origins are malformed")
        return cls(frozenset(origins), dropped)
