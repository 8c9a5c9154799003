"""News onto the input topic."""

from collections.abc import Callable
from functools import partial

from confluent_kafka import KafkaError

from finevents.errors import BadInputError, UnavailableError
from finevents.intake import write_message
from finevents.messages import News
from finevents.settings import Settings
from finevents.stream.clients import MAX_NEWS_BYTES
from finevents.stream.cluster import Cluster
from finevents.stream.producing import Sender, blames_message, explain_refusal

CONNECT_SECONDS = 10  # it asks only once, where a worker would ask again


class NewsSender:
    """Call `flush` last: only then is every item acknowledged, or passed to `on_refusal`."""

    def __init__(self, settings: Settings, on_refusal: Callable[[BadInputError], None]) -> None:
        Cluster(settings, CONNECT_SECONDS).require_topics(settings.input_topic)
        self.delivered = 0
        self._fields = settings.input_fields
        self._on_refusal = on_refusal
        self._outage: KafkaError | None = None
        defaults = {
            "message.max.bytes": MAX_NEWS_BYTES,
            "batch.size": 500_000,  # a batch of small items must fit a topic with the usual limit
            "compression.type": "lz4",
            "queue.buffering.max.kbytes": 2 * MAX_NEWS_BYTES // 1024,
            "message.timeout.ms": 30_000,
        }
        self._sender = Sender(settings, settings.input_topic, **defaults)

    def send(self, news: News) -> None:
        # One key, one partition: the versions of an item stay in order.
        key = f"{news.source}/{news.id}".encode()
        value = write_message(news, fields=self._fields)
        self._sender.send(key, value, partial(self._report, news.id, len(value)))
        if self._outage:
            self.flush()

    def flush(self) -> None:
        self._sender.flush()
        if self._outage:
            raise UnavailableError(
                f"Kafka stopped taking news after {self.delivered:,} items: {self._outage.str()};"
                " sending the same files again is safe"
            )

    def _report(self, item: str, size: int, error: KafkaError | None) -> None:
        if error is None:
            self.delivered += 1
        elif blames_message(error):
            self._on_refusal(BadInputError(f"item {item[:80]!r}: {explain_refusal(error, size)}"))
        else:
            self._outage = error
