import json
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from briskmetrics._cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def repository():
    return Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch, repository):
    shutil.copytree(repository / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsys):
    def run(command):
        status = main(shlex.split(command))
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def rows(run):
    """The rows of a command that must succeed, read as strict JSON."""

    def rows(command):
        status, out, err = run(f"{command} --format json")
        assert status == 0, err
        return json.loads(out, parse_constant=pytest.fail)

    return rows


@pytest.fixture
def values(rows):
    return lambda command: {row["metric"]: row["value"] for row in rows(command)}


@pytest.fixture
def error(run):
    """The one line that a command which must fail prints."""

    def error(command):
        status, out, err = run(command)
        assert status in (1, 2)
        assert out == ""
        assert err.startswith("briskmetrics: error: ")
        assert err.endswith("\n")
        assert err[:-1].isprintable()
        return err

    return error


@pytest.fixture
def save():
    """Writes columns as CSV, or as Parquet or JSON Lines if the name says so."""

    def save(name="f.csv", /, **columns):
        import polars

        writer = {".csv": "write_csv", ".parquet": "write_parquet", ".jsonl": "write_ndjson"}
        getattr(polars.DataFrame(columns), writer[Path(name).suffix])(name)

    return save
