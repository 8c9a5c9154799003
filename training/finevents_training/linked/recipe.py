"""The default bundle's recipe: a compact extractor and a detector."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import torch
from pydantic import BaseModel, Field

from finevents.extraction.mentions import window_tokens
from finevents.inference.bundle import ExtractorSpec, ModelSpec
from finevents.inference.vocabulary import Vocabulary
from finevents.text.windows import MAX_VALUE, windows
from finevents_training.corpus.mixture import Corpus
from finevents_training.detector import DetectorRecipe, DetectorTask
from finevents_training.export import write_model, write_module
from finevents_training.linked.batches import batches
from finevents_training.linked.encoder import CompactEncoder
from finevents_training.linked.finder import MentionFinder
from finevents_training.linked.imitation import Imitation, Imitator
from finevents_training.linked.judge import judge, spec_of
from finevents_training.linked.linker import Linker, ServedLinker
from finevents_training.linked.network import Network
from finevents_training.linked.task import LinkedTask
from finevents_training.loop import Batch, train
from finevents_training.networks.embeddings import character_embedding
from finevents_training.networks.pretrained import pretrained_vocabulary
from finevents_training.recipe import Job, Recipe, Trained

_JUDGED, _JUDGED_ON_CPU = 100_000, 3_000  # characters of each dev set
# Unlike BERT, this encoder has no outliers that matter. Finer int8 steps bring the CPU and GPU
# graphs closer.
_RANGE_SHARE = 0.6


class Extractor(BaseModel, frozen=True, extra="forbid"):
    """A recipe's `[extractor]` table."""

    layers: str = Field(pattern="^[ca]+$")
    width: int
    hidden: int
    heads: int
    linker_width: int = Field(multiple_of=6)
    linker_layers: int
    dropout: float
    batch_tokens: int
    encoder_rate: float
    head_rate: float


class LinkedRecipe(Recipe, frozen=True):
    encoder: str  # the BERT whose embeddings start the extractor's, and that it imitates
    shares: dict[str, float]  # of the characters, by source
    extractor: Extractor
    imitation: Imitation
    detector: DetectorRecipe
    min_confidence: float
    detection_threshold: float
    temperature: float

    def run(self, job: Job) -> Trained:
        corpus = Corpus(job)
        vocabulary = pretrained_vocabulary(self.encoder, corpus.texts)
        task = self.task(job, corpus, vocabulary)
        train(task, self.training, job.checkpoints / "extractor.pt", "extractor")
        extractor = self.export(job, corpus, vocabulary, task.network)
        return Trained([self.train_detector(job, corpus), extractor], None, self.min_confidence)

    def limited_to(self, steps: int) -> Recipe:
        shorter = super().limited_to(steps)
        characters = min(self.imitation.characters, steps * self.imitation.batch_tokens)
        imitation = self.imitation.model_copy(update={"characters": characters})
        detector = self.detector.limited_to(steps)
        return shorter.model_copy(update={"detector": detector, "imitation": imitation})

    def train_detector(self, job: Job, corpus: Corpus) -> ModelSpec:
        documents = partial(corpus.typed_documents, self.shares)
        task = DetectorTask(self.detector, job.sets, job.catalogue, documents)
        train(task, self.detector.training, job.checkpoints / "detector.pt", "detector")
        return task.export(job.out)

    def task(self, job: Job, corpus: Corpus, vocabulary: Vocabulary) -> LinkedTask:
        e, saved = self.extractor, job.checkpoints / "imitation.pt"
        embedding = character_embedding(self.encoder, vocabulary, e.width)
        encoder = CompactEncoder(embedding, e.layers, e.hidden, e.heads, e.dropout)
        linker = Linker(job.catalogue, e.linker_width, e.linker_layers, e.dropout)
        network = Network(MentionFinder(encoder, e.width, e.linker_width), linker)
        lessons = self.imitation.lessons(
            self.encoder, vocabulary, corpus.texts, self.training, saved
        )
        on_gpu = self.training.torch_device().type == "cuda"
        return LinkedTask(
            network,
            Imitator(e.width, lessons, self.imitation.weight),
            partial(_batches, corpus, self.shares, vocabulary, e.batch_tokens),
            e.encoder_rate,
            e.head_rate,
            partial(judge, job, vocabulary, _JUDGED if on_gpu else _JUDGED_ON_CPU),
        )

    def export(
        self, job: Job, corpus: Corpus, vocabulary: Vocabulary, network: Network
    ) -> ExtractorSpec:
        spec = spec_of(job.catalogue)
        texts = [example.text for example in islice(corpus.stream(self.shares, 0), 300)]
        rows = [window_tokens(vocabulary, t, window) for t in texts for window in windows(t)[:3]]
        version = write_model(
            job.out,
            spec.name,
            network.finder,
            rows,
            MentionFinder.OUTPUTS,
            vocabulary,
            _RANGE_SHARE,
        )
        nodes = 7
        inputs = (
            torch.rand(nodes, self.extractor.linker_width),
            torch.rand(nodes, 2, 4),
            torch.randint(len(vocabulary), (nodes, MAX_VALUE), dtype=torch.int32),
            torch.tensor([0]),
        )
        write_module(
            job.out / spec.name / "linker.onnx",
            ServedLinker(network.linker),
            dict(zip(ServedLinker.INPUTS, inputs, strict=True)),
            ServedLinker.OUTPUTS,
        )
        chosen = self.model_dump(include={"detection_threshold", "temperature"})
        return spec.model_copy(update={"version": version, **chosen})


def _batches(
    corpus: Corpus, shares: dict[str, float], vocabulary: Vocabulary, tokens: int, seed: int
) -> Iterator[Batch]:
    return batches(corpus.stream(shares, seed), vocabulary, corpus.catalogue, tokens, seed)
