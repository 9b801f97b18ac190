"""The metric tests that scikit-learn's wheel ships, run against our functions."""

import json
import os
import subprocess
import sys
from pathlib import Path

from swap_in import EXCLUDED

MODULES = ("classification", "ranking", "regression", "common")
FLOOR = 2280


def test_scikit_learns_own_tests_pass(tmp_path):
    report = tmp_path / "report.json"
    path = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.getenv("PYTHONPATH")]))
    options = "-q --tb=short --disable-warnings -p swap_in -p no:cacheprovider --pyargs"
    modules = [f"sklearn.metrics.tests.test_{name}" for name in MODULES]
    run = subprocess.run(
        [sys.executable, "-m", "pytest", f"--swap-report={report}", *options.split(), *modules],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout[-8000:] + run.stderr
    outcomes = json.loads(report.read_text())
    assert len(outcomes["passed"]) >= FLOOR
    assert len(outcomes["by_function"]) == 52
    assert sorted(outcomes["excluded"]) == sorted(EXCLUDED)
