"""How messages and text are kept in PostgreSQL."""

import hashlib
import json
import re
from datetime import UTC, datetime

from pydantic_core import to_json

from finevents.messages import Event, News
from finevents.store.records import DeadLetter, Origin
from finevents.store.versions import Version

# Only the database knows these, and only at the last moment.
_STAMPS = {"position", "stored_at"}
_CONTENT = {"title", "text"}
_CAUSE_LENGTH = 2000
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


def unstamped(event: Event) -> str:
    return event.model_dump_json(exclude=_STAMPS)


def stamp(message: str, position: int, stored_at: datetime) -> str:
    """The published message. It is put together from stored parts, so repeats are identical."""
    time = stored_at.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
    return f'{message[:-1]},"position":{position},"stored_at":"{time}"}}'


def storable(text: str) -> str:
    """One character stands in for each that PostgreSQL's text cannot hold, so offsets hold."""
    return _UNSTORABLE.sub("\ufffd", text)


def news_row(version: Version, news: News) -> dict[str, object]:
    has_nul = "\0" in (news.title or "") or "\0" in (news.text or "")
    return {
        "item": version.item,
        "version": version.version,
        "is_current": version.is_current,
        "withdrawn": news.withdrawn,
        "published_at": news.published_at and news.published_at.astimezone(UTC),
        "updated_at": news.updated_at and news.updated_at.astimezone(UTC),
        "received_at": version.received_at,
        "source": storable(news.source),
        "id": storable(news.id),
        "url": news.url and storable(news.url),
        "title": news.title and storable(news.title),
        "text": news.text and storable(news.text),
        "original": news.model_dump_json(exclude=None if has_nul else _CONTENT),
    }


def read_news(title: str | None, text: str | None, original: str) -> News:
    """The item exactly as it arrived, from these three columns of `news_versions`."""
    return News.model_validate({"title": title, "text": text, **json.loads(original)})


def read_event(message: str, position: int, stored_at: datetime) -> Event:
    return Event.model_validate_json(stamp(message, position, stored_at))


def dead_letter_row(fingerprint: str, letter: DeadLetter) -> dict[str, object]:
    origin = letter.origin
    return {
        "fingerprint": fingerprint,
        "topic": origin.topic,
        "partition": origin.partition,
        "offset": origin.offset,
        "key": None if origin.key is None else "\\x" + origin.key.hex(),
        "value": None if origin.value is None else "\\x" + origin.value.hex(),
        "cause": storable(letter.cause[:_CAUSE_LENGTH]),
        "received_at": letter.received_at,
    }


def item_key(news: News) -> str:
    return _digest(to_json([news.source, news.id]))


def version_key(news: News) -> str:
    # The same instant is the same version, in whichever zone it is spelled.
    times = [time and time.timestamp() for time in (news.published_at, news.updated_at)]
    return _digest(to_json([news.title or "", news.text or "", news.withdrawn, times]))


def fingerprint(origin: Origin) -> str:
    """Includes the bytes, because a topic that is created anew uses its offsets again."""
    return _digest(to_json([origin.topic, origin.partition, origin.offset]) + (origin.value or b""))


def _digest(content: bytes) -> str:
    """128 bits, spelled as PostgreSQL spells a uuid."""
    digits = hashlib.sha256(content).hexdigest()
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:32]}"
