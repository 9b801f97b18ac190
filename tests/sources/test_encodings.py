import gzip
import lzma

import pyarrow as pa
import pytest

from briskmetrics._io import text_blocks
from briskmetrics._io.scan import Role, column_names

KEY = {"k": Role.KEY}
WORDS = {
    "gbk": ["北京", "北京 上海", "猫 狗", "女 男", "正面 负面"],
    "shift_jis": ["東京", "東京 大阪", "ねこ いぬ", "ソフト 表示"],
    "cp1251": ["Москва", "кот собака", "да нет"],
    "cp949": ["서울 부산"],
    "big5": ["台北 高雄"],
    "cp1253": ["Αθήνα γάτα"],
    "cp1250": ["Łódź Kraków Gdańsk", "Plzeň Ústí České", "Győr Pécs Gödöllő"],
    "cp1254": ["İstanbul Muğla Şanlıurfa", "kadın erkek"],  # noqa: RUF001
    "cp1257": ["Rīga Šiauliai Klaipėda"],
    "cp874": ["กรุงเทพ เชียงใหม่", "แมว"],
    "koi8_r": ["Москва кот собака"],
    "cp866": ["Москва кот собака"],
    "euc_jp": ["東京 大阪 ねこ"],
    "cp1252": [
        "café",
        "Ñandú",
        "à Málaga",
        "più Évry",
        "€ ±5 µg",
        "ação não",
        "hyvää Größe",
        "“x”",
    ],
}


def table(keys):
    return "k,s\n" + "".join(f"{key},0.5\n" for key in keys)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("encoding", "keys"), [(name, text.split()) for name in WORDS for text in WORDS[name]]
)
def test_short_files_read_as_written(encoding, keys, write, read, any_block_size):
    assert read(write(table(keys).encode(encoding)), KEY) == {"k": keys}
    lines = "".join(f'{{"k": "{key}"}}\n' for key in keys)
    assert read(write(lines.encode(encoding)), KEY) == {"k": keys}


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("utf-8", "北京"), ("gbk", "北京"), ("cp1251", "Москва"), ("cp1252", "Köln")],
)
def test_the_first_byte_above_ascii_may_come_late(encoding, word, write, read):
    keys = ["Oslo"] * 600_000 + [word, "Oslo"]
    assert read(write(table(keys).encode(encoding)), KEY) == {"k": keys}


def test_two_likely_encodings_are_refused_with_both_readings(write, read):
    path = write(table(["何", "左"]).encode("gbk"))
    with pytest.raises(ValueError, match=r"a.csv has '부' if .* cp949, and '何' if .*--encoding"):
        read(path, KEY)
    assert read(path, KEY, encoding="gbk") == {"k": ["何", "左"]}


def test_a_cut_character_leaves_the_rest_as_utf8(write, read):
    content = "k,note\n北京,很好\n上海,不错".encode()[:-1] + b"\n"
    assert read(write(content), KEY) == {"k": ["北京", "上海"]}


def test_rows_read_as_utf8_by_chance_are_not_left_garbled(write, read, monkeypatch):
    monkeypatch.setattr(text_blocks, "HEAD_BYTES", 20)
    path = write(table(["女"] * 9 + ["男", "北京"]).encode("gbk"))
    with pytest.raises(ValueError, match=r"a.csv, line 11: .*encoding= \(--encoding\)"):
        read(path, KEY)


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("cp1250", "Łódź"),
        ("mac_roman", "Köln"),
        ("utf-16-le", "北京"),
        ("utf-32", "é"),
        ("gbk", "女"),
    ],
)
def test_the_encoding_can_be_given(encoding, word, write, read, any_block_size):
    path = write(f"{word},s\r\n{word}{word},1\r\n".encode(encoding))
    assert read(path, {word: Role.KEY}, encoding=encoding) == {word: [word * 2]}
    assert column_names(path, encoding) == [word, "s"]


def test_a_wrong_encoding_names_the_line(write, read):
    with pytest.raises(ValueError, match=r"a.csv, line 3: the text is not valid utf-8"):
        read(write(table(["Oslo", "Köln"]).encode("cp1252")), KEY, encoding="utf-8")


@pytest.mark.parametrize(
    "compress",
    [bytes, gzip.compress, lzma.compress, lambda b: pa.compress(b, "zstd", asbytes=True)],
)
def test_compression_goes_by_content(compress, write, read):
    content = compress(b"k,s\na,1\n") + compress(b"b,2\n")
    for name in ("part", "a.csv.bz2"):
        assert read(write(content, name), KEY) == {"k": ["a", "b"]}
    if compress is not bytes:
        with pytest.raises(ValueError, match=r"a.csv cannot be read"):
            read(write(content[:-5]), KEY)
