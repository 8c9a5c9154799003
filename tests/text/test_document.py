import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from finevents.text.clean import clean
from finevents.text.document import Document
from finevents.text.folding import fold

PIECES = [
    *"质押股乾發Ａ１，。。!! \n\t<>&;ah",
    *["\0", "\u200b", "\ufffd", "\ue000", "🔥", "\u3000", "\r\n", "㈱", "İ"],
    *["<br>", "<p>", "</p>", "<td>", "<tr>", "<table>", "<b>", "<!--", "-->", "<script>"],
    *["&amp;", "&nbsp;", "&#36136;", "&#0;", "&bogus;", "http://a.example/x"],
]
noisy = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


@pytest.mark.parametrize(
    ("original", "cleaned"),
    [
        ("甲&amp;乙&nbsp;&#19993;", "甲&乙 丙"),
        ("甲<br/>乙<b>丙</b>", "甲\n乙丙"),
        ("详见 https://example.com/a?b=1。", "详见 。"),
        ("涨停！！！真的？？", "涨停！真的？"),
        ("远岫\u200b投\0资\ufffd", "远岫投资"),
        ("<p>2024\n  年</p><p>乙</p>", "2024 年\n乙"),
        ("甲\r\n\r\n 乙", "甲\n乙"),
        ("甲<script>if (a<b) x</script><!-- 注 -->乙", "甲乙"),
        ("甲<!-- 未闭合的注释", "甲 未闭合的注释"),
        ("持股<5%且>3%，<公司法>", "持股<5%且>3%，<公司法>"),
        ("<table><tr><td>甲<br>乙</td><td>1</td><tr><td>丙<td>2</table>丁", "甲 乙\t1\n丙\t2\n丁"),
    ],
)
def test_cleaning(original, cleaned):
    assert clean(original).text == cleaned


def test_models_read_folded_text_and_values_come_from_the_original():
    document = Document("乾岳控股減持１２０萬股")
    assert document.text[2:] == "控股减持120万股"
    assert document.span(0, 4).text == "乾岳控股"
    assert document.span(6, 11).text == "１２０萬股"


def test_cells_know_their_place_under_spanning_ones():
    document = Document(
        '<table><tr><td rowspan="2">甲</td><td colspan=2>乙</td></tr>'
        "<tr><td>丙</td><td>丁</td></tr>",
        title="标题",
    )
    cells = {document.text[c.start : c.end].strip(): (c.row, c.column) for c in document.cells}
    assert cells == {"甲": (0, 0), "乙": (0, 1), "丙": (1, 1), "丁": (1, 2)}


@given(noisy, noisy)
def test_every_visible_character_points_at_its_origin(text, title):
    document, item = Document(text, title), {"text": text, "title": title}
    assert len(document.text) == len(document.plain)
    seen = {"text": 0, "title": 0}
    for position, character in enumerate(document.plain):
        if not character.isspace():
            span = document.span(position, position + 1)
            assert item[span.field][span.start : span.end] == span.text
            assert character in (span.text, html.unescape(span.text))
            assert span.start >= seen[span.field]
            seen[span.field] = span.end


@given(noisy, st.data())
def test_a_span_is_found_again_from_its_original_offsets(text, data):
    document = Document(text + "甲")
    visible = st.sampled_from([i for i, c in enumerate(document.text) if not c.isspace()])
    first, last = sorted([data.draw(visible), data.draw(visible)])
    span = document.span(first, last + 1)
    assert document.locate(span.start, span.end) == (first, last + 1)


@given(st.text())
def test_folding_keeps_every_position(text):
    assert len(fold(text)) == len(text)
