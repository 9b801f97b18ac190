import bz2
import gzip
import lzma
import unicodedata

import pyarrow as pa
import pytest

from briskmetrics._io.scan import Role, column_names

pytestmark = pytest.mark.usefixtures("any_block_size")

ROLES = {"id": Role.KEY, "y": Role.LABEL, "score": Role.NUMBER, "city": Role.KEY}
CLEAN = "id,y,score,city\n007,1,0.5,Köln\n07,0,1.25,Oslo\n7,1,3,Köln\n"
SEMICOLONS = CLEAN.replace(",", ";")
R_TABLE = (
    '"id" "y" "score" "city"\n"1" "007" 1 0.5 "Köln"\n"2" "07" 0 1.25 "Oslo"\n"3" "7" 1 3 "Köln"\n'
)
EXPECTED = {
    "id": ["007", "07", "7"],
    "y": [1, 0, 1],
    "score": [0.5, 1.25, 3.0],
    "city": ["Köln", "Oslo", "Köln"],
}


def with_row(row):
    return CLEAN.replace("\n07,", f"\n{row}\n07,")


DIALECTS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": CLEAN.replace("0.5", '"0,5"').replace("1.25", '"1,25"'),
    "title": "Results, May\n\n" + CLEAN,
    "padded title": "Results;;;\n;;;\n" + SEMICOLONS,
    "title with a stray quote": '"Results\n' + CLEAN,
    "export details": "score,0.9,,\nmodel,v2,,\n" + CLEAN,
    "sep line": "sep=;\n" + SEMICOLONS,
    "unusual sep line": "sep=^\n" + CLEAN.replace(",", "^"),
    "comment": "# made by v2\n" + CLEAN,
    "comment that lists the columns": "# id,y,score,city\n" + CLEAN,
    "commented header": "# " + CLEAN,
    "comment between rows": with_row("#second run"),
    "padded comment": with_row("# second run,,,"),
    "utf-8 with BOM": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "cp1252": CLEAN.encode("cp1252"),
    "separate accents": unicodedata.normalize("NFD", CLEAN),
    "spaces": CLEAN.replace(",", " , "),
    "spaces before quotes": CLEAN.replace(",Oslo", ', "Oslo"').replace(",0.5", ',  "0.5"'),
    "all quoted": "".join('"' + row.replace(",", '","') + '"\n' for row in CLEAN.splitlines()),
    "header case": CLEAN.replace("id,y,score,city", "ID,Y,Score,CITY"),
    "blank row": with_row("") + "\n\n",
    "row of spaces": with_row("  "),
    "row of separators": with_row(",,,") + ", , ,\n",
    "row of empty quotes": with_row('"","","",""'),
    "repeated header": with_row("id,y,score,city"),
    "joined files with BOMs": "\ufeff" + with_row("\ufeffid,y,score,city"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip of utf-16": gzip.compress(CLEAN.encode("utf-16")),
    "bzip2": bz2.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "gzip of cp1252": gzip.compress(CLEAN.encode("cp1252")),
    "separated by spaces": CLEAN.replace(",", " "),
    "numpy.savetxt": "# " + CLEAN.replace(",", " "),
    "write.table": R_TABLE,
    "write.table with tabs": R_TABLE.replace(" ", "\t"),
    "write.table with commas": R_TABLE.replace(" ", ","),
    "write.table without quotes": R_TABLE.replace('"', ""),
    "write.table with decimal commas": R_TABLE.replace(".", ","),
    "write.table appended": R_TABLE.replace('"3"', '"id" "y" "score" "city"\n"3"'),
    "padded with NUL": CLEAN.replace("Oslo", "Oslo\0"),
    "percentages": CLEAN.replace("0.5", "50%").replace("1.25", "125.0 %"),
    "a column twice": "".join(f"{row},{row.split(',')[2]}\n" for row in CLEAN.splitlines()),
    "repeated header in another style": with_row('"ID","Y", Score,"City"'),
    "a row that is commented out": with_row("# 8,1,0.5,Rome"),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_reads_like_the_clean_file(dialect, write, read):
    path = write(DIALECTS[dialect])
    assert read(path, ROLES) == EXPECTED
    for name, role in ROLES.items():
        assert read(path, {name: role}) == {name: EXPECTED[name]}
    assert [name.lower() for name in column_names(path)] == list(ROLES)


def test_quoted_cells_hold_separators_quotes_and_line_ends(write, batches, read):
    path = write('k,y\n"a,b",1\n"say ""hi""\n\n#now",0\n5" disk,1\n"x\ny",0\nz,1\n')
    roles = {"k": Role.KEY}
    assert read(path, roles)["k"] == ["a,b", 'say "hi"\n\n#now', '5" disk', "x\ny", "z"]
    [batch] = batches(path, roles)
    assert [batch.locate(row) for row in range(5)] == [f"a.csv, line {n}" for n in (2, 3, 6, 7, 9)]


def test_a_full_row_that_starts_with_a_hash_is_data(write, read):
    assert read(write("k,y\n#1,1\n# 2,0\n"), {"k": Role.KEY}) == {"k": ["#1", "# 2"]}


def test_one_stray_byte_does_not_change_how_other_cells_read(write, read):
    path = write("k,note\nKöln,".encode() + b"\xc3\n" + "Köln,x\n".encode("cp1252"))
    assert read(path, {"k": Role.KEY}) == {"k": ["Köln", "Köln"]}


def test_a_single_column_may_hold_decimal_commas(write, read):
    assert read(write("s\n1\n0,5\n"), {"s": Role.NUMBER}) == {"s": [1, 0.5]}


def test_exact_names_win_over_other_letter_cases(write, read):
    assert read(write("Y,y\n1,2\n"), {"y": Role.NUMBER, "Y": Role.NUMBER}) == {"y": [2], "Y": [1]}


def test_one_column_can_serve_two_spellings(write, read):
    found = read(write("y,s\n1,2\n"), {"y": Role.KEY, "Y": Role.NUMBER})
    assert found == {"y": ["1"], "Y": [1]}


def test_a_header_alone_has_no_rows(write, read):
    assert read(write("y,s"), {"y": Role.LABEL}) == {"y": []}


def test_a_class_named_total_is_data(write, read):
    assert read(write("y,s\ntotal,1\ntax,2\ntotal,3\n"), {"s": Role.NUMBER})["s"] == [1, 2, 3]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_row("8,1"), "a.csv, line 3: expected 4 cells, found 2.*column 'score'"),
        (with_row("8,1,0,5,Rome"), "a.csv, line 3: expected 4 cells, found 5.*'city'"),
        ("Title\n\n" + with_row("\n8,1,,Rome"), "a.csv, line 6, column 'score': .*missing"),
        (with_row("8,,1,Rome"), "a.csv, line 3, column 'y': .*missing"),
        (with_row("8,1,NA,Rome"), "a.csv, line 3, column 'score': .*missing"),
        (with_row("8,1,#DIV/0!,Rome"), "line 3, column 'score': '#DIV/0!' is not a number"),
        (with_row("8,1,\x1b[31m,Rome"), r"'\\x1b\[31m' is not a number"),
        (with_row('8,1,1,"Rome'), "a.csv, line 3: a quote is never closed"),
        (with_row('8,1,1,"Rome\n9,1,1,"Bern'), "a.csv, line 3: a quote is not closed"),
        (CLEAN + "Total,2,4.75,\n", "a.csv, line 5: .*row of totals"),
        (CLEAN.replace("score", "p"), "a.csv has no column 'score'.*'id', 'y', 'p', 'city'"),
        (
            "id,y,score,city,y\n1,1,1,a,1\n2,1,1,a,0\n",
            "line 3, column 'y': the 2 columns .* differ",
        ),
        ("", "a.csv is empty"),
        ("\n \n", "a.csv is empty"),
        (b"PK\x03\x04\x14\x00", "a.csv cannot be read as a workbook"),
        (CLEAN.encode("utf-16-le"), "a.csv is not Parquet"),
        (CLEAN.encode("utf-16")[:-1], "a.csv, line 4: the text is not valid utf-16"),
        (gzip.compress(CLEAN.encode())[:-9], "a.csv cannot be read"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "bytes",
)
def test_faults_say_where_they_are(content, message, write, read):
    with pytest.raises(ValueError, match=message):
        read(write(content), ROLES)


def test_lines_stay_right_after_dropping_rows(write, batches):
    path = write("Title\ny,s\n1,\n\n0,0.5\n,\n,1\n1,nan\n1,2\n")
    [batch] = batches(path, {"y": Role.LABEL, "s": Role.NUMBER}, drop_nulls=True)
    assert (batch.rows, batch.dropped) == (2, 3)
    assert [batch.locate(0), batch.locate(1)] == ["a.csv, line 5", "a.csv, line 9"]
