"""A second chance for dead letters, after the settings, the models or the code were fixed."""

from finevents.errors import BadInputError
from finevents.extraction.isolation import extract_each
from finevents.extraction.pipeline import Extractor
from finevents.intake import read_message
from finevents.settings import Settings
from finevents.store import DeadLetter, Item, Store
from finevents.store.records import UNPUBLISHED


def retry_letter(
    letter: DeadLetter, settings: Settings, extractor: Extractor, store: Store
) -> str | None:
    """Leaves the letter's events in the outbox and removes it, or records and returns why not."""
    origin = letter.origin
    if origin.partition == UNPUBLISHED:
        store.outbox.take_back(letter)
        return None
    try:
        news = read_message(origin.value, fields=settings.input_fields, timezone=settings.timezone)
    except BadInputError as error:
        return _keep(letter, str(error), store)
    [outcome] = extract_each(extractor, [news])
    if isinstance(outcome, str):
        return _keep(letter, outcome, store)
    # The store knows the letter by its origin, and removes it in the same transaction.
    written = store.write([Item(news, outcome, letter.received_at, origin)], publish=False)
    return written.rejected[0][1] if written.rejected else None


def _keep(letter: DeadLetter, cause: str, store: Store) -> str:
    store.write([], [DeadLetter(letter.origin, cause, letter.received_at)])
    return cause
