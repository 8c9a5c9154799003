"""A healthy worker: how it starts, what it reports, and what it does with long documents."""

import json
import subprocess
import threading
from urllib.parse import urlsplit

import pytest

from benchmarks.flashes import flashes
from benchmarks.fleet import COMMAND
from finevents.cli.main import run
from finevents.messages import MAX_CHARACTERS, News
from finevents.settings import Settings
from finevents.stream.backlog import LONG_CHARACTERS
from finevents.stream.worker import Worker
from tests.stream.launcher import MARK

SECRET = "hunter2-secret"
SASL = {
    "security.protocol": "SASL_PLAINTEXT",
    "sasl.mechanism": "PLAIN",
    "sasl.username": "desk",
    "sasl.password": SECRET,
}


def test_metrics_heartbeats_and_logs(fleet):
    worker = fleet.start_ready(log_level="debug", kafka_config={"sasl.password": SECRET})
    fleet.send(flashes(40))
    result = fleet.verify()

    assert worker.get("/healthz") == (200, "ok\n")
    assert worker.get("/nothing")[0] == 404
    assert worker.metric("finevents_messages_total") == 40
    for name, events in fleet.sql("SELECT type, count(*) FROM finevents.events GROUP BY type"):
        assert worker.metric("finevents_events_total", type=name) == events
    assert worker.metric("finevents_published_total") >= result.events
    for stage in ("extract", "store", "publish", "total"):
        assert worker.metric("finevents_stage_seconds_count", stage=stage) > 0
    status = "SELECT state, lag, partitions FROM finevents.feed_status"
    fleet.wait_for(lambda: fleet.sql(status) == [("running", 0, fleet.partitions)])

    logged = json.dumps(worker.logged(), ensure_ascii=False)
    assert worker.logged("stored")
    assert logged.isascii()  # so there is no article text in it
    assert SECRET not in logged
    assert f":{urlsplit(fleet.database_url).password}@" not in logged


def test_a_new_securities_list_is_used_without_a_restart(fleet, tmp_path):
    worker = fleet.start_ready()
    listing = tmp_path / "securities.csv"
    listing.write_text(
        "code,exchange,short_name,full_name\n609901,SH,澄川科技,澄川科技股份有限公司\n", "utf-8"
    )
    assert run(["securities", "load", str(listing), "--database-url", fleet.database_url]) == 0
    fleet.wait_for(lambda: worker.logged("securities loaded"))
    fleet.send([News(id="1", text="澄川科技：股东远岫投资拟减持不超过300万股。")])
    fleet.settle()
    assert fleet.sql("SELECT symbols FROM finevents.events") == [(["609901.SH"],)]


def test_flashes_pass_a_long_document_but_its_correction_and_its_offset_wait(fleet):
    first, *others = flashes(21)
    long = first.model_copy(update={"text": first.text + MARK + "\n" * LONG_CHARACTERS})
    fleet.switch.touch()
    fleet.start_with("hold marked items")
    fleet.send([long, first, *others], partition=0)
    fleet.wait_for(lambda: fleet.count("news") == len(others) and fleet.published)
    assert fleet.committed() == 0
    assert (first.id,) not in fleet.sql("SELECT id FROM finevents.news")
    fleet.switch.unlink()
    fleet.verify()


def test_publish_carries_files_and_a_full_size_item_to_a_worker_in_a_thread(
    fleet, tmp_path, capsys, extractor
):
    first, *others = flashes(10)
    # Three bytes a character, and nothing for the models to read until the very end.
    padding = "\u3000" * (MAX_CHARACTERS - len(first.text))
    fleet.sent = [first.model_copy(update={"text": padding + first.text}), *others]
    file = tmp_path / "news.jsonl"
    lines = [*(news.model_dump_json() for news in fleet.sent), '{"id": "empty"}']
    file.write_text("\n".join(lines), "utf-8")
    assert run(["publish", str(file), "--kafka-bootstrap-servers", fleet.kafka.bootstrap]) == 1
    named, summary = capsys.readouterr().err.splitlines()
    assert "news.jsonl:11" in named
    assert summary == "finevents: sent 10 to the topic news; left out 1"

    settings = Settings(
        kafka_bootstrap_servers=fleet.kafka.bootstrap, database_url=fleet.database_url
    )
    worker = Worker(settings, extractor)
    thread = threading.Thread(target=worker.run)
    thread.start()
    try:
        fleet.verify()
    finally:
        worker.stop()
        thread.join()
    assert fleet.sql("SELECT max(length(text)) FROM finevents.news") == [(MAX_CHARACTERS,)]


def wrong_password(url):
    return url.replace(f":{urlsplit(url).password}@", f":{SECRET}@")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (lambda url: {"output_topic": "nowhere"}, "topic 'nowhere' does not exist"),
        (lambda url: {"database_url": wrong_password(url)}, "authentication failed"),
        (lambda url: {"database_url": url.rpartition("/")[0] + "/postgres"}, "finevents migrate"),
        (lambda url: {"kafka_config": SASL}, "cannot log in to Kafka"),
    ],
    ids=["missing topic", "database password", "not migrated", "Kafka login"],
)
def test_what_an_operator_must_fix_stops_the_start_with_one_line(fleet, tmp_path, settings, cause):
    done = subprocess.run(
        [*COMMAND, "worker"],
        env=fleet.environment(**settings(fleet.database_url)),
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=90,
    )
    assert done.returncode == 2
    [line] = done.stderr.splitlines()
    assert cause in line
    assert SECRET not in line
