"""The one way from news to events, shared by the commands, the worker and evaluation."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self
from zoneinfo import ZoneInfo

from finevents.extraction.detection import Detector
from finevents.extraction.events import build_events
from finevents.extraction.linking import LinkingReader
from finevents.extraction.records import Passage, Reader, Record
from finevents.inference.backend import Backend
from finevents.inference.bundle import Bundle, ExtractorSpec
from finevents.inference.local import LocalBackend, usable_cores
from finevents.intake import DEFAULT_TIMEZONE, read_item
from finevents.messages import Event, News
from finevents.text.document import Document
from finevents.text.windows import passages
from finevents.values.securities import Securities

if TYPE_CHECKING:
    from finevents.settings import Settings

_TASK_CHARACTERS = 2_000  # what a thread takes at a time: enough to be worth the handover
_OVERHEAD = 100  # however short, a passage costs as much as this many characters more
_REQUESTS_IN_FLIGHT = 8  # threads that wait on Triton cost nothing, and keep it fed

Item = str | News | Mapping[str, Any]


class _Part(NamedTuple):
    """A passage of an item. An item with nothing to read has one without windows."""

    news: News
    passage: Passage
    is_last: bool


_Found = tuple[_Part, list[Record]]


class Extractor:
    """Finds the events in news items. An item's events never depend on the other items."""

    def __init__(
        self,
        models: Path | str | Bundle | None = None,
        *,
        securities: Securities | Path | str | None = None,
        min_confidence: float | None = None,
        timezone: str = DEFAULT_TIMEZONE,
        backend: Callable[[Bundle], Backend] | None = None,
        threads: int | None = None,
    ) -> None:
        if not isinstance(models, Bundle):
            models = Bundle.load(Path(models) if models else None)
        if not isinstance(securities, Securities):
            securities = Securities.load(Path(securities)) if securities else Securities([])
        manifest = models.manifest
        self.bundle = models
        self.securities = securities
        self.min_confidence = manifest.min_confidence if min_confidence is None else min_confidence
        self.backend = (backend or LocalBackend)(models)
        self._timezone = ZoneInfo(timezone)
        self._detector = Detector(models, self.backend)
        self._readers = [(spec, self._reader(spec)) for spec in manifest.extractors]
        self._threads = threads or usable_cores()
        self._pool = ThreadPoolExecutor(self._threads, "extract")

    @classmethod
    def from_settings(cls, settings: "Settings") -> Self:
        backend, threads = None, None
        if settings.triton_url:
            from finevents.inference.triton import TritonBackend  # slow to import

            backend = partial(TritonBackend, settings=settings)
            threads = max(_REQUESTS_IN_FLIGHT, usable_cores())
        return cls(
            settings.models,
            backend=backend,
            threads=threads,
            securities=settings.securities,
            min_confidence=settings.min_confidence,
            timezone=str(settings.timezone),
        )

    def extract(self, item: Item) -> list[Event]:
        """The events of a text, a `News`, or a mapping with a news item's fields."""
        return self.extract_batch([self._news(item)])[0]

    def extract_many(self, items: Iterable[Item]) -> Iterator[Event]:
        """The events of all items, in order. Faster than one by one, in bounded memory."""
        return chain.from_iterable(self._extract(map(self._news, items)))

    def extract_batch(self, batch: Sequence[News]) -> list[list[Event]]:
        """Each item's events. A withdrawn item has none."""
        return list(self._extract(batch))

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self.backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _news(self, item: Item) -> News:
        if isinstance(item, News):
            return item
        fields = {"text": item} if isinstance(item, str) else item
        return read_item(fields, fields={}, timezone=self._timezone, hash_missing_id=True)

    def _reader(self, spec: ExtractorSpec) -> Reader:
        if spec.decoder == "mentions":
            return LinkingReader.of(self.bundle, spec, self.backend)
        from finevents.extraction.piee.reader import TaggingReader  # not in the default bundle

        return TaggingReader(self.bundle, spec, self.backend)

    def _extract(self, items: Iterable[News]) -> Iterator[list[Event]]:
        """Cleans ahead and builds events behind, on this thread, while the pool runs the models."""
        records: list[Record] = []
        for part, found in self._in_order(_runs(_parts(items))):
            records += found
            if part.is_last:
                yield self._events(part.news, part.passage.document, records)
                records = []

    def _in_order(self, tasks: Iterator[list[_Part]]) -> Iterator[_Found]:
        """Only a few tasks wait in the pool, so a long item cannot hold up another caller."""
        first = list(islice(tasks, 2))
        if len(first) < 2:  # not worth a handover
            yield from chain.from_iterable(map(self._read, first))
            return
        running: deque[Future[list[_Found]]] = deque()
        for task in chain(first, tasks):
            running.append(self._pool.submit(self._read, task))
            if len(running) > self._threads + 1:
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()

    def _read(self, task: Sequence[_Part]) -> list[_Found]:
        readable = {index: part.passage for index, part in enumerate(task) if part.passage.windows}
        scores = dict(zip(readable, self._detector.score([*readable.values()]), strict=True))
        records: list[list[Record]] = [[] for _ in task]
        taken: set[str] = set()
        for spec, reader in self._readers:
            names = [name for name in spec.types if name not in taken]
            taken.update(names)
            wanted = {}
            for index, passage in readable.items():
                # A type that the detector does not know is always looked for.
                served = {name: scores[index].get(name, 1.0) for name in names}
                if types := {n: s for n, s in served.items() if s >= spec.detection_threshold}:
                    wanted[index] = replace(passage, types=types)
            for index, found in zip(wanted, reader.read([*wanted.values()]), strict=True):
                records[index] += [r for r in found if r.confidence >= self.min_confidence]
        return list(zip(task, records, strict=True))

    def _events(self, news: News, document: Document, records: list[Record]) -> list[Event]:
        return build_events(
            news,
            document,
            records,
            catalogue=self.bundle.catalogue,
            securities=self.securities,
            timezone=self._timezone,
            model=self.bundle.manifest.name,
        )


def _parts(items: Iterable[News]) -> Iterator[_Part]:
    for news in items:
        document = Document(None) if news.withdrawn else Document(news.text, news.title)
        found = passages(document.text) or [[]]
        for number, windows in enumerate(found, 1):
            yield _Part(news, Passage(document, windows), number == len(found))


def _runs(parts: Iterable[_Part]) -> Iterator[list[_Part]]:
    """Consecutive parts, cut wherever they add up to a task."""
    run: list[_Part] = []
    characters = 0
    for part in parts:
        run.append(part)
        characters += _OVERHEAD + sum(window.end - window.start for window in part.passage.windows)
        if characters >= _TASK_CHARACTERS:
            yield run
            run, characters = [], 0
    if run:
        yield run
