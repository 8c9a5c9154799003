"""Novelty: which event first told a fact."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

from finevents.store.facts import Fact

# Under one key, as in look_up in the migrations: stories looked at, and compared in full.
_RECENT, _COMPARED = 200, 20


class Stories:
    """The first reports that a batch might repeat: stored ones, then the batch's own."""

    def __init__(self) -> None:
        self._by_key: defaultdict[str, list[int]] = defaultdict(list)
        self._reports: list[tuple[str, str, Fact]] = []  # item, event id, fact; in storing order
        self._latest: dict[str, Fact] = {}  # by event id; a superseded report starts no story

    def add(self, item: str, event_id: str, fact: Fact) -> None:
        for key in fact.keys:
            self._by_key[key].append(len(self._reports))
        self._reports.append((item, event_id, fact))
        self._latest[event_id] = fact

    def supersede(self, event_ids: Iterable[str]) -> None:
        for event_id in event_ids:
            self._latest.pop(event_id, None)

    def first_report(self, item: str, fact: Fact) -> str | None:
        """The id of the earliest event that told this fact.

        Events of one item are different facts, or they would have been merged.
        """

        def is_candidate(index: int) -> bool:
            other_item, event_id, other = self._reports[index]
            return (
                other_item != item and fact.is_near(other) and self._latest.get(event_id) is other
            )

        near: set[int] = set()
        for key in fact.keys:
            recent = reversed(self._by_key.get(key, [])[-_RECENT:])
            near.update(islice(filter(is_candidate, recent), _COMPARED))
        reports = (self._reports[index] for index in sorted(near))
        return next((event_id for _, event_id, other in reports if fact.repeats(other)), None)
