"""`exact=False`: the bound holds, is small, and does not depend on how the rows arrive."""

import functools
import pickle

import numpy as np
import pytest
from scipy.special import expit
from sklearn import metrics as sk

import briskmetrics as bm

NAMES = ["auc", "gini", "ap", "ks"]
BOUNDED = [bm.metric(name, exact=False, name=name) for name in NAMES]
ROWS = 400_000

# From a normal variable that rises with the chance of a click.
ORDINARY = {
    "probabilities": expit,
    "float32": lambda z: expit(z).astype(np.float32),
    "near 0": lambda z: expit(z - 9),
    "near 1": lambda z: expit(z + 9),
    "near both": lambda z: expit(6 * z),
    "logits": lambda z: z,
    "a narrow band with outliers": lambda z: np.where(abs(z) > 3.5, 1e6 * z, 0.3 + 1e-7 * z),
    "clipped": lambda z: np.clip(expit(z), 0.3, 0.9),
    "integers": lambda z: (1e6 * z).astype(np.int64),
}
HOSTILE = {
    "a narrow band among as many others": lambda z: np.where(abs(z) > 1, z, 1e-3 + 1e-12 * z),
    "all magnitudes": lambda z: np.sign(z) * 10 ** np.clip(200 * abs(z) - 320, -320, 308),
}


def clicks(rows=ROWS, shift=0.0, seed=0):
    random = np.random.default_rng(seed)
    z = random.normal(size=rows)
    return (random.random(rows) < expit(z + shift)).astype(np.int8), z


def found(evaluator):
    return {row["metric"]: (row["value"], row["error_bound"]) for row in evaluator.compute().rows()}


def bounded(y, scores, **more):
    return bm.Evaluator(BOUNDED).update(y, y_score=scores, **more)


def assert_holds(y, scores, weights=None):
    values = found(bounded(y, scores, sample_weight=weights))
    exact = bm.Evaluator(NAMES).update(y, y_score=scores, sample_weight=weights).compute()
    for name, (value, bound) in values.items():
        assert abs(value - exact[name]) <= max(bound, 1e-14), name
    return values


@pytest.mark.parametrize("shift", [0, -6], ids=["balanced", "rare clicks"])
@pytest.mark.parametrize("kind", ORDINARY)
def test_the_bound_holds_and_is_small(kind, shift):
    y, z = clicks(shift=shift)
    assert 0 < assert_holds(y, ORDINARY[kind](z))["auc"][1] < 1e-4


@pytest.mark.parametrize("kind", HOSTILE)
def test_the_bound_holds_where_it_is_large(kind):
    y, z = clicks()
    assert_holds(y, HOSTILE[kind](z))
    assert_holds(y, HOSTILE[kind](z), np.random.default_rng(1).exponential(size=ROWS) ** 4)


@pytest.mark.parametrize("positives_first", [True, False])
def test_the_bound_is_reached_by_the_worst_order_within_bins(positives_first):
    y = np.tile([0, 1], 200_000)
    scores = np.repeat(np.linspace(1, 2, 200_000), 2)
    # Half of the rows lie in one bin, with the classes apart.
    scores[:200_000] = 1.7500001 + 1e-13 * (y[:200_000] == positives_first)
    value, bound = assert_holds(y, scores)["auc"]
    assert abs(value - sk.roc_auc_score(y, scores)) == pytest.approx(bound, rel=1e-3)


def test_few_distinct_scores_give_the_exact_values():
    y, z = clicks(100_000)
    scores, weights = z.round(4), np.random.default_rng(1).integers(3, size=len(y))
    values = found(bounded(y, scores, sample_weight=weights))
    for name, function in ("auc", sk.roc_auc_score), ("ap", sk.average_precision_score):
        expected = function(y, scores, sample_weight=weights)
        assert values[name] == (pytest.approx(expected, abs=1e-13), 0)
    assert BOUNDED[0](y, scores, sample_weight=weights) == values["auc"][0]


@pytest.mark.parametrize("by_class", [False, True])
def test_batches_threads_groups_and_merges_change_nothing(by_class):
    y, z = clicks(700_000)
    order = np.lexsort([z, -y]) if by_class else slice(None)
    y, scores = y[order], expit(z[order])
    expected, threads = found(bounded(y, scores)), bm.get_num_threads()
    cuts = [0, 1, 300, 20_000, 320_000, 320_050, 700_000]
    parts = list(map(slice, cuts[:-1], cuts[1:], strict=True))
    streamed = bm.Evaluator(BOUNDED)
    for part in parts:
        streamed.update(y[part], y_score=scores[part])
    shards = [pickle.loads(pickle.dumps(bounded(y[part], scores[part]))) for part in parts]
    assert found(streamed) == found(functools.reduce(bm.Evaluator.merge, shards[::-1])) == expected
    overall = bounded(y, scores, by=np.arange(len(y)) % 7).compute().overall
    assert {r["metric"]: (r["value"], r["error_bound"]) for r in overall.rows()} == expected
    try:
        bm.set_num_threads(1)
        assert found(bounded(y, scores)) == expected
    finally:
        bm.set_num_threads(threads)


