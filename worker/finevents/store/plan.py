"""Works out what a batch changes, from what the database knows. Does no I/O."""

import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_json

from finevents.catalogue import Catalogue
from finevents.messages import Cause, Event
from finevents.store import encoding
from finevents.store.encoding import storable
from finevents.store.facts import Fact, name_of, told
from finevents.store.matching import content, match
from finevents.store.records import DeadLetter, Item
from finevents.store.stories import Stories
from finevents.store.versions import Version, supersedes

LATE_AFTER = timedelta(hours=1)
NOTHING_KNOWN = "[null, null, null, null]"  # what look_up answers about fresh news

_PARTY_LENGTH = 200  # an index entry must stay small
_STAMP_BYTES = 100  # position and stored_at, the key, and a later withdrawal's longer words


@dataclass(slots=True)
class _Stored:
    item: str
    message: str


_ANSWER = TypeAdapter(
    tuple[
        list[Version] | None, list[_Stored] | None, list[_Stored] | None, dict[str, datetime] | None
    ]
)


class Entry:
    """An item with its digests and facts, which are the same at every attempt to store it."""

    def __init__(self, item: Item, catalogue: Catalogue) -> None:
        self.item = item
        self.key = encoding.item_key(item.news)
        self.version = encoding.version_key(item.news)
        self.fingerprint = item.origin and encoding.fingerprint(item.origin)
        events = () if item.news.withdrawn else item.events
        self.facts = [Fact(e, catalogue.types.get(e.type), item.received_at) for e in events]


def question(entries: Sequence[Entry]) -> str:
    """What look_up must be asked before these can be planned."""
    items = {entry.key: storable(entry.item.news.id) for entry in entries}
    return to_json(
        {
            "items": [{"item": key, "id": news_id} for key, news_id in items.items()],
            "facts": [fact.search_terms() for entry in entries for fact in entry.facts],
            "origins": [entry.fingerprint for entry in entries if entry.fingerprint],
        }
    ).decode()


