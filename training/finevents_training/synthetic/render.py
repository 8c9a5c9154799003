"""Turns one template into a text with its labelled events."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from random import Random
from typing import Any, NamedTuple

from finevents_training.synthetic.layout import Layout
from finevents_training.synthetic.names import Names
from finevents_training.synthetic.syntax import (
    Block,
    Body,
    Choice,
    EventKind,
    Label,
    Marked,
    Repeat,
    Slot,
    TemplateError,
    Use,
)
from finevents_training.synthetic.values import MAKERS, ORDERED


class Alternatives:
    """Blocks to draw from by weight."""

    def __init__(self, blocks: list[Block]) -> None:
        self.blocks = blocks
        self._totals = list(accumulate(block.weight for block in blocks))

    def draw(self, rng: Random) -> Block:
        return rng.choices(self.blocks, cum_weights=self._totals)[0]


class _Key(NamedTuple):
    name: str
    key: str
    owner: int


@dataclass(frozen=True, slots=True)
class _Scope:
    """What `+` and `{row}` mean at one place in the document."""

    number: int = 0
    event: int = 0
    row: int = 1

    def identify(self, name: str, key: str) -> _Key:
        return _Key(name, key, self.number if key.startswith("+") else 0)


@dataclass(slots=True)
class _Value:
    forms: Mapping[str, str]
    first_mention: dict[str, tuple[int, int]] = field(default_factory=dict)


def render(
    template: Block,
    fragments: Mapping[str, Alternatives],
    rng: Random,
    names: Names,
    layout: Layout,
) -> dict[str, Any]:
    document = _Document(template, fragments, rng, names, layout)
    document.write(template.body, _Scope())
    text = "".join(document.parts)
    return {"text": text, "events": document.labelled_events(text)}


class _Document:
    def __init__(
        self,
        template: Block,
        fragments: Mapping[str, Alternatives],
        rng: Random,
        names: Names,
        layout: Layout,
    ) -> None:
        self.fragments, self.rng, self.names = fragments, rng, names
        self.layout = layout
        self.series: dict[tuple[str, int], float] = {}
        self.dates = 0
        self.fixed_fragments: dict[_Key, str] = {}
        self.events = list(template.events)
        self.parts: list[str] = []
        self.length = 0
        self.scopes = 0
        self.values: dict[_Key, _Value] = {}
        self.drawn: set[str] = set()
        self.marks: list[tuple[Label, _Scope, int, int]] = []
        self.silent: list[tuple[Slot, _Scope, _Value]] = []

    def write(self, body: Body, scope: _Scope) -> None:
        for node in body:
            if isinstance(node, str):
                self.add(self.layout.apply(node))
            elif isinstance(node, Choice):
                self.write(self.rng.choice(node.options), scope)
            elif isinstance(node, Slot):
                self.write_slot(node, scope)
            elif isinstance(node, Use):
                self.write_fragment(node, scope)
            elif isinstance(node, Marked):
                start = self.length
                self.write(node.body, scope)
                self.mark(node.labels, scope, start, self.length)
            else:
                self.write_repeat(node, scope)

    def add(self, text: str) -> None:
        self.parts.append(text)
        self.length += len(text)

    def mark(self, labels: tuple[Label, ...], scope: _Scope, start: int, end: int) -> None:
        if start < end:
            self.marks.extend((label, scope, start, end) for label in labels)

    def open(self, event: EventKind | None, outer: _Scope, row: int) -> _Scope:
        self.scopes += 1
        if event is None:
            return _Scope(self.scopes, outer.event, row)
        self.events.append(event)
        return _Scope(self.scopes, len(self.events) - 1, row)

    def write_fragment(self, use: Use, scope: _Scope) -> None:
        key = scope.identify(use.name, use.key)
        if key in self.fixed_fragments:
            self.add(self.fixed_fragments[key])
            return
        block, first_part = self.fragments[use.name].draw(self.rng), len(self.parts)
        inner = self.open(block.events[0], scope, scope.row) if block.events else scope
        self.write(block.body, inner)
        if use.key:
            self.fixed_fragments[key] = "".join(self.parts[first_part:])

    def write_repeat(self, repeat: Repeat, scope: _Scope) -> None:
        for row in range(self.rng.randint(repeat.least, repeat.most)):
            self.write(repeat.body, self.open(repeat.event, scope, row + 1))

    def write_slot(self, slot: Slot, scope: _Scope) -> None:
        value = self.value(slot, scope)
        if slot.form not in value.forms:
            raise TemplateError(f"{slot.origin}: {slot.kind} has no form {slot.form!r}")
        if slot.silent:
            self.silent.append((slot, scope, value))
            return
        start = self.length
        self.add(value.forms[slot.form])
        value.first_mention.setdefault(slot.form, (start, self.length))
        self.mark(slot.labels, scope, start, self.length)

    def value(self, slot: Slot, scope: _Scope) -> _Value:
        if slot.kind == "row":
            return _Value({"": str(scope.row)})
        if not slot.key:
            return self.new_value(slot, 0)
        key = scope.identify(slot.kind, slot.key)
        if key not in self.values:
            self.values[key] = self.new_value(slot, key.owner)
        return self.values[key]

    def ordered_value(self, slot: Slot, owner: int) -> _Value:
        name, make = ORDERED[slot.kind]
        rank = int(slot.key.lstrip("+") or 0)
        if not slot.key:
            if name != "dates":
                return _Value(make(self.rng, self.rng, rank))
            self.dates += 1
            rank = self.dates
        seed = self.series.setdefault((name, owner), self.rng.random())
        return _Value(make(self.rng, Random(seed), rank))

    def new_value(self, slot: Slot, owner: int) -> _Value:
        if slot.kind in ORDERED:
            return self.ordered_value(slot, owner)
        # Two parties with one name would make the labels contradict each other.
        for _ in range(5):
            forms = MAKERS[slot.kind](self.rng, self.names)
            if forms[""] not in self.drawn:
                break
        self.drawn.add(forms[""])
        return _Value(forms)

    def targets(self, label: Label, scope: _Scope) -> list[int]:
        if label.events[0].startswith("*"):
            return [i for i, event in enumerate(self.events) if event.type == label.events[0][1:]]
        found = [scope.event if name == "+" else int(name) - 1 for name in label.events]
        if not all(0 <= index < len(self.events) for index in found):
            raise TemplateError(f"{label.origin}: {label.role} is labelled for a missing event")
        return found

    def labelled_events(self, text: str) -> list[dict[str, Any]]:
        for slot, scope, value in self.silent:
            mentions = [span for form, span in value.first_mention.items() if form != "code"]
            if mentions:
                self.mark(slot.labels, scope, *min(mentions))
        events: list[dict[str, Any]] = [
            {"type": kind.type, "status": kind.status, "arguments": {}} for kind in self.events
        ]
        for label, scope, start, end in self.marks:
            span = {"text": text[start:end], "start": start, "end": end}
            for index in self.targets(label, scope):
                if label.role == "trigger":
                    events[index].setdefault("trigger", dict(span))
                    continue
                spans = events[index]["arguments"].setdefault(label.role, [])
                if all(other["text"] != span["text"] for other in spans):
                    spans.append(dict(span))
        return events
