"""Turn a model's records into finished events."""

import json
import uuid
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from zoneinfo import ZoneInfo

from finevents.catalogue import Catalogue, EventType
from finevents.extraction.facts import Fact, FactReader
from finevents.extraction.merging import merge
from finevents.extraction.records import Mention, Record
from finevents.extraction.rivals import without_rivals
from finevents.messages import Event, News
from finevents.text.document import Document
from finevents.timestamps import YEARS
from finevents.values.filer import OPENING
from finevents.values.links import ISSUER, Links
from finevents.values.names import Names
from finevents.values.patterns import pattern
from finevents.values.securities import Securities

_NAMESPACE = uuid.UUID("6f1d0c0e-5a0b-4c57-9a53-0f3b8e7c2d41")
_OTHER_SHARES = pattern(
    "(?:[子孙]公司|参股|联营)[^。]{0,24}?(?:股权|股份|股票)|关于(?:公司)?(?:所持|持有|出售|[增减]持(?!公司|股份|计划|本公司))"
)


def event_id(source: str, news_id: str, event_type: str, order: int) -> str:
    """The id of an item's `order`-th event of a type, counted from 0."""
    return str(uuid.uuid5(_NAMESPACE, json.dumps([source, news_id, event_type, order])))


def build_events(
    news: News,
    document: Document,
    records: Sequence[Record],
    *,
    catalogue: Catalogue,
    securities: Securities,
    timezone: ZoneInfo,
    model: str,
) -> list[Event]:
    """One event for each fact, in the item's order. The result depends on the arguments alone."""
    if not (by_type := _distinct(records, catalogue)):
        return []
    names = (
        mention[:2]
        for record in records
        for role, mentions in record.arguments.items()
        if (known := catalogue.types[record.type].roles.get(role)) and known.kind == "name"
        for mention in mentions
    )
    published = news.published_at
    today = published.astimezone(timezone).date() if published and published.year in YEARS else None
    reader = FactReader(document, Names(document, names), today)
    found: list[tuple[str, Fact]] = []
    for name, of_type in by_type.items():
        event_type = catalogue.types[name]
        facts = [reader.read(record, event_type, len(of_type) == 1) for record in of_type]
        found += [(name, fact) for fact in merge(facts, event_type, document.text)]
    found = without_rivals(found, catalogue)
    found.sort(key=lambda pair: (pair[1].place, pair[0], _starts(pair[1])))

    links, events, counts = Links(document, securities), [], Counter[str]()
    for name, fact in found:
        event_type = catalogue.types[name]
        _name_the_issuer(fact, event_type, reader, document)
        parties = [
            (role, mention.start, mention.end, argument.value)
            for role, values in fact.roles.items()
            if event_type.roles[role].kind == "name"
            for mention, argument in values
            if argument.value
        ]
        events.append(
            Event(
                id=event_id(news.source, news.id, name, counts[name]),
                type=name,
                status=fact.status,
                confidence=round(fact.confidence, 4),
                news_id=news.id,
                source=news.source,
                model=model,
                published_at=news.published_at,
                securities=links.of_event(parties, reader.filers.at(fact.place)),
                trigger=document.span(*fact.trigger[:2]) if fact.trigger else None,
                arguments={
                    role: [filled.argument for filled in fact.roles[role]]
                    for role in event_type.roles
                    if role in fact.roles
                },
            )
        )
        counts[name] += 1
    return events


def _distinct(records: Sequence[Record], catalogue: Catalogue) -> dict[str, list[Record]]:
    """By type. Passages overlap, so many records come more than once; the surest one stays."""
    best: dict[str, dict[object, Record]] = {}
    for record in sorted(records, key=lambda record: -record.confidence):
        roles = catalogue.types[record.type].roles
        if arguments := {role: found for role in roles if (found := record.arguments.get(role))}:
            spans = tuple((role, m.start, m.end) for role in arguments for m in arguments[role])
            key = (spans, record.trigger and record.trigger[:2])
            best.setdefault(record.type, {}).setdefault(key, replace(record, arguments=arguments))
    return {name: list(of_type.values()) for name, of_type in best.items()}


def _starts(fact: Fact) -> list[int]:
    return [filled.mention.start for values in fact.roles.values() for filled in values]


def _name_the_issuer(
    fact: Fact, event_type: EventType, reader: FactReader, document: Document
) -> None:
    """An announcement about shares seldom says whose they are: they are the filer's own."""
    role = event_type.roles.get(ISSUER)
    if not role or role.kind != "name" or "shares" not in event_type.roles:
        return
    others = {f.argument.value for r, found in fact.roles.items() if r != ISSUER for f in found}
    if any(filled.argument.value not in others for filled in fact.roles.get(ISSUER, [])):
        return  # it is named, and not by a model's slip as its own holder
    filer = reader.filers.header
    if not filer or not filer.span or _OTHER_SHARES.search(document.text, 0, OPENING // 3):
        return
    if not any(value and filer.is_named(value) for value in others):
        mention = Mention(*filer.span, fact.confidence)
        fact.roles[ISSUER] = [reader.fill(mention, ISSUER, "name", fact.status)]
