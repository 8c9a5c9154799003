"""A small character encoder made for CPUs: mostly int8 matrix products, little attention."""

import torch
from torch import Tensor, nn

from finevents.inference.vocabulary import PAD

_MAX_LENGTH = 1024
_HEAD = 32
_PAIRS, _PAIR_WIDTH = 49_157, 32  # a prime, so that the hash spreads
_PAIR_DROPOUT = 0.25  # a rare pair would otherwise name its training example


def attend(query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
    """Spelled out, because torch's fused kernels train up to five times slower on a CPU."""
    scores = (query * int(query.shape[3]) ** -0.5) @ key.transpose(2, 3) + bias.to(value.dtype)
    attended: Tensor = scores.softmax(3) @ value
    return attended.transpose(1, 2).flatten(2)


class _Pairs(nn.Module):
    """A vector for each character with the next: most Chinese words have two, and a table holds
    what there is to know of them at almost no cost in time."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.table = nn.Embedding(_PAIRS, _PAIR_WIDTH)
        nn.init.zeros_(self.table.weight)
        self.dropout = nn.Dropout1d(_PAIR_DROPOUT)
        self.widen = nn.Linear(_PAIR_WIDTH, width, bias=False)

    def forward(self, tokens: Tensor) -> Tensor:
        following = torch.cat([tokens[:, 1:], tokens[:, :1] * PAD], 1)
        vectors: Tensor = self.widen(self.dropout(self.table((tokens * 7919 + following) % _PAIRS)))
        return vectors


class _Convolution(nn.Module):
    """Mixes neighbours channel by channel, then channels position by position."""

    def __init__(self, width: int, hidden: int, dropout: float) -> None:
        super().__init__()
        # As a 2-D convolution, because ONNX Runtime has fast kernels only for those.
        self.mix = nn.Conv2d(width, width, (1, 7), padding=(0, 3), groups=width)
        with torch.no_grad():
            self.mix.weight[..., 3] += 1
        self.feed = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, hidden),
            nn.ReLU(),
            nn.Linear(hidden, width),
            nn.Dropout(dropout),
        )

    def forward(self, states: Tensor, real: Tensor) -> Tensor:
        mixed = self.mix((states * real).unsqueeze(1).permute(0, 3, 1, 2))
        change: Tensor = self.feed(mixed.permute(0, 2, 3, 1).squeeze(1))
        return states + change


class _Attention(nn.Module):
    """Attention with rotary positions, so that it sees distance and direction."""

    cos: Tensor
    sin: Tensor

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.query, self.key, self.value = (nn.Linear(width, heads * _HEAD) for _ in range(3))
        self.out = nn.Sequential(nn.Linear(heads * _HEAD, width), nn.Dropout(dropout))
        angles = torch.arange(_MAX_LENGTH)[:, None] * 5000 ** -torch.linspace(0.1, 1, _HEAD // 2)
        self.register_buffer("cos", torch.cat([angles.cos(), angles.cos()], 1), persistent=False)
        self.register_buffer("sin", torch.cat([-angles.sin(), angles.sin()], 1), persistent=False)

    def forward(self, states: Tensor, real: Tensor) -> Tensor:
        normed = self.norm(states)
        query, key, value = (
            layer(normed).unflatten(2, (self.heads, _HEAD)).transpose(1, 2)
            for layer in (self.query, self.key, self.value)
        )
        padding = ((real - 1) * 1e4).transpose(1, 2).unsqueeze(1)
        change: Tensor = self.out(attend(self._rotate(query), self._rotate(key), value, padding))
        return states + change

    def _rotate(self, heads: Tensor) -> Tensor:
        length = heads.shape[2]
        turned = torch.cat([heads[..., _HEAD // 2 :], heads[..., : _HEAD // 2]], -1)
        return heads * self.cos[:length].to(heads.dtype) + turned * self.sin[:length].to(
            heads.dtype
        )


class CompactEncoder(nn.Module):
    """`layers` spells the stack: c for a convolution block, a for an attention block."""

    def __init__(
        self, embedding: nn.Embedding, layers: str, hidden: int, heads: int, dropout: float
    ) -> None:
        super().__init__()
        width = embedding.embedding_dim
        self.embedding = embedding
        self.pairs = _Pairs(width)
        self.blocks = nn.ModuleList(
            _Attention(width, heads, dropout)
            if kind == "a"
            else _Convolution(width, hidden, dropout)
            for kind in layers
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, tokens: Tensor) -> Tensor:
        states: Tensor = self.embedding(tokens) + self.pairs(tokens)
        real = (tokens != PAD).unsqueeze(2).to(states.dtype)
        for block in self.blocks:
            states = block(states, real)
        normed: Tensor = self.norm(states)
        return normed
