"""A linear-chain CRF's likelihood. Rows begin and end with O, so it needs no ends of its own."""

import torch
from torch import Tensor


def negative_log_likelihood(emissions: Tensor, tags: Tensor, transitions: Tensor) -> Tensor:
    """For each row of `emissions[batch, length, tags]`; `transitions[from, to]`."""
    moves = transitions.flatten().gather(0, (tags[:, :-1] * len(transitions) + tags[:, 1:]).ravel())
    score = emissions.gather(2, tags[..., None]).sum((1, 2)) + moves.view(len(tags), -1).sum(1)
    return log_partition(emissions, transitions) - score


def log_partition(emissions: Tensor, transitions: Tensor) -> Tensor:
    """The forward algorithm is a product of one matrix for each token. Multiplying neighbours
    pairwise takes log2(length) rounds, where a loop over tokens would keep a GPU waiting."""
    with torch.autocast(emissions.device.type, enabled=False):
        peaks = emissions.detach().amax(2, keepdim=True)
        weights = (emissions - peaks).exp()
        log_scale = peaks.sum((1, 2))
        # With every row of the first matrix alike, each row of the product is the last alpha.
        steps = torch.cat(
            [
                torch.ones_like(transitions)[None],
                transitions.exp().expand(emissions.shape[1] - 1, -1, -1),
            ]
        )
        matrices = steps * weights[:, :, None, :]
        while (count := matrices.shape[1]) > 1:
            if count % 2:
                identity = torch.eye(len(transitions), device=matrices.device)
                matrices = torch.cat([matrices, identity.expand(len(matrices), 1, -1, -1)], 1)
            left, right = torch.unflatten(matrices, 1, (-1, 2)).unbind(2)
            matrices = left @ right
            largest = matrices.detach().amax((2, 3), keepdim=True)
            matrices = matrices / largest
            log_scale = log_scale + largest.log().sum((1, 2, 3))
        return matrices[:, 0, 0].sum(1).log() + log_scale
