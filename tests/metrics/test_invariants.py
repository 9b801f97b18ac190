"""Every metric, crossed with the changes to its input that must not change its result."""

import functools

import numpy as np
import pytest
from comparing import assert_close, flat
from containers import CONTAINERS, SPARSE
from metric_table import CASES, ROLES, WEIGHTED, data, repeats

import briskmetrics as bm

pytestmark = pytest.mark.filterwarnings("error")
ROWS = 600
NAMED = ("label", "group", "items")
# These keep the labels' order, which says which is positive and which column is whose.
RENAMINGS = {
    "shifted": lambda v: v - 3,
    "spread": lambda v: v * 10**15 + 7,
    "past_int64": lambda v: v.astype(np.uint64) + np.uint64(2**63),
    "floats": lambda v: 2.0 * v + 5,
    "words": lambda v: np.char.add("c", np.char.zfill(v.astype(str), 3)),
    "accented": lambda v: np.char.add("é ", np.char.zfill(v.astype(str), 3)),
}


def renamed(case, columns, rename):
    """The columns under other labels, and the option that names the positive one."""
    roles = ROLES[case.kind]
    columns = [rename(c) if role in NAMED else c for c, role in zip(columns, roles, strict=True)]
    binary = case.kind in ("binary", "scored") and "pos_label" in case.parameters
    return columns, {"pos_label": rename(np.array([1]))[0].item()} if binary else {}


# `metric_at_thresholds` predicts 0 and 1, whatever the labels are.
LABELLED = [c for c in CASES if ROLES[c.kind][0] in NAMED and c.name != "metric_at_thresholds"]


@pytest.mark.parametrize("case", [case for case in CASES if case.name != "auc"], ids=str)
def test_row_order(case):
    columns, order = data(case.kind, ROWS), np.random.default_rng(0).permutation(ROWS)
    assert_close(case.run([column[order] for column in columns]), case.run(columns))


@pytest.mark.parametrize("case", LABELLED, ids=str)
def test_label_renaming(case):
    columns = data(case.kind, ROWS)
    for name, rename in RENAMINGS.items():
        others, options = renamed(case, columns, rename)
        assert_close(case.run(others, **options), case.run(columns), name)


@pytest.mark.parametrize("case", WEIGHTED, ids=str)
def test_whole_weights_are_repeated_rows(case):
    columns, weights = data(case.kind, ROWS), repeats(ROWS)
    repeated = [column.repeat(weights, axis=0) for column in columns]
    assert_close(case.run(columns, weights), case.run(repeated))


@functools.cache
def _plain_calls(rows, words):
    calls = []
    for case in LABELLED if words else CASES:
        columns, options = data(case.kind, rows, coarse=True), {}
        if words:
            columns, options = renamed(case, columns, RENAMINGS["words"])
        weights = repeats(rows) if case.takes_weights and not words else None
        calls.append((case, [*columns, weights], options, case.run(columns, weights, **options)))
    return calls


# Log loss clips at the epsilon of the dtype, so it depends on that where a probability is zero.
def _clips(case, container):
    logarithmic = "log_loss" in case.name or case.name == "normalized_entropy"
    return logarithmic and case.kind == "class_scores" and container[-2:] in ("f2", "f4")


@pytest.mark.parametrize("rows", [120, ROWS])
@pytest.mark.parametrize("container", CONTAINERS)
def test_container(container, rows):
    held, crossed = {}, 0
    for words in (False, True):
        for case, columns, options, expected in _plain_calls(rows, words):
            for place, column in enumerate(columns):
                if column is not None and (words, case.kind, place) not in held:
                    converted = CONTAINERS[container](column)
                    held[words, case.kind, place] = column if converted is None else converted
            others = [
                None if column is None else held[words, case.kind, place]
                for place, column in enumerate(columns)
            ]
            if all(a is b for a, b in zip(others, columns, strict=True)) or _clips(case, container):
                continue
            if words and container == "numpy_bytes":
                options = {name: label.encode() for name, label in options.items()}
            else:
                mixed = case.run([others[0], *columns[1:-1]], columns[-1], **options)
                assert_close(mixed, expected, f"{case}, first argument alone")
            assert_close(case.run(others[:-1], others[-1], **options), expected, str(case))
            crossed += 1
    assert crossed > 40


@pytest.mark.parametrize("container", SPARSE)
def test_sparse_indicators(container):
    for case, (truth, other, *_, weights), _, expected in _plain_calls(120, False):
        if ROLES[case.kind][0] == "indicator":
            sparse = SPARSE[container](truth)
            assert_close(case.run([sparse, other], weights), expected, str(case))
            if case.kind == "indicators":
                got = case.run([sparse, SPARSE[container](other)], weights)
                assert_close(got, expected, str(case))


@pytest.mark.parametrize("case", CASES, ids=str)
def test_same_bits_on_any_number_of_threads(case, request):
    request.addfinalizer(lambda: bm.set_num_threads(None))
    rows = 200_000
    columns, weights = data(case.kind, rows), np.random.default_rng(0).random(rows)
    for weight in (None, weights)[: 1 + case.takes_weights]:
        results = set()
        for threads in (1, 2, 5):
            bm.set_num_threads(threads)
            results.add(flat(case.run(columns, weight)).tobytes())
        assert len(results) == 1


def test_inputs_are_left_unchanged():
    for case in CASES:
        columns = [column.astype(float) for column in (*data(case.kind, ROWS), repeats(ROWS))]
        copies = [column.copy() for column in columns]
        case.run(copies[:-1], copies[-1] if case.takes_weights else None)
        assert_close(copies, columns, str(case), rel=0)
