import random
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from finevents.catalogue import Catalogue
from finevents.extraction.events import build_events, event_id
from finevents.extraction.records import Mention, Record
from finevents.messages import News
from finevents.text.document import Document
from finevents.values.securities import Securities
from tests.support.marked import events, values

HEADER = "股东 日期 减持股数(万股)\n"


def test_a_headline_and_its_body_are_one_event_with_the_finer_figure():
    (event,) = events(
        "bid_win",
        "{2.winner:松屿电气股份有限公司}中标{2.tenderer:临川电网}项目，金额{2.amount:23,150.8万元}。",
        title="{1.winner:松屿电气}：{1.trigger:中标}{1.amount:2.3亿元}项目",
    )
    assert values([event], "amount") == [["231508000"]]
    assert values([event], "tenderer") == [["临川电网"]]
    assert (event.trigger.field, event.trigger.text) == ("title", "中标")


def test_a_headline_that_overstates_takes_the_status_of_its_body():
    found = events(
        "bid_win",
        "{2.winner:松屿电气}预中标{2.amount:2.3亿元}项目。",
        title="{1.winner:松屿电气}：中标{1.amount:2.3亿元}项目",
    )
    assert [event.status for event in found] == ["planned"]


def test_a_headline_that_sums_up_several_events_adds_none():
    found = events(
        "stake_decrease",
        "{2.holder:远岫投资}减持{2.shares:100万股}，{3.holder:北渚实业}减持{3.shares:200万股}。",
        title="{company:澄川科技}：两股东减持{1.shares:300万股}",
    )
    assert values(found, "shares") == [["1000000"], ["2000000"]]


def test_a_sum_in_prose_does_not_double_its_table():
    text = "{holder:远岫投资}减持{1.shares:212.3万股}。\n" + HEADER
    found = events("stake_decrease", text + "甲 4月8日 {2.shares:150}\n甲 4月9日 {3.shares:62.3}")
    assert values(found, "shares") == [["1500000"], ["623000"]]


@pytest.mark.parametrize(
    "marked",
    [
        "{holder:远岫投资}减持{1.shares:300万股}，又减持{2.shares:301万股}",
        "{1.holder:远岫投资}和{2.holder:北渚实业}各减持{shares:300万股}",
        "{holder:远岫投资}{1.start_date:3月5日}和{2.start_date:3月6日}各减持{shares:300万股}",
        "{holder:远岫投资}已减持{1.shares:300万股}，拟再减持{2.shares:300万股}",
        HEADER + "{holder:远岫投资} 4月8日 {1.shares:150}\n远岫投资 4月8日 {2.shares:150}",
    ],
)
def test_trades_that_differ_stay_apart(marked):
    assert len(events("stake_decrease", marked)) == 2


def test_a_row_that_two_passages_saw_is_one_event():
    text = HEADER + "{1.holder:远岫投资} {2.start_date:2024年4月8日} {shares:150}"
    (event,) = events("stake_decrease", text)
    assert list(event.arguments) == ["holder", "shares", "start_date"]


def test_a_single_type_occurs_once_for_each_company():
    text = (
        "{1.company:青禾纸业}火灾损失{1.amount:80万元}。{2.company:青禾纸业}另损失{2.amount:9万元}，"
        "{3.casualties:2人受伤}。{4.company:松屿电气}也发生火灾。"
    )
    found = events("accident", text)
    assert values(found, "company") == [["青禾纸业"], ["松屿电气"]]
    assert values(found, "amount") == [["800000"], []]


def test_order_and_ids_follow_the_text_and_not_the_records():
    text = "{1.holder:远岫投资}减持{1.shares:9万股}，{2.holder:北渚实业}减持{2.shares:8万股}"
    found = events("stake_decrease", text)
    assert found == events("stake_decrease", text, arrange=lambda records: records[::-1] * 2)
    assert values(found, "holder") == [["远岫投资"], ["北渚实业"]]
    assert [e.id for e in found] == [event_id("default", "n1", "stake_decrease", n) for n in (0, 1)]


def test_ids_differ_wherever_their_parts_do():
    assert event_id("a", "b/c", "contract", 0) != event_id("a/b", "c", "contract", 0)


def test_a_long_table_keeps_every_row_once():
    rows = [
        f"{{{n}.holder:股东{n % 7}号}} 2024-04-08 {{{n}.shares:{n % 90 + 1}}}"
        for n in range(1, 1501)
    ]

    def seen_twice(records):
        partial = [Record(r.type, 0.8, {"shares": r.arguments["shares"]}) for r in records]
        return random.Random(1).sample(records + partial, 3000)

    found = events("stake_decrease", HEADER + "\n".join(rows), arrange=seen_twice)
    assert values(found, "shares") == [[f"{n % 90 + 1}0000"] for n in range(1, 1501)]


WORDS = """
0|1|30|2024|9999|,|.|-|/|:|(|)|%|万|亿|十|点|零|五|股|元|美元|角|分|年|月|日|至|周|上|同日|季度
不超过|约|余|合计|数量(万股)|单位:万元|<table>|<tr>|<td>|<br>|。|公司|有限公司|(以下简称“|”)
证券代码:609901|证券简称:|公告,|解除质押|终止|不实|²|٣|🔥
"""
PIECES = [*WORDS.replace("|", " ").split(), " ", "\n", "\t", "\0"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=30), st.integers())
def test_any_spans_of_any_text_give_events_whose_spans_are_slices(pieces, seed):
    chance, catalogue = random.Random(seed), Catalogue.default()
    cut = chance.choice([0, 0, 3])
    news = News(
        id="1",
        title="".join(pieces[:cut]),
        text="".join(pieces[cut:]) + "质押",
        published_at=chance.choice([None, "2024-02-29T00:00:00Z", "9999-12-31T23:00:00Z"]),
    )
    document = Document(news.text, news.title)
    places = [i for i, character in enumerate(document.text) if not character.isspace()]

    def mention():
        start = chance.choice(places)
        limit = document.body_start if start < document.body_start else start + 12
        return Mention(start, chance.choice([i for i in places if start <= i < limit]) + 1, 0.9)

    name = chance.choice(["share_pledge", "stake_decrease", "executive_death"])
    roles = list(catalogue.types[name].roles)
    records = [
        Record(name, 0.9, {role: [mention()] for role in chance.sample(roles, 4)}, mention())
        for _ in range(3)
    ]
    found = build_events(
        news,
        document,
        records,
        catalogue=catalogue,
        securities=Securities(),
        timezone=ZoneInfo("Asia/Shanghai"),
        model="random",
    )
    assert 1 <= len(found) <= len(records)
    for span in (a for event in found for each in event.arguments.values() for a in each):
        assert getattr(news, span.field)[span.start : span.end] == span.text
