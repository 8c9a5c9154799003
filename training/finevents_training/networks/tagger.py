"""An encoder, an optional context layer and a head; for a joint model, a type classifier too."""

import torch
from torch import Tensor, nn

from finevents.inference.vocabulary import PAD
from finevents_training.loop import Batch
from finevents_training.networks.heads import Head
from finevents_training.networks.layers import MASKED


class TypeClassifier(nn.Module):
    """A softmax over "no event" and the types, from the sentence vectors of BERT-MultiCNN.

    C1 is the first token's vector through one layer, and C2 the mean of the context vectors.
    Baselines have only C2.
    """

    def __init__(self, first_width: int | None, width: int, types: int, agreement: float) -> None:
        super().__init__()
        self.agreement = agreement
        self.first = (
            nn.Sequential(nn.Linear(first_width, width), nn.Tanh()) if first_width else None
        )
        self.from_first = nn.Linear(width, types + 1) if first_width else None
        self.from_mean = nn.Linear(width, types + 1)

    def forward(self, encoded: Tensor, vectors: Tensor, mask: Tensor) -> list[Tensor]:
        """The logits from C2 and from C1. Their sum is one linear layer over both: the fusion."""
        weights = mask[..., None] / mask.sum(1).clamp(min=1)[:, None, None]
        parts = [self.from_mean((vectors * weights).sum(1)).float()]
        if self.first and self.from_first:
            parts.append(self.from_first(self.first(encoded[:, 0])).float())
        return parts

    def loss(self, parts: list[Tensor], batch: Batch) -> Tensor:
        """`types` spreads a row's probability over its types; `types_known` is its set's scope."""

        def cross_entropy(target: Tensor, logits: Tensor) -> Tensor:
            return -(target * known(logits).log_softmax(-1)).sum(-1).mean()

        def known(logits: Tensor) -> Tensor:
            return logits.masked_fill(~batch["types_known"], MASKED)

        loss = cross_entropy(batch["types"], torch.stack(parts).sum(0))
        if self.agreement and len(parts) == 2:
            loss = loss + self.agreement * cross_entropy(known(parts[1]).softmax(-1), parts[0])
        return loss


class Tagger(nn.Module):
    def __init__(
        self,
        encoder: nn.Module,
        context: nn.Module | None,
        head: Head,
        classifier: TypeClassifier | None,
        dropout: float,
    ) -> None:
        super().__init__()
        self.encoder, self.context, self.head, self.classifier = encoder, context, head, classifier
        self.dropout = nn.Dropout(dropout)
        self.outputs = (*head.outputs, *(["types"] if classifier else []))

    def forward(self, tokens: Tensor) -> tuple[Tensor, ...]:
        encoded, vectors, mask = self._read(tokens)
        outputs: tuple[Tensor, ...] = self.head(vectors, mask)
        if self.classifier:
            logits = torch.stack(self.classifier(encoded, vectors, mask)).sum(0)
            return *outputs, logits.softmax(-1)
        return outputs

    def loss(self, batch: Batch) -> Tensor:
        encoded, vectors, mask = self._read(batch["tokens"])
        loss = self.head.loss(vectors, batch)
        if self.classifier:
            return loss + self.classifier.loss(self.classifier(encoded, vectors, mask), batch)
        return loss

    def _read(self, tokens: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        mask = tokens != PAD
        encoded = self.dropout(self.encoder(tokens))
        vectors = self.dropout(self.context(encoded, mask)) if self.context else encoded
        return encoded, vectors, mask
