import csv
import io
import random

import pytest

from briskmetrics._io import text_blocks
from briskmetrics._io.csv_header import MAX_ROWS_SEARCHED
from briskmetrics._io.scan import Role, column_names

ROLES = {"k": Role.KEY, "y": Role.LABEL, "s": Role.NUMBER}
FRAGMENTS = [*'kys01.,,;;\t|""\n\n\n\r #\0é', "sep=", "k,y,s\n", "a,1,0.5\n", "\ufeff", "Total"]


@pytest.mark.parametrize("seed", range(4))
def test_noise_is_read_or_refused_by_name(seed, write, batches, monkeypatch):
    rng, rows_read = random.Random(seed), 0
    for _ in range(200):
        monkeypatch.setattr(text_blocks, "BLOCK_BYTES", rng.choice([5, 1000]))
        noise = ["".join(rng.choices(FRAGMENTS, k=rng.randrange(n))) for n in (20, 8)]
        text = rng.choice(["", "\nk,y,s\na,1,2\n"]).join(noise)
        path = write(text.encode(rng.choice(["utf-8", "utf-16", "cp1252"]), "ignore"))
        try:
            column_names(path)
            found = batches(path, ROLES, drop_nulls=True)
        except ValueError as error:
            assert str(error).startswith("a.csv"), text
            assert "not valid CSV" not in str(error), text
            assert "cannot be read" not in str(error) or "codec" in str(error), text
            continue
        for batch in found:
            assert all(", line " in batch.locate(row) for row in range(batch.rows)), text
            rows_read += batch.rows
    assert rows_read > 10


@pytest.mark.parametrize("seed", range(4))
def test_what_a_csv_writer_saves_comes_back(seed, write, read, monkeypatch):
    rng = random.Random(seed)
    for _ in range(60):
        monkeypatch.setattr(text_blocks, "BLOCK_BYTES", rng.choice([3, 20, 1000]))
        keys = ["".join(rng.choices('a,;\t"" \n#é', k=rng.randrange(6))) + "z" for _ in range(8)]
        # Without quotes, a row that starts with `#` and a space may be a comment.
        keys = [key.replace(" ", "") if key.startswith("#") else key for key in keys]
        scores = [rng.random() for _ in keys]
        text = io.StringIO()
        writer = csv.writer(
            text,
            delimiter=rng.choice(",;\t|"),
            quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
            lineterminator=rng.choice(["\n", "\r\n"]),
        )
        titles = [["Report, May; final"], [], ["s", "0.9"], ["k", "", ""], ["# note"]]
        writer.writerows(rng.choices(titles, k=rng.randrange(4)))
        writer.writerows([["k", "note", "s"], *zip(keys, keys[::-1], scores, strict=True)])
        found = read(write(text.getvalue()), {"k": Role.KEY, "s": Role.NUMBER})
        assert found == {"k": [key.strip() for key in keys], "s": scores}, text.getvalue()


def test_the_header_search_is_bounded(write, read):
    table = "y,s\n1,0.5\n"
    assert read(write("x\n" * (MAX_ROWS_SEARCHED - 1) + table), {"s": Role.NUMBER}) == {"s": [0.5]}
    with pytest.raises(ValueError, match="no column 's'"):
        read(write("x\n" * MAX_ROWS_SEARCHED + table), {"s": Role.NUMBER})
