"""The labelled format: one document a line, in `<set>.train.jsonl` and `<set>.dev.jsonl`."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError, model_validator

from finevents.catalogue import TRIGGER, Catalogue
from finevents.errors import BadInputError
from finevents.files.encoding import open_text
from finevents.files.json_stream import read_values
from finevents.messages import MAX_CHARACTERS, Status, describe

_PROBLEMS_SHOWN = 5


class LabelledSpan(BaseModel, frozen=True):
    """A value with offsets into the document's `text`, before any cleaning."""

    text: str
    start: int
    end: int


Value = str | LabelledSpan


def text_of(value: Value) -> str:
    return value if isinstance(value, str) else value.text


class LabelledEvent(BaseModel, frozen=True):
    type: str
    status: Status | None = None
    trigger: Value | None = None
    arguments: dict[str, list[Value]]

    def values(self) -> Iterator[tuple[str, Value]]:
        """Every (role, value), the trigger among them."""
        if self.trigger:
            yield TRIGGER, self.trigger
        for role, values in self.arguments.items():
            for value in values:
                yield role, value


class LabelledDocument(BaseModel, frozen=True, coerce_numbers_to_str=True):
    id: str
    title: str | None = None
    text: str
    events: list[LabelledEvent]
    partial: bool = False  # the labels stop short: its other records are not negatives

    @model_validator(mode="after")
    def _check_content(self) -> Self:
        if not 0 < len(self.title or "") + len(self.text) <= MAX_CHARACTERS:
            raise ValueError(f"a document has 1 to {MAX_CHARACTERS:,} characters")
        for event in self.events:
            for role, value in event.values():
                if not text_of(value).strip():
                    raise ValueError(f"{role} has an empty value")
                if not isinstance(value, str) and (
                    value.start < 0 or self.text[value.start : value.end] != value.text
                ):
                    raise ValueError(f"{role} is not the text at {value.start}-{value.end}")
        return self

    def check_against(self, catalogue: Catalogue) -> None:
        for event in self.events:
            if event.type not in catalogue.types:
                raise BadInputError(f"the catalogue has no type {event.type!r}")
            if unknown := event.arguments.keys() - catalogue.types[event.type].roles.keys():
                raise BadInputError(f"{event.type} has no role {min(unknown)!r}")


@dataclass(frozen=True)
class Scope:
    """What a set labels. Anything else is unknown in its documents, not absent."""

    roles: Mapping[str, frozenset[str]]  # by type; includes TRIGGER where triggers are labelled
    complete: bool = False  # it has statuses for bundled types, or no events at all

    @staticmethod
    def of(documents: Iterable[LabelledDocument], catalogue: Catalogue) -> "Scope":
        events = [event for document in documents for event in document.events]
        roles: dict[str, set[str]] = defaultdict(set)
        for event in events:
            roles[event.type].update(event.arguments, [TRIGGER] if event.trigger else [])
        bundled = Catalogue.default().types
        complete = not events or any(event.status and event.type in bundled for event in events)
        if complete:
            # A type that a user has added since is unknown even here, unless the set uses it.
            for name in catalogue.types.keys() & {*bundled, *roles}:
                roles[name].update(catalogue.types[name].roles, [TRIGGER])
        return Scope({name: frozenset(known) for name, known in roles.items()}, complete)

    def labels(self, event_type: str, role: str) -> bool:
        return role in self.roles.get(event_type, ())


@dataclass(frozen=True)
class LabelledSet:
    name: str
    train: Sequence[LabelledDocument]
    dev: Sequence[LabelledDocument]
    scope: Scope


def parse(value: Any, catalogue: Catalogue) -> LabelledDocument:
    try:
        document = LabelledDocument.model_validate(value)
    except ValidationError as error:
        raise BadInputError(describe(error)) from error
    document.check_against(catalogue)
    return document


def read_json(
    path: Path, convert: Callable[[Any], LabelledDocument], report: Callable[[str], None]
) -> Iterator[tuple[int, LabelledDocument]]:
    """Each document of JSON Lines or an array, with its line. A bad one is reported instead."""
    with open_text(path) as file:
        for line, value in read_values(file):
            try:
                if isinstance(value, BadInputError):
                    raise value
                yield line, convert(value)
            except ValidationError as error:
                report(f"{path}:{line}: {describe(error)}")
            except BadInputError as error:
                report(f"{path}:{line}: {error}")


def read_documents(path: Path, catalogue: Catalogue) -> list[LabelledDocument]:
    """All of the file, or a `BadInputError` that names its bad lines."""
    problems: list[str] = []
    read = read_json(path, lambda value: parse(value, catalogue), problems.append)
    documents = [document for _, document in read]
    if len(problems) > _PROBLEMS_SHOWN:
        rest = f"and {len(problems) - _PROBLEMS_SHOWN} more, which `finevents data check` lists"
        problems[_PROBLEMS_SHOWN:] = [rest]
    if problems:
        raise BadInputError("; ".join(problems))
    return documents


def write_documents(path: Path, documents: Iterable[LabelledDocument]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{item.model_dump_json(exclude_defaults=True)}\n" for item in documents)


def read_sets(folder: Path, catalogue: Catalogue, only: Collection[str] = ()) -> list[LabelledSet]:
    """Every set in the folder, by name, or `only` those. Either part of a set may be missing."""
    files: dict[str, dict[str, Path]] = defaultdict(dict)
    for part in ("train", "dev"):
        for path in folder.glob(f"*.{part}.jsonl"):
            files[path.name.removesuffix(f".{part}.jsonl")][part] = path
    if missing := set(only) - files.keys():
        raise BadInputError(f"{folder} has no {min(missing)}.train.jsonl")
    sets = []
    for name in sorted(set(only) or files):
        parts = {part: read_documents(path, catalogue) for part, path in files[name].items()}
        train, dev = parts.get("train", []), parts.get("dev", [])
        sets.append(LabelledSet(name, train, dev, Scope.of([*train, *dev], catalogue)))
    if not any(labelled.train for labelled in sets):
        raise BadInputError(f"{folder} has no documents in a <set>.train.jsonl")
    return sets
