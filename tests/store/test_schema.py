from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal

import pytest

from finevents.catalogue import Catalogue
from finevents.errors import SetupError
from finevents.store import Store
from finevents.store.schema import migrate
from tests.support.services import execute
from tests.support.stored import item, pledge


def recalls(**kinds):
    roles = {name: {"kind": kind, "label": name} for name, kind in kinds.items()}
    recall = {"label": "召回", "parties": ["maker"], "roles": roles}
    return Catalogue.model_validate({"types": {"recall": recall}})


def test_migrating_is_needed_once_however_many_do_it(database_url):
    with Store(database_url) as store, ThreadPoolExecutor(3) as pool:
        for call in (store.check, lambda: store.write([item("1", pledge(), offset=1)])):
            with pytest.raises(SetupError, match="finevents migrate"):
                call()
        changes = list(pool.map(migrate, [database_url] * 3))
        assert sum(map(bool, changes)) == 1
        store.check()

        execute(database_url, "UPDATE finevents.alembic_version SET version_num = '9999'")
        for call in (store.check, lambda: migrate(database_url)):
            with pytest.raises(SetupError, match="newer finevents"):
                call()


def test_a_database_that_cannot_hold_chinese_is_refused(postgres):
    execute(postgres.url(), "CREATE DATABASE latin TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'")
    with pytest.raises(SetupError, match="create it with UTF8"):
        migrate(postgres.url("latin"))
    execute(postgres.url(), "DROP DATABASE latin WITH (FORCE)")


def test_views_follow_a_users_catalogue_and_keep_grants_and_dependants(database_url):
    granted = "SELECT has_table_privilege('pg_monitor', 'finevents.recall_events', 'SELECT')"
    first = recalls(maker="name", cost="money")
    # Roles may be named like a keyword, a common column, or another role's companion.
    more = recalls(order="date", maker="name", cost="money", status="text", order_text="text")
    migrate(database_url, first)
    execute(database_url, "GRANT SELECT ON finevents.recall_events TO pg_monitor")
    execute(database_url, "CREATE VIEW desk AS SELECT maker, cost FROM finevents.recall_events")

    with Store(database_url, more) as store:
        with pytest.raises(SetupError, match="view for recall"):
            store.check()
        assert migrate(database_url, more) == ["views recall_events"]
        store.check()
        store.write(
            [item("1", {"type": "recall", "maker": "澄川", "cost": "2万元", "order": "2024"})]
        )
    assert execute(database_url, "SELECT * FROM desk") == [("澄川", 20000)]
    assert execute(
        database_url,
        'SELECT "order", role_order_text, status, role_status FROM finevents.recall_events',
    ) == [(date(2024, 1, 1), "2024", "occurred", None)]

    with pytest.raises(SetupError, match="depend on: desk"):
        migrate(database_url, first)
    execute(database_url, "DROP VIEW desk")
    assert migrate(database_url, first) == ["views recall_events"]
    assert execute(database_url, granted) == [(True,)]


def test_a_typed_view_has_all_that_qualifies_a_value(store, sql):
    report = item("1", pledge(["远岫投资", "林晚"], start_date="2024-03", amount="3.5亿美元"))
    shares = report.events[0].arguments["shares"]
    shares[0] = shares[0].model_copy(update={"value_max": "5000000.5", "bound": "approx"})
    store.write([report])
    assert sql(
        """
        SELECT pledgor, pledgee, shares, shares_max, shares_bound, shares_text, amount, amount_unit,
               start_date, start_date_precision, end_date, end_date_precision
        FROM finevents.share_pledge_events
        """
    ) == [
        (
            *(["远岫投资", "林晚"], [], 3_000_000, Decimal("5000000.5"), "approx", "300万股"),
            *(350_000_000, "USD", date(2024, 3, 1), "month", None, None),
        )
    ]


def test_every_view_has_the_columns_of_events(store):
    def columns(relation):
        with store.database.connect() as connection:
            return [*connection.exec_driver_sql(f"SELECT * FROM finevents.{relation}").keys()]

    common = columns("events")
    for relation in ["event_feed", *(f"{name}_events" for name in Catalogue.default().types)]:
        assert columns(relation)[: len(common)] == common


def test_pruned_news_loses_its_text_and_nothing_else(store, sql):
    history = [item("1", pledge()), item("1", pledge(shares="5股"))]
    store.write(history)
    assert sql("SELECT finevents.prune_news(now() - interval '1 day')") == [(0,)]
    assert [sql("SELECT finevents.prune_news(now(), 1)")[0][0] for _ in range(3)] == [1, 1, 0]
    assert sql("SELECT id, text FROM finevents.news") == [("1", None)]
    assert store.write(history).types == []
    store.write([item("1", withdrawn=True)])
    assert sql("SELECT max(revision) FROM finevents.event_feed") == [(3,)]


def test_feed_status_has_each_workers_last_heartbeat(store, sql):
    for worker, lag in [("a", 5), ("b", None), ("a", 0)]:
        store.heartbeat(worker, lag=lag)
    assert sql(
        "SELECT worker, lag, silent_for >= '0' FROM finevents.feed_status ORDER BY worker"
    ) == [("a", 0, True), ("b", None, True)]
