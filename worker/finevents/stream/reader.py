"""The consumer: it fills the backlog, pauses when that is full, and commits what is finished."""

import time
from contextlib import suppress

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from finevents.errors import BadInputError, SetupError
from finevents.extraction.isolation import locate
from finevents.intake import read_message
from finevents.settings import Settings
from finevents.stream import clients, metrics
from finevents.stream.backlog import Backlog, Job
from finevents.stream.cluster import TIMEOUT_SECONDS
from finevents.stream.health import Health
from finevents.stream.logs import log
from finevents.stream.offsets import Ledger

TURN_SECONDS = 0.05

_FORBIDDEN = (KafkaError.GROUP_AUTHORIZATION_FAILED, KafkaError.TOPIC_AUTHORIZATION_FAILED)
_MISCONFIGURED = (KafkaError.INVALID_SESSION_TIMEOUT, KafkaError.INCONSISTENT_GROUP_PROTOCOL)


class Reader:
    """Belongs to one thread, except for `finished`. It never waits for models or the database."""

    def __init__(self, settings: Settings, backlog: Backlog, health: Health) -> None:
        self._settings = settings
        self._topic = settings.input_topic
        self._backlog = backlog
        self._health = health
        self._consumer = clients.consumer(settings)
        self._ledgers: dict[int, Ledger] = {}
        self._paused = False
        # Pausing throws away what was fetched ahead, so a backlog that moves is simply waited for.
        self._pause_after = min(2.0, clients.poll_interval_seconds(settings) / 4)
        self._polled_at = self._released_at = time.monotonic()

    def subscribe(self) -> None:
        self._consumer.subscribe(
            [self._topic], on_assign=self._assigned, on_revoke=self._revoked, on_lost=self._lost
        )

    def turn(self) -> None:
        """Reads one message at most, and returns within moments."""
        if time.monotonic() - self._released_at > TURN_SECONDS:
            self._release_offsets()
        room = self._backlog.wait_for_room(0 if self._paused else TURN_SECONDS)
        if not (room or self._paused or time.monotonic() - self._polled_at > self._pause_after):
            return
        if room == self._paused:
            self._set_paused(not room)
        # One at a time: a batch could span a rebalance and hold another worker's messages.
        message = self._consumer.poll(TURN_SECONDS)
        self._polled_at = time.monotonic()
        if message is None:
            return
        if error := message.error():
            self._report(error)
            return
        self._accept(message)
        if self._paused:  # it came from a partition that was assigned during the pause
            self._set_paused(True)

    def finished(self) -> dict[int, int | None]:
        """For each owned partition, the offset below which all is durable, if that is known."""
        return {number: ledger.finished for number, ledger in self._ledgers.copy().items()}

    def close(self) -> None:
        """Commits and leaves the group. With the broker away it blocks for a session timeout."""
        self._release_offsets()
        with suppress(KafkaException):  # a lost commit only means a replay
            self._consumer.close()

    def _accept(self, message: Message) -> None:
        partition, offset = message.partition(), message.offset()
        assert partition is not None and offset is not None
        ledger = self._ledgers[partition]
        if ledger.expected is not None and offset != ledger.expected:
            self._report_jump(partition, ledger.expected, offset)
        job = Job(ledger.open(offset), message.key(), message.value())
        try:
            job.news = read_message(
                job.value, fields=self._settings.input_fields, timezone=self._settings.timezone
            )
        except BadInputError as error:
            job.fault = str(error)
        except Exception as error:  # a bug that one message sets off must not block the partition
            job.fault = f"reading failed: {locate(error)}"
        self._backlog.add(job)

    def _report_jump(self, partition: int, expected: int, offset: int) -> None:
        """Compaction and transaction markers also skip offsets, but leave the log's start alone."""
        start, _ = self._consumer.get_watermark_offsets(
            TopicPartition(self._topic, partition), cached=True
        )
        place = {"partition": partition, "expected": expected, "found": offset}
        if offset < expected:
            log.warning("the partition was truncated or recreated; reading it again", **place)
        elif (missed := min(start, offset) - expected) > 0:
            metrics.EXPIRED.inc(missed)
            log.error("retention deleted messages before they were read", missed=missed, **place)

    def _report(self, error: KafkaError) -> None:
        refused = error.code() in _FORBIDDEN + _MISCONFIGURED
        if error.fatal() or (refused and not self._health.joined.is_set()):
            raise SetupError(f"Kafka refused the consumer: {error.str()}")
        log.warning("the consumer reports an error", cause=error.str())

    def _release_offsets(self) -> None:
        """librdkafka commits these in the background, on revocation and on closing."""
        self._released_at = time.monotonic()
        for number, ledger in self._ledgers.items():
            if (offset := ledger.advance()) is not None:
                with suppress(KafkaException):  # no longer ours: the new owner reads it again
                    self._consumer.store_offsets(
                        offsets=[TopicPartition(self._topic, number, offset)]
                    )

    def _set_paused(self, paused: bool) -> None:
        if paused != self._paused:
            log.info("reading paused" if paused else "reading resumed")
        (self._consumer.pause if paused else self._consumer.resume)(self._consumer.assignment())
        self._paused = paused

    def _assigned(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        committed = {}
        with suppress(KafkaException):  # only lag and the report of a gap depend on it
            found = consumer.committed(partitions, TIMEOUT_SECONDS) if partitions else []
            committed = {p.partition: p.offset for p in found if p.offset >= 0}
        for number in (p.partition for p in partitions):
            self._ledgers[number] = Ledger(number, committed.get(number))
        if partitions or not self._health.joined.is_set():
            log.info("partitions assigned", owned=sorted(self._ledgers))
        self._health.joined.set()

    def _revoked(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        self._release_offsets()
        if self._paused:  # or they would still be paused if they came back
            consumer.resume(partitions)
        for partition in partitions:
            if ledger := self._ledgers.pop(partition.partition, None):
                ledger.revoke()
        log.info("partitions given up", owned=sorted(self._ledgers))

    def _lost(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        log.warning("dropped from the consumer group; joining again")
        self._health.joined.clear()
        self._revoked(consumer, partitions)
