"""The usual queries, and storing an item, at 1,000,000 events against 10,000.

python -m benchmarks.sql [--events 1000000]

Both databases are on one embedded PostgreSQL and are timed in turns. The large one is a longer
history of more companies, so that a query returns as many rows from each. It needs about 4 GB.
Each time is the 10th percentile of 200 calls.
"""

import argparse
import os
import statistics
import time
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial

from finevents.demo.postgres import EmbeddedPostgres
from finevents.extraction.events import event_id
from finevents.messages import Argument, Event, News, Security
from finevents.store import Item, Store
from finevents.store.queries import Filter, Queries
from finevents.store.schema import migrate

SMALL = 10_000
ROUNDS = 200
NOW = datetime(2025, 1, 1, tzinfo=UTC)

# Copies of one stored item: 500 a day over 10 types, 20 for each company, 10 for each holder.
# One in 1,000 also has the symbol 'BUSY', whose history does grow.
FILL = """
CREATE TEMP VIEW generated AS
SELECT n, md5('item' || n)::uuid AS new_item, md5('event' || n)::uuid::text AS new_id,
       %(now)s - (%(events)s - n) * interval '172.8 seconds' AS at,
       (%(types)s)[1 + mod(n / 7, 10)] AS new_type,
       'S' || mod(n, %(events)s / 20) AS symbol,
       chr(19968 + mod(n, %(events)s / 10) / 300) || chr(22000 + mod(mod(n, %(events)s / 10), 300))
           AS stem
FROM generate_series(2, %(events)s) AS n;

INSERT INTO finevents.revisions
SELECT n, new_id, 1, action, cause, new_type, status, confidence, source, n, new_item,
       news_version, model, true, new_id, at, at, at, NULL,
       array_remove(ARRAY[symbol, CASE mod(n, 1000) WHEN 0 THEN 'BUSY' END], NULL),
       ARRAY[stem || '投资', symbol || '科技'], securities, trigger, arguments, message
FROM generated, (SELECT * FROM finevents.revisions LIMIT 1) AS pattern;

INSERT INTO finevents.news_versions (
    item, version, is_current, withdrawn, published_at, received_at, source, id, text, original)
SELECT new_item, version, true, false, at, at, source, n, text, original
FROM generated, (SELECT * FROM finevents.news_versions LIMIT 1) AS pattern;

INSERT INTO finevents.revision_symbols
SELECT unnest(symbols), position FROM finevents.revisions WHERE position > 1;

INSERT INTO finevents.story_keys
SELECT new_type || ' occurred ' || key, at, n, -n, -n, -1e300, 1e300
FROM generated, unnest(ARRAY[stem, symbol, symbol || '科', left(new_id, 16)]) AS key;

INSERT INTO finevents.party_names
SELECT DISTINCT unnest(ARRAY[stem || '投资', symbol || '科技']) FROM generated
ON CONFLICT DO NOTHING
"""
TYPES = [
    *("share_pledge", "share_freeze", "stake_decrease", "stake_increase", "share_repurchase"),
    *("acquisition", "investment", "lawsuit", "bid_win", "guarantee"),
]
QUERIES = {
    "by symbol": "SELECT * FROM finevents.events WHERE symbols @> ARRAY[%(symbol)s]",
    "by type and day": """SELECT * FROM finevents.share_pledge_events
        WHERE published_at >= %(day)s AND published_at < %(day)s + interval '1 day'""",
    "by party": "SELECT * FROM finevents.events WHERE parties @> ARRAY[%(party)s]",
    "by part of a name": """SELECT * FROM finevents.events
        WHERE parties && (SELECT finevents.parties_like(%(stem)s))""",
    "the feed's tail": """SELECT * FROM finevents.event_feed
        WHERE position > %(tail)s ORDER BY position LIMIT 100""",
    "as of, one symbol": """SELECT * FROM finevents.events_as_of(%(now)s)
        WHERE symbols @> ARRAY[%(symbol)s]""",
    "a busy symbol's latest 10": """SELECT * FROM finevents.events_by_symbol
        WHERE symbol = 'BUSY' ORDER BY position DESC LIMIT 10""",
    "the same through `events`": """SELECT * FROM finevents.events
        WHERE symbols @> ARRAY['BUSY'] ORDER BY position DESC LIMIT 10""",
}


