"""Several workers on one database."""

import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg2
import pytest

from finevents.store import Store, database
from finevents.store.schema import migrate
from finevents.store.writer import WRITE_LOCK
from tests.support.services import wait_for
from tests.support.stored import item, pledge

WORKERS = 4


def together(work):
    """Runs `work(number, wait_for_the_others)` once for each worker."""
    barrier = threading.Barrier(WORKERS, timeout=60)
    with ThreadPoolExecutor(WORKERS) as pool:
        return list(pool.map(lambda number: work(number, barrier.wait), range(WORKERS)))


def test_the_same_item_at_the_same_moment_is_stored_once(store, sql):
    def work(number, meet):
        published = 0
        for turn in range(10):
            batch = [
                item(f"{turn} {n}", pledge(shares=f"{turn}{n}股")) for n in range(turn % 3 + 1)
            ]
            meet()
            published += len(store.write(batch[:: number % 2 or -1]).outgoing)
        return published

    assert sum(together(work)) == 19
    assert sql("SELECT count(*), max(revision), max(position) FROM finevents.event_feed") == [
        (19, 1, 19)
    ]


def test_the_same_fact_at_the_same_moment_is_novel_once(store, sql):
    names = ["远岫投资", "远岫投资有限公司", "杭州远岫投资有限公司", "远岫投资"]

    def work(number, meet):
        for turn in range(10):
            report = item(str(turn), pledge(names[number], f"{turn + 1}股"), source=str(number))
            meet()
            store.write([report] + [item("filler", source=str(number))] * (turn % 2))

    together(work)
    stories = sql(
        """
        SELECT count(DISTINCT story_id), array_agg(novel ORDER BY position)
        FROM finevents.events GROUP BY news_id
        """
    )
    assert stories == [(1, [True, False, False, False])] * 10


def test_a_reader_of_the_feed_misses_no_row_however_long_commits_take(database_url):
    migrate(database_url)
    with Store(database_url) as store, ThreadPoolExecutor(1) as background:
        # With positions from a plain sequence, quick commits would overtake these slow ones.
        store.database.run(
            """
            CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN PERFORM pg_sleep(random() / 100); RETURN NULL; END';
            CREATE CONSTRAINT TRIGGER dawdle AFTER INSERT ON finevents.revisions INITIALLY DEFERRED
                FOR EACH ROW WHEN (NEW.source = '0') EXECUTE FUNCTION dawdle()
            """
        )

        def work(number, _):
            for turn in range(25):
                fact = pledge(shares=f"{number}{turn}股")
                store.write([item(str(turn % 20), fact, source=str(number))])

        writers, seen = background.submit(together, work), []
        while True:
            finished = writers.done()
            seen += store.database.run(
                "SELECT position, stored_at FROM finevents.event_feed"
                " WHERE position > %(last)s ORDER BY position",
                {"last": seen[-1].position if seen else 0},
            )
            if finished:
                break
        writers.result()
    assert [row.position for row in seen] == list(range(1, WORKERS * 25 + 1))
    assert [row.stored_at for row in seen] == sorted(row.stored_at for row in seen)


def test_revisions_are_first_published_in_order_by_unreliable_publishers(url):
    topic = []

    def work(number, _):
        chance = random.Random(number)
        with Store(url, lease=0.02) as store:

            def publish(rows):
                if chance.random() < 0.8:  # otherwise it died before sending
                    topic.extend(rows)
                    if chance.random() < 0.8:  # or before acknowledging
                        store.outbox.acknowledge([row.position for row in rows])

            for turn in range(12):
                version = item(str(turn % 4), pledge(shares=f"{number + 1}{turn}股"))
                publish(store.write([version]).outgoing)
                publish(store.outbox.claim())
            wait_for(lambda: publish(store.outbox.claim()) or not store.outbox.backlog()[0])

    together(work)
    by_key = {}
    for key, value in dict.fromkeys((row.key, row.value) for row in topic):
        by_key.setdefault(key, []).append(json.loads(value)["revision"])
    assert list(by_key.values()) == [list(range(1, 13))] * 4


@pytest.mark.parametrize("table", ["news_versions", "outbox", "revisions"])
def test_time_spent_waiting_is_before_stored_at(url, store, sql, table):
    with closing(psycopg2.connect(url)) as other, ThreadPoolExecutor(1) as background:
        other.cursor().execute(f"LOCK finevents.{table} IN SHARE MODE")
        writing = background.submit(store.write, [item("1", pledge())])
        wait_for(lambda: sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
        [(released,)] = sql("SELECT clock_timestamp()")
        other.commit()
        writing.result()
    assert sql("SELECT * FROM finevents.events_as_of(%(moment)s)", moment=released) == []


def test_a_worker_frozen_with_the_lock_loses_it(url, store, monkeypatch):
    store.check()
    monkeypatch.setattr(database, "IDLE_TRANSACTION_SECONDS", 0.3)
    with Store(url) as frozen:
        with pytest.raises(database.UnavailableError), frozen.database.transaction() as connection:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({WRITE_LOCK})")
            assert len(store.write([item("1", pledge())]).outgoing) == 1
        assert frozen.write([item("1", pledge())]).outgoing == []
