"""Questions to the Kafka cluster, on a connection of their own so that they delay no news."""

from collections.abc import Iterable

from confluent_kafka import KafkaError, KafkaException, TopicPartition
from confluent_kafka.admin import OffsetSpec  # type: ignore[attr-defined]

from finevents.errors import FineventsError, SetupError, UnavailableError
from finevents.settings import Settings
from finevents.stream import clients

TIMEOUT_SECONDS = 3.0

_TOPIC_FAULTS = {
    KafkaError.UNKNOWN_TOPIC_OR_PART: "does not exist; create it first",
    KafkaError.TOPIC_AUTHORIZATION_FAILED: "is closed to these credentials",
    KafkaError.TOPIC_EXCEPTION: "is not a valid topic name",
}


class Cluster:
    """Every method blocks for a few seconds at most. For one thread at a time."""

    def __init__(self, settings: Settings, timeout: float = TIMEOUT_SECONDS) -> None:
        self._timeout = timeout
        self._servers = settings.require_bootstrap_servers()
        self._errors: list[KafkaError] = []
        self._admin = clients.admin(settings, self._errors.append)

    def require_topics(self, *topics: str) -> None:
        """Raises `SetupError` for what an operator must fix, `UnavailableError` in an outage."""
        for topic in topics:
            try:
                error = self._admin.list_topics(topic, self._timeout).topics[topic].error
            except KafkaException as failure:
                raise self._explain(failure.args[0]) from None
            if error and error.code() in _TOPIC_FAULTS:
                raise SetupError(f"the Kafka topic {topic!r} {_TOPIC_FAULTS[error.code()]}")
            if error:
                raise self._explain(error)
        self._recent_errors()

    def end_offsets(self, topic: str, partitions: Iterable[int]) -> dict[int, int]:
        """Raises only `UnavailableError`: a running worker waits for a lost topic or login."""
        latest = OffsetSpec.latest()  # type: ignore[no-untyped-call]
        wanted = {TopicPartition(topic, number): latest for number in partitions}
        try:
            if not wanted:
                self._admin.list_topics(topic, self._timeout)
            answers = wanted and self._admin.list_offsets(wanted, request_timeout=self._timeout)
            ends = {asked.partition: answer.result().offset for asked, answer in answers.items()}
        except KafkaException as failure:
            raise UnavailableError(str(self._explain(failure.args[0]))) from None
        self._recent_errors()
        return ends

    def _explain(self, error: KafkaError) -> FineventsError:
        """A request only says that it timed out. The connection's own errors say why."""
        causes = [e for e in self._recent_errors() if e.code() != KafkaError._ALL_BROKERS_DOWN]
        for cause in causes:
            if cause.code() in (KafkaError._AUTHENTICATION, KafkaError._SSL):
                return SetupError(f"cannot log in to Kafka: {cause.str()}")
        cause = causes[-1] if causes else error
        return UnavailableError(f"Kafka at {self._servers} does not answer: {cause.str()}")

    def _recent_errors(self) -> list[KafkaError]:
        self._admin.poll(0)
        errors = self._errors.copy()
        self._errors.clear()
        return errors
