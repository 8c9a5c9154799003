"""The threads that take batches from the backlog and extract their events."""

import time
from collections.abc import Sequence
from functools import partial

from finevents.extraction.isolation import extract_each
from finevents.extraction.pipeline import Extractor
from finevents.settings import Settings
from finevents.stream import metrics
from finevents.stream.backlog import Backlog, Job, Lane
from finevents.stream.health import Health

BATCH_SECONDS = 0.5
MIN_BATCH_CHARACTERS = 8_000  # less would not keep several cores busy
MAX_BATCH_CHARACTERS = 128_000
SLOWEST_CHARACTERS_PER_SECOND = 1_000  # a long document gets this much time before it is a stall


class Lanes:
    def __init__(
        self, settings: Settings, extractor: Extractor, backlog: Backlog, health: Health
    ) -> None:
        self._extractor = extractor
        self._backlog = backlog
        self._health = health
        # A silent Triton is an outage, so its calls get the time to say so.
        self._timeout = settings.triton_timeout if settings.triton_url else 0

    def run(self, lane: Lane) -> None:
        """Returns once the backlog is closed. Batch sizes follow the speed of the last batch."""
        budget: float = MIN_BATCH_CHARACTERS
        while batch := self._backlog.take(lane, budget):
            started = time.perf_counter()
            try:
                characters = self._extract(lane, batch)
            except BaseException:
                self._backlog.abandon(lane, batch)
                raise
            seconds = time.perf_counter() - started
            self._backlog.extracted(lane, batch)
            if characters:
                metrics.STAGE_SECONDS.labels("extract").observe(seconds)
                fitting = BATCH_SECONDS * characters / seconds
                budget = min(max(fitting, MIN_BATCH_CHARACTERS), MAX_BATCH_CHARACTERS)

    def _extract(self, lane: Lane, batch: Sequence[Job]) -> int:
        wanted = {job: job.news for job in batch if job.news and not job.receipt.revoked}
        characters = sum(job.characters for job in wanted)
        outcomes = self._health.insist(
            f"extraction of {lane} items",
            partial(extract_each, self._extractor, list(wanted.values())),
            self._timeout + characters / SLOWEST_CHARACTERS_PER_SECOND,
        )
        for job, outcome in zip(wanted, outcomes, strict=True):
            if isinstance(outcome, str):
                job.fault = outcome
            else:
                job.events = outcome
        return characters
