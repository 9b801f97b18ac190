"""The command line. This file is about how a run ends: its exit status and its last line."""

import gc
import os
import sys
import warnings
from collections.abc import Sequence

from .._errors import UsageError
from .._io.urls import without_credentials
from .._report.tables import printable
from .arguments import parse

_FAILED, _MISUSED, _INTERRUPTED, _PIPE_CLOSED = 1, 2, 130, 141
_MOST_WARNINGS = 3


def program() -> int:
    """The whole process. Collecting garbage among modules would take a tenth of a short run."""
    gc.set_threshold(50_000)
    status = main(sys.argv[1:])
    gc.freeze()
    return status


def main(arguments: Sequence[str]) -> int:
    """Runs `briskmetrics` with these arguments, and returns the status."""
    if hasattr(sys.stdout, "reconfigure"):  # A narrow encoding must not cost the user the results.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings(record=True) as caught:
            status = _run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        _abandon_output()
        return _PIPE_CLOSED
    except Exception as error:
        _say("error", _described(error))
        _abandon_output()
        return _MISUSED if isinstance(error, UsageError) else _FAILED
    for text in list(dict.fromkeys(str(warning.message) for warning in caught))[:_MOST_WARNINGS]:
        _say("warning", text)
    return status


def _run(arguments: Sequence[str]) -> int:
    if (options := parse(arguments)) is None:
        return 0
    from . import commands

    return commands.run(options)


def _say(kind: str, text: str) -> None:
    print(f"briskmetrics: {kind}: {printable(without_credentials(text))}", file=sys.stderr)


def _described(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return error.strerror + ("" if error.filename is None else f": {error.filename}")
    if isinstance(error, ValueError | TypeError | ImportError | OSError):
        return str(error)
    return "out of memory" if isinstance(error, MemoryError) else repr(error)


def _abandon_output() -> None:
    """Python flushes once more as it exits, and would complain of output that cannot be written."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
