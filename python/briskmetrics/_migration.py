"""Opens what format version 1 stored: states, and pickles that name that release's modules."""

import importlib
import sys
import types
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._engine.plan import Part
    from ._metrics.metric import Metric
    from ._statistics.protocol import Tree
    from ._types import Data, Label

_MODULES = """
    catalog scorers evaluation evaluation.evaluator evaluation.report evaluation.results
    inference inference.intervals metrics metrics.agreement metrics.areas metrics.calibration
    metrics.confusion metrics.curves metrics.decisions metrics.label_ranking metrics.report
    metrics.precision_recall metrics.probability metrics.regression metrics.retrieval
    metrics.thresholds"""


def _at_threshold(
    y_true: "Data",
    y_score: "Data",
    *,
    metric: "Metric",
    pos_label: "Label | None" = None,
    sample_weight: "Data | None" = None,
) -> float:
    """What a scorer with a threshold held as its function."""
    return metric(y_true, y_score, sample_weight=sample_weight, pos_label=pos_label)


def _stored(name: str) -> object:
    if name.endswith("_likelihood_ratio"):
        return getattr(importlib.import_module("._metrics.confusion", __package__), name)
    own = {"_at_threshold": _at_threshold, "Result": types.SimpleNamespace}
    package = sys.modules[__package__]
    if name not in own and name not in package.__all__:
        raise AttributeError(name)
    return own.get(name) or getattr(package, name)


class OldModules:
    """Finds and loads those modules, which are empty but for the names that pickles ask for."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        package, _dot, rest = name.partition(".")
        is_old = package == __package__ and rest in _MODULES.split()
        return ModuleSpec(name, self, is_package=True) if is_old else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        vars(module)["__getattr__"] = _stored


def upgraded_report(state: "Tree") -> "Tree":
    overall = state.get("overall") if state["by"] else None
    return {name: state[name] for name in ("by", "keys", "sizes", "confidence", "dropped")} | {
        "results": [vars(result) for result in state["results"]],
        "pooled": overall and overall.__getstate__(),
    }


def _with_count(sums: "Tree", is_weighted: bool) -> "Tree":
    """Adds the number of queries with a relevant item. Under weights it is lost, so all count."""
    fields = sums["fields"][[0, 1, 2, 3, 0 if is_weighted else 3]]
    return sums | {"fields": fields, "layout": "sss"}


def _occupied_cells(dense: "Tree") -> "Tree":
    """Version 1 had a table [weight or rows, best column, true class, slot] of every cell."""
    width, labels = dense["width"], dense["labels"]
    table = dense["table"].reshape(2, width, len(labels), -1)
    columns, places, slots = table[1].nonzero()
    cells = {"keys": (slots * width + places) * width + columns}
    return dense | cells | {"kind": "top_classes", "totals": table[:, columns, places, slots]}


def upgraded_state(tree: "Tree", names_of: "Callable[[Tree], dict[Part, object]]") -> "Tree":
    """Version 1 saved summaries by position, and let each function choose its positive class.

    `names_of` gives the name under which each part of a tree's plan is saved now.
    """
    tree = tree | {"pos_label": None, "by_function": True}
    if "sources" not in tree:
        return tree
    # Summaries of kept rows are made anew. The others came in the order in which they were needed.
    saved = [part for part in tree["parts"] if part["kind"] != "classes"]
    found: dict[object, Tree] = {}
    parts = []
    for part, name in names_of(tree).items():
        _, statistic, positive, classes = part.need
        if statistic.keeps_rows:
            continue
        key = part.source, statistic, positive, classes if statistic.key[0] == "decided" else None
        old = found[key] = found.get(key) or saved.pop(0)
        if old["kind"] == "rows":
            columns = [[name.partition(":")[0], column] for name, column in old["columns"]]
            old = {"kind": "waiting", "columns": columns}
        if statistic.key[0] == "list_terms":
            old = _with_count(old, tree["weighted"])
        elif old["kind"] == "decisions" and statistic.key[-1] is None:
            old = _occupied_cells(old)
        parts.append(old | {"name": name})
    return tree | {"parts": parts, "kept": tree["held"]}
