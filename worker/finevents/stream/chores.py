"""What a worker checks and reports every few seconds. Each chore has a thread of its own."""

import os
import socket
from collections.abc import Callable, Mapping
from contextlib import suppress

from finevents.errors import FineventsError
from finevents.extraction.pipeline import Extractor
from finevents.settings import Settings
from finevents.store import Store
from finevents.stream import metrics
from finevents.stream.cluster import Cluster
from finevents.stream.health import CALL_SECONDS, Health
from finevents.stream.logs import log

INTERVAL_SECONDS = 1.0
ANSWER_SECONDS = 5.0


class Chores:
    def __init__(
        self,
        settings: Settings,
        extractor: Extractor,
        health: Health,
        finished: Callable[[], Mapping[int, int | None]],
    ) -> None:
        self.name = f"{socket.gethostname()}-{os.getpid()}"
        self.cluster = Cluster(settings)
        self._settings = settings
        self._extractor = extractor
        self._health = health
        self._finished = finished
        # Its own, with a shorter timeout than a write's: a heartbeat must soon try again.
        self._store = Store(settings.require_database_url(), timeout=ANSWER_SECONDS)
        self._lag: int | None = None
        self._securities_version = 0

    def repeat(self, part: str, chore: Callable[[], None]) -> None:
        while True:
            with self._health.expect(part, ANSWER_SECONDS):
                self._health.insist(part, chore, CALL_SECONDS)
            if self._health.stopping.wait(INTERVAL_SECONDS):
                return

    def measure_lag(self) -> None:
        finished = self._finished()
        metrics.PARTITIONS.set(len(finished))
        try:
            ends = self.cluster.end_offsets(self._settings.input_topic, finished)
        except FineventsError:
            self._lag = None  # unknown must not look like a quiet market
            metrics.LAG.set(float("nan"))
            raise
        self._lag = sum(
            max(0, ends[number] - offset)
            for number, offset in finished.items()
            if offset is not None
        )
        metrics.LAG.set(self._lag)

    def beat(self) -> None:
        self._heartbeat("paused" if self._health.problems() else "running")
        metrics.OUTBOX_AGE.set(self._store.outbox.backlog()[1])
        self.refresh_securities()

    def refresh_securities(self) -> None:
        """A file named in the settings wins over the list in the database."""
        if self._settings.securities:
            return
        version = self._store.securities.version()
        if version != self._securities_version:
            self._extractor.securities = self._store.securities.load()
            self._securities_version = version
            log.info("securities loaded", listings=len(self._extractor.securities))

    def sign_off(self) -> None:
        with suppress(FineventsError):  # a heartbeat that ages tells the same
            self._heartbeat("stopped")

    def close(self) -> None:
        self._store.close()

    def _heartbeat(self, state: str) -> None:
        partitions = len(self._finished())
        self._store.heartbeat(self.name, lag=self._lag, state=state, partitions=partitions)
