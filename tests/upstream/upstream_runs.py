"""Runs tests that scikit-learn's wheel ships, with one of this folder's plugins."""

import os
import subprocess
import sys
from pathlib import Path


def run_upstream(modules, *options, folder):
    path = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.getenv("PYTHONPATH")]))
    quiet = ["-q", "--tb=short", "--disable-warnings", "-p", "no:cacheprovider", "--pyargs"]
    run = subprocess.run(
        [sys.executable, "-m", "pytest", *options, *quiet, *(f"sklearn.{m}" for m in modules)],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout[-8000:] + run.stderr
