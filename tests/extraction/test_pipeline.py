"""The default bundle, through the Python interface."""

import json
import random

import pytest

from finevents import BadInputError, News
from finevents.resources import DEFAULT_BUNDLE, SAMPLE_NEWS
from finevents.text.windows import WINDOW

SALE = "澄川科技公告，股东远岫投资于2024年3月5日减持公司股份1,234.5万股。"
QUIET = "今日两市震荡整理，板块轮动较快，市场观望情绪较浓。"


@pytest.fixture(scope="module")
def samples():
    return [json.loads(line) for line in SAMPLE_NEWS.read_text("utf-8").splitlines()]


def values(event, *roles):
    return [event.arguments[role][0].value for role in roles]


def test_a_text_a_mapping_and_a_news_item_give_the_same_event(extractor):
    (event,) = extractor.extract(SALE)
    assert (event.type, event.status) == ("stake_decrease", "occurred")
    assert values(event, "holder", "shares") == ["远岫投资", "12345000"]
    assert extractor.extract({"id": event.news_id, "text": SALE}) == [event]
    assert extractor.extract(News(id=event.news_id, text=SALE)) == [event]


def test_events_do_not_depend_on_batch_mates(extractor, samples):
    alone = {item["id"]: extractor.extract(item) for item in samples}
    shuffled = random.Random(0).sample(samples, len(samples))
    together = list(extractor.extract_many(shuffled))
    assert len(together) > 15
    assert together == [event for item in shuffled for event in alone[item["id"]]]


def test_items_with_nothing_to_read_keep_their_place_in_a_batch(extractor):
    batch = [
        News(id="1", text=SALE, withdrawn=True),
        News(id="2", text="<p>\u200b</p>"),
        News(id="3", text=SALE),
    ]
    assert [len(events) for events in extractor.extract_batch(batch)] == [0, 0, 1]


def test_an_item_past_the_limit_is_refused(extractor):
    with pytest.raises(BadInputError, match="1,000,000"):
        extractor.extract("字" * 1_000_001)


@pytest.mark.parametrize("noise", ["\ufffd", "\u200b", "\ue000", "\0", "<b></b>"])
def test_dropped_characters_shift_no_span(extractor, noise):
    text = "🔥🔥🔥" + noise + SALE.replace("远岫", f"远{noise}岫")
    (event,) = extractor.extract(text)
    assert values(event, "holder", "shares") == ["远岫投资", "12345000"]
    for arguments in event.arguments.values():
        assert all(text[a.start : a.end] == a.text for a in arguments)


@pytest.mark.parametrize("stop", ["。", "，"])
def test_values_come_out_whole_and_once_at_any_window_edge(extractor, stop):
    filler = QUIET.replace("。", stop) * 30
    for length in range(WINDOW - 100, WINDOW + 1, 4):
        (event,) = extractor.extract(filler[-length:] + SALE + filler[:200])
        assert values(event, "start_date", "shares") == ["2024-03-05", "12345000"], length


def test_an_event_at_the_end_of_a_long_item_is_found(extractor):
    (event,) = extractor.extract(QUIET * 1000 + SALE)
    assert values(event, "shares") == ["12345000"]


def test_arguments_in_different_windows_make_one_record(extractor):
    text = (
        "松屿电气股份有限公司关于项目中标的公告\n"
        "近日，松屿电气股份有限公司收到临川电网有限公司的中标通知书，确认公司为中标单位。"
        + "项目建设内容包括线路改造和配套设施安装，工期以双方约定为准。" * 20
        + "本项目中标金额为2.3亿元。特此公告。"
    )
    (event,) = extractor.extract(text)
    assert values(event, "winner", "amount") == ["松屿电气股份有限公司", "230000000"]


def test_the_bundle_is_within_its_size():
    assert sum(path.stat().st_size for path in DEFAULT_BUNDLE.rglob("*")) < 40_000_000


def test_a_table_that_runs_over_many_windows_keeps_its_rows(extractor):
    counts = [str(1_000_003 + 7_919 * row) for row in range(120)]
    rows = (f"远岫投资有限公司 2024年3月{1 + i % 28}日 {n} 临川银行" for i, n in enumerate(counts))
    heading = (
        "澄川科技股份有限公司关于股东股份质押的公告\n股东名称 质押起始日 质押股数（股） 质权人\n"
    )
    events = extractor.extract(heading + "\n".join(rows))
    found = [event.arguments["shares"][0].text for event in events]
    assert len(found) == len(set(found) & set(counts)) >= 0.9 * len(counts)
