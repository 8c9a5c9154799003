from zoneinfo import ZoneInfo

import pytest

from finevents.catalogue import Catalogue
from finevents.extraction.events import build_events
from finevents.extraction.records import Mention, Record
from finevents.messages import News
from finevents.text.document import Document
from finevents.values.securities import Securities

TEXT = "澄川科技收购岚汀能源，并向北渚实业增资。"


def record(event_type, confidence, **roles):
    found = {role: (TEXT.index(name), len(name)) for role, name in roles.items()}
    arguments = {role: [Mention(at, at + size, 0.9)] for role, (at, size) in found.items()}
    return Record(event_type, confidence, arguments)


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (record("investment", 0.7, investor="澄川科技", target="岚汀能源"), {"acquisition"}),
        (record("investment", 0.9, investor="澄川科技", target="岚汀能源"), {"investment"}),
        (
            record("investment", 0.7, investor="澄川科技", target="北渚实业"),
            {"acquisition", "investment"},
        ),
        (
            record("guarantee", 0.7, guarantor="澄川科技", debtor="岚汀能源"),
            {"acquisition", "guarantee"},
        ),
    ],
)
def test_one_deal_keeps_the_surer_of_two_types_that_exclude_each_other(other, expected):
    events = build_events(
        News(id="1", text=TEXT),
        Document(TEXT),
        [record("acquisition", 0.8, acquirer="澄川科技", target="岚汀能源"), other],
        catalogue=Catalogue.default(),
        securities=Securities([]),
        timezone=ZoneInfo("Asia/Shanghai"),
        model="marked",
    )
    assert {event.type for event in events} == expected
