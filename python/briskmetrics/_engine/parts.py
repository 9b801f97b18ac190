"""What is kept for each need: how it is read from a batch, merged, and made ready for a formula."""

from typing import Any, NamedTuple

import numpy as np

from .._errors import InputError
from .._inputs.forms import Ragged
from .._inputs.keys import checked_groups
from .._inputs.labels import in_order, label_vector, shown, target_type, unsupported
from .._inputs.numbers import check_values, numbers, vector
from .._inputs.placement import Placement
from .._inputs.store import Store
from .._statistics.class_scores import ClassCountError, ClassSums, distance_from_one
from .._statistics.counts import Tally
from .._statistics.ranked import read_groups, read_ranked, read_values
from .._statistics.requests import Request
from .._statistics.sums import Sums
from .._statistics.terms import read_pointwise
from .batch import Batch
from .held import Held
from .plan import ROW_READERS, Need

# By how much multiclass ROC AUC lets a row of probabilities miss a sum of 1.
_SUM_TOLERANCE = 1.001e-5


class Classes(NamedTuple):
    """For a need whose rows are held: the classes seen, so that one too many is refused at once."""

    labels: list[Any]
    columns: int

    def merged(self, other: "Classes", _: Placement | None) -> "Classes":
        return (
            self
            if self == other
            else Classes(in_order({*self.labels, *other.labels}), self.columns).checked()
        )

    def checked(self) -> "Classes":
        if len(self.labels) > max(self.columns, 2):
            raise ValueError(
                f"y_true has had {len(self.labels)} classes, {shown(self.labels)}, which is too "
                f"many for {self.columns} column(s) of scores."
            )
        return self


def column_name(need: Need) -> str:
    return ":".join(need.source)


def hold(batch: Batch, needs: list[Need], store: Store) -> Held:
    """The columns that `needs` read, which `read_part` has checked."""
    columns, readers = {}, []
    for need in needs:
        readers.append(need.request.reader)
        if (name := column_name(need)) not in columns:
            columns[name] = store.keep(numbers(batch.sources[need.source], need.source[0]))
    labels = batch.labels
    are_classes = labels.ndim == 1 and readers.count(read_values) < len(readers)
    classes = batch.classes if are_classes else None
    columns["y_true"] = store.keep(labels, (classes[0], classes[-1]) if classes else None)
    if batch.weights is not None:
        columns["weight"] = store.keep(batch.weights)
    if batch.slots is not None:
        columns["slot"] = store.keep(batch.slots[0], (0, batch.slots[1]))
    if read_groups in readers:
        columns["groups"] = store.keep(checked_groups(batch.groups))
    return Held(columns)


def check_held(need: Need, batch: Batch) -> Classes:
    """Refuses now what the metric would refuse once the rows are held."""
    argument, reader = need.source[0], need.request.reader
    other = numbers(batch.sources[need.source], argument)
    columns = other.shape[1] if other.ndim == 2 else 1
    if reader is read_values:
        rows = need.request.read(batch.truth, other)
        terms, domain = need.request.options
        Request(read_pointwise, terms).read(rows.truth, rows.other)
        if batch.weights is not None:
            check_values(batch.weights, "sample_weight", domain)
        return Classes([], columns)
    check_values(other, argument)
    if batch.weights is not None:
        check_values(batch.weights, "sample_weight")
    if reader is read_groups:
        label_vector(batch.labels, "y_true")
        vector(other, argument)
    if batch.labels.ndim == 1:
        is_roc = columns > 2 and reader is read_ranked and not need.request.options.wanted[0]
        if is_roc and distance_from_one(other) > _SUM_TOLERANCE:
            row = abs(np.sum(other, axis=1, dtype=np.float64) - 1).argmax()
            problem = "Multiclass ROC AUC needs probabilities, but the scores do not sum to 1"
            raise InputError(problem, argument, int(row))
        return Classes(batch.classes, columns).checked()
    if (
        type(batch.labels) is not Ragged
        and target_type(batch.labels, "y_true") != "multilabel-indicator"
    ):
        raise unsupported(batch.labels, "y_true")
    if batch.labels.shape != other.shape:
        raise ValueError(
            f"y_true and y_score have different shape: {batch.labels.shape} and {other.shape}."
        )
    return Classes([], columns)


