"""The default extractor: read each window once, then link its mentions into records by type."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self, get_args

import numpy as np

from finevents.catalogue import TRIGGER, Catalogue
from finevents.extraction.mentions import MIN_MENTION_LOGIT, landmarks, slots, window_tokens
from finevents.extraction.records import Mention, Passage, Record
from finevents.inference.backend import Backend, Outputs
from finevents.inference.bundle import Bundle, ExtractorSpec
from finevents.inference.local import Graph
from finevents.inference.vocabulary import Tokens, Vocabulary
from finevents.messages import Status
from finevents.text.windows import MAX_VALUE

_STATUSES: tuple[Status, ...] = get_args(Status)
_WIDTHS = np.arange(MAX_VALUE)
MIN_ARGUMENT = 0.35  # the chance from which a role's best value is given
MIN_FURTHER_ARGUMENT = 0.5  # the same for more values of a role that can have many
MIN_SHARE_OF_BEST = 0.25  # values of one role in one record share the role's probability

Spans = list[tuple[int, int]]


@dataclass(frozen=True)
class LinkingReader:
    spec: ExtractorSpec
    catalogue: Catalogue
    vocabulary: Vocabulary
    backend: Backend
    linker: Callable[[Outputs], Outputs]

    @classmethod
    def of(cls, bundle: Bundle, spec: ExtractorSpec, backend: Backend) -> Self:
        linker = Graph(bundle.linker(spec))
        return cls(spec, bundle.catalogue, bundle.vocabulary(spec), backend, linker)

    def read(self, passages: Sequence[Passage]) -> list[list[Record]]:
        rows = [
            [window_tokens(self.vocabulary, p.document.text, window) for window in p.windows]
            for p in passages
        ]
        results = iter(self.backend.run(self.spec, [row for part in rows for row in part]))
        return [
            self._link(passage, part, [next(results) for _ in part])
            for passage, part in zip(passages, rows, strict=True)
        ]

    def _link(self, passage: Passage, rows: list[Tokens], results: list[Outputs]) -> list[Record]:
        spans, nodes = _nodes(passage, rows, results)
        if len(spans) == len(rows):
            return []
        records = []
        for name in passage.types:
            linked = self.linker({**nodes, "type": np.array([self.spec.types.index(name)])})
            records += self._records(name, spans, linked)
        return records

    def _records(self, name: str, spans: Spans, linked: Outputs) -> list[Record]:
        """A record has one anchor, a value that no other record has. Each anchor picks its roles.

        Doubt about which value is the anchor is no doubt about the record, so a record takes over
        the chances of all the anchors that it contains.
        """
        presence = float(linked["presence"])
        chances = dict(zip(linked["anchors"].tolist(), linked["chances"].tolist(), strict=True))
        records: list[Record] = []
        for anchor, links, status in zip(
            list(chances), linked["links"], linked["statuses"], strict=True
        ):
            if anchor not in chances:
                continue
            chosen = self._choose(name, links, linked["roles"])
            values = {int(linked["values"][node]) for nodes in chosen.values() for node in nodes}
            chance = sum(chances.pop(value, 0.0) for value in {anchor, *values})
            arguments = {
                role: [Mention(*spans[node], share) for node, share in sorted(nodes.items())]
                for role, nodes in chosen.items()
            }
            trigger = arguments.pop(TRIGGER, [None])[0]
            if arguments:
                confidence = min(presence, chance) if records else presence
                records.append(Record(name, confidence, arguments, trigger, _STATUSES[status]))
        return records

    def _choose(self, name: str, links: Tokens, roles: Tokens) -> dict[str, dict[int, float]]:
        """The nodes that fill each role of one record, with their confidence."""
        event_type = self.catalogue.types[name]
        chosen = {}
        for slot, (role, best, share) in enumerate(
            zip(slots(event_type), links.argmax(0).tolist(), links.max(0).tolist(), strict=False)
        ):
            nodes = {best: share}
            if role != TRIGGER and event_type.roles[role].many and share < 0.9:
                total = min(float(links[:, slot].sum()), 1.0)
                further = (links[:, slot] >= share * MIN_SHARE_OF_BEST) & (
                    roles[:, slot] >= MIN_FURTHER_ARGUMENT
                )
                if further.sum() > 1:
                    nodes = {
                        n: total * float(roles[n, slot]) for n in further.nonzero()[0].tolist()
                    }
            if max(nodes.values()) >= MIN_ARGUMENT:
                chosen[role] = nodes
        return chosen


def _nodes(passage: Passage, rows: list[Tokens], results: list[Outputs]) -> tuple[Spans, Outputs]:
    """The linker's inputs: every window's summary and likely mentions, and where they are."""
    spans: Spans = []
    vectors, places, characters = [], [], []
    marks = landmarks(passage.document.text, passage.windows)
    for window, tokens, found, mark in zip(passage.windows, rows, results, marks, strict=True):
        shift = window.start - 1
        first, last = found["first"], found["last"]
        keep = (found["logits"] > MIN_MENTION_LOGIT) & (first + shift >= window.own.start)
        keep &= first + shift < window.own.stop
        keep[0] = True  # the summary, which stands on the start token
        first, last = first[keep], last[keep]
        inside = first[:, np.newaxis] + _WIDTHS
        characters.append(tokens.take(inside, mode="clip") * (inside <= last[:, np.newaxis]))
        vectors.append(found["vectors"][keep])
        places.append(np.stack([mark[first], mark[last + 1]], 1))
        spans += zip((first + shift).tolist(), (last + shift + 1).tolist(), strict=True)
    nodes = {"vectors": vectors, "places": places, "characters": characters}
    return spans, {name: np.concatenate(parts) for name, parts in nodes.items()}
