"""Checks the database and the output topic against what `Extractor` finds in the same news."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from benchmarks.fleet import Fleet
from finevents import Extractor, News

NEEDS_A_DATABASE = {"cause", "position", "received_at", "stored_at", "story_id", "novel"}
_COLUMNS = ("id", "revision", "source", "news_id", "type", "status", "confidence", "arguments")

Message = dict[str, Any]


@dataclass
class Audit:
    events: int = 0  # that there should be
    repeats: int = 0  # on the topic, where they are allowed
    faults: Counter[str] = field(default_factory=Counter)  # empty when all is well


def audit(fleet: Fleet, extractor: Extractor) -> Audit:
    """Call it after `fleet.settle()`."""
    versions: dict[tuple[str, str], list[News]] = {}
    for news in dict.fromkeys(fleet.sent):  # a version seen before changes nothing
        versions.setdefault((news.source, news.id), []).append(news)
    found = extractor.extract_many(history[-1] for history in versions.values())
    expected = [event.model_dump(mode="json") for event in found]
    result = Audit(events=len(expected))
    faults = result.faults

    def compare(place: str, events: Iterable[Message], fields: Iterable[str]) -> None:
        def tally(events: Iterable[Message]) -> Counter[str]:
            return Counter(
                _gist(event)
                if len(versions.get((event["source"], event["news_id"]), ())) > 1
                else json.dumps([event[name] for name in fields], sort_keys=True)
                for event in events
            )

        want, have = tally(expected), tally(events)
        faults[f"lost from {place}"] = (want - have).total()
        faults[f"doubled or wrong in {place}"] = (have - want).total()

    rows = fleet.sql(f"SELECT {', '.join(_COLUMNS)} FROM finevents.events")
    compare("the database", (dict(zip(_COLUMNS, row, strict=True)) for row in rows), _COLUMNS)
    faults["items lost or doubled"] = abs(fleet.count("news") - len(versions))

    revisions = _first_publications(fleet.published, result)
    latest = {event["id"]: event for event in revisions}
    current = (event for event in latest.values() if event["action"] != "withdrawn")
    compare("the topic", current, sorted(set(expected[0]) - NEEDS_A_DATABASE))
    faults["more revisions than versions"] = sum(
        event["revision"] > len(versions.get((event["source"], event["news_id"]), ()))
        for event in latest.values()
    )

    feed = fleet.sql("SELECT id, revision, position FROM finevents.event_feed")
    on_topic = {(event["id"], event["revision"], event["position"]) for event in revisions}
    faults["in only one of feed and topic"] = len(on_topic.symmetric_difference(feed))
    result.faults = +faults
    return result


def _first_publications(published: Iterable[tuple[bytes, bytes]], result: Audit) -> list[Message]:
    seen: dict[tuple[str, int], bytes] = {}
    events = []
    for key, value in published:
        event = json.loads(value)
        name, revision = event["id"], event["revision"]
        result.faults["keyed wrongly"] += key.decode() != name
        if (name, revision) in seen:
            result.repeats += 1
            result.faults["repeats that differ"] += seen[name, revision] != value
        else:
            result.faults["out of order"] += revision > 1 and (name, revision - 1) not in seen
            seen[name, revision] = value
            events.append(event)
    return events


def _gist(event: Message) -> str:
    """A corrected event keeps an earlier id and counts its revisions, which `extract` cannot."""
    texts = {role: [a["text"] for a in values] for role, values in event["arguments"].items()}
    return json.dumps([event["news_id"], event["type"], event["status"], texts], sort_keys=True)
