"""Losses against the labels. A value is right if any mention of it is."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from finevents_training.linked.finder import IMPOSSIBLE, take
from finevents_training.linked.linker import Linker, Reading, by_value
from finevents_training.linked.network import Choice
from finevents_training.linked.targets import NO_STATUS
from finevents_training.loop import Batch

_TOKENS_PER_FORGIVEN_SPAN = 40


def _binary(logits: Tensor, targets: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits.float(), targets.float(), reduction="none")


def _gumbel(like: Tensor) -> Tensor:
    return -torch.empty_like(like).exponential_().clamp(min=1e-9).log()


def span_loss(batch: Batch, logits: Tensor, numbers: Tensor) -> Tensor:
    labelled = numbers > 0
    counted = logits > IMPOSSIBLE / 2
    # Where a set leaves roles out, its likeliest unlabelled spans may well be right.
    rivals = logits.detach().masked_fill(labelled, IMPOSSIBLE).flatten(1)
    bar = rivals.topk(1 + logits.shape[1] // _TOKENS_PER_FORGIVEN_SPAN).values[:, -1]
    forgiven = (rivals.view_as(logits) > bar[:, None, None]) & ~batch["complete"][:, None, None]
    losses = _binary(logits, labelled) * (counted & ~forgiven)
    loss: Tensor = losses.sum() / (labelled.sum() + len(batch["rows"]))
    return loss


def label_loss(batch: Batch, linker: Linker, reading: Reading, choice: Choice) -> Tensor:
    nodes = choice.nodes
    passage_count = len(batch["rows"])
    presence = _binary(reading.presence, batch["present"]) * batch["present_known"]

    same = nodes.same[reading.passages]
    logits = by_value(torch.cat([reading.anchors.unsqueeze(2), reading.roles], 2), same)
    weights = (nodes.is_mention[reading.passages] / same.sum(2).clamp(min=1)).unsqueeze(2)
    numbers = choice.numbers[reading.passages]
    labelled = take(torch.cat([batch["anchors"], batch["roles"]], 2), numbers)
    wanted = same @ labelled.float() > 0
    known = torch.cat([batch["anchors_known"].unsqueeze(1), batch["roles_known"]], 1)
    values = _binary(logits, wanted) * weights * (known.unsqueeze(1) | wanted)
    records = (wanted[..., :1] * weights).sum() + passage_count

    queries = batch["link_queries"]
    seeds = batch["seeds"].gather(1, numbers[queries])
    # The labels do not say which mention of a seed tells the event, so the model's belief picks.
    belief = reading.anchors.detach()[queries]
    anchors = (belief + _gumbel(belief)).masked_fill(~seeds, IMPOSSIBLE).argmax(1)
    links, statuses = linker.link(reading, nodes, queries, anchors)
    shares = take(batch["shares"], numbers[queries])
    answers = by_value(links.masked_fill(shares == 0, IMPOSSIBLE), same[queries])
    link = -(shares * answers).sum((1, 2)) - (batch["unfilled"] * links[:, 0]).sum(1)
    status = cross_entropy(statuses, batch["statuses"], ignore_index=NO_STATUS, reduction="none")
    found = seeds.any(1)
    loss: Tensor = (
        2 * presence.sum() / passage_count
        + (2 * values[..., 0].sum() + 0.5 * values[..., 1:].sum()) / records
        + ((0.7 * link + 0.5 * status) * found).sum() / (found.sum() + 1)
    )
    return loss
