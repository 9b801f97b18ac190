"""Sources and states in an object store."""

import gzip
import io
import os
import re
import subprocess
import sys
import threading
import traceback
import zipfile
from pathlib import Path

import fsspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import mean_absolute_error, roc_auc_score
from werkzeug.wrappers import Response

import briskmetrics as bm
from briskmetrics._cli import main
from briskmetrics._io.urls import without_credentials

ROW = "y,p\n1,0\n"
COUNT = bm.metric("zero_one_loss", normalize=False, name="rows")


def rows(location, **more):
    source, options = location
    return bm.evaluate(source, [COUNT], y_true="y", y_pred="p", **options, **more)["rows"]


def mae(location, **more):
    source, options = location
    return bm.evaluate(source, "mae", y_true="y", y_pred="p", **options, **more)["mae"]


def frame(count, unused=0):
    names = ["y", "p", *(f"unused{n}" for n in range(unused))]
    return pd.DataFrame(np.random.default_rng(0).random((count, len(names))), columns=names)


def encoded(table, form):
    sink = io.BytesIO()
    if form == "stream":
        arrow = pa.Table.from_pandas(table)
        with pa.ipc.new_stream(sink, arrow.schema) as writer:
            writer.write_table(arrow, 10_000)
    elif form == "jsonl":
        table.to_json(sink, orient="records", lines=True, double_precision=15)
    elif form == "feather":
        table.to_feather(sink)
    else:
        getattr(table, f"to_{form.removesuffix('.gz')}")(sink, index=False)
    return gzip.compress(sink.getvalue(), 1) if form.endswith(".gz") else sink.getvalue()


def refusal(call, match):
    """The error, all that a traceback shows of which must be free of credentials."""
    with pytest.raises((OSError, ValueError), match=match) as caught:
        call()
    shown = "".join(traceback.format_exception(caught.value.with_traceback(None)))
    assert "DUMMYACCESSKEY" not in shown
    assert "dummy" not in shown
    return caught.value


def test_every_format_small_and_large(s3, at):
    forms = ["parquet", "feather", "stream", "csv", "csv.gz", "jsonl"]
    for form, count in [*((f, n) for f in forms for n in (20, 20_000)), ("excel", 20)]:
        table = frame(count)
        s3.put(key := f"{form}-{count}", encoded(table, form))
        assert mae(at(key)) == pytest.approx(mean_absolute_error(table.y, table.p), rel=1e-12)


def test_text_of_many_blocks_is_fetched_once(s3):
    s3.put("a.csv", text := "y,p\n" + "1,0\n0,0\n" * 1_000_000)
    assert rows((s3.url("a.csv"), {})) == 1_000_000
    assert sum(size for *_, size in s3.requests) < 1.05 * len(text)


def test_more_objects_than_one_listing_holds(s3):
    for number in range(1003):
        s3.put(f"t/day={number % 2}/part-{number}.csv", f"y,p\n{number},0\n")
    assert mae((s3.url("t/"), {}), by="day") == {"0": 501, "1": 501}
    assert sum(method == "GET" and "part" in path for method, path, _ in s3.requests) == 1003
    assert len(s3.requests) < 2 * 1003 + 30


def test_folders_and_globs_follow_the_rules_for_local_ones(s3, at):
    for key in ("c=a%20b/p.csv", "c=a%20b/in/q.csv", "c=x y/p.csv", "_temporary/r.csv", ".h.csv"):
        s3.put(f"d/{key}", ROW)
    for key in ("d/_SUCCESS", "d/c=x y/", "d/c=x y/part-0", "d/c=a%20b/in"):
        s3.put(key, "")
    s3.put("d2/p.csv", ROW)
    assert rows(at("d"), by="c") == {"a b": 2, "x y": 1}
    counts = {"d/*": 3, "d/**/*.csv": 3, "d/*/p.csv": 2, "d/c=[x]*": 1, "d?/p.csv": 1, "": 4}
    assert {key: rows(at(key)) for key in counts} == counts
    assert rows(([at(key)[0] for key in ("d", "d/*/p.csv", "d2")], at("")[1])) == 4
    refusal(lambda: rows(at("d/*.parquet")), r"No file or folder matches.*logs/d/\*.parquet'")
    s3.put("d2/p.csv.bak", ROW)
    refusal(lambda: rows(at("d2")), "logs/d2/p.csv.bak looks like a backup")
    s3.put("d/_delta_log/0.json", "{}")
    refusal(lambda: rows(at("d/c=x y/p.csv")), "belongs to a Delta table")


