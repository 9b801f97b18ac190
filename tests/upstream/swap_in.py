"""A pytest plugin that runs scikit-learn's own metric tests against our functions.

With this directory on PYTHONPATH: pytest -p swap_in --pyargs sklearn.metrics.tests.test_ranking
"""

import collections
import functools
import json
from pathlib import Path

import pytest
import sklearn.metrics
from sklearn.metrics import _classification, _ranking, _regression
from sklearn.metrics.cluster import _supervised, _unsupervised

import briskmetrics.cluster

_BYTES = "test_confusion_matrix_at_thresholds_implicit_bytes_pos_label"
EXCLUDED = {
    "test_confusion_matrix_dtype": "wants a count past 2^63 to wrap round to -2",
    **{
        f"{_BYTES}[{container}-{curve}]": "wants bytes labels refused, and we accept them"
        for container in ("list", "array")
        for curve in ("precision_recall_curve", "roc_curve")
    },
}

_called = set()
_outcomes = collections.defaultdict(list)
_passing_tests = collections.Counter()


def _noting_calls(function):
    @functools.wraps(function)
    def noted(*arguments, **options):
        _called.add(function.__name__)
        return function(*arguments, **options)

    return noted


def _disabled(*arguments, **options):
    pytest.fail("A test reached scikit-learn's own function rather than ours.")


def _swap(module, name):
    is_of_clusters = name in briskmetrics.cluster.__all__
    theirs = getattr(module, name)
    ours = _noting_calls(getattr(briskmetrics.cluster if is_of_clusters else briskmetrics, name))
    for holder in (module, sklearn.metrics, sklearn.metrics.cluster):
        if hasattr(holder, name):
            setattr(holder, name, ours)
    if name == "expected_mutual_information":  # It is compiled, and has no code to disable.
        return
    # Whoever still holds the original cannot pass a test with it.
    while hasattr(theirs, "__wrapped__"):
        theirs = theirs.__wrapped__
    theirs.__code__ = _disabled.__code__
    theirs.__globals__.setdefault("pytest", pytest)


def pytest_addoption(parser):
    parser.addoption("--swap-report", type=Path, help="write the outcomes to this JSON file")


def pytest_configure():
    for module in (_classification, _ranking, _regression):
        for name in sklearn.metrics.__all__:
            if getattr(getattr(sklearn.metrics, name), "__module__", None) == module.__name__:
                _swap(module, name)
    for name in briskmetrics.cluster.__all__:
        _swap(_supervised if hasattr(_supervised, name) else _unsupervised, name)


def pytest_collection_modifyitems(items):
    for item in items:
        if item.name in EXCLUDED:
            item.add_marker(pytest.mark.xfail(reason=EXCLUDED[item.name], strict=True))


def pytest_runtest_logstart():
    _called.clear()


def pytest_runtest_logreport(report):
    if report.when == "call" and _called:
        _outcomes[report.outcome].append(report.nodeid.partition("::")[2])
        if report.passed:
            _passing_tests.update(_called)
        elif hasattr(report, "wasxfail"):
            _outcomes["excluded"].append(_outcomes[report.outcome].pop())


def pytest_sessionfinish(session):
    """Reports only the tests that called one of our functions."""
    if path := session.config.getoption("--swap-report"):
        path.write_text(json.dumps({**_outcomes, "by_function": _passing_tests}))
