"""The committed bundle gives the same events in the process, on Triton and from its GPU graphs."""

import json
import os
import subprocess

import pytest

from benchmarks.agreement import agreement
from benchmarks.audit import audit
from benchmarks.flashes import flashes
from benchmarks.fleet import COMMAND, Fleet
from finevents import Extractor, News
from finevents.files.news import read_news
from finevents.inference.bundle import Bundle
from finevents.resources import DEFAULT_BUNDLE, SAMPLE_NEWS
from finevents.settings import Settings
from finevents_training.export import write_repository


@pytest.fixture(scope="module")
def server(start_triton):
    with start_triton(DEFAULT_BUNDLE) as server:
        yield server


@pytest.fixture
def remote(server):
    with Extractor.from_settings(Settings(triton_url=server.url, triton_timeout=120)) as extractor:
        yield extractor


@pytest.fixture(scope="module")
def news():
    return [*read_news([SAMPLE_NEWS], Settings()), *flashes(200)]


def test_the_committed_configuration_is_what_export_writes(tmp_path):
    bundle = Bundle.load()
    write_repository(bundle, "cpu", tmp_path)
    for model in bundle.manifest.models:
        written, committed = (top / model.name for top in (tmp_path, DEFAULT_BUNDLE))
        assert (written / "config.pbtxt").read_text() == (committed / "config.pbtxt").read_text()
        assert list(committed.glob("*/model.onnx")) == [bundle.graph(model)]


def test_triton_gives_the_same_events(extractor, remote, news):
    assert agreement(extractor.extract_many(news), remote.extract_many(news)) == 1


def test_on_triton_events_do_not_depend_on_the_batch(remote, news):
    assert remote.extract_batch(news[:60]) == [remote.extract(item) for item in news[:60]]


def test_the_gpu_graphs_give_the_same_events(extractor, news, tmp_path):
    write_repository(extractor.bundle, "gpu", tmp_path)
    with Extractor(tmp_path) as half:
        assert agreement(extractor.extract_many(news), half.extract_many(news)) >= 0.99


def test_a_long_item_gives_the_same_events(extractor, remote):
    item = News(id="long", text="\n".join(flash.text for flash in flashes(300)))
    assert agreement(extractor.extract(item), remote.extract(item)) == 1


def test_processes_share_a_server_under_the_c_locale(server, extractor):
    item = {"id": "1", "text": "😀\0" + flashes(1)[0].text}
    command = [*COMMAND, "extract", "--triton-url", server.url]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    runs = [subprocess.Popen(command, env={**os.environ, "LC_ALL": "C"}, **pipes) for _ in "ab"]
    expected = [event.id for event in extractor.extract(item)]
    assert expected
    for run in runs:
        lines = run.communicate(json.dumps(item).encode(), 120)[0].splitlines()
        assert [json.loads(line)["id"] for line in lines] == expected


def test_a_worker_waits_out_a_crash_of_triton(server, remote, kafka, database_url, tmp_path):
    items = flashes(40)
    with Fleet(kafka, database_url, tmp_path) as fleet:
        worker = fleet.start(triton_url=server.url)
        fleet.send(items[:20])
        fleet.settle()
        server.kill()
        fleet.send(items[20:])
        fleet.flush()
        fleet.wait_for(lambda: "Triton" in worker.log.read_text() and not worker.is_ready())
        assert fleet.count("news") == 20
        server.start()
        fleet.settle()
        assert audit(fleet, remote).faults == {}
        assert fleet.count("dead_letters") == 0
