"""One service between an embedded broker and PostgreSQL, with news sent to it on a schedule.

PostgreSQL itself records when each row became visible, so no poll adds to a latency.
"""

import json
import random
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count, cycle, islice
from pathlib import Path

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition

from benchmarks.fleet import Fleet, embedded_fleet
from finevents import Extractor, News
from finevents.intake import write_message
from finevents.resources import DEFAULT_BUNDLE
from finevents.settings import load_settings

# A real broker answers a waiting fetch as soon as a message comes. The embedded one sits the wait
# out, so every consumer here, ours or not, asks for the shortest.
CONSUMER = {"fetch.wait.max.ms": 1, "session.timeout.ms": 30_000}
PARTITIONS = 4
MOST_BYTES = 3_000_000 * PARTITIONS  # at once; the embedded broker drops what is past 5 MB each
_QUIX_TABLE = """
CREATE TABLE public.events (
    id text PRIMARY KEY, news_id text, type text, status text, confidence float, event jsonb
)"""


@dataclass(frozen=True)
class Workload:
    items: Sequence[News]
    events: Sequence[int]  # how many each item has

    @staticmethod
    def of(items: Sequence[News], extractor: Extractor) -> "Workload":
        return Workload(items, [len(events) for events in extractor.extract_batch(items)])

    def with_events(self) -> list[News]:
        return [item for item, events in zip(self.items, self.events, strict=True) if events]


class Rig:
    process: subprocess.Popen[bytes]

    def __init__(self, fleet: Fleet, workload: Workload, table: str) -> None:
        self.fleet = fleet
        self._workload = workload
        self._table = table
        self._source = cycle(zip(workload.items, workload.events, strict=True))
        self._ids = map(str, count())
        self._rows = 0
        self._client = {"bootstrap.servers": fleet.kafka.bootstrap, "socket.nagle.disable": True}

    def producer(self, linger_ms: int = 0) -> Producer:
        return Producer({**self._client, "linger.ms": linger_ms, "message.max.bytes": 2**24})

    def consumer(self, topic: str, partitions: int = PARTITIONS) -> Consumer:
        consumer = Consumer({**self._client, **CONSUMER, "group.id": "rig"})
        consumer.assign([TopicPartition(topic, n, OFFSET_BEGINNING) for n in range(partitions)])
        return consumer

    def renamed(self, item: News) -> tuple[str, bytes]:
        """A new id and the message, as an item that was seen before would be skipped."""
        name = next(self._ids)
        return name, write_message(item.model_copy(update={"id": name}))

    def drain(self) -> float:
        """Items a second, from sending the whole workload at once to its last row and message."""
        sent, stored = self._send([0.0] * len(self._workload.items), linger_ms=5)
        return len(sent) / (max(*stored.values(), self._last_published()) - min(sent.values()))

    def seconds_until_stored(self, rate: float, seconds: float) -> list[float]:
        """For each item with events, under random arrivals at `rate` a second."""
        draw = random.Random(0)
        offsets = sorted(draw.uniform(0, seconds) for _ in range(round(rate * seconds)))
        sent, stored = self._send(offsets, linger_ms=0)
        return [stored[name] - due for name, due in sent.items() if name in stored]

    def warm_up(self) -> None:
        self._send([0.0] * min(40, len(self._workload.items)), linger_ms=0)

    def _send(
        self, offsets: Sequence[float], linger_ms: int
    ) -> tuple[dict[str, float], dict[str, float]]:
        """When each item was due, and when each item's rows were committed."""
        chosen = list(islice(self._source, len(offsets)))
        messages = [self.renamed(item) for item, _ in chosen]
        if sum(len(value) for _, value in messages) > MOST_BYTES:
            raise SystemExit("too much news at once for the embedded broker")
        self._rows += sum(events for _, events in chosen)
        producer = self.producer(linger_ms)
        producer.list_topics("news", 30)
        started, sent = time.time(), {}
        for offset, (name, value) in zip(offsets, messages, strict=True):
            sent[name] = started + offset  # being late is part of the latency
            if (wait := sent[name] - time.time()) > 0:
                time.sleep(wait)
            producer.produce("news", value, name.encode(), int(name) % PARTITIONS)
        producer.flush(60)
        counting = f"SELECT count(*) >= {self._rows} FROM {self._table}"
        self.fleet.wait_for(lambda: self.fleet.sql(counting)[0][0], 300)
        commits = "SELECT news_id, extract(epoch FROM pg_xact_commit_timestamp(xmin))::float"
        return sent, dict(self.fleet.sql(f"{commits} FROM {self._table}"))

    def _last_published(self) -> float:
        self.fleet.wait_for(lambda: len(self.fleet.published) >= self._rows)
        consumer = self.consumer("events")
        try:
            return max(m.timestamp()[1] for m in consumer.consume(self._rows, 10)) / 1000
        finally:
            consumer.close()


@contextmanager
def _fleet() -> Iterator[Fleet]:
    with embedded_fleet(PARTITIONS, durable=True) as (fleet, postgres):
        fleet.sql("ALTER SYSTEM SET track_commit_timestamp = on")
        postgres.stop()
        postgres.start()
        fleet.wait_for(lambda: fleet.sql("SELECT 1"))
        yield fleet


@contextmanager
def worker(workload: Workload) -> Iterator[Rig]:
    with _fleet() as fleet:
        rig = Rig(fleet, workload, "finevents.revisions")
        models = (load_settings().models or DEFAULT_BUNDLE).resolve()
        rig.process = process = fleet.start(kafka_config=CONSUMER, models=models)
        fleet.wait_for(process.is_ready)
        rig.warm_up()
        yield rig


@contextmanager
def quix(workload: Workload, python: Path, commit_interval: float) -> Iterator[Rig]:
    with _fleet() as fleet:
        fleet.sql(_QUIX_TABLE)
        rig = Rig(fleet, workload, "public.events")
        command = [str(python), "-m", "benchmarks.stream_quix_app", fleet.kafka.bootstrap]
        command += [fleet.database_url, str(commit_interval), json.dumps(CONSUMER)]
        with subprocess.Popen(command) as rig.process:
            try:
                rig.warm_up()
                yield rig
            finally:
                rig.process.kill()
