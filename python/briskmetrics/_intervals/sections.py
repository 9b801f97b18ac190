"""Intervals of values whose rows lie in several sections, each a random share of the units."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._types import Array
from .distributions import normal_test
from .estimates import Estimates, Settings

_LACKING = (
    "Some worker's share of the rows lacks what the interval needs, such as two of each class."
)


class Section(NamedTuple):
    """What one worker found for some slots, of which it had so many rows."""

    slots: Array
    rows: Array
    estimates: Estimates


@np.errstate(all="ignore")
def joined(sections: Sequence[Section], values: Array, settings: Settings) -> Estimates:
    """To first order, a value is the mean of its sections', whose errors are independent."""
    found, count = Estimates.none(len(values)), len(values)
    for section in sections:
        found.place(section.slots, section.estimates)
    slots = np.concatenate([section.slots for section in sections])
    if not (is_split := np.bincount(slots, minlength=count) > 1).any():
        return found
    rows = np.concatenate([section.rows for section in sections])
    shares = rows / np.bincount(slots, rows, count)[slots]
    low, high, errors, _ = np.concatenate([each.estimates.table for each in sections], axis=1)
    centres = np.concatenate([each.estimates.values for each in sections])
    below, above, error = (
        np.sqrt(np.bincount(slots, (shares * own) ** 2, count))
        for own in ((centres - low).clip(0), (high - centres).clip(0), errors)
    )
    distance = np.where(values == 0, 0, values / np.where(values > 0, below, above))
    whole = np.array([values - below, values + above, error, normal_test(distance * settings.z)])
    found.table[:, is_split] = whole[:, is_split]
    found.reasons = {text: where & ~is_split for text, where in found.reasons.items()}
    return found.void(is_split & np.isnan(error) & ~np.isnan(values), _LACKING)
