"""Only a message that is itself bad becomes a dead letter, and its batch mates are stored."""

import base64
import json
import random

import pytest
from confluent_kafka import KafkaError

from benchmarks.flashes import corrected, flashes, withdrawn
from finevents.cli.main import run
from finevents.intake import write_message
from finevents.messages import MAX_CHARACTERS, News
from tests.stream.broker_faults import PRODUCE, fail_requests
from tests.stream.launcher import MARK

UNREADABLE = {
    None: "tombstone",
    b"": "empty",
    '{"id": "1", "text": "减持"}'.encode("gbk"): "not UTF-8",
    b'{"id": "1", "text": "\x00': "not JSON",
    b"[" * 100_000: "nested",
    b"[1, 2]": "not a JSON object",
    b'{"id": "1"}': "title or a text",
    b'{"id": "1", "text": "%s"}' % (b"x" * (MAX_CHARACTERS + 1)): "1,000,000",
}


def marked(news):
    return news.model_copy(update={"text": news.text + MARK})


@pytest.fixture
def dead_letters(fleet, capsys):
    def command(*arguments):
        status = run(["dead-letters", "--database-url", fleet.database_url, *map(str, arguments)])
        out, err = capsys.readouterr()
        return status, [json.loads(line) for line in out.splitlines()], err

    return command


def test_unreadable_messages_are_kept_with_their_bytes_and_cause(fleet, dead_letters):
    for value, news in zip(UNREADABLE, flashes(len(UNREADABLE)), strict=True):
        fleet.send_bytes(value, key=b"\xff\x00", partition=0)
        fleet.send([news], partition=0)
    worker = fleet.start()
    fleet.verify(dead_letters=len(UNREADABLE))
    assert worker.metric("finevents_dead_letters_total") == len(UNREADABLE)

    status, letters, _ = dead_letters()
    assert status == 0
    for letter, (value, cause) in zip(letters, UNREADABLE.items(), strict=True):
        assert letter["value_base64"] == (
            None if value is None else base64.b64encode(value).decode()
        )
        assert cause in letter["cause"]

    ids = [letter["id"] for letter in letters]
    assert dead_letters("discard", ids[0], 999) == (
        1,
        [],
        "finevents: no dead letter has the id 999\n",
    )
    assert dead_letters("discard", *ids[1:])[0] == 0
    assert [letter["id"] for letter in dead_letters("list")[1]] == ids[:1]


def test_nul_and_lone_surrogates_are_stored(fleet):
    [news] = flashes(1)
    fleet.send([news.model_copy(update={"id": "a\0", "title": "\0", "text": f"\0{news.text}\0"})])
    fleet.send_bytes(b'{"id": "b", "text": "\\ud800%s"}' % news.text.encode())
    fleet.sent.append(News(id="b", text="\ufffd" + news.text))
    fleet.start()
    fleet.settle()
    assert fleet.count("dead_letters") == 0
    originals = {news.id: news for news in fleet.sent}
    events = [json.loads(value) for _, value in fleet.published]
    assert {event["news_id"] for event in events} == set(originals)
    for event in events:
        for span in (span for spans in event["arguments"].values() for span in spans):
            assert originals[event["news_id"]].text[span["start"] : span["end"]] == span["text"]


@pytest.mark.parametrize("fault", ["raise in extraction", "raise in the store"])
def test_an_item_that_sets_off_a_bug_is_retried_after_the_fix(fleet, dead_letters, fault):
    *good, outdated, plain = flashes(22)
    fleet.send(good[:10], partition=0)
    for news in (marked(outdated), marked(plain)):
        fleet.send_bytes(write_message(news), partition=0)
    fleet.send([*good[10:], corrected(outdated)], partition=0)
    worker = fleet.start_with(fault)
    fleet.verify(dead_letters=2)
    assert all("KeyError in choke" in letter["cause"] for letter in dead_letters()[1])
    assert not any(MARK in json.dumps(line, ensure_ascii=False) for line in worker.logged())

    assert dead_letters("retry")[0] == 0  # this process has no such fault
    fleet.sent.append(marked(plain))  # the other one must not undo its correction
    fleet.verify()


def test_a_retry_with_the_right_field_names(fleet, dead_letters):
    [news], fields = flashes(1), {"text": "content"}
    fleet.send_bytes(write_message(news, fields=fields))
    fleet.send_bytes(b"hopeless")
    fleet.start()
    fleet.settle()
    status, _, err = dead_letters("retry", "--input-fields", json.dumps(fields))
    assert status == 1
    assert "not JSON" in err
    assert "stored 1;" in err
    fleet.sent.append(news)
    fleet.verify(dead_letters=1)


def test_an_item_whose_event_is_too_large_to_publish(fleet, dead_letters):
    first, large, last = flashes(3)
    # Markup inside a span is part of its text, so the event grows with it.
    comment = f"<!--{random.Random(0).randbytes(3000).hex()}-->"
    large = large.model_copy(update={"text": large.text.replace("万股", f"万{comment}股")})
    fleet.send([first], partition=0)
    fleet.send_bytes(write_message(large), partition=0)
    fleet.send([last], partition=0)
    strict = fleet.start(kafka_config={"message.max.bytes": 5000})
    fleet.verify(dead_letters=1)
    assert "bytes" in dead_letters()[1][0]["cause"]

    strict.kill()
    assert dead_letters("retry")[0] == 0  # with the usual limit
    fleet.start()
    fleet.sent.append(large)
    fleet.verify()


def test_an_event_that_the_broker_refuses_holds_up_no_later_revision(fleet, dead_letters):
    def published():
        fleet.settle()
        return [json.loads(value)["revision"] for _, value in fleet.published]

    [news] = flashes(1)
    fleet.send([news, withdrawn(news)])
    fleet.flush()
    fail_requests(fleet.kafka, PRODUCE, KafkaError.MSG_SIZE_TOO_LARGE)
    worker = fleet.start()
    assert published() == [2]
    [letter] = dead_letters()[1]
    assert (letter["topic"], letter["offset"]) == ("events", 1)
    assert "max.message.bytes" in letter["cause"]
    assert worker.metric("finevents_publish_refusals_total") == 1
    assert worker.logged("dead letter")

    assert dead_letters("retry")[0] == 0  # the topic's limit has been raised
    assert published() == [2, 1] and fleet.count("dead_letters") == 0
    assert fleet.published[-1][1] == base64.b64decode(letter["value_base64"])
