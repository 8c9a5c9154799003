"""Training the network on labels and, beside them, on BERT's vectors."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from finevents.inference.vocabulary import RESERVED, UNKNOWN
from finevents_training.linked.imitation import Imitator
from finevents_training.linked.losses import label_loss, span_loss
from finevents_training.linked.network import Network, choose, span_numbers
from finevents_training.loop import Batch

_MOST_BLOTTED = 0.07  # of a row's characters, so that no single one is relied on
_LARGE = 96
_PAIR_RATE = 6  # times the encoder's: a row of that table is seldom touched, and starts at zero


@dataclass
class LinkedTask:
    network: Network
    imitator: Imitator
    batches: Callable[[int], Iterator[Batch]]
    encoder_rate: float
    head_rate: float
    judge: Callable[[Network], float | None]

    def __post_init__(self) -> None:
        self.module = nn.ModuleDict({"network": self.network, "imitator": self.imitator})

    def parameter_groups(self) -> list[dict[str, Any]]:
        linear = {layer.weight for layer in self.module.modules() if isinstance(layer, nn.Linear)}
        groups = defaultdict(list)
        for name, parameter in self.module.named_parameters():
            rate = self.encoder_rate if ".encoder." in name else self.head_rate
            rate *= _PAIR_RATE if ".pairs.table." in name else 1
            groups[rate, parameter in linear and min(parameter.shape) >= _LARGE].append(parameter)
        return [{"params": p, "lr": rate, "muon": muon} for (rate, muon), p in groups.items()]

    def loss(self, batch: Batch) -> Tensor:
        network, tokens = self.network, batch["tokens"]
        network.linker.examples.index_add_(0, batch["types"], batch["roles"].any(1).float())
        share = torch.rand(len(tokens), 1, device=tokens.device) * _MOST_BLOTTED
        blot = (torch.rand(tokens.shape, device=tokens.device) < share) & (tokens >= RESERVED)
        states, spans = network.find(tokens.masked_fill(blot, UNKNOWN), batch["own"])
        numbers = span_numbers(batch, spans)
        choice = choose(batch, spans, numbers)
        return (
            span_loss(batch, spans, numbers)
            + label_loss(batch, network.linker, network.read(batch, states, choice), choice)
            + self.imitator.loss(network.finder.encoder, tokens.device)
        )

    def score(self) -> float | None:
        return self.judge(self.network)
