"""A dependency goes away. The worker waits, says so, blames no message and resumes by itself."""

import time
from urllib.parse import urlsplit

from confluent_kafka import KafkaError

from benchmarks.flashes import corrected, flashes
from tests.stream.broker_faults import OFFSET_COMMIT, PRODUCE, expire, fail_requests
from tests.stream.launcher import MAX_JOBS
from tests.support.network import Valve


def wait_until_not_ready(fleet, worker, cause):
    fleet.wait_for(lambda: cause in worker.get("/readyz")[1])
    assert worker.get("/readyz")[0] == 503
    assert worker.get("/healthz")[0] == 200


def verify_recovery(fleet, worker):
    fleet.verify()
    fleet.wait_for(worker.is_ready)
    assert worker.logged("waiting for a dependency")


def test_postgres_crashes_under_a_backlog(fleet, postgres):
    worker = fleet.start_with("none", kafka_config={"max.poll.interval.ms": 4000})
    fleet.send(flashes(50))
    fleet.wait_for(lambda: fleet.count("news"))
    postgres.crash()
    fleet.send(flashes(2 * MAX_JOBS, seed=1))
    wait_until_not_ready(fleet, worker, "PostgreSQL")
    fleet.wait_for(lambda: worker.logged("reading paused"))
    fleet.wait_for(lambda: worker.metric("finevents_lag_messages") >= 2 * MAX_JOBS)
    postgres.start()
    verify_recovery(fleet, worker)


def test_postgres_hangs(fleet):
    address = urlsplit(fleet.database_url).netloc.rpartition("@")[2]
    with Valve(address) as valve:
        url = fleet.database_url.replace(address, f"127.0.0.1:{valve.port}")
        worker = fleet.start_with("none", database_url=url)
        fleet.send(flashes(50))
        fleet.settle()
        valve.silence()
        fleet.send(flashes(50, seed=1))
        wait_until_not_ready(fleet, worker, "no answer within")
        valve.restore()
        verify_recovery(fleet, worker)


def test_the_models_are_away_for_longer_than_the_poll_interval(fleet):
    worker = fleet.start_with("model outage", kafka_config={"max.poll.interval.ms": 3000})
    fleet.wait_for(worker.is_ready)
    fleet.switch.touch()
    fleet.send(flashes(50))
    part = "extraction of short items"
    fleet.wait_for(lambda: worker.metric("finevents_outage_retries_total", part=part))
    time.sleep(4)  # past the poll interval
    assert not worker.is_ready()
    assert worker.metric("finevents_partitions") == fleet.partitions
    fleet.wait_for(
        lambda: fleet.sql("SELECT state, lag FROM finevents.feed_status") == [("paused", 50)]
    )
    fleet.switch.unlink()
    verify_recovery(fleet, worker)
    assert "max.poll.interval.ms" not in worker.log.read_text()


def test_a_failure_that_every_item_meets_is_an_outage(fleet):
    fleet.switch.touch()
    fleet.send(flashes(10))
    worker = fleet.start_with("raise on all")
    wait_until_not_ready(fleet, worker, "fails on every item: MemoryError")
    fleet.switch.unlink()
    verify_recovery(fleet, worker)


def test_the_broker_goes_away_while_a_tiny_queue_is_full(fleet):
    fleet.switch.touch()
    worker = fleet.start_with("hold publishing", kafka_config={"queue.buffering.max.messages": 1})
    fleet.send(flashes(30))
    fleet.wait_for(fleet.switch.with_name("holding").exists)
    fleet.kafka.down()
    fleet.switch.unlink()
    wait_until_not_ready(fleet, worker, "cannot publish")
    fleet.wait_for(lambda: worker.metric("finevents_outbox_age_seconds") > 0)
    assert fleet.count("outbox") == fleet.count("event_feed") > 0
    fleet.kafka.up()
    verify_recovery(fleet, worker)


def test_sigterm_without_a_broker_leaves_the_output_in_the_outbox(fleet):
    fleet.switch.touch()
    worker = fleet.start_with("hold publishing")
    items = flashes(50)
    fleet.send(items)
    fleet.wait_for(fleet.switch.with_name("holding").exists)
    fleet.kafka.down()
    worker.terminate()
    fleet.switch.unlink()
    assert worker.wait(60) == 0
    assert fleet.count("outbox") > 0
    fleet.kafka.up()
    fleet.send(map(corrected, items))  # these must not reach the topic before what was left
    fleet.start()
    fleet.verify()


def test_dependencies_that_are_down_at_the_start_are_waited_for(fleet, postgres):
    fleet.send(flashes(20))
    fleet.flush()
    postgres.stop()
    fleet.kafka.down()
    worker, impatient = fleet.start(), fleet.start()
    wait_until_not_ready(fleet, worker, "PostgreSQL")
    wait_until_not_ready(fleet, worker, "Kafka at")
    fleet.wait_for(lambda: impatient.logged("waiting for a dependency"))
    impatient.terminate()
    assert impatient.wait(60) == 0
    postgres.start()
    fleet.kafka.up()
    verify_recovery(fleet, worker)


def test_a_stall_fails_the_health_check_and_frees_the_partitions(fleet):
    fleet.switch.touch()
    stalled = fleet.start_with("hold extraction", kafka_config={"max.poll.interval.ms": 2000})
    fleet.send(flashes(20))
    fleet.wait_for(lambda: stalled.get("/healthz") == (503, "extraction of short items is stuck\n"))
    other = fleet.start()
    fleet.verify()

    fleet.switch.unlink()
    other.terminate()
    fleet.send(flashes(20, seed=1))
    fleet.verify()
    fleet.wait_for(lambda: stalled.get("/healthz")[0] == 200)


def test_a_server_with_other_models_ends_the_worker_without_dead_letters(fleet):
    fleet.switch.touch()
    fleet.send(flashes(20))
    assert fleet.start_with("wrong models").wait(90) == 2
    assert fleet.count("dead_letters") == fleet.committed() == 0


def test_refused_commits_are_survived(fleet):
    worker = fleet.start_ready()
    fleet.send(flashes(50))
    fleet.settle()
    fail_requests(
        fleet.kafka, OFFSET_COMMIT, KafkaError.REBALANCE_IN_PROGRESS, KafkaError.ILLEGAL_GENERATION
    )
    fleet.send(flashes(50, seed=1))
    fleet.verify()
    assert worker.poll() is None


def test_a_producer_that_fails_for_good_is_replaced(fleet):
    fleet.send(flashes(4), partition=0)
    fleet.flush()
    fail_requests(fleet.kafka, PRODUCE, KafkaError.OUT_OF_ORDER_SEQUENCE_NUMBER)
    verify_recovery(fleet, fleet.start_with("none"))


def test_messages_lost_to_retention_are_logged_and_counted(fleet):
    first = fleet.start()
    fleet.send(flashes(10), partition=0)
    fleet.settle()
    first.terminate()
    assert first.wait(60) == 0
    for _ in range(7):
        fleet.send_bytes(b"never read", partition=0)
    fleet.flush()
    fleet.send(flashes(10, seed=1), partition=0)
    fleet.flush()
    expire(fleet.kafka, "news", 0, before=17)

    second = fleet.start()
    fleet.verify()
    [line] = second.logged("retention deleted")
    assert (line["level"], line["partition"], line["missed"]) == ("error", 0, 7)
    assert second.metric("finevents_expired_messages_total") == 7
