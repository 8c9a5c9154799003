"""When two events are about the same parties, and when they tell the same fact."""

import hashlib
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import partial

from finevents.catalogue import EventType, Kind
from finevents.messages import Argument, Event
from finevents.values.compare import conflict, index_key, interval, same_name

STORY_WINDOW = timedelta(days=7)  # look_up in the migrations searches as far

Interval = tuple[float, float]
_ANY: Interval = (-1e300, 1e300)  # JSON has no infinity


class Fact:
    """What an event tells, with the keys under which other reports of it are found.

    Two reports of one fact share a key, and their `shares` and `money` overlap.
    """

    __slots__ = ("event", "event_type", "keys", "money", "shares", "told_at")

    def __init__(self, event: Event, event_type: EventType | None, received_at: datetime) -> None:
        self.event = event
        self.event_type = event_type
        self.told_at = event.published_at or received_at
        self.keys = _keys(event, event_type) if event_type else []
        self.shares = _extent(event, event_type, "shares")
        self.money = _extent(event, event_type, "money")

    def is_near(self, other: "Fact") -> bool:
        """The quick part of `repeats`, which the database can do too."""
        return (
            _overlap(self.shares, other.shares)
            and _overlap(self.money, other.money)
            and abs(self.told_at - other.told_at) <= STORY_WINDOW
        )

    def repeats(self, other: "Fact") -> bool:
        mine, theirs = self.event, other.event
        if not (
            self.event_type
            and self.is_near(other)
            and (mine.type, mine.status) == (theirs.type, theirs.status)
            and same_parties(mine, theirs, self.event_type)
        ):
            return False
        return all(
            _agree(arguments, others, partial(_compatible, role.kind))
            for name, role in self.event_type.roles.items()
            if name not in self.event_type.parties
            and (arguments := mine.arguments.get(name))
            and (others := theirs.arguments.get(name))
        )

    def search_terms(self) -> dict[str, object]:
        return {
            "keys": self.keys,
            "told_at": self.told_at,
            "shares": self.shares,
            "money": self.money,
        }


def same_parties(first: Event, second: Event, event_type: EventType) -> bool:
    """The two have a main role in common, and agree on all that they have in common.

    A short report may leave out a role, or some of those who share one.
    """
    shared = [r for r in event_type.parties if first.arguments.get(r) and second.arguments.get(r)]
    return bool(shared) and all(_same_in_role(first, second, role) for role in shared)


def name_of(argument: Argument) -> str:
    return argument.value or argument.text


def told(event: Event) -> tuple[object, ...]:
    """The status and values of an event, whatever their wording and place."""
    values = frozenset(
        (role, name_of(a), a.value_max, a.unit, a.bound)
        for role, arguments in event.arguments.items()
        for a in arguments
    )
    return event.type, event.status, values


def _compatible(kind: Kind, first: Argument, second: Argument) -> bool:
    return not conflict(first, second, kind)


def _same_in_role(first: Event, second: Event, role: str) -> bool:
    def same(a: Argument, b: Argument) -> bool:
        return same_name(name_of(a), name_of(b)) or bool(
            _symbols(first, role, a) & _symbols(second, role, b)
        )

    return _agree(first.arguments[role], second.arguments[role], same)


def _agree(
    some: Sequence[Argument], others: Sequence[Argument], same: Callable[[Argument, Argument], bool]
) -> bool:
    """Each of the shorter list has its like in the longer."""
    if len(some) <= len(others):
        return all(any(same(a, b) for b in others) for a in some)
    return all(any(same(a, b) for a in some) for b in others)


def _symbols(event: Event, role: str, party: Argument) -> set[str]:
    alone = len(event.arguments[role]) == 1
    return {
        security.symbol
        for security in event.securities
        if security.role == role and (alone or same_name(security.name or "", name_of(party)))
    }


def _keys(event: Event, event_type: EventType) -> list[str]:
    names = [name_of(a) for role in event_type.parties for a in event.arguments.get(role, ())]
    if not names:
        return []
    keys = set(map(index_key, names))
    keys.update(s.symbol for s in event.securities if s.role in event_type.parties)
    # However crowded the keys above are, this one finds a report with the very same values.
    values = sorted(f"{role}={a.value}" for role, each in event.arguments.items() for a in each)
    keys.add(hashlib.sha256(" ".join(values).encode()).hexdigest()[:16])
    return [f"{event.type} {event.status} {key}".replace("\0", "") for key in keys]


def _extent(event: Event, event_type: EventType | None, kind: str) -> Interval:
    """What the type's first role of this kind could be before rounding."""
    for name, role in event_type.roles.items() if event_type else ():
        if role.kind == kind:
            arguments = event.arguments.get(name, ())
            found = interval(arguments[0]) if len(arguments) == 1 else None
            return found if found and _ANY[0] < found[0] <= found[1] < _ANY[1] else _ANY
    return _ANY


def _overlap(first: Interval, second: Interval) -> bool:
    return first[0] <= second[1] and second[0] <= first[1]
