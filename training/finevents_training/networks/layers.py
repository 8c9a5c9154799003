"""Layers that give each token its context. None lets padding reach a real token.

Each maps `vectors[batch, length, width]` and `mask[batch, length]` to `[batch, length, hidden]`.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

MASKED = -1e4  # a score that rules a choice out, and is finite in half precision


class Convolution(nn.Module):
    """With a ReLU. Written as one matrix product, which exports to int8 and needs no cuDNN."""

    def __init__(self, width: int, hidden: int, kernel: int = 3, dilation: int = 1) -> None:
        super().__init__()
        self.linear = nn.Linear(width * kernel, hidden)
        nn.init.kaiming_normal_(self.linear.weight, nonlinearity="relu")
        self.reach = (kernel - 1) * dilation
        self.shifts = range(0, self.reach + 1, dilation)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        before = self.reach // 2
        padded = functional.pad(vectors * mask[..., None], (0, 0, before, self.reach - before))
        shifted = [padded[:, shift : shift - self.reach or None] for shift in self.shifts]
        return torch.relu(self.linear(torch.cat(shifted, -1)))


class BiLSTM(nn.Module):
    """Reverses each row within its own length, as packing would but with no wait for the GPU."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.onward = nn.LSTM(width, hidden // 2, batch_first=True)
        self.back = nn.LSTM(width, hidden - hidden // 2, batch_first=True)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        positions = torch.arange(mask.shape[1], device=mask.device)
        mirror = torch.where(mask, mask.sum(1, keepdim=True) - 1 - positions, positions)

        def reverse(rows: Tensor) -> Tensor:
            return rows.gather(1, mirror[..., None].expand(-1, -1, rows.shape[2]))

        # cuDNN would run in fp16, whose gradients vanish without loss scaling.
        with torch.autocast(vectors.device.type, enabled=False):
            vectors = vectors.float()
            return torch.cat([self.onward(vectors)[0], reverse(self.back(reverse(vectors))[0])], -1)


class MultiCNN(nn.Module):
    """Widths 3 and 5 side by side, then three more convolutions of width 5."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.parallel = nn.ModuleList(Convolution(width, hidden, kernel) for kernel in (3, 5))
        self.stack = nn.ModuleList(Convolution(n * hidden, hidden, 5) for n in (2, 1, 1))
        self.norm = nn.LayerNorm(hidden)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        vectors = torch.cat([layer(vectors, mask) for layer in self.parallel], -1)
        for layer in self.stack:
            vectors = layer(vectors, mask)
        normed: Tensor = self.norm(vectors)
        return normed


class IDCNN(nn.Module):
    """Iterated dilated convolutions: one block with dilations 1, 1 and 2, applied four times."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.first = Convolution(width, hidden)
        self.block = nn.ModuleList(Convolution(hidden, hidden, 3, step) for step in (1, 1, 2))
        self.norm = nn.LayerNorm(hidden)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        state: Tensor = self.first(vectors, mask)
        for _ in range(4):
            change = state
            for layer in self.block:
                change = layer(change, mask)
            state = self.norm(state + change)
        return state
