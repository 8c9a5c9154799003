"""brat's standoff format: a `.txt` and an `.ann` for each document, and the configuration."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import get_args

from finevents.catalogue import Catalogue, EventType
from finevents.errors import BadInputError
from finevents.files.encoding import check_decoded, open_text
from finevents.messages import Status
from finevents_training.data.labelled import (
    LabelledDocument,
    LabelledEvent,
    LabelledSpan,
    Value,
    parse,
)

_SPAN = re.compile(r"(T\w+)\t\S+ (\d+ \d+(?:;\d+ \d+)*)\t(.*)")
_EVENT = re.compile(r"(E\w+)\t(\S+):(\S+)((?: \S+:\S+)*)\s*")
_STATUS = re.compile(r"[AM]\w+\t[Ss]tatus (E\w+) (\S+)\s*")
_NOT_NEEDED = ("R", "A", "M", "N", "#", "*")  # relations, other attributes and notes
_SENTENCES_IN_A_FILE = 25


def read_brat(
    source: Path, catalogue: Catalogue, by_line: bool, report: Callable[[str], None]
) -> Iterator[LabelledDocument]:
    """From an `.ann` file or a folder of them. A file with a bad annotation is left out whole,
    because without that annotation its text would teach that there is no event."""
    files = sorted(source.rglob("*.ann")) if source.is_dir() else [source.with_suffix(".ann")]
    if not files:
        raise BadInputError(f"{source} has no .ann files")
    for path in files:
        name = path.relative_to(source if source.is_dir() else source.parent).with_suffix("")
        try:
            file = _Annotations(path, catalogue, by_line)
            documents = [] if file.problems else list(file.documents(name.as_posix()))
        except (OSError, BadInputError) as error:
            report(f"{path}: {error}")
            continue
        for line, problem in sorted(file.problems):
            report(f"{path}:{line}: {problem}")
        yield from documents


class _Annotations:
    def __init__(self, path: Path, catalogue: Catalogue, by_line: bool) -> None:
        self._catalogue, self._by_line = catalogue, by_line
        with open_text(path) as file:
            lines = check_decoded(file.read()).split("\n")
        self.problems: list[tuple[int, str]] = []
        self._spans: dict[str, LabelledSpan | None] = {}
        self._events: dict[str, LabelledEvent] = {}
        self._text = _text(path.with_suffix(".txt"), lines)
        # A line may refer to a later one, so spans are read first, then events, then the rest.
        for number, line in sorted(enumerate(lines, 1), key=lambda n: -"ET".find(n[1][:1] or "-")):
            try:
                self._read(line)
            except BadInputError as error:
                self.problems.append((number, str(error)))

    def documents(self, name: str) -> Iterator[LabelledDocument]:
        parts = re.finditer(r"[^\r\n]+" if self._by_line else r"(?s).+", self._text)
        for number, part in enumerate((part for part in parts if part.group().strip()), 1):
            events = [_moved(event, *part.span()) for event in self._events.values()]
            fields = {"id": f"{name}-{number}" if self._by_line else name, "text": part.group()}
            yield parse({**fields, "events": [e for e in events if e]}, self._catalogue)

    def _read(self, line: str) -> None:
        if match := _SPAN.fullmatch(line):
            self._spans[match[1]] = None  # so that its events are not blamed for it too
            if not (span := _span(match, self._text)):
                raise BadInputError(f"{match[3]!r} is not the text at {match[2]}")
            self._spans[match[1]] = span
        elif match := _EVENT.fullmatch(line):
            self._events[match[1]] = self._event(match[2], match[3], match[4].split())
        elif match := _STATUS.fullmatch(line):
            if match[2] not in get_args(Status):
                raise BadInputError(f"a status is one of {', '.join(get_args(Status))}")
            if event := self._events.get(match[1]):
                self._events[match[1]] = event.model_copy(update={"status": match[2]})
        elif line.strip() and not line.startswith(_NOT_NEEDED):
            raise BadInputError("not a brat annotation")

    def _event(self, name: str, trigger: str, links: Sequence[str]) -> LabelledEvent:
        if not (definition := self._catalogue.types.get(name)):
            raise BadInputError(f"the catalogue has no type {name!r}")
        pairs = [link.rsplit(":", 1) for link in links]
        if missing := {trigger, *(target for _, target in pairs)} - self._spans.keys():
            raise BadInputError(f"there is no span {min(missing)}")
        arguments: dict[str, list[Value]] = {}
        for role, target in pairs:
            # brat numbers the repeats of a role: partner, partner2.
            role = role if role in definition.roles else role.rstrip("0123456789")
            if role not in definition.roles:
                raise BadInputError(f"{name} has no role {role!r}")
            if span := self._spans[target]:
                arguments.setdefault(role, []).append(span)
        event = LabelledEvent(type=name, trigger=self._spans[trigger], arguments=arguments)
        spans = _spans_of(event)
        whole = self._text[
            min((s.start for s in spans), default=0) : max((s.end for s in spans), default=0)
        ]
        if self._by_line and "\n" in whole:
            raise BadInputError("this event is on several lines, and each line is a document")
        return event


def _text(path: Path, annotations: Sequence[str]) -> str:
    """With its carriage returns, unless the offsets were counted without them."""
    with open_text(path) as file:
        file.reconfigure(newline="")  # type: ignore[attr-defined]
        text = check_decoded(file.read())
    spans = [match for line in annotations if (match := _SPAN.fullmatch(line))]
    readings = (text, text.replace("\r\n", "\n"))
    return max(readings, key=lambda reading: sum(bool(_span(m, reading)) for m in spans))


def _span(match: re.Match[str], text: str) -> LabelledSpan | None:
    """brat cuts a span at a line break, so fragments count as all that they enclose."""
    fragments = [[int(n) for n in pair.split()] for pair in match[2].split(";")]
    if not match[3].strip() or " ".join(text[a:b] for a, b in fragments) != match[3]:
        return None
    start, end = fragments[0][0], fragments[-1][1]
    return LabelledSpan(text=text[start:end], start=start, end=end)


def _spans_of(event: LabelledEvent) -> list[LabelledSpan]:
    return [value for _, value in event.values() if isinstance(value, LabelledSpan)]


def _moved(event: LabelledEvent, start: int, end: int) -> LabelledEvent | None:
    """The event in offsets of `text[start:end]`, if that is where it is."""
    if not start <= _spans_of(event)[0].start < end:
        return None

    def move(value: Value | None) -> Value | None:
        if isinstance(value, LabelledSpan):
            return LabelledSpan(text=value.text, start=value.start - start, end=value.end - start)
        return value

    arguments = {role: list(map(move, values)) for role, values in event.arguments.items()}
    return event.model_copy(update={"trigger": move(event.trigger), "arguments": arguments})


def write_project(folder: Path, sentences: Sequence[str], types: Mapping[str, EventType]) -> None:
    """Files of sentences, one to a line, and the configuration to annotate these types in them."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, start in enumerate(range(0, len(sentences), _SENTENCES_IN_A_FILE), 1):
        lines = "".join(f"{line}\n" for line in sentences[start : start + _SENTENCES_IN_A_FILE])
        (folder / f"{number:04}.txt").write_text(lines, encoding="utf-8", newline="\n")
        (folder / f"{number:04}.ann").touch()
    kinds = sorted({role.kind for each in types.values() for role in each.roles.values()})
    events = [
        f"{name}\t"
        + ", ".join(f"{r}{'*' if role.many else '?'}:{role.kind}" for r, role in each.roles.items())
        for name, each in types.items()
    ]
    status = f"status\tArg:<EVENT>, Value:{'|'.join(get_args(Status))}"
    lines = "\n".join(
        ["[entities]", *kinds, "[relations]", "[events]", *events, "[attributes]", status]
    )
    (folder / "annotation.conf").write_text(f"{lines}\n", encoding="utf-8")
