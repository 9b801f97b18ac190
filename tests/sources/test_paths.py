"""Which files a folder, a glob or a list leads to."""

import os
import re
from pathlib import Path

import pytest

import briskmetrics as bm

ROW = "y,p\n1,0\n"
COUNT = bm.metric("zero_one_loss", normalize=False, name="rows")


def rows(source, **options):
    return bm.evaluate(source, [COUNT], y_true="y", y_pred="p", **options)["rows"]


def link(target, name):
    try:
        os.symlink(os.path.abspath(target), name, os.path.isdir(target))
    except OSError:
        pytest.skip("this account may not make links")


def test_a_file_is_read_once_however_it_is_named(write):
    write(ROW, "d/p.csv")
    write(ROW, "d/q.csv")
    for again in ("d/p.csv", "d/*.csv", "d/**", "./d/../d", Path("d/q.csv").absolute()):
        assert rows(["d", again]) == rows([again, "d"]) == 2
    assert rows(["d/p.csv", "d/p.csv"]) == 1


def test_links_lead_to_a_file_once(write):
    write(ROW, "d/p.csv")
    link("d/p.csv", "d/latest.csv")
    link("d/p.csv", "d/p.csv.bak")
    link("d", "d/loop")
    os.link("d/p.csv", "hard.csv")
    assert rows("d") == rows(["hard.csv", "d/*"]) == 1


def test_a_link_does_not_hide_or_change_a_partition(write):
    write(ROW, "d/day=1/p.csv")
    link("d/day=1", "d/current")
    assert rows("d", by="day") == {"1": 1}
    link("d/day=1", "d/day=2")
    with pytest.raises(ValueError, match="one file, linked into two partitions"):
        rows("d")


@pytest.mark.parametrize(
    "copy",
    [
        "p.csv.bak", "p.csv~", "p.csv.orig", "p.csv.OLD", "p.csv.tmp", "p.bak", "p.csv.~1~",
        "p.csv.1", "p.csv.2024-05-01", "p.csv_old", "p.csv.bak2", "p (1).csv", "p(2).csv",
        "p - Copy.csv", "p - Copy (2).csv", "p copy 2.csv", "p (copy).csv", "p-Copy1.csv",
        "Copy of p.csv", "p (Ann's conflicted copy 2024-05-01).csv", "p_backup.csv", "p.old.csv",
        "#p.csv#", "~$p.csv", "p.csv.gz", "p.csv.zst", "p.parquet", "p (1).csv.bak",
    ],
)  # fmt: skip
def test_a_copy_beside_its_original_is_refused(copy, write):
    for name in ("p.csv", "q.csv", copy):
        write(ROW, f"d/{name}")
    message = f"{re.escape(copy)} looks like a backup or copy of .*p.csv.*one by one"
    for source in ("d", "d/*", "**", ["./d/p.csv", "d"]):
        with pytest.raises(ValueError, match=message):
            rows(source)
    assert rows("d/[pq].csv") == 2


def test_copies_that_are_named_are_read(write):
    names = [write(ROW, f"d/{name}") for name in ("p.csv", "p.csv.bak", "p (1).csv")]
    assert rows(names) == rows(["d", *names[1:]]) == 3
    assert rows("d/*.bak") == 1


@pytest.mark.parametrize(
    "names",
    [
        ["p.csv", "p1.csv", "p_2.csv", "p-3.csv", "p.4.csv", "pold.csv", "photocopy.csv"],
        ["p (1).csv", "p (2).csv"],
        ["p.csv.0", "p.csv.1", "q.csv-00000-of-00002", "q.csv-00001-of-00002"],
        ["a/p.csv", "b/p.csv", "c/p.csv.bak"],
        ["readme_scores.csv", "README.csv", "readme_more.txt", "_scores", "_p.csv"],
        ["data/p.csv", "metadata/q.csv", "_day=1/p.csv"],
    ],
)
def test_files_that_may_be_data_are_read(names, write):
    paths = [write(ROW, f"d/{name}") for name in names]
    assert rows("d") == rows("d/*") == rows(paths) == len(names)


def test_what_is_left_out_can_be_asked_for(write):
    for name in ("p.csv", ".q.csv", "README", "_temporary/r.csv"):
        write(ROW, f"d/{name}")
    for name in ("_started_12", "_metadata", "README_fr.md", "__MACOSX/p.csv"):
        write("no data", f"d/{name}")
    write("", "d/_DONE")
    assert rows("d") == 1
    for more in ("d/.q.csv", "d/.*.csv", "d/README", "d/_temp*"):
        assert rows(["d", more]) == 2


def test_an_unknown_folder_with_an_underscore_is_not_guessed_at(write):
    write(ROW, "d/p.csv")
    write(ROW, "d/_late/q.csv")
    for source in ("d", "d/*", "d/**/*.csv"):
        with pytest.raises(ValueError, match=r"_late may hold data.*\[!_\]\*"):
            rows(source)
    assert (rows("d/[!_]*"), rows(["d/[!_]*", "d/_late"])) == (1, 2)
