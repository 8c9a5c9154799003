"""The default extractor: read each window once, then link its mentions into records by type."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import fmean
from typing import Self, get_args

import numpy as np
from numpy.typing import NDArray

from finevents.catalogue import TRIGGER, Catalogue, EventType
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
MIN_ARGUMENT = 0.4  # the chance from which a role's best value is given
MIN_FURTHER_ARGUMENT = 0.5  # the same for more values of a role that can have many
MIN_SHARE_OF_BEST = 0.25  # values of one role in one record share the role's probability
MIN_SECOND_COMPANY = 0.9  # for a type that occurs once per company; a rival is mostly a bystander
DETECTOR_WEIGHT = 0.3
# In log odds. Training has more events than a feed, and its distant labels leave records out.
PRESENCE_OFFSET, FURTHER_RECORD_OFFSET = -1.4, 0.9
_TINY = 1e-5

Chances = NDArray[np.float32]  # [node, slot]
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
        records: list[Record] = []
        for name, detected in passage.types.items():
            linked = self.linker({**nodes, "type": np.array([self.spec.types.index(name)])})
            presence = _pooled(float(linked["presence"]), detected)
            records += self._records(name, presence, spans, linked)
        return records

    def _records(
        self, name: str, presence: float, spans: Spans, linked: Outputs
    ) -> Iterator[Record]:
        """A record has one anchor, a value that no other record has, which picks its roles."""
        event_type = self.catalogue.types[name]
        taken: set[int] = set()
        for anchor, chance, links, status in zip(
            linked["anchors"].tolist(),
            linked["chances"].tolist(),
            linked["links"],
            linked["statuses"],
            strict=True,
        ):
            if not taken:
                chance = 1.0  # if the type is there at all, the best anchor has its record
            elif anchor in taken or (event_type.single and chance < MIN_SECOND_COMPANY):
                continue
            else:
                chance = _chance(_log_odds(chance) + FURTHER_RECORD_OFFSET)
            chosen = _choose(event_type, links, linked)
            arguments = {
                role: [Mention(*spans[node], share) for node, share in nodes.items()]
                for role, nodes in chosen.items()
            }
            trigger = arguments.pop(TRIGGER, [None])[0]
            if arguments:
                taken.update(linked["values"][[n for ns in chosen.values() for n in ns]].tolist())
                sureness = fmean(m.confidence for found in arguments.values() for m in found)
                confidence = _chance(
                    _log_odds(presence * chance * sureness) / self.spec.temperature
                )
                yield Record(name, confidence, arguments, trigger, _STATUSES[status])


def _pooled(linker: float, detector: float) -> float:
    """The two models err apart, so a weighted mean of their log odds beats either."""
    weight = DETECTOR_WEIGHT
    return _chance(
        (1 - weight) * _log_odds(linker) + weight * _log_odds(detector) + PRESENCE_OFFSET
    )


def _log_odds(chance: float) -> float:
    return math.log(max(chance, _TINY) / max(1 - chance, _TINY))


def _chance(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


def _choose(event_type: EventType, links: Chances, linked: Outputs) -> dict[str, dict[int, float]]:
    """The nodes that fill each role of one record, with their confidence."""
    kinds = [role.kind for role in event_type.roles.values()]
    links = _without_double_roles(links, kinds, linked["values"])
    chosen = {}
    best = zip(slots(event_type), links.argmax(0).tolist(), links.max(0).tolist(), strict=False)
    for slot, (role, node, share) in enumerate(best):
        nodes = {node: share}
        if role != TRIGGER and event_type.roles[role].many and 0.02 < share < 0.9:
            rivals, anywhere = links[:, slot], linked["roles"][:, slot]
            several = (rivals >= share * MIN_SHARE_OF_BEST) & (anywhere >= MIN_FURTHER_ARGUMENT)
            if several.sum() > 1:
                total = min(float(rivals.sum()), 1.0)
                nodes = {n: total * float(anywhere[n]) for n in several.nonzero()[0].tolist()}
        if max(nodes.values()) >= MIN_ARGUMENT:
            chosen[role] = nodes
    return chosen


def _without_double_roles(
    links: Chances, kinds: Sequence[str], values: NDArray[np.int64]
) -> Chances:
    """A value keeps only its likeliest role: nobody sues themselves, and no price is a percentage.

    Only figures of one kind can coincide, as the first and the last day of a trade do.
    """
    by_value = np.zeros_like(links)
    np.maximum.at(by_value, values, links)
    likeliest = by_value.argmax(1)[values]
    kept: Chances = links * _may_coincide(tuple(kinds), links.shape[1])[likeliest]
    return kept


@cache
def _may_coincide(kinds: tuple[str, ...], size: int) -> NDArray[np.bool_]:
    labels = [slot if kind == "name" else kind for slot, kind in enumerate((TRIGGER, *kinds))]
    labels = [*labels, *range(len(labels), size)][:size]
    return np.array([[a == b for b in labels] for a in labels])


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
