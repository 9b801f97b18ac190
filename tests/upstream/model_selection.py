"""scikit-learn's tests of model selection and scorers, under `patch_sklearn()`.

They are slow, so this file runs only when it is named, as `.ci/run patch` does.
"""

import json

from upstream_runs import run_upstream


def test_they_pass_under_the_patch(tmp_path, monkeypatch):
    # The fits are tiny, and threads would only compete with the other workers.
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    report = tmp_path / "report.json"
    run_upstream(
        ["model_selection", "metrics.tests.test_score_objects"],
        *("-p", "under_patch", f"--patch-report={report}", "-p", "xdist.plugin", "-n", "auto"),
        # These would take most of the time, and score nothing.
        *("-k", "not cross_val_predict"),
        folder=tmp_path,
    )
    assert len(json.loads(report.read_text())) >= 390
