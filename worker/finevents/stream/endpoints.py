"""/metrics, /healthz and /readyz."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import ThreadingHTTPServer

from prometheus_client import MetricsHandler

from finevents.errors import SetupError
from finevents.stream.health import Health
from finevents.stream.logs import log


@contextmanager
def serve(host: str, port: int, health: Health) -> Iterator[None]:
    checks = {"/healthz": health.stalls, "/readyz": health.problems}

    class Handler(MetricsHandler):
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                super().do_GET()
            elif path in checks:
                problems = checks[path]()
                self.send_response(HTTPStatus.SERVICE_UNAVAILABLE if problems else HTTPStatus.OK)
                self.send_header("Content-Type", "text/plain; charset=utf-8")
                self.end_headers()
                self.wfile.write("".join(f"{line}\n" for line in problems or ["ok"]).encode())
            else:
                self.send_error(HTTPStatus.NOT_FOUND)

    class Server(ThreadingHTTPServer):
        def handle_error(self, request: object, client_address: object) -> None:
            log.debug("a request for health or metrics broke off")

    try:
        server = Server((host, port), Handler)
    except OSError as error:
        raise SetupError(f"cannot serve metrics on {host}:{port}: {error.strerror}") from None
    threading.Thread(target=server.serve_forever, args=(0.2,), daemon=True).start()
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()
