"""PIEE's detector: a passage is a bag of windows. Each type has a score of its own."""

from typing import Literal

import torch
from torch import Tensor, nn

from finevents.inference.vocabulary import PAD
from finevents_training.networks.layers import MASKED

Pooling = Literal["one", "att", "max"]
_FIRST_BIAS = -3.0  # most types are absent from most passages


class Detector(nn.Module):
    def __init__(
        self,
        embedding: nn.Embedding,
        context: nn.Module,
        hidden: int,
        pooling: Pooling,
        types: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.embedding, self.context, self.pooling = embedding, context, pooling
        self.dropout = nn.Dropout(dropout)
        self.classify = nn.Linear(hidden, types)
        nn.init.zeros_(self.classify.weight)
        nn.init.constant_(self.classify.bias, _FIRST_BIAS)
        if pooling == "att":
            self.diagonal = nn.Parameter(torch.ones(hidden))
            self.queries = nn.Parameter(torch.zeros(hidden, types))

    def forward(self, tokens: Tensor) -> tuple[Tensor]:
        """`tokens[batch, windows, length]` to `scores[batch, types]`."""
        batch, windows, length = tokens.shape
        vectors = self.encode(tokens.reshape(-1, length)).reshape(batch, windows, -1)
        return (self.logits(vectors, tokens[:, :, 0] != PAD).sigmoid(),)

    def encode(self, windows: Tensor) -> Tensor:
        """A vector for each of `windows[count, length]`: the maximum over its tokens."""
        mask = windows != PAD
        vectors: Tensor = self.context(self.embedding(windows), mask)
        return (vectors + (~mask[..., None]).to(vectors.dtype) * MASKED).max(1).values

    def logits(self, vectors: Tensor, present: Tensor) -> Tensor:
        """Pools `vectors[batch, windows, hidden]` over the windows that are `present`."""
        absent = ~present[..., None]
        vectors = vectors.masked_fill(absent, 0)
        if self.pooling == "max":
            pooled = vectors.masked_fill(absent, -1).max(1).values  # no vector is below -1
            logits: Tensor = self.classify(self.dropout(pooled))
            return logits
        by_window: Tensor = self.classify(self.dropout(vectors))
        if self.pooling == "one":
            return by_window.masked_fill(absent, MASKED).max(1).values
        attention = ((vectors * self.diagonal) @ self.queries).masked_fill(absent, MASKED)
        # The classifier is linear, so weighting its results equals classifying the weighted sum.
        return (attention.softmax(1) * by_window).sum(1)
