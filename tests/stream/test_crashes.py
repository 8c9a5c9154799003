"""Workers that die, freeze, join and leave. Every test ends with the same audit."""

import signal

import psutil
import pytest

from benchmarks.flashes import corrected, flashes, withdrawn
from benchmarks.soak import Soak


def with_changes(items):
    return [*items, *map(corrected, items[::7]), *map(withdrawn, items[::21])]


def test_sigkill_at_each_step(fleet):
    """Each worker takes over from a dead one. What any of them lost is missing in the end."""
    steps = ["after poll", "before store", "after store", "while publishing", "after publish"]
    for seed, step in enumerate([*steps, "before commit"]):
        fleet.send(with_changes(flashes(50, seed)))
        assert fleet.start_with(f"kill {step}").wait(90) == -signal.SIGKILL, step
    fleet.start()
    assert fleet.verify().repeats > 0


@pytest.mark.parametrize("moment", ["after store", "holding the lock"])
def test_another_worker_goes_on_while_one_is_frozen(fleet, moment):
    items = flashes(30)
    fleet.send(items)
    frozen = fleet.start_with(f"freeze {moment}")
    fleet.wait_for(lambda: psutil.Process(frozen.pid).status() == psutil.STATUS_STOPPED)
    other = fleet.start()
    fleet.send(map(corrected, items))  # so that what the frozen one holds is stale when it wakes
    fleet.verify()

    frozen.send_signal(signal.SIGCONT)
    other.terminate()
    assert other.wait(60) == 0
    fleet.send(flashes(10, seed=1))
    fleet.verify()
    assert frozen.poll() is None


def test_workers_join_and_leave_under_load(fleet):
    first = fleet.start()
    seeds = iter(range(10_000))

    def under_load(condition):
        fleet.wait_for(lambda: fleet.send(flashes(3, next(seeds))) or condition())

    under_load(lambda: first.metric("finevents_messages_total"))
    second = fleet.start()
    under_load(lambda: second.metric("finevents_messages_total"))
    first.terminate()
    under_load(lambda: second.metric("finevents_partitions") == fleet.partitions)
    assert first.wait(60) == 0
    fleet.verify()


def test_the_same_items_on_all_partitions_at_once_and_then_a_replay(fleet):
    workers = [fleet.start(), fleet.start()]
    fleet.wait_for(lambda: [w.metric("finevents_partitions") for w in workers] == [2, 2])
    for news in with_changes(flashes(20)):
        for partition in range(fleet.partitions):
            fleet.send([news], partition)
    fleet.send_bytes(b"not JSON")
    fleet.verify(dead_letters=1)
    feed = fleet.sql("SELECT * FROM finevents.event_feed ORDER BY position")

    replaying = fleet.start(group_id="replay")  # a new group starts from the earliest offset
    fleet.verify(dead_letters=1, group="replay")
    assert replaying.metric("finevents_messages_total") >= len(fleet.sent)
    assert replaying.metric("finevents_dead_letters_total") == 0
    assert fleet.sql("SELECT * FROM finevents.event_feed ORDER BY position") == feed


def test_sigterm_finishes_publishes_and_commits_the_batch_in_hand(fleet):
    fleet.send(flashes(200))
    worker = fleet.start_with("terminate before store")
    assert worker.wait(90) == 0
    assert 0 < fleet.committed() == fleet.count("news") < 200
    assert fleet.count("outbox") == 0
    assert fleet.sql("SELECT state FROM finevents.feed_status") == [("stopped",)]
    fleet.start()
    assert fleet.verify().repeats == 0


def test_sigterm_does_not_wait_for_ever_for_a_call_that_hangs(fleet, monkeypatch):
    monkeypatch.setenv("FINISH_SECONDS", "0.5")
    fleet.switch.touch()
    fleet.send(flashes(10))
    worker = fleet.start_with("hold extraction")
    fleet.wait_for(fleet.switch.with_name("holding").exists)
    worker.terminate()
    assert worker.wait(60) == 0
    assert worker.logged("out of time")
    assert fleet.committed() == 0


def test_a_short_soak(fleet, postgres):
    outcome = Soak(fleet, postgres, workers=2, seed=3).run(250, 5, fleet.extractor)
    assert len(outcome.faults) == 5
    assert outcome.audit.events > 100
    assert outcome.audit.faults == {}
