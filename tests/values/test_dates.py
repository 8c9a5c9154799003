from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.marked import argument, events, values

quick = settings(max_examples=150)
days = st.dates(date(1995, 1, 1), date(2060, 1, 1))


def read(marked, today=None, status="occurred"):
    published_at = today and f"{today}T10:00:00+08:00"
    return argument("share_pledge", marked, published_at=published_at, status=status).value


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        *[
            (written, "2024-03-05")
            for written in [
                "2024年3月5日",
                "2024年03月05日",
                "2024 年 3 月\n5 日",
                "2024-3-5",
                "2024/03/05",
                "2024.3.5",
                "20240305",
                "２０２４年３月５日",
                "二〇二四年三月五日",
                "二O二四年三月五日",
                "二○二四年三月五日",
                "二零二四年三月五日",
                "二0二四年三月五日",
                "24年3月5日",
                "2024年3月5号",
                "2024年3月5",
                "截至2024年3月5日",
                "2024年3月5日晚间",
                "2024年3月5日9时30分",
                "2024-03-05 09:30",
            ]
        ],
        ("二〇一九年十二月三十一日", "2019-12-31"),
        ("二〇二〇年十月二十日", "2020-10-20"),
        ("2019年3月", "2019-03"),
        ("2019年3月下旬", "2019-03"),
        ("2019.11", "2019-11"),
        ("2019年", "2019"),
        ("2019年第三季度", "2019"),
        ("2019年三季度末", "2019-09"),
        ("2023年2月29日", None),
        ("2024年13月1日", None),
        ("9999年1月1日", None),
        ("03/05/2024", None),
        ("3月5日", None),
        ("昨日", None),
    ],
)
def test_a_date_with_no_help_from_the_items_time(written, expected):
    assert read("于{start_date:" + written + "}质押") == expected


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("今日", "2024-01-03"),
        ("昨晚", "2024-01-02"),
        ("前天", "2024-01-01"),
        ("明天", "2024-01-04"),
        ("周一", "2024-01-01"),
        ("周五", "2023-12-29"),
        ("本周二", "2024-01-02"),
        ("上周四", "2023-12-28"),
        ("上个月", "2023-12"),
        ("上月28日", "2023-12-28"),
        ("本月2日", "2024-01-02"),
        ("去年9月初", "2023-09"),
        ("今年1月2日", "2024-01-02"),
        ("12月30日", "2023-12-30"),
        ("12月", "2023-12"),
        ("1月2日", "2024-01-02"),
        ("1月4日", "2024-01-04"),
        ("2日", "2024-01-02"),
        ("29日", "2023-12-29"),
        ("三季度", "2023"),
        ("近日", None),
        ("日前", None),
        ("6个月内", None),
        ("10日内", None),
        ("15个交易日后的3个月内", None),
        ("36月", None),
        ("3年", None),
    ],
)
def test_a_fact_is_dated_from_the_items_day(written, expected):
    assert read("于{start_date:" + written + "}质押", "2024-01-03") == expected


@pytest.mark.parametrize(
    ("marked", "status", "today", "expected"),
    [
        ("拟于{start_date:1月8日}起质押", "planned", "2023-12-28", "2024-01-08"),
        ("将于{start_date:9月1日}质押", "planned", "2023-12-28", "2024-09-01"),
        ("拟自{start_date:12月30日}起质押", "planned", "2024-01-02", "2023-12-30"),
        ("拟于{end_date:12月30日}前完成", "planned", "2024-01-02", "2024-12-30"),
        ("{start_date:12月30日}公告，拟质押", "planned", "2024-01-02", "2023-12-30"),
        ("拟于{start_date:周一}质押", "planned", "2024-01-03", "2024-01-08"),
        ("质押到期日为{end_date:11月5日}", "occurred", "2023-12-28", "2024-11-05"),
        ("截至{end_date:1月31日}已质押", "occurred", "2023-12-28", "2023-01-31"),
        ("将股份于{start_date:1月5日}质押", "occurred", "2023-12-28", "2023-01-05"),
        ("2023年11月1日至{end_date:2月1日}", "occurred", None, "2024-02-01"),
        ("2023年11月1日起至{end_date:20日}止", "occurred", None, "2023-11-20"),
        ("2018.8.1~{end_date:8.31}", "occurred", None, "2018-08-31"),
        ("12月20日-{end_date:1月2日}", "occurred", "2024-01-03", "2024-01-02"),
        ("期限自1月2日至{end_date:12月1日}", "occurred", "2024-01-03", "2024-12-01"),
        ("{end_date:2023年3月1日至5月4日}", "occurred", None, "2023-05-04"),
        ("{end_date:2023-03-01-2023-05-04}", "occurred", None, "2023-05-04"),
        ("2016年5月10日和{end_date:6月15日}", "occurred", "2024-01-03", "2016-06-15"),
        ("2023年3月1日减持；{start_date:同日}质押", "occurred", None, "2023-03-01"),
        ("2023年3月1日减持，{start_date:同年9月}质押", "occurred", None, "2023-09"),
        ("2021年{start_date:3月5日}", "occurred", "2024-01-03", "2021-03-05"),
        ("去年{start_date:1月2日}", "occurred", "2024-01-03", "2023-01-02"),
        ("上{start_date:周二}", "occurred", "2024-01-03", "2023-12-26"),
        ("{start_date:2021年3月}5日", "occurred", None, "2021-03-05"),
        ("10500000{start_date:2018年3月22日}3.05", "occurred", None, "2018-03-22"),
        ("{start_date:2019/01/14}7.23", "occurred", None, "2019-01-14"),
    ],
)
def test_the_words_around_a_date_settle_it(marked, status, today, expected):
    assert read(marked, today, status) == expected


def test_a_span_of_days_is_a_range():
    found = argument("contract", "{date:2024年3月1日至5日}")
    assert (found.value, found.value_max) == ("2024-03-01", "2024-03-05")


def test_yesterday_is_counted_in_the_configured_zone():
    found = events("contract", "{date:昨日}签约", published_at="2024-02-29T17:30:00Z")
    assert values(found, "date") == [["2024-02-29"]]


@quick
@given(days, st.integers(0, 300))
def test_a_fact_of_the_last_months_finds_its_year(day, since):
    marked = f"于{{start_date:{day.month}月{day.day}日}}质押"
    assert read(marked, day + timedelta(since)) == day.isoformat()


@quick
@given(days, st.integers(0, 300))
def test_a_plan_for_the_next_months_finds_its_year(day, until):
    marked = f"拟于{{start_date:{day.month}月{day.day}日}}质押"
    assert read(marked, day - timedelta(until), "planned") == day.isoformat()
