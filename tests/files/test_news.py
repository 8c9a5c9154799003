import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from finevents import News
from finevents.files.json_stream import read_values
from finevents.files.news import BadItem, read_news
from finevents.messages import MAX_CHARACTERS
from finevents.settings import load_settings

ITEMS = [
    {
        "id": "001",
        "text": '澄川科技公告，股东减持300万股,占"2%"。',
        "published_at": "2024/3/5 18:02",
    },
    {"id": "002", "text": "松屿电气中标输变电项目。\n金额2.3亿元。", "published_at": "1709632920"},
]
NEWS = [News(**item | {"published_at": "2024-03-05T18:02+08:00"}) for item in ITEMS]


def dumps(value, **options):
    return json.dumps(value, ensure_ascii=False, **options)


def table(items=ITEMS, **dialect):
    out = io.StringIO()
    csv.writer(out, lineterminator="\n", **dialect).writerows(
        [list(items[0]), *(item.values() for item in items)]
    )
    return out.getvalue()


LINES = "".join(dumps(item) + "\n" for item in ITEMS)
LAYOUTS = {
    "lines.jsonl": LINES,
    "blank-lines.jsonl": "\n" + LINES.replace("}\n", "}\n \n").strip(),
    "lines.txt": LINES,
    "array.json": dumps(ITEMS),
    "pretty.json": dumps(ITEMS, indent=2),
    "objects.json": "\n".join(dumps(item, indent=4) for item in ITEMS),
    "answer.json": dumps({"code": 0, "data": {"total": 2, "list": ITEMS}}),
    "commas.csv": table(),
    "semicolons.csv": "sep=;\n" + table(delimiter=";", quoting=csv.QUOTE_ALL),
    "unicode-text.txt": table(delimiter="\t"),
    "titled.csv": "每日快讯,,\nsource,wire\n,,\n" + table() + ",,\n\n",
    "headers.csv": table().replace("id,text,published_at", "ID,Text ,Published At"),
    "joined.csv": table(ITEMS[:1]) + table(ITEMS[1:]),
}


@pytest.fixture
def read(tmp_path):
    def read(name, content, **settings):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_news([tmp_path / name], load_settings(**settings)))

    return read


def outline(items):
    """An item's id, or a bad one's line."""
    return [int(i.place.rpartition(":")[2]) if isinstance(i, BadItem) else i.id for i in items]


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_and_encoding_gives_the_same_items(read, name):
    for encoding in ("utf-8", "utf-8-sig", "gbk", "utf-16", "utf-16-be"):
        for line_break in ("\n", "\r\n", "\r"):
            assert read(name, LAYOUTS[name].replace("\n", line_break).encode(encoding)) == NEWS
    assert read("no-suffix", LAYOUTS[name]) == NEWS


def test_a_long_script_does_not_hide_the_encoding(read):
    page = f"<script>{'var a = 1;' * 5000}</script>澄川科技公告，股东远岫投资已减持公司股份75万股。"
    assert read("a.html", page.encode("gbk")) == read("a.html", page)


def test_an_article_under_another_name_is_pointed_out_once(read, caplog):
    line = dumps(
        {"title": "股东减持", "link": "https://example.test", "content": "股东减持300万股"}
    )
    assert len(read("a.jsonl", line * 2)) == 2
    (note,) = caplog.messages
    assert "'content' is not read; FINEVENTS_INPUT_FIELDS" in note


def test_big5(read):
    text = "澄川科技公告，股東遠岫投資減持公司股份120萬股。"
    assert [item.text for item in read("a.txt", text.encode("big5"))] == [text]


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.txt", "[快讯]澄川科技公告\n\n股东减持。"), ("a.html", "<p>\n 股东减持\n</p>")],
)
def test_a_document_is_one_item_as_it_stands(read, name, text):
    assert [item.text for item in read(name, text)] == [text]
    assert read(name, text.encode("gb18030")) == read("piped", text + "\n \n")


