"""Imports between the Rust modules go one way."""

import graphlib
import re
from collections import defaultdict
from pathlib import Path

import pytest

SOURCES = Path(__file__).parents[1] / "src"
LAYERS = ["runtime", "input", "ranking", "reduce", "terms", "clustering", "python"]
MODULES = {
    tuple(
        name for name in path.relative_to(SOURCES).with_suffix("").parts
        if name not in ("mod", "lib")
    ): path.read_text("utf-8")
    for path in SOURCES.rglob("*.rs")
}  # fmt: skip


def paths_in(code):
    """Each path that starts at `crate` or `super`, with groups such as `a::{b, c}` written out."""
    code = re.sub(r"//.*", "", code)
    # Within an inline module, such as the tests, the first `super` is the file itself.
    code = re.sub(r"(?ms)^mod \w+ \{.*?^\}", lambda m: re.sub(r"(?<!::)super", "self", m[0]), code)

    def written_out(group):
        return ", ".join(group[1] + name.strip() for name in group[2].split(",") if name.strip())

    groups = 1
    while groups:
        code, groups = re.subn(r"((?:\w+::)+)\{([^{}]*)\}", written_out, code)
    return [path.split("::") for path in re.findall(r"\b(?:crate|super)(?:::[\w*]+)+", code)]


def imports_of(module, code):
    for path in paths_in(code):
        target = () if path[0] == "crate" else module
        for name in path[path[0] == "crate" :]:
            target = target[:-1] if name == "super" else (*target, name)
        while target not in MODULES:
            target = target[:-1]
        if target != module:
            yield target


IMPORTS = [(module, used) for module, code in MODULES.items() for used in imports_of(module, code)]


def test_imports_are_found():
    code = "use super::{pages, sweeps::{areas::Areas}};\nfn f() { crate::runtime::simd::level() }"
    assert list(imports_of(("ranking", "sort"), code)) == [
        ("ranking", "pages"),
        ("ranking", "sweeps", "areas"),
        ("runtime", "simd"),
    ]
    assert (("input", "column"), ("runtime", "fault")) in IMPORTS


def test_no_module_imports_from_its_parent():
    assert [(module, used) for module, used in IMPORTS if module[: len(used)] == used] == []


def test_no_layer_imports_from_one_above():
    upward = [pair for pair in IMPORTS if LAYERS.index(pair[1][0]) > LAYERS.index(pair[0][0])]
    assert upward == []


def test_no_circle_among_files_or_folders():
    graph = defaultdict(set)
    for module, used in IMPORTS:
        # An import also joins the folders that hold the two files.
        for depth in range(1, min(len(module), len(used)) + 1):
            if module[:depth] != used[:depth]:
                graph[module[:depth]].add(used[:depth])
                break
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        pytest.fail(" <- ".join("::".join(module) for module in error.args[1]))
