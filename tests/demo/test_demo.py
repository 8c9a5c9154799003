import json
import os
import re
import signal
import tempfile
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest

from benchmarks.audit import NEEDS_A_DATABASE
from finevents.cli.main import run
from finevents.resources import SAMPLE_NEWS
from tests.support.commands import break_extraction_of, started
from tests.support.services import wait_for

FLASH = json.loads(SAMPLE_NEWS.read_text(encoding="utf-8").splitlines()[0])["text"]


def extracted(text):
    events = map(json.loads, text.splitlines())
    return [{name: event[name] for name in event.keys() - NEEDS_A_DATABASE} for event in events]


def test_the_samples_give_the_events_of_extract_and_an_sql_answer(monkeypatch, capsys):
    assert run(["extract", str(SAMPLE_NEWS)]) == 0
    expected = extracted(capsys.readouterr().out)
    monkeypatch.setenv("FINEVENTS_DATABASE_URL", "not to be used")
    monkeypatch.setenv("FINEVENTS_KAFKA_CONFIG", '{"security.protocol": "not to be used"}')
    assert run(["demo"]) == 0
    out, err = capsys.readouterr()
    assert extracted(out) == expected
    assert "SELECT" in err and "望舒控股" in err


def test_more_than_the_broker_keeps_loses_nothing(tmp_path, capsys):
    # Noise in a comment is quick to clean away, and does not compress.
    items = [{"id": n, "text": f"{FLASH}<!--{os.urandom(200_000).hex()}-->"} for n in range(30)]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, items)))
    assert run(["demo", str(tmp_path / "a.jsonl")]) == 0
    found = {event["news_id"] for event in extracted(capsys.readouterr().out)}
    assert found == {str(n) for n in range(30)}


def test_bad_items_are_named_wherever_they_fail(tmp_path, monkeypatch, capsys):
    break_extraction_of("poison", monkeypatch)
    lines = ["oops", *(json.dumps({"key": id, "body": FLASH}) for id in ("poison", "good"))]
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    fields = '{"id": "key", "text": "body"}'
    assert run(["demo", str(tmp_path / "a.jsonl"), "--input-fields", fields]) == 1
    out, err = capsys.readouterr()
    assert {event["news_id"] for event in extracted(out)} == {"good"}
    assert "a.jsonl:1: not JSON" in err and "poison" in err


@pytest.fixture
def scratch():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o711)  # root's server runs as another user
        yield Path(folder)


def read_until(process, words):
    text = ""
    while words not in text:
        line = process.stderr.readline()
        assert line, text
        text += line
    return text


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_serve_takes_news_until_ctrl_c(scratch, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")  # the command must not rely on inheriting it
    options = {"env": {"TMPDIR": str(scratch), "HOME": str(scratch)}, "start_new_session": True}
    with started("demo", "--serve", "-", **options) as demo:
        demo.stdin.close()
        told = read_until(demo, "Ctrl-C")
        with started("publish", env=dict(re.findall(r"export (\w+)=(\S+)", told))) as publish:
            publish.communicate(FLASH)
        event = json.loads(demo.stdout.readline())
        address = re.search(r"http://\S+", told)[0]
        with build_opener(ProxyHandler({})).open(f"{address}api/events") as answer:
            assert event in json.load(answer)["events"]
        children = psutil.Process(demo.pid).children(recursive=True)
        os.killpg(demo.pid, signal.SIGINT)  # as a terminal does
        assert (demo.wait(60), demo.stderr.read()) == (130, "")
    assert children and all(map(has_ended, children)) and not any(scratch.iterdir())


@pytest.mark.parametrize(
    ("number", "moment"), [(signal.SIGTERM, "password"), (signal.SIGKILL, "data/postmaster.opts")]
)
def test_nothing_is_left_however_and_whenever_it_ends(scratch, number, moment):
    with started("demo", "-", env={"TMPDIR": str(scratch)}) as demo:
        wait_for(lambda: any(scratch.glob(f"*/server/{moment}")))
        children = psutil.Process(demo.pid).children(recursive=True)
        demo.send_signal(number)
        assert "Traceback" not in demo.stderr.read()
    wait_for(lambda: all(map(has_ended, children)) and not any(scratch.iterdir()))
