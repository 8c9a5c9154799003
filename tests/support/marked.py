"""Events from a text in which the spans are marked, standing in for a model.

`{holder:远岫投资}` is an argument of every record, `{2.shares:80万股}` of the second only.
"""

import re
from collections import defaultdict
from zoneinfo import ZoneInfo

from finevents.catalogue import Catalogue
from finevents.extraction.events import build_events
from finevents.extraction.records import Mention, Record
from finevents.messages import News
from finevents.text.document import Document
from finevents.values.securities import Securities

MARK = re.compile(r"\{(?:([\d,]+)\.)?(\w+):([^{}]*)\}")


def read_marks(marked, title=None):
    """The item without marks, its document, and each record's mentions by role."""
    text, head = (MARK.sub(r"\3", field or "") for field in (marked, title))
    document = Document(text, head)
    marks = []
    for field, is_title in ((title or "", True), (marked, False)):
        removed = 0
        for mark in MARK.finditer(field):
            start = mark.start() - removed
            span = start, start + len(mark[3])
            removed += len(mark[0]) - len(mark[3])
            marks.append((mark[1], mark[2], span if is_title else document.locate(*span)))
    numbers = {number for owners, _, _ in marks if owners for number in owners.split(",")}
    records = {number: defaultdict(list) for number in sorted(numbers, key=int) or ["1"]}
    for owners, role, span in marks:
        for number in owners.split(",") if owners else records:
            records[number][role].append(Mention(*span, 0.9))
    return {"text": text, "title": head}, document, list(records.values())


def events(
    event_type,
    marked,
    *,
    title=None,
    published_at=None,
    status=None,
    securities=(),
    catalogue=None,
    arrange=list,
):
    """`status` is the model's, for all records or as a list; `arrange` may reorder the records."""
    fields, document, found = read_marks(marked, title)
    statuses = status if isinstance(status, list) else [status] * len(found)
    records = [
        Record(event_type, 0.9, roles, roles.pop("trigger", [None])[0], given)
        for roles, given in zip(found, statuses, strict=True)
    ]
    return build_events(
        News(id="n1", published_at=published_at, **fields),
        document,
        arrange(records),
        catalogue=catalogue or Catalogue.default(),
        securities=Securities(securities),
        timezone=ZoneInfo("Asia/Shanghai"),
        model="marked",
    )


def argument(event_type, marked, **options):
    """The argument behind the last mark."""
    (event,) = events(event_type, marked, **options)
    return event.arguments[MARK.findall(marked)[-1][1]][-1]


def values(found, role):
    return [[a.value for a in event.arguments.get(role, [])] for event in found]
