"""Corrections, withdrawals, replays and arrival out of order."""

import json
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from finevents.messages import Event
from finevents.store.queries import Queries
from tests.support.stored import item, pledge

NOON = datetime(2024, 3, 5, 12, tzinfo=timezone(timedelta(hours=8)))
FEED = "SELECT revision, action, arguments -> 'shares' -> 0 ->> 'text' FROM finevents.event_feed"


def at(minutes):
    return NOON + timedelta(minutes=minutes)


@pytest.fixture(params=["one batch", "one by one"])
def write(request, store):
    """How items fall into batches must not matter."""
    if request.param == "one batch":
        return lambda *items: store.write(items)
    return lambda *items: [store.write([each]) for each in items]


@pytest.fixture
def feed(sql):
    return lambda: sql(f"{FEED} ORDER BY position")


def test_the_message_is_the_extracted_event_with_the_databases_fields(store, sql):
    first = item("1", pledge(), published_at=NOON)
    [message] = store.write([first]).outgoing
    event = Event.model_validate_json(message.value)
    [(stored_at,)] = sql("SELECT stored_at FROM finevents.events")
    assert message.key == event.id.encode()
    assert json.loads(message.value).keys() == Event.model_fields.keys()
    assert event == first.events[0].model_copy(
        update={
            **{"position": 1, "cause": "late", "story_id": event.id, "novel": True},
            **{"received_at": first.received_at, "stored_at": stored_at},
        }
    )


def test_a_replay_changes_nothing(write, feed, sql):
    history = [item("1", pledge()), item("1", pledge(shares="500万股")), item("1", withdrawn=True)]
    write(*history, *history[:2])
    assert feed() == [
        (1, "created", "300万股"),
        (2, "updated", "500万股"),
        (3, "withdrawn", "500万股"),
    ]
    assert sql("SELECT id, withdrawn FROM finevents.news") == [("1", True)]
    assert sql("SELECT * FROM finevents.events") == []


def test_the_url_and_the_spelling_of_a_time_make_no_version(write, sql):
    write(
        item("1", pledge(), published_at=NOON),
        item("1", pledge(), published_at=NOON.astimezone(UTC), url="https://example.com/1"),
    )
    assert sql("SELECT count(*) FROM finevents.news_versions") == [(1,)]


def test_sources_do_not_share_ids(write, sql):
    write(item("1", pledge(), source="a"), item("1", pledge(shares="5股"), source="b"))
    assert sql("SELECT revision FROM finevents.events") == [(1,), (1,)]


@pytest.mark.parametrize(
    ("first", "second", "wins"),
    [(1, 2, True), (2, 1, False), (1, 1, True), (1, None, True), (None, 1, True)],
)
def test_an_older_update_loses_and_otherwise_the_later_arrival_wins(
    write, sql, first, second, wins
):
    write(
        item("1", pledge(shares="1股"), updated_at=first and at(first)),
        item("1", pledge(shares="2股"), updated_at=second and at(second)),
    )
    assert sql("SELECT shares FROM finevents.share_pledge_events") == [(2 if wins else 1,)]
    assert sql("SELECT text FROM finevents.news") == [(f"远岫投资，{2 if wins else 1}股，。",)]


def test_a_version_that_lost_stays_lost_when_replayed(write, feed):
    stale = item("1", pledge(shares="1股"), updated_at=at(1))
    write(item("1", pledge(shares="2股"), updated_at=at(2)), stale, item("1", pledge()), stale)
    assert feed() == [(1, "created", "2股"), (2, "updated", "300万股")]


@pytest.mark.parametrize(
    ("withdrawn", "told"), [(None, None), (2, None), (2, 1), (2, 2), (None, 1)]
)
def test_a_withdrawal_holds_when_it_overtakes_its_item(write, feed, withdrawn, told):
    write(
        item("1", withdrawn=True, updated_at=withdrawn and at(withdrawn)),
        item("1", pledge(), updated_at=told and at(told)),
    )
    assert feed() == []


def test_a_later_version_brings_a_withdrawn_event_back(write, feed, sql):
    write(item("1", pledge()), item("1", withdrawn=True), item("1", pledge(), tail="更正"))
    assert [row[:2] for row in feed()] == [(1, "created"), (2, "withdrawn"), (3, "updated")]
    assert sql("SELECT revision, novel FROM finevents.events") == [(3, True)]


