"""What models read and what they find, in offsets of the cleaned document."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from finevents.messages import Status
from finevents.text.document import Document
from finevents.text.windows import Window


class Mention(NamedTuple):
    """`document.text[start:end]`, with no white space at either end."""

    start: int
    end: int
    confidence: float


@dataclass
class Record:
    """An event before its values are read. A model without trigger or status leaves them None."""

    type: str
    confidence: float
    arguments: dict[str, list[Mention]]
    trigger: Mention | None = None
    status: Status | None = None


@dataclass
class Passage:
    """Windows that are read together, and the detector's score for each type to look for."""

    document: Document
    windows: list[Window]
    types: dict[str, float] = field(default_factory=dict)


class Reader(Protocol):
    """An extractor with its decoding and table filling."""

    def read(self, passages: Sequence[Passage]) -> list[list[Record]]:
        """Each passage's records. Blocks on the backend; passages never affect each other."""
        ...
