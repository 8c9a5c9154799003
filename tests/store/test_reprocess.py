import json
from datetime import UTC, datetime

import pytest

from finevents.errors import UnavailableError
from finevents.store import reprocess
from finevents.store.reprocess import Reprocessing, Scope
from tests.support.stored import item, pledge


class Models:
    """Finds in each item the facts that it was told to, and remembers what it read."""

    def __init__(self, **facts):
        self.facts, self.read = facts, []

    def __call__(self, batch):
        self.read += batch
        return [
            item(news.id, *self.facts[news.id]).events if news.id in self.facts else "no facts"
            for news in batch
        ]


def run(store, models, name="new", scope=None):
    batches = Reprocessing(store, name, scope or Scope()).run(models)
    return [rejected for _, written in batches for rejected in written.rejected]


def test_only_what_changed_is_emitted(store):
    old = [item(name, pledge(f"{name}投资")) for name in ("same", "changed", "gone")]
    rows = store.write([*old, item("missed")]).outgoing
    store.outbox.acknowledge([row.position for row in rows])
    models = Models(
        same=[pledge("same投资", confidence=0.6)],
        changed=[pledge("changed投资", status="ended")],
        gone=[],
        missed=[pledge()],
    )
    for _ in range(2):
        assert run(store, models) == []
    events = [json.loads(row.value) for row in store.outbox.claim()]
    assert [(e["news_id"], e["action"], e["cause"]) for e in events] == [
        ("changed", "updated", "reprocess"),
        ("gone", "withdrawn", "reprocess"),
        ("missed", "created", "reprocess"),
    ]
    assert events[0]["id"] == old[1].events[0].id
    assert store.write(old).types == []  # a replay does not bring the old reading back


def test_the_models_get_each_current_item_exactly_as_it_arrived(store, sql):
    store.write([item("pruned", received_at=datetime(2020, 1, 1, tzinfo=UTC))])
    sql("SELECT finevents.prune_news('2021-01-01')")
    zoned = datetime.fromisoformat("2024-03-05T00:30+08:00")
    current = item("a", lead="前\0后", published_at=zoned, url="\0")
    store.write([item("a"), current, item("b"), item("b", withdrawn=True)])
    run(store, models := Models(a=[]))
    assert [news.model_dump_json() for news in models.read] == [current.news.model_dump_json()]


@pytest.mark.parametrize(("name", "read"), [("new", "cde"), ("newer", "abcde")])
def test_an_interrupted_run_is_resumed_by_the_same_models_only(store, monkeypatch, name, read):
    monkeypatch.setattr(reprocess, "_BATCH_ITEMS", 2)
    store.write([item(each) for each in "abcde"])
    facts = {each: [] for each in "abcde"}
    next(Reprocessing(store, "new", Scope()).run(Models(**facts)))
    assert Reprocessing(store, name, Scope()).remaining() == len(read)
    run(store, models := Models(**facts), name)
    assert "".join(news.id for news in models.read) == read
    assert Reprocessing(store, name, Scope()).remaining() == 5


def test_a_scope_narrows_the_run(store):
    days = [datetime(2024, 3, day, tzinfo=UTC) for day in (1, 2, 3)]
    store.write([item(str(d.day), published_at=d, source=s) for d in days for s in ("a", "b")])
    run(store, models := Models(**{"2": []}), scope=Scope(days[1], days[2], "b"))
    assert [(news.source, news.id) for news in models.read] == [("b", "2")]


def test_a_correction_that_arrives_meanwhile_stands(store, sql):
    store.write([item("a", pledge(shares="1股"))])

    def slow_models(batch):
        store.write([item("a", pledge(shares="2股"))])
        return Models(a=[pledge(shares="3股")])(batch)

    run(store, slow_models)
    assert sql("SELECT shares FROM finevents.share_pledge_events") == [(2,)]


def test_an_item_that_fails_keeps_its_events_but_an_outage_stops_the_run(store, sql):
    store.write([item("fails", pledge()), item("works")])
    [(failed, cause)] = run(store, Models(works=[pledge()]))
    assert (failed.news.id, cause) == ("fails", "no facts")
    assert sql("SELECT revision FROM finevents.events") == [(1,), (1,)]

    def down(batch):
        raise UnavailableError("Triton is down")

    with pytest.raises(UnavailableError):
        run(store, down)
