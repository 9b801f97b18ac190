"""Later models against the first: in words, as a gate, and in the groups where they differ most."""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._errors import UsageError, public, require
from .._metrics.metric import Metric
from .._options import check_real
from .._types import Array
from .results import Result, Results


def is_difference(result: Result) -> bool:
    return "p_value" in result.extras


def gain_sign(metric: Metric) -> int:
    """What turns a rise of the metric into a gain. It is 0 if neither way is better."""
    return {"higher": 1, "lower": -1, "neither": 0}[metric.better]


class Comparison(NamedTuple):
    """One metric of a later model and of the first. With intervals, also their difference."""

    first: Result
    later: Result
    paired: Result | None

    @property
    def differences(self) -> Array:
        with np.errstate(invalid="ignore"):
            return self.later.values.astype(float) - self.first.values

    @property
    def ends(self) -> tuple[Array, Array]:
        """Of the difference's interval, which are NaN without one."""
        if self.paired is None:
            return (np.full(self.first.values.shape, math.nan),) * 2
        return self.paired.extras["low"], self.paired.extras["high"]

    @property
    def gains(self) -> tuple[Array, Array]:
        """The least and the most that the later model gains, by the interval."""
        low, high = self.ends
        return (-high, -low) if self.first.metric.better == "lower" else (low, high)

    def figures(self, confidence: float | None) -> str:
        """For results without groups."""
        (low,), (high,) = self.ends
        text = f"{self.later.values[0]:.6g} against {self.first.values[0]:.6g}"
        if confidence is None or math.isnan(low):
            return text
        interval = f"{100 * confidence:g}% interval {low:+.3g} to {high:+.3g}"
        return f"{text}, a difference of {self.differences[0]:+.3g} ({interval})"


def comparisons(results: Sequence[Result]) -> Iterator[Comparison]:
    """Of the metrics that are single numbers."""
    for _, family in itertools.groupby(results, lambda result: result.metric):
        members = [result for result in family if result.values.ndim == 1]
        models = [result for result in members if not is_difference(result)]
        paired = {result.model: result for result in members if is_difference(result)}
        for later in models[1:]:
            yield Comparison(models[0], later, paired.get(f"{later.model} - {models[0].model}"))


def findings(report: Results) -> list[tuple[str, str]]:
    """What all rows together say of each comparison: a word for the outcome, and a sentence."""
    found = []
    for each in comparisons(report.overall.results):
        (least,), (most,), metric = *each.gains, each.first.metric
        if not gain_sign(metric):
            continue
        if math.isnan(each.differences[0]):
            outcome, verb = "unknown", "cannot be compared with"
        elif math.isnan(least):
            gain = gain_sign(metric) * each.differences[0]
            side = "ahead of" if gain > 0 else "behind" if gain < 0 else "level with"
            outcome, verb = "unknown", f"is, with no interval to rule out chance, {side}"
        elif least > 0 or most < 0:
            outcome = "better" if least > 0 else "worse"
            verb = f"is significantly {outcome} than"
        else:
            outcome, verb = "unclear", "does not differ significantly from"
        subject = f"{each.later.model} {verb} {each.first.model} in {metric.name}"
        found.append((outcome, f"{subject}: {each.figures(report.confidence)}."))
    return found


def widest_gaps(comparison: Comparison, sizes: Array, count: int) -> Array:
    """The slots in which two models differ most.

    A small group differs much by chance, so gaps count by the end of their interval that is nearest
    to 0. Without intervals, they count in proportion to the root of the group's size.
    """
    gaps, (low, high) = abs(comparison.differences), comparison.ends
    sure = np.nan_to_num(np.maximum(np.maximum(low, -high), 0))
    order = np.lexsort([-gaps * np.sqrt(sizes), -sure])
    return order[gaps[order] > 0][:count]


@public
@dataclasses.dataclass(frozen=True)
class Verdict:
    """What `Report.gate` found. It is true if the gate was passed, and prints as its reasons.

    Attributes:
        passed: Whether every later model was compared with the first, and none is worse.
        reasons: A sentence for each model that failed or, if none did, for each that passed.
    """

    passed: bool
    reasons: tuple[str, ...]

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return "\n".join(self.reasons)


def check_gate(metric: Metric, margin: float) -> float:
    """Refuses a gate that no rows could decide, and returns the margin."""
    require(
        gain_sign(metric),
        f"{metric.name} cannot be a gate: neither higher nor lower is always better.",
        UsageError,
    )
    return check_real("margin", margin, 0, math.inf, "[)")


def gate(results: Sequence[Result], margin: float, confidence: float | None) -> Verdict:
    """`results` are those of one metric on all rows together."""
    metric, pairs = results[0].metric, list(comparisons(results))
    margin = check_gate(metric, margin)
    require(confidence, "A gate needs intervals: evaluate with confidence=0.95 (--ci).", UsageError)
    require(pairs, f"A gate needs one number of {metric.name} for two or more models.", UsageError)
    passes, failures = [], []
    for each in pairs:
        later, first, most = each.later.model, each.first.model, each.gains[1][0]
        worse = f"significantly worse than {first} in {metric.name}"
        worse += f" by more than {margin:g}" * bool(margin) + f": {each.figures(confidence)}."
        if math.isnan(each.differences[0]) or not np.isfinite(np.array(each.ends)).all():
            reasons = [text for _, text in (each.paired or each.later).reasons]
            why = reasons[0] if reasons else "Their difference has no interval."
            failures.append(f"{later} cannot be compared with {first} in {metric.name}. {why}")
        elif most < -margin:
            failures.append(f"{later} is {worse}")
        else:
            passes.append(f"{later} is not {worse}")
    return Verdict(not failures, tuple(failures or passes))
