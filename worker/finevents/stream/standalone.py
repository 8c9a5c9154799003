"""For commands that do a worker's job on stored messages, and leave publishing to the workers."""

from collections.abc import Iterator
from contextlib import contextmanager

from finevents.extraction.pipeline import Extractor
from finevents.settings import Settings
from finevents.store import Store
from finevents.stream.clients import max_event_bytes


@contextmanager
def extractor_and_store(settings: Settings) -> Iterator[tuple[Extractor, Store]]:
    """With the securities and the size limit of a worker that has the same settings."""
    url, limit = settings.require_database_url(), max_event_bytes(settings)
    with (
        Extractor.from_settings(settings) as extractor,
        Store(url, extractor.bundle.catalogue, max_event_bytes=limit) as store,
    ):
        store.check()
        if not settings.securities:
            extractor.securities = store.securities.load()
        yield extractor, store
