"""Programs that could crash or hang run in a child, so that only their own test fails."""

import contextlib
import os
import subprocess
import sys
import textwrap
from pathlib import Path

_HERE = Path(__file__).parent
_PRELUDE = """
import faulthandler, warnings
faulthandler.enable()
faulthandler.dump_traceback_later(60, exit=True)
warnings.simplefilter("ignore")
import numpy as np
import briskmetrics as bm
"""


@contextlib.contextmanager
def started(program, *arguments, **variables):
    """A child that has `np` and `bm`, two threads, and the test helpers on its path."""
    path = [str(_HERE), str(_HERE.parent / "metrics"), os.environ.get("PYTHONPATH", "")]
    fixed = {"PYTHONPATH": os.pathsep.join(filter(None, path)), "BRISKMETRICS_NUM_THREADS": "2"}
    with subprocess.Popen(
        [sys.executable, "-u", "-c", _PRELUDE + textwrap.dedent(program), *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | fixed | variables,
    ) as child:
        try:
            yield child
        finally:
            child.kill()


def run(program, *arguments, **variables):
    """What the program printed. It must end well, and without a panic on any thread."""
    with started(program, *arguments, **variables) as child:
        printed, errors = child.communicate(timeout=180)
    assert child.returncode == 0 and "panicked" not in errors, f"{printed[-2000:]}\n{errors}"
    return printed.strip()


def cap_memory(spare):
    """In a child on Linux: allows `spare` bytes of address space beyond what it has now."""
    import resource

    with open("/proc/self/statm") as sizes:
        used = int(sizes.read().split()[0]) * resource.getpagesize()
    _, ceiling = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (ceiling if spare is None else used + spare, ceiling))
