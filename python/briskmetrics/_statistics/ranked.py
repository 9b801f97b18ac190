"""Summaries that need the rows in order of their scores, and so need all of the rows."""

from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._errors import InputError
from .._inputs.forms import Numbers
from .._inputs.keys import group_keys
from .._inputs.labels import Labels, factorize, label_vector, targets, unsupported
from .._inputs.numbers import check_rows, check_values, explain, numbers, unequal_lengths, vector
from .._inputs.positive import GREATER, not_a_label, scan_binary
from .._types import Array, Slots, Value
from .counts import row_totals
from .terms import SCORED, Terms, paired_numbers

POSITIVE, NEGATIVE, WINS, PAIRS, PRECISION, PARTIAL, KS, TURNS_BACK = range(8)


class Areas:
    """The fields of `src/ranking/sweeps/areas.rs` for a binary problem."""

    __slots__ = ("fields",)

    def __init__(self, fields: Any) -> None:
        self.fields = fields

    @property
    def weight(self) -> Value:
        return self.fields[POSITIVE] + self.fields[NEGATIVE]


class Rows(NamedTuple):
    """The rows themselves, for a formula that goes over them more than once."""

    truth: Any
    other: Any
    weights: Numbers | None
    slots: Slots

    @property
    def weight(self) -> Value:
        return row_totals(len(self.truth), self.weights, self.slots)[0]

    def per_row(self, values: Value) -> Array:
        """Each row's share of a value that its slot has, on the first axis."""
        if self.slots is None:
            return np.broadcast_to(values, (len(self.truth), *np.shape(values)))
        return np.moveaxis(values, -1, 0)[np.asarray(self.slots[0])]


class Ranking(NamedTuple):
    # Whether average precision and KS are wanted, and `max_fpr`.
    wanted: tuple[bool, bool, float | None] = (False, False, None)
    pos_label: Any = GREATER


def binary_areas(
    truth: Labels, scores: Numbers, weights: Any, slots: Slots, ranking: Ranking
) -> Areas | None:
    """None if there are more than two classes."""
    wanted, pos_label = ranking
    try:
        fields, classes = scan_binary(
            lambda codes, classes: _core.areas(
                ((codes, classes), scores, weights, slots), wanted, None
            ),
            truth,
            pos_label,
        )
    except _core.Fault as fault:
        raise explain(fault, SCORED, truth, scores, weights) from None
    if fields is None:
        return None
    if pos_label is not GREATER and len(classes) == 2 and pos_label not in classes:
        raise not_a_label(pos_label, classes)
    return Areas(fields)


def read_ranked(
    truth: Any, scores: Any, weights: Any, slots: Slots, ranking: Ranking
) -> Areas | Rows:
    """`Areas` for a binary problem. Others are averages of such problems, taken from `Rows`."""
    truth, scores = targets(truth, "y_true"), numbers(scores, "y_score")
    check_rows(SCORED, truth, scores, weights)
    if (
        truth.ndim == 1
        and scores.ndim == 1
        and (areas := binary_areas(truth, scores, weights, slots, ranking))
    ):
        return areas
    return Rows(truth, scores, weights, slots)


class GroupAreas(NamedTuple):
    """`areas` of each group within each slot, and as `slots` the slot of each such group."""

    areas: Areas
    slots: Slots

    @property
    def weight(self) -> Value:
        return self.areas.weight.sum()


def read_groups(
    truth: Any, scores_and_groups: Any, weights: Any, slots: Slots, _: None
) -> GroupAreas:
    truth, scores = label_vector(truth, "y_true"), vector(scores_and_groups[0], "y_score")
    check_rows(SCORED, truth, scores, weights)
    groups, keys = group_keys(scores_and_groups[1], "groups")
    if len(groups) != len(truth):
        raise unequal_lengths({"y_true": truth, "groups": groups})
    count = len(keys)
    if slots is not None:
        groups, cells = factorize(np.asarray(slots[0], np.int64) * count + groups, "groups")
        slots, count = (cells // count, slots[1]), len(cells)
    areas = binary_areas(truth, scores, weights, (groups, count), Ranking())
    if areas is None:
        raise unsupported(truth, "y_true")
    return GroupAreas(areas, slots)


class Domain(NamedTuple):
    """What a formula will demand of its rows, so that a stream can refuse them as they arrive."""

    terms: Terms
    weights: str = "non_negative"


def read_values(truth: Any, prediction: Any, weights: Any, slots: Slots, _: Domain) -> Rows:
    return Rows(*paired_numbers(truth, prediction, weights), weights, slots)


def quantile(values: Numbers, level: float, weights: Any, slots: Slots) -> Value:
    """Of each column. Where the level falls exactly between two values, their mean."""
    if values.ndim == 2:
        return np.array(
            [quantile(values[:, i], level, weights, slots) for i in range(values.shape[1])]
        )
    if weights is not None:
        check_values(weights, "sample_weight", "non_negative")
    try:
        sides = _core.quantile((None, values, weights, slots), level)
    except _core.Fault as fault:
        if fault.args[0] == "value":
            raise InputError(
                "Input y_true contains a value too large to compute with", "y_true", fault.args[2]
            ) from None
        raise explain(fault, SCORED, None, values, weights) from None
    lower, upper = sides.tolist() if slots is None else (sides[::2], sides[1::2])
    return lower / 2 + upper / 2
