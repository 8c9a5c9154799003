"""librdkafka clients: our defaults, then the operator's properties, then what must hold."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer
from confluent_kafka.admin import AdminClient

from finevents.errors import SetupError
from finevents.settings import PREFIX, Settings

Client = TypeVar("Client")
Properties = dict[str, Any]

# A full-size item whose every character is a JSON-escaped surrogate pair takes 12 MB.
MAX_NEWS_BYTES = 16 * 2**20

# The values that the delivery guarantee can live with. An empty tuple: must not be set at all.
_ALLOWED: dict[str, tuple[str, ...]] = {
    "acks": ("all", "-1"),
    "request.required.acks": ("all", "-1"),
    "enable.idempotence": ("true",),
    "delivery.report.only.error": ("false",),
    "partitioner": ("murmur2_random",),
    "transactional.id": (),
    "auto.offset.reset": ("earliest", "smallest", "beginning"),
    "enable.auto.offset.store": ("false",),
    "enable.auto.commit": ("false",),  # the worker decides when an offset may be committed
    "auto.commit.enable": (),
    "isolation.level": ("read_committed",),
    "default.topic.config": (),
}
_ZERO_MEANS_NEVER = ("auto.commit.interval.ms", "message.timeout.ms", "delivery.timeout.ms")
_OWN_SETTING = {
    "bootstrap.servers": "KAFKA_BOOTSTRAP_SERVERS",
    "metadata.broker.list": "KAFKA_BOOTSTRAP_SERVERS",
    "group.id": "GROUP_ID",
}

_library_log = logging.getLogger("librdkafka")
_library_log.addHandler(logging.NullHandler())
# CONFWARN: consumer and producer share one setting, and each ignores the other's properties.
# FAIL: a line for every attempt to reconnect, where `Cluster` reports the outage once.
_library_log.addFilter(lambda record: not record.getMessage().startswith(("CONFWARN", "FAIL")))


def check_properties(settings: Settings) -> None:
    for written, value in settings.kafka_config.items():
        name = written.removeprefix("topic.")  # librdkafka takes topic properties either way
        if name in _OWN_SETTING:
            raise SetupError(f"{PREFIX}KAFKA_CONFIG: set {name} with {PREFIX}{_OWN_SETTING[name]}")
        endless = name in _ZERO_MEANS_NEVER and not _number(settings, written, 1)
        if endless or (name in _ALLOWED and str(value).lower() not in _ALLOWED[name]):
            raise SetupError(
                f"{PREFIX}KAFKA_CONFIG: {written}={value} would void the delivery guarantee;"
                " remove it"
            )


def poll_interval_seconds(settings: Settings) -> float:
    return _number(settings, "max.poll.interval.ms", 300_000) / 1000


def max_event_bytes(settings: Settings) -> int:
    """The longest JSON that fits in a message, leaving room for its key and framing."""
    return _number(settings, "message.max.bytes", 1_000_000) - 200


def consumer(settings: Settings) -> Consumer:
    defaults: Properties = {
        "auto.commit.interval.ms": 200,
        "queued.max.messages.kbytes": 16_384,
        "queued.min.messages": 10_000,
        "fetch.max.bytes": MAX_NEWS_BYTES,
        "fetch.queue.backoff.ms": 20,
        "fetch.wait.max.ms": 20,  # a new or resumed partition waits for the fetch in progress
        "fetch.error.backoff.ms": 100,
        "topic.metadata.refresh.interval.ms": 30_000,  # how soon added partitions are noticed
    }
    if settings.kafka_config.get("group.protocol") != "consumer":  # there the broker decides these
        usual = min(10_000, int(1000 * poll_interval_seconds(settings)))
        session = _number(settings, "session.timeout.ms", usual)
        defaults |= {
            "partition.assignment.strategy": "cooperative-sticky",
            "session.timeout.ms": session,
            "heartbeat.interval.ms": min(1000, session // 4),
        }
    if _number(settings, "message.max.bytes", 0) > MAX_NEWS_BYTES:
        del defaults["fetch.max.bytes"]  # librdkafka derives one that is large enough
    required = {
        "group.id": settings.group_id,
        "auto.offset.reset": "earliest",
        # Together these commit, in the background, only the offsets that the worker hands over.
        "enable.auto.offset.store": False,
        "enable.auto.commit": True,
    }
    return _create(Consumer, settings, defaults, required)


def producer(settings: Settings, **defaults: Any) -> Producer:
    # murmur2 is the Java client's hash, so a key lands where other producers would put it.
    required = {"enable.idempotence": True, "partitioner": "murmur2_random"}
    return _create(Producer, settings, defaults, required)


def admin(settings: Settings, on_error: Callable[[KafkaError], None]) -> AdminClient:
    return _create(AdminClient, settings, {}, {"error_cb": on_error})


def _create(
    kind: Callable[[Properties], Client],
    settings: Settings,
    defaults: Properties,
    required: Properties,
) -> Client:
    check_properties(settings)
    properties = {
        "client.id": "finevents",
        "socket.keepalive.enable": True,
        "socket.nagle.disable": True,
        "reconnect.backoff.max.ms": 2000,
        **defaults,
        **settings.kafka_config,
        **required,
        "bootstrap.servers": settings.require_bootstrap_servers(),
        "allow.auto.create.topics": False,
        "logger": _library_log,
    }
    try:
        return kind(properties)
    except KafkaException as error:
        raise SetupError(f"{PREFIX}KAFKA_CONFIG: {error.args[0].str()}") from None
    except (TypeError, ValueError) as error:  # a property that only Python code can supply
        raise SetupError(f"{PREFIX}KAFKA_CONFIG: {error}") from None


def _number(settings: Settings, name: str, default: int) -> int:
    try:
        return int(settings.kafka_config.get(name, default))
    except ValueError:
        raise SetupError(f"{PREFIX}KAFKA_CONFIG: {name} must be a whole number") from None
