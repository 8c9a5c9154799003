"""Extraction in batches, where a failure is pinned on the one item that causes it."""

import traceback
from collections.abc import Sequence

from finevents.errors import BadInputError, SetupError, UnavailableError
from finevents.extraction.pipeline import Extractor
from finevents.messages import Event, News

# An ordinary flash that goes through every model. If it fails too, no item is to blame.
_PROBE = News(id="probe", text="澄川科技：股东远岫投资拟减持不超过300万股。")


def extract_each(extractor: Extractor, items: Sequence[News]) -> Sequence[list[Event] | str]:
    """Each item's events, or the cause if the item itself is at fault. An outage is raised."""
    try:
        return extractor.extract_batch(items) if items else []
    except (UnavailableError, SetupError):
        raise
    except Exception:
        return [_extract_alone(extractor, news) for news in items]


def locate(error: BaseException) -> str:
    """An unexpected error's type and place. Its message is left out: it may quote the article."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {frame.name} ({frame.filename}:{frame.lineno})"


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
        raise UnavailableError(f"extraction fails on every item: {locate(error)}") from None
    return cause
