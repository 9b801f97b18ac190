"""Whatever a file holds, loading and using it gives a result or a ValueError.

Set BRISKMETRICS_FUZZ_ROUNDS for a longer run.
"""

import copy
import datetime
import json
import math
import os
import random
import struct
import tempfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from saved_states import STATES, completed, evaluator_of

import briskmetrics as bm
from briskmetrics._engine import container
from briskmetrics._metrics.formula import DEFINITIONS, options_of

ROUNDS = int(os.environ.get("BRISKMETRICS_FUZZ_ROUNDS", "400"))
ODD = [
    None, True, 0, 1, 2, 3, -1, 2**20, 2**31, 2**63, 10**400, 0.5, 1e308, math.nan, math.inf, "",
    "s", "y_pred", "y_score", "\ud800", b"a", datetime.date(2024, 1, 1), [], [[]], [0], [0, 1],
    [1, 2, 3], ["a", "b"], {}, "ovo", "samples", "raw_values", "sums", "rows", "decisions",
    "label_counts", "row_patterns", "class_sums", np.zeros(0), np.ones(()), np.ones((4, 3)),
]  # fmt: skip
FUNCTIONS = [function.__name__ for function in DEFINITIONS]
OPTIONS = sorted({option for function in DEFINITIONS for option in options_of(function)})


def saved(name):
    """The bytes of today's file, or of the one that version 1 wrote."""
    name, _, version = name.partition(" ")
    if version:
        return (Path(__file__).parent / "fixtures" / f"version1_{name}.state").read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        evaluator_of(name).save(path := Path(folder, "state"))
        return path.read_bytes()


def sealed(body):
    return body + struct.pack("<I", zlib.crc32(body))


def packed(tree, version):
    body, at = b"".join(container.pack(tree))[:-4], len(container.MAGIC)
    return sealed(body[:at] + struct.pack("<I", version) + body[at + 4 :])


def survives(data, name):
    """Whether the state could be used. Any exception but ValueError fails the test."""
    try:
        evaluator = bm.Evaluator._from_bytes(data)
        twin = copy.deepcopy(evaluator)
        twin._provenance = type(twin._provenance)()  # Or the merge would be refused untried.
        report = completed(evaluator.merge(twin), name.split()[0]).compute()
        report.rows(), repr(report).encode()
    except ValueError:
        return False
    return True


def places(tree):
    for key, value in tree.items() if type(tree) is dict else enumerate(tree):
        yield tree, key
        if type(value) in (dict, list):
            yield from places(value)


def spoiled_array(array, rng):
    if array.size and rng.random() < 0.6:
        values = [0, -1, 100, 1e308, 1e-308, math.nan, math.inf]
        array = array.copy()
        where = rng.choice([rng.randrange(array.size), slice(None)])
        array.flat[where] = np.array(rng.choice(values)).astype(array.dtype)
        return array
    array = np.atleast_1d(array)
    changes = [array.T, array[1:], array[..., :1], array[..., None], array.reshape(-1), array[:0]]
    return rng.choice([*changes, np.concatenate([array] * 2), array.astype(rng.choice("?bQefd"))])


def spoil(tree, rng):
    everywhere = list(places(tree))
    arrays = [(node, key) for node, key in everywhere if type(node[key]) is np.ndarray]
    requests = [node for node, key in everywhere if key == "options" and type(node[key]) is dict]
    node, key = rng.choice(everywhere)
    odd, action = copy.deepcopy(rng.choice(ODD)), rng.randrange(10)
    if action < 3 and arrays:
        node, key = rng.choice(arrays)
        node[key] = spoiled_array(node[key], rng)
    elif action == 3 and requests:
        rng.choice(requests)["function"] = rng.choice(FUNCTIONS)
    elif action == 4 and requests:
        rng.choice(requests)["options"][rng.choice(OPTIONS)] = odd
    elif action == 5:
        del node[key]
    elif action == 6:
        other, other_key = rng.choice(everywhere)
        node[key] = copy.deepcopy(other[other_key])
    else:
        node[key] = odd


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", [*STATES, *(f"{name} v1" for name in STATES)])
def test_spoiled_trees(name):
    (version, original), outcomes = container.unpack(saved(name)), set()
    for seed in range(ROUNDS):
        rng, tree = random.Random(f"{name} {seed}"), copy.deepcopy(original)
        for _ in range(rng.choice([1, 1, 2, 3])):
            spoil(tree, rng)
        outcomes.add(survives(packed(tree, version), name))
    assert outcomes == {False, True}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", STATES)
def test_spoiled_bytes(name):
    original, rng = saved(name), random.Random(name)
    assert survives(original, name)
    for _ in range(ROUNDS):
        data, at = bytearray(original), rng.randrange(len(original))
        assert not survives(original[:at], name)
        data[at] ^= rng.choice([1, 2, 8, 128, rng.randrange(1, 256)])
        assert not survives(bytes(data), name)
        survives(sealed(bytes(data[:-4])), name)


def with_text(text):
    return sealed(container.MAGIC + struct.pack("<IQ", 1, len(text)) + text + bytes(64))


@pytest.mark.parametrize(
    "text",
    [
        b"[" * 100_000,
        b"9" * 100_000,
        *(
            json.dumps({"metrics": {"$array": array}}).encode()
            for array in (["<f8", [2**40], 0], ["<f8", [-1], 0], ["|O", [1], 0], ["<f8", [1], -8])
        ),
    ],
    ids=range(6),
)
def test_lying_text(text):
    with pytest.raises(ValueError, match="not a readable"):
        bm.Evaluator._from_bytes(with_text(text))


MANY_MODELS = [["y_score", str(model)] for model in range(20_000)]


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        ("regression", ["rows"], 2**40),
        ("regression", ["parts", 0, "layout"], "s"),
        ("multilabel", ["held", "columns", 1, 1, "width"], 2**40),
        ("multilabel", ["held", "columns", 1, 1, "items"], np.zeros(6, "i4")),
        ("multilabel", ["parts", 1, "width"], 2**30),
        ("multiclass", ["parts", 0, "columns"], 2**40),
        ("multiclass", ["metrics", 1, "options", "average"], None),
        ("binary", ["metrics", 3, "options", "n_bins"], 2**20),
        ("binary", ["metrics", 4, "options", "labels"], ["no", *map(str, range(50_000))]),
        ("binary", ["sources"], MANY_MODELS),
        ("lists", ["metrics", 0, "function"], "os.system"),
        ("one_class", ["parts", 0, "as_negative"], None),
        ("waiting", ["parts", 0, "columns", 0, 1], np.full((2, 3), 7.0)),
    ],
)
def test_lying_trees_are_refused_on_load(name, path, value):
    node = tree = container.unpack(saved(f"{name} v1"))[1]
    for key in path[:-1]:
        node = node[key]
    node[path[-1]] = value
    with pytest.raises(ValueError, match="not a readable"):
        bm.Evaluator._from_bytes(packed(tree, 1))
