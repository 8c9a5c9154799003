import ssl

import pytest
from confluent_kafka import KafkaError

from benchmarks.flashes import flashes
from finevents.errors import SetupError, UnavailableError
from finevents.settings import Settings
from finevents.store import Outgoing
from finevents.stream import clients
from finevents.stream.cluster import Cluster
from finevents.stream.relay import Relay
from finevents.stream.sending import NewsSender
from tests.stream.broker_faults import PRODUCE, advertise, fail_requests
from tests.support.network import Valve, write_certificate


def settings_for(kafka, properties=None, **others):
    return Settings(
        kafka_bootstrap_servers=kafka.bootstrap, kafka_config=properties or {}, **others
    )


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("acks", 1),
        ("topic.request.required.acks", "0"),
        ("enable.idempotence", False),
        ("enable.auto.commit", True),
        ("enable.auto.offset.store", "TRUE"),
        ("auto.commit.interval.ms", 0),
        ("auto.offset.reset", "latest"),
        ("isolation.level", "read_uncommitted"),
        ("partitioner", "random"),
        ("transactional.id", "one"),
        ("group.id", "other"),
        ("message.timeout.ms", 0),
    ],
)
def test_a_property_that_would_void_a_guarantee_is_refused(name, value):
    with pytest.raises(SetupError, match=name):
        clients.check_properties(Settings(kafka_config={name: value}))


@pytest.mark.parametrize(
    "properties",
    [
        {"acks": "all", "enable.idempotence": True, "auto.offset.reset": "earliest"},
        {"enable.auto.commit": False},
        {"max.poll.interval.ms": "3000"},
        {"message.max.bytes": 50_000_000},
        {"group.protocol": "consumer"},
    ],
)
def test_our_defaults_make_way_for_harmless_properties(kafka, properties):
    settings = settings_for(kafka, properties)
    clients.consumer(settings).close()
    assert clients.producer(settings).list_topics(timeout=60).brokers


@pytest.mark.parametrize("name", ["no.such.property", "session.timeout.ms", "error_cb"])
def test_a_wrong_property_is_named(kafka, name):
    with pytest.raises(SetupError, match=name):
        clients.consumer(settings_for(kafka, {name: "wrong"}))


def test_news_is_not_sent_to_a_missing_topic(kafka):
    with pytest.raises(SetupError, match="'news' does not exist"):
        NewsSender(settings_for(kafka), print)


def test_an_item_that_is_too_large_for_the_client_or_the_broker_is_named(kafka):
    kafka.create_topic("news")
    refused = []
    sender = NewsSender(settings_for(kafka, {"message.max.bytes": 1000}), refused.append)
    first, second, third = flashes(3)
    sender.send(first.model_copy(update={"text": "长" * 1000}))
    fail_requests(kafka, PRODUCE, KafkaError.MSG_SIZE_TOO_LARGE)
    for news in (second, third):
        sender.send(news)
        sender.flush()
    assert [str(error).split("'")[1] for error in refused] == [first.id, second.id]
    assert sender.delivered == 1


def test_an_event_is_not_refused_for_the_sake_of_its_batch_mate(kafka):
    kafka.create_topic("events")
    rows, delivered = [Outgoing(position, b"id", b"{}") for position in (1, 2, 3)], set()
    relay = Relay(settings_for(kafka, {"linger.ms": 5000}))  # one batch, which flushing sends
    fail_requests(kafka, PRODUCE, *[KafkaError.MSG_SIZE_TOO_LARGE] * 2)

    assert list(relay.deliver(rows, delivered)) == rows[:1]
    assert delivered == {2, 3}


def test_sending_gives_up_on_a_broker_that_goes_away(kafka):
    kafka.create_topic("news")
    sender = NewsSender(settings_for(kafka, {"message.timeout.ms": 300}), print)
    kafka.down()
    sender.send(*flashes(1))
    with pytest.raises(UnavailableError, match="after 0 items"):
        sender.flush()


def test_tls_works_with_a_trusted_certificate_and_stops_the_start_without(kafka, tmp_path):
    certificate, key = write_certificate(tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    kafka.create_topic("news")
    with Valve(kafka.bootstrap, tls) as valve:
        advertise(kafka, valve.port)

        def settings(properties):
            return Settings(
                kafka_bootstrap_servers=f"127.0.0.1:{valve.port}",
                kafka_config={"security.protocol": "SSL", **properties},
            )

        with pytest.raises(SetupError, match="certificate verify failed"):
            Cluster(settings({})).require_topics("news")
        sender = NewsSender(settings({"ssl.ca.location": str(certificate)}), print)
        sender.send(*flashes(1))
        sender.flush()
        assert sender.delivered == 1
