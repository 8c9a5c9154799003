"""How far two ways of running the same models give the same events."""

import json
from collections import Counter
from collections.abc import Iterable

from finevents import Event


def agreement(first: Iterable[Event], second: Iterable[Event]) -> float:
    """The share of all their events that the other has too, with every span and value alike."""
    ours, theirs = (Counter(map(_content, events)) for events in (first, second))
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total())


def _content(event: Event) -> str:
    """All but the confidences, and the id, which counts the item's other events."""
    unsure = {"arguments": {"__all__": {"__all__": {"confidence"}}}}
    fields = event.model_dump(mode="json", exclude={"id": True, "confidence": True, **unsure})
    return json.dumps(fields, sort_keys=True)
