"""librdkafka's mock cluster: the Kafka protocol over loopback TCP, from this process's memory.

It has consumer groups and rebalances, but no admin API and no disk, and it silently drops a
partition's oldest records past about 5 MB. Whoever writes to it must wait for its readers.
"""

import ctypes
from ctypes import c_char_p, c_int, c_int32, c_size_t, c_void_p
from functools import cache
from typing import Self

from confluent_kafka import cimpl

from finevents.errors import SetupError

_PRODUCER = 0
_BROKER_ID = 1


@cache
def _library() -> ctypes.CDLL:
    # The Python binding does not wrap these calls; its handle reaches the library it links.
    library = ctypes.CDLL(cimpl.__file__)
    for name, result, arguments in [
        ("conf_new", c_void_p, []),
        ("conf_set", c_int, [c_void_p, c_char_p, c_char_p, c_char_p, c_size_t]),
        ("new", c_void_p, [c_int, c_void_p, c_char_p, c_size_t]),
        ("destroy", None, [c_void_p]),
        ("err2str", c_char_p, [c_int]),
        ("mock_cluster_new", c_void_p, [c_void_p, c_int]),
        ("mock_cluster_destroy", None, [c_void_p]),
        ("mock_cluster_bootstraps", c_char_p, [c_void_p]),
        ("mock_topic_create", c_int, [c_void_p, c_char_p, c_int, c_int]),
        ("mock_broker_set_down", c_int, [c_void_p, c_int32]),
        ("mock_broker_set_up", c_int, [c_void_p, c_int32]),
        ("mock_group_initial_rebalance_delay_ms", None, [c_void_p, c_int32]),
    ]:
        function = getattr(library, f"rd_kafka_{name}")
        function.restype, function.argtypes = result, arguments
    return library


class EmbeddedBroker:
    """One broker, alive inside its `with` block. Clients connect to `bootstrap`."""

    bootstrap: str

    def __enter__(self) -> Self:
        try:
            self._kafka = kafka = _library()
        except (OSError, AttributeError) as error:
            raise SetupError(f"this build of confluent-kafka has no mock broker: {error}") from None
        fault = ctypes.create_string_buffer(512)
        config = kafka.rd_kafka_conf_new()
        kafka.rd_kafka_conf_set(config, b"log_level", b"2", fault, len(fault))
        self._owner = kafka.rd_kafka_new(_PRODUCER, config, fault, len(fault))
        self._cluster = self._owner and kafka.rd_kafka_mock_cluster_new(self._owner, 1)
        if not self._cluster:
            raise SetupError(f"the embedded broker did not start: {fault.value.decode()}")
        # By default a new group waits three seconds for more members.
        kafka.rd_kafka_mock_group_initial_rebalance_delay_ms(self._cluster, 0)
        self.bootstrap = kafka.rd_kafka_mock_cluster_bootstraps(self._cluster).decode()
        return self

    def __exit__(self, *_: object) -> None:
        self._kafka.rd_kafka_mock_cluster_destroy(self._cluster)
        self._kafka.rd_kafka_destroy(self._owner)
        del self._cluster  # a later call raises instead of touching freed memory

    def create_topic(self, name: str, partitions: int = 1) -> None:
        self._call("topic_create", name.encode(), partitions, 1)

    def down(self) -> None:
        """Drop every connection and refuse new ones."""
        self._call("broker_set_down", _BROKER_ID)

    def up(self) -> None:
        """Come back on the same port, with the same records."""
        self._call("broker_set_up", _BROKER_ID)

    def _call(self, name: str, *arguments: object) -> None:
        if code := getattr(self._kafka, f"rd_kafka_mock_{name}")(self._cluster, *arguments):
            raise SetupError(f"embedded broker: {self._kafka.rd_kafka_err2str(code).decode()}")
