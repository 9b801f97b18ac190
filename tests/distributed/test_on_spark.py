"""Spark in local mode on loopback: a classic session, then a Spark Connect client of it."""

import os
import shutil
import socket
import sys

import pytest
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.ml.functions import array_to_vector
from pyspark.sql import SparkSession
from pyspark.sql import functions as f
from shared_cases import BROAD, assert_same, request

import briskmetrics as bm

HAS_JAVA = bool(shutil.which("java") or os.environ.get("JAVA_HOME"))
IS_REQUIRED = bool(os.environ.get("BRISKMETRICS_REQUIRE_SPARK"))

pytestmark = [
    pytest.mark.skipif(not HAS_JAVA and not IS_REQUIRED, reason="Spark needs Java"),
    pytest.mark.usefixtures("tiny_limits"),
    pytest.mark.xdist_group("spark"),
]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    settings = {
        "spark.master": "local[2]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "4",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "500",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(port),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        with SparkSession.builder.config(map=settings).getOrCreate() as session:
            session.sparkContext.setLogLevel("OFF")
            yield session


@pytest.fixture(scope="module")
def folder(frame, tmp_path_factory):
    """Two files of one class each and an empty one, each a partition."""
    path = tmp_path_factory.mktemp("logs")
    for click in (0, 1, 2):
        frame[frame["click"] == click].to_parquet(path / f"{click}.parquet", index=False)
    return str(path)


@pytest.fixture(scope="module")
def source(spark, folder):
    return spark.read.parquet(folder)


def with_vectors(source, *columns):
    return source.withColumn("vector", array_to_vector(f.array(*columns)))


@pytest.mark.parametrize("name", BROAD)
def test_same_report_as_one_machine(source, frame, name):
    assert_same(bm.evaluate(source, **BROAD[name]), frame, BROAD[name])


def test_probabilities_of_an_mllib_model(source):
    model = LogisticRegression(featuresCol="vector", labelCol="click", maxIter=2)
    features = with_vectors(source, "a")
    scored = model.fit(features).transform(features)
    report = bm.evaluate(scored, ["roc_auc"], y_true="click", y_score="probability")
    peer = BinaryClassificationEvaluator(
        rawPredictionCol="probability", labelCol="click", numBins=0
    )
    assert report["roc_auc"] == pytest.approx(peer.evaluate(scored), abs=1e-12)


def test_vectors_of_three_classes_with_nulls(source, frame):
    vectors = with_vectors(source, "p0", "p1", "p2")
    vectors = vectors.withColumn("vector", f.when(f.col("device") > 0, f.col("vector")))
    lists = frame[["p0", "p1", "p2"]].to_numpy().tolist()
    local = frame.assign(vector=lists).assign(
        vector=lambda each: each.vector.where(each.device > 0)
    )
    asked = request(["log_loss", "accuracy"], y_true="species", y_score="vector", drop_nulls=True)
    assert_same(bm.evaluate(vectors, **asked), local, asked)


def test_only_scores_stand_for_their_second_entry(source, frame):
    pairs = with_vectors(source, "p0", "p1").withColumnRenamed("vector", "truth")
    report = bm.evaluate(with_vectors(pairs, "a", "p2"), ["mae"], y_true="truth", y_pred="vector")
    expected = bm.mean_absolute_error(frame[["p0", "p1"]], frame[["a", "p2"]])
    assert report["mae"] == pytest.approx(expected, rel=1e-12)


def test_names_that_spark_would_misread(source, frame):
    renamed = source.select("click", f.col("a").alias("v1.`p`"), f.col("b").alias("CLICK"))
    report = bm.evaluate(renamed, ["brier"], y_true="click", y_score="v1.`p`")
    assert report["brier"] == pytest.approx(bm.brier_score_loss(frame.click, frame.a), rel=1e-12)


def check_bad_row(spark):
    rows = spark.range(0, 4000, 1, 2)
    score = f.when(f.col("id") != 3234, f.lit(0.5)).alias('"pé"')
    with pytest.raises(
        ValueError, match=r"""^partition 1, row 1234, column '"pé"': the value is"""
    ):
        bm.evaluate(
            rows.select((rows.id % 2).alias("y"), score), ["auc"], y_true="y", y_score='"pé"'
        )


def test_a_bad_row_fails_the_job(spark):
    check_bad_row(spark)


def test_no_rows(source):
    with pytest.raises(ValueError, match="the input is empty"):
        bm.evaluate(source.where("click > 5"), **request(["auc"]))


def test_refused_before_any_job(spark, source):
    three = {"ml_attr": {"num_attrs": 3}}
    wide = with_vectors(source, "p0", "p1", "p2").withMetadata("vector", three)
    jobs = spark.sparkContext.statusTracker().getJobIdsForGroup
    before = set(jobs())
    with pytest.raises(ValueError, match="auc of more than two classes"):
        bm.evaluate(wide, **request(["auc"], y_score="vector"))
    with pytest.raises(ValueError, match="streaming"):
        bm.evaluate(spark.readStream.format("rate").load(), **request(["auc"]))
    assert set(jobs()) == before


def test_spark_connect(spark, folder, frame, monkeypatch):
    from pyspark.sql.connect.session import SparkSession as ConnectSession

    # This is how PySpark's functions choose between the two kinds of session.
    monkeypatch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")
    port = spark.conf.get("spark.connect.grpc.binding.port")
    client = ConnectSession.builder.remote(f"sc://127.0.0.1:{port}").create()
    try:
        remote = with_vectors(client.read.parquet(folder), 1 - f.col("a"), "a")
        asked = request(["roc_auc", "ap", "log_loss"], y_score="vector", by="country")
        assert_same(bm.evaluate(remote, **asked), frame.assign(vector=frame["a"]), asked)
        check_bad_row(client)
    finally:
        client.stop()


@pytest.mark.parametrize("clusters", [None, "user"])
def test_intervals_and_paired_differences(source, frame, clusters):
    options = {"y_true": "click", "y_score": ["a", "b"], "confidence": 0.95, "clusters": clusters}
    # One user has a third of the rows, and is no sample from which to estimate a spread.
    source, frame = source.filter("user != 7"), frame[frame["user"] != 7]
    ours, theirs = (bm.evaluate(each, ["auc", "log_loss"], **options) for each in (source, frame))
    assert sum("p_value" in row for row in ours.rows()) == 2
    for found, wanted in zip(ours.rows(), theirs.rows(), strict=True):
        assert found["value"] == pytest.approx(wanted["value"], rel=1e-9)
        assert found["standard_error"] == pytest.approx(wanted["standard_error"], rel=0.1)
