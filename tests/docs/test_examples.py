"""The examples in the manual and in docstrings run, and print what they show."""

import doctest
import importlib
import inspect
import pkgutil
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import briskmetrics as bm

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(python|pycon)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if BLOCK.search(page.read_text("utf-8"))
]
# Importing the engines' adapters would need the engines, and importing __main__ would run it.
MODULES = [
    module.name
    for module in pkgutil.walk_packages(bm.__path__, "briskmetrics.")
    if not module.name.endswith(("__main__", "on_dask", "on_spark", "torch"))
]


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def assert_passes(test):
    failures = []
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(test, out=failures.append, clear_globs=False).failed, "".join(failures)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_in_order(page):
    text, names = page.read_text("utf-8"), {"__name__": "example"}
    for block in BLOCK.finditer(text):
        line = text.count("\n", 0, block.start(2))
        if block[1] == "python":
            exec(compile("\n" * line + block[2], str(page), "exec"), names)
        else:
            test = doctest.DocTestParser().get_doctest(block[2], names, page.name, str(page), line)
            assert test.examples, f"{page.name}:{line} has no >>> line"
            assert_passes(test)
            names = test.globs


def test_docstring_examples_hold():
    # Public names belong to the package, whichever module defines them.
    names = {"np": np, "bm": bm} | {name: getattr(bm, name) for name in bm.__all__}
    tests = [
        test
        for name in ["briskmetrics", *MODULES]
        for test in doctest.DocTestFinder().find(importlib.import_module(name), extraglobs=names)
        if test.examples
    ]
    assert len(tests) > 70
    for test in tests:
        assert_passes(test)


@pytest.mark.parametrize(
    "module", [bm, bm.textbook, bm.boosting], ids=lambda module: module.__name__
)
def test_every_public_function_has_an_example(module):
    functions = [name for name in module.__all__ if inspect.isfunction(getattr(module, name))]
    assert functions
    assert [name for name in functions if ">>>" not in (getattr(module, name).__doc__ or "")] == []


def test_links_between_pages_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w\- ]", "", text).lower().replace(" ", "-") for text in headings}

    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, path, anchor))
    assert broken == []
