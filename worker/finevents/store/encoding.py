"""How messages and text are kept in PostgreSQL."""

import hashlib
from datetime import UTC, datetime

from pydantic_core import to_json

from finevents.messages import Event, News

# Only the database knows these, and only at the last moment.
_STAMPS = {"position", "stored_at"}


def unstamped(event: Event) -> str:
    return event.model_dump_json(exclude=_STAMPS)


def stamp(message: str, position: int, stored_at: datetime) -> str:
    """The published message. It is put together from stored parts, so repeats are identical."""
    time = stored_at.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
    return f'{message[:-1]},"position":{position},"stored_at":"{time}"}}'


def storable(text: str) -> str:
    """PostgreSQL's text cannot hold NUL. One character stands in for it, so offsets hold."""
    return text.replace("\0", "\ufffd")


def item_key(news: News) -> str:
    return _digest(news.source, news.id)


def version_key(news: News) -> str:
    # The same instant is the same version, in whichever zone it is spelled.
    times = [time and time.timestamp() for time in (news.published_at, news.updated_at)]
    return _digest(news.title or "", news.text or "", news.withdrawn, times)


def _digest(*parts: object) -> str:
    return hashlib.sha256(to_json(parts)).hexdigest()[:32]
