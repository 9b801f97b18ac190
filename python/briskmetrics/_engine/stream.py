"""States merged as they arrive. A batch that could never be scored is refused then."""

import contextlib

import numpy as np

from .._errors import InputError, TooFewClasses, TooManyClasses, collected_notes
from .._inputs.labels import in_order, label_vector, positions, shown
from .._inputs.store import Store
from .._statistics.counts import label_totals
from .._statistics.score_columns import check_order_is_clear
from .batch import Batch
from .plan import Plan, argument_name
from .state import State

# Each merge has a fixed cost, so small states without groups wait to be merged many at a time.
_BACKLOG = 128


class Stream:
    def __init__(self, plan: Plan, *, checked: bool = True, first_row: int = 0) -> None:
        self.plan, self._checked, self._store = plan, checked, Store()
        # For intervals: the number of the next row, which decides its bucket.
        self.next_row = first_row
        # States of 2^n batches each, largest first. Merging equals keeps both the rounding error
        # and the work per batch logarithmic.
        self._stack: list[tuple[int, State]] = []
        # Later states that bring nothing new, or None if such states are merged at once.
        self._backlog: list[State] | None = None

    def add(self, batch: Batch) -> None:
        oldest = self._stack[0][1] if self._stack else None
        try:
            self.push(State.of(self.plan, batch, oldest, self._store, self.next_row))
        except TooManyClasses as error:
            raise _with_row(error, self.plan, oldest, batch) from None

    def push(self, state: State) -> None:
        # The oldest state knows every class and shape. A batch that brings a new one is merged
        # into it at once, so that it is refused now if it does not fit.
        is_novel = not self._stack or not self._stack[0][1].covers(state)
        backlog = self._backlog
        if backlog is not None and not is_novel and len(backlog) < _BACKLOG:
            backlog.append(state)
            return
        stack, batches, rows = self._with_backlog(), 1, state.rows
        if backlog and not is_novel:
            batches, later = stack.pop()
            state = later.merge(state, self.plan)
        while stack and (is_novel or stack[-1][0] <= batches):
            count, earlier = stack.pop()
            batches, state = batches + count, earlier.merge(state, self.plan)
        if is_novel and self._checked:
            check(self.plan, state)
        stack.append((batches, state))
        oldest = stack[0][1]
        is_plain = oldest.keys is None and oldest.units is None
        is_small = is_plain and all(s.is_small for s in oldest.summaries)
        self._stack, self._backlog = stack, [] if is_small else None
        if oldest.units is not None:
            self.next_row += int(np.sum(rows))

    def _with_backlog(self) -> list[tuple[int, State]]:
        backlog = self._backlog
        return [*self._stack, *([(len(backlog), State.total(backlog))] if backlog else [])]

    def state(self) -> State | None:
        """Of all rows so far, if there are any."""
        state = None
        for _, earlier in reversed(self._with_backlog()):
            state = earlier if state is None else earlier.merge(state, self.plan)
        return state


def check(plan: Plan, state: State) -> None:
    """Refuses a state if no more rows can give every metric a value."""
    state = state._replace(units=None).pool()
    summaries = dict(zip(plan.parts, state.summaries, strict=True))
    for part, summary in summaries.items():
        (argument, statistic, _, named), classes = part.need, summary.classes
        declared = plan.request.outputs.classes
        if declared and (others := set(classes).difference(declared)):
            raise TooManyClasses(
                f"The labels {shown(in_order(others))} are not among the classes "
                f"{shown(list(declared))}.",
                len(declared),
            )
        if argument == "y_score" and summary.width > 1 and statistic.reads_classes:
            if named and not set(classes) <= set(named):
                raise TooManyClasses(
                    f"y_true has the classes {shown(list(classes))}, but the columns of scores are "
                    f"named for {shown(list(named))}. To name models, use {{model: [column]}}.",
                    len(named),
                )
            is_by_order = not named and not statistic.names_columns and plan.rule is not None
            if is_by_order and len(classes) == summary.width:
                check_order_is_clear(classes)
        if plan.request.pos_label is not None and max(len(classes), summary.width) > 2:
            raise TooManyClasses("pos_label (--pos-label) is for two classes, but there are more.")
        statistic.check(summary, state.columns(part))
    for entry in plan.entries:
        if any(summaries[part].awaits_classes for part in entry.parts):
            continue
        # Rows without weight so far are no fault.
        with collected_notes(), contextlib.suppress(TooFewClasses, ZeroDivisionError):
            ready = state.completed(plan, [part for part in entry.parts if part not in plan.kept])
            entry.formula.check(*(ready.get(part, summaries[part]) for part in entry.parts))


def _with_row(error: TooManyClasses, plan: Plan, earlier: State | None, batch: Batch) -> ValueError:
    """The error with the row of the rarest new label, in the first column that brings too many."""
    known = {label for part in plan.parts for label in part.need.classes or ()}
    known.update(
        plan.request.outputs.classes or (),
        *(summary.classes for summary in (earlier.summaries if earlier else ())),
    )
    columns = {argument_name(s): c for s, c in batch.sources.items() if s[0] == "y_pred"}
    for name, column in ({"y_true": batch.truth} | columns).items():
        # A column that holds no labels at all has its own error.
        with contextlib.suppress(ValueError):
            totals = label_totals(labels := label_vector(column, name), None, None, name)
            rows = {
                c: n for c, n in zip(totals.classes, totals.table[1], strict=True) if c not in known
            }
            known.update(rows)
            if rows and len(known) > error.limit:
                places = np.asarray(positions(labels, [min(rows, key=rows.__getitem__)], name))
                return InputError(str(error), name, int(places.argmin()))
    return error
