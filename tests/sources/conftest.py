import pytest

from briskmetrics._io import text_blocks
from briskmetrics._io.scan import scan


def as_list(column):
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(column, method):
            return getattr(column, method)()
    return list(column)


@pytest.fixture
def batches():
    return lambda source, roles, **options: scan(source, roles, list, **options)


@pytest.fixture
def read(batches):
    """Scan a source into a dict of lists."""

    def read(source, roles, **options):
        found = batches(source, roles, **options)
        return {name: [v for b in found for v in as_list(b.columns[name])] for name in roles}

    return read


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a file in a scratch working directory, and return its relative path."""
    monkeypatch.chdir(tmp_path)

    def write(content, name="a.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write


@pytest.fixture(params=[7, text_blocks.BLOCK_BYTES], ids=["tiny blocks", "one block"])
def any_block_size(request, monkeypatch):
    """No result may depend on where a text file is cut."""
    monkeypatch.setattr(text_blocks, "BLOCK_BYTES", request.param)
