"""Given a type, decides which of a passage's mentions make up which record."""

from typing import NamedTuple, get_args

import torch
from torch import Tensor, nn

from finevents.catalogue import Catalogue
from finevents.extraction.mentions import slots
from finevents.inference.vocabulary import START
from finevents.messages import Status
from finevents_training.linked.encoder import attend
from finevents_training.linked.finder import IMPOSSIBLE
from finevents_training.linked.relations import RELATIONS, likeness, relations

_HEADS = 6
_PAIR_WIDTH = 128
_MIN_ANCHOR = 0.03


class Nodes(NamedTuple):
    """The mentions and window summaries of some passages; node 0 is always a summary."""

    same: Tensor  # [passage, node, node]
    relations: Tensor  # [passage, RELATIONS, node, node]
    real: Tensor  # [passage, node]: not padding
    is_mention: Tensor  # [passage, node]

    @staticmethod
    def of(places: Tensor, characters: Tensor, real: Tensor) -> "Nodes":
        same, within = likeness(characters)
        is_mention = real & (characters[:, :, 0] != START)
        return Nodes(same * real.unsqueeze(1), relations(places, same, within), real, is_mention)


class Reading(NamedTuple):
    """Passages as seen under some types; a query is one passage with one type."""

    passages: Tensor  # [query]
    types: Tensor  # [query]
    states: Tensor  # [query, node, width]
    presence: Tensor  # [query]: logit that the type occurs
    anchors: Tensor  # [query, node]: logit that the mention anchors a record
    roles: Tensor  # [query, node, slot]: logit that it has the role in any record


def by_value(logits: Tensor, same: Tensor) -> Tensor:
    """The logit that any mention of a node's value is the one, for `logits[query, node, k]`."""
    with torch.autocast(logits.device.type, enabled=False):
        return (same @ logits.float().clamp(-30, 30).exp() + 1e-20).log()


class _Layer(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.out = nn.Sequential(nn.Linear(width, width), nn.Dropout(dropout))
        self.feed = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 2 * width),
            nn.ReLU(),
            nn.Linear(2 * width, width),
            nn.Dropout(dropout),
        )

    def forward(self, states: Tensor, bias: Tensor) -> Tensor:
        heads = self.project(states).unflatten(2, (3 * _HEADS, -1)).transpose(1, 2)
        query, key, value = heads.split(_HEADS, 1)
        states = states + self.out(attend(query, key, value, bias))
        fed: Tensor = states + self.feed(states)
        return fed


