import base64
import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from pydantic import SecretStr

from finevents.errors import SetupError
from finevents.monitor.server import serve
from finevents.settings import load_settings
from tests.support.stored import item, pledge


def ask(address, path="/api/events", method="GET", **headers):
    with closing(HTTPConnection(urlsplit(address).netloc, timeout=60)) as connection:
        connection.request(method, path, headers=headers)
        answer = connection.getresponse()
        return answer.status, answer.read()


def test_only_loopback_names_are_answered_and_only_for_reading(settings):
    with serve(settings) as address:
        assert address.startswith("http://127.0.0.1:")
        for host in ("localhost:9000", "127.0.0.1", "[::1]:80"):
            assert ask(address, Host=host)[0] == 200
        for host in ("news.example", "localhost.example", "127.0.0.1.example:80", ""):
            assert ask(address, Host=host)[0] == ask(address, "/", Host=host)[0] == 403
        assert ask(address, method="POST")[0] == 405
        assert ask(address, "/api/events?confidence=high")[0] == 400
        assert ask(address, "/api/events/none")[0] == 404


def test_listening_elsewhere_needs_a_token():
    with pytest.raises(SetupError, match="MONITOR_TOKEN"), serve(load_settings(), "0.0.0.0"):
        pass


def test_a_token_is_asked_of_everybody(settings):
    def basic(password):
        return "Basic " + base64.b64encode(f"desk:{password}".encode()).decode()

    with serve(settings.model_copy(update={"monitor_token": SecretStr("sesame")})) as address:
        assert ask(address)[0] == ask(address, "/")[0] == 401
        for wrong in ("Bearer", "Bearer sesam", "Bearer é", "Basic ?x", basic("")):
            assert ask(address, Authorization=wrong)[0] == 401
        for right in ("Bearer sesame", basic("sesame")):
            assert ask(address, Authorization=right, Host="desk.example")[0] == 200


def test_a_port_in_use_is_named(settings):
    with (
        serve(settings) as address,
        pytest.raises(SetupError, match="cannot listen"),
        serve(settings, port=urlsplit(address).port),
    ):
        pass


def test_a_position_resumes_the_feed_and_one_from_another_database_does_not(settings, store):
    store.write([item("1", pledge()), item("2", pledge("北渚实业"))])
    with serve(settings) as address:

        def after(position):
            answer = json.loads(ask(address, f"/api/events?after={position}")[1])
            return answer["snapshot"], [event["news_id"] for event in answer["events"]]

        assert [after(1), after(2), after(99)] == [(False, ["2"]), (False, []), (True, ["1", "2"])]
