"""An evaluator's state as a tree of plain data."""

from typing import Any

import numpy as np

from .._inputs.forms import Coded, Ragged
from .._inputs.keys import saved_keys
from .._metrics.registry import Metric
from .._statistics.class_scores import ClassSums
from .._statistics.counts import LabelCounts, RowPatterns
from .._statistics.sums import Sums
from .container import pack
from .decisions import Decisions
from .held import Held
from .parts import Classes
from .plan import Plan
from .state import State

TALLIES = {"label_counts": LabelCounts, "row_patterns": RowPatterns, "decisions": Decisions}


def encode(
    metrics: list[Metric], threshold: float | None, snapshot: tuple[Plan, State] | None
) -> list[Any]:
    tree: dict[str, Any] = {
        "metrics": [each.as_data() for each in metrics],
        "threshold": threshold,
    }
    if snapshot is not None:
        plan, state = snapshot
        keys = state.keys and saved_keys(state.keys)
        tree |= {
            "sources": plan.layout.sources,
            "by": plan.layout.by,
            "keys": keys,
            "rows": state.rows,
            "weighted": state.weighted,
        }
        tree |= {
            "parts": list(map(_part_tree, state.parts)),
            "held": None if state.held is None else _part_tree(state.held),
        }
    return pack(tree)


def _column_tree(column: Any) -> Any:
    if type(column) is Ragged:
        return {"items": column.items, "bounds": column.bounds, "width": column.width}
    return {"codes": column.codes, "names": column.names} if type(column) is Coded else column


def _part_tree(part: Any) -> dict[str, Any]:
    if type(part) is Held:
        return {
            "kind": "rows",
            "columns": [[name, _column_tree(column)] for name, column in part.columns.items()],
        }
    if type(part) is Classes:
        return {"kind": "classes", "labels": part.labels, "columns": part.columns}
    if not isinstance(part, Sums):
        kind = next(kind for kind, tally in TALLIES.items() if type(part) is tally)
        return {
            "kind": kind,
            "labels": part.labels,
            "table": part.table,
            "pairs": part.pairs,
            "width": part.width,
        }
    tree: dict[str, Any] = {
        "kind": "sums",
        "fields": np.asarray(part.fields),
        "layout": part.layout,
    }
    if isinstance(part, ClassSums):
        as_negative = None if part.as_negative is None else np.asarray(part.as_negative)
        tree |= {
            "kind": "class_sums",
            "labels": part.classes,
            "columns": part.columns,
            "as_negative": as_negative,
        }
    return tree
