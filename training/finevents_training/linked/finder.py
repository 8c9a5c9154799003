"""Finds the spans of a window that could be an argument of any event."""

import torch
from torch import Tensor, nn

from finevents.inference.vocabulary import LINE, UNKNOWN
from finevents.text.windows import MAX_VALUE

MENTIONS = 80  # for each window; a table of 500 characters has about 60 values
IMPOSSIBLE = -1e4
_RANK = 48


def take(table: Tensor, index: Tensor) -> Tensor:
    """`table[b, index[b, k]]` for a table of vectors."""
    return table.gather(1, index.unsqueeze(2).expand(-1, -1, table.shape[2]))


class MentionFinder(nn.Module):
    OUTPUTS = ("logits", "first", "last", "vectors")

    def __init__(self, encoder: nn.Module, encoder_width: int, width: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.as_first = nn.Linear(encoder_width, _RANK)
        self.as_last = nn.Linear(encoder_width, _RANK)
        self.by_first = nn.Linear(encoder_width, MAX_VALUE)
        self.by_last = nn.Linear(encoder_width, 1)
        nn.init.constant_(self.by_first.bias, -7)  # nearly every span is none
        self.describe = nn.Linear(2 * encoder_width, width)
        self.widths = nn.Embedding(MAX_VALUE, width)
        nn.init.normal_(self.widths.weight, std=0.1)

    def score(self, tokens: Tensor, states: Tensor) -> Tensor:
        """`[window, first token, width - 1]`. A span has a visible character at either end."""
        blank = (tokens <= LINE) & (tokens != UNKNOWN)
        closed = blank.unsqueeze(2).to(states.dtype) * IMPOSSIBLE
        pairs = self.as_first(states) @ (self.as_last(states) / _RANK**0.5).transpose(1, 2)
        length = tokens.shape[1]
        last = torch.arange(length, device=tokens.device)[:, None]
        last = last + torch.arange(MAX_VALUE, device=tokens.device)
        # Past the end, the closing token or padding stands in, and both are closed.
        last = last.clamp(max=length - 1).expand(tokens.shape[0], -1, -1)
        ends = (self.by_last(states) + closed).squeeze(2).gather(1, last.flatten(1))
        logits: Tensor = pairs.gather(2, last) + self.by_first(states) + closed + ends.view_as(last)
        return logits

    def vectors(self, states: Tensor, first: Tensor, last: Tensor) -> Tensor:
        ends = torch.cat([take(states, first), take(states, last)], 2)
        vectors: Tensor = self.describe(ends) + self.widths(last - first)
        return vectors

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        states = self.encoder(tokens)
        logits, first, last = best_spans(self.score(tokens, states), MENTIONS)
        return logits, first.int(), last.int(), self.vectors(states, first, last)


def best_spans(logits: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """The start token, which stands for its whole window, and then the best spans."""
    best, index = logits.flatten(1).topk(count - 1)
    index = index * (best > IMPOSSIBLE / 2)
    index = torch.cat([torch.zeros_like(index[:, :1]), index], 1)
    best = torch.cat([torch.zeros_like(best[:, :1]), best], 1)
    first = torch.div(index, MAX_VALUE, rounding_mode="trunc")
    return best, first, first + index - first * MAX_VALUE
