"""Faults that the embedded broker can be told to have."""

import ctypes

import pytest

from finevents.demo.broker import EmbeddedBroker

PRODUCE, OFFSET_COMMIT = 0, 8  # Kafka's API keys


def advertise(kafka, port):
    """The broker tells its clients to come back through this port."""
    library, cluster = _mock(kafka)
    library.rd_kafka_mock_broker_set_host_port(cluster, 1, b"127.0.0.1", port)


def fail_requests(kafka, api_key, *errors):
    """The broker answers its next requests of one kind with these errors."""
    library, cluster = _mock(kafka)
    library.rd_kafka_mock_push_request_errors_array(
        cluster,
        ctypes.c_int16(api_key),
        ctypes.c_size_t(len(errors)),
        (ctypes.c_int * len(errors))(*errors),
    )


def expire(kafka, topic, partition, before):
    """What retention does: the offsets below `before` are gone."""
    library, cluster = _mock(kafka)
    start = ctypes.c_int64()
    status = library.rd_kafka_mock_partition_delete_records(
        cluster, topic.encode(), partition, ctypes.c_int64(before), ctypes.byref(start)
    )
    assert status == 0


def _mock(kafka):
    if not isinstance(kafka, EmbeddedBroker):
        pytest.skip("only the embedded broker can be told to fail")
    return kafka._kafka, ctypes.c_void_p(kafka._cluster)
