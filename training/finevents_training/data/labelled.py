"""The labelled format: one document a line, in `<set>.train.jsonl` and `<set>.dev.jsonl`."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError, model_validator

from finevents.catalogue import TRIGGER, Catalogue
from finevents.errors import BadInputError
from finevents.messages import Status, describe

_PROBLEMS_SHOWN = 20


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
    def _check_spans(self) -> Self:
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
    complete: bool = False  # it has statuses, or no events at all

    @staticmethod
    def of(documents: Iterable[LabelledDocument], catalogue: Catalogue) -> "Scope":
        events = [event for document in documents for event in document.events]
        roles: dict[str, set[str]] = defaultdict(set)
        for event in events:
            roles[event.type].update(event.arguments, [TRIGGER] if event.trigger else [])
        complete = not events or any(event.status for event in events)
        if complete:
            # A type that a user has added since is unknown even here, unless the set uses it.
            for name in catalogue.types.keys() & {*Catalogue.default().types, *roles}:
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


def read_lines(path: Path) -> list[str]:
    try:
        return path.read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        raise BadInputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise BadInputError(f"{path}: not UTF-8") from error


def refuse(problems: Sequence[str]) -> None:
    """Raises one error that lists the problems, if there are any."""
    if problems:
        hidden = len(problems) - _PROBLEMS_SHOWN
        rest = [f"and {hidden} more"] if hidden > 0 else []
        raise BadInputError("\n".join([*problems[:_PROBLEMS_SHOWN], *rest]))


def read_documents(path: Path, catalogue: Catalogue) -> list[LabelledDocument]:
    """Raises `BadInputError`, which names the bad lines."""
    documents, problems = [], []
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        try:
            document = LabelledDocument.model_validate_json(line)
            document.check_against(catalogue)
            documents.append(document)
        except ValidationError as error:
            problems.append(f"{path}:{number}: {describe(error)}")
        except BadInputError as error:
            problems.append(f"{path}:{number}: {error}")
    refuse(problems)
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