@pytest.mark.parametrize("form", ["parquet", "feather"])
def test_only_the_columns_in_use_are_fetched(form, s3, at):
    table = frame(20_000, unused=18)
    s3.put("wide", content := encoded(table, form))
    assert mae(at("wide")) == pytest.approx(mean_absolute_error(table.y, table.p))
    assert sum(size for *_, size in s3.requests) < 0.15 * len(content)


def test_later_objects_are_fetched_while_earlier_ones_are_scored(s3):
    for number in range(6):
        sink = io.BytesIO()
        pq.write_table(pa.table({"y": np.ones(300_000), "p": np.zeros(300_000)}), sink)
        s3.put(f"d/{number}.parquet", sink.getvalue())
    together, last_was_asked_for = threading.Barrier(2, timeout=60), threading.Event()

    def meet(request, response):
        if request.method == "GET" and request.path.endswith(("2.parquet", "3.parquet")):
            together.wait()
        if request.path.endswith("5.parquet"):
            last_was_asked_for.set()
        return response

    def progress(done, _):
        assert done < 600_000 or last_was_asked_for.wait(60)

    s3.tamper = meet
    assert mae((s3.url("d"), {}), progress=progress) == 1


@pytest.mark.parametrize("fault", ["denied", "gone", "short", "shrunk"])
def test_a_failed_or_short_read_names_the_object(fault, s3, at):
    def tamper(request, response):
        if fault == "shrunk" and request.path.endswith("/a"):
            s3.put("d/b", ROW)
        if not request.path.endswith("/b") or request.method == "HEAD":
            return response
        if fault in ("denied", "gone"):
            code, status = ("AccessDenied", 403) if fault == "denied" else ("NoSuchKey", 404)
            text = f"<Error><Code>{code}</Code><Message>DUMMYACCESSKEY</Message></Error>"
            return Response(text if "@" in at("")[0] else "", status)
        if fault == "short" and len(data := response.get_data()) > 8:
            response.set_data(data[:-4])  # Between two rows, so that what is left is valid.
        return response

    s3.tamper = tamper
    for content in (ROW + "1,0\n" * 9, encoded(frame(20_000), "parquet")):
        s3.put("d/a", ROW)
        s3.put("d/b", content)
        refusal(lambda: mae(at("d")), "logs/d/b.*" + "cut short" * (fault == "short"))


def test_an_object_may_end_in_any_byte(s3):
    for last in b"\xfd\xfe":
        s3.put("a.csv", b"y,p,note\n1,0," + bytes([last]))
        assert rows((s3.url("a.csv"), {}), encoding="cp1252") == 1


def test_an_object_that_is_replaced_while_it_is_read(s3):
    def replace(request, response):
        if request.method == "GET" and request.path.endswith("a.csv"):
            s3.put("a.csv", "y,p\n" + "0,0\n" * 100_000)
        return response

    s3.put("a.csv", "y,p\n" + "1,0\n" * 100_000)
    s3.tamper = replace
    refusal(lambda: rows((s3.url("a.csv"), {})), "logs/a.csv.*replaced while it was read")


def test_an_account_that_may_read_only_its_own_folder(s3):
    def deny(request, response):
        is_own = "team/" in request.path + request.args.get("prefix", "") + "/"
        return response if is_own else Response("<Error><Code>AccessDenied</Code></Error>", 403)

    s3.put("team/a.csv", ROW)
    s3.tamper = deny
    assert rows((s3.url("team/"), {})) == 1
    assert type(refusal(lambda: rows((s3.url("other"), {})), "logs/other")) is PermissionError


def test_states_are_saved_and_loaded(s3, at):
    location, options = at("states/monday.state.gz")
    bm.Evaluator("mae").update([1, 2], [1, 4]).save(location, **options)
    assert s3.keys() == ["states/monday.state.gz"]
    assert bm.Evaluator.load(location, **options).compute()["mae"] == 1
    s3.put("states/monday.state.gz", "no state")
    refusal(lambda: bm.Evaluator.load(location, **options), "logs/states/monday.*not a readable")
    absent = refusal(lambda: bm.Evaluator.load(at("no")[0], **options), "logs/no")
    assert isinstance(absent, FileNotFoundError)


def test_a_submission(s3, at):
    s3.put("sol.csv", "id,y\n1,1\n2,5\n")
    s3.put("sub.csv", "id,p\n2,4\n1,1\n")
    (solution, options), (submission, _) = at("sol.csv"), at("sub.csv")
    files = bm.Submission(solution, submission, on="id")
    assert mae((files, options)) == 0.5
    assert "dummy" not in repr(files)
    s3.put("sub.csv", "id,p\n2,4\n")
    refusal(lambda: mae((files, options)), "missing from .*logs/sub.csv")


