"""A producer that accounts for every message and never waits without a deadline."""

from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from confluent_kafka import KafkaError, KafkaException

from finevents.errors import UnavailableError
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


def explain_refusal(error: KafkaError, size: int) -> str:
    return f"{error.str()} (it takes {size:,} bytes; see the topic's max.message.bytes)"


class Sender:
    """For one thread at a time. `message.timeout.ms` bounds every wait."""

    def __init__(self, settings: Settings, topic: str, **defaults: Any) -> None:
        self._connect = partial(clients.producer, settings, **defaults)
        self._producer = self._connect()
        self._topic = topic

    def send(self, key: bytes, value: bytes, report: Report) -> None:
        """`report` is called by the time `flush` returns. Blocks while the queue is full."""
        try:
            self._producer.produce(
                self._topic, value, key, on_delivery=lambda error, _: report(error)
            )
        except BufferError:
            if len(self._producer):
                self.flush()
                self.send(key, value, report)
            else:
                report(KafkaError(KafkaError.MSG_SIZE_TOO_LARGE, "larger than the whole queue"))
        except KafkaException as error:
            if error.args[0].code() == KafkaError._FATAL:
                self._start_over()
            report(error.args[0])

    def flush(self) -> None:
        """If this raises `UnavailableError`, some reports will never come."""
        try:
            self._producer.flush()
        # Only a fatal error is raised here; amid delivery reports, the binding wraps it.
        except (KafkaException, SystemError):
            self._start_over()

    def _start_over(self) -> NoReturn:
        """An idempotent producer that has lost its sequence is of no further use."""
        self._producer = self._connect()
        raise UnavailableError(f"the producer for {self._topic!r} failed and was replaced")
