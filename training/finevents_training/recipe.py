"""A recipe: a short TOML file that names a kind of model and its settings."""

import pkgutil
import tomllib
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from finevents.catalogue import Catalogue
from finevents.errors import SetupError
from finevents.inference.bundle import ModelSpec
from finevents.messages import describe
from finevents.resources import RECIPES
from finevents_training.data.labelled import LabelledSet
from finevents_training.loop import Schedule

KINDS = {
    "detector": "finevents_training.detector:DetectorRecipe",
    "tagger": "finevents_training.tagger:TaggerRecipe",
    "linked": "finevents_training.linked.recipe:LinkedRecipe",
}


@dataclass(frozen=True)
class Job:
    """What a recipe is run on, and where its work goes."""

    sets: Sequence[LabelledSet]
    catalogue: Catalogue
    data: Path  # the folder of the sets, which may hold unlabelled text too
    out: Path  # the new bundle; a recipe writes only its own models' folders
    checkpoints: Path  # a folder that is this job's alone, and outlives an interruption


@dataclass(frozen=True)
class Trained:
    """The models that were written: `ExtractorSpec`s, or a plain `ModelSpec` for the detector."""

    models: Sequence[ModelSpec]
    score: float | None = None  # on dev
    min_confidence: float | None = None  # unset: that of the base bundle


class Recipe(BaseModel, frozen=True, extra="forbid"):
    """Each kind is a subclass with its own fields, listed in `KINDS`."""

    kind: str
    training: Schedule

    @abstractmethod
    def run(self, job: Job) -> Trained:
        """Trains, and exports into `job.out`. Torch has been seeded."""

    def limited_to(self, steps: int) -> "Recipe":
        """This recipe with none of its schedules longer than `steps`."""
        shorter = {
            name: value.limited_to(steps) for name, value in self if isinstance(value, Schedule)
        }
        return self.model_copy(update=shorter)


def find_recipe(name: str | Path) -> Path:
    """A file, or the name of one of the bundled recipes."""
    for path in (Path(name), RECIPES / name, RECIPES / f"{name}.toml"):
        if path.is_file():
            return path
    known = ", ".join(sorted(path.stem for path in RECIPES.glob("*.toml")))
    raise SetupError(f"no recipe {name}; the bundled ones are {known}")


def load_recipe(name: str | Path, *changes: Mapping[str, Any]) -> Recipe:
    """`changes` are nested like the file, as in `{"training": {"steps": 5}}`."""
    path = find_recipe(name)
    fields = reduce(_merged, changes, _read(path, ()))
    if (kind := str(fields.get("kind"))) not in KINDS:
        raise SetupError(f"{path}: kind must be one of {', '.join(KINDS)}")
    recipe_class: type[Recipe] = pkgutil.resolve_name(KINDS[kind])
    try:
        return recipe_class.model_validate(fields)
    except ValidationError as error:
        raise SetupError(f"{path}: {describe(error)}") from error


def _read(path: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    """The file's fields over those of the recipe that it `extends`, beside it or bundled."""
    if path.resolve() in children:
        raise SetupError(f"{path} extends itself")
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SetupError(f"{path}: {error}") from error
    if not (parent := str(fields.pop("extends", ""))):
        return fields
    beside = path.parent / f"{parent.removesuffix('.toml')}.toml"
    inherited = find_recipe(beside if beside.is_file() and beside != path else parent)
    return _merged(_read(inherited, (*children, path.resolve())), fields)


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merged(base[key], value) if nested else value
    return merged
