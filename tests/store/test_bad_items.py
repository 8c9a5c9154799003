"""What one item can do to the store, and to its batch mates."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from finevents.store import DeadLetter, Origin, Store
from finevents.store.queries import Queries
from finevents.store.schema import migrate
from tests.support.stored import item, pledge

AWKWARD = [
    "远\0岫",
    r"远\u0000岫",
    "远\\\0岫",
    "'); DROP TABLE x; -- %s %(a)s",
    '"{a,b}"\\',
    "😀\r\n",
]


@pytest.mark.parametrize("words", AWKWARD)
def test_any_text_is_stored_and_comes_back_exactly(store, sql, words):
    odd = item(words, pledge(words), lead=words, source=words, title=words, url=words)
    written = store.write([odd, item("plain", pledge())])
    assert len(written.outgoing) == 2
    assert json.loads(written.outgoing[0].value)["arguments"]["pledgor"][0]["text"] == words
    assert Queries(store.database).news_of(odd.events[0].id) == odd.news
    [(text, span)] = sql(
        """
        SELECT text, arguments -> 'pledgor' -> 0 FROM finevents.events
        JOIN finevents.news ON news.id = news_id WHERE position = 1
        """
    )
    assert text[span["start"] : span["end"]] == span["text"] == words.replace("\0", "\ufffd")
    assert store.write([odd]).types == []


def test_ids_that_differ_only_in_a_nul_are_two_items(store, sql):
    store.write([item("a\0", pledge())])
    store.write([item("a\ufffd", pledge(shares="5股"))])
    assert sql("SELECT revision FROM finevents.events") == [(1,), (1,)]


def test_a_name_longer_than_an_index_entry_is_stored(store):
    name = "".join(chr(0x4E00 + n * 7919 % 20000) for n in range(5000))
    assert len(store.write([item("1", pledge(name))]).outgoing) == 1


def test_events_too_large_to_publish_leave_no_trace_but_a_dead_letter(url, sql):
    large = item("large", pledge(), pledge("远" * 2000), offset=1)
    with Store(url, max_event_bytes=5000) as store:
        written = store.write([item("a", pledge()), large, item("b", pledge("青禾实业"))])
        assert (len(written.outgoing), written.dead_letters) == (2, 1)
        assert store.write([large]).dead_letters == 0
        [letter] = store.dead_letters.read()
    assert "too large to publish" in letter.cause and letter.origin == large.origin
    assert sql("SELECT id FROM finevents.news ORDER BY id") == [("a",), ("b",)]


def test_a_row_that_postgresql_rejects_spares_its_batch_mates(database_url):
    migrate(database_url)
    with Store(database_url) as store:
        store.database.run("ALTER TABLE finevents.revisions ADD CHECK (news_id NOT IN ('2', '4'))")
        items = [item(str(n), pledge(shares=f"{n}股"), offset=n) for n in range(7)]
        unreadable = DeadLetter(Origin("news", 0, 9, None, b"{"), "not JSON", datetime.now(UTC))
        written = store.write(items, [unreadable])
        assert [json.loads(row.value)["news_id"] for row in written.outgoing] == list("01356")
        assert [each.news.id for each, _ in written.rejected] == ["2", "4"]
        letters = {letter.origin.offset: letter.cause for letter in store.dead_letters.read()}
    assert letters.keys() == {2, 4, 9} and written.dead_letters == 3
    assert "check constraint" in letters[2] and "远岫" not in letters[2]


@pytest.mark.parametrize("value", [None, b"", b"\xff\0\\x", b"x" * 300_000], ids=range(4))
def test_a_dead_letter_is_kept_once_with_its_bytes(store, value):
    letter = DeadLetter(Origin("news", 3, 2**40, value, value), "bad\0\ud800", datetime.now(UTC))
    assert store.write([], [letter, letter]).dead_letters == 1
    assert store.write([], [replace(letter, cause="still bad")]).dead_letters == 0
    [stored] = store.dead_letters.read()
    assert stored == replace(letter, cause="still bad", id=stored.id)
    assert store.dead_letters.resolve([stored.id]) == 1
    assert store.dead_letters.count() == 0


def test_a_retried_dead_letter_keeps_its_place_in_time(store, sql):
    long_ago = datetime.now(UTC) - timedelta(hours=2)
    corrected, alone = item("1", pledge(shares="1股"), offset=1), item("2", pledge(), offset=2)
    store.write([], [DeadLetter(each.origin, "failed", long_ago) for each in (corrected, alone)])
    store.write([item("1", pledge(shares="2股"))])
    for each in (corrected, alone):
        assert store.write([each], publish=False).outgoing == []
    assert sql("SELECT shares, cause FROM finevents.share_pledge_events ORDER BY position") == [
        (2, "live"),
        (3_000_000, "late"),
    ]
    assert store.dead_letters.count() == 0
