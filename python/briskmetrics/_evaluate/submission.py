"""A solution and a submission as one source."""

import copy
import dataclasses
import os

from .._engine.selection import Selection, in_column_order
from .._errors import UsageError, public, require
from .._io.scan import DerivedSource
from .._io.urls import without_credentials


@public
@dataclasses.dataclass(frozen=True)
class Submission:
    """A source for `evaluate`: two files whose rows are matched by the id in the column `on`.

    Predictions and scores come from the submission, and all other columns from the solution.

    Attributes:
        solution: The path or URL of the file with the truth.
        submission: The path or URL of the file with the predictions, in any order.
        on: The column of ids. Each id must be in both files, once.
    """

    solution: str | os.PathLike[str]
    submission: str | os.PathLike[str]
    on: str

    def __repr__(self) -> str:
        return without_credentials(
            f"Submission({self.solution!r}, {self.submission!r}, on={self.on!r})"
        )


def joined(
    source: Submission, selection: Selection
) -> tuple[DerivedSource, DerivedSource, Selection]:
    """The matched rows; the same values unmatched, which are quicker to look at; their columns."""
    from .._io.join import FilePair, Joined

    submitted = frozenset(n for each in selection.models.values() for n in in_column_order(each))
    truth = selection.truth
    require(
        source.on not in submitted.union(in_column_order(truth)),
        f"on (--on) must be the column of ids, but {source.on!r} is scored.",
        UsageError,
    )
    keys = set(selection.by) - {each.column for each in selection.quantiles}
    for name in submitted.intersection([*keys, *selection.others.values()]):
        raise UsageError(f"{name!r} names both the predictions and a column of the solution.")
    aliases = {
        f"{name} (solution)": name for name in submitted.intersection(in_column_order(truth))
    }
    if aliases:
        names = tuple(f"{n} (solution)" if n in submitted else n for n in in_column_order(truth))
        selection = copy.copy(selection)
        selection.truth = names[0] if isinstance(truth, str) else names
    files = FilePair(os.fspath(source.solution), os.fspath(source.submission), submitted, aliases)
    return Joined(files, source.on), files, selection
