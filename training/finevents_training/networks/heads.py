"""Heads over token vectors. `forward` gives what `extraction.piee.decoders` reads, kept small.

A loss is the sum over a row, averaged over the batch. It reads these tensors of the batch:

tags      [batch, length]  BIO
widths    [batch, length]  at a span's first token, its length less one
known     [batch, length]  false on padding and where the labels say nothing
allowed   [batch, labels]  false for a role that the row's set does not label
"""

from abc import abstractmethod

import torch
from torch import Tensor, nn
from torch.nn import functional

from finevents.text.windows import MAX_VALUE
from finevents_training.loop import Batch
from finevents_training.networks.crf import negative_log_likelihood
from finevents_training.networks.layers import MASKED

_TAGS_KEPT = 8  # for each token; Viterbi chooses among these
_SPANS_KEPT = 128  # for each row
# Nearly every token or span is nothing, and a head that starts out knowing so learns much sooner.
_NO_TAG_BIAS, _NO_SPAN_BIAS = 5.0, 10.0


class Head(nn.Module):
    outputs: tuple[str, ...]

    @abstractmethod
    def loss(self, vectors: Tensor, batch: Batch) -> Tensor: ...


class TagHead(Head):
    """BIO tags, through a CRF or each on its own."""

    outputs = ("tags", "scores")

    def __init__(self, width: int, labels: int, crf: bool) -> None:
        super().__init__()
        count = 2 * labels - 1
        self.emit = nn.Linear(width, count)
        self.emit.bias.detach()[0] = _NO_TAG_BIAS
        tags = torch.arange(count)
        before, after = tags[:, None], tags[None]
        broken = (after > 0) & (after % 2 == 0) & (before != after) & (before != after - 1)
        # An I that follows neither its B nor itself starts out unlikely.
        self.transitions = nn.Parameter(broken * -4.0) if crf else None

    def forward(self, vectors: Tensor, mask: Tensor) -> tuple[Tensor, ...]:
        scores = self.emit(vectors).float().log_softmax(-1)
        best, tags = scores.topk(min(_TAGS_KEPT, self.emit.out_features))
        return tags.int(), best

    def loss(self, vectors: Tensor, batch: Batch) -> Tensor:
        # Where O is the only tag left, a token adds nothing to the loss.
        allowed = batch["allowed"].repeat_interleave(2, 1)[:, None, 2:] & batch["known"][..., None]
        emissions = (
            self.emit(vectors)
            .float()
            .masked_fill(~functional.pad(allowed, (1, 0), value=True), MASKED)
        )
        tags = batch["tags"]
        if self.transitions is None:
            total = functional.cross_entropy(emissions.flatten(0, 1), tags.ravel(), reduction="sum")
            return total / len(tags)
        return negative_log_likelihood(emissions.log_softmax(-1), tags, self.transitions).mean()


class MrcHead(Head):
    """Whether each token starts, and whether it ends, an answer to the row's question."""

    outputs = ("boundaries",)

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mark = nn.Linear(width, 2)
        nn.init.constant_(self.mark.bias, -_NO_TAG_BIAS)

    def forward(self, vectors: Tensor, mask: Tensor) -> tuple[Tensor, ...]:
        return (self.mark(vectors).float().sigmoid(),)

    def loss(self, vectors: Tensor, batch: Batch) -> Tensor:
        tags = batch["tags"]
        following = tags.roll(-1, 1)
        ends = (tags > 0) & ((following == 0) | (following % 2 == 1))
        targets = torch.stack([tags % 2 == 1, ends], -1).float()
        losses = functional.binary_cross_entropy_with_logits(
            self.mark(vectors).float(), targets, reduction="none"
        )
        return torch.sum(losses * batch["known"][..., None]) / len(tags)


class BiaffineHead(Head):
    """Scores every span of up to `MAX_VALUE` tokens, for each role and for none."""

    outputs = ("spans", "labels", "scores")

    def __init__(self, width: int, labels: int, hidden: int) -> None:
        super().__init__()
        self.labels, self.hidden = labels, hidden
        self.start = nn.Sequential(nn.Linear(width, hidden), nn.GELU())
        self.end = nn.Sequential(nn.Linear(width, hidden), nn.GELU())
        # s U e + W [s; e] + b. The bias of `bilinear` is the half of W that multiplies e.
        self.bilinear = nn.Linear(hidden, labels * hidden)
        self.linear = nn.Linear(hidden, labels)
        self.linear.bias.detach()[0] = _NO_SPAN_BIAS

    def logits(self, vectors: Tensor) -> Tensor:
        """`[batch, start, labels, width]`."""
        batch, length, _ = vectors.shape
        starts, ends = self.start(vectors), self.end(vectors)
        queries = self.bilinear(starts).reshape(batch, -1, self.hidden)
        every = (queries @ ends.transpose(1, 2)).reshape(batch, length, self.labels, length)
        last = self._last_tokens(vectors).clamp(max=length - 1)
        band = every.gather(3, last[None, :, None].expand(batch, -1, self.labels, -1))
        logits: Tensor = band.float() + self.linear(starts).float()[..., None]
        return logits

    def forward(self, vectors: Tensor, mask: Tensor) -> tuple[Tensor, ...]:
        scores, labels = self.logits(vectors).softmax(2).max(2)
        scores = scores * ((labels > 0) & self._inside(mask))
        best, spans = scores.flatten(1).topk(_SPANS_KEPT)
        return spans.int(), labels.flatten(1).gather(1, spans).int(), best

    def loss(self, vectors: Tensor, batch: Batch) -> Tensor:
        tags = batch["tags"]
        logits = self.logits(vectors).masked_fill(~batch["allowed"][:, None, :, None], MASKED)
        widths = torch.arange(MAX_VALUE, device=tags.device)
        targets = (tags % 2 * (tags + 1) // 2)[..., None] * (batch["widths"][..., None] == widths)
        losses = -logits.log_softmax(2).gather(2, targets[:, :, None])[:, :, 0]
        counted = batch["known"][..., None] & self._inside(batch["tokens"] > 0)
        return torch.sum(losses * counted) / len(tags)

    def _inside(self, mask: Tensor) -> Tensor:
        return self._last_tokens(mask) < mask.sum(1)[:, None, None]

    @staticmethod
    def _last_tokens(rows: Tensor) -> Tensor:
        starts = torch.arange(rows.shape[1], device=rows.device)
        return starts[:, None] + torch.arange(MAX_VALUE, device=rows.device)
