"""Turn a model's records into finished events."""

import json
import uuid
from collections.abc import Sequence
from zoneinfo import ZoneInfo

from finevents.catalogue import Catalogue
from finevents.extraction.records import Record
from finevents.messages import Argument, Event, News
from finevents.text.document import Document
from finevents.values.securities import Securities

_NAMESPACE = uuid.UUID("6f1d0c0e-5a0b-4c57-9a53-0f3b8e7c2d41")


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
    return [
        Event(
            id=event_id(news.source, news.id, record.type, order),
            type=record.type,
            status=record.status or "occurred",
            confidence=record.confidence,
            news_id=news.id,
            source=news.source,
            model=model,
            published_at=news.published_at,
            arguments={
                role: [
                    Argument(
                        **dict(document.span(m.start, m.end)),
                        confidence=m.confidence,
                        value=document.plain[m.start : m.end],
                    )
                    for m in mentions
                ]
                for role, mentions in record.arguments.items()
            },
        )
        for order, record in enumerate(records)
    ]
