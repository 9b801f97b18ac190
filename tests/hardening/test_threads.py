"""Calls from many threads and processes, and on input that changes meanwhile."""

import os

import pytest
from children import run

import briskmetrics as bm

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def test_many_threads_get_the_same_bits_while_the_count_changes():
    run("""
        import itertools, threading, time
        from concurrent.futures import ThreadPoolExecutor
        from comparing import flat
        from metric_table import CASES, data

        def bits(call):
            return flat(call[0].run(data(call[0].kind, call[1]))).tobytes()

        calls = list(itertools.product(CASES, (100, 140_000)))
        expected, done = list(map(bits, calls)), threading.Event()

        def change():
            for count in itertools.cycle([1, 3, None, 8, 2]):
                if done.wait(0.001):
                    return
                bm.set_num_threads(count)

        threading.Thread(target=change, daemon=True).start()
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(bits, calls)) == expected
        done.set()
    """)


def test_threads_share_an_evaluator():
    run("""
        import pickle
        from concurrent.futures import ThreadPoolExecutor
        from comparing import assert_close
        from metric_table import data

        truth, scores = data("scored", 400_000)
        names, by = ["auc", "log_loss", "f1"], np.arange(len(truth)) // 9 % 50
        shared = bm.Evaluator(names, threshold=0.5)

        def add(rows):
            shared.update(truth[rows], y_score=scores[rows], by=by[rows])
            pickle.loads(pickle.dumps(shared)).compute()

        cuts = [*range(0, 3000, 100), *range(3000, 500_000, 80_000)]
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(add, map(slice, cuts, [*cuts[1:], None])))
        whole = bm.Evaluator(names, threshold=0.5).update(truth, y_score=scores, by=by).compute()
        for name in names:
            assert_close(shared.compute()[name], whole[name])
    """)


@pytest.mark.parametrize(
    "call", ["roc_auc_score(t, s)", "f1_score(t, t)", "log_loss(t, s)", "ndcg_at_k(m, m, 3)"]
)
def test_a_large_call_releases_the_gil(call):
    # With so long an interval, the other thread runs only if the GIL is given up.
    run(f"""
        import sys, threading, time
        t = np.arange(2_000_000) % 2
        s, m, ticks = t / 2 + 0.25, np.arange(len(t)).reshape(-1, 4), []

        def tick():
            while not time.sleep(0.0002):
                ticks.append(None)

        bm.{call}
        sys.setswitchinterval(1000)
        threading.Thread(target=tick, daemon=True).start()
        before = len(ticks)
        assert any(bm.{call} is None or len(ticks) > before for _ in range(500))
    """)


@needs_fork
@pytest.mark.parametrize("busy", [False, True], ids=["after_a_call", "during_a_call"])
def test_forked_children(busy):
    run(f"""
        import os, signal, threading
        from metric_table import data

        truth, scores = data("scored", 300_000)
        work = lambda: (bm.roc_auc_score(truth, scores), bm.log_loss(truth, scores))
        expected, done = work(), threading.Event()

        def keep_busy():
            while {busy} and not done.is_set():
                work()

        def in_a_child(depth):
            if not (child := os.fork()):
                try:
                    signal.alarm(30)
                    os._exit(work() != expected or (depth and in_a_child(depth - 1)))
                finally:
                    os._exit(2)
            return os.waitpid(child, 0)[1] != 0

        thread = threading.Thread(target=keep_busy)
        thread.start()
        failures = sum(in_a_child(1) for _ in range(15))
        done.set()
        thread.join()
        assert not failures and work() == expected
    """)


def test_spawned_workers():
    run("""
        import multiprocessing
        from metric_table import data

        columns = data("scored", 300_000)
        expected = bm.roc_auc_score(*columns)
        with multiprocessing.get_context("spawn").Pool(2) as pool:
            assert pool.starmap(bm.roc_auc_score, [columns] * 4) == [expected] * 4
    """)


def test_the_interpreter_exits_while_a_daemon_thread_is_in_a_call():
    run("""
        import threading, time
        from metric_table import data

        def work(columns=data("scored", 300_000)):
            while True:
                bm.roc_auc_score(*columns)

        threading.Thread(target=work, daemon=True).start()
        time.sleep(0.1)
    """)


