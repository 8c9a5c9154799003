"""A news item as one cleaned text that can point back into the original."""

from finevents.messages import Span, TextField
from finevents.text.clean import clean
from finevents.text.folding import fold


class Document:
    """The title, a line break and the body.

    `plain` is free of markup and noise; `text` is `plain` folded, position by position, and is
    what models and rules read. All offsets outside this class are offsets into these two.
    """

    def __init__(self, text: str | None, title: str | None = None) -> None:
        self._original: dict[TextField, str] = {"title": title or "", "text": text or ""}
        self._clean = {field: clean(value) for field, value in self._original.items()}
        head, body = self._clean["title"], self._clean["text"]
        self.body_start = len(head.text) + 1 if head.text else 0
        self.plain = f"{head.text}\n{body.text}" if head.text else body.text
        self.text = fold(self.plain)
        self.cells = [
            cell._replace(start=cell.start + self.body_start, end=cell.end + self.body_start)
            for cell in body.cells
        ]

    def span(self, start: int, end: int) -> Span:
        """The original slice behind `text[start:end]`, which starts with a visible character."""
        field: TextField = "title" if start < self.body_start else "text"
        cleaned, shift = self._clean[field], 0 if field == "title" else self.body_start
        first = int(cleaned.starts[start - shift])
        last = int(cleaned.ends[min(end - shift, len(cleaned.text)) - 1])
        return Span(text=self._original[field][first:last], field=field, start=first, end=last)

    def locate(self, start: int, end: int) -> tuple[int, int]:
        """Where a slice of the original body lies in `text`; empty if cleaning removed it."""
        body = self._clean["text"]
        first, last = (int(i) for i in body.starts.searchsorted([start, end]))
        while first < last and body.text[first].isspace():
            first += 1
        while first < last and body.text[last - 1].isspace():
            last -= 1
        return first + self.body_start, last + self.body_start
