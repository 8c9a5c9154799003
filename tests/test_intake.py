import json
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from finevents import BadInputError, News
from finevents.intake import read_item, read_message, write_message
from finevents.messages import MAX_CHARACTERS


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (None, "tombstone"),
        (b"", "empty"),
        (b" \n", "empty"),
        ('{"id": "1", "text": "减持"}'.encode("gbk"), "not UTF-8"),
        (b'{"id": "1", "text": "cut', "not JSON"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"id": ' + b"9" * 5000 + b"}", "thousands of digits"),
        (b"[]", "not a JSON object"),
        (b'{"text": "a"}', "id: Field required"),
        (b'{"id": true, "text": "a"}', "id: "),
        (b'{"id": 1.5, "text": "a"}', "id: "),
        (b'{"id": "\\ud83d", "text": "a"}', "id: "),
        (b'{"id": "%s", "text": "a"}' % (b"x" * 513), "at most 512"),
        (b'{"id": "7"}', "item '7': an item needs a title or a text"),
        (b'{"id": "7", "content": "a"}', "'content'; FINEVENTS_INPUT_FIELDS"),
        (b'{"id": "7", "text": ["a"]}', "item '7': text: "),
        (b'{"id": "7", "text": "a", "published_at": "soon"}', "item '7': published_at: 'soon'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_message_is_refused_with_its_cause(raw, cause):
    with pytest.raises(BadInputError) as refusal:
        read_message(raw)
    assert cause in str(refusal.value)


def test_the_size_limit_is_exact_and_names_the_item():
    item = {"id": "big", "text": "字" * MAX_CHARACTERS}
    assert read_item(item).size == MAX_CHARACTERS
    with pytest.raises(BadInputError, match="item 'big': 1,000,001 characters"):
        read_item({**item, "title": "题"})


def test_nul_and_half_an_emoji_shift_no_offset():
    news = read_message(b'{"id": "1", "text": "a\\u0000b\\ud83dc\\ud83d\\udd25d"}')
    assert news.text == "a\0b\ufffdc🔥d"


def test_an_integer_id_is_its_digits():
    assert read_message(b'\xef\xbb\xbf{"id": 0, "text": "a"}') == News(id="0", text="a")
    assert News(id=17, text="a").id == "17"


def test_null_and_empty_fields_are_missing_ones():
    item = {"id": 1, "text": "a", "title": "", "source": None, "withdrawn": None, "updated_at": 0}
    assert read_item(item) == News(id="1", text="a")


def test_a_withdrawal_needs_no_text():
    assert read_message(b'{"id": "1", "withdrawn": true}').withdrawn


def test_a_feeds_own_names_may_be_nested_or_shadow_ours():
    fields = {"id": "doc_id", "text": "data.body", "url": "source"}
    item = {"id": 1, "doc_id": 2, "data": {"body": "a"}, "source": "https://example.test"}
    news = read_item(item, fields=fields)
    assert news == News(id="2", text="a", url="https://example.test")
    assert read_message(write_message(news, fields=fields), fields=fields) == news


def test_a_missing_id_is_a_hash_of_the_content():
    def hashed(**item):
        return read_item(item, hash_missing_id=True).id

    assert hashed(text="a") == hashed(text="a\n", title="", other=1)
    assert len({hashed(text="a"), hashed(title="a"), hashed(text="a", published_at=20240305)}) == 3


def published(value, **options):
    return read_item({"id": 1, "text": "a", "published_at": value}, **options).published_at


@pytest.mark.parametrize(
    "spelling",
    [
        *(1709632920, "1709632920", 1709632920.0, 1709632920000, 1709632920000000),
        *("2024-03-05T18:02:00+08:00", "2024-03-05T10:02:00Z", "2024-03-05 18:02", "202403051802"),
        *("2024/3/5 18:02", "2024.3.5 18:02", "2024-3-5 6:02 PM", "2024/3/5 下午6:02:00"),
        *("2024年3月5日 18时02分", "2024年03月05日18:02", "2024年3月5日 星期二 18:02"),
        *(20240305180200, "２０２４／３／５　１８：０２", " 2024-03-05 18:02:00.000 "),
        *("Tue, 05 Mar 2024 10:02:00 GMT", "Tue Mar 05 18:02:00 CST 2024", "5 March 2024 18:02"),
        *("2024-03-05 18:02 GMT+8", "Tue Mar 05 2024 18:02:00 GMT+0800 (中国标准时间)"),
        *("2024-03-05 18:02:00+08", "2024-03-05 10:02:00 UTC", datetime(2024, 3, 5, 18, 2)),
    ],
)
def test_every_usual_spelling_is_the_same_moment(spelling):
    assert published(spelling) == datetime.fromisoformat("2024-03-05T18:02+08:00")


@pytest.mark.parametrize("spelling", ["25/03/2024", "3/25/2024", "25.03.2024", "20240325"])
def test_a_date_alone_is_midnight_in_the_configured_zone(spelling):
    assert published(spelling, timezone="Asia/Tokyo").isoformat() == "2024-03-25T00:00:00+09:00"


@pytest.mark.parametrize(
    "spelling",
    [
        *("03/05/2024", "24/3/5", "03-05 18:02", "18:02", "2024-03", "2024", "2024-02-30"),
        *("1.70963E+12", 45356.75, -1, True, float("inf"), "0001-01-01T00:00:00+08:00"),
        *("2024-03-05 18:02 EST", "2024/3/5 18:02 +99:00", [2024, 3, 5]),
    ],
)
def test_a_time_is_never_guessed(spelling):
    with pytest.raises(BadInputError, match="published_at"):
        published(spelling)


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=3,
)
_TIME_LIKE = st.text("0123456789-/:.+ TZ年月日时", max_size=24)


@given(st.dictionaries(st.sampled_from(list(News.model_fields)), _JSON | _TIME_LIKE, max_size=3))
def test_any_json_is_refused_or_read_and_survives_the_topic(changes):
    try:
        news = read_message(json.dumps({"id": "1", "text": "a", **changes}).encode())
    except BadInputError as error:
        assert str(error).encode()
    else:
        assert read_message(write_message(news)) == news