@pytest.mark.parametrize(
    "bad",
    [
        *(b"oops", b'{"id": "x", "text": "cut', b'{"id": "x", "text":', b'{"id": "x"}', b"42 a"),
        *(b"[INFO] started", b"[" * 50_000, b'{"id": "x", "text": "\xff\xfe"}', b"{'id': 1}"),
        dumps({"id": "x", "text": "字" * (MAX_CHARACTERS + 1)}).encode(),
        dumps({"id": "x", "text": "股东减持"}).encode("gbk"),
    ],
    ids=lambda bad: repr(bad[:24]),
)
def test_a_bad_line_is_named_and_costs_no_other(read, bad):
    first, second = LINES.encode().splitlines()
    items = read("a.jsonl", b"\n".join([bad, first, bad, bad, second, bad]))
    assert outline(items) == [1, "001", 3, 4, "002", 6]


def test_an_indented_line_after_a_bad_one_is_still_read(read):
    assert outline(read("a.jsonl", "oops\n  " + LINES)) == [1, "001", "002"]


def test_a_broken_array_keeps_its_good_items(read):
    pretty = dumps([ITEMS[0], {"id": "x", "text": "y", "tags": [{}]}, ITEMS[1]], indent=2)
    assert outline(read("a.json", pretty.replace('"x",', '"x"'))) == ["001", 7, "002"]
    assert outline(read("a.json", dumps([ITEMS[0], None, ITEMS[1]]))) == ["001", 1, "002"]
    *items, fault = read("a.json", dumps(ITEMS)[:-1])
    assert items == NEWS and "cut short" in fault.cause


def test_a_bad_row_is_named_and_costs_no_other(read):
    rows = 'id,text\n1,甲\n2,乙,丙\n3,\n1.23457E+17,丁\n5,"戊"己\n6.0,"庚\n辛"\n7,"壬'
    assert outline(read("a.csv", rows)) == ["1", 3, 4, 5, 6, "6", 9]


def test_a_long_cell_is_read_whole(read):
    assert read("a.csv", "id,text\n1," + "字" * MAX_CHARACTERS)[0].size == MAX_CHARACTERS


def test_a_feeds_own_columns(read):
    rows = table().replace("id,text,published_at", "编号,正文,时间")
    assert "FINEVENTS_INPUT_FIELDS" in read("a.csv", rows)[0].cause
    fields = {"id": "编号", "text": "正文", "published_at": "时间"}
    assert read("a.csv", rows, input_fields=fields) == NEWS


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv", "a.txt", "a.html"])
def test_an_empty_file_has_no_items(read, name):
    assert read(name, "") == read(name, "\ufeff\r\n") == []


def test_folders_are_read_in_order_and_what_cannot_be_read_is_named(tmp_path):
    for name in ("b/2.txt", "a.txt", "b/1.TXT", "b/.hidden.txt", "b/logo.png", "c.xlsx"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "empty").mkdir()
    paths = [tmp_path / "missing.csv", tmp_path / "empty", tmp_path]
    missing, empty, *items, workbook = read_news(paths, load_settings())
    assert "missing.csv: No such file" in str(missing) and "in this folder" in str(empty)
    assert [item.text for item in items] == ["a.txt", "b/1.TXT", "b/2.txt"]
    assert "save it as CSV" in workbook.cause


_OBJECTS = st.dictionaries(
    st.text(max_size=3), st.text() | st.booleans() | st.floats(allow_nan=False), max_size=3
)


@given(st.lists(_OBJECTS, max_size=4), st.sampled_from([None, 0, 2]), st.integers(1, 20))
def test_json_is_the_same_wherever_its_lines_are_cut(values, indent, size):
    text = io.StringIO(json.dumps(values, indent=indent))
    assert [value for _, value in read_values(iter(lambda: text.readline(size), ""))] == values
