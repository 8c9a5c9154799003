"""Made-up items with their events, for tests of the store that need no models."""

import re
from datetime import UTC, datetime
from decimal import Decimal

from finevents.extraction.events import event_id
from finevents.messages import Argument, Event, News, Security
from finevents.store import Item, Origin

_NUMBER = re.compile(r"([\d.]+)(万|亿)?(股|元|美元|%)")
_SCALES = {None: 1, "万": 10**4, "亿": 10**8}
_UNITS = {"股": "shares", "元": "CNY", "美元": "USD", "%": "percent"}


def pledge(pledgor="远岫投资", shares="300万股", **more):
    return {"type": "share_pledge", "pledgor": pledgor, "shares": shares, **more}


def item(news_id, *facts, lead="", offset=None, received_at=None, **fields):
    """An item whose text is `lead` and then the facts' values.

    A fact maps roles to their words, and may set `type`, `status`, `confidence` and `symbol`.
    """
    source, text, events = fields.setdefault("source", "wire"), lead, []
    for fact in facts:
        roles = {role: words for role, words in fact.items() if words is not None}
        kind, symbol = roles.pop("type"), roles.pop("symbol", None)
        status, confidence = roles.pop("status", "occurred"), roles.pop("confidence", 0.9)
        arguments = {}
        for role, words in roles.items():
            for word in [words] if isinstance(words, str) else words:
                arguments.setdefault(role, []).append(_argument(word, len(text)))
                text += word + "，"
        events.append(
            Event(
                id=event_id(source, news_id, kind, sum(event.type == kind for event in events)),
                type=kind,
                status=status,
                confidence=confidence,
                news_id=news_id,
                source=source,
                model="test",
                published_at=fields.get("published_at"),
                securities=[Security(symbol=symbol, name=None, role="company")] if symbol else [],
                arguments=arguments,
            )
        )
    news = News(id=news_id, text=text + fields.pop("tail", "。"), **fields)
    origin = None if offset is None else Origin("news", 0, offset, None, news_id.encode())
    return Item(news, events, received_at or datetime.now(UTC), origin)


def _argument(word, start):
    value, unit = word, None
    if number := _NUMBER.fullmatch(word):
        value = f"{(Decimal(number[1]) * _SCALES[number[2]]).normalize():f}"
        unit = _UNITS[number[3]]
    end = start + len(word)
    return Argument(
        text=word, field="text", start=start, end=end, confidence=0.9, value=value, unit=unit
    )
