import json

from finevents.store import Store
from tests.support.services import wait_for
from tests.support.stored import item, pledge


def revisions(rows):
    return [(event["news_id"], event["revision"]) for event in (json.loads(r.value) for r in rows)]


def test_a_writer_keeps_its_rows_while_its_lease_lasts(url):
    with Store(url, lease=600) as store:
        rows = store.write([item("1", pledge())]).outgoing
        assert store.outbox.claim() == []
        assert store.outbox.backlog()[0] == 1
        store.outbox.acknowledge([row.position for row in rows])
        assert store.outbox.backlog() == (0, 0)


def test_another_worker_repeats_a_dead_ones_rows_byte_for_byte(url):
    with Store(url, lease=0.05) as dying:
        sent = dying.write([item("1", pledge("远\0岫😀"), pledge("青禾实业"))]).outgoing
    with Store(url + "?options=-c%20TimeZone%3DAsia/Tokyo", lease=600) as survivor:
        claimed = []  # each row's lease runs out by itself
        wait_for(lambda: claimed.extend(survivor.outbox.claim()) or len(claimed) >= len(sent))
        assert claimed == sent
        assert survivor.outbox.claim() == []


def test_a_revision_waits_for_the_one_before_and_holds_up_no_other(url):
    with Store(url, lease=600) as store:
        versions = [item("a", pledge(shares=f"{n}股")) for n in (1, 2, 3)]
        rows = store.write(versions).outgoing
        store.write([item("b", pledge())], publish=False)
        assert revisions(store.outbox.claim()) == [("b", 1)]
        for revision in (1, 2, 3):
            assert revisions(rows) == [("a", revision)]
            assert store.outbox.claim() == []
            store.outbox.acknowledge([rows[0].position])
            rows = store.outbox.claim()
        assert rows == []


def test_a_revision_that_is_set_aside_lets_the_next_one_go_and_can_be_taken_back(url):
    with Store(url, lease=600) as store:
        [row] = store.write([item("a", pledge("远\0岫")), item("a", withdrawn=True)]).outgoing
        assert [store.outbox.set_aside(row, "events", "too large") for _ in "ab"] == [True, False]
        assert revisions(store.outbox.claim()) == [("a", 2)]

        read = []
        for letter in store.dead_letters.read():
            read.append((letter.origin.key, letter.origin.value, letter.cause))
            store.outbox.take_back(letter)
            assert (store.dead_letters.count(), store.outbox.claim()) == (0, [row])
            assert len(read) == 1 and store.outbox.set_aside(row, "events", "still too large")
        assert read == [(row.key, row.value, "too large")]
