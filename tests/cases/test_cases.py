"""Fictional news items through the bundled models, each with the events that it must give."""

import json
from itertools import permutations
from pathlib import Path

import pytest

CASES = [
    json.loads(line)
    for path in sorted(Path(__file__).parent.glob("*.jsonl"))
    for line in path.read_text(encoding="utf-8").split("\n")
    if line
]
# What the bundled model gets wrong. A better bundle has to take its cases off this list.
KNOWN_MISSES = {"today": "the model does not take 今日 for the day of the trade"}


def differences(event, expected):
    """What the event lacks of an expectation. A plain string expects an argument's `value`."""
    found = {"type": [event.type], "status": [event.status]}
    found["symbol"] = [security.symbol for security in event.securities]
    for name in found.keys() & expected.keys():
        if expected[name] not in found[name]:
            yield f"{name} is {found[name]}, not {expected[name]}"
    for role, wanted in expected.get("values", {}).items():
        fields = {"value": wanted} if isinstance(wanted, str) else wanted
        given = [a.model_dump(include=set(fields)) for a in event.arguments.get(role, [])]
        if fields not in given:
            yield f"{role} is {given}, not {fields}"


def parameter(case):
    reason = KNOWN_MISSES.get(case["id"])
    marks = [pytest.mark.xfail(reason=reason, strict=True)] if reason else []
    return pytest.param(case, id=case["id"], marks=marks)


@pytest.mark.parametrize("case", [parameter(case) for case in CASES])
def test_an_item_gives_exactly_its_events(extractor, case):
    events = extractor.extract(case)
    assert sorted(e.type for e in events) == sorted(e["type"] for e in case["expect"])
    pairings = (zip(order, case["expect"], strict=True) for order in permutations(events))
    assert not min(
        ([d for pair in pairs for d in differences(*pair)] for pairs in pairings), key=len
    )
    for span in (a for event in events for each in event.arguments.values() for a in each):
        assert case[span.field][span.start : span.end] == span.text
