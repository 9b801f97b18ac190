"""A real cluster of worker processes, on loopback."""

import os
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pytest
from distributed import Client, LocalCluster
from shared_cases import BROAD, assert_same, request

import briskmetrics as bm
from briskmetrics._distributed.on_dask import Dask

pytestmark = [pytest.mark.usefixtures("client", "tiny_limits"), pytest.mark.xdist_group("dask")]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    settings = {
        "temporary-directory": str(tmp_path_factory.mktemp("dask")),
        "distributed.comm.timeouts.connect": "120s",
        "distributed.scheduler.allowed-failures": 10,
    }
    with (
        dask.config.set(settings),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            worker_dashboard_address=None,
            memory_limit=None,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.mark.parametrize("name", BROAD)
def test_same_report_as_one_machine(frame, name):
    source = dd.from_pandas(frame, npartitions=10)
    # The filter leaves some partitions empty.
    kept = source[(source["click"] == 1) | (source["species"] != "bee")]
    assert_same(bm.evaluate(kept, **BROAD[name]), kept.compute(), BROAD[name])


def test_parquet_folder_with_categorical_partitions(frame, tmp_path):
    frame.to_parquet(tmp_path, partition_cols=["country"])
    asked = request(["roc_auc", "log_loss"], by="country")
    assert_same(bm.evaluate(dd.read_parquet(tmp_path), **asked), frame, asked)


def test_a_bad_row_fails_the_job(frame):
    broken = frame.assign(a=frame["a"].mask(frame.index == 4321, np.inf))
    with pytest.raises(ValueError, match=r"^partition 4, row 321, column 'a': contains infinity"):
        bm.evaluate(dd.from_pandas(broken, npartitions=6), **request(["auc"]))


@pytest.mark.parametrize("moment", ["read", "shuffle"])
def test_a_worker_that_dies_changes_nothing(client, frame, moment, tmp_path, monkeypatch):
    """In the first reading, or in the ranges' sweep, when it holds shuffled scores."""
    grave, original = str(tmp_path / "died"), getattr(Dask, moment)

    def fatal_once(step):
        def run(*arguments):
            for number, message in enumerate(step(*arguments)):
                if number == 0 and not os.path.exists(grave):
                    Path(grave).write_text(str(os.getpid()))
                    os._exit(1)
                yield message

        return run

    monkeypatch.setattr(
        Dask, moment, lambda *arguments: original(*arguments[:-1], fatal_once(arguments[-1]))
    )
    client.wait_for_workers(2, timeout=120)
    workers = set(client.run(os.getpid).values())
    asked = request(["roc_auc", "average_precision", "ks", "log_loss"])
    assert_same(bm.evaluate(dd.from_pandas(frame, npartitions=10), **asked), frame, asked)
    assert int(Path(grave).read_text()) in workers