class Linker(nn.Module):
    role_ids: Tensor
    examples: Tensor  # [type, slot]: how often training has shown the role filled

    def __init__(self, catalogue: Catalogue, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        # Roles of one name share their weights across types, which helps the rare types.
        by_type = [slots(event_type) for event_type in catalogue.types.values()]
        names = ["", *dict.fromkeys(role for roles in by_type for role in roles)]
        ids = [torch.tensor([names.index(role) for role in roles]) for roles in by_type]
        padded = nn.utils.rnn.pad_sequence(ids, batch_first=True)
        self.register_buffer("role_ids", padded, persistent=False)
        self.register_buffer("examples", torch.zeros(padded.shape))
        self.prior = nn.Embedding(len(by_type), width)
        self.surroundings = nn.Linear(RELATIONS, width)
        self.bias = nn.Linear(RELATIONS, _HEADS, bias=False)
        self.layers = nn.ModuleList(_Layer(width, dropout) for _ in range(layers))
        self.norm = nn.LayerNorm(width)
        self.presence = nn.Linear(width, 1)
        self.anchor = nn.Linear(width, 1)
        self.status = nn.Linear(width, len(get_args(Status)))
        self.role_of_node = nn.Embedding(len(names), width)
        self.role_unfilled = nn.Embedding(len(names), width)
        self.role_of_pair = nn.Embedding(len(names), _PAIR_WIDTH)
        self.as_anchor = nn.Linear(width, 2 * _PAIR_WIDTH)
        self.as_argument = nn.Linear(width, 2 * _PAIR_WIDTH)
        self.as_relation = nn.Linear(RELATIONS, _PAIR_WIDTH)
        for table in (self.role_of_node, self.role_unfilled, self.role_of_pair):
            nn.init.normal_(table.weight, std=0.03)
        nn.init.normal_(self.prior.weight, std=0.5)
        with torch.no_grad():  # Heads start out looking near, from strictly to not at all.
            self.bias.weight[:, [1, 9]] = -torch.linspace(4, 0, _HEADS)[:, None]
            self.bias.weight[-2:, 16] = 2

    def read(self, vectors: Tensor, nodes: Nodes, passages: Tensor, types: Tensor) -> Reading:
        count = nodes.real.shape[1]
        around = nodes.relations @ nodes.is_mention[:, None, :, None].float()
        around = around.squeeze(3).transpose(1, 2)
        vectors = vectors + self.surroundings((around + 1).log() * 0.3)
        bias = (self.bias.weight @ nodes.relations.flatten(2)).reshape(-1, _HEADS, count, count)
        bias = (bias + (~nodes.real[:, None, None]).to(bias.dtype) * IMPOSSIBLE)[passages]
        bias = bias.contiguous()
        states = vectors[passages] + self.prior(types).unsqueeze(1)
        for layer in self.layers:
            states = layer(states, bias)
        states = self.norm(states)
        closed = (~nodes.is_mention[passages]).float().unsqueeze(2) * IMPOSSIBLE
        roles = states @ self.role_of_node(self.role_ids[types]).transpose(1, 2)
        return Reading(
            passages,
            types,
            states,
            self.presence(states[:, 0]).float().squeeze(1),
            (self.anchor(states) + closed - 3).squeeze(2),
            roles + closed - 3,
        )

    def link(
        self, reading: Reading, nodes: Nodes, queries: Tensor, anchors: Tensor
    ) -> tuple[Tensor, Tensor]:
        """For each anchor, log chances `[node, slot]`, where node 0 means none; status logits."""
        anchor = reading.states[queries, anchors]
        role_ids = self.role_ids[reading.types[queries]]
        anchor_sum, anchor_product = self.as_anchor(anchor).unsqueeze(1).split(_PAIR_WIDTH, 2)
        node_sum, node_product = self.as_argument(reading.states)[queries].split(_PAIR_WIDTH, 2)
        from_anchor = nodes.relations.permute(0, 2, 3, 1)[reading.passages[queries], anchors]
        relation = self.as_relation(from_anchor)
        pairs = (anchor_sum + node_sum + relation).relu() + anchor_product * node_product
        logits = pairs @ self.role_of_pair(role_ids).transpose(1, 2) + reading.roles[queries]
        unfilled = anchor.unsqueeze(1) @ self.role_unfilled(role_ids).transpose(1, 2)
        logits = torch.cat([unfilled.float(), logits[:, 1:]], 1)
        return logits.log_softmax(1), self.status(anchor + reading.states[queries, 0]).float()


class ServedLinker(nn.Module):
    """One passage under one type, with each value's chances gathered on its best mention."""

    INPUTS = ("vectors", "places", "characters", "type")
    OUTPUTS = ("presence", "anchors", "chances", "links", "statuses", "roles", "values")

    def __init__(self, linker: Linker) -> None:
        super().__init__()
        self.linker = linker

    def forward(
        self, vectors: Tensor, places: Tensor, characters: Tensor, type_id: Tensor
    ) -> tuple[Tensor, ...]:
        nodes = Nodes.of(places[None], characters[None], characters[None, :, 0] >= 0)
        reading = self.linker.read(vectors[None], nodes, torch.zeros_like(type_id), type_id)
        same, logits = nodes.same[0], reading.anchors[0]
        # A value is known by the mention of it that is the likeliest anchor.
        values = (logits + (same - 1) * 1e6).argmax(1)
        chances = by_value(logits[:, None], same)[:, 0].sigmoid()
        chances = chances * (values == torch.arange(values.shape[0], device=values.device))
        chances, anchors = chances.topk(values.shape[0])
        likely = (chances >= chances[0].clamp(max=_MIN_ANCHOR)).nonzero()[:, 0]
        chances, anchors = chances[likely], anchors[likely]
        links, statuses = self.linker.link(reading, nodes, torch.zeros_like(anchors), anchors)
        # A role that training never showed would be filled at random.
        links = links.exp() * nodes.is_mention[:, :, None] * (self.linker.examples[type_id] > 0)
        index = values[None, :, None].expand_as(links)
        best = torch.zeros_like(links).scatter_reduce(1, index, links, "amax").gather(1, index)
        links = (same @ links) * (links >= best)
        roles = by_value(reading.roles[0], same).sigmoid()
        presence = reading.presence[0].sigmoid()
        return presence, anchors, chances, links, statuses.argmax(1), roles, values