def test_only_a_real_change_makes_a_revision(write, feed):
    write(item("1", pledge()), item("1", pledge(confidence=0.7), tail="补充说明"))
    assert feed() == [(1, "created", "300万股")]


def test_spans_follow_the_text_when_it_moves(write, sql):
    write(item("1", pledge()), item("1", pledge(), lead="更正："))
    assert sql(
        """
        SELECT substr(text, (arguments -> 'shares' -> 0 ->> 'start')::int + 1, 5)
        FROM finevents.events JOIN finevents.news ON news.id = news_id
        """
    ) == [("300万股",)]


def test_ids_follow_the_parties_and_not_the_order(write, sql):
    a, b, c = pledge("远岫投资"), pledge("青禾实业"), pledge("望舒控股")
    first = item("1", a, b)
    write(first, item("1", c, pledge("杭州远岫投资有限公司", "500万股")))
    rows = sql("SELECT parties[1], action, id FROM finevents.event_feed WHERE position > 2")
    found = {party: (action, event_id) for party, action, event_id in rows}
    assert found.pop("杭州远岫投资有限公司") == ("updated", first.events[0].id)
    assert found.pop("青禾实业") == ("withdrawn", first.events[1].id)
    [(action, event_id)] = found.values()
    assert action == "created" and event_id not in {event.id for event in first.events}


def test_rows_of_one_party_keep_their_own_ids(store, sql):
    rows = [pledge(shares=f"{n}股", start_date=f"2024-03-0{n}") for n in (1, 2, 3)]
    first = item("1", *rows)
    store.write([first, item("1", rows[2] | {"shares": "9股"}, rows[1])])
    assert set(sql("SELECT id, shares FROM finevents.share_pledge_events")) == {
        (first.events[2].id, 9),
        (first.events[1].id, 2),
    }


@pytest.mark.parametrize(
    ("published", "updated", "cause"),
    [(5, None, "live"), (65, None, "late"), (600, 5, "live"), (None, None, "live")],
)
def test_old_news_is_late(store, sql, published, updated, cause):
    def ago(minutes):
        return minutes and datetime.now(UTC) - timedelta(minutes=minutes)

    store.write([item("1", pledge(), published_at=ago(published), updated_at=ago(updated))])
    assert sql("SELECT cause FROM finevents.events") == [(cause,)]


def test_as_of_gives_each_moments_revision(store, sql):
    for version in (
        item("1", pledge()),
        item("1", pledge(shares="5股")),
        item("1", withdrawn=True),
    ):
        store.write([version])
    stamps = [row[0] for row in sql("SELECT stored_at FROM finevents.event_feed ORDER BY position")]
    moments = [stamps[0] - timedelta(microseconds=1), *stamps]
    query = "SELECT revision FROM finevents.events_as_of(%(moment)s)"
    assert [sql(query, moment=moment) for moment in moments] == [[], [(1,)], [(2,)], []]
    queries = Queries(store.database)
    assert [[e.revision for e in queries.events(as_of=m)] for m in moments] == [[], [1], [2], []]


_FACTS = st.lists(
    st.builds(pledge, st.sampled_from(["远岫投资", "青禾实业"]), st.sampled_from(["1股", "2股"])),
    max_size=3,
)


@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(st.data(), st.lists(st.none() | _FACTS, min_size=1, max_size=5), st.uuids())
def test_any_order_of_arrival_ends_at_the_newest_version(store, sql, data, versions, name):
    news_id = f"{name} {sql('SELECT count(*) FROM finevents.news')}"
    items = [
        item(news_id, *(facts or ()), withdrawn=facts is None, updated_at=at(minute))
        for minute, facts in enumerate(versions)
    ]
    arrivals = data.draw(st.permutations(items * 2))
    cut = data.draw(st.integers(0, len(arrivals)))
    store.write(arrivals[:cut])
    store.write(arrivals[cut:])

    standing = sql("SELECT arguments FROM finevents.events WHERE news_id = %(id)s", id=news_id)
    expected = [event.model_dump()["arguments"] for event in items[-1].events]
    assert len(standing) == len(expected) and all((each,) in standing for each in expected)
    for (revisions,) in sql(
        "SELECT array_agg(revision ORDER BY position) FROM finevents.event_feed GROUP BY id"
    ):
        assert revisions == list(range(1, len(revisions) + 1))
