"""From a recipe and a data folder to a complete bundle; and cross-validation of a recipe."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from finevents.catalogue import DEFAULT_CATALOGUE
from finevents.errors import SetupError
from finevents.inference.bundle import (
    CATALOGUE,
    MANIFEST,
    Bundle,
    ExtractorSpec,
    Manifest,
    ModelSpec,
)
from finevents.resources import DEFAULT_BUNDLE
from finevents_training.data.catalogues import extended_catalogue
from finevents_training.data.labelled import LabelledSet, read_sets
from finevents_training.data.splitting import split
from finevents_training.export import write_repository
from finevents_training.recipe import Job, Recipe, Trained

_MIN_CONFIDENCE = 0.5  # when neither the recipe nor a base bundle says otherwise


class Workshop:
    """One recipe with its data. Checkpoints lie in `<out>.checkpoints` until the work is done."""

    def __init__(
        self,
        recipe: Recipe,
        data: Path,
        out: Path,
        *,
        base: Path | None = None,
        catalogue: Path | None = None,
        only: Sequence[str] = (),
    ) -> None:
        self._recipe, self._data, self._out = recipe, data, out.resolve()
        if out.exists() and not (out / MANIFEST).is_file() and any(out.iterdir()):
            raise SetupError(f"{out} is neither empty nor a bundle")
        has_base = base or (DEFAULT_BUNDLE / MANIFEST).is_file()
        self._base = Bundle.load(base) if has_base else None
        known = self._base.folder / CATALOGUE if self._base else DEFAULT_CATALOGUE
        self._catalogue_text, self._catalogue = extended_catalogue(known, catalogue)
        self._sets = read_sets(data, self._catalogue, only)
        self._check_added_roles()
        self._checkpoints = self._out.with_name(f"{self._out.name}.checkpoints")

    def _check_added_roles(self) -> None:
        """An extractor of the base cannot fill a role that it never saw."""
        labelled = {e.type for each in self._sets for doc in each.train for e in doc.events}
        retrained = set() if self._recipe.kind == "detector" else labelled
        for name, before in self._base.catalogue.types.items() if self._base else ():
            if (
                self._catalogue.types[name].roles.keys() != before.roles.keys()
                and name not in retrained
            ):
                raise SetupError(f"{name} has a new role: train an extractor on examples of it")

    def train(self, name: str) -> tuple[Bundle, float | None]:
        """Writes the bundle, whose name starts with `name`, and gives its dev score."""
        with TemporaryDirectory() as scratch:
            fresh, staged = Path(scratch, "fresh"), Path(scratch, "staged")
            job = self._job(self._sets, fresh)
            trained = self._run(job)
            manifest = self._assemble(trained, name, fresh, staged)
            bundle = Bundle(staged, manifest, self._catalogue)
            write_repository(bundle, "cpu", self._out, prune=True)
        self._forget([job])
        return Bundle.load(self._out), trained.score

    def cross_validate(self, folds: int) -> Iterator[float | None]:
        """Each fold's score. A set's train and dev parts are pooled and dealt anew."""
        seed = self._recipe.training.seed
        dealt = [split([*s.train, *s.dev], [1] * folds, seed) for s in self._sets]
        jobs = []
        for fold in range(folds):
            sets = [
                replace(
                    labelled,
                    train=[doc for i, part in enumerate(parts) if i != fold for doc in part],
                    dev=parts[fold],
                )
                for labelled, parts in zip(self._sets, dealt, strict=True)
            ]
            with TemporaryDirectory() as scratch:
                jobs.append(self._job(sets, Path(scratch)))
                yield self._run(jobs[-1]).score
        self._forget(jobs)

    def _job(self, sets: Sequence[LabelledSet], out: Path) -> Job:
        """Only the same recipe on the same data and catalogue finds an earlier checkpoint."""
        digest = hashlib.sha256(f"{self._recipe!r}{self._catalogue_text}".encode())
        for part in (part for labelled in sets for part in (labelled.train, labelled.dev)):
            digest.update("".join([*(doc.model_dump_json() for doc in part), "\n"]).encode())
        checkpoints = self._checkpoints / digest.hexdigest()[:12]
        return Job(sets, self._catalogue, self._data, out, checkpoints)

    def _run(self, job: Job) -> Trained:
        job.out.mkdir(exist_ok=True)
        job.checkpoints.mkdir(parents=True, exist_ok=True)
        torch.manual_seed(self._recipe.training.seed)
        return self._recipe.run(job)

    def _forget(self, jobs: Sequence[Job]) -> None:
        for folder in {job.checkpoints for job in jobs}:
            shutil.rmtree(folder)
        if not any(self._checkpoints.iterdir()):
            self._checkpoints.rmdir()

    def _assemble(self, trained: Trained, name: str, fresh: Path, staged: Path) -> Manifest:
        """The new models, and those of the base that they leave something to do."""
        served = {t for m in trained.models if isinstance(m, ExtractorSpec) for t in m.types}
        kept: list[ModelSpec] = []
        if base := self._base:
            kept = [m for m in base.manifest.extractors if not served.issuperset(m.types)]
            if all(isinstance(model, ExtractorSpec) for model in trained.models):
                kept.append(base.manifest.detector)
            for model in kept:
                shutil.copytree(base.folder / model.name, staged / model.name)
        models = []
        for model in trained.models:
            names = (f"{model.name}_{n}" if n > 1 else model.name for n in count(1))
            free = next(each for each in names if not (staged / each).exists())
            shutil.copytree(fresh / model.name, staged / free)
            models.append(model.model_copy(update={"name": free}))
        models += kept
        extractors = tuple(model for model in models if isinstance(model, ExtractorSpec))
        detectors = [model for model in models if not isinstance(model, ExtractorSpec)]
        if not extractors or not detectors:
            raise SetupError("there is no base bundle to take the other models from")
        inherited = base.manifest.min_confidence if base else _MIN_CONFIDENCE
        versions = hashlib.sha256(str([model.version for model in models]).encode())
        manifest = Manifest(
            name=f"{name}-{versions.hexdigest()[:8]}",
            min_confidence=inherited if trained.min_confidence is None else trained.min_confidence,
            detector=detectors[0],
            extractors=extractors,
        )
        (staged / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
        (staged / CATALOGUE).write_text(self._catalogue_text, encoding="utf-8")
        return manifest
