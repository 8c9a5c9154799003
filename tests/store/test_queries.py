"""What a query has to read, by PostgreSQL's own account."""

import pytest
from sqlalchemy import event

from benchmarks.sql import fill
from finevents.store import Store
from finevents.store.queries import Filter, Queries
from finevents.store.schema import migrate
from tests.support.stored import item, pledge

EVENTS = 6000
BUSY = range(6, EVENTS + 1, 6)


def most_rows(plan):
    rows = plan["Actual Loops"] * (plan["Actual Rows"] + plan.get("Rows Removed by Filter", 0))
    return max([rows, *map(most_rows, plan.get("Plans", ()))])


@pytest.mark.filterwarnings("error")
def test_a_busy_symbols_latest_events_are_found_without_reading_its_history(database_url):
    migrate(database_url)
    with Store(database_url) as store:
        fill(store, EVENTS)
        store.database.run(
            """
            UPDATE finevents.revisions SET symbols = symbols || '{609901.SH}'
            WHERE position = ANY (%(busy)s);
            INSERT INTO finevents.revision_symbols SELECT '609901.SH', unnest(%(busy)s);
            ANALYZE
            """,
            {"busy": list(BUSY)},
        )
        asked = []
        event.listen(store.database._engine, "before_cursor_execute", lambda *a: asked.append(a))
        for limit in (10, 50, 300):  # with a screen's and the monitor's
            asked.clear()
            found = Queries(store.database).events(Filter(symbols=["609901"]), limit=limit)
            assert [each.position for each in found] == list(BUSY[-limit:])

            statement, values = asked[0][2:4]
            [([told],)] = store.database.run(f"EXPLAIN (ANALYZE, FORMAT JSON) {statement}", values)
            assert most_rows(told["Plan"]) < 2 * limit


def test_an_event_that_matches_twice_is_given_once_and_a_withdrawn_one_takes_no_place(store):
    store.write([item(name, pledge(symbol="609901.SH")) for name in "abc"])
    store.write([item("c", withdrawn=True)])
    found = Queries(store.database).events(Filter(symbols=["609901", "609901.SH"]), limit=2)
    assert [each.news_id for each in found] == ["a", "b"]
