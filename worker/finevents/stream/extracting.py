"""Extraction in batches, where a failure is pinned on the one item that causes it."""

import time
from collections.abc import Sequence
from functools import partial

from finevents.errors import BadInputError, SetupError, UnavailableError
from finevents.extraction.pipeline import Extractor
from finevents.messages import Event, News
from finevents.settings import Settings
from finevents.stream import metrics
from finevents.stream.backlog import Backlog, Job, Lane
from finevents.stream.health import Health
from finevents.stream.logs import locate, log

BATCH_SECONDS = 0.25
MIN_BATCH_CHARACTERS = 1_000
MAX_BATCH_CHARACTERS = 64_000
SLOWEST_CHARACTERS_PER_SECOND = 1_000  # a long document gets this much time before it is a stall

# An ordinary flash that goes through every model. If it fails too, no message is to blame.
_PROBE = News(id="probe", text="澄川科技：股东远岫投资拟减持不超过300万股。")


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
                self._backlog.abandon(batch)
                raise
            seconds = time.perf_counter() - started
            self._backlog.extracted(batch)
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


def extract_each(extractor: Extractor, items: Sequence[News]) -> Sequence[list[Event] | str]:
    """Each item's events, or the cause if the item itself is at fault. An outage is raised."""
    try:
        return extractor.extract_batch(items) if items else []
    except (UnavailableError, SetupError):
        raise
    except Exception:
        return [_extract_alone(extractor, news) for news in items]


def _extract_alone(extractor: Extractor, news: News) -> list[Event] | str:
    try:
        return extractor.extract_batch([news])[0]
    except (UnavailableError, SetupError):
        raise
    except BadInputError as error:
        return str(error)
    except Exception as error:
        cause = f"extraction failed: {locate(error)}"
    try:
        extractor.extract_batch([_PROBE])
    except Exception as error:
        log.error("extraction fails on every item", cause=locate(error))
        raise UnavailableError(f"extraction fails on every item: {locate(error)}") from None
    return cause
