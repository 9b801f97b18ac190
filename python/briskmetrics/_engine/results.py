"""Each metric's values over slots, with the reason wherever it is undefined."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from .._errors import Note, collected_notes
from .._inputs.keys import Keys
from .._inputs.logits import sigmoid
from .._inputs.numbers import LEAST_WEIGHT
from .._metrics.formula import Formula
from .._report.results import Result, Results
from .._statistics.protocol import Columns, Weighed
from .._types import Array, Label, Value
from .plan import Entry, Part, Plan
from .state import State

_NO_WEIGHT = "The weights of these rows sum to zero."
_UNDEFINED = "The metric is not defined for these rows."


def over_slots(formula: Formula, summaries: Sequence[Weighed]) -> tuple[Array, list[Note]]:
    """A formula on summaries with slots. Where one call would give a substitute, it is NaN."""
    with collected_notes() as notes:
        values = np.asarray(formula.finish(*summaries))
    if values.ndim > 1:
        return values, notes
    weightless = np.broadcast_to(abs(summaries[0].weight) < LEAST_WEIGHT, values.shape)
    if weightless.any():
        notes.insert(0, Note(weightless, _NO_WEIGHT, _NO_WEIGHT))
    for note in (note for note in notes if note.undefined):
        values = np.where(note.where, np.nan, values)
    return values, notes


def _slots_of(where: Value, count: int) -> Array:
    masks = np.broadcast_to(where, (*np.shape(where)[:-1], count)).reshape(-1, count)
    return np.logical_or.reduce(masks)


@contextlib.contextmanager
def naming_groups(keys: Keys | None, slot: int | None = None) -> Iterator[None]:
    """Adds the group to an error from a user's function, which knows only its slot."""
    try:
        yield
    except Exception as error:
        if keys and hasattr(error, "slot"):
            at = error.slot if slot is None else slot
            group = ", ".join(repr(key[at : at + 1].tolist()[0]) for key in keys)
            error.args = (f"In the group {group}: {error.args[0]}",)
        raise


def _result(entry: Entry, summaries: list[Weighed], state: State) -> Result:
    if (count := state.slot_count) is not None:
        with naming_groups(state.keys):
            values, notes = over_slots(entry.formula, summaries)
        # A row shows its first reason, so those about a whole value come first.
        notes.sort(key=lambda note: np.ndim(note.where) != 1)
        reasons = [(_slots_of(note.where, count), note.undefined or note.text) for note in notes]
    elif abs(summaries[0].weight) < LEAST_WEIGHT:
        raise ValueError(
            "Sample weights must contain at least one non-zero number, and not sum to zero "
            f"or to within {LEAST_WEIGHT:g} of it."
        )
    else:
        with collected_notes() as notes:
            values = np.asarray(entry.formula.finish(*summaries))[..., None]
        reasons = [(np.ones(1, bool), note.text) for note in notes]
    if values.ndim == 1:
        reasons.append((np.isnan(values), _UNDEFINED))
    labels = None
    if entry.metric.takes == "labels" and values.ndim > 1:
        labels = list(entry.metric.option("labels") or getattr(summaries[0], "classes", ()))
    extras = entry.formula.extras(values, *summaries)
    reasons = [pair for pair in reasons if pair[0].any()]
    counted = entry.formula.counted(*summaries)
    counts = None if counted is None else np.atleast_1d(counted).astype(np.int64)
    return Result(entry.model, entry.metric, values, reasons, labels, extras, counts=counts)


def results_of(
    plan: Plan, state: State, swept: Callable[[State], Mapping[Part, Weighed]] | None = None
) -> Results:
    """`swept` gives what a cluster found for the parts whose rows this state lacks."""
    ready = dict(swept(state)) if swept else {}
    ready |= state.completed(plan, [part for part in plan.parts if part not in ready])
    results, classes = [], _classes(state)
    notes: list[str] = []
    for entry in plan.entries:
        summaries = [ready[part] for part in entry.parts]
        results.append(_result(entry, summaries, state))
        if state.keys is None:
            notes += filter(None, [entry.formula.remark(entry.model, *summaries)])
            if state.kept is not None and (part := entry.parts[0]) in plan.kept:
                results[-1].rows = partial(_rows_to_draw, state, part)
            elif entry.metric.takes in ("probabilities", "scores"):
                results[-1].summary = summaries[0]
    if plan.rule and plan.has_positive_class and len(classes) == 2 and set(classes) != {0, 1}:
        with contextlib.suppress(ValueError):  # Then no result depends on it.
            notes.append(f"The positive class is {plan.rule.among(classes)!r}.")
    pooled = None if state.keys is None else lambda: results_of(plan, state.pool(), swept)
    return Results(
        plan.layout.by, state.keys or (), np.atleast_1d(state.rows), results, pooled, notes, classes
    )


def _rows_to_draw(state: State, part: Part) -> Columns:
    """Curves show probabilities where the metric ranked log-odds."""
    rows = state.columns(part)
    are_probabilities = rows.truth.ndim == 1 and max(rows.prediction.shape[1:], default=1) > 2
    if part.form != "order" or are_probabilities:
        return rows
    return rows._replace(prediction=sigmoid(rows.prediction))


def _classes(state: State) -> list[Label]:
    return [*max(state.summaries, key=lambda summary: len(summary.classes)).classes]
