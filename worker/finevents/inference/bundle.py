"""A bundle: a Triton model repository that also describes itself.

bundle.json                     the manifest below
catalogue.toml
<model>/config.pbtxt
<model>/vocabulary.json
<model>/<version>/model.onnx    the graph that is served
<model>/weights.onnx            the unquantised graph, from which exports are made
<model>/linker.onnx             learned table filling; always runs in the worker
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from finevents.catalogue import Catalogue, Identifier
from finevents.errors import SetupError
from finevents.inference.vocabulary import Vocabulary
from finevents.messages import describe
from finevents.resources import DEFAULT_BUNDLE

MANIFEST = "bundle.json"
CATALOGUE = "catalogue.toml"


class ModelSpec(BaseModel, frozen=True, extra="forbid"):
    """A served graph. Its one input is `tokens`, int32, padded with zeros on any axis."""

    name: Identifier
    version: int  # derived from the weights and vocabulary, so it names exactly one model
    types: tuple[str, ...]  # the event types that it serves, in the order of its outputs


class ExtractorSpec(ModelSpec, frozen=True):
    decoder: Literal["mentions", "crf", "mrc", "biaffine", "joint"]
    type_prior: bool = True
    # The detector's score from which a type is looked for; 0 for a model that detects for itself.
    detection_threshold: float = 0.5
    # A linker is surer than it is right; its log odds are divided by this, as found on dev.
    temperature: float = 1.0


class Manifest(BaseModel, frozen=True, extra="forbid"):
    format: Literal[1] = 1
    name: str  # every event carries it as `model`
    min_confidence: float
    # Reads `tokens[batch, windows, length]` and gives `scores[batch, types]` between 0 and 1.
    detector: ModelSpec
    # A type belongs to the first extractor that serves it.
    extractors: tuple[ExtractorSpec, ...]

    @property
    def models(self) -> tuple[ModelSpec, ...]:
        return (self.detector, *self.extractors)


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest
    catalogue: Catalogue

    @staticmethod
    def load(folder: Path | None = None) -> "Bundle":
        folder = folder or DEFAULT_BUNDLE
        try:
            manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
        except OSError as error:
            raise SetupError(f"{folder} is not a model bundle: cannot read {MANIFEST}") from error
        except ValidationError as error:
            raise SetupError(f"{folder / MANIFEST}: {describe(error)}") from error
        return Bundle(folder, manifest, Catalogue.load(folder / CATALOGUE))

    def graph(self, model: ModelSpec) -> Path:
        return self.folder / model.name / str(model.version) / "model.onnx"

    def weights(self, model: ModelSpec) -> Path:
        return self.folder / model.name / "weights.onnx"

    def linker(self, model: ModelSpec) -> Path:
        return self.folder / model.name / "linker.onnx"

    def vocabulary(self, model: ModelSpec) -> Vocabulary:
        return Vocabulary.load(self.folder / model.name / "vocabulary.json")
