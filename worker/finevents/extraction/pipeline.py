"""The one way from news to events, shared by the commands, the worker and evaluation."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar
from zoneinfo import ZoneInfo

from finevents.extraction.detection import Detector
from finevents.extraction.events import build_events
from finevents.extraction.linking import LinkingReader
from finevents.extraction.records import Passage, Reader, Record
from finevents.inference.backend import Backend
from finevents.inference.bundle import Bundle, ExtractorSpec
from finevents.inference.local import LocalBackend, usable_cores
from finevents.intake import read_item
from finevents.messages import Event, News
from finevents.text.document import Document
from finevents.text.windows import passages
from finevents.values.securities import Securities

if TYPE_CHECKING:
    from finevents.settings import Settings

_BATCH_CHARACTERS = 100_000  # what `extract_many` reads ahead
_TASK_CHARACTERS = 2_000  # what a thread takes at a time: enough to be worth the handover
_REQUESTS_IN_FLIGHT = 8  # threads that wait on Triton cost nothing, and keep it fed

T = TypeVar("T")
Item = str | News | Mapping[str, Any]


class Extractor:
    """Finds the events in news items. An item's events never depend on the other items."""

    def __init__(
        self,
        models: Path | str | Bundle | None = None,
        *,
        securities: Securities | Path | str | None = None,
        min_confidence: float | None = None,
        timezone: str = "Asia/Shanghai",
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
        self._pool = ThreadPoolExecutor(threads or usable_cores(), "extract")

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
        for batch in _runs(map(self._news, items), lambda n: n.size + 1, _BATCH_CHARACTERS):
            yield from chain.from_iterable(self.extract_batch(batch))

    def extract_batch(self, batch: Sequence[News]) -> list[list[Event]]:
        """Each item's events. A withdrawn item has none."""
        documents = [Document(None) if n.withdrawn else Document(n.text, n.title) for n in batch]
        parts = [[Passage(d, windows) for windows in passages(d.text)] for d in documents]
        tasks = list(_runs(chain.from_iterable(parts), _size, _TASK_CHARACTERS))
        run = self._pool.map if len(tasks) > 1 else map
        found = chain.from_iterable(run(self._read, tasks))
        return [
            self._events(news, document, [record for _ in part for record in next(found)])
            for news, document, part in zip(batch, documents, parts, strict=True)
        ]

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

    def _read(self, task: Sequence[Passage]) -> list[list[Record]]:
        scores = self._detector.score(task)
        records: list[list[Record]] = [[] for _ in task]
        taken: set[str] = set()
        for spec, reader in self._readers:
            names = [name for name in spec.types if name not in taken]
            taken.update(names)
            wanted = {}
            for index, passage in enumerate(task):
                # A type that the detector does not know is always looked for.
                served = {name: scores[index].get(name, 1.0) for name in names}
                if types := {n: s for n, s in served.items() if s >= spec.detection_threshold}:
                    wanted[index] = replace(passage, types=types)
            for index, found in zip(wanted, reader.read(list(wanted.values())), strict=True):
                records[index] += [r for r in found if r.confidence >= self.min_confidence]
        return records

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


def _size(passage: Passage) -> int:
    return sum(window.end - window.start for window in passage.windows)


def _runs(things: Iterable[T], size: Callable[[T], int], enough: int) -> Iterator[list[T]]:
    """Consecutive things, cut wherever their sizes have added up to enough."""
    run: list[T] = []
    total = 0
    for thing in things:
        run.append(thing)
        total += size(thing)
        if total >= enough:
            yield run
            run, total = [], 0
    if run:
        yield run
