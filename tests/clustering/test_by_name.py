"""Scores of clusterings in evaluations. `tests/evaluation` crosses them with every split too."""

import numpy as np
import pandas as pd
import pytest

import briskmetrics as bm
from briskmetrics._cli import main

METRICS = {
    "ari": bm.adjusted_rand_score,
    "ami": bm.adjusted_mutual_info_score,
    "nmi": bm.normalized_mutual_info_score,
    "fowlkes_mallows": bm.fowlkes_mallows_score,
}


def entities(rows, seed=0):
    """True clusters that are words, and predicted ones that are large numbers."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, rows // 3, rows)
    found = np.where(rng.random(rows) < 0.7, truth, rng.integers(0, rows // 3, rows)) * 10**12
    return pd.DataFrame(
        {
            "entity": [f"{'eE'[each % 2]}{each // 2}" for each in truth],
            "found": found,
            "shop": [f"s{each % 50}" for each in truth],
        }
    )


def assert_right(report, frame):
    for name, function in METRICS.items():
        assert report.overall[name] == pytest.approx(function(frame.entity, frame.found), rel=1e-13)
        for shop in ("s0", "s49"):
            rows = frame[frame.shop == shop]
            assert report[name][shop] == pytest.approx(function(rows.entity, rows.found), rel=1e-13)


def test_a_saved_state_follows_the_occupied_cells(tmp_path):
    frame, evaluator = entities(60_000), bm.Evaluator(list(METRICS))
    sizes = []
    for _ in range(2):
        for start in range(0, len(frame), 7000):
            rows = frame[start : start + 7000]
            evaluator.update(rows.entity, rows.found, by=rows.shop)
        evaluator.save(tmp_path / "state")
        sizes.append((tmp_path / "state").stat().st_size)
    assert sizes[0] == pytest.approx(sizes[1], rel=0.01) and sizes[0] < 60 * len(frame)
    assert_right(bm.Evaluator.load(tmp_path / "state").compute(), pd.concat([frame, frame]))


def test_files_and_the_command_line(tmp_path, capsys):
    frame = entities(3000)
    frame.to_csv(path := tmp_path / "links.csv", index=False)
    assert_right(
        bm.evaluate(path, list(METRICS), y_true="entity", y_pred="found", by="shop"), frame
    )
    assert not main(["eval", str(path), "--true=entity", "--pred=found", "-m", "ari"])
    assert f"{bm.adjusted_rand_score(frame.entity, frame.found):.6f}"[:5] in capsys.readouterr().out


def test_a_refused_batch_changes_nothing():
    evaluator = bm.Evaluator("ari").update([0, 0, 1], ["a", "a", "b"])
    for batch, message in [
        ({"y_true": [0], "y_pred": [1]}, "string and number|Mix"),
        ({"y_true": [0.0, np.nan], "y_pred": ["a", "b"]}, "y_true contains NaN at row 1"),
        ({"y_true": [0], "y_pred": ["b"], "sample_weight": [2]}, "no sample_weight"),
    ]:
        with pytest.raises(ValueError, match=message):
            evaluator.update(**batch)
    assert evaluator.update([1.0], ["b"]).compute()["ari"] == 1


def test_what_has_no_meaning_is_refused():
    with pytest.raises(ValueError, match="needs y_pred"):
        bm.Evaluator("ari").update([0, 1], y_score=[0.2, 0.9])
    with pytest.raises(ValueError, match="threshold means nothing"):
        bm.metric("ari", threshold=0.5)
    with pytest.raises(ValueError, match="no interval"):
        bm.confidence_interval("ari", [0, 0, 1, 1], [0, 0, 1, 0])
