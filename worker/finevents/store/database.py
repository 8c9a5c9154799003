"""Connections to PostgreSQL on which every call has a deadline and every failure a kind."""

import re
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any

import psycopg2
import psycopg2.extensions
from sqlalchemy import Connection, create_engine
from sqlalchemy.exc import DBAPIError

from finevents.errors import BadInputError, FineventsError, SetupError, UnavailableError

DEFAULT_TIMEOUT = 20.0
# The server gets this long to cancel a statement itself, before the client hangs up.
GRACE_SECONDS = 1.0
# A frozen client loses its transaction, and so its locks, after this long.
IDLE_TRANSACTION_SECONDS = 5.0

# The driver gives no SQLSTATE for a refused connection, only words in the server's language.
_REFUSED = re.compile(
    r"authentication failed|password supplied|pg_hba\.conf|does not exist|permission denied for"
    r"|not permitted to log in|certificate|does not support SSL|invalid \w+ value"
    r"|invalid (integer value|port number)|认证失败|不存在"
)
_NEEDS_MIGRATING = ("3F000", "42P01", "42703", "42883")
_SETUP = ("0A", "28", "2B", "3D", "42")
_BAD_ROW = ("22", "23", "54", "P0001")


class Database:
    """A small pool of connections in autocommit mode. Safe to share between threads.

    Nothing connects until the first call. A call ends within about `timeout` seconds of
    connecting, also when the server accepts bytes and never answers.
    """

    def __init__(self, url: str, *, timeout: float = DEFAULT_TIMEOUT) -> None:
        self.timeout = timeout
        self._parameters = _parse(url)
        self._engine = create_engine(
            "postgresql+psycopg2://",
            creator=self._open,
            isolation_level="AUTOCOMMIT",
            max_overflow=-1,
            pool_use_lifo=True,
            pool_reset_on_return=None,  # nothing to roll back: a failed connection is dropped
            use_native_hstore=False,
        )

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """A connection whose failures are raised as `FineventsError`."""
        with self._borrow(self._engine.connect) as connection:
            yield connection

    @contextmanager
    def cursor(self) -> Iterator["Cursor"]:
        """Likewise, for the calls that a flash waits for: a fifth of a millisecond less each."""
        with self._borrow(self._engine.raw_connection) as connection:
            yield connection.cursor()

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection
            connection.exec_driver_sql("COMMIT")

    def run(self, sql: str, parameters: Mapping[str, Any] | None = None) -> list[Any]:
        """Runs the statements as one transaction in one round trip; gives the last one's rows."""
        with self.connect() as connection:
            result = connection.exec_driver_sql(sql, parameters)
            return list(result.all()) if result.returns_rows else []

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _borrow(self, connect: Callable[[], Any]) -> Iterator[Any]:
        try:
            with closing(connect()) as connection:
                try:
                    yield connection
                except BaseException:
                    # Hanging up rolls back and cannot itself hang, and after a failover the next
                    # call finds the new primary.
                    connection.invalidate()
                    raise
        # The original errors quote the statement, and with it the text of articles.
        except DBAPIError as error:
            raise _classify(error.orig) from None
        except psycopg2.Error as error:
            raise _classify(error) from None

    def _open(self) -> Any:
        defaults = {
            "application_name": "finevents",
            "connect_timeout": max(2, round(min(self.timeout, 10))),
            "keepalives_idle": 30,
        }
        connection = psycopg2.connect(
            **{**defaults, **self._parameters, "client_encoding": "utf8"},
            connection_factory=_Connection,
            cursor_factory=Cursor,
        )
        connection.timeout = self.timeout
        connection.autocommit = True
        connection.cursor().execute(
            """
            SET statement_timeout = %s;
            SET idle_in_transaction_session_timeout = %s;
            SET default_transaction_isolation = 'read committed';
            SET standard_conforming_strings = on;
            SET TimeZone = 'UTC';
            SET DateStyle = 'ISO';
            SET jit = off;
            -- Offsets are committed on the strength of our commits, so these must be durable.
            SELECT set_config('synchronous_commit', 'on', false)
            WHERE current_setting('synchronous_commit') = 'off'
            """,
            (round(self.timeout * 1000), round(IDLE_TRANSACTION_SECONDS * 1000)),
        )
        return connection


def _classify(error: BaseException | None) -> FineventsError:
    code = getattr(error, "pgcode", None) or ""
    # One line only, as the others can quote a row. Connecting gives a line for each address tried.
    lines = str(error).strip().splitlines() or [""]
    refusal = None if code else next(filter(_REFUSED.search, lines), None)
    message = refusal or lines[0]
    if code in _NEEDS_MIGRATING:
        return SetupError(f"PostgreSQL: {message}; run `finevents migrate`")
    if code.startswith(_BAD_ROW):
        return BadInputError(f"PostgreSQL rejected it: {message[:300]}")
    if code.startswith(_SETUP) or refusal:
        return SetupError(f"PostgreSQL refused: {message}")
    return UnavailableError(f"PostgreSQL is unavailable: {message}")


def _parse(url: str) -> dict[str, str]:
    # No message here repeats any part of the URL: a misread one has its password anywhere.
    problem = SetupError(
        "the database URL must look like postgresql://user:password@host:5432/name, "
        "with any @, / or % in the password percent-encoded"
    )
    try:
        found: dict[str, str] = psycopg2.extensions.parse_dsn(
            re.sub(r"^postgres(ql)?\+\w+://", "postgresql://", url)
        )
    except (psycopg2.Error, ValueError):
        raise problem from None
    misread = any("@" in found.get(part, "") for part in ("host", "dbname"))
    if not found or misread or not re.fullmatch(r"[\d,]*", found.get("port", "")):
        raise problem
    return found


class _Connection(psycopg2.extensions.connection):  # type: ignore[misc]
    timeout: float


class Cursor(psycopg2.extensions.cursor):  # type: ignore[misc]
    def execute(self, query: Any, vars: Any = None, *, extra_seconds: int = 0) -> None:
        connection = self.connection
        seconds = connection.timeout + extra_seconds
        if extra_seconds:
            query = f"SET LOCAL statement_timeout = {round(seconds * 1000)}; {query}"
        _WATCHDOG.watch(connection, seconds + GRACE_SECONDS)
        try:
            super().execute(query, vars or None)  # with no values, a % is just a %
        finally:
            if not _WATCHDOG.release(connection):
                connection.close()
                raise psycopg2.OperationalError(f"no answer within {seconds:g} s")


class _Watchdog:
    """Shuts the socket of a call that is overdue.

    libpq has no timeout for a query, and TCP's own never fire while the kernel of a frozen
    server still acknowledges packets.
    """

    def __init__(self) -> None:
        self._deadlines: dict[_Connection, float] = {}
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    def watch(self, connection: _Connection, seconds: float) -> None:
        with self._lock:
            self._deadlines[connection] = time.monotonic() + seconds
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._run, name="deadlines", daemon=True)
                self._thread.start()

    def release(self, connection: _Connection) -> bool:
        """False if the call was cut off."""
        with self._lock:
            return self._deadlines.pop(connection, None) is not None

    def _run(self) -> None:
        while True:
            time.sleep(0.25)
            with self._lock:
                now = time.monotonic()
                for connection in [c for c, due in self._deadlines.items() if due < now]:
                    del self._deadlines[connection]
                    with (
                        suppress(OSError, psycopg2.Error),
                        socket.fromfd(connection.fileno(), socket.AF_INET, socket.SOCK_STREAM) as s,
                    ):
                        s.shutdown(socket.SHUT_RDWR)


_WATCHDOG = _Watchdog()
