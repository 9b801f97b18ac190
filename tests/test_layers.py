"""Imports go one way."""

import ast
import graphlib
import importlib.util
import subprocess
import sys
from pathlib import Path

import briskmetrics

PACKAGE = Path(briskmetrics.__file__).parent
LAYERS = [
    "_core", "_types", "_migration", "_errors", "_options", "_threads", "_inputs", "_io",
    "_statistics", "_metrics", "textbook", "_report", "_engine", "_intervals", "_distributed",
    "_evaluate", "_sklearn", "cluster", "pairwise",
    "_boosting", "boosting", "__init__", "__version__", "_cli", "__main__",
]  # fmt: skip


def layer_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def imported(path):
    """Every module of ours that this one may import when it runs, as the parts of its name."""
    package = ".".join(path.parent.relative_to(PACKAGE.parent).parts)
    nodes = [ast.parse(path.read_text("utf-8"))]
    for node in nodes:
        if not (isinstance(node, ast.If) and "TYPE_CHECKING" in ast.unparse(node.test)):
            nodes += ast.iter_child_nodes(node)
        if isinstance(node, ast.ImportFrom) and node.level:
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (tuple(f"{module}.{alias.name}".split(".")[1:]) for alias in node.names)


def test_no_layer_imports_from_one_above():
    upward = [
        (str(path.relative_to(PACKAGE)), layer)
        for path in PACKAGE.rglob("*.py")
        for layer, *_ in imported(path)
        if LAYERS.index(layer) > LAYERS.index(layer_of(path))
    ]
    assert upward == []


def test_no_modules_import_each_other_in_a_circle():
    paths = {
        path.relative_to(PACKAGE).with_suffix("").parts: path
        for path in PACKAGE.rglob("*.py")
        if path.parent != PACKAGE or path.stem != "__init__"
    }

    def module_of(name):
        choices = name, (*name, "__init__"), name[:-1], (*name[:-1], "__init__")
        return next((choice for choice in choices if choice in paths), None)

    graph = {name: {*map(module_of, imported(path))} - {None} for name, path in paths.items()}
    assert len([*graphlib.TopologicalSorter(graph).static_order()]) == len(paths)


def test_only_documented_names_are_public():
    modules = {path.stem for path in PACKAGE.iterdir() if not path.name.startswith(("_", "py."))}
    assert modules == {"boosting", "cluster", "pairwise", "textbook"}
    program = "import briskmetrics as bm; print(*(n for n in dir(bm) if n[0] != '_'))"
    names = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert names == sorted(briskmetrics.__all__)
