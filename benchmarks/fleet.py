"""Real worker processes on a broker and a database, for the soak, the scaling run and the tests."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, Producer, TopicPartition
from prometheus_client.parser import text_string_to_metric_families

from finevents.demo.broker import EmbeddedBroker
from finevents.demo.postgres import EmbeddedPostgres, free_port
from finevents.errors import UnavailableError
from finevents.intake import write_message
from finevents.messages import News
from finevents.settings import PREFIX
from finevents.store.database import Database
from finevents.store.schema import migrate

T = TypeVar("T")

COMMAND = (sys.executable, "-m", "finevents")
QUICK_GROUP = {"session.timeout.ms": 2000, "fetch.wait.max.ms": 10}


class Broker(Protocol):
    bootstrap: str

    def create_topic(self, name: str, partitions: int = 1) -> None: ...
    def down(self) -> None: ...
    def up(self) -> None: ...


class WorkerProcess(subprocess.Popen[bytes]):
    def __init__(self, command: Sequence[str], environment: Mapping[str, str], log: Path) -> None:
        self.log = log
        self.port = free_port()
        with log.open("wb") as file:
            super().__init__(
                [*command, "worker", f"--metrics-port={self.port}"],
                env=environment,
                cwd=log.parent,  # away from any .env file
                stderr=file,
            )

    def get(self, path: str) -> tuple[int, str]:
        """Status 0 while nothing listens."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(f"http://127.0.0.1:{self.port}{path}", timeout=30) as answer:
                return answer.status, answer.read().decode()
        except urllib.error.HTTPError as answer:
            return answer.code, answer.read().decode()
        except OSError:
            return 0, ""

    def is_ready(self) -> bool:
        return self.get("/readyz")[0] == 200

    def metric(self, name: str, **labels: str) -> float:
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics")[1])
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def logged(self, words: str = "") -> list[dict[str, Any]]:
        """The complete lines whose event has these words. Every line must be JSON."""
        lines = map(json.loads, self.log.read_text().split("\n")[:-1])
        return [line for line in lines if words in line["event"]]


