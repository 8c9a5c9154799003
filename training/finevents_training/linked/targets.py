"""What the linker should say about one passage, by labelled span."""

from collections import Counter
from dataclasses import dataclass
from random import Random
from typing import NamedTuple, get_args

from finevents.catalogue import TRIGGER, Catalogue, EventType
from finevents.extraction.mentions import slots
from finevents.messages import Status
from finevents.text.windows import MAX_VALUE, PASSAGE, windows
from finevents_training.corpus.examples import Example, Fact, Span, suggested_types

NO_STATUS = -100
# Which of the values that only one record has is that record's anchor.
_ANCHOR_KINDS = ("shares", "money", "percent", "name", "price", "date", "number", "text")


class Value(NamedTuple):
    text: str
    slot: int
    spans: tuple[int, ...]  # numbers of labelled spans


class Link(NamedTuple):
    """From any mention of `seed`, the values of its record."""

    seed: Value
    values: list[Value]
    known_slots: list[int]
    status: int


@dataclass
class Query:
    type: int
    present: bool
    known: bool  # whether `present` is
    known_slots: list[int]
    all_records_known: bool
    anchors: list[Value]
    values: list[Value]
    links: list[Link]


class Targets:
    """For an example's first passage. Labelled spans are numbered from 1."""

    def __init__(self, example: Example, catalogue: Catalogue, random: Random) -> None:
        self.example = example
        self.windows = windows(example.text)[:PASSAGE]
        self.spans: dict[Span, int] = {}
        self._random = random
        names = list(catalogue.types)
        labelled = [fact.type for fact in example.facts]
        # Types whose words occur are the hard negatives.
        suggested = suggested_types(example.text, catalogue)
        random.shuffle(suggested)
        asked = [
            *labelled,
            *suggested[:3],
            *random.choices(names, k=2 if len(self.windows) == 1 else 1),
        ]
        self.queries = [
            self._query(name, names.index(name), catalogue.types[name])
            for name in dict.fromkeys(asked)
        ]

    def _query(self, name: str, index: int, event_type: EventType) -> Query:
        example, order = self.example, slots(event_type)
        facts = [fact for fact in example.facts if fact.type == name]
        known = name in example.known_types
        roles = example.known_roles.get(name, ()) if facts else order if known else ()
        known_slots = [slot for slot, role in enumerate(order) if role in roles]
        records = {}
        for fact in facts:
            values = self._values(fact, order)
            if any(value.slot for value in values):
                records[frozenset(value[:2] for value in values if value.slot)] = fact, values
        records_with = Counter(
            t for _, values in records.values() for t in {v.text for v in values}
        )
        anchors, links = [], []
        for fact, values in records.values():
            own = [value for value in values if records_with[value.text] == 1]
            if not own:
                continue
            anchors.append(min(own, key=lambda value: _anchor_rank(event_type, order[value.slot])))
            # A label that lies beyond the passage does not make its role empty.
            unseen = {order.index(label.role) for label in fact.labels} - {v.slot for v in values}
            seen = [slot for slot in known_slots if slot not in unseen]
            status = get_args(Status).index(fact.status) if fact.status else NO_STATUS
            seeds = dict.fromkeys([anchors[-1], self._random.choice(own)])
            links += [Link(seed, values, seen, status) for seed in seeds]
        return Query(
            type=index,
            present=bool(records),
            known=known and bool(records) == bool(facts),
            known_slots=[] if example.partial and facts else known_slots,
            all_records_known=known and not (example.partial and facts),
            anchors=anchors,
            values=[value for _, values in records.values() for value in values],
            links=links,
        )

    def _values(self, fact: Fact, order: list[str]) -> list[Value]:
        values: dict[tuple[str, int], tuple[int, ...]] = {}
        for label in fact.labels:
            self._number(label.echoes)
            if numbers := self._number(label.spans):
                key = self.example.value(label), order.index(label.role)
                values[key] = tuple(dict.fromkeys(values.get(key, ()) + numbers))
        return [Value(*key, numbers) for key, numbers in values.items()]

    def _number(self, spans: tuple[Span, ...]) -> tuple[int, ...]:
        return tuple(
            self.spans.setdefault((start, end), len(self.spans) + 1)
            for start, end in spans
            if 0 < end - start <= MAX_VALUE and start < self.windows[-1].own.stop
        )


def _anchor_rank(event_type: EventType, role: str) -> tuple[int, int]:
    if role == TRIGGER:
        return len(_ANCHOR_KINDS), 0
    if event_type.single and role in event_type.parties:
        return -1, event_type.parties.index(role)
    kind = event_type.roles[role].kind
    # A later role of a numeric kind is a running total, which says little about one record.
    is_first = role == next(name for name, r in event_type.roles.items() if r.kind == kind)
    rank = _ANCHOR_KINDS.index(kind if is_first or kind in ("name", "date") else "number")
    return rank, list(event_type.roles).index(role)