def stem(number: int) -> str:
    return chr(19968 + number // 300) + chr(22000 + number % 300)


def flash(number: int) -> Item:
    values = {
        "pledgor": f"{stem(number)}投资",
        "company": f"S{number}科技",
        "shares": str(1_000_000 + number),
        "percent": "1.25",
        "start_date": "2024-12-31",
    }
    arguments = {
        role: [Argument(text=v, value=v, field="text", start=0, end=len(v), confidence=0.9)]
        for role, v in values.items()
    }
    news = News(id=f"flash-{number}", text="快讯" * 50, published_at=NOW)
    event = Event(
        id=event_id(news.source, news.id, "share_pledge", 0),
        type="share_pledge",
        status="occurred",
        confidence=0.9,
        news_id=news.id,
        source=news.source,
        model="benchmark",
        published_at=NOW,
        securities=[Security(symbol=f"S{number}", name=None, role="company")],
        arguments=arguments,
    )
    return Item(news, [event], NOW)


def fill(store: Store, events: int) -> None:
    store.write([flash(-1)])
    run = store.database.run
    indexes = run(
        "SELECT indexname, indexdef FROM pg_indexes"
        " WHERE schemaname = 'finevents' AND indexdef NOT LIKE 'CREATE UNIQUE%'"
    )
    for name, _ in indexes:  # building them afterwards takes a fraction of the time
        run(f"DROP INDEX finevents.{name}")
    run(FILL, {"events": events, "now": NOW, "types": TYPES})
    for _, definition in indexes:
        run(definition)
    run("VACUUM ANALYZE")
    run("CHECKPOINT")


def parameters(events: int, turn: int) -> dict[str, object]:
    return {
        "symbol": f"S{turn + 2}",
        "party": f"{stem(turn + 2)}投资",
        "stem": stem(turn + 2),
        "day": NOW - timedelta(days=2 + turn % 15),
        "tail": events - 100 - turn,
        "now": NOW,
    }


def query(store: Store, sql: str, values: dict[str, object]) -> int:
    with store.database.cursor() as cursor:
        cursor.execute(sql, values)
        return int(cursor.rowcount)  # the rows have arrived; making objects of them is not timed


def compare(name: str, stores: dict[int, Store], work: Callable[[Store, int, int], int]) -> None:
    """`work(store, events, turn)` returns a number of rows."""
    seconds: dict[int, list[float]] = {events: [] for events in stores}
    rows = {}
    for turn in range(ROUNDS):
        for events, store in stores.items():
            started = time.perf_counter()
            rows[events] = work(store, events, turn)
            seconds[events].append(time.perf_counter() - started)
    # On a busy machine the median is mostly waiting for a core, which would flatten the ratio.
    small, large = (statistics.quantiles(each, n=10)[0] * 1000 for each in seconds.values())
    counts = " / ".join(map(str, rows.values()))
    print(f"| {name} | {counts} | {small:.2f} ms | {large:.2f} ms | {large / small:.1f} |")


def run_query(sql: str, store: Store, events: int, turn: int) -> int:
    values = parameters(events, turn)
    if not turn:
        plan = "\n".join(row[0] for row in store.database.run(f"EXPLAIN {sql}", values))
        if "Seq Scan" in plan:
            print(f"no index is used at {events:,} events:\n{plan}")
    return query(store, sql, values)


def command_line(store: Store, events: int, turn: int) -> int:
    return len(Queries(store.database).events(Filter(party=stem(turn + 2))))


def storing(store: Store, events: int, turn: int) -> int:
    return len(store.write([flash(turn)]).outgoing)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--events", type=int, default=1_000_000)
    sizes = (SMALL, arguments.parse_args().events)
    with EmbeddedPostgres() as server, ExitStack() as cleanup:
        stores = {}
        for events in sizes:
            cleanup.enter_context(Store(server.url())).database.run(f"CREATE DATABASE d{events}")
            migrate(server.url(f"d{events}"))
            stores[events] = cleanup.enter_context(Store(server.url(f"d{events}"), timeout=3600))
            fill(stores[events], events)
        print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores\n")
        print(f"| | rows | {sizes[0]:,} | {sizes[1]:,} | ratio |\n|---|---|---|---|---|")
        for name, sql in QUERIES.items():
            compare(name, stores, partial(run_query, sql))
        compare("`finevents events --party`, less start-up", stores, command_line)
        compare("storing a flash", stores, storing)


if __name__ == "__main__":
    main()
