"""Builds the package into `.venv`, then runs the Rust and the Python tests.

Arguments go to pytest: `python3 tests/run.py tests/metrics -k auc`.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def main():
    if not PYTHON.exists():
        venv.create(ROOT / ".venv", with_pip=True)
    for command in (
        [PYTHON, "-m", "pip", "install", "--quiet", "--editable", ".[test]"],
        ["cargo", "test", "--quiet", "--locked"],
        # A file's tests stay together, because some share a cluster that is slow to start.
        [PYTHON, "-m", "pytest", "-q", "-n", "auto", "--dist", "loadfile", *sys.argv[1:]],
    ):
        print("$", *command, flush=True)
        if status := subprocess.call(command, cwd=ROOT):
            return status
    return 0


if __name__ == "__main__":
    sys.exit(main())
