"""The order that makes a batch durable. `Writer.settle` is the delivery guarantee."""

import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar

from finevents.errors import FineventsError
from finevents.extraction.isolation import locate
from finevents.settings import Settings
from finevents.store import DeadLetter, Item, Origin, Outgoing, Store
from finevents.stream import metrics
from finevents.stream.backlog import Backlog, Job
from finevents.stream.health import CALL_SECONDS, Health, Stopped
from finevents.stream.logs import log
from finevents.stream.relay import Relay

T = TypeVar("T")

SWEEP_SECONDS = 0.25


class Writer:
    """One thread stores and publishes, while others already extract the next batch."""

    def __init__(self, settings: Settings, store: Store, backlog: Backlog, health: Health) -> None:
        self._settings = settings
        self._store = store
        self._relay = Relay(settings)
        self._backlog = backlog
        self._health = health
        self._sweep_at = 0.0

    def run(self) -> None:
        """Returns once the backlog is closed and all that was taken from it is settled."""
        while not self._backlog.drained:
            if jobs := self._backlog.take_extracted(max(0, self._sweep_at - time.monotonic())):
                # The new owner of a revoked partition reads its messages again.
                self.settle([job for job in jobs if not job.receipt.revoked])
                self._backlog.finish(jobs)
            if time.monotonic() >= self._sweep_at and not self._sweep():
                self._sweep_at = time.monotonic() + SWEEP_SECONDS

    def settle(self, jobs: Sequence[Job]) -> None:
        """The process may die between any two of these steps."""
        if not jobs:
            return
        # 1. One transaction: news, events, dead letters, outbox. Repeating it changes nothing.
        with metrics.STAGE_SECONDS.labels("store").time():
            outgoing = self._write_or_set_aside(jobs)
        # 2. From here on, any worker would publish what this one leaves in the outbox.
        self._publish(outgoing)
        # 3. Only now may the reader commit these offsets.
        now = datetime.now(UTC)
        total = metrics.STAGE_SECONDS.labels("total")
        for job in jobs:
            job.receipt.done = True
            total.observe((now - job.received_at).total_seconds())
        metrics.MESSAGES.inc(len(jobs))

    def _write_or_set_aside(self, jobs: Sequence[Job]) -> list[Outgoing]:
        """A bug that one item sets off must not stop the feed at every restart."""
        try:
            return self._write(jobs)
        except (FineventsError, Stopped):
            raise
        except Exception:
            return [row for job in jobs for row in self._write_alone(job)]

    def _write_alone(self, job: Job) -> list[Outgoing]:
        try:
            return self._write([job])
        except (FineventsError, Stopped):
            raise
        except Exception as error:
            job.fault = f"storing failed: {locate(error)}"
            return self._write([job])

    def _write(self, jobs: Sequence[Job]) -> list[Outgoing]:
        topic, items, letters = self._settings.input_topic, [], []
        for job in jobs:
            place = job.receipt
            origin = Origin(topic, place.partition, place.offset, job.key, job.value)
            if job.fault is not None:
                letters.append(DeadLetter(origin, job.fault, job.received_at))
            elif job.news:
                items.append(Item(job.news, job.events, job.received_at, origin))
        written = self._insist(lambda: self._store.write(items, letters))

        for event_type in written.types:
            metrics.EVENTS.labels(event_type).inc()
        metrics.DEAD_LETTERS.inc(written.dead_letters)
        for bad, cause in [
            *((letter.origin, letter.cause) for letter in letters),
            *((item.origin, cause) for item, cause in written.rejected if item.origin),
        ]:
            log.warning("dead letter", partition=bad.partition, offset=bad.offset, cause=cause)
        log.debug("stored", messages=len(jobs), revisions=len(written.types))
        if len(written.outgoing) < len(written.types):  # these wait for an earlier revision
            self._sweep_at = 0.0
        return written.outgoing

    def _publish(self, rows: Sequence[Outgoing]) -> None:
        if not rows:
            return
        delivered: set[int] = set()
        with metrics.STAGE_SECONDS.labels("publish").time():
            refusals = self._insist(lambda: self._relay.deliver(rows, delivered))
        metrics.PUBLISHED.inc(len(delivered))
        self._insist(lambda: self._store.outbox.acknowledge(sorted(delivered)))
        topic = self._settings.output_topic
        for row, cause in refusals.items():
            if self._insist(partial(self._store.outbox.set_aside, row, topic, cause)):
                metrics.REFUSED.inc()
                metrics.DEAD_LETTERS.inc()
                log.error("dead letter: a stored event", position=row.position, cause=cause)

    def _sweep(self) -> bool:
        """Publishes one page of what dead workers, retries and reprocessing left, if any."""
        self._insist(self._relay.tend)
        rows = self._insist(self._store.outbox.claim)
        self._publish(rows)
        return bool(rows)

    def _insist(self, call: Callable[[], T]) -> T:
        return self._health.insist("writer", call, CALL_SECONDS)