class Plan:
    """Takes a batch's items in order; each sees what those before it did."""

    def __init__(self, answer: str, catalogue: Catalogue, max_event_bytes: int) -> None:
        self.revisions: list[tuple[Event, str]] = []  # with their messages
        self.rejected: list[tuple[Item, str]] = []
        self._catalogue = catalogue
        self._max_event_bytes = max_event_bytes
        self._now = datetime.now(UTC)
        self._news: list[tuple[Version, Item]] = []
        self._rows: defaultdict[str, list[Any]] = defaultdict(list)
        self._letters: dict[str, DeadLetter] = {}

        versions, events, first_reports, letters = _ANSWER.validate_json(answer)
        self._failed_at = letters or {}
        self._versions: defaultdict[str, list[Version]] = defaultdict(list)
        for version in versions or ():
            self._versions[version.item].append(version)
        self._messages: defaultdict[str, list[str]] = defaultdict(list)
        for stored in events or ():
            self._messages[stored.item].append(stored.message)
        self._stories = Stories()
        for stored in first_reports or ():
            event = Event.model_validate_json(stored.message)
            event_type = catalogue.types.get(event.type)
            fact = Fact(event, event_type, event.received_at or self._now)
            self._stories.add(stored.item, event.id, fact)

    @property
    def is_empty(self) -> bool:
        return not (self._news or self._letters or any(self._rows.values()))

    def add(self, entry: Entry) -> None:
        news, seen = entry.item.news, self._versions[entry.key]
        failed_at = self._failed_at.get(entry.fingerprint or "")
        if all(version.version != entry.version for version in seen):
            received_at = failed_at or entry.item.received_at
            new = Version(
                entry.key, entry.version, False, news.withdrawn, news.updated_at, received_at
            )
            if supersedes(new, seen, retried=failed_at is not None):
                age = self._now - (news.updated_at or news.published_at or received_at)
                if not self._revise(entry, "late" if age > LATE_AFTER else "live", received_at):
                    return
                for version in seen:
                    version.is_current = False
                    self._rows["replaced"].append(entry.key)
                new.is_current = True
            seen.append(new)
            self._news.append((new, entry.item))
        if failed_at:
            self._rows["resolved"].append(entry.fingerprint)

    def redo(self, entry: Entry) -> None:
        """Takes new events for a stored version, unless a correction has replaced it since."""
        if any(v.is_current and v.version == entry.version for v in self._versions[entry.key]):
            self._revise(entry, "reprocess", entry.item.received_at)

    def add_dead_letter(self, letter: DeadLetter) -> None:
        self._letters[encoding.fingerprint(letter.origin)] = letter

    def to_json(self, lease: float) -> str:
        """The `plan` of write_batch."""
        news = [encoding.news_row(version, item.news) for version, item in self._news]
        letters = [encoding.dead_letter_row(*each) for each in self._letters.items()]
        return to_json(
            {**self._rows, "news": news, "dead_letters": letters, "lease": lease}
        ).decode()

    def _revise(self, entry: Entry, cause: Cause, received_at: datetime) -> bool:
        """Makes the entry's events the item's current ones. False if it had to be rejected."""
        stored = [Event.model_validate_json(message) for message in self._messages[entry.key]]
        changes = list(self._changes(entry, stored, {"cause": cause, "received_at": received_at}))
        messages = [encoding.unstamped(event) for event, _ in changes]
        for (event, fact), message in zip(changes, messages, strict=True):
            if fact and (size := len(message.encode()) + _STAMP_BYTES) > self._max_event_bytes:
                self.rejected.append(
                    (
                        entry.item,
                        f"its {event.type} event is too large to publish:"
                        f" {size:,} bytes; the limit is {self._max_event_bytes:,}",
                    )
                )
                return False
        revised = {event.id for event, _ in changes if event.revision > 1}
        self._rows["revised"] += revised
        self._stories.supersede(revised)
        self._messages[entry.key] = messages + [
            message
            for event, message in zip(stored, self._messages[entry.key], strict=True)
            if event.id not in revised
        ]
        for (event, fact), message in zip(changes, messages, strict=True):
            self._append(entry, event, message)
            if fact and event.novel:
                self._stories.add(entry.key, event.id, fact)
                terms = fact.search_terms()
                self._rows["stories"].append({**terms, "position": len(self.revisions)})
        return True

    def _changes(
        self, entry: Entry, stored: list[Event], common: dict[str, Any]
    ) -> Iterator[tuple[Event, Fact | None]]:
        """The new revisions, each with its fact unless it is a withdrawal."""
        pairs = match([f.event for f in entry.facts], stored, self._catalogue) if stored else {}
        continued = {event.id for event in pairs.values()}
        for old in stored:
            if old.id not in continued and old.action != "withdrawn":
                update = {"action": "withdrawn", "revision": old.revision + 1}
                yield old.model_copy(update=common | update), None
        used = {event.id for event in stored}
        for index, fact in enumerate(entry.facts):
            event, before = fact.event, pairs.get(index)
            standing = before if before and before.action != "withdrawn" else None
            if standing and content(standing) == content(event):
                continue
            if before:
                update = {"id": before.id, "action": "updated", "revision": before.revision + 1}
            else:
                update = {"id": _unused_id(event.id, used), "action": "created", "revision": 1}
            if standing and told(standing) == told(event):
                story_id: object = standing.story_id
            else:
                story_id = self._stories.first_report(entry.key, fact) or update["id"]
            update |= {"story_id": story_id, "novel": story_id == update["id"]}
            yield event.model_copy(update=common | update), fact

    def _append(self, entry: Entry, event: Event, message: str) -> None:
        event_type = self._catalogue.types.get(event.type)
        names = [
            name_of(argument)
            for name, role in (event_type.roles.items() if event_type else ())
            if role.kind == "name"
            for argument in event.arguments.get(name, ())
        ]
        names += [security.name for security in event.securities if security.name]
        parties = [storable(name[:_PARTY_LENGTH]) for name in dict.fromkeys(names)]
        self.revisions.append((event, message))
        self._rows["parties"] += parties
        self._rows["revisions"].append(
            {
                "position": len(self.revisions),
                "item": entry.key,
                "news_version": entry.version,
                "symbols": list(dict.fromkeys(storable(s.symbol) for s in event.securities)),
                "parties": parties,
                "message": message,
            }
        )


def _unused_id(event_id: str, used: set[str]) -> str:
    """A correction's new event may be numbered like an earlier, different one."""
    while event_id in used:
        event_id = str(uuid.uuid5(uuid.NAMESPACE_OID, event_id))
    used.add(event_id)
    return event_id