def test_the_command_line_shows_no_credential(s3, capsys):
    s3.put("a.csv", ROW)
    s3.put("bad.csv", ROW + "1,\n")
    url, columns = s3.url("a.csv"), ["--true", "y", "--pred", "p", "-m", "mae"]
    statuses = [
        main(["eval", *arguments, *columns])
        for arguments in (
            [url],
            [s3.url("bad.csv")],
            [url + "&colour=red"],
            [url.replace("%2F", "/")],
            [url, "--format", url],
        )
    ]
    assert statuses == [0, 1, 1, 1, 2]
    out, err = capsys.readouterr()
    assert "s3://logs/bad.csv, line 3" in err
    assert not any(secret in out + err for secret in ("DUMMY", "dummy", "secret"))


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("s3://KEY:a/b+c@logs/x@2.csv?region=r", "s3://logs/x@2.csv"),
        ("s3://KEY:12/b@logs/x?.csv", "s3://logs/x?.csv"),
        ("hdfs://host:8020/a@b", "hdfs://host:8020/a@b"),
        ("ftp://me:p@ss@host/a", "ftp://host/a"),
        ("abfs://box@account.example/a?sv=1&sig=x", "abfs://box@account.example/a"),
    ],
)
def test_urls_as_they_are_shown(url, shown):
    assert without_credentials(f"at '{url}' there") == f"at '{shown}' there"


def test_other_filesystems(tmp_path):
    (tmp_path / "a b.csv").write_text(ROW)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("d/c=1/p.csv", "d/c=2/p.csv"):
            archive.writestr(name, ROW)
    zipped = {"filesystem": fsspec.filesystem("zip", fo=str(tmp_path / "a.zip"))}
    assert rows(("d", zipped), by="c") == rows(("*/*/p.csv", zipped), by="c") == {"1": 1, "2": 1}
    memory = fsspec.filesystem("memory")
    memory.pipe_file(f"/{tmp_path.name}/d/p.csv", ROW.encode())
    for start in ("memory://", "/"):
        assert rows((f"{start}{tmp_path.name}", {"filesystem": memory})) == 1
    assert rows(((tmp_path / "a b.csv").as_uri(), {})) == 1
    assert rows((tmp_path / "a b.csv", {"filesystem": fsspec.filesystem("file")})) == 1


def test_arguments_that_would_have_no_effect(s3):
    memory = {"filesystem": fsspec.filesystem("memory")}
    refusal(lambda: rows(({"y": [1], "p": [1]}, memory)), "filesystem= has no effect")
    refusal(lambda: rows((s3.url("a"), memory)), "s3://logs/a have no effect beside filesystem=")
    refusal(lambda: rows(("nosuch://me:dummy@a/b", {})), "nosuch://a/b cannot be opened.*fsspec")
    with pytest.raises(TypeError, match=r"filesystem must be .* not str"):
        rows(("a.csv", {"filesystem": "s3"}))


@pytest.mark.skipif(os.name != "posix", reason="the example is a shell script")
def test_the_daily_job(s3, tmp_path):
    """The new model is the better one on Monday, and breaks on Tuesday."""
    examples = Path(__file__).parents[2] / "examples"
    logs = pd.read_csv(examples / "predictions.csv").rename(columns={"a": "old", "b": "new"})
    days = {"mon": logs[::2], "tue": logs[1::2].assign(new=lambda day: 1 - day["new"])}
    (command := tmp_path / "briskmetrics").write_text(
        f'#!/bin/sh\nexec "{sys.executable}" -m briskmetrics "$@"\n'
    )
    command.chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    for (name, day), status, word in zip(days.items(), (0, 3), ("passed", "failed"), strict=True):
        for part in range(2):
            s3.put(f"day={name}/part-{part}.parquet", encoded(day[part::2], "parquet"))
        job = ["sh", examples / "daily_job.sh", s3.url(f"day={name}/"), f"{name}.state"]
        done = subprocess.run(job, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        assert f"Gate {word}" in done.stderr
        assert f"Gate {word}" in (tmp_path / "week.html").read_text("utf-8")
    both = pd.concat(days.values())
    assert f"{roc_auc_score(both['click'], both['new']):.6f}  2,000" in done.stdout
    for name in ("mon.state", "tue.state", "week.html"):
        assert not re.search(b"DUMMYACCESSKEY|dummy", (tmp_path / name).read_bytes())
