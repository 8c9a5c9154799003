"""Scores of predicted events against labelled ones, as counts that add up.

record     role values, with predicted records paired one to one with labelled ones
argument   role values of a document and type, whichever record they are in
exact      whole records
detection  (document, type) pairs
"""

import html
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from finevents.extraction.records import Record
from finevents.messages import Event
from finevents.text.document import Document
from finevents_training.data.labelled import LabelledDocument, LabelledEvent, Scope, text_of

METRICS = ("record", "argument", "exact", "detection")
_IGNORED = re.compile(r"</?[a-zA-Z][^<>]*>|[\s\u200b-\u200f\ufeff]")

Facts = frozenset[tuple[str, str]]  # (role, comparable value)


@dataclass(frozen=True)
class Counts:
    right: int = 0
    predicted: int = 0
    labelled: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.right + other.right,
            self.predicted + other.predicted,
            self.labelled + other.labelled,
        )

    @property
    def precision(self) -> float:
        return self.right / (self.predicted or 1)

    @property
    def recall(self) -> float:
        return self.right / (self.labelled or 1)

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.predicted + self.labelled or 1)


class Entry(NamedTuple):
    facts: Facts
    event: LabelledEvent


class Pair(NamedTuple):
    """A labelled record and the predicted one that stands for it; either may be missing."""

    type: str
    labelled: Entry | None
    predicted: Entry | None

    @property
    def facts(self) -> tuple[Facts, Facts]:
        return (
            self.labelled.facts if self.labelled else frozenset(),
            self.predicted.facts if self.predicted else frozenset(),
        )


def comparable(value: str) -> str:
    """A value without what sets differ on: width, white space, markup and a final 股."""
    return _IGNORED.sub("", unicodedata.normalize("NFKC", html.unescape(value))).removesuffix("股")


def from_event(event: Event) -> LabelledEvent:
    return LabelledEvent(
        type=event.type,
        status=event.status,
        arguments={role: [a.text for a in found] for role, found in event.arguments.items()},
    )


def from_record(record: Record, document: Document) -> LabelledEvent:
    return LabelledEvent(
        type=record.type,
        status=record.status,
        arguments={
            role: [document.span(mention.start, mention.end).text for mention in mentions]
            for role, mentions in record.arguments.items()
        },
    )


class Scores:
    """Sums over the documents of one set. Only what the set labels is scored.

    Predicted records that match nothing in a `partial` document count only when `strict`.
    """

    def __init__(self, scope: Scope, strict: bool = False) -> None:
        self._scope, self._strict = scope, strict
        self.by_type: dict[str, dict[str, Counts]] = {m: defaultdict(Counts) for m in METRICS}
        self.by_role: dict[tuple[str, str], Counts] = defaultdict(Counts)  # of the record metric
        self.quiet_documents = self.alarms = self.statuses = self.right_statuses = 0

    def total(self, metric: str = "record") -> Counts:
        return sum(self.by_type[metric].values(), Counts())

    @property
    def false_alarms(self) -> float | None:
        """The share of documents without events that got one, of any type."""
        return self.alarms / self.quiet_documents if self.quiet_documents else None

    @property
    def status_accuracy(self) -> float | None:
        return self.right_statuses / self.statuses if self.statuses else None

    def add(self, document: LabelledDocument, predicted: Sequence[LabelledEvent]) -> list[Pair]:
        """Counts one document, and gives the pairs that were counted."""
        if not document.events:
            self.quiet_documents += 1
            self.alarms += bool(predicted)
        counted = []
        for event_type in dict.fromkeys(event.type for event in [*document.events, *predicted]):
            if not self._scope.complete and event_type not in self._scope.roles:
                continue
            distinct = {entry.facts: entry for entry in self._entries(event_type, document.events)}
            pairs = _paired(event_type, [*distinct.values()], self._entries(event_type, predicted))
            if distinct and document.partial and not self._strict:
                pairs = [
                    pair if frozenset.intersection(*pair.facts) else pair._replace(predicted=None)
                    for pair in pairs
                    if pair.labelled
                ]
            self._count(event_type, pairs)
            counted += pairs
        return counted

    def _entries(self, event_type: str, events: Iterable[LabelledEvent]) -> list[Entry]:
        def facts(event: LabelledEvent) -> Facts:
            return frozenset(
                (role, comparable(text_of(value)))
                for role, values in event.arguments.items()
                if self._scope.complete or self._scope.labels(event_type, role)
                for value in values
            )

        return [Entry(facts(event), event) for event in events if event.type == event_type]

    def _count(self, event_type: str, pairs: Sequence[Pair]) -> None:
        record = Counts()
        for pair in pairs:
            wanted, said = pair.facts
            for fact in wanted | said:
                counts = Counts(fact in wanted and fact in said, fact in said, fact in wanted)
                self.by_role[event_type, fact[0]] += counts
                record += counts
            if wanted & said and pair.labelled and pair.predicted and pair.labelled.event.status:
                self.statuses += 1
                self.right_statuses += pair.labelled.event.status == pair.predicted.event.status
        labelled = [pair.labelled.facts for pair in pairs if pair.labelled]
        predicted = [pair.predicted.facts for pair in pairs if pair.predicted]
        all_wanted, all_said = (
            {f for facts in side for f in facts} for side in (labelled, predicted)
        )
        found = {
            "record": record,
            "argument": Counts(len(all_wanted & all_said), len(all_said), len(all_wanted)),
            "exact": Counts(len({*labelled} & {*predicted}), len(predicted), len(labelled)),
            "detection": Counts(bool(labelled and predicted), bool(predicted), bool(labelled)),
        }
        for metric, counts in found.items():
            self.by_type[metric][event_type] += counts


def _paired(event_type: str, labelled: list[Entry], predicted: list[Entry]) -> list[Pair]:
    """One to one, the records with most in common first; then those left over."""
    free_labelled, free_predicted = dict(enumerate(labelled)), dict(enumerate(predicted))
    candidates = sorted(
        (-len(wanted.facts & said.facts), i, j)
        for i, wanted in free_labelled.items()
        for j, said in free_predicted.items()
    )
    pairs = [
        Pair(event_type, free_labelled.pop(i), free_predicted.pop(j))
        for _, i, j in candidates
        if i in free_labelled and j in free_predicted
    ]
    pairs += [Pair(event_type, entry, None) for entry in free_labelled.values()]
    return pairs + [Pair(event_type, None, entry) for entry in free_predicted.values()]
