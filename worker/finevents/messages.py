"""The two public messages: a news item in, an event out."""

import re
from collections.abc import Callable
from typing import Literal, Self

from pydantic import (
    AwareDatetime,
    BaseModel,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

MAX_CHARACTERS = 1_000_000
_SURROGATE = re.compile(r"[\ud800-\udfff]")

Status = Literal["occurred", "planned", "ended", "denied"]
Action = Literal["created", "updated", "withdrawn"]
Cause = Literal["live", "late", "reprocess"]
Bound = Literal["max", "min", "approx"]
TextField = Literal["title", "text"]


class News(BaseModel, frozen=True):
    """One version of a news item. `source` and `id` name the item."""

    # At four bytes a character, the two together still fit a PostgreSQL index entry.
    id: str = Field(min_length=1, max_length=512)
    source: str = Field(default="default", min_length=1, max_length=128)
    title: str | None = None
    text: str | None = None
    published_at: AwareDatetime | None = None
    updated_at: AwareDatetime | None = None
    url: str | None = None
    withdrawn: bool = False

    @property
    def size(self) -> int:
        return len(self.title or "") + len(self.text or "")

    @field_validator("id", "source", mode="before")
    @classmethod
    def _read_integer(cls, value: object) -> object:
        return str(value) if isinstance(value, int) and not isinstance(value, bool) else value

    @field_validator("title", "text", "url", mode="before")
    @classmethod
    def _replace_surrogates(cls, value: object) -> object:
        # Half an emoji, left by a feed that cut its text, cannot be stored or sent. One
        # replacement character each keeps the item and every offset into it.
        return _SURROGATE.sub("\ufffd", value) if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_content(self) -> Self:
        if self.size > MAX_CHARACTERS:
            raise ValueError(f"{self.size:,} characters; the limit is {MAX_CHARACTERS:,}")
        if not self.size and not self.withdrawn:
            raise ValueError("an item needs a title or a text")
        return self


class Span(BaseModel, frozen=True):
    """`text` is `news[field][start:end]` of the item as it arrived, in code points."""

    text: str
    field: TextField
    start: int
    end: int


class Argument(Span, frozen=True):
    """A span and what it means; `value` is null when the text does not settle it."""

    confidence: float
    value: str | None = None
    value_max: str | None = None
    unit: str | None = None
    bound: Bound | None = None


class Security(BaseModel, frozen=True):
    symbol: str
    name: str | None
    role: str = Field(description="The role in which the company appears, or `filer`.")


class Event(BaseModel, frozen=True):
    """One revision of an event. Fields that need a database are null until it is stored."""

    schema_version: Literal[1] = 1
    id: str
    revision: int = 1
    action: Action = "created"
    cause: Cause | None = None
    position: int | None = None
    type: str
    status: Status
    confidence: float
    news_id: str
    source: str
    model: str
    published_at: AwareDatetime | None = None
    received_at: AwareDatetime | None = None
    stored_at: AwareDatetime | None = None
    story_id: str | None = None
    novel: bool | None = None
    securities: list[Security] = []
    trigger: Span | None = None
    arguments: dict[str, list[Argument]]


def describe(error: ValidationError, name: Callable[[str], str] = str) -> str:
    """One line that names each wrong field and never repeats its content."""
    faults = []
    for fault in error.errors(include_input=False):
        place = ".".join(map(str, fault["loc"]))
        message = fault["msg"].removeprefix("Value error, ")
        faults.append(f"{name(place)}: {message}" if place else message)
    return "; ".join(faults)
