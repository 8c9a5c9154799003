"""Pairs the events of a correction, or of a reprocessing, with the item's stored ones."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from finevents.catalogue import Catalogue
from finevents.messages import Event
from finevents.store.facts import name_of, same_parties, told

# In a long table, a changed row is compared with this many stored rows on either side.
_REACH = 16


def content(event: Event) -> Hashable:
    """All that makes a new revision when it changes. Confidence and model alone do not."""
    spans = frozenset(
        (role, a.text, a.field, a.start, a.end)
        for role, arguments in event.arguments.items()
        for a in arguments
    )
    return told(event), spans, event.trigger, frozenset(event.securities), event.published_at


def match(new: Sequence[Event], stored: Sequence[Event], catalogue: Catalogue) -> dict[int, Event]:
    """For each index into `new` that continues a stored event, that event."""

    def party_names(event: Event) -> Hashable:
        event_type = catalogue.types.get(event.type)
        roles = event_type.parties if event_type else ()
        return event.type, tuple(frozenset(map(name_of, event.arguments.get(r, ()))) for r in roles)

    def like_parties(first: Event, second: Event) -> bool:
        event_type = catalogue.types.get(first.type)
        return event_type is not None and same_parties(first, second, event_type)

    pairs: dict[int, Event] = {}
    # Surest first, so that a changed row never takes the id of an unchanged one beside it.
    for withdrawn in (False, True):
        pool = [event for event in stored if (event.action == "withdrawn") == withdrawn]
        for key in (content, told, party_names):
            _pair_up(new, pool, pairs, key, lambda first, second: True)
        _pair_up(new, pool, pairs, lambda event: event.type, like_parties)
    return pairs


def _pair_up(
    new: Sequence[Event],
    stored: Sequence[Event],
    pairs: dict[int, Event],
    key: Callable[[Event], Hashable],
    allowed: Callable[[Event, Event], bool],
) -> None:
    """Adds pairs of unpaired events with equal keys, those with most values in common first."""
    taken = {event.id for event in pairs.values()}
    groups: defaultdict[Hashable, list[Event]] = defaultdict(list)
    for event in sorted(stored, key=_place):
        if event.id not in taken:
            groups[key(event)].append(event)
    if not groups:
        return
    ranks: defaultdict[Hashable, int] = defaultdict(int)
    options = []
    for index, event in enumerate(new):
        if index in pairs or (group := key(event)) not in groups:
            continue
        rank = ranks[group]
        ranks[group] += 1
        start = max(rank - _REACH, 0)
        for other_rank, other in enumerate(groups[group][start : rank + _REACH + 1], start):
            if allowed(event, other):
                options.append(((-_likeness(event, other), abs(rank - other_rank)), index, other))
    for _, index, other in sorted(options, key=lambda option: option[0]):
        if index not in pairs and other.id not in taken:
            pairs[index] = other
            taken.add(other.id)


def _likeness(first: Event, second: Event) -> int:
    return (first.status == second.status) + sum(
        name_of(a) == name_of(b)
        for role, arguments in first.arguments.items()
        for a, b in zip(arguments, second.arguments.get(role, ()), strict=False)
    )


def _place(event: Event) -> int:
    return max((a.start for each in event.arguments.values() for a in each), default=0)
