"""On a free-threaded interpreter, the extension runs only with the GIL."""

import os
import subprocess
import sys
import sysconfig

import pytest
from children import run

pytestmark = pytest.mark.skipif(
    not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs a free-threaded Python"
)


def python(*arguments, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHON_GIL"}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=inherited | variables, capture_output=True, text=True)


def test_the_import_turns_the_gil_on():
    show = "print(sys._is_gil_enabled())"
    child = python("-c", f"import sys, numpy; {show}; import briskmetrics; {show}")
    assert child.stdout.split() == ["False", "True"], child.stderr


def test_the_import_is_quiet_if_the_gil_is_on_already():
    child = python("-W", "error", "-c", "import briskmetrics", PYTHON_GIL="1")
    assert (child.returncode, child.stderr) == (0, "")


@pytest.mark.parametrize(("flags", "variables"), [([], {"PYTHON_GIL": "0"}), (["-Xgil=0"], {})])
def test_every_import_is_refused_if_the_gil_is_forced_off(flags, variables):
    program = """
for attempt in range(2):
    try:
        import briskmetrics
    except ImportError as error:
        print(error)
"""
    child = python(*flags, "-c", program, **variables)
    assert child.stdout.count("needs the GIL, which PYTHON_GIL=0") == 2, child.stderr


def test_another_thread_replaces_the_items_of_lists():
    # Each replacement frees the old object, and the new one has the same value.
    run("""
        import sys, threading

        sys.setswitchinterval(1e-4)
        makers = [lambda i: f"class {i % 7}", lambda i: 10**6 + i % 7, lambda i: [f"item {i}"]]
        texts, numbers, queries = lists = [list(map(make, range(5000))) for make in makers]

        def replace():
            while True:
                for items, make in zip(lists, makers):
                    items[:] = list(map(make, range(5000)))

        threading.Thread(target=replace, daemon=True).start()
        for _ in range(300):
            assert bm.accuracy_score(texts, texts) == bm.accuracy_score(numbers, numbers) == 1
            assert bm.ndcg_at_k(queries, queries, 1) == 1
    """)
