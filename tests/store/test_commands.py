"""`migrate`, `events`, `securities` and `reprocess`, as users call them."""

import csv
import io
import json
import subprocess
from datetime import UTC, datetime

import pytest

from benchmarks.fleet import COMMAND
from finevents import Event, News
from finevents.cli.main import run
from finevents.store import Item, queries
from finevents.store.queries import Filter, Queries
from tests.support.services import wait_for
from tests.support.stored import item, pledge

BUYBACK = News(id="a", text="澄川科技：拟以不超过2亿元回购公司股份。")


@pytest.fixture
def command(url, capsys, monkeypatch):
    monkeypatch.setenv("FINEVENTS_DATABASE_URL", url)

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return call


def news_ids(lines):
    return "".join(json.loads(line)["news_id"] for line in lines.splitlines())


def test_migrate_says_what_it_did(command, database_url):
    assert command("events", "--database-url", database_url)[0] == 2
    status, out, _ = command("migrate", "--database-url", database_url)
    assert status == 0 and "share_pledge_events" in out
    assert command("migrate", "--database-url", database_url)[1] == "the database is up to date\n"


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", "abc"),
        ("--type lawsuit,share_freeze", "b"),
        ("--symbol 609901.sh", "a"),
        ("--symbol 609901 --symbol 700", "ac"),
        ("--party 远岫", "ab"),
        ("--party 岫 --type share_pledge", "a"),
        ("--party acme", "c"),
        ("--party %", ""),
        ("--party \udcb2\udce2", ""),  # typed in another encoding
        ("--status planned", "c"),
        ("--source other", "b"),
        ("--since 2024-03-06", "bc"),
        ("--since 2024-03-05 --until 2024-03-05", "a"),
        ("--since 1h", "c"),
        ("--min-confidence 0.8", "ab"),
        ("--limit 2", "bc"),
        ("--party 远岫 --limit 1", "b"),
        ("--as-of 2020-01-01", ""),
        ("--after 2", "cdd"),
        ("--after 0 --limit 2", "ab"),
    ],
)
def test_events_filters(command, store, monkeypatch, flags, expected):
    monkeypatch.setattr(queries, "_PAGE", 2)
    late, early = map(datetime.fromisoformat, ("2024-03-05T23:59+08:00", "2024-03-06T00:00+08:00"))
    suit = {"type": "lawsuit", "defendant": "杭州远岫投资有限公司"}
    plan = pledge("ACME Ltd", status="planned", symbol="00700.HK", confidence=0.6)
    store.write(
        [
            item("a", pledge(symbol="609901.SH"), published_at=late),
            item("b", suit, published_at=early, source="other"),
            *(item("c", plan), item("d", pledge()), item("d", withdrawn=True)),
        ]
    )
    status, out, error = command("events", *flags.split())
    assert (status, news_ids(out), error) == (0, expected, "")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--type pledge", "share_pledge"),
        ("--status done", "occurred"),
        ("--since 03/05/2024", "--since"),
        ("--since 2024-03-06 --until 2024-03-05", "before"),
        ("--follow --as-of 1h", "--as-of"),
    ],
)
def test_a_wrong_filter_is_not_an_empty_answer(command, flags, cause):
    status, out, error = command("events", *flags.split())
    assert (status, out) == (2, "") and cause in error


def test_json_lines_are_the_topics_events(command, store):
    rows = store.write([item("a", pledge("远\0岫")), item("b", pledge("远\0岫"))]).outgoing
    printed = command("events", "--novel")[1]
    assert Event.model_validate_json(printed) == Event.model_validate_json(rows[0].value)


def test_csv_opens_in_excel_and_runs_nothing(command, store):
    store.write([item("=1+1", pledge('远岫,"投资"\n'), source="@SUM(A1)")])
    out = command("events", "--format", "csv")[1]
    assert out.startswith("\ufeff")
    [row] = csv.DictReader(io.StringIO(out[1:]))
    assert (row["news_id"], row["source"]) == ("'=1+1", "'@SUM(A1)")
    assert '远岫,"投资"' in row["arguments"]


def test_a_follower_is_woken_by_a_commit_and_told_of_corrections(store):
    feed = Queries(store.database).follow(Filter(statuses=["planned"]), after=0, idle_seconds=600)
    assert next(feed) == (0, [])
    for position, (version, expected) in enumerate(
        [
            (item("a", pledge(status="planned")), ["planned"]),
            (item("b", pledge()), []),
            (item("b", pledge(status="ended"), tail="已解除"), []),
            (item("a", pledge(status="denied"), tail="不实"), ["denied"]),
        ],
        start=1,
    ):
        store.write([version])
        reached, events = next(feed)
        assert (reached, [event.status for event in events]) == (position, expected)
    feed.close()


def test_follow_outlasts_a_lost_connection(url, store, sql, tmp_path):
    store.write([item("a", pledge()), item("b", pledge())])
    out = tmp_path / "out"
    arguments = ["events", "--follow", "--limit", "1", "--database-url", url]
    with out.open("w") as file:
        follower = subprocess.Popen([*COMMAND, *arguments], stdout=file)
    try:
        wait_for(
            lambda: sql(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                " WHERE query = 'LISTEN finevents'"
            )
        )
        store.write([item("c", pledge())])
        wait_for(lambda: out.read_bytes().count(b"\n") >= 2)
    finally:
        follower.terminate()
        follower.wait()
    assert news_ids(out.read_text(encoding="utf-8")) == "bc"


def test_securities_are_replaced_whole_or_not_at_all(command, store, tmp_path):
    file, header = tmp_path / "list.csv", "code,exchange,short_name,full_name\n"
    versions = [store.securities.version()]
    for rows, status in [
        ("609901,SH,澄川科技,澄川科技股份有限公司", 0),
        ("609902,SH,青禾实业,青禾实业股份有限公司", 0),
        ("609903,SH,望舒控股,\nnot a code,SH,某某,", 2),
    ]:
        file.write_text(header + rows, encoding="utf-8")
        assert command("securities", "load", file)[0] == status
        versions.append(store.securities.version())
    assert versions[0] < versions[1] < versions[2] == versions[3]
    assert [listing.symbol for listing in store.securities.load().listings] == ["609902.SH"]
    assert "609902.SH" in command("securities", "show", "青禾")[1]


def test_reprocess_adds_the_symbols_of_a_new_list(command, store, sql, tmp_path, extractor):
    store.write([Item(BUYBACK, extractor.extract(BUYBACK), datetime.now(UTC))])
    assert "1 items: 0 new revisions" in command("reprocess")[1]
    file = tmp_path / "list.csv"
    file.write_text("code,exchange,short_name,full_name\n609901,SH,澄川科技,", encoding="utf-8")
    command("securities", "load", file)
    assert command("reprocess")[0] == 0
    assert sql("SELECT revision, cause, symbols FROM finevents.events") == [
        (2, "reprocess", ["609901.SH"])
    ]


def test_reprocess_stores_no_event_that_a_worker_could_not_publish(command, store, monkeypatch):
    store.write([Item(BUYBACK, [], datetime.now(UTC))])
    monkeypatch.setenv("FINEVENTS_KAFKA_CONFIG", '{"message.max.bytes": 500}')
    status, _, error = command("reprocess")
    assert status == 1 and "too large to publish" in error
    assert store.outbox.backlog()[0] == 0
