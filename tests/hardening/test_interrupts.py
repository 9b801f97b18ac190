"""Ctrl-C stops a long call, and the library works afterwards."""

import gzip
import signal
import sys
import time

import numpy as np
import pytest
from children import started

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")

# Views that repeat their memory make minutes of work out of a few megabytes.
_PROGRAM = """
    import signal, sys, time
    signal.signal(signal.SIGINT, signal.default_int_handler)
    rng = np.random.default_rng(0)
    labels, scores = rng.integers(0, 2, 10**6, "i1"), rng.random(10**6, "f4")
    endless = lambda row: np.broadcast_to(row, (10**11 // np.size(row), *np.shape(row)))
    {setup}
    try:
        print("started")
        while True:
            {call}
    except KeyboardInterrupt:
        print("stopped")
    print(bm.roc_auc_score(labels, labels))
"""
CALLS = {
    "auc": (
        "t, s = np.tile(labels, 100), np.tile(scores, 100)",
        "bm.roc_auc_score(t, s, sample_weight=s)",
    ),
    "bootstrap_of_auc": (
        "",
        "bm.confidence_interval('auc', labels, scores, method='bootstrap', n_resamples=10**5)",
    ),
    "bootstrap_of_sums": ("", "bm.confidence_interval('mse', labels, scores, n_resamples=10**5)"),
    "sums": ("", "bm.mean_squared_error(endless(1.0), endless(2.0))"),
    "counts": ("", "bm.accuracy_score(endless(1), endless(0))"),
    "one_class": ("", "bm.log_loss(endless(1), endless(0.5))"),
    "matrix": ("", "bm.ndcg_score(endless(scores[:500]), endless(scores[500:1000]))"),
    "lists": ("ids = endless(np.arange(300))", "bm.mean_average_precision_at_k(ids, ids, 300)"),
    "python_lists": ("ids = [list(range(300))] * 300_000", "bm.ndcg_at_k(ids, ids, 300)"),
    "files": ("", "bm.evaluate(sys.argv[1], 'mse', y_true='t', y_pred='p')"),
}


@pytest.fixture(scope="module")
def csv_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("interrupts") / "rows.csv.gz"
    # Compressed parts can follow one another, which makes 200 million rows of a small file.
    rows = "".join(f"{x},{x / 7}\n" for x in np.arange(1000)) * 1000
    path.write_bytes(gzip.compress(b"t,p\n") + gzip.compress(rows.encode()) * 200)
    return path


def interrupt(child):
    """Sends SIGINT once the call is under way, and returns when that was."""
    assert child.stdout.readline() == "started\n", child.stderr.read()
    time.sleep(0.4)
    child.send_signal(signal.SIGINT)
    return time.monotonic()


@pytest.mark.parametrize("name", CALLS)
def test_a_long_call_stops_within_a_second(name, csv_file):
    setup, call = CALLS[name]
    with started(_PROGRAM.format(setup=setup, call=call), csv_file) as child:
        sent = interrupt(child)
        assert child.stdout.readline() == "stopped\n", child.stderr.read()
        assert time.monotonic() - sent < 1
        assert child.stdout.read() == "1.0\n"


def test_the_command_line_stops_without_a_traceback(csv_file):
    program = """
        import signal, sys, pyarrow.csv
        from briskmetrics._cli import main
        signal.signal(signal.SIGINT, signal.default_int_handler)
        print("started")
        sys.exit(main(["eval", sys.argv[1], "--true", "t", "--pred", "p", "-m", "mse"]))
    """
    with started(program, csv_file) as child:
        sent = interrupt(child)
        assert child.wait(30) == 130, child.stderr.read()
        assert time.monotonic() - sent < 1
        assert "Traceback" not in child.stderr.read()
