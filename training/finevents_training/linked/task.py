"""Training a network on labels, and on a teacher's judgement where there is one."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from finevents.inference.vocabulary import PAD, RESERVED, UNKNOWN
from finevents_training.linked.encoder import CompactEncoder
from finevents_training.linked.losses import View, label_loss, span_loss, teacher_loss
from finevents_training.linked.network import Network, choose, span_numbers
from finevents_training.loop import Batch

_BLOTTED = 0.015  # of the characters, so that no single one is relied on
_LABELS_BESIDE_TEACHER = 0.4
_IMITATION = 6.0
_LARGE = 96


@dataclass
class LinkedTask:
    network: Network
    batches: Callable[[int], Iterator[Batch]]
    encoder_rate: float
    head_rate: float
    judge: Callable[[Network], float | None]
    teacher: Network | None = None

    def __post_init__(self) -> None:
        self.module = nn.ModuleDict({"network": self.network})
        if self.teacher:
            own, taught = (n.finder.by_last.in_features for n in (self.network, self.teacher))
            self.module["to_teacher"] = nn.Linear(own, taught)

    def parameter_groups(self) -> list[dict[str, Any]]:
        encoder = self.network.finder.encoder
        in_encoder = set(encoder.parameters())
        # Muon suits the large matrices that start from nothing.
        old = set() if isinstance(encoder, CompactEncoder) else in_encoder
        linear = {layer.weight for layer in self.module.modules() if isinstance(layer, nn.Linear)}
        matrices = {weight for weight in linear - old if min(weight.shape) >= _LARGE}
        groups = defaultdict(list)
        for parameter in self.module.parameters():
            rate = self.encoder_rate if parameter in in_encoder else self.head_rate
            groups[rate, parameter in matrices].append(parameter)
        return [{"params": p, "lr": rate, "muon": muon} for (rate, muon), p in groups.items()]

    def loss(self, batch: Batch) -> Tensor:
        self.network.linker.examples.index_add_(0, batch["types"], batch["roles"].any(1).float())
        tokens = batch["tokens"]
        blot = (torch.rand(tokens.shape, device=tokens.device) < _BLOTTED) & (tokens >= RESERVED)
        blotted = tokens.masked_fill(blot, UNKNOWN)
        states, spans = self.network.find(blotted, batch["own"])
        numbers = span_numbers(batch, spans)
        if not self.teacher:
            choice = choose(batch, spans, numbers)
            view = View(self.network.linker, spans, self.network.read(batch, states, choice))
            return span_loss(batch, spans, numbers) + label_loss(batch, view, choice)

        with torch.no_grad():
            taught_states, taught_spans = self.teacher.find(blotted, batch["own"])
            choice = choose(batch, torch.maximum(spans, taught_spans), numbers)
            reading = self.teacher.read(batch, taught_states, choice)
        view = View(self.network.linker, spans, self.network.read(batch, states, choice))
        likeness = functional.cosine_similarity(self.module["to_teacher"](states), taught_states, 2)
        real = tokens != PAD
        loss: Tensor = (
            teacher_loss(
                batch, view, View(self.teacher.linker, taught_spans, reading), choice.nodes
            )
            + _IMITATION * ((1 - likeness) * real).sum() / real.sum()
            + _LABELS_BESIDE_TEACHER * label_loss(batch, view, choice)
        )
        return loss

    def score(self) -> float | None:
        return self.judge(self.network)
