"""A labelled document as the default models see it: cleaned, with what is known about it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from finevents.catalogue import Catalogue
from finevents.messages import Status
from finevents.text.document import Document
from finevents_training.data.labelled import LabelledDocument, LabelledEvent, Scope, text_of
from finevents_training.data.occurrences import Occurrences

Span = tuple[int, int]
_HEADING = 160  # an announcement names its subject within so many characters
_NOT_PLAIN_FACT = re.compile("拟|预披露|申请|终止|解除|解冻|澄清|撤|驳回|不予")
_FILING = re.compile("证券代码|股票代码|特此公告|虚假记载")


class Label(NamedTuple):
    role: str
    spans: tuple[Span, ...]  # any of these is the right answer
    echoes: tuple[Span, ...]  # every place where the same words stand


class Fact(NamedTuple):
    type: str
    status: Status | None
    labels: tuple[Label, ...]


@dataclass(frozen=True)
class Example:
    text: str
    facts: tuple[Fact, ...] = ()
    known_types: frozenset[str] = frozenset()  # of these, what `facts` lacks is absent
    known_roles: Mapping[str, frozenset[str]] = field(default_factory=dict)
    complete: bool = False  # every role of every event is labelled
    partial: bool = False  # a labelled type has more records than `facts`

    def value(self, label: Label) -> str:
        start, end = label.spans[0]
        return "".join(self.text[start:end].split())


def suggested_types(text: str, catalogue: Catalogue) -> list[str]:
    return [
        name
        for name, event_type in catalogue.types.items()
        if any(word in text for word in event_type.triggers)
    ]


def example_of(labelled: LabelledDocument, scope: Scope, catalogue: Catalogue) -> Example:
    document = Document(labelled.text, labelled.title)
    occurrences = Occurrences(document)
    is_filing = not scope.complete and bool(_FILING.search(document.text))
    heading = document.text[:_HEADING] if is_filing else document.text
    facts = tuple(
        Fact(
            event.type,
            event.status or (_status_in_filing(event, heading) if is_filing else None),
            _labels(event, occurrences, catalogue),
        )
        for event in labelled.events
    )
    # A type that the set does not label is still absent if nothing hints at it. A filing is
    # labelled for one subject only, so its heading can put even the set's own types in doubt.
    doubtful = set(suggested_types(heading, catalogue))
    if not is_filing:
        doubtful -= scope.roles.keys()
    known = frozenset(catalogue.types.keys() - doubtful | {fact.type for fact in facts})
    return Example(document.text, facts, known, scope.roles, scope.complete, labelled.partial)


def _labels(
    event: LabelledEvent, occurrences: Occurrences, catalogue: Catalogue
) -> tuple[Label, ...]:
    roles = catalogue.types[event.type].roles
    found = [(role, value, occurrences.of_text(text_of(value))) for role, value in event.values()]
    names = {role for role in roles if roles[role].kind == "name"}
    in_names = {at for role, _, spans in found if role in names for s in spans for at in range(*s)}
    labels = []
    for role, value, every in found:
        # The 股份 of 股份有限公司 is no asset, nor the 投资 of a fund's name a trigger.
        apart = [span for span in every if role in names or span[0] not in in_names]
        echoes = tuple(apart or every)
        # A name means the same wherever it stands; a number may not.
        anywhere = isinstance(value, str) or role in names
        if spans := echoes if anywhere else tuple(occurrences.of(value)):
            labels.append(Label(role, spans, echoes))
    return tuple(labels)


def _status_in_filing(event: LabelledEvent, heading: str) -> Status | None:
    """Filings were labelled from databases of things done, which gives most of them a status."""
    if "released_on" in event.arguments:
        return "ended"
    return None if _NOT_PLAIN_FACT.search(heading) else "occurred"
