"""Outages and wrong settings, each as the right kind of error."""

import socket
import traceback
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from select import select
from threading import Event

import psycopg2
import pytest
from sqlalchemy import make_url

from finevents.errors import SetupError, UnavailableError
from finevents.store import Store
from finevents.store.writer import WRITE_LOCK
from tests.support.services import execute
from tests.support.stored import item, pledge


def changed(url, **parts):
    return make_url(url).set(**parts).render_as_string(hide_password=False)


@contextmanager
def freezable(url):
    """A way to the server that, once frozen, takes bytes and passes none on."""
    target, frozen, done = make_url(url), Event(), Event()

    def relay(listener):
        peers = {}
        while not done.is_set():
            for ready in select([listener, *peers], [], [], 0.02)[0]:
                if ready is listener:
                    near = listener.accept()[0]
                    far = socket.create_connection((target.host, target.port))
                    peers |= {near: far, far: near}
                    continue
                with suppress(OSError, KeyError):
                    if not (data := ready.recv(65536)):
                        peers.pop(peers.pop(ready)).close()
                        ready.close()
                    elif not frozen.is_set():
                        peers[ready].sendall(data)
        for end in peers:
            end.close()

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as thread:
        thread.submit(relay, listener)
        try:
            yield changed(url, host="127.0.0.1", port=listener.getsockname()[1]), frozen
        finally:
            done.set()


def test_a_server_that_hangs_is_an_outage_that_ends(url):
    with freezable(url) as (through, frozen), Store(through, timeout=1) as store:
        store.check()
        frozen.set()
        with pytest.raises(UnavailableError, match="no answer within 1 s"):
            store.write([item("1", pledge())])
        with pytest.raises(UnavailableError, match="timeout expired"):
            store.check()
        frozen.clear()
        assert store.dead_letters.count() == 0


def test_a_crash_is_an_outage_that_loses_nothing(store, postgres, sql):
    store.write([item("1", pledge())])
    postgres.crash()
    for _ in range(2):  # on the old connection, then on a new one
        with pytest.raises(UnavailableError):
            store.write([item("2", pledge(), offset=2)])
    postgres.start()
    store.write([item("2", pledge(), offset=2)])
    assert sql("SELECT position FROM finevents.events ORDER BY 1") == [(1,), (2,)]


def test_a_lock_that_is_not_released_is_an_outage(url):
    with closing(psycopg2.connect(url)) as other, Store(url, timeout=0.5) as store:
        other.cursor().execute("SELECT pg_advisory_lock(%s)", [WRITE_LOCK])
        with pytest.raises(UnavailableError):
            store.write([item("1", pledge(), offset=1)])


def test_a_read_only_server_is_an_outage(url):
    read_only = url + "?options=-c%20default_transaction_read_only%3Don"
    with Store(read_only) as store, pytest.raises(UnavailableError, match="read-only"):
        store.write([item("1", pledge(), offset=1)])


def test_commits_are_durable_whatever_the_servers_default(url):
    with Store(url + "?options=-c%20synchronous_commit%3Doff") as store:
        assert store.database.run("SHOW synchronous_commit") == [("on",)]


@pytest.mark.parametrize(
    "parts", [{"password": "hunter2"}, {"username": "nobody"}, {"database": "missing"}]
)
def test_rejected_credentials_need_the_operator(url, parts):
    with Store(changed(url, **parts)) as store, pytest.raises(SetupError) as caught:
        store.check()
    password = parts.get("password") or make_url(url).password
    assert password not in str(caught.value)


def test_rejected_credentials_are_seen_behind_an_address_that_is_down(url):
    server = make_url(url)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hosts = f"127.0.0.1:{closed.getsockname()[1]},{server.host}:{server.port}"
        with (
            Store(f"postgresql://postgres:wrong@{hosts}/postgres") as store,
            pytest.raises(SetupError, match="authentication failed"),
        ):
            store.check()


def test_a_missing_privilege_needs_the_operator(url):
    role = f"role_{uuid.uuid4().hex}"
    execute(url, f"CREATE ROLE {role} LOGIN PASSWORD 'secret'")
    with (
        Store(changed(url, username=role, password="secret")) as store,
        pytest.raises(SetupError, match="permission denied"),
    ):
        store.write([item("1", pledge(), offset=1)])


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://u:x@{}@h/d",
        "postgresql://u:{}/x@h/d",
        "postgresql://u:{}%@h",
        "db://u:{}@h",
        "",
    ],
)
def test_a_malformed_url_is_not_repeated(form):
    with pytest.raises(SetupError, match="must look like") as caught:
        Store(form.format("hunter" + "2"))
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_sqlalchemys_spelling_of_a_url_works(url):
    with Store(changed(url, drivername="postgresql+psycopg2")) as store:
        assert store.securities.version() == 0
