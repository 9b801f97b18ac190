"""What a statistic and its summaries must do. No other layer asks which kind it has."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from .. import _core
from .._errors import require
from .._inputs.forms import Numbers
from .._inputs.labels import in_order, is_label
from .._inputs.loading import load
from .._inputs.logits import Form
from .._inputs.placement import Placement
from .._inputs.positive import Rule
from .._inputs.store import by_halves
from .._types import Array, Label, Slots, Value
from . import regrouping
from .units import LeftOut, Units

# Plain data and arrays, as a state file holds them. Nothing in one is trusted when it is read.
type Tree = dict[str, Any]
# A column as the user gave it, or in any form that loading gives. Each statistic loads its own.
type Unloaded = Any


class Columns(NamedTuple):
    """Rows to summarise, and what is known of their classes."""

    truth: Unloaded
    prediction: Unloaded
    weights: Numbers | None = None
    slots: Slots = None
    groups: Unloaded = None
    # The class that high scores speak for. Without it, a statistic follows its function.
    positive: Rule | None = None
    # All classes in sorted order, which these rows may not show.
    classes: Sequence[Label] | None = None


class Weighed(Protocol):
    """Whatever a formula takes knows the weight of the rows behind it."""

    @property
    def weight(self) -> Value: ...


class Summary:
    """What a stream keeps of some rows. It never changes, and its tables end in an axis of slots.

    `merge` is associative and commutative, up to rounding and the order of slots.
    """

    __slots__ = ()
    # The classes seen, in sorted order, if the summary depends on them.
    classes: Sequence[Label] = ()
    # How many columns of scores or labels each row has, if the summary depends on that.
    width = 0

    def merge(self, other: Self, placement: Placement | None) -> Self:
        """Both together. Without slots there is no placement."""
        raise NotImplementedError

    @classmethod
    def total(cls, summaries: Sequence[Self]) -> Self:
        """Many without slots, of which the first need not cover the others, merged at once."""
        return by_halves(lambda first, second: first.merge(second, None), summaries)

    def pool(self) -> Self:
        """All slots as one, without the axis."""
        return self

    def take(self, slots: Array) -> Self:
        """Only these slots."""
        return self

    def regroup(self, targets: Array, count: int) -> Self:
        """With each slot merged into its target, which is one of `count` new slots."""
        return regrouping.regrouped(self, targets, count)

    def without_each(self, targets: Array, count: int) -> Self:
        """In each slot, all the other slots with its target."""
        return regrouping.without_each(self, targets, count)

    def under(self, rule: Rule | None) -> Self:
        """For an evaluation that finds the positive class by this rule."""
        return self

    def covers(self, other: Self) -> bool:
        """Whether merging `other` is sure to work and to add no class."""
        mine, theirs = self.classes, other.classes
        is_alike = type(self) is type(other) and self.width == other.width
        return is_alike and (mine is theirs or mine == theirs or set(theirs) <= set(mine))

    @property
    def awaits_classes(self) -> bool:
        """Whether it is too early to tell what the classes mean."""
        return len(self.classes) == 1

    @property
    def cells(self) -> float:
        """Roughly how many numbers each slot has."""
        return len(self.classes)

    @property
    def is_small(self) -> bool:
        """Whether a stream can afford to keep a hundred summaries that this one covers."""
        return self.cells <= 1024

    def to_state(self) -> Tree:
        raise NotImplementedError


class Saved(NamedTuple):
    """What a summary from a file must agree with."""

    rows: int
    # The shape of the axis of slots: empty, or its length.
    slots: tuple[int, ...]
    # The kept rows if there are any, and what is known of the classes.
    columns: Columns

    def table(self, table: Array, *shape: int) -> Array:
        is_fit = table.shape == (*shape, *self.slots) and table.dtype in (np.float64, np.int64)
        require(is_fit, "a table has the wrong shape")
        return table

    @staticmethod
    def labels(labels: list[Label], *, ordered: bool = True) -> list[Label]:
        require(type(labels) is list and labels and all(map(is_label, labels)), "bad labels")
        expected = in_order(set(labels))
        require(labels == expected if ordered else len(labels) == len(expected), "labels repeat")
        return labels


class Draws(Protocol):
    """The bootstrap's draws of units, which are clusters or rows."""

    seed: int
    units: int
    # Whether rows count alike, are drawn singly, and only one statistic needs to see the draws.
    is_plain: bool
    # Whether plain draws keep the size of each class.
    by_class: bool

    @property
    def unit_of_row(self) -> Array: ...

    def design(self, replicates: range) -> _core.Design: ...


