r"""The template language and its parser.

    # a comment line
    === share_pledge:occurred *3      starts a template, with its events (1, 2...) and a weight
    {listed1>1.company}[公告|称]，{org1>1.pledgor}{=质押>1.trigger}{shares1>1.shares}@tail
    --- tail                          starts a fragment; definitions of one name are alternatives
    --- clause lawsuit:ended *2       a fragment that opens a new event each time it is used

`[a|b|]`          one of the alternatives
`@name` `@{name}` a fragment from any file of the same genre
`@{name#1}`       a fragment whose text is the same throughout the document, labelled at its first
                  use; `@{name#+}` is the same within one repeat or opened event
`{kind}`          a fresh value; `values.KINDS` lists the kinds, and `{row}` counts repeats
`{kind1}`         the same value throughout the document; `{kind1.full}` is another form of it.
                  Dates and share counts rise with the number, and prices fall
`{kind+}`         the same value within one repeat or opened event (also `{kind+2}`...)
`{=text>1.role}`  labelled text, which may hold alternatives and slots
`{~kind1>.role}`  prints nothing, and labels the value's first mention in the document
`<<2-6 ... >>`    a repeat; `<<2-6 type:status ... >>` opens a new event on each pass
`>1,2.role`       a label for events 1 and 2; `+` or nothing is the event last opened around it
                  (else event 1), and `*type` is every event of that type
`\[`              a literal bracket; likewise `\] \| \{ \} \@ \< \> \#`. HTML tags need no escape
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

from finevents.messages import Status
from finevents_training.synthetic.values import KINDS


class TemplateError(ValueError):
    """A template that cannot be parsed or rendered; the message starts with its file and line."""


@dataclass(frozen=True, slots=True)
class EventKind:
    type: str
    status: str


@dataclass(frozen=True, slots=True)
class Label:
    events: tuple[str, ...]
    role: str
    origin: str


@dataclass(frozen=True, slots=True)
class Choice:
    options: tuple["Body", ...]


@dataclass(frozen=True, slots=True)
class Slot:
    kind: str
    key: str
    form: str
    silent: bool
    labels: tuple[Label, ...]
    origin: str


@dataclass(frozen=True, slots=True)
class Marked:
    body: "Body"
    labels: tuple[Label, ...]


@dataclass(frozen=True, slots=True)
class Use:
    name: str
    key: str
    origin: str


@dataclass(frozen=True, slots=True)
class Repeat:
    least: int
    most: int
    event: EventKind | None
    body: "Body"


Node = str | Choice | Slot | Marked | Use | Repeat
Body = tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Block:
    """A template, or one definition of the fragment `name`."""

    name: str | None
    events: tuple[EventKind, ...]
    weight: float
    body: Body
    origin: str


_TEXT = re.compile(r"(?:\\.|</?[a-z][a-z0-9 =\"/]*>|<(?!<)|(?! >>)[^\\\[\]|{}@<>])+", re.DOTALL)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_USE = re.compile(r"@(?:\{(\w+)(?:#([+\d]\d*))?\}|(\w+))", re.ASCII)
_SLOT = re.compile(r"\{(~?)([a-z]+)(\+?\d*)(?:\.([a-z]+))?", re.ASCII)
_LABEL = re.compile(r">(\*[a-z_]+|[\d,+]*)\.([a-z_]+)")
_REPEAT = re.compile(r"<<(\d+)(?:-(\d+))?(?: ([a-z_]+:[a-z]+))? ?")
_WEIGHT = re.compile(r"\*\d+(?:\.\d+)?")


def parse(source: str, file: str) -> Iterator[Block]:
    lines = [
        (f"{file}:{number}", line)
        for number, line in enumerate(source.split("\n"), 1)
        if not line.startswith("#")
    ]
    starts = [i for i, (_, line) in enumerate(lines) if line[:4].rstrip() in ("===", "---")]
    for origin, line in lines[: starts[0] if starts else None]:
        if line.strip():
            raise TemplateError(f"{origin}: text before the first === or ---")
    for start, end in zip(starts, [*starts[1:], None], strict=False):
        yield _block(lines[start:end])


def walk(body: Body) -> Iterator[Node]:
    """Every node of a body, in every alternative, without entering fragments."""
    for node in body:
        yield node
        if isinstance(node, Choice):
            for option in node.options:
                yield from walk(option)
        elif isinstance(node, Marked | Repeat):
            yield from walk(node.body)


def _block(lines: list[tuple[str, str]]) -> Block:
    origin, header = lines[0]
    mark, *words = header.split()
    weight = float(words.pop()[1:]) if words and _WEIGHT.fullmatch(words[-1]) else 1.0
    if mark == "---" and len(words) not in (1, 2):
        raise TemplateError(f"{origin}: a fragment has a name and at most one event")
    name = words.pop(0) if mark == "---" else None
    events = tuple(_event_kind(word, origin) for word in words)
    return Block(name, events, weight, _Parser(lines[1:] or [(origin, "")]).body(), origin)


def _event_kind(word: str, origin: str) -> EventKind:
    event_type, _, status = word.partition(":")
    if status not in get_args(Status):
        raise TemplateError(f"{origin}: expected type:status, found {word!r}")
    return EventKind(event_type, status)


class _Parser:
    def __init__(self, lines: list[tuple[str, str]]) -> None:
        self.origins = [origin for origin, _ in lines]
        self.text = "\n".join(line for _, line in lines).rstrip("\n")
        self.at = 0

    def origin(self) -> str:
        return self.origins[self.text.count("\n", 0, self.at)]

    def error(self, problem: str) -> TemplateError:
        near = self.text[max(0, self.at - 15) : self.at + 15]
        return TemplateError(f"{self.origin()}: {problem} near {near!r}")

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def take(self, token: str) -> bool:
        if found := self.text.startswith(token, self.at):
            self.at += len(token)
        return found

    def expect(self, token: str) -> None:
        if not self.take(token):
            raise self.error(f"expected {token!r}")

    def body(self) -> Body:
        body = self.sequence()
        if self.at < len(self.text):
            raise self.error(f"unexpected {self.text[self.at]!r}")
        return body

    def sequence(self) -> Body:
        return tuple(iter(self.node, None))

    def node(self) -> Node | None:
        if found := self.match(_TEXT):
            return _ESCAPE.sub(r"\1", found[0])
        if found := self.match(_USE):
            return Use(found[1] or found[3], found[2] or "", self.origin())
        if found := self.match(_SLOT):
            return self.slot(found)
        if found := self.match(_REPEAT):
            return self.repeat(found)
        if self.take("{="):
            return Marked(self.sequence(), self.labels())
        if self.take("["):
            options = [self.sequence()]
            while self.take("|"):
                options.append(self.sequence())
            self.expect("]")
            return Choice(tuple(options))
        return None

    def slot(self, found: re.Match[str]) -> Slot:
        silent, kind, key, form = found.groups("")
        if kind not in KINDS:
            raise self.error(f"unknown kind {kind!r}")
        return Slot(kind, key, form, bool(silent), self.labels(), self.origin())

    def repeat(self, found: re.Match[str]) -> Repeat:
        least, most = int(found[1]), int(found[2] or found[1])
        if least > most:
            raise self.error("a repeat's counts are reversed")
        event = _event_kind(found[3], self.origin()) if found[3] else None
        body = self.sequence()
        self.take(" ")
        self.expect(">>")
        return Repeat(least, most, event, body)

    def labels(self) -> tuple[Label, ...]:
        labels = []
        while found := self.match(_LABEL):
            labels.append(Label(tuple((found[1] or "+").split(",")), found[2], self.origin()))
        self.expect("}")
        return tuple(labels)
