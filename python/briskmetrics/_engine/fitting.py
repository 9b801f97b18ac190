"""Refuses a batch when it arrives, if it would leave a metric without a value for good."""

import contextlib
from typing import Any

import numpy as np

from .._errors import InputError, collected_notes
from .._inputs.forms import Coded
from .._inputs.labels import in_order, label_vector, positions, shown
from .._inputs.numbers import numbers
from .._metrics.confusion import negative_likelihood_ratio, positive_likelihood_ratio
from .._metrics.registry import Metric
from .._statistics.class_scores import ClassSums, read_class_scores
from .._statistics.counts import TRUE_ROWS, LabelCounts, label_totals, read_counts
from .._statistics.ranked import read_groups, read_ranked, read_values
from .batch import Batch
from .decisions import Decisions
from .held import Held
from .parts import Classes, pooled
from .plan import Entry, Need, Plan, argument_name
from .state import State


def _classes_of(part: Any) -> list[Any]:
    return list(part.classes if isinstance(part, Held | ClassSums) else getattr(part, "labels", ()))


def check_formulas(plan: Plan, state: State) -> None:
    """Tries each formula, unless more classes may yet come. So the metric words its own refusal."""
    parts = dict(zip(plan.needs, state.parts, strict=True))
    for entry in plan.entries:
        _check_named_classes(entry, parts[entry.need])
        # Rows without weight so far are no fault.
        with collected_notes(), contextlib.suppress(ZeroDivisionError):
            if (summary := _trial(entry, parts[entry.need], state)) is not None:
                entry.metric.of_summary(summary)


def _check_named_classes(entry: Entry, part: Any) -> None:
    named = entry.metric.classes
    if named is None or entry.need.source[0] != "y_score" or getattr(part, "columns", 0) == 1:
        return
    if type(part) in (Classes, Decisions) and not set(part.labels) <= set(named):
        raise ValueError(
            f"y_true has the classes {shown(part.labels)}, but the columns of scores are named "
            f"for {shown(list(named))}. To name models instead, use {{model: [column]}}."
        )


def _trial(entry: Entry, part: Any, state: State) -> Any:
    """A summary that the formula refuses only if it would refuse any later one too."""
    need, chosen = entry.need, entry.metric.options.get("labels")
    if type(part) is Classes:
        return _of_made_up_rows(need, part, state)
    if type(part) is Held or (type(part) is ClassSums and len(part.classes) < 2):
        return None
    part = part if state.keys is None else pooled(part)
    if type(part) is Decisions and need.decision is not None:
        if len({*part.labels, *(need.decision.labels or ())}) < max(part.width, 2):
            return None
        part = part.as_counts(need.decision, state.weighted)
    if type(part) is LabelCounts and not part.width:
        awaits_chosen = chosen and not part.over(chosen).table[TRUE_ROWS].any()
        return None if len(part.labels) < 2 or awaits_chosen else part
    return part


def _of_made_up_rows(need: Need, part: Classes, state: State) -> Any:
    """The summary of a few harmless rows that have the classes and shapes of those held."""
    truth: Any
    if need.request.reader is read_values or not part.labels:
        # Positive values suit every deviance, and ones are an indicator matrix too.
        truth = np.ones((2, part.columns))
    elif len(part.labels) == max(part.columns, 2):
        truth = Coded(np.arange(len(part.labels)), part.labels)
    else:
        return None
    other: Any = np.broadcast_to(1 / part.columns, (len(truth), part.columns))
    other = (other, np.zeros(len(truth))) if need.request.reader is read_groups else other
    return need.request.read(truth, other, np.ones(len(truth)) if state.weighted else None)


def _is_binary(metric: Metric) -> bool:
    ratios = positive_likelihood_ratio, negative_likelihood_ratio
    return metric.option("average") == "binary" or metric.function in ratios


def _class_limit(entry: Entry, batch: Batch) -> int | None:
    need = entry.need
    if need.decision or need.request.reader in (read_ranked, read_groups, read_class_scores):
        return max(numbers(batch.sources[need.source], "y_score").shape[1:], default=2)
    return 2 if need.request.reader is read_counts and _is_binary(entry.metric) else None


def stray_label(
    error: ValueError, plan: Plan, earlier: State | None, batch: Batch
) -> InputError | None:
    """`error` with the row of the rarest new label, if the batch brings a class too many."""
    for entry in plan.entries:
        need = entry.need
        known = {*(entry.metric.classes or ())}
        if earlier is not None:
            known.update(_classes_of(earlier.parts[plan.needs.index(need)]))
        columns = {"y_true": batch.truth}
        if need.source[0] == "y_pred":
            columns[argument_name(need.source)] = batch.sources[need.source]
        # A column that holds no labels at all has its own error.
        with contextlib.suppress(ValueError):
            limit = _class_limit(entry, batch)
            for name, column in columns.items() if limit else ():
                labels = label_vector(column, name)
                totals = label_totals(labels, None, None, name)
                rows = dict(zip(totals.labels, totals.table[1], strict=True))
                new = [label for label in rows if label not in known]
                known.update(new)
                if new and len(in_order(known)) > (limit or 0):
                    places = np.asarray(positions(labels, [min(new, key=rows.__getitem__)], name))
                    return InputError(str(error), name, int(places.argmin()))
    return None
