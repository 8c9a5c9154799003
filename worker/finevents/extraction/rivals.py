"""One type for one deal. Each type is read on its own, so a purchase can come back under two."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

from finevents.catalogue import Catalogue, EventType
from finevents.extraction.facts import Fact

TypedFact = tuple[str, Fact]


def without_rivals(found: Sequence[TypedFact], catalogue: Catalogue) -> list[TypedFact]:
    """Of two facts about one deal whose types exclude each other, the surer one stays."""
    types = {name for name, _ in found}
    rivals = {name: types & catalogue.rivals(name) for name in types}
    told: dict[str, set[tuple[str, str]]] = defaultdict(set)
    kept = []
    for name, fact in sorted(found, key=lambda pair: -pair[1].confidence):
        marks = _marks(fact, catalogue.types[name]) if rivals[name] else set()
        if all(marks.isdisjoint(told[rival]) for rival in rivals[name]):
            told[name] |= marks
            kept.append((name, fact))
    return kept


def _marks(fact: Fact, event_type: EventType) -> set[tuple[str, str]]:
    """Any two of its names and sums of money tell a deal from the others in an item."""
    values = {
        filled.argument.value
        for role, values in fact.roles.items()
        for filled in values
        if event_type.roles[role].kind in ("name", "money") and filled.argument.value
    }
    return set(combinations(sorted(values), 2))
