"""Trains the extractors that tag spans: PIEE's three heads, BERT-MultiCNN and its baselines."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, Self

from pydantic import Field, model_validator
from torch import Tensor, nn

from finevents.catalogue import Catalogue
from finevents.errors import BadInputError
from finevents.extraction.piee.layout import LABELS, Labels
from finevents.extraction.piee.reader import SpanReader
from finevents.extraction.records import Passage
from finevents.inference.bundle import ExtractorSpec
from finevents.inference.vocabulary import Vocabulary
from finevents.text.document import Document
from finevents.text.windows import windows
from finevents_training.data.labelled import LabelledDocument, LabelledEvent, LabelledSet
from finevents_training.data.tagged import ExampleMaker, ExampleStream, labelled_roles
from finevents_training.export import write_model
from finevents_training.loop import Batch, train
from finevents_training.networks import heads, layers
from finevents_training.networks.embeddings import character_embedding, training_vocabulary
from finevents_training.networks.pretrained import PretrainedEncoder
from finevents_training.networks.tagger import Tagger, TypeClassifier
from finevents_training.recipe import Job, Recipe, Trained
from finevents_training.scoring import Scores, from_record
from finevents_training.torch_backend import TorchBackend

_CONTEXTS = {"multicnn": layers.MultiCNN, "bilstm": layers.BiLSTM, "idcnn": layers.IDCNN}
_CALIBRATION_ROWS = 48
_DOCUMENTS_AT_ONCE = 256


class TaggerRecipe(Recipe, frozen=True):
    head: Literal["crf", "softmax", "mrc", "biaffine"]
    encoder: str | None = None  # a Hugging Face name or folder; unset: character embeddings alone
    layers: int | None = Field(None, ge=1)  # keeps only the encoder's first layers
    embeddings: str | None = None  # without an encoder: a word2vec file, or an encoder to take from
    embedding_width: int = Field(128, ge=1)
    context: Literal["none", "multicnn", "bilstm", "idcnn"] = "none"
    hidden: int = Field(256, ge=2)  # of the context layers and the biaffine head
    type_prior: bool = True
    # Set, the model is a joint one: it tells the type itself, from C1 and C2 or from C2 alone.
    sentence_vector: Literal["fused", "mean"] | None = None
    agreement: float = Field(0, ge=0)  # the weight of the loss between C1 and C2
    dropout: float = Field(0.1, ge=0, lt=1)
    batch_size: int = Field(16, ge=1)
    batch_tokens: int = Field(4096, ge=1)  # a batch of long rows is divided, which bounds memory
    negatives: float = Field(1, ge=0)  # rows without a value for each row with one, at most
    encoder_learning_rate: float = Field(2e-5, gt=0)
    learning_rate: float = Field(2e-4, gt=0)

    @model_validator(mode="after")
    def _check_joint(self) -> Self:
        if self.sentence_vector and (self.type_prior or self.head in ("mrc", "biaffine")):
            raise ValueError("a joint model has the head crf or softmax, and type_prior = false")
        return self

    def run(self, job: Job) -> Trained:
        task = TaggerTask(self, job.sets, job.catalogue)
        outcome = train(task, self.training, job.checkpoints / "tagger.pt", "extractor")
        return Trained([task.export(job.out)], outcome.best)

    def network(self, vocabulary: Vocabulary, labels: Labels) -> Tagger:
        encoder: nn.Module
        if self.encoder:
            encoder = pretrained = PretrainedEncoder(self.encoder, vocabulary, self.layers)
            encoded = pretrained.width
        else:
            encoder = character_embedding(self.embeddings, vocabulary, self.embedding_width)
            encoded = self.embedding_width
        layer = _CONTEXTS.get(self.context)
        context = layer(encoded, self.hidden) if layer else None
        width, count = self.hidden if context else encoded, len(labels.names) + 1
        head: heads.Head
        if self.head == "mrc":
            head = heads.MrcHead(width)
        elif self.head == "biaffine":
            head = heads.BiaffineHead(width, count, self.hidden)
        else:
            head = heads.TagHead(width, count, crf=self.head == "crf")
        classifier = None
        if self.sentence_vector:
            first = encoded if self.sentence_vector == "fused" else None
            classifier = TypeClassifier(first, width, len(labels.roles), self.agreement)
        return Tagger(encoder, context, head, classifier, self.dropout)


class TaggerTask:
    def __init__(
        self, recipe: TaggerRecipe, sets: Sequence[LabelledSet], catalogue: Catalogue
    ) -> None:
        self._recipe, self._sets, self._catalogue = recipe, sets, catalogue
        self._labels = labelled_roles(sets, catalogue)
        source, prompts = recipe.encoder or recipe.embeddings, catalogue.model_dump_json()
        self._vocabulary = training_vocabulary(sets, source, prompts)
        self.spec = self._spec()
        maker = ExampleMaker(self.spec, catalogue, self._vocabulary, self._labels)
        examples = (e for s in sets for doc in s.train for e in maker.examples(doc, s.scope))
        self.batches = ExampleStream(
            examples, maker, recipe.batch_size, recipe.batch_tokens, recipe.negatives
        )
        if not self.batches.positive:
            raise BadInputError("no labelled value of the training data occurs in its text")
        self.module = recipe.network(self._vocabulary, self._labels)

    def _spec(self) -> ExtractorSpec:
        recipe = self._recipe
        decoder = "joint" if recipe.sentence_vector else recipe.head.replace("softmax", "crf")
        # A joint model that never saw a document without events needs the detector after all.
        knows_quiet = any(not doc.events for labelled in self._sets for doc in labelled.train)
        fields = {"name": decoder, "version": 0, "decoder": decoder}
        fields |= {"types": tuple(self._labels.roles), "type_prior": recipe.type_prior}
        fields["detection_threshold"] = 0 if decoder == "joint" and knows_quiet else 0.5
        return ExtractorSpec.model_validate(fields)

    def parameter_groups(self) -> list[dict[str, Any]]:
        recipe, named = self._recipe, dict(self.module.named_parameters())
        slow = [named.pop(n) for n in list(named) if recipe.encoder and n.startswith("encoder.")]
        groups = [(slow, recipe.encoder_learning_rate), ([*named.values()], recipe.learning_rate)]
        return [{"params": parameters, "lr": rate} for parameters, rate in groups if parameters]

    def loss(self, batch: Batch) -> Tensor:
        return self.module.loss(batch)

    def score(self) -> float | None:
        """Record F1, averaged over the sets with events in their dev part."""
        scored, share = [], self._dev_share()
        for labelled in (s for s in self._sets if any(document.events for document in s.dev)):
            scores = Scores(labelled.scope)
            dev = labelled.dev[: math.ceil(share * len(labelled.dev))]
            for document, events in zip(dev, self.predict(dev), strict=True):
                scores.add(document, events)
            scored.append(scores.total().f1)
        return fmean(scored) if scored else None

    def _dev_share(self) -> float:
        """All of dev, unless a short trial would then read more to score than to train."""
        rows = len(self.batches.positive) + len(self.batches.negative)
        dev_rows = (
            rows * sum(len(s.dev) for s in self._sets) / sum(len(s.train) for s in self._sets)
        )
        trained_rows = (self._recipe.training.steps or math.inf) * self._recipe.batch_size
        return min(trained_rows / (dev_rows or 1), 1)

    def predict(
        self,
        documents: Sequence[LabelledDocument],
        detected: Sequence[Mapping[str, float]] | None = None,
    ) -> Iterator[list[LabelledEvent]]:
        """Through the product's decoders. Unless types were `detected`, a joint model tells them
        itself and any other is given the labelled ones."""
        reader = self.reader()
        passages = []
        for i, labelled in enumerate(documents):
            document = Document(labelled.text, labelled.title)
            names = self.spec.types if self.module.classifier else [e.type for e in labelled.events]
            types = dict(detected[i]) if detected else dict.fromkeys(names, 1.0)
            passages.append(Passage(document, windows(document.text), types))
        for start in range(0, len(passages), _DOCUMENTS_AT_ONCE):
            some = passages[start : start + _DOCUMENTS_AT_ONCE]
            for passage, records in zip(some, reader.read(some), strict=True):
                yield [from_record(record, passage.document) for record in records]

    def reader(self) -> SpanReader:
        backend = TorchBackend(self.module, self.module.outputs)
        return SpanReader(self.spec, self._catalogue, self._vocabulary, self._learned(), backend)

    def export(self, folder: Path) -> ExtractorSpec:
        examples = [*self.batches.positive, *self.batches.negative]
        sample = random.Random(0).sample(examples, min(len(examples), _CALIBRATION_ROWS))
        rows, name = [example.tokens for example in sample], self.spec.name
        version = write_model(
            folder, name, self.module, rows, self.module.outputs, self._vocabulary
        )
        (folder / name / LABELS).write_text(self._learned().model_dump_json(), encoding="utf-8")
        return self.spec.model_copy(update={"version": version})

    def _learned(self) -> Labels:
        transitions = getattr(self.module.head, "transitions", None)
        learned = None if transitions is None else transitions.tolist()
        return Labels(roles=self._labels.roles, transitions=learned)
