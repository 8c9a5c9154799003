"""Where a labelled value stands in a cleaned document."""

import re
from functools import lru_cache

from finevents.text.clean import clean
from finevents.text.document import Document
from finevents.text.folding import fold
from finevents_training.data.labelled import Value

_VISIBLE = re.compile(r"\S")
_NUMBER_BEFORE = re.compile(r"(?:\d|\d\.)\Z")
_NUMBER_AFTER = re.compile(r"\d|\.\d|,\d{3}(?!\d)")
_GROUP_BEFORE = re.compile(r"(?<=\d,)\d{3}(?![\d年])")


class Occurrences:
    """Finds values in one document; spans are offsets into `document.text`."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._places = [match.start() for match in _VISIBLE.finditer(document.text)]
        self._squeezed = "".join(document.text.split())

    def of(self, value: Value) -> list[tuple[int, int]]:
        """A span's own place, or every place where a string stands."""
        if isinstance(value, str):
            return self.of_text(value)
        start, end = self._document.locate(value.start, value.end)
        return [(start, end)] if start < end else []

    def of_text(self, text: str) -> list[tuple[int, int]]:
        """White space is ignored, and part of a longer number is no match.

        Flattened tables run their cells together, so a value that stands nowhere else is
        accepted beside other digits.
        """
        needle = _squeeze(text)
        found = []
        at = self._squeezed.find(needle) if needle else -1
        while at >= 0:
            found.append((self._places[at], self._places[at + len(needle) - 1] + 1))
            at = self._squeezed.find(needle, at + len(needle))
        return [span for span in found if not self._inside_number(*span)] or found

    def _inside_number(self, start: int, end: int) -> bool:
        text = self._document.text
        if text[start].isdigit() and (
            _NUMBER_BEFORE.search(text, max(start - 2, 0), start)
            or _GROUP_BEFORE.match(text, start)
        ):
            return True
        return text[end - 1].isdigit() and bool(_NUMBER_AFTER.match(text, end))


@lru_cache(maxsize=4096)
def _squeeze(text: str) -> str:
    return "".join(fold(clean(text).text).split())
