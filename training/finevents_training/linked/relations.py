"""What can be said of two mentions without a model: their distance and their likeness."""

import torch
from torch import Tensor

from finevents.inference.vocabulary import LINE, PAD, SPACE, START

RELATIONS = 20
_BUCKETS = 251


def likeness(characters: Tensor) -> tuple[Tensor, Tensor]:
    """`same[b, i, j]`: equal but for white space. `within`: the share of i's characters in j."""
    visible = (characters != PAD) & (characters != SPACE) & (characters != LINE)
    characters, visible = characters.long(), visible.long()
    order = visible.cumsum(2)
    code = (visible * (characters + 1) * (order * order * order * 7919 % 1_000_003 + order)).sum(2)
    is_mention = characters[:, :, 0] != START
    itself = torch.arange(code.shape[1], device=code.device)
    code = torch.where(is_mention, code, -1 - itself)
    bags = torch.zeros(*code.shape, _BUCKETS + 1, device=code.device)
    bags = bags.scatter(2, (characters % _BUCKETS + 1) * visible, 1.0)[:, :, 1:]
    within = bags @ bags.transpose(1, 2) / bags.sum(2, keepdim=True).clamp(min=1)
    return (code.unsqueeze(2) == code.unsqueeze(1)).float(), within.float()


def relations(places: Tensor, same: Tensor, within: Tensor) -> Tensor:
    """`[b, RELATIONS, i, j]`, from `places[b, i, start or end, landmark]`."""
    starts, ends = places.permute(2, 0, 3, 1).unbind(0)
    ahead = starts.unsqueeze(2) - ends.unsqueeze(3)  # from the end of i to the start of j
    characters, breaks = ahead[:, :1], ahead[:, 1:3]
    follows = (characters >= 0).float()
    scales = torch.tensor([0.3, 0.6, 0.6, 0.5], device=places.device)[:, None, None]
    distance = (ahead.clamp(min=0) + 1).log() * scales
    adjacent = torch.cat([characters <= 2, breaks <= 0], 1).float() * follows
    forwards = torch.cat([follows, distance, adjacent], 1)
    alike = torch.stack([same, within, within.transpose(1, 2), (within > 0.99).float()], 1)
    return torch.cat([forwards, forwards.transpose(2, 3), alike], 1)
