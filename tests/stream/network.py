"""Faults that live between a worker and its services."""

import ctypes
import select
import socket
import threading
from contextlib import suppress

import pytest

from finevents.demo.broker import EmbeddedBroker

PRODUCE, OFFSET_COMMIT = 0, 8  # Kafka's API keys


class Valve:
    """A way to a server that can add TLS, or go silent as a hung server does."""

    def __init__(self, address, tls=None):
        host, _, port = address.rpartition(":")
        self._target = (host, int(port))
        self._tls = tls
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = [self._listener]
        self.port = self._listener.getsockname()[1]
        self._epoch = 0
        self._silent = False

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def silence(self):
        self._silent = True
        self._epoch += 1

    def restore(self):
        """Only for new connections. The old ones stay silent, so a client has to give them up."""
        self._silent = False

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self._sockets.append(client)
                if not self._silent:
                    threading.Thread(target=self._pump, args=(client,), daemon=True).start()

    def _pump(self, client):
        epoch = self._epoch
        with suppress(OSError, ValueError):
            if self._tls:
                client = self._tls.wrap_socket(client, server_side=True)
            server = socket.create_connection(self._target)
            self._sockets += [client, server]
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(65536)) or epoch != self._epoch:
                    return
                (server if source is client else client).sendall(data)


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
