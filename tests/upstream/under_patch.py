"""A pytest plugin that runs tests under `patch_sklearn()`, and lists those that our code served.

With this directory on PYTHONPATH: pytest -p under_patch --pyargs sklearn.model_selection
"""

import json
from pathlib import Path

import pytest

import briskmetrics as bm
from briskmetrics._sklearn.patching import _patch

_answers = []
_served = []


def _noting_answers(function):
    def noted(*arguments, **options):
        answer = function(*arguments, **options)
        _answers.append(function.__name__)
        return answer

    return noted


def pytest_addoption(parser):
    parser.addoption(
        "--patch-report", type=Path, help="write the tests that we served to this file"
    )


def pytest_configure():
    bm.patch_sklearn()
    for _, router in _patch().functions:
        router.ours = _noting_answers(router.ours)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    _answers.clear()
    outcome = yield
    item.user_properties.append(("served", bool(_answers)))
    return outcome


def pytest_runtest_logreport(report):
    if report.when == "call" and report.passed and ("served", True) in report.user_properties:
        _served.append(report.nodeid)


def pytest_sessionfinish(session):
    if (path := session.config.getoption("--patch-report")) and not hasattr(
        session.config, "workerinput"
    ):
        path.write_text(json.dumps(_served))
