"""Under a cap on memory, what cannot fit is refused by an exception, never by an abort."""

import sys

import pytest
from children import run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps its memory through /proc")

_PROGRAM = """
    import time
    from children import cap_memory
    rows = np.arange(100_000)
    labels, scores = rows % 2, rows / len(rows)
    long = lambda value: np.broadcast_to(value, 10**9)
    bm.roc_auc_score(labels, scores)
    cap_memory(500 << 20)
    start = time.process_time()
    try:
        print({call})
    except (MemoryError, ValueError) as error:
        print("refused:", error)
    assert time.process_time() - start < 5
    assert bm.roc_auc_score(labels, labels) == 1
"""
HOPELESS = {
    "classes_squared": "bm.confusion_matrix(rows % 20_000, rows % 20_000)",
    "groups_by_classes_squared": (
        "bm.Evaluator(['confusion_matrix']).update(rows % 300, rows % 300, by=rows % 5000)"
    ),
    "groups_by_bins": (
        "bm.Evaluator([bm.metric('ece', n_bins=10**6)]).update(labels, y_score=scores, by=rows)"
    ),
    "groups_by_classes_by_replicates": (
        "bm.evaluate({'t': rows % 301, 'g': rows % 5000}, [bm.metric('kappa', weights='linear')], "
        "y_true='t', y_pred='t', by='g', confidence=0.9, n_resamples=10**6)"
    ),
    "bins": "bm.expected_calibration_error(labels, scores, n_bins=10**12)",
    "resamples": "bm.confidence_interval('mse', labels, scores, n_resamples=10**12)",
    "fewer_resamples": "bm.confidence_interval('mse', labels, scores, n_resamples=10**8)",
    "auc_scratch": "bm.roc_auc_score(np.resize(np.int8([0, 1]), 10**8), long(0.5)[:10**8])",
    "curve": "bm.roc_curve(np.resize(np.int8([0, 1]), 10**8), long(0.5)[:10**8])",
    "median": "bm.median_absolute_error(long(0.5), long(0.5))",
}


@pytest.mark.parametrize("name", HOPELESS)
def test_a_request_that_cannot_fit(name):
    assert run(_PROGRAM.format(call=HOPELESS[name])).startswith("refused:")


def test_a_huge_k_needs_no_memory():
    calls = "bm.ndcg_at_k([[1]], [[1]], 10**15), bm.textbook.apk([1], [1], 10**400)"
    assert run(_PROGRAM.format(call=calls + ", bm.ndcg_score([[1, 0]], [[1, 0]], k=2**62)")) == (
        "1.0 1.0 1.0"
    )


def test_a_state_file_that_lies_about_its_sizes(tmp_path):
    program = r"""
        import re, struct, sys, zlib
        from pathlib import Path
        from briskmetrics._engine.container import MAGIC
        from children import cap_memory

        path = Path(sys.argv[1])
        bm.Evaluator(["auc", "f1"]).update([0, 1, 1], [0, 1, 0], [1, 2, 3], by=[4, 4, 5]).save(path)
        saved, start = path.read_bytes()[:-4], len(MAGIC) + 12
        version, length = struct.unpack_from("<IQ", saved, len(MAGIC))
        tree, arrays, refused = saved[start : start + length], saved[start + length :], 0
        cap_memory(200 << 20)
        for number in re.finditer(rb"(?<=[\[,: ])\d+", tree):
            for lie in (b"100000000", b"10000000000000"):
                text = tree[: number.start()] + lie + tree[number.end() :]
                text += b" " * ((length - len(text)) % 8)
                body = MAGIC + struct.pack("<IQ", version, len(text)) + text + arrays
                path.write_bytes(body + struct.pack("<I", zlib.crc32(body)))
                try:
                    bm.Evaluator.load(path).compute()
                except ValueError as error:
                    refused += path.name in str(error)
        print(refused)
    """
    assert int(run(program, tmp_path / "lying.state")) > 10


def test_memory_runs_out_at_any_point():
    # Each call is repeated with a little more room, until it has enough.
    program = """
        from children import cap_memory
        rows = np.arange(300_000)
        labels, scores, words = rows % 2, np.sin(rows) ** 2, rows.astype(str)
        listed, query = words.tolist(), rows[None]
        calls = [
            "roc_auc_score(labels, scores, sample_weight=scores)", "roc_curve(labels, scores)",
            "group_auc_score(labels, scores, rows)", "median_absolute_error(rows, scores)",
            "f1_score(rows, rows, average='macro')", "accuracy_score(words, words)",
            "accuracy_score(listed, listed)", "accuracy_score(rows << 20, rows << 20)",
            "ndcg_at_k(query, query, 10**6)", "ndcg_at_k([listed], [listed], 10**6)",
            "ndcg_score(query, query)", "qwk_thresholds(labels, scores)",
            "calibration_curve(labels, scores, strategy='quantile')",
            "roc_auc_score(rows % 3, np.full((len(rows), 3), 1 / 3), multi_class='ovo')",
            "confidence_interval('auc', labels, scores)",
            "confidence_interval('ap', labels, scores, n_resamples=4)",
        ]
        for call in calls:
            code, spare = compile("bm." + call, "call", "eval"), 1 << 20
            eval(code)  # Imports are not what is tested.
            while spare:
                cap_memory(spare)
                try:
                    eval(code)
                    spare = 0
                except MemoryError:
                    spare += spare // 5
                except BaseException as error:
                    cap_memory(None)
                    print(call, spare, repr(error))
                    spare = 0
                cap_memory(None)
    """
    # So that freed memory goes back to the system, and a thread gets no reserve of its own.
    assert run(program, MALLOC_MMAP_THRESHOLD_="65536", MALLOC_ARENA_MAX="1") == ""
