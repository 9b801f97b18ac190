"""What every method is told, and what it gives for each slot."""

import dataclasses
import math
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from .._metrics.scales import Scale
from .._options import check_choice, check_integer, check_real
from .._types import Array, Value

# The name of one model, or of two to compare.
type Contrast = tuple[str, ...]
MAX_RESAMPLES = 10_000_000
FEW_UNITS = "An interval needs at least two rows, or two clusters, in some stratum."


class Settings(NamedTuple):
    method: str = "auto"
    confidence: float = 0.95
    n_resamples: int = 2000
    seed: int = 0
    # For an evaluation: whether resampling keeps the size of each class.
    stratify: bool = False

    def checked(self) -> Self:
        check_choice("method", self.method, ("auto", "delong", "bootstrap"))
        return self._replace(
            confidence=check_real("confidence", self.confidence, 0, 1, "()"),
            n_resamples=check_integer("n_resamples", self.n_resamples, 2, MAX_RESAMPLES),
            seed=check_integer("seed", self.seed, 0, 2**64 - 1),
        )

    @property
    def z(self) -> float:
        """How many standard errors a normal interval reaches."""
        return -NormalDist().inv_cdf((1 - self.confidence) / 2)


@dataclasses.dataclass
class Estimates:
    """For one model, or for the difference of two. The ends are not yet cut to the scale."""

    # [low, high, standard error, p-value], by slot.
    table: Array
    methods: Array
    # Which slots each reason is about.
    reasons: dict[str, Array] = dataclasses.field(default_factory=dict)
    # The values that the ends were found around.
    values: Value = math.nan
    # Of a bootstrap of one slot.
    n_resamples: int = 0
    n_undefined: int = 0

    @classmethod
    def of(cls, method: str, low: Value, high: Value, error: Value, p_value: Value) -> Self:
        table = np.array(np.broadcast_arrays(low, high, error, p_value), np.float64).reshape(4, -1)
        return cls(
            table, np.full(table.shape[1], method, object), {}, np.full(table.shape[1], math.nan)
        )

    @classmethod
    def none(cls, count: int, reason: str | None = None) -> Self:
        found = cls.of("none", np.full(count, math.nan), math.nan, math.nan, math.nan)
        return found if reason is None else found.void(True, reason)

    def note(self, where: Value, reason: str) -> Self:
        if np.any(where):
            self.reasons[reason] = (
                self.reasons.get(reason, np.zeros(len(self.methods), bool)) | where
            )
        return self

    def void(self, where: Value, reason: str) -> Self:
        """No interval in these slots."""
        self.table[:, np.broadcast_to(where, len(self.methods))] = math.nan
        return self.note(where, reason)

    def place(self, slots: Array | list[int], other: Estimates) -> None:
        self.table[:, slots], self.methods[slots] = other.table, other.methods
        self.values[slots] = other.values
        for reason, where in other.reasons.items():
            self.reasons.setdefault(reason, np.zeros(len(self.methods), bool))[slots] = where

    def columns(self, values: Array, scale: Scale, is_pair: bool) -> dict[str, Array]:
        """As users see them: each interval lies on the scale, and contains its value."""
        low, high, error, p_value = np.where(np.isnan(values), math.nan, self.table)
        least, most = (scale.low - scale.high, scale.high - scale.low) if is_pair else scale[:2]
        ends = {
            "low": np.minimum(np.maximum(low, least), values),
            "high": np.maximum(np.minimum(high, most), values),
            "standard_error": error,
        }
        return ends | {"p_value": p_value} if is_pair else ends


def few_of_a_class(name: str) -> str:
    return (
        f"An interval for {name} needs at least two rows of each class, true or predicted, that it "
        "depends on. With clusters, they must lie in two of them."
    )


def no_variation(name: str) -> str:
    return (
        f"These rows show no variation in {name}, as when every prediction is right, so its "
        "interval has no width and understates the uncertainty."
    )


def no_width(name: str) -> str:
    return (
        f"These rows show no variation in {name}, as when every prediction is right, so this "
        'method would give an interval of no width. Use method="auto".'
    )
