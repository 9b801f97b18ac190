"""What a metric's values can be, which is all that an interval needs to know of it."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from .._types import Value

# All options of a metric, with their defaults.
type Options = Mapping[str, Any]


class Scale(NamedTuple):
    low: float = -math.inf
    high: float = math.inf
    # From the formula's summaries: the weights that the value is a share of, such as that of the
    # positive rows, with an axis for them if there are several. By default, that of all rows.
    bases: Callable[..., Value] | None = None
    # Whether the value is a mean over those bases, so that their errors partly cancel.
    is_mean: bool = False
    # Whether each row of the one base is simply a hit or a miss.
    is_proportion: bool = False
    # Whether it is a distance between estimates, which noise alone lifts above zero.
    is_distance: bool = False
    # Whether it is the whole area under the ROC curve, stretched to this scale.
    is_roc_area: bool = False
    # Why the rows cannot tell how sure the value is.
    problem: str | None = None


ANY_NUMBER = Scale()
NON_NEGATIVE = Scale(0.0)
AT_MOST_ONE = Scale(high=1.0)
SHARE = Scale(0.0, 1.0)
CORRELATION = Scale(-1.0, 1.0)
PROPORTION = SHARE._replace(is_proportion=True)


def hits_scale(options: Options) -> Scale:
    """Of a metric that counts rows, or with `normalize` gives their share."""
    return PROPORTION if options["normalize"] else NON_NEGATIVE
