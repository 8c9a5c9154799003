"""Runs a torch module where the product runs an exported graph, so that both decode alike."""

from collections.abc import Sequence

import torch
from torch import nn

from finevents.inference.backend import Outputs
from finevents.inference.bundle import ModelSpec
from finevents.inference.padding import batches, unbatch
from finevents.inference.vocabulary import Tokens


class TorchBackend:
    """A `Backend` of one module in eval mode, on whichever device it is."""

    def __init__(self, module: nn.Module, output_names: Sequence[str]) -> None:
        self._module, self._names = module, output_names

    def run(self, model: ModelSpec, rows: Sequence[Tokens]) -> list[Outputs]:
        device = next(self._module.parameters()).device
        results: dict[int, Outputs] = {}
        for batch in batches(rows, 2048 if device.type == "cpu" else 16384):
            with torch.no_grad():
                outputs = self._module(torch.from_numpy(batch.tokens).to(device))
            arrays = [(t.float() if t.is_floating_point() else t).cpu().numpy() for t in outputs]
            results |= unbatch(batch, dict(zip(self._names, arrays, strict=True)))
        return [results[place] for place in range(len(rows))]

    def check(self) -> None:
        """A module in this process cannot be down."""

    def close(self) -> None:
        """Nothing is held."""