_SCRIBBLING = """
    import itertools, sys, threading
    sys.setswitchinterval(1e-4)
    targets = []

    def scribble():
        for step in itertools.count():
            for array in list(targets):
                wrong = [0, 7, -1, 2**31 - 1] + [np.nan, np.inf] * (array.dtype.kind == "f")
                cells = array.reshape(-1)[step * 7919 % array.size :][: 1 + step % 3 * 40]
                saved = cells.copy()
                cells[:] = wrong[step % len(wrong)]
                np.sqrt(np.ones(1000))  # Lets the caller have the GIL.
                cells[:] = saved

    threading.Thread(target=scribble, daemon=True).start()
"""


def test_another_thread_writes_to_the_input_of_a_metric():
    program = """
    from metric_table import CASES, data, repeats

    for case in CASES:
        if case.name == "metric_at_thresholds":
            continue  # With a stray label it rightly calls its metric for each threshold.
        columns = [column.copy() for column in data(case.kind, 40_000)]
        weights = repeats(40_000) * 1.0 if case.takes_weights else None
        for target in [*columns, weights][: len(columns) + case.takes_weights] * 2:
            targets[:] = [target]
            try:
                case.run(columns, weights if target is weights else None)
            except ValueError:
                print("noticed")
            except Exception:
                pass  # NumPy may trip too, while an error is worded. `run` looks out for a panic.
    """
    assert "noticed" in run(_SCRIBBLING + program)


def test_another_thread_writes_to_slots_and_list_bounds():
    program = """
    from briskmetrics import _core
    from kernel_calls import entry, valid_calls

    def arrays(value):
        if isinstance(value, tuple):
            return [array for part in value for array in arrays(part)]
        return [value] if isinstance(value, np.ndarray) and value.dtype.kind in "if" else []

    for seed in range(4):
        for name, arguments in valid_calls(40_000, seed).items():
            for target in arrays(arguments):
                targets[:] = [target]
                try:
                    entry(name)(*arguments)
                except (_core.Fault, ValueError):
                    print("noticed")
    """
    assert "noticed" in run(_SCRIBBLING + program)


@pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="counts threads in /proc")
def test_no_more_threads_start_than_were_asked_for():
    program = """
        import os
        values = np.arange(2e6)
        before = len(os.listdir("/proc/self/task"))
        for count in (None, 4, 2):
            bm.set_num_threads(count)
            bm.mean_squared_error(values, values)
            print(len(os.listdir("/proc/self/task")) - before)
    """
    assert run(program, BRISKMETRICS_NUM_THREADS="1").split() == ["0", "3", "3"]


def test_same_bits_with_any_vector_instructions():
    program = """
        import zlib
        from comparing import flat
        from metric_table import CASES, data

        print(bm.simd_level())
        for rows in (101, 20_003):
            weights = np.random.default_rng(0).random(rows)
            for case in CASES:
                for weight in (None, weights)[: 1 + case.takes_weights]:
                    print(case, zlib.crc32(flat(case.run(data(case.kind, rows), weight))))
    """
    level, *expected = run(program, BRISKMETRICS_SIMD="baseline").splitlines()
    assert level in ("baseline", "neon")
    for wanted in {"avx2", bm.simd_level()}:
        assert run(program, BRISKMETRICS_SIMD=wanted).splitlines()[1:] == expected


def test_every_kernel_gives_the_same_bits_with_any_threads_and_instructions():
    program = """
        import pickle, zlib
        from kernel_calls import entry, valid_calls

        for seed in range(24):
            for name, arguments in valid_calls(300_000 if seed < 8 else 5003, seed).items():
                print(name, seed, zlib.crc32(pickle.dumps(entry(name)(*arguments))))
    """
    expected = run(program, BRISKMETRICS_SIMD="baseline", BRISKMETRICS_NUM_THREADS="1")
    for level, threads in [("avx2", "2"), (bm.simd_level(), "5")]:
        found = run(program, BRISKMETRICS_SIMD=level, BRISKMETRICS_NUM_THREADS=threads)
        assert found.splitlines() == expected.splitlines()
