"""Serving the monitor from a background thread."""

import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from ipaddress import ip_address

import uvicorn

from finevents.errors import SetupError
from finevents.inference.bundle import Bundle
from finevents.monitor.access import guard
from finevents.monitor.api import create_app
from finevents.settings import PREFIX, Settings
from finevents.store import schema
from finevents.store.database import Database


@contextmanager
def serve(settings: Settings, host: str = "127.0.0.1", port: int = 0) -> Iterator[str]:
    """Yields the page's address. Port 0 takes a free one."""
    token = settings.monitor_token.get_secret_value() if settings.monitor_token else None
    with (
        _listen(host, port, may_leave_loopback=bool(token)) as listener,
        closing(Database(settings.require_database_url())) as database,
    ):
        schema.check(database)
        app = create_app(database, Bundle.load(settings.models).catalogue, settings.timezone)
        config = uvicorn.Config(
            guard(app, token),
            log_config=None,
            log_level="error",
            lifespan="off",
            ws="none",
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        address, port = listener.getsockname()[:2]
        thread.start()
        try:
            yield f"http://[{address}]:{port}/" if ":" in address else f"http://{address}:{port}/"
        finally:
            server.should_exit = True
            thread.join(5)


def _listen(host: str, port: int, *, may_leave_loopback: bool) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not (ip_address(address[0]).is_loopback or may_leave_loopback):
            raise SetupError(f"{host} can be reached by others: set {PREFIX}MONITOR_TOKEN first")
        return socket.create_server(address, family=family)
    except OSError as error:
        raise SetupError(f"cannot listen on {host}:{port}: {error.strerror}") from None
