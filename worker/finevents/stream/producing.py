"""A producer that accounts for every message and never waits without a deadline."""

from collections.abc import Callable
from functools import partial
from typing import Any

from confluent_kafka import KafkaError, KafkaException

from finevents.settings import Settings
from finevents.stream import clients

Report = Callable[[KafkaError | None], None]

_MESSAGE_FAULTS = (
    KafkaError.MSG_SIZE_TOO_LARGE,
    KafkaError.RECORD_LIST_TOO_LARGE,
    KafkaError.INVALID_RECORD,
)


def blames_message(error: KafkaError) -> bool:
    """Whether the same message would fail again on a healthy cluster."""
    return error.code() in _MESSAGE_FAULTS


class Sender:
    """For one thread at a time. `message.timeout.ms` bounds every wait."""

    def __init__(self, settings: Settings, topic: str, **defaults: Any) -> None:
        self._connect = partial(clients.producer, settings, **defaults)
        self._producer = self._connect()
        self._topic = topic

    def send(self, key: bytes, value: bytes, report: Report) -> None:
        """`report` is called once, by the time `flush` returns. Blocks while the queue is full."""
        while True:
            try:
                self._producer.produce(
                    self._topic, value, key, on_delivery=lambda error, _: report(error)
                )
            except BufferError:
                if len(self._producer):
                    self._producer.flush()
                    continue
                report(KafkaError(KafkaError.MSG_SIZE_TOO_LARGE, "larger than the whole queue"))
            except KafkaException as error:
                report(error.args[0])
                if error.args[0].code() == KafkaError._FATAL:
                    self._start_over()
            return

    def flush(self) -> None:
        try:
            self._producer.flush()
        except KafkaException:  # only a fatal error is raised here
            self._start_over()

    def _start_over(self) -> None:
        """An idempotent producer that has lost its sequence is of no further use."""
        broken, self._producer = self._producer, self._connect()
        broken.purge()
        broken.flush()
