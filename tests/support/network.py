"""What can stand between a client and its server: TLS, and silence."""

import select
import socket
import subprocess
import threading
from contextlib import suppress


def write_certificate(folder):
    """A self-signed one for 127.0.0.1, and its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    return certificate, key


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
