"""What each part of a worker is doing, and how it waits out an outage."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TypeVar

from finevents.errors import UnavailableError
from finevents.stream import metrics
from finevents.stream.logs import log

T = TypeVar("T")
Caller = tuple[str, int]  # a part, and which of its threads

FIRST_WAIT_SECONDS = 0.1
LONGEST_WAIT_SECONDS = 3.0
REMINDER_SECONDS = 30.0
# Calls to a dependency time out by themselves. Only one that fails to do so is a stall.
CALL_SECONDS = 120.0


class Stopped(Exception):
    """The worker was told to stop during an outage. The work in hand is read again later."""


class Health:
    """Shared by a worker's threads. Each reports under the name of its own part."""

    def __init__(self, patience: float) -> None:
        self.stopping = threading.Event()
        self.joined = threading.Event()
        self._patience = patience
        self._deadlines: dict[Caller, float] = {}
        self._answers_due: dict[Caller, float] = {}
        self._outages: dict[Caller, str] = {}

    def stalls(self) -> list[str]:
        """Calls that are overdue. Waiting out an outage is not a stall."""
        return [f"{part} is stuck" for part in _overdue(self._deadlines)]

    def problems(self) -> list[str]:
        """Why the worker is not ready; empty when it is."""
        found = [
            *self.stalls(),
            *dict.fromkeys(self._outages.copy().values()),
            *(f"no answer from the {part} check" for part in _overdue(self._answers_due)),
        ]
        if self.stopping.is_set():
            return [*found, "stopping"]
        return found if self.joined.is_set() else [*found, "not in the consumer group yet"]

    def watch(self, part: str, extra_seconds: float = 0) -> AbstractContextManager[None]:
        """The part is stuck if the block outlasts our patience."""
        return _due(self._deadlines, part, self._patience + extra_seconds)

    def expect(self, part: str, seconds: float) -> AbstractContextManager[None]:
        """The worker is not ready while the block is overdue, long before its call times out."""
        return _due(self._answers_due, part, seconds)

    def insist(self, part: str, call: Callable[[], T], extra_seconds: float = 0) -> T:
        """Repeats `call` for as long as an outage lasts. Any other error passes through."""
        wait, remind_at = FIRST_WAIT_SECONDS, 0.0
        caller = part, threading.get_ident()
        try:
            while True:
                try:
                    with self.watch(part, extra_seconds):
                        return call()
                except UnavailableError as error:
                    self._outages[caller] = str(error)
                metrics.RETRIES.labels(part).inc()
                if time.monotonic() >= remind_at:
                    log.warning("waiting for a dependency", part=part, cause=self._outages[caller])
                    remind_at = time.monotonic() + REMINDER_SECONDS
                if self.stopping.wait(wait * random.uniform(0.5, 1)):
                    raise Stopped
                wait = min(2 * wait, LONGEST_WAIT_SECONDS)
        finally:
            if self._outages.pop(caller, None) and not self.stopping.is_set():
                log.info("the dependency answers again", part=part)


@contextmanager
def _due(times: dict[Caller, float], part: str, seconds: float) -> Iterator[None]:
    caller = part, threading.get_ident()
    times[caller] = time.monotonic() + seconds
    try:
        yield
    finally:
        del times[caller]


def _overdue(times: dict[Caller, float]) -> list[str]:
    now = time.monotonic()
    return sorted({part for (part, _), due in times.copy().items() if now > due})
