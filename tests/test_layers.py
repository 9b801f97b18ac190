"""Imports go one way."""

import ast
import importlib.util
from pathlib import Path

import briskmetrics

PACKAGE = Path(briskmetrics.__file__).parent
LAYERS = [
    "_core", "_types", "_errors", "_options", "_threads", "_inputs", "_io", "_statistics",
    "_metrics", "textbook", "_engine", "_intervals", "_distributed", "_evaluate", "_sklearn",
    "_boosting", "boosting", "__init__", "__version__", "_cli", "__main__",
]  # fmt: skip


def layer_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py").replace("_report", "_engine")


def imported_layers(path):
    package = ".".join(path.parent.relative_to(PACKAGE.parent).parts)
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                yield f"{module}.{alias.name}".split(".")[1].replace("_report", "_engine")


def test_no_layer_imports_from_one_above():
    upward = [
        (str(path.relative_to(PACKAGE)), layer)
        for path in PACKAGE.rglob("*.py")
        for layer in imported_layers(path)
        if LAYERS.index(layer) > LAYERS.index(layer_of(path))
    ]
    assert upward == []
