"""The choice of one mention for each role with the least sum of pairwise distances."""

import re
from collections.abc import Iterator, Mapping, Sequence
from heapq import nsmallest

from finevents.extraction.records import Mention

Choice = dict[str, Mention]
Candidates = Mapping[str, Sequence[Mention]]

# Trying every combination is exponential in the roles, so the search is bounded.
_BEAM = 64
_NEAREST = 4
_REACH = 1000  # characters


def distance(a: Mention, b: Mention) -> int:
    return max(a.start - b.end, b.start - a.end, 0)


def matches_near(pattern: str, text: str, candidates: Candidates) -> Iterator[re.Match[str]]:
    """Only around the mentions, so that a passage of a long item does not search all of it."""
    regions: list[tuple[int, int]] = []
    for mention in sorted(mention for found in candidates.values() for mention in found):
        start = max(mention.start - _REACH, 0)
        if regions and start <= regions[-1][1]:
            start = regions.pop()[0]
        regions.append((start, mention.end + _REACH))
    for start, end in regions:
        yield from re.compile(pattern).finditer(text, start, end)


def internal_distance(choice: Choice) -> int:
    return sum(distance(a, b) for a in choice.values() for b in choice.values()) // 2


def closest(candidates: Candidates) -> Choice:
    rarest = min(candidates, key=lambda role: len(candidates[role]))
    return closest_to(candidates[rarest], rarest, candidates)


def closest_to(anchors: Sequence[Mention], role: str, candidates: Candidates) -> Choice:
    """The best choice in which `role` is one of `anchors`."""
    others = {name: mentions for name, mentions in candidates.items() if name != role}
    choices = (
        dict(zip([role, *others], _around(anchor, list(others.values())), strict=True))
        for anchor in anchors
    )
    return min(choices, key=internal_distance)


def _around(anchor: Mention, roles: Sequence[Sequence[Mention]]) -> tuple[Mention, ...]:
    beam: list[tuple[int, tuple[Mention, ...]]] = [(0, (anchor,))]
    for mentions in roles:
        near = nsmallest(_NEAREST, mentions, key=lambda mention: distance(anchor, mention))
        longer = [
            (cost + sum(distance(mention, other) for other in chosen), (*chosen, mention))
            for cost, chosen in beam
            for mention in near
        ]
        beam = nsmallest(_BEAM, longer)
    return beam[0][1]
