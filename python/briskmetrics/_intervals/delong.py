"""DeLong's standard error of a binary AUC, or of the difference between two."""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np

from .. import _core
from .._errors import require
from .._inputs.forms import Numbers
from .._inputs.positive import scan_binary
from .._statistics.protocol import Columns
from .._statistics.ranking import NEGATIVE, POSITIVE, Areas, Ranking
from .._statistics.terms import Terms
from .._types import Array
from .estimates import Estimates, Settings, few_of_a_class, no_width
from .sample import Sample

_SPREAD = Terms("spread residual")


def _placements(ranking: Ranking, columns: Columns) -> tuple[Array, Array]:
    """Each row's doubled wins against the other class, and whether the row is positive."""
    rows, positive = ranking.loaded(columns)

    def kernel(codes: Numbers, sides: tuple[int, int | None]) -> tuple[Array, Array]:
        wins = _core.placements(((codes, sides), rows.prediction, None, None))
        return wins, np.equal(np.asarray(codes), sides[0])

    found = scan_binary(kernel, rows.truth, positive)[0]
    assert found is not None
    return found


def standard_error(ranking: Ranking, models: Sequence[Columns], observed: Areas) -> float:
    """Of one model's AUC, or of the first of two models' less the second's."""
    sizes = np.array([observed.fields[NEGATIVE], observed.fields[POSITIVE]])
    if sizes.min() < 2:
        return math.nan
    first, positive = _placements(ranking, models[0])
    second = _placements(ranking, models[1])[0] if models[1:] else np.broadcast_to(0.0, len(first))
    spreads = _SPREAD.read(Columns(first, second, None, (positive, 2))).moments(0)[2]
    return math.sqrt((spreads / (2 * sizes[::-1]) ** 2 / (sizes - 1) / sizes).sum())


def check_fit(sample: Sample) -> None:
    is_binary = all(columns[0].prediction.ndim == 1 for columns in sample.models.values())
    require(
        sample.scale.is_roc_area and is_binary and sample.is_plain,
        'method="delong" is for the whole binary ROC AUC, without sample_weight, clusters or '
        'strata. Use "auto".',
    )


def estimates(sample: Sample, settings: Settings) -> Estimates:
    """The normal interval and test, for a sample that fits."""
    (observed, values), scale, name = sample.observed(), sample.scale, sample.metric.name
    models, value = [each[0] for each in sample.models.values()], float(np.subtract.reduce(values))
    error = standard_error(cast(Ranking, sample.statistics[0]), models, cast(Areas, observed[0]))
    if math.isnan(error := error * (scale.high - scale.low)):
        return Estimates.none(1, None if math.isnan(value) else few_of_a_class(name))
    if not error and (value or len(models) == 1):
        return Estimates.none(1, no_width(name))
    p_value = math.erfc(abs(value) / error / math.sqrt(2)) if error else 1.0
    reach = settings.z * error
    return Estimates.of("delong", value - reach, value + reach, error, p_value)
