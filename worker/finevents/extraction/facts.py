"""A record with its values read: the form in which events are compared and merged."""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from finevents.catalogue import EventType, Kind
from finevents.extraction.records import Mention, Record
from finevents.extraction.status import Statuses
from finevents.messages import Argument, Status
from finevents.text.document import Document
from finevents.values.dates import read_date
from finevents.values.filer import Filer, Filers
from finevents.values.headers import Tables
from finevents.values.names import SELF, Names, clean_name
from finevents.values.quantities import Quantities
from finevents.values.value import Value

# What tells two events of the same parties apart, best first.
_FIGURES: tuple[Kind, ...] = ("shares", "money", "percent", "price", "number")


class Filled(NamedTuple):
    """An argument, and where it is in the cleaned text."""

    mention: Mention
    argument: Argument


@dataclass
class Fact:
    status: Status
    confidence: float
    roles: dict[str, list[Filled]]
    trigger: Mention | None
    place: int  # of its main figure, or else of its trigger or last party
    figure: Argument | None
    table: int | None  # the table whose row it is
    is_total: bool
    in_headline: bool


class FactReader:
    """Reads the records of one document; a span that several share is read once."""

    def __init__(self, document: Document, names: Names, today: date | None) -> None:
        self._document = document
        self._names = names
        self._today = today
        self._tables = Tables(document)
        self._quantities = Quantities(document, self._tables)
        self._statuses = Statuses(document)
        self._read: dict[tuple[object, ...], Filled] = {}
        self.filers = Filers(document)

    def read(self, record: Record, event_type: EventType, alone: bool) -> Fact:
        role, figure = _main_figure(record, event_type)
        last = max(m.start for mentions in record.arguments.values() for m in mentions)
        anchor = figure or record.trigger
        parties = [m.start for name in event_type.parties for m in record.arguments.get(name, ())]
        place = anchor.start if anchor else max(parties, default=last)
        kind = event_type.roles[role].kind if figure else "number"
        bare = bool(figure and self._quantities.is_bare(figure.start, figure.end, kind))
        in_table = bare or bool(figure and self._tables.cell(place))
        status = self._statuses.of(record, event_type, place, in_table=in_table, alone=alone)
        roles = {
            name: [self.fill(mention, name, role.kind, status) for mention in mentions]
            for name, role in event_type.roles.items()
            if (mentions := record.arguments.get(name))
        }
        return Fact(
            status,
            record.confidence,
            roles,
            record.trigger,
            place,
            figure=roles[role][0].argument if figure else None,
            table=self._tables.table(place, kind) if in_table else None,
            is_total=bool(figure) and self._tables.in_total_row(place, bare),
            in_headline=max(place, last) < self._headline_end(),
        )

    def fill(self, mention: Mention, role: str, kind: Kind, status: Status) -> Filled:
        key = (mention, role, kind, status)
        if key not in self._read:
            span = self._document.span(mention.start, mention.end)
            value = self._value(mention.start, mention.end, role, kind, status)
            argument = Argument(
                **vars(span), confidence=round(mention.confidence, 4), **value._asdict()
            )
            self._read[key] = Filled(mention, argument)
        return self._read[key]

    def _value(self, start: int, end: int, role: str, kind: Kind, status: Status) -> Value:
        text = self._document.text
        if kind == "date":
            return read_date(text, start, end, role=role, status=status, today=self._today)
        if kind not in ("name", "text"):
            return self._quantities.read(start, end, kind, role)
        name = clean_name(self._document.plain[start:end])
        if kind == "text":
            return Value(name)
        if "".join(text[start:end].split()) in SELF:
            filer: Filer | None = self.filers.at(start)
            return Value(filer.name if filer else None)
        return Value(self._names.full_name(name))

    def _headline_end(self) -> int:
        """A flash often carries its headline in the text: in 【】, or as a short first line."""
        document = self._document
        if document.body_start:
            return document.body_start
        end = document.text.find("】" if document.text.startswith("【") else "\n", 0, 80)
        return 0 if "。" in document.text[: max(end, 0)] else end


def _main_figure(record: Record, event_type: EventType) -> tuple[str, Mention | None]:
    """The first role of each kind is the event's own; later ones describe a holding."""
    for kind in _FIGURES:
        role = next((name for name, role in event_type.roles.items() if role.kind == kind), "")
        if mentions := record.arguments.get(role):
            return role, mentions[0]
    return "", None