def test_each_group_has_its_own_bins_and_bound(tmp_path):
    y, z = clicks(300_000)
    groups = np.where(np.arange(len(y)) % 100, "large", "small")
    groups[:2], y[:2] = "lone", 1
    evaluator = bm.Evaluator(BOUNDED[0])
    for part in slice(1000, None), slice(1000):
        evaluator.update(y[part], y_score=z[part], by=groups[part])
    evaluator.save(tmp_path / "a.state")
    large, lone, small = bm.Evaluator.load(tmp_path / "a.state").compute().rows()
    for row in large, small:
        own = groups == row["by"]
        assert (row["value"], row["error_bound"]) == found(bounded(y[own], z[own]))["auc"]
    assert small["error_bound"] == 0 < large["error_bound"]
    assert np.isnan([lone["value"], lone["error_bound"]]).all()
    assert "one class" in lone["reason"]


def test_a_full_state_is_under_2_mb_for_all_areas_together(tmp_path):
    y, z = clicks(81_920)
    evaluator = bounded(y, z, sample_weight=abs(z))
    evaluator.save(tmp_path / "a.state")
    assert found(evaluator)["auc"][1] == 0
    assert 1.9e6 < (tmp_path / "a.state").stat().st_size < 2e6
    assert found(evaluator.update(y, y_score=z + 1e-9))["auc"][1] > 0
    assert len(pickle.dumps(evaluator)) < 2e6


def test_the_positive_class_is_that_of_the_exact_metrics():
    y, z = clicks(500)
    words, p = np.array(["legit", "fraud"])[y], expit(z)
    table = {"y": words, "risk": p, "safe": 1 - p}
    for options in (
        {"y_score": "risk", "pos_label": "fraud"},
        {"y_score": "risk", "pos_label": "legit"},
        {"y_score": {"fraud": "risk", "legit": "safe"}, "pos_label": "fraud"},
    ):
        exact = bm.evaluate(table, NAMES, y_true="y", **options)
        assert dict(bm.evaluate(table, BOUNDED, y_true="y", **options)) == pytest.approx(
            dict(exact)
        )
    with pytest.raises(ValueError, match="depends on whether"):
        bm.evaluate(table, BOUNDED, y_true="y", y_score="risk")
    for lone in (0, 1):
        one = [lone] * 3, [0.1, 0.2, 0.3]
        assert bounded(*one).compute()["ap"] == lone


def test_bad_input_is_refused_and_changes_nothing():
    evaluator = bounded([0, 1, 0], [0.1, 0.5, 0.7])
    for y, scores, more, message in [
        ([0, 1], [0.1, np.nan], {}, "row 1"),
        ([0, 1], [0.1, 0.2], {"sample_weight": [1, -1]}, "sample_weight.*row 1"),
        ([0, 1], [0, 2**53 + 1], {}, r"2\*\*53.*row 1"),
        ([0, 2], [0.1, 0.2], {}, "3 classes"),
        ([0, 1, 2], [0.1, 0.2, 0.3], {}, "3 classes"),
        ([0, 1, 2], np.eye(3), {}, "two classes"),
    ]:
        with pytest.raises(ValueError, match=message):
            evaluator.update(y, y_score=scores, **more)
    assert found(evaluator)["auc"] == (0.5, 0)
    for name, options in ("mae", {}), ("auc", {"max_fpr": 0.1}), ("roc_auc_ovr", {}):
        with pytest.raises(ValueError, match="exact"):
            bm.metric(name, exact=False, **options)


def test_exact_is_the_default():
    y, z = clicks(100_000)
    for metric in "auc", bm.metric("auc", exact=True):
        [row] = bm.Evaluator(metric).update(y, y_score=z).compute().rows()
        assert (row["value"], row.get("error_bound")) == (bm.roc_auc_score(y, z), None)


def test_a_cluster_reads_once_and_shuffles_nothing(monkeypatch):
    import dask
    import dask.dataframe as dd
    import pandas as pd

    from briskmetrics._distributed.on_dask import Dask

    y, z = clicks()
    readings = []
    frame = dd.from_pandas(pd.DataFrame({"y": y, "z": z}), npartitions=4)
    frame = frame.map_partitions(lambda part: readings.append(len(part)) or part, meta=frame._meta)
    monkeypatch.delattr(Dask, "shuffle")
    with dask.config.set(scheduler="synchronous"):
        report = bm.evaluate(frame, BOUNDED, y_true="y", y_score="z")
    assert sum(readings) == len(y)
    assert dict(report) == dict(bounded(y, z).compute())


def test_curves_are_drawn_from_the_bins():
    y, z = clicks()
    report = bm.Evaluator(BOUNDED[0]).update(y, y_score=z).compute()
    curve = report.plot().axes[0].lines[-1]
    assert bm.auc(*curve.get_data()) == pytest.approx(sk.roc_auc_score(y, z), abs=1e-3)


def test_beside_intervals_it_has_its_bound_and_no_interval():
    y, z = clicks(2000)
    table = {"y": y, "p": expit(z), "q": expit(2 * z)}
    report = bm.evaluate(table, [BOUNDED[0], "ne"], y_true="y", y_score=["p", "q"], confidence=0.95)
    kinds = [("error_bound" in row, "low" in row) for row in report.rows()]
    assert kinds == [(True, False)] * 2 + [(False, True)] * 3
    assert "no interval" in str(report.gate("auc"))
