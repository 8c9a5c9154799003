"""Outages and wrong settings, each as the right kind of error."""

import socket
import traceback
import uuid
from contextlib import closing

import psycopg2
import pytest
from sqlalchemy import make_url

from finevents.errors import SetupError, UnavailableError
from finevents.store import Store
from finevents.store.writer import WRITE_LOCK
from tests.support.network import Valve
from tests.support.services import execute
from tests.support.stored import item, pledge


def changed(url, **parts):
    return make_url(url).set(**parts).render_as_string(hide_password=False)


def test_a_server_that_hangs_is_an_outage_that_ends(url):
    server = make_url(url)
    with (
        Valve(f"{server.host}:{server.port}") as valve,
        Store(changed(url, host="127.0.0.1", port=valve.port), timeout=1) as store,
    ):
        store.check()
        valve.silence()
        with pytest.raises(UnavailableError, match="no answer within 1 s"):
            store.write([item("1", pledge())])
        with pytest.raises(UnavailableError, match="timeout expired"):
            store.check()
        valve.restore()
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
