"""The quick parser of plain blocks gives what Arrow gives, or declines."""

import random

import numpy as np
import pyarrow as pa
import pytest

from briskmetrics._io import csv_rows
from briskmetrics._io.csv_plain import plain_columns
from briskmetrics._io.scan import Role
from briskmetrics._io.text_blocks import Block

ROLES = {"id": Role.ID, "y": Role.LABEL, "k": Role.KEY, "s": Role.NUMBER}
WORDS = ["a", "b", "1", "0", "é", "long word", '"a"', '"b c"', " a", "NA"]
NUMBERS = ["0.5", "-0", "1e-3", "12", '"0.25"', "+1", ".5", "5.", "0.30000000000000004", "1e-999"]
ODD = ["", '""', '"', 'a"b', '"a""b"', '"a,b"', '"a\nb"', "a,b", "\n", "nan", "1e999", "1 ", "0x1"]


def numbers_in(cells):
    data = "".join(f"a row of some length,{cell}\n" for cell in cells).encode()
    found = plain_columns(Block(data, 1, len(cells), b"a", 1, True), b",", 2, {1: pa.float64()})
    return found[1].to_numpy()


@pytest.mark.parametrize("spelling", ["{!r}", "{:.3f}", "{:.18f}", "{:.24f}", "{:.18e}", "{:.0f}"])
def test_numbers_have_the_bits_that_python_reads(spelling):
    rng = np.random.default_rng(0)
    values = rng.standard_normal(20_000) * 10.0 ** rng.integers(-8, 20, 20_000)
    cells = list(map(spelling.format, values.tolist()))
    assert numbers_in(cells).tobytes() == np.array(list(map(float, cells))).tobytes()


@pytest.mark.parametrize("seed", range(2))
def test_files_read_alike_without_it(seed, write, read, monkeypatch):
    rng, taken = random.Random(seed), []

    def watched(*arguments):
        columns = plain_columns(*arguments)
        taken.append(columns is not None)
        return columns

    def outcome(path, parser):
        monkeypatch.setattr(csv_rows, "plain_columns", parser)
        try:
            return repr(read(path, ROLES, drop_nulls=True))
        except ValueError as error:
            return str(error)

    for _ in range(100):
        rows = [[*rng.choices(WORDS, k=4), rng.choice(NUMBERS)] for _ in range(rng.randint(1, 9))]
        if rng.random() < 0.6:
            rng.choice(rows)[rng.randrange(5)] = rng.choice(ODD)
        text = "\n".join(["id,y,unused,k,s", *map(",".join, rows)])
        path = write(text.replace(",", rng.choice(",\t|")))
        assert outcome(path, watched) == outcome(path, lambda *_: None), text
    assert 20 < sum(taken) < len(taken) - 20
