"""The real worker between the embedded services, fed no faster than the broker can keep."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition
from pydantic import SecretStr

from finevents.demo.broker import EmbeddedBroker
from finevents.demo.postgres import EmbeddedPostgres
from finevents.errors import BadInputError, UnavailableError
from finevents.extraction.pipeline import Extractor
from finevents.intake import write_message
from finevents.messages import Event, News
from finevents.settings import Settings
from finevents.store import Store
from finevents.store.schema import migrate
from finevents.stream import clients
from finevents.stream.sending import NewsSender
from finevents.stream.worker import Worker

# The broker keeps 5 MB a partition. News goes in rounds well below that, and the output has
# room for all the events of a round even if none is read until its end.
ROUND_BYTES = 1_000_000
_OUTPUT_PARTITIONS = 32
_SILENCE_SECONDS = 60


@contextmanager
def start(wanted: Settings) -> Iterator["Service"]:
    """Of `wanted`, only the settings of extraction and input count; no real service is touched."""
    with ExitStack() as stack:
        extractor = stack.enter_context(Extractor.from_settings(wanted))
        extractor.backend.check()  # the worker would wait for a missing Triton for ever
        postgres = stack.enter_context(EmbeddedPostgres())
        broker = stack.enter_context(EmbeddedBroker())
        usual = ("input_topic", "output_topic", "group_id", "metrics_port")
        settings = wanted.model_copy(
            update={name: Settings.model_fields[name].default for name in usual}
            | {
                "database_url": SecretStr(postgres.url()),
                "kafka_bootstrap_servers": broker.bootstrap,
                "kafka_config": {"auto.commit.interval.ms": 20, "fetch.wait.max.ms": 10},
            }
        )
        broker.create_topic(settings.input_topic)
        broker.create_topic(settings.output_topic, _OUTPUT_PARTITIONS)
        migrate(postgres.url(), extractor.bundle.catalogue)

        worker = Worker(settings, extractor)
        running = stack.enter_context(ThreadPoolExecutor(1, "worker")).submit(worker.run)
        stack.callback(extractor.close)  # or Ctrl-C would wait for the end of a long document
        stack.callback(worker.stop)
        store = stack.enter_context(Store(postgres.url(), extractor.bundle.catalogue))
        consumer = stack.enter_context(closing(clients.consumer(settings)))
        yield Service(settings, store, consumer, running)


class Service:
    """What a feed and a desk see of it: the input topic, the output topic and the database."""

    def __init__(
        self, settings: Settings, store: Store, consumer: Consumer, worker: Future[None]
    ) -> None:
        self.settings = settings
        self.store = store
        self._worker = worker
        self._faults: list[BadInputError] = []
        self._sender = NewsSender(settings, self._faults.append)
        self._arrived: dict[int, Event] = {}
        self._positions_read = 0
        self._letters_read = 0
        # It never joins the workers' group, and shares its name only to see their offsets.
        self._consumer = consumer
        topic = settings.output_topic
        consumer.assign(
            [TopicPartition(topic, n, OFFSET_BEGINNING) for n in range(_OUTPUT_PARTITIONS)]
        )

    def process(self, items: Sequence[News]) -> list[Event]:
        """Sends the items and waits until all of their events have come from the output topic."""
        events, unsettled = [], 0
        for news in items:
            size = len(write_message(news))
            if unsettled + size > ROUND_BYTES:
                events += self._settle()
                unsettled = 0
            self._sender.send(news)
            unsettled += size
        return events + self._settle()

    def take_faults(self) -> list[BadInputError]:
        """The items that the broker or the worker has turned down since the last call."""
        rows = self.store.database.run(
            "SELECT id FROM finevents.dead_letters WHERE id > %(last)s",
            {"last": self._letters_read},
        )
        for letter in self.store.dead_letters.read([row.id for row in rows]):
            self._letters_read = letter.id or 0
            key = (letter.origin.key or b"").decode(errors="replace")
            self._faults.append(BadInputError(f"item {key!r}: {letter.cause}"))
        faults = self._faults.copy()
        self._faults.clear()
        return faults

    def read_events(self) -> list[Event]:
        """The output topic's new revisions, in order, up to the last that is stored now."""
        self._check_worker()
        wanted = {
            row.position
            for row in self.store.database.run(
                "SELECT position FROM finevents.event_feed WHERE position > %(last)s",
                {"last": self._positions_read},
            )
        }
        deadline = time.monotonic() + _SILENCE_SECONDS
        while not wanted <= self._arrived.keys():
            self._check_worker()
            if time.monotonic() > deadline:
                raise UnavailableError("stored events did not arrive on the output topic")
            for message in self._consumer.consume(1000, 0.01):
                if not message.error():
                    event = Event.model_validate_json(message.value() or b"")
                    if (event.position or 0) > self._positions_read:  # else a repeat
                        self._arrived[event.position or 0] = event
                    deadline = time.monotonic() + _SILENCE_SECONDS
        self._positions_read = max(wanted, default=self._positions_read)
        return [self._arrived.pop(position) for position in sorted(wanted)]

    def _settle(self) -> list[Event]:
        self._sender.flush()
        news = [TopicPartition(self.settings.input_topic, 0)]
        while max(self._consumer.committed(news)[0].offset, 0) < self._sender.delivered:
            self._check_worker()
            time.sleep(0.01)
        return self.read_events()

    def _check_worker(self) -> None:
        if self._worker.done():
            raise self._worker.exception() or UnavailableError("the worker stopped")
