"""The metric tests that scikit-learn's wheel ships, run against our functions."""

import json

from swap_in import EXCLUDED
from upstream_runs import run_upstream


def outcomes_of(package, names, folder):
    report = folder / "report.json"
    modules = [f"{package}.tests.test_{name}" for name in names.split()]
    run_upstream(modules, "-p", "swap_in", f"--swap-report={report}", folder=folder)
    return json.loads(report.read_text())


def test_scikit_learns_own_tests_pass(tmp_path):
    outcomes = outcomes_of("metrics", "classification ranking regression common", tmp_path)
    assert len(outcomes["passed"]) >= 2280
    assert len(outcomes["by_function"]) == 52
    assert sorted(outcomes["excluded"]) == sorted(EXCLUDED)


def test_its_clustering_tests_pass(tmp_path):
    outcomes = outcomes_of("metrics.cluster", "supervised unsupervised common", tmp_path)
    assert len(outcomes["passed"]) >= 175
    assert len(outcomes["by_function"]) == 17
    assert "excluded" not in outcomes
