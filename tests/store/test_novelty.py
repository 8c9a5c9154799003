from datetime import UTC, datetime, timedelta

import pytest

from tests.support.stored import item, pledge

NOON = datetime(2024, 3, 5, 12, tzinfo=UTC)
FULL = pledge(
    "杭州远岫投资管理有限公司",
    "12345678股",
    company="澄川科技股份有限公司",
    symbol="609901.SH",
    amount="1.2亿元",
    start_date="2024-03-04",
    asset="股份",
)


@pytest.fixture
def stories(sql):
    """For each standing event's news id, the news id of its story's first event."""

    def read():
        rows = sql(
            """
            SELECT DISTINCT e.news_id, first.news_id, e.novel = (e.id = first.id)
            FROM finevents.events AS e JOIN finevents.event_feed AS first ON first.id = e.story_id
            """
        )
        assert all(row[2] for row in rows)
        return {news_id: first for news_id, first, _ in rows}

    return read


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize(
    ("change", "repeats"),
    [
        ({}, True),
        ({"pledgor": "远岫投资", "company": "澄川科技", "symbol": None}, True),
        ({"pledgor": None, "company": "ST川科"}, True),  # by its symbol alone
        ({"shares": "1235万股", "amount": "123456789元"}, True),
        ({"shares": None, "start_date": "2024-03", "asset": "股权"}, True),
        ({"shares": "1236万股"}, False),
        ({"amount": "1.2亿美元"}, False),
        ({"start_date": "2024-03-05"}, False),
        ({"status": "ended"}, False),
        ({"pledgor": "青禾实业"}, False),
        ({"company": "望舒控股", "symbol": None}, False),
        ({"pledgor": None, "company": None, "symbol": None}, False),
    ],
)
def test_the_same_fact_joins_the_first_report(store, stories, change, repeats, together):
    reports = [item("a", FULL), item("b", FULL | change, source="other")]
    for batch in [reports] if together else zip(reports):
        store.write(batch)
    assert stories() == {"a": "a", "b": "a" if repeats else "b"}


def test_a_story_lasts_seven_days_from_its_first_report(store, stories):
    for name, days in {"a": 0, "b": 7, "c": 7.01, "d": -1, "e": -7.01}.items():
        store.write([item(name, FULL, published_at=NOON + timedelta(days=days))])
    assert stories() == {"a": "a", "b": "a", "c": "c", "d": "a", "e": "e"}


def test_one_partner_in_common_is_not_the_same_deal(store, stories):
    deals = {
        "a": ["远岫投资", "青禾实业"],
        "b": ["远岫投资", "望舒控股"],
        "c": ["青禾实业", "远岫投资"],
    }
    store.write(
        [item(n, {"type": "strategic_cooperation", "partner": p}) for n, p in deals.items()]
    )
    assert stories() == {"a": "a", "b": "b", "c": "a"}


def test_two_rows_of_one_item_are_two_stories(store, sql):
    store.write([item("a", pledge(), pledge())])
    assert sql("SELECT novel FROM finevents.events") == [(True,), (True,)]


def test_withdrawing_the_first_report_changes_no_other(store, stories, sql):
    store.write([item("a", FULL), item("b", FULL)])
    store.write([item("a", withdrawn=True), item("c", FULL)])
    assert stories() == {"b": "a", "c": "c"}
    assert sql("SELECT revision FROM finevents.event_feed WHERE news_id = 'b'") == [(1,)]


def test_a_correction_is_judged_by_what_it_now_tells(store, stories):
    store.write([item("a", pledge()), item("b", pledge()), item("c", pledge(shares="7股"))])
    store.write([item("b", pledge(shares="500万股")), item("c", pledge())])
    store.write([item("d", pledge(shares="500万股")), item("e", pledge(shares="7股"))])
    assert stories() == {"a": "a", "b": "b", "c": "a", "d": "b", "e": "e"}


def test_a_repeat_is_found_behind_many_stories_of_its_party(store, stories):
    store.write([item(str(n), pledge(shares=f"{n}股")) for n in range(1000, 1250)])
    store.write([item("again", pledge(shares="1000股"))])
    assert {name: first for name, first in stories().items() if name != first} == {"again": "1000"}
