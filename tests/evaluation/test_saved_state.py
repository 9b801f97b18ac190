import copy
import json
import os
import stat
from pathlib import Path

import numpy as np
import pytest
from metric_problems import MAKERS, problem_named
from saved_states import STATES, completed, evaluator_of

import briskmetrics as bm
from briskmetrics._engine import container

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.mark.parametrize("name", MAKERS)
@pytest.mark.parametrize("grouped", [False, True])
def test_a_loaded_evaluator_goes_on_as_if_never_saved(name, grouped, tmp_path):
    problem = problem_named(name, 2600)
    evaluator = problem.evaluator(False)
    control = copy.deepcopy(evaluator)
    for rows in np.split(np.arange(2600), [0, 1, 1300]):
        for each in (evaluator, control):
            each.update(**problem.keywords(rows), by=rows % 3 if grouped else None)
        evaluator.save(tmp_path / "state")
        evaluator = bm.Evaluator.load(tmp_path / "state")
    assert evaluator.metrics == control.metrics
    for row, expected in zip(evaluator.compute().rows(), control.compute().rows(), strict=True):
        np.testing.assert_allclose(row.pop("value"), expected.pop("value"), rtol=1e-12)
        assert row == expected
    assert os.listdir(tmp_path) == ["state"]


@pytest.mark.parametrize("name", STATES)
def test_version_1_files_still_give_their_values(name):
    expected = json.loads((FIXTURES / "version1.json").read_text())[name]
    for evaluator in (bm.Evaluator.load(FIXTURES / f"version1_{name}.state"), evaluator_of(name)):
        rows = completed(evaluator, name).compute().rows()
        assert [row["metric"] for row in rows] == [metric for metric, _ in expected]
        for row, (_, value) in zip(rows, expected, strict=True):
            np.testing.assert_allclose(row["value"], value, rtol=1e-12)


def test_the_fixtures_hold_every_kind_of_part():
    trees = [container.unpack(path.read_bytes())[1] for path in FIXTURES.glob("version1_*.state")]
    assert {part["kind"] for tree in trees for part in tree["parts"]} == {
        "sums", "class_sums", "label_counts", "row_patterns", "decisions", "classes", "rows",
    }  # fmt: skip


def test_options_that_json_lacks_are_saved():
    metrics = [
        bm.metric("f1", pos_label=b"y", zero_division=np.nan),
        bm.metric("fbeta", beta=np.inf),
    ]
    assert copy.deepcopy(bm.Evaluator(metrics)).metrics == metrics


@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_file(step, failure, tmp_path, monkeypatch):
    def fail(*_):
        raise failure

    path = tmp_path / "state"
    evaluator_of("lists").save(path)
    before = path.read_bytes()
    monkeypatch.setattr(os, step, fail)
    with pytest.raises(type(failure)):
        evaluator_of("binary").save(path)
    assert path.read_bytes() == before and os.listdir(tmp_path) == ["state"]


@pytest.mark.skipif(os.name != "posix", reason="needs links, modes and pipes")
def test_saving_keeps_links_and_modes_and_replaces_only_files(tmp_path):
    real, link, pipe = tmp_path / "real", tmp_path / "link", tmp_path / "pipe"
    real.touch(0o600)
    link.symlink_to(real)
    evaluator_of("lists").save(link)
    assert link.is_symlink() and stat.S_IMODE(real.stat().st_mode) == 0o600
    assert bm.Evaluator.load(real).compute()["map@2"] == {"x": 0.5, "y": 0.5}
    os.mkfifo(pipe)
    for path in (pipe, tmp_path, tmp_path / "absent" / "state"):
        with pytest.raises(OSError) as caught:
            evaluator_of("lists").save(path)
        assert caught.value.filename == str(path)
    assert pipe.is_fifo()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"", "does not start like one"),
        (lambda data: b"PAR1" + data, "does not start like one"),
        (lambda data: data[:-9], "truncated or corrupt"),
        (lambda data: data[:20] + b"\3" + data[21:], "format version 3"),
    ],
)
def test_a_damaged_file_is_named(spoil, message, tmp_path):
    path = tmp_path / "day1.state"
    evaluator_of("binary").save(path)
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(ValueError, match=f"day1.state is not a readable .*{message}"):
        bm.Evaluator.load(path)