class Fleet:
    """Creates the topics and the schema. Leaving its `with` block kills the workers it started."""

    def __init__(self, kafka: Broker, database_url: str, folder: Path, partitions: int = 4) -> None:
        self.kafka = kafka
        self.database_url = database_url
        self.partitions = partitions
        self.workers: list[WorkerProcess] = []
        self.sent: list[News] = []
        self.published: list[tuple[bytes, bytes]] = []  # the output topic, each key in its order
        self._folder = folder
        self._database = Database(database_url)
        self._read_up_to = dict.fromkeys(range(partitions), 0)
        self._onlookers: dict[str, Consumer] = {}
        self._closing = threading.Event()

    def __enter__(self) -> Self:
        for topic in ("news", "events"):
            self.kafka.create_topic(topic, self.partitions)
        migrate(self.database_url)
        self._client: dict[str, Any] = {
            "bootstrap.servers": self.kafka.bootstrap,
            "log_level": 0,
            "reconnect.backoff.max.ms": 200,
        }
        self._producer = Producer(
            {**self._client, "enable.idempotence": True, "message.max.bytes": 2**24}
        )
        self._collector = threading.Thread(target=self._collect)
        self._collector.start()
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self.workers:
            worker.kill()
            worker.wait()
        self._closing.set()
        self._collector.join()
        for onlooker in self._onlookers.values():
            onlooker.close()
        self._database.close()

    def environment(self, kafka_config: Mapping[str, Any] = {}, **settings: Any) -> dict[str, str]:
        values = {
            "kafka_bootstrap_servers": self.kafka.bootstrap,
            "database_url": self.database_url,
            "kafka_config": json.dumps({**QUICK_GROUP, **kafka_config}),
            **settings,
        }
        inherited = {name: text for name, text in os.environ.items() if not name.startswith(PREFIX)}
        return inherited | {PREFIX + name.upper(): str(value) for name, value in values.items()}

    def start(self, command: Sequence[str] = COMMAND, **settings: Any) -> WorkerProcess:
        log = self._folder / f"worker-{len(self.workers)}.log"
        self.workers.append(WorkerProcess(command, self.environment(**settings), log))
        return self.workers[-1]

    def send(self, items: Iterable[News], partition: int = -1) -> None:
        """Does not wait: during an outage the items go out once the broker is back."""
        for news in items:
            self.sent.append(news)
            self.send_bytes(write_message(news), news.id.encode(), partition)

    def send_bytes(self, value: bytes | None, key: bytes | None = None, partition: int = 0) -> None:
        self._producer.produce("news", value, key, partition)
        self._producer.poll(0)

    def flush(self) -> None:
        self.wait_for(lambda: not self._producer.flush(1))

    def sql(self, statement: str) -> list[tuple[Any, ...]]:
        return [tuple(row) for row in self._database.run(statement)]

    def count(self, relation: str) -> int:
        [(rows,)] = self.sql(f"SELECT count(*) FROM finevents.{relation}")
        return int(rows)

    def committed(self, group: str = "finevents") -> int:
        """The sum of the group's offsets."""
        return sum(max(0, p.offset) for p in self._onlooker(group).committed(self._all("news"), 5))

    def settle(self, seconds: float = 90, group: str = "finevents") -> None:
        """Waits until all that was sent is committed, and all that was published is collected."""
        self.flush()
        total = sum(self.wait_for(lambda: self._ends("news")).values())
        self.wait_for(lambda: self.committed(group) == total and not self.count("outbox"), seconds)
        ends = self.wait_for(lambda: self._ends("events"))
        self.wait_for(lambda: all(self._read_up_to[number] >= end for number, end in ends.items()))

    def wait_for(self, condition: Callable[[], T], seconds: float = 90) -> T:
        """The first true result. A service that is coming back counts as not yet."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            try:
                if result := condition():
                    return result
            except (UnavailableError, KafkaException):
                pass
            time.sleep(0.1)
        logs = "".join(f"\n{w.log}:\n{w.log.read_text()[-2000:]}" for w in self.workers[-4:])
        raise TimeoutError(f"still false after {seconds} s{logs}")

    def _all(self, topic: str) -> list[TopicPartition]:
        return [TopicPartition(topic, n, OFFSET_BEGINNING) for n in range(self.partitions)]

    def _ends(self, topic: str) -> dict[int, int]:
        onlooker = self._onlooker("finevents")
        return {p.partition: onlooker.get_watermark_offsets(p, 5)[1] for p in self._all(topic)}

    def _onlooker(self, group: str) -> Consumer:
        """It asks about the group without joining it."""
        if group not in self._onlookers:
            self._onlookers[group] = Consumer({**self._client, "group.id": group})
        return self._onlookers[group]

    def _collect(self) -> None:
        # All the time, because the embedded broker keeps only a few megabytes of each partition.
        quick = {"fetch.wait.max.ms": 20, "fetch.error.backoff.ms": 20, "enable.auto.commit": False}
        consumer = Consumer({**self._client, **quick, "group.id": "onlooker"})
        consumer.assign(self._all("events"))
        while not self._closing.is_set():
            for message in consumer.consume(1000, 0.05):
                partition, offset = message.partition(), message.offset()
                if not message.error() and partition is not None and offset is not None:
                    self.published.append((message.key() or b"", message.value() or b""))
                    self._read_up_to[partition] = offset + 1
        consumer.close()


@contextmanager
def embedded_fleet(
    partitions: int, *, durable: bool = False
) -> Iterator[tuple[Fleet, EmbeddedPostgres]]:
    with (
        EmbeddedBroker() as kafka,
        EmbeddedPostgres(durable=durable) as postgres,
        tempfile.TemporaryDirectory() as folder,
        Fleet(kafka, postgres.url(), Path(folder), partitions) as fleet,
    ):
        yield fleet, postgres
