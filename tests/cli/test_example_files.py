"""The files in examples/, and the commands that the manual runs on them."""

import re
import runpy
from pathlib import Path

import briskmetrics as bm


def test_the_manuals_commands_print_what_it_shows(repository, run):
    page = (repository / "docs/command-line.md").read_text("utf-8")
    blocks = "".join(re.findall(r"^```console\n(.*?)^```", page, re.DOTALL | re.MULTILINE))
    examples = re.split(r"^\$ briskmetrics ", blocks, flags=re.MULTILINE)[1:]
    assert len(examples) == blocks.count("$ ") > 0
    for example in examples:
        command, _, expected = example.replace("\\\n", "").partition("\n")
        _, out, err = run(command)
        assert out + err == expected, command


def test_the_script_makes_the_example_files(tmp_path):
    runpy.run_path("examples/make_files.py")["write_files"](tmp_path)
    names = sorted(path.name for path in Path("examples").glob("*.csv"))
    assert names == ["predictions.csv", "solution.csv", "submission.csv"]
    for name in names:
        assert Path(name).read_text() == Path("examples", name).read_text()


def test_the_comparison_passes_only_if_the_libraries_agree(capsys, monkeypatch):
    monkeypatch.setattr("timeit.repeat", lambda *_, **__: [1.0])
    main = runpy.run_path("examples/compare_with_sklearn.py")["main"]
    assert main() == 0
    assert "DIFFERENT" not in capsys.readouterr().out
    right = bm.r2_score
    monkeypatch.setattr(bm, "r2_score", lambda *arguments: right(*arguments) + 1e-8)
    assert main() == 1
    assert re.search("^r2_score .* DIFFERENT$", capsys.readouterr().out, re.MULTILINE)
