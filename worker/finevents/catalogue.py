"""The event types and their roles, read from one TOML file."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, StringConstraints, ValidationError, model_validator

from finevents.errors import SetupError
from finevents.messages import describe

DEFAULT_CATALOGUE = Path(__file__).with_name("catalogue.toml")
TRIGGER = "trigger"  # labelled and extracted like a role, but no type may declare it

Kind = Literal["name", "text", "shares", "money", "price", "percent", "number", "date"]
# Names become SQL views and columns, with suffixes, so they are short plain identifiers.
Identifier = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,39}$")]


class Role(BaseModel, frozen=True, extra="forbid"):
    kind: Kind
    label: str
    many: bool = False


class EventType(BaseModel, frozen=True, extra="forbid"):
    label: str
    parties: tuple[str, ...] = Field(min_length=1)
    single: bool = False
    excludes: tuple[str, ...] = ()
    triggers: tuple[str, ...] = ()
    roles: dict[Identifier, Role]

    @model_validator(mode="after")
    def _check_roles(self) -> Self:
        if unknown := set(self.parties) - set(self.roles):
            raise ValueError(f"parties that are not roles: {', '.join(sorted(unknown))}")
        if TRIGGER in self.roles:
            raise ValueError(f"a role cannot be named {TRIGGER}")
        return self


class Catalogue(BaseModel, frozen=True, extra="forbid"):
    types: dict[Identifier, EventType]

    def rivals(self, name: str) -> set[str]:
        """The types that `name` excludes, or that exclude it."""
        excluding = (other for other, each in self.types.items() if name in each.excludes)
        return {*self.types[name].excludes, *excluding} - {name}

    @staticmethod
    def load(path: Path) -> "Catalogue":
        try:
            return Catalogue.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        except ValidationError as error:
            raise SetupError(f"{path}: {describe(error)}") from error
        except (OSError, ValueError) as error:
            raise SetupError(f"{path}: {error}") from error

    @staticmethod
    @cache
    def default() -> "Catalogue":
        return Catalogue.load(DEFAULT_CATALOGUE)