class Replicates(NamedTuple):
    """For a run of replicates, `of` gives each model's summary with a slot for each."""

    of: Callable[[range], Sequence[Weighed]]
    # The size of a slot, which limits the length of a run.
    cells: int
    # Whether the draws depend on which models there are.
    is_joint: bool = False


class Statistic[S: Weighed]:
    """One way to summarise rows. Those with equal keys are equal, and share a pass."""

    # The name under which it is saved, then its options as plain data.
    key: tuple[object, ...]
    # The fields of `Columns` that a caller must fill.
    roles: tuple[str, ...] = ("truth", "prediction")
    # Whether a stream must keep its rows, to `read` them all at the end.
    keeps_rows = False
    # Whether `accumulate_after` saves it work.
    follows_earlier = False
    # Whether it reads `Columns.positive` and `Columns.classes`.
    reads_classes = False
    # Whether its own options say which class each column of scores stands for.
    names_columns = False
    # The values that a score may take.
    domain = "finite"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Statistic) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def read(self, columns: Columns) -> S:
        """What a formula takes, from all rows at once. It checks them as it reads."""
        raise NotImplementedError

    def read_counted(self, columns: Columns, rows: Array) -> S:
        """As `read`, where each row stands for `rows` equal ones, and has their total weight."""
        each, weights, slots = np.repeat(np.arange(len(rows)), rows.astype(np.intp)), *columns[2:4]
        truth, prediction = columns.truth[each], columns.prediction[each]
        weights = None if weights is None else (np.asarray(weights) / rows)[each]
        return self.read(Columns(truth, prediction, weights, slots and (slots[0][each], slots[1])))

    def for_logits(self) -> "tuple[Statistic[Weighed], Form]":
        """The statistic to use if the scores are logits, and the form in which it reads them."""
        return self, "probabilities"

    def accumulate(self, columns: Columns) -> Summary:
        """What a stream keeps of one batch. By default, what `read` gives."""
        return self.read(columns)  # type: ignore[return-value]

    def accumulate_after(self, earlier: Summary, columns: Columns) -> Summary:
        """As `accumulate`, for a summary that is sure to be merged with `earlier`."""
        raise NotImplementedError

    def check(self, summary: Any, columns: Columns) -> None:
        """Refuses a stream's summary if no later batch can mend it."""

    def complete(self, summary: Any, columns: Columns) -> S:
        """What a formula takes, from a stream's summary and any rows that it kept."""
        return self.read(columns) if self.keeps_rows else summary

    def widest(self, summary: Any, others: "Sequence[Statistic[Weighed]]") -> "Statistic[Weighed]":
        """A statistic that serves for this one, and for as many of the others as it can."""
        return self

    def restore(self, tree: Tree, saved: Saved) -> Summary:
        """The summary whose `to_state` gave the tree."""
        raise NotImplementedError

    def simplified(self, columns: Columns) -> "tuple[Statistic[Weighed], Columns]":
        """The same, with rows that can be picked, and the work done that no subset need repeat."""
        truth, prediction = load(columns.truth, "y_true"), load(columns.prediction, "y_pred")
        return self, columns._replace(truth=truth, prediction=prediction)

    def leave_out(self, columns: Columns, units: Units) -> LeftOut[Weighed] | None:
        """What a formula takes without each cell of units, if one pass can tell that."""
        if self.keeps_rows:
            return None
        by_cell = self.accumulate(columns._replace(slots=units.as_slots))
        complete = functools.partial(self.complete, columns=columns)
        return LeftOut.of(by_cell, units.cells, units.slot_count, complete)

    def resample(self, models: Sequence[Columns], observed: Any, draws: Draws) -> Replicates | None:
        """A quicker way to bootstrap than reading the drawn rows anew, if there is one."""
        return None

    def shuffle(self) -> "Shuffle | None":
        """How a cluster reads kept rows without bringing them together, if it can."""
        return None


class Shuffle(Protocol):
    """A statistic that can be read off ranges of sorted scores, each on another worker."""

    def sides(self, columns: Columns) -> tuple[Array, Numbers]:
        """Whether each row is positive, and its score."""

    def sweep(self, rows: Columns, position: list[float] | None) -> Array:
        """[field] of a range at `position` among all rows, or [field, slot] of whole cells.

        A position is the positive and the negative weight above the range, and of all rows; the
        least weight above 0 of any row, at most 1; and the highest score with weight below it.
        """

    def combine(self, ranges: Array) -> Array:
        """[field] of a cell, from the [range, field] of its ranges."""

    def condense(self, fields: Array, slots: tuple[Array, int]) -> Array:
        """[field, slot] from [field, cell]. Results for different cells add up."""

    def from_fields(self, fields: Value) -> Weighed:
        """What the formula takes, from condensed fields."""
