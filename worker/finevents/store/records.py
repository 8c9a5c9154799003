"""What goes into the store and what comes back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from finevents.messages import Event, News

# The partition in the origin of a revision that the broker refused. Its offset is its position.
UNPUBLISHED = -1


@dataclass(frozen=True, slots=True)
class Origin:
    """A message as the broker delivered it."""

    topic: str
    partition: int
    offset: int
    key: bytes | None
    value: bytes | None


@dataclass(frozen=True, slots=True)
class Item:
    """A version of a news item with the events extracted from it."""

    news: News
    events: Sequence[Event]
    received_at: datetime
    origin: Origin | None = None  # becomes a dead letter if the item cannot be stored


@dataclass(frozen=True, slots=True)
class DeadLetter:
    origin: Origin
    cause: str
    received_at: datetime
    id: int | None = None  # set once stored


@dataclass(frozen=True, slots=True)
class Outgoing:
    """A revision for the output topic. A repeat has the same key and value."""

    position: int
    key: bytes
    value: bytes


@dataclass(slots=True)
class Written:
    """What a call to `Store.write` committed."""

    # The type of each new revision.
    types: list[str] = field(default_factory=list)
    # Leased to the caller, to publish at once.
    outgoing: list[Outgoing] = field(default_factory=list)
    # Items that could not be stored, with the cause.
    rejected: list[tuple[Item, str]] = field(default_factory=list)
    # Dead letters that were not there before, rejected items included.
    dead_letters: int = 0

    def __add__(self, other: "Written") -> "Written":
        return Written(
            self.types + other.types,
            self.outgoing + other.outgoing,
            self.rejected + other.rejected,
            self.dead_letters + other.dead_letters,
        )