def read_part(need: Need, batch: Batch, earlier: Any, store: Store) -> Any:
    """`earlier` is the part for some earlier rows, if there are any."""
    other = batch.sources[need.source]
    if need.decision is not None:
        if batch.labels.ndim == 1:
            return need.decision.counted(batch.labels, other, batch.weights, batch.slots)
        other = need.decision.decided(batch.labels, other)
    reader, options = need.request
    if reader in ROW_READERS:
        return check_held(need, batch)
    try:
        return reader(batch.truth, other, batch.weights, batch.slots, options)
    except ClassCountError as error:
        if not error.too_few:
            raise
    # Which column is whose cannot be known until every class has been seen.
    if isinstance(earlier, ClassSums):
        return _with_classes(need, earlier.classes).read(
            batch.truth, other, batch.weights, batch.slots
        )
    classes = waiting_classes(need, batch)
    return Held(hold(batch, [need], store).columns, classes)


def waiting_classes(need: Need, batch: Batch) -> frozenset[Any]:
    """The classes of rows that must wait for more of them, once their values are checked."""
    other = batch.sources[need.source]
    is_probability = need.request.options.names[1] == "y_proba"
    check_values(
        numbers(other, "y_score"), "y_score", "probability" if is_probability else "finite"
    )
    if batch.weights is not None:
        check_values(batch.weights, "sample_weight")
    return frozenset(batch.classes)


def _with_classes(need: Need, classes: list[Any]) -> Any:
    return need.request._replace(options=need.request.options._replace(labels=tuple(classes)))


def read_held(request: Any, need: Need, held: Held, slot_count: int | None) -> Any:
    other = held.columns[column_name(need)]
    other = (other, held.columns["groups"]) if request.reader is read_groups else other
    return request.read(
        held.columns["y_true"], other, held.columns.get("weight"), held.slots(slot_count)
    )


def merge_parts(
    need: Need, first: Any, second: Any, counts: tuple[Any, Any], placement: Placement | None
) -> Any:
    """`counts` are the numbers of slots in each."""
    if (type(first) is Held) != (type(second) is Held):
        request = _with_classes(need, (second if type(first) is Held else first).classes)
        first, second = (
            read_held(request, need, part, count) if type(part) is Held else part
            for part, count in zip((first, second), counts, strict=True)
        )
    merged = first.merged(second, placement)
    if type(merged) is Held and len(merged.classes) >= merged.columns[column_name(need)].shape[1]:
        return read_held(need.request, need, merged, placement and placement.count)
    return merged


def covers(part: Any, other: Any) -> bool:
    """Whether merging `other` into `part` is sure to work and to add no class."""
    if type(part) is not type(other):
        return False
    if type(part) is Held:
        return other.classes <= part.classes and part.is_like(other)
    if isinstance(part, Sums):
        if part.layout != other.layout or len(part.fields) != len(other.fields):
            return False
        return not isinstance(part, ClassSums) or _includes(part.classes, other.classes)
    same_shape = (
        part.columns == other.columns if type(part) is Classes else part.width == other.width
    )
    return same_shape and _includes(part.labels, other.labels)


def _includes(labels: list[Any], others: list[Any]) -> bool:
    return labels == others or set(others) <= set(labels)


def pooled(part: Any) -> Any:
    """A part with slots, as if all its rows had been read together."""
    if isinstance(part, Tally):
        pairs = None if part.pairs is None else part.pairs.sum(axis=-1)
        return type(part)(part.labels, part.table.sum(axis=-1), pairs, part.width)
    if not isinstance(part, Sums):
        return part
    total = part.replaced(part.pooled(part.fields).tolist())
    if (
        isinstance(part, ClassSums)
        and isinstance(total, ClassSums)
        and part.as_negative is not None
    ):
        total.as_negative = part.pooled(part.as_negative).tolist()
    return total
