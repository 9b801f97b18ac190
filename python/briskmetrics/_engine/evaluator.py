"""Metrics over any number of batches."""

import dataclasses
import math
import os
import threading
from collections.abc import Iterable
from typing import Any, Self

from .._errors import InputError
from .._inputs.store import Store
from .._metrics.registry import Metric, metric
from .._options import bad_option, check_real
from .._report.report import Report
from .._types import ArrayLike
from . import backlog, container, restoring, saving
from .batch import Batch
from .fitting import check_formulas, stray_label
from .plan import Layout, Plan, argument_name
from .state import State


def metric_list(metrics: Any) -> list[Metric]:
    listed = (
        metrics if isinstance(metrics, Iterable) and not isinstance(metrics, str) else [metrics]
    )
    unique = list(dict.fromkeys(map(metric, listed)))
    if not unique or len({each.name for each in unique}) < len(unique):
        raise bad_option("metrics", "one or more metrics with different names", metrics)
    return unique


class Evaluator:
    """Accumulates metrics over batches. Any split, merged in any order, gives the one-call answer.

    `metrics` are names, `metric(...)` objects or our functions. With `threshold`, metrics of
    labels can be computed from scores alone. An evaluator pickles, and threads may share it.

    >>> evaluator = Evaluator(["roc_auc", "accuracy"], threshold=0.5)
    >>> evaluator = evaluator.update([0, 0], y_score=[0.1, 0.6]).update([1, 1], y_score=[0.4, 0.9])
    >>> evaluator.compute()["roc_auc"]
    0.75
    """

    def __init__(self, metrics: Any, *, threshold: float | None = None) -> None:
        self.metrics = metric_list(metrics)
        self.threshold = (
            None if threshold is None else check_real("threshold", threshold, -math.inf, math.inf)
        )
        self._plan: Plan | None = None
        # States of 2^n batches each, largest first. Merging equals keeps both the rounding error
        # and the work per batch logarithmic.
        self._stack: list[tuple[int, State]] = []
        # Later states that bring nothing new, or None if such states are merged at once.
        self._backlog: list[State] | None = None
        self._store, self._lock = Store(), threading.Lock()

    def plan_for(self, layout: Layout) -> Plan:
        """The summaries that these inputs call for. All batches must bring the same inputs."""
        if self._plan is None:
            metrics = self.metrics
            if all(argument == "y_score" for argument, _ in layout.sources):
                decides = [each.takes == "labels" and each.threshold is None for each in metrics]
                metrics = [
                    dataclasses.replace(each, threshold=self.threshold) if cut else each
                    for each, cut in zip(metrics, decides, strict=True)
                ]
            return Plan(metrics, layout)
        known = self._plan.layout
        if layout != known and (set(layout.sources), layout.by) != (set(known.sources), known.by):
            raise ValueError(
                f"These inputs differ from the earlier ones: {_described(layout)} after "
                f"{_described(known)}."
            )
        return self._plan

    def update(
        self,
        y_true: ArrayLike,
        y_pred: Any = None,
        y_score: Any = None,
        *,
        sample_weight: ArrayLike = None,
        by: Any = None,
        groups: ArrayLike = None,
    ) -> Self:
        """Adds a batch, which may be empty. A batch that is refused changes nothing.

        `y_pred` and `y_score` are columns, or dicts of columns by model. `by` is a column, or a
        dict or frame of columns. `groups` is for group AUC.
        """
        batch = Batch(y_true, y_pred, y_score, sample_weight, by, groups)
        with self._lock:
            plan = self.plan_for(batch.layout)
            if not batch.rows:
                return self
            oldest = self._stack[0][1] if self._stack else None
            try:
                self._push(plan, State.of(plan, batch, oldest, self._store))
            except InputError:
                raise
            except ValueError as error:
                raise stray_label(error, plan, oldest, batch) or error from None
        return self

    def _push(self, plan: Plan, state: State) -> None:
        # The oldest state knows every class and shape. A batch that brings a new one is merged
        # into it at once, so that it is refused now if it does not fit.
        is_novel = not self._stack or not self._stack[0][1].covers(state)
        waiting = self._backlog
        if waiting is not None and not is_novel and len(waiting) < backlog.LIMIT:
            waiting.append(state)
            return
        stack, batches = self._with_backlog(), 1
        if waiting and not is_novel:
            batches, later = stack.pop()
            state = later.merged(state, plan)
        while stack and (is_novel or stack[-1][0] <= batches):
            count, earlier = stack.pop()
            batches, state = batches + count, earlier.merged(state, plan)
        if is_novel:
            check_formulas(plan, state)
        stack.append((batches, state))
        waiting = [] if backlog.may_wait(stack[0][1]) else None
        self._plan, self._stack, self._backlog = plan, stack, waiting

    def _with_backlog(self) -> list[tuple[int, State]]:
        waiting = self._backlog
        return [*self._stack, *([(len(waiting), backlog.total(waiting))] if waiting else [])]

    def snapshot(self) -> tuple[Plan, State] | None:
        """The plan and the state of all rows so far, if there are any."""
        with self._lock:
            plan, stack = self._plan, self._with_backlog()
        return None if plan is None else (plan, _folded(stack, plan))

    def merge(self, other: "Evaluator") -> Self:
        """Adds the rows of another evaluator of the same metrics and inputs, which is unchanged."""
        if not isinstance(other, Evaluator):
            raise bad_option("other", "an Evaluator", other)
        if (self.metrics, self.threshold) != (other.metrics, other.threshold):
            raise ValueError(
                f"Cannot merge evaluators of different requests: {self!r} and {other!r}."
            )
        if (theirs := other.snapshot()) is not None:
            with self._lock:
                plan = self.plan_for(theirs[0].layout)
                parts = dict(zip(theirs[0].needs, theirs[1].parts, strict=True))
                self._push(plan, theirs[1]._replace(parts=[parts[need] for need in plan.needs]))
        return self

    def compute(self) -> Report:
        """The report on all rows so far. More batches may follow."""
        if (snapshot := self.snapshot()) is None:
            raise ValueError("There are no rows to evaluate: the input is empty.")
        return Report.of(*snapshot)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the state as plain data. The file is replaced whole or not at all."""
        container.write(path, self._encoded())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """The evaluator in a file that `save` wrote. A damaged file is a ValueError."""
        return cls._from_bytes(container.read(path), os.fspath(path))

    @classmethod
    def _from_bytes(cls, data: bytes, origin: str = "The pickled evaluator") -> Self:
        with container.refusing_damage(origin):
            header = restoring.Decoded(container.unpack(data))
            evaluator = cls(header.metrics, threshold=header.threshold)
            if header.layout is not None:
                plan = evaluator.plan_for(header.layout)
                evaluator._push(plan, header.state(plan))
        return evaluator

    def _encoded(self) -> list[Any]:
        return saving.encode(self.metrics, self.threshold, self.snapshot())

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from_bytes, (b"".join(self._encoded()),)

    def __repr__(self) -> str:
        threshold = "" if self.threshold is None else f", threshold={self.threshold}"
        return f"Evaluator({[each.name for each in self.metrics]}{threshold})"


def _folded(stack: list[tuple[int, State]], plan: Plan) -> State:
    state = stack[-1][1]
    for _, earlier in reversed(stack[:-1]):
        state = earlier.merged(state, plan)
    return state


def _described(layout: Layout) -> str:
    inputs = map(argument_name, layout.sources)
    return ", ".join(inputs) + (f" by {list(layout.by)}" if layout.by else "")
