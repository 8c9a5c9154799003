"""Importers of three published data sets: CCKS 2020 task 4-2, FewFC and ChFinAnn."""

import tomllib
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter

from finevents.catalogue import TRIGGER
from finevents.errors import BadInputError
from finevents.text.document import Document
from finevents_training.data.labelled import (
    LabelledDocument,
    LabelledEvent,
    LabelledSpan,
    Value,
    read_json,
    text_of,
)
from finevents_training.data.occurrences import Occurrences

_CCKS_MOST_EVENTS = 5  # its labels stop here, however long the table


class _Ccks(BaseModel, coerce_numbers_to_str=True):
    doc_id: str
    content: str
    events: list[dict[str, str | None]]


class _FewFcMention(BaseModel):
    word: str
    span: tuple[int, int]
    role: str


class _FewFcEvent(BaseModel):
    type: str
    mentions: list[_FewFcMention]


class _FewFc(BaseModel, coerce_numbers_to_str=True):
    id: str
    content: str
    events: list[_FewFcEvent]


class _ChFinAnn(BaseModel):
    sentences: list[str]
    recguid_eventname_eventdict_list: list[tuple[int, str, dict[str, str | None]]]


_CHFINANN_ENTRY = TypeAdapter(tuple[str, _ChFinAnn])


def from_ccks2020(value: Any) -> LabelledDocument:
    item = _Ccks.model_validate(value)
    events = []
    for event in item.events:
        event.pop("event_id", None)
        events.append(_event("ccks2020", str(event.pop("event_type", None)), event.items()))
    partial = len(events) >= _CCKS_MOST_EVENTS
    return LabelledDocument(
        id=f"ccks-{item.doc_id}", text=item.content, events=events, partial=partial
    )


def from_fewfc(value: Any) -> LabelledDocument:
    item = _FewFc.model_validate(value)
    events = []
    for event in item.events:
        spans = [
            (m.role, LabelledSpan(text=m.word, start=m.span[0], end=m.span[1]))
            for m in event.mentions
        ]
        events.append(_event("fewfc", event.type, spans))
    return LabelledDocument(id=f"fewfc-{item.id}", text=item.content, events=events)


def from_chfinann(value: Any) -> LabelledDocument:
    name, item = _CHFINANN_ENTRY.validate_python(value)
    records = item.recguid_eventname_eventdict_list
    events = [_event("chfinann", event_type, roles.items()) for _, event_type, roles in records]
    return LabelledDocument(id=f"chfinann-{name}", text="\n".join(item.sentences), events=events)


def read_checked(
    path: Path, convert: Callable[[Any], LabelledDocument], report: Callable[[str], None]
) -> Iterator[LabelledDocument]:
    """The file's documents. Those that cannot be read are reported and left out; a value that is
    not in its text is reported and kept, as it still counts in a score."""
    for line, document in read_json(path, convert, report):
        occurrences = Occurrences(Document(document.text, document.title))
        for role, value in (pair for event in document.events for pair in event.values()):
            if not occurrences.of(value):
                report(
                    f"{path}:{line}: {document.id}: {role} {text_of(value)!r} is not in the text"
                )
        yield document


@cache
def _names() -> dict[str, dict[str, dict[str, str]]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def _event(source: str, name: str, values: Iterable[tuple[str, Value | None]]) -> LabelledEvent:
    if not (names := _names()[source].get(name)):
        raise BadInputError(f"{source} has no event type {name!r}")
    trigger, arguments = None, dict[str, list[Value]]()
    for role, value in values:
        if value is None or not text_of(value).strip():
            continue
        if role == TRIGGER:
            trigger = value
        elif ours := names.get(role) or names.get(role.removesuffix("-org").removesuffix("-per")):
            arguments.setdefault(ours, []).append(value)
        else:
            raise BadInputError(f"{name} has no role {role!r}")
    return LabelledEvent(type=names["type"], trigger=trigger, arguments=arguments)
