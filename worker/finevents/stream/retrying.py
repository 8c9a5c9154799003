"""A second chance for dead letters, after the settings, the models or the code were fixed."""

from typing import Self

from finevents.errors import BadInputError
from finevents.extraction.isolation import extract_each
from finevents.extraction.pipeline import Extractor
from finevents.intake import read_message
from finevents.settings import Settings
from finevents.store import DeadLetter, Item, Store
from finevents.stream.clients import max_event_bytes


class Retrier:
    """Works as a worker with the same settings would, but leaves publishing to the workers."""

    def __init__(self, settings: Settings) -> None:
        url = settings.require_database_url()
        self._settings = settings
        self._extractor = Extractor.from_settings(settings)
        catalogue = self._extractor.bundle.catalogue
        self.store = Store(url, catalogue, max_event_bytes=max_event_bytes(settings))

    def __enter__(self) -> Self:
        self.store.check()
        if not self._settings.securities:
            self._extractor.securities = self.store.securities.load()
        return self

    def __exit__(self, *_: object) -> None:
        self.store.close()
        self._extractor.close()

    def retry(self, letter: DeadLetter) -> str | None:
        """Stores the letter's item and removes the letter, or records and returns why not."""
        origin, fields = letter.origin, self._settings.input_fields
        try:
            news = read_message(origin.value, fields=fields, timezone=self._settings.timezone)
        except BadInputError as error:
            return self._keep(letter, str(error))
        [outcome] = extract_each(self._extractor, [news])
        if isinstance(outcome, str):
            return self._keep(letter, outcome)
        # The store knows the letter by its origin, and removes it in the same transaction.
        written = self.store.write([Item(news, outcome, letter.received_at, origin)], publish=False)
        return written.rejected[0][1] if written.rejected else None

    def _keep(self, letter: DeadLetter, cause: str) -> str:
        self.store.write([], [DeadLetter(letter.origin, cause, letter.received_at)])
        return cause
