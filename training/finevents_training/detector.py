"""Trains a detector: which types a passage may hold. A set teaches only the types in its scope."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from finevents.catalogue import Catalogue
from finevents.errors import BadInputError
from finevents.extraction.detection import bag
from finevents.inference.bundle import ModelSpec
from finevents.inference.padding import bucket
from finevents.inference.vocabulary import UNKNOWN, Tokens, Vocabulary
from finevents.text.document import Document
from finevents.text.windows import passages
from finevents_training.data.batching import shuffled, similar_lengths
from finevents_training.data.labelled import LabelledDocument, LabelledSet, Scope
from finevents_training.export import write_model
from finevents_training.loop import Batch, train
from finevents_training.networks.detector import Detector, Pooling
from finevents_training.networks.embeddings import character_embedding, training_vocabulary
from finevents_training.networks.layers import BiLSTM, Convolution
from finevents_training.recipe import Job, Recipe, Trained
from finevents_training.torch_backend import TorchBackend

# From a seed, an endless stream of documents, each with what its labels cover.
DocumentStream = Callable[[int], Iterator[tuple[LabelledDocument, Scope]]]
_OUTPUTS = ("scores",)
_CALIBRATION_ROWS = 256


class DetectorRecipe(Recipe, frozen=True):
    encoder: Literal["cnn", "bilstm"]
    pooling: Pooling
    embeddings: str | None = None  # a word2vec text file, or an encoder's name or folder
    embedding_width: int = Field(128, ge=1)
    hidden: int = Field(256, ge=2)
    kernel: int = Field(3, ge=1)
    dropout: float = Field(0.1, ge=0, lt=1)
    positive_weight: float = Field(1, gt=0)  # above 1, a missed type costs more than a false one
    batch_size: int = Field(32, ge=1)
    learning_rate: float = Field(1e-3, gt=0)

    def run(self, job: Job) -> Trained:
        task = DetectorTask(self, job.sets, job.catalogue)
        outcome = train(task, self.training, job.checkpoints / "detector.pt", "detector")
        return Trained([task.export(job.out)], outcome.best)

    def network(self, vocabulary: Vocabulary, types: int) -> Detector:
        width, hidden = self.embedding_width, self.hidden
        embedding = character_embedding(self.embeddings, vocabulary, width)
        is_cnn = self.encoder == "cnn"
        context = Convolution(width, hidden, self.kernel) if is_cnn else BiLSTM(width, hidden)
        return Detector(embedding, context, hidden, self.pooling, types, self.dropout)


class _Bag(NamedTuple):
    tokens: Tokens  # [windows, length]
    present: list[bool]
    known: list[bool]


@dataclass(frozen=True)
class _Bags:
    """A `BatchStream` of each document's first passage."""

    documents: DocumentStream
    vocabulary: Vocabulary
    types: tuple[str, ...]
    size: int

    def __call__(self, seed: int) -> Iterator[Batch]:
        groups = similar_lengths(self.stream(seed), self.size, lambda b: b.tokens.shape[1], seed)
        return map(self._collate, groups)

    def stream(self, seed: int) -> Iterator[_Bag]:
        return (self._labelled(document, scope) for document, scope in self.documents(seed))

    def rows(self, labelled: LabelledDocument) -> list[Tokens]:
        """One for each passage."""
        text = Document(labelled.text, labelled.title).text
        rows = [bag(self.vocabulary, text, passage) for passage in passages(text)]
        return rows or [np.full((1, 1), UNKNOWN, np.int32)]

    def _labelled(self, labelled: LabelledDocument, scope: Scope) -> _Bag:
        present = {event.type for event in labelled.events}
        return _Bag(
            self.rows(labelled)[0],
            [name in present for name in self.types],
            [name in scope.roles for name in self.types],
        )

    @staticmethod
    def _collate(bags: Sequence[_Bag]) -> Batch:
        """The windows of all bags in one array, so that short bags cost no padding windows.
        `slots[bag]` are its windows' places there, and -1 after the last."""
        counts = [len(each.tokens) for each in bags]
        length = bucket(max(each.tokens.shape[1] for each in bags))
        windows = np.zeros((-(-sum(counts) // 8) * 8, length), np.int32)
        slots = np.full((len(bags), max(counts)), -1)
        for i, (each, end) in enumerate(zip(bags, np.cumsum(counts), strict=True)):
            count, width = each.tokens.shape
            windows[end - count : end, :width] = each.tokens
            slots[i, :count] = range(end - count, end)
        return {
            "windows": torch.from_numpy(windows),
            "slots": torch.from_numpy(slots),
            "present": torch.tensor([each.present for each in bags], dtype=torch.float32),
            "known": torch.tensor([each.known for each in bags]),
        }


class DetectorTask:
    def __init__(
        self,
        recipe: DetectorRecipe,
        sets: Sequence[LabelledSet],
        catalogue: Catalogue,
        documents: DocumentStream | None = None,
    ) -> None:
        """Learns the types that the sets have examples of; from `documents`, every type."""
        self._recipe, self._sets = recipe, sets
        labelled = [(document, each.scope) for each in sets for document in each.train]
        seen = {event.type for document, _ in labelled for event in document.events}
        types = tuple(name for name in catalogue.types if documents or name in seen)
        if not types:
            raise BadInputError("the training data has no events")
        self.spec = ModelSpec(name="detector", version=0, types=types)
        vocabulary = training_vocabulary(sets, recipe.embeddings)
        documents = documents or partial(shuffled, labelled)
        self.batches = _Bags(documents, vocabulary, types, recipe.batch_size)
        self.module = recipe.network(vocabulary, len(types))

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [{"params": list(self.module.parameters()), "lr": self._recipe.learning_rate}]

    def loss(self, batch: Batch) -> Tensor:
        slots, present = batch["slots"], batch["present"]
        vectors = functional.embedding(slots.clamp(min=0), self.module.encode(batch["windows"]))
        logits = self.module.logits(vectors, slots >= 0).float()
        weights = batch["known"] * (1 + (self._recipe.positive_weight - 1) * present)
        total = functional.binary_cross_entropy_with_logits(
            logits, present, weights, reduction="sum"
        )
        return total / len(slots)

    def score(self) -> float | None:
        """Average precision over all dev (document, type) pairs, which needs no threshold."""
        scores, present = self._dev_pairs()
        if not present.any():
            return None
        hits = present[np.argsort(-scores)]
        return float((hits.cumsum() / np.arange(1, len(hits) + 1))[hits].mean())

    def _dev_pairs(self) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """The score and the truth of each (document, type) that a dev set labels."""
        pairs = [
            (score, any(event.type == name for event in document.events))
            for each in self._sets
            for document, scores in zip(each.dev, self.predict(each.dev), strict=True)
            for name, score in scores.items()
            if name in each.scope.roles
        ]
        return np.array([p[0] for p in pairs], np.float32), np.array([p[1] for p in pairs], bool)

    def predict(self, documents: Sequence[LabelledDocument]) -> list[dict[str, float]]:
        """Each document's score for each type: the highest of its passages."""
        rows = [self.batches.rows(document) for document in documents]
        backend = TorchBackend(self.module, _OUTPUTS)
        outputs = iter(backend.run(self.spec, [row for each in rows for row in each]))
        best = (np.max([o["scores"] for o in islice(outputs, len(each))], 0) for each in rows)
        return [dict(zip(self.spec.types, scores.tolist(), strict=True)) for scores in best]

    def export(self, folder: Path) -> ModelSpec:
        rows = [each.tokens for each in islice(self.batches.stream(0), _CALIBRATION_ROWS)]
        vocabulary = self.batches.vocabulary
        version = write_model(folder, self.spec.name, self.module, rows, _OUTPUTS, vocabulary)
        return self.spec.model_copy(update={"version": version})
