"""Comparing results, whatever their shape."""

import subprocess
import sys
import textwrap
from typing import Any, NamedTuple
from warnings import catch_warnings, simplefilter

import numpy as np
import sklearn.metrics

DROP_IN = [
    name
    for name in sklearn.metrics.__all__
    if getattr(getattr(sklearn.metrics, name), "__module__", "").endswith(
        ("._classification", "._ranking", "._regression")
    )
]


def flat(result):
    """Every number of a result, in order."""
    if isinstance(result, dict):
        result = list(result.values())
    if isinstance(result, tuple | list):
        return np.concatenate([flat(part) for part in result if part is not None] or [[]])
    return np.asarray(result, np.float64).ravel()


def assert_close(got, expected, note="", rel=1e-12, atol=0.0):
    got, expected = flat(got), flat(expected)
    assert got.shape == expected.shape, note
    np.testing.assert_allclose(got, expected, rel, atol, err_msg=note)


def form(result):
    """The types, dtypes and shapes of a result. `np.float64` is a float."""
    if isinstance(result, dict):
        return {key: form(part) for key, part in result.items()}
    if isinstance(result, tuple):
        return tuple(map(form, result))
    if isinstance(result, np.ndarray):
        return result.dtype, result.shape
    return float if isinstance(result, float) else type(result)


class Outcome(NamedTuple):
    value: Any
    error: Exception | None
    warnings: list


def outcome(function, *arguments, **options):
    with catch_warnings(record=True) as caught:
        simplefilter("always")
        try:
            return Outcome(function(*arguments, **options), None, caught)
        except Exception as error:
            return Outcome(None, error, caught)


def run_python(program, **options):
    """Runs a program in a new interpreter, and returns what it printed."""
    run = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(program)],
        capture_output=True,
        text=True,
        timeout=120,
        **options,
    )
    assert run.returncode == 0, run.stderr
    return run.stdout.strip()
