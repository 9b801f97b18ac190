"""Collect the goals' verdicts and end the run with their table."""

import shlex

import pytest

from .tables import provenance, verdict_table, write_sections

VERDICTS = pytest.StashKey[list]()


def pytest_addoption(parser):
    parser.addoption("--write", action="store_true", help="put the table in docs/benchmarks.md")


@pytest.fixture
def verdicts(request):
    return request.config.stash.setdefault(VERDICTS, [])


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
        if exitstatus == pytest.ExitCode.OK:
            write_sections({"goals": text})
        else:
            terminalreporter.write_line("Nothing was written, because the run failed.")
