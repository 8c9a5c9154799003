"""The messages that a worker holds, and the order in which its threads may take them."""

import threading
from collections import deque
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from finevents.messages import Event, News
from finevents.stream.offsets import Receipt

Lane = Literal["short", "long"]

LONG_CHARACTERS = 20_000  # longer items have a thread of their own, and flashes overtake them
MAX_JOBS = 1_000
MAX_BYTES = 32 * 2**20
MAX_BATCH_JOBS = 256


@dataclass(eq=False, slots=True)
class Job:
    """One message. It ends with either `news` and its `events`, or a `fault`."""

    receipt: Receipt
    key: bytes | None
    value: bytes | None
    received_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    news: News | None = None
    events: list[Event] = field(default_factory=list)
    fault: str | None = None

    @property
    def characters(self) -> int:
        return self.news.size if self.news else 0

    @property
    def weight(self) -> int:
        return len(self.key or b"") + len(self.value or b"")

    @property
    def item(self) -> object:
        return (self.news.source, self.news.id) if self.news else self


class Backlog:
    """A job goes `add`, `take`, `extracted`, `take_extracted`, `finish`. Thread-safe.

    Jobs of one lane keep their order, however many threads take from it. A version of an item
    enters its lane only once the version before it is finished, so a short correction never
    overtakes the long text that it corrects.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._versions: dict[object, deque[Job]] = {}
        self._lanes: dict[Lane, deque[Job]] = {"short": deque(), "long": deque()}
        self._in_hand: dict[Lane, deque[list[Job]]] = {"short": deque(), "long": deque()}
        self._extracted: deque[list[Job]] = deque()
        self._jobs = self._bytes = self._taken = 0
        self._closed = False

    def add(self, job: Job) -> None:
        """Never blocks: ask `wait_for_room` first."""
        with self._changed:
            self._jobs += 1
            self._bytes += job.weight
            versions = self._versions.setdefault(job.item, deque())
            versions.append(job)
            if len(versions) == 1:
                self._enter(job)
                self._changed.notify_all()

    def wait_for_room(self, seconds: float) -> bool:
        with self._changed:
            return self._changed.wait_for(
                lambda: self._jobs < MAX_JOBS and self._bytes < MAX_BYTES, seconds
            )

    def take(self, lane: Lane, characters: float) -> list[Job]:
        """Blocks for one job and adds those already waiting that fit. Empty once closed."""
        waiting = self._lanes[lane]
        with self._changed:
            self._changed.wait_for(lambda: self._closed or (waiting and len(self._extracted) < 2))
            batch: list[Job] = []
            while waiting and not self._closed and len(batch) < MAX_BATCH_JOBS:
                characters -= waiting[0].characters
                if batch and characters < 0:
                    break
                batch.append(waiting.popleft())
            if batch:
                self._in_hand[lane].append(batch)
            self._taken += len(batch)
            return batch

    def extracted(self, lane: Lane, batch: list[Job]) -> None:
        """Blocks until the lane's earlier batches are extracted too."""
        in_hand = self._in_hand[lane]
        with self._changed:
            self._changed.wait_for(lambda: in_hand[0] is batch)
            self._extracted.append(in_hand.popleft())
            self._changed.notify_all()

    def take_extracted(self, seconds: float) -> list[Job]:
        """All that is ready to be stored, so that a slow database gets larger transactions."""
        with self._changed:
            self._changed.wait_for(lambda: self._extracted or self.drained, seconds)
            jobs = [job for batch in self._extracted for job in batch]
            if len(self._extracted) > 1:
                self._changed.notify_all()
            self._extracted.clear()
            return jobs

    def finish(self, jobs: list[Job]) -> None:
        with self._changed:
            for job in jobs:
                self._jobs -= 1
                self._taken -= 1
                self._bytes -= job.weight
                versions = self._versions[job.item]
                versions.popleft()
                if versions:
                    self._enter(versions[0])
                else:
                    del self._versions[job.item]
            self._changed.notify_all()

    def abandon(self, lane: Lane, batch: list[Job]) -> None:
        """A lane gives up, as the worker stops. Later versions of these items stay held back."""
        with self._changed:
            self._in_hand[lane].remove(batch)
            self._taken -= len(batch)
            self._changed.notify_all()

    def close(self) -> None:
        """No more batches are handed out. Those already taken can still be finished."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    @property
    def drained(self) -> bool:
        return self._closed and not self._taken

    def _enter(self, job: Job) -> None:
        self._lanes["long" if job.characters > LONG_CHARACTERS else "short"].append(job)
