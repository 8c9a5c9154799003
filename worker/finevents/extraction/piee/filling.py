"""Table filling as PIEE does it: from mentions by role to records, with no learning."""

import re
from collections.abc import Iterator, Mapping, Sequence

from finevents.catalogue import TRIGGER, Catalogue, EventType
from finevents.extraction.piee.distance import Candidates, Choice, closest, closest_to, matches_near
from finevents.extraction.piee.tables import SHARES, table_rows
from finevents.extraction.records import Mention, Record
from finevents.text.document import Document
from finevents.values.compare import is_subsequence

_NEAR_ITS_TRIGGER = "executive_death"  # the one type whose trigger words count in the distance
_LIST_JOINT = re.compile(r"\s?(?:[、和及与]|以及)\s?")


def fill(
    document: Document,
    event_type: str,
    mentions: Mapping[str, Sequence[Mention]],
    catalogue: Catalogue,
) -> list[Record]:
    """The records of one type. `mentions` is by role, and may have `TRIGGER` among them."""
    definition, text = catalogue.types[event_type], document.text
    found = {role: sorted(set(each)) for role, each in mentions.items() if each}
    if not found.keys() & definition.parties:
        return []
    if event_type == _NEAR_ITS_TRIGGER and (words := _trigger_words(text, definition, found)):
        found.setdefault(TRIGGER, words)
    records = {}
    for choice in _choices(text, definition, found):
        trigger = choice.pop(TRIGGER, None)
        arguments = {}
        for role, mention in choice.items():
            others = found.get(role, [])
            values = _listed(text, mention, others) if definition.roles[role].many else [mention]
            if definition.roles[role].kind == "name":
                values = [full_name(text, value, others) for value in values]
            arguments[role] = list(dict.fromkeys(values))
        facts = frozenset((r, _value(text, m)) for r, values in arguments.items() for m in values)
        # Doubt about one value is no doubt about the event.
        confidence = max(mention.confidence for mention in choice.values())
        records[facts] = Record(event_type, confidence, arguments, trigger)
    return list(records.values())


def full_name(text: str, mention: Mention, others: Sequence[Mention]) -> Mention:
    """The mention that this one abbreviates, if exactly one name fits; else itself.

    A name abbreviates a longer one when their longest common subsequence is all of it.
    """
    short = _value(text, mention)
    if short.endswith("公司"):  # a parent's full name is often a subsequence of its subsidiary's
        return mention
    fitting = {
        name: other
        for other in reversed(others)
        if len(name := _value(text, other)) > len(short) and is_subsequence(short, name)
    }
    longest = max(fitting, key=len, default="")
    if fitting and all(is_subsequence(name, longest) for name in fitting):
        return fitting[longest]
    return mention


def _choices(text: str, definition: EventType, found: dict[str, list[Mention]]) -> Iterator[Choice]:
    """One event; or one for each table row, else for each share count or trigger."""
    if not definition.single and (rows := table_rows(text, definition, found)):
        for row, outside in rows:
            yield closest_to([row[SHARES]], SHARES, outside) | row
    elif definition.single or not found.keys() & {SHARES, TRIGGER}:
        yield closest(found)
    elif len(found.get(SHARES, ())) >= len(found.get(TRIGGER, ())):
        by_value: dict[str, list[Mention]] = {}
        for mention in found[SHARES]:
            by_value.setdefault(_value(text, mention), []).append(mention)
        for repeats in by_value.values():
            yield closest_to(repeats, SHARES, found)
    else:
        for trigger in found[TRIGGER]:
            yield closest_to([trigger], TRIGGER, found)


def _listed(text: str, mention: Mention, others: Sequence[Mention]) -> list[Mention]:
    """The mention with those that stand in one enumeration with it."""
    run: list[Mention] = []
    for other in others:
        if run and not _LIST_JOINT.fullmatch(text, run[-1].end, other.start):
            if mention in run:
                break
            run = []
        run.append(other)
    return run if mention in run else [mention]


def _trigger_words(text: str, definition: EventType, found: Candidates) -> list[Mention]:
    words = matches_near("|".join(map(re.escape, definition.triggers)), text, found)
    return [Mention(*word.span(), 1.0) for word in words if word.group()]


def _value(text: str, mention: Mention) -> str:
    return "".join(text[mention.start : mention.end].split())
