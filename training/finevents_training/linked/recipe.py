"""The default bundle's recipe: a compact extractor, taught by BERT if asked, and a detector."""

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
from finevents_training.linked.judge import judge, spec_of
from finevents_training.linked.linker import Linker, ServedLinker
from finevents_training.linked.network import Network
from finevents_training.linked.task import LinkedTask
from finevents_training.loop import Batch, Schedule, train
from finevents_training.networks.pretrained import (
    PretrainedEncoder,
    pretrained_embeddings,
    pretrained_vocabulary,
)
from finevents_training.recipe import Job, Recipe, Trained

_JUDGED, _JUDGED_ON_CPU = 100_000, 3_000  # characters of each dev set
_CPU_BATCH_TOKENS = 4096  # what a GPU takes in one step would not fit a CPU's memory or patience


class Stage(BaseModel, frozen=True, extra="forbid"):
    """How one of the two networks is built and fed."""

    shares: dict[str, float]  # of the characters, by source
    batch_tokens: int
    encoder_rate: float
    head_rate: float
    linker_width: int = Field(multiple_of=6)
    linker_layers: int
    dropout: float


class Student(Stage, frozen=True):
    layers: str = Field(pattern="^[ca]+$")
    width: int
    hidden: int
    heads: int


class LinkedRecipe(Recipe, frozen=True):
    encoder: str  # the teacher's; its embeddings also start the student's
    teacher: Stage | None = None  # unset: the student learns from the labels alone
    teacher_training: Schedule | None = None  # unset: as `training`
    student: Student
    detector: DetectorRecipe
    min_confidence: float
    detection_threshold: float
    temperature: float

    def run(self, job: Job) -> Trained:
        corpus = Corpus(job)
        vocabulary = pretrained_vocabulary(self.encoder, corpus.texts)
        teacher = self.train_teacher(job, corpus, vocabulary)
        student = self.train_student(job, corpus, vocabulary, teacher)
        extractor = self.export(job, corpus, vocabulary, student)
        return Trained([self.train_detector(job, corpus), extractor], None, self.min_confidence)

    def limited_to(self, steps: int) -> Recipe:
        shorter = super().limited_to(steps)
        return shorter.model_copy(update={"detector": self.detector.limited_to(steps)})

    def train_detector(self, job: Job, corpus: Corpus) -> ModelSpec:
        documents = partial(corpus.typed_documents, self.student.shares)
        task = DetectorTask(self.detector, job.sets, job.catalogue, documents)
        train(task, self.detector.training, job.checkpoints / "detector.pt", "detector")
        return task.export(job.out)

    def train_teacher(self, job: Job, corpus: Corpus, vocabulary: Vocabulary) -> Network | None:
        if not self.teacher:
            return None
        schedule = self.teacher_training or self.training
        encoder = PretrainedEncoder(self.encoder, vocabulary)
        network = _network(encoder, encoder.width, self.teacher, job)
        task = _task(network, self.teacher, schedule, job, corpus, vocabulary)
        train(task, schedule, job.checkpoints / "teacher.pt", "teacher")
        return network.to(self.training.torch_device())

    def new_student(self, job: Job, vocabulary: Vocabulary) -> Network:
        s = self.student
        encoder = CompactEncoder(len(vocabulary), s.layers, s.width, s.hidden, s.heads, s.dropout)
        encoder.adopt_embeddings(pretrained_embeddings(self.encoder, vocabulary))
        return _network(encoder, s.width, s, job)

    def train_student(
        self, job: Job, corpus: Corpus, vocabulary: Vocabulary, teacher: Network | None
    ) -> Network:
        network = self.new_student(job, vocabulary)
        task = _task(network, self.student, self.training, job, corpus, vocabulary, teacher)
        train(task, self.training, job.checkpoints / "student.pt", "student")
        return network

    def export(
        self, job: Job, corpus: Corpus, vocabulary: Vocabulary, student: Network
    ) -> ExtractorSpec:
        spec = spec_of(job.catalogue)
        texts = [example.text for example in islice(corpus.stream(self.student.shares, 0), 300)]
        rows = [window_tokens(vocabulary, t, window) for t in texts for window in windows(t)[:3]]
        version = write_model(
            job.out, spec.name, student.finder, rows, MentionFinder.OUTPUTS, vocabulary
        )
        nodes = 7
        inputs = (
            torch.rand(nodes, self.student.linker_width),
            torch.rand(nodes, 2, 4),
            torch.randint(len(vocabulary), (nodes, MAX_VALUE), dtype=torch.int32),
            torch.tensor([0]),
        )
        write_module(
            job.out / spec.name / "linker.onnx",
            ServedLinker(student.linker),
            dict(zip(ServedLinker.INPUTS, inputs, strict=True)),
            ServedLinker.OUTPUTS,
        )
        chosen = self.model_dump(include={"detection_threshold", "temperature"})
        return spec.model_copy(update={"version": version, **chosen})


def _network(encoder: torch.nn.Module, width: int, stage: Stage, job: Job) -> Network:
    linker = Linker(job.catalogue, stage.linker_width, stage.linker_layers, stage.dropout)
    return Network(MentionFinder(encoder, width, stage.linker_width), linker)


def _task(
    network: Network,
    stage: Stage,
    schedule: Schedule,
    job: Job,
    corpus: Corpus,
    vocabulary: Vocabulary,
    teacher: Network | None = None,
) -> LinkedTask:
    on_gpu = schedule.torch_device().type == "cuda"
    tokens = stage.batch_tokens if on_gpu else min(stage.batch_tokens, _CPU_BATCH_TOKENS)
    stream = partial(_batches, corpus, stage.shares, vocabulary, tokens)
    score = partial(judge, job, vocabulary, _JUDGED if on_gpu else _JUDGED_ON_CPU)
    return LinkedTask(network, stream, stage.encoder_rate, stage.head_rate, score, teacher)


def _batches(
    corpus: Corpus, shares: dict[str, float], vocabulary: Vocabulary, tokens: int, seed: int
) -> Iterator[Batch]:
    return batches(corpus.stream(shares, seed), vocabulary, corpus.catalogue, tokens, seed)
