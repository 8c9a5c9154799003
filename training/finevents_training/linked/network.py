"""The mention finder and the linker, run together over a training batch."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from finevents.extraction.mentions import MIN_MENTION_LOGIT
from finevents.inference.vocabulary import PAD
from finevents.text.windows import MAX_VALUE
from finevents_training.linked.finder import IMPOSSIBLE, MENTIONS, MentionFinder, best_spans
from finevents_training.linked.linker import Linker, Nodes, Reading
from finevents_training.loop import Batch

_FORCED = 100.0
_LEAST_FILL = 0.75  # of the longest row beside it


class Choice(NamedTuple):
    """The spans that are nodes."""

    first: Tensor  # [window, mention]
    last: Tensor
    picks: Tensor  # [passage, node]: indexes into the flattened mentions
    numbers: Tensor  # [passage, node]: the labelled span's number, or 0
    nodes: Nodes


class Network(nn.Module):
    def __init__(self, finder: MentionFinder, linker: Linker) -> None:
        super().__init__()
        self.finder, self.linker = finder, linker

    def find(self, tokens: Tensor, own: Tensor) -> tuple[Tensor, Tensor]:
        """Token vectors, and span logits in which only a window's own spans are possible."""
        order, all_states, all_logits = [], [], []
        for rows, length in _of_like_length(tokens):
            states = self.finder.encoder(tokens[rows, :length])
            logits = self.finder.score(tokens[rows, :length], states).float()
            padding = 0, 0, 0, tokens.shape[1] - length
            order += rows
            all_states.append(functional.pad(states, padding))
            all_logits.append(functional.pad(logits, padding))
        back = torch.tensor(order, device=tokens.device).argsort()
        states, logits = torch.cat(all_states)[back], torch.cat(all_logits)[back]
        return states, logits.masked_fill(~own.unsqueeze(2), IMPOSSIBLE)

    def read(self, batch: Batch, states: Tensor, choice: Choice) -> Reading:
        vectors = self.finder.vectors(states, choice.first, choice.last).flatten(0, 1)
        return self.linker.read(
            vectors[choice.picks], choice.nodes, batch["passages"], batch["types"]
        )


def round_up(length: int, step: int = 16) -> int:
    """Few distinct shapes, because kernels are planned anew for each."""
    return -(-length // step) * step


def _of_like_length(tokens: Tensor) -> Iterator[tuple[list[int], int]]:
    """Groups of rows and their width. A document's last window is short, and padding costs."""
    left = dict(enumerate((tokens != PAD).sum(1).tolist()))
    while left:
        longest = max(left.values())
        rows = [row for row, length in left.items() if length >= _LEAST_FILL * longest - 16]
        yield rows, round_up(longest)
        left = {row: length for row, length in left.items() if row not in rows}


def span_numbers(batch: Batch, logits: Tensor) -> Tensor:
    places, numbers = batch["spans"].unbind(1)
    flat = torch.zeros(logits.numel(), dtype=torch.long, device=logits.device)
    return flat.scatter(0, places, numbers).view_as(logits)


@torch.no_grad()
def choose(batch: Batch, logits: Tensor, numbers: Tensor) -> Choice:
    """The labelled spans and the likely ones."""
    tokens, rows, device = batch["tokens"], batch["rows"], logits.device
    count = min(MENTIONS, tokens.shape[1] // 32 * 8 + 8)
    scores, first, last = best_spans(logits + (numbers > 0) * _FORCED, count)
    scores[:, 0] = 10 * _FORCED
    by_passage = scores[rows].masked_fill((rows < 0).unsqueeze(2), IMPOSSIBLE).flatten(1)
    by_passage[:, 0] += 1
    best, index = by_passage.topk(min(by_passage.shape[1], 32 + 56 * rows.shape[1]))
    # On text that it was trained on, a model is surer than it will be later. A lower and
    # varying bar shows the linker the wrong spans that it will meet then.
    real = best > MIN_MENTION_LOGIT + 0.5 - 4 * torch.rand(len(rows), 1, device=device)
    most = round_up(int(real.sum(1).max()), 8)
    real, index = real[:, :most], index[:, :most]
    picks = rows.clamp(min=0).gather(1, index // count) * count + index % count
    row, start, end = picks // count, first.flatten()[picks], last.flatten()[picks]
    inside = start.unsqueeze(2) + torch.arange(MAX_VALUE, device=device)
    characters = tokens[row.unsqueeze(2), inside.clamp(max=tokens.shape[1] - 1)]
    characters = characters * (inside <= end.unsqueeze(2))
    places = torch.stack([batch["marks"][row, start], batch["marks"][row, end + 1]], 2)
    with torch.autocast(device.type, enabled=False):
        nodes = Nodes.of(places, characters, real)
    return Choice(first, last, picks, numbers[row, start, end - start] * real, nodes)
