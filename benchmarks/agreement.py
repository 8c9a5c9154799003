"""How far two ways of running the same models give the same events."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable

from finevents import Event
from finevents.store.facts import told


def facts(event: Event) -> Hashable:
    """The item, type, status and every role's values, whichever mention of a value is quoted."""
    return event.source, event.news_id, told(event)


def quotes(event: Event) -> Hashable:
    """The facts, and where the trigger and each argument stand."""
    spans = frozenset(
        (role, each.field, each.start, each.end)
        for role, arguments in event.arguments.items()
        for each in arguments
    )
    return facts(event), event.trigger, spans


def agreement(
    first: Iterable[Event], second: Iterable[Event], by: Callable[[Event], Hashable] = quotes
) -> float:
    """The share of all their events that the other has too."""
    ours, theirs = (Counter(map(by, events)) for events in (first, second))
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total())
