"""An evaluator's request and state as a tree of plain data, and back. No tree is trusted."""

import numpy as np

from .._errors import require
from .._inputs.keys import checked_groups, restored_keys, saved_keys
from .._inputs.labels import is_label
from .._metrics.metric import from_data, metric_list
from .._migration import upgraded_state
from .._statistics import waiting
from .._statistics.protocol import Saved, Tree
from .._statistics.row_store import RowStore
from . import container
from .outputs import NO_OUTPUTS, Outputs
from .plan import Layout, Part, Plan, Request
from .state import State
from .unit_summaries import UnitSummaries, checked_level, restored_cells


def request_tree(request: Request) -> Tree:
    for each in (each for each in request.metrics if each.traits):
        raise ValueError(
            f"{each.name} is a function of your own, and a state file holds no code. Leave it "
            "out, or pickle the evaluator."
        )
    return request._asdict() | {"metrics": [each._as_data() for each in request.metrics]}


def restored_request(tree: Tree) -> Request:
    require(tree["pos_label"] is None or is_label(tree["pos_label"]), "pos_label is malformed")
    metrics = metric_list(list(map(from_data, tree["metrics"])))
    outputs = Outputs.checked(*tree.get("outputs", NO_OUTPUTS))
    confidence, seed = checked_level(tree.get("confidence"), tree.get("seed", 0))
    shared = metrics, tree["threshold"], tree["pos_label"], bool(tree["by_function"])
    return Request(*shared, confidence, seed, outputs)


def name_of(part: Part) -> list[object]:
    """What a summary is saved under, as plain data."""
    _, statistic, positive, classes = part.need
    return _as_lists(
        (
            part.source,
            statistic.key,
            positive and positive.label,
            classes,
            positive and positive.fallback,
        )
    )  # type: ignore[return-value]


def _as_lists(value: object) -> object:
    return [*map(_as_lists, value)] if isinstance(value, tuple | list) else value


def state_tree(plan: Plan, state: State) -> Tree:
    parts = zip(plan.parts, state.summaries, strict=True)
    return plan.layout._asdict() | {
        "keys": state.keys and saved_keys(state.keys),
        "rows": state.rows,
        "weighted": state.weighted,
        "parts": [{"name": name_of(part)} | summary.to_state() for part, summary in parts],
        "kept": state.kept and state.kept.to_state(),
        "units": state.units and _units_tree(plan, state.units),
    }


def _units_tree(plan: Plan, units: UnitSummaries) -> Tree:
    parts = zip(plan.by_unit, units.summaries, strict=True)
    return units.cells._asdict() | {
        "kind": units.kind,
        "parts": [{"name": name_of(part)} | summary.to_state() for part, summary in parts],
    }


def _restored_units(tree: Tree, plan: Plan, state: State, saved: Saved) -> UnitSummaries:
    require(tree["kind"] is None or type(tree["kind"]) is str, "the clusters are malformed")
    cells = restored_cells(tree["codes"], tree["bits"], state.slot_count or 1)
    trees, summaries = {repr(part["name"]): part for part in tree["parts"]}, []
    for part in plan.by_unit:
        context = Saved(saved.rows, cells.codes.shape, state.columns(part))
        summaries.append(waiting.restore(part.need.statistic, trees[repr(name_of(part))], context))
    return UnitSummaries(cells, summaries, tree["kind"])


def restored_layout(tree: Tree) -> Layout:
    sources = tuple((str(argument), str(model)) for argument, model in tree["sources"])
    layout = Layout(sources, tuple(map(str, tree["by"])))
    require(all(len(set(names)) == len(names) for names in layout), "a name repeats")
    return layout


def restored_state(tree: Tree, plan: Plan) -> State:
    rows, keys, kept = tree["rows"], None, None
    if plan.layout.by:
        keys = restored_keys(plan.layout.by, tree["keys"])
        require(rows.shape == keys[0].shape and rows.dtype == np.int64, "groups are miscounted")
    is_possible = np.min(rows) > 0 and np.sum(rows, dtype=float) < 2**53
    require((keys or type(rows) is int) and is_possible, "a row count is impossible")
    saved = Saved(int(np.sum(rows)), np.shape(rows), plan.parts[0].need.columns())
    if plan.kept:
        names = {part.column for part in plan.kept} | {*["groups"] * plan.reads_groups}
        is_clustered = plan.request.confidence is not None and tree["units"]["kind"] is not None
        kept = RowStore.restored(tree["kept"], saved, names | {*["unit"] * is_clustered})
        if is_clustered:
            hashes = kept.columns["unit"]
            require(hashes.ndim == 1 and hashes.dtype == np.uint32, "the clusters are malformed")
        if plan.reads_groups:
            checked_groups(kept.columns["groups"])
    state = State(keys, rows, bool(tree["weighted"]), [], kept)
    trees = {repr(part["name"]): part for part in tree["parts"]}
    for part in plan.parts:
        own = {} if part in plan.kept else trees[repr(name_of(part))]
        context = saved._replace(columns=state.columns(part))
        state.summaries.append(waiting.restore(part.need.statistic, own, context))
    if plan.request.confidence is None:
        return state
    return state._replace(units=_restored_units(tree["units"], plan, state, saved))


def unpacked(data: bytes) -> Tree:
    """The tree of a file of any version, in today's form."""

    def names_of(tree: Tree) -> dict[Part, object]:
        plan = Plan(restored_request(tree), restored_layout(tree))
        return {part: name_of(part) for part in plan.parts}

    version, tree = container.unpack(data)
    return tree if version == container.VERSION else upgraded_state(tree, names_of)
