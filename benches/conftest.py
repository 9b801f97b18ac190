"""Fail each test that misses a goal, and end the run with the table of all verdicts."""

import shlex

import pytest

from .tables import provenance, verdict_table, write_sections

VERDICTS = pytest.StashKey[list]()
HAS_OTHER_FAILURE = pytest.StashKey[bool]()


def pytest_addoption(parser):
    parser.addoption("--write", action="store_true", help="put the table in docs/benchmarks.md")


@pytest.fixture
def verdicts():
    """The list to which a test adds its verdicts. A missed one fails the test."""
    return []


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    try:
        yield
    except Exception, pytest.fail.Exception:
        item.config.stash[HAS_OTHER_FAILURE] = True
        raise
    verdicts = item.funcargs.get("verdicts", [])
    item.config.stash.setdefault(VERDICTS, []).extend(verdicts)
    # A goal whose peer is absent was not shown to be met.
    if missed := [verdict for verdict in verdicts if not verdict.met]:
        pytest.fail(verdict_table(missed), pytrace=False)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_terminal_summary(terminalreporter, exitstatus, config):
    yield
    if not config.stash.get(VERDICTS, None):
        return
    selection = ["-k", config.option.keyword] if config.option.keyword else []
    command = shlex.join(["pytest", "benches", *selection])
    text = f"{provenance(command)}\n\n{verdict_table(config.stash[VERDICTS])}"
    terminalreporter.section("goals")
    terminalreporter.write_line(text)
    if config.getoption("--write", False):
        ran_to_the_end = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        is_broken = config.stash.get(HAS_OTHER_FAILURE, False) or "error" in terminalreporter.stats
        if ran_to_the_end and not is_broken:
            write_sections({"goals": text})  # Missed goals are published too.
        else:
            terminalreporter.write_line("Nothing was written, because the run broke down.")
